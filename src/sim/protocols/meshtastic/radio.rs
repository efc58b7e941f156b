//! The transmit queue and its contention window.

use super::{Meshtastic, Packet, TRY_SEND};
use crate::network::NodeIndex;
use crate::plan::MeshtasticRole;
use crate::sim::protocols::hosted::{Port, dispatched};
use crate::sim::protocols::meshcore::Budget;
use crate::sim::protocols::setup::NodeRandom;
use crate::sim::{Content, Counter, Note, PacketKind};
use crate::units::Time;

const QUEUE_PACKETS: usize = 16;
/// The contention window holds two to the power of its size in slots.
const SMALLEST_WINDOW: u64 = 3;
const LARGEST_WINDOW: u64 = 8;
const PROCESSING_TIME: Time = Time::from_millis(4500);
/// The channel's use is kept for six of these.
const USE_PERIOD: Time = Time::from_millis(10_000);

#[derive(Clone, Copy)]
pub struct Queued {
    pub packet: Packet,
    /// At which it was heard; `None` for a packet that starts here.
    snr_db: Option<f32>,
    /// Set once it has been put off to the late window.
    not_before: Option<Time>,
}

pub struct Radio {
    pub queue: Vec<Queued>,
    /// The frame on air, or the last one.
    pub sending: Option<Packet>,
    timer: Option<Time>,
    /// The number and the airtime of each recent period.
    periods: [(u64, Time); 6],
    budget: Budget,
    random: NodeRandom,
}

/// A strong signal means a near sender, so its relay waits longer and lets a far one go first.
fn window_for(snr_db: f32) -> u64 {
    let above_least = (snr_db.clamp(-20.0, 10.0) as i64 + 20) as u64;
    SMALLEST_WINDOW + above_least * (LARGEST_WINDOW - SMALLEST_WINDOW) / 30
}

fn latest_slot(snr_db: f32) -> u64 {
    2 * LARGEST_WINDOW + (1 << window_for(snr_db))
}

/// Two and a half symbols to scan for activity, and 7.6 ms to turn round.
fn slot_time(symbol: Time) -> Time {
    Time::from_millis((Time(symbol.0 * 5 / 2) + Time::from_micros(7600)).millis())
}

impl Radio {
    pub fn new(random: NodeRandom, budget: Budget) -> Self {
        Self { queue: Vec::new(), sending: None, timer: None, periods: Default::default(), budget, random }
    }

    pub fn switch_off(&mut self) {
        *self = Self { sending: self.sending, ..Self::new(self.random, Budget::FULL) };
    }

    pub fn count_airtime(&mut self, now: Time, airtime: Time) {
        let number = now.0 / USE_PERIOD.0;
        let period = &mut self.periods[number as usize % 6];
        *period = (number, if period.0 == number { period.1 + airtime } else { airtime });
    }

    /// For the node's own packets, the window grows with the channel's use in the last minute.
    fn own_window(&self, now: Time) -> u64 {
        let used: u64 =
            self.periods.iter().filter(|period| period.0 + 6 > now.0 / USE_PERIOD.0).map(|period| period.1.0).sum();
        SMALLEST_WINDOW + (100 * used / (6 * USE_PERIOD.0)).min(100) * (LARGEST_WINDOW - SMALLEST_WINDOW) / 100
    }

    pub fn is_queued(&self, id: u32) -> bool {
        self.queue.iter().any(|queued| queued.packet.id == id)
    }

    /// Takes back a packet that has not gone yet, and says whether there was one.
    pub fn cancel(&mut self, is_unwanted: impl Fn(&Packet) -> bool) -> bool {
        self.queue.iter().position(|queued| is_unwanted(&queued.packet)).map(|index| self.queue.remove(index)).is_some()
    }

    /// Late packets go last, ACKs first, and relays before the node's own.
    fn sort(&mut self, node: NodeIndex) {
        self.queue.sort_by_key(|queued| {
            (queued.not_before.is_some(), queued.packet.kind != PacketKind::Ack, queued.packet.from == node)
        });
    }
}

impl Meshtastic<'_> {
    fn slot(&self, node: NodeIndex) -> Time {
        slot_time(self.scenario.radios[node].timing.symbol)
    }

    pub(super) fn airtime(&self, node: NodeIndex, packet: &Packet) -> Time {
        self.scenario.radios[node].timing.airtime[usize::from(packet.bytes())]
    }

    /// Long enough for the packet to be relayed and for that to be heard.
    pub(super) fn retransmission_wait(&self, node: NodeIndex, packet: &Packet, now: Time) -> Time {
        let slots = (1 << self.nodes[node].radio.own_window(now))
            + 2 * LARGEST_WINDOW
            + (1 << SMALLEST_WINDOW.midpoint(LARGEST_WINDOW));
        self.airtime(node, packet) * 2 + self.slot(node) * slots + PROCESSING_TIME
    }

    /// A node that is over its duty limit, or whose queue is full, drops the packet.
    pub(super) fn enqueue(&mut self, port: &mut dyn Port, node: NodeIndex, packet: Packet, snr_db: Option<f32>) {
        let state = &mut self.nodes[node];
        state.history.enter(&packet, node, node);
        let is_spent = self.setup.nodes[node]
            .duty_limit
            .is_some_and(|duty_limit| state.radio.budget.ready_at(&duty_limit) > port.now());
        let mut dropped = is_spent.then_some(packet);
        if !is_spent {
            state.radio.queue.push(Queued { packet, snr_db, not_before: None });
            state.radio.sort(node);
            let due = port.now();
            port.note(node, &|| Note::Queued { packet: packet.identity(), due, depth: state.radio.queue.len() });
            dropped = state
                .radio
                .queue
                .drain(QUEUE_PACKETS.min(state.radio.queue.len())..)
                .next()
                .map(|queued| queued.packet);
        }
        port.count_if(
            dropped.is_some_and(|packet| packet.measured && !packet.kind.is_control()),
            node,
            Counter::Dropped,
        );
        self.set_transmit_delay(port, node);
    }

    /// Puts a queued relay off until every other node has had its turn.
    pub(super) fn make_late(&mut self, node: NodeIndex, id: u32, now: Time) {
        let slot = self.slot(node);
        let radio = &mut self.nodes[node].radio;
        for queued in radio.queue.iter_mut().filter(|queued| queued.packet.id == id && queued.not_before.is_none()) {
            queued.not_before = Some(now + slot * latest_slot(queued.snr_db.unwrap_or(0.0)));
        }
        radio.sort(node);
    }

    /// Draws a delay for the packet at the front. Every frame that the radio sends or decodes starts it afresh.
    pub(super) fn set_transmit_delay(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let slot = self.slot(node);
        let is_router = self.role(node) == MeshtasticRole::Router;
        let now = port.now();
        let radio = &mut self.nodes[node].radio;
        let Some(&Queued { snr_db, not_before, .. }) = radio.queue.first() else { return };
        let draw = radio.random.throw();
        let delay = slot
            * match snr_db {
                None => draw.below(1 << radio.own_window(now)),
                Some(snr_db) if is_router => draw.below(2 * window_for(snr_db)),
                Some(snr_db) => 2 * LARGEST_WINDOW + draw.below(1 << window_for(snr_db)),
            };
        let late =
            not_before.map(|late| (late.max(now) + delay).min(now + slot * 2 * latest_slot(snr_db.unwrap_or(0.0))));
        radio.queue[0].not_before = late;
        // The scan for activity takes its time even after a delay of nothing.
        let at = late.unwrap_or(now + delay).max(now + Time::from_millis(1));
        radio.timer = Some(at);
        port.set_timer(node, at, TRY_SEND);
    }

    pub(super) fn try_send(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let radio = &mut self.nodes[node].radio;
        let now = port.now();
        if radio.timer.take_if(|at| *at == now).is_none() || radio.queue.is_empty() || !port.can_send(node) {
            return;
        }
        if let Some(late) = radio.queue[0].not_before.filter(|&late| late > now) {
            radio.timer = Some(late);
            return port.set_timer(node, late, TRY_SEND);
        }
        if port.busy_until(node) > now {
            return self.set_transmit_delay(port, node);
        }
        let packet = radio.queue.remove(0).packet;
        let Packet { message, kind, measured, .. } = packet;
        let content = Content {
            message,
            kind,
            bytes: packet.bytes().into(),
            hops: packet.hops(),
            is_routed: packet.next_hop.is_some(),
            is_relay: packet.from != node,
        };
        let airtime = self.airtime(node, &packet);
        let radio = &mut self.nodes[node].radio;
        let budget = || radio.budget.share_left(self.setup.nodes[node].duty_limit.as_ref()?, now);
        port.note(node, &|| dispatched(packet.identity(), packet.to, radio.queue.len(), budget()));
        let end = port.transmit(node, radio.random.throw(), measured, content, airtime);
        port.count_if(measured && !kind.is_control(), node, Counter::Transmitted);
        if let Some(duty_limit) = &self.setup.nodes[node].duty_limit {
            radio.budget.pay(duty_limit, now, end);
        }
        radio.count_airtime(now, airtime);
        radio.sending = Some(packet);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_fast_has_slots_of_28_ms_and_windows_that_grow_with_the_signal() {
        assert_eq!(slot_time(Time::from_micros(8192)), Time::from_millis(28));
        assert_eq!([-25.0, -14.5, -2.0, 9.9, 12.0].map(window_for), [3, 4, 6, 7, 8]);
    }
}
