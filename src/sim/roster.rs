//! Who takes part in a trial: the plan's nodes, then any handhelds assumed for want of companions.

use std::borrow::Cow;

use crate::keyed::{Key, Purpose};
use crate::meshcore::Role;
use crate::network::{Network, ResolvedNode};
use crate::plan::NodeSettings;

/// How many people are assumed when the plan neither says nor has companions.
pub const ASSUMED_PEOPLE: u32 = 20;
/// Assumed for a handheld's name, which every channel message carries.
const HANDHELD_NAME_BYTES: usize = 8;

pub struct Member<'a> {
    /// Stands for the node in every random draw.
    pub key: Key,
    pub role: Role,
    pub settings: Cow<'a, NodeSettings>,
    pub name_bytes: usize,
    pub is_placed: bool,
    /// Nothing is known of its links, so it has no people and is in no audience. Counting it would pass for a loss.
    pub is_unknown: bool,
    /// The first bytes of its public key, or made-up ones.
    pub prefix: [u8; 3],
    /// For an assumed handheld, the one repeater that it is in reach of.
    pub host: Option<usize>,
}

pub struct Roster<'a> {
    pub members: Vec<Member<'a>>,
    /// How many people the assumed handhelds stand for.
    pub assumed_people: u32,
}

fn made_up_prefix(key: Key) -> [u8; 3] {
    // No key starts with 00 or FF.
    [1 + key.with(0).below(254) as u8, key.with(1).below(256) as u8, key.with(2).below(256) as u8]
}

impl<'a> Member<'a> {
    fn of((resolved, is_unknown): (&'a ResolvedNode, bool)) -> Self {
        let (node, key) = (&resolved.node, Key::fixed(Purpose::Identity).with(resolved.node.id.0.into()));
        Self {
            key,
            role: node.role,
            settings: Cow::Borrowed(&resolved.settings),
            name_bytes: node.name.len().min(31),
            is_placed: node.position.is_some(),
            is_unknown,
            prefix: node.public_key.as_ref().map_or_else(|| made_up_prefix(key), |key| key.prefix()),
            host: None,
        }
    }
}

impl<'a> Roster<'a> {
    pub fn new(network: &'a Network) -> Self {
        let plan = &network.plan;
        let mut members: Vec<_> = network.nodes.iter().zip(network.unknown_nodes()).map(Member::of).collect();
        let assumed_people = if plan.assumes_handhelds() { plan.traffic.people.unwrap_or(ASSUMED_PEOPLE) } else { 0 };

        // Ranked by key rather than by place in the list, so that one more repeater moves few of them.
        let mut hosts: Vec<usize> = (0..members.len())
            .filter(|&index| members[index].role == Role::Repeater && !members[index].is_unknown)
            .collect();
        hosts.sort_by_key(|&index| members[index].key.to(Purpose::Handheld));
        hosts.truncate(assumed_people as usize);
        hosts.sort_unstable();
        let handheld = plan.default_settings(Role::Companion);
        for host in hosts {
            let (key, modem) = (members[host].key.to(Purpose::Handheld), members[host].settings.modem());
            let settings = NodeSettings {
                frequency_mhz: modem.frequency_mhz,
                bandwidth_khz: modem.bandwidth_khz,
                sf: modem.sf,
                ..handheld.clone()
            };
            members.push(Member {
                key,
                role: Role::Companion,
                settings: Cow::Owned(settings),
                name_bytes: HANDHELD_NAME_BYTES,
                is_placed: false,
                is_unknown: false,
                prefix: made_up_prefix(key),
                host: Some(host),
            });
        }
        Self { members, assumed_people }
    }
}
