//! Congestion control for the windowed transport: NewReno (RFC 5681 and 6582) with an initial window of
//! ten segments (RFC 6928) and the timer of RFC 6298. There are no selective or delayed acknowledgements.

use crate::units::Time;

pub const INITIAL_SEGMENTS: u64 = 10;
const DUPLICATES_FOR_LOSS: u32 = 3;
const MAX_DOUBLINGS: u32 = 20;
const MAX_TIMEOUT: Time = Time::from_seconds(60.0);

/// This is one connection's congestion window. Sizes are in bytes, and positions are sequence numbers.
pub struct Window {
    segment: u64,
    congestion: u64,
    threshold: u64,
    duplicates: u32,
    /// No loss before this position halves the window again.
    recover: u64,
    is_recovering: bool,
    /// The end of the one segment that is being timed, and when it left.
    timed: Option<(u64, Time)>,
    /// The smoothed round trip and its variation.
    round_trip: Option<(u64, u64)>,
    backoffs: u32,
}

impl Window {
    pub fn new(segment: u32) -> Self {
        Self {
            segment: segment.into(),
            congestion: INITIAL_SEGMENTS * u64::from(segment),
            threshold: u64::MAX,
            duplicates: 0,
            recover: 0,
            is_recovering: false,
            timed: None,
            round_trip: None,
            backoffs: 0,
        }
    }

    pub fn size(&self) -> u64 {
        self.congestion
    }

    pub fn timeout(&self, min_timeout: Time) -> Time {
        let estimate = self.round_trip.map_or(0, |(mean, variation)| mean + 4 * variation).max(min_timeout.0);
        let backed_off = estimate.saturating_mul(1 << self.backoffs.min(MAX_DOUBLINGS));
        Time(backed_off.min(MAX_TIMEOUT.max(min_timeout).0))
    }

    /// A segment that ends at `end` leaves for the first time.
    pub fn on_sent(&mut self, end: u64, now: Time) {
        self.timed.get_or_insert((end, now));
    }

    /// `bytes` more are acknowledged, up to `position`. Says whether the next segment was lost too.
    pub fn on_progress(&mut self, position: u64, bytes: u64, now: Time) -> bool {
        if let Some((_, sent)) = self.timed.take_if(|(end, _)| *end <= position) {
            let sample = (now - sent).0;
            let smooth =
                |(mean, variation): (u64, u64)| ((7 * mean + sample) / 8, (3 * variation + mean.abs_diff(sample)) / 4);
            self.round_trip = Some(self.round_trip.map_or((sample, sample / 2), smooth));
        }
        self.duplicates = 0;
        self.backoffs = 0;
        let is_partial = self.is_recovering && position < self.recover;
        self.congestion = match self.is_recovering {
            true if is_partial => self.congestion.saturating_sub(bytes) + self.segment,
            true => self.threshold,
            false if self.congestion < self.threshold => self.congestion + bytes.min(self.segment),
            false => self.congestion + (self.segment * self.segment / self.congestion).max(1),
        };
        self.is_recovering = is_partial;
        if is_partial {
            self.timed = None;
        }
        is_partial
    }

    /// Says whether the segment at `position` is now taken as lost. Nothing beyond `highest` has been sent.
    pub fn on_duplicate(&mut self, position: u64, highest: u64) -> bool {
        self.duplicates += 1;
        if self.is_recovering {
            self.congestion += self.segment;
        } else if self.duplicates == DUPLICATES_FOR_LOSS && position > self.recover {
            self.halve(position, highest);
            self.congestion = self.threshold + 3 * self.segment;
            self.is_recovering = true;
            return true;
        }
        false
    }

    pub fn on_timeout(&mut self, position: u64, highest: u64) {
        if self.backoffs == 0 && position > 0 {
            self.halve(position, highest);
        }
        self.congestion = self.segment;
        self.is_recovering = false;
        self.duplicates = 0;
        self.timed = None;
        self.backoffs += 1;
    }

    fn halve(&mut self, position: u64, highest: u64) {
        self.threshold = ((highest - position) / 2).max(2 * self.segment);
        self.recover = highest;
        self.timed = None;
    }
}
