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

/// The shortest ids first.
pub fn id_clashes(network: &Network) -> Vec<IdClash> {
    let prefix = |node: usize| {
        let resolved = &network.nodes[node];
        let key = resolved.node.public_key.as_ref().filter(|_| resolved.settings.repeat)?;
        Some((key.prefix(), node))
    };
    let mut near: Vec<Vec<_>> = (0..network.nodes.len()).map(|node| Vec::from_iter(prefix(node))).collect();
    for link in network.links() {
        near[link.to].extend(prefix(link.from.index()));
    }
    for relays in &mut near {
        relays.sort_unstable();
    }
    let mut clashes = Vec::new();
    for bytes in 1..=MAX_ID_BYTES {
        let mut by_id = BTreeMap::<&[u8], BTreeSet<usize>>::new();
        for [(first_key, first), (second_key, second)] in near.iter().flat_map(|relays| relays.array_windows()) {
            if first_key[..bytes] == second_key[..bytes] {
                by_id.entry(&first_key[..bytes]).or_default().extend([first, second]);
            }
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
