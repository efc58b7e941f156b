//! Regions: the names that scope a flood, and the code that stands for one on air.

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::error::bad_input;

pub(crate) const MAX_REGIONS: usize = 32;

/// Why the firmware would not take a name as a region's.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RegionNameError {
    #[error("\"*\" stands for unscoped floods, not for every region; use relay_unscoped")]
    Wildcard,
    #[error("\"{0}\" is a private region, which the firmware never matches")]
    Private(String),
    #[error("\"{0}\" is not a region name: use up to 30 letters, digits and dashes")]
    Malformed(String),
}

bad_input!(RegionNameError);

pub fn bare(name: &str) -> &str {
    name.strip_prefix('#').unwrap_or(name)
}

/// The name without its optional `#`, if the firmware would take it. Case matters.
pub(crate) fn canonical_name(name: &str) -> Result<String, RegionNameError> {
    let bare = bare(name);
    let allowed = |byte: u8| byte >= 0x41 || byte.is_ascii_digit() || b"-$#".contains(&byte);
    if bare == "*" {
        Err(RegionNameError::Wildcard)
    } else if bare.starts_with('$') {
        Err(RegionNameError::Private(name.to_owned()))
    } else if (1..=30).contains(&bare.len()) && bare.bytes().all(allowed) && !bare.starts_with('#') {
        Ok(bare.to_owned())
    } else {
        Err(RegionNameError::Malformed(name.to_owned()))
    }
}

/// The code that a packet scoped to `region` carries.
pub fn transport_code(region: &str, payload_type: u8, payload: &[u8]) -> u16 {
    let key = Sha256::digest(format!("#{}", bare(region)));
    let mut mac = Hmac::<Sha256>::new_from_slice(&key[..16]).expect("HMAC takes a key of any length");
    mac.update(&[payload_type]);
    mac.update(payload);
    let tag = mac.finalize().into_bytes();
    // The two extreme values are reserved.
    u16::from_le_bytes([tag[0], tag[1]]).clamp(1, 0xFFFE)
}
