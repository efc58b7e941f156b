//! Streets from a PMTiles file, which these tests write from the PMTiles and vector tile specifications.

use std::io::Write;

use egui_kittest::kittest::Queryable;
use flate2::write::GzEncoder;
use ridgehop::geo::{LatLon, TileId};
use ridgehop::preferences::BaseMap;
use ridgehop::ui::Command;
use ridgehop::units::Metres;

use super::{Window, prepare};

const ZOOM: u8 = 11;
const HILL: LatLon = LatLon { lat: 36.566, lon: -84.27 };

fn varints(numbers: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut number in numbers.iter().copied() {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    bytes
}

/// A protocol buffer's field of bytes.
fn field(number: u64, bytes: &[u8]) -> Vec<u8> {
    [&varints(&[number << 3 | 2, bytes.len() as u64])[..], bytes].concat()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// One named road, from west to east through the middle of the tile.
fn vector_tile() -> Vec<u8> {
    let move_then_line = varints(&[9, 0, 2 * 2048, 10, 2 * 4096, 0]);
    let feature = [field(2, &[0, 0, 1, 1]), vec![3 << 3, 2], field(4, &move_then_line)].concat();
    let layer = [
        varints(&[15 << 3, 2, 5 << 3, 4096]),
        field(1, b"roads"),
        field(2, &feature),
        field(3, b"kind"),
        field(3, b"name"),
        field(4, &field(1, b"major_road")),
        field(4, &field(1, b"Ridge Road")),
    ];
    field(3, &layer.concat())
}

/// Every tile up to [`ZOOM`] is the same one.
fn archive(layer: &str) -> Vec<u8> {
    let tile = gzip(&vector_tile());
    let tile_count = (4_u64.pow(u32::from(ZOOM) + 1) - 1) / 3;
    let root = gzip(&varints(&[1, 0, tile_count, tile.len() as u64, 1]));
    let metadata = serde_json::json!({
        "attribution": "<a href=\"https://example.org\">&copy; Test roads</a>",
        "vector_layers": [{ "id": layer }],
    });
    let sections = [root, gzip(metadata.to_string().as_bytes()), Vec::new(), tile];
    let mut header = b"PMTiles\x03".to_vec();
    let mut start = 127;
    for length in sections.iter().map(|section| section.len() as u64) {
        header.extend([start, length].map(u64::to_le_bytes).concat());
        start += length;
    }
    header.extend([tile_count, 1, 1].map(u64::to_le_bytes).concat());
    header.extend([1, 2, 2, 1, 0, ZOOM]);
    header.resize(127, 0);
    [header, sections.concat()].concat()
}

#[test]
fn a_dropped_street_file_names_its_road_in_place_even_past_its_last_zoom() {
    let folder = prepare("cumberland-ridges");
    let mut window = Window::paused(&folder);
    window.drop_files(&[folder.write("roads.pmtiles", archive("roads"))]);
    window.wait_for("© Test roads");
    assert_eq!(window.state().preferences.base_map, BaseMap::File);
    let middle = TileId::at(HILL, ZOOM).area().centre();
    window.look_at(middle, Metres(1000.0));
    window.wait_until(|window| window.state().map_view.is_some_and(|(view, _)| view.north - view.south < 0.05));
    let road = window.poll("the road's name", |window| {
        window.map_texts().into_iter().find(|(text, _)| text == "Ridge Road").map(|(_, rect)| rect.center())
    });
    let (view, [width, height]) = window.state().map_view.unwrap();
    let across = (middle.lon - view.west) / (view.east - view.west) * width as f64;
    let down = (view.north - middle.lat) / (view.north - view.south) * height as f64;
    let expected = window.harness.get_by_label("Map").rect().min + egui::vec2(across as f32, down as f32);
    assert!(road.distance(expected) < 6.0, "{road:?} {expected:?}");
}

#[test]
fn a_bad_street_file_is_refused_by_name_and_changes_nothing() {
    let good = archive("roads");
    let with = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    let cases = [
        ("text", b"not a map".to_vec(), "it is not a PMTiles file of version 3"),
        ("half", good[..good.len() - 9].to_vec(), "it is cut short"),
        ("stub", good[..40].to_vec(), "it is cut short"),
        ("root", with(127, 0), "it is damaged"),
        ("brotli", with(98, 3), "its compression is not supported"),
        ("webp", with(99, 4), "its tiles are not vector tiles, PNG or JPEG"),
        ("parcels", archive("parcels"), "it has no roads"),
    ];
    let folder = prepare("cumberland-ridges");
    let mut window = Window::paused(&folder);
    for (name, bytes, cause) in cases {
        window.drop_files(&[folder.write(&format!("{name}.pmtiles"), bytes)]);
        window.wait_for(&format!("{name}.pmtiles: {cause}"));
    }
    assert_eq!(window.state().preferences.street_file, None);
}

#[test]
fn a_street_file_chosen_in_the_preferences_waits_for_ok_and_is_missed_when_it_goes() {
    let folder = prepare("cumberland-ridges");
    let file = folder.write("roads.pmtiles", archive("roads"));
    let mut window = Window::paused(&folder);
    window.app_mut().request(Command::Preferences);
    window.click("My street file");
    window.click("Choose a PMTiles file…");
    window.give_path(&file);
    window.wait_for("roads.pmtiles");
    assert_eq!(window.state().preferences.street_file, None);
    window.click("OK");
    window.wait_for("© Test roads");
    std::fs::remove_file(&file).unwrap();
    window.app_mut().request(Command::RetryDownloads);
    window.wait_for("The streets cannot be shown.");
}
