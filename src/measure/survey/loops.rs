//! Traces that go round the mesh. Each repeater on a trace's way adds how it heard the one before, and none needs a
//! login, so one loop can read several links anywhere.
//!
//! A trace that breaks returns nothing. So each loop is the one with the best product of its chance to return and the
//! [worth](super::order) of its unread links, and what comes of it changes the chances for the next. The chances are
//! estimates. They only steer the traces, and never enter a plan.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::notebook::{Loop, Notebook};
use super::order::{DOUBT_DB, freshly_read, link_worth};
use crate::device::{Companion, Contact, DeviceError, Exchange};
use crate::keyed::standard_normal_below;
use crate::measure::keys::KeyIndex;
use crate::meshcore::{PublicKey, Role};
use crate::network::{Evidence, Network, ResolvedNode, Signal};
use crate::plan::{NodeKey, Origin};

const MAX_STOPS: usize = 8;
/// The companion's pace allows for a repeater sending twice.
const MAX_STOPS_AT_ONE: usize = 2;
/// One byte would often fit two repeaters. Firmware before 1.11 does not relay such a trace.
const HASH_SIZE: usize = 2;
/// How often a frame gets over a link that works, among the mesh's own traffic.
const DELIVERY: f64 = 0.9;
/// No link is surer than this until the survey has read it.
const MAX_UNREAD_CHANCE: f64 = 0.9;
const MIN_CHANCE: f64 = 0.2;
/// What is left of a link's chance when the table at its sender does not list the way back.
const UNLISTED_SHARE: f64 = 0.3;
/// How far the next frame may be from a reading: on the same link, and on the way back.
const FADING_DB: f64 = 2.0;
const ASYMMETRY_DB: f64 = 6.0;
/// After this many in a row that did not return, loops do not work here.
const MAX_FAILURES: usize = 12;

/// What is believed of one direction of a link.
#[derive(Clone, Copy, Default)]
struct Belief {
    chance: f64,
    worth: f64,
    is_read: bool,
}

/// The start of a loop.
#[derive(Clone)]
struct Walk {
    /// From the companion on.
    way: Vec<usize>,
    chance: f64,
    worth: f64,
}

/// Chooses a survey's loops, one after another.
pub struct LoopPlanner<'a> {
    network: &'a Network,
    keys: KeyIndex,
    /// It has the index after the network's last node.
    companion: usize,
    /// By sender and listener.
    links: BTreeMap<[usize; 2], Belief>,
    /// For each node, and last for the companion.
    noises_dbm: Vec<f64>,
    failures_in_a_row: usize,
}

/// The most that one loop costs.
pub fn longest() -> Exchange {
    Exchange::trace(MAX_STOPS, HASH_SIZE)
}

fn hash(key: &PublicKey) -> Vec<u8> {
    key.bytes()[..HASH_SIZE].to_vec()
}

pub fn trace(companion: &mut Companion, stops: Vec<PublicKey>) -> Result<Loop, DeviceError> {
    let snrs_db = match companion.trace(&Vec::from_iter(stops.iter().map(hash))) {
        Err(DeviceError::Silent | DeviceError::Refused(_)) => None,
        outcome => Some(outcome?),
    };
    Ok(Loop { stops, at: Timestamp::now(), snrs_db })
}

/// A site whose noise is only assumed is taken to be as noisy as those that were read, on average.
fn likely_noises(network: &Network) -> Vec<f64> {
    let plan = &network.plan;
    let is_read = |resolved: &&ResolvedNode| plan.measured_at(&resolved.node, NodeKey::NoiseFloor).is_some();
    let read: Vec<_> = network.nodes.iter().filter(is_read).map(|resolved| resolved.settings.noise().0).collect();
    let assumed = plan.default_settings(Role::Repeater).noise().0;
    let usual = if read.is_empty() { assumed } else { read.iter().sum::<f64>() / read.len() as f64 };
    let noise = |resolved: &ResolvedNode| match plan.origin_of(&resolved.node, NodeKey::NoiseFloor) {
        Origin::Assumed => usual,
        _ => resolved.settings.noise().0,
    };
    network.nodes.iter().map(noise).chain([usual]).collect()
}

impl Walk {
    fn has_crossed(&self, ends: [usize; 2]) -> bool {
        self.way.array_windows().any(|crossed| *crossed == ends)
    }

    fn then(&self, stop: usize, chance: f64, worth: f64) -> Self {
        Self { way: [&self.way[..], &[stop]].concat(), chance, worth }
    }
}

impl<'a> LoopPlanner<'a> {
    /// `network` must hold the notebook's readings.
    pub fn new(network: &'a Network, notebook: &Notebook, contacts: &[Contact]) -> Self {
        let keys = KeyIndex::of(&network.plan);
        let companion = network.nodes.len();
        let noises_dbm = likely_noises(network);
        let mut planner = Self { network, keys, companion, links: BTreeMap::new(), noises_dbm, failures_in_a_row: 0 };
        for signal in network.signals() {
            let chance = planner.chance_of(signal).min(MAX_UNREAD_CHANCE);
            planner.links.insert([signal.from.index(), signal.to.index()], Belief { chance, ..Belief::default() });
        }
        planner.take_tables(notebook);
        planner.take_routes(notebook, contacts);
        for found in notebook.earshot.iter().flat_map(|earshot| &earshot.repeaters) {
            let Some(repeater) = planner.index_of(&found.key) else { continue };
            planner.take_reading([companion, repeater], found.snr_there_db);
            planner.take_reading([repeater, companion], found.snr_here_db);
        }
        planner.weigh_links();
        for traced in &notebook.loops {
            planner.learn(traced);
        }
        planner
    }

    fn index_of(&self, key: &PublicKey) -> Option<usize> {
        self.network.index_of(self.keys.find(key.bytes())?)
    }

    /// Its key, if it relays a trace and no other node would answer for it.
    fn key_of_relay(&self, index: usize) -> Option<&'a PublicKey> {
        let resolved = self.network.nodes.get(index)?;
        let node = &resolved.node;
        let relays = node.role == Role::Repeater && !node.planned && resolved.settings.repeat;
        node.public_key.as_ref().filter(|key| relays && self.keys.find(&hash(key)) == Some(node.id))
    }

    fn chance_of(&self, signal: &Signal) -> f64 {
        let chance = self.network.chance(signal);
        if signal.evidence == Evidence::Observed {
            return chance;
        }
        let listener = &self.network.nodes[signal.to].settings;
        let added_noise_db = self.noises_dbm[signal.to.index()] - listener.noise().0;
        let margin_db = f64::from(signal.snr_db) - added_noise_db - listener.modem().snr_floor().0;
        chance.min(standard_normal_below(margin_db / DOUBT_DB))
    }

    fn take_reading(&mut self, [from, to]: [usize; 2], snr_db: f64) {
        let margin_db = snr_db - self.network.plan.radio.modem().snr_floor().0;
        // It has worked once, whatever its margin.
        let chance = standard_normal_below(1.0 + margin_db.max(0.0) / FADING_DB);
        self.links.insert([from, to], Belief { chance, worth: 0.0, is_read: true });
        let back = self.links.entry([to, from]).or_default();
        if !back.is_read {
            back.chance =
                standard_normal_below((margin_db + self.noises_dbm[to] - self.noises_dbm[from]) / ASYMMETRY_DB);
        }
    }

    fn take_tables(&mut self, notebook: &Notebook) {
        let visits = notebook.visits.iter().filter(|visit| visit.neighbours.is_some());
        let tables: BTreeMap<_, _> = visits.filter_map(|visit| Some((self.index_of(&visit.key)?, visit))).collect();
        for ([from, to], belief) in &mut self.links {
            if tables.contains_key(to) {
                belief.chance = 0.0;
            } else if tables.contains_key(from) {
                belief.chance *= UNLISTED_SHARE;
            }
        }
        for (&to, visit) in &tables {
            for neighbour in visit.current_neighbours() {
                if let Some(from) = self.index_of(&neighbour.key) {
                    self.take_reading([from, to], neighbour.snr_db);
                }
            }
        }
        // One table lists the other's repeater, and the other does not list it back.
        for ([from, to], belief) in &mut self.links {
            if !belief.is_read && tables.contains_key(from) && tables.contains_key(to) {
                belief.chance *= UNLISTED_SHARE;
            }
        }
    }

    /// The routes over which repeaters have just answered.
    fn take_routes(&mut self, notebook: &Notebook, contacts: &[Contact]) {
        let has_answered = |contact: &&Contact| {
            notebook.visits.iter().any(|visit| visit.hops.is_some() && visit.key.matches(&contact.key.0))
        };
        for contact in contacts.iter().filter(has_answered) {
            let stops = self.keys.stops_to(contact, self.network).unwrap_or_default();
            let way = [vec![Some(self.companion)], stops].concat();
            for [near, far] in way.array_windows().filter_map(|&[near, far]| Some([near?, far?])) {
                for ends in [[near, far], [far, near]] {
                    let belief = self.links.entry(ends).or_default();
                    belief.chance = belief.chance.max(MAX_UNREAD_CHANCE);
                }
            }
        }
    }

    /// Also drops the links that no trace can cross.
    fn weigh_links(&mut self) {
        let network = self.network;
        let relays = (0..network.nodes.len()).filter(|&index| self.key_of_relay(index).is_some());
        let stops: BTreeSet<_> = relays.chain([self.companion]).collect();
        self.links.retain(|ends, _| ends[0] != ends[1] && ends.iter().all(|end| stops.contains(end)));
        let worth = link_worth(network);
        let fresh = freshly_read(network);
        for (ends, belief) in self.links.iter_mut().filter(|(ends, _)| !ends.contains(&self.companion)) {
            let ids = ends.map(|end| network.nodes[end].node.id);
            // A link that the model does not expect carries its sender's own floods at least.
            belief.worth = if fresh.contains(&ids) { 0.0 } else { worth.get(&ids).copied().unwrap_or(1.0) };
        }
    }

    pub fn learn(&mut self, traced: &Loop) {
        let stops = traced.stops.iter().map(|key| self.index_of(key));
        let way = [Some(self.companion)].into_iter().chain(stops).chain([Some(self.companion)]);
        let Some(way) = way.collect::<Option<Vec<_>>>() else { return };
        let Some(snrs_db) = &traced.snrs_db else { return self.learn_failure(&way) };
        self.failures_in_a_row = 0;
        for (&ends, &snr_db) in way.array_windows().zip(snrs_db) {
            self.take_reading(ends, snr_db);
        }
    }

    /// By Bayes' rule, which blames the least sure link most.
    fn learn_failure(&mut self, way: &[usize]) {
        self.failures_in_a_row += 1;
        let chance_of = |ends| self.links.get(ends).map_or(0.0, |belief: &Belief| belief.chance);
        let success: f64 = way.array_windows().map(|ends| chance_of(ends) * DELIVERY).product();
        for ends in way.array_windows() {
            if let Some(belief) = self.links.get_mut(ends) {
                belief.chance = (belief.chance - success).max(0.0) / (1.0 - success);
            }
        }
    }

    /// `None` once no unread link can be reached.
    pub fn next_loop(&self) -> Option<Vec<PublicKey>> {
        if self.failures_in_a_row >= MAX_FAILURES {
            return None;
        }
        let usable = self.links.iter().filter(|(_, belief)| belief.chance >= MIN_CHANCE);
        // A walk is also judged by what it may yet come to, so that one on its way to a far link is not given up.
        let hope = usable.map(|(_, belief)| belief.worth * belief.chance).fold(0.0, f64::max);
        let mut walks = BTreeMap::from([(self.companion, Walk { way: vec![self.companion], chance: 1.0, worth: 0.0 })]);
        let mut loops = Vec::new();
        for _ in 0..=MAX_STOPS {
            walks = self.one_stop_further(&walks, hope);
            loops.extend(walks.remove(&self.companion));
        }
        let gain = |walk: &Walk| walk.chance * walk.worth;
        let best = loops.into_iter().filter(|walk| gain(walk) > 0.0).max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
        best.way[1..best.way.len() - 1].iter().map(|&stop| self.key_of_relay(stop).cloned()).collect()
    }

    /// For each node, the best walk that ends there and is one stop longer than `walks`.
    fn one_stop_further(&self, walks: &BTreeMap<usize, Walk>, hope: f64) -> BTreeMap<usize, Walk> {
        let mut longer = BTreeMap::<usize, Walk>::new();
        for (&from, walk) in walks {
            for (&[_, to], belief) in self.links.range([from, 0]..[from + 1, 0]) {
                let stops_there = || walk.way.iter().filter(|&&stop| stop == to).count();
                if belief.chance < MIN_CHANCE || stops_there() >= MAX_STOPS_AT_ONE {
                    continue;
                }
                let chance = walk.chance * belief.chance * DELIVERY;
                let worth = walk.worth + if walk.has_crossed([from, to]) { 0.0 } else { belief.worth };
                let hope = if to == self.companion { 0.0 } else { hope };
                if longer.get(&to).is_none_or(|best| chance * (worth + hope) > best.chance * (best.worth + hope)) {
                    longer.insert(to, walk.then(to, chance, worth));
                }
            }
        }
        longer
    }
}
