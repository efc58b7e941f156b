//! The window. Panels read the [`State`] through a view and send [`Command`]s; `update` alone changes the state, and
//! all heavy work is left to the threads in `workers`.
//!
//! The modules are listed in layers, lowest first. Each may use only those in earlier groups.

mod examples;
mod kit;
mod manual;
mod workers;

mod model;

mod command;

mod state;

mod view;

mod controls;

mod diagram;
mod dock;
mod map;
mod panels;

mod update;

mod app;

mod opening;

pub use app::App;
pub use command::{Command, Edit, LayerCommand, MapCommand};
pub use opening::open;
pub use state::State;
pub use update::Dialogs;
