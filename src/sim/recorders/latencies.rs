//! A histogram of delays, with bins on a logarithmic scale.

use crate::units::Time;

/// Sixteen bins to a doubling, from a millisecond to two weeks: each is at most 6% wide.
const STEP_BITS: u32 = 4;
const FIRST_BIT: u32 = 20;
const BINS: usize = 30 << STEP_BITS;

/// This is a histogram of delays. It holds whole numbers, so sums do not depend on their order.
#[derive(Clone, Debug, PartialEq)]
pub struct Latencies([u64; BINS]);

impl Default for Latencies {
    fn default() -> Self {
        Self([0; BINS])
    }
}

impl Latencies {
    #[inline(always)]
    pub fn add(&mut self, latency: Time) {
        let nanos = latency.0.max(1 << FIRST_BIT);
        let step = (nanos >> (nanos.ilog2() - STEP_BITS)) as usize - (1 << STEP_BITS);
        let doublings = (nanos.ilog2() - FIRST_BIT) as usize;
        let bin = doublings << STEP_BITS | step;
        self.0[bin.min(BINS - 1)] += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count += more;
        }
    }

    fn lower_edge(bin: usize) -> Time {
        let doublings = bin as u32 / (1 << STEP_BITS);
        let step = bin as u64 % (1 << STEP_BITS);
        Time(((1 << STEP_BITS) + step) << (doublings + FIRST_BIT - STEP_BITS))
    }

    /// How many are longer than `limit`, taking those of its own bin to be evenly spread.
    pub(crate) fn count_above(&self, limit: Time) -> f64 {
        let above = |(bin, &count): (usize, &u64)| {
            let low = Self::lower_edge(bin).0 as f64;
            let high = Self::lower_edge(bin + 1).0 as f64;
            count as f64 * ((high - limit.0 as f64) / (high - low)).clamp(0.0, 1.0)
        };
        self.0.iter().enumerate().filter(|(_, count)| **count > 0).map(above).sum()
    }

    /// The delay that this share of them do not exceed; `None` if there are none.
    pub(crate) fn quantile(&self, share: f64) -> Option<Time> {
        let mut wanted = share * self.0.iter().sum::<u64>() as f64;
        for (bin, &count) in self.0.iter().enumerate().filter(|(_, count)| **count > 0) {
            if wanted <= count as f64 {
                let width = Self::lower_edge(bin + 1) - Self::lower_edge(bin);
                return Some(Self::lower_edge(bin) + Time((width.0 as f64 * wanted / count as f64) as u64));
            }
            wanted -= count as f64;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_of_an_even_spread_are_where_they_should_be() {
        let mut latencies = Latencies::default();
        assert_eq!(latencies.quantile(0.5), None);
        for millis in 1..=10_000 {
            latencies.add(Time::from_millis(millis));
        }
        for share in [0.1, 0.5, 0.95] {
            assert!((latencies.quantile(share).unwrap().seconds() - 10.0 * share).abs() < 0.01, "{share}");
        }
    }
}
