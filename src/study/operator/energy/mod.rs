//! What does each node draw, and how long does the network last on its batteries?
//!
//! A battery that empties within a trial is timed there. Any other is given the life that its mean
//! current implies, as if the traffic stayed as it is while its neighbours fail.

mod report;
mod study;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

pub use self::report::{EnergyReport, Lifetime, NodeEnergy};
pub use self::study::EnergyStudy;
use crate::choice::Choice;
use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::plan::{NodeSettings, PowerState};
use crate::radio::currents::UNAMPLIFIED;
use crate::sim::energy::{ByState, EnergyAccount, READINGS};
use crate::sim::{DisabledMechanisms, Scenario, Tally, simulator};
use crate::study::graph::backbone::Backbone;
use crate::study::interface::StudyContext;
use crate::study::stats::Estimate;
use crate::study::trials::WORK;
use crate::study::wording::Named;

pub(super) const WHERE_TO_SET: &str =
    "To enter a battery, a panel or currents, select the node and open Battery and solar.";

const BATCH: usize = 4;
const DEFAULT_TRIALS: usize = 64;
const MAX_RECEPTIONS: u64 = WORK / 8;

/// One node's sums over trials.
#[derive(Clone)]
struct Sums {
    seconds: [ByState<f64>; READINGS],
    /// For each trial, the charge drawn in mA s and the seconds for which it had any.
    draws: Vec<(f64, f64)>,
    emptied: usize,
}

/// The charge drawn in each power state, in mA s.
pub fn charge(settings: &NodeSettings, seconds: &ByState<f64>) -> ByState<f64> {
    std::array::from_fn(|state| seconds[state] * settings.current_ma(PowerState::ALL[state]))
}

fn by_name<T>(values: ByState<T>) -> BTreeMap<PowerState, T> {
    PowerState::ALL.iter().copied().zip(values).collect()
}

impl Sums {
    fn add(&mut self, account: &EnergyAccount, settings: &NodeSettings, duration_s: f64) {
        let mut seconds = ByState::default();
        for (sums, reading) in self.seconds.iter_mut().zip(&account.readings) {
            seconds = reading.map(|time| time.seconds());
            for (sum, seconds) in sums.iter_mut().zip(seconds) {
                *sum += seconds;
            }
        }
        let life = account.empty_after.map(|time| time.seconds()).filter(|&life| life <= duration_s);
        self.draws.push((charge(settings, &seconds).iter().sum(), life.unwrap_or(duration_s)));
        self.emptied += usize::from(life.is_some());
    }

    fn report(&self, node: Named, settings: &NodeSettings) -> NodeEnergy {
        let trials = self.draws.len() as f64;
        let mean_ma =
            Estimate::of_ratio(self.draws.iter().copied()).unwrap_or(Estimate { mean: 0.0, ci95: None, range: None });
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

pub fn energy(network: &Arc<Network>, context: &StudyContext<'_>) -> Result<EnergyReport> {
    let progress = context.progress;
    let duration_s = network.plan.trial.duration_s;
    let scenario = Scenario::new(network, DisabledMechanisms::default(), progress)?.metered(network);
    let mut sums =
        vec![Sums { seconds: [ByState::default(); READINGS], draws: Vec::new(), emptied: 0 }; network.nodes.len()];
    let wanted = context.trials.unwrap_or(DEFAULT_TRIALS);
    let mut trials = 0;
    let mut receptions = 0;
    progress.begin("Accounting for energy", wanted);
    while trials < wanted && (context.trials.is_some() || receptions < MAX_RECEPTIONS) {
        let run = |trial: usize| {
            let mut simulator = simulator(&scenario, Tally::new(&scenario), progress);
            simulator.run(Key::for_trial(context.seed, trial as u64))?;
            Ok((simulator.recorder().trial.receptions, simulator.energy().to_vec()))
        };
        let batch = trials..wanted.min(trials + BATCH);
        let results = batch.into_par_iter().map(run).collect::<Result<Vec<_>>>()?;
        for (cost, accounts) in results {
            for ((sums, account), node) in sums.iter_mut().zip(&accounts).zip(&network.nodes) {
                sums.add(account, &node.settings, duration_s);
            }
            trials += 1;
            receptions += cost;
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
