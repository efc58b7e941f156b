//! How long each kind of frame is. Text lengths count UTF-8 bytes.

pub const MAX_FRAME_BYTES: usize = 255;
pub const MAX_PATH_BYTES: usize = 64;
pub const MAX_PAYLOAD_BYTES: usize = 184;
pub const MAX_TEXT_BYTES: usize = 160;
/// The region codes that a scoped flood carries.
const TRANSPORT_BYTES: usize = 4;
/// The header byte and the path length.
const FRAME_HEAD_BYTES: usize = 2;
/// The channel's hash, and the MAC.
const CHANNEL_HEAD_BYTES: usize = 3;
/// The hashes of the destination and the source, and the MAC.
const DIRECT_HEAD_BYTES: usize = 4;
/// A timestamp and flags, inside the encrypted part.
const TEXT_HEAD_BYTES: usize = 5;
const AES_BLOCK_BYTES: usize = 16;

#[inline]
pub fn frame_bytes(path_bytes: usize, payload_bytes: usize, scoped: bool) -> usize {
    FRAME_HEAD_BYTES + path_bytes + payload_bytes + if scoped { TRANSPORT_BYTES } else { 0 }
}

/// Encryption pads to whole AES blocks.
fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(AES_BLOCK_BYTES)
}

/// A channel message carries its sender's name.
pub fn channel_text_payload(name_bytes: usize, text_bytes: usize) -> usize {
    let named_text_bytes = name_bytes + ": ".len() + text_bytes;
    CHANNEL_HEAD_BYTES + padded(TEXT_HEAD_BYTES + named_text_bytes.min(MAX_TEXT_BYTES))
}

pub fn direct_text_payload(text_bytes: usize) -> usize {
    DIRECT_HEAD_BYTES + padded(TEXT_HEAD_BYTES + text_bytes.min(MAX_TEXT_BYTES))
}

/// A post that a room server passes on names its author.
pub fn room_post_payload(text_bytes: usize) -> usize {
    const AUTHOR_BYTES: usize = 4;
    DIRECT_HEAD_BYTES + padded(TEXT_HEAD_BYTES + AUTHOR_BYTES + text_bytes.min(MAX_TEXT_BYTES))
}

/// A returned path, with an ACK or four bytes of filler inside.
pub fn path_payload(path_bytes: usize, extra_bytes: usize) -> usize {
    // The path's length, and the type of what follows the path.
    const PATH_HEAD_BYTES: usize = 2;
    DIRECT_HEAD_BYTES + padded(PATH_HEAD_BYTES + path_bytes + extra_bytes)
}

pub fn advert_payload(name_bytes: usize, has_location: bool) -> usize {
    // The key, the time, the signature and the flags.
    const FIXED_BYTES: usize = 101;
    const MAX_DATA_BYTES: usize = 31;
    let location_bytes = if has_location { 8 } else { 0 };
    FIXED_BYTES + (name_bytes + location_bytes).min(MAX_DATA_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_have_the_sizes_that_the_firmware_builds() {
        let direct = [1, 11, 12, 27, 160].map(|text| frame_bytes(0, direct_text_payload(text), false));
        assert_eq!(direct, [22, 22, 38, 38, 182]);
        assert_eq!(frame_bytes(0, channel_text_payload("Alice".len(), 20), false), 37);
        assert_eq!(frame_bytes(6, 35, true), 47);
        assert_eq!(advert_payload(40, true), 132);
    }
}
