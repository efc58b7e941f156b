//! JSON that is no service's reply: its lists of objects become tables, whatever they are called and however they nest.
//!
//! That covers communities' node lists, other planners' files and the logs of drive-test apps.

use std::path::Path;

use serde_json::{Map, Value};

use super::features::{Properties, table_of};
use crate::error::Result;
use crate::import::columns::{Column, Contents};
use crate::import::headers::is_secret;
use crate::import::table::{MAX_COLUMNS, RawTable};

/// How deep lists are looked for, and how deep an entry's fields may lie.
const MAX_DEPTH: usize = 4;
const MAX_LISTS: usize = 64;

type Object = Map<String, Value>;

struct List<'a> {
    /// Empty for the whole document.
    name: &'a str,
    entries: Vec<&'a Object>,
}

fn find_lists<'a>(name: &'a str, value: &'a Value, depth: usize, lists: &mut Vec<List<'a>>) {
    let entries: Vec<_> = match value {
        Value::Array(items) => items.iter().filter_map(Value::as_object).collect(),
        Value::Object(fields) if is_keyed_list(fields) => fields.values().filter_map(Value::as_object).collect(),
        Value::Object(fields) if depth > 0 => {
            for (name, inner) in fields {
                find_lists(name, inner, depth - 1, lists);
            }
            return;
        }
        _ => return,
    };
    if !entries.is_empty() && lists.len() < MAX_LISTS {
        lists.push(List { name, entries });
    }
}

/// Whether it holds entries under their ids. The name of a field, unlike an id, has no digit.
fn is_keyed_list(fields: &Object) -> bool {
    fields.values().all(Value::is_object) && fields.keys().any(|key| key.contains(|c: char| c.is_ascii_digit()))
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The fields of `object` under names like `location.lat`.
pub fn flatten(object: &Object) -> Properties {
    let mut properties = Properties::new();
    add_fields(object, "", MAX_DEPTH, &mut properties);
    properties
}

fn add_fields(object: &Object, prefix: &str, depth: usize, properties: &mut Properties) {
    let is_point = object.get("type").is_some_and(|kind| kind == "Point");
    for (key, value) in object.iter().filter(|(key, _)| !is_secret(key)) {
        if properties.len() >= MAX_COLUMNS {
            return;
        }
        let name = format!("{prefix}{key:.100}");
        match value {
            Value::Object(inner) if depth > 0 => add_fields(inner, &format!("{name}."), depth - 1, properties),
            // Only GeoJSON says which of a pair comes first. Any other pair is left for the user to map.
            Value::Array(numbers) if numbers.len() <= 3 && numbers.first().is_some_and(Value::is_number) => {
                let names =
                    if is_point { ["lon", "lat"].map(String::from) } else { [0, 1].map(|at| format!("{name}.{at}")) };
                properties.extend(names.into_iter().zip(numbers.iter().map(Value::to_string)));
            }
            Value::Array(items) => {
                // Among regions, * stands for floods that have none.
                let texts: Vec<_> = items.iter().filter_map(text_of).filter(|text| text != "*").collect();
                properties.extend((!texts.is_empty()).then(|| (name, texts.join(" "))));
            }
            _ if is_point => {}
            plain => properties.extend(text_of(plain).map(|text| (name, text))),
        }
    }
}

/// HopReach tells planned repeaters, real ones and companions apart in ways of its own.
fn hopreach_facts(entry: &Object, is_planned_list: bool) -> Properties {
    let text = |name: &str| entry.get(name).and_then(Value::as_str);
    let facts = match (text("source"), text("refId")) {
        _ if is_planned_list => vec![("planned", "yes")],
        (Some("planned"), Some(_)) => vec![("planned", "yes")],
        (Some("companion"), Some(_)) => vec![("role", "companion")],
        (Some("real"), Some(key)) => vec![("public_key", key)],
        _ => Vec::new(),
    };
    let denies_unscoped = entry.get("denyUnscoped") == Some(&Value::Bool(true));
    let facts = facts.into_iter().chain(denies_unscoped.then_some(("relay_unscoped", "no")));
    facts.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// The lists that have positions. Failing those, the longest list, for the user to say what its fields mean.
pub fn read(document: &Value, path: &Path) -> Result<Vec<RawTable>> {
    let mut lists = Vec::new();
    find_lists("", document, MAX_DEPTH, &mut lists);
    let mut tables = Vec::new();
    for List { name, entries } in lists {
        let is_planned_list = name == "repeaters" && document.get("hopChains").is_some();
        let row = |entry: &&Object| [hopreach_facts(entry, is_planned_list), flatten(entry)].concat();
        let list = if name.is_empty() { String::new() } else { format!(", list {name:.40}") };
        let place = format!("{}{list}", path.display());
        tables.push((name, table_of((1..).zip(entries.iter().map(row)).collect(), Path::new(&place), "entry")?));
    }
    // Beside a list of nodes, points without names are a route or an outline.
    let is_named = |table: &RawTable| {
        let columns = table.columns();
        columns.is_placed() && (columns.has_any(&[Column::Name, Column::PublicKey]) || columns.fits(Contents::Samples))
    };
    let has_named = tables.iter().any(|(_, table)| is_named(table));
    let is_wanted = |table: &RawTable| if has_named { is_named(table) } else { table.columns().is_placed() };
    let (mut wanted, mut others): (Vec<_>, Vec<_>) = tables.into_iter().partition(|(_, table)| is_wanted(table));
    if wanted.is_empty() {
        others.sort_by_key(|(_, table)| table.row_count());
        wanted.extend(others.pop());
    }
    if let Some((_, first)) = wanted.first_mut().filter(|_| !others.is_empty()) {
        let names: Vec<_> = others.iter().map(|(name, _)| format!("{name:.40}")).collect();
        first.warnings.push(format!("{}: lists not used: {}", path.display(), names.join(", ")));
    }
    Ok(wanted.into_iter().map(|(_, table)| table).collect())
}
