//! Quantities as types, so that a gain is never mistaken for a power or seconds for milliseconds.

mod display;
mod parse;

use std::ops::{Add, AddAssign, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

pub use self::display::Units;
pub use self::parse::parse_time;
pub(crate) use self::parse::{
    DecimalMarks, TimeError, parse_number, parse_quantity, time_of_epoch, without_lone_comma,
};

/// A ratio in decibels: a gain, a loss, an SNR or a margin.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Db(pub f64);

/// A power in decibels above one milliwatt.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Dbm(pub f64);

/// A length, or a height above the ground or the sea.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(transparent)]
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
    pub(crate) fn from_ratio(ratio: f64) -> Self {
        Self(10.0 * libm::log10(ratio))
    }

    pub(crate) fn ratio(self) -> f64 {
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
    pub(crate) const FOOT: Self = Self(0.3048);
    pub(crate) const MILE: Self = Self(1609.344);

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

    pub(crate) const fn saturating_sub(self, other: Self) -> Self {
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
