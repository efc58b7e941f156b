//! The Site workspace.

use egui::{Key, Modifiers, Role, vec2};

use super::Window;
use crate::support::Folder;

#[test]
fn a_verdict_is_three_actions_from_the_start_panel() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.click("Site my repeater");
    window.harness.event(egui::Event::Paste("36.56583, -84.2725".into()));
    window.press(Modifiers::NONE, Key::Enter);
    window.wait_for("Here, on 10 m of mast with surroundings that are suburban (assumed), a repeater covers");
    assert!(window.plan().nodes().is_empty() && window.plan().radio.frequency_mhz == 910.525);
    window.wait_for("Add to plan");
    window.click("Add to plan");
    assert_eq!(window.node("Site 1").position.map(Into::into), Some((36.565_83, -84.2725)));
}

#[test]
fn answers_come_in_feet_and_miles_and_names_stay_as_they_are() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    for id in window.plan().nodes().iter().map(|node| node.id) {
        window.edit("Rename", move |plan| plan.change_node(id, |node| node.name += " 5 km"));
    }
    for label in ["Site", "My repeater"] {
        window.click(label);
    }
    window.click_at(window.marker("Middle ridge 5 km") + vec2(14.0, 14.0));
    window.wait_for("Here, on 10 m of mast");
    window.command("units imperial");
    window.wait_for("Here, on 32.8 ft of mast");
    window.wait_for("within 19 mi each way");
    assert!(window.shows("Middle ridge 5 km"));
}

#[test]
fn a_drawn_area_is_covered_by_the_picked_option_in_one_edit() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let standing = window.plan().nodes().len();
    let centre = window.marker("Trailhead");
    for label in ["Site", "Cover an area", "Draw an area"] {
        window.click(label);
    }
    window.hold_and_move(centre + vec2(-40.0, -60.0), centre + vec2(60.0, -60.0));
    window.harness.hover_at(centre + vec2(60.0, 60.0));
    window.harness.step();
    window.button(centre + vec2(-40.0, 60.0), false);
    window.wait_for("3 new sites take coverage");
    window.wait_for("Add to plan");
    window.click("Option 2");
    let ghost = egui_kittest::kittest::Queryable::get_by_label(&window.harness, "Site 1 of option 2").rect().center();
    // The map is fitted again when the panels change, so the offset is measured against two standing nodes.
    let span = |window: &Window| window.marker("Trailhead").distance(window.marker("North knob"));
    let offset = (ghost - window.marker("Trailhead")) / span(&window);
    window.click("Add to plan");
    assert_eq!(window.plan().nodes().len(), standing + 3);
    assert!(window.marker("Site 1").distance(window.marker("Trailhead") + offset * span(&window)) < 1.0);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.plan().nodes().len(), standing);
}

#[test]
fn the_window_and_the_command_line_agree_on_sites_and_on_winter() {
    let folder = Folder::new();
    let sites = folder.write("sites.csv", "name,lat,lon\nFire tower,36.60,-84.33\nChurch,36.52,-84.16\n");
    let mut window = Window::plain(&folder);
    window.plan().save(&folder.path("plan.ron")).unwrap();
    let headline = |command: &str| folder.run(command).stdout.lines().next().unwrap().to_owned();
    for label in ["Site", "Best next site", "Limits", "Load permitted sites…"] {
        window.click(label);
    }
    window.give_path(&sites);
    window.wait_for("Only the 2 permitted sites");
    window.settle();
    assert!(window.shows(&headline("site best plan.ron --permitted sites.csv")) && window.shows("Coverage added"));
    window.click("Solar year");
    window.fill(Role::SpinButton, "Dark days to bridge", "9");
    window.wait_for(&headline("solar plan.ron --dark-days 9"));
    window.click("Batteries");
    window.wait_for(&headline("energy plan.ron"));
}
