//! CoreScope's paging, in which neither a short page nor `total` proves the end.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use serde::Deserialize;

use super::{MAX_DETAILED_PACKETS, MAX_PACKETS, MAX_PAGES, MeshServer, NEARBY_TIME, is_url_safe};
use crate::error::Result;
use crate::observed::{DAY, Survey};

const PAGE_ROWS: usize = 500;
/// The server's own default, which no cap is below.
const MIN_PAGE_ROWS: usize = 50;
/// A list has ended after this many pages in a row with nothing new, past the size that the server gives.
const MAX_EMPTY_PAGES: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Size {
    total: Option<usize>,
    counts: Option<std::collections::HashMap<String, usize>>,
}

/// Filters run after paging and the limit is capped in silence, so each step is the longest page so
/// far: that may fetch rows twice, and never skips one.
fn list(
    service: &MeshServer,
    path: &str,
    query: &[(&str, String)],
    stage: &'static str,
    limit: usize,
) -> Result<Vec<Survey>> {
    let mut pages = Vec::new();
    let mut seen = HashSet::new();
    let mut offset = 0;
    let mut step = 0;
    let mut expected = 0;
    let mut empty_pages = 0;
    while seen.len() < limit && (empty_pages < MAX_EMPTY_PAGES || offset < expected) {
        // Even a server that hides most of its rows gets no further.
        if pages.len() == MAX_PAGES || offset > 5 * limit {
            return Err(service.endless(path));
        }
        let paging = [("limit", PAGE_ROWS.to_string()), ("offset", offset.to_string())];
        let Some(text) = service.text(path, &[query, &paging].concat())? else {
            return if pages.is_empty() {
                Ok(pages)
            } else {
                Err(service.failure(format_args!("{path} broke off after {offset} rows")))
            };
        };
        let page = service.read(path, &text)?;
        let size = serde_json::from_str::<Size>(&text).unwrap_or_default();
        let known = seen.len();
        seen.extend(page.nodes.iter().filter_map(|node| node.key.clone().map(String::from)));
        seen.extend(page.packets.iter().map(|packet| packet.hash.clone()));
        step = step.max(page.nodes.len() + page.packets.len() + page.unreadable);
        expected = expected
            .max(size.total.unwrap_or(0))
            .max(size.counts.unwrap_or_default().into_values().fold(0, usize::saturating_add))
            .min(limit);
        empty_pages = if seen.len() > known { 0 } else { empty_pages + 1 };
        offset += if step == 0 { MIN_PAGE_ROWS } else { step };
        service.progress.begin(stage, expected);
        service.progress.advance(offset);
        pages.push(page);
    }
    Ok(pages)
}

fn nodes(service: &MeshServer) -> Result<Vec<Survey>> {
    // By default rows are in order of their last packet, and move between pages.
    let mut parts =
        list(service, "/api/nodes", &[("sortBy", "name".into())], "Fetching nodes", 2 * crate::plan::MAX_NODES)?;
    parts.push(service.optional("/api/observers", &[])?);
    parts.push(service.optional("/api/scope-stats", &[("window", "7d".into())])?);
    Ok(parts)
}

/// The packets of a span, with the observations of those nearest to `focus` at least.
fn packets(service: &MeshServer, span: [Timestamp; 2], focus: Timestamp) -> Result<Vec<Survey>> {
    // The server compares times as text, so they have just this form.
    let [since, until] = span.map(|time| time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string());
    let query = [("since", since), ("until", until), ("expand", "observations".into())];
    let mut pages = list(service, "/api/packets", &query, "Fetching packets", MAX_PACKETS)?;

    // It ignores `expand` for a span that starts before what it holds in memory.
    let partial = pages.iter().flat_map(|page| &page.packets).filter(|packet| packet.is_partial);
    let by_nearness: BTreeSet<_> =
        partial.map(|packet| (packet.first_heard.duration_since(focus).abs(), packet.hash.clone())).collect();
    let mut unexpanded = by_nearness.len();
    service.progress.begin("Fetching observations", unexpanded.min(MAX_DETAILED_PACKETS));
    for (_, hash) in by_nearness.iter().filter(|(_, hash)| is_url_safe(hash)).take(MAX_DETAILED_PACKETS) {
        let detail = service.optional(&format!("/api/packets/{hash}"), &[])?;
        unexpanded -= usize::from(!detail.packets.is_empty());
        // Before the list's row, so that each copy keeps its own time.
        pages.insert(0, detail);
        service.progress.advance(1);
    }
    pages.push(Survey { unexpanded, ..Survey::default() });
    Ok(pages)
}

pub fn survey(service: &MeshServer) -> Result<Survey> {
    let nodes = Survey::joined(nodes(service)?);
    let Some(newest) = nodes.newest() else { return Ok(nodes) };
    let traffic = packets(service, [newest - DAY, newest + NEARBY_TIME], newest)?;
    Ok(Survey::joined([nodes].into_iter().chain(traffic)))
}

pub fn around_packet(service: &MeshServer, hash: &str) -> Result<Survey> {
    let (packet, heard) = service.packet(&format!("/api/packets/{hash}"))?;
    let traffic = packets(service, [heard - NEARBY_TIME, heard + NEARBY_TIME], heard)?;
    Ok(Survey::joined(nodes(service)?.into_iter().chain([packet]).chain(traffic)))
}
