//! MeshCore: flooding, source routing and the exchanges of its chat app, as firmware 1.17.1 does them.
//!
//! Packets have no bytes here, only their sizes and identities. Left out: traces, logins and remote
//! commands, and the one chance in 65,536 that a foreign region's code matches.
//! `docs/how-it-works/simulation.md` has the whole account.

mod bridge;
mod budget;
mod direct;
mod dispatcher;
mod exchange;
mod flood;
mod packet;
mod routes;
mod seen;
mod setup;

use std::sync::Arc;

pub use bridge::Bridges;
pub use setup::Setup;

use self::bridge::Crossings;
pub use self::budget::{Budget, DutyLimit};
use self::dispatcher::{Held, Node};
use self::exchange::Exchange;
use self::packet::{Frame, Hop, Packet, Priority};
use self::routes::Routes;
use super::{Medium, Protocol};
use crate::keyed::Key;
use crate::meshcore::delays;
use crate::network::NodeIndex;
use crate::plan::BridgeSource;
use crate::sim::{MessageKind, Outcome, PacketKind, Reception, Scenario};
use crate::units::Time;

/// Timer tokens. Those in between are exchanges; sending comes last, after all that may queue a packet.
const RELEASE_HELD: u32 = 0;
const FROM_BRIDGE: u32 = u32::MAX - 1;
const TRY_SEND: u32 = u32::MAX;
/// Radios report no better than about this.
const REPORTED_SNR_CEILING_DB: f32 = 12.0;

/// This runs the MeshCore firmware of every node in a trial.
pub struct MeshCore<'a> {
    scenario: &'a Scenario,
    setup: &'a Setup,
    nodes: Vec<Node>,
    packets: Vec<Packet>,
    /// Every flood's path, as a tree of the relays that it passed.
    hops: Vec<Hop>,
    routes: Routes,
    exchanges: Vec<Exchange>,
    crossings: Crossings,
}

impl<'a> MeshCore<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let setup = &scenario.meshcore;
        Self {
            scenario,
            setup,
            nodes: setup.nodes.iter().map(Node::new).collect(),
            packets: Vec::new(),
            hops: Vec::new(),
            routes: Routes::new(scenario),
            exchanges: Vec::new(),
            crossings: Crossings::new(&scenario.bridges),
        }
    }

    /// How long a flood waits before it is looked at.
    #[inline(never)]
    fn hold_time(&self, frame: &Frame, reception: Reception) -> Time {
        let config = &self.setup.nodes[reception.listener];
        let bytes = frame.bytes();
        let snr = config.snr_floor_db + 10.0 * libm::log10f(reception.power);
        // The radio reports in quarters of a dB, in one byte that starts from -32 dB.
        let quarters = (snr * 4.0 + 128.5) as u8;
        let reported = (f32::from(quarters) / 4.0 - 32.0).min(REPORTED_SNR_CEILING_DB);
        let score = delays::score(config.scoring_sf, reported, bytes);
        Time::from_millis(delays::rx_delay_ms(config.rx_delay, score, config.airtime_ms(bytes)).into())
    }

    fn release_held(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        let state = &mut self.nodes[node];
        // A power loss may have emptied the list since the timer was set.
        let Some(index) = state.held.iter().position(|held| held.due <= medium.now()) else { return };
        let Held { frame, reception, .. } = state.held.remove(index);
        state.free_slots += 1;
        let outcome = self.handle_flood(medium, &frame, reception);
        medium.record(reception, outcome);
    }
}

impl Protocol for MeshCore<'_> {
    type Frame = Frame;

    fn reset(&mut self) {
        for (node, config) in self.nodes.iter_mut().zip(&self.setup.nodes) {
            node.boot(config);
        }
        for &node in &self.scenario.duty_bound {
            self.nodes[node].budget = Budget::empty(&self.setup.nodes[node].duty_limit);
        }
        self.packets.clear();
        self.hops.clear();
        self.routes.clear();
        self.exchanges.clear();
        self.crossings.clear();
    }

    fn start(&mut self, medium: &mut impl Medium, _trial: Key) {
        self.routes.mesh = Arc::clone(medium.mesh());
    }

    fn on_message(&mut self, medium: &mut impl Medium, index: u32) {
        let message = *medium.message(index);
        let (kind, priority) = match message.kind {
            MessageKind::Channel => (PacketKind::Channel, Priority::OWN_FLOOD),
            MessageKind::Request => (PacketKind::Request, Priority::OWN_FLOOD),
            MessageKind::FloodAdvert => (PacketKind::Advert, Priority::OWN_ADVERT),
            MessageKind::LocalAdvert => (PacketKind::Advert, Priority::DIRECT),
            _ => return self.open_exchange(medium, index),
        };
        let packet = Packet { key: message.key, message: index, measured: message.measured, ..Packet::default() };
        let bare = self.create(packet, kind, message.payload_bytes.into());
        let frame = match message.kind {
            MessageKind::LocalAdvert => bare.along(Default::default()),
            _ => bare.flooded(message.hash_size, message.region),
        };
        self.send_own(medium, message.from, frame, priority, Time::ZERO);
    }

    #[inline(always)]
    fn frame_of(&self, sender: NodeIndex) -> Frame {
        self.nodes[sender].sending
    }

    #[inline(always)]
    fn is_plain_duplicate(&self, frame: &Frame, listener: NodeIndex) -> bool {
        let state = &self.nodes[listener];
        !frame.is_routed & !state.holds_floods & (state.free_slots > 0) & state.seen.is_newest(frame.packet)
    }

    #[inline(always)]
    fn on_frame(&mut self, medium: &mut impl Medium, frame: &Frame, reception: Reception) {
        let listener = reception.listener;
        let config = &self.setup.nodes[listener];
        if !self.scenario.bridges.is_empty() && self.nodes[listener].free_slots > 0 {
            self.export(medium, reception.listener, *frame, BridgeSource::Received);
        }
        let outcome = if self.nodes[listener].free_slots == 0 {
            Outcome::PoolFull
        } else if frame.hash_size > config.max_hash_size {
            Outcome::OldFirmware
        } else if frame.is_routed {
            self.handle_routed(medium, frame, reception.listener)
        } else {
            let hold = if config.rx_delay > 0.0 { self.hold_time(frame, reception) } else { Time::ZERO };
            if hold > Time::ZERO {
                let state = &mut self.nodes[listener];
                let due = medium.now() + hold;
                state.free_slots -= 1;
                state.held.push(Held { frame: *frame, reception, due });
                return medium.set_timer(reception.listener, due, RELEASE_HELD);
            }
            self.handle_flood(medium, frame, reception)
        };
        medium.record(reception, outcome);
    }

    #[inline(always)]
    fn on_sent(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        if !self.scenario.bridges.is_empty() && self.nodes[node].holds_sent_slot {
            self.export(medium, node, self.nodes[node].sending, BridgeSource::Sent);
        }
        self.finish_sending(medium, node);
    }

    #[inline(always)]
    fn on_timer(&mut self, medium: &mut impl Medium, node: NodeIndex, token: u32) {
        match token {
            TRY_SEND => self.try_send(medium, node),
            RELEASE_HELD => self.release_held(medium, node),
            FROM_BRIDGE => self.import(medium, node),
            exchange => self.attempt(medium, exchange - 1),
        }
    }

    fn on_power_loss(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        let state = &mut self.nodes[node];
        for held in &state.held {
            medium.record(held.reception, Outcome::NodeDown);
        }
        self.crossings.reboot(&self.scenario.bridges, node);
        // Routes survive: they are kept in flash.
        state.boot(&self.setup.nodes[node]);
        for exchange in self.exchanges.iter_mut().filter(|exchange| exchange.from == node) {
            exchange.is_open = false;
        }
    }
}
