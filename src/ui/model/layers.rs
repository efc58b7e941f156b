//! What the map shows.

use std::fmt;

use crate::choice::choice;
use crate::plan::NodeId;
use crate::render::USUAL_OPACITY;
use crate::study::coverage::Layer;
use crate::units::Metres;

/// The layer that a plan opens with.
pub const DEFAULT_LAYER: Layer = Layer::Chance;
/// How far a repeater goes to find higher ground.
pub const HIGH_GROUND_RADIUS: Metres = Metres(500.0);

choice! {
    /// The result that gives nodes their colour.
    pub enum NodeColour {
        Plain = ("plain", "Plain"),
        Delivery = ("delivery", "Delivery"),
        Contention = ("contention", "Contention"),
        Duty = ("duty", "Time on air"),
    }
}

choice! {
    /// Which links the map draws.
    pub enum LinksShown {
        Best = ("best", "A node's best"),
        OfNode = ("of-node", "All of a node's"),
        Backbone = ("backbone", "Backbone"),
        All = ("all", "All links"),
    }
}

impl LinksShown {
    /// Whether the pointed or selected node has every link drawn, and not only its best.
    pub fn shows_all_of_a_node(self) -> bool {
        matches!(self, Self::OfNode | Self::All)
    }

    /// Whether there are lines with no node pointed at or selected.
    pub fn shows_the_mesh(self) -> bool {
        matches!(self, Self::Backbone | Self::All)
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

impl fmt::Display for ServerFilter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => write!(formatter, "All repeaters"),
            Self::Selection => write!(formatter, "The selection"),
            Self::Existing => write!(formatter, "Existing sites"),
            Self::Planned => write!(formatter, "Planned sites"),
            Self::Region(region) => write!(formatter, "Region {region}"),
        }
    }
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
    pub shows_contours: bool,
    pub shows_drive_tests: bool,
    /// Whether a new repeater goes to the highest ground near the click.
    pub seeks_high_ground: bool,
}

impl Layers {
    /// The one node whose messages the layer counts, if it does not count everyone's.
    pub fn sender_shown(&self) -> Option<NodeId> {
        self.sender.filter(|_| self.layer == Some(Layer::Delivery))
    }
}

impl Default for Layers {
    fn default() -> Self {
        Self {
            layer: Some(DEFAULT_LAYER),
            shown: ServerFilter::All,
            sender: None,
            opacity: USUAL_OPACITY,
            shows_change: false,
            node_colour: NodeColour::Plain,
            links: LinksShown::Best,
            shows_contours: true,
            shows_drive_tests: true,
            seeks_high_ground: false,
        }
    }
}
