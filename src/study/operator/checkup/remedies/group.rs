//! Remedies that everybody has to agree on.

use super::{Approach, Effort, MIN_SHARE, Remedies, set};
use crate::network::{NodeIndex, ResolvedNode};
use crate::plan::{NodeKey, Value};
use crate::radio::Modem;
use crate::sim::Outcome;
use crate::study::operator::checkup::diagnosis::{is_congestion, is_weakness, share};
use crate::study::operator::preset::move_to;

const AVOID_COLLISIONS: Approach = Approach { effort: Effort::WholeGroup, mends: "Fewer collisions" };
const TELL_APART: Approach = Approach { effort: Effort::WholeGroup, mends: "Fewer messages are taken for loops" };
const SHORTEN: Approach = Approach { effort: Effort::WholeGroup, mends: "Shorter frames collide less" };
const STRENGTHEN: Approach = Approach { effort: Effort::WholeGroup, mends: "Strengthens every link" };

/// A spreading factor is tried only if this share of the failures point its way.
const MIN_SHARE_FOR_PRESET: f64 = 0.3;
const SPREADING_FACTORS: std::ops::RangeInclusive<u8> = 7..=12;
const LIGHTEST_CODING_RATE: u8 = 5;

pub(super) fn suggest(remedies: &mut Remedies<'_>) {
    // Nobody else's repeater or radio may be changed.
    if !remedies.only.is_empty() {
        return;
    }
    let congestion = share(remedies.run, is_congestion);
    if congestion >= MIN_SHARE {
        one_rule_for_all(remedies);
    }
    longer_hashes(remedies);

    let modem = remedies.network.plan.radio.modem();
    if congestion >= MIN_SHARE && modem.cr > LIGHTEST_CODING_RATE {
        change_radio(
            remedies,
            "Move everybody to coding rate 4/5".into(),
            SHORTEN,
            Modem { cr: LIGHTEST_CODING_RATE, ..modem },
        );
    }
    let weakness = share(remedies.run, is_weakness);
    for (pointing, approach, sf) in [(congestion, SHORTEN, modem.sf - 1), (weakness, STRENGTHEN, modem.sf + 1)] {
        if pointing >= MIN_SHARE_FOR_PRESET && SPREADING_FACTORS.contains(&sf) {
            change_radio(
                remedies,
                format!("Move everybody from SF{} to SF{sf}", modem.sf),
                approach,
                Modem { sf, ..modem },
            );
        }
    }
}

fn one_rule_for_all(remedies: &mut Remedies<'_>) {
    type Applies = fn(&ResolvedNode) -> bool;
    let rules: [(&str, Applies, NodeKey, Value); 3] = [
        (
            "Give every repeater a flood delay of 1",
            |node| node.settings.tx_delay < 1.0,
            NodeKey::TxDelay,
            Value::Number(1.0),
        ),
        (
            "Turn on the activity scan (cad) at every repeater that has it",
            |node| !node.settings.cad && node.settings.firmware.has_cad(),
            NodeKey::Cad,
            Value::Flag(true),
        ),
        (
            "Give every repeater a hop limit of 8",
            |node| node.settings.flood_max > 8,
            NodeKey::FloodMax,
            Value::Number(8.0),
        ),
    ];
    for (title, applies, key, value) in rules {
        let nodes = remedies.nodes_where(|node| node.settings.repeat && applies(node));
        let ids: Vec<_> = nodes.iter().map(|&node| remedies.node(node).node.id).collect();
        remedies.add(title.into(), &nodes, AVOID_COLLISIONS, |plan| {
            for id in ids {
                set(plan, id, key, value.clone());
            }
        });
    }
}

/// With more bytes for each relay, fewer repeaters are taken for one another.
fn longer_hashes(remedies: &mut Remedies<'_>) {
    let network = remedies.network;
    let is_looping = share(remedies.run, |blame| blame.outcome == Some(Outcome::LoopDetect)) >= MIN_SHARE;
    if is_looping && network.plan.traffic.hash_size == 1 {
        remedies.add("Have everybody send with 2-byte path hashes".into(), &[], TELL_APART, |plan| {
            plan.traffic.hash_size = 2
        });
    }
}

fn change_radio(remedies: &mut Remedies<'_>, title: String, approach: Approach, modem: Modem) {
    let network = remedies.network;
    let everybody: Vec<_> = NodeIndex::all(network.nodes.len()).collect();
    remedies.add(title, &everybody, approach, |plan| move_to(plan, network, modem));
}
