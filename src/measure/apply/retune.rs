//! New radio settings by air. They are tried with `tempradio`, which goes back by itself, and are saved only once the
//! repeater has answered on them.

use std::time::Duration;

use super::Journal;
use crate::device::{
    Assignment, Command, Companion, Console, DeviceError, Exchange, Query, Remote, Setting, SettingValue, Tuning,
};
use crate::error::Result;

/// The repeater switches two seconds after it is told to.
const SWITCH_DELAY: Duration = Duration::from_secs(3);
const MIN_TRIAL_MINUTES: f64 = 5.0;
/// The trial has to outlast this many commands, with their retries.
const COMMANDS_IN_TRIAL: f64 = 10.0;

/// The line that begins the trial.
pub fn trial(tuning: Tuning) -> Command {
    let interval = Exchange::COMMAND.interval(&tuning.modem(), None);
    let minutes = (COMMANDS_IN_TRIAL * interval.as_secs_f64() / 60.0).ceil().max(MIN_TRIAL_MINUTES);
    Command::TryTuning(tuning, minutes as u8)
}

/// The companion saves its settings, so the journal is told first what they were.
fn tune_companion(companion: &mut Companion, tuning: Tuning, journal: &mut Journal) -> Result<()> {
    if journal.retuned.is_none() {
        journal.retuned = Some((companion.own.key.public(), companion.own.tuning));
        journal.save()?;
    }
    Ok(companion.tune(tuning)?)
}

/// Gives the companion its own settings back, if the journal has them.
pub fn restore_companion(companion: &mut Companion, journal: &mut Journal) -> Result<()> {
    let own_key = companion.own.key.public();
    if let Some((_, tuning)) = journal.retuned.clone().filter(|(key, _)| *key == own_key) {
        companion.tune(tuning)?;
        journal.retuned = None;
        journal.save()?;
    }
    Ok(())
}

/// The companion must be on the repeater's present channel, and is left on the new one.
pub fn move_repeater(remote: &mut Remote<'_>, tuning: Tuning, journal: &mut Journal) -> Result<()> {
    let command = trial(tuning);
    match remote.run(&command) {
        Ok(reply) if !reply.starts_with("OK") => {
            return Err(DeviceError::Unexpected { command: command.to_string(), reply }.into());
        }
        // If only the reply was lost, it has switched all the same.
        Ok(_) | Err(DeviceError::Silent) => {}
        Err(cause) => return Err(cause.into()),
    }
    remote.companion().hold_off(SWITCH_DELAY);
    tune_companion(remote.companion(), tuning, journal)?;
    remote.run(&Command::Read(Query::Version))?;
    remote.run(&Command::Assign(Assignment::Setting(Setting::Radio, SettingValue::Tuning(tuning))))?;
    Ok(())
}

/// Finds the repeater on either channel, and leaves both it and the companion on the one from `before`.
pub fn move_back(remote: &mut Remote<'_>, [before, after]: [Tuning; 2], journal: &mut Journal) -> Result<()> {
    remote.companion().hold_off(SWITCH_DELAY);
    tune_companion(remote.companion(), before, journal)?;
    match remote.read(Query::Setting(Setting::Radio)) {
        Ok(saved) if saved.tuning() == Some(before) => return Ok(()),
        Ok(_) => {}
        Err(DeviceError::Silent) => {
            tune_companion(remote.companion(), after, journal)?;
            remote.run(&Command::Read(Query::Version))?;
        }
        Err(cause) => return Err(cause.into()),
    }
    move_repeater(remote, before, journal)
}
