use std::collections::HashMap;

use crate::observed::Resolver;
use crate::plan::{NodeId, Plan, tidy_name};

/// Finds the node that a cell names: by id, name or key, exactly or else whatever the case and encoding, or else by the start of its key.
pub struct Directory {
    by_word: [HashMap<String, Vec<NodeId>>; 3],
    keys: Resolver,
}

impl Directory {
    pub fn new(plan: &Plan) -> Self {
        let [mut ids, mut names, mut loose] = [(); 3].map(|()| HashMap::<String, Vec<NodeId>>::new());
        for node in plan.nodes() {
            node.source_id.iter().for_each(|id| ids.entry(id.clone()).or_default().push(node.id));
            names.entry(node.name.clone()).or_default().push(node.id);
            let words = [Some(node.name.clone()), node.source_id.clone(), node.public_key.clone().map(String::from)];
            for word in words.into_iter().flatten() {
                let holders = loose.entry(tidy_name(&word).to_lowercase()).or_default();
                holders.extend((holders.last() != Some(&node.id)).then_some(node.id));
            }
        }
        Self { by_word: [ids, names, loose], keys: Resolver::new(plan.known_keys()) }
    }

    pub fn find(&self, word: &str) -> Result<NodeId, String> {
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
            Some(several) => Err(format!("{} nodes are called \"{word}\"; give them ids and use those", several.len())),
            None => Err(format!("no node has the id or name \"{word}\"")),
        }
    }
}
