//! Sunlight on a panel through the year, and a battery's charge on it.

mod horizon;
mod sky;
mod sun;
mod year;

pub use horizon::Horizon;
pub use sky::{Light, Panel};
pub use sun::Sun;
pub(crate) use year::DAYS;
pub use year::Year;
