//! The Measure workspace against the fake radio.

use egui::accesskit::Role;
use egui::vec2;
use ridgehop::measure::listen::{History, HourNumber};
use ridgehop::plan::Plan;
use ridgehop::preferences::{Home, LaunchOptions};
use ridgehop::ui::Command;

use super::Window;
use crate::radio::listen::hour;
use crate::radio::{chat, flood, plan_of, with};
use crate::support::Folder;
use crate::support::radio::{FAST, FakeMesh, Faults, Served, Shared};

fn connected(folder: &Folder, mesh: &Shared, plan: &Plan) -> (Window, Served) {
    let served = mesh.on_loopback(Faults::default());
    plan.save(&folder.path("plan.ron")).unwrap();
    let home = Some(Home::in_folder(&folder.path("home")));
    let file = Some(folder.path("plan.ron"));
    let mut window = Window::launch(LaunchOptions { home, file, offline: true, seed: 1, ..LaunchOptions::default() });
    window.hide_layer();
    window.open_page("Measure", "Your radio");
    window.fill(Role::TextInput, "Port or address", &served.address);
    window.click_role(Role::Button, "Connect");
    window.wait_for("Connected to the companion 72727272");
    (window, served)
}

#[test]
fn a_survey_shows_its_airtime_first_and_is_one_step_to_undo() {
    let mesh = Shared::new(FakeMesh::chain(2, FAST));
    let folder = Folder::new();
    let plan = plan_of(&mesh.lock());
    let (mut window, _served) = connected(&folder, &mesh, &plan);
    window.open_page("Measure", "Survey");
    window.click("Show the airtime");
    window.wait_for("Asking 2 repeaters takes");
    assert!(mesh.lock().transmitted_ms.is_empty());
    window.click("Start the survey");
    window.wait_for("2 of 2 repeaters answered");
    let readings: Vec<_> = window.plan().observed_links.iter().map(|link| link.snr_db).collect();
    assert_eq!((readings, window.settings("R2").noise().0), (vec![Some(4.25), Some(1.25)], -97.0));
    window.app_mut().request(Command::Undo);
    assert_eq!(window.plan().to_ron(), plan.to_ron());

    window.open_page("Measure", "Drive test");
    window.click("Place the pin");
    window.click_at(window.marker("R1") + vec2(60.0, -40.0));
    window.click("Take a sample");
    window.wait_for("Drive test: heard well");
    assert!(window.shows("You hear R1 at 2.25 dB, and it hears you at 5.25 dB"));
    assert_eq!(window.plan().drive_samples[0].snr_db, Some(2.25));
}

#[test]
fn changes_are_shown_read_sent_and_undone_and_the_owners_message_is_handed_over() {
    let mesh = Shared::new(FakeMesh::chain(1, FAST));
    mesh.lock().repeaters[0].listed = Some(true);
    mesh.lock().queue.push_back(chat("meet at noon"));
    let delay = || mesh.lock().repeaters[0].setting("txdelay").to_owned();
    let folder = Folder::new();
    let plan = plan_of(&mesh.lock());
    let (mut window, _served) = connected(&folder, &mesh, &plan);
    window.app_mut().request(Command::PinBaseline);
    window.edit("Slower", |plan| *plan = with(plan, "R1", "tx_delay=1.2"));
    window.open_page("Measure", "Change repeaters");
    window.click("Show the changes");
    window.wait_for("takes your unread messages off the radio");
    assert_eq!(mesh.lock().queue.len(), 1);
    window.click("Read the repeaters");
    window.wait_for("1 change ready for 1 repeater");
    assert!(window.shows("meet at noon") && window.shows("set txdelay 1.2") && delay() == "0.5");
    window.click("Send to 1 repeater");
    window.wait_for("1 change made and read back");
    assert_eq!(delay(), "1.2");
    window.click("Undo the last…");
    window.click("Send the old values");
    window.wait_for("Everything is as it was");
    assert_eq!(delay(), "0.5");

    // An edit takes back what was offered for the plan before it.
    window.click("Show the changes");
    window.wait_for("Read the repeaters");
    window.edit("Slower still", |plan| *plan = with(plan, "R1", "tx_delay=1.5"));
    window.redraw();
    assert!(!window.shows("Read the repeaters"));

    window.app_mut().request(Command::Quit);
    window.wait_for("Quitting would lose the messages");
    assert!(window.shows("meet at noon"));
}

#[test]
fn listening_draws_the_floods_and_puts_their_links_into_the_plan() {
    let mesh = Shared::new(FakeMesh::chain(2, FAST));
    let folder = Folder::new();
    let plan = plan_of(&mesh.lock());
    let (mut window, _served) = connected(&folder, &mesh, &plan);
    window.open_page("Measure", "Listen");
    window.click("Start listening");
    window.wait_for("Listening to radio 727272");
    let [near, far] = [0, 1].map(|number| mesh.lock().repeaters[number].key);
    mesh.lock().pushes.push([&[0x88, 22, 0x9d][..], &flood(1, &[&far, &near])].concat());
    window.wait_for("1 packet in");
    assert_eq!(window.state().sheet().unwrap().0.lines[1].segments.len(), 1);
    window.click("Stop the radio");
    window.click("Put it into the plan");
    window.wait_until(|window| window.plan().observed_links.len() == 1);
    assert!(mesh.lock().transmitted_ms.is_empty() && folder.path("home/history.redb").exists());
}

#[test]
fn before_and_after_sets_the_predicted_change_beside_the_measured_one() {
    let mesh = Shared::new(FakeMesh::chain(3, FAST));
    let folder = Folder::new();
    let changed = HourNumber::of("2027-01-05T12:00:00Z".parse().unwrap());
    // Observers heard about 70 floods in 100, and then about 50.
    let one = |since: i64| {
        let heard = if since > 0 { 50 } else { 70 } + since.div_euclid(24).rem_euclid(2) as u64;
        (changed.plus(since), hour(100, heard))
    };
    History::at(folder.path("home/history.redb")).add("broker", &(-168..168).map(one).collect()).unwrap();
    let plan = plan_of(&mesh.lock());
    let (mut window, _served) = connected(&folder, &mesh, &plan);
    window.app_mut().request(Command::PinBaseline);
    window.edit("Cut the line in two", |plan| *plan = with(plan, "R2", "repeat=off"));
    window.settle();
    window.open_page("Measure", "Before and after");
    window.fill(Role::TextInput, "Changed at, UTC", "2027-01-05 12:00");
    window.click("Compare the history");
    window.wait_for("predicted -");
    let sheet = window.state().sheet().unwrap().0;
    assert!(sheet.headline.contains("hears went from 70.6% to 50.4%"), "{}", sheet.headline);
    // With one relay fewer, fewer floods arrive, and each takes less airtime.
    assert!(sheet.tables[0].rows[..2].iter().all(|row| row.cells[3].starts_with('-') && row.cells[4].starts_with('-')));
    assert!(sheet.figures[..2].iter().all(|figure| figure.detail.starts_with("predicted -")));
}
