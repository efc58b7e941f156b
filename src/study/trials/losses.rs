//! Trials that tell why their messages failed.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::meshcore::Role;
use crate::network::{Evidence, Network, NodeIndex};
use crate::progress::Progress;
use crate::sim::{
    Blame, DisabledMechanisms, LossCause, LossLog, Scenario, Tally, Totals, TrialTally, Usage, simulator,
};
use crate::study::stats::Estimate;
use crate::units::Time;

/// Each thread keeps four bytes for each message and node of a trial.
const MAX_MESSAGES_TIMES_NODES: usize = 100_000_000;
/// What even an empty trial costs, in receptions.
const TRIAL_OVERHEAD: u64 = 100;

/// Trials of one network, which can be added to. The answer depends only on the seed and their number.
pub struct LossRun {
    pub network: Arc<Network>,
    pub scenario: Scenario,
    seed: u64,
    trials: Vec<TrialLosses>,
    /// How many messages each place and cause cost, in all the trials.
    blames: BTreeMap<Blame, f64>,
    pub totals: Totals,
}

struct TrialLosses {
    tally: TrialTally,
    messages: usize,
    /// In messages, by cause.
    lost: [f64; LossCause::ALL.len()],
    /// For each node, how long the air was in use there.
    busy: Vec<Time>,
    /// The first copies that passed between two of the plan's nodes, and those of them on an observed link.
    hops: usize,
    observed_hops: usize,
}

impl TrialLosses {
    fn failed(&self) -> f64 {
        self.lost.iter().sum()
    }
}

impl LossRun {
    pub fn new(network: Arc<Network>, seed: u64, progress: &Progress) -> Result<Self> {
        let scenario = Scenario::new(&network, DisabledMechanisms::default(), progress)?;
        let mut messages = Vec::new();
        scenario.messages(Key::default(), &mut messages);
        if messages.len() * scenario.node_count() > MAX_MESSAGES_TIMES_NODES {
            return Err(Error::BadInput(
                "a trial has too many messages to follow each one; shorten the duration".into(),
            ));
        }
        Ok(Self { network, scenario, seed, trials: Vec::new(), blames: BTreeMap::new(), totals: Totals::default() })
    }

    pub fn trials(&self) -> usize {
        self.trials.len()
    }

    /// The receptions that one trial takes, on average.
    pub fn trial_cost(&self) -> u64 {
        let receptions: u64 = self.trials.iter().map(|trial| trial.tally.receptions).sum();
        receptions / self.trials().max(1) as u64 + TRIAL_OVERHEAD
    }

    pub fn run_until(&mut self, trials: usize, progress: &Progress) -> Result<()> {
        let scenario = &self.scenario;
        let is_repeater: Vec<_> = self.network.nodes.iter().map(|node| node.node.role == Role::Repeater).collect();
        let recorders = || (Tally::new(scenario), (LossLog::new(scenario, &is_repeater), Usage::default()));
        let start = || simulator(scenario, recorders(), progress);
        let outcomes = (self.trials()..trials).into_par_iter().map_init(start, |simulator, trial| {
            progress.check()?;
            simulator.run(Key::for_trial(self.seed, trial as u64))?;
            let mesh = Arc::clone(simulator.mesh());
            let (tally, (log, usage)) = simulator.recorder();
            let evidence = usage.first_copies.iter().filter_map(|&hop| self.evidence_for(hop));
            let mut losses = TrialLosses {
                tally: tally.trial,
                messages: log.message_count(),
                lost: Default::default(),
                busy: usage.busy_times(scenario, &mesh),
                hops: evidence.clone().count(),
                observed_hops: evidence.filter(|&evidence| evidence == Evidence::Observed).count(),
            };
            let mut blames = BTreeMap::<Blame, f64>::new();
            log.each_failure(&mesh, |blame, share| {
                losses.lost[blame.cause.index()] += share;
                *blames.entry(blame).or_default() += share;
            });
            let totals = std::mem::replace(&mut tally.totals, Tally::new(scenario).totals);
            progress.advance(1);
            Ok((losses, blames, totals))
        });
        // Added in order, so that the sums do not depend on the threads.
        for (losses, blames, totals) in outcomes.collect::<Result<Vec<_>>>()? {
            self.trials.push(losses);
            self.totals.merge(&totals);
            for (blame, share) in blames {
                *self.blames.entry(blame).or_default() += share;
            }
        }
        Ok(())
    }

    /// `None` for a hop to or from an assumed person.
    fn evidence_for(&self, hop: [NodeIndex; 2]) -> Option<Evidence> {
        let [from, to] = hop.map(NodeIndex::index);
        (from.max(to) < self.scenario.plan_nodes).then(|| self.network.signal(from, to))?.map(|signal| signal.evidence)
    }

    /// Of the hops that bring one of the plan's nodes a new packet from another, the share on observed links.
    pub fn observed_share(&self) -> Option<f64> {
        let samples = self.trials.iter().map(|trial| (trial.observed_hops as f64, trial.hops as f64));
        Estimate::of_ratio(samples).map(|share| share.mean)
    }

    /// The relay where the air is most in use, and the share of the time that it is.
    pub fn busiest_relay(&self) -> Option<(NodeIndex, Estimate)> {
        let relays = NodeIndex::enumerate(&self.network.nodes).filter(|(_, node)| node.settings.repeat);
        let seconds = |node: NodeIndex| self.trials.iter().map(move |trial| trial.busy[node].seconds());
        let totals = relays.map(|(node, _)| (node, seconds(node).sum::<f64>()));
        let (busiest, _) = totals.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let duration = self.scenario.span.duration.seconds();
        Some((busiest, Estimate::of_ratio(seconds(busiest).map(|busy| (busy, duration)))?))
    }

    /// Each place and cause, with its share of the messages that fail.
    pub fn blames(&self) -> impl Iterator<Item = (Blame, f64)> {
        let failed: f64 = self.trials.iter().map(TrialLosses::failed).sum();
        self.blames.iter().map(move |(&blame, messages)| (blame, messages / failed))
    }

    /// Of the messages that fail. `None` if none did.
    pub fn share_of(&self, cause: LossCause) -> Option<Estimate> {
        Estimate::of_ratio(self.trials.iter().map(|trial| (trial.lost[cause.index()], trial.failed())))
    }

    /// The share of all messages that fail.
    pub fn failed(&self) -> Option<Estimate> {
        self.share(|trial| (trial.failed(), trial.messages as f64), |trial| trial.messages as u64)
    }

    /// As [`super::run::Run::delivery`] gives it for the same trials, but without a range.
    pub fn delivery(&self) -> Option<Estimate> {
        self.share(
            |trial| trial.tally.delivery(),
            |trial| trial.tally.channel_messages + trial.tally.addressed_messages,
        )
    }

    /// The share of direct messages whose sender got an ACK.
    pub fn confirmed(&self) -> Option<Estimate> {
        let sample = |trial: &TrialLosses| (trial.tally.confirmed as f64, trial.tally.addressed_messages as f64);
        self.share(sample, |trial| trial.tally.addressed_messages)
    }

    fn share(&self, sample: fn(&TrialLosses) -> (f64, f64), messages: fn(&TrialLosses) -> u64) -> Option<Estimate> {
        let estimate = Estimate::of_ratio(self.trials.iter().map(sample))?;
        Some(estimate.as_share(self.trials.iter().map(messages).sum(), self.trials(), &self.scenario))
    }
}
