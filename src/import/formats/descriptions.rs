//! The facts in a point's description: lines like "Mast height: 25 m", in plain text or HTML.

use super::features::Properties;
use crate::import::columns::{Column, Contents};
use crate::import::headers::Heading;
use crate::import::spellings;

/// What stands for a line break or a colon in HTML.
const MARKUP: [(&str, char); 8] = [
    ("br", '\n'),
    ("/p", '\n'),
    ("/div", '\n'),
    ("/li", '\n'),
    ("/tr", '\n'),
    ("tr", '\n'),
    ("/td", ':'),
    ("/th", ':'),
];

pub fn is_description(name: &str) -> bool {
    ["description", "desc", "cmt"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn plain_text(html: &str) -> String {
    let mut parts = html.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (tag, after) in parts.map(|part| part.split_once('>').unwrap_or(("", part))) {
        let name = tag.split([' ', '\n']).next().unwrap_or_default().trim_end_matches('/');
        text.extend(MARKUP.iter().find(|(known, _)| name.eq_ignore_ascii_case(known)).map(|(_, mark)| mark));
        // Line breaks between the cells of a table are only layout.
        text.push_str(if name.starts_with("/t") { after.trim() } else { after });
    }
    text.replace("&nbsp;", " ")
}

fn fact(line: &str) -> Option<Properties> {
    let Some((name, value)) = line.split_once([':', '=']) else {
        let role = line.to_lowercase().strip_prefix("planned ").filter(|role| !role.contains(' '))?.to_owned();
        spellings::role(&role).ok()?;
        return Some(vec![("planned".into(), "yes".into()), ("role".into(), role)]);
    };
    let column = Heading::parse(name)?.column;
    let is_reading = matches!(column, Column::Snr | Column::Rssi);
    let is_fact = is_reading || (Contents::Nodes.uses(column) && !matches!(column, Column::Name | Column::Id));
    is_fact.then(|| vec![(name.trim().into(), value.trim_matches([':', ' ', '\t']).into())])
}

/// The facts as properties. What is left stays under `name`, where it shows as a column that is not used.
pub fn read(name: &str, description: &str) -> Properties {
    let text = plain_text(description);
    let mut properties = Properties::new();
    let mut rest = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match fact(line) {
            Some(found) => properties.extend(found),
            None => rest.push(line),
        }
    }
    properties.extend((!rest.is_empty()).then(|| (name.to_owned(), rest.join(" "))));
    properties
}
