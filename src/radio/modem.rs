//! The LoRa modem of the SX126x family, with explicit header and CRC as MeshCore sets it up.
//!
//! Airtime follows RadioLib's `SX126x::calculateTimeOnAir` and is checked against its output.
//! An SX127x rounds up to whole milliseconds and has no SF5-6 variant; that is not modelled.

use super::Phy;
use crate::units::{Db, Dbm, Time};

const THERMAL_NOISE_PER_HZ: Dbm = Dbm(-174.0);

/// The bandwidths that the chips offer.
pub const BANDWIDTHS_KHZ: [f64; 10] = [7.8, 10.4, 15.6, 20.8, 31.25, 41.7, 62.5, 125.0, 250.0, 500.0];

/// The signal-to-interference ratio that a frame (row, SF7-12) needs against another spreading
/// factor (column) on its channel: Croce et al., IEEE Communications Letters, 2018, on an SX1272.
const CROSS_SF_THRESHOLD_DB: [[i8; 6]; 6] = [
    [1, -8, -9, -9, -9, -9],
    [-11, 1, -11, -12, -13, -13],
    [-15, -13, 1, -13, -14, -15],
    [-19, -18, -17, 1, -17, -18],
    [-22, -22, -21, -20, 1, -20],
    [-25, -25, -25, -24, -23, 1],
];

/// A modem is a radio's channel and modulation settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Modem {
    /// A fixed-rate radio ignores the spreading factor and the coding rate.
    pub phy: Phy,
    pub frequency_mhz: f64,
    pub bandwidth_khz: f64,
    /// Spreading factor, 5 to 12.
    pub sf: u8,
    /// Coding rate 4/`cr`, 5 to 8.
    pub cr: u8,
}

impl Modem {
    /// The same modem on another kind of radio, which may set the bandwidth.
    pub fn on(self, phy: Phy) -> Self {
        Self { phy, bandwidth_khz: phy.fixed_rate().map_or(self.bandwidth_khz, |rate| rate.bandwidth_khz), ..self }
    }

    pub(crate) fn symbol_time(&self) -> Time {
        if let Some(rate) = self.phy.fixed_rate() {
            return rate.symbol;
        }
        Time::from_micros((f64::from(1000 << self.sf) / self.bandwidth_khz) as u64)
    }

    /// The preamble with its sync word and start-of-frame marker.
    pub(crate) fn preamble_time(&self, preamble_symbols: u16) -> Time {
        if let Some(rate) = self.phy.fixed_rate() {
            return rate.preamble;
        }
        let quarter_symbols = 4 * u64::from(preamble_symbols) + if self.sf <= 6 { 25 } else { 17 };
        Time((self.symbol_time() * quarter_symbols).0 / 4)
    }

    pub fn airtime(&self, preamble_symbols: u16, frame_bytes: usize) -> Time {
        if let Some(rate) = self.phy.fixed_rate() {
            return rate.airtime(frame_bytes);
        }
        let sf = u64::from(self.sf);
        let low_data_rate = self.symbol_time() >= Time::from_millis(16);
        // The CRC and the header, and from SF7 up eight bits more.
        let overhead_bits = if sf <= 6 { 36 } else { 44 };
        let bits = (8 * frame_bytes as u64 + overhead_bits).saturating_sub(4 * sf);
        let bits_per_symbol = if low_data_rate { sf - 2 } else { sf };
        let blocks = bits.div_ceil(4 * bits_per_symbol);
        let symbols = 8 + blocks * u64::from(self.cr);
        Time::from_micros((self.preamble_time(preamble_symbols) + self.symbol_time() * symbols).micros())
    }

    /// The lowest SNR that decodes.
    pub(crate) fn snr_floor(&self) -> Db {
        if let Some(rate) = self.phy.fixed_rate() {
            return rate.snr_floor;
        }
        Db(10.0 - 2.5 * f64::from(self.sf))
    }

    /// Thermal noise in the channel, raised by the receiver's noise figure.
    pub fn noise_floor(&self, noise_figure: Db) -> Dbm {
        THERMAL_NOISE_PER_HZ + Db::from_ratio(self.bandwidth_khz * 1000.0) + noise_figure
    }

    /// Coding rates may differ, since the header carries them.
    pub(crate) fn can_decode(&self, sender: &Self) -> bool {
        // Radios report their frequency as a 32-bit float, so compare to half a kilohertz.
        (self.frequency_mhz - sender.frequency_mhz).abs() < 0.0005
            && self.bandwidth_khz == sender.bandwidth_khz
            && (self.sf == sender.sf || self.phy != Phy::Lora)
    }

    /// The share of `sender`'s power that falls inside this modem's channel.
    pub(crate) fn channel_overlap(&self, sender: &Self) -> f64 {
        let apart_khz = (self.frequency_mhz - sender.frequency_mhz).abs() * 1000.0;
        let shared_khz = self.bandwidth_khz.midpoint(sender.bandwidth_khz) - apart_khz;
        shared_khz.clamp(0.0, self.bandwidth_khz.min(sender.bandwidth_khz)) / sender.bandwidth_khz
    }

    /// The signal-to-interference ratio needed against `sender`'s power inside the channel.
    /// `None` when their chirps have the same slope, so that the capture margin applies.
    pub(crate) fn cross_threshold(&self, sender: &Self) -> Option<Db> {
        let slope = |modem: &Self| modem.bandwidth_khz * modem.bandwidth_khz / f64::from(1 << modem.sf);
        if self.phy != Phy::Lora || (slope(self) / slope(sender) - 1.0).abs() < 0.05 {
            return None;
        }
        // SF5-6 and unequal bandwidths were not measured: they take the nearest entry off the
        // diagonal, and SF5-6 lose the processing gain that they lack.
        let row = usize::from(self.sf.max(7) - 7);
        let column = match usize::from(sender.sf.max(7) - 7) {
            same if same == row => same.checked_sub(1).unwrap_or(1),
            other => other,
        };
        let measured = f64::from(CROSS_SF_THRESHOLD_DB[row][column]);
        let missing_gain = 2.5 * f64::from(7_u8.saturating_sub(self.sf));
        Some(Db(measured + missing_gain))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EU: Modem = Modem { phy: Phy::Lora, frequency_mhz: 869.618, bandwidth_khz: 62.5, sf: 8, cr: 8 };

    #[test]
    fn airtime_counts_the_whole_preamble() {
        assert_eq!(EU.airtime(32, 10).micros(), 279_552);
        assert_eq!(EU.airtime(32, 100).micros(), 1_033_216);
    }

    #[test]
    fn sensitivity_matches_the_datasheet() {
        let modem = Modem { bandwidth_khz: 125.0, sf: 12, ..EU };
        assert!(((modem.noise_floor(Db(6.0)) + modem.snr_floor()).0 + 137.0).abs() < 0.05);
    }

    #[test]
    fn only_the_coding_rate_may_differ() {
        assert!(EU.can_decode(&Modem { cr: 5, frequency_mhz: f64::from(869.618_f32), ..EU }));
        assert!(!EU.can_decode(&Modem { sf: 7, ..EU }));
        assert!(!EU.can_decode(&Modem { bandwidth_khz: 125.0, ..EU }));
        assert!(!EU.can_decode(&Modem { frequency_mhz: 869.619, ..EU }));
    }

    #[test]
    fn a_wide_neighbour_leaks_in_by_the_shared_spectrum() {
        let wide = Modem { frequency_mhz: 869.525, bandwidth_khz: 250.0, sf: 11, cr: 5, ..EU };
        assert!((EU.channel_overlap(&wide) - 0.25).abs() < 1e-9);
        assert_eq!(EU.cross_threshold(&wide), Some(Db(-13.0)));
        assert_eq!(EU.channel_overlap(&Modem { frequency_mhz: 869.432, ..EU }), 0.0);
        assert_eq!(EU.cross_threshold(&EU), None);
    }
}
