//! What has to be done, at each node, to get from one plan to another.

use serde::Serialize;

use super::sheet::{Named, Script};
use crate::choice::Choice;
use crate::meshcore::{Firmware, Role};
use crate::plan::{Key, Kind, Node, NodeKey, NodeSettings, Plan, Section, Value};
use crate::radio::currents::UNAMPLIFIED;

/// What takes a visit or a screwdriver rather than a command.
const SITE_WORK: [NodeKey; 9] = {
    use NodeKey::*;
    [Height, Gain, CableLoss, Antenna, Azimuth, Beamwidth, FrontToBack, Chip, NodeKey::Firmware]
};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Changes {
    pub work: Vec<(Named, String)>,
    pub scripts: Vec<Script>,
}

/// The console line that sets `key`, if the firmware has one.
pub fn command(key: NodeKey, value: &Value) -> Option<String> {
    let name = match key {
        NodeKey::TxDelay => "txdelay",
        NodeKey::DirectTxDelay => "direct.txdelay",
        NodeKey::RxDelay => "rxdelay",
        NodeKey::FloodMax => "flood.max",
        NodeKey::FloodMaxUnscoped => "flood.max.unscoped",
        NodeKey::FloodMaxAdvert => "flood.max.advert",
        NodeKey::Repeat => "repeat",
        NodeKey::TxPower => "tx",
        NodeKey::FloodAdvertInterval => "flood.advert.interval",
        NodeKey::AdvertInterval => "advert.interval",
        NodeKey::LoopDetect => "loop.detect",
        NodeKey::Cad => "cad",
        NodeKey::InterferenceThreshold => "int.thresh",
        NodeKey::MultiAcks => "multi.acks",
        NodeKey::AdvertHashSize => "path.hash.mode",
        _ => return None,
    };
    let word = match (key, value) {
        (NodeKey::MultiAcks, Value::Flag(flag)) => u8::from(*flag).to_string(),
        (NodeKey::AdvertHashSize, Value::Number(size)) => (size - 1.0).to_string(),
        (_, Value::Flag(flag)) => if *flag { "on" } else { "off" }.into(),
        _ => key.spec().text(value),
    };
    Some(format!("set {name} {word}"))
}

pub fn region_commands(from: &NodeSettings, to: &NodeSettings) -> Vec<String> {
    let mut lines = Vec::new();
    for name in to.regions.iter().filter(|name| !from.regions.contains(name)) {
        lines.push(format!("region put {name}"));
        lines.extend((to.firmware < Firmware::V1_15).then(|| format!("region allowf {name}")));
    }
    lines.extend(
        from.regions.iter().filter(|name| !to.regions.contains(name)).map(|name| format!("region remove {name}")),
    );
    lines.extend(
        (from.relay_unscoped != to.relay_unscoped)
            .then(|| format!("region {} *", if to.relay_unscoped { "allowf" } else { "denyf" })),
    );
    lines.extend(
        (from.default_region != to.default_region)
            .then(|| format!("region default {}", to.default_region.as_deref().unwrap_or("<null>"))),
    );
    lines.extend((!lines.is_empty()).then(|| "region save".into()));
    lines
}

fn commands(role: Role, from: &NodeSettings, to: &NodeSettings) -> Vec<String> {
    let is_amplified = from.tx_power_dbm.0.max(to.tx_power_dbm.0) > UNAMPLIFIED.0;
    let changed = NodeKey::ALL.iter().filter(|&&key| {
        to.uses(role, key) && from.get(key) != to.get(key) && !(key == NodeKey::TxPower && is_amplified)
    });
    let mut lines: Vec<String> = changed.filter_map(|&key| command(key, &to.get(key))).collect();
    if from.duty_limit_percent() != to.duty_limit_percent() {
        // dutycycle is newer, and takes no less than 1%.
        let percent = to.duty_limit_percent();
        let has_dutycycle = to.firmware >= Firmware::V1_15 && percent >= 1.0;
        lines.push(if has_dutycycle {
            format!("set dutycycle {percent}")
        } else {
            format!("set af {}", super::hundredths(100.0 / percent - 1.0))
        });
    }
    lines.extend(if role == Role::Repeater { region_commands(from, to) } else { Vec::new() });
    if from.modem() != to.modem() {
        lines.extend([
            format!("set radio {},{},{},{}", to.frequency_mhz, to.bandwidth_khz, to.sf, to.cr),
            "reboot".into(),
        ]);
    }
    lines
}

/// The two must number their nodes alike.
pub fn changes(baseline: &Plan, plan: &Plan) -> Changes {
    let mut changes = Changes::default();
    for (index, node) in plan.nodes().iter().enumerate() {
        let (named, after) = (Named::of(plan, index), plan.settings_of(node));
        let place = node.position.map(|position| format!(" at {}", position.tidied())).unwrap_or_default();
        let Some(old) = baseline.node(node.id) else {
            changes.work.push((
                named,
                format!(
                    "Install a {}{place}, with the antenna {} m up",
                    node.role.label().to_lowercase(),
                    after.height_m.0
                ),
            ));
            continue;
        };
        // What calibration found was there all along.
        let [before, entered] = [(baseline, old), (plan, &**node)]
            .map(|(plan, node)| plan.settings_of(&Node { fitted: Default::default(), ..node.clone() }));
        let is_work = |key: NodeKey| {
            SITE_WORK.contains(&key)
                || (key == NodeKey::TxPower && before.tx_power_dbm.0.max(after.tx_power_dbm.0) > UNAMPLIFIED.0)
        };
        let refit =
            NodeKey::ALL.iter().filter(|&&key| is_work(key) && before.get(key) != entered.get(key)).map(|&key| {
                let [old, new] = [&before, &entered].map(|settings| key.spec().text(&settings.get(key)));
                let unit = if let Kind::Number { unit, .. } = key.spec().kind { unit } else { "" };
                format!("{}: {old} to {new} {unit}", key.spec().label).trim_end().to_owned()
            });
        let is_moved = old.unconfirmed_position().or(old.position) != node.unconfirmed_position().or(node.position);
        changes.work.extend(
            is_moved
                .then(|| format!("Move it, to stand{place}"))
                .into_iter()
                .chain(refit)
                .map(|work| (named.clone(), work)),
        );
        let lines = commands(node.role, &before, &entered);
        if !lines.is_empty() && node.role != Role::Companion {
            changes.scripts.push(Script { node: named, commands: lines, undo: commands(node.role, &entered, &before) });
        }
    }
    let removed = (0..baseline.nodes().len()).filter(|&index| plan.node(baseline.nodes()[index].id).is_none());
    changes.work.extend(removed.map(|index| (Named::of(baseline, index), "Take it down".into())));
    changes
}
