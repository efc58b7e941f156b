//! Fitted values, which lie under what the user has entered.

use std::sync::Arc;

use super::{NodeId, NodeKey, Overrides, Plan};
use crate::geo::LatLon;
use crate::units::Db;

#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    pub excess_loss: Db,
    pub nodes: Vec<NodeFit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeFit {
    pub id: NodeId,
    pub settings: Overrides<NodeKey>,
    pub position: Option<LatLon>,
}

impl Plan {
    pub fn is_calibrated(&self) -> bool {
        self.links.fitted_excess_db != Db(0.0)
            || self.nodes.iter().any(|node| !node.fitted.is_empty() || node.fitted_position.is_some())
    }

    pub fn forget_calibration(&mut self) {
        self.links.fitted_excess_db = Db(0.0);
        for node in self
            .nodes
            .iter_mut()
            .filter(|node| !node.fitted.is_empty() || node.fitted_position.is_some())
            .map(Arc::make_mut)
        {
            node.position = node.unconfirmed_position().or(node.position);
            (node.fitted, node.fitted_position) = Default::default();
        }
    }

    /// In place of any earlier one. A node that someone has placed stays where it is.
    pub fn calibrate(&mut self, calibration: &Calibration) {
        self.forget_calibration();
        self.links.fitted_excess_db = calibration.excess_loss;
        for fit in &calibration.nodes {
            self.change_node(fit.id, |node| {
                (node.fitted, node.fitted_position) =
                    (fit.settings.clone(), node.unconfirmed_position().and(fit.position));
                node.position = node.fitted_position.or(node.position);
            });
        }
    }
}
