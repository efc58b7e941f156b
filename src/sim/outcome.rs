use crate::choice::choice;

choice! {
    /// What became of one frame at one listener.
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
        NoLock = ("no_lock", "Collision: no lock"),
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
    pub fn is_first_copy(self) -> bool {
        self <= Self::LoopDetect
    }

    pub fn is_loss(self) -> bool {
        self >= Self::NoLock
    }

    pub fn is_collision(self) -> bool {
        matches!(self, Self::NoLock | Self::Corrupted)
    }

    /// Whether a gate stopped a repeater from passing on what it had read.
    pub fn is_refusal(self) -> bool {
        (Self::PathFull..=Self::LoopDetect).contains(&self)
    }
}

choice! {
    pub enum PacketKind {
        Channel = ("channel", "Channel message"),
        Text = ("text", "Direct message"),
        Path = ("path", "Returned path"),
        Ack = ("ack", "ACK"),
        MultiAck = ("multi_ack", "Extra ACK"),
        Advert = ("advert", "Advert"),
        Request = ("request", "Request or reply"),
        Background = ("background", "Background"),
    }
}
