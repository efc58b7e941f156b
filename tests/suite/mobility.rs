//! Moving nodes: the random models, traces, and the links that follow them.

use std::collections::HashMap;

use ridgehop::geo::LatLon;
use ridgehop::network::Motion;
use ridgehop::plan::{Plan, Track, TrackPoint};
use ridgehop::progress::Progress;
use ridgehop::study::research::touch::{Touch, touch};

use crate::support::{Folder, Mesh, assert_near, context, example, example_terrain, network};

/// A degree of latitude.
const DEGREE_M: f64 = 111_194.9;

fn field(settings: &str) -> Mesh {
    let mesh = Mesh::new().set("links.source=terrain links.model=fixed-range links.fixed_range_km=1 duration_s=2000");
    mesh.node("R1", "at=1,1")
        .node("R2", "at=1.01,1.01")
        .node("A", "at=1.004,1.004")
        .node("B", "at=1.005,1.004")
        .set(settings)
}

fn positions(plan: &Plan, node: usize) -> Vec<LatLon> {
    let motion = Motion::of(plan).unwrap();
    (0..2000).map(|second| motion.itineraries[&node].at(second.into()).position).collect()
}

fn speeds(path: &[LatLon]) -> Vec<f64> {
    path.array_windows().map(|[from, to]| from.distance_to(*to).0).collect()
}

#[test]
fn every_model_keeps_to_its_speed_and_its_area_and_repeats() {
    for model in ["random-walk", "random-waypoint", "group", "pedestrian"] {
        let mesh = field(&format!("companion.movement={model} companion.speed_mps=8"));
        let path = positions(&mesh.plan, 2);
        let area = mesh.plan.roaming_area().unwrap();
        assert!(
            path[0].distance_to("1.004,1.004".parse().unwrap()).0 < 0.01
                && path.iter().all(|&place| area.contains(place)),
            "{model}"
        );
        let fastest = speeds(&path).into_iter().fold(0.0, f64::max);
        assert!((5.0..8.01).contains(&fastest), "{model}: {fastest}");
        assert_eq!(path, positions(&mesh.clone().node("R3", "at=1.002,1.002").plan, 2));
        assert_ne!(path, positions(&mesh.set("mobility.seed=2").plan, 2));
    }
}

#[test]
fn a_random_walk_spreads_with_the_root_of_time() {
    let squares = (0..200).map(|seed| {
        let motion = Motion::of(
            &field(&format!(
                "companion.movement=random-walk companion.speed_mps=1 duration_s=100 mobility.seed={seed}"
            ))
            .plan,
        )
        .unwrap();
        motion.itineraries[&2].at(0.0).position.distance_to(motion.itineraries[&2].at(100.0).position).0.powi(2)
    });
    assert_near(squares.sum::<f64>() / 200.0, 100.0, 20.0);
}

#[test]
fn waypoints_begin_with_a_pause_groups_keep_their_shape_and_pedestrians_stop_ten_times() {
    let waiting = speeds(&positions(&field("companion.movement=random-waypoint companion.pause_s=30").plan, 2));
    assert_eq!(waiting.iter().position(|&speed| speed > 1e-6), Some(30));
    let group = field("companion.movement=group").plan;
    for (a, b) in positions(&group, 2).iter().zip(positions(&group, 3)) {
        assert_near(a.distance_to(b).0, DEGREE_M / 1000.0, 0.01);
    }
    let walking = speeds(&positions(&field("companion.movement=pedestrian companion.pause_s=7").plan, 2));
    assert_eq!(walking.iter().filter(|&&speed| speed < 1e-6).count(), 70);
}

#[test]
fn links_follow_a_track_that_jumps_or_glides() {
    for protocol in ["meshcore", "meshtastic", "dsr"] {
        let mesh = Mesh::new().set(&format!(
            "protocol={protocol} links.source=terrain links.model=fixed-range links.fixed_range_km=1 duration_s=200"
        ));
        let mut mesh = [20_000, 70_000, 120_000]
            .into_iter()
            .fold(mesh.node("A", "at=1,1").node("B", "at=1,1"), |mesh, at| mesh.sends("A", at));
        // It is 1 km away after 45 s if it glides.
        let node = mesh.id("B");
        mesh.plan.set_track(Track { node, points: vec![TrackPoint(100.0, 1.02, 1.0, 0.0)] });
        assert_eq!(mesh.route([]).arrived(), [0, 1], "{protocol}");
        assert_eq!(mesh.set("mobility.interpolate=on").route([]).arrived(), [0], "{protocol}");
    }
}

#[test]
fn both_trace_formats_and_gpx_give_the_same_route() {
    let folder = Folder::new();
    field("").plan.save(&folder.path("plan.ron")).unwrap();
    folder.write("a.csv", "#Time(s),Device ID,X,Y,Z\n0,3,0,0,0\n\n100,3,0,2223.9,0\n");
    folder.write("b.csv", "Node;Y (m);X (m);Note;Time\nA;0;0;start;0\nA;2223,9;0;;100\n");
    folder.write("a.txt", "$time 0 \"$node_(2) 0 0 0\"\n$time 100 ‘‘$node_(2) 0.0 2223.9 0’’\n");
    let point = |lat, time| format!("<trkpt lat='{lat}' lon='1'><time>2026-05-01T10:0{time}Z</time></trkpt>");
    folder.write(
        "a.gpx",
        format!(
            "<gpx><trk><name>Hike</name><trkseg>{}{}</trkseg></trk></gpx>",
            point(1.0, "0:00"),
            point(1.02, "1:40")
        ),
    );
    for file in ["a.csv", "b.csv", "a.txt", "a.gpx --node A"] {
        folder.result(&format!("track plan.ron {file} -o moving.ron"));
        let plan = Plan::load(&folder.path("moving.ron")).unwrap();
        let end = plan.track_of(plan.find("A").unwrap().id).unwrap().points[1];
        assert!(end.0 == 100.0 && end.position().distance_to("1.02,1".parse().unwrap()).0 < 1.0, "{file}: {end:?}");
    }
    // R1 reaches the first kilometre, and R2 stays 1.1 km off.
    let report = folder.result("touch plan.ron a.gpx");
    assert_eq!((&report["node"]["name"], &report["stretches"][1]["touch"]), (&"Hike".into(), &"out_of_touch".into()));
    assert_near(report["stretches"][0]["to_km"].as_f64().unwrap(), 1.0, 0.025);

    for (text, cause) in [
        ("5,3,0,0,0\n2,3,1,1,0", "line 2: this device's times must increase"),
        ("0,9,0,0,0", "line 1: no node is called \"9\""),
        ("0,3,east,0,0", "line 1: x \"east\" is not a number"),
        ("time,device,lat,lon\n0,3,1,1", "line 1: the header must name"),
        ("#VALUE!,3,0,0,0", "is not a number"),
        ("# nothing", "no positions"),
        ("<gpx><wpt lat='1' lon='1'/></gpx>", "no GPX track"),
    ] {
        folder.write("bad.csv", text);
        assert!(folder.refusal("track plan.ron bad.csv -o moving.ron").contains(cause), "{text}");
    }
    assert!(folder.refusal("touch plan.ron").contains("no route to follow"));
    assert!(
        folder
            .refusal("run plan.ron --set companion.movement=group --set mobility.step_s=0.01")
            .contains("mobility.step_s")
    );
}

#[test]
fn the_measurement_log_follows_a_moving_sender() {
    let folder = Folder::new();
    let mesh = Mesh::on_wifi("dsr").set("links.source=terrain links.model=free-space");
    let mut mesh = mesh.node("A", "at=1.001,1").node("B", "at=1,1").sends("A", 1000).sends("A", 20_000);
    let node = mesh.id("A");
    mesh.plan.set_track(Track { node, points: vec![TrackPoint(10.0, 1.01, 1.0, 0.0)] });
    mesh.plan.save(&folder.path("plan.ron")).unwrap();
    folder.result("trace plan.ron --measurements log.csv");
    let rows: Vec<HashMap<String, String>> =
        csv::Reader::from_path(folder.path("log.csv")).unwrap().deserialize().flatten().collect();
    let column = |name: &str| [0, 1].map(|row| rows[row][name].parse::<f64>().unwrap());
    assert_eq!([column("distance_m"), column("fading_loss_db"), column("ber")], [[111.0, 1112.0], [0.0; 2], [0.0; 2]]);
    // Free space at 2,412 MHz.
    for (loss, expected) in column("path_loss_db").into_iter().zip([81.02, 101.02]) {
        assert_near(loss, expected, 0.03);
    }
}

#[test]
fn ridges_cut_a_route_off_where_flat_ground_would_not() {
    let mut plan = example("crossing");
    let progress = Progress::default();
    let report = |plan: &Plan| touch(&network(plan, &example_terrain()), None, &context(1, &progress)).unwrap();
    let over_ridges = report(&plan);
    assert!(
        over_ridges.stretches.iter().any(|stretch| stretch.touch == Touch::None) && over_ridges.share_in_touch > 0.2
    );
    plan.set("links.model", "free-space").unwrap();
    assert_eq!(report(&plan).share_in_touch, 1.0);
}

#[test]
fn a_repeater_that_does_not_reach_the_mesh_keeps_nobody_in_touch() {
    // The walk starts beside two linked repeaters, and ends 11 km north beside a lone one.
    let folder = Folder::new();
    folder.write(
        "p.ron",
        r#"(version: 2, links: (model: "fixed-range", fixed_range_km: 2), nodes: [
            (id: 1, name: "A", role: "repeater", position: (50.0, 10.0)),
            (id: 2, name: "B", role: "repeater", position: (49.99, 10.0)),
            (id: 3, name: "Lone", role: "repeater", position: (50.1, 10.0)),
            (id: 4, name: "Walker", role: "companion", position: (50.0, 10.0)),
        ], tracks: [(node: 4, points: [(0, 50.0, 10.0, 0), (600, 50.1, 10.0, 0)])])"#,
    );
    let report = folder.result("touch p.ron");
    assert_near(report["share_in_touch"].as_f64().unwrap(), 2.0 / 11.12, 0.01);
    assert_eq!(report["repeaters_apart"][0]["name"], "Lone");
}
