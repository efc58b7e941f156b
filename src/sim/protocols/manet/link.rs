//! The link layer's sizes and times for each kind of radio.
//!
//! 802.11b and 802.15.4 follow their standards. LoRa has no standard for this, so it gets a seven-byte header
//! (two addresses, a sequence number and flags) and backoff slots just long enough to sense a frame in.
//! A packet too long for one frame goes as fragments back to back, which are lost or acknowledged together.

use crate::plan::{Access, Mac};
use crate::radio::{Modem, Phy};
use crate::sim::protocols::setup::PREAMBLE_SYMBOLS;
use crate::units::Time;

/// The specifications' timers suit a radio that sends 64 bytes in no more than this,
const BRISK_FRAME: Time = Time::from_millis(10);
/// and a schedule that comes round in no more than this.
const BRISK_ROUND: Time = Time::from_millis(40);
const SLOT_PACKET_BYTES: usize = 300;

/// What a node does when it finds the channel busy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contention {
    /// 802.11 counts its backoff down only while the channel is idle.
    Freeze,
    /// 802.15.4 doubles its window, and gives up at the fifth busy look.
    Widen,
    /// It waits for the frame to end, and draws again.
    Redraw,
}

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

impl LinkLayer {
    pub fn new(mac: &Mac, slowest: Modem, nodes: usize) -> Self {
        let micros = Time::from_micros;
        let symbol = slowest.symbol_time();
        let (contention, retries, [header_bytes, ack_bytes, frame_bytes], [backoff_slot, turnaround, idle_gap], window) =
            match slowest.phy {
                Phy::Lora => (Contention::Redraw, 3, [7, 5, 255], [symbol * 6, symbol * 2, symbol * 8], [16, 128]),
                Phy::Wpan => (Contention::Widen, 3, [11, 5, 127], [micros(320), micros(192), micros(320)], [8, 32]),
                // The header holds LLC/SNAP and the checksum.
                _ => (Contention::Freeze, 6, [36, 14, 1536], [micros(20), micros(10), micros(50)], [32, 1024]),
            };
        // 802.11b acknowledges at a basic rate.
        let basic = if matches!(slowest.phy, Phy::Wifi5 | Phy::Wifi11) {
            Modem { phy: Phy::Wifi2, ..slowest }
        } else {
            slowest
        };
        let mut link = Self {
            access: mac.access,
            contention,
            acks: mac.acks,
            retries: mac.retries.unwrap_or(retries),
            queue: mac.queue_packets as usize,
            header_bytes,
            ack_bytes,
            frame_bytes,
            backoff_slot,
            turnaround,
            idle_gap,
            window,
            ack_time: basic.airtime(PREAMBLE_SYMBOLS, ack_bytes),
            tdma_slot: Time::ZERO,
            mtu: frame_bytes - header_bytes,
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
        packet_bytes + self.header_bytes * packet_bytes.div_ceil(self.frame_bytes - self.header_bytes).max(1)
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
        let frame = self.slowest.airtime(PREAMBLE_SYMBOLS, 64);
        (frame.seconds() / BRISK_FRAME.seconds()).max(round.seconds() / BRISK_ROUND.seconds()).max(1.0).round()
    }
}
