//! The balancer's outputs: a queue for each destination, all under one forwarding budget.
//!
//! The oldest packet among the outputs whose wire is free goes next, so a busy wire holds up no other.
//! Idle time earns no credit.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::event_queue::Step;
use super::tally::Hop;
use super::trial::Trial;
use crate::sim::wire::{Line, Wire};
use crate::units::Time;

/// These are the balancer's outputs. Those to the servers come first, and those to the clients follow.
#[derive(Default)]
pub struct Outputs {
    pub all: Vec<Output>,
    /// The outputs that lack only the budget, by the age of their first packet.
    ready: BinaryHeap<Reverse<(u64, u32)>>,
    admitted: u64,
    next_grant: Time,
    blocked_since: Option<Time>,
    waited: Time,
}

/// An output is the balancer's queue and wire to one server or client.
#[derive(Clone, Default)]
pub struct Output {
    pub line: Line,
    /// Each packet with its number in the order of admission.
    pub queue: VecDeque<(u64, u32)>,
}

impl Outputs {
    /// How long some output has been ready and without the budget.
    pub fn budget_wait(&self, now: Time) -> Time {
        self.waited + self.blocked_since.map_or(Time::ZERO, |since| now - since)
    }
}

impl<'a> Trial<'a> {
    #[inline(always)]
    fn wire_of(&self, output: u32) -> &'a Wire {
        let servers = &self.service.servers;
        match servers.get(output as usize) {
            Some(server) => &server.down,
            None => &self.kind_of(output - servers.len() as u32).down,
        }
    }

    #[inline(always)]
    pub(super) fn forward(&mut self, index: u32, packet: u32) {
        let now = self.event_queue.now;
        let wire = self.wire_of(index);
        let outputs = &mut self.outputs;
        let output = &mut outputs.all[index as usize];
        let is_first = output.queue.is_empty();
        let is_wire_free = output.line.free_at <= now;
        if is_first && is_wire_free && outputs.next_grant <= now && outputs.ready.is_empty() {
            return self.transmit(index, wire, packet);
        }
        if wire.slots.is_some_and(|slots| output.queue.len() >= slots as usize) {
            output.line.counts.dropped += 1;
            return self.event_queue.discard(packet);
        }
        outputs.admitted += 1;
        output.queue.push_back((outputs.admitted, packet));
        if is_first && is_wire_free {
            self.make_ready(index);
        } else if is_first {
            self.event_queue.schedule(output.line.free_at, Step::OutputFree, index, 0);
        }
    }

    /// The output's wire is free, and it has a packet.
    pub(super) fn make_ready(&mut self, index: u32) {
        let outputs = &mut self.outputs;
        outputs.ready.push(Reverse((outputs.all[index as usize].queue[0].0, index)));
        if outputs.blocked_since.is_none() {
            self.grant();
        }
    }

    /// Starts the oldest ready packet if the budget allows, and sets the one wake-up if others are left.
    pub(super) fn grant(&mut self) {
        let now = self.event_queue.now;
        self.outputs.waited = self.outputs.budget_wait(now);
        if self.outputs.next_grant <= now
            && let Some(Reverse((_, index))) = self.outputs.ready.pop()
            && let Some((_, packet)) = self.outputs.all[index as usize].queue.pop_front()
        {
            self.transmit(index, self.wire_of(index), packet);
            let output = &self.outputs.all[index as usize];
            if !output.queue.is_empty() {
                self.event_queue.schedule(output.line.free_at, Step::OutputFree, index, 0);
            }
        }
        self.outputs.blocked_since = (!self.outputs.ready.is_empty()).then_some(now);
        if self.outputs.blocked_since.is_some() {
            self.event_queue.schedule(self.outputs.next_grant, Step::BudgetFree, 0, 0);
        }
    }

    #[inline(always)]
    fn transmit(&mut self, output: u32, wire: &Wire, index: u32) {
        let now = self.event_queue.now;
        let packet = &self.event_queue.packets[index as usize];
        let (step, hop) =
            if packet.kind.is_reply() { (Step::AtClient, Hop::ToClients) } else { (Step::AtServer, Hop::ToServers) };
        if let Some(rate) = self.service.forwarding {
            self.outputs.next_grant = now + rate.time_for(packet.bytes);
        }
        self.meters.balancer.sent += u64::from(packet.bytes);
        let key = || self.connections[packet.client as usize].identity.draw(packet, hop);
        let arrival = self.outputs.all[output as usize].line.carry(wire, now, packet.bytes, key);
        self.event_queue.pass(index, arrival, step);
    }
}
