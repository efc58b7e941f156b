//! The lines that are offered for a real repeater's console. What each release accepts is from the firmware's source.

use ridgehop::meshcore::LoopDetect;
use ridgehop::plan::{NodeKey, Origin, Plan};
use ridgehop::study::proposal::changes::{Script, changes};
use serde_json::json;

use crate::support::{Folder, Mesh};

/// For a repeater that exists, from one set of entered settings to those with more on top.
fn script(before: &str, more: &str) -> Script {
    let before = Mesh::new().node("R", before);
    changes(&before.plan, &before.clone().node("R", more).plan, None).scripts.remove(0)
}

fn planned(settings: &str) -> Plan {
    let mut mesh = Mesh::new().node("R", settings);
    let id = mesh.id("R");
    mesh.plan.change_node(id, |node| node.planned = true);
    mesh.plan
}

fn setup(settings: &str) -> Script {
    let plan = planned(settings);
    changes(&plan, &plan, None).scripts.remove(0)
}

fn warns(script: &Script, words: &str) -> bool {
    script.warnings.iter().any(|warning| warning.contains(words))
}

#[test]
fn power_is_set_at_the_chip_of_a_known_board() {
    for (before, after, command, undo) in [
        ("board=heltec-v4 tx_power_dbm=22", "tx_power_dbm=19", "set tx 7", "set tx 10"),
        ("board=heltec-v4 tx_power_dbm=28", "tx_power_dbm=22", "set tx 10", "set tx 22"),
        ("board=station-g2 tx_power_dbm=27", "tx_power_dbm=24", "set tx 4", "set tx 7"),
        ("board=ikoka-2w tx_power_dbm=33", "tx_power_dbm=26", "set tx 2", "set tx 9"),
        ("board=rak4631 tx_power_dbm=20", "tx_power_dbm=14", "set tx 14", "set tx 20"),
    ] {
        let script = script(before, after);
        assert_eq!([script.commands, script.undo], [[command], [undo]]);
        assert_eq!(script.read_first, ["board", "get tx"]);
    }
}

#[test]
fn no_power_is_set_on_an_unknown_board_or_past_a_boards_limit() {
    for (before, after, reason) in [
        ("tx_power_dbm=22", "tx_power_dbm=19", "board is not known"),
        ("board=ikoka-2w tx_power_dbm=33", "tx_power_dbm=34", "no safe setting"),
        ("board=station-g2 tx_power_dbm=27", "tx_power_dbm=40", "no safe setting"),
        ("board=rak4631 tx_power_dbm=22", "tx_power_dbm=19.5", "no safe setting"),
        ("board=rak4631 tx_power_dbm=22 firmware=1.13", "tx_power_dbm=0", "left out"),
        ("board=station-g2 tx_power_dbm=27", "tx_power_dbm=18", "enter the firmware"),
    ] {
        let script = script(before, after);
        assert!(script.commands.is_empty() && script.undo.is_empty() && warns(&script, reason), "{script:?}");
    }
}

#[test]
fn an_assumed_value_is_read_first_and_never_restored() {
    let script = script("board=heltec-v4 rx_delay=3", "tx_power_dbm=16 tx_delay=1 rx_delay=0");
    assert_eq!(script.commands, ["set tx 4", "set txdelay 1", "set rxdelay 0"]);
    assert_eq!(script.read_first, ["board", "get tx", "get txdelay", "get rxdelay"]);
    assert_eq!(script.undo, ["set rxdelay 3"]);
    assert!(warns(&script, "write down the replies"));
}

#[test]
fn a_repeater_that_exists_runs_the_firmwares_defaults_and_a_planned_one_is_set_up_to_be_legal() {
    let defaults = |plan: &Plan| {
        let settings = plan.settings_of(&plan.nodes()[0]);
        (settings.duty_limit_percent(), settings.loop_detect, settings.tx_power_dbm.0)
    };
    let mut plan = Mesh::new().set("repeater.device=heltec-v4").node("R", "at=52,5").plan;
    assert_eq!(defaults(&plan), (50.0, LoopDetect::Off, 22.0));
    assert_eq!(plan.origin_of(&plan.nodes()[0], NodeKey::TxPower), Origin::Assumed);
    let id = plan.nodes()[0].id;
    plan.change_node(id, |node| node.public_key = None);
    assert_eq!(defaults(&plan), (10.0, LoopDetect::Minimal, 28.0));
    plan.change_node(id, |node| node.heard = Some("2026-05-01T12:00:00Z".parse().unwrap()));
    assert_eq!(defaults(&plan), (50.0, LoopDetect::Off, 22.0));

    let script = setup("at=52,5 board=rak4631");
    let lines = ["set tx 22", "set loop.detect minimal", "set advert.interval 0", "set dutycycle 10"];
    assert_eq!(script.commands, [&lines[..], &["set radio 869.618,62.5,8,8", "reboot"]].concat());
    assert!(script.undo.is_empty());
    // 28 dBm into 3 dBi is past 500 mW ERP.
    let too_loud = setup("at=52,5 board=heltec-v4");
    assert!(!too_loud.commands.contains(&"set tx 22".into()) && warns(&too_loud, "above the legal limit"));
}

#[test]
fn learning_that_a_repeater_exists_asks_for_no_command() {
    let heard = Mesh::new().node("R", "at=52,5").plan;
    let mut unheard = heard.clone();
    unheard.change_node(heard.nodes()[0].id, |node| node.public_key = None);
    assert_eq!(changes(&unheard, &heard, None).scripts, []);
}

#[test]
fn each_line_is_one_that_the_firmware_takes_and_keeps() {
    for (firmware, change, expected) in [
        ("", "duty_percent=10", Some("set af 9")),
        ("firmware=1.14.1", "duty_percent=10", Some("set af 9")),
        ("firmware=1.15", "duty_percent=10", Some("set dutycycle 10")),
        ("firmware=1.16", "duty_percent=1", None),
        ("firmware=1.17", "duty_percent=1", Some("set dutycycle 1")),
        ("firmware=1.17", "duty_percent=0.1", Some("set af 999")),
        ("", "flood_advert_hours=2", None),
        ("", "advert_minutes=30", None),
        ("", "advert_minutes=61", Some("set advert.interval 60")),
        ("firmware=1.13", "flood_advert_hours=48", Some("set flood.advert.interval 48")),
        ("firmware=1.13", "flood_advert_hours=49", None),
        ("firmware=1.13", "sf=6", None),
        ("firmware=1.14.1", "default_region=fen", None),
    ] {
        let script = script(firmware, change);
        assert_eq!(script.commands, Vec::from_iter(expected), "{firmware} {change}");
        assert!(!script.warnings.is_empty());
    }
    let on_unknown_firmware = script("", "flood_max_advert=4");
    assert!(on_unknown_firmware.read_first[0] == "ver" && warns(&on_unknown_firmware, "1.16 or later"));
}

#[test]
fn regions_that_a_repeater_has_are_neither_moved_nor_removed() {
    let changed = script("regions=eu,fen", "regions=eu,wold");
    assert_eq!(changed.commands, ["region put #wold", "region allowf #wold", "region denyf #fen", "region save"]);
    assert_eq!(changed.undo, ["region denyf #wold", "region allowf #fen", "region save"]);
    assert!(script("", "regions=wold").undo.is_empty(), "it may have had that region all along");

    // The name is put first, or "fen" would match "fenland". It is not relayed, though the command allows it.
    let scoped = script("regions=fenland", "default_region=fen");
    assert_eq!(scoped.commands, ["region put #fen", "region default #fen", "region denyf #fen", "region save"]);
    let sensor = Mesh::new().node("S", "");
    let unsaved = changes(&sensor.plan, &sensor.clone().node("S", "default_region=fen").plan, None).scripts.remove(0);
    assert!(unsaved.commands.is_empty() && warns(&unsaved, "cannot save"));
    let longest = "n".repeat(30);
    assert_eq!(script("", &format!("regions={longest}")).commands[0], format!("region put {longest}"));
}

#[test]
fn a_drawn_region_gets_commands_and_those_that_were_there_do_not() {
    let mut mesh = Mesh::new().chain("A R1 R2").sends("A", 0).node("R1", "regions=eu").node("R2", "regions=eu");
    let members = ["A", "R1"].map(|name| mesh.id(name));
    mesh.plan.add_to_region("fen", &members.into()).unwrap();
    let folder = Folder::new();
    mesh.plan.save(&folder.path("plan.ron")).unwrap();
    let result = folder.result("regions plan.ron --trials 2");
    assert_eq!(result["repeaters"].as_array().unwrap().len(), 1);
    assert_eq!(result["repeaters"][0]["commands"], json!(["region put #fen", "region allowf #fen", "region save"]));
    assert_eq!(result["repeaters"][0]["undo"], json!(["region denyf #fen", "region save"]));
    assert_eq!(result["already_set"][0]["name"], "R2");
}

#[test]
fn a_name_cannot_start_a_line_of_its_own_among_the_commands() {
    let mut mesh = crate::tune::diamond();
    for name in ["R1", "R2"] {
        let id = mesh.id(name);
        mesh.plan.change_node(id, |node| node.name = format!("{name}\nerase\r\u{2028}poweroff"));
    }
    let folder = Folder::new();
    mesh.plan.save(&folder.path("plan.ron")).unwrap();
    let text = folder.run("tune plan.ron --trials 4000 --max-slowdown 5000 --levers tx_delay").stdout;
    assert!(text.contains("set txdelay") && text.contains("erase"), "{text}");
    assert!(text.lines().filter(|line| line.contains("erase")).all(|line| line.starts_with('R')), "{text}");
}

#[test]
fn a_report_carries_every_warning_of_the_tuning() {
    let folder = Folder::new();
    crate::tune::diamond().plan.save(&folder.path("plan.ron")).unwrap();
    let limits = "--max-slowdown 5000 --allow-single-points --allow-coverage-loss";
    let tuned = folder.result(&format!("tune plan.ron -o tuned.ron --trials 4000 --levers repeat {limits}"));
    folder.result("report tuned.ron --baseline plan.ron -o page.html --trials 2");
    let page = folder.read("page.html").replace("&#34;", "\"");
    let warnings = tuned["repeaters"][0]["warnings"].as_array().unwrap();
    assert!(warnings.len() == 2 && page.contains("cuts off everyone") && page.contains("get repeat"));
    assert!(warnings.iter().all(|warning| page.contains(warning.as_str().unwrap())));
}
