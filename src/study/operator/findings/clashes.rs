//! Relays that are near each other and have the same name in a path.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::network::Network;
use crate::study::sheet::Table;
use crate::study::wording::Named;

/// The longest id that a path can hold.
const MAX_ID_BYTES: usize = 3;

/// Relays that share the first bytes of their keys, each with another that it is linked to or that a third node hears too.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct IdClash {
    /// In hexadecimal.
    pub id: String,
    pub bytes: usize,
    pub nodes: Vec<Named>,
}

/// The start of a relay's key, and its node.
type Relay = ([u8; MAX_ID_BYTES], usize);

/// `None` for a node that does not relay, or whose key is not known.
fn relay(network: &Network, node: usize) -> Option<Relay> {
    let resolved = &network.nodes[node];
    let key = resolved.node.public_key.as_ref().filter(|_| resolved.settings.repeat)?;
    Some((key.prefix(), node))
}

/// Each id of so many bytes that two of the `sorted` relays have, with those two.
fn shared_ids(sorted: &[Relay], bytes: usize) -> impl Iterator<Item = (&[u8], [usize; 2])> {
    let same = sorted.array_windows().filter(move |[first, second]| first.0[..bytes] == second.0[..bytes]);
    same.map(move |[first, second]| (&first.0[..bytes], [first.1, second.1]))
}

/// The relays that share an id of so many bytes with another, however far apart they are.
pub fn namesakes(network: &Network, bytes: usize) -> BTreeSet<usize> {
    let mut relays: Vec<_> = (0..network.nodes.len()).filter_map(|node| relay(network, node)).collect();
    relays.sort_unstable();
    shared_ids(&relays, bytes).flat_map(|(_, nodes)| nodes).collect()
}

/// The shortest ids first.
pub fn id_clashes(network: &Network) -> Vec<IdClash> {
    let mut near: Vec<Vec<_>> = (0..network.nodes.len()).map(|node| Vec::from_iter(relay(network, node))).collect();
    for link in network.links() {
        near[link.to].extend(relay(network, link.from.index()));
    }
    for relays in &mut near {
        relays.sort_unstable();
    }
    let mut clashes = Vec::new();
    for bytes in 1..=MAX_ID_BYTES {
        let mut by_id = BTreeMap::<&[u8], BTreeSet<usize>>::new();
        for (id, nodes) in near.iter().flat_map(|relays| shared_ids(relays, bytes)) {
            by_id.entry(id).or_default().extend(nodes);
        }
        let clash = |(id, nodes)| IdClash { id: hex::encode(id), bytes, nodes: Named::all(&network.plan, nodes) };
        clashes.extend(by_id.into_iter().map(clash));
    }
    clashes
}

pub fn clash_table(clashes: &[IdClash]) -> Table {
    let rows = clashes.iter().map(|clash| {
        let names: Vec<_> = clash.nodes.iter().map(|node| node.name.as_str()).collect();
        (Named::ids(&clash.nodes), [clash.id.clone(), names.join(", ")])
    });
    Table::new("Id clashes", ["Id", "Shared by"], 2, rows)
}
