//! Each node's radio, and how long its frames last.

use std::sync::Arc;

use super::participants::{Participant, Participants};
use super::protocols::setup;
use crate::keyed::Key;
use crate::meshcore::frame::MAX_FRAME_BYTES;
use crate::plan::Protocol;
use crate::radio::Modem;
use crate::units::Time;

/// This holds one node's random key and the timing of its frames.
#[derive(Clone)]
pub(super) struct Radio {
    pub key: Key,
    pub timing: Arc<Timing>,
}

/// This holds how long the parts of a frame last, for one modem and preamble length.
pub(super) struct Timing {
    pub modem: Modem,
    preamble_symbols: u16,
    pub symbol: Time,
    pub preamble: Time,
    /// By frame length.
    pub airtime: [Time; MAX_FRAME_BYTES + 1],
    pub airtime_ms: [u32; MAX_FRAME_BYTES + 1],
}

impl Timing {
    pub fn new(modem: Modem, preamble_symbols: u16) -> Self {
        let airtime = std::array::from_fn(|bytes| modem.airtime(preamble_symbols, bytes));
        Self {
            modem,
            preamble_symbols,
            symbol: modem.symbol_time(),
            preamble: modem.preamble_time(preamble_symbols),
            airtime,
            airtime_ms: airtime.map(|time: Time| time.millis() as u32),
        }
    }
}

pub(super) fn radios(participants: &Participants<'_>, protocol: Protocol) -> Vec<Radio> {
    let mut timings: Vec<Arc<Timing>> = Vec::new();
    let radio = |member: &Participant<'_>| {
        let modem = member.settings.modem();
        let preamble_symbols = match protocol {
            Protocol::MeshCore => member.settings.firmware.preamble_symbols(member.settings.sf),
            _ => setup::PREAMBLE_SYMBOLS,
        };
        let known =
            timings.iter().position(|timing| timing.modem == modem && timing.preamble_symbols == preamble_symbols);
        let index = known.unwrap_or_else(|| {
            timings.push(Arc::new(Timing::new(modem, preamble_symbols)));
            timings.len() - 1
        });
        Radio { key: member.key, timing: Arc::clone(&timings[index]) }
    };
    participants.members.iter().map(radio).collect()
}
