//! Keeps count of what is heard: load, links, and which repeaters relay. Nothing in it grows with time.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::history::Hours;
use super::hour::{Hour, HourNumber, ObserverCounts, filed_key};
use super::recent::RecentPackets;
use crate::device::ObserverPacket;
use crate::error::Result;
use crate::import::{Filter, Import};
use crate::measure::keys::{KeyIndex, Stop};
use crate::meshcore::{Firmware, PublicKey};
use crate::observed::{SeenNode, Sighting, Survey};
use crate::plan::{NodeId, Plan};
use crate::radio::Modem;

/// Packets from further observers, and further links, are passed over.
const MAX_OBSERVERS: usize = 1000;
const MAX_LINKS: usize = 20_000;
const MAX_PASSING_HOPS: usize = 400;
/// If the history cannot be written, older hours than these are given up.
const MAX_UNSAVED_HOURS: usize = 48;
/// A repeater is quiet once it has missed as many floods as it would usually have relayed this many of.
const MIN_MISSED_RELAYS: f64 = 20.0;
const MIN_RELAYS_SEEN: u64 = 10;
const MIN_SILENCE: SignedDuration = SignedDuration::from_mins(30);

/// One direction of a link that floods were seen to cross.
#[derive(Clone, Copy)]
pub(super) struct HeardLink {
    pub copies: u64,
    /// The latest. Only a link that ends at an observer has one.
    pub snr_db: Option<f64>,
    pub is_inferred: bool,
}

/// How much a repeater has relayed, the history included.
#[derive(Clone, Copy)]
struct Activity {
    relayed: u64,
    /// How many floods had been heard when it last relayed one.
    floods_by_then: u64,
    last_relayed: Timestamp,
}

/// What has been heard since listening began, in the terms of one plan.
pub struct Monitor {
    pub(super) plan: Arc<Plan>,
    pub(super) keys: KeyIndex,
    /// Airtimes are worked out for it.
    pub(super) modem: Modem,
    recent: RecentPackets,
    pub(super) observers: Vec<(PublicKey, ObserverCounts)>,
    observer_places: HashMap<PublicKey, usize>,
    pub(super) links: BTreeMap<[NodeId; 2], HeardLink>,
    /// The hops of the latest floods.
    pub(super) passing: VecDeque<(Timestamp, [NodeId; 2])>,
    activity: BTreeMap<NodeId, Activity>,
    earlier_floods: u64,
    pub(super) listened_s: f64,
    pub(super) packets: u64,
    pub(super) floods: u64,
    pub(super) passed_over: u64,
    /// Why nothing is being heard, while that is so.
    pub(super) outage: Option<String>,
    /// What the history does not have yet.
    pub unsaved: Hours,
}

impl Monitor {
    pub fn new(plan: Arc<Plan>) -> Self {
        Self {
            keys: KeyIndex::of(&plan),
            modem: plan.radio.modem(),
            plan,
            recent: RecentPackets::default(),
            observers: Vec::new(),
            observer_places: HashMap::new(),
            links: BTreeMap::new(),
            passing: VecDeque::new(),
            activity: BTreeMap::new(),
            earlier_floods: 0,
            listened_s: 0.0,
            packets: 0,
            floods: 0,
            passed_over: 0,
            outage: None,
            unsaved: Hours::new(),
        }
    }

    /// Learns what is usual, so that a repeater that went quiet before listening began is noticed too.
    pub fn recall(&mut self, hours: &Hours) {
        for (number, hour) in hours {
            self.earlier_floods += hour.floods;
            for (key, &relayed) in &hour.relays {
                if let Some(id) = hex::decode(key).ok().and_then(|prefix| self.keys.find(&prefix)) {
                    self.note_relays(id, relayed, number.plus(1).start());
                }
            }
        }
    }

    fn note_relays(&mut self, id: NodeId, count: u64, at: Timestamp) {
        let relayed = count + self.activity.get(&id).map_or(0, |activity| activity.relayed);
        self.activity
            .insert(id, Activity { relayed, floods_by_then: self.earlier_floods + self.floods, last_relayed: at });
    }

    fn hour(&mut self, at: Timestamp) -> &mut Hour {
        while self.unsaved.len() > MAX_UNSAVED_HOURS {
            self.unsaved.pop_first();
        }
        self.unsaved.entry(HourNumber::of(at)).or_default()
    }

    /// The source was connected for this long before `at`.
    pub fn note_listening(&mut self, seconds: f64, at: Timestamp) {
        self.listened_s += seconds;
        self.hour(at).listened_s += seconds;
    }

    fn place_of(&mut self, observer: &PublicKey) -> Option<usize> {
        if !self.observer_places.contains_key(observer) && self.observers.len() < MAX_OBSERVERS {
            self.observer_places.insert(observer.clone(), self.observers.len());
            self.observers.push((observer.clone(), ObserverCounts::default()));
        }
        self.observer_places.get(observer).copied()
    }

    pub fn hear(&mut self, ObserverPacket { observer, snr_db, frame }: ObserverPacket, at: Timestamp) {
        let Some(place) = self.place_of(&observer) else {
            self.passed_over += 1;
            return;
        };
        let is_flood = frame.route.is_flood();
        let preamble = Firmware::V1_17.preamble_symbols(self.modem.sf);
        let airtime_s = self.modem.airtime(preamble, frame.byte_count()).seconds();
        let path: Vec<Vec<u8>> = frame.hops().map(Vec::from).collect();
        // A routed packet lists the relays that are still to come.
        let way = if is_flood { self.keys.way(frame.sender().as_ref(), &path, Some(&observer)) } else { Vec::new() };
        let (recent, is_new) = self.recent.add(frame, Sighting { observer: observer.clone().into(), at, snr_db, path });
        let is_new_here = !recent.observers.contains(&place);
        recent.observers.extend(is_new_here.then_some(place));
        let mut new_relays = Vec::new();
        for relay in way.iter().take(way.len().saturating_sub(1)).skip(1).flatten() {
            if !recent.relays.contains(&relay.id) {
                recent.relays.push(relay.id);
                new_relays.push(relay.id);
            }
        }

        let counts =
            ObserverCounts { floods: (is_flood && is_new_here).into(), flood_copies: is_flood.into(), airtime_s };
        self.observers[place].1.add(counts);
        self.packets += u64::from(is_new);
        self.floods += u64::from(is_new && is_flood);
        let hour = self.hour(at);
        hour.packets += u64::from(is_new);
        hour.floods += u64::from(is_new && is_flood);
        hour.observers.entry(filed_key(&observer)).or_default().add(counts);
        for id in new_relays {
            self.note_relays(id, 1, at);
            if let Some(key) = self.plan.node(id).and_then(|node| node.public_key.as_ref()).map(filed_key) {
                *self.hour(at).relays.entry(key).or_default() += 1;
            }
        }
        self.note_links(&way, snr_db, at);
    }

    fn note_links(&mut self, way: &[Option<Stop>], snr_db: Option<f64>, at: Timestamp) {
        for (step, [from, to]) in way.array_windows().enumerate() {
            let Some((from, to)) = from.zip(*to).filter(|(from, to)| from.id != to.id) else { continue };
            let ends = [from.id, to.id];
            if self.links.len() < MAX_LINKS || self.links.contains_key(&ends) {
                let link = self.links.entry(ends).or_insert(HeardLink { copies: 0, snr_db: None, is_inferred: true });
                link.copies += 1;
                link.is_inferred &= from.is_inferred || to.is_inferred;
                link.snr_db = snr_db.filter(|_| step + 2 == way.len()).or(link.snr_db);
            }
            if self.passing.len() >= MAX_PASSING_HOPS {
                self.passing.pop_front();
            }
            self.passing.push_back((at, ends));
        }
    }

    /// The repeaters that used to relay and no longer do, each with when it last did. Silence is counted in floods
    /// heard, so a quiet night or a lost connection blames nobody.
    pub(super) fn quiet(&self, now: Timestamp) -> impl Iterator<Item = (NodeId, Timestamp)> {
        let floods = self.earlier_floods + self.floods;
        let is_quiet = move |activity: &Activity| {
            let usual_share = activity.relayed as f64 / activity.floods_by_then.max(1) as f64;
            activity.relayed >= MIN_RELAYS_SEEN
                && (floods - activity.floods_by_then) as f64 * usual_share >= MIN_MISSED_RELAYS
                && now.duration_since(activity.last_relayed) >= MIN_SILENCE
        };
        self.activity
            .iter()
            .filter(move |(_, activity)| is_quiet(activity))
            .map(|(&id, activity)| (id, activity.last_relayed))
    }

    /// `plan` with the links and the load of the latest packets, as an import of them gives, and what was concluded.
    pub fn entered_in(&self, plan: &Plan) -> Result<(Plan, Vec<String>)> {
        // With a list of nodes, an advert whose signature nobody has checked adds none.
        let known = plan.known_keys().map(|node| SeenNode { key: Some(node.key), ..SeenNode::default() });
        let survey =
            Survey { nodes: known.collect(), packets: self.recent.packets().cloned().collect(), ..Survey::default() };
        let (entered, report) = Import::gather(&[], vec![survey])?.try_on(plan, &Filter::default())?;
        Ok((entered, [report.summary() + "."].into_iter().chain(report.notes).collect()))
    }
}
