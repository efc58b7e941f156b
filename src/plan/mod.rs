//! The scenario document: its types, their limits, its edits and its file.
//!
//! A [`Plan`] shares its parts behind `Arc`s, so a copy costs a pointer for each node. Workers and
//! the undo [`History`] simply keep copies.

mod as_observed;
mod board;
mod calibration;
mod edit;
mod effective;
mod fields;
mod file;
mod history;
mod local_errors;
mod measured;
mod mobility;
mod names;
mod node;
mod power;
mod relevance;
mod routing;
mod saved_work;
mod schedule;
mod sections;
mod serial;
mod service;
mod set;
mod validate;
mod variants;
mod wired;
mod wires;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use calibration::{Calibration, NodeFit};
pub use fields::{Key, Kind, Section, Spec, Value};
pub(crate) use fields::{Overrides, ValueError};
pub(crate) use local_errors::{LocalError, LocalErrors, MAX_LOCAL_ERRORS, Nearby};
pub use measured::Measurement;
pub(crate) use mobility::{MAX_TRACK_POINTS, Mobility, Movement};
pub use mobility::{MobilityKey, Track, TrackPoint};
pub(crate) use names::{NodeLookupError, one_line, tidy_name};
pub use node::{AntennaKind, Node, NodeId, NodeKey, NodeSettings, Origin};
pub use power::PowerState;
pub(crate) use routing::{Access, AodvHello, DsrAck, Mac, MeshtasticRole, Routing};
pub use routing::{MacKey, RoutingKey};
pub use saved_work::{Question, SavedWork};
pub use schedule::{Background, Burst, DriveSample, Group, ListedMessage, ObservedLink, Outage};
pub use sections::*;
use serde::{Deserialize, Serialize};
pub use service::*;
pub(crate) use set::SetError;
pub(crate) use validate::{MAX_NAME_BYTES, MAX_NODES, MAX_SECONDS, Problem, RuleError};
pub use wires::*;

pub(crate) use self::history::History;
use self::variants::MAX_VARIANTS;
pub(crate) use self::variants::Variant;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::observed::{KnownNode, Resolver, Survey};

/// A mesh as the user describes it: nodes, settings, traffic and observations. It is what a plan file holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    version: file::Version,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub notes: String,
    #[serde(default)]
    pub radio: Radio,
    /// Defaults for repeaters, and for room servers and sensors, which are sited like them.
    #[serde(default)]
    pub repeater: Overrides<NodeKey>,
    #[serde(default)]
    pub companion: Overrides<NodeKey>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub profiles: BTreeMap<String, Overrides<NodeKey>>,
    #[serde(default)]
    pub links: Links,
    #[serde(default)]
    pub channel: Channel,
    #[serde(default)]
    pub traffic: Traffic,
    /// The traffic as it was last taken from real packets, which tells whether it has been edited since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_traffic: Option<Traffic>,
    #[serde(default)]
    pub trial: Trial,
    #[serde(default, skip_serializing_if = "is_default")]
    pub routing: Routing,
    #[serde(default, skip_serializing_if = "is_default")]
    pub mac: Mac,
    #[serde(default, skip_serializing_if = "is_default")]
    pub mobility: Mobility,
    /// In order of id.
    #[serde(default, deserialize_with = "serial::bounded_list::<_, _, MAX_NODES>")]
    nodes: Vec<Arc<Node>>,
    /// The highest id that a deleted node had, while that is above all of `nodes`. No new node gets it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    last_deleted_id: Option<NodeId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed_links: Arc<Vec<ObservedLink>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drive_samples: Arc<Vec<DriveSample>>,
    /// What calibration found where the drive tests went.
    #[serde(default, skip_serializing_if = "LocalErrors::is_empty")]
    pub local_errors: Arc<LocalErrors>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bursts: Vec<Burst>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Arc<Vec<ListedMessage>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub background: Vec<Background>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outages: Vec<Outage>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wire: Wire,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub wire_profiles: BTreeMap<String, Overrides<WireKey>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub bridge: BridgeSettings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bridges: Vec<Bridge>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub balancer: Balancer,
    #[serde(default, skip_serializing_if = "is_default")]
    pub server: ServerSettings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<Server>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub client: ClientSettings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clients: Vec<ClientGroup>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<TimedCommand>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tracks: Arc<Vec<Track>>,
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "serial::bounded_list::<_, _, MAX_VARIANTS>"
    )]
    pub variants: Vec<Variant>,
    /// The window takes it out when it opens the plan, and puts it back to save.
    #[serde(default, skip_serializing_if = "SavedWork::is_empty")]
    pub work: Arc<SavedWork>,
}

fn is_default<T: Default + PartialEq>(section: &T) -> bool {
    *section == T::default()
}

impl Plan {
    pub fn nodes(&self) -> &[Arc<Node>] {
        &self.nodes
    }

    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.index_of(id).map(|index| &*self.nodes[index])
    }

    /// Its place in [`Self::nodes`].
    pub fn index_of(&self, id: NodeId) -> Option<usize> {
        // Until a node is deleted, ids count up from one.
        let usual = (id.0 as usize).wrapping_sub(1);
        if self.nodes.get(usual).is_some_and(|node| node.id == id) {
            return Some(usual);
        }
        self.nodes.binary_search_by_key(&id, |node| node.id).ok()
    }

    pub fn positions(&self) -> impl Iterator<Item = LatLon> {
        self.nodes.iter().filter_map(|node| node.position)
    }

    /// The nodes that have keys, for telling whose a hash is.
    pub fn known_keys(&self) -> impl Iterator<Item = KnownNode> {
        self.nodes.iter().filter_map(|node| {
            Some(KnownNode { key: node.public_key.clone()?, role: Some(node.role), position: node.position })
        })
    }

    /// For the hashes of `survey`, among its nodes and the plan's.
    pub(crate) fn resolver(&self, survey: &Survey) -> Resolver {
        let seen = survey.nodes.iter().chain(survey.observers.values());
        let seen = seen
            .filter_map(|node| Some(KnownNode { key: node.key.clone()?, role: node.role, position: node.position }));
        Resolver::new(self.known_keys().chain(seen))
    }

    /// When a source last heard of any node. Whether a node is silent is judged from then.
    pub fn last_heard(&self) -> Option<jiff::Timestamp> {
        self.nodes.iter().filter_map(|node| node.heard).max()
    }

    /// Whether people are to send messages and the plan has nobody to send them.
    pub fn assumes_handhelds(&self) -> bool {
        let has_rates = self.traffic.per_hour() > 0.0;
        let has_people = self.nodes.iter().any(|node| node.role == Role::Companion)
            || self.groups.iter().any(|group| !group.members.is_empty());
        (has_rates || !self.bursts.is_empty()) && !has_people
    }
}
