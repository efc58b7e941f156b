//! Questions about a network, each a plain function or a stepper with a serialisable answer.
//!
//! The window and the command line call the same ones, so they always agree.

pub mod check;
pub mod coverage;
mod estimate;
pub mod findings;
pub mod links;
pub mod loss;
pub mod path;
pub mod reach;
pub mod run;

pub use estimate::Estimate;

/// "1 node", "2 nodes".
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// To two decimals, which is finer than any signal is known.
fn hundredths(value: impl Into<f64>) -> f64 {
    (value.into() * 100.0).round() / 100.0
}
