//! Every frame that can be sent to a companion.
//!
//! There is none to export or import its key, to reset it, or to read its channels.

use zeroize::Zeroizing;

use super::contact::{NAME_BYTES, NO_ROUTE};
use super::{Contact, ContactRoute, FullKey};
use crate::device::transport::framed;
use crate::device::{Command, Secret, Tuning};
use crate::meshcore::frame::MAX_PATH_BYTES;

/// Asks for the newer layout of messages.
const APP_VERSION: u8 = 3;
const APP_NAME: &[u8] = b"Ridgehop";
const MAX_PASSWORD_BYTES: usize = 15;
const REPEATER_ROLE: u8 = 2;
/// How much of each neighbour's key is asked for.
pub(super) const NEIGHBOUR_KEY_BYTES: usize = 6;
/// As many as fit one reply.
pub(super) const NEIGHBOURS_PER_PAGE: u8 = 11;

/// One frame for the companion. Those from `Login` on make it transmit.
pub(super) enum Request<'a> {
    Device,
    Start,
    SetTime(u32),
    Contacts,
    Contact(FullKey),
    AddRepeater(FullKey, &'a str),
    ForgetRoute(FullKey),
    PutBack(&'a Contact),
    /// Takes the oldest message off the radio for good.
    NextMessage,
    Tune(Tuning),
    Login(FullKey, &'a Secret),
    Status(FullKey),
    /// From this place in the list on, the strongest first.
    Neighbours(FullKey, u16),
    Owner(FullKey),
    Regions(FullKey, &'a ContactRoute),
    /// The reply begins with the same two characters.
    Command(FullKey, [u8; 2], &'a Command),
    /// The hashes are all of one size: 1, 2, 4 or 8 bytes.
    Trace(&'a [Vec<u8>]),
    Discover,
}

impl Request<'_> {
    /// `nonce` is the tag of a trace or a discovery. In other requests it keeps a retry from being taken for a copy.
    pub fn to_frame(&self, nonce: u32) -> Zeroizing<Vec<u8>> {
        let nonce = nonce.to_le_bytes();
        let body = Zeroizing::new(match self {
            Self::Device => vec![22, APP_VERSION],
            Self::Start => [&[1][..], &[0; 7], APP_NAME].concat(),
            Self::SetTime(seconds) => [&[6][..], &seconds.to_le_bytes()].concat(),
            Self::Contacts => vec![4],
            Self::Contact(key) => [&[30][..], &key.0].concat(),
            Self::AddRepeater(key, name) => {
                let mut name = name.as_bytes()[..name.floor_char_boundary(NAME_BYTES - 1)].to_vec();
                name.resize(NAME_BYTES, 0);
                // An advert time of zero lets its next advert replace all this. The position and the last time follow.
                [&[9][..], &key.0, &[REPEATER_ROLE, 0, NO_ROUTE], &[0; MAX_PATH_BYTES], &name, &[0; 16]].concat()
            }
            Self::ForgetRoute(key) => [&[13][..], &key.0].concat(),
            Self::PutBack(contact) => [&[9][..], &contact.record].concat(),
            Self::NextMessage => vec![10],
            Self::Tune(tuning) => {
                let frequency = tuning.frequency_khz.to_le_bytes();
                [&[11][..], &frequency, &tuning.bandwidth_hz.to_le_bytes(), &[tuning.sf, tuning.cr]].concat()
            }
            Self::Login(key, password) => {
                let password = password.reveal().as_bytes();
                [&[26][..], &key.0, &password[..password.len().min(MAX_PASSWORD_BYTES)]].concat()
            }
            Self::Status(key) => [&[50][..], &key.0, &[1, 0, 0, 0, 0], &nonce].concat(),
            Self::Neighbours(key, offset) => {
                const STRONGEST_FIRST: u8 = 2;
                let layout = [STRONGEST_FIRST, NEIGHBOUR_KEY_BYTES as u8];
                [&[50][..], &key.0, &[6, 0, NEIGHBOURS_PER_PAGE], &offset.to_le_bytes(), &layout, &nonce].concat()
            }
            Self::Owner(key) => [&[50][..], &key.0, &[7], &nonce].concat(),
            Self::Regions(key, route) => [&[57][..], &key.0, &[1], &route.reversed_bytes()].concat(),
            Self::Command(key, mark, command) => {
                [&[2, 1, 0, 0, 0, 0, 0][..], &key.0[..6], mark, b"|", command.to_string().as_bytes()].concat()
            }
            Self::Trace(hashes) => {
                let size_flag = hashes.first().map_or(0, |hash| hash.len().trailing_zeros() as u8);
                [&[36][..], &nonce, &[0; 4], &[size_flag], &hashes.concat()].concat()
            }
            Self::Discover => [&[55, 0x80, 1 << REPEATER_ROLE][..], &nonce].concat(),
        });
        Zeroizing::new(framed(&body))
    }
}
