//! What is copied from a repeater's console or an app: `neighbors` lines, and `meshcore://` links.

use crate::device::Neighbour;
use crate::files::{self, TooManyParts};
use crate::import::MAX_ROWS;
use crate::meshcore::wire::WireFrame;
use crate::meshcore::{PublicKey, Role};
use crate::observed::{SeenLink, SeenNode, Survey};

/// `KEYPREFIX:seconds ago:SNR x 4`, as heard at the repeater that was asked.
fn neighbour(word: &str) -> Option<SeenLink> {
    let Neighbour { key, snr_db, .. } = Neighbour::from_line(word)?;
    Some(SeenLink { from: key.bytes().to_vec(), to: None, snr_db: Some(snr_db), count: None, is_inferred: false })
}

fn contact(word: &str) -> Option<SeenNode> {
    if word.starts_with("meshcore://contact/add?") {
        let link = reqwest::Url::parse(word).ok()?;
        let field =
            |wanted: &str| link.query_pairs().find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned());
        let key = PublicKey::try_from(field("public_key")?).ok()?;
        let role = field("type").and_then(|text| Role::from_text(&text).ok());
        return Some(SeenNode { key: Some(key), name: field("name"), role, ..SeenNode::default() });
    }
    let advert = WireFrame::from_hex(word.strip_prefix("meshcore://")?).ok()?.advert()?;
    Some(SeenNode {
        key: Some(advert.key),
        name: advert.name,
        role: advert.role,
        position: advert.position,
        ..SeenNode::default()
    })
}

/// Whether the text opens as this kind does.
pub fn fits(text: &str) -> bool {
    let is_telling = |word: &str| word == "-none-" || neighbour(word).is_some() || word.starts_with("meshcore://");
    text.lines().filter(|line| !line.trim().is_empty()).take(4).any(|line| {
        line.split_whitespace().nth(4).is_none()
            && !line.contains([',', ';', '\t'])
            && line.split_whitespace().any(is_telling)
    })
}

/// Prompts and the echoed command are passed over.
pub fn read(text: &str) -> Result<Survey, TooManyParts> {
    files::limit_parts(text, b":", MAX_ROWS, "fields")?;
    let words = || text.split_whitespace().map(|word| word.trim_start_matches("->"));
    let links: Vec<_> = words().filter_map(neighbour).collect();
    let nodes: Vec<_> = words().filter_map(contact).collect();
    let meant = words().filter(|word| word.matches(':').count() == 2 || word.starts_with("meshcore://")).count();
    Ok(Survey { unreadable: meant.saturating_sub(links.len() + nodes.len()), links, nodes, ..Survey::default() })
}
