//! A companion radio: its contacts, its packet log, and the requests that it sends on air.
//!
//! Replies carry no id, so there is one request at a time, and what has come before it is cleared away first.

mod air;
mod airtime;
mod contact;
mod remote;
mod reply;
mod request;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

pub use self::airtime::{Exchange, Spending};
pub use self::contact::{Contact, ContactRoute, FullKey};
pub use self::remote::{Remote, Rights};
pub use self::reply::{Discovered, LoggedPacket, Message, Reply, Sender};

use self::airtime::Meter;
use self::reply::{DeviceInfo, OwnInfo, Refusal};
use self::request::Request;
use super::transport::Link;
use super::{DeviceError, Tuning};
use crate::meshcore::PublicKey;
use crate::progress::Progress;

const REPLY_WAIT: Duration = Duration::from_secs(3);
const ATTEMPTS: usize = 4;
/// The firmware's count is one byte, doubled.
const MAX_CONTACTS: usize = 510;
/// A radio that never falls quiet holds up a request for no more frames than this.
const MAX_FRAMES_CLEARED: usize = 256;

/// Is given each of the owner's messages, the moment that it is taken off the radio.
pub type Mailbox = Box<dyn FnMut(Message) + Send>;

/// A connected companion radio.
pub struct Companion {
    pub device: DeviceInfo,
    pub own: OwnInfo,
    link: Link,
    progress: Progress,
    mailbox: Mailbox,
    meter: Meter,
    /// As they were last listed.
    contacts: BTreeMap<FullKey, Contact>,
    has_set_clock: bool,
    /// The marks of the commands that were sent, whose replies are therefore not the owner's messages.
    marks: BTreeSet<[u8; 2]>,
    /// The mark of the command that is under way, and its reply once that has come.
    awaited: Option<(FullKey, [u8; 2])>,
    command_reply: Option<String>,
}

/// The first frame of a connection.
pub(super) fn greeting() -> Vec<u8> {
    Request::Device.to_frame(0).to_vec()
}

fn fresh_number() -> u32 {
    RandomState::new().hash_one(0) as u32
}

impl From<Refusal> for DeviceError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unsupported => Self::Refused("its firmware is too old for this"),
            Refusal::NotFound => Self::NotAContact,
            Refusal::Full => Self::Refused("its table or its queue is full"),
            Refusal::Other => Self::Refused("it cannot do that now"),
        }
    }
}

impl Companion {
    pub(super) fn start(
        mut link: Link,
        device: DeviceInfo,
        mailbox: Mailbox,
        progress: &Progress,
    ) -> Result<Self, DeviceError> {
        let own = introduce(&mut link)?;
        Ok(Self {
            device,
            own,
            link,
            progress: progress.clone(),
            mailbox,
            meter: Meter::default(),
            contacts: BTreeMap::new(),
            has_set_clock: false,
            marks: BTreeSet::new(),
            awaited: None,
            command_reply: None,
        })
    }

    /// The next frame, if one comes within a short wait. A message is dealt with here, so that none can be missed.
    fn receive(&mut self, deadline: Duration) -> Result<Option<Reply>, DeviceError> {
        let reply = self.link.receive_frame(deadline)?.and_then(|body| Reply::parse(&body));
        if let Some(Reply::Message(message)) = &reply {
            self.sort_message(message);
        }
        Ok(reply)
    }

    fn sort_message(&mut self, message: &Message) {
        let is_from = |key: &FullKey| matches!(message.sender, Sender::Node(prefix) if key.0.starts_with(&prefix));
        let marked = message.text.reveal().split_once('|').filter(|_| message.is_command_reply);
        let marked = marked.and_then(|(mark, text)| Some((<[u8; 2]>::try_from(mark.as_bytes()).ok()?, text)));
        match marked.filter(|(mark, _)| self.marks.contains(mark)) {
            Some((mark, text)) if self.awaited.is_some_and(|(key, awaited)| awaited == mark && is_from(&key)) => {
                self.command_reply = Some(text.to_owned());
            }
            // A late or second reply to an earlier command.
            Some(_) => {}
            None => {
                let name = self.contacts.values().find(|contact| is_from(&contact.key)).map(|found| found.name.clone());
                (self.mailbox)(Message { name, ..message.clone() });
            }
        }
    }

    /// Sends once, and waits for the frame that `pick` takes. It cannot be cancelled, since that could lose a message.
    fn try_request<T>(
        &mut self,
        request: &Request<'_>,
        nonce: u32,
        mut pick: impl FnMut(Reply) -> Option<T>,
    ) -> Result<Option<Result<T, Refusal>>, DeviceError> {
        for _ in 0..MAX_FRAMES_CLEARED {
            if self.receive(Duration::ZERO)?.is_none() {
                break;
            }
        }
        self.link.send(&request.to_frame(nonce))?;
        let mut deadline = self.link.clock() + REPLY_WAIT;
        let mut contacts_left = MAX_CONTACTS;
        while self.link.clock() < deadline {
            let Some(reply) = self.receive(deadline)? else { continue };
            match reply {
                Reply::Refused(refusal) => return Ok(Some(Err(refusal))),
                // A long list takes a while, above all over Bluetooth.
                Reply::Contact(_) if contacts_left > 0 => {
                    contacts_left -= 1;
                    deadline = self.link.clock() + REPLY_WAIT;
                }
                _ => {}
            }
            if let Some(picked) = pick(reply) {
                return Ok(Some(Ok(picked)));
            }
        }
        Ok(None)
    }

    /// For a request that transmits nothing, and so can be repeated freely.
    fn request<T>(
        &mut self,
        request: &Request<'_>,
        mut pick: impl FnMut(Reply) -> Option<T>,
    ) -> Result<Result<T, Refusal>, DeviceError> {
        for _ in 0..ATTEMPTS {
            if let Some(outcome) = self.try_request(request, 0, &mut pick)? {
                return Ok(outcome);
            }
        }
        Err(DeviceError::NoReply)
    }

    fn order(&mut self, request: &Request<'_>) -> Result<Result<(), Refusal>, DeviceError> {
        self.request(request, |reply| (reply == Reply::Done).then_some(()))
    }

    /// All its contacts. The list is asked for again while any is missing.
    pub fn contacts(&mut self) -> Result<Vec<Contact>, DeviceError> {
        let mut found = BTreeMap::new();
        let mut total = None;
        for _ in 0..2 * ATTEMPTS {
            DeviceError::check(&self.progress)?;
            self.try_request(&Request::Contacts, 0, |reply| {
                match reply {
                    Reply::ContactsBegin(count) => total = Some(count as usize),
                    Reply::Contact(contact) if found.len() < MAX_CONTACTS => _ = found.insert(contact.key, contact),
                    Reply::ContactsEnd => return Some(()),
                    _ => {}
                }
                None
            })?;
            if total.is_some_and(|total| found.len() >= total) {
                self.contacts = found;
                return Ok(self.contacts.values().cloned().collect());
            }
        }
        Err(DeviceError::NoReply)
    }

    fn contact(&mut self, key: FullKey) -> Result<Contact, DeviceError> {
        let pick = |reply| match reply {
            Reply::Contact(contact) if contact.key == key => Some(contact),
            _ => None,
        };
        Ok(self.request(&Request::Contact(key), pick)??)
    }

    /// The repeater with this key. One that is no contact is added under `name`, but never in place of another.
    pub fn remote(&mut self, key: &PublicKey, name: &str) -> Result<Remote<'_>, DeviceError> {
        if self.contacts.is_empty() {
            self.contacts()?;
        }
        let mut fitting = self.contacts.keys().filter(|contact| key.matches(&contact.0));
        let listed = fitting.next().copied().filter(|_| fitting.next().is_none());
        let full_key = listed.or(FullKey::of(key)).ok_or(DeviceError::NotAContact)?;
        if listed.is_none() {
            if self.contacts.len() >= self.device.max_contacts {
                return Err(DeviceError::ContactsFull);
            }
            self.order(&Request::AddRepeater(full_key, name))?.map_err(|_| DeviceError::ContactsFull)?;
        }
        let contact = self.contact(full_key)?;
        self.contacts.insert(full_key, contact.clone());
        Ok(Remote::new(self, contact))
    }

    /// Changes the companion's own radio settings, which it saves.
    pub(crate) fn tune(&mut self, tuning: Tuning) -> Result<(), DeviceError> {
        if self.device.repeats {
            return Err(DeviceError::Refused("it is set to repeat, which a change of its radio would switch off"));
        }
        self.order(&Request::Tune(tuning))??;
        self.own.tuning = tuning;
        Ok(())
    }

    /// The next frame that the radio hears, if that is soon. Listening transmits nothing and takes no message.
    pub fn next_packet(&mut self) -> Result<Option<LoggedPacket>, DeviceError> {
        match self.receive(self.link.clock() + REPLY_WAIT)? {
            Some(Reply::Packet(packet)) => Ok(Some(packet)),
            _ => Ok(None),
        }
    }

    /// Fails if the radio has gone without a word, as one on Wi-Fi can.
    pub(crate) fn check_presence(&mut self) -> Result<(), DeviceError> {
        Ok(self.request(&Request::Device, |reply| matches!(reply, Reply::Device(_)).then_some(()))??)
    }
}

fn introduce(link: &mut Link) -> Result<OwnInfo, DeviceError> {
    for _ in 0..ATTEMPTS {
        link.send(&Request::Start.to_frame(0))?;
        let deadline = link.clock() + REPLY_WAIT;
        while link.clock() < deadline {
            if let Some(Reply::Own(own)) = link.receive_frame(deadline)?.and_then(|body| Reply::parse(&body)) {
                return Ok(own);
            }
        }
    }
    Err(DeviceError::NoReply)
}
