//! A change to the plan, as it travels from a panel to the undo history.

use std::fmt;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::plan::Plan;

type Change = dyn Fn(&mut Plan) -> Result<()> + Send + Sync;

/// A named change to the plan. It works on the plan as it is when its turn comes, so two in one frame both take effect.
///
/// Edits with one label are one step to undo for as long as a pointer button stays down.
#[derive(Clone)]
pub struct Edit {
    label: String,
    change: Arc<Change>,
}

impl Edit {
    pub fn new(label: &str, change: impl Fn(&mut Plan) + Send + Sync + 'static) -> Self {
        Self::checked(label, move |plan| -> Result<()> {
            change(plan);
            Ok(())
        })
    }

    /// An edit that may be refused. The plan then stays as it was, and the cause is shown.
    pub fn checked<E: fmt::Display>(
        label: &str,
        change: impl Fn(&mut Plan) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        let change = move |plan: &mut Plan| change(plan).map_err(|cause| Error::BadInput(cause.to_string()));
        Self { label: label.to_owned(), change: Arc::new(change) }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn apply(&self, plan: &mut Plan) -> Result<()> {
        (self.change)(plan)
    }
}

impl PartialEq for Edit {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.change, &other.change)
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Edit").field(&self.label).finish()
    }
}
