//! Which changes could leave a site out of reach, so that only a visit would bring it back.
//!
//! Routes are judged three times: on every link of the plan, on the likely ones, and on those that are proven by
//! observation or by the companion's own routes. So a route that works is never given up for one that is only
//! predicted. A repeater that the plan lacks is seen only if the companion has a route to it.

use std::collections::{BTreeSet, VecDeque};

use super::{RepeaterChange, Step};
use crate::device::{Assignment, Contact, RegionState, Setting, SettingValue};
use crate::measure::keys::KeyIndex;
use crate::meshcore::{PublicKey, Role};
use crate::network::{Evidence, GOOD_CHANCE, Network};
use crate::plan::one_line;
use crate::study::graph::backbone::Backbone;
use crate::study::graph::neighbours::two_way_chance;
use crate::study::wording::Named;

/// Why this is never sent by air, whatever the mesh.
pub fn never_by_air(line: &Assignment) -> Option<&'static str> {
    match line {
        Assignment::Setting(Setting::Power, _) => Some(
            "A change of power acts at once and cannot go back by itself, so it is not sent by air. Use its USB console.",
        ),
        Assignment::Setting(Setting::Repeat, SettingValue::Switch(false)) => {
            Some("Turning repeating off cuts off whoever depends on it, so it is not sent by air. Use its USB console.")
        }
        _ => None,
    }
}

/// Whether it may stop relaying requests to a repeater that is up to `farthest` relays away.
fn stops_relaying(step: &Step, farthest: usize) -> bool {
    match (&step.before, &step.after) {
        (Assignment::Region(_, RegionState::Allowed), Assignment::Region(_, after)) => *after != RegionState::Allowed,
        (
            Assignment::Setting(Setting::FloodMax | Setting::FloodMaxUnscoped, SettingValue::Number(before)),
            Assignment::Setting(_, SettingValue::Number(after)),
        ) => after < before && *after <= farthest as f64,
        _ => step.before.tuning().zip(step.after.tuning()).is_some_and(|(old, new)| !old.is_same_channel(new)),
    }
}

/// The mesh as seen from the companion.
struct Routes<'a> {
    network: &'a Network,
    /// The nodes that the companion reaches directly.
    roots: BTreeSet<usize>,
    /// For each node, those that it has a two-way link with.
    neighbours: Vec<Vec<usize>>,
}

impl<'a> Routes<'a> {
    fn new(network: &'a Network, roots: BTreeSet<usize>, links: impl Iterator<Item = [usize; 2]>) -> Self {
        let mut neighbours = vec![Vec::new(); network.nodes.len()];
        for [first, second] in links.filter(|ends| ends.iter().all(|&end| !network.nodes[end].node.planned)) {
            neighbours[first].push(second);
            neighbours[second].push(first);
        }
        Self { network, roots, neighbours }
    }

    /// On every link, on the likely ones, and on the proven ones.
    fn views(network: &'a Network, contacts: &[Contact], own_key: &PublicKey) -> [Self; 3] {
        let keys = KeyIndex::of(&network.plan);
        let ways: Vec<_> = contacts.iter().filter_map(|contact| keys.stops_to(contact, network)).collect();
        let own = keys.find(own_key.bytes()).and_then(|id| network.index_of(id));
        let roots = |is_linked: &dyn Fn([usize; 2]) -> bool| {
            let near = (0..network.nodes.len()).filter(|&other| own.is_some_and(|own| is_linked([own, other])));
            near.chain(ways.iter().filter_map(|way| way[0])).collect()
        };
        let is_likely = |ends: [usize; 2]| two_way_chance(network, ends) >= GOOD_CHANCE;
        let is_observed = |[first, second]: [usize; 2]| {
            let signals = [network.signal(first, second), network.signal(second, first)];
            signals.iter().all(|signal| signal.is_some_and(|signal| signal.evidence == Evidence::Observed))
        };
        let all = Backbone::of(network).links;
        let links = || all.iter().copied();
        let used = ways.iter().flat_map(|way| way.array_windows()).filter_map(|&[near, far]| Some([near?, far?]));
        [
            Self::new(network, roots(&is_likely), links()),
            Self::new(network, roots(&is_likely), links().filter(|&ends| is_likely(ends))),
            Self::new(network, roots(&is_observed), links().filter(|&ends| is_observed(ends)).chain(used)),
        ]
    }

    /// For each node, the relays on the way to it, if it is reached without those in `stopped`.
    fn hops(&self, stopped: &BTreeSet<usize>) -> Vec<Option<usize>> {
        let mut hops = vec![None; self.neighbours.len()];
        let mut queue: VecDeque<_> = self.roots.iter().map(|&root| (root, 0)).collect();
        while let Some((node, count)) = queue.pop_front() {
            if hops[node].is_none() {
                hops[node] = Some(count);
                if self.network.nodes[node].settings.repeat && !stopped.contains(&node) {
                    queue.extend(self.neighbours[node].iter().map(|&next| (next, count + 1)));
                }
            }
        }
        hops
    }

    /// The repeaters beside `node` that can no longer be reached once all of `stopped` relay nothing.
    fn stranded_beside(&self, node: usize, stopped: &BTreeSet<usize>) -> Vec<usize> {
        let before = self.hops(&BTreeSet::new());
        let after = self.hops(stopped);
        let is_stranded = |next: &usize| {
            before[*next].is_some() && after[*next].is_none() && self.network.nodes[*next].node.role != Role::Companion
        };
        self.neighbours[node].iter().copied().filter(is_stranded).collect()
    }
}

/// A repeater or a room server that the plan lacks, and that the companion reaches through the repeater with `key`.
fn stranger_behind<'a>(key: &PublicKey, keys: &KeyIndex, contacts: &'a [Contact]) -> Option<&'a Contact> {
    let is_stranger = |contact: &&Contact| contact.role != Some(Role::Companion) && keys.find(&contact.key.0).is_none();
    let is_behind =
        |contact: &&Contact| contact.route.iter().flat_map(|route| &route.hashes).any(|hash| key.matches(hash));
    contacts.iter().filter(is_stranger).find(is_behind)
}

/// Refuses the repeaters whose steps could strand them, or others.
pub fn refuse_risks(repeaters: &mut [RepeaterChange], network: &Network, contacts: &[Contact], own_key: &PublicKey) {
    for repeater in repeaters.iter_mut().filter(|repeater| repeater.hops != Some(0)) {
        if repeater.steps.iter().any(|step| step.after.tuning().is_some()) {
            repeater.refuse("New radio settings are tried first, and that works only within earshot of your radio.");
        }
    }
    let keys = KeyIndex::of(&network.plan);
    let views = Routes::views(network, contacts, own_key);
    let reached = views.each_ref().map(|routes| routes.hops(&BTreeSet::new()));
    let known_routes = contacts.iter().filter_map(|contact| Some(contact.route.as_ref()?.hashes.len()));
    let farthest = reached.iter().flatten().flatten().copied().chain(known_routes).max().unwrap_or(0);
    let is_risky = |repeater: &RepeaterChange| {
        repeater.refusal.is_none() && repeater.steps.iter().any(|step| stops_relaying(step, farthest))
    };
    let index_of = |repeater: &RepeaterChange| network.index_of(repeater.node.id);
    let stopped: BTreeSet<_> = repeaters.iter().filter(|repeater| is_risky(repeater)).filter_map(index_of).collect();
    let is_known = |node: usize| reached[0][node].is_some() && !views[0].neighbours[node].is_empty();
    for repeater in repeaters.iter_mut().filter(|repeater| is_risky(repeater)) {
        let Some(node) = index_of(repeater).filter(|&node| is_known(node) || network.nodes.len() == 1) else {
            repeater.refuse("The plan does not show who depends on it, so this is not sent by air. Survey it first.");
            continue;
        };
        let stranded: BTreeSet<_> = views.iter().flat_map(|routes| routes.stranded_beside(node, &stopped)).collect();
        if !stranded.is_empty() {
            let names = Named::list(&Named::all(&network.plan, stranded));
            repeater.refuse(format!("It could cut off the only route to {names}, and cannot go back by itself."));
        } else if let Some(contact) = repeater.key.as_ref().and_then(|key| stranger_behind(key, &keys, contacts)) {
            let name = one_line(&contact.name);
            repeater.refuse(format!("Your radio reaches {name} through it, and the plan does not have that node."));
        }
    }
}
