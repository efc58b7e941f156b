//! What was heard in one hour, as counts. They hold nothing of what any packet said.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::meshcore::PublicKey;

pub const HOUR_S: i64 = 3600;
/// Nodes are filed under this much of their keys.
const KEY_BYTES: usize = 6;

/// Whole hours since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HourNumber(pub i64);

/// The counts of one hour, or of a part of one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hour {
    /// While the radio or the broker was connected.
    pub listened_s: f64,
    /// Each once, however many copies were heard.
    pub packets: u64,
    pub floods: u64,
    pub observers: BTreeMap<String, ObserverCounts>,
    /// For each repeater, the floods that it was seen to relay.
    pub relays: BTreeMap<String, u64>,
}

/// What one observer heard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ObserverCounts {
    pub floods: u64,
    pub flood_copies: u64,
    /// Of every frame, flooded or not.
    pub airtime_s: f64,
}

impl HourNumber {
    pub fn of(time: Timestamp) -> Self {
        Self(time.as_second().div_euclid(HOUR_S))
    }

    pub fn plus(self, hours: i64) -> Self {
        Self(self.0 + hours)
    }

    pub fn start(self) -> Timestamp {
        Timestamp::from_second(self.0.saturating_mul(HOUR_S)).unwrap_or(Timestamp::MAX)
    }
}

impl ObserverCounts {
    pub fn add(&mut self, other: Self) {
        self.floods += other.floods;
        self.flood_copies += other.flood_copies;
        self.airtime_s += other.airtime_s;
    }
}

impl Hour {
    pub fn add(&mut self, other: &Self) {
        self.listened_s += other.listened_s;
        self.packets += other.packets;
        self.floods += other.floods;
        for (observer, counts) in &other.observers {
            self.observers.entry(observer.clone()).or_default().add(*counts);
        }
        for (repeater, floods) in &other.relays {
            *self.relays.entry(repeater.clone()).or_default() += floods;
        }
    }
}

/// The name under which a node is filed.
pub fn filed_key(key: &PublicKey) -> String {
    hex::encode(&key.bytes()[..key.bytes().len().min(KEY_BYTES)])
}
