//! What might help, given where and why messages fail. These are only guesses, which the search then tries.

mod group;
mod lasting;
mod remote;
mod site_work;

use std::sync::Arc;

pub use self::lasting::{WeakPoint, split_into_regions};
pub use self::site_work::gap_to_bridge;
use crate::choice::choice;
use crate::error::Result;
use crate::meshcore::Role;
use crate::network::{Network, NodeIndex, ResolvedNode};
use crate::plan::{NodeId, NodeKey, Plan, Value};
use crate::study::interface::StudyContext;
use crate::study::trials::losses::LossRun;
use crate::study::wording::Named;
use crate::text::count_of;

/// A cause with less than this share of the failures gets no remedy.
const MIN_SHARE: f64 = 0.02;
/// Commands for more repeaters than this take the whole group.
const MAX_LOGINS: usize = 5;

choice! {
    /// What it takes to carry an action out.
    pub enum Effort {
        RemoteCommand = ("remote_command", "A remote command"),
        SiteVisit = ("site_visit", "A site visit"),
        NewHardware = ("new_hardware", "New hardware"),
        WholeGroup = ("whole_group", "The whole group"),
    }
}

impl Effort {
    /// The gain in delivery below which it is not worth making.
    pub fn min_gain(self) -> f64 {
        match self {
            Self::RemoteCommand => 0.01,
            Self::SiteVisit => 0.02,
            Self::NewHardware | Self::WholeGroup => 0.03,
        }
    }
}

/// What a kind of remedy mends, and what it takes.
#[derive(Clone, Copy)]
struct Approach {
    effort: Effort,
    mends: &'static str,
}

/// A change that might help.
pub struct Remedy {
    /// A sentence without its full stop. No two remedies have the same.
    pub title: String,
    pub nodes: Vec<NodeId>,
    pub effort: Effort,
    /// A few words, without a full stop.
    pub mends: &'static str,
    /// The plan with the change made.
    pub plan: Arc<Plan>,
    /// Whether saving airtime is a gain in itself. It is not where the saving comes from relaying less.
    pub is_for_airtime: bool,
}

impl Remedy {
    /// What it mends, and its effort.
    pub fn summary(&self) -> String {
        let count = self.nodes.len();
        let effort = match self.effort {
            Effort::RemoteCommand if count == 1 => "One remote command".into(),
            Effort::RemoteCommand => format!("Commands to {count} repeaters"),
            Effort::SiteVisit => count_of(count, "site visit"),
            Effort::NewHardware => count_of(count, "new site"),
            Effort::WholeGroup => "The whole group".into(),
        };
        format!("{}. {effort}.", self.mends)
    }

    /// Its effort as a multiple of one remote command's, by which gains are ranked.
    pub fn cost(&self) -> f64 {
        const FURTHER_LOGIN: f64 = 0.1;
        match self.effort {
            Effort::RemoteCommand => 1.0 + FURTHER_LOGIN * self.nodes.len().saturating_sub(1) as f64,
            Effort::SiteVisit => 2.0,
            Effort::NewHardware => 4.0,
            Effort::WholeGroup => 5.0,
        }
    }
}

/// Gathers the remedies for one state of the mesh.
struct Remedies<'a> {
    run: &'a LossRun,
    network: &'a Network,
    only: &'a [NodeId],
    list: Vec<Remedy>,
}

/// `only` are the repeaters that may be changed; all, if it is empty.
pub fn remedies(run: &LossRun, only: &[NodeId], context: &StudyContext<'_>) -> Result<Vec<Remedy>> {
    let mut remedies = Remedies { run, network: &run.network, only, list: Vec::new() };
    remote::suggest(&mut remedies);
    site_work::suggest(&mut remedies, context)?;
    group::suggest(&mut remedies);
    Ok(remedies.list)
}

impl<'a> Remedies<'a> {
    fn node(&self, node: NodeIndex) -> &'a ResolvedNode {
        &self.network.nodes[node]
    }

    /// People's own radios are never changed one by one.
    fn may_change(&self, node: NodeIndex) -> bool {
        let node = &self.node(node).node;
        node.role != Role::Companion && (self.only.is_empty() || self.only.contains(&node.id))
    }

    /// The nodes that may be changed and are `wanted`.
    fn nodes_where(&self, wanted: impl Fn(&ResolvedNode) -> bool) -> Vec<NodeIndex> {
        NodeIndex::all(self.network.nodes.len())
            .filter(|&node| self.may_change(node) && wanted(self.node(node)))
            .collect()
    }

    /// The first `count` of these that may be changed and have a share worth mending.
    fn worst(&self, ranked: Vec<(NodeIndex, f64)>, count: usize) -> Vec<NodeIndex> {
        let mendable = ranked.into_iter().filter(|&(node, share)| share >= MIN_SHARE && self.may_change(node));
        mendable.map(|(node, _)| node).take(count).collect()
    }

    fn names(&self, nodes: &[NodeIndex]) -> String {
        Named::list(&Named::all(&self.network.plan, nodes.iter().map(|node| node.index())))
    }

    /// Adds a remedy, unless `change` leaves the plan as it is.
    fn add(
        &mut self,
        title: String,
        nodes: &[NodeIndex],
        approach: Approach,
        change: impl FnOnce(&mut Plan),
    ) -> Option<&mut Remedy> {
        let before = &*self.network.plan;
        let mut plan = before.clone();
        change(&mut plan);
        if plan == *before || self.list.iter().any(|remedy| remedy.title == title) {
            return None;
        }
        plan.note_antenna_changes_from(before);
        let effort = if nodes.len() > MAX_LOGINS { Effort::WholeGroup } else { approach.effort };
        let nodes = nodes.iter().map(|&node| self.node(node).node.id).collect();
        self.list.push(Remedy {
            title,
            nodes,
            effort,
            mends: approach.mends,
            plan: Arc::new(plan),
            is_for_airtime: false,
        });
        self.list.last_mut()
    }

    /// Adds a remedy that gives each of `nodes` these settings. Their names take the place of `{}` in `title`.
    fn set(
        &mut self,
        title: &str,
        nodes: &[NodeIndex],
        approach: Approach,
        settings: &[(NodeKey, Value)],
    ) -> Option<&mut Remedy> {
        let ids: Vec<_> = nodes.iter().map(|&node| self.node(node).node.id).collect();
        self.add(title.replacen("{}", &self.names(nodes), 1), nodes, approach, |plan| {
            for id in ids {
                for (key, value) in settings {
                    set(plan, id, *key, value.clone());
                }
            }
        })
    }
}

fn set(plan: &mut Plan, id: NodeId, key: NodeKey, value: Value) {
    plan.change_node(id, |node| node.settings.set(key, value).expect("a remedy's value is within its range"));
}
