//! What the map shows, and the layer that this asks of the live worker.

use std::sync::Arc;

use super::state::State;
use super::workers::LayerRequest;
use crate::choice::choice;
use crate::geo::Area;
use crate::plan::{NodeId, Plan};
use crate::study::coverage::{Layer, Servers};

choice! {
    pub enum NodeColour {
        Delivery = ("delivery", "Delivery"),
        Contention = ("contention", "Contention"),
        Duty = ("duty", "Duty"),
    }
}

choice! {
    pub enum LinksShown {
        Strongest = ("strongest", "Strongest"),
        All = ("all", "All"),
        Selected = ("selected", "Of the selection"),
    }
}

/// The repeaters that a signal layer shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    All,
    Selection,
    Existing,
    Planned,
    Region(String),
}

pub struct Layers {
    pub layer: Option<Layer>,
    pub shown: Shown,
    pub sender: Option<NodeId>,
    pub opacity: f32,
    pub shows_change: bool,
    pub node_colour: NodeColour,
    pub links: LinksShown,
}

impl Default for Layers {
    fn default() -> Self {
        Self {
            layer: Some(Layer::Delivery),
            shown: Shown::All,
            sender: None,
            opacity: 0.55,
            shows_change: false,
            node_colour: NodeColour::Delivery,
            links: LinksShown::Strongest,
        }
    }
}

impl State {
    /// Whether a trial or an answer draws lines in place of the links. The layer and most names then make way.
    pub(super) fn shows_own_lines(&self) -> bool {
        self.shown_playback().is_some()
            || self.sheet().is_some_and(|(sheet, _)| self.questions.is_open && !sheet.lines.is_empty())
    }

    pub(super) fn layer_request(&self) -> Option<LayerRequest> {
        let plan = self.plan();
        let layer = self.layers.layer?;
        let (view, [width, height]) = self.view?;
        let sites = plan.positions().chain(self.baseline.iter().flat_map(|baseline| baseline.positions()));
        // The edge follows whole degrees, so that dragging an outer node does not move every cell.
        let reach = Area::around(sites)?.grown(plan.links.max_range());
        let area = view.within(&Area {
            south: reach.south.floor(),
            west: reach.west.floor(),
            north: reach.north.ceil(),
            east: reach.east.ceil(),
        })?;
        let across = (area.east - area.west) / (view.east - view.west);
        let down = (area.north - area.south) / (view.north - view.south);
        let servers = match &self.layers.shown {
            _ if layer.needs_trials() => Servers::All,
            Shown::All => Servers::All,
            Shown::Selection => Servers::Only(self.selection.clone()),
            Shown::Existing => Servers::Existing,
            Shown::Planned => Servers::Planned,
            Shown::Region(name) => Servers::Region(name.clone()),
        };
        let width = width as f64 * across;
        let sender = self.layers.sender.filter(|_| layer == Layer::Delivery);
        Some(LayerRequest {
            layer,
            servers,
            sender,
            area,
            width: width as usize,
            pixels: (width * height as f64 * down) as usize,
        })
    }

    pub(super) fn compared_baseline(&self) -> Option<Arc<Plan>> {
        let layers = &self.layers;
        self.baseline.clone().filter(|_| layers.shows_change && layers.layer.is_some_and(Layer::is_amount))
    }
}
