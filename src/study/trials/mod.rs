//! Simulation that many studies build on: runs, paired comparisons, traces and transfers.

pub mod any_run;
pub mod compare;
pub mod levels;
pub mod losses;
pub mod options;
pub mod run;
pub mod trace;
pub mod transfers;

/// A what-if answer rests on about this many receptions at most, which two cores simulate in a few seconds.
pub(crate) const WORK: u64 = 160_000_000;
