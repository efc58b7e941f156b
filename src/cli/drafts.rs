//! Rough answers on standard error, while a long study works out the sharp one.

use std::io::{IsTerminal, stderr};
use std::sync::{Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

use super::output::tell;
use crate::study::operator::checkup::CheckupReport;
use crate::study::sheet::Sheet;

/// A study that is done by then shows none.
const FIRST_AFTER: Duration = Duration::from_millis(700);
const INTERVAL: Duration = Duration::from_secs(10);
/// With fewer, the check-up's main cause is too often chance.
const MIN_CAUSE_TRIALS: usize = 16;

/// This picks which of a study's drafts are shown.
pub struct Drafts {
    next_due: Mutex<Instant>,
    causes: Once,
}

impl Drafts {
    pub fn from_now() -> Self {
        Self { next_due: Mutex::new(Instant::now() + FIRST_AFTER), causes: Once::new() }
    }

    pub fn show(&self, sheet: &Sheet) {
        // The check-up knows its causes long before its actions.
        if let Some(draft) = sheet.details::<CheckupReport>() {
            if draft.are_causes_settled || draft.trials >= MIN_CAUSE_TRIALS {
                let delivery = draft.delivery.as_percent();
                self.causes.call_once(|| tell("so far", format!("Delivery is {delivery}. {}.", draft.headline)));
            }
            return;
        }
        // These depend on the clock, so a script's log does not get them.
        let mut next_due = self.next_due.lock().unwrap_or_else(PoisonError::into_inner);
        if stderr().is_terminal() && Instant::now() >= *next_due {
            *next_due = Instant::now() + INTERVAL;
            tell("so far", &sheet.headline);
        }
    }
}
