//! Packets and their observations in the replies of services.

use jiff::Timestamp;

use super::Entry;
use crate::choice::Choice;
use crate::meshcore::frame::MAX_PATH_BYTES;
use crate::meshcore::wire::{PayloadType, Route, WireFrame};
use crate::observed::{SeenPacket, Sighting};

fn path(entry: Entry<'_>) -> Option<Vec<Vec<u8>>> {
    if let Some(length) = entry.inner("pathLength") {
        let size = length.count(&["hashSize"]).filter(|size| (1..=3).contains(size)).unwrap_or(1);
        let bytes = entry.bytes(&["pathBytes"]).or((length.count(&["hopCount"]).unwrap_or(0) == 0).then(Vec::new))?;
        return Some(bytes.chunks(size as usize).map(Vec::from).collect());
    }
    let hops: Vec<String> = serde_json::from_str(entry.text(&["path_json"])?).ok()?;
    hops.iter().map(|hop| hex::decode(hop).ok().filter(|hash| (1..=3).contains(&hash.len()))).collect()
}

/// `None` if its path is unknown, since an empty one would claim that the sender was heard directly.
fn sighting(entry: Entry<'_>, otherwise: Timestamp) -> Option<Sighting> {
    Some(Sighting {
        observer: entry.text(&["observer_id", "observerId"])?.to_lowercase(),
        at: entry.time(&["timestamp", "heardAt"]).unwrap_or(otherwise),
        snr_db: entry.number(&["snr"]),
        path: path(entry).filter(|hops| hops.len() <= MAX_PATH_BYTES)?,
    })
}

/// Beacon gives a frame in parts, and without its path.
fn assembled(entry: Entry<'_>) -> Option<WireFrame> {
    let header = entry.inner("header")?;
    let header = header
        .bytes(&["raw"])
        .and_then(|bytes| bytes.first().copied())
        .or_else(|| header.count(&["raw"])?.try_into().ok())?;
    let codes = ["regionCode", "subRegionCode"]
        .map(|name| entry.inner("transportCodes").and_then(|codes| codes.count(&[name])).unwrap_or(0) as u16);
    let frame = WireFrame {
        route: Route::ALL[usize::from(header & 3)],
        payload_type: *PayloadType::ALL.get(usize::from(header >> 2))?,
        codes,
        hash_size: 1,
        path: Vec::new(),
        payload: entry.bytes(&["rawPayload"])?,
    };
    WireFrame::parse(&frame.to_bytes()).ok()
}

/// `holder` is what has the list of observations. `None` for a corrupt frame.
pub fn packet(entry: Entry<'_>, holder: Entry<'_>) -> Option<SeenPacket> {
    let frame = match entry.text(&["raw_hex"]) {
        Some(digits) => Some(WireFrame::from_hex(digits).ok()?),
        None => assembled(entry),
    };
    let earliest =
        || holder.list("observations").filter_map(|observation| observation.time(&["timestamp", "heardAt"])).min();
    let first_heard = entry.time(&["first_seen", "firstHeardAt", "timestamp"]).or_else(earliest)?;
    let mut sightings: Vec<_> =
        holder.list("observations").filter_map(|observation| sighting(observation, first_heard)).collect();
    if sightings.is_empty() {
        sightings.extend(sighting(entry, first_heard));
    }
    let listed = || {
        let [route, kind] =
            [["route_type", "routeType"], ["payload_type", "payloadType"]].map(|names| entry.count(&names));
        Some((*Route::ALL.get(route? as usize)?, *PayloadType::ALL.get(kind? as usize)?))
    };
    let (route, payload_type) = frame.as_ref().map(|frame| (frame.route, frame.payload_type)).or_else(listed)?;
    Some(SeenPacket {
        hash: entry.text(&["hash", "packetHash"]).map(str::to_lowercase).or_else(|| Some(frame.as_ref()?.hash()))?,
        first_heard,
        route,
        payload_type,
        region: entry.region(&["scope"]),
        frame,
        sightings,
        is_partial: !holder.has(&["observations"])
            && entry.count(&["observation_count"]).is_some_and(|count| count > 1),
    })
}
