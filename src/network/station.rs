//! What a node is to radio waves.

use super::LocalCorrection;
use super::odds::site_doubt;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::plan::{Nearby, Node, NodeKey, NodeSettings, Plan};
use crate::propagation::{End, Surroundings, Terminal};
use crate::radio::{Antenna, Modem};
use crate::terrain::{Cover, Terrain};
use crate::units::{Db, Dbm, Metres};

/// A station is the part of a node that matters to propagation. While it stays the same, so do the node's paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Station {
    pub position: Option<LatLon>,
    pub height: Metres,
    pub modem: Modem,
    pub tx_power: Dbm,
    pub cable_loss: Db,
    pub antenna: Antenna,
    pub surroundings: Surroundings,
    /// On all its paths, beyond what the model predicts.
    pub site_loss: Db,
    /// The standard deviation of the error that all its paths share.
    pub doubt: Db,
    pub noise: Dbm,
}

impl Station {
    /// One that is built just as `settings` say.
    pub fn new(plan: &Plan, terrain: &Terrain, settings: &NodeSettings, position: Option<LatLon>) -> Self {
        Self::on_ground(plan, terrain, settings, position, true)
    }

    /// Nobody knows the mast of a node that stands already, until it is entered.
    pub fn of_node(plan: &Plan, terrain: &Terrain, node: &Node, settings: &NodeSettings) -> Self {
        let is_height_known = plan.has_entered(node, NodeKey::Height) || node.planned || node.role == Role::Companion;
        Self::on_ground(plan, terrain, settings, node.position, is_height_known)
    }

    fn on_ground(
        plan: &Plan,
        terrain: &Terrain,
        settings: &NodeSettings,
        position: Option<LatLon>,
        is_height_known: bool,
    ) -> Self {
        let cover = position.and_then(|position| terrain.cover().at(position));
        let station = Self { position, ..Self::in_cover(plan, settings, cover, is_height_known) };
        let Some(position) = position.filter(|_| settings.site_loss_db.is_none()) else { return station };
        let nearby = plan.local_errors.at(position);
        if nearby == Nearby::default() {
            return station;
        }
        let (loss, doubt) = LocalCorrection::to(plan, &station).apply(nearby, station.doubt);
        Self { site_loss: loss, doubt, ..station }
    }

    /// One that has no position, amid this land cover.
    pub(crate) fn in_cover(plan: &Plan, settings: &NodeSettings, cover: Option<Cover>, is_height_known: bool) -> Self {
        let end = End { height: settings.height_m, surroundings: Surroundings::new(settings.clutter, cover) };
        let estimate = || site_doubt(&plan.links, end, settings.frequency_mhz, is_height_known);
        Self {
            position: None,
            height: end.height,
            modem: settings.modem(),
            tx_power: settings.tx_power_dbm,
            cable_loss: settings.cable_loss_db,
            antenna: settings.pattern(),
            surroundings: end.surroundings,
            site_loss: settings.site_loss_db.unwrap_or_default(),
            doubt: if plan.links.model().needs_terrain() {
                settings.site_doubt_db.unwrap_or_else(estimate)
            } else {
                Db(0.0)
            },
            noise: settings.noise(),
        }
    }

    pub fn end(&self) -> End {
        End { height: self.height, surroundings: self.surroundings }
    }

    /// `None` if it is unplaced.
    pub fn terminal(&self, terrain: &Terrain) -> Option<Terminal> {
        Some(Terminal::new(terrain, self.position?, self.end()))
    }

    /// The peak gain if either is unplaced.
    pub(super) fn gain_towards(&self, other: &Self) -> Db {
        match (self.position, other.position) {
            (Some(here), Some(there)) => self.antenna.gain_towards(|| here.bearing_to(there)),
            _ => self.antenna.peak_gain(),
        }
    }

    /// The frequency at which the path between two stations is worked out, for both directions.
    pub(crate) fn path_frequency_mhz(&self, other: &Self) -> f64 {
        self.modem.frequency_mhz.midpoint(other.modem.frequency_mhz)
    }
}
