//! A trial's events and packets.

use super::setup::Service;
use crate::sim::clock::{Class, Clock, Event, MAX_SUBJECT};
use crate::units::Time;

pub const NONE: u32 = u32::MAX;
/// The clock's slots span 2²¹ of its units, and its wheel this many slots.
const SLOT_BITS: u32 = 21;
const WHEEL_SLOTS: u64 = 4096;
const STEP_SHIFT: u32 = 28;

/// A step is something that happens to a client or a packet. Those that are due together happen in order of class,
/// client and step.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    AtIngress,
    AtBalancer,
    AtServer,
    AtClient,
    Served,
    OffMesh,
    OutputFree,
    BudgetFree,
    Command,
    Arrival,
    Timer,
    Pause,
}

/// This is the type of a transport packet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Syn,
    /// The third packet of the handshake.
    Established,
    Data,
    Fin,
    SynAck,
    Ack,
    FinAck,
}

/// This is a transport packet on its way between a client and a server.
#[derive(Clone, Copy)]
pub struct Packet {
    /// For data, the sequence number of its first byte; for a reply, the next one expected.
    pub position: u64,
    /// When it, or the packet that it answers, left for the server.
    pub stamp: Time,
    pub client: u32,
    /// With its header.
    pub bytes: u32,
    /// Counts the client's packets, for the draws that concern this one.
    pub serial: u32,
    /// The packet behind it in an output's queue, or the next free place.
    pub next: u32,
    pub kind: Kind,
}

impl Kind {
    #[inline(always)]
    pub fn is_reply(self) -> bool {
        matches!(self, Self::SynAck | Self::Ack | Self::FinAck)
    }
}

impl Step {
    const ALL: [Self; 12] = {
        use Step::*;
        [
            AtIngress, AtBalancer, AtServer, AtClient, Served, OffMesh, OutputFree, BudgetFree, Command, Arrival,
            Timer, Pause,
        ]
    };

    #[inline(always)]
    fn class(self) -> Class {
        match self {
            Self::Command => Class::Power,
            Self::Arrival => Class::Message,
            Self::Timer | Self::Pause => Class::Timer,
            _ => Class::FrameEnd,
        }
    }
}

/// This holds a trial's future events and the packets that are under way.
pub struct EventQueue {
    pub now: Time,
    clock: Clock,
    /// The clock's wheel is sized for radio frames. Stretching time by this many bits fits it to the wires.
    stretch: u32,
    end: Time,
    pub packets: Vec<Packet>,
    free: u32,
}

impl EventQueue {
    pub fn new(service: &Service) -> Self {
        let packet = service.kinds.iter().map(|kind| kind.segment + kind.header).max().unwrap_or(1);
        let longest = service.wires().map(|wire| wire.delay + wire.jitter + wire.rate.time_for(packet)).max();
        let slot_bits = (2 * longest.unwrap_or_default().0 / WHEEL_SLOTS).next_power_of_two().ilog2();
        let stretch = SLOT_BITS.saturating_sub(slot_bits).min(service.duration.0.leading_zeros() - 1);
        Self {
            now: Time::ZERO,
            clock: Clock::default(),
            stretch,
            end: service.duration,
            packets: Vec::new(),
            free: NONE,
        }
    }

    /// What would happen after the end never does.
    #[inline(always)]
    pub fn schedule(&mut self, at: Time, step: Step, who: u32, packet: u32) {
        if at <= self.end {
            let token = (step as u32) << STEP_SHIFT | packet;
            self.clock.schedule(Event::new(Time(at.0 << self.stretch), step.class(), who, token));
        }
    }

    /// Comes after all else that is due at that time.
    pub fn pause_at(&mut self, at: Time) {
        self.schedule(at, Step::Pause, MAX_SUBJECT, 0);
    }

    /// Takes a packet to its next step, or frees it if it does not get there.
    #[inline(always)]
    pub fn pass(&mut self, packet: u32, arrival: Option<Time>, step: Step) {
        match arrival.filter(|&at| at <= self.end) {
            Some(at) => self.schedule(at, step, self.packets[packet as usize].client, packet),
            None => self.discard(packet),
        }
    }

    pub fn next_at(&self) -> Time {
        self.clock.next_at().map_or(self.end, |at| Time(at.0 >> self.stretch))
    }

    /// The next step, whom it concerns, and its packet.
    #[inline(always)]
    pub fn advance(&mut self) -> Option<(Step, u32, u32)> {
        let event = self.clock.advance()?;
        self.now = Time(event.at.0 >> self.stretch);
        let step = Step::ALL[(event.token() >> STEP_SHIFT) as usize];
        let packet = event.token() % (1 << STEP_SHIFT);
        Some((step, event.subject(), packet))
    }

    #[inline(always)]
    pub fn create(&mut self, packet: Packet) -> u32 {
        match self.packets.get_mut(self.free as usize) {
            Some(place) => {
                let next_free = place.next;
                *place = packet;
                std::mem::replace(&mut self.free, next_free)
            }
            None => {
                self.packets.push(packet);
                self.packets.len() as u32 - 1
            }
        }
    }

    #[inline(always)]
    pub fn discard(&mut self, packet: u32) {
        self.packets[packet as usize].next = std::mem::replace(&mut self.free, packet);
    }
}
