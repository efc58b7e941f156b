//! Single mechanisms that a researcher can switch off, to see what each one contributes.
//!
//! A mesh without them does not exist, so they are no part of a plan or of the window.

use serde::{Serialize, Serializer};

use crate::choice::{Choice, choice};

choice! {
    /// A mechanism is one part of the radio or firmware model that can be switched off.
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

/// This is the set of mechanisms that are switched off. By default it is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DisabledMechanisms(u16);

impl DisabledMechanisms {
    /// Whether `mechanism` is still at work.
    #[inline]
    pub(crate) fn is_enabled(self, mechanism: Mechanism) -> bool {
        self.0 & 1 << mechanism.index() == 0
    }
}

impl FromIterator<Mechanism> for DisabledMechanisms {
    fn from_iter<I: IntoIterator<Item = Mechanism>>(mechanisms: I) -> Self {
        Self(mechanisms.into_iter().fold(0, |bits, mechanism| bits | 1 << mechanism.index()))
    }
}

impl Serialize for DisabledMechanisms {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(Mechanism::ALL.iter().filter(|&&mechanism| !self.is_enabled(mechanism)))
    }
}
