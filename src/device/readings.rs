//! What a repeater reports of itself, whether by air or on its console.

use serde::{Deserialize, Serialize};

use crate::meshcore::{PublicKey, region};

/// A reply holds about 160 bytes, and names that do not fit are left out. From this length on, one may be missing.
const MAX_SURE_REGION_LIST_BYTES: usize = 120;

/// A repeater's noise floor and its counters, which run from its last restart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub battery_mv: u16,
    pub noise_floor_dbm: i16,
    pub packets_received: u32,
    pub packets_sent: u32,
    pub transmit_s: u32,
    /// Older firmware does not count it.
    pub receive_s: Option<u32>,
    pub uptime_s: u32,
}

/// A repeater that another has heard directly, with the single latest reading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Neighbour {
    pub key: PublicKey,
    pub seconds_ago: u32,
    pub snr_db: f64,
}

/// The floods that a repeater relays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegionList {
    pub relays_unscoped: bool,
    pub regions: Vec<String>,
    /// False if the reply was so long that names may have been left out.
    pub is_complete: bool,
}

impl Neighbour {
    /// From `KEYPREFIX:seconds ago:SNR x 4`, as the console lists it.
    pub(crate) fn from_line(line: &str) -> Option<Self> {
        let [prefix, age, quarters] = line.trim().split(':').collect::<Vec<_>>()[..] else { return None };
        Some(Self {
            key: PublicKey::try_from(prefix.to_owned()).ok()?,
            seconds_ago: age.parse().ok()?,
            snr_db: f64::from(quarters.parse::<i8>().ok()?) / 4.0,
        })
    }
}

impl RegionList {
    /// From names with commas between. `None` if it is anything else, such as an error.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let is_complete = text.len() < MAX_SURE_REGION_LIST_BYTES;
        let mut list = Self { relays_unscoped: false, regions: Vec::new(), is_complete };
        for name in text.split(',').filter(|name| !name.is_empty() && *name != "-none-") {
            match name {
                "*" => list.relays_unscoped = true,
                // The firmware never matches a private region.
                _ if name.starts_with('$') => {}
                _ => list.regions.push(region::canonical_name(name).ok()?),
            }
        }
        Some(list)
    }
}
