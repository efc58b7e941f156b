//! Nodes and packets as CoreScope lists them, with frames put together by hand.

use serde_json::{Value, json};

/// A whole key that starts so.
pub fn key(start: &str) -> String {
    format!("{start:1<64}")
}

/// On 10° east, so many km north of 50°.
pub fn node(start: &str, role: &str, km: f64) -> Value {
    json!({ "public_key": key(start), "name": start, "role": role, "lat": 50.0 + km / 111.195, "lon": 10.0, "last_seen": "2026-03-29T12:00:00Z" })
}

/// So many seconds after ten in the morning.
pub fn time(seconds: u32) -> String {
    format!("2026-03-29T{:02}:{:02}:{:02}Z", 10 + seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// A flooded advert, with each copy's observer and path.
pub fn advert(sender: &str, seconds: u32, copies: &[(&str, &str)]) -> Value {
    packet(&format!("1100{}{seconds:08x}{}02", key(sender), "00".repeat(64)), seconds, copies)
}

pub fn packet(raw_hex: &str, seconds: u32, copies: &[(&str, &str)]) -> Value {
    let copy = |(observer, path): &(&str, &str)| {
        let path = json!(path.split_whitespace().collect::<Vec<_>>()).to_string();
        json!({ "observer_id": key(observer).to_uppercase(), "timestamp": time(seconds), "snr": null, "path_json": path })
    };
    json!({ "hash": format!("{seconds:016x}"), "raw_hex": raw_hex, "first_seen": time(seconds), "observations": copies.iter().map(copy).collect::<Vec<_>>() })
}
