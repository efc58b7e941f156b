//! The firmware's timers, in its own whole milliseconds and 32-bit arithmetic.

/// The firmware skips a shorter delay.
const MIN_RX_DELAY_MS: u32 = 50;
const MAX_RX_DELAY_MS: u32 = 32_000;

/// The signal score, 0 to 1, that sets how long a flood is held before it is handled.
pub fn score(sf: u8, snr_db: f32, frame_bytes: usize) -> f32 {
    if sf < 7 {
        return 0.0;
    }
    let floor_db = 10.0 - 2.5 * f32::from(sf);
    let above_floor = snr_db - floor_db;
    let length_penalty = 1.0 - frame_bytes as f32 / 256.0;
    (above_floor / 10.0 * length_penalty).clamp(0.0, 1.0)
}

/// How long a received flood is held, given the `rxdelay` setting. Zero means not at all.
pub fn rx_delay_ms(rx_delay: f32, score: f32, airtime_ms: u32) -> u32 {
    if rx_delay <= 0.0 {
        return 0;
    }
    let airtimes = libm::powf(rx_delay, 0.85 - score) - 1.0;
    let delay_ms = (airtimes * airtime_ms as f32) as u32;
    if delay_ms < MIN_RX_DELAY_MS { 0 } else { delay_ms.min(MAX_RX_DELAY_MS) }
}

/// A relay waits a uniform time from zero to five of these slots.
#[inline]
pub(crate) fn relay_slot_ms(tx_delay: f32, airtime_ms: u32) -> u32 {
    (airtime_ms as f32 * tx_delay) as u32
}

/// How long a companion's app waits for an ACK. `hops` is `None` for a flood.
pub(crate) fn ack_timeout_ms(airtime_ms: u32, hops: Option<u8>) -> u32 {
    const BASE_MS: u32 = 500;
    const FLOOD_AIRTIMES: u32 = 16;
    const AIRTIMES_PER_HOP: u32 = 6;
    const EXTRA_PER_HOP_MS: u32 = 250;
    match hops {
        None => BASE_MS + FLOOD_AIRTIMES * airtime_ms,
        Some(hops) => {
            let per_hop_ms = AIRTIMES_PER_HOP * airtime_ms + EXTRA_PER_HOP_MS;
            BASE_MS + per_hop_ms * (u32::from(hops) + 1)
        }
    }
}
