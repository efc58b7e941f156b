//! Map layers, against single paths and against companions that are really there.

use std::io::Read;
use std::sync::Arc;

use rayon::prelude::*;
use ridgehop::geo::{Area, Projection, Raster};
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::NodeIndex;
use ridgehop::plan::{Group, Key as _, Node, NodeId, NodeKey, Plan, TrafficKey, Value};
use ridgehop::progress::Progress;
use ridgehop::sim::{DisabledMechanisms, MessageKind, Scenario, Tally, simulator};
use ridgehop::study::coverage::{Coverage, Layer, LayerMap, Request, Servers, Subject};
use ridgehop::study::operator::path::{Site, path};
use ridgehop::study::operator::reach::reach;
use ridgehop::terrain::Terrain;
use ridgehop::units::Units;

use crate::support::{Folder, Mesh, assert_near, example, example_terrain, network};

pub const RIDGES: Area = Area { south: 36.45, west: -84.41, north: 36.73, east: -84.08 };
/// 22 by 14 km round 50° N, 10° E.
const PLAIN: Area = Area { south: 49.9, west: 9.9, north: 50.1, east: 10.1 };

pub fn request(layer: Layer, area: Area, side: usize) -> Request {
    Request {
        layer,
        servers: Servers::All,
        sender: None,
        raster: Raster::new(area, Projection::Geographic, side, side),
        messages: 400,
        seed: 2,
    }
}

pub fn draw(
    coverage: &mut Coverage,
    [plan, baseline]: [Option<&Plan>; 2],
    terrain: &Terrain,
    request: &Request,
) -> LayerMap {
    let subject = |plan| Subject::new(network(plan, terrain), request.layer, &Progress::default()).unwrap();
    coverage.map(&subject(plan.unwrap()), baseline.map(subject).as_ref(), request, &Progress::default()).unwrap()
}

pub fn map(plan: &Plan, terrain: &Terrain, request: &Request) -> LayerMap {
    draw(&mut Coverage::uncached(), [Some(plan), None], terrain, request)
}

/// Some cells that are known, and that `keeps`.
pub fn random_cells(map: &LayerMap, count: usize, keeps: impl Fn(f32) -> bool) -> Vec<usize> {
    let cells = (0..).map(|draw| Key::for_trial(8, draw).below(map.values.len() as u64) as usize);
    cells.filter(|&cell| map.values[cell].is_finite() && keeps(map.values[cell])).take(count).collect()
}

/// The median and the 95th percentile of how far one site's margin layer is from exact paths.
pub fn sweep_errors(plan: &Plan, terrain: &Terrain, request: &Request, site: NodeId, samples: usize) -> [f64; 2] {
    let map = map(plan, terrain, &Request { servers: Servers::Only([site].into()), ..request.clone() });
    let site = Site::of_node(plan, plan.node(site).unwrap()).unwrap();
    let error = |cell: usize| {
        let handheld = Site::at(plan, "", Role::Companion, map.raster.centre_of(cell));
        (path(plan, terrain, [&site, &handheld]).forward.unwrap().margin_db.0 - f64::from(map.values[cell])).abs()
    };
    let mut errors: Vec<f64> = random_cells(&map, samples, |_| true).into_iter().map(error).collect();
    errors.sort_by(f64::total_cmp);
    [errors[samples / 2], errors[samples * 95 / 100]]
}

/// The mean error, in points, of a delivery layer against a companion placed at each of 50 spots.
/// It meets the traffic of the layer's own trials. Half are anywhere, and half where the layer is neither empty nor at its best.
pub fn delivery_error(plan: &Plan, terrain: &Terrain, request: &Request, trials: u64) -> f64 {
    let map = map(plan, terrain, request);
    let progress = Progress::default();
    let best = map.values.iter().copied().fold(0.0, f32::max);
    let spots =
        [&random_cells(&map, 25, |_| true), &random_cells(&map, 50, |value| value > 5.0 && value < 0.9 * best)[25..]]
            .concat();
    let base = network(plan, terrain);
    let error = |cell: usize| {
        let mut plan = plan.clone();
        let id = plan.add_node(Node::new("Spot", Role::Companion, Some(map.raster.centre_of(cell))));
        // In a group of nobody, it leaves the traffic as it was.
        let mut silent = Group { name: "Silent".into(), members: vec![id], ..Group::default() };
        silent.traffic.set(TrafficKey::People, Value::Number(0.0)).unwrap();
        plan.groups.push(silent);
        let spot = plan.nodes().len() - 1;
        let network = ridgehop::network::Network::update(Some(&base), Arc::new(plan), terrain, &progress).unwrap();
        let scenario = Scenario::new(&network, DisabledMechanisms::default(), &progress).unwrap();
        let mut simulator = simulator(&scenario, Tally::new(&scenario), &progress);
        let mut read = 0;
        let mut meant = 0;
        for trial in (0..trials).map(|trial| Key::for_trial(request.seed, trial)) {
            let own = scenario.typical_message(
                NodeIndex::new(spot),
                scenario.span.start()
                    + ridgehop::units::Time(
                        trial
                            .to(ridgehop::keyed::Purpose::Probe)
                            .to(ridgehop::keyed::Purpose::Timing)
                            .below(scenario.span.duration.0),
                    ),
                trial.with(1),
            );
            let speaks = request.layer == Layer::DeliveryFrom;
            simulator
                .run_adjusted(trial, &mut |messages| {
                    if speaks {
                        messages.retain(|other| other.at.0.abs_diff(own.at.0) < 40_000_000_000);
                        messages.insert(messages.partition_point(|other| other.at < own.at), own);
                    }
                })
                .unwrap();
            let tally = simulator.recorder();
            for (index, message) in tally
                .messages()
                .iter()
                .enumerate()
                .filter(|(_, message)| message.measured && message.kind == MessageKind::Channel)
            {
                let readers = if !speaks {
                    spot..spot + 1
                } else if *message == own {
                    0..spot
                } else {
                    0..0
                };
                meant += readers.len();
                read += readers.filter(|&node| tally.has_read(index, node)).count();
            }
        }
        (100.0 * read as f64 / meant as f64 - f64::from(map.values[cell])).abs()
    };
    spots.par_iter().map(|&cell| error(cell)).sum::<f64>() / spots.len() as f64
}

#[test]
fn the_sweep_agrees_with_exact_paths_under_every_kind_of_model() {
    for (model, limits) in [("delta-bullington", [0.1, 1.5]), ("itm", [0.5, 5.0]), ("hata-urban", [0.01, 0.01])] {
        let mut plan = example("cumberland-ridges");
        plan.set("links.model", model).unwrap();
        plan.change_node(NodeId(2), |node| node.settings.set(NodeKey::Antenna, Value::Choice(1)).unwrap());
        let [median, p95] =
            sweep_errors(&plan, &example_terrain(), &request(Layer::Margin, RIDGES, 400), NodeId(2), 300);
        assert!(median <= limits[0] && p95 <= limits[1], "{model}: {median}, {p95}");
    }
}

#[test]
fn one_path_has_one_margin_as_link_profile_handheld_and_cell() {
    let mut plan = example("first-repeater");
    let terrain = example_terrain();
    let [mast, valley] = [1, 2].map(|id| Site::of_node(&plan, plan.node(NodeId(id)).unwrap()).unwrap());
    let expected = path(&plan, &terrain, [&mast, &valley]).forward.unwrap().margin_db.0;
    assert_near(network(&plan, &terrain).signal(0, 1).unwrap().margin_db.into(), expected, 0.001);
    plan.remove_nodes(&[NodeId(2), NodeId(3)].into());
    assert_near(reach(&network(&plan, &terrain), &valley).nodes[0].hears_margin_db, expected, 0.01);
    let zoomed_in = request(Layer::Margin, Area::at(valley.position).grown(ridgehop::units::Metres(300.0)), 31);
    assert_near(map(&plan, &terrain, &zoomed_in).values[31 * 31 / 2].into(), expected, 0.5);
}

#[test]
fn the_lowest_mast_is_the_first_that_links_both_ways() {
    let plan = example("first-repeater");
    let terrain = example_terrain();
    let [mut mast, valley] = [1, 2].map(|id| Site::of_node(&plan, plan.node(NodeId(id)).unwrap()).unwrap());
    mast.settings.tx_power_dbm.0 -= 16.0;
    let before = path(&plan, &terrain, [&mast, &valley]);
    let lowest = before.masts.as_ref().unwrap()[1].lowest_m.unwrap();
    let summary = before.summary(Units::Metric);
    assert!(summary.contains("one way only") && summary.contains(&format!("{lowest} m at East valley")), "{summary}");
    let chance_at = |metres: u32| {
        let mut raised = valley.clone();
        raised.settings.height_m.0 = metres.into();
        path(&plan, &terrain, [&mast, &raised]).forward.unwrap().chance
    };
    assert!(chance_at(lowest) >= 0.9 && chance_at(lowest - 1) < 0.9);
}

#[test]
fn both_delivery_layers_match_real_companions_under_heavy_load() {
    let mut plan = example("cumberland-ridges");
    for (key, value) in [("traffic.channel_per_hour", "30"), ("duration_s", "120")] {
        plan.set(key, value).unwrap();
    }
    for (layer, trials) in [(Layer::Delivery, 40), (Layer::DeliveryFrom, 400)] {
        let error = delivery_error(
            &plan,
            &example_terrain(),
            &Request { messages: 1200, ..request(layer, RIDGES, 200) },
            trials,
        );
        assert!(error < 5.0, "{layer:?}: {error}");
    }
}

/// Discs of 3 km radius round R1 and the planned R2, whose centres are 2 km apart.
fn discs() -> Mesh {
    let mut mesh = Mesh::new()
        .set("links.source=terrain links.model=fixed-range links.fixed_range_km=3")
        .node("R1", "at=50,10 regions=west")
        .node("R2", "at=50,10.02798");
    mesh.plan.change_node(NodeId(2), |node| node.planned = true);
    mesh
}

#[test]
fn signal_layers_measure_known_shapes() {
    // A disc has 28.27 km², and these two share 16.50.
    let areas = |mesh: Mesh, layer, servers| {
        map(&mesh.plan, &Terrain::default(), &Request { servers, ..request(layer, PLAIN, 500) }).areas()
    };
    let all = areas(discs(), Layer::Margin, Servers::All);
    assert_near(all.counted_km2, 40.05, 0.2);
    assert_near(all.planned_only_km2, 11.78, 0.2);
    assert_near(areas(discs(), Layer::Servers, Servers::All).counted_km2, 16.50, 0.2);
    for servers in
        [Servers::Existing, Servers::Planned, Servers::Region("west".into()), Servers::Only([NodeId(2)].into())]
    {
        assert_near(areas(discs(), Layer::BestServer, servers).counted_km2, 28.27, 0.2);
    }
    // Deafened, R2 is heard but does not hear.
    assert_near(areas(discs().node("R2", "noise_floor_dbm=-60"), Layer::TwoWay, Servers::All).counted_km2, 28.27, 0.2);
    let best =
        map(&discs().node("R2", "gain_dbi=6").plan, &Terrain::default(), &request(Layer::BestServer, PLAIN, 100));
    assert_eq!(
        ["50,9.97", "50,10.01", "50.09,10"].map(|point| best.describe(point.parse().unwrap()).unwrap()),
        ["R1", "R2", "no repeater"]
    );
}

#[test]
fn a_difference_shows_gains_and_losses_and_is_zero_between_equal_plans() {
    let before = discs().node("R2", "repeat=off").plan;
    let after = discs().node("R1", "repeat=off").plan;
    let areas = draw(
        &mut Coverage::default(),
        [Some(&after), Some(&before)],
        &Terrain::default(),
        &request(Layer::Servers, PLAIN, 500),
    )
    .areas();
    assert_near(areas.counted_km2, 11.78, 0.2);
    assert_near(areas.lower_km2.unwrap(), 11.78, 0.2);
    let plan = example("cumberland-ridges");
    let same = draw(
        &mut Coverage::default(),
        [Some(&plan), Some(&plan)],
        &example_terrain(),
        &Request { messages: 30, ..request(Layer::Delivery, RIDGES, 30) },
    );
    assert!(same.values.iter().all(|&value| value == 0.0));
}

#[test]
fn busy_time_is_the_airtime_in_earshot_and_a_sender_can_be_chosen() {
    // A is out of everyone's reach, and sends a 509 ms frame every 4 s.
    let mesh = (0..150)
        .fold(discs().node("A", "at=49.93,9.95"), |mesh, number| mesh.sends("A", 4000 * number + 37 * (number % 50)));
    let value = |request: Request, point: &str| {
        let map = map(&mesh.plan, &Terrain::default(), &request);
        f64::from(map.values[map.raster.cell_at(point.parse().unwrap()).unwrap()])
    };
    assert_near(value(request(Layer::Busy, PLAIN, 20), "49.93,9.95"), 12.7, 1.5);
    assert_eq!(value(request(Layer::Busy, PLAIN, 20), "50,10"), 0.0);
    let from = |sender| Request { sender, ..request(Layer::Delivery, PLAIN, 20) };
    assert_eq!([value(from(None), "49.93,9.95"), value(from(None), "50,10")], [100.0, 0.0]);
    assert_eq!([value(from(Some(NodeId(1))), "49.93,9.95"), value(from(Some(NodeId(1))), "50,10.06")], [0.0, 100.0]);
}

#[test]
fn ground_without_terrain_is_unknown_and_kept_footprints_follow_edits() {
    let mut plan = example("cumberland-ridges");
    let terrain = example_terrain();
    let mut coverage = Coverage::default();
    let wide = request(Layer::Margin, Area { east: -83.75, ..RIDGES }, 60);
    let areas = draw(&mut coverage, [Some(&plan), None], &terrain, &wide).areas();
    assert_near(areas.unknown_km2 / areas.total_km2, 0.5, 0.02);
    for (key, value) in [("height_m", "40"), ("antenna", "sector"), ("azimuth_deg", "90"), ("tx_power_dbm", "10")] {
        let key = NodeKey::parse(key).unwrap();
        plan.change_node(NodeId(3), |node| node.settings.set(key, key.spec().parse(value).unwrap()).unwrap());
        let bits = |map: LayerMap| map.values.into_iter().map(f32::to_bits).collect::<Vec<_>>();
        assert!(
            bits(draw(&mut coverage, [Some(&plan), None], &terrain, &wide)) == bits(map(&plan, &terrain, &wide)),
            "{key:?}"
        );
    }
}

#[test]
fn each_export_puts_the_layer_in_its_place() {
    let folder = Folder::new();
    discs().plan.save(&folder.path("discs.ron")).unwrap();
    let export = |file: &str| {
        folder.result(&format!("coverage discs.ron -o {file} --size 200 --bounds 49.9,9.9,50.1,10.2 --existing"))
    };

    assert_near(export("disc.png")["areas"]["counted_km2"].as_f64().unwrap(), 28.27, 0.4);
    let picture = image::open(folder.path("disc.png")).unwrap().into_rgba8();
    assert_eq!((picture.dimensions(), picture[(66, 100)][3], picture[(133, 100)][3]), ((200, 200), 255, 0));

    export("disc.geojson");
    let contours: serde_json::Value = serde_json::from_str(&folder.read("disc.geojson")).unwrap();
    let edge = contours["features"][0]["geometry"]["coordinates"][0].as_array().unwrap();
    let radius = |point: &serde_json::Value| {
        f64::hypot((point[0].as_f64().unwrap() - 10.0) * 71.47, (point[1].as_f64().unwrap() - 50.0) * 111.19)
    };
    assert!(edge.len() > 100 && edge.iter().all(|point| (radius(point) - 3.0).abs() < 0.13));

    export("disc.kmz");
    let mut archive = zip::ZipArchive::new(std::fs::File::open(folder.path("disc.kmz")).unwrap()).unwrap();
    let mut document = String::new();
    archive.by_name("doc.kml").unwrap().read_to_string(&mut document).unwrap();
    assert!(
        document.contains("<north>50.1</north><south>49.9</south><east>10.2</east><west>9.9</west>")
            && archive.by_name("layer.png").is_ok()
    );

    assert!(folder.refusal("coverage discs.ron -o disc.jpg").contains(".png"));
    assert!(
        folder.refusal("coverage discs.ron -o disc.png --layer two-way --baseline discs.ron").contains("categories")
    );
}
