//! Land cover from files and from a server, through the real program, over the ground of the built-in example.

use ridgehop::geo::{Area, LatLon};
use serde_json::{Value, json};

use crate::support::{Folder, Reply, Server, assert_near, land_cover_file, terrarium_tile, world_cover_tile};

const AREA: Area = Area { south: 36.35, west: -84.5, north: 36.85, east: -84.0 };
const PLAN: &str = r#"(version: 2, nodes: [
    (id: 1, name: "Wood", role: "repeater", position: (36.60, -84.27)),
    (id: 2, name: "Town", role: "repeater", position: (36.60, -84.23)),
    (id: 3, name: "Roof", role: "repeater", position: (36.61, -84.23), settings: (clutter: "urban")),
])"#;

/// Trees in the west, houses in the east, and a lake in the south.
fn class(point: LatLon) -> u8 {
    match point {
        _ if point.lat < 36.58 => 80,
        _ if point.lon < -84.25 => 10,
        _ => 50,
    }
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("p.ron", PLAN);
    folder
}

fn surroundings(folder: &Folder, options: &str) -> Value {
    let nodes = folder.result(&format!("check p.ron {options}"))["nodes"].take();
    let describe = |node: &Value| format!("{} {}", node["surroundings"]["kind"], node["surroundings"]["basis"]);
    nodes.as_array().unwrap().iter().map(|node| describe(node).replace('"', "")).collect()
}

fn from_land_cover() -> Value {
    json!(["forest land_cover", "suburban land_cover", "urban entered"])
}

fn assumed() -> Value {
    json!(["suburban assumed", "suburban assumed", "urban entered"])
}

/// It answers for terrain too, so that no other server is needed.
fn answer(file: Vec<u8>) -> impl Fn(&str) -> Reply {
    move |url| match url {
        "/N36W087.tif" => Reply::new(200, file.clone()),
        _ if url.ends_with(".png") => Reply::new(200, terrarium_tile(url, |_| 300)),
        _ => Reply::new(404, ""),
    }
}

fn addresses(server: &Server) -> String {
    format!("--terrain-url {} --land-cover-url {}", server.tile_url(), server.url("/{tile}.tif"))
}

fn cover_requests(server: &Server) -> Vec<String> {
    server.requests().into_iter().filter(|request| request.contains(".tif")).collect()
}

#[test]
fn a_file_gives_each_site_its_surroundings_and_an_entered_value_wins() {
    let folder = folder();
    folder.write("cover.tif", land_cover_file(AREA, class));
    assert_eq!(surroundings(&folder, "--land-cover cover.tif"), from_land_cover());
    assert_eq!(surroundings(&folder, "--terrain ."), from_land_cover());
    let loss = |options: &str| {
        let path = folder.result(&format!("path 36.60,-84.27 36.60,-84.23 --heights 6,6 {options}"));
        path["loss_db"].as_f64().unwrap()
    };
    assert_eq!(loss("--land-cover cover.tif"), loss("--surroundings forest,suburban"));
    assert_eq!(loss(""), loss("--surroundings suburban,suburban"));
    assert!(loss("--land-cover cover.tif") > loss("") && loss("") > loss("--surroundings open,open"));
}

#[test]
fn without_land_cover_answers_still_come_and_say_what_they_assumed() {
    let folder = folder();
    assert_eq!(surroundings(&folder, ""), assumed());
    let ran = folder.run("run p.ron --trials 2");
    assert!(ran.code == 0 && ran.stderr.contains("no land cover, so suburban surroundings are assumed"));
    assert!(folder.run("path 36.60,-84.27 36.60,-84.23").stdout.contains("suburban (assumed)"));
}

#[test]
fn a_server_is_read_by_ranges_into_the_cache_which_then_serves_offline() {
    let folder = folder();
    let file = world_cover_tile(36.0, -87.0, AREA, class);
    let server = Server::with_ranges(answer(file));
    assert_eq!(surroundings(&folder, &addresses(&server)), from_land_cover());
    let requests = cover_requests(&server);
    assert!((2..=5).contains(&requests.len()) && requests.iter().all(|request| request.contains("range: bytes=")));
    assert_eq!(surroundings(&folder, &addresses(&server)), from_land_cover());
    assert_eq!(surroundings(&folder, &format!("{} --offline", addresses(&server))), from_land_cover());
    assert_eq!(cover_requests(&server), requests);
}

#[test]
fn a_download_brings_land_cover_for_working_offline() {
    let folder = folder();
    let file = world_cover_tile(36.0, -87.0, AREA, class);
    let server = Server::with_ranges(answer(file));
    let offline = format!("{} --offline", addresses(&server));
    assert_eq!((surroundings(&folder, &offline), server.requests().len()), (assumed(), 0));
    let download = format!("download --bounds 36.55,-84.3,36.65,-84.2 {}", addresses(&server));
    assert!(folder.result(&download)["land_cover_blocks"].as_u64().unwrap() >= 1);
    assert_eq!(folder.result(&download)["land_cover_blocks"], 0);
    assert_eq!(surroundings(&folder, &offline), from_land_cover());
}

#[test]
fn a_server_that_fails_costs_a_warning_and_not_the_answer() {
    let whole_files_only = Server::start(answer(world_cover_tile(36.0, -87.0, AREA, class)));
    let no_geotiff = Server::with_ranges(answer(b"<html>Please sign in</html>".to_vec()));
    for (server, cause) in [(whole_files_only, "does not send parts of a file"), (no_geotiff, "unusable")] {
        let folder = folder();
        let ran = folder.run(&format!("check p.ron {}", addresses(&server)));
        assert!(ran.stderr.contains("land cover could not be fetched") && ran.stderr.contains(cause), "{}", ran.stderr);
        assert_eq!(surroundings(&folder, &addresses(&server)), assumed());
    }
}

#[test]
fn a_file_that_is_cut_short_or_is_a_picture_is_refused_by_name() {
    let folder = folder();
    let whole = land_cover_file(AREA, class);
    folder.write("short.tif", &whole[..whole.len() - 500]);
    folder.write("photo.tif", land_cover_file(AREA, |_| 137));
    assert!(folder.refusal("check p.ron --land-cover short.tif").contains("short.tif"));
    let message = folder.refusal("check p.ron --land-cover photo.tif");
    assert!(message.contains("photo.tif") && message.contains("no class 137"), "{message}");
}

#[test]
fn areas_count_land_alone() {
    let folder = folder();
    folder.write("cover.tif", land_cover_file(AREA, class));
    let coverage = "coverage p.ron -o map.png --bounds 36.56,-84.3,36.64,-84.2 --size 64 --set links.excess_loss_db=-30 \
        --set repeater.height_m=1000";
    let areas = folder.result(&format!("{coverage} --land-cover cover.tif"))["areas"].take();
    // 8.90 km by 8.93 km, of which the lake takes a quarter. From so high, all the rest is reached.
    assert_near(areas["water_km2"].as_f64().unwrap(), 19.9, 0.7);
    assert_near(areas["counted_km2"].as_f64().unwrap(), 59.6, 0.7);
}

#[test]
fn exports_and_reports_credit_the_ground_that_they_show() {
    let folder = folder();
    folder.write("ESA_WorldCover.tif", land_cover_file(AREA, class));
    folder.write("far.csv", "name,lat,lon\nA,47.5,8.2\nB,47.5,8.22\n");
    folder.result("import far.csv -o far.ron");
    let server = Server::start(|url| Reply::new(200, terrarium_tile(url, |_| 300)));
    let sources = [
        ("p.ron --land-cover ESA_WorldCover.tif".to_owned(), "ESA WorldCover project 2021"),
        (format!("far.ron --terrain-url {}", server.tile_url()), "tilezen/joerd"),
    ];
    for (plan, credit) in sources {
        let holds_credit = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(credit);
        for name in ["map.png", "map.tif", "map.geojson", "map.kmz"] {
            folder.result(&format!("coverage {plan} -o {name} --size 16 --range-km 3"));
            let mut bytes = std::fs::read(folder.path(name)).unwrap();
            if name.ends_with("kmz") {
                let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
                bytes = std::io::read_to_string(archive.by_name("doc.kml").unwrap()).unwrap().into_bytes();
            }
            assert!(holds_credit(&bytes), "{name} lacks {credit}");
        }
        folder.result(&format!("report {plan} -o page.html --trials 2 --blur 1"));
        assert!(holds_credit(folder.read("page.html").as_bytes()));
    }
}
