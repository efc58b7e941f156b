//! Single mechanisms that a researcher can switch off, to see what each one contributes.
//!
//! A mesh without them does not exist, so they are no part of a plan or of the window.

use serde::{Serialize, Serializer};

use crate::choice::{Choice, choice};

choice! {
    pub enum Mechanism {
        HalfDuplex = ("half_duplex", "A sending radio hears nothing"),
        ListenBeforeTalk = ("listen_before_talk", "A node waits for a busy channel"),
        LoopDetect = ("loop_detect", "Repeaters refuse looping floods"),
        PoolLimit = ("pool_limit", "The packet pool is finite"),
        DutyBudget = ("duty_budget", "Airtime is rationed"),
        SensingDelay = ("sensing_delay", "Sensing takes a few symbols and needs the preamble"),
        ReceiverLock = ("receiver_lock", "A receiver follows one frame at a time"),
        OverlapTiming = ("overlap_timing", "Interference counts only while it overlaps"),
        FaintInterference = ("faint_interference", "Signals below the decoding floor interfere"),
        CrossChannel = ("cross_channel", "Other spreading factors and overlapping channels interfere"),
    }
}

/// The mechanisms that are switched off; by default none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Without(u16);

impl Without {
    /// Whether `mechanism` is still at work.
    #[inline]
    pub fn keeps(self, mechanism: Mechanism) -> bool {
        self.0 & 1 << mechanism.index() == 0
    }
}

impl FromIterator<Mechanism> for Without {
    fn from_iter<I: IntoIterator<Item = Mechanism>>(mechanisms: I) -> Self {
        Self(mechanisms.into_iter().fold(0, |bits, mechanism| bits | 1 << mechanism.index()))
    }
}

impl Serialize for Without {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(Mechanism::ALL.iter().filter(|&&mechanism| !self.keeps(mechanism)))
    }
}
