//! Changing the plan on the map and in the panels.

use std::sync::Arc;

use egui::{Event, Key, Modifiers, Role, vec2};
use egui_kittest::kittest::Queryable;
use ridgehop::plan::Plan;

use super::{Window, launch, prepare};
use crate::support::{Folder, assert_near, example, example_terrain, network};

/// The window's clock goes by frames, so this does not depend on the machine.
const FRAMES_PAST_A_DOUBLE_CLICK: usize = 40;

#[test]
fn a_repeater_is_placed_dragged_undone_saved_and_reopened() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let spot = window.marker("North knob") + vec2(60.0, -60.0);
    window.click("Add repeater");
    window.click_at(spot);
    window.press(Modifiers::NONE, Key::Escape);
    let placed = window.node("Repeater 1");
    assert!(placed.planned && window.marker("Repeater 1").distance(spot) < 1.0);

    // Its links are those of where it is, while the button is still down.
    let target = spot + vec2(40.0, 90.0);
    window.hold_and_move(spot, target);
    window.wait_until(Window::has_current_links);
    let links = window.state().results.links.clone().unwrap();
    assert!(links.network.signals() == network(&window.plan(), &example_terrain()).signals());
    window.button(target, false);
    let moved = window.node("Repeater 1");
    assert!(
        window.marker("Repeater 1").distance(target) < 1.0
            && moved.position.unwrap().lat < placed.position.unwrap().lat
    );

    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.node("Repeater 1"), placed);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(*window.plan(), example("cumberland-ridges"));
    for _ in 0..2 {
        window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    }
    assert_eq!(window.node("Repeater 1"), moved);

    window.press(Modifiers::COMMAND, Key::S);
    window.give_path(&folder.path("mine"));
    let saved = window.plan();
    assert_eq!(Plan::load(&folder.path("mine.ron")).unwrap(), *saved);

    window.close();
    let mut reopened = Window::plain(&folder);
    reopened.press(Modifiers::COMMAND, Key::N);
    reopened.click("File");
    reopened.click_containing("Open recent");
    reopened.click(folder.path("mine.ron").to_str().unwrap());
    reopened.wait_until(|window| window.plan() == saved);
}

#[test]
fn many_nodes_are_boxed_edited_duplicated_and_deleted() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let from = window.marker("North knob") - vec2(20.0, 20.0);
    let to = window.marker("Middle ridge") + vec2(20.0, 20.0);
    window.harness.event(Event::ModifiersChanged(Modifiers::SHIFT));
    window.hold_and_move(from, to);
    window.button(to, false);
    window.harness.event(Event::ModifiersChanged(Modifiers::NONE));
    assert!(window.shows("2 nodes"));

    window.fill(Role::SpinButton, "Antenna height", "100 ft");
    assert_eq!(
        ["North knob", "Middle ridge", "East hill"].map(|name| window.settings(name).height_m.0),
        [30.48, 30.48, 6.0]
    );
    window.press(Modifiers::COMMAND, Key::D);
    assert_eq!((window.plan().nodes().len(), window.settings("North knob copy").height_m.0), (18, 30.48));
    window.press(Modifiers::NONE, Key::Delete);
    assert_eq!(window.plan().nodes().len(), 16);
    for _ in 0..3 {
        window.press(Modifiers::COMMAND, Key::Z);
    }
    assert_eq!(*window.plan(), example("cumberland-ridges"));
}

#[test]
fn coordinates_are_typed_and_a_mistake_changes_nothing() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.press(Modifiers::COMMAND, Key::N);
    window.press(Modifiers::COMMAND, Key::F);
    window.harness.event(Event::Text("36°34'N 84°16'W".into()));
    window.click("Place a repeater here");
    assert_eq!(
        (window.node("Repeater 1").position.unwrap().into(), window.plan().radio.frequency_mhz),
        ((36.566_667, -84.266_667), 910.525)
    );
    window.click("Layers");
    window.wait_for("km² of land more likely than not");
    window.click("Layers");
    window.click("Name, position and role");
    window.fill(Role::TextInput, "Position", "36.6, -184");
    assert!(window.shows("longitude -184") && window.node("Repeater 1").position.unwrap().lat < 36.6);
    window.fill(Role::TextInput, "Position", "48.1, 11.5");
    window.wait_for("Terrain is missing here");
}

#[test]
fn a_link_opens_its_profile_a_handheld_lists_its_contacts_and_a_sector_is_aimed() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.click("Zoom to fit");
    window.wait_until(|window| window.has_current_links() && window.state().report().is_some());
    let knob = window.marker("North knob");
    let ridge = window.marker("Northeast ridge");
    window.click_at(knob);
    window.click_at(knob.lerp(ridge, 0.4));
    window.redraw();
    assert!(
        window.shows("North knob to Northeast ridge, 11.7 km")
            && window.shows("A good link both ways")
            && window.shows("Fade allowance")
    );

    window.press(Modifiers::NONE, Key::H);
    window.click_at(window.marker("North knob") + vec2(0.0, 25.0));
    assert!(window.shows("A handheld here"));
    window.press(Modifiers::NONE, Key::V);
    window.click("Back to Mesh");
    window.click("Close");

    window.click_at(window.marker("Middle ridge"));
    window.click("Antenna and cable");
    window.click_role(Role::ComboBox, "Antenna");
    window.click("Sector");
    let handle = window.harness.get_by_label_contains("Aim of Middle ridge").rect().center();
    let east = window.marker("Middle ridge") + vec2(80.0, 0.0);
    window.hold_and_move(handle, east);
    window.button(east, false);
    assert_near(window.settings("Middle ridge").azimuth_deg, 90.0, 1.0);
}

#[test]
fn events_are_added_for_the_selection_and_stopped_work_resumes() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.click_at(window.marker("Middle ridge"));
    window.command("groups and events");
    window.click("Outages (0)");

    window.click("Switch the selection off");
    assert_eq!(window.plan().outages[0].node, window.node("Middle ridge").id);

    window.edit("A long run", move |plan| plan.trial.duration_s = 500_000.0);
    window.wait_for("Simulating");
    window.click("Stop");
    window.settle();
    assert!(window.shows("Results are stopped"));
    window.press(Modifiers::COMMAND, Key::Z);
    window.click("Resume");
    window.settle();
    assert!(window.state().report().unwrap().1);
}

#[test]
fn stacked_nodes_are_picked_in_turn() {
    let folder = prepare("id-clashes");
    let mut plan = example("id-clashes");
    let tower = plan.nodes()[0].clone();
    let church = plan.nodes()[1].id;
    plan.change_node(church, |node| node.position = tower.position);
    plan.save(&folder.path("p.ron")).unwrap();
    let mut window = Window::launch(launch(&folder));
    let mut picked = [(); 2].map(|()| {
        window.click_at(window.marker("Church"));
        window.harness.run_steps(FRAMES_PAST_A_DOUBLE_CLICK);
        *window.state().selection.first().unwrap()
    });
    picked.sort();
    assert_eq!(picked, [tower.id, church]);
}

#[test]
fn a_changed_mast_moves_an_observed_link_until_the_readings_are_said_to_hold() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let [from, to] = ["North knob", "Trailhead"].map(|name| window.node(name).id);
    let link =
        ridgehop::plan::ObservedLink { from, to, snr_db: Some(-3.0), count: None, inferred: false, measured: None };
    window.edit("Observe", move |plan| plan.observed_links = Arc::new(vec![link.clone()]));
    let snr = |window: &Window| {
        let network = network(&window.plan(), &example_terrain());
        network.signal(network.index_of(from).unwrap(), network.index_of(to).unwrap()).unwrap().snr_db
    };
    window.click_at(window.marker("North knob"));
    window.wait_for("Enter its real height first");
    window.fill(Role::SpinButton, "Antenna height", "3");
    assert_eq!(snr(&window), -3.0);
    window.fill(Role::SpinButton, "Antenna height", "40");
    assert!(snr(&window) > -2.0);
    window.click("It stood like this all along");
    assert_eq!((snr(&window), window.settings("North knob").height_m.0), (-3.0, 40.0));
}

#[test]
fn what_is_half_typed_is_saved() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.click_at(window.marker("Church"));
    window.click("Name, position and role");
    window.harness.get_by_role_and_label(Role::TextInput, "Name").focus();
    window.redraw();
    window.press(Modifiers::COMMAND, Key::A);
    window.harness.event(Event::Text("Chapel".into()));
    window.save();
    assert!(Plan::load(&folder.path("p.ron")).unwrap().find("Chapel").is_ok());
}
