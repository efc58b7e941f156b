//! What must hold across a plan's lists. Single settings are checked by their own specs.

use std::collections::HashSet;

use super::variants::MAX_VARIANTS;
use super::{DriveSample, ListedMessage, NodeId, ObservedLink, Plan, TrafficKey};
use crate::error::{bad_input, message_error};
use crate::geo::PositionError;
use crate::meshcore::frame::{MAX_FRAME_BYTES, MAX_PAYLOAD_BYTES};
use crate::meshcore::region::{self, RegionNameError};

pub const MAX_NODES: usize = 100_000;
pub const MAX_NAME_BYTES: usize = 200;
/// A week.
pub const MAX_SECONDS: f64 = 604_800.0;
const MAX_NODE_ID: f64 = 1e9;
const MAX_BURST_MESSAGES: f64 = 100_000.0;

message_error! {
    /// A part of a plan breaks one of the rules that a plan must keep.
    pub struct RuleError from PositionError, RegionNameError;
}

bad_input!(RuleError);

/// A broken rule, with the entry of the plan that breaks it. The file reader finds the line from that.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct Problem {
    /// The name of the list in the plan's file.
    pub list: &'static str,
    pub index: usize,
    pub cause: String,
}

bad_input!(Problem);

/// Checks every entry of a list, and stops at the first that breaks a rule.
pub(super) fn check_each<T>(
    list: &'static str,
    items: &[T],
    mut check: impl FnMut(&T) -> Result<(), RuleError>,
) -> Result<(), Problem> {
    for (index, item) in items.iter().enumerate() {
        check(item).map_err(|cause| Problem { list, index, cause: cause.to_string() })?;
    }
    Ok(())
}

pub(super) fn check_range(field: &str, value: f64, min: f64, max: f64) -> Result<(), RuleError> {
    require((min..=max).contains(&value), || format!("{field} must be from {min} to {max}, not {value}"))
}

pub(super) fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<(), RuleError> {
    if holds { Ok(()) } else { Err(cause().into()) }
}

fn check_snr(snr_db: Option<f64>) -> Result<(), RuleError> {
    check_range("snr_db", snr_db.unwrap_or_default(), -40.0, 100.0)
}

impl ObservedLink {
    pub fn check(&self) -> Result<(), RuleError> {
        require(self.from != self.to, || "a link needs two different nodes".into())?;
        require(self.count != Some(0), || "count must be at least 1: a link is listed because it was seen".into())?;
        check_snr(self.snr_db)
    }
}

impl DriveSample {
    pub fn check(&self) -> Result<(), RuleError> {
        check_snr(self.snr_db)?;
        check_range("rssi_dbm", self.rssi_dbm.unwrap_or_default(), -160.0, 0.0)
    }
}

impl ListedMessage {
    pub fn check(&self) -> Result<(), RuleError> {
        require(self.to != Some(self.from), || "a node cannot send a message to itself".into())?;
        check_range("at_ms", self.at_ms.into(), 0.0, MAX_SECONDS * 1000.0 - 1.0)?;
        check_range("payload_bytes", self.payload_bytes.unwrap_or(1).into(), 1.0, MAX_PAYLOAD_BYTES as f64)?;
        if let Some(name) = &self.region {
            region::canonical_name(name)?;
        }
        Ok(())
    }
}

impl Plan {
    pub fn validate(&self) -> Result<(), Problem> {
        let mut ids = HashSet::new();
        check_each("nodes", &self.nodes, |node| {
            require(ids.insert(node.id), || format!("another node has the id {}", node.id.0))?;
            require(ids.len() <= MAX_NODES, || format!("a plan holds at most {MAX_NODES} nodes"))?;
            check_range("id", node.id.0.into(), 0.0, MAX_NODE_ID)?;
            require(node.name.len() <= MAX_NAME_BYTES, || format!("a name has at most {MAX_NAME_BYTES} bytes"))?;
            if let Some(name) = &node.profile {
                require(self.profiles.contains_key(name), || format!("there is no profile \"{name}\""))?;
            }
            Ok(())
        })?;
        check_each("last_deleted_id", self.last_deleted_id.as_slice(), |id| {
            check_range("last_deleted_id", id.0.into(), 0.0, MAX_NODE_ID)
        })?;
        let exists = |id: &NodeId| require(ids.contains(id), || format!("no node has the id {}", id.0));
        let seconds = |field, value| check_range(field, value, 0.0, MAX_SECONDS);

        check_each("nodes", &self.nodes, |node| node.copy_of.iter().try_for_each(exists))?;
        check_each("drive_samples", &self.drive_samples, |sample| {
            exists(&sample.from)?;
            sample.check()
        })?;
        check_each("local_errors", &[&self.local_errors], |errors| errors.check())?;
        let mut pairs = HashSet::new();
        check_each("observed_links", &self.observed_links, |link| {
            [link.from, link.to].iter().try_for_each(exists)?;
            require(pairs.insert((link.from, link.to)), || "this link is listed twice".into())?;
            link.check()
        })?;
        let mut names = HashSet::new();
        check_each("groups", &self.groups, |group| {
            require(names.insert(group.name.clone()), || format!("another group is called \"{}\"", group.name))?;
            require(group.traffic.get(TrafficKey::Adverts).is_none(), || {
                "adverts are set for the whole plan, not for a group".into()
            })?;
            group.members.iter().try_for_each(exists)
        })?;
        check_each("bursts", &self.bursts, |burst| {
            seconds("at_s", burst.at_s)?;
            seconds("over_s", burst.over_s)?;
            check_range("messages", burst.messages.into(), 0.0, MAX_BURST_MESSAGES)?;
            if let Some(name) = &burst.group {
                require(names.contains(name), || format!("there is no group \"{name}\""))?;
            }
            Ok(())
        })?;
        check_each("messages", &self.messages, |message| {
            message.to.iter().chain([&message.from]).try_for_each(exists)?;
            message.check()
        })?;
        check_each("background", &self.background, |frame| {
            exists(&frame.from)?;
            seconds("at_s", frame.at_s)?;
            check_range("frame_bytes", frame.frame_bytes.into(), 1.0, MAX_FRAME_BYTES as f64)?;
            check_range("every_s", frame.every_s.unwrap_or(1.0), 0.01, MAX_SECONDS)
        })?;
        self.validate_wired()?;
        let mut tracked = HashSet::new();
        check_each("tracks", &self.tracks, |track| {
            require(tracked.insert(track.node), || "this node has another track".into())?;
            exists(&track.node)?;
            track.check()
        })?;
        let mut variants = HashSet::new();
        check_each("variants", &self.variants, |variant| {
            require(variants.insert(variant.name.clone()), || {
                format!("another variant is called \"{}\"", variant.name)
            })?;
            require(variants.len() <= MAX_VARIANTS, || format!("a plan holds at most {MAX_VARIANTS} variants"))?;
            require(variant.plan.variants.is_empty(), || "a variant cannot have variants of its own".into())?;
            require(variant.plan.work.is_empty(), || "a variant cannot have saved work of its own".into())?;
            variant.plan.validate().map_err(|problem| format!("in the variant \"{}\": {problem}", variant.name).into())
        })?;
        check_each("work", &[&self.work], |work| work.check())?;
        check_each("outages", &self.outages, |outage| {
            exists(&outage.node)?;
            seconds("from_s", outage.from_s)?;
            check_range("until_s", outage.until_s.unwrap_or(MAX_SECONDS), outage.from_s, MAX_SECONDS)
        })
    }
}
