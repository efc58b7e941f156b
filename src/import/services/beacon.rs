//! Beacon's cursors, and its ids, which are the server's own rather than keys.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{MAX_DETAILED_PACKETS, MAX_PACKETS, MAX_PAGES, MeshServer, NEARBY_TIME, is_url_safe};
use crate::error::Result;
use crate::import::replies::{self, Entry};
use crate::import::{Filter, LeftOut};
use crate::meshcore::PublicKey;
use crate::observed::{DAY, Survey};

const PAGE_ROWS: usize = 200;
const MAX_NEIGHBOUR_AGE: SignedDuration = SignedDuration::from_hours(14 * 24);

/// Calls `take` with each page, as a survey and as it came.
fn list(
    service: &MeshServer,
    path: &str,
    query: &[(&str, String)],
    limit: usize,
    mut take: impl FnMut(Survey, Entry<'_>),
) -> Result<()> {
    let mut cursors = Vec::new();
    let mut seen = HashSet::new();
    let mut rows = 0;
    while rows < limit {
        if seen.len() == MAX_PAGES || !seen.insert(cursors.clone()) {
            return Err(service.endless(path));
        }
        let Some(text) = service.text(path, &[query, &[("limit", PAGE_ROWS.to_string())], &cursors].concat())? else {
            return if rows == 0 {
                Ok(())
            } else {
                Err(service.failure(format_args!("{path} broke off after {rows} rows")))
            };
        };
        let page = replies::tree(&text).map_err(|cause| service.failure(format_args!("{path}: {cause}")))?;
        take(service.read(path, &text)?, Entry(&page));
        rows += Entry(&page).list("items").count();
        if !Entry(&page).is("hasMore") {
            break;
        }
        let cursor = |(ours, theirs)| {
            Some((ours, page.get(theirs).filter(|value| !value.is_null())?.to_string().trim_matches('"').to_owned()))
        };
        cursors = [("cursor", "nextCursor"), ("pageCursor", "nextPageCursor")].into_iter().filter_map(cursor).collect();
    }
    Ok(())
}

fn nodes(service: &MeshServer) -> Result<(Survey, HashMap<PublicKey, String>)> {
    service.progress.begin("Fetching nodes", 0);
    let mut pages = Vec::new();
    let mut ids = HashMap::new();
    list(service, "/api/v1/nodes", &[], 2 * crate::plan::MAX_NODES, |page, whole| {
        let id = |row: Entry<'_>| {
            Some((row.key(&["publicKey"])?, row.text(&["id"]).filter(|id| is_url_safe(id))?.to_owned()))
        };
        ids.extend(whole.list("items").filter_map(id));
        pages.push(page);
    })?;
    Ok((Survey::joined(pages), ids))
}

fn packets(service: &MeshServer, [since, until]: [Timestamp; 2]) -> Result<Survey> {
    service.progress.begin("Fetching packets", 0);
    let query = [("since", since), ("until", until)].map(|(name, time)| (name, time.as_millisecond().to_string()));
    let mut pages = Vec::new();
    list(service, "/api/v1/packets", &query, MAX_PACKETS, |page, _| pages.push(page))?;
    Ok(Survey::joined(pages))
}

pub fn survey(service: &MeshServer, filter: &Filter) -> Result<Survey> {
    let (mut survey, ids) = nodes(service)?;
    let newest = survey.newest();
    let wanted = survey.nodes.iter().filter(|node| filter.admits(node, newest, &mut LeftOut::default()));
    let wanted: Vec<_> = wanted.filter_map(|node| ids.get_key_value(node.key.as_ref()?)).collect();
    service.progress.begin("Fetching neighbours", wanted.len());
    for (key, id) in wanted {
        let path = format!("/api/v1/nodes/{id}/neighbors");
        let mut neighbours: Vec<Value> = service
            .text(&path, &[])?
            .and_then(|text| serde_json::from_value(replies::tree(&text).ok()?).ok())
            .unwrap_or_default();
        // The server never forgets a neighbour.
        let age = |row: &Value| Some(newest?.duration_since(Entry(row).time(&["lastSeen"])?));
        neighbours.retain(|row| age(row).is_none_or(|age| age <= MAX_NEIGHBOUR_AGE));
        survey
            .links
            .extend(service.read(&path, &json!({ "publicKey": key, "neighbors": neighbours }).to_string())?.links);
        service.progress.advance(1);
    }
    let traffic = newest.map(|newest| packets(service, [newest - DAY, newest + NEARBY_TIME])).transpose()?;
    Ok(Survey::joined([survey].into_iter().chain(traffic)))
}

pub fn around_packet(service: &MeshServer, hash: &str) -> Result<Survey> {
    let (packet, heard) = service.packet(&format!("/api/v1/packets/{hash}"))?;
    let mut nearby = packets(service, [heard - NEARBY_TIME, heard + NEARBY_TIME])?.packets;
    nearby.sort_by_key(|packet| packet.first_heard.duration_since(heard).abs());
    let mut parts = vec![nodes(service)?.0, packet];
    service.progress.begin("Fetching packets", nearby.len().min(MAX_DETAILED_PACKETS));
    for other in nearby.iter().filter(|other| other.hash != hash && is_url_safe(&other.hash)).take(MAX_DETAILED_PACKETS)
    {
        parts.push(service.optional(&format!("/api/v1/packets/{}", other.hash), &[])?);
        service.progress.advance(1);
    }
    let sightings = parts.iter().flat_map(|part| &part.packets).flat_map(|packet| &packet.sightings);
    let observers: BTreeSet<String> =
        sightings.map(|sighting| sighting.observer.clone()).filter(|id| is_url_safe(id)).collect();
    for id in observers {
        let reply = service.text(&format!("/api/v1/observers/{id}"), &[])?.and_then(|text| replies::tree(&text).ok());
        parts[0].observers.extend(reply.and_then(|reply| replies::observer(Entry(&reply))));
    }
    Ok(Survey::joined(parts))
}
