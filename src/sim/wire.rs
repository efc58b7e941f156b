//! One direction of a wire: a drop-tail queue, one transmission at a time, travel time and loss.
//!
//! A packet's fate is known as it joins the queue, so a wire needs no events of its own. Losses are
//! independent, and jitter is even and keeps the order. Checked against the M/D/1/K queue.

use std::collections::VecDeque;

use serde::Serialize;

use crate::keyed::Key;
use crate::plan;
use crate::units::Time;

/// This is a bit rate, kept as the nanoseconds that a byte takes, with 32 binary places.
#[derive(Clone, Copy, Debug)]
pub struct Rate(u64);

/// This holds the rate, delay, loss and queue size of one direction of a wire.
#[derive(Clone, Copy, Debug)]
pub struct Wire {
    pub rate: Rate,
    pub delay: Time,
    pub jitter: Time,
    pub loss: f64,
    /// Without any, packets never wait for each other.
    pub slots: Option<u32>,
}

/// This is the state of one direction of a wire during a trial.
#[derive(Clone, Default)]
pub struct Line {
    pub free_at: Time,
    last_arrival: Time,
    /// When each waiting packet gets its turn.
    turns: VecDeque<Time>,
    pub counts: LineCounts,
}

/// These are the counts of packets that one direction of a wire carried, dropped and lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct LineCounts {
    /// Those that were sent or await their turn.
    pub packets: u64,
    pub bytes: u64,
    /// For want of room in the queue.
    pub dropped: u64,
    pub lost: u64,
}

pub fn millis(ms: f64) -> Time {
    Time::from_seconds(ms / 1000.0)
}

impl Rate {
    pub fn from_mbps(mbps: f64) -> Self {
        Self((8000.0 / mbps * (1_u64 << 32) as f64) as u64)
    }

    /// Rounded up to a whole nanosecond.
    #[inline(always)]
    pub fn time_for(self, bytes: u32) -> Time {
        let fixed_point = u128::from(self.0) * u128::from(bytes);
        let nanos = (fixed_point + u128::from(u32::MAX)) >> 32;
        Time((nanos as u64).max(1))
    }

    pub fn seconds_a_byte(self) -> f64 {
        self.0.max(1) as f64 / (1_u64 << 32) as f64 / 1e9
    }
}

impl From<&plan::Wire> for Wire {
    fn from(wire: &plan::Wire) -> Self {
        Self {
            rate: Rate::from_mbps(wire.bandwidth_mbps),
            delay: millis(wire.delay_ms),
            jitter: millis(wire.jitter_ms),
            loss: wire.loss_percent / 100.0,
            slots: Some(wire.queue_packets),
        }
    }
}

impl LineCounts {
    pub fn add(&mut self, other: &Self) {
        self.packets += other.packets;
        self.bytes += other.bytes;
        self.dropped += other.dropped;
        self.lost += other.lost;
    }
}

impl Line {
    /// Queues work that takes `busy`, and returns when it is done. `None` if the queue is full.
    #[inline(always)]
    pub fn admit(&mut self, now: Time, busy: Time, slots: Option<u32>) -> Option<Time> {
        let Some(slots) = slots else { return Some(now + busy) };
        if self.free_at > now {
            while self.turns.pop_front_if(|turn| *turn <= now).is_some() {}
            if self.turns.len() >= slots as usize {
                self.counts.dropped += 1;
                return None;
            }
            self.turns.push_back(self.free_at);
        }
        self.free_at = (self.free_at.max(now) + busy).min(Time::NEVER);
        Some(self.free_at)
    }

    /// When a packet that is handed over `now` arrives, if it does. `key` is called only if the wire has loss or
    /// jitter.
    #[inline(always)]
    pub fn carry(&mut self, wire: &Wire, now: Time, bytes: u32, key: impl FnOnce() -> Key) -> Option<Time> {
        let mut arrival = self.admit(now, wire.rate.time_for(bytes), wire.slots)? + wire.delay;
        self.counts.packets += 1;
        self.counts.bytes += u64::from(bytes);
        if wire.loss > 0.0 || wire.jitter > Time::ZERO {
            let key = key();
            if key.uniform() < wire.loss {
                self.counts.lost += 1;
                return None;
            }
            arrival += Time(key.with(0).below(wire.jitter.0 + 1));
            if wire.slots.is_some() {
                arrival = arrival.max(self.last_arrival + Time(1));
                self.last_arrival = arrival;
            }
        }
        Some(arrival)
    }

    pub fn waiting(&self, now: Time) -> usize {
        self.turns.len() - self.turns.partition_point(|turn| *turn <= now)
    }
}
