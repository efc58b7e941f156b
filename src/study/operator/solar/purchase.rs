//! The panel and battery to buy, as against the bare minimum.

use serde::Serialize;

use super::{EFFICIENCY, MONTH_DAYS, darkest_month};
use crate::solar::{DAYS, Year};

const DULL_DAYS: usize = 14;
/// A dull day has this share of the light of an ordinary overcast one. It is a cautious choice, not a measurement.
const DULL_LIGHT: f64 = 0.5;
/// In the darkest month the panel gives this many times the load, so that the battery fills again.
const RECHARGE_FACTOR: f64 = 2.0;
/// Near the poles no panel covers that month, and one this many times what balances the year is as good as any.
const POLAR_FACTOR: f64 = 10.0;
/// What an aged battery still holds.
const AGED_CAPACITY: f64 = 0.8;
/// Sizes in which panels are sold, in watts. Larger ones are made up of the last.
const PANELS_W: [f64; 10] = [1.0, 2.0, 3.0, 5.0, 6.0, 10.0, 20.0, 30.0, 50.0, 100.0];
const BATTERY_STEP_MAH: f64 = 500.0;

/// A panel and a battery that, together, survive a dull fortnight at the worst time of the year.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Purchase {
    pub panel_w: f64,
    pub battery_mah: f64,
}

/// One panel's light in a year of mean weather and in a year of full cloud, and the load on it.
pub(super) struct Supply<'a> {
    pub mean: &'a Year,
    pub overcast: &'a Year,
    pub load_wh_per_day: f64,
}

impl Supply<'_> {
    /// The capacity in Wh that lasts a year with a dull fortnight in it; infinite if none would.
    pub fn battery_for_dull_fortnight(&self, panel_w: f64) -> f64 {
        let load_w = self.load_wh_per_day / 24.0;
        let dull_drain = self.overcast.deepest_drain(panel_w * EFFICIENCY * DULL_LIGHT, load_w, DULL_DAYS);
        self.mean.min_battery_wh(panel_w * EFFICIENCY, load_w) + dull_drain
    }

    /// The battery also keeps `reserve_wh` in hand. `None` where no light reaches the panel.
    pub fn purchase(&self, reserve_wh: f64, wh_per_mah: f64) -> Option<Purchase> {
        let watts_for = |sun_hours_a_day: f64| self.load_wh_per_day / (sun_hours_a_day * EFFICIENCY);
        let for_winter = RECHARGE_FACTOR * watts_for(darkest_month(self.mean) / MONTH_DAYS as f64);
        let for_year = POLAR_FACTOR * watts_for(self.mean.sun_hours().sum::<f64>() / DAYS as f64);
        let wanted_w = Some(for_winter.min(for_year)).filter(|watts| watts.is_finite())?;
        let largest_w = PANELS_W[PANELS_W.len() - 1];
        let sold = PANELS_W.into_iter().find(|&watts| watts >= wanted_w);
        let panel_w = sold.unwrap_or((wanted_w / largest_w).ceil() * largest_w);

        let with_reserve = self.mean.min_battery_wh(panel_w * EFFICIENCY, self.load_wh_per_day / 24.0) + reserve_wh;
        let needed_mah = self.battery_for_dull_fortnight(panel_w).max(with_reserve) / AGED_CAPACITY / wh_per_mah;
        Some(Purchase { panel_w, battery_mah: (needed_mah / BATTERY_STEP_MAH).ceil() * BATTERY_STEP_MAH })
    }
}
