//! The window comes back as it was left, and asks before it drops what took work to make.

use std::sync::Arc;

use egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use ridgehop::plan::Plan;
use ridgehop::preferences::LaunchOptions;
use ridgehop::study::coverage::Layer;
use ridgehop::ui::Command;

use super::{Window, launch, prepare};
use crate::support::{Folder, example};

const VILLAGES: &str = "name,lat,lon\nMill,36.55,-84.25\nFord,36.57,-84.28\n";

fn relaunch(folder: &Folder) -> Window {
    Window::launch(LaunchOptions { file: None, ..launch(folder) })
}

impl Window {
    fn is_unsaved(&self) -> bool {
        self.state().document.has_unsaved_changes()
    }

    fn load_villages(&mut self, folder: &Folder) {
        self.command("cover an area");
        self.click("Load places…");
        self.give_path(&folder.write("villages.csv", VILLAGES));
    }

    /// Drags the map from a corner where there are no nodes.
    fn pan(&mut self) {
        let from = egui::pos2(1300.0, 600.0);
        self.hold_and_move(from, from - vec2(90.0, 40.0));
        self.harness.run_steps(30);
        self.button(from - vec2(90.0, 40.0), false);
        self.settle();
    }
}

#[test]
fn a_page_a_choice_and_a_view_are_no_change_and_yet_come_back() {
    let folder = prepare("first-repeater");
    let file = folder.read("p.ron");
    let mut window = Window::launch(launch(&folder));
    let plan = window.plan();
    let name = plan.nodes()[0].name.clone();
    window.command("solar year");
    window.fill(Role::SpinButton, "Dark days to bridge", "9");
    window.settle();
    let fitted = window.marker(&name);
    window.pan();
    let panned = window.marker(&name);
    assert!(panned.distance(fitted) > 50.0);
    window.app_mut().request(Command::ShowLayer(Layer::Chance));
    assert!(!window.is_unsaved() && Arc::ptr_eq(&plan, &window.plan()) && !window.state().can_do(&Command::Undo));
    window.close();
    drop(window);

    let mut window = relaunch(&folder);
    let is_as_left = |window: &mut Window| {
        window.wait_for("Dark days to bridge");
        let days = window.harness.get_by_role_and_label(Role::SpinButton, "Dark days to bridge");
        assert_eq!(days.accesskit_node().numeric_value(), Some(9.0));
        assert!(window.marker(&name).distance(panned) < 1.0 && window.state().layers.layer == Some(Layer::Chance));
    };
    is_as_left(&mut window);

    // And after another plan has been open.
    example("regions").save(&folder.path("other.ron")).unwrap();
    for (file, has_page) in [("other.ron", false), ("p.ron", true)] {
        window.app_mut().request(Command::OpenFile(folder.path(file)));
        window.finish_jobs();
        assert_eq!(window.shows("Dark days to bridge"), has_page);
    }
    is_as_left(&mut window);
    assert!(!window.is_unsaved() && folder.read("p.ron") == file);
}

#[test]
fn a_baseline_and_places_are_asked_about_and_travel_with_the_file() {
    let folder = prepare("first-repeater");
    let mut window = Window::launch(launch(&folder));
    let plan = window.plan();
    window.press(Modifiers::COMMAND, Key::B);
    assert!(window.is_unsaved());
    window.save();
    assert!(!window.is_unsaved());
    window.load_villages(&folder);
    assert!(Arc::ptr_eq(&plan, &window.plan()) && !window.state().can_do(&Command::Undo));
    window.press(Modifiers::COMMAND, Key::Q);
    window.wait_for("Save the changes");
    window.click("Save");
    window.finish_jobs();
    drop(window);

    // Someone else opens it, with none of these preferences.
    let mut window = Window::launch(LaunchOptions { home: None, ..launch(&folder) });
    window.wait_for("2 places");
    assert!(!window.is_unsaved() && window.plan() == plan && window.state().baseline == Some(plan));
    window.click("Clear: 2 places");
    assert!(window.is_unsaved());
}

#[test]
fn places_survive_a_kill() {
    let folder = prepare("first-repeater");
    let mut window = Window::launch(launch(&folder));
    window.load_villages(&folder);
    window.settle();
    drop(window);
    let mut window = relaunch(&folder);
    window.click("Recover");
    window.finish_jobs();
    window.wait_for("2 places");
    window.save();
    assert_eq!(Plan::load(&folder.path("p.ron")).unwrap().work.places.as_ref().unwrap()[1].name, "Ford");
}

#[test]
fn a_last_plan_that_is_damaged_or_gone_gives_a_notice_and_the_start_page() {
    let folder = prepare("first-repeater");
    Window::launch(launch(&folder)).close();
    folder.write("p.ron", "(version: 2, nodes: [(id: ");
    for cause in ["p.ron, line 1", "the file is not there"] {
        let window = relaunch(&folder);
        assert!(window.shows("The last plan could not be opened") && window.shows(cause), "{:?}", window.texts());
        assert!(window.shows("Where is your mesh?") && window.state().document.path.is_none());
        let _ = std::fs::remove_file(folder.path("p.ron"));
    }
}

#[test]
fn choices_from_a_file_are_held_to_their_limits_or_passed_over() {
    let folder = prepare("first-repeater");
    let choices = r#"{"solar": {"dark_days": -1e30}, "preset": {"sf": 99}, "site": 7, "unheard of": [1]}"#;
    let text = folder.read("p.ron").replacen(
        "nodes:",
        &format!(r#"work: (question: (page: "solar", between: (1, 99), choices: {choices})), nodes:"#),
        1,
    );
    folder.write("p.ron", text);
    let mut window = Window::launch(launch(&folder));
    window.wait_for("Dark days to bridge");
    window.save();
    let question = Plan::load(&folder.path("p.ron")).unwrap().work.question.clone();
    assert_eq!((question.between, question.choices.len()), (None, 1));
    assert!(question.choices["solar"]["dark_days"].as_f64() >= Some(0.0));
}
