//! Each limit refuses by name. Most of these inputs would otherwise fill the memory or the stack.

use ridgehop::geo::LatLon;
use ridgehop::plan::Plan;
use ridgehop::terrain::TileSet;
use ridgehop::units::Metres;

use super::import;
use crate::support::Folder;

#[track_caller]
fn assert_refused(text: String, cause: &str) {
    let refusal = import(&text, &Plan::default()).map(drop).unwrap_err();
    assert!(refusal.contains(cause), "{refusal:.300}");
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let folder = Folder::new();
    for (name, command) in [
        ("p.ron", "check p.ron"),
        ("n.csv", "import n.csv -o o.ron"),
        ("r.json", "repeat r.json"),
        ("c.jsonl", "loss c.jsonl"),
        ("N47E008.hgt", "path 47.5,8.2 47.5,8.3 --terrain N47E008.hgt"),
    ] {
        std::fs::File::create(folder.path(name)).unwrap().set_len(300 << 20).unwrap();
        assert!(folder.refusal(command).contains("larger than the limit"), "{name}");
    }
}

#[test]
fn a_plan_with_too_much_in_it_is_refused() {
    let cases = [
        (format!("outages: [{}]", "(),".repeat(1_500_000)), "limit of 1500000 entries"),
        (format!("variants: [{}]", "(name: \"\", plan: (version: 1)),".repeat(1001)), "limit of 1000 entries"),
        (format!("repeater: (regions: [{}])", "\"a\",".repeat(33)), "up to 32 region names"),
        ("variants: [(name: \"a\", plan: (version: 1, ".repeat(1000), "nest more deeply"),
    ];
    for (fields, cause) in cases {
        let refusal = Plan::from_ron(&format!("(version: 1, {fields})"), "p".as_ref()).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    let mut plan = Plan::default();
    plan.notes = "(".repeat(1_500_001);
    assert!(plan.to_saved().unwrap_err().to_string().contains("not saved"));
}

#[test]
fn xml_that_is_too_deep_or_too_crowded_is_refused() {
    assert_refused(format!("<kml>{}{}</kml>", "<a>".repeat(30_000), "</a>".repeat(30_000)), "nest more deeply");
    assert_refused(format!("<kml>{}</kml>", "=".repeat(3_000_001)), "tags and attributes");
    assert_refused(
        format!("<kml {}/>", (0..300).map(|number| format!("a{number}='' ")).collect::<String>()),
        "256 attributes",
    );
    assert_refused("<!DOCTYPE kml [<!ENTITY a 'aa'>]><kml>&a;</kml>".into(), "DTD");
}

#[test]
fn json_that_would_swell_in_memory_is_refused() {
    assert_refused(format!("{{\"a\":[{}0]}}", "0,".repeat(3_000_000)), "JSON values");
    assert_refused(format!("[{}{{}}]", "{},".repeat(250_000)), "250000 entries");
    let name = "a".repeat(1 << 20);
    let points = "[1,1],".repeat(100);
    let geometry = format!(r#"{{"type":"MultiPoint","coordinates":[{points}[1,1]]}}"#);
    assert_refused(
        format!(r#"{{"type":"Feature","properties":{{"name":"{name}"}},"geometry":{geometry}}}"#),
        "more than a table can hold",
    );
}

#[test]
fn a_very_long_position_is_refused_without_trying_every_split() {
    assert_refused(format!("name,position\nA,{}", "1 ".repeat(200_000)), "is not a position");
}

#[test]
fn sites_all_over_a_continent_still_need_the_ground_between_them() {
    let sites = (0..900).map(|site| LatLon { lat: 40.0 + f64::from(site / 30) * 0.4, lon: f64::from(site % 30) * 0.4 });
    let needs = TileSet::between(sites, Metres::from_km(70.0));
    let is_needed = |lat, lon| needs.contains(ridgehop::geo::TileId::at(LatLon { lat, lon }, TileSet::ZOOM));
    assert!(
        (0..116).all(|step| is_needed(40.0 + f64::from(step) * 0.1, f64::from(step) * 0.1)) && !is_needed(38.0, 5.0)
    );
}
