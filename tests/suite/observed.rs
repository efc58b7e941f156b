//! What is concluded from saved replies, contact lists and frames.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use ridgehop::meshcore::region::transport_code;
use ridgehop::meshcore::wire::WireFrame;
use ridgehop::plan::{NodeKey, Plan, Value as Setting};
use serde_json::{Value, json};

use crate::support::air::{advert, key, node, packet};
use crate::support::{Folder, Mesh, assert_near, example_terrain, network};

/// The plan and the report.
fn import(replies: &[Value], options: &str) -> (Plan, Value) {
    let folder = Folder::new();
    let names: Vec<_> = (0..replies.len()).map(|index| format!("{index}.json")).collect();
    for (name, reply) in names.iter().zip(replies) {
        folder.write(name, reply.to_string());
    }
    let report = folder.result(&format!("import {} -o p.ron {options}", names.join(" ")));
    (Plan::load(&folder.path("p.ron")).unwrap(), report)
}

fn links(plan: &Plan) -> Vec<String> {
    let name = |id| &plan.node(id).unwrap().name;
    let describe = |link: &ridgehop::plan::ObservedLink| {
        format!("{}>{}{}", name(link.from), name(link.to), if link.inferred { "?" } else { "" })
    };
    let mut links: Vec<_> = plan.observed_links.iter().map(describe).collect();
    links.sort();
    links
}

#[test]
fn a_short_hash_is_resolved_by_role_and_distance_and_never_guessed() {
    let mut nodes = vec![
        node("aa", "repeater", 0.0),
        node("7a01", "companion", 1.0),
        node("7a02", "repeater", 9.0),
        node("7a03", "repeater", 900.0),
    ];
    let packets = json!({ "packets": [advert("aa", 0, &[("ee", "7A")])] });
    assert_eq!(links(&import(&[json!({ "nodes": nodes }), packets.clone()], "").0), ["aa>7a02?"]);
    nodes.push(node("7a04", "repeater", 11.0));
    let (plan, report) = import(&[json!({ "nodes": nodes }), packets], "");
    assert!(
        plan.observed_links.is_empty() && report["notes"].to_string().contains("1 short id shared by several relays")
    );
}

#[test]
fn one_byte_hashes_are_not_trusted_when_many_relays_are_unlisted_and_routes_prove_nothing() {
    let nodes = json!({ "nodes": (["aa", "bb", "cc", "dd"].map(|start| node(start, "repeater", 1.0))) });
    let packets = [
        advert("aa", 0, &[("dd", "bb 01 02")]),
        advert("aa", 1, &[("dd", "cc11")]),
        packet("0a01bb0102", 2, &[("dd", "bb11 cc11")]),
    ];
    assert_eq!(links(&import(&[nodes, json!({ "packets": packets })], "").0), ["aa>cc", "cc>dd"]);
}

#[test]
fn by_default_only_fresh_repeaters_load_and_the_rest_are_counted() {
    let heard = |start, role, time: &str| {
        let mut node = node(start, role, 1.0);
        node["last_seen"] = time.into();
        node
    };
    let mut nodes: Vec<_> = (10..40).map(|start| node(&start.to_string(), "repeater", 1.0)).collect();
    nodes.extend([
        heard("a1", "repeater", "2026-03-24 12:00:01"),
        heard("a2", "repeater", "2026-03-24T11:59:59.000Z"),
        heard("a3", "companion", "2026-03-29T12:00:00Z"),
        // A clock that is months fast must not make all the others look old.
        heard("a4", "repeater", "2026-09-01T00:00:00Z"),
        json!({ "public_key": key("a5"), "name": null, "lat": 0, "lon": 12.5 }),
        json!({ "name": "no key" }),
    ]);
    let (plan, report) = import(&[json!({ "nodes": nodes })], "");
    assert_eq!(
        (plan.nodes().len(), &report["left_out"]),
        (33, &json!({ "outside": 0, "unplaced": 0, "other_roles": 1, "silent": 1 }))
    );
    assert_eq!(
        (plan.find("a51111").unwrap().position, plan.last_heard().unwrap().to_string()),
        (None, "2026-03-29T12:00:00Z".into())
    );
    assert_eq!(import(&[json!({ "nodes": nodes })], "--max-age 0 --roles repeater,companion").0.nodes().len(), 35);
}

#[test]
fn a_boundary_with_a_hole_keeps_what_is_inside() {
    let folder = Folder::new();
    let ring = |south: f64, north: f64, half: f64| {
        json!([
            [10.0 - half, south],
            [10.0 + half, south],
            [10.0 + half, north],
            [10.0 - half, north],
            [10.0 - half, south]
        ])
    };
    folder.write(
        "area.geojson",
        json!({ "type": "Polygon", "coordinates": [ring(49.0, 51.0, 1.0), ring(50.4, 50.6, 0.1)] }).to_string(),
    );
    let map = [("aa", 50.1), ("bb", 50.5), ("cc", 52.0), ("dd", 0.0)].map(|(start, lat)| {
        json!({ "public_key": key(start), "type": 2, "adv_name": start, "adv_lat": lat, "adv_lon": 10, "params": { "freq": 869.525, "bw": 250, "sf": 11, "cr": 5 } })
    });
    folder.write("map.json", json!(map).to_string());
    let report = folder.result("import map.json --boundary area.geojson -o p.ron");
    let plan = Plan::load(&folder.path("p.ron")).unwrap();
    assert_eq!(
        (&*plan.nodes()[0].name, plan.nodes().len(), plan.radio.sf, plan.nodes()[0].settings.is_empty()),
        ("aa", 1, 11, true)
    );
    assert_eq!([&report["left_out"]["outside"], &report["left_out"]["unplaced"]], [2, 1]);
}

#[test]
fn a_refresh_merges_by_key_and_keeps_edits_and_copies() {
    let folder = Folder::new();
    let refresh = |nodes: &[Value]| {
        folder.write("nodes.json", json!({ "nodes": nodes }).to_string());
        folder.result("import nodes.json -o p.ron");
        Plan::load(&folder.path("p.ron")).unwrap()
    };
    let mut nodes = [node("aa", "repeater", 0.0), node("bb", "repeater", 5.0)];
    let mut plan = refresh(&nodes);
    let id = plan.find("aa").unwrap().id;
    plan.change_node(id, |node| node.position = Some("50.001, 10".parse().unwrap()));
    let copy =
        plan.duplicate_nodes(&[id].into(), |copy| copy.settings.set(NodeKey::Height, Setting::Number(30.0)).unwrap());
    plan.save(&folder.path("p.ron")).unwrap();
    nodes[0]["name"] = "Renamed".into();
    nodes[0]["last_seen"] = "2026-04-09T12:00:00Z".into();
    nodes[1]["lat"] = 50.5.into();
    let mut plan = refresh(&nodes);
    assert_eq!(
        (
            plan.nodes().len(),
            plan.find("Renamed").unwrap().position.unwrap().lat,
            plan.find("bb").unwrap().position.unwrap().lat
        ),
        (3, 50.001, 50.5)
    );
    assert_eq!(plan.node(*copy.first().unwrap()).unwrap().copy_of, Some(id));
    assert!(folder.run("check p.ron").stdout.contains("bb has been silent for over 5 days"));
    plan.remove_nodes(&[id].into());
    assert_eq!(plan.validate(), Ok(()));
}

#[test]
fn regions_come_from_the_frames_and_a_refusal_only_from_a_chance_to_relay() {
    let scoped = |number: u32, path: &str| {
        let code = transport_code("alps", 5, &number.to_be_bytes()).swap_bytes();
        packet(&format!("14{code:04x}000000{number:08x}"), number, &[("ee", path)])
    };
    let nodes = json!({ "nodes": (["aa", "bb", "cc"].map(|start| node(start, "repeater", 1.0))) });
    let names = json!({ "byRegion": [{ "name": "#coast" }, { "name": "#alps" }] });
    let mut packets: Vec<_> = (0..25).map(|number| scoped(number, "aa11 bb11")).collect();
    let settings = |packets: &[Value]| {
        let plan = import(&[nodes.clone(), names.clone(), json!({ "packets": packets })], "").0;
        ["aa", "bb", "cc"]
            .map(|name| plan.settings_of(plan.find(name).unwrap()))
            .map(|node| (node.regions.join(" "), node.relay_unscoped))
    };
    assert_eq!(settings(&packets), [("alps".into(), true), ("alps".into(), true), (String::new(), true)]);
    packets.extend((100..125).map(|number| packet(&format!("1500{number:08x}"), number, &[("ee", "aa11")])));
    assert_eq!(settings(&packets).map(|node| node.1), [true, false, true]);
}

#[test]
fn the_simulated_load_is_the_observed_one_unless_the_traffic_was_edited() {
    // For two hours: each minute a channel message of 51 bytes, and every other minute a request.
    let channel = (0..=120).map(|minute| packet(&format!("1500{minute:0102x}"), 60 * minute, &[("ee", "aa11")]));
    let requests = (0..60).map(|number| packet(&format!("0100{number:040x}"), 120 * number + 1, &[("ee", "aa11")]));
    let folder = Folder::new();
    folder.write("n.json", json!({ "nodes": [node("aa", "repeater", 0.0)] }).to_string());
    folder.write("p.json", json!({ "packets": channel.chain(requests).collect::<Vec<_>>() }).to_string());
    folder.result(
        "import n.json p.json -o p.ron --set links.source=observed --set duration_s=3600 --set traffic.adverts=off",
    );
    let run = folder.result("run p.ron --trials 200");
    assert_near(run["channel"]["messages"].as_f64().unwrap(), 60.5, 2.0);
    // Each flood is sent by a handheld and relayed once.
    assert_near(run["transmissions"]["mean"].as_f64().unwrap(), 2.0 * 90.5, 6.0);
    assert!(folder.run("import n.json p.json -o p.ron").stdout.contains("has been edited, so it stays"));
}

#[test]
fn an_apps_secrets_reach_no_plan_and_no_message() {
    let folder = Folder::new();
    let secret = "5ec2e7".repeat(10);
    let contact = json!({ "type": 2, "name": "Hill", "custom_name": "My hill", "public_key": key("aa"), "latitude": "50.5", "longitude": "10.25", "last_modified": 1_774_785_600 });
    let export = json!({
        "name": "Me", "public_key": key("cc"), "private_key": secret, "channels": [{ "name": "Ours", "secret": secret }], "contacts": [contact],
        "position_settings": { "latitude": "0.0", "longitude": "0.0" },
        "radio_settings": { "frequency": 869_618, "bandwidth": 62_500, "spreading_factor": 9, "coding_rate": 8, "tx_power": 22 },
    })
    .to_string();
    let cut = export[..export.find("channels").unwrap() - 9].to_owned();
    for (text, code) in [
        (export.clone(), 0),
        (cut, 2),
        (json!({ "private_key": secret }).to_string(), 2),
        (format!("[{export}, \"{secret}\"]"), 0),
    ] {
        folder.write("export.json", text);
        let ran = folder.run("import export.json -o p.ron --roles repeater,companion --json");
        assert_eq!(ran.code, code, "{}", ran.stderr);
        assert!(![ran.stdout, ran.stderr, folder.read("p.ron")].concat().contains("5ec2e7"));
    }
    let plan = Plan::load(&folder.path("p.ron")).unwrap();
    assert_eq!(
        (plan.find("My hill").unwrap().position.unwrap().lon, plan.find("Me").unwrap().position, plan.radio.sf),
        (10.25, None, 9)
    );
}

#[test]
fn neighbours_are_heard_at_the_repeater_that_was_asked() {
    let folder = Folder::new();
    let contact = |start: &str| {
        (
            key(start),
            json!({ "public_key": key(start), "type": 2, "adv_name": start, "adv_lat": 50.0, "adv_lon": 10.0 }),
        )
    };
    folder.write("cli.json", Value::Object(["a1b2c3d4", "bb", "cc"].map(contact).into_iter().collect()).to_string());
    folder.write("serial.txt", "neighbors\r\n  -> A1B2C3D4:312:-22\r\n99999999:5:8\r\n");
    folder.write(
        "more.json",
        json!({ "neighbours": [{ "pubkey": "cc111111", "secs_ago": 3, "snr": 11.5 }] }).to_string(),
    );
    assert!(folder.refusal("import cli.json serial.txt -o p.ron").contains("--at"));
    folder.result("import cli.json serial.txt more.json -o p.ron --at bb");
    let plan = Plan::load(&folder.path("p.ron")).unwrap();
    assert_eq!(links(&plan), ["a1b2c3d4>bb", "cc>bb"]);
    assert_eq!(
        plan.observed_links.iter().map(|link| (link.snr_db.unwrap(), link.is_lower_bound())).collect::<Vec<_>>(),
        [(-5.5, false), (11.5, true)]
    );
}

#[test]
fn a_reading_at_the_ceiling_yields_to_a_stronger_prediction_and_an_impossible_inference_goes() {
    let near = |snr| {
        Mesh::new()
            .set("links.source=blend links.model=free-space")
            .node("R1", "at=50,10")
            .node("R2", "at=50.01,10")
            .hears("R2", "R1", snr)
    };
    let snr = |mesh: Mesh| network(&mesh.plan, &example_terrain()).signal(0, 1).map(|signal| signal.snr_db);
    assert_eq!(snr(near(9.0)), Some(9.0));
    assert!(snr(near(11.5)).unwrap() > 50.0);
    let mut far = near(0.0).set("links.model=fixed-range links.fixed_range_km=0.5");
    assert_eq!(snr(far.clone()), Some(0.0));
    std::sync::Arc::make_mut(&mut far.plan.observed_links)[0].inferred = true;
    assert_eq!(snr(far), None);
}

#[test]
fn decode_shows_a_frame_and_names_what_is_wrong_with_one() {
    let folder = Folder::new();
    let code = transport_code("alps", 5, &[1, 2, 3]).swap_bytes();
    let frame = folder.result(&format!("decode 14{code:04x}000042aabbccdd010203 --region coast --region #alps"));
    assert_eq!(
        [&frame["region"], &frame["path"], &frame["payload_bytes"], &frame["hash_size"]],
        [&json!("#alps"), &json!(["aabb", "ccdd"]), &json!(3), &json!(2)]
    );
    for (digits, cause) in [
        ("15", "ends before its path length"),
        ("1503aa", "ends before its path"),
        ("15c0", "hash size of 4"),
        ("5500", "version 1"),
        ("15x", "hex digits"),
    ] {
        assert!(folder.refusal(&format!("decode {digits}")).contains(cause), "{digits}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn bytes_are_a_frame_exactly_when_the_firmware_would_take_them(header in 0..80_u8, rest in prop::collection::vec(any::<u8>(), 0..260)) {
        let bytes = [&[header], &rest[..]].concat();
        let start = if header % 4 == 0 || header % 4 == 3 { 5 } else { 1 };
        let is_valid = bytes.get(start).is_some_and(|&length| {
            let path = usize::from(length % 64) * usize::from(length / 64 + 1);
            header < 64 && length < 192 && path <= 64 && (start + 1 + path..=start + 1 + path + 184).contains(&bytes.len())
        });
        let parsed = WireFrame::parse(&bytes);
        prop_assert_eq!(parsed.is_ok(), is_valid);
        if let Ok(frame) = parsed {
            prop_assert_eq!(frame.to_bytes(), bytes);
            prop_assert!(frame.advert().is_none() || frame.payload.len() > 100);
        }
    }
}
