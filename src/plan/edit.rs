//! Changes to a plan that keep it valid.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::{Node, NodeId, NodeKey, Plan, Value, ValueError};
use crate::geo::LatLon;
use crate::meshcore::region;
use crate::radio::{PRESETS, Preset};

/// Regions change nothing until messages are scoped to them, so the first one brings a share that are.
const ASSUMED_LOCAL_PERCENT: f64 = 80.0;
/// Room at the end of a name for " copy" and a number.
const COPY_SUFFIX_BYTES: usize = 16;

impl Plan {
    /// Whether the two are equal, apart from which ids are kept from new nodes.
    pub(crate) fn has_same_content(&self, other: &Self) -> bool {
        *self == Self { last_deleted_id: self.last_deleted_id, ..other.clone() }
    }

    /// Gives `node` an id of its own and returns it.
    pub fn add_node(&mut self, node: Node) -> NodeId {
        let id = NodeId(self.highest_id().map_or(1, |highest| highest.0 + 1));
        self.nodes.push(Arc::new(Node { id, ..node }));
        self.last_deleted_id = None;
        id
    }

    /// The highest id of all the nodes that the plan has or had.
    pub(super) fn highest_id(&self) -> Option<NodeId> {
        self.nodes.last().map(|last| last.id).max(self.last_deleted_id)
    }

    /// No new node gets an id up to `highest`, so that what was said of a deleted node cannot reach a newcomer.
    pub(super) fn retire_ids(&mut self, highest: Option<NodeId>) {
        if highest > self.highest_id() {
            self.last_deleted_id = highest;
        }
    }

    /// Does nothing if there is no such node. `change` cannot alter the id.
    pub fn change_node(&mut self, id: NodeId, change: impl FnOnce(&mut Node)) {
        if let Some(index) = self.index_of(id) {
            let node = Arc::make_mut(&mut self.nodes[index]);
            change(node);
            node.id = id;
        }
    }

    /// Also removes the links, messages and events that name them.
    pub fn remove_nodes(&mut self, ids: &BTreeSet<NodeId>) {
        let stays = |id: &NodeId| !ids.contains(id);
        let highest = self.highest_id();
        self.nodes.retain(|node| stays(&node.id));
        self.retire_ids(highest);
        let orphans = self.nodes.iter_mut().filter(|node| !node.copy_of.iter().all(stays));
        for node in orphans {
            Arc::make_mut(node).copy_of = None;
        }
        Arc::make_mut(&mut self.drive_samples).retain(|sample| stays(&sample.from));
        Arc::make_mut(&mut self.observed_links).retain(|link| stays(&link.from) && stays(&link.to));
        Arc::make_mut(&mut self.messages).retain(|message| stays(&message.from) && message.to.iter().all(stays));
        for group in &mut self.groups {
            group.members.retain(stays);
        }
        self.background.retain(|frame| stays(&frame.from));
        self.outages.retain(|outage| stays(&outage.node));
        self.remove_wired_at(ids);
        Arc::make_mut(&mut self.tracks).retain(|track| stays(&track.node));
    }

    /// Makes `members` a region: its messages are meant for them, and their repeaters relay it.
    pub fn add_to_region(&mut self, name: &str, members: &BTreeSet<NodeId>) -> Result<(), ValueError> {
        let name = region::canonical_name(name)?;
        let mut changed = self.clone();
        for node in members.iter().filter_map(|&id| self.node(id)) {
            let settings = self.settings_of(node);
            let mut given = node.settings.clone();
            let is_new_to_radio = node.exists() && !settings.regions.contains(&name);
            let lists = [(NodeKey::MemberOf, &settings.member_of), (NodeKey::Regions, &settings.regions)];
            let to_add = is_new_to_radio.then_some((NodeKey::NewRegions, &settings.new_regions));
            for (key, names) in lists.into_iter().chain(to_add) {
                if settings.uses(node.role, key) && !names.contains(&name) {
                    given.set(key, Value::Regions(names.iter().chain([&name]).cloned().collect()))?;
                }
            }
            changed.change_node(node.id, |node| node.settings = given);
        }
        if changed.traffic.local_percent == 0.0 {
            changed.traffic.local_percent = ASSUMED_LOCAL_PERCENT;
        }
        *self = changed;
        Ok(())
    }

    /// Takes the preset's radio, and its path hash size if it has one.
    pub(crate) fn use_preset(&mut self, preset: &Preset) {
        self.radio = preset.modem.into();
        self.traffic.hash_size = preset.hash_size.unwrap_or(self.traffic.hash_size);
    }

    /// The preset that it is on. Among those with the same radio, the path hash size decides.
    pub fn preset(&self) -> Option<&'static Preset> {
        let modem = self.radio.modem();
        let is_exact = |preset: &&Preset| preset.modem == modem && preset.hash_size == Some(self.traffic.hash_size);
        PRESETS.iter().find(is_exact).or_else(|| Preset::matching(&modem))
    }

    /// Puts a plan that is still on the default radio on the preset of `position`, and says so, or that there is none.
    pub(crate) fn adopt_local_preset(&mut self, position: LatLon) -> Option<String> {
        if self.radio != Default::default() {
            return None;
        }
        let Some(preset) = Preset::default_at(position) else {
            return Some(format!(
                "No preset is known for this place, so the radio is still on {} MHz, which is for Europe. Set the \
                 frequency, bandwidth and spreading factor that your mesh uses.",
                self.radio.frequency_mhz
            ));
        };
        self.use_preset(preset);
        Some(format!("The radio is set to the preset \"{}\". Change it if your mesh differs.", preset.label))
    }

    /// Removes a region, so that no node is a member of it and none relays it.
    pub(crate) fn remove_region(&mut self, name: &str) {
        let nodes = self.nodes.iter_mut().map(|node| &mut Arc::make_mut(node).settings);
        for settings in nodes.chain(self.profiles.values_mut()).chain([&mut self.repeater, &mut self.companion]) {
            for key in [NodeKey::MemberOf, NodeKey::Regions, NodeKey::NewRegions] {
                if let Some(Value::Regions(names)) = settings.get(key) {
                    let rest = names.iter().filter(|other| *other != name).cloned().collect();
                    settings.set(key, Value::Regions(rest)).expect("fewer of the same names");
                }
            }
        }
    }

    /// Removes a profile. Its nodes fall back on the plan's defaults.
    pub(crate) fn remove_profile(&mut self, name: &str) {
        self.profiles.remove(name);
        for node in self.nodes.iter_mut().filter(|node| node.profile.as_deref() == Some(name)) {
            Arc::make_mut(node).profile = None;
        }
    }

    /// Adds a planned copy of each node, with the same settings. A copy remembers a real original, but does not take
    /// over its observed links.
    pub fn duplicate_nodes(&mut self, ids: &BTreeSet<NodeId>, place: impl Fn(&mut Node)) -> BTreeSet<NodeId> {
        let mut taken: HashSet<String> = self.nodes.iter().map(|node| node.name.clone()).collect();
        let originals: Vec<_> = ids.iter().filter_map(|&id| self.node(id).cloned()).collect();
        let copy = |original: Node| {
            let stem_bytes = original.name.floor_char_boundary(super::MAX_NAME_BYTES - COPY_SUFFIX_BYTES);
            let stem = &original.name[..stem_bytes];
            let names =
                (1..).map(|count| if count == 1 { format!("{stem} copy") } else { format!("{stem} copy {count}") });
            let name = names.into_iter().find(|name| taken.insert(name.clone())).unwrap_or_default();
            let copy_of = if original.planned { original.copy_of } else { Some(original.id) };
            let position = original.position;
            let Node { profile, settings, fitted, role, .. } = original;
            let mut copy =
                Node { planned: true, copy_of, profile, settings, fitted, ..Node::new(name, role, position) };
            place(&mut copy);
            self.add_node(copy)
        };
        originals.into_iter().map(copy).collect()
    }

    /// "Repeater 3", with the lowest number that is free.
    pub fn unused_name(&self, stem: &str) -> String {
        let taken: HashSet<&str> = self.nodes.iter().map(|node| node.name.as_str()).collect();
        (1..).map(|number| format!("{stem} {number}")).find(|name| !taken.contains(name.as_str())).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meshcore::Role;
    use crate::plan::{ListedMessage, ObservedLink};

    #[test]
    fn deleting_a_node_in_the_middle_leaves_every_reference_on_its_node() {
        let mut plan = Plan::default();
        let [a, b, c] = ["A", "B", "C"].map(|name| plan.add_node(Node::new(name, Role::Repeater, None)));
        plan.observed_links = Arc::new(
            [(a, b), (a, c)]
                .map(|(from, to)| ObservedLink { from, to, snr_db: None, count: None, inferred: false, measured: None })
                .into(),
        );
        plan.messages = Arc::new([b, c].map(|from| ListedMessage { from, ..Default::default() }).into());
        plan.remove_nodes(&[b].into());
        assert_eq!(plan.validate(), Ok(()));
        assert_eq!(plan.node(plan.messages[0].from).unwrap().name, "C");
        assert_eq!((plan.messages.len(), plan.observed_links.len(), plan.observed_links[0].to), (1, 1, c));
    }

    #[test]
    fn a_deleted_nodes_id_is_not_given_again_even_after_saving() {
        let mut plan = Plan::default();
        let [_, last] = ["A", "B"].map(|name| plan.add_node(Node::new(name, Role::Repeater, None)));
        plan.remove_nodes(&[last].into());
        let mut reopened = Plan::from_ron(&plan.to_ron(), "plan.ron".as_ref()).unwrap();
        assert_eq!(reopened.add_node(Node::new("C", Role::Repeater, None)), NodeId(3));
    }

    #[test]
    fn a_preset_brings_its_path_hash_size() {
        let mut plan = Plan::default();
        plan.set("radio.preset", "us-socal").unwrap();
        assert_eq!((plan.radio.frequency_mhz, plan.radio.sf, plan.traffic.hash_size), (927.875, 7, 3));
        plan.set("radio.preset", "hu").unwrap();
        assert_eq!((plan.traffic.hash_size, plan.preset().unwrap().name), (2, "hu"));
        let mut santiago = Plan::default();
        santiago.adopt_local_preset(LatLon { lat: -33.45, lon: -70.67 });
        assert_eq!((santiago.radio.frequency_mhz, santiago.radio.sf), (927.875, 8));
    }

    #[test]
    fn settings_are_reached_by_their_dotted_path() {
        let mut plan = Plan::default();
        for (path, text) in
            [("radio.preset", "US"), ("repeater.height_m", "30 ft"), ("duration_s", "2 min"), ("protocol", "meshcore")]
        {
            plan.set(path, text).unwrap();
        }
        let repeater = plan.default_settings(Role::Repeater);
        assert_eq!((repeater.sf, repeater.height_m.0, repeater.duty_limit_percent()), (7, 9.144, 50.0));
        assert_eq!((plan.trial.duration_s, plan.default_settings(Role::Companion).height_m.0), (120.0, 1.5));
        let refused = plan.set("radio.sf", "7.5").unwrap_err();
        assert_eq!(refused.to_string(), "sf must be a whole number from 5 to 12, not 7.5");
        assert!(plan.set("raido.sf", "7").is_err() && plan.set("radio.sf", "none").is_err());
    }
}
