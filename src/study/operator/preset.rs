//! Should we change preset?

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::stress::{roughly, stress_within};
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::{Key, NodeKey, ObservedLink, Plan, Radio, RadioKey, Section, Value};
use crate::radio::{Modem, PRESETS, Phy, Preset};
use crate::study::graph::backbone::Backbone;
use crate::study::interface::{CommandInputs, Form, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::study::sheet::{Report, Sheet, Table};
use crate::study::trials::WORK;
use crate::study::trials::compare::{CompareReport, paired};
use crate::study::wording::Named;
use crate::text::count_of;
use crate::units::Db;

/// The noise floors that a plan accepts.
const MIN_NOISE_FLOOR_DBM: f64 = -140.0;
const MAX_NOISE_FLOOR_DBM: f64 = -40.0;

/// The answer of `preset`: what the mesh gains and loses on other radio settings.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PresetReport {
    pub radio: Radio,
    /// Each direction counts.
    pub links_lost: Vec<[Named; 2]>,
    pub links_gained: usize,
    /// Before and after.
    pub islands: [usize; 2],
    pub stranded: Vec<Named>,
    pub effect: Option<CompareReport>,
    /// The messages an hour at which delivery starts to fall, before and after.
    pub knee_per_hour: Option<[Option<f64>; 2]>,
}

/// Moves the nodes that are on the plan's channel, and carries what was measured over to the new one:
/// noise grows with the bandwidth, and an observation proves nothing below the new decoding floor.
pub fn move_to(plan: &mut Plan, network: &Network, modem: Modem) {
    let old_radio = std::mem::replace(&mut plan.radio, modem.into());
    let old = old_radio.modem();
    let more_noise = Db::from_ratio(modem.bandwidth_khz / old.bandwidth_khz);
    let moves = |id| network.index_of(id).is_some_and(|index| network.nodes[index].station.modem.can_decode(&old));
    for resolved in &network.nodes {
        let mut values = Vec::new();
        let own_radio = Radio::from(resolved.station.modem);
        let is_moved = moves(resolved.node.id);
        for &key in RadioKey::ALL.iter().filter(|&&key| plan.radio.get(key) != old_radio.get(key)) {
            // A node on another channel stays there, also in what it took from the plan's radio.
            let value = if is_moved { plan.radio.get(key) } else { own_radio.get(key) };
            values.extend(NodeKey::parse(key.spec().key).ok().map(|key| (key, value)));
        }
        if let Some(noise) = resolved.settings.noise_floor_dbm.filter(|_| is_moved) {
            let noise_dbm = (noise + more_noise).0.clamp(MIN_NOISE_FLOOR_DBM, MAX_NOISE_FLOOR_DBM);
            values.push((NodeKey::NoiseFloor, Value::Number(noise_dbm)));
        }
        plan.change_node(resolved.node.id, |node| {
            for (key, value) in values {
                node.settings.set(key, value).expect("a value in its range");
            }
        });
    }
    let is_as_sensitive = modem.bandwidth_khz == old.bandwidth_khz && modem.sf == old.sf;
    Arc::make_mut(&mut plan.observed_links).retain_mut(|link| {
        if is_as_sensitive || !moves(link.to) || !moves(link.from) {
            return moves(link.to) == moves(link.from);
        }
        let before = strength(network, link, old.snr_floor());
        let after = before - more_noise;
        link.snr_db = Some(after.0);
        let old_margin = before - old.snr_floor();
        let new_margin = after - modem.snr_floor();
        new_margin.0 >= old_margin.0.min(0.0)
    });
}

/// The link's SNR as the network has it. A lower bound is no reading: the prediction may have raised it.
fn strength(network: &Network, link: &ObservedLink, floor: Db) -> Db {
    let ends = network.index_of(link.from).zip(network.index_of(link.to));
    let as_observed = |(from, to)| {
        let signal = network.signal(from, to)?;
        Some(Db(signal.snr_db.into()) - network.gain_since_observed([from, to]))
    };
    ends.filter(|_| link.is_lower_bound()).and_then(as_observed).unwrap_or(link.snr(floor))
}

pub fn preset(network: &Arc<Network>, modem: Modem, context: &StudyContext<'_>) -> Result<PresetReport> {
    if [modem.phy, network.plan.radio.phy] != [Phy::Lora; 2] {
        return Err(Error::BadInput("presets are for LoRa; compare two plans to try another kind of radio".into()));
    }
    let plan = &network.plan;
    let moved = context.edited(network, |plan| move_to(plan, network, modem))?;
    let only_in = |one: &Network, other: &Network| -> Vec<[usize; 2]> {
        let ends = one.links().map(|link| [link.from.index(), link.to.index()]);
        ends.filter(|&[from, to]| !other.signal(from, to).is_some_and(|signal| signal.is_link())).collect()
    };
    let [before, after] = [network, &moved].map(|network| Backbone::of(network));
    let mut report = PresetReport {
        radio: modem.into(),
        links_lost: only_in(network, &moved).into_iter().map(|ends| ends.map(|node| Named::of(plan, node))).collect(),
        links_gained: only_in(&moved, network).len(),
        islands: [&before, &after].map(|backbone| backbone.islands().len()),
        stranded: Named::all(plan, before.stranded_in(&after)),
        effect: None,
        knee_per_hour: None,
    };
    (context.on_draft)(report.sheet());
    let effect = paired([Arc::clone(network), Arc::clone(&moved)], context, WORK / 5, drop)?;
    let has_traffic = effect.delivery.is_some();
    report.effect = Some(effect);
    if has_traffic {
        (context.on_draft)(report.sheet());
        let knee = |network: &Network| -> Result<Option<f64>> {
            let capacity = stress_within(network, &StudyContext { on_draft: &drop, ..*context }, WORK / 3)?;
            Ok(capacity.knee.map(|knee| knee * capacity.messages_per_hour))
        };
        report.knee_per_hour = Some([knee(network)?, knee(&moved)?]);
    }
    Ok(report)
}

impl Report for PresetReport {
    fn sheet(&self) -> Sheet {
        let Radio { frequency_mhz, bandwidth_khz, sf, cr, .. } = self.radio;
        let [islands_before, islands_after] = self.islands;
        let capacity = self.knee_per_hour.map(|knees| {
            let [before, after] = knees.map(|knee| knee.map_or_else(|| "no load that was tried".into(), roughly));
            format!("Capacity, as the messages an hour at which delivery starts to fall: {before} now, {after} then.")
        });
        let notes = [
            format!(
                "Islands: {islands_before} now, {islands_after} then. Newly cut off: {}.",
                Named::list(&self.stranded)
            ),
            "Observed links and noise floors are carried over by the change in bandwidth.".into(),
        ];
        let lost = self.links_lost.iter().map(|ends| (Named::ids(ends), ends.clone().map(|end| end.name)));
        let effect = self.effect.iter().flat_map(|effect| [effect.overall_table("Overall"), effect.node_table()]);
        Sheet {
            headline: format!(
                "On {frequency_mhz} MHz, {bandwidth_khz} kHz, SF{sf}, CR{cr} the mesh loses {} and gains {}. {}",
                count_of(self.links_lost.len(), "link"),
                self.links_gained,
                self.effect.as_ref().map(CompareReport::sentence).unwrap_or_default()
            ),
            notes: capacity.into_iter().chain(notes).collect(),
            tables: effect.chain([Table::new("Links lost", ["From", "To"], 2, lost)]).collect(),
            node_points: self.effect.as_ref().and_then(CompareReport::node_points),
            ..Sheet::default()
        }
    }
}

/// What moving the whole mesh to other radio settings would do.
#[derive(Clone, PartialEq)]
pub struct PresetStudy {
    modem: Modem,
}

/// What is typed after `preset`.
#[derive(Args, Serialize)]
pub struct PresetArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// A preset's name, or radio settings such as sf=7 bandwidth_khz=125
    #[arg(required = true, value_name = "PRESET")]
    radio: Vec<String>,
}

impl Study for PresetStudy {
    const NAME: &'static str = "preset";
    const SUMMARY: Option<&'static str> = Some("What another radio preset would do");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Preset change",
        purpose: "What moving the whole mesh to other radio settings would do.",
    }];

    type Arguments = PresetArguments;
    type Choices = Option<Modem>;
    type Report = PresetReport;

    fn from_arguments(arguments: PresetArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let mut wanted = Plan::default();
        wanted.radio = plan.radio.clone();
        for word in &arguments.radio {
            let (key, value) = word.split_once('=').unwrap_or(("preset", word));
            let key = format!("radio.{}", key.trim_start_matches("radio."));
            wanted.set(&key, value)?;
        }
        Ok(Invocation::new(plan, Self { modem: wanted.radio.modem() }))
    }

    fn from_choices(choices: &Option<Modem>, _: &WindowInputs<'_>) -> Option<Self> {
        choices.map(|modem| Self { modem })
    }

    fn form(choices: &mut Option<Modem>, _: &WindowInputs<'_>, form: &mut dyn Form) {
        let chosen = choices.and_then(|modem| Preset::matching(&modem));
        let shown = chosen.map_or("Choose one", |preset| preset.label);
        let labels: Vec<_> = PRESETS.iter().map(|preset| preset.label).collect();
        if let Some(place) = form.pick("Change to", "", shown, &labels) {
            *choices = Some(PRESETS[place].modem);
        }
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<PresetReport> {
        preset(network, self.modem, context)
    }
}
