//! Nodes, into a plan. A row updates the node with its key, id or name, and otherwise adds one.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::ImportReport;
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::meshcore::{PublicKey, Role};
use crate::plan::{Key, MAX_NODES, Node, NodeId, NodeKey, Origin, Overrides, Plan, Section, Value, tidy_name};

/// Of the nodes that share a row's name or the start of its key, no more than this are tried.
const MAX_CANDIDATES: usize = 64;

/// The values that one row gives for a node. The rest of the node is left alone.
pub struct NodeRow {
    pub source_id: Option<String>,
    pub public_key: Option<PublicKey>,
    pub name: Option<String>,
    pub heard: Option<Timestamp>,
    pub fields: Vec<Field>,
}

/// One value that a row gives for a node.
pub enum Field {
    Name(String),
    Role(Role),
    Position(LatLon),
    Profile(String),
    Planned(bool),
    Setting(NodeKey, Value),
}

impl Field {
    /// Its name, and a short digest of its value.
    fn fingerprint(&self) -> (&'static str, String) {
        let (name, text) = match self {
            Self::Name(name) => ("name", name.clone()),
            Self::Role(role) => ("role", role.name().to_owned()),
            Self::Position(position) => ("position", position.to_string()),
            Self::Profile(profile) => ("profile", profile.clone()),
            Self::Planned(planned) => ("planned", planned.to_string()),
            Self::Setting(key, value) => (key.spec().key, key.spec().text(value)),
        };
        (name, hex::encode(&Sha256::digest(text)[..5]))
    }

    fn apply(self, node: &mut Node) {
        match self {
            Self::Name(name) => node.name = name,
            Self::Role(role) => node.role = role,
            Self::Position(position) => node.position = Some(position),
            Self::Profile(profile) => node.profile = Some(profile),
            Self::Planned(planned) => node.planned = planned,
            Self::Setting(key, value) => node.settings.set(key, value).expect("the value was parsed by its own spec"),
        }
    }
}

impl NodeRow {
    pub fn setting(&self, wanted: NodeKey) -> Option<&Value> {
        self.fields.iter().find_map(|field| match field {
            Field::Setting(key, value) if *key == wanted => Some(value),
            _ => None,
        })
    }

    pub fn position(&self) -> Option<LatLon> {
        self.fields.iter().find_map(|field| if let Field::Position(position) = field { Some(*position) } else { None })
    }

    /// What the row can be recognised by, the surest first.
    fn match_keys(&self) -> impl Iterator<Item = MatchKey> {
        let printed = |wanted: &'static str| {
            self.fields.iter().map(Field::fingerprint).find(|(name, _)| *name == wanted).map(|(_, digest)| digest)
        };
        let is_anonymous = self.name.is_none() && self.source_id.is_none() && self.public_key.is_none();
        [
            self.public_key.as_ref().map(|key| MatchKey::Key(key.prefix())),
            self.source_id.clone().map(MatchKey::Id),
            self.name.clone().map(MatchKey::Name),
            printed("name").map(MatchKey::ImportedName),
            printed("position").filter(|_| is_anonymous).map(MatchKey::ImportedPosition),
        ]
        .into_iter()
        .flatten()
    }

    /// Whether a match by something less sure is ruled out by something surer.
    fn contradicts(&self, node: &Node) -> bool {
        let is_as_imported = |wanted: &str| {
            let (_, ours) = self.fields.iter().map(Field::fingerprint).find(|(name, _)| *name == wanted)?;
            Some(fingerprints(node).find(|(name, _)| *name == wanted)?.1 == ours)
        };
        match (&self.public_key, &node.public_key, &self.source_id, &node.source_id) {
            (Some(ours), Some(theirs), ..) => !ours.matches(theirs.bytes()),
            // An id may be a mere row number, so a name and a position that agree overrule it.
            (.., Some(ours), Some(theirs)) => match ["name", "position"].map(is_as_imported) {
                [Some(name), Some(position)] if name == position => !name,
                _ => ours != theirs,
            },
            _ => false,
        }
    }

    /// Takes only the values that differ from the last import, so that local edits to the others stay.
    fn update(self, node: &mut Node) {
        node.advertised = self.position().filter(|_| self.public_key.is_some()).or(node.advertised);
        node.heard = self.heard.max(node.heard);
        let mut imported: BTreeMap<String, String> =
            fingerprints(node).map(|(name, digest)| (name.to_owned(), digest.to_owned())).collect();
        for field in self.fields {
            let (name, digest) = field.fingerprint();
            if imported.insert(name.to_owned(), digest.clone()) != Some(digest) {
                field.apply(node);
            }
        }
        node.imported = imported.iter().map(|(name, digest)| format!("{name}:{digest}")).collect::<Vec<_>>().join(" ");
        node.source_id = self.source_id.or(node.source_id.take());
        node.public_key = self.public_key.into_iter().chain(node.public_key.take()).max_by_key(|key| key.bytes().len());
    }
}

fn fingerprints(node: &Node) -> impl Iterator<Item = (&str, &str)> {
    node.imported.split(' ').filter_map(|entry| entry.split_once(':'))
}

/// Something by which a row can be matched to a node of the plan.
#[derive(PartialEq, Eq, Hash)]
enum MatchKey {
    Key([u8; 3]),
    Id(String),
    Name(String),
    /// Digests, which still find a node that was renamed or moved in the plan.
    ImportedName(String),
    ImportedPosition(String),
}

fn index(plan: &Plan) -> HashMap<MatchKey, VecDeque<NodeId>> {
    let mut index = HashMap::<_, VecDeque<_>>::new();
    for node in plan.nodes() {
        let imported = fingerprints(node).filter_map(|(name, digest)| match name {
            "name" => Some(MatchKey::ImportedName(digest.to_owned())),
            "position" => Some(MatchKey::ImportedPosition(digest.to_owned())),
            _ => None,
        });
        let own = [
            node.public_key.as_ref().map(|key| MatchKey::Key(key.prefix())),
            node.source_id.clone().map(MatchKey::Id),
            Some(MatchKey::Name(tidy_name(&node.name).into_owned())),
        ];
        for match_key in own.into_iter().flatten().chain(imported) {
            index.entry(match_key).or_default().push_back(node.id);
        }
    }
    index
}

/// Takes back the settings, new since `before`, that only repeat what the node has from the plan or its profile.
/// An export lists those too, and they must go on following the plan.
fn keep_inherited(plan: &mut Plan, id: NodeId, before: &Overrides<NodeKey>) {
    let Some(node) = plan.node(id).filter(|node| node.settings != *before) else { return };
    let bare = Node { settings: before.clone(), ..node.clone() };
    let inherited = plan.settings_of(&bare);
    let is_inherited = |(key, value): &(NodeKey, &Value)| {
        !matches!(plan.origin_of(&bare, *key), Origin::Assumed | Origin::Node) && inherited.get(*key) == **value
    };
    let repeated: Vec<_> = node.settings.iter().filter(is_inherited).map(|(key, _)| key).collect();
    plan.change_node(id, |node| {
        for key in repeated {
            node.settings.clear(key);
        }
    });
}

pub fn merge(rows: impl IntoIterator<Item = NodeRow>, plan: &mut Plan, report: &mut ImportReport) -> Result<()> {
    // Each node answers to one row, so that two rows with one name stay two nodes.
    let mut known = index(plan);
    let mut taken = HashSet::new();
    for row in rows {
        let existing = row.match_keys().find_map(|match_key| {
            let candidates = known.get_mut(&match_key)?;
            while candidates.pop_front_if(|id| taken.contains(id)).is_some() {}
            candidates
                .iter()
                .take(MAX_CANDIDATES)
                .copied()
                .find(|id| !taken.contains(id) && plan.node(*id).is_some_and(|node| !row.contradicts(node)))
        });
        let before = existing.and_then(|id| plan.node(id)).cloned();
        let id = existing.unwrap_or_else(|| {
            let key = row.public_key.as_ref().map(|key| hex::encode(key.prefix()));
            let name = row.source_id.clone().or(key).unwrap_or_else(|| format!("Node {}", plan.nodes().len() + 1));
            plan.add_node(Node::new(name, Role::Repeater, None))
        });
        if plan.nodes().len() > MAX_NODES {
            return Err(Error::BadInput(format!("a plan holds at most {MAX_NODES} nodes; import a smaller area")));
        }
        taken.insert(id);
        plan.change_node(id, |node| row.update(node));
        keep_inherited(plan, id, &before.as_ref().map(|node| node.settings.clone()).unwrap_or_default());
        let node = plan.node(id).expect("it was found or added");
        report.nodes_unplaced += usize::from(node.position.is_none());
        match before.map(|before| Node { heard: node.heard, ..before }) {
            None => report.nodes_added += 1,
            Some(before) if before == *node => report.nodes_unchanged += 1,
            Some(_) => report.nodes_updated += 1,
        }
    }
    Ok(())
}
