//! What a study is.

mod context;
pub mod manifest;

pub use context::StudyContext;
