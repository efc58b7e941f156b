//! Every line that can be sent to a repeater's console, by air or by cable.
//!
//! No variant holds free text, so a line that is not spelt out here cannot be sent.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{DeviceError, Setting, SettingValue, Tuning};
use crate::choice::Choice;
use crate::meshcore::{console, region};

/// One line for a repeater's console.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Read(Query),
    Assign(Assignment),
    /// Adds a region to the table, or moves one that is there to the top.
    AddRegion(RegionName),
    SaveRegions,
    /// Uses these radio settings for some minutes, and then the saved ones again.
    TryTuning(Tuning, u8),
}

/// A line that changes nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Version,
    Board,
    PublicKey,
    Neighbours,
    CoreStats,
    RadioStats,
    PacketStats,
    AllowedRegions,
    Setting(Setting),
    Region(RegionName),
    DefaultRegion,
}

/// One thing about a repeater together with its value. It is saved as the line that brings it about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Assignment {
    Setting(Setting, SettingValue),
    Region(RegionName, RegionState),
    DefaultRegion(Option<RegionName>),
}

/// What a repeater does with a region's floods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RegionState {
    /// It is not in the table, so its floods are dropped.
    Unlisted,
    Denied,
    Allowed,
}

/// A name that the firmware takes for a region, or `*` for floods that have none.
#[derive(Clone, Debug, PartialEq)]
pub struct RegionName(String);

/// Something that carries a [`Command`] to one repeater, and brings back its reply.
pub trait Console {
    fn run(&mut self, command: &Command) -> Result<String, DeviceError>;

    /// Asks, and makes sense of the reply with `parse`.
    fn ask<T>(&mut self, query: Query, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, DeviceError>
    where
        Self: Sized,
    {
        let command = Command::Read(query);
        let reply = self.run(&command)?;
        parse(reply.trim()).ok_or_else(|| DeviceError::Unexpected { command: command.to_string(), reply })
    }

    /// The present value of what `query` names.
    fn read(&mut self, query: Query) -> Result<Assignment, DeviceError>
    where
        Self: Sized,
    {
        self.ask(query.clone(), |reply| Assignment::from_reply(&query, reply))
    }
}

impl RegionName {
    fn parse(text: &str) -> Option<Self> {
        if text == "*" { Some(Self(text.into())) } else { region::canonical_name(text).ok().map(Self) }
    }

    /// Without its `#`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn line(&self, verb: &str) -> String {
        if self.0 == "*" { format!("region {verb} *") } else { console::region(verb, &self.0).text }
    }
}

impl Assignment {
    /// Reads one of the lines that a proposal or a journal holds. `None` for any other line.
    pub fn parse(line: &str) -> Option<Self> {
        let setting = |setting: Setting, text| Some(Self::Setting(setting, setting.value_of(text)?));
        let region = |name, state| Some(Self::Region(RegionName::parse(name)?, state));
        match line.split(' ').collect::<Vec<_>>()[..] {
            // `get dutycycle` rounds, so the same setting is handled under its other name.
            ["set", "dutycycle", percent] => Self::parse(&console::set_duty(percent.parse().ok()?, None).text),
            ["set", name, text] => setting(Setting::parse(name).ok()?, text),
            ["powersaving", text] => setting(Setting::PowerSaving, text),
            ["region", "allowf", name] => region(name, RegionState::Allowed),
            ["region", "denyf", name] => region(name, RegionState::Denied),
            ["region", "remove", name] => region(name, RegionState::Unlisted),
            ["region", "default", "<null>"] => Some(Self::DefaultRegion(None)),
            ["region", "default", name] => Some(Self::DefaultRegion(Some(RegionName::parse(name)?))),
            _ => None,
        }
    }

    /// The line that reads its present value.
    pub fn query(&self) -> Query {
        match self {
            Self::Setting(setting, _) => Query::Setting(*setting),
            Self::Region(name, _) => Query::Region(name.clone()),
            Self::DefaultRegion(_) => Query::DefaultRegion,
        }
    }

    pub fn from_reply(query: &Query, reply: &str) -> Option<Self> {
        match query {
            Query::Setting(setting) => {
                let text = if *setting == Setting::PowerSaving { reply } else { reply.strip_prefix('>')? };
                Some(Self::Setting(*setting, setting.value_of(text)?))
            }
            Query::Region(name) => Some(Self::Region(name.clone(), region_state(name, reply)?)),
            Query::DefaultRegion => match reply.strip_prefix("default scope is ")? {
                "<null>" => Some(Self::DefaultRegion(None)),
                name => Some(Self::DefaultRegion(Some(RegionName::parse(name)?))),
            },
            _ => None,
        }
    }

    /// Its value, if it is of the radio settings.
    pub fn tuning(&self) -> Option<Tuning> {
        if let Self::Setting(_, SettingValue::Tuning(tuning)) = self { Some(*tuning) } else { None }
    }

    /// Its value alone, for people.
    pub fn value_text(&self) -> String {
        match self {
            Self::Setting(_, value) => value.to_string(),
            Self::Region(_, RegionState::Unlisted) => "not listed".into(),
            Self::Region(_, RegionState::Denied) => "dropped".into(),
            Self::Region(_, RegionState::Allowed) => "relayed".into(),
            Self::DefaultRegion(name) => name.as_ref().map_or("none", RegionName::as_str).into(),
        }
    }

    /// What it is the value of, for people.
    pub fn label(&self) -> String {
        match self {
            Self::Setting(setting, _) => setting.label().into(),
            Self::Region(name, _) if name.0 == "*" => "Unscoped floods".into(),
            Self::Region(name, _) => format!("Region {}", name.0),
            Self::DefaultRegion(_) => "Advert region".into(),
        }
    }
}

/// From `NAME (PARENT) F`. The firmware also answers with a region whose name only starts like the one asked for.
fn region_state(name: &RegionName, reply: &str) -> Option<RegionState> {
    if reply == "Err - unknown region" {
        return Some(RegionState::Unlisted);
    }
    let words: Vec<_> = reply.split_whitespace().collect();
    let (found, rest) = words.split_first()?;
    let found = region::bare(found);
    if !found.starts_with(&name.0) || rest.iter().any(|word| *word != "F" && !word.starts_with('(')) {
        None
    } else if found != name.0 {
        Some(RegionState::Unlisted)
    } else {
        Some(if rest.last() == Some(&"F") { RegionState::Allowed } else { RegionState::Denied })
    }
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(query) => write!(formatter, "{query}"),
            Self::Assign(assignment) => write!(formatter, "{assignment}"),
            Self::AddRegion(name) => formatter.write_str(&name.line("put")),
            Self::SaveRegions => formatter.write_str("region save"),
            Self::TryTuning(tuning, minutes) => write!(formatter, "tempradio {tuning},{minutes}"),
        }
    }
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Version => "ver",
            Self::Board => "board",
            Self::PublicKey => "get public.key",
            Self::Neighbours => "neighbors",
            Self::CoreStats => "stats-core",
            Self::RadioStats => "stats-radio",
            Self::PacketStats => "stats-packets",
            Self::AllowedRegions => "region list allowed",
            Self::DefaultRegion => "region default",
            Self::Setting(Setting::PowerSaving) => "powersaving",
            Self::Setting(setting) => return write!(formatter, "get {}", setting.name()),
            Self::Region(name) => return formatter.write_str(&name.line("get")),
        })
    }
}

impl fmt::Display for Assignment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self {
            Self::Setting(Setting::PowerSaving, value) => format!("powersaving {value}"),
            Self::Setting(setting, value) => format!("set {} {value}", setting.name()),
            Self::Region(name, RegionState::Unlisted) => name.line("remove"),
            Self::Region(name, RegionState::Denied) => name.line("denyf"),
            Self::Region(name, RegionState::Allowed) => name.line("allowf"),
            Self::DefaultRegion(None) => "region default <null>".into(),
            Self::DefaultRegion(Some(name)) => name.line("default"),
        })
    }
}

impl TryFrom<String> for Assignment {
    type Error = &'static str;

    fn try_from(line: String) -> Result<Self, Self::Error> {
        Self::parse(&line).ok_or("this is not a line that Ridgehop sends")
    }
}

impl From<Assignment> for String {
    fn from(assignment: Assignment) -> Self {
        assignment.to_string()
    }
}
