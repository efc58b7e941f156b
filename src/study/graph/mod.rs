//! The links as a graph: who reaches whom, and through what.

pub mod backbone;
pub(crate) mod neighbours;
