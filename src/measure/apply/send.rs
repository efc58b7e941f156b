//! Sending the changes, each read before and read back, and sending the old values again.

use std::path::Path;

use super::access::Access;
use super::journal::{Entry, commands};
use super::read::lasting;
use super::{ChangeSet, Journal, JournalReport, Step, StepState, retune};
use crate::device::{Assignment, Command, Console, DeviceError, Radio, Rights};
use crate::error::{Error, Result};
use crate::measure::Say;
use crate::plan::one_line;
use crate::progress::Progress;

impl ChangeSet {
    /// Changes the repeaters that are [ready](Self::ready), the farthest first, and stops at the first surprise. The
    /// journal is a new file in `folder`. It is an error only if nothing was sent.
    pub fn send(&self, radio: &mut Radio, folder: &Path, progress: &Progress, say: Say<'_>) -> Result<JournalReport> {
        self.check_radio(radio)?;
        let entries = self.ready().filter_map(|repeater| {
            Some(Entry { name: repeater.node.name.clone(), key: repeater.key.clone()?, steps: repeater.steps.clone() })
        });
        let mut journal = Journal::create(folder, entries.collect(), self.is_by_air)?;
        progress.begin("Changing repeaters", journal.steps().count());
        let outcome = (0..journal.repeaters.len()).try_for_each(|place| {
            let outcome = change(radio, &mut journal, place, progress, say);
            let restored = restore_companion(radio, &mut journal);
            at_repeater(&journal.repeaters[place], outcome.and(restored))
        });
        Ok(JournalReport::after_sending(journal, outcome.err()))
    }
}

fn at_repeater(entry: &Entry, outcome: Result<()>) -> Result<()> {
    outcome.map_err(|error| match error {
        Error::Cancelled => error,
        _ => Error::Failed(one_line(&format!("{}: {error}", entry.name))),
    })
}

fn restore_companion(radio: &mut Radio, journal: &mut Journal) -> Result<()> {
    match radio {
        Radio::Companion(companion) => retune::restore_companion(companion, journal),
        Radio::Console(_) => Ok(()),
    }
}

/// A reply can be lost, and a repeated line can be refused for having worked, so only reading back decides.
fn set(access: &mut Access<'_>, present: &Assignment, wanted: &Assignment) -> Result<Option<String>> {
    let mut answer = None;
    for command in commands(present, wanted) {
        if command == Command::SaveRegions {
            save_regions(access)?;
        } else {
            answer = Some(access.run(&command)?);
        }
    }
    Ok(answer)
}

fn save_regions(access: &mut Access<'_>) -> Result<(), DeviceError> {
    let reply = access.run(&Command::SaveRegions)?;
    if reply.starts_with("OK") {
        return Ok(());
    }
    Err(DeviceError::Unexpected { command: Command::SaveRegions.to_string(), reply })
}

fn read_back(access: &mut Access<'_>, wanted: &Assignment, answer: Option<String>) -> Result<()> {
    let found = access.read(wanted.query())?;
    if lasting(&found) == *wanted {
        return Ok(());
    }
    let answer = answer.map(|answer| format!(", which it answered with \"{answer}\"")).unwrap_or_default();
    Err(Error::Failed(format!("\"{}\" reads {} after \"{wanted}\"{answer}", found.label(), found.value_text())))
}

fn change(radio: &mut Radio, journal: &mut Journal, place: usize, progress: &Progress, say: Say<'_>) -> Result<()> {
    let Entry { name, key, steps } = journal.repeaters[place].clone();
    let other_repeater = || Error::Failed("another repeater is plugged in".into());
    let mut access = Access::to(radio, &key, &name)?.ok_or_else(other_repeater)?;
    for (number, Step { before, after, .. }) in steps.iter().enumerate() {
        let present = access.read(before.query())?;
        if lasting(&present) != lasting(before) {
            let [now, then] = [&present, before].map(Assignment::value_text);
            return Err(Error::Failed(format!("\"{}\" is now {now}, and was {then} when it was read", before.label())));
        }
        journal.mark([place, number], StepState::Begun)?;
        if before != after {
            say(format!("{name}: {after}"));
            let answer = match (&mut access, after.tuning()) {
                (Access::Air(remote), Some(tuning)) => retune::move_repeater(remote, tuning, journal).map(|()| None)?,
                _ => set(&mut access, &present, after)?,
            };
            read_back(&mut access, after, answer)?;
        }
        journal.mark([place, number], StepState::Confirmed)?;
        progress.advance(1);
    }
    Ok(())
}

/// Gives every value that `journal` changed, or may have changed, its earlier one again, the last first. A repeater
/// that fails does not hold up the others, and undoing again takes up what is left. A console undoes only its own.
pub fn undo(radio: &mut Radio, mut journal: Journal, progress: &Progress, say: Say<'_>) -> JournalReport {
    progress.begin("Undoing", journal.steps().filter(|step| step.needs_undoing()).count());
    let mut stop = restore_companion(radio, &mut journal).err();
    for place in (0..journal.repeaters.len()).rev() {
        if journal.repeaters[place].steps.iter().any(Step::needs_undoing) {
            let outcome = progress.check().and_then(|()| restore(radio, &mut journal, place, progress, say));
            stop = stop.or(at_repeater(&journal.repeaters[place], outcome).err());
            // A search for a repeater may have left the companion where the next one cannot hear it.
            stop = stop.or(restore_companion(radio, &mut journal).err());
        }
    }
    JournalReport::after_undoing(journal, stop)
}

/// Days may have passed since the change. A login finds a new route if the old one no longer works.
fn log_in_again(access: &mut Access<'_>) -> Result<()> {
    if let Access::Air(remote) = access
        && remote.log_in(Rights::Admin, None)? != Rights::Admin
    {
        return Err(Error::Failed("it does not know this radio as an admin. Survey it with its password first".into()));
    }
    Ok(())
}

fn restore(radio: &mut Radio, journal: &mut Journal, place: usize, progress: &Progress, say: Say<'_>) -> Result<()> {
    let Entry { name, key, steps } = journal.repeaters[place].clone();
    let Some(mut access) = Access::to(radio, &key, &name)? else { return Ok(()) };
    if matches!(access, Access::Air(_)) && !journal.is_by_air {
        return Err(Error::Failed("it was changed by cable, and may not be safe to undo by air".into()));
    }
    let mut is_logged_in = false;
    for (number, step) in steps.iter().enumerate().rev().filter(|(_, step)| step.needs_undoing()) {
        let wanted = lasting(&step.before);
        say(format!("{name}: {wanted}"));
        let mut answer = None;
        match (&mut access, wanted.tuning().zip(step.after.tuning())) {
            (Access::Air(remote), Some((before, after))) => retune::move_back(remote, [before, after], journal)?,
            _ => {
                if !is_logged_in {
                    log_in_again(&mut access)?;
                    is_logged_in = true;
                }
                let present = lasting(&access.read(wanted.query())?);
                answer = set(&mut access, &present, &wanted)?;
                // An earlier attempt may have been cut short between the change and its saving.
                if present == wanted && matches!(wanted, Assignment::Region(..)) {
                    save_regions(&mut access)?;
                }
            }
        }
        read_back(&mut access, &wanted, answer)?;
        journal.mark([place, number], StepState::Undone)?;
        progress.advance(1);
    }
    Ok(())
}
