//! Answers arranged for drawing, so that the window's thread need not do it.

use std::sync::Arc;

use crate::network::Network;
use crate::render::Legend;
use crate::study::coverage::{Areas, LayerMap};
use crate::study::graph::neighbours::{LinkLine, link_lines};
use crate::study::operator::findings::{Finding, findings};

/// A network's links as lines, with its findings.
pub struct LinksView {
    pub network: Arc<Network>,
    pub lines: Vec<LinkLine>,
    pub findings: Vec<Finding>,
}

impl LinksView {
    pub fn new(network: Arc<Network>) -> Self {
        Self { lines: link_lines(&network), findings: findings(&network), network }
    }
}

/// A coverage layer with its legend and its areas.
pub struct LayerView {
    pub map: LayerMap,
    pub legend: Legend,
    pub areas: Areas,
    pub caution: Option<&'static str>,
    /// Whether a sharper one is on its way.
    pub is_rough: bool,
}
