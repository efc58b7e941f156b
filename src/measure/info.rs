//! What is at the other end of a connection. Finding out transmits nothing.

use serde::Serialize;

use crate::device::{Assignment, Console, Query, Radio, Setting, Tuning};
use crate::error::Result;
use crate::meshcore::{PublicKey, Role};
use crate::plan::one_line;
use crate::study::sheet::{Report, Sheet};
use crate::text::count_of;

/// A connected radio's identity and radio settings.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RadioInfo {
    /// A console has neither a name here nor contacts.
    pub name: Option<String>,
    pub repeater_contacts: Option<usize>,
    pub public_key: PublicKey,
    pub board: String,
    pub firmware: String,
    pub radio: Option<Tuning>,
}

pub fn info(radio: &mut Radio) -> Result<RadioInfo> {
    Ok(match radio {
        Radio::Companion(companion) => RadioInfo {
            repeater_contacts: Some(
                companion.contacts()?.iter().filter(|contact| contact.role == Some(Role::Repeater)).count(),
            ),
            name: Some(one_line(&companion.own.name)),
            public_key: companion.own.key.public(),
            board: one_line(&companion.device.model),
            firmware: one_line(&companion.device.firmware),
            radio: Some(companion.own.tuning),
        },
        Radio::Console(console) => RadioInfo {
            name: None,
            repeater_contacts: None,
            public_key: console.key()?,
            board: console.ask(Query::Board, |reply| Some(one_line(reply)))?,
            firmware: console.ask(Query::Version, |reply| Some(one_line(reply)))?,
            radio: console.read(Query::Setting(Setting::Radio)).ok().as_ref().and_then(Assignment::tuning),
        },
    })
}

impl Report for RadioInfo {
    fn sheet(&self) -> Sheet {
        let key = super::keys::short_key(&self.public_key);
        let headline = match &self.name {
            Some(name) => format!("Connected to the companion {name} ({key})."),
            None => format!("Connected to the console of the repeater {key}."),
        };
        let mut notes = vec![format!("{}, firmware {}.", self.board, self.firmware)];
        notes.extend(self.radio.map(Tuning::modem).map(|modem| {
            format!("{} MHz, {} kHz, SF{}, CR 4/{}.", modem.frequency_mhz, modem.bandwidth_khz, modem.sf, modem.cr)
        }));
        notes.extend(self.repeater_contacts.map(|count| format!("It knows {}.", count_of(count, "repeater"))));
        Sheet { headline, notes, ..Sheet::default() }
    }
}
