//! Kills, disks that refuse, damaged files and a second window lose nothing.

use std::fs;

use egui::{Key, Modifiers, Role};
use ridgehop::plan::Plan;
use ridgehop::preferences::{LaunchOptions, Preferences};
use ridgehop::ui::Command;
use ridgehop::units::Units;

use super::{Window, launch, prepare};
use crate::support::{Folder, example};

#[test]
fn changes_survive_a_kill_and_a_file_changed_on_disk_is_noticed() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.click_at(window.marker("Church"));
    window.click("Name, position and role");
    window.fill(Role::TextInput, "Name", "Chapel");
    window.settle();
    // While it lives, its changes are nobody else's to recover.
    Window::launch(launch(&folder)).assert_takes_commands();
    drop(window);

    let mut window = Window::launch(LaunchOptions { file: None, ..launch(&folder) });
    window.click("Recover");
    window.finish_jobs();
    assert!(window.plan().find("Chapel").is_ok());
    let theirs = folder.read("p.ron").replace("West end", "Their edit");
    folder.write("p.ron", &theirs);
    window.save();
    assert!(window.shows("p.ron has changed on disk") && folder.read("p.ron") == theirs);
    window.click("Replace it");
    window.settle();
    assert!(Plan::load(&folder.path("p.ron")).unwrap().find("Chapel").is_ok());
    drop(window);
    Window::launch(launch(&folder)).assert_takes_commands();
}

impl Window {
    /// The palette opens only while no other prompt does.
    #[track_caller]
    fn assert_takes_commands(&mut self) {
        self.press(Modifiers::COMMAND, Key::K);
        assert!(self.shows("Example: Cumberland ridges"), "{:?}", self.texts());
    }

    /// Waits until that is kept for recovery.
    fn name_the_plan(&mut self, name: &str) {
        let name = name.to_owned();
        self.edit("Rename the plan", move |plan| plan.name = name.clone());
        self.settle();
    }
}

fn saved_name(folder: &Folder) -> String {
    Plan::load(&folder.path("p.ron")).unwrap().name
}

#[test]
fn of_two_windows_that_save_at_once_one_is_asked() {
    let folder = prepare("id-clashes");
    let mut windows = ["One", "Two"].map(|name| {
        let mut window = Window::launch(launch(&folder));
        window.name_the_plan(name);
        window
    });
    for window in &mut windows {
        window.app_mut().send(Command::Save);
    }
    for window in &mut windows {
        window.harness.step();
    }
    windows.iter_mut().for_each(Window::finish_jobs);
    for window in &windows {
        let has_lost = window.plan().name != saved_name(&folder);
        assert_eq!([window.shows("has changed on disk"), window.state().document.has_unsaved_changes()], [has_lost; 2]);
    }
}

#[test]
fn two_killed_windows_each_leave_their_changes() {
    let folder = prepare("id-clashes");
    let open = || Window::launch(launch(&folder));
    let mut killed = [open(), open()];
    for (window, name) in killed.iter_mut().zip(["One", "Two"]) {
        window.name_the_plan(name);
    }
    drop(killed);
    let windows = [1, 0].map(|passed_over| {
        let mut window = open();
        for _ in 0..passed_over {
            window.click("Cancel");
        }
        window.click("Recover");
        window.finish_jobs();
        window
    });
    // The newest is offered first.
    assert_eq!(windows.each_ref().map(|window| window.plan().name.clone()), ["One", "Two"]);
}

#[test]
fn one_window_does_not_take_back_the_preferences_of_another() {
    let folder = prepare("id-clashes");
    let [mut first, mut second] = [(); 2].map(|()| Window::launch(launch(&folder)));
    second.settle();
    first.command("preferences");
    for label in ["Work offline: contact no server", "OK"] {
        first.click(label);
    }
    first.close();
    second.command("units imperial");
    second.close();
    let stored = Preferences::load(launch(&folder).home.as_ref()).unwrap();
    assert!(stored.offline && stored.units == Units::Imperial);
}

#[test]
fn a_save_that_fails_keeps_the_window_the_changes_and_their_recovery() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.name_the_plan("Mine");
    let mut permissions = fs::metadata(folder.path("p.ron")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path("p.ron"), permissions).unwrap();
    window.press(Modifiers::COMMAND, Key::Q);
    window.click("Save");
    window.wait_for("could not write");
    window.command("save as");
    window.give_path(&folder.path("no such folder/p.ron"));
    assert!(window.shows("no such folder") && window.state().document.has_unsaved_changes());
    window.close();
    drop(window);
    assert!(saved_name(&folder) != "Mine" && Window::launch(launch(&folder)).shows("Recover the unsaved"));
}

#[test]
fn recovery_says_when_it_cannot_write_and_resumes_when_it_can() {
    let folder = prepare("id-clashes");
    let obstacle = folder.write("home/recovery", "");
    let mut window = Window::launch(launch(&folder));
    window.name_the_plan("Mine");
    assert!(window.shows("cannot be kept for recovery"));
    fs::remove_file(&obstacle).unwrap();
    window.wait_until(|window| obstacle.exists() && !window.app().is_busy());
    drop(window);
    assert!(Window::launch(launch(&folder)).shows("Recover the unsaved"));
}

#[test]
fn damaged_preferences_and_recovery_files_do_not_stop_the_window_and_are_not_overwritten() {
    let folder = prepare("id-clashes");
    folder.write("home/preferences.ron", "(offline: tr");
    fs::create_dir_all(folder.path("home/recovery/old")).unwrap();
    folder.write("home/recovery/old/plan.ron", b"\xff\0(");
    let mut window = Window::launch(launch(&folder));
    assert!(window.shows("preferences.ron, line 1") && window.state().preferences.offline);
    window.click("Recover");
    window.wait_for("plan.ron, line 1");
    window.close();
    assert!(*window.plan() == example("id-clashes") && folder.read("home/preferences.ron") == "(offline: tr");
    window.command("preferences");
    window.click("OK");
    window.close();
    assert!(Preferences::load(launch(&folder).home.as_ref()).unwrap().offline);
}

#[test]
fn an_edit_made_while_a_file_is_chosen_is_asked_about() {
    let folder = prepare("id-clashes");
    example("regions").save(&folder.path("other.ron")).unwrap();
    let mut window = Window::launch(launch(&folder));
    window.press(Modifiers::COMMAND, Key::O);
    window.name_the_plan("Mine");
    window.give_path(&folder.path("other.ron"));
    window.click("Save");
    window.wait_until(|window| *window.plan() == example("regions"));
    assert_eq!(saved_name(&folder), "Mine");
}

/// A lock on the file stands in for a disk that stalls.
#[cfg(unix)]
#[test]
fn a_save_that_stalls_holds_up_neither_edits_nor_for_good_the_end() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    let lock = fs::File::open(folder.path("p.ron")).unwrap();
    lock.lock().unwrap();
    window.name_the_plan("First");
    window.press(Modifiers::COMMAND, Key::S);
    window.enter_setting("Spreading factor", "9");
    window.press(Modifiers::COMMAND, Key::Q);
    assert!(window.shows("Saving…") && window.shows("Give up on the file"));
    drop(lock);
    window.wait_for("Save the changes");
    assert_eq!((saved_name(&folder).as_str(), window.plan().radio.sf), ("First", 9));
}
