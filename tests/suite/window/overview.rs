//! The Mesh workspace: the overview with its check-up, findings, the list of nodes and one node's page.

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use ridgehop::choice::Choice;
use ridgehop::geo::{Area, LatLon};
use ridgehop::ui::Command;

use super::{Window, launch, prepare};
use crate::support::{Folder, example};

#[test]
fn it_opens_offline_on_an_example_with_the_command_lines_figure_and_no_table() {
    let folder = Folder::new();
    let mut window = Window::open(&folder);
    window.click_role(Role::Tab, "Mesh");
    window.settle();
    example("cumberland-ridges").save(&folder.path("plan.ron")).unwrap();
    let answer: serde_json::Value = serde_json::from_str(&folder.run("run plan.ron --json").stdout).unwrap();
    let delivery = answer["result"]["delivery"]["mean"].as_f64().unwrap();
    assert!(window.shows(&format!("Delivered {:.0}%", 100.0 * delivery)) && window.shows("Up to date"));
    assert_eq!(window.state().dock, None);
    window.command("node table");
    assert!(window.shows("Contention score"));
    window.click("Groups and events");
    assert_eq!(window.state().dock.map(Choice::label), Some("Groups and events"));
    assert!(window.shows("Outages") && !window.shows("Contention score"));
    window.click("Close");
    assert_eq!(window.state().dock, None);
}

#[test]
fn a_loaded_mesh_opens_on_its_checkup_whose_advice_is_copied_tried_and_undone_in_one_step() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.app_mut().request(Command::CheckUpByItself(true));
    let nodes = folder.write(
        "nodes.csv",
        "name,role,lat,lon,repeat\nA,companion,50,10,\nHill,repeater,50.1,10,off\nB,companion,50.2,10,\n",
    );
    let links = folder.write("links.csv", "from,to,snr_db\nA,Hill,10\nHill,A,10\nHill,B,10\nB,Hill,10\n");
    window.drop_files(&[nodes, links]);
    window.click("Import");
    window.wait_for("Most messages that fail are stopped by a setting");
    window.click("1. Turn Hill back on");
    window.wait_for("How far to trust this");
    assert!(window.shows("100% of the traffic runs on measured links"));
    window.click("Commands");
    assert!(window.shows("set repeat on"));
    assert!(window.shows("[1] The undo lines restore the plan's values"));
    window.click("Share");
    window.click("Copy the check-up as text");
    assert!(window.shows("Copied the check-up"));
    let before = window.plan();
    window.click("Try");
    assert!(window.settings("Hill").repeat);
    window.wait_until(|window| window.state().sheet().is_some_and(|(_, is_current)| is_current));
    assert!(window.shows("Back to Improve") && window.shows("Comparing"));
    assert_eq!(window.state().baseline, Some(before.clone()));
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.plan().nodes(), before.nodes());
}

#[test]
fn a_finding_leads_to_its_nodes_by_name_and_back() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.wait_until(Window::has_current_links);
    window.click_containing(" finding");
    window.click("Show them");
    let plan = window.plan();
    let selection = window.state().selection.clone();
    assert!(!selection.is_empty());
    for id in selection {
        assert!(window.shows(&plan.node(id).unwrap().name));
    }
    window.click("Back to Findings");
    assert!(window.shows("Show them"));
}

#[test]
fn a_node_that_is_clicked_in_the_list_comes_into_view() {
    let folder = prepare("id-clashes");
    let mut window = Window::launch(launch(&folder));
    window.app_mut().request(Command::Pause);
    let elsewhere = Area::around([LatLon { lat: 10.0, lon: 10.0 }, LatLon { lat: 10.1, lon: 10.1 }]).unwrap();
    window.app_mut().request(Command::ShowArea(elsewhere));
    window.settle();
    window.click("Nodes");
    window.click_role(Role::Button, "Church");
    window.settle();
    assert!(window.harness.get_by_label("Map").rect().contains(window.marker("Church")));
    assert!(window.shows("Best link") && window.shows("Best neighbours"));
}
