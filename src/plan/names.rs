//! Finding a node by its name, however that is encoded.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;

use super::{Node, Plan};
use crate::error::bad_input;

/// Why a name does not pick out one node of a plan. Each variant holds the name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NodeLookupError {
    #[error("no node is called \"{0}\"")]
    NotFound(String),
    #[error("more than one node is called \"{0}\"")]
    Ambiguous(String),
}

bad_input!(NodeLookupError);

/// One spelling for names that look alike: accents composed (macOS saves them apart), plain spaces, and none of the
/// padding that fixed-width exports leave.
pub fn tidy_name(name: &str) -> Cow<'_, str> {
    let name = name.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    if name.is_ascii() {
        return name.into();
    }
    let composed = ComposingNormalizerBorrowed::new_nfc().normalize(name);
    composed.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ").into()
}

/// A name that cannot start a line of its own, where it might be taken for a command.
pub fn one_line(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
}

impl Plan {
    /// The one node with this name, or with this id from the table that it came from.
    pub fn find(&self, name: &str) -> Result<&Node, NodeLookupError> {
        let called = |fits: &dyn Fn(&str) -> bool| -> Vec<&Node> {
            let nodes = self.nodes.iter().map(|node| &**node);
            nodes.filter(|node| fits(&node.name) || node.source_id.as_deref().is_some_and(fits)).take(2).collect()
        };
        let tidy = tidy_name(name);
        let mut found = called(&|other| other == name);
        if found.is_empty() {
            found = called(&|other| tidy_name(other) == tidy);
        }
        if found.is_empty() {
            let lower = tidy.to_lowercase();
            found = called(&|other| tidy_name(other).to_lowercase() == lower);
        }
        match found[..] {
            [node] => Ok(node),
            [] => Err(NodeLookupError::NotFound(name.to_owned())),
            _ => Err(NodeLookupError::Ambiguous(name.to_owned())),
        }
    }
}
