//! Questions about a network, each a plain function or a stepper with a serialisable answer.
//!
//! The window and the command line call the same ones, so they always agree.

pub mod airtime;
pub mod any_run;
pub mod backbone;
pub mod calibrate;
pub mod changes;
pub mod check;
pub mod compare;
pub mod coverage;
pub mod decode;
pub mod energy;
mod estimate;
pub mod experiment;
pub mod fidelity;
pub mod figures;
pub mod findings;
pub mod links;
pub mod loss;
pub mod manifest;
pub mod neighbours;
pub mod pair;
pub mod path;
pub mod preset;
pub mod proposal;
mod range;
pub mod reach;
pub mod regions;
pub mod replay;
pub mod resilience;
pub mod routing;
pub mod run;
pub mod service;
pub mod sheet;
pub mod site;
pub mod solar;
pub mod stress;
pub mod sweep;
pub mod touch;
pub mod trial;
pub mod tune;
pub mod worth;

use std::sync::Arc;

pub use estimate::{Change, Estimate};

use self::run::Run;
use self::sheet::Sheet;
use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::sim::Without;
use crate::units::Units;

/// A what-if answer rests on about this many receptions at most, which two cores simulate in a few seconds.
const WORK: u64 = 160_000_000;

/// How a question is asked.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub seed: u64,
    /// Without it, each study picks its own number.
    pub trials: Option<usize>,
    /// For the answer's sentences and tables.
    pub units: Units,
    pub progress: &'a Progress,
    /// Is given rough answers while the sharp one is worked out.
    pub on_draft: &'a (dyn Fn(Sheet) + Sync),
}

impl Inquiry<'_> {
    /// The network of `network`'s plan after `edit`.
    fn edited(&self, network: &Network, edit: impl FnOnce(&mut Plan)) -> Result<Arc<Network>> {
        let mut plan = Plan::clone(&network.plan);
        edit(&mut plan);
        network.edited(Arc::new(plan), self.progress).map(Arc::new)
    }

    /// Trials of `network` until delivery is known to a point, or they have cost `work` receptions.
    fn run(&self, network: Arc<Network>, work: u64) -> Result<Run> {
        let mut run = Run::new(network, self.seed, Without::default(), self.progress)?;
        self.sharpen(&mut run, work)?;
        Ok(run)
    }

    fn sharpen(&self, run: &mut Run, work: u64) -> Result<()> {
        run.complete(self.trials.or(Some(run.trials().max(2))), self.progress)?;
        while self.trials.is_none() && !run.is_known_to(0.01, work) {
            run.sharpen(self.progress)?;
        }
        Ok(())
    }
}

/// "1 node", "2 nodes".
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// To two decimals, which is finer than any signal is known.
fn hundredths(value: impl Into<f64>) -> f64 {
    (value.into() * 100.0).round() / 100.0
}
