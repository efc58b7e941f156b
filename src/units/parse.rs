//! Numbers, quantities and times as people type them and spreadsheets save them.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Db, Metres};
use crate::error::bad_input;

/// From 1970 to 2200. Any other time is a placeholder or a mistake.
const PLAUSIBLE_SECONDS: Range<i64> = 0..7_258_118_400;
/// A smaller whole number is not taken for seconds since 1970.
const MIN_EPOCH_NUMBER: i64 = 100_000_000;
const DIPOLE_GAIN_DBI: f64 = 2.15;

/// Reads a number as people type it: with a decimal point or comma, and perhaps a true minus sign.
pub fn parse_number(text: &str) -> Option<f64> {
    let number: f64 = text.trim().replace(',', ".").replace('−', "-").parse().ok()?;
    number.is_finite().then_some(number)
}

/// Reads thousands in groups where that is all they can be: `1 200`, `1,200.5`, `1.200,5` or `1,200,000`.
fn parse_grouped(text: &str) -> Option<f64> {
    let separator = text.chars().find(|c| [',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}'].contains(c))?;
    let point = text.rfind([',', '.']).filter(|&at| !text[at..].starts_with(separator)).unwrap_or(text.len());
    let mut groups = text[..point].trim_start_matches(['-', '−', '+']).split(separator);
    let is_grouped = groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3);
    parse_number(&(text[..point].replace(separator, "") + &text[point..])).filter(|_| is_grouped)
}

/// For text like `1,200 m`, whose comma is read as a decimal one: what it says if the comma groups thousands.
pub fn without_lone_comma(text: &str) -> Option<String> {
    let (before, after) = text.trim().split_once(',')?;
    let digits = after.trim_end_matches(|c: char| !c.is_ascii_digit());
    let is_group = digits.len() == 3 && parse_grouped(&format!("{before},{digits}")).is_some();
    (is_group && parse_number(&format!("{before},{digits}")).is_some()).then(|| format!("{before}{after}"))
}

/// The decimal marks that a file's numbers are seen to use.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct DecimalMarks {
    pub point: bool,
    pub comma: bool,
}

impl DecimalMarks {
    /// Takes note of `text` if it is a number whose mark cannot be grouping thousands.
    pub fn observe(&mut self, text: &str) {
        if without_lone_comma(&text.replace('.', ",")).is_none() {
            self.observe_ungrouped(text);
        }
    }

    /// The same for a number that never reaches a thousand, such as a latitude.
    pub fn observe_ungrouped(&mut self, text: &str) {
        if parse_number(text).is_some() {
            self.point |= text.contains('.');
            self.comma |= text.contains(',');
        }
    }

    /// For text like `1.200` in a file with decimal commas, or the reverse: what it says as thousands.
    pub fn as_thousands(self, text: &str) -> Option<String> {
        let has_other_mark = if text.contains(',') { self.point } else { self.comma };
        if has_other_mark { without_lone_comma(&text.replace('.', ",")) } else { None }
    }
}

/// Why text could not be read as a date and time. Each variant holds the text.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TimeError {
    #[error("\"{0}\" could be day first or month first; write it like 2026-03-29")]
    Ambiguous(String),
    #[error("\"{0}\" is not a time; write it like 2026-03-29 17:35")]
    Unreadable(String),
}

bad_input!(TimeError);

/// Reads a date, with or without a time. One without a zone is taken as UTC.
pub fn parse_time(text: &str) -> Result<Timestamp, TimeError> {
    let text = text.trim().trim_end_matches(" UTC");
    let in_utc = |time: DateTime| TimeZone::UTC.to_timestamp(time).ok();
    let by_pattern = |date: &str| {
        let times = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];
        let read = times.iter().find_map(|time| DateTime::strptime(format!("{date}{time}"), text).ok());
        read.filter(|time| time.year() >= 1970).and_then(in_utc)
    };
    let epoch = || text.parse::<i64>().ok().filter(|number| *number >= MIN_EPOCH_NUMBER).and_then(time_of_epoch);
    let serial = || parse_number(text).and_then(time_of_spreadsheet_days);
    let plain = epoch().or_else(serial).or_else(|| text.parse().ok()).or_else(|| in_utc(text.parse().ok()?));
    let written = || {
        ["%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
            .into_iter()
            .find_map(by_pattern)
    };
    let time = match plain.or_else(written) {
        Some(time) => Some(time),
        None => match (by_pattern("%d/%m/%Y"), by_pattern("%m/%d/%Y")) {
            (Some(first), Some(second)) if first != second => {
                return Err(TimeError::Ambiguous(text.to_owned()));
            }
            (first, second) => first.or(second),
        },
    };
    time.filter(is_plausible).ok_or_else(|| TimeError::Unreadable(text.to_owned()))
}

/// Spreadsheets store a time as a count of days.
fn time_of_spreadsheet_days(days: f64) -> Option<Timestamp> {
    const PLAUSIBLE_DAYS: Range<f64> = 36_000.0..80_000.0;
    const START_OF_1970: f64 = 25_569.0;
    const SECONDS_PER_DAY: f64 = 86_400.0;
    if !PLAUSIBLE_DAYS.contains(&days) {
        return None;
    }
    let seconds = (days - START_OF_1970) * SECONDS_PER_DAY;
    time_of_epoch(seconds.round() as i64)
}

fn is_plausible(time: &Timestamp) -> bool {
    PLAUSIBLE_SECONDS.contains(&time.as_second())
}

/// Seconds since 1970 or, for a number too large for that, milliseconds.
pub fn time_of_epoch(number: i64) -> Option<Timestamp> {
    let time =
        if number < 100_000_000_000 { Timestamp::from_second(number) } else { Timestamp::from_millisecond(number) };
    time.ok().filter(is_plausible)
}

/// Reads a number in `unit`, converting from another unit of the same quantity if one is written.
pub fn parse_quantity(text: &str, unit: &str) -> Option<f64> {
    let text = text.trim();
    let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '.');
    let number = parse_number(digits).or_else(|| parse_grouped(digits.trim()))?;
    let written = text[digits.len()..].trim().to_lowercase();
    let converted = match (unit, written.as_str()) {
        (_, "") => number,
        _ if written == unit.to_lowercase() => number,
        ("m", "metres" | "meters") | ("dBi", "db") => number,
        ("m", "ft" | "feet" | "'") => number * Metres::FOOT.0,
        ("km", "mi") => number * Metres::MILE.km(),
        ("ft", "m") => number / Metres::FOOT.0,
        ("ft", "feet" | "'") => number,
        ("mi", "km") => number / Metres::MILE.km(),
        ("dBi", "dbd") => number + DIPOLE_GAIN_DBI,
        ("dBm", "mw") if number > 0.0 => Db::from_ratio(number).0,
        ("dBm", "w") if number > 0.0 => Db::from_ratio(number * 1000.0).0,
        ("MHz", "khz") | ("kHz", "hz") => number / 1e3,
        ("MHz", "hz") => number / 1e6,
        ("kHz", "mhz") => number * 1e3,
        ("°", "deg" | "degrees") => number,
        ("s", "ms") => number / 1000.0,
        ("s", "min") => number * 60.0,
        ("s", "h") => number * 3600.0,
        _ => return None,
    };
    converted.is_finite().then_some(converted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantity_is_converted_from_the_unit_it_is_written_in() {
        let near = |text, unit, expected: f64| {
            let value = parse_quantity(text, unit).unwrap();
            assert!((value - expected).abs() < 0.005, "{text}: {value}");
        };
        near("10 m", "m", 10.0);
        near("32.81 ft", "m", 10.0);
        near("7,5", "m", 7.5);
        near("1,234.5", "m", 1234.5);
        near("1.234,5 m", "m", 1234.5);
        near("3 dBd", "dBi", 5.15);
        near("500mW", "dBm", 26.99);
        near("−4 dB", "dB", -4.0);
    }

    #[test]
    fn what_is_not_a_quantity_of_that_kind_is_refused() {
        for text in ["", "NaN", "inf", "10 dBm", "1,23.5", "ten", "1e999"] {
            assert_eq!(parse_quantity(text, "m"), None, "{text}");
        }
    }
}
