//! The link budget of one direction, line by line.

use serde::Serialize;

use super::Station;
use super::odds::{Doubts, chance};
use crate::choice::choice;
use crate::keyed::{Key, Purpose};
use crate::plan::{Links, NodeId};
use crate::units::{Db, Dbm};

/// A link is good from this chance up, and unlikely below the other.
pub const GOOD_CHANCE: f64 = 0.9;
pub const EVEN_CHANCE: f64 = 0.5;

/// A link budget lists the powers, gains and losses from one sender to one listener.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Budget {
    pub tx_power_dbm: Dbm,
    pub tx_cable_db: Db,
    pub tx_gain_dbi: Db,
    /// With the surroundings of both ends, and their site losses.
    pub path_loss_db: Db,
    /// How far that may be off, as a standard deviation.
    pub doubt_db: Db,
    pub shadowing_db: Db,
    pub rx_gain_dbi: Db,
    pub rx_cable_db: Db,
    pub noise_dbm: Dbm,
    pub snr_floor_db: Db,
    pub fade_allowance_db: Db,
    pub compatible: bool,
}

choice! {
    /// A verdict grades a link by its chance of working.
    pub enum Verdict {
        Incompatible = ("incompatible", "Radios differ"),
        Blocked = ("blocked", "Unlikely"),
        Marginal = ("marginal", "Uncertain"),
        Good = ("good", "Good"),
    }
}

impl Verdict {
    /// A good link also has the fade allowance to spare.
    pub fn of(chance: f64, margin: Db) -> Self {
        match chance {
            GOOD_CHANCE.. if margin.0 > 0.0 => Self::Good,
            EVEN_CHANCE.. => Self::Marginal,
            _ => Self::Blocked,
        }
    }
}

impl Budget {
    pub fn new(sender: &Station, listener: &Station, path_loss: Db, links: &Links) -> Self {
        Self {
            tx_power_dbm: sender.tx_power,
            tx_cable_db: sender.cable_loss,
            tx_gain_dbi: sender.gain_towards(listener),
            path_loss_db: path_loss + sender.site_loss + listener.site_loss,
            doubt_db: Doubts::of(links).between([sender.doubt, listener.doubt]),
            shadowing_db: Db(0.0),
            rx_gain_dbi: listener.gain_towards(sender),
            rx_cable_db: listener.cable_loss,
            noise_dbm: listener.noise,
            snr_floor_db: listener.modem.snr_floor(),
            fade_allowance_db: links.fade_allowance_db,
            compatible: listener.modem.can_decode(&sender.modem),
        }
    }

    /// Of a path's two directions. Their errors are the same, so its chance is that of both.
    pub(crate) fn weaker([there, back]: [Self; 2]) -> Self {
        if back.over_floor() < there.over_floor() { back } else { there }
    }

    pub fn received(&self) -> Dbm {
        let radiated = self.tx_power_dbm - self.tx_cable_db + self.tx_gain_dbi;
        let on_the_way = self.path_loss_db + self.shadowing_db;
        radiated - on_the_way + self.rx_gain_dbi - self.rx_cable_db
    }

    pub fn snr(&self) -> Db {
        self.received() - self.noise_dbm
    }

    pub fn over_floor(&self) -> Db {
        self.snr() - self.snr_floor_db
    }

    pub fn margin(&self) -> Db {
        self.over_floor() - self.fade_allowance_db
    }

    /// That most frames get through, when nothing else is on air.
    pub fn chance(&self) -> f64 {
        if self.compatible { chance(self.over_floor(), self.doubt_db) } else { 0.0 }
    }

    pub fn verdict(&self) -> Verdict {
        if self.compatible { Verdict::of(self.chance(), self.margin()) } else { Verdict::Incompatible }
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
        for (key, text) in settings {
            plan.set(&format!("repeater.{key}"), text).unwrap();
        }
        Station::in_cover(&plan, &plan.default_settings(Role::Repeater), None, true)
    }

    #[test]
    fn gain_over_a_dipole_is_converted() {
        let mut plan = Plan::default();
        plan.set("repeater.gain_dbi", "3 dBd").unwrap();
        plan.set("repeater.cable_loss_db", "1").unwrap();
        let eirp = plan.default_settings(Role::Repeater).eirp();
        assert!((eirp.0 - 26.15).abs() < 1e-9);
    }

    #[test]
    fn each_direction_has_its_own_budget() {
        let loud_and_deaf =
            station(&[("tx_power_dbm", "30"), ("gain_dbi", "6"), ("cable_loss_db", "2"), ("noise_floor_dbm", "-100")]);
        let quiet =
            station(&[("tx_power_dbm", "14"), ("gain_dbi", "0"), ("cable_loss_db", "0"), ("noise_floor_dbm", "-120")]);
        let out = Budget::new(&loud_and_deaf, &quiet, Db(135.0), &Links::default());
        let back = Budget::new(&quiet, &loud_and_deaf, Db(135.0), &Links::default());
        assert_eq!((out.received(), out.margin(), out.verdict()), (Dbm(-101.0), Db(19.0), Verdict::Good));
        assert_eq!((back.received(), back.margin(), back.verdict()), (Dbm(-117.0), Db(-17.0), Verdict::Blocked));
    }
}
