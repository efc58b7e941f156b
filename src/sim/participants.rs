//! Who takes part in a trial: the plan's nodes, then any handhelds assumed for want of companions.

use super::people::Placement;
use crate::keyed::{Key, Purpose};
use crate::meshcore::Role;
use crate::network::{Network, Population, ResolvedNode};
use crate::plan::{NodeId, NodeSettings};

/// How many people are assumed when the plan neither says nor has companions.
pub const ASSUMED_PEOPLE: u32 = 20;
/// More people than this share their handhelds. A message keeps one bit for each.
const MAX_ON_GROUND: usize = u128::BITS as usize;
/// Assumed for a handheld's name, which every channel message carries.
const HANDHELD_NAME_BYTES: usize = 8;
/// The firmware cuts a longer name short.
const MAX_NAME_BYTES: usize = 31;

/// A participant is a node of the plan or an assumed handheld.
pub struct Participant<'a> {
    /// Stands for the node in every random draw.
    pub key: Key,
    pub role: Role,
    pub settings: &'a NodeSettings,
    pub name_bytes: usize,
    pub is_placed: bool,
    /// Nothing is known of its links, so it has no people and is in no audience. Counting it would look like a loss.
    pub is_unknown: bool,
    /// The first bytes of its public key, or made-up ones.
    pub prefix: [u8; 3],
    /// Whether it is an assumed person's handheld.
    pub is_assumed: bool,
}

/// This lists all who take part in a trial, in order of node index.
pub struct Participants<'a> {
    pub members: Vec<Participant<'a>>,
    /// How many people the assumed handhelds stand for.
    pub assumed_people: u32,
    pub placement: Placement,
}

fn key_of(id: NodeId) -> Key {
    Key::fixed(Purpose::Identity).with(id.0.into())
}

fn made_up_prefix(key: Key) -> [u8; 3] {
    // No key starts with 00 or FF.
    [1 + key.with(0).below(254) as u8, key.with(1).below(256) as u8, key.with(2).below(256) as u8]
}

impl<'a> Participant<'a> {
    fn of((resolved, is_unknown): (&'a ResolvedNode, bool)) -> Self {
        let node = &resolved.node;
        let key = key_of(resolved.node.id);
        Self {
            key,
            role: node.role,
            settings: &resolved.settings,
            name_bytes: node.name.len().min(MAX_NAME_BYTES),
            is_placed: node.position.is_some(),
            is_unknown,
            prefix: node.public_key.as_ref().map_or_else(|| made_up_prefix(key), |key| key.prefix()),
            is_assumed: false,
        }
    }
}

impl<'a> Participants<'a> {
    pub fn new(network: &'a Network, population: &'a Population) -> Self {
        let plan = &network.plan;
        let mut members: Vec<_> = network.nodes.iter().zip(network.unknown_nodes()).map(Participant::of).collect();
        let assumed_people = if plan.assumes_handhelds() { plan.traffic.people.unwrap_or(ASSUMED_PEOPLE) } else { 0 };

        let wanted = assumed_people as usize;
        let numbered =
            |count: usize| (0..count as u64).map(|number| Key::fixed(Purpose::Handheld).with(number)).collect();
        let (placement, keys): (_, Vec<Key>) = if population.is_on_ground {
            (Placement::OnGround, numbered(wanted.min(MAX_ON_GROUND)))
        } else if wanted < population.spots.len() {
            (Placement::Apart, numbered(wanted))
        } else {
            let hosts = population.spots.iter().filter_map(|spot| spot.host);
            (Placement::OneOnEach, hosts.map(|host| key_of(host).to(Purpose::Handheld)).collect())
        };
        members.extend(keys.into_iter().map(|key| Participant {
            key,
            role: Role::Companion,
            settings: &population.handheld,
            name_bytes: HANDHELD_NAME_BYTES,
            is_placed: false,
            is_unknown: false,
            prefix: made_up_prefix(key),
            is_assumed: true,
        }));
        Self { members, assumed_people, placement }
    }
}
