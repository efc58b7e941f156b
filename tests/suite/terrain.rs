//! Elevation from files and from a tile server, through the real program.

use std::io::{Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use ridgehop::geo::LatLon;
use ridgehop::http::{Cache, Client, FetchError, Keep};
use serde_json::Value;
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::support::{Folder, Reply, Server, assert_near, png, terrarium_tile};

/// 7.5 km across a plain at 100 m, with a ridge 300 m higher halfway.
const ACROSS_THE_RIDGE: &str = "path 47.5,8.2 47.5,8.3 --heights 30,30";

fn ridge(point: LatLon) -> i32 {
    if (point.lon - 8.25).abs() < 0.003 { 400 } else { 100 }
}

fn hgt(height: impl Fn(usize, usize) -> i16) -> Vec<u8> {
    (0..1201 * 1201).flat_map(|post| height(post / 1201, post % 1201).to_be_bytes()).collect()
}

/// The height that `check` gives for a node at `position`.
pub fn ground(folder: &Folder, terrain: &str, position: &str) -> Value {
    folder.write(
        "spot.ron",
        format!("(version: 1, nodes: [(id: 1, name: \"A\", role: \"repeater\", position: ({position}))])"),
    );
    folder.result(&format!("check spot.ron {terrain}"))["nodes"][0]["ground_m"].take()
}

#[test]
fn an_hgt_file_is_placed_by_its_name_in_every_hemisphere_and_read_plain_gzipped_or_zipped() {
    let folder = Folder::new();
    let sloping = hgt(|row, column| (2 * row + column) as i16);
    folder.write("N47E008.hgt", &sloping);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&sloping).unwrap();
    folder.write("s34w071.HGT.gz", gzip.finish().unwrap());
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file(
            "K60/S17E179.hgt",
            zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
    archive.write_all(&sloping).unwrap();
    folder.write("pacific.zip", archive.finish().unwrap().into_inner());
    // A quarter of the way down and half of the way across: row 300, column 600.
    for position in ["47.75, 8.5", "-33.25, -70.5", "-16.25, 179.5"] {
        assert_eq!(ground(&folder, "--terrain .", position), 1200.0, "{position}");
    }
    assert_eq!(ground(&folder, "--terrain .", "46.9, 8.5"), Value::Null);
    assert_near(
        folder.result("path -33.25,-70.5 -33.26,-70.5 --terrain .")["obstruction"]["ground_m"].as_f64().unwrap(),
        1212.0,
        12.0,
    );
}

#[test]
fn a_small_void_is_filled_and_a_large_one_is_missing() {
    let folder = Folder::new();
    folder.write(
        "N47E008.hgt",
        hgt(|row, column| if (row, column) == (600, 600) || (row < 100 && column < 100) { i16::MIN } else { 250 }),
    );
    assert_eq!(
        [
            ground(&folder, "--terrain N47E008.hgt", "47.5, 8.5"),
            ground(&folder, "--terrain N47E008.hgt", "47.97, 8.03")
        ],
        [250.0.into(), Value::Null]
    );
}

#[test]
fn a_broken_elevation_file_is_named() {
    let folder = Folder::new();
    folder.write("N47E008.hgt", [0; 1000]);
    folder.write("hills.hgt", [0; 1000]);
    folder.write("photo.tif", "not a picture");
    for (file, cause) in [("N47E008.hgt", "cut short"), ("hills.hgt", "N37W122"), ("photo.tif", ""), ("nowhere", "")] {
        let message = folder.refusal(&format!("{ACROSS_THE_RIDGE} --terrain {file}"));
        assert!(message.contains(file) && message.contains(cause), "{message}");
    }
}

pub fn geotiff(model: u16, raster_type: u16, side: u32) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut tiff = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = tiff.new_image::<colortype::Gray32Float>(side, side).unwrap();
    image.rows_per_strip(7).unwrap();
    image.encoder().write_tag(Tag::ModelPixelScaleTag, &[0.0002, 0.0002, 0.0][..]).unwrap();
    image.encoder().write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 8.5, 47.5, 0.0][..]).unwrap();
    image
        .encoder()
        .write_tag(Tag::GeoKeyDirectoryTag, &[1, 1, 0, 2, 1024, 0, 1, model, 1025, 0, 1, raster_type][..])
        .unwrap();
    image.encoder().write_tag(Tag::GdalNodata, "-99").unwrap();
    image
        .write_data(
            &(0..side * side)
                .map(|cell| if cell / 100 > 70 { -99.0 } else { 10.0 * (cell % 100) as f32 })
                .collect::<Vec<_>>(),
        )
        .unwrap();
    bytes.into_inner()
}

#[test]
fn a_finer_geotiff_wins_where_it_has_data_whether_its_pixels_are_areas_or_points() {
    let folder = Folder::new();
    folder.write("N47E008.hgt", hgt(|_, _| 250));
    for (raster_type, expected) in [(1, 495.0), (2, 500.0)] {
        folder.write("fine.tif", geotiff(2, raster_type, 100));
        assert_near(ground(&folder, "--terrain .", "47.495, 8.51").as_f64().unwrap(), expected, 0.05);
    }
    assert_eq!(ground(&folder, "--terrain .", "47.482, 8.51"), 250.0);
    folder.write("fine.tif", geotiff(1, 1, 100));
    assert!(folder.refusal(&format!("{ACROSS_THE_RIDGE} --terrain fine.tif")).contains("gdalwarp"));
}

#[test]
fn tiles_are_fetched_once_and_then_serve_offline() {
    let folder = Folder::new();
    let server = Server::start(|url| Reply::new(200, terrarium_tile(url, ridge)));
    let command = format!("{ACROSS_THE_RIDGE} --terrain-url {}", server.tile_url());
    assert_eq!(folder.result(&format!("{command} --offline"))["terrain_missing"], true);
    assert!(server.requests().is_empty());

    let online = folder.result(&command);
    assert_eq!((&online["line_of_sight"], &online["obstruction"]["ground_m"]), (&false.into(), &400.0.into()));
    let requests = server.requests();
    assert!(
        (1..=4).contains(&requests.len())
            && requests.iter().all(|request| request.starts_with("/11/") && request.contains("user-agent: ridgehop/"))
    );
    assert_eq!([folder.result(&command), folder.result(&format!("{command} --offline"))], [online.clone(), online]);
    assert_eq!(server.requests().len(), requests.len());
}

#[test]
fn a_failed_tile_is_missing_never_clear_and_is_not_cached() {
    let faults: [fn(&str) -> Reply; 5] = [
        |_| Reply::new(500, "oops"),
        |url| Reply::new(200, &terrarium_tile(url, ridge)[..400]),
        |url| Reply::new(403, terrarium_tile(url, |_| 0)),
        |_| Reply::new(200, "<html>Sign in</html>"),
        |_| Reply::new(200, png(|_, _| [240; 3])),
    ];
    for fault in faults {
        let is_mended = Arc::new(AtomicUsize::new(0));
        let seen = Arc::clone(&is_mended);
        let folder = Folder::new();
        let server = Server::start(move |url| {
            if seen.load(SeqCst) == 0 { fault(url) } else { Reply::new(200, terrarium_tile(url, ridge)) }
        });
        let command = format!("{ACROSS_THE_RIDGE} --json --terrain-url {}", server.tile_url());
        let ran = folder.run(&command);
        let result = &ran.json()["result"];
        assert!(
            result["line_of_sight"].is_null() && result["loss_db"].is_null() && ran.stderr.contains("terrain missing"),
            "{}",
            ran.stderr
        );
        assert!(!folder.path("home/cache").exists());
        is_mended.store(1, SeqCst);
        assert_eq!(folder.run(&command).json()["result"]["line_of_sight"], false);
    }
}

#[test]
fn a_download_tells_its_size_and_resumes_with_what_is_left() {
    let budget = Arc::new(AtomicUsize::new(4));
    let left = Arc::clone(&budget);
    let answer = move |url: &str| match left.try_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
        Ok(_) => Reply::new(200, terrarium_tile(url, |_| 5)),
        Err(_) => Reply::new(403, ""),
    };
    let folder = Folder::new();
    let server = Server::start(answer);
    // Columns 1069 to 1071 and rows 715 to 717 of zoom 11.
    let command = format!("download --bounds 47.35,8.0,47.6,8.4 --terrain-url {}", server.tile_url());
    let tiles_left = || folder.result(&format!("{command} --dry-run"))["tiles"].as_u64().unwrap();
    assert_eq!((tiles_left(), server.requests().len()), (9, 0));
    assert_eq!((folder.run(&command).code, tiles_left()), (1, 5));
    budget.store(100, SeqCst);
    assert_eq!((folder.run(&command).code, tiles_left(), budget.load(SeqCst)), (0, 0, 95));
    assert!(folder.refusal("download --bounds 0,0,60,80").contains("choose a smaller"));
}

fn text(bytes: &[u8]) -> Result<String, String> {
    Ok(String::from_utf8_lossy(bytes).into_owned())
}

#[test]
fn a_passing_fault_is_retried_and_a_stale_reply_is_revalidated() {
    let count = AtomicUsize::new(0);
    let server = Server::start(move |_| match count.fetch_add(1, SeqCst) {
        0 => Reply::new(503, ""),
        1 => Reply {
            headers: vec![("Cache-Control", "public, max-age=0"), ("ETag", "\"v1\"")],
            ..Reply::new(200, "map")
        },
        _ => Reply::new(304, ""),
    });
    let folder = Folder::new();
    let client = Client::new(Some(Cache { folder: folder.path("cache"), cap: 1 << 20 }), false);
    for _ in 0..3 {
        assert_eq!(client.get(&server.url("/tile"), Keep::AsHeadersSay, text), Ok("map".into()));
    }
    // The 304 gave no lifetime, so the copy is now good for a week.
    let requests = server.requests();
    assert!(
        requests.len() == 3 && requests[2].contains("if-none-match: \"v1\"") && !requests.concat().contains("no-cache")
    );
}

#[test]
fn the_cache_drops_its_oldest_replies_at_the_cap_and_an_oversized_reply_is_refused() {
    let folder = Folder::new();
    let server = Server::start(|url| Reply::new(200, vec![b'x'; if url == "/huge" { 9 << 20 } else { 10_000 }]));
    let client = Client::new(Some(Cache { folder: folder.path("cache"), cap: 50_000 }), false);
    for number in 0..12 {
        client.get(&server.url(&format!("/{number}")), Keep::Forever, text).unwrap();
        // Files written within one tick of the system's clock have no order.
        std::thread::sleep(std::time::Duration::from_millis(12));
    }
    assert_eq!(
        (0..12).filter(|number| client.is_cached(&server.url(&format!("/{number}")))).collect::<Vec<_>>(),
        [8, 9, 10, 11]
    );
    assert!(matches!(client.get(&server.url("/huge"), Keep::Forever, text), Err(FetchError::TooLarge(_))));
}
