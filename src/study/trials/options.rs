//! How a run is set up, and how it ends.

use crate::error::Error;
use crate::sim::DisabledMechanisms;

/// The seed and the limits of a run, and the mechanisms that it leaves out.
#[derive(Clone, Copy, Default)]
pub struct RunOptions {
    pub seed: u64,
    pub trials: Option<usize>,
    /// For all the trials together. A mesh's trials are not cut, so its run ends with the batch that passes the limit.
    pub max_events: Option<u64>,
    pub without: DisabledMechanisms,
}

/// The report of a run that may have been stopped early.
pub struct RunOutcome<R> {
    pub report: R,
    /// Why the report is only a partial one.
    pub stopped: Option<Error>,
}
