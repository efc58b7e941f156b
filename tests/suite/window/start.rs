//! The first run: a place, its radio, and the first nodes.

use egui::{Key, Modifiers, Role};

use super::Window;
use crate::support::Folder;

impl Window {
    fn give_place(&mut self, place: &str) {
        self.fill(Role::TextInput, "Town, coordinates or locator", place);
    }
}

#[test]
fn the_place_suggests_a_radio_and_a_chosen_one_outlasts_the_import() {
    let folder = Folder::new();
    let mut window = Window::open(&folder);
    assert!(window.shows("Where is your mesh?") && !window.plan().nodes().is_empty());
    window.give_place("los angeles");
    assert!(window.plan().nodes().is_empty() && window.shows("910.525 MHz") && window.shows("usual here"));
    window.click("Back to Place");
    window.give_place("JO62");
    assert_eq!(window.plan().radio.frequency_mhz, 869.618);
    window.click("Back to Place");
    window.give_place("los angeles");
    assert!(!window.state().document.has_unsaved_changes());

    window.click_role(Role::ComboBox, "Radio");
    window.click("Canada (3-byte hashes)");
    window.click("From a file");
    window.give_path(&folder.write("nodes.csv", "name,lat,lon\nOne,34.1,-118.3\nTwo,34.2,-118.2\n"));
    window.click("Import");
    let plan = window.plan();
    assert_eq!((plan.nodes().len(), plan.radio.frequency_mhz, plan.traffic.hash_size), (2, 910.525, 3));
    assert!(!window.shows("Where is your mesh?"));
}

#[test]
fn where_no_preset_is_known_it_goes_no_further_without_a_choice() {
    let folder = Folder::new();
    let mut window = Window::open(&folder);
    window.give_place("28.61, 77.21");
    let is_barred = |window: &Window| {
        use egui_kittest::kittest::{NodeT, Queryable};
        window.harness.get_by_label("Site my repeater").accesskit_node().is_disabled()
    };
    assert!(window.shows("No preset is known") && is_barred(&window));
    window.click_role(Role::ComboBox, "Radio");
    window.click("Australia");
    assert!(!is_barred(&window));
}

#[test]
fn a_new_place_does_not_drop_an_edited_plan_unasked() {
    let folder = Folder::new();
    let mut window = Window::open(&folder);
    window.edit("Rename", |plan| plan.name = "Mine".into());
    window.give_place("los angeles");
    window.wait_for("Save the changes");
    window.press(Modifiers::NONE, Key::Escape);
    assert_eq!(window.plan().name, "Mine");
}
