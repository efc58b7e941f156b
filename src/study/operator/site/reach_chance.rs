//! How likely is a site to reach the mesh at all?

use crate::keyed::standard_normal_below;
use crate::network::Budget;
use crate::network::odds::{Doubts, chance, combined};
use crate::plan::Links;
use crate::units::Db;

/// Only the best few links count. Many unlikely ones would add up to a certainty that the model cannot support.
const MAX_LINKS_COUNTED: usize = 3;
/// The error that the site's links share is taken in steps of a quarter of its standard deviation, out to four.
const STEPS_EACH_WAY: i32 = 16;
const STEP: f64 = 0.25;

/// The chance that at least one of a site's `links` works. They come strongest first, each as its weaker direction.
pub fn chance_of_any(settings: &Links, site_doubt: Db, links: impl Iterator<Item = Budget>) -> f64 {
    let in_common = combined([Doubts::of(settings).shared, site_doubt]).0;
    let own_doubt = |link: &Budget| Db((link.doubt_db.0.powi(2) - in_common.powi(2)).max(0.0).sqrt());
    let links: Vec<_> = links.take(MAX_LINKS_COUNTED).map(|link| (link.over_floor(), own_doubt(&link))).collect();
    let given = |step: i32| {
        let deviations = STEP * f64::from(step);
        let weight = standard_normal_below(deviations + STEP / 2.0) - standard_normal_below(deviations - STEP / 2.0);
        let fails = |&(over_floor, doubt): &(Db, Db)| 1.0 - chance(over_floor + Db(deviations * in_common), doubt);
        (weight * (1.0 - links.iter().map(fails).product::<f64>()), weight)
    };
    let steps = (-STEPS_EACH_WAY..=STEPS_EACH_WAY).map(given);
    let (works, all) = steps.fold((0.0, 0.0), |sums, (works, weight)| (sums.0 + works, sums.1 + weight));
    works / all
}
