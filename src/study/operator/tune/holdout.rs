//! Chooses how many changes to keep, and judges them on trials that the search never saw.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::evaluator::merged;
use super::guard::breach;
use super::report::{Holdout, PERTURBATION, RankedChange, Shortlist, TuneReport};
use super::{Aim, Search};
use crate::error::Result;
use crate::keyed::{Key, Purpose};
use crate::network::Network;
use crate::plan::{ChannelModel, Plan};
use crate::progress::Progress;
use crate::study::interface::StudyContext;
use crate::study::proposal::{Edit, Proposal};
use crate::study::stats::{Change, Estimate};
use crate::study::trials::compare::{CompareReport, Comparison, Side, paired};
use crate::study::wording::Named;
use crate::text::count_of;

const HOLDOUT_TRIALS: usize = 2000;
/// Both plans, under the plan's channel in full and under each of two variations by half.
const RUNS_PER_TRIAL: usize = 4;
const MAX_BUDGET_SHARE: f64 = 0.25;
/// A shorter list is preferred if it gives up no more than this share of the gain.
const MAX_GAIN_GIVEN_UP: f64 = 0.03;
/// A smaller gain is not worth logging in to a repeater for.
const MIN_GAIN: f64 = 0.002;
/// What logging in to every node must gain on top of that, and to fewer in proportion.
const GAIN_FOR_ALL_LOGINS: f64 = 0.01;
/// With another aim than delivery, the hold-out must rule out losing more of it than this.
const MAX_UNSEEN_LOSS: f64 = 0.005;
/// How many meshes with perturbed link strengths the changes are tried on.
const PERTURBED_MESHES: u32 = 8;
/// As many as this are tried even if time has run out.
const MIN_PERTURBED_MESHES: u32 = 3;
const MIN_TRIALS: usize = 8;

fn perturb(plan: &mut Plan, network: &Network, draw: u32) {
    let links = &mut plan.links;
    // Plausible meshes put predicted links off by more than this already, and without tracing every path again.
    if !(links.plausible_meshes && links.needs_terrain()) {
        links.shadowing_db.0 = links.shadowing_db.0.hypot(PERTURBATION.0);
        links.shadowing_seed = links.shadowing_seed.wrapping_add(draw);
    }
    for link in Arc::make_mut(&mut plan.observed_links) {
        let key = Key::fixed(Purpose::Search)
            .with(draw.into())
            .with(link.from.min(link.to).0.into())
            .with(link.from.max(link.to).0.into());
        let ends = network.index_of(link.from).zip(network.index_of(link.to));
        if let Some((from, to)) = ends
            && let Some(signal) = network.signal(from, to)
        {
            let as_observed = f64::from(signal.snr_db) - network.gain_since_observed([from, to]).0;
            link.snr_db = Some(as_observed + PERTURBATION.0 * key.standard_normal());
        }
    }
}

fn effect(network: &Arc<Network>, edit: &Edit, context: &StudyContext<'_>) -> Result<CompareReport> {
    paired([Arc::clone(network), context.with_edit(network, edit)?], context, 0, drop)
}

impl Search<'_> {
    pub(super) fn holdout_share(&self) -> f64 {
        let runs = RUNS_PER_TRIAL * HOLDOUT_TRIALS;
        (runs as f64 / self.evaluator.trials_in(1.0) as f64).min(MAX_BUDGET_SHARE)
    }

    /// The share of the budget that is kept for setting up the hold-out's scenarios.
    pub(super) fn holdout_setup_share(&self) -> f64 {
        self.evaluator.setup_share(2 * (2 + PERTURBED_MESHES as usize)).min(MAX_BUDGET_SHARE)
    }

    /// Tries ever shorter lists of the best changes, and keeps the shortest that breaks no limit and loses little.
    /// Gives its gain, unless every list breaks a limit.
    pub(super) fn shorten(&mut self, share: f64) -> Result<Option<Estimate>> {
        let aim = self.options.aim;
        let evaluator = &self.evaluator;
        let all = self.ranked.len();
        let mut shortlists = Vec::new();
        let mut counts: Vec<usize> = [100, 80, 60, 40, 20, 8, 0].map(|percent| (all * percent).div_ceil(100)).into();
        counts.dedup();
        let progress = evaluator.context.progress;
        let trials = evaluator.trials_in(share / 10.0).clamp(MIN_TRIALS, 4 * HOLDOUT_TRIALS);
        progress.begin("Choosing the changes that matter", trials * counts.len());
        let side = |network| Side::new(network, evaluator.key(0).bits(), progress);
        let before = side(Arc::clone(&evaluator.network))?.cached();
        let mut longest: Option<(Side, f64)> = None;
        let mut kept = evaluator.present();
        let mut kept_gain = None;
        let lists = counts.into_iter().map(|count| self.first_changes(count));
        for levels in lists.filter(|levels| evaluator.changes(levels).next().is_some()) {
            // On a large mesh, one list may be all there is time for.
            let is_late = evaluator.spent() > 1.0 || !evaluator.has_time_for(2 * trials, 1, 1.0 - self.holdout_share());
            if !shortlists.is_empty() && is_late {
                break;
            }
            let quiet = StudyContext { progress: &Progress::default(), ..evaluator.context };
            let after = side(quiet.with_edit(&evaluator.network, &evaluator.edit(&levels))?)?.cached();
            let against = |other: &Side| {
                let mut comparison = Comparison::new([other, &after]);
                comparison.run_until(trials, progress).map(|()| comparison.report())
            };
            let effect = against(&before)?;
            evaluator.count(trials);
            let Some(gain) = aim.gain(&effect) else { continue };
            let duty_trials = evaluator.unused_trials(trials / 2);
            let is_legal =
                !self.objective.is_over_duty(&merged(&evaluator.measure(&levels, &duty_trials)?), duty_trials.len());
            let is_within_limits = is_legal && breach(&effect, self.options).is_none();
            shortlists.push(Shortlist { changes: evaluator.changes(&levels).count(), gain, is_within_limits });
            match &longest {
                _ if !is_within_limits => {}
                None => {
                    longest = Some((after, gain.mean));
                    kept = levels;
                    kept_gain = Some(gain);
                }
                // Beyond doubt, or the pick among several lists would go by their luck.
                Some((longest, whole_gain)) => {
                    let worst_case = aim.gain(&against(longest)?).and_then(|change| Some(change.mean - change.ci95?));
                    if worst_case.is_some_and(|worst_case| worst_case >= -MAX_GAIN_GIVEN_UP * whole_gain) {
                        kept = levels;
                        kept_gain = Some(gain);
                    }
                }
            }
        }
        self.levels = kept;
        self.report.shortlists = shortlists;
        Ok(kept_gain)
    }

    fn hold_out(&self, edit: &Edit) -> Result<Option<Holdout>> {
        let evaluator = &self.evaluator;
        let unstoppable = Progress::default();
        let affordable = match evaluator.context.progress.is_cancelled() {
            true => evaluator.trials_per_second() as usize,
            false => evaluator.trials_in(self.holdout_share()),
        };
        let trials = (affordable / RUNS_PER_TRIAL).clamp(MIN_TRIALS, HOLDOUT_TRIALS);
        evaluator.context.progress.begin("Checking on fresh trials", 0);
        let context = StudyContext { trials: Some(trials), progress: &unstoppable, ..evaluator.context };
        let main = effect(&evaluator.network, edit, &context)?;
        let Some(delivery) = main.delivery else { return Ok(None) };

        let other_model = match evaluator.network.plan.channel.model {
            ChannelModel::Physical => ChannelModel::Classic,
            ChannelModel::Classic | ChannelModel::Sum => ChannelModel::Physical,
        };
        let mut holdout = Holdout { delivery, other_model, other_channel: None, perturbed_links: None, detail: main };
        // The other checks take as long again, and could only add objections.
        if self.objection(&holdout).is_some() {
            return Ok(Some(holdout));
        }
        let other = context.edited(&evaluator.network, |plan| plan.channel.model = other_model)?;
        holdout.other_channel = effect(&other, edit, &StudyContext { trials: Some(trials / 2), ..context })?.delivery;
        let mut perturbed = Vec::new();
        let trials_per_mesh = (trials / 2).div_ceil(PERTURBED_MESHES as usize);
        let is_in_time =
            |&draw: &u32| draw <= MIN_PERTURBED_MESHES || evaluator.has_time_for(2 * trials_per_mesh, 2, 1.0);
        for draw in (1..=PERTURBED_MESHES).take_while(is_in_time) {
            let seed = context.seed.wrapping_add(draw.into());
            let trials = Some(trials_per_mesh);
            let mesh = context.edited(&evaluator.network, |plan| perturb(plan, &evaluator.network, draw))?;
            let change = effect(&mesh, edit, &StudyContext { seed, trials, ..context })?.delivery;
            perturbed.extend(change.map(|change| ([change.before.mean, change.after.mean], 1.0)));
        }
        holdout.perturbed_links = Change::of_ratios(perturbed.into_iter());
        Ok(Some(holdout))
    }

    /// What the best so far must gain, in the units of delivery, to be worth its logins.
    pub(super) fn min_useful_gain(&self) -> f64 {
        let logins = self.evaluator.changes(&self.levels).map(|(_, knob, _)| knob.node).collect::<BTreeSet<_>>().len();
        MIN_GAIN + GAIN_FOR_ALL_LOGINS * logins as f64 / self.evaluator.network.nodes.len() as f64
    }

    /// Why the hold-out does not bear the changes out, if it does not.
    fn objection(&self, holdout: &Holdout) -> Option<String> {
        let gain = self.options.aim.benefit(&holdout.detail).unwrap_or(0.0.into());
        let delivery = holdout.delivery.gain;
        let worst_delivery = delivery.mean - delivery.ci95.unwrap_or(0.0);
        let is_worse =
            |change: Option<Change>| change.is_some_and(|change| change.gain.mean < 0.0 && change.gain.is_clear());
        let doubts = [
            (
                gain.mean < MIN_GAIN || !gain.is_clear(),
                "on fresh trials the best settings found gain nothing that can be measured",
            ),
            (
                gain.mean < self.min_useful_gain(),
                "the best settings found gain too little for the number of repeaters to be changed",
            ),
            (
                self.options.aim != Aim::Delivery && worst_delivery < -MAX_UNSEEN_LOSS,
                "the best settings found may cost delivery",
            ),
            (
                is_worse(holdout.other_channel),
                "the best settings found lose under the other channel model, so their gain may be this model's quirk",
            ),
            (
                is_worse(holdout.perturbed_links),
                "the best settings found lose if the links are a little stronger or weaker than planned",
            ),
        ];
        doubts
            .into_iter()
            .find(|(applies, _)| *applies)
            .map(|(_, doubt)| doubt.into())
            .or_else(|| breach(&holdout.detail, self.options))
    }

    pub(super) fn conclude(self) -> Result<TuneReport> {
        let evaluator = &self.evaluator;
        let edit = self.evaluator.edit(&self.levels);
        let holdout = self.hold_out(&edit)?;
        let objection = match &holdout {
            _ if evaluator.knobs.is_empty() => {
                Some("these levers and limits leave no setting that could be changed".into())
            }
            _ if evaluator.changes(&self.levels).count() == 0 => {
                Some(format!("{} found no gain within the limits", count_of(evaluator.trials_run(), "trial")))
            }
            Some(holdout) => self.objection(holdout),
            None => Some("the fresh trials had no message to judge by".into()),
        };
        let mut report = TuneReport { trials: evaluator.trials_run(), holdout, objection, ..self.report.clone() };
        if report.objection.is_some() {
            return Ok(report);
        }
        let plan = &evaluator.network.plan;
        report.rule = self.rule();
        let follows_rule = |index: usize| self.levels[index] == self.base[index];
        let own = self.ranked.iter().copied().filter(|&(index, _)| !follows_rule(index));
        let by_rule = (0..self.base.len()).filter(|&index| follows_rule(index)).map(|index| (index, None));
        for (index, worth) in own.chain(by_rule) {
            let knob = &evaluator.knobs[index];
            let [from, to] = [knob.present, self.levels[index]].map(|level| knob.levels[level]);
            if from == to {
                continue;
            }
            let settings = &evaluator.network.nodes[knob.node].settings;
            let command = knob.lever.command(settings, to).expect("only levels that have a command are tried");
            let node = Named::of(plan, knob.node);
            report.commands.push(format!("{}: {command}", node.name));
            let is_by_rule = follows_rule(index);
            report.changes.push(RankedChange { node, lever: knob.lever, from, to, command, worth, is_by_rule });
        }
        let proposal = Proposal::new(self.network, edit)?;
        let repeaters = proposal.commands().to_vec();
        Ok(TuneReport { repeaters, proposal: Some(proposal), ..report })
    }
}
