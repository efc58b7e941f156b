//! Other people's tables, into a plan.
//!
//! A table is known by its headers as nodes, links or messages. An import is all or nothing, and
//! importing a table again updates what it brought before.

mod columns;
mod links;
mod messages;
mod nodes;
mod table;

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;

use self::columns::Contents;
use self::table::Table;
use crate::error::Result;
use crate::plan::{NodeId, Plan};
use crate::study::count_of;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ImportReport {
    pub nodes_added: usize,
    pub nodes_updated: usize,
    pub nodes_unplaced: usize,
    pub links: usize,
    pub messages: usize,
    pub warnings: Vec<String>,
}

/// Tables that have been read but not yet put into a plan.
pub struct Tables(Vec<Table>);

impl Tables {
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        files.iter().map(|file| Table::read(file)).collect::<Result<_>>().map(Self)
    }

    /// `plan` with the tables added, whatever their order.
    pub fn add_to(&self, plan: &Plan) -> Result<(Plan, ImportReport)> {
        let mut plan = plan.clone();
        let mut report = ImportReport {
            warnings: self.0.iter().flat_map(|table| table.warnings.clone()).collect(),
            ..Default::default()
        };
        let holding = |contents| self.0.iter().filter(move |table| table.contents == contents);
        holding(Contents::Nodes).try_for_each(|table| nodes::merge(table, &mut plan, &mut report))?;
        let directory = Directory::new(&plan);
        report.links = links::merge(holding(Contents::Links), &directory, &mut plan)?;
        report.messages = messages::replace(holding(Contents::Messages), &directory, &mut plan)?;
        Ok((plan, report))
    }
}

impl ImportReport {
    pub fn summary(&self) -> String {
        let counts = [
            (self.nodes_added, "node", "added"),
            (self.nodes_updated, "node", "updated"),
            (self.nodes_unplaced, "node", "without a position"),
            (self.links, "link", "read"),
            (self.messages, "message", "listed"),
        ];
        let parts: Vec<_> = counts
            .iter()
            .filter(|part| part.0 > 0)
            .map(|(count, noun, verb)| format!("{} {verb}", count_of(*count, noun)))
            .collect();
        if parts.is_empty() { "Nothing new".into() } else { parts.join(", ") }
    }
}

/// Finds the node that a cell names: by id, name or key, exactly or else whatever the case.
struct Directory([HashMap<String, Vec<NodeId>>; 3]);

impl Directory {
    fn new(plan: &Plan) -> Self {
        let [mut ids, mut names, mut loose] = [(); 3].map(|()| HashMap::<String, Vec<NodeId>>::new());
        for node in plan.nodes() {
            node.source_id.iter().for_each(|id| ids.entry(id.clone()).or_default().push(node.id));
            names.entry(node.name.clone()).or_default().push(node.id);
            for word in [Some(node.name.clone()), node.source_id.clone(), node.public_key.clone().map(String::from)]
                .into_iter()
                .flatten()
            {
                let holders = loose.entry(word.to_lowercase()).or_default();
                holders.extend((holders.last() != Some(&node.id)).then_some(node.id));
            }
        }
        Self([ids, names, loose])
    }

    fn find(&self, word: &str) -> Result<NodeId, String> {
        let [ids, names, loose] = &self.0;
        match ids.get(word).or(names.get(word)).or_else(|| loose.get(&word.to_lowercase())).map(Vec::as_slice) {
            Some([only]) => Ok(*only),
            Some(several) => Err(format!("{} nodes are called \"{word}\"; give them ids and use those", several.len())),
            None => Err(format!("no node has the id or name \"{word}\"")),
        }
    }
}
