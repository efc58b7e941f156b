//! What a table is taken for, and what other programs' tables, logs and lists give.

use ridgehop::meshcore::Role;
use ridgehop::plan::{AntennaKind, Key, NodeKey, NodeSettings, Plan, Section};
use serde_json::json;

use crate::support::air::key;
use crate::support::{Folder, Ran};

const MESH: &str = "name,lat,lon,public_key\nTower,50,10,a1b2c3\nMill,50.2,10.2,19ee00\nBarn,50.4,10.4,a1ff00\n";

struct Outcome {
    ran: Ran,
    plan: Option<Plan>,
}

/// Imports `text` into the plan that `base` makes, or into a new one if that is empty.
fn import_onto(base: &str, text: &str, options: &str) -> Outcome {
    let folder = Folder::new();
    if !base.is_empty() {
        folder.write("base.csv", base);
        folder.result("import base.csv -o p.ron");
    }
    folder.write("f", text);
    let ran = folder.run(&format!("import f -o p.ron {options}"));
    Outcome { ran, plan: Plan::load(&folder.path("p.ron")).ok() }
}

#[track_caller]
fn imported(base: &str, text: &str, options: &str) -> Plan {
    let Outcome { ran, plan } = import_onto(base, text, options);
    assert_eq!(ran.code, 0, "{text}: {}", ran.stderr);
    plan.unwrap()
}

fn settings(plan: &Plan, name: &str) -> NodeSettings {
    plan.settings_of(plan.find(name).unwrap())
}

fn places(plan: &Plan) -> Vec<(&str, Option<(f64, f64)>)> {
    plan.nodes().iter().map(|node| (&*node.name, node.position.map(Into::into))).collect()
}

/// The samples that `text` adds to [`MESH`], each as its node, latitude and reading. No node may change.
#[track_caller]
fn samples(text: &str, options: &str) -> Vec<String> {
    let plan = imported(MESH, text, options);
    assert_eq!(plan.nodes(), imported("", MESH, "").nodes(), "{text}");
    let describe = |sample: &ridgehop::plan::DriveSample| {
        let reading = sample.snr_db.or(sample.rssi_dbm).map_or("nothing".into(), |reading| reading.to_string());
        format!("{} {} {reading}", plan.node(sample.from).unwrap().name, sample.position.lat)
    };
    plan.drive_samples.iter().map(describe).collect()
}

#[test]
fn readings_are_samples_however_they_are_headed_and_whatever_stands_beside_them() {
    for text in [
        "repeater,lat,lon,Rx SNR (dB)\nMill,50.1,10,4\nMill,50.3,10,-6\n",
        "name,lat,lon,height,role,snr\nMill,50.1,10,212,repeater,4\nMill,50.3,10,340,repeater,-6\n",
        "id,node,lat,lon,lastSnr\n1,Mill,50.1,10,4\n2,Mill,50.3,10,-6\n",
        "id,lat,lon,timestamp,snr,pingSuccess,path\nx1,50.1,10,2026-01-01,4,true,19EE\nx2,50.2,10,2026-01-01,,false,\nx3,50.3,10,2026-01-01,-6,true,a1|19\n",
        "time,from,sender name,sender lat,sender long,rx lat,rx long,rx elevation,rx snr,hop limit,hop start,payload\n\
         10:00,77,Mill,50.2,10.2,50.1,10,9,4,3,3,seq 1\n10:01,77,Mill,50.2,10.2,50.9,10,9,11,2,3,seq 2\n10:02,77,Mill,50.2,10.2,50.3,10,9,-6,3,3,seq 3\n",
        r#"{"samples":[{"id":"x1","lat":50.1,"lon":10,"snr":4,"path":"19EE00"},{"id":"x2","lat":50.3,"lon":10,"snr":-6,"path":"19EE00"}]}"#,
    ] {
        assert_eq!(samples(text, ""), ["Mill 50.1 4", "Mill 50.3 -6"], "{text}");
    }
    assert_eq!(samples("name,lat,lon,snr\nMill,50.1,10,4\nBarn,50.3,10,\n", ""), ["Mill 50.1 4", "Barn 50.3 nothing"]);
}

#[test]
fn meshmappers_logs_give_a_sample_for_each_repeater_heard_and_guess_no_hash() {
    let logs = "--- TX Log ---\ntimestamp,latitude,longitude,power,events\n2026-06-27T11:00:00,50.1,10,0.6,19EE(-0.25),A1B2(3)\n\
        2026-06-27T11:01:00,50.15,10,0.6,None\n\n\
        --- RX Log ---\ntimestamp,repeater_id,snr,rssi,path_length,header,latitude,longitude\n\
        2026-06-27T11:02:00,19,5.5,-100,2,0x15,50.2,10\n2026-06-27T11:03:00,A1,1,-100,2,0x15,50.25,10\n\
        2026-06-27T11:03:30,19,1,-100,2,0x15,0.0,0.0\n\n\
        --- DISC Log ---\ntimestamp,latitude,longitude,noisefloor,node_count,nodes\n2026-06-27T11:04:00,50.3,10,-99,2,7777(R)(-6.00),A1FF(R)(1.25)\n";
    assert_eq!(samples(logs, ""), ["Mill 50.1 -0.25", "Tower 50.1 3", "Mill 50.2 5.5", "Barn 50.3 1.25"]);
    assert!(import_onto(MESH, logs, "").ran.stderr.contains("line 9: a reading was skipped, because the hash A1 fits"));
    let pings = json!({ "offline": true, "pings": [
        { "type": "DISC", "lat": 50.1, "lon": 10, "repeater_id": "19EE", "node_type": "REPEATER", "local_snr": 2.25, "remote_snr": -11, "public_key": key("19ee00") },
        { "type": "RX", "lat": 50.3, "lon": 10, "heard_repeats": "A1B2(3.50),A1FF(-9.00)" },
        { "type": "TRACE", "lat": 50.4, "lon": 10, "repeater_id": "19EE" },
    ] });
    assert_eq!(samples(&pings.to_string(), ""), ["Mill 50.1 2.25", "Tower 50.3 3.5", "Barn 50.3 -9"]);
}

#[test]
fn what_a_table_leaves_open_is_asked_and_nothing_is_written_until_it_is_answered() {
    let before = Some(imported("", MESH, ""));
    for (text, asked, answer) in [
        ("lat,lon,signal strength\n50.1,10,-90\n", "--from NAME", "--from Mill"),
        ("name,lat,lon,rssi\nStop 1,50.1,10,-90\n", "--as nodes or --as drive_samples", "--from Mill"),
        ("name,lat,lon,height,rssi\nMill,50.1,10,80,-90\n", "--as nodes or", "--as drive_samples"),
        ("name,lat,lon,Pegel\nMill,50.1,10,-90\n", "--as nodes or", "--column Pegel=rssi"),
        ("Wer,Nord,Ost,rssi\nMill,50.1,10,-90\n", "--column", "--column wer=name --column Nord=lat --column Ost=lon"),
    ] {
        let Outcome { ran, plan } = import_onto(MESH, text, "--skip-bad-rows");
        assert!(ran.code == 2 && ran.stderr.contains(asked) && plan == before, "{text}: {}", ran.stderr);
        assert_eq!(samples(text, answer), ["Mill 50.1 -90"], "{text}");
    }
    assert_eq!(imported(MESH, "name,lat,lon,rssi\nNew,50.1,10,-90\n", "--as nodes").nodes().len(), 4);
    assert!(import_onto("", "id,lat,lon,rssi\n1,50,10,-90\n2,51,10,-99\n", "").ran.stderr.contains("--as nodes or"));
    assert!(import_onto("", MESH, "--column Nord=lat").ran.stderr.contains("no table has the header \"Nord\""));
    assert!(import_onto("", MESH, "--as links").ran.stderr.contains("links need from and to"));
}

#[test]
fn a_header_mapped_by_hand_keeps_its_unit_and_one_can_be_ignored() {
    let text = "name,lat,latitude,lon,Pole(ft),Up\nA,50,51,10,100,10\n";
    let plan = imported("", text, "--column lat=ignore --column Pole(ft)=height --column Up=gain_dbd");
    assert_eq!(places(&plan), [("A", Some((51.0, 10.0)))]);
    assert_eq!([settings(&plan, "A").height_m.0, settings(&plan, "A").gain_dbi.0], [30.48, 12.15]);
}

#[test]
fn a_list_of_nodes_with_a_reading_stays_one_when_it_is_imported_again() {
    let list = "name,lat,lon,snr\nA,50,10,5\nB,51,10,-3\n";
    let again = imported(list, &format!("{list}C,52,10,1\n"), "");
    assert_eq!((again.nodes().len(), again.drive_samples.len()), (3, 0));
}

#[test]
fn a_side_column_that_is_not_understood_costs_a_warning_and_no_row() {
    let text = "name,lat,lon,antenna,power,firmware,role,pubkey,last seen,height,gain\n\
        A,50,10,6 dBi stick,Solar,meshcore,gateway,none yet,yesterday,12,45\nB,51,10,Omni,Mains,meshcore,room,,,0,80\n";
    let Outcome { ran, plan } = import_onto("", text, "");
    let plan = plan.unwrap();
    assert_eq!([settings(&plan, "A").height_m.0, settings(&plan, "B").height_m.0], [12.0, 10.0]);
    for header in ["antenna", "power", "firmware", "role", "pubkey", "last seen", "height", "gain"] {
        assert!(ran.stderr.contains(&format!("under \"{header}\" was not used")), "{header}: {}", ran.stderr);
    }
}

#[test]
fn versions_roles_keys_and_radios_are_read_as_apps_print_them() {
    let text = "User,Latitude,Longitude,node_role,node_status,Pubkey,Firmware,Freq,BW,spreading_factor,coding_rate\n\
        A,50°,10°,ROUTER_LATE,active,AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=,v1.15.2-4fe1 (Build: 1-Jan-2026),869525000,250000,SF11,4/5\n\
        B,51°,10°,CLIENT_MUTE,planned,<a1b2c3d4...99>,1.16.0,869.525,250,11,4/5\n";
    let plan = imported("", text, "");
    let [first, second] = ["A", "B"].map(|name| plan.find(name).unwrap());
    assert_eq!(
        [(first.role, first.planned), (second.role, second.planned)],
        [(Role::Repeater, false), (Role::Companion, true)]
    );
    assert_eq!(first.public_key.as_ref().unwrap().bytes(), Vec::from_iter(0..32));
    assert_eq!(second.public_key.as_ref().unwrap().bytes(), [0xa1, 0xb2, 0xc3, 0xd4]);
    let text_of = |name, key: NodeKey| key.spec().text(&settings(&plan, name).get(key));
    assert_eq!([text_of("A", NodeKey::Firmware), text_of("A", NodeKey::MeshtasticRole)], ["1.15", "router_late"]);
    let radio = &plan.radio;
    assert_eq!((radio.frequency_mhz, radio.bandwidth_khz, radio.sf, radio.cr), (869.525, 250.0, 11, 5));
    assert_eq!(first.settings.get(NodeKey::Sf), None);
}

#[test]
fn an_azimuth_makes_a_sector_unless_the_row_says_otherwise() {
    let text = "name,lat,lon,azimuth,beamwidth,antenna\nA,50,10,0,30,\nB,51,10,120,,Yagi\nC,52,10,0,360,\nD,53,10,90,30,omni\nE,54,10,0,,\n";
    let plan = imported("", text, "");
    let sectors = ["A", "B", "C", "D", "E"].map(|name| settings(&plan, name).antenna == AntennaKind::Sector);
    assert_eq!(sectors, [true, true, false, false, false]);
}

#[test]
fn a_table_without_positions_changes_the_nodes_that_it_names_and_adds_none() {
    let plan = imported(MESH, "Site,Antenna height above ground (feet)\nMill,50\n", "");
    assert_eq!((plan.nodes().len(), settings(&plan, "Mill").height_m.0), (3, 15.24));
    assert!(import_onto(MESH, "Site,Mast\nMil,50\n", "").ran.stderr.contains("line 2: no node has the id or name"));
}

#[test]
fn a_grouped_number_with_the_other_mark_of_its_file_is_named_as_ambiguous() {
    for text in
        ["name;lat;lon;height (ft)\nA;50,5;10,5;1.200\n", "at_s,from\n\"1,200\",Mill\n", "at_s;from\n1.200;Mill\n"]
    {
        assert!(import_onto(MESH, text, "").ran.stderr.contains("could be thousands or a decimal"), "{text}");
    }
    let plan = imported("", "name;lat;lon;height;freq\nA;50,5;10,5;7.5;869.525\n", "");
    assert_eq!((settings(&plan, "A").height_m.0, plan.radio.frequency_mhz), (7.5, 869.525));
    assert_eq!(imported(MESH, "at_s;from\n1,200;Mill\n", "").messages[0].at_ms, 1200);
}

#[test]
fn gis_tables_nested_lists_and_other_planners_files_give_the_same_node() {
    for text in [
        "WKT,name,description,mast\n\"POINT (10.5 50.25)\",Hill,,12\n\"LINESTRING (10 50, 11 51)\",Road,,\n".into(),
        "X,Y,Site Name,Height (m AGL)\n10.5,50.25,Hill,12\n".into(),
        "Hill\n50 15 0\n349.5\n39.3700787\n".into(),
        json!({ "data": { "nodes": [{ "publicKey": key("aa"), "name": "Hill", "location": { "lat": 50.25, "lng": 10.5 }, "antennaHeight": 12 }] } }).to_string(),
        json!({ "nodes": [{ "public_key": key("aa"), "name": "Hill", "lat": 50.25, "lon": 10.5, "mast_m": 12, "last_seen": 1_774_805_700 }] }).to_string(),
        json!({ "nodes": [{ "Name": "Hill", "Kind": "simple-repeater", "Position": { "Lat": 50.25, "Lon": 10.5 }, "HeightAGLm": 12 }] }).to_string(),
        json!({ "!0a1b": { "user": { "longName": "Hill" }, "geometry": { "type": "Point", "coordinates": [10.5, 50.25] }, "agl": 12 } }).to_string(),
        json!({ "repeaters": [{ "label": "Hill", "lat": 50.25, "lon": 10.5, "antennaHeightM": 12 }], "route": [{ "lat": 1, "lon": 2 }] }).to_string(),
        json!({ "type": "FeatureCollection", "features": [
            { "type": "Feature", "properties": { "title": "Sites", "class": "Folder" }, "geometry": null },
            { "type": "Feature", "properties": { "title": "Hill", "description": "Mast: 12 m" }, "geometry": { "type": "Point", "coordinates": [10.5, 50.25] } },
        ] }).to_string(),
        "<kml><Document xsi:schemaLocation='x'><Placemark><name>Hill</name><description><![CDATA[<table><tr><td>Antenna height</td>\n<td>12 m</td></tr></table>]]></description>\
         <Point><coordinates>10.5,50.25</coordinates></Point></Placemark></Document></kml>".to_owned(),
    ] {
        let plan = imported("", &text, "");
        assert_eq!(places(&plan), [("Hill", Some((50.25, 10.5)))], "{text}");
        crate::support::assert_near(settings(&plan, "Hill").height_m.0, 12.0, 1e-6);
    }
}

#[test]
fn descriptions_and_planners_flags_give_roles_keys_and_what_is_only_planned() {
    let gpx = "<gpx><wpt lat='50' lon='10'><name>A</name><desc>Type: Room\nPublic Key: aabbcc\nAsk for the gate key</desc></wpt>\
        <wpt lat='51' lon='10'><name>B</name><desc>Planned repeater</desc></wpt></gpx>";
    let setup = json!({ "links": [{ "from": 0, "to": 1, "snrDb": 9 }], "nodes": [
        { "id": "x", "source": "real", "refId": "aabbcc", "role": "room", "label": "A", "lat": 50, "lon": 10, "regions": ["*"] },
        { "id": "y", "source": "planned", "refId": "z", "label": "B", "lat": 51, "lon": 10 },
    ] });
    for (text, warning) in [(gpx.to_owned(), "columns not used: desc"), (setup.to_string(), "lists not used: links")] {
        let Outcome { ran, plan } = import_onto("", &text, "");
        let plan = plan.unwrap();
        let facts = plan.nodes().iter().map(|node| (node.role, node.public_key.is_some(), node.planned));
        assert_eq!(Vec::from_iter(facts), [(Role::Room, true, false), (Role::Repeater, false, true)]);
        assert!(ran.stderr.contains(warning) && plan.observed_links.is_empty(), "{}", ran.stderr);
    }
}

#[test]
fn every_document_of_a_kmz_is_read() {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let point =
        |name| format!("<Placemark><name>{name}</name><Point><coordinates>10,50</coordinates></Point></Placemark>");
    let link = "<NetworkLink><Link><href>lists/a.kml</href></Link></NetworkLink>".to_owned();
    for (name, body) in [("doc.kml", link), ("lists/a.kml", point("A")), ("lists/b.kml", point("B"))] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, format!("<kml>{body}</kml>").as_bytes()).unwrap();
    }
    let folder = Folder::new();
    folder.write("f.kmz", archive.finish().unwrap().into_inner());
    let report = folder.result("import f.kmz -o p.ron");
    assert_eq!([&report["nodes_added"], &report["warnings"]], [&json!(2), &json!([])]);
}

#[test]
fn an_import_that_finds_nothing_writes_nothing() {
    for (text, options) in [
        ("name,lat,lon\n", ""),
        (r#"{"nodes":[]}"#, ""),
        (MESH, "--bounds 1,1,2,2"),
        ("name,lat,lon\nA,x,1\n", "--skip-bad-rows"),
    ] {
        let Outcome { ran, plan } = import_onto("", text, options);
        assert!(ran.code == 2 && ran.stderr.contains("found nothing") && plan.is_none(), "{text}: {}", ran.stderr);
    }
}

#[test]
fn where_no_preset_is_known_the_answer_says_so_unless_a_radio_was_given() {
    let antarctic = "name,lat,lon\nBase,-77.85,166.67\n";
    assert!(import_onto("", antarctic, "").ran.stdout.contains("No preset is known for this place"));
    assert!(!import_onto("", antarctic, "--set radio.preset=nz").ran.stdout.contains("No preset"));
}
