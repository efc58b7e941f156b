//! Nodes as a report names them.

use serde::Serialize;

use crate::plan::{NodeId, Plan, one_line};

/// A node's id, with its name on one line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Named {
    pub id: NodeId,
    pub name: String,
}

impl Named {
    pub fn of(plan: &Plan, index: usize) -> Self {
        Self { id: plan.nodes()[index].id, name: one_line(&plan.nodes()[index].name) }
    }

    pub fn all(plan: &Plan, indices: impl IntoIterator<Item = usize>) -> Vec<Self> {
        indices.into_iter().map(|index| Self::of(plan, index)).collect()
    }

    pub fn ids(nodes: &[Self]) -> Vec<NodeId> {
        nodes.iter().map(|node| node.id).collect()
    }

    /// "A, B, C and 4 more".
    pub fn list(nodes: &[Self]) -> String {
        let names = nodes.iter().take(3).map(|node| node.name.as_str()).collect::<Vec<_>>().join(", ");
        match nodes.len() {
            0 => "none".into(),
            1..=3 => names,
            count => format!("{names} and {} more", count - 3),
        }
    }
}
