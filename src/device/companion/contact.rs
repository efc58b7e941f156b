//! The nodes that a companion knows, and the routes that it has to them.

use crate::geo::LatLon;
use crate::meshcore::frame::MAX_PATH_BYTES;
use crate::meshcore::{PublicKey, Role};

pub(super) const NAME_BYTES: usize = 32;
/// In place of a path byte, where no route is known.
pub(super) const NO_ROUTE: u8 = 0xFF;

/// All 32 bytes of a public key, which it takes to address a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FullKey(pub [u8; 32]);

/// A node in a companion's list.
#[derive(Clone, Debug, PartialEq)]
pub struct Contact {
    pub key: FullKey,
    pub role: Option<Role>,
    pub name: String,
    pub position: Option<LatLon>,
    /// Without one, a request is flooded.
    pub route: Option<ContactRoute>,
    /// When the entry last changed, by the companion's clock.
    pub modified: u32,
    /// As the companion gave it, so that it can be put back.
    pub(super) record: Vec<u8>,
}

/// The relays between a companion and a contact, the nearest first.
#[derive(Clone, Debug, PartialEq)]
pub struct ContactRoute {
    pub hash_size: usize,
    pub hashes: Vec<Vec<u8>>,
}

impl FullKey {
    /// `None` if only the start of the key is known.
    pub fn of(key: &PublicKey) -> Option<Self> {
        key.bytes().try_into().ok().map(Self)
    }

    pub fn public(&self) -> PublicKey {
        PublicKey::of_bytes(&self.0).expect("32 bytes are a key")
    }
}

impl ContactRoute {
    /// The path byte holds the hash size, less one, in its top two bits, and the number of hops in the rest.
    pub(super) fn parse(path_byte: u8, path: &[u8; MAX_PATH_BYTES]) -> Option<Self> {
        let hash_size = 1 + usize::from(path_byte >> 6);
        let used = path.get(..hash_size * usize::from(path_byte & 63)).filter(|_| hash_size <= 3)?;
        Some(Self { hash_size, hashes: used.chunks(hash_size).map(Vec::from).collect() })
    }

    /// The path byte and the hashes of the way back.
    pub(super) fn reversed_bytes(&self) -> Vec<u8> {
        let path_byte = ((self.hash_size - 1) << 6 | self.hashes.len()) as u8;
        [path_byte].into_iter().chain(self.hashes.iter().rev().flatten().copied()).collect()
    }
}
