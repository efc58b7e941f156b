//! Experiments in the window.

use egui::{Key, Modifiers, Role};

use super::{Window, launch, prepare};
use crate::support::Folder;

fn design(window: &mut Window, folder: &Folder, seeds: &str) {
    window.command("experiment");
    window.fill(Role::TextInput, "Seeds", seeds);
    window.fill(Role::TextInput, "Values", "radio.sf=7..8");
    window.click_role(Role::CheckBox, "Trials in a run");
    window.fill(Role::SpinButton, "Trials in a run", "2");
    window.click("Choose a folder…");
    window.give_path(&folder.path("runs"));
    window.click("Start the runs");
}

#[test]
fn it_writes_what_the_command_writes_and_takes_up_what_the_command_left() {
    let folder = prepare("first-repeater");
    let command = "run p.ron --seeds 1..3 --sweep radio.sf=7..8 --trials 2 --output-dir";
    folder.result(&format!("{command} whole"));
    folder.result(&format!("{command} runs --shard 1/2"));
    let mut window = Window::launch(launch(&folder));
    design(&mut window, &folder, "1..3");
    window.wait_for("6 runs: 6 finished");
    for file in ["index.json", "run-0002.json", "run-0006.json"] {
        assert!(folder.read(&format!("runs/{file}")) == folder.read(&format!("whole/{file}")), "{file}");
    }
    assert!(window.shows("Most delivery"));
}

#[test]
fn it_goes_on_through_an_edit_stops_and_resumes_only_with_its_own_plan() {
    let folder = prepare("first-repeater");
    let mut window = Window::launch(launch(&folder));
    design(&mut window, &folder, "1..5000");
    window.wait_for("10000 runs");
    window.edit("Change the power", |plan| plan.set("repeater.tx_power_dbm", "11").unwrap());
    let files = || std::fs::read_dir(folder.path("runs")).unwrap().count();
    let before = files();
    window.wait_until(|_| files() > before + 3);
    window.click("Stop the runs");
    window.click("Resume the runs");
    window.wait_for("holds an experiment with another plan");

    let stopped = files();
    let first = std::fs::metadata(folder.path("runs/run-0001.json")).unwrap().modified().unwrap();
    window.press(Modifiers::COMMAND, Key::Z);
    window.click("Start the runs");
    window.wait_until(|_| files() > stopped + 1);
    window.click("Stop the runs");
    window.wait_for("Resume the runs");
    assert_eq!(std::fs::metadata(folder.path("runs/run-0001.json")).unwrap().modified().unwrap(), first);
}

#[test]
fn a_bad_list_or_setting_is_named_and_nothing_is_written() {
    let folder = prepare("first-repeater");
    let mut window = Window::launch(launch(&folder));
    window.command("experiment");
    window.fill(Role::TextInput, "Seeds", "9..2");
    assert!(window.shows("not a rising range"));
    window.fill(Role::TextInput, "Seeds", "1");
    window.fill(Role::TextInput, "Values", "radio.sf=99");
    window.click("Choose a folder…");
    window.give_path(&folder.path("runs"));
    window.click("Start the runs");
    window.wait_for("No answer: radio.sf=99");
    assert!(!folder.path("runs").exists());
}
