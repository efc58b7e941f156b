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

/// Finds the node that a cell names: by id, name or key, exactly or else whatever the case and encoding, or else by the start of its key.
pub struct Directory {
    by_word: [HashMap<String, Vec<NodeId>>; 3],
    keys: Resolver,
    /// The nodes that can relay, by the first byte of their keys.
    relays: HashMap<u8, Vec<(PublicKey, NodeId)>>,
}

impl Directory {
    pub fn new(plan: &Plan) -> Self {
        let [mut ids, mut names, mut loose] = [(); 3].map(|()| HashMap::<String, Vec<NodeId>>::new());
        for node in plan.nodes() {
            if let Some(id) = &node.source_id {
                ids.entry(id.clone()).or_default().push(node.id);
            }
            names.entry(node.name.clone()).or_default().push(node.id);
            let words = [Some(node.name.clone()), node.source_id.clone(), node.public_key.clone().map(String::from)];
            for word in words.into_iter().flatten() {
                let holders = loose.entry(tidy_name(&word).to_lowercase()).or_default();
                holders.extend((holders.last() != Some(&node.id)).then_some(node.id));
            }
        }
        let mut relays = HashMap::<_, Vec<_>>::new();
        for node in plan.nodes().iter().filter(|node| node.role != Role::Companion) {
            if let Some(key) = &node.public_key {
                relays.entry(key.bytes()[0]).or_default().push((key.clone(), node.id));
            }
        }
        Self { by_word: [ids, names, loose], keys: Resolver::new(plan.known_keys()), relays }
    }

    pub fn has_id(&self, id: &str) -> bool {
        let [ids, ..] = &self.by_word;
        ids.contains_key(id)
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
        let [ids, names, loose] = &self.by_word;
        let by_prefix = || {
            // Digits alone are more likely a mistaken id.
            let prefix =
                hex::decode(word).ok().filter(|prefix| prefix.len() > 2 || word.contains(char::is_alphabetic))?;
            loose.get(&hex::encode(self.keys.key(self.keys.find(&prefix)?).bytes()))
        };
        match ids
            .get(word)
            .or(names.get(word))
            .or_else(|| loose.get(&tidy_name(word).to_lowercase()))
            .or_else(by_prefix)
            .map(Vec::as_slice)
        {
            Some([only]) => Ok(*only),
            Some(several) => Err(LookupError::Ambiguous { name: word.to_owned(), nodes: several.len() }),
            None => Err(LookupError::NotFound(word.to_owned())),
        }
    }
}
