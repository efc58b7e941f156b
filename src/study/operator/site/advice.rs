//! Which mast and which device a repeater at one spot should have.
//!
//! Both come from trying each in turn on the spot's own paths. A mast always gains something, so the advice is the
//! lowest that gets most of what the tallest does. More power makes a repeater louder and no better at hearing, so it
//! is advised only where the way out is the weak one.

use rayon::prelude::*;
use serde::Serialize;

use super::neighbours::Neighbours;
use super::search::Spot;
use crate::choice::Choice;
use crate::error::Result;
use crate::plan::NodeSettings;
use crate::radio::{Band, Board, DEVICES};
use crate::study::operator::path::MAX_MAST_M;
use crate::study::wording::figures::{chance, hundredths};
use crate::units::{Dbm, Metres, Units};

const LOWEST_MAST_M: u32 = 3;
/// About what a roof and a pole give. A mast limit takes its place.
const TALLEST_MAST_M: u32 = 20;
/// Of the chance that the tallest mast gains over the lowest.
const MOST_OF_THE_CHANCE: f64 = 0.8;
/// Of the land that the tallest mast serves.
const MOST_OF_THE_LAND: f64 = 2.0 / 3.0;
/// A smaller gain in the chance to join is not worth a climb or a purchase.
const CLEAR_CHANCE: f64 = 0.05;
/// Nor is a smaller share of more land.
const CLEAR_LAND: f64 = 0.15;
/// Of two devices whose chances are this close, the weaker is advised.
const SAME_CHANCE: f64 = 0.01;

/// What a repeater does on one mast.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct OnMast {
    pub height_m: Metres,
    /// To reach the mesh both ways; `None` if the plan has no nodes.
    pub chance: Option<f64>,
    pub covers_km2: f64,
}

/// The mast that is advised, between the one that was asked about and the tallest that was tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MastAdvice {
    pub given: OnMast,
    pub advised: OnMast,
    pub tallest: OnMast,
}

/// Whether another device would help.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "advice", rename_all = "snake_case")]
pub enum DeviceAdvice {
    /// The device that was asked about is over the band's limit.
    OverTheLimit {
        excess_db: f64,
    },
    Keep,
    /// More power would help, and is not allowed.
    LimitReached,
    /// More power would help, and no limit is known for this place and frequency.
    LimitUnknown,
    Stronger {
        board: Board,
        power_dbm: Dbm,
        chance: f64,
    },
}

impl OnMast {
    fn is_clearly_better_than(&self, other: &Self) -> bool {
        self.chance_gain_over(other) >= CLEAR_CHANCE || self.covers_km2 > other.covers_km2 * (1.0 + CLEAR_LAND)
    }

    fn chance_gain_over(&self, other: &Self) -> f64 {
        self.chance.zip(other.chance).map_or(0.0, |(own, other)| own - other)
    }

    /// "a chance of 91% and 21 km²".
    fn describe(&self, units: Units) -> String {
        let area = units.area(self.covers_km2);
        self.chance.map_or_else(|| area.clone(), |odds| format!("a chance of {} and {area}", chance(odds)))
    }
}

impl MastAdvice {
    /// `covers` gives the km² that a site serves.
    pub(super) fn find(
        neighbours: &Neighbours<'_>,
        given: &Spot,
        covers: impl Fn(&Spot) -> Result<f64> + Sync,
    ) -> Result<Self> {
        let search = neighbours.search;
        let on = |spot: &Spot| -> Result<OnMast> {
            let chance = (!neighbours.is_empty()).then(|| neighbours.chance_from(spot));
            Ok(OnMast { height_m: spot.station.height, chance, covers_km2: hundredths(covers(spot)?) })
        };
        let top = search.rules.mast_limit.map_or(TALLEST_MAST_M, |limit| (limit.0 as u32).clamp(1, MAX_MAST_M));
        let masts = (LOWEST_MAST_M.min(top)..=top)
            .into_par_iter()
            .map(|height| on(&search.spot(given.position(), Some(Metres(height.into())))))
            .collect::<Result<Vec<_>>>()?;
        let tallest = masts[masts.len() - 1];
        let may_forgo = (1.0 - MOST_OF_THE_CHANCE) * tallest.chance_gain_over(&masts[0]);
        let gets_most = |mast: &&OnMast| {
            tallest.chance_gain_over(mast) <= may_forgo.max(CLEAR_CHANCE)
                && mast.covers_km2 >= MOST_OF_THE_LAND * tallest.covers_km2
        };
        let advised = masts.iter().find(gets_most).copied().unwrap_or(tallest);
        Ok(Self { given: on(given)?, advised, tallest })
    }

    /// The height to try: one that does clearly better, or a lower one that gets most of the gain.
    pub fn change(&self) -> Option<Metres> {
        let Self { given, advised, .. } = self;
        (advised.height_m < given.height_m || advised.is_clearly_better_than(given)).then_some(advised.height_m)
    }

    /// What to do, in a few words.
    pub fn title(&self, units: Units) -> String {
        let given = units.mast(self.given.height_m);
        match self.change() {
            Some(height) if height > self.given.height_m => format!("Raise the antenna to {}", units.length(height)),
            Some(height) => format!("{given} is enough, and {} gets most of it", units.length(height)),
            None => format!("{given} is high enough"),
        }
    }

    /// The figures behind that.
    pub fn reason(&self, units: Units) -> String {
        let Self { given, advised, tallest } = self;
        let on = |mast: &OnMast| format!("{} gives {}", units.length(mast.height_m), mast.describe(units));
        match self.change() {
            Some(_) => format!("{}, against {} now.", on(advised), given.describe(units)),
            None => format!("The tallest that was tried, {}.", on(tallest).replacen(" gives", ", gives", 1)),
        }
    }
}

impl DeviceAdvice {
    /// On the mast that was asked about. `None` if there is nobody to link with.
    pub(super) fn find(neighbours: &Neighbours<'_>, given: &Spot) -> Option<Self> {
        let search = neighbours.search;
        let position = given.position();
        let band = Band::at(Some(position), search.settings.frequency_mhz);
        let excess =
            |settings: &NodeSettings| band?.excess_power(&settings.modem(), settings.eirp(), settings.gain_dbi);
        if let Some(excess) = excess(&search.settings) {
            return Some(Self::OverTheLimit { excess_db: hundredths(excess.0) });
        }
        if neighbours.is_empty() {
            return None;
        }
        let before = neighbours.chance_from(given);
        let mut helpful = Vec::new();
        let mut is_held_back = false;
        for device in DEVICES.iter().filter(|device| device.planned_power > search.settings.tx_power_dbm) {
            let settings = NodeSettings {
                tx_power_dbm: device.planned_power,
                height_m: given.station.height,
                ..search.settings.clone()
            };
            let chance = neighbours.chance_from(&Spot::new(search.network, &settings, position));
            if chance - before < CLEAR_CHANCE {
                continue;
            } else if band.is_none() {
                return Some(Self::LimitUnknown);
            } else if excess(&settings).is_some() {
                is_held_back = true;
            } else {
                helpful.push((device, chance));
            }
        }
        let best = helpful.iter().map(|&(_, chance)| chance).fold(0.0, f64::max);
        let good_enough = helpful.into_iter().filter(|&(_, chance)| chance >= best - SAME_CHANCE);
        Some(match good_enough.min_by(|a, b| a.0.planned_power.0.total_cmp(&b.0.planned_power.0)) {
            Some((device, chance)) => Self::Stronger { board: device.board, power_dbm: device.planned_power, chance },
            None if is_held_back => Self::LimitReached,
            None => Self::Keep,
        })
    }

    pub fn title(&self) -> String {
        match self {
            Self::OverTheLimit { .. } => "Turn the power down".into(),
            Self::Stronger { board, .. } => format!("A {} would help", board.label()),
            Self::Keep | Self::LimitReached | Self::LimitUnknown => "Keep this device".into(),
        }
    }

    pub fn reason(&self) -> String {
        match self {
            Self::OverTheLimit { excess_db } => format!("It is {excess_db:.1} dB over the legal limit here."),
            Self::Keep => "More power would not clearly raise its chance to join both ways.".into(),
            Self::LimitReached => "The stronger ones that would help are over the legal limit here.".into(),
            Self::LimitUnknown => "More power would help, but the legal limit here is not known.".into(),
            Self::Stronger { power_dbm, chance: odds, .. } => {
                format!("At {} dBm, which is within the limit here, the chance is {}.", power_dbm.0, chance(*odds))
            }
        }
    }
}
