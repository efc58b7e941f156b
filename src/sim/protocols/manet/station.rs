//! One node's part of the link layer: its queue, its one timer, and a backoff that stops while others send.

use std::collections::VecDeque;

use super::link::{Contention, LinkLayer};
use super::packet::Packet;
use crate::network::NodeIndex;
use crate::plan::Access;
use crate::sim::protocols::hosted::{INSPECT, Port};
use crate::sim::protocols::meshcore::Budget;
use crate::sim::protocols::setup::NodeRandom;
use crate::units::Time;

pub const WAKE: u32 = INSPECT - 1;

/// This is a packet in a node's transmit queue.
#[derive(Clone)]
pub struct Outgoing<H> {
    pub next_hop: NodeIndex,
    pub packet: Packet<H>,
    pub bytes: usize,
    pub airtime: Time,
}

/// This is how far the link layer has got with its current packet.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Idle,
    Contending,
    Sending,
    AwaitingAck,
}

/// This says what a node is transmitting.
#[derive(Clone, Copy, PartialEq)]
pub enum OnAir {
    Nothing,
    Packet,
    Ack { to: NodeIndex },
}

/// This is a link-layer ACK that a node is about to send.
pub struct OwedAck {
    pub to: NodeIndex,
    pub message: u32,
    pub measured: bool,
}

/// A station is the link layer's state at one node.
pub struct Station<H> {
    pub queue: VecDeque<Outgoing<H>>,
    pub current: Option<Outgoing<H>>,
    pub phase: Phase,
    pub on_air: OnAir,
    pub tries: u8,
    pub busy_assessments: u8,
    /// Whether the next hop has the current packet already, which it would tell by the sequence number.
    pub is_taken: bool,
    pub measured: bool,
    pub owed_ack: Option<OwedAck>,
    /// When the channel is free, as far as it knows.
    pub idle_from: Time,
    /// When the backoff began to count, and when it runs out.
    pub counting_from: Time,
    pub wake_at: Time,
    /// When the one timer that still counts fires.
    pub armed_at: Time,
    /// The end of its TDMA slot.
    pub slot_end: Time,
    pub budget: Budget,
    pub random: NodeRandom,
}

impl<H> Station<H> {
    pub fn new(random: NodeRandom, budget: Budget) -> Self {
        Self {
            queue: VecDeque::new(),
            current: None,
            phase: Phase::Idle,
            on_air: OnAir::Nothing,
            tries: 0,
            busy_assessments: 0,
            is_taken: false,
            measured: false,
            owed_ack: None,
            idle_from: Time::ZERO,
            counting_from: Time::ZERO,
            wake_at: Time::NEVER,
            armed_at: Time::NEVER,
            slot_end: Time::ZERO,
            budget,
            random,
        }
    }

    pub fn wake(&mut self, port: &mut dyn Port, node: NodeIndex, at: Time) {
        self.wake_at = at;
        if at < self.armed_at {
            self.armed_at = at;
            port.set_timer(node, at, WAKE);
        }
    }

    /// The channel is taken from `now` to `until`. That can only put the wake off, so the timer stands.
    pub fn defer(&mut self, link: &LinkLayer, now: Time, until: Time) {
        self.idle_from = self.idle_from.max(until);
        let resumes = self.idle_from + link.idle_gap;
        // A backoff that ends within this slot cannot be stopped, and that is how frames collide.
        let is_stoppable = self.wake_at >= now + link.backoff_slot && resumes > self.counting_from;
        if link.contention == Contention::Freeze
            && link.access == Access::Csma
            && self.phase == Phase::Contending
            && is_stoppable
        {
            let slots_left = (self.wake_at - now.max(self.counting_from)).0.div_ceil(link.backoff_slot.0);
            self.counting_from = resumes;
            self.wake_at = resumes + link.backoff_slot * slots_left;
        }
    }
}
