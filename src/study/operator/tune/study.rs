//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use serde::Serialize;

use super::{Aim, Lever, Options, TuneReport, recheck, tune};
use crate::choice::Choice;
use crate::error::Result;
use crate::network::Network;
use crate::plan::{NodeId, NodeKey, Plan, Value};
use crate::study::coverage::ServedArea;
use crate::study::interface::values::{ids, one_of, within};
use crate::study::interface::{CommandInputs, Form, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::study::proposal::{Edit, Proposal};
use crate::study::trials::levels::Level;
use crate::terrain::TileSet;

/// A search for better repeater settings.
#[derive(Clone, PartialEq)]
pub struct TuneStudy {
    options: Options,
    /// The changes that an earlier search found, if those are to be judged again in place of a search.
    earlier_changes: Option<Vec<(NodeId, NodeKey, Value)>>,
}

/// What is typed after `tune`.
#[derive(Args, Serialize)]
pub struct TuneArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Write the plan with the changes, if any are recommended, and otherwise as it is
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    output: Option<PathBuf>,
    /// What to improve. No aim may cost delivery
    #[arg(long, value_name = "FIGURE", default_value = "delivery", value_parser = one_of::<Aim>())]
    aim: Aim,
    /// What may be changed [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = one_of::<Lever>())]
    levers: Vec<Lever>,
    /// How long to take. With --trials, that many trials are the budget instead, and the answer repeats
    #[arg(long, value_name = "N", default_value_t = Options::default().seconds, value_parser = within(Options::SECONDS))]
    seconds: f64,
    /// Change only this repeater (repeatable)
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Change at most this many settings [default: 10, or one rule for everybody with a few exceptions]
    #[arg(long, value_name = "N")]
    max_changes: Option<usize>,
    /// Set no hop limit for messages below this
    #[arg(long, value_name = "N", default_value_t = Options::default().min_hops, value_parser = value_parser!(u8).range(1..=64))]
    min_hops: u8,
    /// The points of delivery that any one node may lose
    #[arg(long, value_name = "POINTS", default_value_t = Options::default().max_loss_points, value_parser = within(Options::LOSS_POINTS))]
    max_loss: f64,
    /// How much the 95th percentile of latency may grow
    #[arg(long, value_name = "PERCENT", default_value_t = Options::default().slower_percent, value_parser = within(Options::SLOWER_PERCENT))]
    max_slowdown: f64,
    /// Let ground lose its coverage
    #[arg(long)]
    allow_coverage_loss: bool,
    /// Let the mesh gain single points of failure
    #[arg(long)]
    allow_single_points: bool,
    /// Search on a cheaper model; the fidelity command tells whether one pays
    #[arg(long, value_name = "LEVEL", value_parser = screening_level())]
    screen: Option<Level>,
}

impl TuneStudy {
    /// Judges what this search proposed again, under the same limits, for a plan that has been edited since.
    pub(crate) fn recheck_of(&self, proposal: &Proposal) -> Option<Self> {
        let Edit::Settings(changes) = proposal.edit() else { return None };
        Some(Self { options: self.options.clone(), earlier_changes: Some(changes.clone()) })
    }
}

/// The levels that a search can run on.
fn screening_levels() -> impl Iterator<Item = Level> {
    Level::ALL.iter().copied().filter(|level| level.has_frames())
}

fn screening_level() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(screening_levels().map(Level::name)).try_map(|name| Level::parse(&name))
}

fn aim_form(aim: &mut Aim, form: &mut dyn Form) {
    if let Some(place) = form.pick("Aim for", "No aim may cost delivery.", aim.label(), Aim::LABELS) {
        *aim = Aim::ALL[place];
    }
}

fn limits_form(options: &mut Options, form: &mut dyn Form) {
    form.heading("Limits");
    form.number("Search for", "A large mesh gains from minutes.", &mut options.seconds, Options::SECONDS, "s");
    form.optional_count("Choose how many changes", &mut options.max_changes, 30);
    let help = "Of the delivery to any one node.";
    form.number("A node may lose", help, &mut options.max_loss_points, Options::LOSS_POINTS, "points");
    form.number("Latency may grow", "Its 95th percentile.", &mut options.slower_percent, Options::SLOWER_PERCENT, "%");
    let mut hops = f64::from(options.min_hops);
    form.number("Lowest hop limit", "No hop limit for messages is set below this.", &mut hops, [1.0, 64.0], "hops");
    options.min_hops = hops as u8;
    form.flag("Allow lost coverage", &mut options.allows_coverage_loss);
    form.flag("Allow new single points of failure", &mut options.allows_single_points);
}

fn screen_form(screen: &mut Option<Level>, form: &mut dyn Form) {
    *screen = screen.filter(|level| level.has_frames());
    let label = |level: Option<Level>| level.map_or("The plan's model", Level::label);
    let levels: Vec<_> = [None].into_iter().chain(screening_levels().map(Some)).collect();
    let labels: Vec<_> = levels.iter().copied().map(label).collect();
    let help = "A cheaper model for the search. Fidelity, under Research, tells whether one pays.";
    if let Some(place) = form.pick("Screen on", help, label(*screen), &labels) {
        *screen = levels[place];
    }
}

fn levers_form(levers: &mut Vec<Lever>, form: &mut dyn Form) {
    form.heading("What may change");
    let mut flags: Vec<_> = Lever::ALL.iter().map(|lever| (lever.label(), levers.contains(lever))).collect();
    form.flags(&mut flags);
    let ticked = Lever::ALL.iter().zip(flags).filter(|(_, (_, is_ticked))| *is_ticked);
    *levers = ticked.map(|(&lever, _)| lever).collect();
}

impl Study for TuneStudy {
    const NAME: &'static str = "tune";
    const SUMMARY: Option<&'static str> =
        Some("Search for a few repeater settings that raise delivery, or save airtime");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Tune settings",
        purpose: "Which repeater settings would get more messages through?",
    }];
    const IS_LIVE: bool = false;

    type Arguments = TuneArguments;
    type Choices = Options;
    type Report = TuneReport;

    fn from_arguments(arguments: TuneArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let started = Instant::now();
        let plan = inputs.open(&arguments.plan)?;
        let options = Options {
            aim: arguments.aim,
            levers: if arguments.levers.is_empty() { Options::default().levers } else { arguments.levers },
            only: ids(&plan, &arguments.only)?,
            seconds: arguments.seconds,
            started: Some(started),
            max_changes: arguments.max_changes,
            min_hops: arguments.min_hops,
            max_loss_points: arguments.max_loss,
            slower_percent: arguments.max_slowdown,
            allows_coverage_loss: arguments.allow_coverage_loss,
            allows_single_points: arguments.allow_single_points,
            screen: arguments.screen,
        };
        Ok(Invocation::new(plan, Self { options, earlier_changes: None }).writing_plan(arguments.output))
    }

    fn from_choices(choices: &Options, window: &WindowInputs<'_>) -> Option<Self> {
        let options = Options { only: window.only()?, ..choices.clone() };
        Some(Self { options, earlier_changes: None })
    }

    fn form(choices: &mut Options, _: &WindowInputs<'_>, form: &mut dyn Form) {
        form.selection_only();
        aim_form(&mut choices.aim, form);
        limits_form(choices, form);
        screen_form(&mut choices.screen, form);
        levers_form(&mut choices.levers, form);
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        Ok(if self.options.guards_coverage() { ServedArea::terrain_needed(plan) } else { TileSet::default() })
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<TuneReport> {
        match &self.earlier_changes {
            Some(changes) => recheck(network, &self.options, changes, context),
            None => tune(network, &self.options, context),
        }
    }
}
