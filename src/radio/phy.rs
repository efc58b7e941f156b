//! Radios with a fixed bit rate: the DSSS and CCK rates of IEEE 802.11b with the long preamble, and the
//! 2.4 GHz O-QPSK of IEEE 802.15.4.
//!
//! Bit errors are those of ideal receivers in white noise, and interference counts as noise. CCK takes the
//! union bound for biorthogonal signals. Left out: rate adaptation, multipath, and short preambles.

use crate::choice::choice;
use crate::units::{Db, Time};

choice! {
    /// This is the physical layer that a radio uses.
    pub enum Phy {
        Lora = ("lora", "LoRa"),
        Wifi1 = ("802.11b", "802.11b, 1 Mbit/s"),
        Wifi2 = ("802.11b-2", "802.11b, 2 Mbit/s"),
        Wifi5 = ("802.11b-5.5", "802.11b, 5.5 Mbit/s"),
        Wifi11 = ("802.11b-11", "802.11b, 11 Mbit/s"),
        Wpan = ("802.15.4", "802.15.4, 250 kbit/s"),
    }
}

/// This holds the bit rate, timing and sensitivity of a physical layer other than LoRa.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FixedRate {
    pub kbit_per_s: u64,
    pub bandwidth_khz: f64,
    /// The band's first channel.
    pub default_mhz: f64,
    pub symbol: Time,
    /// With the physical header.
    pub preamble: Time,
    /// Where the standard's sensitivity test is just passed: 8% of 1,024-byte frames lost, or 1% of 20-byte ones.
    pub snr_floor: Db,
    modulation: Modulation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Modulation {
    Dbpsk,
    Dqpsk,
    Cck,
    Oqpsk,
}

impl Phy {
    /// `None` for LoRa, whose rate follows from the modem's settings.
    #[inline]
    pub(crate) fn fixed_rate(self) -> Option<FixedRate> {
        let wifi = |kbit_per_s, floor_db, modulation| FixedRate {
            kbit_per_s,
            bandwidth_khz: 22_000.0,
            default_mhz: 2412.0,
            symbol: Time::from_micros(1),
            preamble: Time::from_micros(192),
            snr_floor: Db(floor_db),
            modulation,
        };
        match self {
            Self::Lora => None,
            Self::Wifi1 => Some(wifi(1000, -3.1, Modulation::Dbpsk)),
            Self::Wifi2 => Some(wifi(2000, 1.5, Modulation::Dqpsk)),
            Self::Wifi5 => Some(wifi(5500, 4.2, Modulation::Cck)),
            Self::Wifi11 => Some(wifi(11_000, 7.2, Modulation::Cck)),
            Self::Wpan => Some(FixedRate {
                bandwidth_khz: 2000.0,
                default_mhz: 2405.0,
                symbol: Time::from_micros(16),
                ..wifi(250, 0.4, Modulation::Oqpsk)
            }),
        }
    }
}

fn gaussian_tail(x: f64) -> f64 {
    libm::erfc(x / std::f64::consts::SQRT_2) / 2.0
}

impl FixedRate {
    pub fn airtime(&self, frame_bytes: usize) -> Time {
        self.preamble + Time::from_micros((8000 * frame_bytes as u64).div_ceil(self.kbit_per_s))
    }

    /// At a linear ratio of signal to noise and interference, both measured over the whole channel.
    pub(crate) fn bit_error_rate(&self, sinr: f64) -> f64 {
        use std::f64::consts::{PI, SQRT_2};
        let per_bit = sinr * self.bandwidth_khz / self.kbit_per_s as f64;
        let rate = match self.modulation {
            Modulation::Dbpsk => libm::exp(-per_bit) / 2.0,
            Modulation::Dqpsk => {
                (SQRT_2 + 1.0) / (8.0 * PI * SQRT_2 * per_bit).sqrt() * libm::exp((SQRT_2 - 2.0) * per_bit)
            }
            // A symbol is one or two choices among 16 signals; detecting them differentially costs 3 dB.
            Modulation::Cck => {
                (14.0 * gaussian_tail((2.0 * per_bit).sqrt()) + gaussian_tail(2.0 * per_bit.sqrt())) / 4.0
            }
            Modulation::Oqpsk => {
                let mut ways = -16.0;
                let mut sum = 0.0;
                for k in (2..=16).map(f64::from) {
                    ways *= (k - 17.0) / k;
                    sum += ways * libm::exp(20.0 * sinr * (1.0 / k - 1.0));
                }
                sum / 30.0
            }
        };
        rate.clamp(0.0, 0.5)
    }

    /// The chance that what is sent in `span` has no error.
    pub(crate) fn survival(&self, sinr: f64, span: Time) -> f64 {
        libm::exp(span.seconds() * 1000.0 * self.kbit_per_s as f64 * libm::log1p(-self.bit_error_rate(sinr)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::choice::Choice;

    #[test]
    fn airtimes_are_the_standards() {
        let micros = |phy: Phy, bytes| phy.fixed_rate().unwrap().airtime(bytes).micros();
        assert_eq!([micros(Phy::Wifi1, 14), micros(Phy::Wifi11, 1500)], [304, 192 + 1091]);
        assert_eq!([micros(Phy::Wpan, 5), micros(Phy::Wpan, 127)], [352, 4256]);
    }

    #[test]
    fn each_floor_is_where_the_sensitivity_test_is_passed() {
        for (phy, rate) in Phy::ALL.iter().filter_map(|&phy| Some((phy, phy.fixed_rate()?))) {
            let (bytes, allowed) = if phy == Phy::Wpan { (20, 0.01) } else { (1024, 0.08) };
            let lost = |offset| {
                1.0 - rate.survival((rate.snr_floor + Db(offset)).ratio(), rate.airtime(bytes) - rate.preamble)
            };
            assert!(lost(-0.15) > allowed && lost(0.15) < allowed, "{phy:?}: {}", lost(0.0));
        }
    }
}
