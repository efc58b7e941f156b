//! The panels round the map. Each draws from the state and asks for changes through it.

mod diagnose;
mod fidelity;
mod import;
mod inspector;
mod menu;
mod node_settings;
mod nodes;
mod outline;
mod palette;
mod plan_settings;
mod preferences;
mod prompts;
mod questions;
mod routing;
mod search;
mod site;
mod start;
mod status;
mod verify;
pub mod wires;

pub use inspector::inspector;
pub use menu::menu;
pub use outline::outline;
pub use palette::Palette;
pub use prompts::prompt;
pub use questions::questions;
pub use search::SEARCH_FIELD;
pub use status::{Status, status};

/// In a narrow window the left panel becomes a menu, and tabs show their icons alone.
pub fn is_narrow(ui: &egui::Ui) -> bool {
    ui.ctx().content_rect().width() < 1000.0
}
