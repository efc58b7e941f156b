//! Takes a street file that was chosen or dropped.

use std::path::PathBuf;

use super::{Controller, jobs};
use crate::import::StreetFile;
use crate::preferences::BaseMap;
use crate::ui::state::Prompt;

/// One that was chosen from the preferences waits there to be confirmed. A bad one changes nothing.
pub fn use_file(controller: &mut Controller, path: PathBuf) {
    let check = move |_: &_| StreetFile::open(&std::path::absolute(&path).unwrap_or(path));
    jobs::start(controller, "Looking at the street file", check, |controller, file| {
        let state = &mut controller.state;
        let preferences = match controller.suspended_prompt.as_mut().or(state.prompt.as_mut()) {
            Some(Prompt::Preferences(draft)) => draft,
            _ => {
                state.map_generation += 1;
                state.notices.inform("The map takes its streets from that file from now on. The preferences list it.");
                &mut state.preferences
            }
        };
        preferences.base_map = BaseMap::File;
        preferences.street_file = Some(file.path);
    });
}
