//! The other direction of the links that the neighbour tables showed, by the companion's own route to each repeater.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::notebook::{Notebook, Trace, Visit};
use super::order::{freshly_read, link_worth};
use crate::device::{Companion, ContactRoute, DeviceError, Neighbour};
use crate::measure::keys::KeyIndex;
use crate::meshcore::PublicKey;
use crate::network::Network;

/// On average, and loops included. They go to the links that carry most, whichever repeater has them.
const TRACES_PER_REPEATER: usize = 12;
/// If this many through one repeater fail and none returns, its route does not work backwards.
const MAX_FAILURES: usize = 2;

/// A link of which only the direction from the neighbour has been read.
pub struct Wanted {
    pub repeater: PublicKey,
    pub neighbour: PublicKey,
}

/// How many more a survey may send.
pub fn left(notebook: &Notebook) -> usize {
    (TRACES_PER_REPEATER * notebook.visits.len()).saturating_sub(notebook.traces.len() + notebook.loops.len())
}

/// The most useful first. `network` must hold the notebook's readings.
pub fn wanted(network: &Network, notebook: &Notebook) -> Vec<Wanted> {
    let keys = KeyIndex::of(&network.plan);
    let fresh = freshly_read(network);
    let worth = link_worth(network);
    let tried: BTreeSet<_> = notebook.traces.iter().map(|trace| (&trace.repeater, &trace.neighbour)).collect();
    let mut found = Vec::new();
    for visit in notebook.visits.iter().filter(|visit| visit.hops.is_some()) {
        for neighbour in visit.current_neighbours() {
            let Some((from, to)) = keys.find(visit.key.bytes()).zip(keys.find(neighbour.key.bytes())) else { continue };
            if !fresh.contains(&[from, to]) && !tried.contains(&(&visit.key, &neighbour.key)) {
                let wanted = Wanted { repeater: visit.key.clone(), neighbour: neighbour.key.clone() };
                found.push((worth.get(&[from, to]).copied().unwrap_or(0.0), wanted));
            }
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().take(left(notebook)).map(|(_, wanted)| wanted).collect()
}

/// Out along the route, to the neighbour, and back. `None` if another node near the repeater has the neighbour's hash,
/// since that one might answer for it.
fn round_trip(route: &ContactRoute, visit: &Visit, neighbour: &PublicKey) -> Option<Vec<Vec<u8>>> {
    // A trace has hashes of 1, 2, 4 or 8 bytes, and can be no more exact than the route.
    let size = if route.hashes.is_empty() { 2 } else { route.hash_size.min(2) };
    let hash = |bytes: &[u8]| bytes[..size].to_vec();
    let near = visit.neighbours.iter().flatten().map(|Neighbour { key, .. }| key).chain([&visit.key]);
    if near.filter(|key| key.matches(&hash(neighbour.bytes()))).count() > 1 {
        return None;
    }
    let out: Vec<_> = route.hashes.iter().map(|relay| hash(relay)).chain([hash(visit.key.bytes())]).collect();
    Some(out.iter().cloned().chain([hash(neighbour.bytes())]).chain(out.iter().rev().cloned()).collect())
}

/// `None` if it is not worth sending.
pub fn trace(companion: &mut Companion, notebook: &Notebook, wanted: &Wanted) -> Result<Option<Trace>, DeviceError> {
    let earlier = || notebook.traces.iter().filter(|trace| trace.repeater == wanted.repeater);
    if earlier().count() >= MAX_FAILURES && earlier().all(|trace| trace.snrs_db.is_none()) {
        return Ok(None);
    }
    let Some(visit) = notebook.visits.iter().find(|visit| visit.key == wanted.repeater) else { return Ok(None) };
    let route = companion.remote(&visit.key, "")?.contact.route;
    let Some(hashes) = route.and_then(|route| round_trip(&route, visit, &wanted.neighbour)) else { return Ok(None) };
    let turn = hashes.len() / 2;
    let mut outcome = companion.trace(&hashes);
    if outcome == Err(DeviceError::Silent) {
        outcome = companion.trace(&hashes);
    }
    let snrs_db = match outcome {
        Ok(snrs_db) => Some([snrs_db[turn], snrs_db[turn + 1]]),
        Err(DeviceError::Silent | DeviceError::Refused(_)) => None,
        Err(cause) => return Err(cause),
    };
    let Wanted { repeater, neighbour } = wanted;
    Ok(Some(Trace { repeater: repeater.clone(), neighbour: neighbour.clone(), at: Timestamp::now(), snrs_db }))
}
