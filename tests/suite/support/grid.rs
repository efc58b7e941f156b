//! The workload that is also run in ns-3: a 7 × 7 grid at 100 m with 120 m of range, on 802.11b at 1 Mbit/s.
//! Each row carries one 64-byte packet a second from end to end, from the 30th second to the 300th.

use std::sync::Arc;

use ridgehop::geo::LatLon;
use ridgehop::meshcore::Role;
use ridgehop::plan::{ListedMessage, Node, Plan};

const SETTINGS: &str = "radio.phy=802.11b links.model=fixed-range links.fixed_range_km=0.12 channel.fading_db=0 \
    traffic.channel_per_hour=0 traffic.direct_per_hour=0 duration_s=270 warm_up_s=30 hard_stop_s=270 \
    routing.aodv_hello=always routing.gratuitous_replies=on";

pub fn grid(protocol: &str) -> Plan {
    let mut plan = Plan::default();
    let settings = SETTINGS.split_whitespace().filter_map(|setting| setting.split_once('='));
    for (key, value) in settings.chain([("protocol", protocol)]) {
        plan.set(key, value).unwrap();
    }
    let degrees = |steps: u32| 1.0 + f64::from(steps) * 100.0 / 111_195.0;
    let node = |index: u32| {
        Node::new(index.to_string(), Role::Repeater, Some(LatLon { lat: degrees(index / 7), lon: degrees(index % 7) }))
    };
    let ids: Vec<_> = (0..49).map(|index| plan.add_node(node(index))).collect();
    let message = |number: u32| {
        let row = number as usize % 7;
        ListedMessage {
            at_ms: number / 7 * 1000 + number % 7 * 100,
            from: ids[7 * row],
            to: Some(ids[7 * row + 6]),
            payload_bytes: Some(64),
            ..Default::default()
        }
    };
    plan.messages = Arc::new((0..1890).map(message).collect());
    plan
}
