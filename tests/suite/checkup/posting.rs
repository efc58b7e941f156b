//! The check-up as a page, as a few lines and as a map.

use std::io::Read;

use super::twice_broken;
use crate::support::{Folder, Mesh, example};

#[test]
fn the_page_opens_with_figures_causes_and_actions_and_the_text_is_short() {
    let folder = Folder::new();
    twice_broken().plan.save(&folder.path("plan.ron")).unwrap();
    folder.result("report plan.ron -o page.html --trials 4");
    let page = folder.read("page.html");
    let parts = [
        "delivered",
        "Stopped by a setting",
        "Turn R1 back on",
        "set repeat on",
        "<h2>Findings",
        "<details><summary>Manifest",
    ];
    let places = parts.map(|part| page.find(part).unwrap_or_else(|| panic!("{part}")));
    assert!(places.is_sorted(), "{places:?}");

    folder.result("report plan.ron -o chat.txt --trials 4");
    let text = folder.read("chat.txt");
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[1], "Why messages fail: stopped by a setting 100%.");
    assert!(lines.len() == 4 && lines[3].starts_with("2. Lift the hop limit at R3."), "{text}");
    assert!(folder.refusal("report plan.ron -o map.kmz --blur 1").contains("only an .html report"));
}

#[test]
fn a_blurred_page_leaves_out_advice_that_gives_a_bearing() {
    let folder = Folder::new();
    let mesh = Mesh::new().set("links.source=terrain links.model=free-space links.excess_loss_db=30");
    let facing_away = "at=50,10 antenna=sector azimuth_deg=180 beamwidth_deg=30 front_to_back_db=60";
    mesh.node("R1", facing_away).node("R2", "at=50.02,10").sends("R2", 0).plan.save(&folder.path("plan.ron")).unwrap();
    let page = |options: &str| {
        folder.result(&format!("report plan.ron -o page.html --trials 8 {options}"));
        folder.read("page.html")
    };
    assert!(page("").contains("A site visit: delivery +100"));
    let blurred = page("--blur 5");
    assert!(blurred.contains("Advice about work on site is left out") && !blurred.contains("A site visit"));
}

#[test]
fn repeaters_with_the_same_commands_share_a_row_that_names_them_all() {
    let folder = Folder::new();
    let line = Mesh::new().chain("A R1 R2 R3 B").sends("A", 0);
    line.plan.save(&folder.path("before.ron")).unwrap();
    let slower = line.node("R1", "tx_delay=1").node("R2", "tx_delay=2").node("R3", "tx_delay=1");
    slower.plan.save(&folder.path("after.ron")).unwrap();
    folder.result("report after.ron --baseline before.ron -o page.html --trials 2");
    let page = folder.read("page.html");
    assert_eq!(["set txdelay 1<", "set txdelay 2<", "<td>R1, R3 ["].map(|text| page.matches(text).count()), [1; 3]);
}

#[test]
fn the_map_holds_sites_links_layer_and_legend_and_names_stay_text() {
    let folder = Folder::new();
    let mut plan = example("hidden-terminals");
    plan.change_node(plan.nodes()[0].id, |node| node.name = "<b>]]> & co".into());
    plan.set("duration_s", "30").unwrap();
    plan.save(&folder.path("plan.ron")).unwrap();
    folder.result("report plan.ron -o map.kmz");
    let mut archive = zip::ZipArchive::new(std::fs::File::open(folder.path("map.kmz")).unwrap()).unwrap();
    let [kml, picture] = ["doc.kml", "layer.png"].map(|name| {
        let mut bytes = Vec::new();
        archive.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    });
    assert!(image::load_from_memory(&picture).unwrap().width() > 100);
    let kml = String::from_utf8(kml).unwrap();
    let document = roxmltree::Document::parse(&kml).unwrap();
    let count = |tag: &str| document.descendants().filter(|node| node.tag_name().name() == tag).count();
    assert_eq!([count("Point"), count("GroundOverlay")], [plan.nodes().len(), 1]);
    assert!(count("LineString") >= plan.nodes().len() - 1);
    assert!(document.descendants().any(|node| node.text() == Some("<b>]]> & co")));
    assert!(kml.contains("<name>Legend</name>") && kml.contains("</font> Nearly all (90%+)"));
}
