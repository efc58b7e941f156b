//! Putting a question to a study.

use std::path::Path;
use std::sync::Arc;

use super::Session;
use crate::cli::output::{Answer, describe_sheet};
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::study::coverage::ServedGround;
use crate::study::interface::StudyContext;
use crate::study::sheet::Report;
use crate::units::Units;

impl Session {
    pub fn context(&self) -> StudyContext<'_> {
        StudyContext {
            units: Units::Metric,
            seed: self.common.seed,
            trials: self.common.trials.map(|trials| trials as usize),
            progress: &self.progress,
            on_draft: &drop,
        }
    }

    /// Answers with what `study` reports, and writes the plan with its proposal to `output`.
    pub fn ask<R: Report>(
        &self,
        study: impl FnOnce(&StudyContext<'_>) -> Result<R>,
        output: Option<(&Path, &Plan)>,
    ) -> Result<Answer> {
        let report = study(&self.context())?;
        let sheet = report.sheet();
        if let Some((path, plan)) = output {
            let mut plan = plan.clone();
            sheet.proposal.iter().try_for_each(|proposal| proposal.apply(&mut plan)).map_err(Error::Failed)?;
            self.save(&plan, path)?;
        }
        let written = output.map(|(path, _)| format!("\n\nWrote {}.", path.display())).unwrap_or_default();
        self.answer(&report, |_| describe_sheet(&sheet) + &written)
    }

    /// The baseline's nodes take the plan's numbers, by which the draws of the two are paired.
    pub fn adopt_with_baseline(
        &mut self,
        baseline: Option<Plan>,
        mut plan: Plan,
    ) -> Result<(Option<Arc<Plan>>, Arc<Plan>)> {
        let adopt = |mut baseline: Plan| {
            baseline.renumber_to_match(&plan);
            plan.note_antenna_changes_from(&baseline);
            self.adopt(baseline).inspect(|_| self.note_baseline())
        };
        Ok((baseline.map(adopt).transpose()?, self.adopt(plan)?))
    }

    pub fn open_network(&mut self, path: &Path, needs_ground: bool) -> Result<Arc<Network>> {
        let plan = self.open(path)?;
        if needs_ground {
            self.terrain(&ServedGround::needs(&plan))?;
        }
        self.network(plan)
    }
}
