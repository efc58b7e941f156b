//! Does each repeater help or harm?
//!
//! The mesh is compared without and with it, on what the other nodes get. A large mesh cannot afford
//! that for each repeater alone. There, each round splits the repeaters into twenty random groups and
//! removes one group at a time; the expected effect of the rest of a repeater's group is then subtracted.

mod sheet;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rayon::prelude::*;
use serde::Serialize;

use crate::choice::choice;
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::{DutyAtStart, NodeId, Plan};
use crate::progress::Progress;
use crate::study::coverage::ServedArea;
use crate::study::graph::backbone::Backbone;
use crate::study::interface::values::ids;
use crate::study::interface::{CommandInputs, Form, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::study::sheet::Report;
use crate::study::stats::Estimate;
use crate::study::trials::WORK;
use crate::study::trials::compare::{Comparison, Side};
use crate::study::trials::run::MAX_TRIALS;
use crate::study::wording::Named;
use crate::terrain::TileSet;
use crate::units::{Db, Units};

const GROUPS: usize = 20;
const MAX_ROUNDS: usize = 32;
/// With fewer, a rare event that happens not to occur passes for certainty.
const MIN_ROUNDS: usize = 8;
/// The receptions that the whole study may simulate.
const MAX_RECEPTIONS: u64 = 3 * WORK / 2;

choice! {
    /// Whether a repeater helps the mesh or harms it.
    pub enum Verdict {
        Harms = ("harms", "Harms"),
        Mixed = ("mixed", "Adds area, costs delivery"),
        Needed = ("needed", "Needed"),
        Helps = ("helps", "Helps"),
        AddsArea = ("adds_area", "Adds area only"),
        Unclear = ("unclear", "No measurable effect"),
        Unknown = ("unknown", "Unknown"),
    }
}

/// The answer of `worth`: what each repeater adds to the mesh.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorthReport {
    pub trials: usize,
    /// How many repeaters were removed at a time.
    pub group_size: usize,
    pub repeaters: Vec<Worth>,
    #[serde(skip)]
    units: Units,
    #[serde(skip)]
    plan: Arc<Plan>,
}

/// What one repeater adds: the mesh's figures with it, less those without it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Worth {
    #[serde(flatten)]
    pub node: Named,
    pub verdict: Verdict,
    pub delivery: Option<Estimate>,
    /// Whether that is more than chance explains among so many repeaters.
    pub is_measurable: bool,
    pub airtime_s: Option<Estimate>,
    pub area_km2: Option<f64>,
    /// How many nodes have no two-way path to the mesh without it.
    pub connects: Option<usize>,
}

/// What is known of a repeater without a trial.
struct RepeaterFacts {
    node: Named,
    area_km2: Option<f64>,
    /// `None` if nothing is known of its links.
    connects: Option<usize>,
    /// Whether missing terrain may hide some of its links.
    has_unknown_paths: bool,
}

impl RepeaterFacts {
    /// `samples` are its gains in each round, and `repeater_count` is how many repeaters are judged.
    fn judge(&self, samples: &[Gains], repeater_count: usize) -> Worth {
        let [delivery, airtime_s] = [0, 1].map(|figure| {
            let gains: Vec<f64> = samples.iter().filter_map(|gains| gains[figure]).collect();
            Estimate::of_mean(gains.into_iter()).filter(|_| self.connects.is_some())
        });
        // Among hundreds of repeaters, a plain 95% interval would condemn a dozen by chance.
        let measured =
            delivery.filter(|delivery| samples.len() >= MIN_ROUNDS && delivery.is_clear_among(repeater_count));
        let adds_area = self.area_km2.is_some_and(|area| area > 0.0);
        let verdict = match measured {
            _ if self.connects > Some(0) => Verdict::Needed,
            Some(gain) if gain.mean > 0.0 => Verdict::Helps,
            // A link that is not known may be the one that someone needs.
            _ if self.connects.is_none() || self.has_unknown_paths => Verdict::Unknown,
            Some(_) if adds_area => Verdict::Mixed,
            Some(_) => Verdict::Harms,
            None if adds_area => Verdict::AddsArea,
            None => Verdict::Unclear,
        };
        let Self { area_km2, connects, .. } = *self;
        let is_measurable = measured.is_some() && verdict != Verdict::Unknown;
        Worth { node: self.node.clone(), verdict, delivery, is_measurable, airtime_s, area_km2, connects }
    }
}

impl Worth {
    /// The delivery that it adds, or zero where that is lost in the noise.
    fn measured_points(&self) -> f64 {
        self.delivery.filter(|_| self.is_measurable).map_or(0.0, |delivery| 100.0 * delivery.mean)
    }
}

/// Of these repeaters, or of all if none is named. The fewer, the sharper the answer.
pub fn worth(network: &Arc<Network>, only: &[NodeId], context: &StudyContext<'_>) -> Result<WorthReport> {
    let is_asked = |&index: &usize| {
        let node = &network.nodes[index].node;
        node.role == Role::Repeater && (only.is_empty() || only.contains(&node.id))
    };
    let repeaters: Vec<usize> = (0..network.nodes.len()).filter(is_asked).collect();
    if repeaters.is_empty() {
        return Err(Error::BadInput("there is no repeater to judge".into()));
    }
    let progress = context.progress;
    let backbone = Backbone::of(network);
    let ground = ServedArea::of(network, progress)?;
    let single_points = backbone.single_points();
    let whole = Side::new(Arc::clone(network), context.seed, progress)?.cached();
    let mut pilot = Comparison::new([&whole, &whole]);
    pilot.run_until(MIN_ROUNDS, progress)?;
    let group_size = (repeaters.len() / GROUPS).max(1);
    let groups = repeaters.len().div_ceil(group_size);
    // The pilot ran `MIN_ROUNDS` trials, which tells how many the budget buys.
    let affordable_in_all = MAX_RECEPTIONS * MIN_ROUNDS as u64 / pilot.receptions();
    let affordable_per_group = (affordable_in_all / groups as u64) as usize;
    let trials = context.trials.unwrap_or(affordable_per_group.clamp(MIN_ROUNDS, MAX_TRIALS));
    let rounds = trials.min(MAX_ROUNDS);
    let trials_per_round = (trials / MAX_ROUNDS).max(1);

    let is_unknown = network.unknown_nodes();
    let on_unknown_paths: BTreeSet<usize> =
        network.unknown_pairs().iter().flatten().map(|&node| node.index()).collect();
    let facts = |&index: &usize| {
        let stranded = single_points.contains(&index).then(|| backbone.stranded_in(&backbone.without_nodes([index])));
        let has_ground = network.nodes[index].node.position.is_some() && !network.is_off_terrain(index);
        let ground = ground.as_ref().filter(|_| has_ground);
        let area_km2 = ground.map(|ground| ground.km2_lost([(index, Db(f64::INFINITY))]));
        RepeaterFacts {
            node: Named::of(&network.plan, index),
            // With terrain missing, "none" only means that none was found.
            area_km2: area_km2.filter(|&km2| km2 > 0.0 || ground.is_some_and(|ground| !ground.has_gaps)),
            connects: (!is_unknown[index]).then(|| stranded.map_or(0, |nodes| nodes.len())),
            has_unknown_paths: on_unknown_paths.contains(&index),
        }
    };
    let all_facts: Vec<RepeaterFacts> = repeaters.par_iter().map(facts).collect();
    let ids: Vec<NodeId> = all_facts.iter().map(|facts| facts.node.id).collect();
    let mut samples: Vec<Vec<Gains>> = Vec::new();
    progress.begin("Trying the mesh without each repeater", rounds * trials_per_round * groups);
    loop {
        let first_trial = samples.len() * trials_per_round;
        samples.push(round(&whole, &ids, group_size, first_trial..first_trial + trials_per_round, context)?);
        let judge = |(place, facts): (usize, &RepeaterFacts)| {
            facts.judge(&Vec::from_iter(samples.iter().map(|round| round[place])), ids.len())
        };
        let mut repeaters: Vec<_> = all_facts.iter().enumerate().map(judge).collect();
        repeaters.sort_by(|a, b| a.verdict.cmp(&b.verdict).then(a.measured_points().total_cmp(&b.measured_points())));
        let report = WorthReport {
            trials: samples.len() * trials_per_round,
            group_size,
            repeaters,
            units: context.units,
            plan: Arc::clone(&network.plan),
        };
        if samples.len() == rounds {
            return Ok(report);
        }
        (context.on_draft)(report.sheet());
    }
}

/// In delivery, and in seconds of airtime.
type Gains = [Option<f64>; 2];

/// What each of `repeaters` adds to the whole mesh, going by these trials.
fn round(
    whole: &Side,
    repeaters: &[NodeId],
    group_size: usize,
    trials: Range<usize>,
    context: &StudyContext<'_>,
) -> Result<Vec<Gains>> {
    let shuffle = Key::for_trial(context.seed, trials.start as u64);
    let mut places = Vec::from_iter(0..repeaters.len());
    places.sort_by_key(|&place| shuffle.with(repeaters[place].0.into()));
    let try_without = |group: &[usize]| {
        // Its own steps are not the study's, and one network is soon built.
        let network = StudyContext { progress: &Progress::default(), ..*context }.edited(&whole.network, |plan| {
            plan.remove_nodes(&group.iter().map(|&place| repeaters[place]).collect());
            // Pilot trials would cost more than the trial itself, to find again that no duty limit binds.
            if trials.len() == 1 && whole.scenario.duty_bound.is_empty() {
                plan.trial.duty_at_start = DutyAtStart::Full;
            }
        })?;
        let without = Side::new(network, context.seed, context.progress)?;
        let mut comparison = Comparison::new([&without, whole]).starting_at(trials.start);
        comparison.run_until(trials.len(), context.progress)?;
        let report = comparison.report();
        Ok([report.delivery, report.airtime_s].map(|change| Some(change?.gain.mean)))
    };
    let by_group: Vec<Gains> = places.par_chunks(group_size).map(try_without).collect::<Result<_>>()?;
    let totals = [0, 1].map(|figure| by_group.iter().filter_map(|gains| gains[figure]).sum::<f64>());
    let mut gains = vec![Gains::default(); repeaters.len()];
    for (group, together) in places.chunks(group_size).zip(by_group) {
        // The rest of the group is this share of all the other repeaters.
        let rest = (group.len() - 1) as f64 / (repeaters.len() - 1).max(1) as f64;
        let own = [0, 1].map(|figure| Some((together[figure]? - rest * totals[figure]) / (1.0 - rest)));
        for &place in group {
            gains[place] = own;
        }
    }
    Ok(gains)
}

/// Whether each repeater helps or harms.
#[derive(Clone, PartialEq)]
pub struct WorthStudy {
    /// The repeaters to try; all, if it is empty.
    only: Vec<NodeId>,
}

/// What is typed after `worth`.
#[derive(Args, Serialize)]
pub struct WorthArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Only this repeater (repeatable)
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
}

impl Study for WorthStudy {
    const NAME: &'static str = "worth";
    const SUMMARY: Option<&'static str> = Some("Whether each repeater helps or harms");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Help or harm",
        purpose: "Does each repeater help the mesh, or get in the way?",
    }];

    type Arguments = WorthArguments;
    type Choices = ();
    type Report = WorthReport;

    fn from_arguments(arguments: WorthArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let only = ids(&plan, &arguments.only)?;
        Ok(Invocation::new(plan, Self { only }))
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { only: window.only()? })
    }

    fn form(_: &mut (), _: &WindowInputs<'_>, form: &mut dyn Form) {
        form.selection_only();
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        Ok(ServedArea::terrain_needed(plan))
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<WorthReport> {
        worth(network, &self.only, context)
    }
}
