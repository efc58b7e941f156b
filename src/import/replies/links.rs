//! The replies that list links. CoreScope resolves one-byte hashes for its lists, and its neighbour lists
//! have no direction, so those links count as inferred.

use super::Entry;
use crate::observed::SeenLink;

fn link(
    from: Option<Vec<u8>>,
    to: Option<Vec<u8>>,
    count: Option<u32>,
    snr_db: Option<f64>,
    is_inferred: bool,
) -> Option<SeenLink> {
    (count != Some(0)).then_some(SeenLink { from: from?, to: Some(to?), snr_db, count, is_inferred })
}

/// Its SNR is left out, since it was read at some observer and not on this link.
fn undirected(entry: Entry<'_>, [first, second]: [Option<Vec<u8>>; 2]) -> impl Iterator<Item = SeenLink> + use<> {
    let count =
        entry.count(&["weight", "count"]).filter(|_| !entry.is("ambiguous")).or(entry.is("ambiguous").then_some(0));
    [link(first.clone(), second.clone(), count, None, true), link(second, first, count, None, true)]
        .into_iter()
        .flatten()
}

/// `None` if the reply is of another kind.
pub fn links(whole: Entry<'_>) -> Option<Vec<SeenLink>> {
    let has = |name| whole.0.get(name).is_some();
    let other = |entry: Entry<'_>| entry.bytes(&["pubkey", "publicKey"]);
    Some(if has("edges") {
        whole
            .list("edges")
            .flat_map(|edge| undirected(edge, [edge.bytes(&["source"]), edge.bytes(&["target"])]))
            .collect()
    } else if let Some(node) = whole.inner("node").filter(|_| has("links")).map(other) {
        let relayed = whole.list("links").flat_map(|entry| {
            let [heard, heard_by] = ["we_hear", "they_hear"].map(|name| entry.count(&[name]).or(Some(0)));
            [
                link(other(entry), node.clone(), heard, None, true),
                link(node.clone(), other(entry), heard_by, None, true),
            ]
        });
        let observed = (whole.list("direct_observers"))
            .map(|entry| link(node.clone(), other(entry), entry.count(&["count"]), entry.number(&["avg_snr"]), true));
        relayed.chain(observed).flatten().collect()
    } else if has("neighbors") && has("node") {
        whole.list("neighbors").flat_map(|entry| undirected(entry, [whole.bytes(&["node"]), other(entry)])).collect()
    } else if has("neighbors") && has("publicKey") {
        // With an SNR, the node is an observer that heard the neighbour's advert directly, whole key and all.
        // Without one, the neighbour was first to relay the node's advert.
        let heard = |entry: Entry<'_>| {
            let count = entry.count(&["observationCount"]);
            match entry.number(&["snr"]) {
                Some(snr_db) => link(other(entry), other(whole), count, Some(snr_db), false),
                None => link(other(whole), other(entry), count, None, true),
            }
        };
        whole.list("neighbors").filter_map(heard).collect()
    } else if has("neighbours") {
        let heard = |entry: Entry<'_>| {
            Some(SeenLink {
                from: other(entry)?,
                to: None,
                snr_db: entry.number(&["snr"]),
                count: None,
                is_inferred: false,
            })
        };
        whole.list("neighbours").filter_map(heard).collect()
    } else {
        return None;
    })
}
