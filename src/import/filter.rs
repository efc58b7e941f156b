//! Which nodes an import takes, and a count of those that it leaves out.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::choice::Choice;
use crate::geo::{LatLon, Outline};
use crate::meshcore::Role;
use crate::observed::{FRESH, SeenNode};

/// Which of a source's nodes are wanted. A node that the plan has already is always updated.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub within: Option<Outline>,
    /// Counted from the data's own newest time. Like `roles`, it applies to services and apps, not to tables.
    pub max_age: Option<SignedDuration>,
    pub roles: Vec<Role>,
    /// The repeater that a `neighbors` reply came from.
    pub asked: Option<String>,
}

impl Default for Filter {
    fn default() -> Self {
        Self { within: None, max_age: Some(FRESH), roles: vec![Role::Repeater], asked: None }
    }
}

/// Counts of the nodes that a filter left out, each under the first reason that applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct LeftOut {
    pub outside: usize,
    pub unplaced: usize,
    pub other_roles: usize,
    pub silent: usize,
}

impl LeftOut {
    pub(super) fn sentence(&self, filter: &Filter) -> Option<String> {
        let hours = filter.max_age.unwrap_or_default().as_secs_f64() / 3600.0;
        let roles = filter.roles.iter().map(|role| role.name()).collect::<Vec<_>>().join(" or ");
        let reasons = [
            (self.outside, "outside the area".to_owned()),
            (self.unplaced, "with no position to hold against the area".to_owned()),
            (self.other_roles, format!("not of the role {roles}")),
            (self.silent, format!("not heard within {hours} hours of the newest")),
        ];
        let parts: Vec<_> =
            reasons.iter().filter(|reason| reason.0 > 0).map(|(count, why)| format!("{count} {why}")).collect();
        (!parts.is_empty()).then(|| format!("Left out: {}.", parts.join("; ")))
    }
}

impl Filter {
    pub(super) fn admits_place(&self, position: Option<LatLon>, left_out: &mut LeftOut) -> bool {
        match (&self.within, position) {
            (Some(_), None) => left_out.unplaced += 1,
            (Some(outline), Some(position)) if !outline.contains(position) => left_out.outside += 1,
            _ => return true,
        }
        false
    }

    pub(super) fn admits(&self, node: &SeenNode, newest: Option<Timestamp>, left_out: &mut LeftOut) -> bool {
        let age = newest.zip(node.last_heard).map(|(newest, heard)| newest.duration_since(heard));
        if !self.admits_place(node.position, left_out) {
            return false;
        } else if !self.roles.contains(&node.role.unwrap_or(Role::Repeater)) {
            left_out.other_roles += 1;
        } else if age.zip(self.max_age).is_some_and(|(age, limit)| age > limit) {
            left_out.silent += 1;
        } else {
            return true;
        }
        false
    }
}
