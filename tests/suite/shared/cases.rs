//! Files in the shapes that people really bring.

use ridgehop::meshcore::Role;
use ridgehop::plan::{AntennaKind, NodeSettings, Plan};

use super::shared;
use crate::support::{Folder, assert_near};

const ACROSS_THE_HILL: &str = "40.04,-100.09 40.04,-100.01";

fn case(name: &str) -> String {
    shared(&format!("cases/{name}")).display().to_string()
}

/// The plan that importing each of `names` in turn makes.
fn import(names: &[&str]) -> Plan {
    let folder = Folder::new();
    for name in names {
        folder.result(&format!("import {} -o p.ron", case(name)));
    }
    Plan::load(&folder.path("p.ron")).unwrap()
}

fn settings(plan: &Plan) -> Vec<NodeSettings> {
    plan.nodes().iter().map(|node| plan.settings_of(node)).collect()
}

fn heights(plan: &Plan) -> Vec<f64> {
    settings(plan).iter().map(|node| node.height_m.0).collect()
}

fn roles(plan: &Plan) -> Vec<Role> {
    plan.nodes().iter().map(|node| node.role).collect()
}

fn path_command(ends: &str, file: &str) -> String {
    format!("path {ends} --heights 40,40 --terrain {}", case(&format!("elevation/{file}.tif")))
}

#[test]
#[ignore = "needs the reference data"]
fn drive_tests_are_samples_and_move_no_node() {
    let base = import(&["tables/base.csv"]);
    for (name, count) in [("drive-rxsnr", 3), ("drive-height", 2), ("wardrive", 2), ("rangetest", 2)] {
        let plan = import(&["tables/base.csv", &format!("tables/{name}.csv")]);
        let senders: Vec<_> = plan.drive_samples.iter().map(|sample| &*plan.node(sample.from).unwrap().name).collect();
        assert_eq!((plan.nodes(), senders), (base.nodes(), vec!["Harbour Roof"; count]), "{name}");
    }
    let both = format!("import {} {} -o p.ron", case("tables/base.csv"), case("tables/drive-anon.csv"));
    assert!(Folder::new().refusal(&both).contains("whose signal"));
}

#[test]
#[ignore = "needs the reference data"]
fn meshmappers_own_files_are_read_once_they_have_positions() {
    let folder = Folder::new();
    folder.write("n.csv", "name,lat,lon,public_key\nA,50,10,0ce8fe\nB,50,10.1,910e9f\n");
    let read = |name: &str| std::fs::read_to_string(shared(&format!("data/drive-tests/{name}"))).unwrap();
    folder.write("logs.csv", read("meshmapper-sections.csv").replace("0.0,0.0", "50.1,10.1"));
    assert_eq!(folder.result("import n.csv logs.csv -o p.ron")["drive_samples"], 3);
    let pings = read("offline-pings.json");
    folder.write("pings.json", pings.replace("\"lat\": 0.0", "\"lat\": 50.1"));
    let report = folder.result("import pings.json -o p.ron");
    let heard = pings.matches("\"repeater_id\": \"0CE8\"").count() + pings.matches("\"repeater_id\": \"910E\"").count();
    assert_eq!(report["drive_samples"], heard + pings.matches("0CE8(").count() + pings.matches("910E(").count());
    assert_eq!(report["nodes_added"], 0);
}

#[test]
#[ignore = "needs the reference data"]
fn every_list_gives_all_its_nodes_placed() {
    for (name, count) in [
        ("tables/mcp.csv", 2),
        ("tables/antenna.csv", 2),
        ("tables/mt-nodes.csv", 3),
        ("tables/nodes-snr.csv", 2),
        ("tables/mymaps.csv", 2),
        ("maps/lists.kmz", 3),
        ("maps/caltopo.json", 2),
        ("maps/community.json", 3),
        ("maps/meshbench.json", 3),
        ("maps/hopreach-setup.json", 1),
        ("maps/hopreach-plan.json", 1),
        ("maps/app-47h.json", 3),
        ("maps/xsi.kml", 3),
        ("maps/site.qth", 1),
    ] {
        let plan = import(&[name]);
        assert_eq!([plan.nodes().len(), plan.positions().count()], [count; 2], "{name}");
        let ridge = "37.8817, -121.9142".parse().unwrap();
        assert!(plan.positions().any(|position| position.distance_to(ridge).0 < 2.0), "{name}");
    }
    assert_eq!(ridgehop::import::read_places(case("maps/caltopo.json").as_ref()).unwrap().0.len(), 2);
}

#[test]
#[ignore = "needs the reference data"]
fn side_columns_and_descriptions_count() {
    assert_eq!(heights(&import(&["tables/base.csv", "tables/heights.csv"])), [43.0, 3.0, 25.0]);
    assert_eq!(heights(&import(&["maps/hopreach.kml"])), [25.0; 3]);
    assert_eq!(
        [heights(&import(&["maps/site.qth"])), heights(&import(&["maps/hopreach-plan.json"]))],
        [[12.0], [25.0]]
    );
    let planner = import(&["tables/mcp-nofw.csv"]);
    assert!(
        roles(&planner) == [Role::Repeater, Role::Companion] && settings(&planner).iter().all(|node| node.sf == 11)
    );
    let contacts = import(&["maps/open.gpx"]);
    assert_eq!(
        (roles(&contacts), contacts.known_keys().count()),
        (vec![Role::Repeater, Role::Companion, Role::Room], 3)
    );
    assert_eq!(settings(&import(&["tables/sector.csv"]))[0].antenna, AntennaKind::Sector);
    let folder = Folder::new();
    let answer = folder.run(&format!("import {} -o p.ron", case("tables/at-santiago.csv"))).stdout;
    assert!(Plan::load(&folder.path("p.ron")).unwrap().radio.frequency_mhz > 900.0 || answer.contains("No preset"));
}

#[test]
#[ignore = "needs the reference data"]
fn elevation_reads_as_the_plain_file_does_or_is_refused_with_its_cause() {
    let folder = Folder::new();
    let plain = folder.result(&path_command(ACROSS_THE_HILL, "plain"));
    let with_plain = format!("{} --terrain coarse.tif", path_command(ACROSS_THE_HILL, "utm-ftunit-warped"));
    std::fs::copy(case("elevation/plain.tif"), folder.path("coarse.tif")).unwrap();
    let files = ["feet-compound", "modeltransform", "zstd", "utm", "utm-ftunit", "sparse", "sparse-raw"];
    for command in files.map(|file| path_command(ACROSS_THE_HILL, file)).into_iter().chain([with_plain]) {
        let result = folder.result(&command);
        assert_eq!(result["line_of_sight"], true, "{command}");
        assert_near(result["loss_db"].as_f64().unwrap(), plain["loss_db"].as_f64().unwrap(), 0.5);
    }
    let corner = "40.09,-100.095 40.09,-100.08";
    for (ends, file, is_missing) in [
        (corner, "sparse", true),
        (corner, "sparse-raw", true),
        (ACROSS_THE_HILL, "nodata-untagged", true),
        ("37.75,-122.39 37.75,-122.31", "bay", false),
    ] {
        assert_eq!(folder.result(&path_command(ends, file))["terrain_missing"], is_missing, "{file}");
    }
    assert!(folder.refusal(&path_command(ACROSS_THE_HILL, "lerc")).contains("gdal_translate"));
    assert!(
        folder.refusal(&path_command("37.55,-121.09 37.55,-121.01", "stateplane-ft-warped")).contains("feet or metres")
    );
}
