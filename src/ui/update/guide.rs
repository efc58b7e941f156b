//! Opens the guide in the user's browser.

use egui::OpenUrl;
use reqwest::Url;

use super::{Controller, jobs};
use crate::error::Error;
use crate::preferences::Home;
use crate::ui::manual;

pub fn open(controller: &mut Controller) {
    let folder = controller.state.launch.home.as_ref().map(Home::manual_folder);
    let write = move |_: &_| {
        let folder = folder.ok_or_else(|| Error::Failed("there is no home folder to write the guide to".into()))?;
        manual::write(&folder)
    };
    jobs::start(controller, "Opening the guide", write, |controller, guide| {
        if let Some(address) = std::path::absolute(&guide).ok().and_then(|path| Url::from_file_path(path).ok()) {
            controller.context.open_url(OpenUrl::new_tab(address));
        }
        // Nothing tells whether a browser opened.
        controller.state.notices.inform(format!("The guide opens in your browser. It is at {}", guide.display()));
    });
}
