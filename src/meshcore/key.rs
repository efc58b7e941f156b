//! What names a node on air.

use serde::{Deserialize, Serialize};

use crate::error::bad_input;

/// A node's Ed25519 key, or at least the first three bytes of it, which name the node in paths.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey(Vec<u8>);

/// Text is not a public key. The text is not kept, because a private key is pasted by mistake at times.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("a public key is 64 hex digits, or at least its first 6")]
pub struct KeyError;

bad_input!(KeyError);

impl PublicKey {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Option<Self> {
        (3..=32).contains(&bytes.len()).then(|| Self(bytes.to_vec()))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether the two agree as far as both are known.
    pub fn matches(&self, prefix: &[u8]) -> bool {
        self.0.iter().zip(prefix).all(|(ours, theirs)| ours == theirs)
    }

    pub fn prefix(&self) -> [u8; 3] {
        [self.0[0], self.0[1], self.0[2]]
    }
}

impl TryFrom<String> for PublicKey {
    type Error = KeyError;

    fn try_from(text: String) -> Result<Self, KeyError> {
        let key = hex::decode(text.trim()).ok().and_then(|bytes| Self::of_bytes(&bytes));
        key.ok_or(KeyError)
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        hex::encode(key.0)
    }
}
