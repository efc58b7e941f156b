//! Where should the next repeater go?
//!
//! Four questions share one set of [`Rules`] and one kind of answer, a [`SiteReport`] of ranked
//! alternatives: [`spot`] judges a place that someone has in mind, [`connect`] joins two nodes,
//! [`cover`] serves an area or a list of places, and [`best`] maps what one more repeater would add.
//! Each searches on signal strength alone, and then tries its alternatives under the plan's traffic.

mod advice;
mod arguments;
mod best;
mod choices;
mod choose;
mod connect;
mod cover;
mod demand;
mod draft;
mod land;
mod neighbours;
mod reach_chance;
mod report;
mod routes;
mod search;
mod simulate;
mod spot;
mod spot_report;
mod study;

use std::sync::Arc;

pub use advice::{DeviceAdvice, MastAdvice};
pub use best::Goal;
pub(crate) use choices::SiteChoices;
pub(crate) use cover::MAX_SITES;
pub use cover::Wanted;
pub use demand::Target;
pub use report::SiteReport;
pub(crate) use report::{Alternative, Heat};
pub(crate) use spot::{DEFAULT_WALK, MAX_WALK, way_between};
pub(crate) use spot_report::{Reached, SpotReport};

pub(crate) use self::study::{SiteStudy, SiteTab};
use super::site::search::SiteSearch;
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::geo::{Area, LatLon, Outline, Place};
use crate::network::Network;
use crate::plan::{NodeId, NodeKey, Overrides, Value};
use crate::propagation::Clutter;
use crate::radio::Board;
use crate::study::interface::StudyContext;
use crate::terrain::TileSet;
use crate::units::{Db, Metres};

/// All the ground is fetched between the area and any node this near it.
const NEIGHBOUR_RANGE: Metres = Metres::from_km(60.0);
/// The largest area or connection that one search takes, from corner to corner.
const MAX_DIAGONAL: Metres = Metres::from_km(400.0);

pub(crate) const MAX_MARGIN: Db = Db(60.0);

/// The rules say what a new site is, and where one may stand.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// Its device, mast and surroundings, where they differ from the plan's repeaters.
    pub settings: Overrides<NodeKey>,
    pub mast_limit: Option<Metres>,
    /// Without a list, any dry land will do.
    pub permitted: Option<Arc<[Place]>>,
    pub no_go: Vec<Arc<Outline>>,
    /// What every new hop needs in both directions, on top of the fade allowance.
    pub margin: Db,
}

/// For the window's controls, whose values are in range.
impl Rules {
    pub(crate) fn board(&self) -> Board {
        match self.settings.get(NodeKey::Board) {
            Some(&Value::Choice(board)) => Board::ALL[board],
            _ => Board::Unknown,
        }
    }

    /// An unknown board is that of the plan's repeaters.
    pub(crate) fn use_board(&mut self, board: Board) {
        self.choose(NodeKey::Board, (board != Board::Unknown).then(|| Value::Choice(board.index())));
    }

    pub(crate) fn use_surroundings(&mut self, kind: Clutter) {
        self.choose(NodeKey::Clutter, (kind != Clutter::Auto).then(|| Value::Choice(kind.index())));
    }

    pub(crate) fn use_mast(&mut self, height: Metres) {
        self.choose(NodeKey::Height, Some(Value::Number(height.0)));
    }

    fn choose(&mut self, key: NodeKey, value: Option<Value>) {
        self.settings.clear(key);
        if let Some(value) = value {
            self.settings.set(key, value).expect("the value is in the setting's range");
        }
    }
}

/// One of the four siting questions, with its parameters.
#[derive(Clone, Debug, PartialEq)]
pub enum Siting {
    Spot {
        position: LatLon,
        walk: Metres,
    },
    /// Without ends, the two largest islands.
    Connect {
        ends: Option<[NodeId; 2]>,
        needs_two_routes: bool,
    },
    Cover {
        target: Target,
        wanted: Wanted,
    },
    /// Without an outline, the ground round the plan's nodes.
    Best {
        within: Option<Arc<Outline>>,
        goal: Goal,
    },
}

impl Siting {
    /// The ground where it looks for sites and for land to serve, and between that and the plan's nodes.
    pub(crate) fn terrain_needed(&self, network: &Network, rules: &Rules) -> Result<TileSet> {
        let area = match self {
            Self::Spot { position, walk } => spot::area(*position, *walk),
            Self::Connect { ends, .. } => connect::area(network, connect::ends(network, *ends)?),
            Self::Cover { target, .. } => cover::area(target),
            Self::Best { within, .. } => best::area(&network.plan, within.as_deref()).map(best::surroundings),
        }?;
        let plan = &network.plan;
        let listed = rules.permitted.iter().flat_map(|sites| sites.iter().map(|site| site.position));
        if !plan.links.needs_terrain() {
            return Ok(TileSet::default());
        }
        let mut tiles = TileSet::toward(&area, plan.positions().chain(listed), NEIGHBOUR_RANGE)?;
        tiles.add(&TileSet::between(plan.positions().chain([area.centre()]), plan.links.max_range()));
        Ok(tiles)
    }

    pub fn answer(&self, network: &Arc<Network>, rules: &Rules, context: &StudyContext<'_>) -> Result<SiteReport> {
        let search = SiteSearch::new(network, rules, context)?;
        match self {
            Self::Spot { position, walk } => spot::spot(&search, *position, *walk),
            Self::Connect { ends, needs_two_routes } => {
                connect::connect(&search, connect::ends(network, *ends)?, *needs_two_routes)
            }
            Self::Cover { target, wanted } => cover::cover(&search, target, *wanted),
            Self::Best { within, goal } => best::best(&search, within.as_ref(), *goal),
        }
    }
}

fn diagonal(area: &Area) -> Metres {
    area.north_west().distance_to(area.south_east())
}

fn within_limit(area: Area) -> Result<Area> {
    if diagonal(&area) > MAX_DIAGONAL || area.east - area.west > 90.0 {
        return Err(Error::BadInput(format!(
            "that spans more than {:.0} km, the limit of one search; take it in parts",
            MAX_DIAGONAL.km()
        )));
    }
    Ok(area)
}
