//! The window. It draws each frame afresh from one [`State`], changes the plan only through undoable
//! edits, and leaves all heavy work to the threads in `workers`.

mod actions;
mod app;
mod command;
mod dock;
mod document;
mod examples;
mod files;
mod loading;
mod map;
mod panels;
mod question;
mod state;
mod theme;
mod widgets;
mod workers;

pub use app::App;
pub use files::Dialogs;
pub use state::State;

use crate::error::{Error, Result};
use crate::preferences::Launch;

pub fn open(launch: Launch) -> Result<()> {
    let start = app::Start::prepare(launch)?;
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("ridgehop")
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([960.0, 600.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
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
