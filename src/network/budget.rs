//! The link budget of one direction, line by line.

use serde::Serialize;

use crate::choice::choice;
use crate::geo::LatLon;
use crate::keyed::{Key, Purpose};
use crate::plan::{Links, NodeId, NodeSettings};
use crate::radio::{Antenna, Modem};
use crate::units::{Db, Dbm, Metres};

/// A link with less margin than this, on top of the fade allowance, is called marginal.
const COMFORTABLE_MARGIN: Db = Db(10.0);

/// What a node is to radio waves. While this stays the same, so do its paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Station {
    pub position: Option<LatLon>,
    pub height: Metres,
    pub modem: Modem,
    pub tx_power: Dbm,
    pub cable_loss: Db,
    pub antenna: Antenna,
    pub clutter_loss: Db,
    pub noise: Dbm,
}

impl Station {
    pub fn new(settings: &NodeSettings, position: Option<LatLon>) -> Self {
        Self {
            position,
            height: settings.height_m,
            modem: settings.modem(),
            tx_power: settings.tx_power_dbm,
            cable_loss: settings.cable_loss_db,
            antenna: settings.pattern(),
            clutter_loss: settings.clutter.loss(settings.height_m, settings.frequency_mhz),
            noise: settings.noise(),
        }
    }

    /// The peak gain if either is unplaced.
    fn gain_towards(&self, other: &Self) -> Db {
        match (self.position, other.position) {
            (Some(here), Some(there)) => self.antenna.gain_towards(|| here.bearing_to(there)),
            _ => self.antenna.peak_gain(),
        }
    }

    pub fn eirp(&self) -> Dbm {
        self.tx_power - self.cable_loss + self.antenna.peak_gain()
    }

    /// The frequency at which the path between two stations is worked out, for both directions.
    pub fn path_frequency_mhz(&self, other: &Self) -> f64 {
        self.modem.frequency_mhz.midpoint(other.modem.frequency_mhz)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Budget {
    pub tx_power_dbm: Dbm,
    pub tx_cable_db: Db,
    pub tx_gain_dbi: Db,
    pub tx_clutter_db: Db,
    pub path_loss_db: Db,
    pub shadowing_db: Db,
    pub rx_clutter_db: Db,
    pub rx_gain_dbi: Db,
    pub rx_cable_db: Db,
    pub noise_dbm: Dbm,
    pub snr_floor_db: Db,
    pub fade_allowance_db: Db,
    pub compatible: bool,
}

choice! {
    pub enum Verdict {
        Incompatible = ("incompatible", "Radios differ"),
        Blocked = ("blocked", "No link"),
        Marginal = ("marginal", "Marginal"),
        Good = ("good", "Good"),
    }
}

impl Verdict {
    pub fn of_margin(margin: Db) -> Self {
        match margin {
            _ if margin >= COMFORTABLE_MARGIN => Self::Good,
            Db(margin) if margin > 0.0 => Self::Marginal,
            _ => Self::Blocked,
        }
    }
}

impl Budget {
    pub fn new(sender: &Station, listener: &Station, path_loss: Db, fade_allowance: Db) -> Self {
        Self {
            tx_power_dbm: sender.tx_power,
            tx_cable_db: sender.cable_loss,
            tx_gain_dbi: sender.gain_towards(listener),
            tx_clutter_db: sender.clutter_loss,
            path_loss_db: path_loss,
            shadowing_db: Db(0.0),
            rx_clutter_db: listener.clutter_loss,
            rx_gain_dbi: listener.gain_towards(sender),
            rx_cable_db: listener.cable_loss,
            noise_dbm: listener.noise,
            snr_floor_db: listener.modem.snr_floor(),
            fade_allowance_db: fade_allowance,
            compatible: listener.modem.can_decode(&sender.modem),
        }
    }

    pub fn received(&self) -> Dbm {
        let radiated = self.tx_power_dbm - self.tx_cable_db + self.tx_gain_dbi;
        let on_the_way = self.tx_clutter_db + self.path_loss_db + self.shadowing_db + self.rx_clutter_db;
        radiated - on_the_way + self.rx_gain_dbi - self.rx_cable_db
    }

    pub fn snr(&self) -> Db {
        self.received() - self.noise_dbm
    }

    pub fn margin(&self) -> Db {
        self.snr() - self.snr_floor_db - self.fade_allowance_db
    }

    pub fn verdict(&self) -> Verdict {
        if self.compatible { Verdict::of_margin(self.margin()) } else { Verdict::Incompatible }
    }
}

/// The pair's own log-normal loss, the same in both directions and in every trial.
pub fn shadowing(links: &Links, [first, second]: [NodeId; 2]) -> Db {
    if links.shadowing_db.0 == 0.0 {
        return Db(0.0);
    }
    let pair = Key::fixed(Purpose::Shadowing)
        .with(links.shadowing_seed.into())
        .with(first.min(second).0.into())
        .with(first.max(second).0.into());
    Db(links.shadowing_db.0 * pair.standard_normal())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meshcore::Role;
    use crate::plan::Plan;

    fn station(settings: &[(&str, &str)]) -> Station {
        let mut plan = Plan::default();
        settings.iter().for_each(|(key, text)| plan.set(&format!("repeater.{key}"), text).unwrap());
        Station::new(&plan.default_settings(Role::Repeater), None)
    }

    #[test]
    fn gain_over_a_dipole_is_converted() {
        let eirp = station(&[("gain_dbi", "3 dBd"), ("cable_loss_db", "1")]).eirp();
        assert!((eirp.0 - 26.15).abs() < 1e-9);
    }

    #[test]
    fn each_direction_has_its_own_budget() {
        let loud_and_deaf =
            station(&[("tx_power_dbm", "30"), ("gain_dbi", "6"), ("cable_loss_db", "2"), ("noise_floor_dbm", "-100")]);
        let quiet =
            station(&[("tx_power_dbm", "14"), ("gain_dbi", "0"), ("cable_loss_db", "0"), ("noise_floor_dbm", "-120")]);
        let out = Budget::new(&loud_and_deaf, &quiet, Db(135.0), Db(10.0));
        let back = Budget::new(&quiet, &loud_and_deaf, Db(135.0), Db(10.0));
        assert_eq!((out.received(), out.margin(), out.verdict()), (Dbm(-101.0), Db(19.0), Verdict::Good));
        assert_eq!((back.received(), back.margin(), back.verdict()), (Dbm(-117.0), Db(-17.0), Verdict::Blocked));
    }
}
