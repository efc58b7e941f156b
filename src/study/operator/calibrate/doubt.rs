//! What the readings leave in doubt.
//!
//! Each error is taken to be normal, so that readings add to what was known of it in inverse variances.

use super::evidence::{Evidence, Path, Seen};
use crate::network::odds::{Doubts, combined};
use crate::plan::Links;
use crate::units::Db;

/// The usual scatter weighs as much as this many readings.
const PRIOR_READINGS: f64 = 20.0;
/// Readings of one node share much of their way, so more than this say no more of the node.
const MAX_INDEPENDENT: usize = 10;

/// The standard deviations that are left once the readings are taken into account.
pub struct RemainingDoubt {
    /// The scatter of held-out readings, as a multiple of the default.
    pub scatter: f64,
    pub shared: Db,
    /// For each site that has readings.
    pub sites: Vec<Option<Db>>,
}

impl RemainingDoubt {
    /// `held_out` has each path's margins, as a fit without that path predicts them.
    pub fn by<'a>(evidence: &Evidence, links: &Links, held_out: impl Iterator<Item = (&'a Path, [f32; 2])>) -> Self {
        let prior = Doubts::of(links);
        let mut squares = PRIOR_READINGS;
        let mut count = PRIOR_READINGS;
        for (path, margins) in held_out.filter(|_| prior.path.0 > 0.0) {
            // The nodes' own errors have been fitted, and a handheld's has not.
            let handheld = Some(&evidence.sites[path.ends[1]]).filter(|site| site.id.is_none());
            let expected = combined([prior.path, handheld.map_or(Db(0.0), |site| site.station.doubt)]);
            for (seen, predicted) in path.seen.into_iter().zip(margins) {
                if let Seen::Reading { margin, is_lower_bound: false } = seen {
                    squares += (f64::from(margin - predicted) / expected.0).powi(2);
                    count += 1.0;
                }
            }
        }
        let scatter = (squares / count).sqrt();

        let mut shared_precision = prior.shared.0.powi(-2);
        let mut sites = Vec::new();
        for (site, readings) in evidence.sites.iter().zip(evidence.levels_by_site()) {
            let is_measured = site.id.is_some() && readings > 0 && prior.path.0 > 0.0;
            let prior_variance = (scatter * site.station.doubt.0).powi(2);
            let variance_of_mean = (scatter * prior.path.0).powi(2) / readings.min(MAX_INDEPENDENT) as f64;
            let variance = prior_variance * variance_of_mean / (prior_variance + variance_of_mean);
            sites.push(is_measured.then(|| Db(variance.sqrt())));
            if is_measured {
                shared_precision += (prior_variance + variance_of_mean).recip();
            }
        }
        let shared =
            if prior.path.0 > 0.0 { Db(shared_precision.sqrt().recip()) } else { links.fitted_shared_doubt_db };
        Self { scatter, shared, sites }
    }
}
