//! Whatever reads, writes or waits runs as a job, and what follows from it is done back in the window.

use super::Controller;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::ui::command::Command;
use crate::ui::state::Prompt;
use crate::ui::workers::{Activity, Job};

type Callback = Box<dyn FnOnce(&mut Controller) + Send>;

/// What would be lost if a job were cut short.
#[derive(Clone, Copy, PartialEq)]
pub enum AtRisk {
    Nothing,
    Export,
    Plan,
}

/// The jobs that are under way, oldest first.
#[derive(Default)]
pub struct Jobs(Vec<(AtRisk, Job<Callback>)>);

impl Jobs {
    pub fn activity(&self) -> Option<Activity> {
        self.0.first().map(|(_, job)| job.activity())
    }

    /// The label of the job that `command` has to wait for.
    pub fn awaited_by(&self, command: &Command) -> Option<String> {
        let is_awaited = |at_risk| match at_risk {
            AtRisk::Nothing => false,
            AtRisk::Export => *command == Command::Quit,
            AtRisk::Plan => command.closes_the_plan() || matches!(command, Command::Save | Command::SaveAs),
        };
        self.0.iter().find(|(at_risk, _)| is_awaited(*at_risk)).map(|(_, job)| job.activity().label)
    }

    pub fn cancel(&mut self, label: &str) {
        self.0.retain(|(_, job)| job.activity().label != label);
    }
}

/// `work` runs on a thread of its own. If it succeeds, `then` is called in the next frame; its error is shown.
pub fn start<T: Send + 'static>(
    controller: &mut Controller,
    label: &'static str,
    work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    then: impl FnOnce(&mut Controller, T) + Send + 'static,
) {
    start_writing(controller, AtRisk::Nothing, label, work, then);
}

/// As [`start`], for a job that some commands have to wait for.
pub fn start_writing<T: Send + 'static>(
    controller: &mut Controller,
    at_risk: AtRisk,
    label: &'static str,
    work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    then: impl FnOnce(&mut Controller, T) + Send + 'static,
) {
    let job = Job::start(&controller.context, label, |progress| -> Result<Callback> {
        let value = work(progress)?;
        Ok(Box::new(move |controller| then(controller, value)))
    });
    controller.jobs.0.push((at_risk, job));
}

/// Acts on the jobs that have ended.
pub fn finish(controller: &mut Controller) {
    let mut outcomes = Vec::new();
    for (at_risk, job) in std::mem::take(&mut controller.jobs.0) {
        match job.poll() {
            Some(outcome) => outcomes.push((at_risk, outcome)),
            None => controller.jobs.0.push((at_risk, job)),
        }
    }
    for (at_risk, outcome) in outcomes {
        match outcome {
            Ok(callback) => callback(controller),
            Err(Error::Cancelled) => {}
            Err(error) => {
                let state = &mut controller.state;
                // To go on and quit would hide that the file was not written.
                if at_risk != AtRisk::Nothing && matches!(state.prompt, Some(Prompt::Waiting { .. })) {
                    state.prompt = None;
                }
                state.notices.report_problem(error);
            }
        }
    }
}
