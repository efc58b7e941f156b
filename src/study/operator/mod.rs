//! The questions of someone who builds or runs a mesh.

pub mod calibrate;
pub mod check;
pub mod checkup;
pub(crate) mod compare;
pub(crate) mod energy;
pub mod findings;
pub mod links;
pub mod path;
pub(crate) mod preset;
pub mod reach;
pub(crate) mod regions;
pub(crate) mod replay;
pub(crate) mod resilience;
pub(crate) mod run;
pub mod site;
pub(crate) mod solar;
pub(crate) mod stress;
pub mod tune;
pub(crate) mod usage;
pub mod why;
pub mod worth;
