//! The settings that are worth trying from where a plan stands, side by side.

use std::sync::Arc;

use serde::Serialize;

use super::{PresetReport, is_same_band, require_lora, try_modem};
use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::radio::{BANDWIDTHS_KHZ, Modem, PRESETS, Preset};
use crate::study::interface::StudyContext;
use crate::study::sheet::{Figure, Report, Sheet, Table};
use crate::study::stats::Estimate;
use crate::study::trials::WORK;
use crate::study::wording::figures::or_dash;
use crate::text::count_of;

/// No preset goes below these, so a step down stops at them.
const MIN_USUAL_SF: u8 = 7;
const MIN_USUAL_BANDWIDTH_KHZ: f64 = 62.5;
const MAX_SF: u8 = 12;
const CODING_RATES: std::ops::RangeInclusive<u8> = 5..=8;

/// Radio settings to try, with their name in a list.
pub(super) struct Candidate {
    pub label: String,
    pub modem: Modem,
}

impl From<&Preset> for Candidate {
    fn from(preset: &Preset) -> Self {
        Self { label: preset.label.into(), modem: preset.modem }
    }
}

/// One step either way in spreading factor, bandwidth and coding rate, and then the presets of the plan's band and place.
pub(super) fn candidates(plan: &Plan) -> Vec<Candidate> {
    let own = plan.radio.modem();
    let mut steps = Vec::new();
    let lower_sf = (own.sf > MIN_USUAL_SF).then(|| own.sf - 1);
    let higher_sf = (own.sf < MAX_SF).then(|| own.sf + 1);
    steps.extend(lower_sf.into_iter().chain(higher_sf).map(|sf| Modem { sf, ..own }));
    let narrower = BANDWIDTHS_KHZ.into_iter().rfind(|khz| (MIN_USUAL_BANDWIDTH_KHZ..own.bandwidth_khz).contains(khz));
    let wider = BANDWIDTHS_KHZ.into_iter().find(|&khz| khz > own.bandwidth_khz);
    steps.extend(narrower.into_iter().chain(wider).map(|bandwidth_khz| Modem { bandwidth_khz, ..own }));
    steps.extend(CODING_RATES.filter(|cr| cr.abs_diff(own.cr) == 1).map(|cr| Modem { cr, ..own }));
    let mut found: Vec<_> = steps.into_iter().map(|modem| Candidate { label: change(&own, &modem), modem }).collect();

    let local = plan.positions().next().and_then(Preset::default_at).or_else(|| Preset::matching(&own));
    let is_local = |preset: &&Preset| local.is_none_or(|local| local.place() == preset.place());
    for preset in PRESETS.iter().filter(is_local).filter(|preset| is_same_band(&own, &preset.modem)) {
        if preset.modem != own && found.iter().all(|candidate| candidate.modem != preset.modem) {
            found.push(preset.into());
        }
    }
    found
}

/// What differs in `new`, such as "125 kHz, SF8".
pub(super) fn change(old: &Modem, new: &Modem) -> String {
    let words = |modem: &Modem| {
        let Modem { frequency_mhz, bandwidth_khz, sf, cr, .. } = modem;
        [format!("{frequency_mhz} MHz"), format!("{bandwidth_khz} kHz"), format!("SF{sf}"), format!("CR 4/{cr}")]
    };
    let changed: Vec<_> = words(new).into_iter().filter(|word| !words(old).contains(word)).collect();
    if changed.is_empty() { "the same settings".into() } else { changed.join(", ") }
}

/// The answer of `preset` when no settings are named: each nearby choice against the plan's own.
#[derive(Serialize)]
pub struct NearbyReport {
    pub tried: Vec<Tried>,
    /// How many there are to try.
    #[serde(skip)]
    planned: usize,
}

/// One choice of settings, and what it does. Its capacity is not worked out.
#[derive(Serialize)]
pub struct Tried {
    pub name: String,
    #[serde(flatten)]
    pub report: PresetReport,
}

pub fn nearby(network: &Arc<Network>, context: &StudyContext<'_>) -> Result<NearbyReport> {
    require_lora(&network.plan.radio.modem())?;
    let candidates = candidates(&network.plan);
    let mut all = NearbyReport { tried: Vec::new(), planned: candidates.len() };
    let work = WORK / candidates.len() as u64;
    for Candidate { label, modem } in candidates {
        let (report, _) = try_modem(network, modem, work, &StudyContext { on_draft: &drop, ..*context })?;
        all.tried.push(Tried { name: label, report });
        (context.on_draft)(all.sheet());
    }
    Ok(all)
}

impl Tried {
    fn gain(&self) -> Option<Estimate> {
        Some(self.report.effect.as_ref()?.delivery?.gain)
    }
}

impl NearbyReport {
    /// Of those that gain more than chance explains among so many, break no rule and cut nobody off.
    fn best(&self) -> Option<&Tried> {
        let safe =
            self.tried.iter().filter(|tried| tried.report.cautions.is_empty() && tried.report.stranded.is_empty());
        let gains = safe.filter_map(|tried| Some((tried, tried.gain()?)));
        let measured = gains.filter(|(_, gain)| gain.mean > 0.0 && gain.is_clear_among(self.planned));
        measured.max_by(|a, b| a.1.mean.total_cmp(&b.1.mean)).map(|(tried, _)| tried)
    }

    fn headline(&self) -> String {
        let choices = count_of(self.planned, "nearby setting");
        match self.best().and_then(|best| Some((best, best.report.effect.as_ref()?))) {
            _ if self.tried.len() < self.planned => format!("Trying {choices}: {} done.", self.tried.len()),
            Some((best, effect)) => format!("{} does best of {choices}: {}.", best.name, effect.verdict()),
            None if self.tried.iter().all(|tried| tried.gain().is_none()) => {
                format!("No message has anyone to reach, so {choices} can be compared only by their links.")
            }
            None => format!("Keep your radio settings: none of {choices} is both safe and measurably better."),
        }
    }

    fn figures(&self) -> Vec<Figure> {
        if let Some(best) = self.best() {
            return best.report.figures();
        }
        let today = self.tried.iter().find_map(|tried| Some(tried.report.effect.as_ref()?.delivery?.before));
        let today = today.map(|share| Figure::of_sampled_share("Delivered now", "On the plan's own settings", share));
        let tried = Figure::new("Tried", self.tried.len().to_string(), "other settings")
            .with_help("One step in spreading factor, bandwidth or coding rate, and the local presets of this band.");
        today.into_iter().chain([tried]).collect()
    }
}

impl Report for NearbyReport {
    fn sheet(&self) -> Sheet {
        let row = |tried: &Tried| {
            let report = &tried.report;
            let airtime = report.effect.as_ref().and_then(|effect| effect.airtime_share());
            [
                tried.name.clone(),
                or_dash(tried.gain().map(|gain| gain.as_points())),
                or_dash(airtime.map(|share| share.as_points())),
                report.links_lost.len().to_string(),
                report.links_gained.to_string(),
                report.stranded.len().to_string(),
                if report.cautions.is_empty() { "-" } else { "may be illegal" }.into(),
            ]
        };
        let headers =
            ["Settings", "Delivery, points", "Airtime, %", "Links lost", "Links gained", "Nodes cut off", "Rules"];
        let unlawful = self.tried.iter().filter(|tried| !tried.report.cautions.is_empty());
        let mut notes: Vec<_> =
            unlawful.map(|tried| format!("On {}: {}", tried.name, tried.report.cautions.join(" "))).collect();
        notes.push("Safe means that it cuts no node off and breaks no further rule of the band.".into());
        notes.push("Ask about one of them for its capacity, and for what each node gains or loses.".into());
        let changes_channel = |best: &&Tried| best.report.changes_channel;
        let together = self.best().filter(changes_channel).map(|_| {
            "Every node must change at the same time. One that stays behind can no longer hear the mesh.".into()
        });
        Sheet {
            headline: self.headline(),
            figures: self.figures(),
            cautions: together.into_iter().collect(),
            notes,
            tables: vec![Table::plain("Nearby settings", headers, self.tried.iter().map(row))],
            ..Sheet::default()
        }
    }
}
