//! The mesh as it was when a real packet went round, as a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::geo::Area;
use crate::meshcore::{Firmware, PublicKey, Role};
use crate::observed::{ADVERT_INTERVAL, FRESH, Hop, Resolver, SeenNode, SeenPacket, Survey};
use crate::plan::{
    Background, DutyAtStart, ListedMessage, MAX_NAME_BYTES, Node, NodeId, NodeKey, Plan, Traffic, Trial, Value,
};
use crate::units::Metres;

/// Other packets this close in time are sent too.
const NEARBY: SignedDuration = SignedDuration::from_secs(30);
/// When the replayed packet is sent: late enough for the nearby ones, with their own way and jitter before them.
pub const SENT_AT_MS: u32 = 60_000;
/// Roughly what a hop takes, in airtimes, at the default delay.
const AIRTIMES_PER_HOP: f64 = 2.25;
/// Repeaters of that time which the plan lacks are added if they are this near its nodes.
const BORDER: Metres = Metres::from_km(20.0);
/// The size that is assumed for a packet whose bytes were not saved.
const DEFAULT_PAYLOAD_BYTES: u8 = 40;
const DEFAULT_FRAME_BYTES: u8 = 42;
/// No other packet is sent earlier, which leaves room for its jitter.
const EARLIEST_SEND_MS: i128 = 2000;
const MAX_TRAVEL_TIME: SignedDuration = SignedDuration::from_secs(25);

/// The mesh and its traffic at the time of a real packet, rebuilt as a plan.
pub struct Reconstruction {
    pub plan: Plan,
    pub sender: NodeId,
    /// Each hop that an observed path proves, with how many copies took it.
    pub proven: BTreeMap<[NodeId; 2], u32>,
    /// Nodes known only by a hash of one byte, and stand-ins for hashes that fit no node or several.
    pub inferred: BTreeSet<NodeId>,
    pub stand_ins: BTreeSet<NodeId>,
    /// By their ids in the survey.
    pub observers: BTreeMap<String, NodeId>,
    pub nodes_dropped: usize,
}

struct Builder<'a> {
    survey: &'a Survey,
    resolver: &'a Resolver,
    plan: Plan,
    /// By place in the resolver.
    ids: BTreeMap<usize, NodeId>,
    seen: BTreeMap<usize, &'a SeenNode>,
    stand_ins: BTreeMap<String, NodeId>,
}

fn was_alive(node: &SeenNode, at: Timestamp) -> bool {
    // A repeater may work for two days before its first advert is heard.
    node.last_heard.is_none_or(|heard| heard + FRESH >= at)
        && node.first_heard.is_none_or(|first| first <= at + ADVERT_INTERVAL)
}

impl Builder<'_> {
    fn node(&mut self, index: usize) -> NodeId {
        *self.ids.entry(index).or_insert_with(|| {
            let key = self.resolver.key(index);
            let seen = self.seen.get(&index);
            let name = seen.and_then(|seen| seen.name.clone()).unwrap_or_else(|| hex::encode(key.prefix()));
            let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
            let node = Node::new(
                name,
                seen.and_then(|seen| seen.role).unwrap_or(Role::Companion),
                seen.and_then(|seen| seen.position),
            );
            self.plan.add_node(Node { public_key: Some(key.clone()), ..node })
        })
    }

    fn stand_in(&mut self, name: String, role: Role) -> NodeId {
        *self.stand_ins.entry(name).or_insert_with_key(|name| self.plan.add_node(Node::new(name, role, None)))
    }

    fn place_of(&self, key: Option<PublicKey>) -> Option<usize> {
        self.resolver.find(key?.bytes())
    }

    fn observer(&mut self, id: &str) -> NodeId {
        match self.place_of(self.survey.observer_key(id)) {
            Some(index) => self.node(index),
            None => self.stand_in(format!("Observer {}", id.chars().take(12).collect::<String>()), Role::Companion),
        }
    }

    /// Sends `other` from the first node of its way that is known, or else has it occupy the air at its observer.
    fn add_nearby(&mut self, other: &SeenPacket, target_sent: Timestamp) {
        let ways = self.survey.ways(other, self.resolver).filter(|_| other.route.is_flood());
        let known = ways
            .filter_map(|(_, way)| way[..way.len() - 1].iter().find_map(|hop| self.ids.get(&hop.node()?).copied()))
            .next();
        let offset_ms = sent_at(&self.plan, other).duration_since(target_sent).as_millis();
        let at_ms = (i128::from(SENT_AT_MS) + offset_ms).max(EARLIEST_SEND_MS) as u32;
        let frame = other.frame.as_ref();
        let payload_bytes = frame.map_or(DEFAULT_PAYLOAD_BYTES, |frame| frame.payload.len().max(1) as u8);
        let frame_bytes = frame.map_or(DEFAULT_FRAME_BYTES, |frame| frame.byte_count() as u8);
        match (known, other.sightings.first()) {
            (Some(from), _) => Arc::make_mut(&mut self.plan.messages).push(ListedMessage {
                at_ms: at_ms + u32::from(at_ms == SENT_AT_MS),
                from,
                payload_bytes: Some(payload_bytes),
                region: other.region.clone(),
                ..ListedMessage::default()
            }),
            (None, Some(sighting)) => {
                let from = self.observer(&sighting.observer);
                self.plan.background.push(Background {
                    from,
                    at_s: f64::from(at_ms) / 1000.0,
                    every_s: None,
                    frame_bytes,
                });
            }
            (None, None) => {}
        }
    }

    /// It did pass the packet on, whatever the plan supposes.
    fn let_relay(&mut self, id: NodeId, region: Option<&String>) {
        let Some(settings) = self.plan.node(id).map(|node| self.plan.settings_of(node)) else { return };
        let regions = region
            .filter(|name| !settings.regions.contains(name))
            .map(|name| settings.regions.iter().chain([name]).cloned().collect());
        let changes = [
            (!settings.repeat).then_some((NodeKey::Repeat, Value::Flag(true))),
            (region.is_none() && !settings.relay_unscoped).then_some((NodeKey::RelayUnscoped, Value::Flag(true))),
            regions.map(|names| (NodeKey::Regions, Value::Regions(names))),
        ];
        self.plan.change_node(id, |node| {
            for (key, value) in changes.into_iter().flatten() {
                // Only a list of regions that is full already can be refused, and it then stays as it is.
                let _ = node.settings.set(key, value);
            }
        });
    }
}

pub fn airtime(plan: &Plan, packet: &SeenPacket) -> SignedDuration {
    let modem = plan.radio.modem();
    let bytes = packet.frame.as_ref().map_or(DEFAULT_FRAME_BYTES.into(), |frame| frame.byte_count());
    SignedDuration::from_secs_f64(modem.airtime(Firmware::V1_17.preamble_symbols(modem.sf), bytes).seconds())
}

/// Its earliest copy's time, less that copy's way.
fn sent_at(plan: &Plan, packet: &SeenPacket) -> Timestamp {
    let first = packet
        .sightings
        .iter()
        .filter(|_| packet.route.is_flood())
        .min_by_key(|sighting| (sighting.at, sighting.path.len()));
    let hops = first.map_or(0, |sighting| sighting.path.len());
    let travel_time = airtime(plan, packet).mul_f64(1.0 + AIRTIMES_PER_HOP * hops as f64);
    packet.first_heard - travel_time.min(MAX_TRAVEL_TIME)
}

impl Reconstruction {
    pub fn new(plan: &Plan, survey: &Survey, resolver: &Resolver, packet: &SeenPacket) -> Self {
        let at = packet.first_heard;
        let place_of = |key: &Option<PublicKey>| resolver.find(key.as_ref()?.bytes());
        let seen = survey
            .observers
            .values()
            .chain(&survey.nodes)
            .filter_map(|node| Some((place_of(&node.key)?, node)))
            .collect();
        let ids = plan.nodes().iter().filter_map(|node| Some((place_of(&node.public_key)?, node.id))).collect();
        let mut builder =
            Builder { survey, resolver, plan: without_traffic(plan, packet), ids, seen, stand_ins: BTreeMap::new() };
        let area = Area::around(plan.positions()).map(|area| area.grown(BORDER));
        let is_near =
            |node: &SeenNode| node.position.is_some_and(|position| area.is_none_or(|area| area.contains(position)));
        let of_the_time = builder
            .seen
            .iter()
            .filter(|(_, node)| node.role == Some(Role::Repeater) && was_alive(node, at) && is_near(node));
        let repeaters: Vec<usize> = of_the_time.map(|(&index, _)| index).collect();
        for index in repeaters {
            builder.node(index);
        }

        let sender = match builder.place_of(packet.sender()) {
            Some(index) => builder.node(index),
            None => {
                let advert = packet.frame.as_ref().and_then(|frame| frame.advert());
                let (name, position) = advert.map_or((None, None), |advert| (advert.name, advert.position));
                builder.plan.add_node(Node::new(
                    name.unwrap_or_else(|| "Unknown sender".into()),
                    Role::Companion,
                    position,
                ))
            }
        };
        let mut proven = BTreeMap::<[NodeId; 2], u32>::new();
        let mut inferred = BTreeSet::new();
        for (sighting, way) in survey.ways(packet, resolver) {
            let mut nodes = vec![sender];
            for (hash, hop) in sighting.path.iter().zip(&way[1..]) {
                let id = match *hop {
                    Hop::Node { index, .. } => builder.node(index),
                    _ => builder.stand_in(format!("Unidentified {}", hex::encode_upper(hash)), Role::Repeater),
                };
                builder.let_relay(id, packet.region.as_ref());
                if hop.is_inferred() {
                    inferred.insert(id);
                }
                nodes.push(id);
            }
            if !sighting.observer.is_empty() {
                nodes.push(builder.observer(&sighting.observer));
            }
            for hop in nodes.array_windows().filter(|[from, to]| from != to) {
                *proven.entry(*hop).or_default() += 1;
            }
        }
        let reporters =
            survey.packets.iter().filter(|other| other.first_heard.duration_since(at).abs() <= super::ACTIVE_WITHIN);
        let reporters = reporters.flat_map(|other| &other.sightings).map(|sighting| &sighting.observer);
        let in_service = survey.observers.iter().filter(|(_, observer)| {
            observer.first_heard <= Some(at) && observer.last_heard.is_none_or(|last| last >= at)
        });
        let wanted: BTreeSet<&String> =
            reporters.chain(in_service.map(|(id, _)| id)).filter(|id| !id.is_empty()).collect();
        let observers: BTreeMap<_, _> = wanted.into_iter().map(|id| (id.clone(), builder.observer(id))).collect();

        let involved: BTreeSet<NodeId> =
            proven.keys().flatten().chain(observers.values()).copied().chain([sender]).collect();
        let gone = builder
            .ids
            .iter()
            .filter(|(index, _)| builder.seen.get(index).is_some_and(|node| !was_alive(node, at)))
            .map(|(_, id)| *id);
        let unbuilt = plan.nodes().iter().filter(|node| node.planned).map(|node| node.id);
        let dropped: BTreeSet<NodeId> = gone.chain(unbuilt).filter(|id| !involved.contains(id)).collect();

        let payload_bytes = packet.frame.as_ref().map(|frame| frame.payload.len().max(1) as u8);
        let message = ListedMessage {
            at_ms: SENT_AT_MS,
            from: sender,
            payload_bytes,
            region: packet.region.clone(),
            ..ListedMessage::default()
        };
        builder.plan.messages = Arc::new(vec![message]);
        let sent = sent_at(plan, packet);
        let nearby = survey
            .packets
            .iter()
            .filter(|other| other.hash != packet.hash && other.first_heard.duration_since(at).abs() <= NEARBY);
        for other in nearby {
            builder.add_nearby(other, sent);
        }
        builder.plan.remove_nodes(&dropped);
        let stand_ins = builder.stand_ins.into_values().collect();
        Self { plan: builder.plan, sender, proven, inferred, stand_ins, observers, nodes_dropped: dropped.len() }
    }
}

/// `plan` with no traffic of its own.
fn without_traffic(plan: &Plan, packet: &SeenPacket) -> Plan {
    let mut without_traffic = plan.clone();
    let hash_size =
        packet.sightings.iter().find_map(|sighting| sighting.path.first()).map_or(1, |hash| hash.len() as u8);
    without_traffic.name = format!("Replay of {}", packet.hash);
    without_traffic.notes =
        format!("The mesh at {}. The replayed packet is the message at {} s.", packet.first_heard, SENT_AT_MS / 1000);
    without_traffic.traffic =
        Traffic { channel_per_hour: 0.0, direct_per_hour: 0.0, adverts: false, hash_size, ..Traffic::default() };
    without_traffic.trial =
        Trial { duration_s: 120.0, warm_up_s: 0.0, duty_at_start: DutyAtStart::Full, ..Trial::default() };
    without_traffic.repeater.set(NodeKey::AlertRate, Value::Number(0.0)).expect("zero is a valid rate");
    without_traffic.groups = Default::default();
    without_traffic.bursts = Default::default();
    without_traffic.background = Default::default();
    without_traffic.outages = Default::default();
    without_traffic.variants = Default::default();
    without_traffic.observed_traffic = None;
    without_traffic
}
