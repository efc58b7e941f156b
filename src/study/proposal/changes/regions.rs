//! The console lines for a node's regions.
//!
//! A repeater's table may list more than the plan knows, and may nest. `region put` moves a listed region to the top,
//! and `region remove` fails on a parent. So a region that the plan knows to be listed is never put again, and none is
//! ever removed: `region denyf` stops its floods and leaves it in its place.

use super::Configuration;
use super::script::Step;
use crate::meshcore::console::{Line, region};
use crate::meshcore::{Firmware, Role};
use crate::plan::{NodeKey, NodeSettings};

const SAVE: &str = "region save";
const MAY_BE_LISTED: &str = "If \"region get\" shows that very region, leave out its \"region put\" line, which would \
    move it out of its parent region.";

pub(super) fn steps(before: &Configuration, after: &Configuration) -> Vec<Step> {
    let old = &before.settings;
    let new = &after.settings;
    let is_repeater = after.role == Role::Repeater;
    let only_in = |one: &NodeSettings, other: &NodeSettings| -> Vec<String> {
        one.regions.iter().filter(|name| is_repeater && !other.regions.contains(name)).cloned().collect()
    };
    let mut steps: Vec<Step> = only_in(new, old).iter().map(|name| allow(name, before)).collect();
    steps.extend(only_in(old, new).iter().map(|name| Step {
        read_first: vec![region("get", name).text],
        commands: vec![region("denyf", name)],
        undo: vec![region("allowf", name)],
        warnings: Vec::new(),
    }));
    if old.default_region != new.default_region {
        steps.push(default_region(before, after));
    }
    if is_repeater && old.relay_unscoped != new.relay_unscoped {
        steps.push(unscoped(before, new.relay_unscoped));
    }
    for step in &mut steps {
        if before.is_fresh {
            step.read_first.clear();
        }
        for lines in [&mut step.commands, &mut step.undo].into_iter().filter(|lines| !lines.is_empty()) {
            lines.push(Line::new(SAVE));
        }
    }
    steps
}

/// Every step saves, since any may be left out. The last save is enough.
pub(super) fn save_once(lines: &mut Vec<String>) {
    let mut later_saves = lines.iter().filter(|line| *line == SAVE).count();
    lines.retain(|line| {
        later_saves -= usize::from(line == SAVE);
        line != SAVE || later_saves == 0
    });
}

/// Puts `name` into the table, unless it is known to be there.
fn list(name: &str, before: &Configuration) -> Step {
    let mut step = Step { read_first: vec![region("get", name).text], ..Step::default() };
    if before.settings.default_region.as_deref() != Some(name) {
        step.commands.push(region("put", name));
        if !before.is_fresh {
            step.warnings.push(MAY_BE_LISTED.into());
        }
    }
    step
}

fn allow(name: &str, before: &Configuration) -> Step {
    let mut step = list(name, before);
    // From 1.15 `put` allows floods by itself, but the reader may have to leave it out.
    step.commands.push(region("allowf", name));
    if before.knows(NodeKey::Regions) {
        step.undo.push(region("denyf", name));
    }
    step
}

fn unscoped(before: &Configuration, relays: bool) -> Step {
    let line = |relays: bool| Line::new(if relays { "region allowf *" } else { "region denyf *" });
    let warning = "After \"region denyf *\" it drops every flood that has no region, so people who have not set one \
        lose it. Change the repeaters behind it first.";
    Step {
        read_first: vec!["region get *".into()],
        commands: vec![line(relays)],
        undo: Vec::from_iter(before.knows(NodeKey::RelayUnscoped).then(|| line(!relays))),
        warnings: Vec::from_iter((!relays).then(|| warning.into())),
    }
}

fn default_region(before: &Configuration, after: &Configuration) -> Step {
    if after.role == Role::Sensor {
        return Step::withheld(
            "A sensor takes \"region default\" but cannot save it, so there is no line for it.".into(),
        );
    }
    let knows_table = before.knows(NodeKey::Regions);
    let is_dropped = |name: &String, side: &NodeSettings| after.role == Role::Repeater && !side.regions.contains(name);
    // The command also allows the region's floods, which is taken back where the plan knows that they are not relayed.
    let lines = |side: &NodeSettings| match &side.default_region {
        None => vec![Line::new("region default <null>").since(Firmware::V1_15)],
        Some(name) => {
            let deny = (knows_table && is_dropped(name, side)).then(|| region("denyf", name));
            [region("default", name).since(Firmware::V1_15)].into_iter().chain(deny).collect()
        }
    };
    let mut step = Step::default();
    if let Some(name) = &after.settings.default_region {
        // It matches the start of a name, so the very name has to be in the table first.
        let is_listed = |side: &&Configuration| after.role == Role::Repeater && side.settings.regions.contains(name);
        if ![before, after].iter().any(is_listed) {
            step = list(name, before);
        }
        if !knows_table && is_dropped(name, &after.settings) {
            step.warnings.push("\"region default\" also makes it relay that region's floods.".into());
        }
    }
    step.read_first.push("region default".into());
    step.commands.extend(lines(&after.settings));
    if before.knows(NodeKey::DefaultRegion) {
        step.undo = lines(&before.settings);
    }
    step
}
