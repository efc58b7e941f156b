//! What has to be done, at each node, to get from one plan to another.
//!
//! Every console line that Ridgehop offers is written here, by [`Script::between`] two [`Configuration`]s.

mod configuration;
mod regions;
mod script;
mod settings;

use serde::Serialize;

pub(crate) use self::configuration::Configuration;
pub use self::script::Script;
pub(crate) use self::settings::PLAIN as PLAIN_SETTINGS;
pub(crate) use self::settings::line_for;
use crate::choice::Choice;
use crate::plan::{Key, Kind, Node, NodeKey, Plan, Section};
use crate::radio::Board;
use crate::study::wording::Named;
use crate::units::Metres;

/// What takes a visit or a screwdriver rather than a command.
const SITE_WORK: [NodeKey; 10] = {
    use NodeKey::*;
    [Height, Gain, CableLoss, Antenna, Azimuth, Beamwidth, FrontToBack, NodeKey::Board, Chip, Firmware]
};

/// The work on site, and the lines to type.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Changes {
    pub work: Vec<(Named, String)>,
    pub scripts: Vec<Script>,
}

/// The two plans must number their nodes alike. With `blur`, places are the middles of squares of that size.
pub fn changes(baseline: &Plan, plan: &Plan, blur: Option<Metres>) -> Changes {
    let mut changes = Changes::default();
    for (index, node) in plan.nodes().iter().enumerate() {
        let named = Named::of(plan, index);
        let place = node.position.map_or_else(String::new, |position| match blur {
            Some(cell) => format!(" near {}", position.blurred(cell)),
            None => format!(" at {}", position.tidied()),
        });
        let work = match baseline.node(node.id) {
            Some(old) => {
                let is_moved =
                    old.unconfirmed_position().or(old.position) != node.unconfirmed_position().or(node.position);
                let moving = is_moved.then(|| format!("Move it, to stand{place}"));
                moving
                    .into_iter()
                    .chain(refits(&Configuration::of(baseline, old), &Configuration::of(plan, node)))
                    .collect()
            }
            None => {
                let role = node.role.label().to_lowercase();
                vec![format!("Install a {role}{place}, with the antenna {} m up", plan.settings_of(node).height_m.0)]
            }
        };
        changes.work.extend(work.into_iter().map(|work| (named.clone(), work)));
        changes.scripts.extend(script(baseline, plan, index));
    }
    let removed = (0..baseline.nodes().len()).filter(|&index| plan.node(baseline.nodes()[index].id).is_none());
    changes.work.extend(removed.map(|index| (Named::of(baseline, index), "Take it down".into())));
    changes
}

/// What to type into the node at `index` of `plan`, if anything. A planned node is set up from a fresh install.
pub fn script(baseline: &Plan, plan: &Plan, index: usize) -> Option<Script> {
    let node: &Node = &plan.nodes()[index];
    let after = Configuration::of(plan, node);
    let before = match baseline.node(node.id) {
        Some(old) if !old.planned && !node.planned => Configuration::of(baseline, old),
        // It stands already, and the baseline only did not know of it.
        None if node.exists() => return None,
        _ => after.fresh_install(),
    };
    let is_replaced = is_board_replaced(&before, &after);
    Script::between(Named::of(plan, index), &if is_replaced { after.fresh_install() } else { before }, &after)
}

/// Naming a board that was not known replaces nothing.
fn is_board_replaced(before: &Configuration, after: &Configuration) -> bool {
    let boards = [before.settings.board, after.settings.board];
    boards[0] != boards[1] && !boards.contains(&Board::Unknown)
}

fn refits(before: &Configuration, after: &Configuration) -> Vec<String> {
    let is_changed = |&key: &NodeKey| match key {
        NodeKey::Board => is_board_replaced(before, after),
        _ => before.settings.get(key) != after.settings.get(key),
    };
    let describe = |key: NodeKey| {
        let spec = key.spec();
        let [old, new] = [before, after].map(|side| spec.text(&side.settings.get(key)));
        let unit = if let Kind::Number { unit, .. } = spec.kind { unit } else { "" };
        format!("{}: {old} to {new} {unit}", spec.label).trim_end().to_owned()
    };
    SITE_WORK.into_iter().filter(is_changed).map(describe).collect()
}
