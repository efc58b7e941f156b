//! A node's packet pool, its duty budget and listen-before-talk.

use std::hint::select_unpredictable;

use super::budget::Budget;
use super::packet::{Frame, NO_NODE, Priority, listed_relays};
use super::seen::SeenRing;
use super::setup::Config;
use super::{MeshCore, TRY_SEND};
use crate::network::NodeIndex;
use crate::sim::protocols::Medium;
use crate::sim::{Content, Dispatch, Note, PacketKind, Reception, Recorder};
use crate::units::Time;

const BACKOFF_SLOT: Time = Time::from_millis(120);
/// After finding the channel busy for this long, a node sends anyway.
const MAX_BUSY_WAIT: Time = Time::from_millis(4000);

/// This is the state of one node's firmware during a trial.
pub struct Node {
    pub seen: SeenRing,
    pub free_slots: u16,
    pub holds_floods: bool,
    pub holds_sent_slot: bool,
    is_deferring: bool,
    /// A random fraction whose digits in base three are the coming backoffs; it has enough for any wait.
    backoff_draws: u64,
    /// The frame on air, or the last one.
    pub sending: Frame,
    queue: Vec<Queued>,
    /// When the one send timer that still counts fires.
    wake_at: Time,
    hold_until: Time,
    gives_up_at: Time,
    pub budget: Budget,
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

/// This is a received flood that is waiting out the receive delay.
pub struct Held {
    pub frame: Frame,
    pub reception: Reception,
    pub due: Time,
}

impl Node {
    pub fn new(config: &Config) -> Self {
        let (ring, ack_ring) = config.firmware.seen_rings();
        Self {
            seen: SeenRing::new(ring),
            free_slots: 0,
            holds_floods: config.rx_delay > 0.0,
            holds_sent_slot: false,
            is_deferring: false,
            backoff_draws: 0,
            sending: Frame::NONE,
            queue: Vec::new(),
            wake_at: Time::NEVER,
            hold_until: Time::ZERO,
            gives_up_at: Time::ZERO,
            budget: Budget::FULL,
            held: Vec::new(),
            seen_acks: ack_ring.map(|capacity| Box::new(SeenRing::new(capacity))),
            tries: 0,
            posts: 0,
            next_push: Time::ZERO,
        }
    }

    pub fn boot(&mut self, config: &Config) {
        self.seen.clear();
        if let Some(ring) = &mut self.seen_acks {
            ring.clear();
        }
        self.queue.clear();
        self.held.clear();
        self.free_slots = config.pool_slots;
        self.holds_sent_slot = false;
        self.is_deferring = false;
        self.wake_at = Time::NEVER;
        self.hold_until = Time::ZERO;
        self.budget = Budget::FULL;
        self.tries = 0;
        self.posts = 0;
        self.next_push = Time::ZERO;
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
    fn wake(&mut self, medium: &mut impl Medium, node: NodeIndex, at: Time) {
        let at = at.max(self.hold_until);
        if at < self.wake_at {
            self.wake_at = at;
            medium.set_timer(node, at, TRY_SEND);
        }
    }

    #[inline(always)]
    fn wake_for_queue(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        if let Some(due) = self.queue.iter().map(|queued| queued.due).min() {
            self.wake(medium, node, due.max(medium.now()));
        }
    }
}

impl MeshCore<'_> {
    /// Says whether there was room.
    #[inline(always)]
    pub(super) fn enqueue(
        &mut self,
        medium: &mut impl Medium,
        node: NodeIndex,
        frame: Frame,
        priority: Priority,
        delay: Time,
    ) -> bool {
        let state = &mut self.nodes[node];
        let due = medium.now() + delay;
        if state.free_slots == 0 {
            return false;
        }
        state.free_slots -= 1;
        state.queue.push(Queued { frame, due, priority });
        let now = medium.now();
        medium.recorder().note(node, now, &|| Note::Queued {
            packet: self.packets[frame.packet as usize].key,
            due,
            depth: state.queue.len(),
        });
        state.wake(medium, node, due);
        true
    }

    /// A node never relays its own packet, because it counts as seen.
    pub(super) fn send_own(
        &mut self,
        medium: &mut impl Medium,
        node: NodeIndex,
        frame: Frame,
        priority: Priority,
        delay: Time,
    ) {
        if self.enqueue(medium, node, frame, priority, delay) {
            self.nodes[node].is_new(&frame);
        }
    }

    #[inline(always)]
    pub(super) fn try_send(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        let state = &mut self.nodes[node];
        let config = &self.setup.nodes[node];
        let now = medium.now();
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
        if state.budget.ready_at(&config.duty_limit) > now {
            state.hold_until = state.budget.ready_at(&config.duty_limit);
            medium.recorder().note(node, now, &|| Note::Deferred { until: state.hold_until, is_for_duty: true });
            return state.wake(medium, node, now);
        }
        let packet = &self.packets[frame.packet as usize];
        let busy_until = medium.busy_until(node, config.sensing);
        // The first try starts a new deadline and new draws. Selecting avoids a mispredicted branch.
        let fresh = (now + MAX_BUSY_WAIT, packet.key.and(config.backoff_key).bits());
        let ongoing = (state.gives_up_at, state.backoff_draws);
        (state.gives_up_at, state.backoff_draws) = select_unpredictable(state.is_deferring, ongoing, fresh);
        if (busy_until > now) & (now <= state.gives_up_at) {
            // The tries that are sure to find it busy need no events of their own.
            let next_try = busy_until.min(state.gives_up_at + Time(1));
            state.hold_until = now;
            state.is_deferring = true;
            while state.hold_until < next_try {
                let tripled = u128::from(state.backoff_draws) * 3;
                let next_digit = (tripled >> 64) as u64;
                state.hold_until += BACKOFF_SLOT * (1 + next_digit);
                state.backoff_draws = tripled as u64;
            }
            medium.recorder().note(node, now, &|| Note::Deferred { until: state.hold_until, is_for_duty: false });
            return state.wake(medium, node, now);
        }
        if index + 1 < state.queue.len() {
            state.queue.copy_within(index + 1.., index);
        }
        state.queue.pop();
        state.sending = frame;
        state.holds_sent_slot = true;
        state.is_deferring = false;
        let Frame { kind, hops, is_routed, is_relay, .. } = frame;
        let content = Content { message: packet.message, kind, bytes: frame.bytes() as u16, hops, is_routed, is_relay };
        let dispatch = || Dispatch {
            packet: packet.key,
            addressee: (packet.to != NO_NODE).then_some(packet.to),
            path: listed_relays(&self.hops, &self.routes, &frame),
            hash_size: frame.hash_size,
            region: frame.region,
            payload_bytes: frame.payload_bytes,
            depth: state.queue.len(),
            budget: state.budget.share_left(&config.duty_limit, now),
        };
        medium.recorder().note(node, now, &|| Note::Dispatched(dispatch()));
        let end = medium.transmit(node, packet.key, packet.measured, content);
        state.budget.pay(&config.duty_limit, now, end);
    }

    #[inline(always)]
    pub(super) fn finish_sending(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        let state = &mut self.nodes[node];
        state.free_slots += u16::from(std::mem::take(&mut state.holds_sent_slot));
        state.wake_for_queue(medium, node);
    }
}
