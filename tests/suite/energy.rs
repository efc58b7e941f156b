//! Energy accounts, on meshes where they can be added up by hand.

use ridgehop::plan::{Outage, PowerState};
use ridgehop::sim::Outcome;
use serde_json::Value;

use crate::support::{Folder, Mesh, assert_near};

/// Of the 37-byte frame that a companion sends, and of the 38 bytes that a repeater makes of it.
const AIRTIME_S: f64 = 0.508_928;
const CURRENTS: &str = "tx_current_ma=100 rx_current_ma=20 idle_current_ma=10 sleep_current_ma=1 voltage_v=4";

fn energy(mesh: &Mesh) -> Value {
    let folder = Folder::new();
    mesh.plan.save(&folder.path("plan.ron")).unwrap();
    assert!(folder.run("energy plan.ron --trials 2").stdout.contains("Transmit, J"));
    folder.result("energy plan.ron --trials 2")
}

fn figure(result: &Value, name: &str, path: &str) -> f64 {
    let node = result["nodes"].as_array().unwrap().iter().find(|node| node["name"] == name).unwrap();
    node.pointer(path).unwrap().as_f64().unwrap()
}

#[test]
fn time_and_energy_are_counted_by_state() {
    let mesh = Mesh::new().set("duration_s=100").chain("A B").sends("A", 1000).sends("A", 5000);
    let result = energy(&mesh.node("A", CURRENTS).node("B", CURRENTS).node("B", "power_saving=on"));
    let busy = 2.0 * AIRTIME_S;
    let quiet = 100.0 - 2.0 * AIRTIME_S;
    for (name, path, expected) in [
        ("A", "/seconds/transmit", busy),
        ("A", "/joules/transmit", busy * 0.1 * 4.0),
        ("A", "/joules/idle", quiet * 0.01 * 4.0),
        ("A", "/joules/receive", 0.0),
        ("B", "/joules/receive", busy * 0.02 * 4.0),
        ("B", "/joules/sleep", quiet * 0.001 * 4.0),
        ("B", "/joules/idle", 0.0),
        ("B", "/mean_ma/mean", (busy * 20.0 + quiet) / 100.0),
        ("A", "/used_mah_over_time/0", (AIRTIME_S * 100.0 + (2.5 - AIRTIME_S) * 10.0) / 3600.0),
    ] {
        assert_near(figure(&result, name, path), expected, 1e-9);
    }
    assert_near(result["joules_over_time"]["transmit"][39].as_f64().unwrap(), busy * 0.4, 1e-9);
    assert!(result["lifetime"]["first_empty_h"].is_null());
}

#[test]
fn overlapping_frames_are_heard_once_and_a_node_that_is_off_draws_nothing() {
    let mut mesh =
        Mesh::new().set("duration_s=100").chain("A B C").sends("A", 1000).sends("C", 1200).sends("A", 60_000);
    let node = mesh.id("B");
    mesh.plan.outages.push(Outage { node, from_s: 50.0, until_s: Some(80.0) });
    let result = energy(&mesh);
    assert_near(figure(&result, "B", "/seconds/receive"), AIRTIME_S + 0.2, 1e-9);
    assert_near(figure(&result, "B", "/seconds/idle"), 70.0 - AIRTIME_S - 0.2, 1e-9);
}

#[test]
fn a_repeater_stops_when_its_battery_is_empty() {
    // 0.1 mAh is 360 mA s. Its relay costs 90 mA more than idling for one airtime, and hearing costs 10 more.
    let mesh = Mesh::new()
        .set("duration_s=100")
        .chain("A R B")
        .node("R", CURRENTS)
        .node("R", "battery_mah=0.1")
        .sends("A", 1000);
    let relay = mesh.play().sent("R")[0].0;
    let life_s = (360.0 - 90.0 * (relay.end - relay.start).seconds() - 10.0 * AIRTIME_S) / 10.0;
    let result = energy(&mesh);
    assert_near(3600.0 * figure(&result, "R", "/life_h"), life_s, 1e-6);
    assert_eq!(
        (figure(&result, "R", "/emptied"), &result["lifetime"]["first_split_h"]),
        (1.0, &result["lifetime"]["first_empty_h"])
    );

    let second_frame_ending_at = |seconds: f64| mesh.clone().sends("A", ((seconds - AIRTIME_S) * 1000.0) as u32).play();
    // That frame shortens the life by one more airtime.
    assert_eq!(second_frame_ending_at(life_s - AIRTIME_S - 0.01).outcomes("R"), [Outcome::Relayed; 2]);
    let late = second_frame_ending_at(life_s + 1.0);
    assert_eq!((late.outcomes("R"), late.outcomes("B").len()), (vec![Outcome::Relayed, Outcome::NodeDown], 1));
    assert_near(mesh.sends("A", 60_000).report(2).delivery.unwrap().mean, 0.5, 1e-9);
}

#[test]
fn batteries_that_last_change_no_outcome() {
    let mesh = Mesh::new()
        .set("traffic.channel_per_hour=200 channel.fading_db=3 warm_up_s=20")
        .chain("A R1 R2 R3 B")
        .chain("R1 C R3");
    assert_eq!(mesh.report(8), mesh.clone().set("repeater.battery_mah=3000 companion.battery_mah=50").report(8));
}

#[test]
fn the_lifetime_tells_the_first_empty_battery_from_the_first_split() {
    let ring = Mesh::new().set("repeater.idle_current_ma=10").chain("R1 R2 R3 R4 R5 R6 R1");
    let lifetime = &energy(
        &ring.node("R1", "battery_mah=1000").node("R2", "battery_mah=2000").node("R4", "battery_mah=3000"),
    )["lifetime"];
    for (event, hours) in [("first_empty_h", 100.0), ("first_split_h", 300.0), ("half_empty_h", 300.0)] {
        assert_near(lifetime[event].as_f64().unwrap(), hours, 1e-6);
    }
}

#[test]
fn a_board_brings_its_currents_and_no_other_boards() {
    let currents = |settings: &str| {
        let settings = Mesh::new().set(settings).plan.default_settings(ridgehop::meshcore::Role::Repeater);
        [PowerState::Transmit, PowerState::Receive, PowerState::Idle, PowerState::Sleep]
            .map(|state| settings.current_ma(state))
    };
    assert_eq!(currents(""), [130.0, 12.0, 12.0, 7.5]);
    assert_eq!(currents("repeater.device=heltec-v3 repeater.tx_power_dbm=21"), [161.0, 50.0, 50.0, 10.5]);
    assert_eq!(
        currents("repeater.device=heltec-v3 repeater.device=heltec-t114 repeater.tx_power_dbm=14"),
        [106.0, 17.0, 17.0, 17.0]
    );
    assert_eq!(currents("repeater.device=heltec-v3 repeater.device=t-echo"), currents(""));
}

#[test]
fn a_watt_from_an_amplifier_draws_more_than_a_watt() {
    let mut plan = ridgehop::plan::Plan::default();
    plan.set("repeater.tx_power_dbm", "30").unwrap();
    let settings = plan.default_settings(ridgehop::meshcore::Role::Repeater);
    // 12 mA idle, 118 mA for the chip's 158 mW, and 842 mW more at 30% and 3.7 V.
    assert_near(settings.current_ma(ridgehop::plan::PowerState::Transmit), 12.0 + 118.0 + 758.1, 0.5);
}
