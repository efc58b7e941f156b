//! What each request costs on air, and the pace and budget that the companion keeps to.

use std::time::Duration;

use serde::Serialize;

use crate::device::{DeviceError, Tuning};
use crate::geo::LatLon;
use crate::meshcore::Firmware;
use crate::radio::{Modem, legal_duty_percent};

/// Where the law allows more, this much still leaves the channel to its users.
const MAX_DUTY_PERCENT: f64 = 10.0;

/// The lengths on air of a request and of its usual reply, without their paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exchange {
    request_bytes: usize,
    reply_bytes: usize,
}

impl Exchange {
    pub const LOGIN: Self = Self { request_bytes: 53, reply_bytes: 38 };
    pub const STATUS: Self = Self { request_bytes: 22, reply_bytes: 70 };
    pub const NEIGHBOURS: Self = Self { request_bytes: 22, reply_bytes: 150 };
    pub const OWNER: Self = Self { request_bytes: 22, reply_bytes: 70 };
    pub const REGIONS: Self = Self { request_bytes: 53, reply_bytes: 54 };
    pub const COMMAND: Self = Self { request_bytes: 54, reply_bytes: 54 };
    pub const DISCOVERY: Self = Self { request_bytes: 8, reply_bytes: 40 };

    /// A trace as it leaves, and as it comes back with a reading from each stop.
    pub fn trace(stops: usize, hash_size: usize) -> Self {
        const HEAD_BYTES: usize = 11;
        let request_bytes = HEAD_BYTES + stops * hash_size;
        Self { request_bytes, reply_bytes: request_bytes + stops }
    }

    pub(super) fn with_path(self, path_bytes: usize) -> Self {
        Self { request_bytes: self.request_bytes + path_bytes, reply_bytes: self.reply_bytes + path_bytes }
    }

    /// Of the request and the reply, each sent once.
    pub fn airtime(self, modem: &Modem) -> Duration {
        airtime(modem, self.request_bytes) + self.reply_airtime(modem)
    }

    pub(super) fn reply_airtime(self, modem: &Modem) -> Duration {
        airtime(modem, self.reply_bytes)
    }

    /// From one request to the next, so that neither the companion nor a repeater passes the duty limit.
    pub fn interval(self, modem: &Modem, position: Option<LatLon>) -> Duration {
        let legal = legal_duty_percent(position, modem.frequency_mhz);
        let percent = legal.map_or(MAX_DUTY_PERCENT, |legal| legal.min(MAX_DUTY_PERCENT));
        // A relay passes on both the request and the reply.
        self.airtime(modem).mul_f64(100.0 / percent)
    }
}

fn airtime(modem: &Modem, frame_bytes: usize) -> Duration {
    Duration::from_nanos(modem.airtime(Firmware::V1_17.preamble_symbols(modem.sf), frame_bytes).0)
}

/// What has been put on air over one connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spending {
    pub requests: usize,
    /// Of those requests.
    pub floods: usize,
    /// Of the requests and their usual replies, each counted once, however many repeaters relayed it.
    pub airtime_s: f64,
}

/// Counts airtime, and says when the next request may go.
#[derive(Default)]
pub(super) struct Meter {
    pub spent: Spending,
    pub budget: Option<Duration>,
    pub ready_at: Duration,
}

impl Meter {
    pub fn check_budget(&self, exchange: Exchange, tuning: Tuning) -> Result<(), DeviceError> {
        let total_s = self.spent.airtime_s + exchange.airtime(&tuning.modem()).as_secs_f64();
        if self.budget.is_some_and(|budget| total_s > budget.as_secs_f64()) {
            return Err(DeviceError::BudgetSpent);
        }
        Ok(())
    }

    pub fn charge(&mut self, exchange: Exchange, tuning: Tuning, position: Option<LatLon>, now: Duration) {
        self.spent.requests += 1;
        self.spent.airtime_s += exchange.airtime(&tuning.modem()).as_secs_f64();
        self.ready_at = now + exchange.interval(&tuning.modem(), position);
    }
}
