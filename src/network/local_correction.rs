//! How what calibration learnt carries over to an antenna that has no readings of its own.

use super::Station;
use super::odds::combined;
use crate::plan::{DEFAULT_SHARED_DOUBT, Nearby, Plan};
use crate::propagation::{Clutter, End, Surroundings};
use crate::units::{Db, Metres};

/// Drive tests are made at about this height.
const HEAD_HEIGHT: Metres = Metres(2.0);
/// This share of a fitted excess loss is put down to the region, and the rest to the kind of radios in use.
const REGIONAL_SHARE: f64 = 0.8;

/// This applies the errors that calibration measured nearby to a station that has no readings of its own.
#[derive(Clone, Copy)]
pub struct LocalCorrection {
    /// Readings taken on the ground say less of an antenna the further it rises out of typical surroundings.
    share_of_local_error: f64,
    /// What one end of a path gives back far from all readings, and the doubt that it takes on again there.
    regional_loss: Db,
    regional_doubt: Db,
}

impl LocalCorrection {
    pub fn to(plan: &Plan, station: &Station) -> Self {
        let links = &plan.links;
        let loss_at = |height| {
            let end = End { height, surroundings: Surroundings::new(Clutter::Suburban, None) };
            links.model().obstacles(end, 0.0).loss(station.modem.frequency_mhz).0
        };
        let fitted_excess = if links.excess_loss_db.is_none() { links.fitted_excess_db } else { Db(0.0) };
        let narrowed_by = (DEFAULT_SHARED_DOUBT.0.powi(2) - links.fitted_shared_doubt_db.0.powi(2)).max(0.0);
        Self {
            share_of_local_error: (loss_at(station.height) / loss_at(HEAD_HEIGHT)).min(1.0),
            regional_loss: Db(REGIONAL_SHARE * fitted_excess.0 / 2.0),
            regional_doubt: Db((narrowed_by / 2.0).sqrt()),
        }
    }

    /// The loss to add at a site with this doubt of its own, and its doubt then.
    pub fn apply(&self, nearby: Nearby, doubt: Db) -> (Db, Db) {
        let share = self.share_of_local_error;
        let remoteness = f64::from(nearby.remoteness);
        let narrowed = Db(doubt.0 * (1.0 - share * (1.0 - nearby.doubt_left())));
        let loss = Db(share * nearby.loss().0 - remoteness * self.regional_loss.0);
        (loss, combined([narrowed, Db(remoteness * self.regional_doubt.0)]))
    }
}
