//! What is sent in a trial, and for whom it is meant.
//!
//! People and sensors send at random (Poisson) times, adverts and background frames run on timers,
//! and listed messages are the same in every trial. Each message's key comes from its sender and
//! its number in that sender's sequence, so other senders never disturb it.

mod build;
mod generate;

use super::Span;
use crate::error::{Error, Result};
use crate::keyed::{Key, Purpose};
use crate::units::Time;

const MESSAGE_LIMIT: f64 = 2e6;
/// A trial keeps a bit for each message and node.
const MESSAGES_TIMES_NODES_LIMIT: f64 = 4e9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message {
    pub at: Time,
    pub from: u32,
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MessageKind {
    Channel,
    Direct {
        to: u32,
    },
    RoomPost {
        room: u32,
        text_bytes: u8,
    },
    Alert {
        to: u32,
        urgent: bool,
    },
    FloodAdvert,
    LocalAdvert,
    /// A flood that is nobody's message: a login, a request or a reply.
    Request,
    Background,
}

#[derive(Clone, Default)]
pub struct Traffic {
    people: Vec<Person>,
    /// The nodes that people use, with their keys.
    devices: Vec<(u32, Key)>,
    /// Room server and client, in that order.
    clients: Vec<(u32, u32)>,
    sensors: Vec<Sensor>,
    timers: Vec<Timer>,
    bursts: Vec<Burst>,
    /// With times from the start of the measured span, and keys that lack the trial's.
    listed: Vec<Message>,
    /// Who may send a listed channel message, with their keys, if they are drawn afresh in each trial.
    redrawn_senders: Option<Vec<(u32, Key)>>,
    /// The plan's habits first, then each group's.
    habits: Vec<Habits>,
    /// The regions that traffic is scoped to; a region's number is one more than its place here.
    regions: Vec<String>,
    region_sizes: Vec<u32>,
    nodes: Vec<NodeTraffic>,
}

#[derive(Clone, Copy)]
struct NodeTraffic {
    /// A bit for each region that it is a member of; bit 0 for every node of the plan.
    membership: u128,
    hash_size: u8,
    region: u8,
    /// The region that it keeps some channel messages to, and their share.
    home: u8,
    local_share: f32,
    name_bytes: u8,
}

#[derive(Clone)]
struct Habits {
    /// The mean time between one person's messages of each kind, if any are sent.
    gaps: [(Purpose, Option<f64>); 4],
    text_bytes: u8,
    request_bytes: u8,
    known_routes: f64,
}

#[derive(Clone)]
struct Person {
    node: u32,
    key: Key,
    habits: usize,
    room: Option<u32>,
}

#[derive(Clone)]
struct Sensor {
    node: u32,
    key: Key,
    gap: f64,
    urgent: bool,
}

/// A message that recurs.
#[derive(Clone)]
struct Timer {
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
    /// Only people with these habits send them.
    habits: Option<usize>,
}

pub struct ChannelSender {
    pub node: u32,
    pub region: u8,
    /// How many it is expected to send in a trial.
    pub messages: f64,
}

impl Traffic {
    #[inline(always)]
    pub fn is_member(&self, node: u32, region: u8) -> bool {
        self.nodes[node as usize].membership >> (region % 128) & 1 == 1
    }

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
    pub fn flood_style(&self, node: u32) -> (u8, u8) {
        (self.nodes[node as usize].hash_size, self.nodes[node as usize].region)
    }

    pub fn clients(&self, room: u32) -> impl Iterator<Item = u32> {
        let first = self.clients.partition_point(|pair| pair.0 < room);
        self.clients[first..].iter().take_while(move |pair| pair.0 == room).map(|pair| pair.1)
    }

    /// How many nodes a message is meant for. That is a matter of intent, never of reach.
    pub fn audience(&self, message: &Message) -> u32 {
        match message.kind {
            MessageKind::Channel => {
                self.region_sizes[usize::from(message.region)] - u32::from(self.is_member(message.from, message.region))
            }
            MessageKind::Direct { .. } | MessageKind::Alert { .. } => 1,
            // The room and its other clients.
            MessageKind::RoomPost { room, .. } => self.clients(room).count() as u32,
            MessageKind::FloodAdvert | MessageKind::LocalAdvert | MessageKind::Request | MessageKind::Background => 0,
        }
    }

    /// Calls `visit` with each of the nodes that [`Self::audience`] counts.
    pub fn each_in_audience(&self, message: &Message, visit: impl FnMut(u32)) {
        let is_other = |node: &u32| *node != message.from;
        match message.kind {
            MessageKind::Channel => (0..self.nodes.len() as u32)
                .filter(|node| is_other(node) && self.is_member(*node, message.region))
                .for_each(visit),
            MessageKind::Direct { to } | MessageKind::Alert { to, .. } => [to].into_iter().for_each(visit),
            MessageKind::RoomPost { room, .. } => self.clients(room).filter(is_other).chain([room]).for_each(visit),
            MessageKind::FloodAdvert | MessageKind::LocalAdvert | MessageKind::Request | MessageKind::Background => {}
        }
    }

    /// In order of region.
    pub fn channel_senders(&self, span: Span) -> Vec<ChannelSender> {
        let by_habit = self.people.iter().filter_map(|person| {
            let messages = span.duration.seconds() / self.habits[person.habits].gaps[0].1?;
            Some(ChannelSender { node: person.node, region: self.nodes[person.node as usize].region, messages })
        });
        let listed =
            self.listed.iter().filter(|message| message.kind == MessageKind::Channel && message.at < span.duration);
        let mut senders: Vec<_> = listed
            .map(|message| ChannelSender { node: message.from, region: message.region, messages: 1.0 })
            .chain(by_habit)
            .flat_map(|sender| {
                let node = &self.nodes[sender.node as usize];
                let local =
                    if sender.region == node.region { sender.messages * f64::from(node.local_share) } else { 0.0 };
                [
                    ChannelSender { messages: sender.messages - local, ..sender },
                    ChannelSender { region: node.home, messages: local, ..sender },
                ]
            })
            .filter(|sender| sender.messages > 0.0)
            .collect();
        senders.sort_by_key(|sender| (sender.region, sender.node));
        senders.dedup_by(|next, kept| {
            let is_same = (next.region, next.node) == (kept.region, kept.node);
            kept.messages += if is_same { next.messages } else { 0.0 };
            is_same
        });
        senders
    }

    pub fn check_size(&self, span: Span, nodes: usize) -> Result<()> {
        let gaps = self.people.iter().flat_map(|person| self.habits[person.habits].gaps).filter_map(|(_, gap)| gap);
        let gaps = gaps
            .chain(self.sensors.iter().map(|sensor| sensor.gap))
            .chain(self.timers.iter().map(|timer| timer.period.seconds()));
        let fixed = self.listed.len() as f64 + self.bursts.iter().map(|burst| f64::from(burst.messages)).sum::<f64>();
        let messages = fixed + gaps.map(f64::recip).sum::<f64>() * (span.end() + span.margin).seconds();
        let limit = MESSAGE_LIMIT.min(MESSAGES_TIMES_NODES_LIMIT / nodes as f64);
        if messages > limit {
            let cause = format!(
                "a trial would have {messages:.0} messages, and the limit for {nodes} nodes is {limit:.0}; shorten duration_s or lower the rates"
            );
            return Err(Error::BadInput(cause));
        }
        Ok(())
    }
}
