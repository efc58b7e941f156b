//! Every parser, on damaged copies of small samples. What one accepts must also be usable.

use std::io::{Cursor, Read, Write};
use std::sync::Arc;

use ridgehop::geo::LatLon;
use ridgehop::import::{Filter, Import, TrackOptions, read_outline, read_places, read_tracks};
use ridgehop::meshcore::wire::WireFrame;
use ridgehop::plan::{Key, NodeKey, Plan};
use ridgehop::study::research::experiment::{Design, Experiment};
use ridgehop::study::research::sweep::{Sweep, Variation, combinations};
use ridgehop::study::sheet::Report;
use ridgehop::terrain::{ElevationFile, Terrain};
use ridgehop::units::parse_time;
use serde_json::json;

use super::mutation::{fuzz, fuzz_text};
use super::{EVERY_FIELD, import, plan};
use crate::support::air::{advert, key, node};
use crate::support::{Folder, terrarium_tile};
use crate::terrain::geotiff;

const NODES: &str = "id,name,lat,lon,role,mast (ft),power,public_key,last_heard,regions\n\
    1,Ås,50.01,10.5,repeater,30,500 mW,aa1111,2026-03-29 17:35,no\n2,\"Hall, old\",50°2'N,10.25,room,,22,bb1111,46110.7,\n";

fn assert_saves(plan: &Plan) {
    assert_eq!(Plan::from_ron(&plan.to_saved().unwrap(), "saved".as_ref()).as_ref(), Ok(plan));
}

/// Into an empty plan and into one with nodes, whose result must be a plan that can be saved.
fn importer() -> impl FnMut(&[u8]) -> bool {
    let folder = Folder::new();
    let plans = [Plan::default(), import(NODES, &Plan::default()).unwrap()];
    move |bytes| {
        let Ok(found) = Import::read(&[folder.write("f", bytes)]) else { return false };
        let filter = Filter { asked: Some("Ås".into()), ..Filter::default() };
        let outcomes = plans.iter().filter_map(|plan| Some((plan, found.try_on(plan, &filter).ok()?.0)));
        outcomes.inspect(|(_, after)| assert_saves(after)).filter(|(before, after)| *before != after).count() > 0
    }
}

fn exported(ending: &str) -> Vec<u8> {
    let folder = Folder::new();
    let plan = import("from,to,snr\n1,2,-4.5\n", &import(NODES, &Plan::default()).unwrap()).unwrap();
    ridgehop::export::write_mesh(&plan, &folder.path(&format!("f.{ending}")), false, None).unwrap();
    std::fs::read(folder.path(&format!("f.{ending}"))).unwrap()
}

fn advert_hex() -> String {
    format!("1101bb{}00000001{}92c0cdfb0240420f0048696c6c", key("cc"), "00".repeat(64))
}

#[test]
fn plans() {
    fuzz_text(EVERY_FIELD, 150, |text| {
        Plan::from_ron(text, "p".as_ref()).inspect(assert_saves).inspect(|plan| assert_saves(&plan.effective())).is_ok()
    });
}

#[test]
fn frames() {
    for frame in [advert_hex(), "14341200004200aa00bb1122334455".into(), "260130aabbccdd0000000000aa".into()] {
        fuzz(hex::decode(frame).unwrap(), 500, |bytes| {
            (0..=bytes.len()).step_by(7).chain([bytes.len()]).fold(false, |_, length| {
                let Ok(frame) = WireFrame::parse(&bytes[..length]) else { return false };
                assert_eq!(frame.to_bytes(), bytes[..length]);
                !ridgehop::study::research::decode::decode(&frame, &["no".into()]).rows().is_empty()
            })
        });
    }
    fuzz_text("0x11 01:bb aa55", 300, |text| WireFrame::from_hex(text).is_ok());
}

#[test]
fn positions_times_and_settings() {
    for sample in ["37.8817, -121.9142", "N 59°39'36\" E 10°46.8'", "(59,66; 10,78)", "JO59jw12"] {
        fuzz_text(sample, 300, |text| text.parse::<LatLon>().map(|at| LatLon::new(at.lat, at.lon).unwrap()).is_ok());
    }
    for sample in ["2026-03-29T19:35:00+02:00", "3/29/2026 5:35 PM", "46110.732639", "29 Mar 2026"] {
        fuzz_text(sample, 200, |text| parse_time(text).map(|time| assert!(time.as_second() >= 0)).is_ok());
    }
    for sample in ["1,200.5 ft", "500 mW", "1 200,5", "hills, #valley"] {
        fuzz_text(sample, 40, |text| {
            let specs = NodeKey::ALL.iter().map(|key| key.spec());
            let read = specs.filter_map(|spec| Some((spec, spec.parse(text).ok()?)));
            read.inspect(|(spec, value)| assert_eq!(spec.check(value.clone()).as_ref(), Ok(value))).count() > 0
        });
    }
}

#[test]
fn tables_and_console_text() {
    let packets =
        format!("raw_hex,first_seen,observer_id,snr\n{},2026-03-29T10:00:00Z,{},3.5\n", advert_hex(), key("aa"));
    let contacts =
        format!("meshcore://contact/add?name=A%20b&public_key={}&type=2\nmeshcore://{}\n", key("dd"), advert_hex());
    let samples = [
        NODES,
        "from;to;snr;count\n1;2;-4,5;3\n1;2;2;4294967295\n",
        "at_s\tfrom\tto\ttext\tbytes\tregion\n1.5\t1\t2\tHello\t20\tno\n",
        "name,position,snr,rssi\nÅs,JO59jw,-4,-110\n",
        "> neighbors\n-> bb1111:120:-18\ncc1111:5:24\n",
        &packets,
        &contacts,
    ];
    for sample in samples {
        fuzz(sample, 60, importer());
    }
}

#[test]
fn map_files_and_workbooks() {
    for ending in ["kml", "gpx", "geojson", "kmz", "xlsx"] {
        fuzz(exported(ending), 40, importer());
    }
    // Damage to an archive seldom gets past its checksums, so its parts are damaged too.
    let mut archive = zip::ZipArchive::new(Cursor::new(exported("xlsx"))).unwrap();
    for part in ["xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/workbook.xml", "xl/styles.xml"] {
        let mut text = Vec::new();
        let mut read = importer();
        archive.by_name(part).unwrap().read_to_end(&mut text).unwrap();
        fuzz(text, 20, |bytes| {
            let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
            for index in 0..archive.len() {
                if archive.index_for_name(part) != Some(index) {
                    copy.raw_copy_file(archive.by_index(index).unwrap()).unwrap();
                }
            }
            let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            copy.start_file(part, stored).unwrap();
            copy.write_all(bytes).unwrap();
            read(copy.finish().unwrap().get_ref())
        });
    }
}

#[test]
fn service_replies() {
    let mut listed = node("cc", "repeater", 3.0);
    let more = json!({ "radio": "910.525,62.5,7,5", "hash_size": 2, "noise_floor": -110, "default_scope": "no", "relay_count_24h": 30 });
    listed.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let packets: Vec<_> = (0..31).map(|number| advert("aa", 40 * number, &[("bb", "cc")])).collect();
    let samples = [
        json!({ "nodes": [listed, node("dd", "room", 5.0)], "total": 2 }),
        json!({ "packets": packets }),
        json!({ "edges": [{ "source": key("aa"), "target": key("bb"), "weight": 4 }] }),
        json!({ "node": { "pubkey": key("aa") }, "links": [{ "pubkey": key("bb"), "we_hear": 2, "they_hear": 1 }] }),
        json!({ "neighbours": [{ "pubkey": "bb1111", "snr": -3.5 }] }),
        json!([{ "public_key": key("ee"), "type": 2, "adv_lat": 50.1, "adv_lon": 10, "last_advert": 1_774_805_700, "params": { "freq": 869.618, "bw": 62.5, "sf": 8 } }]),
        json!({ "packetHash": "aa", "header": { "raw": "11" }, "rawPayload": key("aa") + &"00".repeat(69), "firstHeardAt": 1_774_785_600_000_u64,
            "observations": [{ "observerId": key("bb"), "snr": 2, "pathLength": { "hashSize": 2, "hopCount": 1 }, "pathBytes": "bb11" }] }),
    ];
    for sample in samples {
        fuzz(sample.to_string(), 40, importer());
    }
}

#[test]
fn tracks_places_and_outlines() {
    let folder = Folder::new();
    let mesh = import(NODES, &Plan::default()).unwrap();
    let tracks = [
        "time,device,x,y,z\n0,Ås,100.5,-20,0\n10,Ås,1500,2100,1.5\n",
        "$time 0 \"$node_(0) 0 0 0\"\n$time 12.5 \"$node_(1) 400 250 0\"\n",
        "<gpx><trk><name>Walk</name><trkpt lat='50.1' lon='10'><time>2026-03-29T10:00:00Z</time></trkpt>\
         <trkpt lat='50.2' lon='10'><time>2026-03-29T10:05:00Z</time></trkpt></trk></gpx>",
    ];
    for sample in tracks {
        fuzz(sample, 100, |bytes| {
            read_tracks(&mesh, &folder.write("f", bytes), &TrackOptions::default())
                .inspect(|read| assert_saves(&read.0))
                .is_ok()
        });
    }
    fuzz("name,lat,lon,population,height\nA,50,10,12 500,6\n", 100, |bytes| {
        read_places(&folder.write("f", bytes)).is_ok()
    });
    let outlines = [
        r#"{"type":"MultiPolygon","coordinates":[[[[179,50],[-179,50],[-179,51],[179,50]],[[179.5,50.1],[179.9,50.1],[179.9,50.2]]]]}"#,
        "<kml><Placemark><Polygon><LinearRing><coordinates>179,50,0 -179,50 -179,51</coordinates></LinearRing></Polygon></Placemark></kml>",
    ];
    for sample in outlines {
        fuzz(sample, 100, |bytes| {
            read_outline(&folder.write("f", bytes))
                .is_ok_and(|outline| outline.contains(LatLon { lat: 50.01, lon: -179.5 }))
        });
    }
}

#[test]
fn elevation_files() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("11/1072")).unwrap();
    let load = |name: &str, bytes: &[u8]| {
        let files = ElevationFile::find(&folder.write(name, bytes)).map(|found| found.0).unwrap_or_default();
        let Some(Ok(grid)) = files.first().map(ElevationFile::load) else { return false };
        let bounds = grid.bounds;
        let terrain = Terrain::new([Arc::new(grid)]);
        terrain.profile(bounds.north_west(), bounds.south_east());
        terrain.height_at(bounds.centre()).is_some()
    };
    fuzz(geotiff(2, 1, 4), 200, |bytes| load("f.tif", bytes));
    fuzz(terrarium_tile("/11/1072/716.png", |_| 100), 10, |bytes| load("11/1072/716.png", bytes));
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&[1; 2 * 1201 * 1201]).unwrap();
    fuzz(packed.finish().unwrap(), 4, |bytes| load("N47E008.hgt.gz", bytes));
}

#[test]
fn loss_cases() {
    let case = r#"{"id":1,"step_m":500,"elevations_m":[100,120,180,130,90],"tx_height_m":10,"rx_height_m":2,"freq_mhz":868,"effective_earth_radius_km":8500,"sea_fraction":0.5}"#;
    let folder = Folder::new();
    let mut plan = Plan::default();
    for model in ["delta-bullington", "itm", "hata-urban"] {
        plan.set("links.model", model).unwrap();
        fuzz(case, 200, |bytes| {
            let cases =
                ridgehop::study::research::loss::losses(&folder.write("f", bytes), &plan, Some(plan.links.model));
            cases.inspect(|cases| assert!(cases.iter().all(|case| case.loss_db.0.is_finite()))).is_ok()
        });
    }
}

#[test]
fn sweeps_and_experiments() {
    let mesh = plan(EVERY_FIELD);
    fuzz_text("clients.Office.up.delay_ms=1,7..9", 200, |text| {
        let variations = text.parse::<Sweep>().ok().and_then(|sweep| combinations(&[sweep], 20).ok());
        variations.is_some_and(|all| all.iter().all(|variation| variation.of(&mesh).inspect(assert_saves).is_ok()))
    });
    fuzz_text("radio.sf=7,servers.Rack.count=3", 100, |text| {
        text.parse::<Variation>().is_ok_and(|variation| variation.of(&mesh).inspect(assert_saves).is_ok())
    });
    let index =
        r#"{"experiment":{"manifest":{"seed":1},"seeds":["1","2"],"sweeps":[{"key":"radio.sf","values":["7","8"]}]}}"#;
    let report = r#"{"status":"finished","result":{"delivery":{"mean":0.5},"direct":{"wait_s":{"mean":12}}}}"#;
    fuzz_text(&format!("{index}\u{1e}{report}\u{1e}{report}"), 20, |text| {
        let folder = Folder::new();
        let names = ["index.json", "run-0001.json", "run-0002.json"];
        for (name, text) in names.into_iter().zip(text.split('\u{1e}')) {
            folder.write(name, text);
        }
        let merged =
            Design::of_folder(&folder.path("")).and_then(|design| Experiment::open(&folder.path("merged"), design));
        merged.is_ok_and(|mut merged| {
            let outcome = merged.absorb(&folder.path(""));
            merged.update_index().unwrap();
            !merged.index.sheet().headline.is_empty() && outcome.is_ok()
        })
    });
}
