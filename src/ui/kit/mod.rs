//! Colours, icons, units and controls that know nothing of the window's state.

pub mod icons;
pub mod theme;
pub mod units;
pub mod widgets;
