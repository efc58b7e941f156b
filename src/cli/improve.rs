//! The what-if commands, and the optimizer.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum, value_parser};
use serde::Serialize;

use super::output::Answer;
use super::session::Session;
use super::values::{ids, one_of, within};
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::study;
use crate::study::operator::regions::{Regions, regions};
use crate::study::operator::tune::{Lever, Options, tune};
use crate::study::trials::levels::Level;

#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Question {
    /// Search for repeater settings that raise delivery
    Tune(Tune),
    /// The paired difference between two plans
    Compare {
        #[serde(skip)]
        baseline: PathBuf,
        #[arg(required_unless_present = "variant")]
        #[serde(skip)]
        proposal: Option<PathBuf>,
        /// Take the baseline from this variant of the first plan, which is then the proposal unless a second is given
        #[arg(long, value_name = "NAME")]
        variant: Option<String>,
    },
    /// Keep, restore or drop a named variant inside a plan
    Variant {
        #[serde(skip)]
        plan: PathBuf,
        action: Action,
        name: String,
    },
    /// Whether each repeater helps or harms
    Worth {
        #[serde(skip)]
        plan: PathBuf,
        /// Only this repeater (repeatable)
        #[arg(long, value_name = "NAME")]
        only: Vec<String>,
    },
    /// Delivery against load, and the room that is left
    Stress(OfPlan),
    /// The failures that strand others
    Resilience(OfPlan),
    /// What the airtime goes on, and what rarer adverts would save
    Usage(OfPlan),
    /// What the plan's regions do, or which it could have
    Regions {
        #[serde(skip)]
        plan: PathBuf,
        /// Propose regions from the links: this many, or as many as they suggest
        #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
        propose: Option<Option<usize>>,
        /// Write the plan with the proposed regions
        #[arg(short, long, value_name = "PLAN", requires = "propose")]
        #[serde(skip)]
        output: Option<PathBuf>,
    },
    /// What another radio preset would do
    Preset {
        #[serde(skip)]
        plan: PathBuf,
        /// A preset's name, or radio settings such as sf=7 bandwidth_khz=125
        #[arg(required = true, value_name = "PRESET")]
        radio: Vec<String>,
    },
}

#[derive(Args, Serialize)]
pub struct OfPlan {
    #[serde(skip)]
    plan: PathBuf,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Keep,
    Restore,
    Drop,
}

#[derive(Args, Serialize)]
pub struct Tune {
    #[serde(skip)]
    plan: PathBuf,
    /// Write the plan with the changes, if any are recommended, and otherwise as it is
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    output: Option<PathBuf>,
    /// What may be changed [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = one_of::<Lever>())]
    levers: Vec<Lever>,
    /// How long to take. With --trials, that many trials are the budget instead, and the answer repeats
    #[arg(long, value_name = "N", default_value_t = Options::default().seconds, value_parser = within(Options::SECONDS))]
    seconds: f64,
    /// Change only this repeater (repeatable)
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Change at most this many settings
    #[arg(long, value_name = "N")]
    max_changes: Option<usize>,
    /// Set no hop limit for messages below this
    #[arg(long, value_name = "N", default_value_t = Options::default().min_hops, value_parser = value_parser!(u8).range(1..=64))]
    min_hops: u8,
    /// The points of delivery that any one node may lose
    #[arg(long, value_name = "POINTS", default_value_t = Options::default().max_loss_points, value_parser = within([0.0, 100.0]))]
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
    #[arg(long, value_name = "LEVEL", value_parser = super::experiment::screen())]
    screen: Option<Level>,
}

pub fn answer(session: &mut Session, question: Question) -> Result<Answer> {
    match question {
        Question::Tune(arguments) => run_tune(session, arguments),
        Question::Compare { baseline, proposal, variant } => {
            let first = Plan::load(&baseline)?;
            let kept = variant
                .map(|name| first.variant(&name).map_err(|cause| Error::in_file(&baseline, cause)))
                .transpose()?;
            let before = kept.map_or(&first, |plan| plan).clone();
            let after = proposal.map_or(Ok(first), |path| Plan::load(&path))?;
            let (before, after) = session.adopt_with_baseline(Some(before), after)?;
            let before = before.expect("one was given");
            session.terrain(&Network::tiles_needed(&after))?;
            let networks = [session.network(before)?, session.network(after)?];
            session.ask(|context| study::trials::compare::compare(networks, context), None)
        }
        Question::Variant { plan: path, action, name } => {
            let mut plan = session.load(&path)?;
            // What is given with --set goes into the variant alone.
            let mut kept = Plan::clone(&*session.adopt(plan.clone())?);
            match action {
                Action::Keep => kept.keep_variant(&name).map(|()| plan.variants = kept.variants),
                Action::Restore => plan.restore_variant(&name),
                Action::Drop => plan.drop_variant(&name),
            }
            .map_err(|cause| Error::in_file(&path, cause))?;
            session.save(&plan, &path)?;
            let names: Vec<_> = plan.variants.iter().map(|variant| variant.name.as_str()).collect();
            session.answer(&serde_json::json!({ "variants": names }), |_| {
                format!("Variants: {}.", if names.is_empty() { "none".into() } else { names.join(", ") })
            })
        }
        Question::Worth { plan, only } => {
            let network = session.open_network(&plan, true)?;
            session.ask(|context| study::operator::worth::worth(&network, &ids(&network.plan, &only)?, context), None)
        }
        Question::Stress(OfPlan { plan }) => {
            let network = session.open_network(&plan, false)?;
            session.ask(|context| study::operator::stress::stress(&network, context), None)
        }
        Question::Resilience(OfPlan { plan }) => {
            let network = session.open_network(&plan, false)?;
            session.ask(|context| study::operator::resilience::resilience(&network, context), None)
        }
        Question::Usage(OfPlan { plan }) => {
            let network = session.open_network(&plan, false)?;
            session.ask(|context| study::operator::usage::airtime(&network, context), None)
        }
        Question::Regions { plan, propose, output } => {
            let network = session.open_network(&plan, false)?;
            let which = propose.map_or(Regions::OfThePlan, Regions::Proposed);
            session
                .ask(|context| regions(&network, which, context), output.as_deref().map(|path| (path, &*network.plan)))
        }
        Question::Preset { plan, radio } => {
            let network = session.open_network(&plan, false)?;
            let mut wanted = Plan::default();
            wanted.radio = network.plan.radio.clone();
            for (key, value) in radio.iter().map(|word| word.split_once('=').unwrap_or(("preset", word))) {
                wanted.set(&format!("radio.{}", key.trim_start_matches("radio.")), value).map_err(Error::BadInput)?;
            }
            session.ask(|context| study::operator::preset::preset(&network, wanted.radio.modem(), context), None)
        }
    }
}

fn run_tune(session: &mut Session, arguments: Tune) -> Result<Answer> {
    let mut options = Options {
        levers: if arguments.levers.is_empty() { Options::default().levers } else { arguments.levers },
        only: Vec::new(),
        seconds: arguments.seconds,
        max_changes: arguments.max_changes,
        min_hops: arguments.min_hops,
        max_loss_points: arguments.max_loss,
        slower_percent: arguments.max_slowdown,
        allows_coverage_loss: arguments.allow_coverage_loss,
        allows_single_points: arguments.allow_single_points,
        screen: arguments.screen,
    };
    let network = session.open_network(&arguments.plan, options.guards_coverage())?;
    options.only = ids(&network.plan, &arguments.only)?;
    session.ask(
        |context| tune(&network, &options, context),
        arguments.output.as_deref().map(|path| (path, &*network.plan)),
    )
}
