//! What is found wrong with a plan.

use ridgehop::study::operator::findings::{Kind, findings};
use ridgehop::terrain::Terrain;

use crate::support::{Folder, Mesh, network};

/// Each finding of this kind, as the names of its nodes and its words.
fn found(mesh: &Mesh, kind: Kind) -> Vec<(String, String)> {
    let of_kind =
        findings(&network(&mesh.plan, &Terrain::default())).into_iter().filter(|finding| finding.kind == kind);
    let names = |ids: &[_]| Vec::from_iter(ids.iter().map(|&id| mesh.plan.node(id).unwrap().name.as_str())).join(" ");
    of_kind.map(|finding| (names(&finding.nodes), finding.text + " " + &finding.fix)).collect()
}

#[test]
fn power_duty_and_band_edges_follow_the_local_rules() {
    let is_found = |kind, settings: &str| !found(&Mesh::new().node("R", settings), kind).is_empty();
    for (kind, within, over) in [
        // 27.35 dBm ERP against 500 mW.
        (Kind::OverPower, "at=50,10 gain_dbi=7.6", "at=50,10 gain_dbi=8"),
        (
            Kind::OverPower,
            "at=40,-100 frequency_mhz=910 gain_dbi=9 cable_loss_db=0 tx_power_dbm=27",
            "at=40,-100 frequency_mhz=910 gain_dbi=9 cable_loss_db=0 tx_power_dbm=28",
        ),
        // 25 mW in each 3 kHz makes 27.2 dBm at 62.5 kHz.
        (
            Kind::OverPower,
            "at=-33,151 frequency_mhz=916.575 gain_dbi=5.5",
            "at=-33,151 frequency_mhz=916.575 gain_dbi=6",
        ),
        (Kind::OverDuty, "at=50,10 duty_percent=10", "at=50,10 duty_percent=50"),
        (Kind::BandEdge, "at=50,10 frequency_mhz=869.525 bandwidth_khz=250", "at=50,10 bandwidth_khz=125"),
    ] {
        assert!(!is_found(kind, within) && is_found(kind, over), "{over}");
    }
    assert!(found(&Mesh::new().node("R", "duty_percent=50"), Kind::OverDuty)[0].1.contains("set dutycycle 10"));
}

#[test]
fn a_stock_repeater_is_over_the_duty_limit_in_europe_alone() {
    let (names, words) = found(&Mesh::new().node("R", "at=47,8").node("A", "at=47,8"), Kind::OverDuty).remove(0);
    assert!(names == "R" && words.contains("assumed") && words.contains("set af 9"), "{words}");
    assert!(found(&Mesh::new().set("radio.preset=us").node("R", "at=40,-100"), Kind::OverDuty).is_empty());
    let narrow_band = found(&Mesh::new().node("R", "at=47,8 frequency_mhz=868.3"), Kind::OverDuty);
    assert!(narrow_band[0].1.contains("only firmware 1.17"));
}

#[test]
fn advert_intervals_that_the_firmware_refuses_are_found() {
    let mesh =
        Mesh::new().node("R1", "flood_advert_hours=2").node("R2", "advert_minutes=59").node("R3", "advert_minutes=60");
    assert_eq!(found(&mesh, Kind::AdvertInterval)[0].0, "R1 R2");
}

#[test]
fn ids_clash_only_between_near_repeaters_and_only_up_to_their_common_length() {
    let mut mesh = Mesh::new().chain("R1 R2 R3 R4 R5 R6");
    for (name, key) in [("R1", "aa1100"), ("R3", "aa1122"), ("R6", "aa1100"), ("R4", "bb0000"), ("R5", "bb0100")] {
        let id = mesh.id(name);
        mesh.plan.change_node(id, |node| node.public_key = Some(key.to_owned().try_into().unwrap()));
    }
    assert_eq!(Vec::from_iter(found(&mesh, Kind::IdClash).into_iter().map(|clash| clash.0)), ["R1 R3 R4 R5", "R1 R3"]);

    let folder = Folder::new();
    mesh.plan.save(&folder.path("plan.ron")).unwrap();
    let text = folder.run("check plan.ron").stdout;
    assert!(text.contains("Id    Shared by\naa    R1, R3\nbb    R4, R5\naa11  R1, R3\n"), "{text}");
    assert!(text.contains("4 repeaters share their 1-byte id with one nearby. (R1, R3, R4 and 1 more.)"), "{text}");
}

#[test]
fn islands_one_way_links_odd_radios_and_old_firmware_name_their_nodes() {
    let mesh = Mesh::new().chain("A R1 R2").chain("R3 B").hears("R3", "R2", 0.0).node("R1", "firmware=1.13");
    let mesh = mesh.set("traffic.hash_size=2");
    assert_eq!(
        [Kind::Islands, Kind::OneWay, Kind::OldFirmware].map(|kind| found(&mesh, kind)[0].0.clone()),
        ["R3 B", "R3", "R1"]
    );
    assert!(found(&mesh.set("traffic.hash_size=1"), Kind::OldFirmware).is_empty());
    let near = Mesh::new()
        .set("links.source=terrain links.model=free-space")
        .node("R1", "at=50,10")
        .node("R2", "at=50,10.01 sf=9");
    assert_eq!(found(&near, Kind::RadiosDiffer)[0].0, "R2");
}
