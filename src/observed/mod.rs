//! What a real mesh was seen to do, whatever the source.
//!
//! A [`Survey`] holds nodes, links and packets as they were reported. A [`Resolver`] tells which
//! node a hop's short hash stands for, and the rest draws conclusions: links, regions and load.

mod links;
mod mix;
mod regions;
mod resolve;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
pub use links::FoundLinks;
pub use mix::TrafficMix;
pub use regions::RegionEvidence;
pub use resolve::{Hop, KnownNode, Resolver};

use crate::choice::choice;
use crate::error::bad_input;
use crate::geo::LatLon;
use crate::meshcore::wire::{PayloadType, Route, WireFrame};
use crate::meshcore::{PublicKey, Role};
use crate::units::{Dbm, Metres};

/// A day, and an hour's grace.
pub const DAY: SignedDuration = SignedDuration::from_hours(25);
/// A repeater floods an advert every 47 hours by default, and some services hear of it in no other way.
pub const ADVERT_INTERVAL: SignedDuration = SignedDuration::from_hours(48);
/// A node that was heard within this is taken to work. It spans two adverts, and is the node map's limit too.
pub const FRESH: SignedDuration = SignedDuration::from_hours(5 * 24);
pub const FRESH_HOURS: f64 = FRESH.as_hours() as f64;
/// Each costs a digest for every packet, and among more a chance match would be common.
const MAX_REGIONS_TRIED: usize = 1024;

choice! {
    /// How recently a node was heard.
    pub enum Liveness {
        Active = ("active", "Heard within 2 days"),
        Degraded = ("degraded", "Heard within 5 days"),
        Silent = ("silent", "Silent for longer"),
    }
}

impl Liveness {
    pub fn of(heard: Timestamp, newest: Timestamp) -> Self {
        match newest.duration_since(heard) {
            age if age <= ADVERT_INTERVAL => Self::Active,
            age if age <= FRESH => Self::Degraded,
            _ => Self::Silent,
        }
    }
}

/// The nodes, links and packets of a real mesh, as services, apps and logs reported them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    pub nodes: Vec<SeenNode>,
    /// The stations that report packets, by the id that their sightings give.
    pub observers: BTreeMap<String, SeenNode>,
    pub links: Vec<SeenLink>,
    pub packets: Vec<SeenPacket>,
    /// The regions that the source knows by name.
    pub regions: BTreeSet<String>,
    /// Entries that could not be read.
    pub unreadable: usize,
    /// Packets of which the source gave only one of several copies.
    pub unexpanded: usize,
}

/// A node or an observer, as a source describes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeenNode {
    /// Only an observer may lack one.
    pub key: Option<PublicKey>,
    pub name: Option<String>,
    pub role: Option<Role>,
    pub position: Option<LatLon>,
    pub first_heard: Option<Timestamp>,
    pub last_heard: Option<Timestamp>,
    pub radio: Option<SeenRadio>,
    pub noise: Option<Dbm>,
    pub height: Option<Metres>,
    pub hash_size: Option<u8>,
    pub default_region: Option<String>,
    pub relayed_regions: Vec<String>,
    /// Its relays in a day, and the unscoped among them, where the source counts both.
    pub relays: Option<[u32; 2]>,
}

/// The LoRa settings that a source reports for a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeenRadio {
    pub frequency_mhz: f64,
    pub bandwidth_khz: f64,
    pub sf: u8,
    pub cr: Option<u8>,
}

/// A link as a source lists it. Its ends are keys, or the first bytes of keys.
#[derive(Clone, Debug, PartialEq)]
pub struct SeenLink {
    pub from: Vec<u8>,
    /// `None` for the repeater that was asked for its neighbours, which its reply does not name.
    pub to: Option<Vec<u8>>,
    pub snr_db: Option<f64>,
    pub count: Option<u32>,
    /// Whether the source worked it out from one-byte hashes, or does not give its direction.
    pub is_inferred: bool,
}

/// A packet that observers heard, with each copy that they reported.
#[derive(Clone, Debug, PartialEq)]
pub struct SeenPacket {
    /// The source's, in lower case.
    pub hash: String,
    pub first_heard: Timestamp,
    pub route: Route,
    pub payload_type: PayloadType,
    /// Lists without payloads leave it out.
    pub frame: Option<WireFrame>,
    /// Where the source names it.
    pub region: Option<String>,
    pub sightings: Vec<Sighting>,
    /// Whether the source counts more copies than it listed.
    pub is_partial: bool,
}

/// One copy of a packet at one observer.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    /// In lower case; empty if the source does not say.
    pub observer: String,
    pub at: Timestamp,
    pub snr_db: Option<f64>,
    /// The first relay first.
    pub path: Vec<Vec<u8>>,
}

/// Why a hash does not pick out one packet of a survey.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PacketLookupError {
    #[error("none of the {packets} packets has the hash {hash}")]
    NotFound { hash: String, packets: usize },
    #[error("{matches} packets have a hash that starts with {hash}")]
    Ambiguous { hash: String, matches: usize },
}

bad_input!(PacketLookupError);

impl SeenNode {
    /// Takes what it lacks from `other`, and the wider span of time.
    pub fn absorb(&mut self, other: Self) {
        let (newer, older) =
            if other.last_heard > self.last_heard { (other, self.clone()) } else { (self.clone(), other) };
        *self = Self {
            key: newer.key.or(older.key),
            name: newer.name.or(older.name),
            role: newer.role.or(older.role),
            position: newer.position.or(older.position),
            first_heard: newer.first_heard.into_iter().chain(older.first_heard).min(),
            last_heard: newer.last_heard,
            radio: newer.radio.or(older.radio),
            noise: newer.noise.or(older.noise),
            height: newer.height.or(older.height),
            hash_size: newer.hash_size.or(older.hash_size),
            default_region: newer.default_region.or(older.default_region),
            relayed_regions: if newer.relayed_regions.is_empty() {
                older.relayed_regions
            } else {
                newer.relayed_regions
            },
            relays: newer.relays.or(older.relays),
        };
    }
}

impl SeenPacket {
    pub(crate) fn of_frame(frame: WireFrame, sighting: Sighting) -> Self {
        Self {
            hash: frame.hash(),
            first_heard: sighting.at,
            route: frame.route,
            payload_type: frame.payload_type,
            frame: Some(frame),
            region: None,
            sightings: vec![sighting],
            is_partial: false,
        }
    }

    pub fn sender(&self) -> Option<PublicKey> {
        self.frame.as_ref()?.sender()
    }

    pub fn observer_count(&self) -> usize {
        self.sightings.iter().map(|sighting| &sighting.observer).collect::<BTreeSet<_>>().len()
    }

    /// Whether its paths list the relays that it passed. A routed packet lists those still to come.
    pub(crate) fn path_lists_past_relays(&self) -> bool {
        self.route.is_flood() || self.payload_type == PayloadType::Advert
    }
}

impl Survey {
    /// Joins the parts, with each node and packet once. What observers and adverts tell of a node is added to it.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::default();
        let mut places = HashMap::<PublicKey, usize>::new();
        let mut packets = BTreeMap::<String, SeenPacket>::new();
        let mut copies = HashSet::new();
        let mut add_node = |nodes: &mut Vec<SeenNode>, node: SeenNode, may_be_new: bool| {
            let Some(key) = &node.key else { return };
            if let Some(&place) = places.get(key) {
                nodes[place].absorb(node);
            } else if may_be_new {
                places.insert(key.clone(), nodes.len());
                nodes.push(node);
            }
        };
        for part in parts {
            for node in part.nodes {
                add_node(&mut whole.nodes, node, true);
            }
            for (id, observer) in part.observers {
                whole.observers.entry(id).or_default().absorb(observer);
            }
            for packet in part.packets {
                let known = packets
                    .entry(packet.hash.clone())
                    .or_insert_with(|| SeenPacket { sightings: Vec::new(), ..packet.clone() });
                known.is_partial &= packet.is_partial;
                known.first_heard = known.first_heard.min(packet.first_heard);
                known.frame = known.frame.take().or(packet.frame);
                known.region = known.region.take().or(packet.region);
                let copy =
                    |sighting: &Sighting| (packet.hash.clone(), sighting.observer.clone(), sighting.path.clone());
                let news: Vec<_> =
                    packet.sightings.into_iter().filter(|sighting| !copies.contains(&copy(sighting))).collect();
                copies.extend(news.iter().map(copy));
                known.sightings.extend(news);
            }
            whole.links.extend(part.links);
            whole.regions.extend(part.regions);
            whole.unreadable += part.unreadable;
            whole.unexpanded += part.unexpanded;
        }
        whole.packets = packets.into_values().collect();
        whole.packets.sort_by_key(|packet| packet.first_heard);
        // A corrupt advert would make up a node, so adverts add none where a server has vetted a list.
        let lacks_list = whole.nodes.is_empty();
        for packet in &whole.packets {
            if let Some(advert) = packet.frame.as_ref().and_then(WireFrame::advert) {
                let heard = Some(packet.first_heard);
                let node =
                    SeenNode { key: Some(advert.key), first_heard: heard, last_heard: heard, ..SeenNode::default() };
                let told = SeenNode { name: advert.name, role: advert.role, position: advert.position, ..node.clone() };
                add_node(&mut whole.nodes, if lacks_list { told } else { node }, lacks_list);
            }
        }
        for observer in whole.observers.values() {
            let told = SeenNode { name: None, position: None, role: None, ..observer.clone() };
            add_node(&mut whole.nodes, told, false);
        }
        let named = whole.nodes.iter().flat_map(|node| node.relayed_regions.iter().chain(&node.default_region));
        whole.regions.extend(named.cloned().collect::<Vec<_>>());
        for packet in whole.packets.iter_mut().filter(|packet| packet.region.is_none()) {
            let names = whole.regions.iter().take(MAX_REGIONS_TRIED);
            packet.region = packet.frame.as_ref().and_then(|frame| frame.region(names)).cloned();
        }
        whole
    }

    /// The latest time in the data that can be trusted. Some clocks are years fast, so a time counts only if a
    /// twentieth of the nodes were heard in the day before it.
    pub(crate) fn newest(&self) -> Option<Timestamp> {
        let tomorrow = Timestamp::now() + DAY;
        let mut times: Vec<_> =
            self.nodes.iter().filter_map(|node| node.last_heard).filter(|time| *time < tomorrow).collect();
        times.sort_unstable_by(|a, b| b.cmp(a));
        let enough_nodes = 1 + times.len() / 20;
        let latest_run = times.windows(enough_nodes).find(|run| run[0].duration_since(run[run.len() - 1]) <= DAY);
        latest_run.map(|run| run[0]).or(times.first().copied())
    }

    /// Whether any node or observer reports its radio settings.
    pub(crate) fn reports_radio_settings(&self) -> bool {
        self.nodes.iter().chain(self.observers.values()).any(|node| node.radio.is_some())
    }

    /// The key of whoever reported under this id.
    pub(crate) fn observer_key(&self, id: &str) -> Option<PublicKey> {
        let listed = self.observers.get(id).and_then(|observer| observer.key.clone());
        listed.or_else(|| PublicKey::try_from(id.to_owned()).ok().filter(|key| key.bytes().len() == 32))
    }

    /// The one packet whose hash starts so.
    pub fn packet(&self, hash: &str) -> Result<&SeenPacket, PacketLookupError> {
        let wanted = hash.trim().to_lowercase();
        let has_it = |packet: &&SeenPacket| {
            packet.hash.starts_with(&wanted) || packet.frame.as_ref().is_some_and(|frame| frame.hash() == wanted)
        };
        match self.packets.iter().filter(has_it).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => Err(PacketLookupError::NotFound { hash: wanted, packets: self.packets.len() }),
            ref several => Err(PacketLookupError::Ambiguous { hash: wanted, matches: several.len() }),
        }
    }
}
