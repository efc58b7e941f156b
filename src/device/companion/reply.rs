//! The frames that a companion sends. Unknown codes, short frames and bytes after the known fields are passed over.

use super::contact::NAME_BYTES;
use super::request::NEIGHBOUR_KEY_BYTES;
use super::{Contact, ContactRoute, FullKey};
use crate::device::{Neighbour, Secret, Status, Tuning};
use crate::geo::LatLon;
use crate::meshcore::{PublicKey, Role};

const COMMAND_REPLY_KIND: u8 = 1;
const SIGNED_KIND: u8 = 2;
const CONTACT_BYTES: usize = 147;

/// One frame from a companion: the reply to a request, or something that it sends unasked.
#[derive(Debug, PartialEq)]
pub enum Reply {
    Done,
    Refused(Refusal),
    Device(DeviceInfo),
    Own(OwnInfo),
    /// With the number of contacts that will follow.
    ContactsBegin(u32),
    Contact(Contact),
    ContactsEnd,
    Sent {
        is_flood: bool,
        tag: u32,
        wait_ms: u32,
    },
    Message(Message),
    NoMoreMessages,
    MessageWaiting,
    LoggedIn {
        from: [u8; 6],
        is_admin: bool,
    },
    Packet(LoggedPacket),
    /// What each hop measured of the one before, and last what the companion did.
    Trace {
        tag: u32,
        snrs_db: Vec<f64>,
    },
    /// The cipher pads the data with zeros.
    Answer {
        tag: u32,
        data: Vec<u8>,
    },
    Discovered {
        tag: u32,
        repeater: Discovered,
    },
}

/// Why a companion did not do as it was asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    Unsupported,
    NotFound,
    Full,
    Other,
}

/// A companion's hardware and firmware. Its Bluetooth PIN comes in the same frame, and is not read.
#[derive(Clone, Debug, PartialEq)]
pub struct DeviceInfo {
    pub max_contacts: usize,
    pub model: String,
    pub firmware: String,
    pub repeats: bool,
}

/// Who a companion is, and how its radio is set.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnInfo {
    pub key: FullKey,
    pub name: String,
    pub position: Option<LatLon>,
    pub tuning: Tuning,
}

/// A message that was taken off the radio. It is its owner's, and exists nowhere else now.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub sender: Sender,
    /// The sender's name, if it is a contact.
    pub name: Option<String>,
    /// Data that is not text is given in hex.
    pub text: Secret,
    /// Whether it is a repeater's reply to a command.
    pub is_command_reply: bool,
}

/// Where a message came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sender {
    /// The start of a key.
    Node([u8; 6]),
    /// A place in the radio's list of channels.
    Channel(u8),
}

/// A frame as the companion heard it on air. The signal is that of its last hop.
#[derive(Clone, Debug, PartialEq)]
pub struct LoggedPacket {
    pub snr_db: f64,
    pub frame: Vec<u8>,
}

/// A repeater that answered a call for those in earshot.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Discovered {
    pub key: PublicKey,
    pub snr_here_db: f64,
    pub rssi_here_dbm: f64,
    pub snr_there_db: f64,
}

impl Message {
    /// "Alice", "channel 2", or the start of a key.
    pub fn sender_text(&self) -> String {
        match self.sender {
            Sender::Node(prefix) => self.name.clone().unwrap_or_else(|| hex::encode(prefix)),
            Sender::Channel(number) => format!("channel {number}"),
        }
    }
}

/// The bytes that are still to be read. Numbers are little-endian.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn skip(&mut self, count: usize) -> Option<&mut Self> {
        self.0.split_off(..count)?;
        Some(self)
    }

    fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn signed_byte(&mut self) -> Option<f64> {
        self.array().map(i8::from_le_bytes).map(f64::from)
    }

    fn snr(&mut self) -> Option<f64> {
        self.signed_byte().map(|quarters| quarters / 4.0)
    }

    /// The inner `None` is a node that gives no position.
    fn position(&mut self) -> Option<Option<LatLon>> {
        let mut degrees = || self.array().map(|bytes| f64::from(i32::from_le_bytes(bytes)) / 1e6);
        Some(LatLon::new(degrees()?, degrees()?).ok().filter(|position| !position.is_placeholder()))
    }
}

/// Up to the first zero.
pub(super) fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

impl Reply {
    pub fn parse(body: &[u8]) -> Option<Self> {
        let mut fields = Fields(body);
        let fields = &mut fields;
        Some(match fields.u8()? {
            0 => Self::Done,
            1 => Self::Refused(match fields.u8() {
                Some(1) => Refusal::Unsupported,
                Some(2) => Refusal::NotFound,
                Some(3) => Refusal::Full,
                _ => Refusal::Other,
            }),
            2 => Self::ContactsBegin(fields.u32()?),
            3 => Self::Contact(contact(fields)?),
            4 => Self::ContactsEnd,
            5 => Self::Own(own_info(fields)?),
            6 => Self::Sent { is_flood: fields.u8()? == 1, tag: fields.u32()?, wait_ms: fields.u32()? },
            7 => Self::Message(direct_message(fields)?),
            8 => Self::Message(channel_message(fields)?),
            10 => Self::NoMoreMessages,
            13 => Self::Device(device_info(fields)?),
            15 => Self::Refused(Refusal::Unsupported),
            // The newer layouts start with an SNR and two spare bytes.
            16 => Self::Message(direct_message(fields.skip(3)?)?),
            17 => Self::Message(channel_message(fields.skip(3)?)?),
            27 => Self::Message(channel_data(fields.skip(3)?)?),
            0x83 => Self::MessageWaiting,
            0x85 => Self::LoggedIn { is_admin: fields.u8()? == 1, from: fields.array()? },
            0x88 => Self::Packet(LoggedPacket { snr_db: fields.snr()?, frame: fields.skip(1)?.0.to_vec() }),
            0x89 => trace(fields)?,
            0x8C => Self::Answer { tag: fields.skip(1)?.u32()?, data: fields.0.to_vec() },
            0x8E => discovered(fields)?,
            _ => return None,
        })
    }
}

fn device_info(fields: &mut Fields<'_>) -> Option<DeviceInfo> {
    let max_contacts = 2 * usize::from(fields.skip(1)?.u8()?);
    // The number of channels, the PIN and the build date.
    fields.skip(1 + 4 + 12)?;
    Some(DeviceInfo {
        max_contacts,
        model: text_of(&fields.array::<40>()?),
        firmware: text_of(&fields.array::<20>()?),
        repeats: fields.u8() == Some(1),
    })
}

fn own_info(fields: &mut Fields<'_>) -> Option<OwnInfo> {
    Some(OwnInfo {
        key: FullKey(fields.skip(3)?.array()?),
        position: fields.position()?,
        tuning: Tuning::new(fields.skip(4)?.u32()?, fields.u32()?, fields.u8()?, fields.u8()?)?,
        name: text_of(fields.0),
    })
}

fn contact(fields: &mut Fields<'_>) -> Option<Contact> {
    Some(Contact {
        record: fields.0.get(..CONTACT_BYTES)?.to_vec(),
        key: FullKey(fields.array()?),
        role: Role::of_number(fields.u8()?.into()),
        route: ContactRoute::parse(fields.skip(1)?.u8()?, &fields.array()?),
        name: text_of(&fields.array::<NAME_BYTES>()?),
        position: fields.skip(4)?.position()?,
        modified: fields.u32()?,
    })
}

fn direct_message(fields: &mut Fields<'_>) -> Option<Message> {
    let sender = Sender::Node(fields.array()?);
    let kind = fields.skip(1)?.u8()?;
    // The time, and in a room's post the start of its author's key.
    fields.skip(if kind == SIGNED_KIND { 8 } else { 4 })?;
    let text = Secret::new(text_of(fields.0));
    Some(Message { sender, name: None, text, is_command_reply: kind == COMMAND_REPLY_KIND })
}

fn channel_message(fields: &mut Fields<'_>) -> Option<Message> {
    let sender = Sender::Channel(fields.u8()?);
    // The path byte, the kind and the time.
    let text = Secret::new(text_of(fields.skip(6)?.0));
    Some(Message { sender, name: None, text, is_command_reply: false })
}

fn channel_data(fields: &mut Fields<'_>) -> Option<Message> {
    let sender = Sender::Channel(fields.u8()?);
    let kind = fields.skip(1)?.u16()?;
    let text = Secret::new(format!("data of type {kind}: {}", hex::encode(fields.skip(1)?.0)));
    Some(Message { sender, name: None, text, is_command_reply: false })
}

fn trace(fields: &mut Fields<'_>) -> Option<Reply> {
    let hash_bytes = usize::from(fields.skip(1)?.u8()?);
    let hops = hash_bytes >> (fields.u8()? & 3);
    let tag = fields.u32()?;
    fields.skip(4 + hash_bytes)?;
    Some(Reply::Trace { tag, snrs_db: (0..=hops).map(|_| fields.snr()).collect::<Option<_>>()? })
}

fn discovered(fields: &mut Fields<'_>) -> Option<Reply> {
    const REPEATER_ANSWER: u8 = 0x92;
    let snr_here_db = fields.snr()?;
    let rssi_here_dbm = fields.signed_byte()?;
    fields.skip(1)?.u8().filter(|&kind| kind == REPEATER_ANSWER)?;
    let snr_there_db = fields.snr()?;
    let tag = fields.u32()?;
    let key = PublicKey::of_bytes(&fields.0[..fields.0.len().min(32)])?;
    Some(Reply::Discovered { tag, repeater: Discovered { key, snr_here_db, rssi_here_dbm, snr_there_db } })
}

/// The data of the answer to a status request.
pub(super) fn status(data: &[u8]) -> Option<Status> {
    let mut fields = Fields(data);
    Some(Status {
        battery_mv: fields.u16()?,
        noise_floor_dbm: i16::from_le_bytes(fields.skip(2)?.array()?),
        packets_received: fields.skip(2)?.u32()?,
        packets_sent: fields.u32()?,
        transmit_s: fields.u32()?,
        uptime_s: fields.u32()?,
        // Where older firmware has no such counter, the padding reads as zero.
        receive_s: fields.skip(24).and_then(Fields::u32).filter(|&seconds| seconds > 0),
    })
}

/// How many neighbours there are in all, and those of this page.
pub(super) fn neighbour_page(data: &[u8]) -> Option<(u16, Vec<Neighbour>)> {
    let mut fields = Fields(data);
    let total = fields.u16()?;
    let count = fields.u16()?;
    let neighbour = |_| {
        let key = PublicKey::of_bytes(&fields.array::<NEIGHBOUR_KEY_BYTES>()?)?;
        Some(Neighbour { key, seconds_ago: fields.u32()?, snr_db: fields.snr()? })
    };
    Some((total, (0..count).map(neighbour).collect::<Option<_>>()?))
}
