//! The plans in `scenarios/`, built into the program. All stand on the bundled terrain.

use std::path::Path;

use crate::plan::Plan;

/// A built-in plan, with its title and what it shows.
#[derive(Debug, PartialEq)]
pub struct Example {
    pub title: &'static str,
    pub lesson: &'static str,
    text: &'static str,
}

pub const EXAMPLES: [Example; 8] = [
    Example {
        title: "Cumberland ridges",
        lesson: "A small mesh in steep country. Drag a repeater and watch.",
        text: include_str!("../../scenarios/cumberland-ridges.ron"),
    },
    Example {
        title: "A first repeater",
        lesson: "Two valleys, and one mast to join them.",
        text: include_str!("../../scenarios/first-repeater.ron"),
    },
    Example {
        title: "A congested town",
        lesson: "Too many repeaters in earshot of each other.",
        text: include_str!("../../scenarios/congested-town.ron"),
    },
    Example {
        title: "Hidden terminals",
        lesson: "Senders that cannot hear each other collide at the summit.",
        text: include_str!("../../scenarios/hidden-terminals.ron"),
    },
    Example {
        title: "Regions",
        lesson: "Two valleys keep their chatter to themselves, and free the air.",
        text: include_str!("../../scenarios/regions.ron"),
    },
    Example {
        title: "Id clashes",
        lesson: "Two repeaters answer to one id, and their relays collide.",
        text: include_str!("../../scenarios/id-clashes.ron"),
    },
    Example {
        title: "A valley chain",
        lesson: "Each hop is a little weak, and the losses multiply.",
        text: include_str!("../../scenarios/valley-chain.ron"),
    },
    Example {
        title: "Storm night",
        lesson: "A burst of messages, a power cut, and duty limits that bind.",
        text: include_str!("../../scenarios/storm-night.ron"),
    },
];

pub const WIRED_EXAMPLES: [Example; 8] = [
    Example {
        title: "Two hills and a cable",
        lesson: "One cable carries floods past a ridge.",
        text: include_str!("../../scenarios/bridged-hills.ron"),
    },
    Example {
        title: "Gateways on the ridges",
        lesson: "Transfers that cross the mesh to reach a server.",
        text: include_str!("../../scenarios/service-gateways.ron"),
    },
    Example {
        title: "Wires of every kind",
        lesson: "Slow, fast, long and lopsided wires side by side.",
        text: include_str!("../../scenarios/service-links.ron"),
    },
    Example {
        title: "Full queues",
        lesson: "What a short queue drops.",
        text: include_str!("../../scenarios/service-queues.ron"),
    },
    Example {
        title: "Lossy wires",
        lesson: "What lost packets cost a transfer.",
        text: include_str!("../../scenarios/service-loss.ron"),
    },
    Example {
        title: "Uneven servers",
        lesson: "How a balancer shares the work.",
        text: include_str!("../../scenarios/service-routing.ron"),
    },
    Example {
        title: "The reference matrix",
        lesson: "The cases that are checked against ns-3.",
        text: include_str!("../../scenarios/service-reference.ron"),
    },
    Example {
        title: "Fifty thousand clients",
        lesson: "A service at full size.",
        text: include_str!("../../scenarios/service-50000.ron"),
    },
];

pub const PROTOCOL_EXAMPLES: [Example; 7] = [
    Example {
        title: "Crossing the ridges",
        lesson: "A car drives in and out of touch.",
        text: include_str!("../../scenarios/crossing.ron"),
    },
    Example {
        title: "Meshtastic on the ridges",
        lesson: "Managed flooding, to set against MeshCore.",
        text: include_str!("../../scenarios/meshtastic.ron"),
    },
    Example {
        title: "AODV on the ridges",
        lesson: "Routes on demand, over LoRa.",
        text: include_str!("../../scenarios/aodv.ron"),
    },
    Example {
        title: "OLSRv2 on the ridges",
        lesson: "Routes kept ready, and what that costs on LoRa.",
        text: include_str!("../../scenarios/olsrv2.ron"),
    },
    Example {
        title: "DSR on the move",
        lesson: "Source routes among wandering Wi-Fi nodes.",
        text: include_str!("../../scenarios/dsr.ron"),
    },
    Example {
        title: "OLSR in a field",
        lesson: "Multipoint relays on Wi-Fi.",
        text: include_str!("../../scenarios/olsr.ron"),
    },
    Example {
        title: "ZRP among sensors",
        lesson: "Zones and bordercasts on 802.15.4.",
        text: include_str!("../../scenarios/zrp.ron"),
    },
];

impl Example {
    pub fn plan(&self) -> Plan {
        Plan::from_ron(self.text, Path::new(self.title)).expect("the examples are valid plans")
    }
}
