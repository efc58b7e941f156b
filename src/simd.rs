//! Sixteen numbers at a time, on the widest vector instructions that the processor has.
//!
//! The width is fixed and nothing is fused, so every processor gives the same bits. Functions
//! that take lanes are `inline(always)`: only inside `dispatch!` do they get those instructions.

use std::f32::consts::{LN_2, LOG10_2};

pub use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd::{f32x16, i32x16};

pub const WIDTH: usize = 16;
/// A vector holds sixteen `f32` values, one in each lane.
pub type Lanes<S> = f32x16<S>;

/// 0, 1, … 15.
#[inline(always)]
pub fn counting<S: Simd>(simd: S) -> Lanes<S> {
    Lanes::load_array(simd, [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.])
}

/// For positive numbers, to within 1e-6.
#[inline(always)]
pub fn log2<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    const ROOT_HALF: i32 = std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32;
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - ROOT_HALF) >> 23;
    let mantissa: Lanes<S> = (bits - (exponent << 23)).bitcast();
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let z2 = z * z;
    let atanh = z * (((z2 * (1.0 / 7.0) + 0.2) * z2 + 1.0 / 3.0) * z2 + 1.0);
    atanh * (2.0 / LN_2) + exponent.to_float::<Lanes<S>>()
}

#[inline(always)]
pub fn log10<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    log2(x) * LOG10_2
}

/// To within three parts in a million.
#[inline(always)]
pub fn exp2<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let x = x.max(-120.0).min(120.0);
    let whole = x.round_ties_even();
    let t = (x - whole) * LN_2;
    let series = ((((t * (1.0 / 120.0) + 1.0 / 24.0) * t + 1.0 / 6.0) * t + 0.5) * t + 1.0) * t + 1.0;
    series * ((whole.to_int::<i32x16<S>>() + 127) << 23).bitcast::<Lanes<S>>()
}

#[inline(always)]
pub fn power<S: Simd>(base: Lanes<S>, exponent: f32) -> Lanes<S> {
    exp2(log2(base) * exponent)
}

/// Adds the lanes in one order on every processor.
#[inline(always)]
pub fn sum<S: Simd>(x: Lanes<S>) -> f32 {
    let x = x.to_array();
    let quarter = |at: usize| (x[at] + x[at + 4]) + (x[at + 8] + x[at + 12]);
    (quarter(0) + quarter(1)) + (quarter(2) + quarter(3))
}

/// Up to sixteen of `values`, with `filler` in the lanes past their end.
#[inline(always)]
pub fn load_padded<S: Simd>(simd: S, values: &[f32], filler: f32) -> Lanes<S> {
    if let Some(whole) = values.first_chunk() {
        return Lanes::load_array_ref(simd, whole);
    }
    let mut padded = [filler; WIDTH];
    padded[..values.len()].copy_from_slice(values);
    Lanes::load_array(simd, padded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithms_and_powers_agree_with_the_standard_library() {
        for x in [1e-9_f32, 0.013, 0.7, 0.71, 1.0, 1.41, 1.42, 3.0, 977.0, 4e11] {
            let (log, root) = dispatch!(Level::new(), simd => {
                let lanes = Lanes::splat(simd, x);
                (log10(lanes)[0], power(lanes, 1.0 / 3.0)[0])
            });
            assert!((log - x.log10()).abs() < 2e-6, "{x}");
            assert!((root / x.cbrt() - 1.0).abs() < 5e-6, "{x}");
        }
    }
}
