//! The Site workspace.

use egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::support::Folder;

#[test]
fn a_roof_repeater_is_sited_in_a_few_actions_from_the_first_start() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.fill(Role::TextInput, "Town, coordinates or locator", "36.56583, -84.2725");
    window.click("Site my repeater");
    window.wait_for("A repeater here would serve about");
    assert!(window.shows("assumed") && window.plan().nodes().is_empty());
    window.click_role(Role::RadioButton, "Forest");
    window.fill(Role::SpinButton, "Antenna height", "4");
    window.wait_for("Raise the antenna to");
    let button = window.texts().into_iter().find(|text| text.starts_with("Try ") && text.ends_with(" m")).unwrap();
    window.click(&button);
    window.wait_for("is high enough");
    window.click("Add to plan");

    let settings = window.settings("Site 1");
    assert_eq!(window.node("Site 1").position.map(Into::into), Some((36.565_83, -84.2725)));
    assert_eq!((format!("Try {} m", settings.height_m.0), window.plan().radio.frequency_mhz), (button, 910.525));
    assert!(window.plan().to_ron().contains("\"forest\""));
}

#[test]
fn my_repeater_says_what_the_command_says_and_its_controls_stay_put() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.plan().save(&folder.path("plan.ron")).unwrap();
    window.open_page("Site", "My repeater");
    window.click_role(Role::ComboBox, "Device");
    window.click("Heltec V4");
    let places =
        |window: &Window| ["Forest", "Limits", "Add to plan"].map(|name| window.harness.get_by_label(name).rect());
    let before = places(&window);
    window.fill(Role::TextInput, "Position", "36.56, -84.25");
    window.settle();
    assert_eq!(places(&window), before);
    assert_eq!(window.harness.get_by_role_and_label(Role::ComboBox, "Device").value().as_deref(), Some("Heltec V4"));

    let printed = folder.run("site at plan.ron 36.56,-84.25 --device heltec-v4").stdout;
    for sentence in printed.lines().take(3).flat_map(|line| line.split(". ")) {
        assert!(window.shows(sentence.trim_end_matches('.')), "{sentence}: {:?}", window.texts());
    }
    assert!(window.shows("chance both ways, margin +") && window.shows("Joins the mesh "));
}

#[test]
fn answers_come_in_feet_and_miles_and_names_stay_as_they_are() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    for id in window.plan().nodes().iter().map(|node| node.id) {
        window.edit("Rename", move |plan| plan.change_node(id, |node| node.name += " 5 km"));
    }
    window.open_page("Site", "My repeater");
    window.click_at(window.marker("Middle ridge 5 km") + vec2(14.0, 14.0));
    window.click("Details");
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
    window.open_page("Site", "Cover an area");
    window.click("Draw an area");
    window.hold_and_move(centre + vec2(-40.0, -60.0), centre + vec2(60.0, -60.0));
    window.harness.hover_at(centre + vec2(60.0, 60.0));
    window.harness.step();
    window.button(centre + vec2(-40.0, 60.0), false);
    window.wait_for("3 new sites take coverage");
    window.settle();
    assert!(window.shows("New sites 3") && window.shows("Covered "));
    window.click("Option 2");
    let ghost = window.harness.get_by_label("Site 1 of option 2").rect().center();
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
    window.open_page("Site", "Best next site");
    for label in ["Limits", "Load permitted sites…"] {
        window.click(label);
    }
    window.give_path(&sites);
    window.wait_for("Only the 2 permitted sites");
    window.settle();
    // The window gives the effect under load as a tile.
    let verdict = headline("site best plan.ron --permitted sites.csv");
    assert!(window.shows(verdict.split(';').next().unwrap()) && window.shows("Coverage added"));
    window.open_page("Site", "Solar year");
    window.fill(Role::SpinButton, "Dark days to bridge", "9");
    window.wait_for(&headline("solar plan.ron --dark-days 9"));
    window.open_page("Site", "Batteries");
    window.wait_for(&headline("energy plan.ron"));
}
