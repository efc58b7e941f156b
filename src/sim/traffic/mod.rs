//! What is sent in a trial, and for whom it is meant.
//!
//! People and sensors send at random (Poisson) times, adverts and background frames run on timers,
//! and listed messages are the same in every trial. Each message's key comes from its sender and
//! its number in that sender's sequence, so other senders never disturb it.

mod audience;
mod build;
mod generate;

use super::Span;
use crate::error::{Error, Result};
use crate::keyed::{Key, Purpose};
use crate::network::NodeIndex;
use crate::units::Time;

const MAX_MESSAGES: f64 = 2e6;
/// A trial keeps a bit for each message and node.
const MAX_MESSAGES_TIMES_NODES: f64 = 4e9;

/// A message is something that a node is due to send in a trial.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message {
    pub at: Time,
    pub from: NodeIndex,
    pub key: Key,
    pub kind: MessageKind,
    /// For a background frame, its whole length.
    pub payload_bytes: u8,
    pub hash_size: u8,
    /// Zero if unscoped.
    pub region: u8,
    /// Whether the two ends learnt their routes before the trial.
    pub is_route_known: bool,
    /// Whether it starts in the measured span.
    pub measured: bool,
    /// A bit for each assumed handheld that a channel message is meant for.
    pub people: u128,
}

/// This is the type of a message, with its addressee if it has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MessageKind {
    Channel,
    Direct {
        to: NodeIndex,
    },
    RoomPost {
        room: NodeIndex,
        text_bytes: u8,
    },
    Alert {
        to: NodeIndex,
        urgent: bool,
    },
    FloodAdvert,
    LocalAdvert,
    /// A flood that is nobody's message: a login, a request or a reply.
    Request,
    Background,
}

impl MessageKind {
    /// The node whose ACK the sender waits for.
    pub fn acknowledger(self) -> Option<NodeIndex> {
        match self {
            Self::Direct { to } | Self::Alert { to, .. } | Self::RoomPost { room: to, .. } => Some(to),
            _ => None,
        }
    }
}

/// This holds the sources of a scenario's messages, from which each trial's are drawn.
#[derive(Clone, Default)]
pub struct Traffic {
    people: Vec<Person>,
    /// The nodes that people use, with their keys.
    devices: Vec<(NodeIndex, Key)>,
    /// Room server and client, in that order.
    clients: Vec<(NodeIndex, NodeIndex)>,
    sensors: Vec<Sensor>,
    periodic: Vec<PeriodicMessage>,
    bursts: Vec<Burst>,
    /// With times from the start of the measured span, and keys that lack the trial's.
    listed: Vec<Message>,
    /// Who may send a listed channel message, with their keys, if they are drawn afresh in each trial.
    redrawn_senders: Option<Vec<(NodeIndex, Key)>>,
    /// The plan's profile first, then each group's.
    profiles: Vec<TrafficProfile>,
    /// The regions that traffic is scoped to; a region's number is one more than its place here.
    regions: Vec<String>,
    region_sizes: Vec<u32>,
    nodes: Vec<NodeTraffic>,
    plan_nodes: usize,
    /// For each of the population's spots, the regions of someone there.
    spots: Vec<Regions>,
    people_are_audience: bool,
}

#[derive(Clone, Copy)]
struct Regions {
    /// A bit for each region that it is a member of; bit 0 is for unscoped messages.
    membership: u128,
    /// The region that it keeps some channel messages to; zero for none.
    home: u8,
}

#[derive(Clone, Copy)]
struct NodeTraffic {
    /// An assumed handheld has none of its own: they are those of its spot.
    regions: Regions,
    hash_size: u8,
    region: u8,
    /// The share of its channel messages that it keeps to its home region.
    local_share: f32,
    name_bytes: u8,
}

/// How often each person of one group sends messages, and how long those are.
#[derive(Clone)]
struct TrafficProfile {
    /// The mean time between one person's messages of each kind, if any are sent.
    gaps: [(Purpose, Option<f64>); 4],
    text_bytes: u8,
    request_bytes: u8,
    known_routes: f64,
}

impl TrafficProfile {
    fn mean_gap(&self, kind: Purpose) -> Option<f64> {
        self.gaps.iter().find(|(purpose, _)| *purpose == kind).and_then(|(_, gap)| *gap)
    }
}

#[derive(Clone)]
struct Person {
    node: NodeIndex,
    key: Key,
    profile: usize,
    room: Option<NodeIndex>,
}

#[derive(Clone)]
struct Sensor {
    node: NodeIndex,
    key: Key,
    gap: f64,
    urgent: bool,
}

/// A message that recurs.
#[derive(Clone)]
struct PeriodicMessage {
    message: Message,
    period: Time,
    /// From the start of the measured span. Without it, as for a node whose boot time is unknown,
    /// each trial draws a phase.
    first: Option<Time>,
}

#[derive(Clone)]
struct Burst {
    at: Time,
    over: Time,
    messages: u32,
    /// Only people with this profile send them.
    profile: Option<usize>,
}

/// This stands for a number of channel messages that have the same sender and audience.
#[derive(Clone, Copy)]
pub struct Flood {
    pub message: Message,
    pub count: f64,
}

impl Flood {
    /// In order of region, with those that are alike taken together.
    pub fn merged(mut floods: Vec<Self>) -> Vec<Self> {
        let kind = |flood: &Self| (flood.message.region, flood.message.from);
        floods.sort_by_key(kind);
        floods.dedup_by(|next, kept| {
            let is_same = kind(next) == kind(kept);
            if is_same {
                kept.count += next.count;
            }
            is_same
        });
        floods
    }
}

impl Traffic {
    pub fn region_count(&self) -> usize {
        self.region_sizes.len()
    }

    pub fn region_name(&self, region: u8) -> Option<&str> {
        self.regions.get(usize::from(region).checked_sub(1)?).map(String::as_str)
    }

    pub fn region_bits(&self, names: &[String]) -> u128 {
        (self.regions.iter().zip(1..))
            .filter(|(region, _)| names.contains(region))
            .map(|(_, number)| 1_u128 << number)
            .sum()
    }

    /// The hash size and region that the node floods with.
    pub fn flood_style(&self, node: NodeIndex) -> (u8, u8) {
        (self.nodes[node].hash_size, self.nodes[node].region)
    }

    pub fn clients(&self, room: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        let first = self.clients.partition_point(|pair| pair.0 < room);
        self.clients[first..].iter().take_while(move |pair| pair.0 == room).map(|pair| pair.1)
    }

    /// The channel messages that a trial is expected to have, with the assumed handhelds on these spots.
    pub fn expected_floods(&self, span: Span, spots: &[usize]) -> Vec<Flood> {
        let by_profile = self.people.iter().filter_map(|person| {
            let count = span.duration.seconds() / self.profiles[person.profile].mean_gap(Purpose::ChannelMessage)?;
            Some(Flood { message: self.template(person.node, person.key, MessageKind::Channel, 0), count })
        });
        let listed =
            self.listed.iter().filter(|message| message.kind == MessageKind::Channel && message.at < span.duration);
        let split = |Flood { message, count }| {
            let (home, share) = self.kept_at_home(&message, spots);
            let local = Flood { message: Message { region: home, ..message }, count: count * share };
            [Flood { message, count: count - local.count }, local]
        };
        let floods = listed.map(|&message| Flood { message, count: 1.0 }).chain(by_profile).flat_map(split);
        let mut floods = Flood::merged(floods.filter(|flood| flood.count > 0.0).collect());
        for flood in &mut floods {
            self.address(&mut flood.message, spots);
        }
        floods
    }

    pub fn check_size(&self, span: Span, nodes: usize) -> Result<()> {
        let gaps = self.people.iter().flat_map(|person| self.profiles[person.profile].gaps).filter_map(|(_, gap)| gap);
        let gaps = gaps
            .chain(self.sensors.iter().map(|sensor| sensor.gap))
            .chain(self.periodic.iter().map(|periodic| periodic.period.seconds()));
        let fixed = self.listed.len() as f64 + self.bursts.iter().map(|burst| f64::from(burst.messages)).sum::<f64>();
        let messages = fixed + gaps.map(f64::recip).sum::<f64>() * (span.end() + span.margin).seconds();
        let limit = MAX_MESSAGES.min(MAX_MESSAGES_TIMES_NODES / nodes as f64);
        if messages > limit {
            let cause = format!(
                "a trial would have {messages:.0} messages, and the limit for {nodes} nodes is {limit:.0}; shorten the duration or lower the rates"
            );
            return Err(Error::BadInput(cause));
        }
        Ok(())
    }
}
