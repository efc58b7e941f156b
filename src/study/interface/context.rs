//! What a study is given to run with, besides the network.

use std::sync::Arc;

use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::study::proposal::Edit;
use crate::study::sheet::Sheet;
use crate::units::Units;

/// The seed, the number of trials and the units that a study runs with, and where its progress goes.
#[derive(Clone, Copy)]
pub struct StudyContext<'a> {
    pub seed: u64,
    /// Without it, each study picks its own number.
    pub trials: Option<usize>,
    /// For the answer's sentences and tables.
    pub units: Units,
    pub progress: &'a Progress,
    /// Is given rough answers while the sharp one is worked out.
    pub on_draft: &'a (dyn Fn(Sheet) + Sync),
}

impl StudyContext<'_> {
    /// The network of `network`'s plan after `edit`.
    pub fn edited(&self, network: &Network, edit: impl FnOnce(&mut Plan)) -> Result<Arc<Network>> {
        let mut plan = Plan::clone(&network.plan);
        edit(&mut plan);
        network.edited(Arc::new(plan), self.progress).map(Arc::new)
    }

    /// The network of `network`'s plan with `edit` made.
    pub(crate) fn with_edit(&self, network: &Network, edit: &Edit) -> Result<Arc<Network>> {
        let mut plan = Plan::clone(&network.plan);
        edit.apply(&mut plan)?;
        network.edited(Arc::new(plan), self.progress).map(Arc::new)
    }
}
