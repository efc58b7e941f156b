//! Answers in the window, held against those of the command line.

use egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::Queryable;

use super::{Window, launch, prepare};
use crate::support::{Folder, example};

#[test]
fn tuning_is_applied_and_undone_in_one_step() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    crate::tune::diamond().plan.save(&folder.path("diamond.ron")).unwrap();
    window.drop_files(&[folder.path("diamond.ron")]);
    window.wait_for("R1");
    window.open_page("Improve", "Tune settings");
    window.click("Options");
    window.settle();
    window.fill(Role::SpinButton, "Search for", "600");
    window.fill(Role::SpinButton, "Latency may grow", "5000");
    window.click("Start tuning");
    window.wait_until(|window| {
        (5..10).any(|tens| window.shows(&format!("The best so far delivers {tens}"))) && window.shows("The search")
    });
    let before = window.plan();
    window.click("Stop and keep the best");
    window.wait_for("Start tuning");
    window.click("Apply to plan");
    assert!(window.plan() != before && window.shows("These changes are in the plan"));
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(window.plan() == before);

    // With one of the two relays gone nothing collides, and the changes are worth nothing.
    let relay = window.node("R2").id;
    window.edit("Delete", move |plan| plan.remove_nodes(&[relay].into()));
    window.settle();
    assert!(!window.shows("Apply to plan"));
    window.click("Check it again");
    window.wait_for("Change nothing");
}

#[test]
fn what_ifs_answer_as_the_command_line_does_and_follow_edits() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    example("cumberland-ridges").save(&folder.path("plan.ron")).unwrap();
    window.open_page("Improve", "Resilience");
    window.wait_for(folder.run("resilience plan.ron").stdout.lines().next().unwrap());

    window.open_page("Improve", "Compare");
    window.click("Variants");
    window.fill(Role::TextInput, "Keep this as", "Today");
    window.click("Compare with");
    window.wait_for("no measurable difference in delivery");

    window.open_page("Improve", "Regions");
    window.click("Draw region");
    let centre = window.marker("North knob");
    window.hold_and_move(centre + vec2(-14.0, 14.0), centre + vec2(0.0, -24.0));
    window.button(centre + vec2(14.0, 14.0), false);
    let members: Vec<_> = window
        .plan()
        .nodes()
        .iter()
        .filter(|node| window.settings(&node.name).member_of == ["area-1"])
        .cloned()
        .collect();
    assert_eq!((members.len(), members[0].name.as_str()), (1, "North knob"));
    window.wait_for("With 1 region, airtime");
    window.open_page("Improve", "Compare");
    window.click("Restore");
    assert!(window.settings("North knob").member_of.is_empty() && window.plan().variants.len() == 2);
}

#[test]
fn two_clicks_say_why_and_one_more_plays_a_failure() {
    let folder = prepare("hidden-terminals");
    let mut window = Window::launch(launch(&folder));
    window.click("Diagnose");
    window.click("Why is it lost?");
    for name in ["West", "East"] {
        window.click_at(window.marker(name));
    }
    window.click("Details");
    window.wait_for("From 1000 trials");
    window.wait_for(folder.run("why p.ron West East").stdout.lines().next().unwrap());
    window.click("Play a failed trial");
    window.wait_until(|window| window.state().playback.is_some());
    assert!(window.shows("West to East: "));
    let cursor = |window: &Window| window.state().playback.as_ref().unwrap().cursor;
    assert!(window.shows("Interferers") || window.shows("was sending"));
    window.click("Everything");
    let start = cursor(&window);
    window.press(Modifiers::NONE, Key::Space);
    window.press(Modifiers::NONE, Key::Space);
    let paused = cursor(&window);
    window.press(Modifiers::NONE, Key::Period);
    assert!(start < paused && paused < cursor(&window) && !window.shows("SNR"));
    assert_eq!(window.state().playback.as_ref().unwrap().picked, None);
    // The first lane is the summit's, which hears every frame.
    let lanes = window.harness.get_by_label("Timeline lanes").rect();
    let [from, until] = window.state().playback.as_ref().unwrap().window;
    let share = (cursor(&window) - from).seconds() / (until - from).seconds();
    window.click_at(lanes.min + vec2(140.0 + (lanes.width() - 152.0) * share as f32, 14.0));
    assert!(window.shows("Packet") && window.state().selection == [window.node("Summit").id].into());
    window.click("Plots");
    window.click("Frames, pcapng");
    window.give_path(&folder.path("trial"));
    window.wait_for("trial.pcapng");
}

#[test]
fn a_report_can_blur_its_locations() {
    let folder = prepare("hidden-terminals");
    let mut window = Window::launch(launch(&folder));
    window.wait_for("Summit");
    window.command("report with blurred");
    window.fill(Role::SpinButton, "Width of a square", "3");
    window.click("Write…");
    window.give_path(&folder.path("page.html"));
    window.wait_for("page.html");
    assert!(folder.read("page.html").contains("a square 3 km wide"));
}

#[test]
fn a_click_enters_a_value_that_was_assumed() {
    let folder = prepare("hidden-terminals");
    let mut window = Window::launch(launch(&folder));
    window.wait_for("Summit");
    window.click_at(window.marker("Summit"));
    let before = (window.node("Summit").settings.iter().len(), window.settings("Summit"));
    window.click("assumed");
    assert_eq!((window.node("Summit").settings.iter().len(), window.settings("Summit")), (before.0 + 1, before.1));
}
