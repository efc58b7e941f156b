//! Remedies that are typed into a few repeaters from afar.

use std::collections::BTreeSet;

use super::{Approach, Effort, MAX_LOGINS, MIN_SHARE, Remedies, set};
use crate::choice::Choice;
use crate::meshcore::{PublicKey, Role, console};
use crate::network::{NodeIndex, ResolvedNode};
use crate::plan::{NodeKey, NodeSettings, Origin, Section, Value};
use crate::sim::{Blame, LossCause, Outcome, PacketKind};
use crate::study::operator::checkup::diagnosis::{is_congestion, places, share, suspects};
use crate::study::operator::findings::namesakes;

const UNBLOCK: Approach = Approach { effort: Effort::RemoteCommand, mends: "Lets stopped messages through" };
const STRENGTHEN: Approach = Approach { effort: Effort::RemoteCommand, mends: "Strengthens its links" };
const SAVE_AIRTIME: Approach = Approach { effort: Effort::RemoteCommand, mends: "Frees airtime" };
const AVOID_COLLISIONS: Approach = Approach { effort: Effort::RemoteCommand, mends: "Fewer collisions" };
const NEW_KEY: Approach = Approach { effort: Effort::SiteVisit, mends: "Ends a clash of ids" };

/// Adverts are worth making rarer once they take this share of the airtime.
const MIN_ADVERT_SHARE: f64 = 0.1;
/// How many repeaters are tried one by one for each kind of remedy.
const SINGLES: usize = 2;

pub(super) fn suggest(remedies: &mut Remedies<'_>) {
    turn_on(remedies);
    lift_hop_limits(remedies);
    relay_regions(remedies);
    restore_power(remedies);
    new_keys(remedies);
    rarer_adverts(remedies);
    if share(remedies.run, is_congestion) >= MIN_SHARE {
        lengthen_delays(remedies);
        silence(remedies);
    }
}

fn stopped_by(remedies: &Remedies<'_>, wanted: impl Fn(Blame) -> bool) -> Vec<NodeIndex> {
    remedies.worst(places(remedies.run, |blame| blame.cause == LossCause::Setting && wanted(blame)), MAX_LOGINS)
}

/// As the firmware comes.
fn stock(node: &ResolvedNode) -> NodeSettings {
    NodeSettings::stock(node.node.role, node.settings.firmware, node.settings.modem())
}

fn turn_on(remedies: &mut Remedies<'_>) {
    let mut blamed = stopped_by(remedies, |_| true);
    blamed.retain(|&node| !remedies.node(node).settings.repeat);
    for node in blamed.into_iter().take(SINGLES) {
        remedies.set("Turn {} back on", &[node], UNBLOCK, &[(NodeKey::Repeat, Value::Flag(true))]);
    }
}

fn lift_hop_limits(remedies: &mut Remedies<'_>) {
    let limits = [
        (Outcome::HopLimit, NodeKey::FloodMax, "Lift the hop limit at {}"),
        (Outcome::HopLimitUnscoped, NodeKey::FloodMaxUnscoped, "Lift the hop limit for unscoped floods at {}"),
    ];
    for (outcome, key, title) in limits {
        let nodes = stopped_by(remedies, |blame| blame.outcome == Some(outcome));
        remedies.set(title, &nodes, UNBLOCK, &[(key, NodeSettings::default().get(key))]);
    }
}

fn relay_regions(remedies: &mut Remedies<'_>) {
    let is_by_region = |blame: Blame| blame.outcome == Some(Outcome::RegionMismatch);
    let run = remedies.run;
    let regions: BTreeSet<u8> =
        run.blames().filter(|&(blame, _)| is_by_region(blame)).map(|(blame, _)| blame.region).collect();
    for region in regions {
        let nodes = stopped_by(remedies, |blame| is_by_region(blame) && blame.region == region);
        let Some(name) = run.scenario.region_name(region) else {
            remedies.set(
                "Let {} relay unscoped floods",
                &nodes,
                UNBLOCK,
                &[(NodeKey::RelayUnscoped, Value::Flag(true))],
            );
            continue;
        };
        let title = format!("Let {} relay the region {name}", remedies.names(&nodes));
        let relays: Vec<_> = nodes.iter().map(|&node| remedies.node(node)).collect();
        remedies.add(title, &nodes, UNBLOCK, |plan| {
            for relay in relays {
                let with_name = |names: &[String]| Value::Regions([names, &[name.to_owned()]].concat());
                let lists =
                    [(NodeKey::Regions, &relay.settings.regions), (NodeKey::NewRegions, &relay.settings.new_regions)];
                plan.change_node(relay.node.id, |node| {
                    for (key, names) in lists {
                        // A repeater whose list is full stays as it is.
                        let _ = node.settings.set(key, with_name(names));
                    }
                });
            }
        });
    }
}

/// For a repeater that was turned down below what its board can do.
fn restore_power(remedies: &mut Remedies<'_>) {
    let plan = &remedies.network.plan;
    let full_power = |node: &ResolvedNode| {
        let mut untouched = crate::plan::Node::clone(&node.node);
        untouched.settings.clear(NodeKey::TxPower);
        plan.settings_of(&untouched).tx_power_dbm
    };
    let is_turned_down = |node: &ResolvedNode| {
        plan.origin_of(&node.node, NodeKey::TxPower) == Origin::Node && node.settings.tx_power_dbm < full_power(node)
    };
    let mut nodes = remedies.nodes_where(is_turned_down);
    nodes.sort_by(|&a, &b| {
        remedies.node(a).settings.tx_power_dbm.0.total_cmp(&remedies.node(b).settings.tx_power_dbm.0)
    });
    for node in nodes.into_iter().take(SINGLES) {
        let power = full_power(remedies.node(node)).0;
        let title = format!("Turn the power of {{}} up to {power} dBm, if its board can do that");
        remedies.set(&title, &[node], STRENGTHEN, &[(NodeKey::TxPower, Value::Number(power))]);
    }
}

/// For a repeater whose name in a path is another's too.
fn new_keys(remedies: &mut Remedies<'_>) {
    let network = remedies.network;
    let clashing = namesakes(network, network.plan.traffic.hash_size.into());
    let mut blamed = suspects(remedies.run, |blame| blame.outcome == Some(Outcome::LoopDetect) || is_congestion(blame));
    blamed.retain(|(node, _)| clashing.contains(&node.index()));
    let taken: BTreeSet<u8> =
        network.nodes.iter().filter_map(|node| Some(node.node.public_key.as_ref()?.prefix()[0])).collect();
    // The firmware refuses keys that start with 00 or FF.
    let Some(free) = (0x01..=0xfe).find(|byte| !taken.contains(byte)) else { return };
    for node in remedies.worst(blamed, SINGLES) {
        let title = format!("Give {} a new key that starts with {free:02x}", remedies.names(&[node]));
        let id = remedies.node(node).node.id;
        // Only the start of the key is chosen. The rest will be whatever the owner generates.
        let key = PublicKey::of_bytes(&[free, 0, 0]);
        remedies.add(title, &[node], NEW_KEY, |plan| plan.change_node(id, |node| node.public_key = key));
    }
}

fn rarer_adverts(remedies: &mut Remedies<'_>) {
    let airtime = &remedies.run.totals.airtime_by_kind;
    let total: f64 = airtime.iter().map(|time| time.seconds()).sum();
    if airtime[PacketKind::Advert.index()].seconds() < MIN_ADVERT_SHARE * total {
        return;
    }
    let is_eager = |node: &ResolvedNode| {
        let hours = node.settings.flood_advert_hours;
        hours > 0.0 && hours < stock(node).flood_advert_hours
    };
    let is_not_rarest = |node: &ResolvedNode| {
        let hours = node.settings.flood_advert_hours;
        hours > 0.0 && hours < console::max_flood_advert_hours(node.settings.firmware)
    };
    for nodes in [remedies.nodes_where(is_eager), remedies.nodes_where(is_not_rarest)] {
        let title = format!("Send flood adverts as seldom as the firmware allows at {}", remedies.names(&nodes));
        let senders: Vec<_> = nodes.iter().map(|&node| remedies.node(node)).collect();
        let remedy = remedies.add(title, &nodes, SAVE_AIRTIME, |plan| {
            for sender in senders {
                let hours = console::max_flood_advert_hours(sender.settings.firmware);
                set(plan, sender.node.id, NodeKey::FloodAdvertInterval, Value::Number(hours));
            }
        });
        if let Some(remedy) = remedy {
            remedy.is_for_airtime = true;
        }
    }
}

/// The relays that cause most collisions, the worst first.
fn colliders(remedies: &Remedies<'_>) -> Vec<NodeIndex> {
    let mut nodes = remedies.nodes_where(|node| node.settings.repeat);
    nodes.sort_by_key(|&node| std::cmp::Reverse(remedies.run.totals.nodes[node].collisions_caused));
    nodes
}

fn lengthen_delays(remedies: &mut Remedies<'_>) {
    const LONG_DELAY: f64 = 1.5;
    let usual = NodeSettings::default().tx_delay;
    let hasty = remedies.nodes_where(|node| node.settings.repeat && node.settings.tx_delay < usual);
    let title = format!("Put the flood delay back to {usual} at {{}}");
    remedies.set(&title, &hasty, AVOID_COLLISIONS, &[(NodeKey::TxDelay, Value::Number(usual))]);

    let mut worst = colliders(remedies);
    worst.retain(|&node| remedies.node(node).settings.tx_delay < LONG_DELAY);
    worst.truncate(SINGLES + 1);
    let title = format!("Lengthen the flood delay to {LONG_DELAY} at {{}}");
    remedies.set(&title, &worst, AVOID_COLLISIONS, &[(NodeKey::TxDelay, Value::Number(LONG_DELAY))]);
}

fn silence(remedies: &mut Remedies<'_>) {
    // Without links from terrain, nothing is known of the ground that a repeater serves.
    if !remedies.network.plan.links.needs_terrain() {
        return;
    }
    let mut redundant = colliders(remedies);
    redundant.retain(|&node| {
        let tally = &remedies.run.totals.nodes[node];
        remedies.node(node).node.role == Role::Repeater && tally.redundant_relays > tally.unique_relays
    });
    for node in redundant.into_iter().take(SINGLES) {
        remedies.set("Stop {} from repeating", &[node], AVOID_COLLISIONS, &[(NodeKey::Repeat, Value::Flag(false))]);
    }
}
