//! Colours, type, icons, units and controls that know nothing of the window's state.

pub mod cards;
pub mod chart;
pub mod colours;
pub mod figures;
pub mod icons;
pub mod link_row;
pub mod text;
pub mod theme;
pub mod units;
pub mod widgets;
