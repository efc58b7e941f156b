//! The duty budget: a bucket of airtime that refills at the duty rate and holds an hour's worth.
//!
//! It is kept as the time at which it will be full again, so nothing needs topping up.

use crate::units::Time;

const WINDOW: Time = Time::from_millis(3_600_000);
/// With less than this left after a frame, the firmware holds its queue.
const RESERVE_MS: u32 = 100;

/// A duty limit sets the share of time for which a node may transmit.
#[derive(Clone, Copy)]
pub struct DutyLimit {
    /// The time it takes to earn a frame's airtime, over that airtime.
    cost: f64,
    /// How far from full the bucket may be for a frame to start.
    credit: Time,
    /// Older firmware has no bucket, and keeps silent after each frame instead.
    has_bucket: bool,
}

impl DutyLimit {
    /// Whatever its length, a frame needs half the longest one's airtime in hand.
    pub fn new(duty: f64, has_bucket: bool, max_frame_ms: u32) -> Self {
        let reserve_ms = (max_frame_ms / 2).max(RESERVE_MS);
        let needed = Time::from_millis((f64::from(reserve_ms) / duty).ceil() as u64);
        Self {
            cost: 1.0 / duty,
            credit: if has_bucket { WINDOW.saturating_sub(needed) } else { Time::ZERO },
            has_bucket,
        }
    }

    pub fn duty(&self) -> f64 {
        1.0 / self.cost
    }
}

/// A budget is the airtime that a node has left under its duty limit.
#[derive(Clone, Copy)]
pub struct Budget {
    full_at: Time,
}

impl Budget {
    pub const FULL: Self = Self { full_at: Time::ZERO };

    /// At time zero.
    pub fn empty(duty_limit: &DutyLimit) -> Self {
        if duty_limit.has_bucket { Self { full_at: WINDOW } } else { Self::FULL }
    }

    #[inline(always)]
    pub fn ready_at(self, duty_limit: &DutyLimit) -> Time {
        self.full_at.saturating_sub(duty_limit.credit)
    }

    pub fn share_left(self, duty_limit: &DutyLimit, now: Time) -> Option<f32> {
        duty_limit.has_bucket.then(|| 1.0 - (self.full_at.saturating_sub(now).seconds() / WINDOW.seconds()) as f32)
    }

    /// The firmware deducts a frame when it ends, and never goes below empty.
    #[inline(always)]
    pub fn pay(&mut self, duty_limit: &DutyLimit, start: Time, end: Time) {
        // By way of signed integers, which convert to and from floats faster.
        let airtime = (end - start).0 as i64 as f64;
        let price = Time((airtime * duty_limit.cost) as i64 as u64);
        self.full_at =
            if duty_limit.has_bucket { (self.full_at.max(end) + price).min(end + WINDOW) } else { start + price };
    }
}
