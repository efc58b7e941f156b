//! Meshtastic: managed flooding and next-hop routing, as its firmware did them on the way to 2.8.0 (July 2026).
//!
//! Messages have the payload that they have under MeshCore, behind Meshtastic's 16-byte header. Left out:
//! position and telemetry broadcasts, favourites and CLIENT_BASE, the ageing of next hops, MQTT, and two relays
//! whose ids end in the same byte. `docs/how-it-works/protocols.md` has the whole account.

mod history;
mod radio;
mod reliable;
mod router;

use std::collections::{BTreeMap, BTreeSet};

use self::history::History;
use self::radio::Radio;
use self::reliable::Pending;
use super::hosted::{INSPECT, Port, Stack};
use super::setup::{NodeRandom, Setup};
use crate::keyed::{Key, Purpose};
use crate::network::NodeIndex;
use crate::plan::MeshtasticRole;
use crate::sim::{Counter, MessageKind, NO_MESSAGE, Outcome, PacketKind, Reception, RouteEntry, Scenario, Tables};
use crate::units::Time;

const HEADER_BYTES: u8 = 16;
/// The port, the request's id, an empty routing message and the flags.
const ACK_BYTES: u8 = 13;
/// Assumed, for a user record with its names and public key.
const NODE_INFO_BYTES: u8 = 80;
const NODE_INFO_INTERVAL: Time = Time::from_seconds(3.0 * 3600.0);

const TRY_SEND: u32 = INSPECT - 1;
const RETRANSMIT: u32 = INSPECT - 2;
const NODE_INFO: u32 = INSPECT - 3;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Packet {
    /// Unique in the trial.
    id: u32,
    from: NodeIndex,
    /// `None` for everyone.
    to: Option<NodeIndex>,
    hop_limit: u8,
    hop_start: u8,
    wants_ack: bool,
    next_hop: Option<NodeIndex>,
    /// The packet that this one acknowledges.
    answers: Option<u32>,
    kind: PacketKind,
    payload_bytes: u8,
    message: u32,
    measured: bool,
}

impl Packet {
    fn identity(&self) -> Key {
        Key::default().with(self.id.into())
    }

    fn hops(&self) -> u8 {
        self.hop_start - self.hop_limit
    }

    fn bytes(&self) -> u8 {
        self.payload_bytes.saturating_add(HEADER_BYTES)
    }
}

struct Node {
    radio: Radio,
    history: History,
    pending: Vec<Pending>,
    /// When the one retransmission timer that still counts fires.
    retransmit_at: Time,
    /// By destination.
    next_hops: BTreeMap<NodeIndex, NodeIndex>,
}

/// This runs the Meshtastic firmware of every node in a trial.
pub struct Meshtastic<'a> {
    scenario: &'a Scenario,
    setup: &'a Setup,
    nodes: Vec<Node>,
    packets: u32,
    /// The messages whose senders have had their ACK.
    confirmed: BTreeSet<u32>,
}

impl<'a> Meshtastic<'a> {
    pub fn new(scenario: &'a Scenario, setup: &'a Setup) -> Self {
        Self { scenario, setup, nodes: Vec::new(), packets: 0, confirmed: BTreeSet::new() }
    }

    fn role(&self, node: NodeIndex) -> MeshtasticRole {
        self.setup.nodes[node].role
    }

    /// A broadcast with the usual hop limit.
    fn compose(
        &mut self,
        from: NodeIndex,
        kind: PacketKind,
        payload_bytes: u8,
        message: u32,
        measured: bool,
    ) -> Packet {
        self.packets += 1;
        let hop_limit = self.setup.routing.hop_limit;
        Packet {
            id: self.packets,
            from,
            to: None,
            hop_limit,
            hop_start: hop_limit,
            wants_ack: false,
            next_hop: None,
            answers: None,
            kind,
            payload_bytes,
            message,
            measured,
        }
    }

    /// A text, which the apps always ask to have acknowledged.
    fn send_text(&mut self, port: &mut dyn Port, from: NodeIndex, to: Option<NodeIndex>, index: u32) {
        let message = port.message(index);
        let kind = if to.is_some() { PacketKind::Text } else { PacketKind::Channel };
        let packet =
            Packet { to, wants_ack: true, ..self.compose(from, kind, message.payload_bytes, index, message.measured) };
        port.count_if(message.measured, from, Counter::Originated);
        self.send_own(port, packet);
    }

    fn send_node_info(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let now = port.now();
        let is_on = port.back_at(node) <= port.now();
        if is_on {
            let packet =
                self.compose(node, PacketKind::Hello, NODE_INFO_BYTES, NO_MESSAGE, port.measures(self.scenario.span));
            port.count_if(packet.measured, node, Counter::HelloSent);
            self.send_own(port, packet);
        }
        self.plan_node_info(port, node, now + NODE_INFO_INTERVAL);
    }

    fn plan_node_info(&self, port: &mut dyn Port, node: NodeIndex, at: Time) {
        if self.setup.sends_adverts && at < self.scenario.span.end() + self.scenario.span.margin {
            port.set_timer(node, at, NODE_INFO);
        }
    }
}

impl Stack for Meshtastic<'_> {
    fn start(&mut self, port: &mut dyn Port, trial: Key) {
        self.nodes.clear();
        self.confirmed.clear();
        self.packets = 0;
        for node in NodeIndex::all(self.scenario.node_count()) {
            let mut random = NodeRandom::new(trial, self.scenario.node_key(node.index()), Purpose::Backoff);
            self.plan_node_info(port, node, random.up_to(NODE_INFO_INTERVAL));
            let radio = Radio::new(random, self.setup.first_budget(self.scenario, node));
            self.nodes.push(Node {
                radio,
                history: History::default(),
                pending: Vec::new(),
                retransmit_at: Time::NEVER,
                next_hops: BTreeMap::new(),
            });
        }
    }

    fn on_message(&mut self, port: &mut dyn Port, index: u32) {
        let message = port.message(index);
        match message.kind {
            MessageKind::Channel => self.send_text(port, message.from, None, index),
            MessageKind::Direct { to } | MessageKind::Alert { to, .. } | MessageKind::RoomPost { room: to, .. } => {
                self.send_text(port, message.from, Some(to), index)
            }
            MessageKind::Request => {
                let packet =
                    self.compose(message.from, PacketKind::Request, message.payload_bytes, index, message.measured);
                self.send_own(port, packet);
            }
            _ => {}
        }
    }

    fn on_frame(&mut self, port: &mut dyn Port, sender: NodeIndex, reception: Reception) -> Outcome {
        let node = reception.listener;
        let Some(packet) = self.nodes[sender].radio.sending else { return Outcome::Bystander };
        let timing = &self.scenario.radios[node].timing;
        let airtime = self.scenario.radios[sender].timing.airtime[usize::from(packet.bytes())];
        let snr_db = timing.modem.snr_floor().0 as f32 + 10.0 * libm::log10f(reception.power);
        self.nodes[node].radio.count_airtime(port.now(), airtime);
        for pending in &mut self.nodes[node].pending {
            pending.due += airtime;
        }
        let outcome = self.receive(port, node, router::Heard { packet, relay: sender, snr_db });
        self.set_transmit_delay(port, node);
        outcome
    }

    fn on_sent(&mut self, port: &mut dyn Port, node: NodeIndex) {
        self.set_transmit_delay(port, node);
    }

    fn on_timer(&mut self, port: &mut dyn Port, node: NodeIndex, token: u32) {
        match token {
            _ if port.now() > self.scenario.span.stop() => {}
            TRY_SEND => self.try_send(port, node),
            RETRANSMIT => self.retransmit(port, node),
            _ => self.send_node_info(port, node),
        }
    }

    fn on_power_loss(&mut self, _: &mut dyn Port, node: NodeIndex) {
        // Next hops survive: the node database is kept in flash.
        let state = &mut self.nodes[node];
        state.radio.switch_off();
        state.history = History::default();
        state.pending = Vec::new();
    }

    fn tables(&self, _: Time) -> Vec<Tables> {
        let entry = |(&destination, &next_hop)| RouteEntry { destination, next_hop, ..RouteEntry::default() };
        self.nodes
            .iter()
            .map(|node| Tables { routes: node.next_hops.iter().map(entry).collect(), sets: Vec::new() })
            .collect()
    }
}
