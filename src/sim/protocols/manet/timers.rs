//! The MANET protocols' timers: what the plan gives, or else the specification's value times the time scale.

use crate::plan::{AodvHello, Protocol, Routing};
use crate::units::Time;

/// No automatic warm-up or drain is longer than a day.
const MAX_WAIT: Time = Time::from_seconds(86_400.0);

/// These are the intervals and time-outs of the MANET protocols, with every automatic value resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Timers {
    pub scale: f64,
    pub hello: Time,
    pub hello_min: Time,
    pub neighbour_hold: Time,
    pub jitter: Time,
    pub tc: Time,
    pub tc_min: Time,
    pub topology_hold: Time,
    pub advertise_hold: Time,
    /// How long a flooded message is remembered.
    pub duplicate_hold: Time,
    pub node_traversal: Time,
    pub route_timeout: Time,
    pub request_period: Time,
    pub max_request_period: Time,
    pub request_retries: u8,
    pub buffer: Time,
    /// How long the tables take to fill from a cold start.
    pub settling: Time,
    /// How long a message may take to find its way.
    pub drain: Time,
}

impl Timers {
    pub fn new(protocol: Protocol, given: &Routing, automatic_scale: f64) -> Self {
        let scale = given.time_scale.unwrap_or(automatic_scale);
        let scaled = |seconds: f64| seconds * scale;
        let time = |seconds: f64| Time::from_micros((seconds * 1e6).round() as u64);
        let is_aodv = protocol == Protocol::Aodv;
        let is_olsr = matches!(protocol, Protocol::Olsr | Protocol::OlsrV2);
        let hello = given.hello_s.unwrap_or(scaled(if is_aodv { 1.0 } else { 2.0 }));
        let tc = given.tc_s.unwrap_or(scaled(5.0));
        let topology_hold = given.topology_hold_s.unwrap_or(3.0 * tc);
        let node_traversal = given.node_traversal_s.unwrap_or(scaled(if is_aodv { 0.04 } else { 0.03 }));
        let net_traversal = 2.0 * node_traversal * f64::from(given.net_diameter);
        let buffer = given.buffer_s.unwrap_or(scaled(30.0));
        let settling = match protocol {
            Protocol::Olsr | Protocol::OlsrV2 => 4.0 * hello + 3.0 * tc,
            Protocol::Zrp => 3.0 * hello + tc,
            Protocol::Aodv if given.aodv_hello == AodvHello::Always => hello,
            _ => 0.0,
        };
        Self {
            scale,
            hello: time(hello),
            hello_min: time(given.hello_min_s.unwrap_or(hello / 4.0).min(hello)),
            neighbour_hold: time(given.neighbour_hold_s.unwrap_or(hello * if is_aodv { 2.0 } else { 3.0 })),
            jitter: time(given.jitter_s.unwrap_or(if is_olsr { hello / 4.0 } else { scaled(0.01) })),
            tc: time(tc),
            tc_min: time(given.tc_min_s.unwrap_or(tc / 4.0).min(tc)),
            topology_hold: time(topology_hold),
            advertise_hold: time(given.advertise_hold_s.unwrap_or(topology_hold)),
            duplicate_hold: time(if is_aodv { 2.0 * net_traversal } else { scaled(30.0) }),
            node_traversal: time(node_traversal),
            route_timeout: time(given.route_timeout_s.unwrap_or(scaled(if is_aodv { 3.0 } else { 300.0 }))),
            request_period: time(given.request_period_s.unwrap_or(if is_aodv { net_traversal } else { scaled(0.5) })),
            max_request_period: time(given.max_request_period_s.unwrap_or(scaled(10.0))),
            request_retries: given.request_retries.unwrap_or(if is_aodv { 2 } else { 16 }),
            buffer: time(buffer),
            settling: time(settling).min(MAX_WAIT),
            drain: time(if is_olsr { scaled(3.0) } else { buffer }).min(MAX_WAIT),
        }
    }

    /// A fixed time of a specification, for this radio.
    pub fn scaled(&self, time: Time) -> Time {
        Time::from_micros((time.micros() as f64 * self.scale) as u64)
    }
}
