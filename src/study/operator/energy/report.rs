//! What the nodes draw, as figures and in words.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::choice::Choice;
use crate::plan::PowerState;
use crate::sim::energy::READINGS;
use crate::study::sheet::{Chart, Figure, Report, Series, Shares, Sheet, Table};
use crate::study::stats::Estimate;
use crate::study::wording::Named;
use crate::study::wording::figures::{compact, or_dash};
use crate::text::count_of;

/// A chart with more lines than this cannot be read.
const CHARTED_NODES: usize = 6;

/// The answer of `energy`: what each node draws, and how long the batteries last.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EnergyReport {
    pub trials: usize,
    pub duration_s: f64,
    pub lifetime: Lifetime,
    /// The shortest life first, then the greatest draw.
    pub nodes: Vec<NodeEnergy>,
    /// What all nodes together have used in each state, at even steps through a trial.
    pub joules_over_time: BTreeMap<PowerState, Vec<f64>>,
    /// The nodes whose currents rest on no entered figure, and those whose amplifier is left out.
    pub assumed: usize,
    pub amplified: usize,
}

/// The hours until batteries run out. `None` stands for what never happens.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Lifetime {
    pub first_empty_h: Option<f64>,
    /// When a node that still runs is first cut off.
    pub first_split_h: Option<f64>,
    pub half_empty_h: Option<f64>,
}

/// What one node draws, and how long its battery lasts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeEnergy {
    #[serde(flatten)]
    pub node: Named,
    /// While it has charge.
    pub mean_ma: Estimate,
    pub wh_per_day: f64,
    /// In one trial.
    pub seconds: BTreeMap<PowerState, f64>,
    pub joules: BTreeMap<PowerState, f64>,
    pub battery_mah: Option<f64>,
    pub life_h: Option<f64>,
    /// The share of trials in which it stopped.
    pub emptied: f64,
    pub used_mah_over_time: Vec<f64>,
}

/// In the unit that suits it.
fn duration_text(hours: f64) -> String {
    match hours {
        48.0.. => format!("{:.1} days", hours / 24.0),
        2.0.. => format!("{hours:.1} hours"),
        0.05.. => format!("{:.0} minutes", hours * 60.0),
        _ => format!("{:.1} s", hours * 3600.0),
    }
}

fn duration_figure(label: &str, hours: f64) -> Figure {
    match hours {
        48.0.. => Figure::new(label, compact(hours / 24.0), "days"),
        2.0.. => Figure::new(label, compact(hours), "hours"),
        0.05.. => Figure::new(label, compact(hours * 60.0), "minutes"),
        _ => Figure::new(label, compact(hours * 3600.0), "seconds"),
    }
}

impl EnergyReport {
    /// `first` is the first to stop, or else the one that draws most.
    fn figures(&self, first: &NodeEnergy) -> Vec<Figure> {
        let name = &first.node.name;
        let draw = Figure::new("It draws", compact(first.mean_ma.mean), "mA on average")
            .with_help(format!("{name} draws {} mA while it has charge.", first.mean_ma));
        let Some(life) = first.life_h else {
            let daily = Figure::new("It uses", compact(first.wh_per_day), "Wh a day")
                .with_help(format!("What a supply for {name} must give."));
            return vec![draw, daily];
        };
        let life = duration_figure("First to stop", life).with_help(format!("{name}, from full and with no charging."));
        let split = self.lifetime.first_split_h.map(|hours| {
            duration_figure("Mesh splits", hours).with_help("When a node that still runs is first cut off.")
        });
        [life, draw].into_iter().chain(split).collect()
    }

    fn charts(&self) -> Vec<Chart> {
        let over_time = |name: &str, values: &[f64]| {
            let points = [0.0]
                .iter()
                .chain(values)
                .zip(0..)
                .map(|(&value, step)| (self.duration_s * f64::from(step) / READINGS as f64, value));
            Series::exact(name, points)
        };
        let chart = |title, across, up, series| Chart { title, across, up, series, ..Chart::default() };
        let by_state = self.joules_over_time.iter().map(|(state, joules)| over_time(state.label(), joules));
        let by_node =
            self.nodes.iter().take(CHARTED_NODES).map(|node| over_time(&node.node.name, &node.used_mah_over_time));
        let mut charts = vec![
            chart("Energy by state", "Seconds into a trial", "Joules, all nodes", by_state.collect()),
            chart("Charge used", "Seconds into a trial", "mAh", by_node.collect()),
        ];
        if let Some(last) = self.nodes.iter().filter_map(|node| node.life_h).next_back() {
            let (across, per_hour) = if last >= 48.0 { ("Days", 1.0 / 24.0) } else { ("Hours", 1.0) };
            let lives = self.nodes.iter().filter_map(|node| node.life_h).enumerate();
            let steps = lives.flat_map(|(gone, hours)| {
                [0, 1].map(|more| (hours * per_hour, (self.nodes.len() - gone - more) as f64))
            });
            let series = Series::exact("Running", [(0.0, self.nodes.len() as f64)].into_iter().chain(steps));
            let marks =
                self.lifetime.first_split_h.map(|hours| ("First split", hours * per_hour)).into_iter().collect();
            charts.insert(0, Chart { marks, ..chart("Lifetime", across, "Nodes running", vec![series]) });
        }
        charts
    }
}

impl Report for EnergyReport {
    fn sheet(&self) -> Sheet {
        let Some(first) = self.nodes.first() else {
            return Sheet { headline: "The plan has no nodes.".into(), ..Sheet::default() };
        };
        let headline = match (first.life_h, self.lifetime.first_split_h) {
            (None, _) => format!(
                "No node has a battery that runs down; {} draws most, at {:.2} Wh a day.",
                first.node.name, first.wh_per_day
            ),
            (Some(life), None) => format!(
                "{} is the first to stop, after {}, and no empty battery cuts another node off.",
                first.node.name,
                duration_text(life)
            ),
            (Some(life), Some(split)) => format!(
                "{} is the first to stop, after {}, and the mesh splits after {}.",
                first.node.name,
                duration_text(life),
                duration_text(split)
            ),
        };
        let notes = [
            self.lifetime
                .half_empty_h
                .map(|hours| format!("Half the nodes have stopped after {}.", duration_text(hours))),
            Some(format!(
                "From {}. Batteries start full and nothing charges them; a life longer than a trial assumes that the draw stays as it is.",
                count_of(self.trials, "trial")
            )),
        ];
        let cautions = [
            (self.assumed > 0)
                .then(|| format!("A RAK4631's currents are assumed for {}.", count_of(self.assumed, "node"))),
            (self.amplified > 0).then(|| {
                format!(
                    "The transmit current of {} above 22 dBm leaves out the amplifier; enter \"Transmit current\".",
                    count_of(self.amplified, "node")
                )
            }),
        ];
        let row = |node: &NodeEnergy| {
            let [transmit, receive, idle, sleep] =
                std::array::from_fn(|state| format!("{:.2}", node.joules[&PowerState::ALL[state]]));
            let draw = node.mean_ma.to_string();
            let daily = format!("{:.2}", node.wh_per_day);
            (
                vec![node.node.id],
                [
                    node.node.name.clone(),
                    or_dash(node.life_h.map(duration_text)),
                    or_dash(node.battery_mah),
                    draw,
                    daily,
                    transmit,
                    receive,
                    idle,
                    sleep,
                ],
            )
        };
        let by_state =
            self.joules_over_time.iter().filter_map(|(state, joules)| Some((state.label(), *joules.last()?)));
        let headers = [
            "Node",
            "Lasts",
            "Battery, mAh",
            "Mean, mA",
            "Wh a day",
            "Transmit, J",
            "Receive, J",
            "Idle, J",
            "Sleep, J",
        ];
        Sheet {
            headline,
            figures: self.figures(first),
            shares: Shares::of_amounts("What all nodes spend their energy on", by_state),
            cautions: cautions.into_iter().flatten().collect(),
            notes: notes.into_iter().flatten().collect(),
            charts: self.charts(),
            tables: vec![Table::new("Each node, with its joules in one trial", headers, 1, self.nodes.iter().map(row))],
            ..Sheet::default()
        }
    }
}
