//! Lines for a repeater's console, and the releases that accept each one and keep it over a reboot.
//!
//! Ridgehop does not tell 1.10 to 1.13 apart, so a line that any of them refuses counts as needing 1.14.

use super::Firmware;
use crate::error::bad_input;
use crate::radio::Modem;

/// The duty limit of every release as it comes, in every country.
pub const STOCK_DUTY_PERCENT: f64 = 50.0;
/// A fresh install sends local adverts this often, until a setting is saved. It cannot be set again.
pub const STOCK_ADVERT_MINUTES: f64 = 2.0;
pub const MAX_ADVERT_MINUTES: f64 = 240.0;
const MIN_ADVERT_MINUTES: f64 = 60.0;
const MIN_FLOOD_ADVERT_HOURS: f64 = 3.0;
/// Up to 1.16, a larger airtime factor goes back to this at the next boot.
const MAX_OLD_AIRTIME_FACTOR: f64 = 9.0;
/// A region's name is stored in this many bytes, with its `#` if it was given one.
const REGION_NAME_BYTES: usize = 30;

/// The firmware does not send this kind of advert as often as was asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum IntervalTooShort {
    #[error("The firmware refuses flood adverts less than {} hours apart.", MIN_FLOOD_ADVERT_HOURS)]
    FloodAdvert,
    #[error("The firmware refuses local adverts less than {} minutes apart.", MIN_ADVERT_MINUTES)]
    LocalAdvert,
}

bad_input!(IntervalTooShort);

/// One command to type at a repeater's console.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub text: String,
    /// The first release on which it is sure to work.
    pub since: Firmware,
}

impl Line {
    /// A line that every release takes.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), since: Firmware::V1_13 }
    }

    pub fn since(self, release: Firmware) -> Self {
        Self { since: self.since.max(release), ..self }
    }

    fn since_if(self, is_newer: bool, release: Firmware) -> Self {
        if is_newer { self.since(release) } else { self }
    }
}

/// `chip_dbm` is the chip's power, before any amplifier. Up to 1.12, a negative one comes back as 30 after a reboot.
pub fn set_tx(chip_dbm: i8) -> Line {
    Line::new(format!("set tx {chip_dbm}")).since_if(chip_dbm < 1, Firmware::V1_14)
}

/// With the plainer `dutycycle` where `firmware` is known to have it, and otherwise with `af`, which all have.
pub fn set_duty(percent: f64, firmware: Option<Firmware>) -> Line {
    let factor = 100.0 / percent - 1.0;
    let line = if firmware >= Some(Firmware::V1_15) && percent >= 1.0 {
        Line::new(format!("set dutycycle {percent}")).since(Firmware::V1_15)
    } else {
        // Rounded up, so that the limit is never passed.
        Line::new(format!("set af {}", ((factor * 100.0 - 1e-6).ceil() / 100.0).abs()))
    };
    line.since_if(factor > MAX_OLD_AIRTIME_FACTOR, Firmware::V1_17)
}

pub fn max_flood_advert_hours(firmware: Firmware) -> f64 {
    if firmware >= Firmware::V1_14 { 168.0 } else { 48.0 }
}

pub fn set_flood_advert_interval(hours: f64) -> Result<Line, IntervalTooShort> {
    if hours > 0.0 && hours < MIN_FLOOD_ADVERT_HOURS {
        return Err(IntervalTooShort::FloodAdvert);
    }
    let is_long = hours > max_flood_advert_hours(Firmware::V1_13);
    Ok(Line::new(format!("set flood.advert.interval {hours}")).since_if(is_long, Firmware::V1_14))
}

pub fn set_advert_interval(minutes: f64) -> Result<Line, IntervalTooShort> {
    if minutes > 0.0 && minutes < MIN_ADVERT_MINUTES {
        return Err(IntervalTooShort::LocalAdvert);
    }
    // The firmware keeps only even minutes.
    Ok(Line::new(format!("set advert.interval {}", minutes - minutes % 2.0)))
}

/// It takes effect at the next reboot.
pub fn set_radio(modem: &Modem) -> Line {
    Line::new(format!("set radio {},{},{},{}", modem.frequency_mhz, modem.bandwidth_khz, modem.sf, modem.cr))
        .since_if(modem.sf < 7, Firmware::V1_14)
        .since_if(modem.frequency_mhz < 400.0, Firmware::V1_15)
}

/// `region VERB #name`. On 1.10 and 1.11 a name without its `#` is accepted, and then never matches a packet.
pub fn region(verb: &str, name: &str) -> Line {
    let has_room = name.len() < REGION_NAME_BYTES;
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_#".contains(&byte));
    let hash = if has_room { "#" } else { "" };
    Line::new(format!("region {verb} {hash}{name}")).since_if(!(has_room && is_plain), Firmware::V1_14)
}
