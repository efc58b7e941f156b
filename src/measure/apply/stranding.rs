//! Which changes could leave a site out of reach, so that only a visit would bring it back.
//!
//! Routes are judged on the plan's links, twice: with every link, and with only those that are observed or likely.
//! Repeaters that the plan lacks are not seen.

use std::collections::{BTreeSet, VecDeque};

use super::{RepeaterChange, Step};
use crate::device::{Assignment, Contact, RegionState, Setting, SettingValue};
use crate::measure::keys::KeyIndex;
use crate::meshcore::{PublicKey, Role};
use crate::network::{GOOD_CHANCE, Network};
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
    fn new(network: &'a Network, roots: &BTreeSet<usize>, min_chance: f64) -> Self {
        let mut neighbours = vec![Vec::new(); network.nodes.len()];
        let stands = |node: &usize| !network.nodes[*node].node.planned;
        for [first, second] in Backbone::of(network).links {
            if [first, second].iter().all(stands) && two_way_chance(network, [first, second]) >= min_chance {
                neighbours[first].push(second);
                neighbours[second].push(first);
            }
        }
        Self { network, roots: roots.clone(), neighbours }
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

/// The companion's own node, and the first stop of each route that it knows.
fn roots(network: &Network, contacts: &[Contact], own_key: &PublicKey) -> BTreeSet<usize> {
    let keys = KeyIndex::of(&network.plan);
    let first_stop = |contact: &Contact| {
        let hashes = &contact.route.as_ref()?.hashes;
        keys.way(None, hashes, Some(&contact.key.public()))[1].map(|stop| stop.id)
    };
    let mut roots: BTreeSet<_> = contacts.iter().filter_map(first_stop).filter_map(|id| network.index_of(id)).collect();
    if let Some(own) = keys.find(own_key.bytes()).and_then(|id| network.index_of(id)) {
        roots.extend((0..network.nodes.len()).filter(|&other| two_way_chance(network, [own, other]) >= GOOD_CHANCE));
    }
    roots
}

/// Refuses the repeaters whose steps could strand them, or others.
pub fn refuse_risks(repeaters: &mut [RepeaterChange], network: &Network, contacts: &[Contact], own_key: &PublicKey) {
    for repeater in repeaters.iter_mut().filter(|repeater| repeater.hops != Some(0)) {
        if repeater.steps.iter().any(|step| step.after.tuning().is_some()) {
            repeater.refuse("New radio settings are tried first, and that works only within earshot of your radio.");
        }
    }
    let roots = roots(network, contacts, own_key);
    let views = [0.0, GOOD_CHANCE].map(|min_chance| Routes::new(network, &roots, min_chance));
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
        }
    }
}
