//! Randomness addressed by what it is for.
//!
//! A draw is a hash of the trial's key and of the stable ids of what it concerns, not the next
//! number of a stream. Changing one node therefore leaves every other node's draws alone, which
//! keeps paired comparisons sharp, and no result depends on how trials are shared among threads.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// A key is a well-mixed 64-bit value, from which random draws and further keys are derived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u64);

/// A purpose keeps apart the draws that concern the same ids. Append only: the order sets every result.
#[derive(Clone, Copy, PartialEq)]
#[repr(u64)]
pub enum Purpose {
    // Far from any id, so that a purpose is never taken for one.
    Shadowing = 1 << 48,
    Identity,
    Handheld,
    Listed,
    ChannelMessage,
    DirectMessage,
    RoomPost,
    Alert,
    FloodAdvert,
    LocalAdvert,
    Burst,
    Background,
    Timing,
    Addressee,
    KnownRoute,
    Reply,
    RelayDelay,
    Backoff,
    Probe,
    Scope,
    Redraw,
    Search,
    Request,
    Replay,
    Calibration,
    Pair,
    Payload,
    Movement,
    /// What is unknown about the mesh, and where its assumed people are.
    Mesh,
    /// A second trial on the same mesh.
    Twin,
}

impl Key {
    pub fn for_trial(seed: u64, trial: u64) -> Self {
        let mut stream = ChaCha8Rng::seed_from_u64(seed);
        stream.set_stream(trial);
        Self(stream.next_u64())
    }

    /// For what stays the same in every trial.
    pub fn fixed(purpose: Purpose) -> Self {
        Self(0).to(purpose)
    }

    /// The same for equal texts, wherever they stand.
    pub fn with_text(self, text: &str) -> Self {
        text.bytes().fold(self, |key, byte| key.with(byte.into()))
    }

    #[inline]
    pub fn to(self, purpose: Purpose) -> Self {
        self.with(purpose as u64)
    }

    /// One step of the SplitMix64 generator, `part` places along its sequence.
    #[inline]
    pub fn with(self, part: u64) -> Self {
        let mixed = self.0.wrapping_add(part.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        Self(mixed ^ mixed >> 31)
    }

    /// Combines two keys. Both are already well mixed, so one wide multiplication is enough.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        let product = u128::from(self.0 ^ other.0.rotate_left(23)) * 0x9E37_79B9_7F4A_7C15;
        Self(product as u64 ^ (product >> 64) as u64)
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// A whole number from zero up to, but not including, `count`.
    #[inline]
    pub fn below(self, count: u64) -> u64 {
        ((u128::from(self.0) * u128::from(count)) >> 64) as u64
    }

    /// Strictly between 0 and 1.
    pub fn uniform(self) -> f64 {
        ((self.0 >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    /// With a mean of one.
    pub(crate) fn exponential(self) -> f64 {
        -libm::log(self.uniform())
    }

    pub fn standard_normal(self) -> f64 {
        (2.0 * self.exponential()).sqrt() * libm::cos(std::f64::consts::TAU * self.with(0).uniform())
    }
}

/// The chance that a standard normal draw is below `value`.
pub(crate) fn standard_normal_below(value: f64) -> f64 {
    libm::erfc(-value * std::f64::consts::FRAC_1_SQRT_2) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_for_a_grid_of_ids_are_uniform_and_uncorrelated() {
        let trial = Key::for_trial(1, 0);
        let draw = |frame: u64, listener: u64| trial.with(frame).and(Key::fixed(Purpose::Identity).with(listener));
        let mut cells = [0.0_f64; 256];
        for (frame, listener) in (0..400).flat_map(|frame| (0..128).map(move |listener| (frame, listener))) {
            cells[(draw(frame, listener).below(16) * 16 + draw(frame + 400, listener).below(16)) as usize] += 1.0;
        }
        let chi_square: f64 = cells.iter().map(|count| (count - 200.0).powi(2) / 200.0).sum();
        // The 0.1% points for 255 degrees of freedom.
        assert!((190.0..331.0).contains(&chi_square), "{chi_square}");
    }

    #[test]
    fn normal_draws_have_unit_variance() {
        let draws: Vec<_> = (0..40_000).map(|index| Key::for_trial(7, 7).with(index).standard_normal()).collect();
        assert!((draws.iter().sum::<f64>() / 40_000.0).abs() < 0.02);
        assert!((draws.iter().map(|draw| draw * draw).sum::<f64>() / 40_000.0 - 1.0).abs() < 0.03);
    }
}
