//! Bridges, transfers and fidelity in the window.

use egui::{Key, Modifiers, Role};

use ridgehop::plan::Order;
use ridgehop::ui::Command;

use super::Window;
use crate::support::{Folder, example};

fn opened(folder: &Folder, name: &str) -> Window {
    example(name).save(&folder.path("plan.ron")).unwrap();
    let mut window = Window::plain(folder);
    window.drop_files(&[folder.path("plan.ron")]);
    window.wait_until(|window| *window.plan() == example(name));
    window
}

#[test]
fn a_bridge_is_removed_and_laid_again_between_two_selected_repeaters() {
    let folder = Folder::new();
    let mut window = opened(&folder, "bridged-hills");
    window.hide_layer();
    window.wait_until(|window| window.state().report().is_some_and(|(report, _)| report.reachable_share == Some(1.0)));
    let hills = ["East hill", "West creek mast"].map(|name| window.node(name).id);
    window.app_mut().request(Command::Select(hills.into()));
    window.click("Remove the bridge");
    assert!(window.plan().bridges.is_empty());
    window.click("Join them by cable");
    window.fill(Role::SpinButton, "Hold", "250");
    let plan = window.plan();
    assert_eq!((plan.bridges[0].ends(), plan.bridges[0].settings.over(&plan.bridge).hold_ms), (hills, 250));
}

#[test]
fn a_service_opens_on_its_diagram_with_the_command_lines_answer_and_plays() {
    let folder = Folder::new();
    let mut window = opened(&folder, "service-queues");
    window.wait_for(folder.run("run plan.ron").stdout.lines().next().unwrap());
    window.click("To the end");
    window.wait_for("First trial, at 30.0 s: 336 succeeded, 64 failed");
    window.click_containing("Crowd, 400 clients");
    window.click("List from number");
    window.wait_for("Client 6: ");
    window.click_containing("Client 2: ");
    window.wait_for("Server 2");
    assert!(window.shows("this client alone"));
    window.fill(Role::SpinButton, "Size", "0");
    assert_eq!(window.plan().clients[0].except[0].number, 2);
}

#[test]
fn a_service_is_built_and_given_a_command_from_nothing() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.press(Modifiers::COMMAND, Key::N);
    window.open_page("Research", "Transfers");
    window.click("Add clients");
    window.wait_for("0 of 20 transfers succeeded; 20 failed");
    window.click("Add a server");
    window.wait_for("20 of 20 transfers succeeded");
    window.click("Remove this server now");
    window.fill(Role::TextInput, "Name", "Hill");
    assert_eq!(window.plan().commands[0].order, Order::RemoveServer("Hill".into()));
    window.click("Delete the server");
    let plan = window.plan();
    assert_eq!([plan.clients.len(), plan.servers.len(), plan.commands.len()], [1, 0, 0]);
    assert_eq!(plan.validate(), Ok(()));
}

#[test]
fn fidelity_takes_typed_candidates() {
    let folder = Folder::new();
    let mut window = opened(&folder, "service-reference");
    window.open_page("Research", "Fidelity");
    window.wait_for("tells no two of these candidates apart");
    window.fill(
        Role::TextInput,
        "Any plan-wide setting, as KEY=A,B,C. Join several with ; for every combination.",
        "wire.delay_ms=1,5",
    );
    window.wait_for("Fluid is the cheapest model that keeps the ranking");
    window.click("Tables");
    window.click("Levels");
    window.wait_for("No service time");
}
