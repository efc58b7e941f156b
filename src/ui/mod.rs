//! The window. It draws each frame afresh from one [`State`], changes the plan only through undoable
//! edits, and leaves all heavy work to the threads in `workers`.

mod actions;
mod app;
mod command;
mod dock;
mod document;
mod examples;
mod exporting;
mod file_dialog;
mod icons;
mod jobs;
mod layers;
mod loading;
mod map;
mod measures;
mod moving;
mod panels;
mod playback;
mod prompt;
mod question;
mod recovery;
mod remembering;
mod site;
mod state;
mod theme;
mod transfers;
mod widgets;
mod workers;

pub use app::App;
pub use command::Command;
pub use file_dialog::Dialogs;
pub use state::State;

use crate::error::{Error, Result};
use crate::preferences::{Home, Launch};

pub fn open(launch: Launch) -> Result<()> {
    let persistence_path = launch.home.as_ref().map(Home::layout_file);
    let start = app::Start::prepare(launch)?;
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).expect("the icon is a PNG");
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("ridgehop")
        .with_icon(icon)
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([640.0, 360.0]);
    let options = eframe::NativeOptions { viewport, persistence_path, ..Default::default() };
    eframe::run_native(
        "Ridgehop",
        options,
        Box::new(|creation| Ok(Box::new(App::from_start(&creation.egui_ctx, start, Dialogs::Native)))),
    )
    .map_err(|cause| {
        Error::Failed(format!(
            "the window could not be opened: {cause}. The commands in ridgehop --help need no display."
        ))
    })
}
