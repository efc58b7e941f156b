//! A year of light on one panel, and what that asks of a battery under a steady load.

use super::{Light, Panel, Sun};
use crate::geo::LatLon;
use crate::units::Metres;

pub const DAYS: usize = 365;
const STEPS_A_DAY: usize = 96;
const STEP_HOURS: f64 = 24.0 / STEPS_A_DAY as f64;
/// The start of 2027, in seconds since 1970. Years differ by too little to matter.
const NEW_YEAR: f64 = 1_798_761_600.0;
/// The light at which a panel gives its rated power, in W/m².
const RATED_LIGHT: f64 = 1000.0;

/// A year of sunlight on one panel: for each quarter of an hour, the Wh that one watt of rated power would give.
pub struct Year(Vec<f64>);

impl Year {
    /// The same sky on each of `panels`. Days run from one local midnight to the next. `overcast` is a share of the
    /// time.
    pub fn on_each<const N: usize>(
        position: LatLon,
        altitude: Metres,
        panels: &[Panel; N],
        overcast: f64,
    ) -> [Self; N] {
        let mut years = [(); N].map(|()| Self(vec![0.0; DAYS * STEPS_A_DAY]));
        for noon in (STEPS_A_DAY / 2..DAYS * STEPS_A_DAY).step_by(STEPS_A_DAY) {
            let sun_at = |step: usize| {
                let hours = (step as f64 + 0.5) * STEP_HOURS - position.lon / 15.0;
                (step, Sun::seen_from(position, NEW_YEAR + hours * 3600.0))
            };
            let is_up = |(_, sun): &(usize, Sun)| sun.elevation > 0.0;
            let morning = (noon - STEPS_A_DAY / 2..noon).rev().map(sun_at).take_while(is_up);
            for (step, sun) in morning.chain((noon..noon + STEPS_A_DAY / 2).map(sun_at).take_while(is_up)) {
                let light = Light::clear(&sun, altitude).overcast_for(overcast);
                for (year, panel) in years.iter_mut().zip(panels) {
                    year.0[step] = panel.irradiance(&sun, light) / RATED_LIGHT * STEP_HOURS;
                }
            }
        }
        years
    }

    /// Each day's hours of full sun, which are also its kWh/m².
    pub fn sun_hours(&self) -> impl Iterator<Item = f64> {
        self.0.chunks(STEPS_A_DAY).map(|day| day.iter().sum())
    }

    /// For each day, the furthest in Wh that a battery is below full, in a year that follows one like it.
    /// It is never more than `capacity_wh`, where the load goes unmet.
    pub(crate) fn depths(&self, panel_w: f64, load_w: f64, capacity_wh: f64) -> Vec<f64> {
        // With too little in a year as a whole, any battery ends up empty.
        let mut depth = if self.balances(panel_w, load_w) { 0.0 } else { capacity_wh };
        let deepest = |day: &[f64]| {
            day.iter().fold(0.0, |deepest: f64, energy| {
                depth = (depth + load_w * STEP_HOURS - panel_w * energy).clamp(0.0, capacity_wh);
                deepest.max(depth)
            })
        };
        self.0.chunks(STEPS_A_DAY).cycle().take(2 * DAYS).map(deepest).collect::<Vec<_>>().split_off(DAYS)
    }

    /// The furthest in Wh that a full battery falls within so many days, at the worst time of the year.
    pub(crate) fn deepest_drain(&self, panel_w: f64, load_w: f64, days: usize) -> f64 {
        let drain_from = |day: usize| {
            let (earlier, later) = self.0.split_at(day * STEPS_A_DAY);
            let mut depth = 0.0;
            later.iter().chain(earlier).take(days * STEPS_A_DAY).fold(0.0, |deepest: f64, energy| {
                depth = (depth + load_w * STEP_HOURS - panel_w * energy).max(0.0);
                deepest.max(depth)
            })
        };
        (0..DAYS).map(drain_from).fold(0.0, f64::max)
    }

    fn balances(&self, panel_w: f64, load_w: f64) -> bool {
        panel_w * self.0.iter().sum::<f64>() >= load_w * 24.0 * DAYS as f64
    }

    /// The least capacity in Wh that never runs out; infinite if none would do.
    pub(crate) fn min_battery_wh(&self, panel_w: f64, load_w: f64) -> f64 {
        self.depths(panel_w, load_w, f64::INFINITY).into_iter().fold(0.0, f64::max)
    }

    /// The least power in W, up to `max_w`, with which `capacity_wh` never runs out.
    pub(crate) fn min_panel_w(&self, capacity_wh: f64, load_w: f64, max_w: f64) -> Option<f64> {
        let is_enough = |panel_w| self.min_battery_wh(panel_w, load_w) <= capacity_wh;
        if !is_enough(max_w) {
            return None;
        }
        // Bisection on a logarithmic scale.
        const BISECTIONS: usize = 14;
        let mut too_small = max_w * 1e-6;
        let mut enough = max_w;
        for _ in 0..BISECTIONS {
            let between = (too_small * enough).sqrt();
            if is_enough(between) {
                enough = between;
            } else {
                too_small = between;
            }
        }
        Some(enough)
    }
}
