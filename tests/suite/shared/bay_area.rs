//! A real mesh on real terrain.

use std::process::Command;
use std::sync::Arc;

use ridgehop::geo::{Area, LatLon};
use ridgehop::http::Client;
use ridgehop::import::{Filter, Import};
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::Network;
use ridgehop::plan::{Node, Plan};
use ridgehop::progress::Progress;
use ridgehop::sim::DisabledMechanisms;
use ridgehop::study::coverage::{Layer, Request};
use ridgehop::terrain::{Cover, DEFAULT_TILE_URL, Library, Terrain, TileSet, terrarium_height};
use ridgehop::units::Db;

use super::shared;
use crate::coverage::{delivery_error, request, sweep_errors};
use crate::scouting;
use crate::support::{Folder, assert_near, network, report};

const BAY_AREA: Area = Area { south: 36.1, west: -122.9, north: 38.9, east: -121.1 };
const LAND_COVER: &str = "data/land-cover/bay-area.tif";
const DIABLO: LatLon = LatLon { lat: 37.8817, lon: -121.9142 };
const ROUND_DIABLO: Area = Area { south: 37.432_04, west: -122.483_909, north: 38.331_36, east: -121.344_491 };

pub fn terrain_of(paths: &[&str], area: Area) -> Terrain {
    let mut library = Library::new(Arc::new(Client::new(None, true)), DEFAULT_TILE_URL);
    for path in paths {
        library.add_path(&shared(path)).unwrap();
    }
    library.read_files(&TileSet::area(&area).unwrap()).unwrap();
    library.terrain()
}

pub fn terrain() -> Terrain {
    terrain_of(&["data/terrain"], BAY_AREA)
}

pub fn mesh(tables: &[&str]) -> Plan {
    let paths: Vec<_> = tables.iter().map(|table| shared(&format!("data/bay-area/{table}.csv"))).collect();
    let (mut plan, _) = Import::read(&paths).unwrap().try_on(&Plan::default(), &Filter::default()).unwrap();
    plan.set("radio.preset", "us").unwrap();
    plan
}

#[test]
#[ignore = "needs the reference data"]
fn real_elevation_files_give_their_published_heights() {
    let (terrain, height) =
        (terrain(), |terrain: &Terrain, lat, lon| terrain.height_at(LatLon { lat, lon }).unwrap().0);
    assert_near(height(&terrain, 37.881_667, -121.914_167), 1159.0, 0.1);
    assert_near(height(&terrain, 37.923_333, -122.596_667), 772.0, 0.1);
    // Row 300, column 250 of the GeoTIFF, which is finer than the .hgt under it.
    assert_near(height(&terrain, 37.84 - 300.5 * 0.000_28, -122.522 + 250.5 * 0.000_28), 248.3775, 0.15);
    let canyon = ridgehop::geo::TileId { zoom: 11, x: 385, y: 803 };
    let centre = canyon.raster().centre_of(128 * 256 + 128);
    assert_near(
        height(&terrain_of(&["data/terrain/terrarium"], canyon.area()), centre.lat, centre.lon),
        1179.039,
        0.15,
    );
    assert_eq!(terrarium_height([135, 4, 32]), 1796.125);
}

#[test]
#[ignore = "needs the reference data"]
fn the_mesh_imports_links_simulates_and_maps_on_the_command_line() {
    let folder = Folder::new();
    let terrain = format!("--terrain {}", shared("data/terrain").display());
    assert_eq!(
        folder.result(&format!(
            "import {} -o bay.ron --set radio.preset=us",
            shared("data/bay-area/nodes.csv").display()
        ))["nodes_added"],
        207
    );
    let links = folder.result(&format!("links bay.ron {terrain}"));
    assert!(
        links["links"].as_array().unwrap().len() > 2000
            && links["nodes_without_terrain"].as_array().unwrap().len() == 7
    );
    let [one, two] =
        [1, 2].map(|threads| folder.result(&format!("run bay.ron {terrain} --trials 30 --threads {threads}")));
    assert!(one == two && one["delivery"]["mean"].as_f64().unwrap() > 0.3);
    let areas = &folder
        .result(&format!("coverage bay.ron {terrain} -o bay.png --layer delivery --size 96 --messages 40"))["areas"];
    assert!(areas["counted_km2"].as_f64().unwrap() > 5000.0 && areas["unknown_km2"].as_f64().unwrap() > 5000.0);
}

#[test]
#[ignore = "needs the reference data"]
fn with_land_cover_the_mesh_simulates_and_maps_and_a_roof_gets_a_verdict() {
    let folder = Folder::new();
    let [terrain, cover, nodes] = ["data/terrain", LAND_COVER, "data/bay-area/nodes.csv"].map(shared);
    let ground = format!("--terrain {} --land-cover {}", terrain.display(), cover.display());
    let table = std::fs::read_to_string(nodes).unwrap();
    let (header, rows) = table.split_once('\n').unwrap();
    let mut shuffled: Vec<_> = rows.lines().collect();
    shuffled.sort_by_key(|row| Key::default().with_text(row));
    folder.write("shuffled.csv", format!("{header}\n{}\n", shuffled.join("\n")));
    folder.write("bay.csv", &table);
    let [bay, shuffled] = ["bay", "shuffled"].map(|name| {
        folder.result(&format!("import {name}.csv -o {name}.ron --set radio.preset=us"));
        folder.result(&format!("run {name}.ron {ground}"))["delivery"].take()
    });
    println!("delivery {bay}, and with the rows shuffled {shuffled}");
    let figure = |value: &serde_json::Value| value.as_f64().unwrap();
    assert_near(figure(&bay["mean"]), figure(&shuffled["mean"]), figure(&bay["ci95"]));
    assert!(figure(&bay["range"][1]) - figure(&bay["range"][0]) > 4.0 * figure(&bay["ci95"]));

    // The Bay itself has about 1,000 km².
    let map = folder.result(&format!("coverage bay.ron {ground} -o bay.png --size 128 --bounds 37.4,-122.5,38,-122"));
    assert!((600.0..1200.0).contains(&figure(&map["areas"]["water_km2"])), "{map}");

    let roof = |options: &str| {
        folder.result(&format!("site at bay.ron 37.355,-122.02 --mast 7 --walk 0 --trials 4 {ground} {options}"))
    };
    let [as_found, in_the_open] = ["", "--surroundings open"].map(roof);
    println!("{}", as_found["verdict"]);
    assert!(as_found["verdict"].as_str().unwrap().contains("suburban (from land cover)"));
    let reached = |report: &serde_json::Value| report["spot"]["two_way"].as_array().unwrap().len();
    assert!(reached(&as_found) < reached(&in_the_open));
}

#[test]
#[ignore = "needs the reference data"]
fn a_real_worldcover_tile_tells_town_forest_and_sea_apart() {
    let island = Area { south: 0.0, west: 6.4, north: 0.5, east: 6.9 };
    let terrain = terrain_of(&["data/land-cover/ESA_WorldCover_10m_2021_v200_N00E006_Map.tif"], island);
    // The city of São Tomé, the peak in its national park, and the sea off the city.
    let found =
        [(0.3365, 6.7273), (0.269, 6.542), (0.36, 6.76)].map(|(lat, lon)| terrain.cover().at(LatLon { lat, lon }));
    assert_eq!(found, [Cover::BuiltUp, Cover::Trees, Cover::Water].map(Some));
    assert!(terrain.credits()[0].text.contains("ESA WorldCover"));
}

#[test]
#[ignore = "needs the reference data"]
fn the_defaults_find_most_of_the_links_that_were_observed() {
    let mut plan = mesh(&["nodes", "observed_links"]);
    plan.set("links.source", "terrain").unwrap();
    for sources in [&["data/terrain"][..], &["data/terrain", LAND_COVER]] {
        let network = network(&plan, &terrain_of(sources, BAY_AREA));
        let signals = plan
            .observed_links
            .iter()
            .map(|link| network.signal(network.index_of(link.from).unwrap(), network.index_of(link.to).unwrap()));
        let links = signals.clone().flatten().filter(|signal| signal.is_link()).count();
        let likely = signals.flatten().filter(|signal| network.chance(signal) > 0.5).count();
        let observed = plan.observed_links.len();
        println!(
            "{sources:?}: of {observed} observed links, {likely} are more likely than not and {links} have a margin"
        );
        assert!(likely as f64 >= 0.8 * observed as f64);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn the_sweep_is_close_to_exact_paths() {
    let mut plan = Plan::default();
    for (key, value) in [("radio.frequency_mhz", "868"), ("companion.height_m", "2"), ("links.max_range_km", "50")] {
        plan.set(key, value).unwrap();
    }
    for (name, position) in [("Mount Diablo", DIABLO), ("a valley floor", LatLon { lat: 37.7, lon: -121.9 })] {
        let site = plan.add_node(Node::new(name, Role::Repeater, Some(position)));
        let [median, p95] = sweep_errors(&plan, &terrain(), &request(Layer::Margin, ROUND_DIABLO, 1024), site, 3000);
        println!("sweep from {name}: median {median:.3} dB, p95 {p95:.2} dB");
        assert!(median <= 0.1 && p95 <= 1.5);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn delivery_layers_match_real_companions() {
    // Real companions send, so that one more does not replace assumed handhelds.
    let mut plan = mesh(&["nodes"]);
    let homes: Vec<_> = plan.positions().step_by(10).collect();
    for home in homes {
        _ = plan.add_node(Node::new("Home", Role::Companion, Some(home.moved(45.0, ridgehop::units::Metres(400.0)))))
    }
    for (key, value) in [("traffic.channel_per_hour", "20"), ("duration_s", "300")] {
        plan.set(key, value).unwrap();
    }
    let area = Area { south: 37.2, west: -122.5, north: 37.9, east: -121.7 };
    for (layer, trials) in [(Layer::Delivery, 15), (Layer::DeliveryFrom, 250)] {
        let error = delivery_error(&plan, &terrain(), &Request { messages: 750, ..request(layer, area, 500) }, trials);
        println!("{layer:?}: mean error {error:.1} points");
        assert!(error < 5.0);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn the_signals_too_faint_to_keep_would_not_change_delivery() {
    let plan = Arc::new(mesh(&["nodes"]));
    let terrain = terrain();
    let [usual, complete] = [16.0, f64::INFINITY].map(|depth| {
        let network =
            Arc::new(Network::to_depth(None, Arc::clone(&plan), &terrain, Db(depth), &Progress::default()).unwrap());
        let signals = network.signals().len();
        let delivery = report(network, DisabledMechanisms::default(), 1000).delivery.unwrap().mean;
        println!("{signals} signals down to {depth} dB under the floor: delivery {delivery:.4}");
        delivery
    });
    // A plausible mesh lifts a few of the dropped signals.
    assert_near(usual, complete, 0.004);
}

#[test]
#[ignore = "needs the reference data, and GDAL"]
fn gdal_reads_an_exported_geotiff_in_the_right_place() {
    let folder = Folder::new();
    let terrain = format!("--terrain {}", shared("data/terrain").display());
    folder.write("site.csv", "name,lat,lon\nDiablo,37.8817,-121.9142\n");
    folder.result("import site.csv -o site.ron");
    folder.result(&format!("coverage site.ron {terrain} --layer margin -o site.tif --size 1024 --range-km 50"));
    let gdal = |program: &str, arguments: &[&str]| {
        String::from_utf8(Command::new(program).args(arguments).current_dir(folder.path("")).output().unwrap().stdout)
            .unwrap()
    };
    let info: serde_json::Value = serde_json::from_str(&gdal("gdalinfo", &["-json", "site.tif"])).unwrap();
    let corners = &info["cornerCoordinates"];
    let expected = [ROUND_DIABLO.west, ROUND_DIABLO.north, ROUND_DIABLO.east, ROUND_DIABLO.south];
    for (corner, expected) in
        [&corners["upperLeft"][0], &corners["upperLeft"][1], &corners["lowerRight"][0], &corners["lowerRight"][1]]
            .into_iter()
            .zip(expected)
    {
        assert_near(corner.as_f64().unwrap(), expected, 1e-5);
    }
    assert!(info["coordinateSystem"]["wkt"].as_str().unwrap().contains("4326"));
    // One spot in the open Delta, and one behind the Berkeley hills.
    for (lat, lon) in [("38.05", "-121.55"), ("37.87", "-122.33")] {
        let margin: f64 =
            gdal("gdallocationinfo", &["-valonly", "-wgs84", "site.tif", lon, lat]).trim().parse().unwrap();
        let reached = folder.result(&format!("path Diablo {lat},{lon} --plan site.ron --heights 10,1.5 {terrain}"));
        // The point has a repeater's antenna, 2.5 dB better than a handheld's.
        assert_near(margin, reached["forward"]["margin_db"].as_f64().unwrap() - 2.5, 2.0);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn a_scouted_map_of_the_mesh_is_close_to_the_exact_one() {
    let terrain = terrain_of(&["data/terrain", LAND_COVER], BAY_AREA);
    let area = Area { south: 36.8, west: -122.9, north: 38.2, east: -121.1 };
    let errors = scouting::errors(&mesh(&["nodes"]), &terrain, &request(Layer::Chance, area, 340));
    let mean = errors.iter().sum::<f32>() / errors.len() as f32;
    let far_off = scouting::share_beyond(&errors, 10.0);
    println!("scouted chance: {mean:+.2} points on average, {:.2}% of cells over 10 points off", 100.0 * far_off);
    assert!(mean.abs() < 0.5 && far_off < 0.02);
}
