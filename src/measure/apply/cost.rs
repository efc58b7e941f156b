//! What reading and sending the changes cost on air, if nothing is lost.

use serde::Serialize;

use super::journal::commands;
use super::{ChangeSet, RepeaterChange, Step};
use crate::device::{Companion, Exchange, Radio};
use crate::error::Result;
use crate::measure::span_text;
use crate::text::count_of;

/// A trial of radio settings adds `tempradio`, and a question on the new channel.
const COMMANDS_IN_TRIAL: usize = 2;

/// The airtime of some requests and their replies, each counted once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Cost {
    pub airtime_s: f64,
    pub duration_s: f64,
    /// A login without a route is flooded, and so is its reply.
    pub floods: usize,
}

impl Cost {
    fn of(exchanges: &[Exchange], floods: usize, companion: &Companion) -> Self {
        let modem = companion.own.tuning.modem();
        Self {
            airtime_s: exchanges.iter().map(|each| each.airtime(&modem).as_secs_f64()).sum(),
            duration_s: exchanges.iter().map(|each| each.interval(&modem, companion.own.position).as_secs_f64()).sum(),
            floods,
        }
    }
}

impl ChangeSet {
    /// Works out what [`Self::read`] would cost. It transmits nothing.
    pub fn estimate_reading(&mut self, radio: &mut Radio) -> Result<()> {
        let Radio::Companion(companion) = radio else { return Ok(()) };
        let contacts = companion.contacts()?;
        let has_route = |repeater: &RepeaterChange| {
            let mut routed = contacts.iter().filter(|contact| contact.route.is_some());
            routed.any(|contact| repeater.key.as_ref().is_some_and(|key| key.matches(&contact.key.0)))
        };
        let mut exchanges = Vec::new();
        for repeater in self.readable() {
            exchanges.push(Exchange::LOGIN);
            // With its version.
            exchanges.extend(vec![Exchange::COMMAND; 1 + repeater.wanted.len()]);
        }
        let floods = 2 * self.readable().filter(|repeater| !has_route(repeater)).count();
        self.cost = Some(Cost::of(&exchanges, floods, companion));
        Ok(())
    }

    pub(super) fn estimate_sending(&mut self, companion: &Companion) {
        let command_count = |step: &Step| {
            let trial = if step.after.tuning().is_some() { COMMANDS_IN_TRIAL } else { 0 };
            // It is read before and after.
            2 + trial + commands(&step.before, &step.after).len()
        };
        let count = self.ready().flat_map(|repeater| &repeater.steps).map(command_count).sum();
        self.cost = Some(Cost::of(&vec![Exchange::COMMAND; count], 0, companion));
    }

    pub(super) fn cost_note(&self) -> Option<String> {
        let cost = self.cost.filter(|cost| cost.airtime_s > 0.0)?;
        Some(format!(
            "{} takes about {} of airtime, spread over {}.",
            if self.is_read { "Sending" } else { "Reading" },
            span_text(cost.airtime_s),
            span_text(cost.duration_s)
        ))
    }

    pub(super) fn cost_cautions(&self) -> Vec<String> {
        let Some(cost) = self.cost.filter(|_| !self.is_read) else { return Vec::new() };
        let mut cautions = Vec::new();
        if cost.floods > 0 {
            let floods = count_of(cost.floods, "flood");
            cautions.push(format!("Finding routes takes {floods}, which the whole mesh relays."));
        }
        if cost.airtime_s > self.budget.as_secs_f64() {
            let budget = span_text(self.budget.as_secs_f64());
            cautions
                .push(format!("Reading stops after {budget} of airtime. Choose only the repeaters that are yours."));
        }
        cautions
    }
}
