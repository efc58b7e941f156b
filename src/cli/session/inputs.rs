//! Opening plans, for a study and for the other commands alike.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Session;
use crate::cli::output::warn;
use crate::error::Result;
use crate::observed::Survey;
use crate::plan::Plan;
use crate::study::interface::CommandInputs;

impl CommandInputs for Session {
    fn open(&mut self, path: &Path) -> Result<Arc<Plan>> {
        let plan = self.load(path)?;
        self.adopt(plan)
    }

    fn adopt(&mut self, mut plan: Plan) -> Result<Arc<Plan>> {
        plan.set_all(&self.common.set)?;
        Ok(Arc::clone(self.plan.insert(Arc::new(plan))))
    }

    fn adopt_pair(&mut self, mut baseline: Plan, mut plan: Plan) -> Result<[Arc<Plan>; 2]> {
        // The draws of the two are paired by the nodes' numbers.
        baseline.renumber_to_match(&plan);
        plan.note_antenna_changes_from(&baseline);
        let baseline = self.adopt(baseline)?;
        self.note_baseline();
        Ok([baseline, self.adopt(plan)?])
    }

    fn gather_packet(&mut self, sources: &[PathBuf], hash: &str) -> Result<Arc<Survey>> {
        Ok(self.gather(sources, |server| server.around_packet(hash))?.survey)
    }

    fn warn(&mut self, warning: &str) {
        warn(warning);
    }
}

impl Session {
    /// As [`CommandInputs::adopt_pair`], where there may be no baseline.
    pub fn adopt_with_baseline(
        &mut self,
        baseline: Option<Plan>,
        plan: Plan,
    ) -> Result<(Option<Arc<Plan>>, Arc<Plan>)> {
        let Some(baseline) = baseline else { return Ok((None, self.adopt(plan)?)) };
        let [baseline, plan] = self.adopt_pair(baseline, plan)?;
        Ok((Some(baseline), plan))
    }
}
