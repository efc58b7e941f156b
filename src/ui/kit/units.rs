//! The user's units, for fields and plots whose values are metric.

use egui::{Context, Id};

use crate::units::{Metres, Units};

/// The units in which fields and plots show lengths.
#[derive(Clone, Copy)]
pub struct DisplayUnits(Units);

impl DisplayUnits {
    /// Widgets find them in the context, so that they need not be handed down.
    pub fn install(context: &Context, units: Units) {
        context.data_mut(|data| data.insert_temp(Id::unique("display units"), Self(units)));
    }

    /// The units that were installed for this frame.
    pub fn of(context: &Context) -> Self {
        context.data(|data| data.get_temp(Id::unique("display units"))).unwrap_or(Self(Units::Metric))
    }

    /// The unit to show for a metric one, and how many of it make one of that.
    pub fn shown(self, unit: &str) -> (&str, f64) {
        match (self.0, unit) {
            (Units::Imperial, "m") => ("ft", 1.0 / Metres::FOOT.0),
            (Units::Imperial, "km") => ("mi", 1.0 / Metres::MILE.km()),
            _ => (unit, 1.0),
        }
    }
}

/// The 1, 2 or 5 times a power of ten that is next below `value` and next above it; both are `value` if it is one.
pub fn round_numbers_beside(value: f64) -> [f64; 2] {
    let decade = 10_f64.powf(value.log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|step| step * decade);
    let below = steps.into_iter().rfind(|&step| step <= value).unwrap_or(decade);
    [below, steps.into_iter().find(|&step| step >= value).unwrap_or(value)]
}
