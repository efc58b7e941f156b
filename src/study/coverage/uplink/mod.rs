//! How far a handheld's message gets under load, from each cell.
//!
//! A sender changes a trial, so one log cannot serve every cell. Instead each attempt picks a moment
//! in a trial and works out, with the real traffic of that moment, when a handheld would find the
//! channel free, how strong it must be for each node to decode it, and whom a flood from each node
//! then reaches. A cell's message goes as far as the flood from the nodes that decode it.

mod attempt;
mod floods;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use self::attempt::{Attempt, DecodeThreshold, MAX_CHANNEL_CHECKS};
use self::floods::{Floods, Mesh};
use super::Request;
use super::footprints::CoverageSweep;
use super::heard::{Strongest, each_audible_footprint};
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::meshcore::Role;
use crate::network::NodeIndex;
use crate::progress::Progress;
use crate::sim::{AirLog, Probe, Scenario, simulator};

/// Each attempt costs several floods, so fewer are made than a layer asks messages.
const MESSAGES_PER_ATTEMPT: usize = 3;
const CELLS_PER_TASK: usize = 256;

/// A cache of the attempts made on the last two scenarios: a baseline and a proposal.
#[derive(Default)]
pub struct AttemptCache(Vec<CachedAttempts>);

struct CachedAttempts {
    scenario: Arc<Scenario>,
    seed: u64,
    attempts: Vec<SimulatedAttempt>,
}

struct SimulatedAttempt {
    attempt: Attempt,
    floods: Floods,
    /// For each node, how far its link with the handheld is off in this attempt's mesh.
    gains: Vec<f32>,
    /// For each channel check, each node's threshold, worked out when a cell first needs it.
    thresholds: [OnceLock<Vec<OnceLock<DecodeThreshold>>>; MAX_CHANNEL_CHECKS],
}

impl SimulatedAttempt {
    fn new(mesh: &Mesh<'_>, trial: Key, progress: &Progress) -> Result<Self> {
        let handheld = mesh.network.plan.default_settings(Role::Companion);
        let mut logger = simulator(mesh.scenario, AirLog::default(), progress);
        let attempt = Attempt::new(mesh.scenario, &handheld, trial, &mut *logger)?;
        let gains = mesh.scenario.visitor_gains(trial, mesh.network.station(&handheld, None).doubt);
        let floods = Floods::new(mesh, &attempt, logger.mesh(), progress)?;
        progress.advance(1);
        Ok(Self { attempt, floods, gains, thresholds: Default::default() })
    }

    /// The nodes that decode a frame sent at this channel check from a cell with these uplinks.
    fn first_hops(
        &self,
        mesh: &Mesh<'_>,
        uplinks: &[(NodeIndex, f32)],
        check: usize,
    ) -> impl Iterator<Item = NodeIndex> {
        let thresholds = self.thresholds[check].get_or_init(|| vec![OnceLock::new(); mesh.scenario.plan_nodes]);
        let faintest = mesh.scenario.faintest_decodable();
        let decodes = move |&&(node, power): &&(NodeIndex, f32)| {
            let work_out = || self.attempt.decode_threshold(&mut mesh.probe(node), node, &mesh.senders[node], check);
            let power = power * self.gains[node];
            power >= faintest && thresholds[node].get_or_init(work_out).is_met(power, uplinks)
        };
        uplinks.iter().filter(decodes).map(|uplink| uplink.0)
    }
}

impl AttemptCache {
    /// The percentage of its audience that a message from each cell reaches, and how many were tried.
    pub fn delivery(
        &mut self,
        coverage: &mut CoverageSweep<'_>,
        scenario: &Arc<Scenario>,
        request: &Request,
    ) -> Result<(Vec<f32>, usize)> {
        if scenario.plan_nodes == 0 {
            return Err(Error::BadInput("the plan has no nodes".into()));
        }
        let network = coverage.network;
        let cells = coverage.raster.cell_count();
        let progress = coverage.progress;
        let mut uplinks = Strongest::new(cells);
        let mut heard = Strongest::new(cells);
        let modem = coverage.handhelds.station.modem;
        each_audible_footprint(coverage, network.depth, |coverage, node, footprint| {
            let [down, budget] = coverage.budgets(node);
            heard.add(coverage, node, footprint, &down, scenario.coupling(&network.nodes[node].station.modem, &modem));
            if budget.compatible {
                uplinks.add(
                    coverage,
                    node,
                    footprint,
                    &budget,
                    scenario.coupling(&modem, &network.nodes[node].station.modem),
                );
            }
        })?;
        let mesh = Mesh::new(network, scenario);
        let count = request.messages.div_ceil(MESSAGES_PER_ATTEMPT);
        let attempts = self.attempts_for(scenario, request.seed);
        progress.begin("Simulating floods", count.saturating_sub(attempts.len()));
        let more = (attempts.len()..count).into_par_iter();
        let more =
            more.map(|number| SimulatedAttempt::new(&mesh, Key::for_trial(request.seed, number as u64), progress));
        attempts.extend(more.collect::<Result<Vec<_>>>()?);

        let audience: usize = attempts[..count].iter().map(|simulated| simulated.floods.audience()).sum();
        if audience == 0 {
            return Err(Error::BadInput("a handheld's messages have nobody to reach in this plan".into()));
        }
        let faintest = if scenario.meshes_vary() { 0.0 } else { scenario.faintest_decodable() };
        let mut percent = vec![0.0; cells];
        progress.begin("Mapping delivery", cells);
        percent.par_chunks_mut(CELLS_PER_TASK).enumerate().try_for_each(|(task, percent)| {
            let mut probe = Probe::new(scenario, &modem);
            let mut first_hops = Vec::new();
            let is_heard = |cell: usize| uplinks.at(cell).first().is_some_and(|(_, power)| *power >= faintest);
            for (cell, percent) in (task * CELLS_PER_TASK..).zip(percent.iter_mut()).filter(|(cell, _)| is_heard(*cell))
            {
                let uplinks = uplinks.at(cell);
                let heard = heard.at(cell);
                let readers = attempts[..count].iter().map(|simulated| {
                    first_hops.clear();
                    first_hops.extend(simulated.first_hops(
                        &mesh,
                        uplinks,
                        simulated.attempt.sending_check(&mut probe, heard),
                    ));
                    simulated.floods.readers(&first_hops)
                });
                *percent = 100.0 * readers.sum::<u32>() as f32 / audience as f32;
            }
            progress.advance(percent.len());
            progress.check()
        })?;
        Ok((percent, count))
    }

    fn attempts_for(&mut self, scenario: &Arc<Scenario>, seed: u64) -> &mut Vec<SimulatedAttempt> {
        let known = self.0.iter().position(|entry| Arc::ptr_eq(&entry.scenario, scenario) && entry.seed == seed);
        let entry = match known {
            Some(index) => self.0.remove(index),
            None => CachedAttempts { scenario: Arc::clone(scenario), seed, attempts: Vec::new() },
        };
        self.0.truncate(1);
        self.0.insert(0, entry);
        &mut self.0[0].attempts
    }
}
