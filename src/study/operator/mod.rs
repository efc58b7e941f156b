//! The questions of someone who builds or runs a mesh.

pub mod calibrate;
pub mod check;
pub mod compare;
pub mod energy;
pub mod findings;
pub mod links;
pub mod path;
pub mod preset;
pub mod reach;
pub mod regions;
pub mod replay;
pub mod resilience;
pub mod run;
pub mod site;
pub mod solar;
pub mod stress;
pub mod tune;
pub mod usage;
pub mod why;
pub mod worth;
