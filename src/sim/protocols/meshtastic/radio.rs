//! The transmit queue and its contention window.

use super::{Meshtastic, Packet, TRY_SEND};
use crate::network::NodeIndex;
use crate::plan::MeshtasticRole;
use crate::sim::protocols::hosted::{Port, dispatched};
use crate::sim::protocols::meshcore::Budget;
use crate::sim::protocols::setup::NodeRandom;
use crate::sim::{Content, Counter, Note, PacketKind};
use crate::units::Time;

const MAX_QUEUED_PACKETS: usize = 16;
/// The contention window holds two to the power of its size in slots.
const MIN_WINDOW: u64 = 3;
const MAX_WINDOW: u64 = 8;
const PROCESSING_TIME: Time = Time::from_millis(4500);
/// The channel's use is kept for several periods, which together make a minute.
const USE_PERIOD: Time = Time::from_millis(10_000);
const USE_PERIODS: u64 = 6;
/// The range of SNR that is mapped onto the sizes of the contention window.
const MIN_SNR_DB: i64 = -20;
const MAX_SNR_DB: i64 = 10;

/// This is a packet in a node's transmit queue.
#[derive(Clone, Copy)]
pub struct Queued {
    pub packet: Packet,
    /// At which it was heard; `None` for a packet that starts here.
    snr_db: Option<f32>,
    /// Set once it has been put off to the late window.
    not_before: Option<Time>,
}

/// This holds one node's transmit queue, its timer and its recent use of the channel.
pub struct Radio {
    pub queue: Vec<Queued>,
    /// The frame on air, or the last one.
    pub sending: Option<Packet>,
    timer: Option<Time>,
    /// The number and the airtime of each recent period.
    periods: [(u64, Time); USE_PERIODS as usize],
    budget: Budget,
    random: NodeRandom,
}

/// A strong signal means a near sender, so its relay waits longer and lets a far one go first.
fn window_for(snr_db: f32) -> u64 {
    let whole_db = snr_db.clamp(MIN_SNR_DB as f32, MAX_SNR_DB as f32) as i64;
    let above_min = (whole_db - MIN_SNR_DB) as u64;
    let range = (MAX_SNR_DB - MIN_SNR_DB) as u64;
    MIN_WINDOW + above_min * (MAX_WINDOW - MIN_WINDOW) / range
}

fn latest_slot(snr_db: f32) -> u64 {
    2 * MAX_WINDOW + (1 << window_for(snr_db))
}

/// Two and a half symbols to scan for activity, and 7.6 ms to turn round.
fn slot_time(symbol: Time) -> Time {
    let scan = Time(symbol.0 * 5 / 2);
    let turnaround = Time::from_micros(7600);
    Time::from_millis((scan + turnaround).millis())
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
        let period = &mut self.periods[(number % USE_PERIODS) as usize];
        *period = (number, if period.0 == number { period.1 + airtime } else { airtime });
    }

    /// For the node's own packets, the window grows with the channel's use in the last minute.
    fn own_window(&self, now: Time) -> u64 {
        let present = now.0 / USE_PERIOD.0;
        let recent = self.periods.iter().filter(|(number, _)| number + USE_PERIODS > present);
        let used: u64 = recent.map(|(_, airtime)| airtime.0).sum();
        let percent = (100 * used / (USE_PERIODS * USE_PERIOD.0)).min(100);
        MIN_WINDOW + percent * (MAX_WINDOW - MIN_WINDOW) / 100
    }

    pub fn is_queued(&self, id: u32) -> bool {
        self.queue.iter().any(|queued| queued.packet.id == id)
    }

    /// Takes back a packet that has not gone yet, and says whether there was one.
    pub fn cancel(&mut self, is_unwanted: impl Fn(&Packet) -> bool) -> bool {
        let Some(index) = self.queue.iter().position(|queued| is_unwanted(&queued.packet)) else { return false };
        self.queue.remove(index);
        true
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
        let slots =
            (1 << self.nodes[node].radio.own_window(now)) + 2 * MAX_WINDOW + (1 << MIN_WINDOW.midpoint(MAX_WINDOW));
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
            dropped = state.radio.queue.get(MAX_QUEUED_PACKETS).map(|queued| queued.packet);
            state.radio.queue.truncate(MAX_QUEUED_PACKETS);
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
        let draw = radio.random.draw();
        let slots = match snr_db {
            None => draw.below(1 << radio.own_window(now)),
            Some(snr_db) if is_router => draw.below(2 * window_for(snr_db)),
            Some(snr_db) => 2 * MAX_WINDOW + draw.below(1 << window_for(snr_db)),
        };
        let delay = slot * slots;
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
        let end = port.transmit(node, radio.random.draw(), measured, content, airtime);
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
