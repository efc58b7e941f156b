//! The figure that a search is to improve.

use crate::choice::choice;
use crate::study::stats::Estimate;
use crate::study::trials::compare::CompareReport;

choice! {
    /// What a search is to improve. No aim may cost delivery.
    pub enum Aim {
        Delivery = ("delivery", "More messages delivered"),
        Confirmations = ("confirmations", "More direct messages confirmed"),
        Airtime = ("airtime", "Less airtime"),
    }
}

impl Aim {
    /// What a point of it is worth in points of delivery.
    pub(crate) fn worth(self) -> f64 {
        match self {
            Self::Delivery => 1.0,
            Self::Confirmations => 0.5,
            Self::Airtime => 0.1,
        }
    }

    /// As a share of the messages, or for airtime as the share of it that is saved.
    pub(crate) fn gain(self, effect: &CompareReport) -> Option<Estimate> {
        match self {
            Self::Delivery => effect.delivery_difference,
            Self::Confirmations => effect.confirmed.map(|change| change.gain),
            Self::Airtime => effect.airtime_share().map(|change| change.times(-1.0)),
        }
    }

    /// The gain, in the units of delivery.
    pub(crate) fn benefit(self, effect: &CompareReport) -> Option<Estimate> {
        self.gain(effect).map(|gain| gain.times(self.worth()))
    }
}
