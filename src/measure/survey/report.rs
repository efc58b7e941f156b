//! What a survey found, beside what the plan expected.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::notebook::{Notebook, Visit};
use crate::device::Spending;
use crate::error::{Error, Result};
use crate::measure::keys::{KeyIndex, named};
use crate::measure::sample::{InEarshot, earshot_table, in_earshot};
use crate::measure::span_text;
use crate::meshcore::{Role, SATURATED_SNR_DB};
use crate::network::{GOOD_CHANCE, Network};
use crate::plan::{Key, LinkSource, Node, NodeId, NodeKey, Origin, Plan, Section, Value};
use crate::progress::Progress;
use crate::study::sheet::{Chart, Figure, Lines, Report, Series, Sheet, Table, Tone};
use crate::study::wording::Named;
use crate::study::wording::figures::{hundredths, or_dash};
use crate::text::count_of;

/// A reading further than this from its prediction is marked on the map.
const FAR_OFF_DB: f64 = 10.0;

/// The answer of a survey.
#[derive(Clone, Debug, Serialize)]
pub struct SurveyReport {
    pub repeaters: Vec<SurveyedRepeater>,
    pub links: Vec<MeasuredLink>,
    /// Prediction less reading, over the readings below the radio's ceiling.
    pub bias_db: Option<f64>,
    pub rms_db: Option<f64>,
    /// The sender and the listener of each link that is predicted to be good, and that the listener does not list.
    pub unheard: Vec<[Named; 2]>,
    pub differences: Vec<Difference>,
    pub in_earshot: Vec<InEarshot>,
    pub unknown_neighbours: usize,
    pub spent: Option<Spending>,
    pub calibration: Option<String>,
    #[serde(skip)]
    stop: Option<Error>,
    #[serde(skip)]
    plan: Arc<Plan>,
}

/// One repeater, with all that it told.
#[derive(Clone, Debug, Serialize)]
pub struct SurveyedRepeater {
    #[serde(flatten)]
    pub node: Named,
    #[serde(flatten)]
    pub visit: Visit,
}

/// One direction of a link, as it was read and as the model had it.
#[derive(Clone, Debug, Serialize)]
pub struct MeasuredLink {
    pub from: Named,
    pub to: Named,
    pub snr_db: f64,
    pub at: Option<Timestamp>,
    /// `None` if the model has no signal there, or no terrain.
    pub predicted_snr_db: Option<f64>,
}

/// A setting that is not as the plan or the node's profile has it.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub node: Named,
    pub setting: &'static str,
    pub measured: String,
    pub expected: String,
    pub origin: Origin,
}

impl MeasuredLink {
    fn error_db(&self) -> Option<f64> {
        self.predicted_snr_db.filter(|_| self.snr_db < SATURATED_SNR_DB).map(|predicted| predicted - self.snr_db)
    }
}

/// The model's own links, which observations otherwise replace.
fn predictions(network: &Network) -> Result<Option<Network>> {
    if network.plan.links.source == LinkSource::Observed {
        return Ok(None);
    }
    let mut plan = Plan::clone(&network.plan);
    plan.links.source = LinkSource::Terrain;
    // The paths are known already, so this is quick, and is done even after a cancellation.
    network.edited(Arc::new(plan), &Progress::default()).map(Some)
}

fn differences(plan: &Plan, node: &Node, named: &Named, visit: &Visit) -> Vec<Difference> {
    let mut present = plan.settings_of(node);
    present.duty_percent = Some(present.duty_limit_percent());
    let profile = node.profile.as_ref().and_then(|name| plan.profiles.get(name));
    let sorted = |value: &Value| match value {
        Value::Regions(names) => Value::Regions(Vec::from_iter(BTreeSet::from_iter(names.iter().cloned()))),
        other => other.clone(),
    };
    let mut found = Vec::new();
    // The noise floor is a reading and no setting.
    for (key, value) in visit.values(present.board).iter().filter(|(key, _)| *key != NodeKey::NoiseFloor) {
        let origin = plan.origin_of(node, key);
        let in_profile = profile.and_then(|profile| profile.get(key)).filter(|_| origin != Origin::Profile);
        let expectations = [Some((present.get(key), origin)), in_profile.map(|value| (value.clone(), Origin::Profile))];
        for (expected, origin) in expectations.into_iter().flatten().filter(|(other, _)| sorted(other) != sorted(value))
        {
            let spec = key.spec();
            let [measured, expected] = [value, &expected].map(|value| spec.text(value));
            found.push(Difference { node: named.clone(), setting: spec.label, measured, expected, origin });
        }
    }
    found
}

impl SurveyReport {
    pub(super) fn of(
        network: &Network,
        notebook: &Notebook,
        spent: Option<Spending>,
        stop: Option<Error>,
    ) -> Result<Self> {
        let plan = &network.plan;
        let keys = KeyIndex::of(plan);
        let predicted = predictions(network)?;
        let predicted_snr = |from: NodeId, to: NodeId| {
            let network = predicted.as_ref()?;
            Some(hundredths(network.signal(network.index_of(from)?, network.index_of(to)?)?.snr_db))
        };
        let mut links = Vec::new();
        for link in notebook.links(&keys) {
            let Some(((from, to), snr_db)) = named(plan, link.from).zip(named(plan, link.to)).zip(link.snr_db) else {
                continue;
            };
            let predicted_snr_db = predicted_snr(link.from, link.to);
            links.push(MeasuredLink { from, to, snr_db, at: link.measured, predicted_snr_db });
        }
        let errors: Vec<f64> = links.iter().filter_map(MeasuredLink::error_db).collect();
        let mean = |of: fn(&f64) -> f64| {
            (!errors.is_empty()).then(|| errors.iter().map(of).sum::<f64>() / errors.len() as f64)
        };
        let mut report = Self {
            repeaters: Vec::new(),
            bias_db: mean(|error| *error).map(hundredths),
            rms_db: mean(|error| error * error).map(f64::sqrt).map(hundredths),
            links,
            unheard: Vec::new(),
            differences: Vec::new(),
            in_earshot: in_earshot(plan, notebook.earshot.as_ref().map_or(&[], |earshot| &earshot.repeaters)),
            unknown_neighbours: 0,
            spent,
            calibration: None,
            stop,
            plan: Arc::clone(plan),
        };
        let mut strangers = BTreeSet::new();
        for visit in &notebook.visits {
            let Some(named) = keys.named(plan, &visit.key) else { continue };
            let Some(node) = plan.node(named.id) else { continue };
            report.differences.extend(differences(plan, node, &named, visit));
            strangers.extend(
                visit.current_neighbours().map(|heard| &heard.key).filter(|key| keys.find(key.bytes()).is_none()),
            );
            // A console lists only its newest few neighbours.
            if let Some(predicted) = predicted.as_ref().filter(|_| visit.neighbours.is_some() && spent.is_some()) {
                report.note_unheard(predicted, &named, visit);
            }
            report.repeaters.push(SurveyedRepeater { node: named, visit: visit.clone() });
        }
        report.unknown_neighbours = strangers.len();
        Ok(report)
    }

    fn note_unheard(&mut self, predicted: &Network, listener: &Named, visit: &Visit) {
        let Some(to) = predicted.index_of(listener.id) else { return };
        for (from, sender) in predicted.nodes.iter().enumerate() {
            let Some(key) = sender.node.public_key.as_ref().filter(|_| sender.node.role == Role::Repeater) else {
                continue;
            };
            let is_expected = predicted.signal(from, to).is_some_and(|signal| predicted.chance(signal) >= GOOD_CHANCE);
            if is_expected && !visit.neighbours.iter().flatten().any(|heard| heard.key.matches(key.bytes())) {
                self.unheard.push([Named::of(&predicted.plan, from), listener.clone()]);
            }
        }
    }

    fn cautions(&self) -> Vec<String> {
        let stopped = self.stop.iter().map(|stop| {
            let cause = if *stop == Error::Cancelled { "you stopped it".into() } else { stop.to_string() };
            format!("The survey is not complete: {cause}. Start it again within a day to go on.")
        });
        let troubled = self.repeaters.iter().filter(|repeater| !repeater.visit.problems.is_empty());
        let troubled: Vec<_> = troubled.map(|repeater| repeater.node.clone()).collect();
        stopped.chain((!troubled.is_empty()).then(|| format!("Not fully read: {}.", Named::list(&troubled)))).collect()
    }

    fn figures(&self) -> Vec<Figure> {
        let error = or_dash(self.rms_db.map(|rms| format!("{rms:.1} dB")));
        vec![
            Figure::new("Links read", self.links.len().to_string(), "each one way"),
            Figure::new("Model was off", error, "typically").with_help("Before it was calibrated to these readings."),
            Figure::new("Settings", self.differences.len().to_string(), "not as expected"),
        ]
    }

    fn sentences(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some((bias, rms)) = self.bias_db.zip(self.rms_db) {
            let side = if bias > 0.0 { "stronger" } else { "weaker" };
            notes.push(format!(
                "The model was typically {rms:.1} dB off, and on average {:.1} dB {side} than the readings. Most readings \
                 are of one packet, and only links that work can be read.",
                bias.abs()
            ));
        }
        notes.extend(self.calibration.clone());
        if self.plan.links.source == LinkSource::Terrain {
            notes.push("This plan takes its links from terrain alone, so the readings serve only to calibrate.".into());
        }
        if self.unknown_neighbours > 0 {
            notes.push(format!("Not in the plan, and left out: {}.", count_of(self.unknown_neighbours, "neighbour")));
        }
        notes.extend(self.spent.map(|spent| {
            let requests = count_of(spent.requests, "request");
            format!(
                "It sent {requests}, {} of them flooded, and took {} of airtime.",
                spent.floods,
                span_text(spent.airtime_s)
            )
        }));
        notes
    }

    fn repeater_table(&self) -> Table {
        let row = |SurveyedRepeater { node, visit }: &SurveyedRepeater| {
            let status = visit.status.as_ref();
            let share = |seconds: Option<u32>| {
                let uptime_s = status.map(|status| status.uptime_s).filter(|&seconds| seconds > 0);
                or_dash(
                    seconds
                        .zip(uptime_s)
                        .map(|(part, whole)| format!("{:.1}", 100.0 * f64::from(part) / f64::from(whole))),
                )
            };
            let cells = [
                node.name.clone(),
                or_dash(visit.version.as_ref().and_then(|version| version.split(' ').next())),
                or_dash(status.map(|status| status.noise_floor_dbm)),
                or_dash(visit.neighbours.as_ref().map(Vec::len)),
                share(status.map(|status| status.transmit_s)),
                share(status.and_then(|status| status.receive_s)),
                or_dash(status.map(|status| span_text(status.uptime_s.into()))),
            ];
            (vec![node.id], cells)
        };
        let headers = ["Repeater", "Firmware", "Noise, dBm", "Neighbours", "Sending, %", "Receiving, %", "Up for"];
        Table::new("Repeaters", headers, 2, self.repeaters.iter().map(row))
    }

    fn tables(&self) -> Vec<Table> {
        let difference = |row: &Difference| {
            let origin = match row.origin {
                Origin::Assumed | Origin::Fitted => "assumed",
                Origin::Profile => "its profile",
                Origin::Plan | Origin::Node => "the plan",
            };
            let expected = format!("{} ({origin})", row.expected);
            (vec![row.node.id], [row.node.name.clone(), row.setting.into(), row.measured.clone(), expected])
        };
        let mut links: Vec<_> = self.links.iter().collect();
        links.sort_by(|a, b| b.error_db().unwrap_or(0.0).abs().total_cmp(&a.error_db().unwrap_or(0.0).abs()));
        let link = |link: &MeasuredLink| {
            let bound = if link.snr_db >= SATURATED_SNR_DB { " or more" } else { "" };
            let predicted = or_dash(link.predicted_snr_db.map(|snr| format!("{snr:.1}")));
            let cells = [link.from.name.clone(), link.to.name.clone(), format!("{}{bound}", link.snr_db), predicted];
            (vec![link.from.id, link.to.id], cells)
        };
        let unheard = |ends: &[Named; 2]| (Named::ids(ends), ends.clone().map(|end| end.name));
        let problems = self.repeaters.iter().flat_map(|SurveyedRepeater { node, visit }| {
            visit.problems.iter().map(|problem| (vec![node.id], [node.name.clone(), problem.clone()]))
        });
        let differences = self.differences.iter().map(difference);
        vec![
            self.repeater_table(),
            Table::new("Could not be read", ["Repeater", "Why"], 2, problems),
            Table::new("Settings that differ", ["Repeater", "Setting", "Measured", "Expected"], 4, differences),
            Table::new("Links", ["From", "To", "Measured, dB", "Predicted, dB"], 2, links.into_iter().map(link)),
            Table::new("Predicted, but not listed as neighbours", ["From", "To"], 2, self.unheard.iter().map(unheard)),
            earshot_table(&self.in_earshot),
        ]
    }
}

impl Report for SurveyReport {
    fn sheet(&self) -> Sheet {
        let answered = self.repeaters.iter().filter(|repeater| repeater.visit.at.is_some()).count();
        let headline = format!(
            "{answered} of {} answered, with {}.",
            count_of(self.repeaters.len(), "repeater"),
            count_of(self.links.len(), "link reading")
        );
        let measured = |is_far_off: bool| {
            let is_wanted =
                move |link: &&MeasuredLink| link.error_db().is_some_and(|error| error.abs() > FAR_OFF_DB) == is_far_off;
            self.links.iter().filter(is_wanted).map(|link| [link.from.id, link.to.id])
        };
        let unheard = self.unheard.iter().map(|[from, to]| [from.id, to.id]);
        let lines = vec![
            Lines::between(&self.plan, "Measured", Tone::Good, measured(false)),
            Lines::between(&self.plan, "Measured, over 10 dB off", Tone::Doubtful, measured(true)),
            Lines { is_dashed: true, ..Lines::between(&self.plan, "Predicted, not listed", Tone::Faint, unheard) },
        ];
        let points: Vec<_> = self.links.iter().filter_map(|link| Some((link.predicted_snr_db?, link.snr_db))).collect();
        let chart = (!points.is_empty()).then(|| Chart {
            title: "Measured against predicted",
            across: "Predicted SNR, dB",
            up: "Measured SNR, dB",
            series: vec![Series::dots("Links", points), Series::exact("As predicted", [(-20.0, -20.0), (12.0, 12.0)])],
            ..Chart::default()
        });
        let charts = Vec::from_iter(chart);
        let notes = self.sentences();
        Sheet {
            headline,
            figures: self.figures(),
            cautions: self.cautions(),
            notes,
            tables: self.tables(),
            lines,
            charts,
            ends_with_sentences: true,
            ..Sheet::default()
        }
    }

    fn stopped_by(&self) -> Option<Error> {
        self.stop.clone()
    }
}
