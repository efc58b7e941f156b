//! Changes to the plan, each a step to undo.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::choice::Choice;
use crate::error::Result;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::plan::{Node, NodeId, Plan};
use crate::study::proposal::Proposal;
use crate::ui::command::Edit;
use crate::ui::model::map::PathPoint;
use crate::ui::model::transfers::Part;
use crate::ui::state::State;

/// A copy lands so far from its original that this many such steps cross the map.
const COPY_OFFSETS_ACROSS_THE_MAP: f64 = 30.0;
/// The offset of a copy before the map has been drawn.
const DEFAULT_COPY_OFFSET_DEG: f64 = 0.01;

/// Edits with one label, while a button stays down, are one step to undo.
pub fn edit<T>(state: &mut State, label: &str, change: impl FnOnce(&mut Plan) -> T) -> T {
    let last = state.plan();
    let before = Arc::clone(state.document.history.before_step(label));
    let has_baseline = state.baseline.is_some();
    state.document.history.edit(label, |plan| {
        let result = change(plan);
        if has_baseline {
            plan.note_antenna_changes_from(&last);
        } else {
            plan.note_antenna_edits(&last, &before);
        }
        plan.note_new_readings(&last);
        result
    })
}

/// Says whether the plan took the change. If not, it stays as it was and the cause is shown.
fn try_edit(state: &mut State, label: &str, change: impl FnOnce(&mut Plan) -> Result<()>) -> bool {
    let mut changed = state.document.history.draft();
    if let Err(cause) = change(&mut changed) {
        state.notices.report_problem(cause);
        return false;
    }
    edit(state, label, |plan| *plan = changed);
    true
}

pub fn apply(state: &mut State, edit: &Edit) {
    try_edit(state, edit.label(), |plan| edit.apply(plan));
}

/// Says whether the plan took it.
pub fn apply_proposal(state: &mut State, label: &str, proposal: &Proposal, notice: &str) -> bool {
    let before = state.plan();
    let terrain = state.terrain.clone();
    let is_applied = try_edit(state, label, |plan| Ok(proposal.apply(plan, &terrain)?));
    if is_applied {
        state.before_proposal.get_or_insert(before);
        state.notices.inform(notice);
    }
    is_applied
}

pub fn place(state: &mut State, role: Role, position: LatLon) {
    let mut notice = None;
    let id = edit(state, &format!("Add {}", role.name()), |plan| {
        let node = Node::new(plan.unused_name(role.label()), role, Some(position.tidied()));
        let id = plan.add_node(Node { planned: role != Role::Companion, ..node });
        if plan.nodes().len() == 1 {
            notice = plan.adopt_local_preset(position);
        }
        id
    });
    if let Some(notice) = notice {
        state.notices.inform(notice);
    }
    state.selection = [id].into();
}

pub fn delete_selection(state: &mut State) {
    let selected = std::mem::take(&mut state.selection);
    edit(state, "Delete", |plan| plan.remove_nodes(&selected));
}

pub fn duplicate_selection(state: &mut State) {
    let offset = state
        .map_view
        .map_or(DEFAULT_COPY_OFFSET_DEG, |(area, _)| (area.east - area.west) / COPY_OFFSETS_ACROSS_THE_MAP);
    let moved = |position: LatLon| LatLon { lon: position.lon + offset, ..position }.tidied();
    let originals = state.selection.clone();
    state.selection = edit(state, "Duplicate", |plan| {
        plan.duplicate_nodes(&originals, |copy| copy.position = copy.position.map(moved))
    });
}

pub fn make_region(state: &mut State, members: &BTreeSet<NodeId>) {
    let mut name = std::mem::take(&mut state.studies.region_name);
    if members.is_empty() {
        state.notices.inform("No node is inside that line.");
        return;
    }
    if name.is_empty() {
        name = unused_region_name(&state.plan());
    }
    let members = members.clone();
    apply(state, &Edit::checked("Draw a region", move |plan| plan.add_to_region(&name, &members)));
}

fn unused_region_name(plan: &Plan) -> String {
    let taken: BTreeSet<String> = plan.nodes().iter().flat_map(|node| plan.settings_of(node).member_of).collect();
    (1..).map(|number| format!("area-{number}")).find(|name| !taken.contains(name)).unwrap_or_default()
}

/// An undo or a deletion may have taken away things that the state still names.
pub fn forget_deleted(state: &mut State) {
    let plan = state.plan();
    let exists = |id: &NodeId| plan.node(*id).is_some();
    state.selection.retain(exists);
    state.studies.pair.ends.retain(exists);
    state.trial.between = state.trial.between.filter(|ends| ends.iter().all(exists));
    state.layers.sender = state.layers.sender.filter(exists);
    state.path.retain(|point| match point {
        PathPoint::Node(id) => plan.node(*id).is_some_and(|node| node.position.is_some()),
        PathPoint::Point(_) => true,
    });
    if !state.transfers.picked.is_in(&plan) {
        state.transfers.pick(Part::Balancer);
    }
}
