//! Means, intervals and paired differences over trials.

mod estimate;
pub mod range;

pub use estimate::{Change, Estimate};
