//! What the map shows.

use crate::choice::choice;
use crate::plan::NodeId;
use crate::study::coverage::Layer;

choice! {
    /// The result that gives nodes their colour.
    pub enum NodeColour {
        Delivery = ("delivery", "Delivery"),
        Contention = ("contention", "Contention"),
        Duty = ("duty", "Duty"),
    }
}

choice! {
    /// Which links the map draws.
    pub enum LinksShown {
        Strongest = ("strongest", "Strongest"),
        All = ("all", "All"),
        Selected = ("selected", "Of the selection"),
    }
}

/// The repeaters that a signal layer shows.
#[derive(Clone, Debug, PartialEq)]
pub enum ServerFilter {
    All,
    Selection,
    Existing,
    Planned,
    Region(String),
}

/// The coverage layer on the map, and how nodes and links are drawn over it.
#[derive(Clone, Debug, PartialEq)]
pub struct Layers {
    pub layer: Option<Layer>,
    pub shown: ServerFilter,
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
            shown: ServerFilter::All,
            sender: None,
            opacity: 0.55,
            shows_change: false,
            node_colour: NodeColour::Delivery,
            links: LinksShown::Strongest,
        }
    }
}
