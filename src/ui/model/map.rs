//! The tools of the map, the card over its foot, and the places that it shows.

use crate::choice::choice;
use crate::geo::{Area, LatLon};
use crate::plan::NodeId;
use crate::units::Metres;

/// The ground shown round a single point.
const POINT_MARGIN: Metres = Metres::from_km(12.0);
/// The ground shown round several points.
const MIN_MARGIN: Metres = Metres(500.0);

choice! {
    /// What a click or a drag on the map does.
    pub enum Tool {
        Select = ("select", "Select"),
        Repeater = ("repeater", "Add repeater"),
        Companion = ("companion", "Add companion"),
        Path = ("path", "Path"),
        Handheld = ("handheld", "Handheld"),
        Region = ("region", "Draw region"),
        Outline = ("outline", "Draw area"),
    }
}

choice! {
    /// What the card over the foot of the map shows.
    pub enum DockTab {
        Nodes = ("nodes", "Node table"),
        Losses = ("losses", "Losses and latency"),
        Profile = ("profile", "Path profile"),
        Traffic = ("traffic", "Groups and events"),
        Answer = ("answer", "The answer's tables"),
    }
}

/// A point of a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathPoint {
    Node(NodeId),
    Point(LatLon),
}

/// The area that the map should show for these positions.
pub fn area_around(positions: impl IntoIterator<Item = LatLon>) -> Option<Area> {
    let area = Area::around(positions)?;
    let is_point = area.north == area.south && area.east == area.west;
    Some(area.grown(if is_point { POINT_MARGIN } else { MIN_MARGIN }))
}

/// The centre and the zoom of the map.
pub type Pose = (LatLon, f64);
