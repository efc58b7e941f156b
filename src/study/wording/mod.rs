//! Figures and lists of nodes as people read them.

pub mod figures;
mod named;

pub use named::Named;
