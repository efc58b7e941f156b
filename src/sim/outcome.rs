//! What can become of a frame at a listener, and the kinds of packet.

use crate::choice::choice;

choice! {
    /// An outcome says what became of one frame at one listener.
    pub enum Outcome {
        // New to the listener, whatever it then did.
        Relayed = ("relayed", "Relayed"),
        Addressed = ("addressed", "Reached its addressee"),
        ZeroHop = ("zero_hop", "Heard, not for relaying"),
        CannotRelay = ("cannot_relay", "Heard by a non-repeater"),
        PathFull = ("path_full", "Path full"),
        HopLimit = ("hop_limit", "Hop limit"),
        HopLimitUnscoped = ("hop_limit_unscoped", "Hop limit, unscoped"),
        HopLimitAdvert = ("hop_limit_advert", "Hop limit, adverts"),
        RegionMismatch = ("region_mismatch", "Region not relayed"),
        LoopDetect = ("loop_detect", "Loop detected"),
        // Decoded, and of no use.
        AlreadySeen = ("already_seen", "Duplicate"),
        Bystander = ("bystander", "Routed to another node"),
        // Lost.
        NoLock = ("no_lock", "Collision: start missed"),
        Corrupted = ("corrupted", "Collision: corrupted"),
        TxBusy = ("tx_busy", "Listener was sending"),
        WeakSignal = ("weak_signal", "Too weak"),
        PoolFull = ("pool_full", "Queue full"),
        OldFirmware = ("old_firmware", "Firmware too old"),
        NodeDown = ("node_down", "Listener was off"),
    }
}

impl Outcome {
    /// Whether this copy was the one that the listener took the packet from.
    #[inline]
    pub(crate) fn is_first_copy(self) -> bool {
        self <= Self::LoopDetect
    }

    pub fn is_loss(self) -> bool {
        self >= Self::NoLock
    }

    /// Whether a quieter channel would have saved the frame.
    pub fn is_congestion(self) -> bool {
        matches!(self, Self::NoLock | Self::Corrupted | Self::TxBusy | Self::PoolFull)
    }

    pub fn is_collision(self) -> bool {
        matches!(self, Self::NoLock | Self::Corrupted)
    }

    /// What happened, for someone who does not know the firmware.
    pub(crate) fn explanation(self) -> &'static str {
        match self {
            Self::Relayed => "It was new here, and was queued to be passed on.",
            Self::Addressed => "It reached the node that it was meant for.",
            Self::ZeroHop => "It was heard. It is for neighbours only, so nobody passes it on.",
            Self::CannotRelay => "It was heard, by a node that does not repeat.",
            Self::PathFull => "It was heard, but its path has no room for another relay.",
            Self::HopLimit | Self::HopLimitUnscoped | Self::HopLimitAdvert => {
                "It was heard, but had come more hops than this repeater passes on."
            }
            Self::RegionMismatch => "It was heard, but this repeater does not relay its region.",
            Self::LoopDetect => {
                "It was heard, but this repeater's id was in its path already, so it was taken for a loop."
            }
            Self::AlreadySeen => "It was heard cleanly, but another copy had come first.",
            Self::Bystander => "It was heard cleanly, but is routed by way of other nodes.",
            Self::NoLock => "Another frame was on air during its preamble, so the receiver never locked on to it.",
            Self::Corrupted => {
                "The receiver had locked on, but another frame overlapped it and was not weak enough to ignore."
            }
            Self::TxBusy => "The listener was sending, and a radio cannot hear while it sends.",
            Self::WeakSignal => "It was too weak to decode over the noise.",
            Self::PoolFull => "It was decoded, but the node's queue was full, so it was dropped.",
            Self::OldFirmware => "It has longer path hashes than this node's firmware understands.",
            Self::NodeDown => "The listener was switched off.",
        }
    }

    /// Whether a gate stopped a repeater from passing on what it had read.
    pub(crate) fn is_refusal(self) -> bool {
        (Self::PathFull..=Self::LoopDetect).contains(&self)
    }
}

choice! {
    /// This is the type of a packet, under any protocol.
    pub enum PacketKind {
        Channel = ("channel", "Channel message"),
        Text = ("text", "Direct message"),
        Path = ("path", "Returned path"),
        Ack = ("ack", "ACK"),
        MultiAck = ("multi_ack", "Extra ACK"),
        Advert = ("advert", "Advert"),
        Request = ("request", "Request or reply"),
        Background = ("background", "Background"),
        // Only under other protocols than MeshCore.
        RouteRequest = ("rreq", "Route request"),
        RouteReply = ("rrep", "Route reply"),
        RouteError = ("rerr", "Route error"),
        Hello = ("hello", "HELLO"),
        LinkState = ("tc", "Link state"),
        HopAck = ("hop_ack", "Hop ACK"),
        LinkAck = ("link_ack", "Link-layer ACK"),
    }
}

impl PacketKind {
    /// Whether a protocol sends it for its own ends, above the link layer.
    pub(crate) fn is_control(self) -> bool {
        !matches!(self, Self::Channel | Self::Text | Self::Request | Self::Background | Self::LinkAck)
    }
}
