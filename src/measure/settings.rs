//! Between what a repeater's console says and what a plan holds.

use crate::choice::Choice;
use crate::device::{Assignment, Query, Setting, SettingValue};
use crate::meshcore::{Firmware, console};
use crate::plan::{NodeKey, Value};
use crate::radio::Board;
use crate::study::proposal::changes::PLAIN_SETTINGS;

/// What `board` answers on each, from the firmware's board definitions. Others with like names differ in power.
const BOARD_NAMES: [(&str, Board); 13] = [
    ("RAK 4631", Board::Rak4631),
    ("Heltec V3", Board::HeltecV3),
    ("Heltec V4 OLED", Board::HeltecV4),
    ("Heltec V4 TFT", Board::HeltecV4),
    ("Heltec V4.3 OLED", Board::HeltecV4),
    ("Heltec V4.3 TFT", Board::HeltecV4),
    ("Heltec T114", Board::HeltecT114),
    ("Station G2", Board::StationG2),
    ("LilyGo T-Echo", Board::TEcho),
    ("Seeed Xiao-nrf52", Board::XiaoNrf52),
    ("Seeed Tracker T1000-E", Board::T1000E),
    ("Ikoka Stick-E22-30dBm (Xiao_nrf52)", Board::Ikoka1W),
    ("Ikoka Stick-E22-33dBm (Xiao_nrf52)", Board::Ikoka2W),
];

pub fn board_of(name: &str) -> Option<Board> {
    BOARD_NAMES.iter().find(|(known, _)| *known == name).map(|(_, board)| *board)
}

/// From text like `v1.17.1 (Build: …)`. `None` for releases before 1.10, and for other firmware.
pub fn firmware_of(version: &str) -> Option<Firmware> {
    let mut numbers = version.strip_prefix("v1.")?.split(|c: char| !c.is_ascii_digit()).map(str::parse::<u32>);
    let minor = numbers.next()?.ok()?;
    let patch = numbers.next().and_then(Result::ok).unwrap_or(0);
    Some(match minor {
        ..10 => return None,
        10..=13 => Firmware::V1_13,
        14 if patch == 0 => Firmware::V1_14,
        14 => Firmware::V1_14_1,
        15 => Firmware::V1_15,
        16 => Firmware::V1_16,
        17.. => Firmware::V1_17,
    })
}

fn plain(setting: Setting) -> Option<(NodeKey, Firmware)> {
    PLAIN_SETTINGS.iter().find(|(_, name, _)| *name == setting.name()).map(|&(key, _, since)| (key, since))
}

/// The first release that has it. An older one may answer with another setting, whose name starts the same.
pub fn readable_since(query: &Query) -> Firmware {
    match query {
        Query::Setting(Setting::PowerSaving) => Firmware::V1_14,
        Query::Setting(setting) => plain(*setting).map_or(Firmware::V1_13, |(_, since)| since),
        Query::DefaultRegion => Firmware::V1_15,
        _ => Firmware::V1_13,
    }
}

/// The first release that takes this value, and keeps it over a restart.
pub fn settable_since(assignment: &Assignment) -> Firmware {
    use SettingValue::{Number, Tuning};
    let line = match assignment {
        Assignment::Setting(Setting::Power, Number(dbm)) => Some(console::set_tx(*dbm as i8)),
        Assignment::Setting(Setting::AirtimeFactor, Number(factor)) => {
            Some(console::set_duty(duty_percent(*factor), None))
        }
        Assignment::Setting(Setting::FloodAdvertInterval, Number(hours)) => {
            console::set_flood_advert_interval(*hours).ok()
        }
        Assignment::Setting(_, Tuning(tuning)) => Some(console::set_radio(&tuning.modem())),
        Assignment::Region(name, _) if name.as_str() != "*" => Some(console::region("put", name.as_str())),
        _ => None,
    };
    line.map_or(Firmware::V1_13, |line| line.since).max(readable_since(&assignment.query()))
}

fn duty_percent(airtime_factor: f64) -> f64 {
    (1e6 / (airtime_factor + 1.0)).round() / 1e4
}

/// What a reading means for a plan. The chip's power means nothing without the `board`.
pub fn plan_values(reading: &Assignment, board: Board) -> Vec<(NodeKey, Value)> {
    let (setting, value) = match reading {
        Assignment::Setting(setting, value) => (*setting, *value),
        Assignment::DefaultRegion(name) => {
            let names = name.iter().map(|name| name.as_str().to_owned()).collect();
            return vec![(NodeKey::DefaultRegion, Value::Regions(names))];
        }
        Assignment::Region(..) => return Vec::new(),
    };
    let value = match (setting, value) {
        (_, SettingValue::Tuning(tuning)) => {
            let modem = tuning.modem();
            return vec![
                (NodeKey::Frequency, Value::Number(modem.frequency_mhz)),
                (NodeKey::Bandwidth, Value::Number(modem.bandwidth_khz)),
                (NodeKey::Sf, Value::Number(modem.sf.into())),
                (NodeKey::Cr, Value::Number(modem.cr.into())),
            ];
        }
        (Setting::Power, SettingValue::Number(chip_dbm)) => {
            let mut known = board.device().into_iter().flat_map(|device| device.tx_settings());
            let Some((_, power)) = known.find(|(tx, _)| f64::from(*tx) == chip_dbm) else { return Vec::new() };
            Value::Number(power.0)
        }
        (Setting::AirtimeFactor, SettingValue::Number(factor)) => Value::Number(duty_percent(factor)),
        (Setting::MultiAcks, SettingValue::Number(count)) => Value::Flag(count > 0.0),
        (Setting::PathHashMode, SettingValue::Number(mode)) => Value::Number(mode + 1.0),
        (_, SettingValue::Number(number)) => Value::Number(number),
        (_, SettingValue::Switch(is_on)) => Value::Flag(is_on),
        (_, SettingValue::LoopDetect(mode)) => Value::Choice(mode.index()),
    };
    let key = match setting {
        Setting::Power => Some(NodeKey::TxPower),
        Setting::AirtimeFactor => Some(NodeKey::Duty),
        Setting::PowerSaving => Some(NodeKey::PowerSaving),
        _ => plain(setting).map(|(key, _)| key),
    };
    Vec::from_iter(key.map(|key| (key, value)))
}
