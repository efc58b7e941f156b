//! Tries remedies, and keeps the one that gains most for its effort.
//!
//! All remedies meet the same few trials, and the better half go on to more. The best is then judged on trials that
//! nothing has seen, since the winner of a race looks better than it is.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::remedies::{Effort, Remedy, WeakPoint, remedies, split_into_regions};
use super::report::{Action, DeadEnd};
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::NodeId;
use crate::study::coverage::ServedArea;
use crate::study::graph::backbone::Backbone;
use crate::study::interface::StudyContext;
use crate::study::operator::findings::findings;
use crate::study::operator::regions::reversed;
use crate::study::operator::tune::Aim;
use crate::study::proposal::{Edit, Proposal};
use crate::study::stats::Estimate;
use crate::study::trials::WORK;
use crate::study::trials::compare::{CompareReport, Comparison, Side};
use crate::study::trials::losses::LossRun;
use crate::study::wording::Named;
use crate::units::Db;

/// The receptions that the whole search may cost.
const SEARCH_WORK: u64 = 3 * WORK;
/// The first round's trials for each remedy: the least that the budget may leave, and the usual number.
const SCREENING_TRIALS: [usize; 2] = [4, 16];
/// A quiet mesh has few messages in a trial, so it gets as many trials as make this many receptions, up to a limit.
const SCREENING_WORK: u64 = 50_000;
const MAX_SCREENING_TRIALS: usize = 128;
/// The fresh trials: the least that the budget may leave, and the number for a gain that is plain already.
const FRESH_TRIALS: [usize; 2] = [24, 128];
/// How many remedies go on to the second round, and how many of those may be judged on fresh trials.
const FINALISTS: usize = 5;
const MAX_JUDGED: usize = 3;
/// Each round has this many times the trials of the one before.
const GROWTH: usize = 4;
/// An action that saves airtime or gains confirmations may cost no more delivery than this.
const MAX_DELIVERY_COST: f64 = 0.005;
const DEAD_ENDS_LISTED: usize = 6;
/// Fresh trials are numbered from here, above any that screening can reach.
const FIRST_FRESH_TRIAL: usize = 1 << 24;

/// The state of the mesh after the actions so far, and what has been ruled out.
pub struct Search<'a> {
    asked: Arc<Network>,
    /// Its network has the actions so far.
    losses: LossRun,
    only: &'a [NodeId],
    context: StudyContext<'a>,
    /// The titles of the remedies that were taken, or that clearly gain too little.
    settled: BTreeSet<String>,
    dead_ends: Vec<DeadEnd>,
    next_fresh_trial: usize,
    /// The trials of one network that are left to spend.
    trials_left: usize,
    cause_trials: usize,
}

/// A remedy with its trials so far.
struct Candidate {
    remedy: Remedy,
    side: Side,
    effect: CompareReport,
}

/// The larger of what a remedy gains in delivery and in the other figures, in the units of delivery.
fn benefit(remedy: &Remedy, effect: &CompareReport) -> Estimate {
    let delivery = effect.delivery_difference.unwrap_or(0.0.into());
    let confirmed = Aim::Confirmations.benefit(effect);
    let airtime = Aim::Airtime.benefit(effect).filter(|_| remedy.is_for_airtime);
    let others = confirmed.into_iter().chain(airtime).filter(|_| delivery.mean > -MAX_DELIVERY_COST);
    // By the low end of each, or the noisiest figure would win by luck.
    let low_end = |estimate: &Estimate| estimate.mean - estimate.ci95.unwrap_or(0.0) / 2.0;
    others.fold(delivery, |best, other| if low_end(&other) > low_end(&best) { other } else { best })
}

impl Candidate {
    fn benefit(&self) -> Estimate {
        benefit(&self.remedy, &self.effect)
    }

    fn benefit_for_effort(&self) -> f64 {
        self.benefit().mean / self.remedy.cost()
    }

    /// Whether fresh trials have shown it to be worth its effort.
    fn is_proven(&self) -> bool {
        let benefit = self.benefit();
        benefit.is_clear_among(MAX_JUDGED) && benefit.mean >= self.remedy.effort.min_gain()
    }

    /// Whether more trials could still show it to be worth its effort.
    fn has_hope(&self) -> bool {
        let benefit = self.benefit();
        benefit.mean + benefit.ci95.unwrap_or(0.0) >= self.remedy.effort.min_gain()
    }
}

impl<'a> Search<'a> {
    pub fn new(losses: LossRun, only: &'a [NodeId], context: &StudyContext<'a>) -> Self {
        Self {
            asked: Arc::clone(&losses.network),
            trials_left: (SEARCH_WORK / losses.trial_cost()) as usize,
            cause_trials: losses.trials().div_ceil(GROWTH),
            losses,
            only,
            context: StudyContext { on_draft: &drop, ..*context },
            settled: BTreeSet::new(),
            dead_ends: Vec::new(),
            next_fresh_trial: FIRST_FRESH_TRIAL,
        }
    }

    /// What was tried on the mesh as it stands, and clearly gains too little.
    pub fn into_dead_ends(mut self) -> Vec<DeadEnd> {
        self.dead_ends.truncate(DEAD_ENDS_LISTED);
        self.dead_ends
    }

    /// `None` once nothing is worth its effort, or the budget is spent.
    pub fn next_action(&mut self) -> Result<Option<Action>> {
        let is_first = Arc::ptr_eq(&self.asked, &self.losses.network);
        if !is_first && self.context.trials.is_none() && self.trials_left < GROWTH * FRESH_TRIALS[0] {
            return Ok(None);
        }
        let context = self.context;
        self.losses.run_until(self.cause_trials, context.progress)?;
        let before = Side::new(Arc::clone(&self.losses.network), context.seed, context.progress)?.cached();
        let ground = OnceCell::new();
        let mut best: Option<Candidate> = None;
        for candidate in self.race(&before, is_first)?.into_iter().take(MAX_JUDGED) {
            // A leader whose gain shrinks on fresh trials may yet be overtaken.
            let is_ahead_of =
                |best: &Candidate, other: &Candidate| best.benefit_for_effort() >= other.benefit_for_effort();
            if best.as_ref().is_some_and(|best| is_ahead_of(best, &candidate)) {
                break;
            }
            if !self.keeps_its_ground(&candidate.remedy, &ground)? {
                self.settled.insert(candidate.remedy.title);
                continue;
            }
            let candidate = self.judge(&before, candidate)?;
            if !candidate.is_proven() {
                self.settled.insert(candidate.remedy.title);
            } else if !best.as_ref().is_some_and(|best| is_ahead_of(best, &candidate)) {
                best = Some(candidate);
            }
        }
        best.map(|best| self.take(best)).transpose()
    }

    /// A second route round the repeater that most nodes hang on, if one new site makes it and costs no delivery.
    pub fn second_route(&mut self) -> Result<Option<Action>> {
        let network = Arc::clone(&self.losses.network);
        let Some(weak_point) = WeakPoint::of(&network) else { return Ok(None) };
        let Some(remedy) = weak_point.second_route(&network, &self.context)? else { return Ok(None) };
        let Some(side) = self.side_of(&remedy)? else { return Ok(None) };
        let freed = weak_point.freed_in(&side.network);
        if !weak_point.is_mended_by(freed) {
            return Ok(None);
        }
        let before = Side::new(network, self.context.seed, self.context.progress)?;
        let effect = self.compare_afresh([&before, &side], FRESH_TRIALS[1])?;
        if effect.delivery_difference.is_none_or(|gain| gain.mean < -MAX_DELIVERY_COST) {
            return Ok(None);
        }
        let action = self.take(Candidate { remedy, side, effect })?;
        Ok(Some(Action { nodes_safeguarded: freed, ..action }))
    }

    /// Regions, for a mesh that has none. They change whom a message is meant for, so no other action may follow.
    pub fn regions(&mut self) -> Result<Option<Action>> {
        // Nobody else's repeater or radio may be changed.
        if !self.only.is_empty() {
            return Ok(None);
        }
        self.losses.run_until(self.cause_trials, self.context.progress)?;
        let Some(remedy) = split_into_regions(&self.losses) else { return Ok(None) };
        let Some(side) = self.side_of(&remedy)? else { return Ok(None) };
        let before = Side::new(Arc::clone(&self.losses.network), self.context.seed, self.context.progress)?;
        // The regions are the baseline, since they set the audience.
        let effect = reversed(self.compare_afresh([&side, &before], FRESH_TRIALS[1])?);
        let candidate = Candidate { remedy, side, effect };
        if !candidate.is_proven() {
            self.drop_hopeless(&mut vec![candidate], true);
            return Ok(None);
        }
        let premise = format!(
            "It assumes that {}% of channel messages are meant for their sender's region alone, and that people send them so. \
             A comparison with today's plan counts the readers outside as lost.",
            candidate.remedy.plan.traffic.local_percent
        );
        let action = self.take(candidate)?;
        let assumptions = action.assumptions.iter().fold(premise, |premise, more| format!("{premise} {more}"));
        Ok(Some(Action { assumptions: Some(assumptions), ..action }))
    }

    /// Makes the candidate's mesh the one that later actions start from.
    fn take(&mut self, candidate: Candidate) -> Result<Action> {
        let after = LossRun::new(Arc::clone(&candidate.side.network), self.context.seed, self.context.progress)?;
        let before = std::mem::replace(&mut self.losses, after).network;
        self.settled.insert(candidate.remedy.title.clone());
        self.action(&before, candidate)
    }

    /// `None` if the remedy breaks a limit of the band or of the simulator, or strands someone.
    fn side_of(&self, remedy: &Remedy) -> Result<Option<Side>> {
        let before = &self.losses.network;
        let after = self.context.with_edit(before, &Edit::Changes(Arc::clone(&remedy.plan)))?;
        let breaches_after = breaches(&after);
        if (breaches_after > 0 && breaches_after > breaches(before)) || strands_someone(before, &after) {
            return Ok(None);
        }
        match Side::new(after, self.context.seed, self.context.progress) {
            Err(Error::BadInput(_)) => Ok(None),
            side => side.map(Some),
        }
    }

    /// The remedies that look worth their effort, the best first.
    fn race(&mut self, before: &Side, lists_dead_ends: bool) -> Result<Vec<Candidate>> {
        let context = self.context;
        let mut open = remedies(&self.losses, self.only, &context)?;
        open.retain(|remedy| !self.settled.contains(&remedy.title));
        let wanted =
            ((SCREENING_WORK / self.losses.trial_cost()) as usize).clamp(SCREENING_TRIALS[1], MAX_SCREENING_TRIALS);
        // A quarter of what is left may go on the first round.
        let trials = (self.trials_left / 4 / open.len().max(1)).clamp(SCREENING_TRIALS[0], wanted);
        let trials = self.limited(trials);
        context.progress.begin("Trying remedies", open.len() * trials);
        let mut candidates = Vec::new();
        for remedy in open {
            let Some(side) = self.side_of(&remedy)? else {
                self.settled.insert(remedy.title);
                continue;
            };
            let effect = self.compare([before, &side], 0, trials)?;
            candidates.push(Candidate { remedy, side, effect });
            // At once, since each holds a whole network.
            self.drop_hopeless(&mut candidates, lists_dead_ends);
            candidates.truncate(FINALISTS);
        }

        let more = self.limited((self.trials_left / 4 / FINALISTS).clamp(trials, GROWTH * trials));
        if more > trials {
            context.progress.begin("Trying the best remedies", candidates.len() * more);
            for candidate in &mut candidates {
                candidate.effect = self.compare([before, &candidate.side], 0, more)?;
            }
            self.drop_hopeless(&mut candidates, lists_dead_ends);
        }
        // The fresh trials are too few to show a smaller gain.
        candidates.retain(|candidate| candidate.benefit().mean >= candidate.remedy.effort.min_gain() / 2.0);
        Ok(candidates)
    }

    /// Also puts the rest in order.
    fn drop_hopeless(&mut self, candidates: &mut Vec<Candidate>, lists_dead_ends: bool) {
        for hopeless in candidates.extract_if(.., |candidate| !candidate.has_hope()) {
            let Candidate { remedy, effect, .. } = hopeless;
            // People ask about what can be typed. Work on site is too dependent on assumed values to be ruled out.
            let is_listed = lists_dead_ends && remedy.effort == Effort::WholeGroup;
            if let Some(gain) = effect.delivery_difference.filter(|_| is_listed) {
                self.dead_ends.push(DeadEnd { title: remedy.title.clone(), gain });
            }
            self.settled.insert(remedy.title);
        }
        candidates.sort_by(|a, b| b.benefit_for_effort().total_cmp(&a.benefit_for_effort()));
    }

    /// Replaces the candidate's trials with fresh ones, as many as its gain needs in order to show.
    fn judge(&mut self, before: &Side, mut candidate: Candidate) -> Result<Candidate> {
        let wanted = if candidate.benefit().is_clear_among(FINALISTS * GROWTH) { 1 } else { GROWTH } * FRESH_TRIALS[1];
        candidate.effect = self.compare_afresh([before, &candidate.side], wanted)?;
        Ok(candidate)
    }

    /// On trials that nothing has seen: as many as are `wanted`, if the budget allows.
    fn compare_afresh(&mut self, sides: [&Side; 2], wanted: usize) -> Result<CompareReport> {
        let affordable = (self.trials_left / 6).max(FRESH_TRIALS[0]);
        let trials = self.context.trials.unwrap_or(wanted.min(affordable));
        self.context.progress.begin("Checking on fresh trials", trials);
        let effect = self.compare(sides, self.next_fresh_trial, trials)?;
        self.next_fresh_trial += trials;
        // The baseline had to run them too.
        self.trials_left = self.trials_left.saturating_sub(trials);
        Ok(effect)
    }

    /// No round has more trials than were asked for.
    fn limited(&self, trials: usize) -> usize {
        trials.min(self.context.trials.unwrap_or(usize::MAX))
    }

    fn compare(&mut self, sides: [&Side; 2], first_trial: usize, trials: usize) -> Result<CompareReport> {
        let mut comparison = Comparison::new(sides).starting_at(first_trial);
        comparison.run_until(trials, self.context.progress)?;
        self.trials_left = self.trials_left.saturating_sub(trials);
        Ok(comparison.report())
    }

    /// A repeater is silenced only where the ground that it serves is known, and has another server.
    fn keeps_its_ground(&self, remedy: &Remedy, ground: &OnceCell<Option<ServedArea>>) -> Result<bool> {
        let network = &self.losses.network;
        let is_silenced = |&index: &usize| {
            let node = &network.nodes[index];
            node.settings.repeat
                && remedy.plan.node(node.node.id).is_some_and(|after| !remedy.plan.settings_of(after).repeat)
        };
        let silenced: Vec<usize> =
            remedy.nodes.iter().filter_map(|&id| network.index_of(id)).filter(is_silenced).collect();
        if silenced.is_empty() {
            return Ok(true);
        }
        if ground.get().is_none() {
            let served = ServedArea::without_gaps(network, self.context.progress)?;
            ground.get_or_init(|| served);
        }
        let Some(Some(ground)) = ground.get() else { return Ok(false) };
        let is_known = |&index: &usize| network.nodes[index].node.position.is_some() && !network.is_off_terrain(index);
        let lost_km2 = ground.km2_lost(silenced.iter().map(|&index| (index, Db(f64::INFINITY))));
        Ok(silenced.iter().all(is_known) && lost_km2 == 0.0)
    }

    fn action(&self, before: &Network, Candidate { remedy, side, effect }: Candidate) -> Result<Action> {
        let after = &side.network;
        let edit = Edit::Changes(Arc::clone(&after.plan));
        // New sites come last, and rely on the nodes that they link to.
        let from_new_sites = after.links().filter(|link| link.from.index() >= before.nodes.len());
        let neighbours = from_new_sites.map(|link| after.nodes[link.to].node.id);
        let alone = Proposal::relying_on(before, edit.clone(), neighbours)?;
        let indices = || remedy.nodes.iter().filter_map(|&id| after.index_of(id));
        let single_points = |network: &Network| Backbone::of(network).single_points().len() as isize;
        let on_air =
            |network: &Network| Vec::from_iter(network.nodes.iter().map(|node| (node.station, node.settings.repeat)));
        let mut land_covered = None;
        if on_air(before) != on_air(after) {
            land_covered = ServedArea::land_covered([before, after], self.context.progress)?;
        }
        Ok(Action {
            land_covered,
            summary: remedy.summary(),
            nodes: Named::all(&after.plan, indices()),
            positions: indices().filter_map(|index| after.nodes[index].node.position).collect(),
            effort: remedy.effort,
            gain: effect.delivery_difference.ok_or(Error::Cancelled)?,
            confirmed_gain: effect.confirmed.map(|change| change.gain),
            airtime_change: effect.airtime_share(),
            single_points_change: single_points(after) - single_points(before),
            nodes_safeguarded: 0,
            trials: effect.trials,
            commands: alone.commands().to_vec(),
            assumptions: alone.assumptions(),
            proposal: Proposal::new(&self.asked, edit)?,
            title: remedy.title,
        })
    }
}

/// How many nodes break a limit of their band.
fn breaches(network: &Network) -> usize {
    findings(network).iter().filter(|finding| finding.kind.is_legal()).map(|finding| finding.nodes.len()).sum()
}

fn strands_someone(before: &Network, after: &Network) -> bool {
    let remaining = Backbone::of(after);
    // New sites come last, and cannot be stranded.
    if remaining.relays.len() != before.nodes.len() {
        return false;
    }
    !Backbone::of(before).stranded_in(&remaining).is_empty()
}
