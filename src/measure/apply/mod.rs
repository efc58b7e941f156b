//! Changing real repeaters to match a proposal, and undoing that.
//!
//! [`ChangeSet::between`] lists what differs, [`ChangeSet::read`] asks each repeater for its present values and
//! refuses what is unsafe, and [`ChangeSet::send`] makes the changes under a [`Journal`], from which [`undo`] works.

mod access;
mod cost;
mod journal;
mod read;
mod report;
mod retune;
mod send;
mod stranding;

use std::time::Duration;

use serde::Serialize;

pub use self::journal::{Journal, Step, StepState};
pub use self::report::JournalReport;
pub use self::send::undo;

use self::cost::Cost;
use super::DEFAULT_BUDGET_S;
use crate::device::Assignment;
use crate::error::{Error, Result};
use crate::meshcore::PublicKey;
use crate::plan::{NodeId, Plan};
use crate::radio::Board;
use crate::study::proposal::changes::{Script, changes};
use crate::study::wording::Named;

/// A script's warnings with these words tell a person how to check by hand what is checked here.
const ADVICE_FOR_TYPING: [&str; 4] = ["\"Read first\"", "Go on only if", "leave out its", "\"tempradio\""];

/// The changes that would take real repeaters from one plan to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChangeSet {
    /// Once they are read, the farthest comes first.
    pub repeaters: Vec<RepeaterChange>,
    pub is_by_air: bool,
    /// Whether the present values have been read.
    pub is_read: bool,
    /// What no command can do, such as raising an antenna.
    pub site_work: Vec<(Named, String)>,
    /// Of the next thing to be done by air: reading, and then sending.
    pub cost: Option<Cost>,
    /// Reading stops after this much airtime. Sending does not, since that would leave a change half made.
    #[serde(skip)]
    pub budget: Duration,
}

/// The changes at one repeater.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RepeaterChange {
    #[serde(flatten)]
    pub node: Named,
    pub wanted: Vec<Assignment>,
    /// From the present values, once those are read. A value that is right already has none.
    pub steps: Vec<Step>,
    /// The relays between it and the companion, once a route is known.
    pub hops: Option<usize>,
    /// Why nothing will be sent to it.
    pub refusal: Option<String>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    key: Option<PublicKey>,
    /// The present values that the baseline claims to know.
    #[serde(skip)]
    expected: Vec<Assignment>,
    /// The one for which any change of power was worked out.
    #[serde(skip)]
    board: Board,
    /// Whether the user asked for this one by name.
    #[serde(skip)]
    is_named: bool,
}

/// Adding and saving regions follow from what is read, and nothing is ever restarted.
fn assignments(lines: &[String]) -> Result<Vec<Assignment>> {
    let is_implied =
        |line: &&String| line.starts_with("region put ") || ["region save", "reboot"].contains(&line.as_str());
    let parse = |line: &String| {
        Assignment::parse(line).ok_or_else(|| Error::Failed(format!("\"{line}\" is not a line that Ridgehop sends")))
    };
    lines.iter().filter(|line| !is_implied(line)).map(parse).collect()
}

impl RepeaterChange {
    fn of(script: Script, plan: &Plan, is_named: bool) -> Result<Self> {
        let node = plan.node(script.node.id);
        let is_for_typing = |warning: &String| ADVICE_FOR_TYPING.iter().any(|words| warning.contains(words));
        Ok(Self {
            wanted: assignments(&script.commands)?,
            steps: Vec::new(),
            hops: None,
            refusal: None,
            warnings: script.warnings.into_iter().filter(|warning| !is_for_typing(warning)).collect(),
            key: node.and_then(|node| node.public_key.clone()),
            expected: assignments(&script.undo)?,
            board: node.map_or(Board::Unknown, |node| plan.settings_of(node).board),
            is_named,
            node: script.node,
        })
    }

    fn refuse(&mut self, reason: impl Into<String>) {
        self.refusal.get_or_insert_with(|| reason.into());
    }
}

impl ChangeSet {
    /// For the repeaters in `only`, or for all. The two plans must number their nodes alike. It needs no radio.
    pub fn between(baseline: &Plan, plan: &Plan, only: &[NodeId], is_by_air: bool) -> Result<Self> {
        let all = changes(baseline, plan, None);
        let is_wanted = |node: &Named| only.is_empty() || only.contains(&node.id);
        // One that is not built yet is set up on the bench, and only when it is named.
        let stands = |node: &Named| only.contains(&node.id) || plan.node(node.id).is_some_and(|node| !node.planned);
        let scripts = all.scripts.into_iter().filter(|script| is_wanted(&script.node) && stands(&script.node));
        let mut repeaters =
            scripts.map(|script| RepeaterChange::of(script, plan, !only.is_empty())).collect::<Result<Vec<_>>>()?;
        for repeater in repeaters.iter_mut().filter(|repeater| is_by_air && !repeater.wanted.is_empty()) {
            if repeater.key.is_none() {
                repeater.refuse("The plan does not have its public key.");
            }
            if let Some(reason) = repeater.wanted.iter().find_map(stranding::never_by_air) {
                repeater.refuse(reason);
            }
        }
        let site_work = all.work.into_iter().filter(|(node, _)| is_wanted(node)).collect();
        let budget = Duration::from_secs_f64(DEFAULT_BUDGET_S);
        Ok(Self { repeaters, is_by_air, is_read: false, site_work, cost: None, budget })
    }

    pub fn refused(&self) -> impl Iterator<Item = &RepeaterChange> {
        self.repeaters.iter().filter(|repeater| repeater.refusal.is_some())
    }

    /// Those that [`Self::read`] would ask.
    pub fn readable(&self) -> impl Iterator<Item = &RepeaterChange> {
        self.repeaters.iter().filter(|repeater| repeater.refusal.is_none() && !repeater.wanted.is_empty())
    }

    /// Those that [`Self::send`] would change.
    pub fn ready(&self) -> impl Iterator<Item = &RepeaterChange> {
        self.repeaters.iter().filter(|repeater| repeater.refusal.is_none() && !repeater.steps.is_empty())
    }
}
