//! What does each node draw, and how long does the network last on its batteries?
//!
//! A battery that empties within a trial is timed there. Any other is given the life that its mean
//! current implies, as if the traffic stayed as it is while its neighbours fail.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::backbone::Backbone;
use super::sheet::{Chart, Named, Report, Series, Sheet, Table, or_dash};
use super::{Estimate, Inquiry, WORK, count_of};
use crate::choice::Choice;
use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::plan::{NodeSettings, PowerState};
use crate::radio::currents::UNAMPLIFIED;
use crate::sim::energy::{Account, ByState, READINGS};
use crate::sim::{Scenario, Tally, Without, simulator};

const BATCH: usize = 4;
const USUAL_TRIALS: usize = 64;
/// A chart with more lines than this cannot be read.
const CHARTED_NODES: usize = 6;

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

/// In hours; `None` for what never happens.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Lifetime {
    pub first_empty_h: Option<f64>,
    /// When a node that still runs is first cut off.
    pub first_split_h: Option<f64>,
    pub half_empty_h: Option<f64>,
}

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

/// One node's sums over trials.
#[derive(Clone)]
struct Sums {
    seconds: [ByState<f64>; READINGS],
    /// For each trial, the charge drawn in mA s and the seconds for which it had any.
    draws: Vec<(f64, f64)>,
    emptied: usize,
}

fn charge(settings: &NodeSettings, seconds: &ByState<f64>) -> ByState<f64> {
    std::array::from_fn(|state| seconds[state] * settings.current_ma(PowerState::ALL[state]))
}

fn by_name<T>(values: ByState<T>) -> BTreeMap<PowerState, T> {
    PowerState::ALL.iter().copied().zip(values).collect()
}

impl Sums {
    fn add(&mut self, account: &Account, settings: &NodeSettings, duration_s: f64) {
        let mut seconds = ByState::default();
        for (sums, reading) in self.seconds.iter_mut().zip(&account.readings) {
            seconds = reading.map(|time| time.seconds());
            sums.iter_mut().zip(seconds).for_each(|(sum, seconds)| *sum += seconds);
        }
        let life = account.empty_after.map(|time| time.seconds()).filter(|&life| life <= duration_s);
        self.draws.push((charge(settings, &seconds).iter().sum(), life.unwrap_or(duration_s)));
        self.emptied += usize::from(life.is_some());
    }

    fn report(&self, node: Named, settings: &NodeSettings) -> NodeEnergy {
        let trials = self.draws.len() as f64;
        let mean_ma = Estimate::of_ratio(self.draws.iter().copied()).unwrap_or(Estimate { mean: 0.0, ci95: None });
        let seconds = self.seconds.map(|reading| reading.map(|sum| sum / trials));
        NodeEnergy {
            node,
            mean_ma,
            wh_per_day: mean_ma.mean * settings.voltage_v * 24.0 / 1000.0,
            seconds: by_name(seconds[READINGS - 1]),
            joules: by_name(
                charge(settings, &seconds[READINGS - 1]).map(|charge| charge * settings.voltage_v / 1000.0),
            ),
            battery_mah: settings.battery_mah,
            life_h: settings.battery_mah.map(|mah| mah / mean_ma.mean).filter(|hours| hours.is_finite()),
            emptied: self.emptied as f64 / trials,
            used_mah_over_time: seconds
                .iter()
                .map(|seconds| charge(settings, seconds).iter().sum::<f64>() / 3600.0)
                .collect(),
        }
    }
}

pub fn energy(network: &Arc<Network>, inquiry: &Inquiry<'_>) -> Result<EnergyReport> {
    let (progress, duration_s) = (inquiry.progress, network.plan.trial.duration_s);
    let scenario = Scenario::new(network, Without::default(), progress)?.metered(network);
    let mut sums =
        vec![Sums { seconds: [ByState::default(); READINGS], draws: Vec::new(), emptied: 0 }; network.nodes.len()];
    let (wanted, mut trials, mut receptions) = (inquiry.trials.unwrap_or(USUAL_TRIALS), 0, 0);
    progress.begin("Accounting for energy", wanted);
    while trials < wanted && (inquiry.trials.is_some() || receptions < WORK / 8) {
        let run = |trial: usize| {
            let mut simulator = simulator(&scenario, Tally::new(&scenario), progress);
            simulator.run(Key::for_trial(inquiry.seed, trial as u64))?;
            Ok((simulator.recorder().trial.receptions, simulator.energy().to_vec()))
        };
        for (cost, accounts) in
            (trials..wanted.min(trials + BATCH)).into_par_iter().map(run).collect::<Result<Vec<_>>>()?
        {
            for ((sums, account), node) in sums.iter_mut().zip(&accounts).zip(&network.nodes) {
                sums.add(account, &node.settings, duration_s);
            }
            (trials, receptions) = (trials + 1, receptions + cost);
            progress.advance(1);
        }
    }
    let settings = || network.nodes.iter().map(|node| &node.settings);
    let joules = |state: usize, step: usize| {
        let each = sums
            .iter()
            .zip(settings())
            .map(|(sums, settings)| charge(settings, &sums.seconds[step])[state] * settings.voltage_v);
        each.fold(0.0, |total, joules| total + joules) / 1000.0 / trials as f64
    };
    let mut nodes: Vec<_> = sums
        .iter()
        .zip(settings())
        .enumerate()
        .map(|(node, (sums, settings))| sums.report(Named::of(&network.plan, node), settings))
        .collect();
    let lifetime = lifetime(network, &nodes);
    let life = |node: &NodeEnergy| node.life_h.unwrap_or(f64::INFINITY);
    nodes.sort_by(|a, b| life(a).total_cmp(&life(b)).then(b.mean_ma.mean.total_cmp(&a.mean_ma.mean)));
    Ok(EnergyReport {
        trials,
        duration_s,
        lifetime,
        nodes,
        joules_over_time: by_name(std::array::from_fn(|state| (0..READINGS).map(|step| joules(state, step)).collect())),
        assumed: settings().filter(|settings| settings.idle_current_ma.is_none()).count(),
        amplified: settings()
            .filter(|settings| settings.tx_current_ma.is_none() && settings.tx_power_dbm > UNAMPLIFIED)
            .count(),
    })
}

/// `nodes` are in the network's order.
fn lifetime(network: &Network, nodes: &[NodeEnergy]) -> Lifetime {
    let mut lives: Vec<_> = nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.life_h?))).collect();
    lives.sort_by(|a, b| a.1.total_cmp(&b.1));
    let backbone = Backbone::of(network);
    let mut after = backbone.clone();
    let first_split = lives.iter().find(|(node, _)| {
        after.present[*node] = false;
        backbone.relays[*node] && !backbone.stranded_in(&after).is_empty()
    });
    let hours = |life: Option<&(usize, f64)>| life.map(|life| life.1);
    Lifetime {
        first_empty_h: hours(lives.first()),
        first_split_h: hours(first_split),
        half_empty_h: hours(lives.get(nodes.len().saturating_sub(1) / 2)),
    }
}

/// In the unit that suits it.
fn span(hours: f64) -> String {
    match hours {
        48.0.. => format!("{:.1} days", hours / 24.0),
        2.0.. => format!("{hours:.1} hours"),
        0.05.. => format!("{:.0} minutes", hours * 60.0),
        _ => format!("{:.1} s", hours * 3600.0),
    }
}

impl EnergyReport {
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
                "No node has a battery that runs down. {} draws most: {} mA, or {:.2} Wh a day.",
                first.node.name, first.mean_ma, first.wh_per_day
            ),
            (Some(life), None) => format!(
                "{} is the first to stop, after {}. No empty battery cuts another node off.",
                first.node.name,
                span(life)
            ),
            (Some(life), Some(split)) => format!(
                "{} is the first to stop, after {}. The mesh splits after {}.",
                first.node.name,
                span(life),
                span(split)
            ),
        };
        let notes = [
            self.lifetime.half_empty_h.map(|hours| format!("Half the nodes have stopped after {}.", span(hours))),
            Some(format!(
                "From {}. Batteries start full and nothing charges them; a life longer than a trial assumes that the draw stays as it is.",
                count_of(self.trials, "trial")
            )),
            (self.assumed > 0)
                .then(|| format!("A RAK4631's currents are assumed for {}.", count_of(self.assumed, "node"))),
            (self.amplified > 0).then(|| {
                format!(
                    "The transmit current of {} above 22 dBm leaves out the amplifier; enter tx_current_ma.",
                    count_of(self.amplified, "node")
                )
            }),
        ];
        let row = |node: &NodeEnergy| {
            let [transmit, receive, idle, sleep] =
                std::array::from_fn(|state| format!("{:.2}", node.joules[&PowerState::ALL[state]]));
            let (draw, daily) = (node.mean_ma.to_string(), format!("{:.2}", node.wh_per_day));
            (
                vec![node.node.id],
                [
                    node.node.name.clone(),
                    or_dash(node.life_h.map(span)),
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
            notes: notes.into_iter().flatten().collect(),
            charts: self.charts(),
            tables: vec![Table::new("Each node, with its joules in one trial", headers, 1, self.nodes.iter().map(row))],
            ..Sheet::default()
        }
    }
}
