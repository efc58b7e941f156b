//! Roles, keys, versions and radio settings as other programs print them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::headers::words_of;
use super::table::RowError;
use crate::choice::Choice;
use crate::meshcore::{Firmware, PublicKey, Role};
use crate::plan::{AntennaKind, Key, NodeKey, Value, ValueError};
use crate::units::{parse_number, parse_quantity};

/// The words that tell a role. "Room server repeater" is a room, so rooms come first.
const ROLE_WORDS: [(Role, &[&str]); 4] = [
    (Role::Room, &["room"]),
    (Role::Repeater, &["repeater", "router", "relay", "rpt", "rptr"]),
    (Role::Sensor, &["sensor"]),
    (Role::Companion, &["companion", "client", "chat", "handheld", "tracker", "tak", "observer"]),
];
const PLANNED_WORDS: [&str; 6] = ["planned", "planning", "proposed", "candidate", "future", "draft"];
const STANDING_WORDS: [&str; 10] =
    ["active", "online", "offline", "inactive", "live", "built", "deployed", "installed", "existing", "operational"];
const DIRECTIONAL_WORDS: [&str; 6] = ["sector", "yagi", "directional", "panel", "patch", "moxon"];
const OMNI_WORDS: [&str; 6] = ["omni", "omnidirectional", "collinear", "colinear", "whip", "dipole"];

fn mentions(text: &str, wanted: &[&str]) -> bool {
    words_of(text).iter().any(|word| wanted.contains(&word.as_str()))
}

pub fn role(text: &str) -> Result<Role, RowError> {
    let by_word = || ROLE_WORDS.iter().find(|(_, words)| mentions(text, words)).map(|(role, _)| *role);
    Role::from_text(text).or_else(|cause| by_word().ok_or_else(|| format!("the role {cause}").into()))
}

/// Meshtastic prints its roles in capitals, like ROUTER_LATE.
pub fn meshtastic_role(text: &str) -> Option<Value> {
    NodeKey::MeshtasticRole.spec().parse(text).ok().filter(|_| !text.contains(char::is_lowercase))
}

pub fn is_planned(text: &str) -> Result<bool, RowError> {
    match NodeKey::Repeat.spec().parse(text) {
        Ok(flag) => Ok(flag == Value::Flag(true)),
        Err(_) if mentions(text, &PLANNED_WORDS) => Ok(true),
        Err(_) if mentions(text, &STANDING_WORDS) => Ok(false),
        Err(_) => Err(format!("\"{text}\" does not say whether the node is planned or stands already").into()),
    }
}

/// In hex, perhaps in groups or cut short with dots, or in base64 as Meshtastic has it.
pub fn public_key(text: &str) -> Result<PublicKey, RowError> {
    if let Some(key) = BASE64_STANDARD.decode(text).ok().filter(|bytes| bytes.len() == 32) {
        return Ok(PublicKey::of_bytes(&key).expect("a whole key"));
    }
    let start = text.trim_matches(['<', '>']).split(['.', '…']).next().unwrap_or_default();
    let digits = start.trim_start_matches("0x").replace([' ', ':', '-'], "");
    Ok(PublicKey::try_from(digits)?)
}

pub fn starts_with_number(text: &str) -> bool {
    text.trim_start_matches(['-', '−', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
}

/// A repeater's hash and the SNR that it was heard at, from `0CE8(-0.25)` or `0CE8(R)(-0.25)`.
pub fn reading(item: &str) -> Option<(&str, f64)> {
    let (hash, _) = item.split_once('(')?;
    let (_, snr) = item.strip_suffix(')')?.rsplit_once('(')?;
    Some((hash, parse_number(snr)?))
}

fn version_numbers(text: &str) -> Option<Vec<u32>> {
    let mut words = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    let version = words.find(|word| word.trim_matches('.').contains('.'))?;
    Some(version.split('.').map_while(|number| number.parse().ok()).collect())
}

/// The release that a version like `v1.14.1-467959c` behaves as.
fn firmware(text: &str) -> Option<Value> {
    let version = version_numbers(text).filter(|numbers| numbers.first() == Some(&1))?;
    let is_reached = |name: &&str| version_numbers(name).is_some_and(|release| release <= version);
    Some(Value::Choice(Firmware::NAMES.iter().rposition(is_reached).unwrap_or(0)))
}

pub fn is_directional(antenna: &str) -> bool {
    mentions(antenna, &DIRECTIONAL_WORDS) && !mentions(antenna, &OMNI_WORDS)
}

/// A setting as the plan spells it, or as other programs do.
pub fn setting(key: NodeKey, text: &str) -> Result<Value, ValueError> {
    let spec = key.spec();
    let number = |text: &str| parse_quantity(text, "").map(Value::Number);
    // Programs give frequencies in Hz or kHz. Only one of the three can be in range.
    let rescaled = |per_unit: f64| spec.check(Value::Number(parse_quantity(text, "")? / per_unit)).ok();
    let other = || match key {
        NodeKey::Firmware => firmware(text),
        NodeKey::Sf => number(text.to_lowercase().strip_prefix("sf")?),
        NodeKey::Cr => number(text.split_once(['/', ':']).filter(|(four, _)| four.trim().ends_with('4'))?.1),
        NodeKey::Frequency | NodeKey::Bandwidth => rescaled(1e3).or_else(|| rescaled(1e6)),
        NodeKey::Antenna if mentions(text, &OMNI_WORDS) => Some(Value::Choice(AntennaKind::Omni.index())),
        _ => None,
    };
    spec.parse(text).or_else(|cause| other().and_then(|value| spec.check(value).ok()).ok_or(cause))
}
