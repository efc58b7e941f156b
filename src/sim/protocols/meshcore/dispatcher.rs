//! A node's packet pool, its duty budget and listen-before-talk.

use super::packet::{Frame, Priority};
use super::seen::SeenRing;
use super::setup::Config;
use super::{MeshCore, TRY_SEND};
use crate::keyed::Purpose;
use crate::meshcore::frame::MAX_FRAME_BYTES;
use crate::sim::protocols::Medium;
use crate::sim::{Content, PacketKind, Reception};
use crate::units::Time;

const BACKOFF_SLOT: Time = Time::from_millis(120);
/// After finding the channel busy for this long, a node sends anyway.
const PATIENCE: Time = Time::from_millis(4000);
const BUDGET_WINDOW_MS: f64 = 3_600_000.0;
const BUDGET_RESERVE_MS: f64 = 100.0;

pub struct Node {
    pub seen: SeenRing,
    pub free_slots: u16,
    holds_sent_slot: bool,
    backoffs: u8,
    /// The frame on air, or the last one.
    pub sending: Frame,
    queue: Vec<Queued>,
    /// When the one send timer that still counts fires.
    wake_at: Time,
    hold_until: Time,
    busy_since: Time,
    /// Airtime in hand, in milliseconds, as of `budget_at`.
    pub budget: f64,
    budget_at: Time,
    pub held: Vec<Held>,
    /// Older firmware keeps ACKs apart.
    seen_acks: Option<Box<SeenRing>>,
    /// How many tries it has made that await an ACK.
    pub tries: u32,
    pub posts: u32,
    pub next_push: Time,
}

#[derive(Clone, Copy)]
struct Queued {
    frame: Frame,
    due: Time,
    priority: Priority,
}

/// A flood waiting out the receive delay.
pub struct Held {
    pub frame: Frame,
    pub reception: Reception,
    pub due: Time,
}

fn millis(time: Time) -> f64 {
    time.0 as i64 as f64 * 1e-6
}

impl Node {
    pub fn new(config: &Config) -> Self {
        let (ring, ack_ring) = config.firmware.seen_rings();
        Self {
            seen: SeenRing::new(ring),
            free_slots: 0,
            holds_sent_slot: false,
            backoffs: 0,
            sending: Frame::NONE,
            queue: Vec::new(),
            wake_at: Time::NEVER,
            hold_until: Time::ZERO,
            busy_since: Time::ZERO,
            budget: 0.0,
            budget_at: Time::ZERO,
            held: Vec::new(),
            seen_acks: ack_ring.map(|capacity| Box::new(SeenRing::new(capacity))),
            tries: 0,
            posts: 0,
            next_push: Time::ZERO,
        }
    }

    pub fn boot(&mut self, config: &Config) {
        self.seen.clear();
        self.seen_acks.iter_mut().for_each(|ring| ring.clear());
        self.queue.clear();
        self.held.clear();
        (self.free_slots, self.holds_sent_slot, self.backoffs) = (config.pool_slots, false, 0);
        (self.wake_at, self.hold_until) = (Time::NEVER, Time::ZERO);
        (self.budget, self.budget_at) = (BUDGET_WINDOW_MS * config.duty, Time::ZERO);
        (self.tries, self.posts, self.next_push) = (0, 0, Time::ZERO);
    }

    /// Marks the packet as seen, and says whether it was new.
    #[inline(always)]
    pub fn is_new(&mut self, frame: &Frame) -> bool {
        if frame.kind == PacketKind::Ack
            && let Some(ring) = &mut self.seen_acks
        {
            return ring.enter(frame.packet);
        }
        self.seen.enter(frame.packet)
    }

    #[inline(always)]
    fn wake(&mut self, medium: &mut impl Medium, node: u32, at: Time) {
        let at = at.max(self.hold_until);
        if at < self.wake_at {
            self.wake_at = at;
            medium.set_timer(node, at, TRY_SEND);
        }
    }

    #[inline(always)]
    fn wake_for_queue(&mut self, medium: &mut impl Medium, node: u32) {
        if let Some(due) = self.queue.iter().map(|queued| queued.due).min() {
            self.wake(medium, node, due.max(medium.now()));
        }
    }

    #[inline(always)]
    fn refill(&mut self, config: &Config, now: Time) {
        self.budget = (self.budget + millis(now - self.budget_at) * config.duty).min(BUDGET_WINDOW_MS * config.duty);
        self.budget_at = now;
    }

    /// Holds the queue until `wanted_ms` of airtime are in hand.
    #[cold]
    fn save_up(&mut self, config: &Config, wanted_ms: f64) {
        self.hold_until = self.budget_at + Time::from_millis(((wanted_ms - self.budget) / config.duty).ceil() as u64);
    }

    #[inline(always)]
    fn pay(&mut self, config: &Config, start: Time, end: Time) {
        if !config.firmware.has_duty_bucket() {
            self.hold_until = end + Time::from_millis((millis(end - start) * (1.0 / config.duty - 1.0)) as u64);
            return;
        }
        self.refill(config, end);
        self.budget = (self.budget - millis(end - start)).max(0.0);
        if self.budget < BUDGET_RESERVE_MS {
            self.save_up(config, BUDGET_RESERVE_MS);
        }
    }
}

impl MeshCore<'_> {
    /// Says whether there was room.
    #[inline(always)]
    pub(super) fn enqueue(
        &mut self,
        medium: &mut impl Medium,
        node: u32,
        frame: Frame,
        priority: Priority,
        delay: Time,
    ) -> bool {
        let (state, due) = (&mut self.nodes[node as usize], medium.now() + delay);
        if state.free_slots == 0 {
            return false;
        }
        state.free_slots -= 1;
        state.queue.push(Queued { frame, due, priority });
        state.wake(medium, node, due);
        true
    }

    /// A node never relays its own packet, because it counts as seen.
    pub(super) fn send_own(
        &mut self,
        medium: &mut impl Medium,
        node: u32,
        frame: Frame,
        priority: Priority,
        delay: Time,
    ) {
        if self.enqueue(medium, node, frame, priority, delay) {
            self.nodes[node as usize].is_new(&frame);
        }
    }

    #[inline(always)]
    pub(super) fn try_send(&mut self, medium: &mut impl Medium, node: u32) {
        let (state, config, now) = (&mut self.nodes[node as usize], &self.setup.nodes[node as usize], medium.now());
        if state.wake_at != now {
            return;
        }
        state.wake_at = Time::NEVER;
        if !medium.can_send(node) {
            return;
        }
        // Among those that are due, by priority and then in the order they were queued.
        let due = state.queue.iter().enumerate().filter(|(_, queued)| queued.due <= now);
        let Some((index, &Queued { frame, .. })) = due.min_by_key(|(_, queued)| queued.priority) else {
            return state.wake_for_queue(medium, node);
        };
        let needed_ms = f64::from(config.airtime_ms(MAX_FRAME_BYTES) / 2).min(BUDGET_WINDOW_MS * config.duty);
        if state.budget < needed_ms && config.firmware.has_duty_bucket() {
            state.refill(config, now);
            if state.budget < needed_ms {
                state.save_up(config, needed_ms);
                return state.wake(medium, node, now);
            }
        }
        let packet = &self.packets[frame.packet as usize];
        if medium.is_channel_busy(node, config.sensing) {
            if state.backoffs == 0 {
                state.busy_since = now;
            }
            if now - state.busy_since <= PATIENCE {
                let draw = packet.key.and(config.key).with(Purpose::Backoff as u64 + (u64::from(state.backoffs) << 8));
                state.backoffs += 1;
                state.hold_until = now + BACKOFF_SLOT * (1 + draw.below(3));
                return state.wake(medium, node, now);
            }
        }
        if index + 1 < state.queue.len() {
            state.queue.copy_within(index + 1.., index);
        }
        state.queue.pop();
        (state.sending, state.holds_sent_slot, state.backoffs) = (frame, true, 0);
        let Frame { kind, hops, is_routed, is_relay, .. } = frame;
        let content = Content { message: packet.message, kind, bytes: frame.bytes() as u8, hops, is_routed, is_relay };
        let end = medium.transmit(node, packet.key, packet.measured, content);
        state.pay(config, now, end);
    }

    #[inline(always)]
    pub(super) fn finish_sending(&mut self, medium: &mut impl Medium, node: u32) {
        let state = &mut self.nodes[node as usize];
        state.free_slots += u16::from(std::mem::take(&mut state.holds_sent_slot));
        state.wake_for_queue(medium, node);
    }
}
