//! Loopback servers with the quirks of the real ones.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use ridgehop::error::Error;
use ridgehop::http::{Client, HttpLimits};
use ridgehop::import::{Filter, MeshServer};
use ridgehop::plan::Plan;
use ridgehop::progress::Progress;
use serde_json::{Value, json};

use crate::support::air::{advert, key, node, time};
use crate::support::{Folder, Reply, Server};

fn split(url: &str) -> (String, HashMap<String, String>) {
    let url = reqwest::Url::parse(&format!("http://127.0.0.1{url}")).unwrap();
    (url.path().to_owned(), url.query_pairs().into_owned().collect())
}

fn reply(body: Value) -> Reply {
    Reply::new(200, body.to_string())
}

/// Under `/scope`. It caps pages at 60 in silence, hides rows 100 to 239 after paging, lacks `/api/observers`, and is busy once.
pub fn corescope() -> Server {
    let was_busy = AtomicBool::new(false);
    Server::start(move |url| {
        let (path, query) = split(url);
        let number = |name: &str| query.get(name).map_or(0, |text| text.parse::<usize>().unwrap());
        let rows = number("offset")..number("offset") + number("limit").min(60);
        let packets = [advert("0110", 100, &[("0130", "0120")]), advert("0130", 110, &[("0140", "")])];
        match path.strip_prefix("/scope/api") {
            Some("/nodes") => {
                let shown = rows.filter(|row| *row < 300 && !(100..240).contains(row));
                let page: Vec<_> =
                    shown.map(|row| node(&format!("{:04x}", 0x100 + row), "repeater", row as f64 / 10.0)).collect();
                reply(json!({ "total": page.len(), "nodes": page, "counts": { "repeaters": 300 } }))
            }
            Some("/scope-stats") if !was_busy.swap(true, Relaxed) => {
                Reply { headers: vec![("Retry-After", "1")], ..Reply::new(503, "") }
            }
            Some("/packets") => {
                let is_within = |packet: &&Value| {
                    packet["first_seen"].as_str().is_some_and(|seen| *query["since"] < *seen && *seen < *query["until"])
                };
                reply(
                    json!({ "packets": packets.iter().filter(is_within).skip(rows.start).collect::<Vec<_>>(), "total": 2 }),
                )
            }
            Some("/packets/0000000000000064") => {
                reply(json!({ "packet": packets[0], "observations": packets[0]["observations"] }))
            }
            Some(other) if other.starts_with("/packets/") => Reply::new(404, r#"{"error":"Not found"}"#),
            _ => Reply::new(200, "<!DOCTYPE html><title>CoreScope</title>"),
        }
    })
}

#[test]
fn corescope_is_read_to_the_end_whatever_its_pages_say() {
    let folder = Folder::new();
    let server = corescope();
    let report =
        folder.result(&format!("import {} -o p.ron --set links.source=observed", server.url("/scope/#/nodes")));
    assert_eq!([&report["nodes_added"], &report["links"]], [160, 3]);
    let replay =
        folder.result(&format!("replay p.ron 0000000000000064 --from {} --trials 50", server.url("/scope/api/nodes")));
    assert_eq!([&replay["proven_reach"], &replay["surrounding_packets"]], [2, 1]);
    assert!(
        folder
            .refusal(&format!("replay p.ron 00000000000000ff --from {}", server.url("/scope")))
            .contains("no packet with that hash")
    );
    let asked = server.requests().len();
    assert!(folder.run(&format!("import {} -o p.ron --offline", server.url("/scope"))).stderr.contains("offline"));
    assert!(server.requests().len() == asked && !folder.read("p.ron").contains("127.0.0.1"));
}

#[test]
fn packets_that_corescope_lists_unexpanded_are_fetched_one_by_one() {
    let server = Server::start(|url| {
        let (path, query) = split(url);
        let is_first_page = query.get("offset").is_none_or(|offset| offset == "0");
        let whole = advert("aa", 100, &[("bb", ""), ("cc", "")]);
        let mut row = whole.clone();
        row["observations"].take();
        row["observation_count"] = 2.into();
        let nodes = ["aa", "bb", "cc"].map(|start| node(start, "repeater", 1.0));
        match &*path {
            "/api/nodes" => reply(json!({ "nodes": if is_first_page { &nodes[..] } else { &[] } })),
            "/api/packets" => reply(json!({ "packets": Vec::from_iter(is_first_page.then_some(row)) })),
            "/api/packets/0000000000000064" => reply(json!({ "packet": row, "observations": whole["observations"] })),
            _ => Reply::new(404, ""),
        }
    });
    assert_eq!(Folder::new().result(&format!("import {} -o p.ron", server.url("")))["links"], 2);
}

#[test]
fn beacon_is_paged_by_both_cursors_and_a_neighbour_with_an_snr_was_heard_by_the_node() {
    const NOON_MS: u64 = 1_774_785_600_000;
    let was_limited = AtomicBool::new(false);
    let server = Server::start(move |url| {
        let (path, query) = split(url);
        let row = |start: &str| json!({ "id": format!("id-{start}"), "publicKey": key(start), "nodeType": 2, "name": start, "lat": 49.2, "lng": -123.1, "radio": "910.5,62.5,7", "iatas": [{ "iata": "YVR", "lastHeard": NOON_MS }] });
        let neighbour = |start, age_days: u64| json!({ "publicKey": key(start), "observationCount": 7, "snr": -3.5, "lastSeen": NOON_MS - age_days * 86_400_000 });
        let cursors = ["cursor", "pageCursor"].map(|name| query.get(name).map(String::as_str));
        match (path.strip_prefix("/api/v1").filter(|_| query.get("iatas").is_some_and(|iatas| iatas == "YVR")), cursors)
        {
            (Some("/nodes"), [None, None]) => reply(
                json!({ "items": [row("aa"), row("bb")], "hasMore": true, "nextCursor": NOON_MS, "nextPageCursor": "b+2=" }),
            ),
            // Without the second cursor, a row tied on that millisecond is skipped.
            (Some("/nodes"), [Some("1774785600000"), second]) => {
                reply(json!({ "items": Vec::from_iter((second == Some("b+2=")).then(|| row("cc"))), "hasMore": false }))
            }
            (Some("/nodes/id-aa/neighbors"), _) if !was_limited.swap(true, Relaxed) => {
                Reply { headers: vec![("Retry-After", "0")], ..Reply::new(429, "") }
            }
            (Some("/nodes/id-aa/neighbors"), _) => reply(json!([neighbour("bb", 1), neighbour("cc", 90)])),
            (Some("/nodes/id-bb/neighbors"), _) => reply(json!([{ "publicKey": key("cc"), "observationCount": 2 }])),
            (Some("/packets/00000000000000aa"), _) => reply(json!({
                "packetHash": "00000000000000aa", "header": { "raw": "11" }, "rawPayload": key("aa") + &"00".repeat(69), "firstHeardAt": NOON_MS,
                "observations": [{ "observerId": "id-o", "heardAt": NOON_MS, "pathLength": { "hashSize": 2, "hopCount": 1 }, "pathBytes": "bb11" }],
            })),
            (Some("/observers/id-o"), _) => {
                reply(json!({ "id": "id-o", "displayName": "Roof", "publicKey": key("cc") }))
            }
            (Some("/packets"), _) => reply(json!({ "items": [], "hasMore": false })),
            _ => Reply::new(404, r#"{"error":{"code":"not_found","message":"no"}}"#),
        }
    });
    let folder = Folder::new();
    let address = server.url("/?iatas=YVR");
    folder.result(&format!("import {address} -o p.ron --set links.source=observed"));
    let plan = Plan::load(&folder.path("p.ron")).unwrap();
    let links: Vec<_> = plan
        .observed_links
        .iter()
        .map(|link| (&*plan.node(link.from).unwrap().name, &*plan.node(link.to).unwrap().name, link.snr_db))
        .collect();
    assert_eq!(
        (plan.nodes().len(), plan.radio.frequency_mhz, links),
        (3, 910.525, vec![("bb", "aa", Some(-3.5)), ("bb", "cc", None)])
    );
    let replay = folder.result(&format!("replay p.ron 00000000000000aa --from {address} --trials 20"));
    assert_eq!(
        [&replay["observers"][0]["name"], &replay["hops"][0]["class"], &replay["hops"][1]["class"]],
        ["cc", "proven", "unmodelled"]
    );
}

#[test]
fn the_node_map_is_fetched_once_and_cut_to_the_box() {
    let server = Server::start(|url| {
        match url {
        "/api/v1/nodes" => reply(json!(([("aa", 50.0), ("bb", -33.0)].map(|(start, lat)| json!({ "public_key": key(start), "type": 2, "adv_lat": lat, "adv_lon": 10.0, "last_advert": time(0) }))))),
        _ => Reply::new(404, ""),
    }
    });
    let folder = Folder::new();
    for bounds in ["49,9,51,11", "-34,9,-32,11"] {
        assert_eq!(
            folder.result(&format!("import {} --bounds {bounds} -o p.ron", server.url("/api/v1/nodes")))["nodes_added"],
            1
        );
    }
    assert_eq!(server.requests().iter().filter(|request| request.starts_with("/api/v1/nodes")).count(), 1);
}

#[test]
fn a_server_that_fails_stalls_or_is_something_else_changes_nothing() {
    let folder = Folder::new();
    let fails_later = |url: &str| match split(url).1.get("offset").map(String::as_str) {
        None | Some("0") => reply(json!({ "nodes": [node("aa", "repeater", 0.0)], "total": 2 })),
        _ => Reply::new(500, r#"{"error":"database is locked"}"#),
    };
    for (server, cause) in [
        (Server::start(fails_later), "answered 500"),
        (Server::start(|_| Reply::new(200, "<html>")), "not CoreScope, Beacon or the node map"),
    ] {
        let ran = folder.run(&format!("import {} -o p.ron", server.url("")));
        assert!(ran.code == 1 && ran.stderr.contains(cause) && !folder.path("p.ron").exists(), "{}", ran.stderr);
    }
    // It takes connections and never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let ask = |silence, progress: &Progress| {
        let client = Arc::new(Client::new(None, false).with_limits(HttpLimits { silence, ..HttpLimits::SERVICES }));
        MeshServer::new(&format!("http://{}", silent.local_addr().unwrap()), client, progress)
            .unwrap()
            .survey(&Filter::default())
            .unwrap_err()
    };
    assert!(ask(Duration::from_millis(100), &Progress::default()).to_string().contains("did not answer in time"));
    let progress = Progress::default();
    std::thread::scope(|scope| {
        let asking = scope.spawn(|| ask(Duration::from_secs(3600), &progress));
        drop(silent.accept().map(|_| progress.cancel()));
        assert_eq!(asking.join().unwrap(), Error::Cancelled);
    });
}
