//! Other protocols and moving nodes in the window.

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use ridgehop::plan::Protocol;

use super::{Window, launch, prepare};
use crate::support::example;

/// Those of `labels` that the window shows.
fn shown_among<'a>(window: &Window, labels: &[&'a str]) -> Vec<&'a str> {
    labels.iter().copied().filter(|label| window.harness.query_all_by_label(label).next().is_some()).collect()
}

#[test]
fn a_meshcore_plan_shows_no_routing_until_its_protocol_changes() {
    let folder = prepare("first-repeater");
    let mut window = Window::launch(launch(&folder));
    window.command("settings");
    let sections = ["Radio", "Protocol", "Link layer", "Mobility", "Wires", "Traffic"];
    assert_eq!(shown_among(&window, &sections), ["Radio", "Traffic"]);
    let pages =
        ["Why is it lost?", "Play a trial", "Airtime", "Packets", "Routes", "In touch?", "Transfers", "Fidelity"];
    window.click("Diagnose");
    assert_eq!(shown_among(&window, &pages), ["Why is it lost?", "Play a trial", "Airtime"]);
    window.click("Research");
    assert_eq!(shown_among(&window, &pages), ["Transfers", "Fidelity"]);
    window.command("Protocols");
    window.click("Tables");
    window.wait_for("OLSRv2");
    window.settle();
    assert!(window.shows(folder.run("protocols p.ron").stdout.lines().next().unwrap()));
    window.click_role(Role::ComboBox, "Protocol");
    window.click_role(Role::Button, "AODV");
    assert_eq!(window.plan().trial.protocol, Protocol::Aodv);
    window.wait_for("Link layer");
}

#[test]
fn routes_and_markers_follow_the_time_cursor() {
    let folder = prepare("dsr");
    let mut window = Window::launch(launch(&folder));
    let start = window.marker("Node 8");
    window.click_at(start);
    window.command("Routes");
    window.wait_for("At 120.0 s, Node 8 has");
    assert!(window.marker("Node 8").distance(start) > 20.0);
    window.command("Play a trial");
    window.wait_until(|window| window.state().playback.is_some());
    let seconds = window.state().cursor_s();
    window.command("Routes");
    window.wait_for(&format!("At {seconds:.1} s, Node 8 has"));
}

#[test]
fn a_gpx_file_becomes_a_walker_whose_route_is_judged() {
    let folder = prepare("cumberland-ridges");
    let file = folder.write(
        "hike.gpx",
        "<gpx><rte><name>Hike</name><rtept lat='36.58' lon='-84.15'/><rtept lat='36.56' lon='-84.19'/></rte></gpx>",
    );
    let mut window = Window::launch(launch(&folder));
    window.command("Load tracks");
    window.fill(Role::TextInput, "File path", file.to_str().unwrap());
    window.wait_for(folder.run("touch p.ron hike.gpx").stdout.lines().next().unwrap());
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(*window.plan(), example("cumberland-ridges"));
}
