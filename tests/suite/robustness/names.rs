//! What looks the same is the same, and what could be read in two ways is refused.

use ridgehop::import::{TrackOptions, read_tracks};
use ridgehop::plan::Plan;

use super::{import, plan};
use crate::support::Folder;

const COMPOSED: &str = "Caf\u{e9} du Nord";
const FROM_A_MAC: &str = "Cafe\u{301}\u{a0}du Nord";

#[test]
fn a_name_is_found_and_imported_whichever_way_its_accents_and_spaces_are_encoded() {
    let table = |name| format!("name,lat,lon\n{name},50,10\nB,51,10\n");
    assert_eq!(import(&table(FROM_A_MAC), &Plan::default()), import(&table(COMPOSED), &Plan::default()));
    for (ours, theirs) in [(COMPOSED, FROM_A_MAC), (FROM_A_MAC, COMPOSED)] {
        let nodes = format!(
            "(id: 4, name: \"{ours}\", role: \"room\", position: (50, 10)), (id: 5, name: \"B\", role: \"room\")"
        );
        let mesh = plan(&format!("(version: 1, nodes: [{nodes}])"));
        assert_eq!((mesh.find(theirs).unwrap().id.0, import(&table(theirs), &mesh).unwrap().nodes().len()), (4, 2));
        assert_eq!(import(&format!("from,to\n{theirs},B\n"), &mesh).unwrap().observed_links[0].from.0, 4);
        let folder = Folder::new();
        let track = folder.write("t.csv", format!("0,{theirs},5,5\n"));
        assert_eq!(read_tracks(&mesh, &track, &TrackOptions::default()).unwrap().0.tracks[0].node.0, 4);
    }
}

#[test]
fn grouped_thousands_are_read_unless_they_could_be_a_decimal() {
    let height = |cell: &str| {
        let plan = import(&format!("name;lat;lon;height (ft)\nA;50,123;10;{cell}\n"), &Plan::default())?;
        Ok::<_, String>((plan.settings_of(&plan.nodes()[0]).height_m.0 / 0.3048 * 100.0).round() / 100.0)
    };
    for cell in ["1,200.5", "1.200,5", "1 200,5", "1\u{a0}200.5", "1200,50"] {
        assert_eq!(height(cell), Ok(1200.5), "{cell}");
    }
    assert!(height("1,200").unwrap_err().contains("could be thousands or a decimal") && height("12 00").is_err());
    let mut plan = Plan::default();
    assert!(plan.set("traffic.people", "1,000").unwrap_err().to_string().contains("could be thousands"));
    plan.set("radio.frequency_mhz", "910,525").unwrap();
    assert_eq!(plan.radio.frequency_mhz, 910.525);
}

#[test]
fn a_track_with_decimal_commas_does_not_take_grouped_thousands_for_a_fraction() {
    let folder = Folder::new();
    let mesh = import("name,lat,lon\nA,50,10\n", &Plan::default()).unwrap();
    let read = |rows: &str| read_tracks(&mesh, &folder.write("t.csv", rows), &TrackOptions::default());
    assert!(
        read("0;A;2,5;0\n9;A;1.200;0\n").unwrap_err().to_string().contains("line 2: x \"1.200\" could be thousands")
    );
    assert_eq!(read("0;A;2,5;0\n1,200;A;7;0\n").unwrap().0.tracks[0].points[1].0, 1.2);
}

#[test]
fn a_stray_tab_does_not_drop_a_row_of_a_track_and_old_mac_line_ends_are_read() {
    let folder = Folder::new();
    let mesh = import("name,lat,lon,pubkey\nA,50,10,aabbcc\nB,50,11,\n", &Plan::default()).unwrap();
    let track = folder.write("t.csv", "time,device,x,y\r0,A\tmore,5,5\r9,A,6,6\r");
    let refusal = read_tracks(&mesh, &track, &TrackOptions::default()).unwrap_err().to_string();
    assert!(refusal.contains("line 2: no node is called"), "{refusal}");
    mesh.save(&folder.path("p.ron")).unwrap();
    folder.write("n.txt", "> neighbors\r-> aabbcc:120:-18\rddeeff:3:4\r");
    assert_eq!(folder.result("import n.txt --at B -o p.ron")["links"], 1);
}

#[test]
fn a_value_that_is_no_number_is_refused_with_its_field() {
    let folder = Folder::new();
    folder.write("p.ron", "(version: 1)");
    folder.write("empty.csv", "\r\n");
    for value in ["NaN", "inf", "-1", "1e999", ""] {
        assert!(folder.refusal(&format!("check p.ron --set repeater.height_m={value}")).contains("height_m"));
        assert!(folder.refusal(&format!("export p.ron -o o.csv --blur={value}")).contains("--blur"));
        for (field, rest) in [
            ("duration_s", "trial: (FIELD)"),
            ("at_s", "bursts: [(FIELD, over_s: 1, messages: 1)]"),
            ("at_ms", "messages: [(FIELD, from: 1)]"),
        ] {
            folder.write("bad.ron", format!("(version: 1, {})", rest.replace("FIELD", &format!("{field}: {value}"))));
            assert!(folder.refusal("check bad.ron").contains(field), "{field}: {value}");
        }
        folder.write(
            "c.jsonl",
            format!(
                r#"{{"id":1,"step_m":{value},"elevations_m":[1,2,3],"tx_height_m":1,"rx_height_m":2,"freq_mhz":868}}"#
            ),
        );
        assert!(folder.refusal("loss c.jsonl").contains("step_m"), "{value}");
    }
    assert!(folder.refusal("check p.ron --set traffic.region=").contains("empty"));
    assert!(folder.refusal("import empty.csv -o o.ron").contains("it is empty"));
}

#[test]
fn a_row_of_units_under_the_header_is_read_as_part_of_it() {
    let read = |header: &str| import(&format!("{header}\nA,50,10,30,500\n"), &Plan::default()).unwrap();
    assert_eq!(read("name,lat,lon,height,power\n,°,-,[ft],mW"), read("name,lat,lon,height (ft),power (mW)"));
    let mesh = read("name,lat,lon,height,count\n,-,-,-,-");
    assert_eq!((mesh.nodes().len(), mesh.settings_of(&mesh.nodes()[0]).height_m.0), (1, 30.0));
    assert_eq!(import("at_s,from\ns,\n2,A\n", &mesh).unwrap().messages[0].at_ms, 2000);
    assert!(import("at_s,from\nms,\n2,A\n", &mesh).unwrap_err().contains("line 2"));
}

#[test]
fn a_region_that_would_lose_a_hash_sign_at_every_save_is_refused() {
    assert!(Plan::default().set("repeater.regions", "##valley").unwrap_err().to_string().contains("not a region name"));
}

#[test]
fn a_new_plan_takes_the_radio_of_its_part_of_the_world_and_a_chosen_one_stays() {
    let table = "name,lat,lon\nA,36.6,-84.2\n";
    let mut chosen = Plan::default();
    assert_eq!(import(table, &chosen).unwrap().radio.frequency_mhz, 910.525);
    chosen.set("radio.frequency_mhz", "433.5").unwrap();
    assert_eq!(import(table, &chosen).unwrap().radio.frequency_mhz, 433.5);
}

#[test]
fn the_european_duty_limit_at_433_mhz_does_not_apply_in_australia() {
    let mut empty = Plan::default();
    empty.set("radio.frequency_mhz", "433.5").unwrap();
    let plan = import("name,lat,lon\nBerlin,52.5,13.4\nSydney,-33.9,151.2\n", &empty).unwrap();
    assert_eq!(
        Vec::from_iter(plan.nodes().iter().map(|node| plan.settings_of(node).duty_limit_percent())),
        [10.0, 50.0]
    );
}

#[test]
fn row_numbers_as_ids_neither_replace_other_nodes_nor_double_shifted_ones() {
    let names = |plan: &Plan| Vec::from_iter(plan.nodes().iter().map(|node| node.name.clone()));
    let first = import("id,name,lat,lon\n1,A,50,10\n2,B,51,10\n", &Plan::default()).unwrap();
    for (rows, expected) in [
        ("1,C,52,10\n2,D,53,10", &["A", "B", "C", "D"][..]),
        ("1,C,52,10\n2,A,50,10\n3,B,51,10", &["A", "B", "C"]),
        ("1,Renamed,50,10\n2,B,51.5,10", &["Renamed", "B"]),
    ] {
        assert_eq!(names(&import(&format!("id,name,lat,lon\n{rows}\n"), &first).unwrap()), expected);
    }
}

#[test]
fn a_name_is_found_in_another_case_unless_that_is_ambiguous() {
    let mesh = import("name,lat,lon\nBob,50,10\nHill,51,10\nHILL,52,10\n", &Plan::default()).unwrap();
    assert_eq!([mesh.find("bob").unwrap().id.0, mesh.find("HILL").unwrap().id.0], [1, 3]);
    assert!(mesh.find("hill").unwrap_err().to_string().contains("more than one"));
}
