//! Quantities as types, so that a gain is never mistaken for a power or seconds for milliseconds.

use std::ops::{Add, AddAssign, Mul, Neg, Sub};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Serialize;

/// A ratio in decibels: a gain, a loss, an SNR or a margin.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Db(pub f64);

/// A power in decibels above one milliwatt.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Dbm(pub f64);

/// A length, or a height above the ground or the sea.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Metres(pub f64);

/// Simulated time, or a span of it, in whole nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

macro_rules! operator {
    ($left:ident $operator:ident::$method:ident $right:ident = $result:ident) => {
        impl $operator<$right> for $left {
            type Output = $result;
            #[inline]
            fn $method(self, other: $right) -> $result {
                $result(self.0.$method(other.0))
            }
        }
    };
}

operator!(Db Add::add Db = Db);
operator!(Db Sub::sub Db = Db);
operator!(Dbm Add::add Db = Dbm);
operator!(Dbm Sub::sub Db = Dbm);
operator!(Dbm Sub::sub Dbm = Db);
operator!(Metres Add::add Metres = Metres);
operator!(Metres Sub::sub Metres = Metres);
operator!(Time Add::add Time = Time);
operator!(Time Sub::sub Time = Time);

impl Db {
    pub fn from_ratio(ratio: f64) -> Self {
        Self(10.0 * libm::log10(ratio))
    }

    pub fn ratio(self) -> f64 {
        libm::exp(self.0 * (std::f64::consts::LN_10 / 10.0))
    }
}

impl Neg for Db {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Metres {
    pub const FOOT: Self = Self(0.3048);

    pub const fn from_km(km: f64) -> Self {
        Self(km * 1000.0)
    }

    pub fn km(self) -> f64 {
        self.0 / 1000.0
    }
}

impl Time {
    pub const ZERO: Self = Self(0);
    /// Later than anything that happens, with room left to add to it.
    pub const NEVER: Self = Self(u64::MAX / 4);

    pub const fn from_micros(micros: u64) -> Self {
        Self(micros * 1_000)
    }

    pub const fn from_millis(millis: u64) -> Self {
        Self(millis * 1_000_000)
    }

    pub const fn from_seconds(seconds: f64) -> Self {
        Self((seconds * 1e9).round() as u64)
    }

    /// Whole microseconds, rounded down.
    pub const fn micros(self) -> u64 {
        self.0 / 1_000
    }

    /// Whole milliseconds, rounded down as firmware timers are.
    pub const fn millis(self) -> u64 {
        self.0 / 1_000_000
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e9
    }

    pub const fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Mul<u64> for Time {
    type Output = Self;
    fn mul(self, times: u64) -> Self {
        Self(self.0 * times)
    }
}

/// Reads a number as people type it: with a decimal point or comma, and perhaps a true minus sign.
pub fn parse_number(text: &str) -> Option<f64> {
    let number: f64 = text.trim().replace(',', ".").replace('−', "-").parse().ok()?;
    number.is_finite().then_some(number)
}

/// Reads a date, with or without a time. One without a zone is taken as UTC.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let text = text.trim().trim_end_matches(" UTC");
    let in_utc = |time: DateTime| TimeZone::UTC.to_timestamp(time).ok();
    let by_pattern = |date: &str| {
        let times = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];
        let read = times.iter().find_map(|time| DateTime::strptime(format!("{date}{time}"), text).ok());
        read.filter(|time| time.year() >= 1970).and_then(in_utc)
    };
    let epoch = || text.parse::<i64>().ok().filter(|number| *number >= 100_000_000).and_then(time_of_epoch);
    // A spreadsheet's count of days, in which 1970 starts at 25,569.
    let serial = || {
        time_of_epoch(
            ((parse_number(text).filter(|days| (36_000.0..80_000.0).contains(days))? - 25_569.0) * 86_400.0).round()
                as i64,
        )
    };
    let plain = epoch().or_else(serial).or_else(|| text.parse().ok()).or_else(|| in_utc(text.parse().ok()?));
    let written = || {
        ["%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
            .into_iter()
            .find_map(by_pattern)
    };
    match (plain.or_else(written), by_pattern("%d/%m/%Y"), by_pattern("%m/%d/%Y")) {
        (None, Some(first), Some(second)) if first != second => {
            Err(format!("\"{text}\" could be day first or month first; write it like 2026-03-29"))
        }
        (time, first, second) => {
            time.or(first).or(second).ok_or_else(|| format!("\"{text}\" is not a time; write it like 2026-03-29 17:35"))
        }
    }
}

/// Seconds since 1970 or, for a number too large for that, milliseconds.
pub fn time_of_epoch(number: i64) -> Option<Timestamp> {
    if number < 100_000_000_000 {
        Timestamp::from_second(number).ok()
    } else {
        Timestamp::from_millisecond(number).ok()
    }
}

/// Reads a number in `unit`, converting from another unit of the same quantity if one is written.
pub fn parse_quantity(text: &str, unit: &str) -> Option<f64> {
    let text = text.trim();
    let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '.');
    let number = parse_number(digits)?;
    let written = text[digits.len()..].trim().to_lowercase();
    Some(match (unit, written.as_str()) {
        (_, "") => number,
        _ if written == unit.to_lowercase() => number,
        ("m", "metres" | "meters") | ("dBi", "db") => number,
        ("m", "ft" | "feet" | "'") => number * Metres::FOOT.0,
        ("km", "mi") => number * 1.609_344,
        ("ft", "m") => number / Metres::FOOT.0,
        ("ft", "feet" | "'") => number,
        ("mi", "km") => number / 1.609_344,
        ("dBi", "dbd") => number + 2.15,
        ("dBm", "mw") if number > 0.0 => Db::from_ratio(number).0,
        ("dBm", "w") if number > 0.0 => Db::from_ratio(number * 1000.0).0,
        ("s", "ms") => number / 1000.0,
        ("s", "min") => number * 60.0,
        ("s", "h") => number * 3600.0,
        _ => return None,
    })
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
        near("3 dBd", "dBi", 5.15);
        near("500mW", "dBm", 26.99);
        near("−4 dB", "dB", -4.0);
    }

    #[test]
    fn what_is_not_a_quantity_of_that_kind_is_refused() {
        for text in ["", "NaN", "inf", "10 dBm", "1,234.5", "ten", "1e999"] {
            assert_eq!(parse_quantity(text, "m"), None, "{text}");
        }
    }
}
