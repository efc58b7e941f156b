//! The repeater settings that can be read and changed, and their values as the console writes them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::choice::{Choice, choice};
use crate::meshcore::LoopDetect;
use crate::radio::{Modem, Phy};

/// The airtime factor of the tightest duty limit, 0.1%, is the largest value that any setting has.
const MAX_NUMBER: f64 = 1000.0;
/// The firmware prints 32-bit floats with their noise, which is smaller than this.
const STEPS_PER_UNIT: f64 = 10_000.0;

choice! {
    /// A repeater's setting, by its name on the console. No key or password is among them.
    pub enum Setting {
        Radio = ("radio", "Radio"),
        Power = ("tx", "Chip power"),
        AirtimeFactor = ("af", "Airtime factor"),
        Repeat = ("repeat", "Repeat"),
        TxDelay = ("txdelay", "Flood delay"),
        DirectTxDelay = ("direct.txdelay", "Direct delay"),
        RxDelay = ("rxdelay", "Receive delay"),
        FloodMax = ("flood.max", "Hop limit"),
        FloodMaxUnscoped = ("flood.max.unscoped", "Hop limit, unscoped"),
        FloodMaxAdvert = ("flood.max.advert", "Hop limit, adverts"),
        LoopDetect = ("loop.detect", "Loop detection"),
        Cad = ("cad", "Activity scan"),
        InterferenceThreshold = ("int.thresh", "Busy threshold"),
        MultiAcks = ("multi.acks", "Double ACKs"),
        FloodAdvertInterval = ("flood.advert.interval", "Flood advert every"),
        AdvertInterval = ("advert.interval", "Local advert every"),
        PathHashMode = ("path.hash.mode", "Path hash mode"),
        PowerSaving = ("powersaving", "Power saving"),
    }
}

/// The value of a [`Setting`]. None is free text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SettingValue {
    Number(f64),
    Switch(bool),
    LoopDetect(LoopDetect),
    Tuning(Tuning),
}

/// A frequency, bandwidth, spreading factor and coding rate that the firmware accepts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Tuning {
    pub(super) frequency_khz: u32,
    pub(super) bandwidth_hz: u32,
    pub(super) sf: u8,
    pub(super) cr: u8,
}

impl Setting {
    /// Reads a value as the console prints or takes it.
    pub(crate) fn value_of(self, text: &str) -> Option<SettingValue> {
        match (self, text.trim()) {
            (Self::Radio, text) => Tuning::parse(text).map(SettingValue::Tuning),
            (Self::LoopDetect, text) => LoopDetect::parse(text).ok().map(SettingValue::LoopDetect),
            (Self::Repeat | Self::Cad | Self::PowerSaving, text) => {
                ["on", "off"].contains(&text).then(|| SettingValue::Switch(text == "on"))
            }
            (_, text) => {
                let number = text.parse::<f64>().ok().filter(|number| number.abs() <= MAX_NUMBER)?;
                Some(SettingValue::Number((number * STEPS_PER_UNIT).round() / STEPS_PER_UNIT))
            }
        }
    }
}

impl fmt::Display for SettingValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Switch(is_on) => formatter.write_str(if *is_on { "on" } else { "off" }),
            Self::LoopDetect(mode) => formatter.write_str(mode.name()),
            Self::Tuning(tuning) => write!(formatter, "{tuning}"),
        }
    }
}

impl Tuning {
    pub(super) fn new(frequency_khz: u32, bandwidth_hz: u32, sf: u8, cr: u8) -> Option<Self> {
        let is_valid = (150_000..=2_500_000).contains(&frequency_khz)
            && (7000..=500_000).contains(&bandwidth_hz)
            && (5..=12).contains(&sf)
            && (5..=8).contains(&cr);
        is_valid.then_some(Self { frequency_khz, bandwidth_hz, sf, cr })
    }

    /// From `MHz,kHz,SF,CR`.
    fn parse(text: &str) -> Option<Self> {
        let [frequency, bandwidth, sf, cr] = text.split(',').collect::<Vec<_>>()[..] else { return None };
        let thousandths = |text: &str| text.parse::<f64>().ok().map(|number| (number * 1000.0).round() as u32);
        Self::new(thousandths(frequency)?, thousandths(bandwidth)?, sf.parse().ok()?, cr.parse().ok()?)
    }

    pub fn modem(self) -> Modem {
        // A companion keeps its bandwidth as a float of kHz and cuts it to whole Hz, so 7.8 may come as 7799.
        let bandwidth_khz = (f64::from(self.bandwidth_hz) / 10.0).round() / 100.0;
        let frequency_mhz = f64::from(self.frequency_khz) / 1000.0;
        Modem { phy: Phy::Lora, frequency_mhz, bandwidth_khz, sf: self.sf, cr: self.cr }
    }

    /// Whether two radios hear each other. A companion may report its frequency a kilohertz low, for the same cause.
    pub(crate) fn is_same_channel(self, other: Self) -> bool {
        self.frequency_khz.abs_diff(other.frequency_khz) <= 1
            && self.bandwidth_hz.abs_diff(other.bandwidth_hz) <= 1
            && self.sf == other.sf
    }
}

impl fmt::Display for Tuning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let modem = self.modem();
        write!(formatter, "{},{},{},{}", modem.frequency_mhz, modem.bandwidth_khz, modem.sf, modem.cr)
    }
}

impl TryFrom<String> for Tuning {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("radio settings are written MHz,kHz,SF,CR")
    }
}

impl From<Tuning> for String {
    fn from(tuning: Tuning) -> Self {
        tuning.to_string()
    }
}
