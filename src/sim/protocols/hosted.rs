//! Joins every protocol but MeshCore to the engine through two object-safe traits.
//!
//! A virtual call costs them little, and the engine is then compiled twice for each recorder, not seven times.

use super::{Medium, Protocol, manet, meshtastic};
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::plan;
use crate::sim::adjacency::Edge;
use crate::sim::channel::Sensing;
use crate::sim::{
    Content, Counter, Dispatch, Message, Note, Outcome, Reception, Recorder, RoutingLog, Scenario, Span, Tables,
};
use crate::units::Time;

/// A [`Stack`]'s own timer tokens are below this.
pub const INSPECT: u32 = u32::MAX;

/// A port is the [`Medium`] and its recorder, as a [`Stack`] sees them.
pub trait Port {
    fn now(&self) -> Time;
    fn message(&self, index: u32) -> Message;
    fn set_timer(&mut self, node: NodeIndex, at: Time, token: u32);
    fn can_send(&self, node: NodeIndex) -> bool;
    fn back_at(&self, node: NodeIndex) -> Time;
    /// Counts any decodable frame on air, as a scan for activity does.
    fn busy_until(&mut self, node: NodeIndex) -> Time;
    fn audible_at(&self, sender: NodeIndex) -> &[Edge];
    fn transmit(&mut self, sender: NodeIndex, packet: Key, measured: bool, content: Content, airtime: Time) -> Time;
    fn delivered(&mut self, message: u32, node: NodeIndex);
    fn confirmed(&mut self, message: u32);
    fn log(&mut self) -> Option<&mut RoutingLog>;
    /// `note` is called only for a recorder that wants it.
    fn note(&mut self, node: NodeIndex, note: &dyn Fn() -> Note);

    /// Whether a packet that serves no message, and starts now, is measured.
    fn measures(&mut self, span: Span) -> bool {
        span.measures(self.now()) || self.log().is_some_and(|log| log.measures_all)
    }

    fn count_if(&mut self, measured: bool, node: NodeIndex, counter: Counter) {
        if let Some(log) = self.log().filter(|_| measured) {
            log.add(node, counter);
        }
    }
}

impl<M: Medium> Port for M {
    fn now(&self) -> Time {
        Medium::now(self)
    }

    fn message(&self, index: u32) -> Message {
        *Medium::message(self, index)
    }

    fn set_timer(&mut self, node: NodeIndex, at: Time, token: u32) {
        Medium::set_timer(self, node, at, token);
    }

    fn can_send(&self, node: NodeIndex) -> bool {
        Medium::can_send(self, node)
    }

    fn back_at(&self, node: NodeIndex) -> Time {
        Medium::back_at(self, node)
    }

    fn busy_until(&mut self, node: NodeIndex) -> Time {
        Medium::busy_until(self, node, Sensing { activity_scan: true, energy: f32::INFINITY })
    }

    fn audible_at(&self, sender: NodeIndex) -> &[Edge] {
        Medium::audible_at(self, sender)
    }

    fn transmit(&mut self, sender: NodeIndex, packet: Key, measured: bool, content: Content, airtime: Time) -> Time {
        self.transmit_for(sender, packet, measured, content, airtime)
    }

    fn delivered(&mut self, message: u32, node: NodeIndex) {
        if Medium::message(self, message).measured {
            let now = Medium::now(self);
            self.recorder().delivered(message, node, now);
        }
    }

    fn confirmed(&mut self, message: u32) {
        if Medium::message(self, message).measured {
            let now = Medium::now(self);
            self.recorder().confirmed(message, now);
        }
    }

    fn note(&mut self, node: NodeIndex, note: &dyn Fn() -> Note) {
        let now = Medium::now(self);
        self.recorder().note(node, now, &note);
    }

    fn log(&mut self) -> Option<&mut RoutingLog> {
        self.recorder().routing_log()
    }
}

/// The note of a frame that is about to go, with this many packets behind it.
pub fn dispatched(packet: Key, addressee: Option<NodeIndex>, depth: usize, budget: Option<f32>) -> Note {
    Note::Dispatched(Dispatch {
        packet,
        addressee,
        path: Vec::new(),
        hash_size: 0,
        region: 0,
        payload_bytes: 0,
        depth,
        budget,
    })
}

/// A protocol stack is the software of every node in a trial. It transmits only from its timers.
pub trait Stack: Send {
    fn start(&mut self, port: &mut dyn Port, trial: Key);
    fn on_message(&mut self, port: &mut dyn Port, index: u32);
    /// A listener decoded what `sender` has just finished.
    fn on_frame(&mut self, port: &mut dyn Port, sender: NodeIndex, reception: Reception) -> Outcome;
    fn on_sent(&mut self, port: &mut dyn Port, node: NodeIndex);
    fn on_timer(&mut self, port: &mut dyn Port, node: NodeIndex, token: u32);
    fn on_power_loss(&mut self, port: &mut dyn Port, node: NodeIndex);
    /// Of every node. Looking changes nothing.
    fn tables(&self, now: Time) -> Vec<Tables>;
}

/// This adapter lets the engine run a [`Stack`] as its [`Protocol`].
pub struct Hosted<'a>(Box<dyn Stack + 'a>);

impl<'a> Hosted<'a> {
    /// `None` for MeshCore.
    pub fn new(scenario: &'a Scenario) -> Option<Self> {
        let setup = scenario.hosted.as_deref()?;
        Some(Self(match setup.protocol {
            plan::Protocol::Meshtastic => Box::new(meshtastic::Meshtastic::new(scenario, setup)),
            _ => manet::stack(scenario, setup),
        }))
    }
}

impl Protocol for Hosted<'_> {
    /// The sender.
    type Frame = NodeIndex;

    fn reset(&mut self) {}

    fn start(&mut self, medium: &mut impl Medium, trial: Key) {
        for at in medium.log().map(|log| log.inspections.clone()).unwrap_or_default() {
            Medium::set_timer(medium, NodeIndex::default(), at, INSPECT);
        }
        self.0.start(medium, trial);
    }

    fn on_message(&mut self, medium: &mut impl Medium, index: u32) {
        self.0.on_message(medium, index);
    }

    fn frame_of(&self, sender: NodeIndex) -> NodeIndex {
        sender
    }

    fn is_plain_duplicate(&self, _: &NodeIndex, _: NodeIndex) -> bool {
        false
    }

    fn on_frame(&mut self, medium: &mut impl Medium, sender: &NodeIndex, reception: Reception) {
        let outcome = self.0.on_frame(medium, *sender, reception);
        medium.record(reception, outcome);
    }

    fn on_sent(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        self.0.on_sent(medium, node);
    }

    fn on_timer(&mut self, medium: &mut impl Medium, node: NodeIndex, token: u32) {
        if token != INSPECT {
            return self.0.on_timer(medium, node, token);
        }
        let tables = self.0.tables(Medium::now(medium));
        if let Some(log) = medium.log() {
            log.tables.push(tables);
        }
    }

    fn on_power_loss(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        self.0.on_power_loss(medium, node);
    }
}
