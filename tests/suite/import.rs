//! Tables as people really save them.

use ridgehop::import::Import;
use ridgehop::meshcore::Role;
use ridgehop::plan::{NodeKey, Plan, Value};

use crate::support::Folder;

const CLEAN: &str = "name,lat,lon,height_m,role\nÅs,59.66,10.78,7.5,repeater\nHall,59.7,-0.5,,room\n";

fn import_into(plan: &Plan, files: &[&[u8]]) -> Result<Plan, String> {
    let folder = Folder::new();
    let paths: Vec<_> =
        files.iter().enumerate().map(|(index, bytes)| folder.write(&format!("{index}.csv"), bytes)).collect();
    Import::read(&paths)
        .and_then(|tables| tables.try_on(plan, &Default::default()))
        .and_then(|(plan, report)| report.check().map(|()| plan))
        .map_err(|error| error.to_string())
}

fn import(files: &[&str]) -> Result<Plan, String> {
    import_into(&Plan::default(), &files.iter().map(|text| text.as_bytes()).collect::<Vec<_>>())
}

#[test]
fn a_clean_table_gives_its_nodes() {
    let plan = import(&[CLEAN]).unwrap();
    let nodes: Vec<_> = plan
        .nodes()
        .iter()
        .map(|node| (&*node.name, node.role, node.position.unwrap().into(), plan.settings_of(node).height_m.0))
        .collect();
    assert_eq!(nodes, [("Ås", Role::Repeater, (59.66, 10.78), 7.5), ("Hall", Role::Room, (59.7, -0.5), 10.0)]);
}

#[test]
fn other_ways_of_saving_it_give_the_same_plan() {
    let variants = [
        "name;lat;lon;height;role\r\nÅs;59,66;10,78;7,5;repeater\r\nHall;59,7;-0,5;;room\r\n",
        "\u{feff}Name\tLatitude\tLongitude\tHeight (m)\tType\nÅs\t59.66\t10.78\t7.5\tRepeater\nHall\t59.7\t−0.5\tn/a\tRoom Server",
        "Our mesh, spring\n\n,,,,\nROLE, NAME, LNG, LAT, Antenna height, notes\n2, Ås, 10.78, 59.66, 7.5 m, \"a, b\"\n,,,,\n3, Hall, 0.5 W, 59.7N\n\nExported today\n"
            .replace(" \"a, b\"", "\"a, b\"")
            .leak(),
        "sep=;\rname;lat;lon;height_m;role;;\r\"Ås\";\"59.66\";10.78;7.50;repeater;;\rHall;59.7;-.5;;room;;\r",
    ];
    for text in variants {
        assert_eq!(import(&[text]), import(&[CLEAN]), "{text}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(import_into(&Plan::default(), &[&utf16]), import(&[CLEAN]));
}

#[test]
fn units_in_a_header_or_a_cell_are_converted() {
    let plan =
        import(&["name,lat,lon,mast (ft),gain dBd,tx_power\nA,50,10,100,3,500 mW\nB,50,10,10 m,5 dBi,22\n"]).unwrap();
    let figures = plan
        .nodes()
        .iter()
        .map(|node| plan.settings_of(node))
        .map(|node| [node.height_m.0, node.gain_dbi.0, node.tx_power_dbm.0].map(|figure| (figure * 100.0).round()));
    assert_eq!(figures.collect::<Vec<_>>(), [[3048.0, 515.0, 2699.0], [1000.0, 500.0, 2200.0]]);
}

#[test]
fn each_bad_row_is_named_by_its_line() {
    let cases = [
        ("name,lat,lon,height\n\nÅs,59,66,10,78,7,5\n", "line 3: 7 values under 4 headers"),
        ("name,lat,lon\r\nA,50,10\r\n\r\nB,95,10\r\nC,50,\r\n", "line 4: latitude 95"),
        ("name,lat,lon\nA,50,10\nC,50,\n", "line 3: a position needs both"),
        ("name,lat,lon\nA,NaN,10\n", "line 2: \"NaN\" is not a latitude"),
        ("name,lat,lon,txdelay\nA,50,10,3\n", "line 2: tx_delay must be from 0 to 2"),
        ("id,lat,lon\n7,50,10\n7,51,10\n", "line 3: an earlier row has the id"),
        ("name,lat,lon\n\"A,50,10\nB,51,10\nC,52,10\n", "line 2: a quotation mark"),
        ("name,lat,latitude,lon\n", "line 1: the columns \"lat\" and \"latitude\""),
        ("A,50,10\n", "line 1: no header row"),
        ("from,to\nÅs,Hal\n", "line 2: no node has the id or name \"Hal\""),
        ("from,to,snr_db\nÅs,Ås,3\n", "line 2: a link needs two different nodes"),
        ("at_ms,from\n\"19,198\",Ås\n", "line 2: at_ms \"19,198\" could be thousands or a decimal"),
        ("at_ms,from,payload_bytes\n5,Ås,300\n", "line 2: payload_bytes must be from 1 to 184"),
    ];
    for (text, expected) in cases {
        let message = import(&[CLEAN, text]).unwrap_err();
        assert!(message.contains(&format!("1.csv, {expected}")), "{text}: {message}");
    }
}

#[test]
fn nodes_at_placeholder_positions_are_unplaced_and_keep_their_links() {
    let plan = import(&[
        "from,to,count\nA,c,2\nid-b,C,\nA,C,3\n",
        "id,name,lat,lon\nid-a,A,0,0\nid-b,B,0.0033,0.0033\nid-c,C,51.48,0\n",
    ])
    .unwrap();
    assert_eq!(plan.nodes().iter().map(|node| node.position.is_some()).collect::<Vec<_>>(), [false, false, true]);
    assert_eq!(
        plan.observed_links.iter().map(|link| (link.from.0, link.to.0, link.count)).collect::<Vec<_>>(),
        [(1, 3, Some(5)), (2, 3, None)]
    );
}

#[test]
fn two_nodes_may_share_a_name_but_a_link_must_say_which_it_means() {
    let twins = "name,lat,lon\nTwin,50,10\nTwin,51,10\nB,52,10\n";
    let plan = import(&[twins]).unwrap();
    assert_eq!((plan.nodes().len(), import_into(&plan, &[twins.as_bytes()])), (3, Ok(plan.clone())));
    assert!(import(&[twins, "from,to\nTwin,B\n"]).unwrap_err().contains("2 nodes are called \"Twin\""));
}

#[test]
fn importing_again_takes_what_the_table_changed_and_keeps_local_edits() {
    let mut plan = import(&[CLEAN]).unwrap();
    let id = plan.nodes()[0].id;
    plan.change_node(id, |node| {
        node.name = "Ås, moved".into();
        node.position = Some("59.67, 10.78".parse().unwrap());
        node.settings.set(NodeKey::Gain, Value::Number(8.0)).unwrap();
    });
    let again = import_into(&plan, &[CLEAN.replace("7.5", "12").as_bytes()]).unwrap();
    let node = again.node(id).unwrap();
    let settings = again.settings_of(again.node(id).unwrap());
    assert_eq!(
        (again.nodes().len(), &*node.name, node.position.unwrap().lat, settings.gain_dbi.0, settings.height_m.0),
        (2, "Ås, moved", 59.67, 8.0, 12.0)
    );
}

#[test]
fn listed_messages_become_the_only_traffic_and_set_the_duration() {
    let plan = import(&[CLEAN, "at_ms,from,to,payload_bytes\n125000,Ås,Hall,20\n1 000,Hall,,35\n"]).unwrap();
    assert_eq!(
        plan.messages.iter().map(|message| (message.at_ms, message.to.is_some())).collect::<Vec<_>>(),
        [(1000, false), (125_000, true)]
    );
    assert_eq!((plan.trial.duration_s, plan.traffic.adverts, plan.assumes_handhelds()), (180.0, false, false));
    assert!(import(&[CLEAN]).unwrap().assumes_handhelds());
}
