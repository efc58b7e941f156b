//! Diagnosis, recovery, and what holds for the window as a whole.

use egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use ridgehop::plan::Plan;
use ridgehop::preferences::{Home, Launch};

use super::Window;
use crate::support::{Folder, example};

pub fn launch(folder: &Folder) -> Launch {
    Launch {
        home: Some(Home::in_folder(&folder.path("home"))),
        file: Some(folder.path("p.ron")),
        offline: true,
        seed: 1,
        ..Launch::default()
    }
}

/// The example is saved as `p.ron`, and opens with no layer.
pub fn prepare(name: &str) -> Folder {
    let folder = Folder::new();
    example(name).save(&folder.path("p.ron")).unwrap();
    std::fs::create_dir(folder.path("home")).unwrap();
    folder.write("home/preferences.ron", r#"(last_view: (choices: {"layer": "none"}))"#);
    folder
}

#[test]
fn two_clicks_say_why_and_one_more_plays_a_failure() {
    let folder = prepare("hidden-terminals");
    let mut window = Window::launch(launch(&folder));
    window.click("Diagnose");
    ["West", "East"].into_iter().for_each(|name| window.click_at(window.marker(name)));
    window.wait_for("From 1000 trials");
    assert!(window.shows(folder.run("why p.ron West East").stdout.lines().next().unwrap()));
    window.click("Open a trial where it failed");
    window.wait_for("West to East: ");
    let cursor = |window: &Window| window.app().state.playback.as_ref().unwrap().cursor;
    assert!(window.shows("Interferers") || window.shows("was sending"));
    window.click("Everything");
    let start = cursor(&window);
    window.press(Modifiers::NONE, Key::Space);
    window.press(Modifiers::NONE, Key::Space);
    let paused = cursor(&window);
    window.press(Modifiers::NONE, Key::Period);
    assert!(start < paused && paused < cursor(&window) && !window.shows("SNR"));
    // The first lane is the summit's, which hears every frame.
    let (lanes, [from, until]) =
        (window.harness.get_by_label("Timeline lanes").rect(), window.app().state.playback.as_ref().unwrap().window);
    let share = (cursor(&window) - from).seconds() / (until - from).seconds();
    window.click_at(lanes.min + vec2(140.0 + (lanes.width() - 152.0) * share as f32, 14.0));
    assert!(window.shows("Packet") && window.app().state.selection == [window.node("Summit").id].into());
    window.click("Plots");
    window.click("Frames, pcapng");
    window.give_path(&folder.path("trial"));
    window.wait_for("trial.pcapng");
}

#[test]
fn changes_survive_a_kill_and_a_file_changed_on_disk_is_noticed() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.click_at(window.marker("Church"));
    window.fill(Role::TextInput, "Name", "Chapel");
    window.settle();
    // While it lives, its changes are nobody else's to recover.
    assert!(!Window::launch(launch(&folder)).shows("Recover the unsaved"));
    drop(window);

    let mut window = Window::launch(Launch { file: None, ..launch(&folder) });
    window.click("Recover");
    assert!(window.plan().find("Chapel").is_ok());
    let theirs = folder.read("p.ron").replace("West end", "Their edit");
    folder.write("p.ron", &theirs);
    window.press(Modifiers::COMMAND, Key::S);
    assert!(window.shows("p.ron has changed on disk") && folder.read("p.ron") == theirs);
    window.click("Replace it");
    window.settle();
    assert!(Plan::load(&folder.path("p.ron")).unwrap().find("Chapel").is_ok());
    drop(window);
    assert!(!Window::launch(launch(&folder)).shows("Recover the unsaved"));
}

#[test]
fn units_change_only_what_is_shown_and_the_view_is_remembered() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.click_at(window.marker("Church"));
    let before = window.plan();
    (0..101).for_each(|count| window.command(["units imperial", "units metric"][count % 2]));
    assert_eq!(window.plan(), before);
    window.fill(Role::SpinButton, "Antenna height", "100");
    assert_eq!(window.settings("Church").height_m.0, 30.48);
    window.press(Modifiers::COMMAND, Key::S);
    window.click("Zoom out");
    window.command("dock losses");
    window.settle();
    let spot = window.marker("West end");
    window.harness.state_mut().as_mut().unwrap().remember_view();
    let again = Window::launch(launch(&folder));
    assert!(again.marker("West end").distance(spot) < 1.0 && again.app().state.dock == window.app().state.dock);
}

#[test]
fn stacked_nodes_are_picked_in_turn() {
    let (folder, mut plan) = (prepare("id-clashes"), example("id-clashes"));
    let (tower, church) = (plan.nodes()[0].clone(), plan.nodes()[1].id);
    plan.change_node(church, |node| node.position = tower.position);
    plan.save(&folder.path("p.ron")).unwrap();
    let mut window = Window::launch(launch(&folder));
    let mut picked = [(); 2].map(|()| {
        window.click_at(window.marker("Church"));
        window.harness.run_steps(40);
        *window.app().state.selection.first().unwrap()
    });
    picked.sort();
    assert_eq!(picked, [tower.id, church]);
}

/// 1280 x 720, and the same at 200%.
#[test]
fn in_a_small_window_every_control_has_a_name_and_none_is_cut_off() {
    let folder = prepare("id-clashes");
    for size in [[1280.0, 720.0], [640.0, 360.0]] {
        let mut window = Window::sized(launch(&folder), size);
        let views = "start panel,select all,path profile,groups and,why is,play a trial,tune settings,compare,regions,preset change,calibrate,replay a,preferences,export the nodes,from a server";
        for view in views.split(',') {
            window.command(view);
            window.wait_until(|window| view != "play a trial" || window.app().state.playback.is_some());
            let controls = [
                Role::Button,
                Role::CheckBox,
                Role::RadioButton,
                Role::ComboBox,
                Role::TextInput,
                Role::SpinButton,
                Role::Slider,
                Role::Link,
            ];
            for control in controls.into_iter().flat_map(|role| window.harness.query_all_by_role(role)) {
                let name = control.accesskit_node().label().unwrap_or_default();
                assert!(name.contains(char::is_alphanumeric), "{view}: {control:?}");
                // The node table scrolls sideways.
                let is_in_a_table = ["Duty %", "Caused", "Suffered", "Unique", "Redundant", "Contention"]
                    .iter()
                    .any(|header| name.starts_with(header));
                assert!(
                    is_in_a_table || control.rect().right() <= size[0] + 0.5,
                    "{view} at {size:?}: {name} {:?}",
                    control.rect()
                );
            }
            window.press(Modifiers::NONE, Key::Escape);
        }
    }
}
