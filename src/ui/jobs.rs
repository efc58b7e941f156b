//! Whatever reads, writes or waits runs as a job, and what follows from it is done back in the window.

use super::App;
use super::command::Command;
use super::state::Activity;
use super::workers::Job;
use crate::error::{Error, Result};
use crate::progress::Progress;

type Sequel = Box<dyn FnOnce(&mut App) + Send>;

/// What would be lost if a job were cut short.
#[derive(Clone, Copy, PartialEq)]
pub enum Stake {
    Nothing,
    Export,
    Plan,
}

#[derive(Default)]
pub struct Jobs(Vec<(Stake, Job<Sequel>)>);

impl Jobs {
    pub fn activity(&self) -> Option<Activity> {
        self.0.first().map(|(_, job)| job.activity())
    }

    /// The job that `command` has to wait for.
    pub fn awaited_by(&self, command: &Command) -> Option<Activity> {
        let is_awaited = |stake| match stake {
            Stake::Nothing => false,
            Stake::Export => *command == Command::Quit,
            Stake::Plan => command.closes_the_plan() || matches!(command, Command::Save | Command::SaveAs),
        };
        self.0.iter().find(|(stake, _)| is_awaited(*stake)).map(|(_, job)| job.activity())
    }

    pub fn cancel(&mut self, label: &str) {
        self.0.retain(|(_, job)| job.activity().label != label);
    }
}

impl App {
    /// `work` runs on a thread of its own. If it succeeds, `then` is called in the next frame; its error is shown.
    pub(super) fn start_job<T: Send + 'static>(
        &mut self,
        label: &'static str,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.start_writing(Stake::Nothing, label, work, then);
    }

    pub(super) fn start_writing<T: Send + 'static>(
        &mut self,
        stake: Stake,
        label: &'static str,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let sequel = |value| Box::new(move |app: &mut Self| then(app, value)) as Sequel;
        self.jobs.0.push((stake, Job::start(&self.context, label, |progress| work(progress).map(sequel))));
    }

    /// Whether anything that the user asked to be read or written is still under way.
    pub fn has_jobs(&self) -> bool {
        !self.jobs.0.is_empty()
    }

    pub(super) fn conclude_jobs(&mut self) {
        let mut outcomes = Vec::new();
        self.jobs.0.retain(|(stake, job)| job.poll().map(|outcome| outcomes.push((*stake, outcome))).is_none());
        for (stake, outcome) in outcomes {
            match outcome {
                Ok(sequel) => sequel(self),
                Err(Error::Cancelled) => {}
                Err(error) => {
                    // To go on and quit would hide that the file was not written.
                    let is_waiting = |prompt: &mut _| matches!(prompt, super::prompt::Prompt::Waiting(_));
                    self.state.prompt.take_if(|prompt| stake != Stake::Nothing && is_waiting(prompt));
                    self.state.complain(error);
                }
            }
        }
    }
}
