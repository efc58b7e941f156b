//! The firmware's timers, in its own whole milliseconds and 32-bit arithmetic.

/// The signal score, 0 to 1, that sets how long a flood is held before it is handled.
pub fn score(sf: u8, snr_db: f32, frame_bytes: usize) -> f32 {
    if sf < 7 {
        return 0.0;
    }
    let above_floor = snr_db - (10.0 - 2.5 * f32::from(sf));
    (above_floor / 10.0 * (1.0 - frame_bytes as f32 / 256.0)).clamp(0.0, 1.0)
}

/// How long a received flood is held, given the `rxdelay` setting. Zero means not at all.
pub fn rx_delay_ms(rx_delay: f32, score: f32, airtime_ms: u32) -> u32 {
    if rx_delay <= 0.0 {
        return 0;
    }
    match ((libm::powf(rx_delay, 0.85 - score) - 1.0) * airtime_ms as f32) as u32 {
        ..50 => 0,
        delay => delay.min(32_000),
    }
}

/// A relay waits a uniform time from zero to five of these slots.
#[inline]
pub fn relay_slot_ms(tx_delay: f32, airtime_ms: u32) -> u32 {
    (airtime_ms as f32 * tx_delay) as u32
}

/// How long a companion's app waits for an ACK. `hops` is `None` for a flood.
pub fn ack_timeout_ms(airtime_ms: u32, hops: Option<u8>) -> u32 {
    500 + hops.map_or(16 * airtime_ms, |hops| (6 * airtime_ms + 250) * (u32::from(hops) + 1))
}
