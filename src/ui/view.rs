//! What every panel and map layer is given: the state to read, and a queue for commands.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::Deref;

use super::command::{Command, Edit, NoticeCommand};
use super::state::State;
use crate::plan::Plan;

/// A read-only view of the [`State`]. Commands sent through it are carried out once the frame has been drawn.
#[derive(Clone, Copy)]
pub struct View<'a> {
    state: &'a State,
    queue: &'a RefCell<Vec<Command>>,
}

impl<'a> View<'a> {
    pub fn new(state: &'a State, queue: &'a RefCell<Vec<Command>>) -> Self {
        Self { state, queue }
    }

    /// Each command brings another frame, so send one only when something has changed.
    pub fn send(&self, command: impl Into<Command>) {
        self.queue.borrow_mut().push(command.into());
    }

    /// Sends an [`Edit`] of the plan.
    pub fn edit(&self, label: &str, change: impl Fn(&mut Plan) + Send + Sync + 'static) {
        self.send(Edit::new(label, change));
    }

    /// Sends an [`Edit`] that may be refused.
    pub fn try_edit<E: Display>(
        &self,
        label: &str,
        change: impl Fn(&mut Plan) -> Result<(), E> + Send + Sync + 'static,
    ) {
        self.send(Edit::checked(label, change));
    }

    pub fn inform(&self, text: impl Display) {
        self.send(NoticeCommand::Inform(text.to_string()));
    }

    pub fn report_problem(&self, cause: impl Display) {
        self.send(NoticeCommand::ReportProblem(cause.to_string()));
    }
}

impl Deref for View<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state
    }
}
