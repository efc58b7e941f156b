//! Questions about a network, and what they share.
//!
//! Below, a module uses only those in the groups above its own. The window and the command line
//! take the same studies from [`registry`], so they always agree.

pub mod stats;

pub mod wording;

pub mod graph;
pub mod proposal;

pub mod sheet;

pub mod interface;

pub mod coverage;
pub mod trials;

pub mod operator;

pub mod research;

pub mod registry;
