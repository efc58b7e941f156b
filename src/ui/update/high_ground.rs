//! Puts a repeater on the highest ground nearby, and says what that did.

use super::edits;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::plan::NodeId;
use crate::terrain::HighGround;
use crate::ui::command::Command;
use crate::ui::model::layers::HIGH_GROUND_RADIUS;
use crate::ui::state::State;

pub fn place(state: &mut State, clicked: LatLon) {
    if state.can_do(&Command::Place(Role::Repeater, clicked)) {
        let position = search(state, clicked).unwrap_or(clicked);
        edits::place(state, Role::Repeater, position);
    }
}

pub fn move_node(state: &mut State, id: NodeId) {
    let start = state.plan().node(id).and_then(|node| node.position);
    if let Some(position) = start.and_then(|start| search(state, start)) {
        edits::edit(state, "Move to high ground", |plan| plan.change_node(id, |node| node.position = Some(position)));
    }
}

/// Gives the higher place, if there is one, and tells the user either way.
fn search(state: &mut State, start: LatLon) -> Option<LatLon> {
    let units = state.preferences.units;
    match state.terrain.highest_near(start, HIGH_GROUND_RADIUS) {
        HighGround::At { position, rise } => {
            let distance = units.length(start.distance_to(position));
            state.notices.inform(format!("Moved {distance}, to ground that is {} higher.", units.length(rise)));
            return Some(position);
        }
        HighGround::Here => {
            state.notices.inform(format!("No known ground within {} is higher.", units.length(HIGH_GROUND_RADIUS)));
        }
        HighGround::Unknown => state.notices.inform(
            "There is no terrain here yet, so it was not moved. Once there is, right-click it to find high ground.",
        ),
    }
    None
}
