//! One repeater, reached by air through the companion.

use std::time::Duration;

use super::air::Transmitted;
use super::reply::{self, text_of};
use super::request::{NEIGHBOURS_PER_PAGE, Request};
use super::{Companion, Contact, Exchange, Reply, fresh_number};
use crate::device::{Command, Console, DeviceError, Neighbour, RegionList, Secret, Status};

const ATTEMPTS: usize = 3;
/// Every repeater relays a flood, so that is tried less often.
const FLOOD_ATTEMPTS: usize = 2;
/// The routes are exchanged after a flooded login, and a request that is sent meanwhile can be lost.
const SETTLING_AIRTIMES: u32 = 8;
/// No board keeps more than 50.
const MAX_NEIGHBOUR_PAGES: u16 = 6;
const MARK_CHARACTERS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// What a login allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rights {
    Guest,
    Admin,
}

/// A repeater as the companion reaches it. Most requests need a login first.
pub struct Remote<'a> {
    companion: &'a mut Companion,
    pub contact: Contact,
}

impl<'a> Remote<'a> {
    pub(super) fn new(companion: &'a mut Companion, contact: Contact) -> Self {
        Self { companion, contact }
    }

    pub(crate) fn companion(&mut self) -> &mut Companion {
        self.companion
    }

    /// The number of relays on the way to it, if a route is known.
    pub fn hops(&self) -> Option<usize> {
        self.contact.route.as_ref().map(|route| route.hashes.len())
    }

    fn attempts(&self) -> usize {
        if self.contact.route.is_some() { ATTEMPTS } else { FLOOD_ATTEMPTS }
    }

    fn transmit(&mut self, request: &Request<'_>, exchange: Exchange) -> Result<Option<Transmitted>, DeviceError> {
        let path_bytes = self.contact.route.as_ref().map_or(0, |route| route.hash_size * route.hashes.len());
        let hops = self.hops().unwrap_or(0);
        self.companion.transmit(request, exchange.with_path(path_bytes), hops)
    }

    /// Tries without a password first, since a repeater remembers its admins. `password` is sent only if that does
    /// not give the rights that are `wanted`. The result may be less than those.
    pub fn log_in(&mut self, wanted: Rights, password: Option<&Secret>) -> Result<Rights, DeviceError> {
        let mut rights = self.try_passwords(wanted, password)?;
        if rights.is_none() && self.contact.route.is_some() {
            rights = self.try_new_route(wanted, password)?;
        }
        rights.ok_or(DeviceError::LoginUnanswered)
    }

    /// The route may be out of date, and a flood finds a new one. If that gets no answer either, the route is put
    /// back: its owner may have typed it, and where floods are dropped it is the only way there.
    fn try_new_route(&mut self, wanted: Rights, password: Option<&Secret>) -> Result<Option<Rights>, DeviceError> {
        let with_route = self.contact.clone();
        self.companion.order(&Request::ForgetRoute(self.contact.key))??;
        self.contact.route = None;
        let outcome = self.try_passwords(wanted, password);
        if !matches!(outcome, Ok(Some(_))) {
            self.companion.order(&Request::PutBack(&with_route))??;
            self.contact = with_route;
        }
        outcome
    }

    fn try_passwords(&mut self, wanted: Rights, password: Option<&Secret>) -> Result<Option<Rights>, DeviceError> {
        let rights = self.try_password(&Secret::default())?;
        match password.filter(|_| rights != Some(wanted) && rights != Some(Rights::Admin)) {
            Some(password) => Ok(self.try_password(password)?.or(rights)),
            None => Ok(rights),
        }
    }

    /// A wrong password gets the same silence as a lost packet.
    fn try_password(&mut self, password: &Secret) -> Result<Option<Rights>, DeviceError> {
        let key = self.contact.key;
        for _ in 0..self.attempts() {
            let Some(sent) = self.transmit(&Request::Login(key, password), Exchange::LOGIN)? else { continue };
            let pick = |reply| match reply {
                Reply::LoggedIn { from, is_admin } if key.0.starts_with(&from) => Some(is_admin),
                _ => None,
            };
            let Some(is_admin) = self.companion.wait_for(sent.deadline, pick)? else { continue };
            if sent.is_flood {
                let pause = Exchange::LOGIN.airtime(&self.companion.own.tuning.modem()) * SETTLING_AIRTIMES;
                self.companion.hold_off(pause);
            }
            self.contact = self.companion.contact(key)?;
            return Ok(Some(if is_admin { Rights::Admin } else { Rights::Guest }));
        }
        Ok(None)
    }

    /// An answer that `parse` cannot read counts as none.
    fn ask_for<T>(
        &mut self,
        request: &Request<'_>,
        exchange: Exchange,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<T, DeviceError> {
        for _ in 0..self.attempts() {
            let Some(sent) = self.transmit(request, exchange)? else { continue };
            let pick = |reply| match reply {
                Reply::Answer { tag, data } if tag == sent.tag => parse(&data),
                _ => None,
            };
            if let Some(answer) = self.companion.wait_for(sent.deadline, pick)? {
                return Ok(answer);
            }
        }
        Err(DeviceError::Silent)
    }

    pub fn status(&mut self) -> Result<Status, DeviceError> {
        self.ask_for(&Request::Status(self.contact.key), Exchange::STATUS, reply::status)
    }

    /// Its firmware's version. The owner's text that comes with it is not kept.
    pub fn version(&mut self) -> Result<String, DeviceError> {
        let first_line = |data: &[u8]| text_of(data).lines().next().map(str::to_owned);
        self.ask_for(&Request::Owner(self.contact.key), Exchange::OWNER, first_line)
    }

    /// All that its table holds, the strongest first.
    pub fn neighbours(&mut self) -> Result<Vec<Neighbour>, DeviceError> {
        let mut all: Vec<Neighbour> = Vec::new();
        let mut offset = 0;
        for _ in 0..MAX_NEIGHBOUR_PAGES {
            let request = Request::Neighbours(self.contact.key, offset);
            let (total, page) = self.ask_for(&request, Exchange::NEIGHBOURS, reply::neighbour_page)?;
            let returned = page.len().min(NEIGHBOURS_PER_PAGE.into()) as u16;
            // Each page is sorted afresh, so one neighbour can be on two.
            for neighbour in page {
                if all.iter().all(|other| other.key != neighbour.key) {
                    all.push(neighbour);
                }
            }
            offset += returned;
            if returned == 0 || offset >= total {
                break;
            }
        }
        Ok(all)
    }

    /// It needs no login, but a route that also works backwards.
    pub fn regions(&mut self) -> Result<RegionList, DeviceError> {
        const CLOCK_BYTES: usize = 4;
        let route = self.contact.route.clone().ok_or(DeviceError::Silent)?;
        let parse = |data: &[u8]| RegionList::parse(&text_of(data.get(CLOCK_BYTES..)?));
        self.ask_for(&Request::Regions(self.contact.key, &route), Exchange::REGIONS, parse)
    }

    /// A mark that no recent command had.
    fn fresh_mark(&mut self) -> [u8; 2] {
        let marks = &mut self.companion.marks;
        if marks.len() >= MARK_CHARACTERS.len().pow(2) / 2 {
            marks.clear();
        }
        loop {
            let mark = [(); 2].map(|()| MARK_CHARACTERS[fresh_number() as usize % MARK_CHARACTERS.len()]);
            if marks.insert(mark) {
                return mark;
            }
        }
    }

    fn await_command_reply(&mut self, deadline: Duration) -> Result<Option<String>, DeviceError> {
        loop {
            let is_waiting = |reply| (reply == Reply::MessageWaiting).then_some(());
            let was_told = self.companion.wait_for(deadline, is_waiting)?.is_some();
            // Also at the deadline, since the frame that tells of a message can be lost.
            self.companion.fetch_messages()?;
            if self.companion.command_reply.is_some() || !was_told {
                return Ok(self.companion.command_reply.take());
            }
        }
    }
}

impl Console for Remote<'_> {
    /// It needs admin rights. The reply queues behind the owner's messages, which go to the mailbox.
    fn run(&mut self, command: &Command) -> Result<String, DeviceError> {
        self.companion.awaited = None;
        self.companion.command_reply = None;
        // A reply that an earlier connection left behind must not be taken for one of these.
        if self.companion.marks.is_empty() {
            self.companion.fetch_messages()?;
        }
        let key = self.contact.key;
        let mark = self.fresh_mark();
        self.companion.awaited = Some((key, mark));
        // Running any other command twice does no harm, but after this one the repeater is no longer listening.
        let attempts = if matches!(command, Command::TryTuning(..)) { 1 } else { self.attempts() };
        for _ in 0..attempts {
            let deadline = match self.transmit(&Request::Command(key, mark, command), Exchange::COMMAND)? {
                Some(sent) => sent.deadline,
                None => Duration::ZERO,
            };
            if let Some(reply) = self.await_command_reply(deadline)? {
                return Ok(reply);
            }
        }
        Err(DeviceError::Silent)
    }
}
