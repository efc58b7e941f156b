//! The report's first page: three figures, the causes and the actions.

use crate::study::operator::checkup::{Action, CheckupReport, Effort};
use crate::study::operator::stress::roughly;
use crate::study::sheet::{Table, command_table};
use crate::study::trials::run::RunReport;

/// The check-up as the page shows it.
pub struct Advice {
    pub causes: Table,
    /// Each action's title, and then what is said of it.
    pub actions: Vec<(String, String)>,
    pub remarks: Vec<String>,
    pub commands: Table,
    pub command_warnings: Vec<String>,
}

impl Advice {
    pub fn of(checkup: &CheckupReport, is_blurred: bool) -> Self {
        // Work on site may give a position or a bearing away, and later gains rest on it.
        let is_private = |action: &&Action| matches!(action.effort, Effort::RemoteCommand | Effort::WholeGroup);
        let shown: Vec<_> = checkup.actions.iter().take_while(|action| !is_blurred || is_private(action)).collect();
        let mut remarks = checkup.remarks();
        if checkup.actions.is_empty() {
            remarks.insert(0, CheckupReport::NO_ACTION.into());
        } else if shown.len() < checkup.actions.len() {
            remarks.insert(0, "Advice about work on site is left out, since it could give a location away.".into());
        }
        let describe = |action: &&Action| {
            let assumptions = action.assumptions.as_deref().unwrap_or_default();
            (action.title.clone(), format!("{} {assumptions}", action.effects(checkup.units)))
        };
        let scripts: Vec<_> = shown.iter().flat_map(|action| action.commands.clone()).collect();
        let (commands, command_warnings) = command_table(&scripts);
        Self {
            causes: checkup.loss_table(),
            actions: shown.iter().map(describe).collect(),
            remarks,
            commands,
            command_warnings,
        }
    }
}

/// Delivery and confirmations are the run's, as everywhere else on the page.
pub fn key_figures(run: &RunReport, checkup: Option<&CheckupReport>) -> Vec<(String, &'static str)> {
    let mut figures = Vec::new();
    figures.extend(run.delivery.map(|share| (share.as_percent(), "delivered")));
    figures.extend(run.direct.confirmed.map(|share| (share.as_percent(), "of direct messages confirmed")));
    let knee = checkup.and_then(|checkup| checkup.knee);
    figures.extend(knee.map(|knee| (format!("{} ×", roughly(knee)), "this load is the knee")));
    figures
}
