//! The settings of the protocols other than MeshCore, and of the medium access under the MANET ones.

use super::fields::{Kind, section};
use super::{Protocol, RuleError};
use crate::choice::choice;
use crate::radio::Phy;

const TIMER: Kind = Kind::number(0.001, 86_400.0, "s").or_unset("automatic");
const INTERVAL: Kind = Kind::number(0.05, 86_400.0, "s").or_unset("automatic");
const QUALITY: Kind = Kind::number(0.0, 1.0, "");

choice! {
    /// When an AODV node sends HELLO messages.
    pub enum AodvHello {
        Active = ("active", "On active routes"),
        Always = ("always", "Always"),
        Off = ("off", "Never"),
    }
}

choice! {
    /// The layer whose acknowledgements tell DSR that a hop works.
    pub enum DsrAck {
        Link = ("link", "Link layer"),
        Network = ("network", "Network layer"),
    }
}

choice! {
    /// A node's role under Meshtastic, which decides when it relays.
    pub enum MeshtasticRole {
        Auto = ("auto", "Router if a repeater, else client"),
        Client = ("client", "CLIENT"),
        ClientMute = ("client_mute", "CLIENT_MUTE"),
        Router = ("router", "ROUTER"),
        RouterLate = ("router_late", "ROUTER_LATE"),
    }
}

section! {
    /// The timers and options of the routing protocols.
    /// An automatic timer is the specification's, times the time scale.
    Routing by RoutingKey {
        TimeScale time_scale: Option<f64> = None, Kind::number(0.1, 10_000.0, "").or_unset("automatic"), "Time scale", "Multiplies every automatic timer. Automatic is 1 on fast radios, and grows with airtime on slow ones.";
        IpHeader ip_header_bytes: u8 = 20, Kind::whole(0, 60, "bytes"), "IP header", "On every packet. Less than 20 stands for header compression.";
        Hello hello_s: Option<f64> = None, INTERVAL, "HELLO interval", "The time between a node's HELLOs.";
        HelloMin hello_min_s: Option<f64> = None, INTERVAL, "Shortest HELLO gap", "A change of links sends a HELLO early, but no sooner than this after the last.";
        NeighbourHold neighbour_hold_s: Option<f64> = None, TIMER, "Neighbour hold", "A neighbour that is silent for this long is lost.";
        Jitter jitter_s: Option<f64> = None, Kind::number(0.0, 3600.0, "s").or_unset("automatic"), "Jitter", "The longest random delay of a broadcast, which keeps neighbours from sending together.";
        Tc tc_s: Option<f64> = None, INTERVAL, "TC interval", "The time between a node's announcements of its links.";
        TcMin tc_min_s: Option<f64> = None, INTERVAL, "Shortest TC gap", "A change of links is announced early, but no sooner than this after the last announcement.";
        TopologyHold topology_hold_s: Option<f64> = None, TIMER, "Topology hold", "How long announced links are believed.";
        AdvertiseHold advertise_hold_s: Option<f64> = None, TIMER, "Empty TC hold", "How long a node goes on sending TCs once it has nothing to announce.";
        TcHopLimit tc_hop_limit: u8 = 255, Kind::whole(2, 255, "hops"), "TC hop limit", "How far a TC travels.";
        LinkMetrics link_metrics: bool = true, Kind::Flag, "Link metrics", "Weighs each link by the share of HELLOs that cross it. Off counts hops.";
        Hysteresis hysteresis: bool = false, Kind::Flag, "Hysteresis", "Tracks each link's quality from the HELLOs heard and missed, and uses only good links.";
        HystAccept hyst_accept: f64 = 0.8, QUALITY, "Accept quality", "HYST_ACCEPT: a link becomes usable at this quality.";
        HystReject hyst_reject: f64 = 0.3, QUALITY, "Reject quality", "HYST_REJECT: a link becomes unusable below this quality.";
        InitialQuality initial_quality: f64 = 1.0, QUALITY, "Initial quality", "INITIAL_QUALITY: that of a new link.";
        InitialPending initial_pending: bool = false, Kind::Flag, "New links pending", "INITIAL_PENDING: a new link is unusable until it reaches the accept quality.";
        AodvHello aodv_hello: AodvHello = AodvHello::Active, Kind::choice::<AodvHello>(), "HELLOs", "When a node sends them. The specification advises only while it is on an active route.";
        NodeTraversal node_traversal_s: Option<f64> = None, TIMER, "Hop time", "NODE_TRAVERSAL_TIME: a generous estimate of one hop, from which the waits for replies follow.";
        RouteTimeout route_timeout_s: Option<f64> = None, TIMER, "Route lifetime", "How long an unused route is kept.";
        NetDiameter net_diameter: u8 = 35, Kind::whole(1, 62, "hops"), "Network diameter", "How far a route request travels.";
        ExpandingRing expanding_ring: bool = true, Kind::Flag, "Search nearby first", "AODV's expanding ring, or DSR's first request to neighbours alone.";
        DestinationOnly destination_only: bool = false, Kind::Flag, "Destination only", "Only the destination answers a request, whoever else has a route to it.";
        GratuitousReplies gratuitous_replies: bool = false, Kind::Flag, "Gratuitous replies", "A node that answers for a destination also tells it the way back.";
        RequestRetries request_retries: Option<u8> = None, Kind::whole(0, 16, "").or_unset("automatic"), "Request retries", "How often a search of the whole network is repeated.";
        RequestPeriod request_period_s: Option<f64> = None, TIMER, "Request period", "The first wait for a reply to a search of the whole network. It doubles with each retry.";
        MaxRequestPeriod max_request_period_s: Option<f64> = None, TIMER, "Longest request period", "The wait for a reply grows no longer than this.";
        Buffer buffer_s: Option<f64> = None, TIMER, "Wait for a route", "A message that has had no route for this long is dropped.";
        DsrAck dsr_ack: DsrAck = DsrAck::Link, Kind::choice::<DsrAck>(), "Route maintenance", "Whose acknowledgements show that a hop works. Without link-layer ACKs it is the network layer's.";
        ZoneRadius zone_radius: u8 = 2, Kind::whole(1, 16, "hops"), "Zone radius", "Routes within it are kept ready, and those beyond it are searched for.";
        HopLimit hop_limit: u8 = 3, Kind::whole(0, 7, "relays"), "Hop limit", "lora.hop_limit: how many times a packet may be relayed.";
        NextHop next_hop: bool = true, Kind::Flag, "Next-hop routing", "Direct messages follow the relay that the last ACK came through. Off floods them all.";
    }
}

impl Routing {
    /// Whether the setting has any effect under `protocol`.
    pub fn uses(&self, protocol: Protocol, key: RoutingKey) -> bool {
        use Protocol::{Aodv, Dsr, Meshtastic, Olsr, OlsrV2, Zrp};
        use RoutingKey as K;
        let users: &[Protocol] = match key {
            K::TimeScale | K::IpHeader | K::Jitter => return protocol.is_manet(),
            K::Hello | K::NeighbourHold => &[Aodv, Olsr, OlsrV2, Zrp],
            K::HelloMin | K::LinkMetrics => &[OlsrV2],
            K::TcMin => &[OlsrV2, Zrp],
            K::Tc | K::TopologyHold => &[Olsr, OlsrV2, Zrp],
            K::AdvertiseHold | K::TcHopLimit | K::Hysteresis => &[Olsr, OlsrV2],
            K::HystAccept | K::HystReject | K::InitialQuality | K::InitialPending => &[Olsr, OlsrV2],
            K::AodvHello | K::DestinationOnly | K::GratuitousReplies => &[Aodv],
            K::NodeTraversal | K::ExpandingRing => &[Aodv, Dsr],
            K::RouteTimeout | K::NetDiameter | K::RequestRetries | K::RequestPeriod | K::Buffer => &[Aodv, Dsr, Zrp],
            K::MaxRequestPeriod => &[Dsr, Zrp],
            K::DsrAck => &[Dsr],
            K::ZoneRadius => &[Zrp],
            K::HopLimit | K::NextHop => &[Meshtastic],
        };
        users.contains(&protocol)
    }

    /// The constraints that NHDP puts on its link quality parameters.
    pub(crate) fn check_hysteresis(&self) -> Result<(), RuleError> {
        let is_accepted = self.initial_quality >= self.hyst_accept;
        let broken = [
            (self.hyst_reject > self.hyst_accept, "routing.hyst_reject must not exceed routing.hyst_accept"),
            (
                !self.hysteresis && !is_accepted,
                "without routing.hysteresis, routing.initial_quality must be at least routing.hyst_accept",
            ),
            (
                is_accepted && self.initial_pending,
                "routing.initial_pending must be false when routing.initial_quality is at least routing.hyst_accept",
            ),
            (
                self.initial_quality < self.hyst_reject && !self.initial_pending,
                "routing.initial_pending must be true when routing.initial_quality is below routing.hyst_reject",
            ),
        ];
        match broken.into_iter().find(|(is_broken, _)| *is_broken) {
            Some((_, rule)) => Err(rule.into()),
            None => Ok(()),
        }
    }
}

choice! {
    /// The method by which nodes share the channel.
    pub enum Access {
        Csma = ("csma", "CSMA/CA"),
        Tdma = ("tdma", "TDMA, fixed slots"),
        DemandTdma = ("demand-tdma", "TDMA, slots on demand"),
    }
}

section! {
    /// How nodes share the air under AODV, DSR, OLSR and ZRP. MeshCore and Meshtastic do as their firmware does.
    Mac by MacKey {
        Access access: Access = Access::Csma, Kind::choice::<Access>(), "Medium access", "Listen and back off, or take turns.";
        Acks acks: bool = true, Kind::Flag, "Link-layer ACKs", "A frame for one neighbour is acknowledged, and sent again if it is not.";
        Retries retries: Option<u8> = None, Kind::whole(0, 15, "").or_unset("automatic"), "Retries", "Automatic is 6 on 802.11b, and 3 on other radios.";
        Queue queue_packets: u32 = 50, Kind::whole(1, 1000, "packets"), "Queue", "What a node can hold for sending.";
        Slot slot_ms: Option<f64> = None, Kind::number(0.1, 60_000.0, "ms").or_unset("automatic"), "Slot", "For TDMA. Automatic fits a packet of 300 bytes and its ACK.";
    }
}

impl Mac {
    pub fn uses(&self, key: MacKey) -> bool {
        match key {
            MacKey::Retries => self.acks,
            MacKey::Slot => self.access != Access::Csma,
            _ => true,
        }
    }
}

impl Protocol {
    /// Whether it routes IP packets over a medium access of the plan's choosing.
    pub(crate) fn is_manet(self) -> bool {
        !matches!(self, Self::MeshCore | Self::Meshtastic)
    }

    pub(crate) fn runs_on(self, phy: Phy) -> bool {
        self.is_manet() || phy == Phy::Lora
    }
}
