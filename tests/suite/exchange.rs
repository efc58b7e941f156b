//! Everyday files, in and out.

use ridgehop::plan::{NodeKey, Plan};
use ridgehop::units::parse_time;
use rust_xlsxwriter::Workbook;

use crate::support::{Folder, example};

type Facts = Vec<(String, &'static str, Option<(f64, f64)>, f64)>;

fn facts(folder: &Folder, files: &str) -> (Facts, usize) {
    folder.result(&format!("import {files} -o facts.ron --replace"));
    let plan = Plan::load(&folder.path("facts.ron")).unwrap();
    let fact = |node: &std::sync::Arc<ridgehop::plan::Node>| {
        (
            node.name.clone(),
            ridgehop::choice::Choice::name(node.role),
            node.position.map(Into::into),
            plan.settings_of(node).height_m.0,
        )
    };
    (plan.nodes().iter().map(fact).collect(), plan.observed_links.len())
}

fn hill(height: f64) -> (Facts, usize) {
    (vec![("Öhringer Höhe".into(), "repeater", Some((49.25, -9.5)), height)], 0)
}

#[test]
fn every_format_reads_back_what_was_written_and_names_stay_text() {
    let folder = Folder::new();
    folder.write(
        "n.csv",
        "name,lat,lon,role,height,public_key\n\"=1+1 <b>&\"\"\",50.5,10.25,room,7.5,aabbcc\nÅs 🦊,-33,151,repeater,,\n",
    );
    folder.write("l.csv", "from,to,snr\nÅs 🦊,aabbcc,-4.5\n");
    let (nodes, _) = facts(&folder, "n.csv l.csv");
    std::fs::rename(folder.path("facts.ron"), folder.path("p.ron")).unwrap();
    for (ending, links) in [("csv", 0), ("tsv", 0), ("xlsx", 1), ("kml", 1), ("kmz", 1), ("gpx", 0), ("geojson", 1)] {
        folder.result(&format!("export p.ron -o out.{ending}"));
        assert_eq!(facts(&folder, &format!("out.{ending}")), (nodes.clone(), links), "{ending}");
    }
    folder.result("export p.ron -o links.csv --links");
    assert_eq!(facts(&folder, "out.csv links.csv").1, 1);
    assert!(folder.read("out.csv").contains("\"'=1+1") && !folder.read("out.kml").contains("<b>"));
}

#[test]
fn an_export_gives_the_same_links_in_a_new_plan_and_changes_nothing_in_its_own() {
    let folder = Folder::new();
    let mut plan = example("congested-town");
    for (path, text) in [("radio.sf", "9"), ("links.fade_allowance_db", "14"), ("repeater.azimuth_deg", "90")] {
        plan.set(path, text).unwrap();
    }
    plan.save(&folder.path("p.ron")).unwrap();
    // An exported height counts as entered, which narrows the doubt.
    let links_of = |plan: &str| folder.result(&format!("links {plan} --set repeater.site_doubt_db=3"));
    let links = links_of("p.ron");
    for ending in ["csv", "xlsx", "kml", "gpx", "geojson"] {
        folder.result(&format!("export p.ron -o out.{ending}"));
        folder.result(&format!("import out.{ending} -o new.ron --replace"));
        assert_eq!(links_of("new.ron"), links, "{ending}");
    }
    folder.result("import out.csv -o p.ron");
    assert_eq!(
        Plan::load(&folder.path("p.ron")).unwrap().find("Main Street").unwrap().settings.get(NodeKey::Height),
        None
    );
}

#[test]
fn a_name_that_hides_a_formula_behind_spaces_or_a_line_break_stays_text() {
    let folder = Folder::new();
    let names = [" =lead", "x\n=1+1", "'@home"];
    let nodes = names
        .iter()
        .zip(1..)
        .map(|(name, id)| format!("(id: {id}, name: {name:?}, role: \"room\", position: (50, 10)),"));
    folder.write("p.ron", format!("(version: 1, nodes: [{}])", nodes.collect::<String>()));
    folder.result("export p.ron -o out.csv");
    let text = folder.read("out.csv");
    let written: Vec<_> = text.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(written, ["' =lead", "x =1+1", "''@home"]);
    assert_eq!(
        Vec::from_iter(facts(&folder, "out.csv").0.into_iter().map(|node| node.0)),
        ["=lead", "x =1+1", "'@home"]
    );
}

#[test]
fn blurring_hides_the_spot_and_the_key() {
    let folder = Folder::new();
    folder.write("n.csv", "name,lat,lon,public_key\nA,50.50001,10.25001,aabbcc\nB,50.50003,10.25003,\n");
    folder.result("import n.csv -o p.ron");
    folder.result("export p.ron -o out.geojson --blur 2");
    let blurred: Vec<ridgehop::geo::LatLon> =
        facts(&folder, "out.geojson").0.iter().map(|node| node.2.unwrap().try_into().unwrap()).collect();
    let moved = blurred[0].distance_to("50.50001, 10.25001".parse().unwrap()).0;
    assert!(
        blurred[0] == blurred[1] && (10.0..1415.0).contains(&moved) && !folder.read("out.geojson").contains("aabbcc")
    );
}

#[test]
fn other_programs_files_are_understood() {
    let folder = Folder::new();
    folder.write("w.csv", b"Standorte f\xfcr unser Netz\r\n\r\nName;Position;Mast (m)\r\n\xd6hringer H\xf6he;49\xb015'N 9\xb030'W;7,5\r\n");
    assert_eq!(facts(&folder, "w.csv"), hill(7.5));
    let placemark = |mode| {
        format!(
            "<kml xmlns='http://www.opengis.net/kml/2.2'><Document><Folder><Placemark><name><![CDATA[Öhringer Höhe]]></name><Point><altitudeMode>{mode}</altitudeMode><coordinates>\n-9.5, 49.25, 25\n</coordinates></Point></Placemark></Folder></Document></kml>"
        )
    };
    for (mode, height) in [("relativeToGround", 25.0), ("absolute", 10.0)] {
        folder.write("e.kml", placemark(mode));
        assert_eq!(facts(&folder, "e.kml"), hill(height));
    }
    folder.write("g.gpx", "<gpx><wpt lat='49.25' lon='-9.5'><ele>412</ele><name>Öhringer Höhe</name><type>Summit</type><new/></wpt><trk/></gpx>");
    assert_eq!(facts(&folder, "g.gpx"), hill(10.0));

    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Read me first").unwrap();
    let sheet = workbook
        .add_worksheet()
        .write(0, 1, "Our sites")
        .unwrap()
        .write_row(2, 1, ["Site name", "Latitude", "Longitude", "Height (ft)"])
        .unwrap();
    sheet
        .write(4, 1, "Öhringer Höhe")
        .unwrap()
        .write_row(4, 2, [49.25, -9.5, 100.0])
        .unwrap()
        .write(1_000_000, 16_000, "stray")
        .unwrap();
    workbook.save(folder.path("s.xlsx")).unwrap();
    assert_eq!(facts(&folder, "s.xlsx"), hill(30.48));
}

#[test]
fn a_preview_shows_columns_and_refusals_and_writes_nothing() {
    let folder = Folder::new();
    folder.write("n.csv", "Site,Lat,Lng,Mast (ft),Owner\nA,50,10,30,x\nB,95,10,,y\n");
    let preview = folder.run("import n.csv -o p.ron --preview").stdout;
    assert!(
        ["height_m, read as ft", "not used", "line 3: latitude 95", "1 node added, 1 row refused"]
            .iter()
            .all(|text| preview.contains(text)),
        "{preview}"
    );
    assert!(folder.refusal("import n.csv -o p.ron").contains("--skip-bad-rows") && !folder.path("p.ron").exists());
    assert_eq!(folder.result("import n.csv -o p.ron --skip-bad-rows")["nodes_added"], 1);
    for (text, cause) in [
        ("<kml><Placemark>", "bad.txt"),
        ("{\"type\":\"Point\",\n\"coordinates\":[1,", "line 2"),
        ("<html/>", "web page"),
        ("PK\x03\x04", "bad.txt"),
    ] {
        folder.write("bad.txt", text);
        assert!(folder.refusal("import bad.txt -o p.ron").contains(cause), "{text}");
    }
}

#[test]
fn dates_are_read_as_people_write_them_unless_they_are_ambiguous() {
    for text in [
        "2026-03-29T19:35:00+02:00",
        "2026-03-29 17:35",
        "29.03.2026 17:35",
        "3/29/2026 5:35 PM",
        "29/03/2026 17:35:00",
        "46110.732639",
        "1774805700",
        "1774805700000",
    ] {
        assert_eq!(parse_time(text).map(|time| time.as_second()), Ok(1_774_805_700), "{text}");
    }
    assert!(parse_time("03/04/2026").unwrap_err().to_string().contains("day first or month first"));
}
