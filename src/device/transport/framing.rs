//! Frames in a stream of bytes: a marker, a 16-bit length, and the body.

const TO_RADIO: u8 = 0x3C;
pub(super) const FROM_RADIO: u8 = 0x3E;
pub(super) const HEAD_BYTES: usize = 3;
/// The firmware sends 176 at most. Two letters of text after a `>` always make a larger number than this.
const MAX_BODY_BYTES: usize = 255;

/// A body as it is sent to the radio.
pub fn framed(body: &[u8]) -> Vec<u8> {
    with_head(TO_RADIO, body)
}

pub(super) fn with_head(marker: u8, body: &[u8]) -> Vec<u8> {
    [&[marker][..], &(body.len() as u16).to_le_bytes(), body].concat()
}

/// Finds the radio's frames in what it sends, and passes over anything else, such as its boot messages.
#[derive(Default)]
pub struct Deframer {
    held: Vec<u8>,
}

impl Deframer {
    pub fn push(&mut self, bytes: &[u8]) {
        self.held.extend_from_slice(bytes);
    }

    /// Once it has given `None`, it holds less than one frame.
    pub fn next_frame(&mut self) -> Option<Vec<u8>> {
        loop {
            let start = self.held.iter().position(|&byte| byte == FROM_RADIO).unwrap_or(self.held.len());
            self.held.drain(..start);
            let &[_, low, high] = self.held.first_chunk::<HEAD_BYTES>()?;
            let length = usize::from(u16::from_le_bytes([low, high]));
            if (1..=MAX_BODY_BYTES).contains(&length) {
                let body = self.held.get(HEAD_BYTES..HEAD_BYTES + length)?.to_vec();
                self.held.drain(..HEAD_BYTES + length);
                return Some(body);
            }
            self.give_up_frame();
        }
    }

    /// Takes the marker that it is at for a false one.
    pub(super) fn give_up_frame(&mut self) {
        self.held.drain(..self.held.len().min(1));
    }
}
