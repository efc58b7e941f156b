//! The panels round the map. Each draws from the state and asks for changes through it.

mod improve;
mod inspector;
mod menu;
mod node_settings;
mod nodes;
mod outline;
mod plan_settings;
mod prompts;
mod search;
mod start;
mod status;

pub use improve::improve;
pub use inspector::inspector;
pub use menu::menu;
pub use outline::outline;
pub use search::SEARCH_FIELD;
pub use status::{Status, status};
