//! The check-up's answer.

use serde::Serialize;

use super::observed::Observed;
use super::{Effort, diagnosis};
use crate::choice::Choice;
use crate::geo::LatLon;
use crate::network::NodeIndex;
use crate::sim::LossCause;
use crate::study::coverage::LandCovered;
use crate::study::proposal::Proposal;
use crate::study::proposal::changes::Script;
use crate::study::stats::Estimate;
use crate::study::trials::losses::LossRun;
use crate::study::wording::Named;
use crate::units::Units;

const PLACES_LISTED: usize = 5;
const LINKS_LISTED: usize = 3;
/// A place or a link with less than this share of the failures is not worth naming.
const MIN_SHARE: f64 = 0.01;
/// A mesh in which fewer messages fail has no problem to name.
const MIN_FAILED: f64 = 0.02;

/// What is wrong with a mesh, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckupReport {
    /// The main problem in one short sentence, without its full stop.
    pub headline: String,
    /// Of the causes.
    pub trials: usize,
    pub delivery: Estimate,
    /// The share of direct messages whose sender got an ACK.
    pub confirmed: Option<Estimate>,
    /// The share of messages that fail. A channel message fails in part, by the share of its audience that misses it.
    pub failed: Estimate,
    /// The largest first. Their shares add up to one, unless nothing fails.
    pub losses: Vec<Loss>,
    /// The load at which delivery starts to fall, as a multiple of the plan's.
    pub knee: Option<f64>,
    /// At the repeater where it is highest.
    pub air_in_use: Option<AirInUse>,
    /// Of the links that carry the traffic, the share that were observed rather than predicted. A link counts as often
    /// as it brings a node a new packet.
    pub measured_share: Option<f64>,
    /// In the order to do them in.
    pub actions: Vec<Action>,
    pub would_not_help: Vec<DeadEnd>,
    pub worth_measuring: Vec<DoubtfulLink>,
    pub observed: Observed,
    /// False in the first drafts, whose causes rest on few trials.
    #[serde(skip)]
    pub are_causes_settled: bool,
    /// False in a draft, which may still gain actions and the knee.
    #[serde(skip)]
    pub is_finished: bool,
    #[serde(skip)]
    pub units: Units,
}

/// How much of the time a repeater is sending, or has a frame on air that is strong enough to decode.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AirInUse {
    #[serde(flatten)]
    pub node: Named,
    pub share: Estimate,
}

/// One cause of failure.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Loss {
    pub cause: LossCause,
    /// Of the messages that fail.
    pub share: f64,
    pub ci95: Option<f64>,
    /// The nodes where most of it happens. Losses among assumed people alone have no place.
    pub places: Vec<Place>,
}

/// A node where messages fail.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Place {
    #[serde(flatten)]
    pub node: Named,
    /// Of all the messages that fail.
    pub share: f64,
}

/// One thing to do. Its figures assume that the actions before it are done.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Action {
    pub title: String,
    /// A short second line: what it mends, and its effort.
    pub summary: String,
    pub nodes: Vec<Named>,
    /// Those of its nodes that have one.
    pub positions: Vec<LatLon>,
    pub effort: Effort,
    /// In delivery, on trials that played no part in choosing it.
    pub gain: Estimate,
    pub confirmed_gain: Option<Estimate>,
    /// The change in airtime, as a share of what it was.
    pub airtime_change: Option<Estimate>,
    /// `None` where no antenna changes, or no ground is known.
    pub land_covered: Option<LandCovered>,
    /// How many more repeaters would strand someone by failing. Fewer is better.
    pub single_points_change: isize,
    /// How many nodes it gives a second route, where that is its purpose. Its gain in delivery may then be none.
    pub nodes_safeguarded: usize,
    pub trials: usize,
    pub commands: Vec<Script>,
    /// Says which of the values that it relies on are only assumed.
    pub assumptions: Option<String>,
    /// This action and those before it, for the plan that was asked about.
    #[serde(skip)]
    pub proposal: Proposal,
}

/// Something that was tried and gains too little.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DeadEnd {
    pub title: String,
    /// In delivery.
    pub gain: Estimate,
}

/// A predicted link that may or may not work, and that many failures hang on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DoubtfulLink {
    pub ends: [Named; 2],
    /// Of the messages that fail.
    pub share: f64,
}

impl Loss {
    /// Whether its share rounds to one percent or more.
    pub fn is_worth_showing(&self) -> bool {
        self.share >= 0.005
    }
}

/// `losses` have the largest first.
fn headline(failed: Estimate, losses: &[Loss]) -> String {
    let [main, next, ..] = losses else { return "No message failed".into() };
    if failed.mean < MIN_FAILED {
        return "Almost every message gets through".into();
    }
    if main.share - main.ci95.unwrap_or(0.0) <= next.share {
        return "Messages fail for more than one reason".into();
    }
    let fate = match main.cause {
        LossCause::FirstHop => "are lost on the first hop",
        LossCause::NoPath => "have no path to their reader",
        LossCause::WeakLink => "fade out on a weak link",
        LossCause::Collision => "collide on their way",
        LossCause::Setting => "are stopped by a setting",
        LossCause::ReplyLost => "arrive, but are never confirmed",
    };
    format!("{} messages that fail {fate}", if main.share > 0.5 { "Most" } else { "Many" })
}

impl CheckupReport {
    /// With no action yet. `None` if no message had an audience.
    pub(super) fn of_causes(run: &LossRun, observed: Observed, units: Units) -> Option<Self> {
        let named = |node: NodeIndex| Named::of(&run.network.plan, node.index());
        let loss = |&cause: &LossCause| {
            let share = run.share_of(cause)?;
            let places = diagnosis::places(run, |blame| blame.cause == cause).into_iter();
            let worst = places.filter(|&(_, share)| share >= MIN_SHARE).take(PLACES_LISTED);
            let places = worst.map(|(node, share)| Place { node: named(node), share }).collect();
            Some(Loss { cause, share: share.mean, ci95: share.ci95, places })
        };
        let mut losses: Vec<_> = LossCause::ALL.iter().filter_map(loss).collect();
        losses.sort_by(|a, b| b.share.total_cmp(&a.share));
        let doubtful = diagnosis::doubtful_links(run).into_iter().filter(|&(_, share)| share >= MIN_SHARE);
        let worth_measuring = doubtful.map(|(ends, share)| DoubtfulLink { ends: ends.map(named), share });
        let failed = run.failed()?;
        Some(Self {
            headline: headline(failed, &losses),
            trials: run.trials(),
            delivery: run.delivery()?,
            confirmed: run.confirmed(),
            failed,
            losses,
            knee: None,
            air_in_use: run.busiest_relay().map(|(node, share)| AirInUse { node: named(node), share }),
            measured_share: run.observed_share(),
            actions: Vec::new(),
            would_not_help: Vec::new(),
            worth_measuring: worth_measuring.take(LINKS_LISTED).collect(),
            observed,
            are_causes_settled: false,
            is_finished: false,
            units,
        })
    }
}
