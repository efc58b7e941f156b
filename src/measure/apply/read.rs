//! Reading each repeater's present values, before anything is changed.

use std::cmp::Reverse;

use super::access::Access;
use super::{ChangeSet, RepeaterChange, Step, StepState, stranding};
use crate::choice::Choice;
use crate::device::{
    Assignment, Console, DeviceError, Query, Radio, RegionState, Rights, Secret, Setting, SettingValue, UsbConsole,
};
use crate::error::{Error, Result};
use crate::measure::Say;
use crate::measure::keys::{KeyIndex, short_key};
use crate::measure::settings::{board_of, firmware_of, settable_since};
use crate::meshcore::console::STOCK_ADVERT_MINUTES;
use crate::network::Network;
use crate::plan::{Plan, one_line};
use crate::progress::Progress;

/// A duty limit becomes an airtime factor that is rounded up to hundredths.
const ROUNDING: f64 = 0.011;

impl ChangeSet {
    /// Changes nothing. `baseline` is the mesh as it is. `password` goes only to repeaters that were named, and that do
    /// not yet know this companion as an admin.
    pub fn read(
        &mut self,
        radio: &mut Radio,
        baseline: &Network,
        password: Option<&Secret>,
        progress: &Progress,
        say: Say<'_>,
    ) -> Result<()> {
        self.check_radio(radio)?;
        match radio {
            Radio::Console(console) => self.keep_plugged_in(console, &baseline.plan)?,
            Radio::Companion(companion) => companion.limit_airtime(Some(self.budget)),
        }
        progress.begin("Reading present values", self.repeaters.len());
        let mut is_budget_spent = false;
        for repeater in self.repeaters.iter_mut().filter(|repeater| !repeater.wanted.is_empty()) {
            if repeater.refusal.is_none() && !is_budget_spent {
                say(format!("Reading {}.", repeater.node.name));
                match repeater.read(radio, password) {
                    Err(DeviceError::BudgetSpent) => is_budget_spent = true,
                    Err(cause) if cause.is_of_one_repeater() => {
                        repeater.refuse(one_line(&format!("It could not be read: {cause}.")));
                    }
                    outcome => outcome?,
                }
            }
            if is_budget_spent {
                repeater.refuse("It was not read, since the airtime budget is spent. Choose fewer repeaters.");
            }
            progress.advance(1);
        }
        if let Radio::Companion(companion) = radio {
            companion.limit_airtime(None);
            stranding::refuse_risks(&mut self.repeaters, baseline, &companion.contacts()?, &companion.own.key.public());
            self.estimate_sending(companion);
        }
        self.repeaters.sort_by_key(|repeater| Reverse(repeater.hops.unwrap_or(usize::MAX)));
        self.is_read = true;
        Ok(())
    }

    /// What is safe by cable is not safe by air.
    pub(super) fn check_radio(&self, radio: &Radio) -> Result<()> {
        if self.is_by_air == matches!(radio, Radio::Companion(_)) {
            return Ok(());
        }
        Err(Error::Failed("this is not the radio that the changes were worked out for".into()))
    }

    /// A repeater that is new has no key in the plan, and is taken to be the only one that was asked for.
    fn keep_plugged_in(&mut self, console: &mut UsbConsole, baseline: &Plan) -> Result<()> {
        let key = console.key()?;
        let known = KeyIndex::of(baseline).named(baseline, &key);
        if let [only] = &mut self.repeaters[..]
            && only.is_named
            && known.is_none()
        {
            only.key.get_or_insert_with(|| key.clone());
        }
        self.repeaters.retain(|repeater| repeater.key.as_ref().is_some_and(|own| own.matches(key.bytes())));
        if self.repeaters.is_empty() {
            let which = match known {
                Some(node) => format!("which is {}", node.name),
                None => format!("whose key starts with {}. If it is new, name its node", short_key(&key)),
            };
            return Err(Error::BadInput(format!("no change is for the repeater that is plugged in, {which}")));
        }
        Ok(())
    }
}

impl RepeaterChange {
    fn read(&mut self, radio: &mut Radio, password: Option<&Secret>) -> Result<(), DeviceError> {
        let key = self.key.clone().ok_or(DeviceError::NotAContact)?;
        let mut access = Access::to(radio, &key, &self.node.name)?.ok_or(DeviceError::Disconnected)?;
        let mut channel = None;
        if let Access::Air(remote) = &mut access {
            // Found out later, this would leave the repeater alone on its trial channel.
            if remote.companion().device.repeats && self.wanted.iter().any(|line| line.tuning().is_some()) {
                self.refuse("Your radio has to follow it to the new channel, and cannot while it is set to repeat.");
                return Ok(());
            }
            let password = password.filter(|_| self.is_named);
            let rights = remote.log_in(Rights::Admin, password)?;
            self.hops = remote.hops();
            channel = Some(remote.companion().own.tuning);
            if rights != Rights::Admin {
                self.refuse(match password {
                    Some(_) => "It did not take that password for its admin's, so you are only a guest there.",
                    None => "You are only a guest there. Name it, and give its admin password once.",
                });
                return Ok(());
            }
        }
        if let Some(reason) = self.objection_to_hardware(&mut access)? {
            self.refuse(reason);
            return Ok(());
        }
        self.steps = steps(&mut access, &self.wanted)?;
        if let Some(reason) = self.steps.iter().find_map(|step| self.surprise_in(step)) {
            self.refuse(reason);
        }
        let saved = self.steps.iter().find_map(|step| step.before.tuning());
        if saved.zip(channel).is_some_and(|(saved, channel)| !saved.is_same_channel(channel)) {
            self.refuse("Its saved radio settings are not those that it is using, so a trial could not go back.");
        }
        Ok(())
    }

    fn objection_to_hardware(&self, access: &mut Access<'_>) -> Result<Option<String>, DeviceError> {
        let text = |reply: &str| Some(one_line(reply));
        let version = access.ask(Query::Version, text)?;
        let Some(firmware) = firmware_of(&version) else {
            return Ok(Some(format!("Its firmware, {version}, is not one that Ridgehop knows.")));
        };
        if let Some(line) = self.wanted.iter().find(|line| settable_since(line) > firmware) {
            let needed = settable_since(line).name();
            return Ok(Some(format!("\"{line}\" needs firmware {needed}, and it has {version}.")));
        }
        if self.wanted.iter().any(|line| line.query() == Query::Setting(Setting::Power)) {
            let board = access.ask(Query::Board, text)?;
            if board_of(&board) != Some(self.board) {
                let planned = self.board.label();
                return Ok(Some(format!("The power is for a {planned}, and it is a {board}. That could destroy it.")));
            }
        }
        Ok(None)
    }

    /// A proposal that was worked out from a wrong value may be wrong itself.
    fn surprise_in(&self, step: &Step) -> Option<String> {
        let expected = self.expected.iter().find(|expected| expected.query() == step.before.query())?;
        let agrees = match (expected, &step.before) {
            (Assignment::Setting(_, SettingValue::Number(ours)), Assignment::Setting(_, SettingValue::Number(its))) => {
                (ours - its).abs() < ROUNDING
            }
            (Assignment::Setting(_, ours), Assignment::Setting(_, its)) => ours == its,
            // A plan does not tell a region that is dropped from one that is not listed.
            _ => true,
        };
        (!agrees).then(|| {
            let [planned, present] = [expected, &step.before].map(Assignment::value_text);
            format!("\"{}\" is {present}, where the plan has {planned}. Survey it, and think again.", expected.label())
        })
    }
}

/// The steps so far, which tell what a value will be by the time that the next is made.
struct Steps<'a, 'b> {
    access: &'a mut Access<'b>,
    list: Vec<Step>,
}

impl Steps<'_, '_> {
    fn value_by_then(&mut self, query: Query) -> Result<Assignment, DeviceError> {
        match self.list.iter().rev().find(|step| step.after.query() == query) {
            Some(step) => Ok(step.after.clone()),
            None => self.access.read(query),
        }
    }

    fn push(&mut self, before: Assignment, after: Assignment) {
        self.list.push(Step { before, after, state: StepState::Planned });
    }

    fn add(&mut self, after: &Assignment) -> Result<(), DeviceError> {
        let before = self.value_by_then(after.query())?;
        let is_dropped_already = matches!(
            (&before, after),
            (Assignment::Region(_, RegionState::Unlisted), Assignment::Region(_, RegionState::Denied))
        );
        if before == *after || is_dropped_already {
            return Ok(());
        }
        // Making a region the default also lists it and allows its floods, both now and when this is undone.
        if let Assignment::DefaultRegion(Some(name)) = after {
            self.add(&Assignment::Region(name.clone(), RegionState::Allowed))?;
        }
        if let Assignment::DefaultRegion(Some(name)) = &before {
            let state = self.value_by_then(Query::Region(name.clone()))?;
            self.push(state.clone(), state);
        }
        self.push(before, after.clone());
        Ok(())
    }
}

fn steps(access: &mut Access<'_>, wanted: &[Assignment]) -> Result<Vec<Step>, DeviceError> {
    let mut steps = Steps { access, list: Vec::new() };
    for after in wanted {
        steps.add(after)?;
    }
    Ok(steps.list)
}

/// A fresh install's two-minute adverts end with the first saved change, and cannot be set again.
pub(super) fn lasting(value: &Assignment) -> Assignment {
    match value {
        Assignment::Setting(Setting::AdvertInterval, SettingValue::Number(STOCK_ADVERT_MINUTES)) => {
            Assignment::Setting(Setting::AdvertInterval, SettingValue::Number(0.0))
        }
        other => other.clone(),
    }
}
