//! Fitted values, which lie under what the user has entered.

use std::sync::Arc;

use super::{Links, LocalErrors, NodeId, NodeKey, Overrides, Plan};
use crate::geo::LatLon;
use crate::units::Db;

/// The values that calibration fitted to the readings, ready to be put into a plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    pub excess_loss: Db,
    /// These three go into the plan's [`Links`].
    pub surroundings: f64,
    pub scatter: f64,
    pub shared_doubt: Db,
    pub local_errors: Arc<LocalErrors>,
    pub nodes: Vec<NodeFit>,
}

/// The settings and the position that calibration fitted for one node.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeFit {
    pub id: NodeId,
    pub settings: Overrides<NodeKey>,
    pub position: Option<LatLon>,
}

impl Links {
    fn uncalibrated(&self) -> Self {
        let Self { fitted_excess_db, fitted_surroundings, fitted_scatter, fitted_shared_doubt_db, .. } =
            Self::default();
        Self { fitted_excess_db, fitted_surroundings, fitted_scatter, fitted_shared_doubt_db, ..self.clone() }
    }
}

impl Plan {
    pub(crate) fn is_calibrated(&self) -> bool {
        self.links != self.links.uncalibrated()
            || !self.local_errors.is_empty()
            || self.nodes.iter().any(|node| !node.fitted.is_empty() || node.fitted_position.is_some())
    }

    pub fn forget_calibration(&mut self) {
        self.links = self.links.uncalibrated();
        self.local_errors = Arc::default();
        let fitted = self.nodes.iter_mut().filter(|node| !node.fitted.is_empty() || node.fitted_position.is_some());
        for node in fitted.map(Arc::make_mut) {
            node.position = node.unconfirmed_position().or(node.position);
            node.fitted = Overrides::default();
            node.fitted_position = None;
        }
    }

    /// In place of any earlier one. A node that someone has placed stays where it is.
    pub fn calibrate(&mut self, calibration: &Calibration) {
        self.forget_calibration();
        self.links.fitted_excess_db = calibration.excess_loss;
        self.links.fitted_surroundings = calibration.surroundings;
        self.links.fitted_scatter = calibration.scatter;
        self.links.fitted_shared_doubt_db = calibration.shared_doubt;
        self.local_errors = Arc::clone(&calibration.local_errors);
        for fit in &calibration.nodes {
            self.change_node(fit.id, |node| {
                node.fitted = fit.settings.clone();
                node.fitted_position = node.unconfirmed_position().and(fit.position);
                node.position = node.fitted_position.or(node.position);
            });
        }
    }
}
