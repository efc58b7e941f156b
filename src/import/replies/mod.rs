//! The JSON of CoreScope, Beacon, the node map, the app and meshcore-cli, known by its shape.
//!
//! Any field may be null or absent, so entries are read by the names that are wanted and nothing
//! else is looked at. That also keeps an app export's private key and channel secrets out of
//! everything: no message here ever quotes a value.

mod entry;
mod links;
mod nodes;
mod packets;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::entry::Entry;
use self::nodes::node;
pub use self::nodes::observer;
use crate::files::{self, MAX_JSON_VALUES, MIB, TooManyParts};
use crate::observed::Survey;

/// For the long lists, which are never held whole. The node map has about a quarter of this.
const MAX_LISTED_VALUES: usize = 10_000_000;
const MAX_ENTRIES: usize = 250_000;
/// A longer entry counts as unreadable.
const MAX_ENTRY_BYTES: usize = 2 * MIB as usize;
/// Why JSON could not be read as the reply of a service or an app.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ReplyError {
    #[error("this JSON is not GeoJSON, a list of nodes, or a reply of CoreScope, Beacon or the node map")]
    UnknownShape,
    #[error("this is not valid JSON: {0}")]
    Syntax(String),
    #[error(transparent)]
    TooManyValues(#[from] TooManyParts),
    #[error("it lists more than the limit of {} entries", MAX_ENTRIES)]
    TooManyEntries,
    #[error("this list of neighbours does not say whose they are; save the reply of /nodes/{{id}} instead")]
    UnownedNeighbours,
    #[error("this is a server's error message, not its data")]
    ServerError,
    #[error("it is not CoreScope, Beacon or the node map")]
    UnknownService,
}

/// Only a syntax error's own text is safe to show, since the others quote what they found.
fn malformed(error: serde_json::Error) -> ReplyError {
    if error.is_data() { ReplyError::UnknownShape } else { ReplyError::Syntax(error.to_string()) }
}

fn value_of(raw: &RawValue) -> Value {
    if raw.get().len() > MAX_ENTRY_BYTES { Value::Null } else { serde_json::from_str(raw.get()).unwrap_or_default() }
}

/// A reply that is small enough to hold whole.
pub fn tree(text: &str) -> Result<Value, ReplyError> {
    files::limit_json(text, MAX_JSON_VALUES)?;
    serde_json::from_str(text).map_err(malformed)
}

fn limited(list: Vec<&RawValue>) -> Result<Vec<&RawValue>, ReplyError> {
    if list.len() > MAX_ENTRIES { Err(ReplyError::TooManyEntries) } else { Ok(list) }
}

/// Reads a list one entry at a time, so that a long one is never in memory as a tree.
fn each<T: Send>(list: &[&RawValue], survey: &mut Survey, read: impl Fn(Entry<'_>) -> Option<T> + Sync) -> Vec<T> {
    let found: Vec<T> = list.par_iter().filter_map(|raw| read(Entry(&value_of(raw)))).collect();
    survey.unreadable += list.len() - found.len();
    found
}

fn add_list(list: &[&RawValue], survey: &mut Survey) {
    let first = list.first().map(|raw| value_of(raw)).unwrap_or_default();
    if Entry(&first).has(&["packetHash", "raw_hex", "route_type"]) {
        survey.packets = each(list, survey, |entry| packets::packet(entry, entry));
    } else if Entry(&first).has(&["displayName"]) {
        survey.observers = each(list, survey, observer).into_iter().collect();
    } else {
        survey.nodes = each(list, survey, node);
    }
}

/// `None` if it is GeoJSON.
pub fn read(text: &str) -> Result<Option<Survey>, ReplyError> {
    files::limit_json(text, MAX_LISTED_VALUES)?;
    let mut survey = Survey::default();
    if text.trim_start().starts_with('[') {
        let list = limited(serde_json::from_str(text).map_err(malformed)?)?;
        if list.first().is_some_and(|first| {
            Entry(&value_of(first)).has(&["observationCount"]) && !first.get().contains("packetHash")
        }) {
            return Err(ReplyError::UnownedNeighbours);
        }
        add_list(&list, &mut survey);
        return if survey.unreadable > 0 && survey.unreadable == list.len() {
            Err(ReplyError::UnknownShape)
        } else {
            Ok(Some(survey))
        };
    }
    let fields: BTreeMap<Box<str>, &RawValue> = serde_json::from_str(text).map_err(malformed)?;
    let has = |name: &str| fields.contains_key(name);
    let list =
        |name: &str| limited(fields.get(name).and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default());
    if has("features") || has("geometry") || has("coordinates") || has("geometries") {
        return Ok(None);
    } else if has("error") {
        return Err(ReplyError::ServerError);
    } else if let Some(name) = ["packets", "items", "nodes"].into_iter().find(|name| has(name) && !has("edges")) {
        add_list(&list(name)?, &mut survey);
    } else if has("observers") && !has("node") {
        survey.observers = each(&list("observers")?, &mut survey, observer).into_iter().collect();
    } else if !read_whole(Entry(&tree(text)?), &mut survey) {
        return Err(ReplyError::UnknownShape);
    }
    Ok(Some(survey))
}

/// The replies that are small. Says whether it is one of them.
fn read_whole(whole: Entry<'_>, survey: &mut Survey) -> bool {
    let mut add_nodes = |entries: Vec<Entry<'_>>| {
        survey.nodes = entries.iter().copied().filter_map(node).collect();
        survey.unreadable += entries.len() - survey.nodes.len();
    };
    if whole.has(&["contacts", "position_settings", "radio_settings"]) {
        add_nodes(whole.list("contacts").collect());
        survey.nodes.extend(nodes::owner(whole));
    } else if whole.has(&["packet", "packetHash"]) {
        survey.packets.extend(packets::packet(whole.inner("packet").unwrap_or(whole), whole));
        survey.unreadable += usize::from(survey.packets.is_empty());
    } else if whole.0.get("byRegion").is_some() {
        survey.regions = whole.list("byRegion").filter_map(|region| region.region(&["name"])).collect();
    } else if whole.has(&["displayName"]) {
        survey.observers.extend(observer(whole));
    } else if let Some(found) = links::links(whole) {
        survey.links = found;
        survey.nodes.extend(whole.has(&["publicKey"]).then(|| node(whole)).flatten());
    } else if whole.has(&["publicKey"]) {
        add_nodes(vec![whole]);
    } else {
        // meshcore-cli keys its contacts by public key.
        add_nodes(whole.0.as_object().into_iter().flat_map(|contacts| contacts.values().map(Entry)).collect());
        return !survey.nodes.is_empty() || survey.unreadable == 0;
    }
    true
}
