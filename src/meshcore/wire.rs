//! Frames as bytes on air.

use sha2::{Digest, Sha256};

use super::frame::{MAX_FRAME_BYTES, MAX_PATH_BYTES, MAX_PAYLOAD_BYTES, frame_bytes};
use super::{PublicKey, Role, region};
use crate::choice::{Choice, choice};
use crate::error::bad_input;
use crate::geo::LatLon;

choice! {
    /// How a packet is routed. The variants are in the order of their numbers on air.
    pub enum Route {
        ScopedFlood = ("scoped_flood", "Flood, scoped"),
        Flood = ("flood", "Flood"),
        Direct = ("direct", "Direct"),
        ScopedDirect = ("scoped_direct", "Direct, with codes"),
    }
}

impl Route {
    pub(crate) fn is_flood(self) -> bool {
        matches!(self, Self::ScopedFlood | Self::Flood)
    }

    pub(crate) fn has_codes(self) -> bool {
        matches!(self, Self::ScopedFlood | Self::ScopedDirect)
    }
}

choice! {
    /// What a packet carries. The variants are in the order of their numbers on air.
    pub enum PayloadType {
        Request = ("request", "Request"),
        Response = ("response", "Response"),
        Text = ("text", "Direct message"),
        Ack = ("ack", "ACK"),
        Advert = ("advert", "Advert"),
        ChannelText = ("channel_text", "Channel message"),
        ChannelData = ("channel_data", "Channel data"),
        Login = ("login", "Login"),
        Path = ("path", "Returned path"),
        Trace = ("trace", "Trace"),
        Multipart = ("multipart", "Extra ACK"),
        Control = ("control", "Control"),
        Reserved12 = ("reserved_12", "Reserved"),
        Reserved13 = ("reserved_13", "Reserved"),
        Reserved14 = ("reserved_14", "Reserved"),
        Custom = ("custom", "Custom"),
    }
}

/// An advert's key, time and signature come before its application data.
const ADVERT_HEAD_BYTES: usize = 100;
// The bits of an advert's flags. Each of the two features adds two bytes before the name.
const ADVERT_ROLE: u8 = 0x0F;
const ADVERT_HAS_POSITION: u8 = 0x10;
const ADVERT_FEATURES: u8 = 0x60;
const ADVERT_HAS_NAME: u8 = 0x80;

/// A MeshCore frame, split into the fields that it has on air.
#[derive(Clone, Debug, PartialEq)]
pub struct WireFrame {
    pub route: Route,
    pub payload_type: PayloadType,
    /// Zero unless the route has codes.
    pub codes: [u16; 2],
    pub hash_size: u8,
    /// The first relay first. A trace holds SNR readings here instead.
    pub path: Vec<u8>,
    pub payload: Vec<u8>,
}

/// What an advert says. Its signature is not checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Advert {
    pub key: PublicKey,
    /// By the sender's clock, which is often wrong.
    pub epoch_seconds: u32,
    pub role: Option<Role>,
    pub position: Option<LatLon>,
    pub name: Option<String>,
}

/// Why bytes are not a frame that the firmware would accept. Lengths are in bytes.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FrameError {
    #[error("a frame is an even number of hex digits")]
    NotHex,
    #[error("a frame has at most {MAX_FRAME_BYTES} bytes, not {0}")]
    TooLong(usize),
    /// With the part that is missing.
    #[error("the frame ends before its {0}")]
    CutShort(&'static str),
    #[error("the frame has version {0}, and only 0 exists")]
    Version(usize),
    #[error("the frame gives a hash size of 4, and the largest is 3")]
    HashSize,
    #[error("the path has {0} bytes, and the limit is {MAX_PATH_BYTES}")]
    PathTooLong(usize),
    #[error("the payload has {0} bytes, and the limit is {MAX_PAYLOAD_BYTES}")]
    PayloadTooLong(usize),
}

bad_input!(FrameError);

impl WireFrame {
    /// Spaces and colons between the digits are ignored, as is a `0x` or `meshcore://` before them.
    pub fn from_hex(text: &str) -> Result<Self, FrameError> {
        let digits = text.trim().trim_start_matches("meshcore://").trim_start_matches("0x");
        let digits: String = digits.chars().filter(|c| !c.is_whitespace() && *c != ':').collect();
        Self::parse(&hex::decode(digits).map_err(|_| FrameError::NotHex)?)
    }

    /// Refuses what the firmware refuses.
    pub fn parse(bytes: &[u8]) -> Result<Self, FrameError> {
        if bytes.len() > MAX_FRAME_BYTES {
            return Err(FrameError::TooLong(bytes.len()));
        }
        let mut rest = bytes;
        let mut take = |count: usize, part: &'static str| rest.split_off(..count).ok_or(FrameError::CutShort(part));
        let header = usize::from(take(1, "header")?[0]);
        // From the top, the header has two bits of version, four of payload type and two of route.
        let version = header >> 6;
        if version != 0 {
            return Err(FrameError::Version(version));
        }
        let route = Route::ALL[header & 3];
        let payload_type = PayloadType::ALL[header >> 2];
        let codes = if route.has_codes() { take(4, "region codes")? } else { &[0; 4] };
        let path_length = take(1, "path length")?[0];
        // Its top two bits give the hash size, and the other six count the hops.
        let hash_size = 1 + (path_length >> 6);
        let hops = path_length & 63;
        let path_bytes = usize::from(hash_size) * usize::from(hops);
        if hash_size > 3 {
            return Err(FrameError::HashSize);
        } else if path_bytes > MAX_PATH_BYTES {
            return Err(FrameError::PathTooLong(path_bytes));
        }
        let path = take(path_bytes, "path does")?.to_vec();
        if rest.len() > MAX_PAYLOAD_BYTES {
            return Err(FrameError::PayloadTooLong(rest.len()));
        }
        let codes = [0, 2].map(|at| u16::from_le_bytes([codes[at], codes[at + 1]]));
        Ok(Self { route, payload_type, codes, hash_size, path, payload: rest.to_vec() })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![(self.route.index() | self.payload_type.index() << 2) as u8];
        bytes.extend(self.codes.iter().filter(|_| self.route.has_codes()).flat_map(|code| code.to_le_bytes()));
        bytes.push(self.path_length());
        bytes.extend(self.path.iter().chain(&self.payload));
        bytes
    }

    pub(crate) fn byte_count(&self) -> usize {
        frame_bytes(self.path.len(), self.payload.len(), self.route.has_codes())
    }

    pub fn hops(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.path.chunks(self.hash_size.into())
    }

    fn path_length(&self) -> u8 {
        (self.hash_size - 1) << 6 | self.hops().len() as u8
    }

    /// What all copies of a packet share.
    pub fn hash(&self) -> String {
        let mut digest = Sha256::new_with_prefix([self.payload_type as u8]);
        if self.payload_type == PayloadType::Trace {
            digest.update([self.path_length(), 0]);
        }
        hex::encode(&digest.chain_update(&self.payload).finalize()[..8])
    }

    /// The first of `names` whose code it carries. A wrong name matches once in 65,536 frames.
    pub fn region<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
        let matches =
            |name: &&String| region::transport_code(name, self.payload_type as u8, &self.payload) == self.codes[0];
        names.into_iter().filter(|_| self.route.has_codes()).find(matches)
    }

    /// The sender's key, in the two kinds of packet that carry it.
    pub fn sender(&self) -> Option<PublicKey> {
        match self.payload_type {
            PayloadType::Advert => PublicKey::of_bytes(self.payload.get(..32)?),
            PayloadType::Login => PublicKey::of_bytes(self.payload.get(1..33)?),
            _ => None,
        }
    }

    /// `None` for other kinds of packet, and for an advert that is cut short.
    pub fn advert(&self) -> Option<Advert> {
        let (head, data) =
            self.payload.split_at_checked(ADVERT_HEAD_BYTES).filter(|_| self.payload_type == PayloadType::Advert)?;
        let (&flags, mut rest) = data.split_first()?;
        let mut position = None;
        if flags & ADVERT_HAS_POSITION != 0 {
            let mut degrees = || Some(f64::from(i32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?)) / 1e6);
            position = LatLon::new(degrees()?, degrees()?).ok().filter(|position| !position.is_placeholder());
        }
        let feature_bytes = 2 * (flags & ADVERT_FEATURES).count_ones() as usize;
        let name = rest.get(feature_bytes..).filter(|_| flags & ADVERT_HAS_NAME != 0);
        Some(Advert {
            key: self.sender()?,
            epoch_seconds: u32::from_le_bytes(*head[32..].first_chunk()?),
            role: Role::of_number((flags & ADVERT_ROLE).into()),
            position,
            name: name.map(|name| String::from_utf8_lossy(name).trim_end_matches('\0').to_owned()),
        })
    }
}
