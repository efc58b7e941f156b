//! Transmitting, at the pace and within the budget, and waiting for what comes back.

use std::time::Duration;

use jiff::Timestamp;

use super::request::Request;
use super::{Companion, Discovered, Exchange, Reply, Spending, fresh_number};
use crate::device::DeviceError;

/// The radio's suggested wait leaves out the reply, which each hop holds for up to this many of its airtimes.
const REPLY_AIRTIMES_PER_HOP: u32 = 4;
/// A flood is taken to travel this far when its reply is waited for.
const FLOOD_HOPS: usize = 6;
/// A repeater waits up to 600 ms before it replies.
const REPLY_DELAY: Duration = Duration::from_secs(1);
/// No radio is believed that suggests more.
const MAX_SUGGESTED_WAIT: Duration = Duration::from_secs(120);
/// Answers to a discovery are spread over 20 × txdelay airtimes, and txdelay is 2 at most.
const DISCOVERY_AIRTIMES: u32 = 41;
const MAX_DISCOVERED: usize = 256;
/// The firmware queues 256 at most.
const MAX_MESSAGES_FETCHED: usize = 300;

/// A request that has gone on air.
pub(super) struct Transmitted {
    /// What its answer will carry.
    pub tag: u32,
    pub is_flood: bool,
    pub deadline: Duration,
}

impl Companion {
    /// No request is sent that would take the connection's airtime past `budget`.
    pub fn limit_airtime(&mut self, budget: Option<Duration>) {
        self.meter.budget = budget;
    }

    pub fn spent(&self) -> Spending {
        self.meter.spent
    }

    /// The next request waits at least this long.
    pub(crate) fn hold_off(&mut self, pause: Duration) {
        self.meter.ready_at = self.meter.ready_at.max(self.link.clock() + pause);
    }

    /// Repeaters ignore a request whose time stamp is not later than the last that they had from this radio.
    fn set_clock_once(&mut self) -> Result<(), DeviceError> {
        if !self.has_set_clock {
            // A radio whose clock is ahead refuses, and is fine as it is.
            let _ = self.order(&Request::SetTime(Timestamp::now().as_second() as u32))?;
            self.has_set_clock = true;
        }
        Ok(())
    }

    fn prepare(&mut self, exchange: Exchange) -> Result<(), DeviceError> {
        DeviceError::check(&self.progress)?;
        self.meter.check_budget(exchange, self.own.tuning)?;
        self.set_clock_once()?;
        self.wait_for(self.meter.ready_at, |_| None::<()>)?;
        self.meter.charge(exchange, self.own.tuning, self.own.position, self.link.clock());
        Ok(())
    }

    /// `hops` counts the relays on the way there. `None` if the radio did not confirm, though it may have sent.
    pub(super) fn transmit(
        &mut self,
        request: &Request<'_>,
        exchange: Exchange,
        hops: usize,
    ) -> Result<Option<Transmitted>, DeviceError> {
        self.prepare(exchange)?;
        let pick = |reply| match reply {
            Reply::Sent { is_flood, tag, wait_ms } => Some((is_flood, tag, wait_ms)),
            _ => None,
        };
        let Some(outcome) = self.try_request(request, fresh_number(), pick)? else {
            return self.check_presence().map(|()| None);
        };
        let (is_flood, tag, wait_ms) = outcome?;
        self.meter.spent.floods += usize::from(is_flood);
        let transmissions = 1 + if is_flood { FLOOD_HOPS } else { hops } as u32;
        let way_back = exchange.reply_airtime(&self.own.tuning.modem()) * REPLY_AIRTIMES_PER_HOP * transmissions;
        let suggested = Duration::from_millis(wait_ms.into()).min(MAX_SUGGESTED_WAIT);
        Ok(Some(Transmitted { tag, is_flood, deadline: self.link.clock() + suggested + REPLY_DELAY + way_back }))
    }

    /// The first frame before `deadline` that `pick` takes.
    pub(super) fn wait_for<T>(
        &mut self,
        deadline: Duration,
        mut pick: impl FnMut(Reply) -> Option<T>,
    ) -> Result<Option<T>, DeviceError> {
        while self.link.clock() < deadline {
            DeviceError::check(&self.progress)?;
            if let Some(picked) = self.receive(deadline)?.and_then(&mut pick) {
                return Ok(Some(picked));
            }
        }
        Ok(None)
    }

    /// Takes messages off the radio, oldest first, until the awaited reply is among them or none is left.
    pub(super) fn fetch_messages(&mut self) -> Result<(), DeviceError> {
        let pick = |reply| match reply {
            Reply::Message(_) => Some(true),
            Reply::NoMoreMessages => Some(false),
            _ => None,
        };
        for _ in 0..MAX_MESSAGES_FETCHED {
            DeviceError::check(&self.progress)?;
            if self.command_reply.is_some() || !self.request(&Request::NextMessage, pick)?? {
                break;
            }
        }
        Ok(())
    }

    /// Calls once for the repeaters in earshot. One that has been asked four times in two minutes keeps silent.
    pub fn discover(&mut self) -> Result<Vec<Discovered>, DeviceError> {
        self.prepare(Exchange::DISCOVERY)?;
        let own_tag = fresh_number();
        let mut found: Vec<Discovered> = Vec::new();
        let mut collect = |reply| {
            if let Reply::Discovered { tag, repeater } = reply
                && tag == own_tag
                && found.len() < MAX_DISCOVERED
                && found.iter().all(|other| other.key != repeater.key)
            {
                found.push(repeater);
            }
        };
        let confirmation = self.try_request(&Request::Discover, own_tag, |reply| {
            let is_done = reply == Reply::Done;
            collect(reply);
            is_done.then_some(())
        })?;
        confirmation.transpose()?;
        let spread = Exchange::DISCOVERY.reply_airtime(&self.own.tuning.modem()) * DISCOVERY_AIRTIMES;
        self.wait_for(self.link.clock() + spread + REPLY_DELAY / 2, |reply| {
            collect(reply);
            None::<()>
        })?;
        Ok(found)
    }

    /// Sends one packet along `hashes`, whose last must be in earshot. Gives what each hop measured of the one before.
    pub fn trace(&mut self, hashes: &[Vec<u8>]) -> Result<Vec<f64>, DeviceError> {
        let exchange = Exchange::trace(hashes.len(), hashes.first().map_or(0, Vec::len));
        // The radio's own suggestion covers the whole round.
        let sent = self.transmit(&Request::Trace(hashes), exchange, 0)?.ok_or(DeviceError::Silent)?;
        let pick = |reply| match reply {
            Reply::Trace { tag, snrs_db } if tag == sent.tag && snrs_db.len() == hashes.len() + 1 => Some(snrs_db),
            _ => None,
        };
        self.wait_for(sent.deadline, pick)?.ok_or(DeviceError::Silent)
    }
}
