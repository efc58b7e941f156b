//! Figures and lists of nodes as people read them.

pub(crate) mod figures;
mod named;

pub use named::Named;
