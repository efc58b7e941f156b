//! An index of a plan's nodes by id, name and key.

use std::collections::HashMap;

use crate::error::bad_input;
use crate::meshcore::{PublicKey, Role};
use crate::observed::Resolver;
use crate::plan::{NodeId, Plan, tidy_name};

/// Why a row's cells do not pick out one node of the plan.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LookupError {
    #[error("the row names no node")]
    NoName,
    #[error("no node has the id or name \"{0}\"")]
    NotFound(String),
    #[error("{nodes} nodes are called \"{name}\"; give them ids and use those")]
    Ambiguous { name: String, nodes: usize },
}

bad_input!(LookupError);

/// An index that finds the node which a cell names. It tries the exact id or name, then any case and encoding of an id,
/// name or key, and then the start of a key.
pub struct Directory {
    by_id: HashMap<String, Vec<NodeId>>,
    by_name: HashMap<String, Vec<NodeId>>,
    /// By name, id and key, each tidied and in lower case.
    by_loose_word: HashMap<String, Vec<NodeId>>,
    keys: Resolver,
    /// The nodes that can relay, by the first byte of their keys.
    relays: HashMap<u8, Vec<(PublicKey, NodeId)>>,
}

impl Directory {
    pub fn new(plan: &Plan) -> Self {
        let mut by_id = HashMap::<String, Vec<NodeId>>::new();
        let mut by_name = HashMap::<String, Vec<NodeId>>::new();
        let mut by_loose_word = HashMap::<String, Vec<NodeId>>::new();
        for node in plan.nodes() {
            if let Some(id) = &node.source_id {
                by_id.entry(id.clone()).or_default().push(node.id);
            }
            by_name.entry(node.name.clone()).or_default().push(node.id);
            let words = [Some(node.name.clone()), node.source_id.clone(), node.public_key.clone().map(String::from)];
            for word in words.into_iter().flatten() {
                let holders = by_loose_word.entry(tidy_name(&word).to_lowercase()).or_default();
                if holders.last() != Some(&node.id) {
                    holders.push(node.id);
                }
            }
        }
        let mut relays = HashMap::<_, Vec<_>>::new();
        for node in plan.nodes().iter().filter(|node| node.role != Role::Companion) {
            if let Some(key) = &node.public_key {
                relays.entry(key.bytes()[0]).or_default().push((key.clone(), node.id));
            }
        }
        Self { by_id, by_name, by_loose_word, keys: Resolver::new(plan.known_keys()), relays }
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// The one node that can relay and whose key starts with `hash`.
    pub fn find_relay(&self, hash: &str) -> Option<NodeId> {
        let prefix = hex::decode(hash).ok()?;
        let mut found = self.relays.get(prefix.first()?)?.iter().filter(|(key, _)| key.matches(&prefix));
        found.next().filter(|_| found.next().is_none()).map(|(_, id)| *id)
    }

    /// The node that the first of `words` to be known names. The error is that of the last.
    pub fn find_any<'a>(&self, words: impl Iterator<Item = &'a str>) -> Result<NodeId, LookupError> {
        let mut found = Err(LookupError::NoName);
        for word in words {
            found = found.or_else(|_| self.find(word));
        }
        found
    }

    pub fn find(&self, word: &str) -> Result<NodeId, LookupError> {
        let by_prefix = || {
            // Digits alone are more likely a mistaken id.
            let prefix =
                hex::decode(word).ok().filter(|prefix| prefix.len() > 2 || word.contains(char::is_alphabetic))?;
            let key = self.keys.key(self.keys.find(&prefix)?);
            self.by_loose_word.get(&hex::encode(key.bytes()))
        };
        let exact = self.by_id.get(word).or(self.by_name.get(word));
        let loosely = || self.by_loose_word.get(&tidy_name(word).to_lowercase());
        match exact.or_else(loosely).or_else(by_prefix).map(Vec::as_slice) {
            Some([only]) => Ok(*only),
            Some(several) => Err(LookupError::Ambiguous { name: word.to_owned(), nodes: several.len() }),
            None => Err(LookupError::NotFound(word.to_owned())),
        }
    }
}
