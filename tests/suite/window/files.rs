//! Opening, importing, exporting and saving.

use egui::{Key, Modifiers, Role};

use ridgehop::plan::Plan;
use ridgehop::study::coverage::Layer;
use ridgehop::ui::Command;

use super::Window;
use crate::support::Folder;

#[test]
fn unsaved_changes_and_existing_files_are_asked_about() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.enter_setting("Spreading factor", "9");
    window.press(Modifiers::COMMAND, Key::N);
    window.click("Cancel");
    assert_eq!(window.plan().radio.sf, 9);

    let taken = folder.write("taken.ron", "mine");
    window.press(Modifiers::COMMAND, Key::N);
    window.click("Save");
    window.give_path(&taken);
    assert_eq!((folder.read("taken.ron").as_str(), window.plan().nodes().len()), ("mine", 16));
    window.click("Replace");
    window.finish_jobs();
    assert_eq!((Plan::load(&taken).unwrap().radio.sf, window.plan().nodes().len()), (9, 0));
}

#[test]
fn dropped_tables_become_a_mesh_and_a_bad_file_leaves_it_alone() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let links = folder.write("links.csv", "from;to;snr\nOne;Two;3,5\n");
    window.drop_files(&[links, folder.write("nodes.csv", "name,lat,lon\nOne,36.5,-84.3\nTwo,36.6,-84.2\n")]);
    window.wait_for("2 nodes added, 1 link read");
    window.click("Import");
    let imported = window.plan();
    assert_eq!((imported.nodes().len(), imported.observed_links[0].snr_db), (2, Some(3.5)));

    window.drop_files(&[folder.write("more.csv", "name,lat,lon\nThree,x,1\n")]);
    window.wait_for("more.csv, line 2");
    window.click("Cancel");
    window.drop_files(&[folder.write("newer.ron", "(version: 7)")]);
    window.wait_for("Save the changes");
    window.click("Don't save");
    window.wait_for("needs a newer Ridgehop");
    assert_eq!(window.plan(), imported);
}

#[test]
fn the_preview_takes_the_meaning_of_a_column_and_asks_whose_signal_it_is() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let before = window.plan();
    window.drop_files(&[folder.write("walk.csv", "Nord,lon,rssi\n36.5,-84.3,-95\n")]);
    for (asked, list, answer) in
        [("the headers are not understood", "Nord", "latitude"), ("whose signal", "The signal is from", "South summit")]
    {
        window.wait_for(asked);
        window.click_role(Role::ComboBox, list);
        window.click(answer);
    }
    window.wait_for("1 drive-test sample read");
    window.click("Import");
    let plan = window.plan();
    assert_eq!((plan.nodes(), plan.drive_samples[0].from), (before.nodes(), before.find("South summit").unwrap().id));
}

#[test]
fn the_change_since_a_baseline_is_mapped_and_exported() {
    let folder = Folder::new();
    let mut window = Window::open(&folder);
    window.app_mut().request(Command::ShowLayer(Layer::Margin));
    window.click("Compare");
    window.click_at(window.marker("South summit"));
    window.press(Modifiers::NONE, Key::Delete);
    window.wait_for("km² lower");
    window.wait_for("Signal margin: change");
    window.command("export the layer png");
    window.give_path(&folder.path("change"));
    window.wait_for("Wrote ");
    assert!(
        image::open(folder.path("change.png"))
            .unwrap()
            .into_rgba8()
            .pixels()
            .any(|pixel| pixel[3] == 255 && pixel[0] > pixel[2])
    );
}
