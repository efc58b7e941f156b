//! The link layer's sizes and times for each kind of radio.
//!
//! 802.11b and 802.15.4 follow their standards. LoRa has no standard for this, so it gets a seven-byte header
//! (two addresses, a sequence number and flags) and backoff slots just long enough to sense a frame in.
//! A packet too long for one frame goes as fragments back to back, which are lost or acknowledged together.

use crate::plan::{Access, Mac};
use crate::radio::{Modem, Phy};
use crate::sim::protocols::setup::PREAMBLE_SYMBOLS;
use crate::units::Time;

/// The length of frame by which radios are compared for speed.
pub const REFERENCE_FRAME_BYTES: usize = 64;
/// The specifications' timers suit a radio that sends such a frame in no more than this time.
const NOMINAL_FRAME_TIME: Time = Time::from_millis(10);
/// They also suit a TDMA schedule that repeats in no more than this time.
const NOMINAL_TDMA_ROUND: Time = Time::from_millis(40);
const SLOT_PACKET_BYTES: usize = 300;

/// This is what a node does when it finds the channel busy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contention {
    /// 802.11 counts its backoff down only while the channel is idle.
    Freeze,
    /// 802.15.4 doubles its window, and gives up when it finds the channel busy a fifth time.
    Widen,
    /// It waits for the frame to end, and draws again.
    Redraw,
}

/// This holds the link layer's frame sizes, times and limits, which all nodes share.
#[derive(Clone, Debug)]
pub struct LinkLayer {
    pub access: Access,
    pub contention: Contention,
    pub acks: bool,
    pub retries: u8,
    pub queue: usize,
    pub header_bytes: usize,
    pub ack_bytes: usize,
    frame_bytes: usize,
    pub backoff_slot: Time,
    /// From the end of a frame to its ACK.
    pub turnaround: Time,
    /// How long the channel must have been idle before a backoff counts.
    pub idle_gap: Time,
    /// The first and the widest backoff window, in slots.
    pub window: [u64; 2],
    /// Of the slowest radio.
    pub ack_time: Time,
    pub tdma_slot: Time,
    /// The longest packet that goes in one frame and one slot.
    pub mtu: usize,
    pub nodes: u64,
    slowest: Modem,
}

/// The link layer's constants for one kind of radio. The fields are those of [`LinkLayer`].
struct PhyParameters {
    contention: Contention,
    retries: u8,
    header_bytes: usize,
    ack_bytes: usize,
    frame_bytes: usize,
    backoff_slot: Time,
    turnaround: Time,
    idle_gap: Time,
    window: [u64; 2],
}

impl PhyParameters {
    fn of(modem: &Modem) -> Self {
        let micros = Time::from_micros;
        let symbol = modem.symbol_time();
        match modem.phy {
            Phy::Lora => Self {
                contention: Contention::Redraw,
                retries: 3,
                header_bytes: 7,
                ack_bytes: 5,
                frame_bytes: 255,
                backoff_slot: symbol * 6,
                turnaround: symbol * 2,
                idle_gap: symbol * 8,
                window: [16, 128],
            },
            Phy::Wpan => Self {
                contention: Contention::Widen,
                retries: 3,
                header_bytes: 11,
                ack_bytes: 5,
                frame_bytes: 127,
                backoff_slot: micros(320),
                turnaround: micros(192),
                idle_gap: micros(320),
                window: [8, 32],
            },
            // The header holds LLC/SNAP and the checksum.
            _ => Self {
                contention: Contention::Freeze,
                retries: 6,
                header_bytes: 36,
                ack_bytes: 14,
                frame_bytes: 1536,
                backoff_slot: micros(20),
                turnaround: micros(10),
                idle_gap: micros(50),
                window: [32, 1024],
            },
        }
    }
}

impl LinkLayer {
    pub fn new(mac: &Mac, slowest: Modem, nodes: usize) -> Self {
        let micros = Time::from_micros;
        let phy = PhyParameters::of(&slowest);
        // 802.11b acknowledges at a basic rate.
        let basic = if matches!(slowest.phy, Phy::Wifi5 | Phy::Wifi11) {
            Modem { phy: Phy::Wifi2, ..slowest }
        } else {
            slowest
        };
        let mut link = Self {
            access: mac.access,
            contention: phy.contention,
            acks: mac.acks,
            retries: mac.retries.unwrap_or(phy.retries),
            queue: mac.queue_packets as usize,
            header_bytes: phy.header_bytes,
            ack_bytes: phy.ack_bytes,
            frame_bytes: phy.frame_bytes,
            backoff_slot: phy.backoff_slot,
            turnaround: phy.turnaround,
            idle_gap: phy.idle_gap,
            window: phy.window,
            ack_time: basic.airtime(PREAMBLE_SYMBOLS, phy.ack_bytes),
            tdma_slot: Time::ZERO,
            mtu: phy.frame_bytes - phy.header_bytes,
            nodes: nodes as u64,
            slowest,
        };
        let exchange = |link: &Self, bytes| link.airtime(&slowest, bytes) + link.ack_wait();
        link.tdma_slot =
            mac.slot_ms.map_or(exchange(&link, SLOT_PACKET_BYTES), |millis| micros((millis * 1000.0) as u64));
        if mac.access != Access::Csma {
            link.mtu = (1..=link.mtu).rfind(|&bytes| exchange(&link, bytes) <= link.tdma_slot).unwrap_or(0);
        }
        link
    }

    /// The bytes on air for a packet, over all its fragments.
    pub fn framed(&self, packet_bytes: usize) -> usize {
        let fragments = packet_bytes.div_ceil(self.frame_bytes - self.header_bytes).max(1);
        packet_bytes + self.header_bytes * fragments
    }

    pub fn airtime(&self, modem: &Modem, packet_bytes: usize) -> Time {
        let bytes = self.framed(packet_bytes);
        let whole = (bytes - 1) / self.frame_bytes;
        let last = modem.airtime(PREAMBLE_SYMBOLS, bytes - whole * self.frame_bytes);
        if whole == 0 { last } else { last + modem.airtime(PREAMBLE_SYMBOLS, self.frame_bytes) * whole as u64 }
    }

    /// From the end of a frame until its sender gives up on the ACK.
    pub fn ack_wait(&self) -> Time {
        self.turnaround + self.ack_time + self.backoff_slot
    }

    /// How much slower than the specifications assume this link is.
    pub fn time_scale(&self) -> f64 {
        let round = match self.access {
            Access::Csma => Time::ZERO,
            Access::Tdma => self.tdma_slot * self.nodes,
            Access::DemandTdma => self.tdma_slot * 4,
        };
        let frame = self.slowest.airtime(PREAMBLE_SYMBOLS, REFERENCE_FRAME_BYTES);
        let by_frame = frame.seconds() / NOMINAL_FRAME_TIME.seconds();
        let by_round = round.seconds() / NOMINAL_TDMA_ROUND.seconds();
        by_frame.max(by_round).max(1.0).round()
    }
}
