//! The plan's lists: links that were seen, and things that happen at set times.
//! Times count from the start of the measured span.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{NodeId, Overrides, TrafficKey};
use crate::geo::LatLon;
use crate::meshcore::SATURATED_SNR_DB;
use crate::units::Db;

/// Anything higher was worked out rather than read off a radio.
const MAX_READING_DB: f64 = 15.0;

/// One direction of a link that was seen on air: `to` received `from`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ObservedLink {
    pub from: NodeId,
    pub to: NodeId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snr_db: Option<f64>,
    /// How many packets showed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// Whether it rests on one-byte hashes, or on a source that gives no direction.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    /// When a survey's reading of `snr_db` was taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured: Option<Timestamp>,
}

impl ObservedLink {
    /// Whether the signal may be far stronger: there is no reading, or it is at the top of what radios report.
    pub fn is_lower_bound(&self) -> bool {
        self.snr_db.is_none_or(|snr| (SATURATED_SNR_DB..=MAX_READING_DB).contains(&snr))
    }

    /// The measured SNR, or else a guess that grows with how often the link was seen.
    pub fn snr(&self, floor: Db) -> Db {
        const DB_PER_DOUBLING: f64 = 3.0;
        const MAX_GUESSED_MARGIN_DB: f64 = 15.0;
        if let Some(snr_db) = self.snr_db {
            return Db(snr_db);
        }
        let doublings = libm::log2(1.0 + f64::from(self.count.unwrap_or(1)));
        let margin_db = (DB_PER_DOUBLING * doublings).min(MAX_GUESSED_MARGIN_DB);
        Db(floor.0 + margin_db)
    }
}

/// One measurement of a drive test: what a handheld at one spot heard of a node. With neither reading, it heard
/// nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DriveSample {
    pub from: NodeId,
    pub position: LatLon,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snr_db: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rssi_dbm: Option<f64>,
}

/// People on some of the nodes, whose habits differ from the plan's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub name: String,
    pub members: Vec<NodeId>,
    #[serde(default)]
    pub traffic: Overrides<TrafficKey>,
}

/// Extra channel messages from people picked at random.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Burst {
    pub at_s: f64,
    pub over_s: f64,
    pub messages: u32,
    /// Only this group's people send them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

/// A message that is sent in every trial. Its size comes from `payload_bytes`, else from `text`,
/// else from the plan's mean text length.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListedMessage {
    pub at_ms: u32,
    pub from: NodeId,
    /// Makes it a direct message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<NodeId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payload_bytes: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

/// A frame that only occupies the air: sent without listening first, never relayed, never counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Background {
    pub from: NodeId,
    pub at_s: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub every_s: Option<f64>,
    pub frame_bytes: u8,
}

/// A span of time in which a node has no power. It comes back as after a reboot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outage {
    pub node: NodeId,
    pub from_s: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until_s: Option<f64>,
}
