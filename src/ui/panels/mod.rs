//! The panels round the map, and the prompts over it. Each reads a view of the state and sends commands.

mod import;
mod inspector;
mod menu;
mod node_settings;
mod nodes;
mod notices;
mod outline;
mod palette;
mod plan_settings;
mod preferences;
mod prompts;
mod routing;
mod search;
mod start;
mod status;
mod studies;

pub use inspector::inspector;
pub use menu::menu;
pub use notices::notices;
pub use outline::outline;
pub use palette::Palette;
pub use prompts::prompt;
pub use status::{Status, status};
pub use studies::workspace;

/// In a narrow window the left panel becomes a menu, and tabs show their icons alone.
pub fn is_narrow(ui: &egui::Ui) -> bool {
    ui.ctx().content_rect().width() < 1000.0
}
