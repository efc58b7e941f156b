//! Which repeaters and links are most worth measuring.
//!
//! A link's worth is the share of floods that would cross it, if no radio has read it lately. Floods are followed along
//! the paths with the fewest hops, each weighted by the chance that its links exist. That is far quicker than a
//! simulation, and needs no traffic. It leaves out collisions, regions and hop limits. A link that is surely too strong
//! for a radio to put a number on is worth little, however much it carries.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::{SignedDuration, Timestamp};

use crate::keyed::standard_normal_below;
use crate::meshcore::SATURATED_SNR_DB;
use crate::network::{Network, Signal};
use crate::plan::{NodeId, NodeKey};

/// In a larger mesh, floods start from an even sample of the nodes.
const MAX_SOURCES: usize = 200;
/// A link that is less likely than this is not followed.
const MIN_CHANCE: f64 = 0.25;
/// After this, a reading is worth taking again.
const READING_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);

/// How far a prediction is usually off.
pub const DOUBT_DB: f64 = 8.0;
/// Even the strongest link keeps this share of its worth, since a reading proves that it exists.
const MIN_SHARE_OF_WORTH: f64 = 0.05;

/// By sender and listener.
pub type LinkWorth = BTreeMap<[NodeId; 2], f64>;

/// For each sender, its listeners with the chance of each link.
fn likely_links(network: &Network) -> Vec<Vec<(usize, f64)>> {
    let from_one = |from| {
        let links = network.signals_from(from).iter().map(|signal| (signal.to.index(), network.chance(signal)));
        links.filter(|&(to, chance)| chance >= MIN_CHANCE && !network.nodes[to].node.planned).collect()
    };
    (0..network.nodes.len()).map(from_one).collect()
}

/// Adds to `uses` how many nodes get a flood from `source` by way of each link.
fn follow_flood(network: &Network, links: &[Vec<(usize, f64)>], source: usize, uses: &mut [Vec<f64>]) {
    let mut hops = vec![usize::MAX; links.len()];
    // The sum of the chances of the links by which each node is first reached.
    let mut arrivals = vec![0.0; links.len()];
    let mut senders = Vec::new();
    let mut queue = VecDeque::from([source]);
    hops[source] = 0;
    while let Some(from) = queue.pop_front() {
        if from != source && !network.nodes[from].settings.repeat {
            continue;
        }
        senders.push(from);
        for &(to, chance) in &links[from] {
            if hops[to] == usize::MAX {
                hops[to] = hops[from] + 1;
                queue.push_back(to);
            }
            if hops[to] == hops[from] + 1 {
                arrivals[to] += chance;
            }
        }
    }
    let mut served = vec![1.0; links.len()];
    for &from in senders.iter().rev() {
        for (&(to, chance), used) in links[from].iter().zip(&mut uses[from]) {
            if hops[to] == hops[from] + 1 {
                let share = served[to] * chance / arrivals[to];
                *used += share;
                served[from] += share;
            }
        }
    }
}

/// The links that a radio has read lately.
pub fn freshly_read(network: &Network) -> BTreeSet<[NodeId; 2]> {
    let since = Timestamp::now() - READING_LIFETIME;
    let fresh = network.plan.observed_links.iter().filter(|link| link.measured.is_some_and(|at| at >= since));
    fresh.map(|link| [link.from, link.to]).collect()
}

fn share_of_worth(signal: &Signal) -> f64 {
    standard_normal_below((SATURATED_SNR_DB - f64::from(signal.snr_db)) / DOUBT_DB).max(MIN_SHARE_OF_WORTH)
}

/// What each link is worth if it exists.
pub fn link_worth(network: &Network) -> LinkWorth {
    let links = likely_links(network);
    let mut uses: Vec<Vec<f64>> = links.iter().map(|listeners| vec![0.0; listeners.len()]).collect();
    let sources = (0..links.len()).step_by(links.len().div_ceil(MAX_SOURCES).max(1));
    for source in sources.filter(|&source| !network.nodes[source].node.planned) {
        follow_flood(network, &links, source, &mut uses);
    }
    let id = |index: usize| network.nodes[index].node.id;
    let fresh = freshly_read(network);
    let mut worth = LinkWorth::new();
    for (from, (listeners, uses)) in links.iter().zip(&uses).enumerate() {
        for (&(to, _), &used) in listeners.iter().zip(uses) {
            worth.insert([id(from), id(to)], used * network.signal(from, to).map_or(0.0, share_of_worth));
        }
    }
    worth.retain(|ends, _| !fresh.contains(ends));
    worth
}

/// The best `count` of `candidates`. A repeater's table tells of the links that end there, unless it was read lately.
pub fn best_first(network: &Network, mut candidates: Vec<NodeId>, count: usize) -> Vec<NodeId> {
    let mut sums = BTreeMap::<NodeId, f64>::new();
    for ([from, to], worth) in link_worth(network) {
        let signal = network.index_of(from).zip(network.index_of(to)).and_then(|(from, to)| network.signal(from, to));
        *sums.entry(to).or_default() += worth * signal.map_or(0.0, |signal| network.chance(signal));
    }
    let since = Timestamp::now() - READING_LIFETIME;
    let plan = &network.plan;
    // Every visit reads the noise floor.
    let visited_at = |id: NodeId| plan.measured_at(plan.node(id)?, NodeKey::NoiseFloor);
    sums.retain(|&id, _| visited_at(id).is_none_or(|at| at < since));
    let sum = |id: &NodeId| sums.get(id).copied().unwrap_or(0.0);
    // Where nothing is predicted, those that were never asked still come first.
    candidates.sort_by(|a, b| sum(b).total_cmp(&sum(a)).then_with(|| visited_at(*a).cmp(&visited_at(*b))));
    candidates.truncate(count);
    candidates
}
