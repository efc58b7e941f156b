//! Asking one repeater for whatever its visit still lacks.

use jiff::Timestamp;

use super::notebook::Visit;
use crate::choice::Choice;
use crate::device::{Console, DeviceError, Query, RegionList, Remote, Rights, Secret, Setting, UsbConsole};
use crate::measure::settings::{firmware_of, readable_since};
use crate::meshcore::Firmware;
use crate::plan::one_line;

/// After this many questions in a row without an answer, a repeater is left alone.
const MAX_SILENCES: usize = 2;

/// Besides the board and the version.
pub fn setting_queries() -> impl Iterator<Item = Query> {
    Setting::ALL.iter().copied().map(Query::Setting).chain([Query::DefaultRegion])
}

/// A visit that is under way.
struct Interview<'a> {
    visit: &'a mut Visit,
    silences: usize,
}

impl Interview<'_> {
    /// A failure of this repeater alone is noted, and gives `None`.
    fn ask<T>(&mut self, what: &str, ask: impl FnOnce() -> Result<T, DeviceError>) -> Result<Option<T>, DeviceError> {
        if self.silences >= MAX_SILENCES {
            return Ok(None);
        }
        match ask() {
            Ok(answer) => {
                self.silences = 0;
                self.visit.at = Some(Timestamp::now());
                Ok(Some(answer))
            }
            Err(cause) if cause.is_of_one_repeater() || matches!(cause, DeviceError::Refused(_)) => {
                self.silences += usize::from(cause == DeviceError::Silent);
                self.visit.problems.push(one_line(&format!("{what}: {cause}")));
                Ok(None)
            }
            Err(cause) => Err(cause),
        }
    }

    fn read_settings(&mut self, console: &mut impl Console) -> Result<(), DeviceError> {
        let text = |reply: &str| Some(one_line(reply));
        if self.visit.version.is_none() {
            self.visit.version = self.ask("Version", || console.ask(Query::Version, text))?;
        }
        if self.visit.board.is_none() {
            self.visit.board = self.ask("Board", || console.ask(Query::Board, text))?;
        }
        let firmware = self.visit.version.as_deref().and_then(firmware_of).unwrap_or(Firmware::V1_13);
        for query in setting_queries().filter(|query| readable_since(query) <= firmware) {
            if self.visit.settings.iter().all(|read| read.query() != query) {
                let reading = self.ask(&query.to_string(), || console.read(query.clone()))?;
                self.visit.settings.extend(reading);
            }
        }
        if self.visit.regions.is_none() {
            self.visit.regions = self.ask("Regions", || console.ask(Query::AllowedRegions, RegionList::parse))?;
        }
        Ok(())
    }
}

/// What matters most comes first, and what older firmware does not answer comes last.
pub fn by_air(
    remote: &mut Remote<'_>,
    wanted: Rights,
    password: Option<&Secret>,
    visit: &mut Visit,
) -> Result<(), DeviceError> {
    let mut interview = Interview { visit, silences: 0 };
    let Some(rights) = interview.ask("Login", || remote.log_in(wanted, password))? else { return Ok(()) };
    interview.visit.hops = remote.hops();
    if interview.visit.status.is_none() {
        interview.visit.status = interview.ask("Status", || remote.status())?;
    }
    if interview.visit.neighbours.is_none() {
        interview.visit.neighbours = interview.ask("Neighbours", || remote.neighbours())?;
    }
    match (wanted, rights) {
        (Rights::Admin, Rights::Admin) => return interview.read_settings(remote),
        (Rights::Admin, Rights::Guest) if password.is_some() => {
            interview.visit.problems.push("Settings: it did not take that password for its admin's".into());
        }
        (Rights::Admin, Rights::Guest) => interview.visit.problems.push("Settings: you are only a guest there".into()),
        (Rights::Guest, _) => {}
    }
    if interview.visit.version.is_none() {
        interview.visit.version = interview.ask("Version", || remote.version().map(|text| one_line(&text)))?;
    }
    if interview.visit.regions.is_none() {
        interview.visit.regions = interview.ask("Regions", || remote.regions())?;
    }
    Ok(())
}

pub fn by_cable(console: &mut UsbConsole, visit: &mut Visit) -> Result<(), DeviceError> {
    let mut interview = Interview { visit, silences: 0 };
    interview.visit.status = interview.ask("Status", || console.status())?;
    interview.visit.neighbours = interview.ask("Neighbours", || console.neighbours())?;
    interview.read_settings(console)
}
