//! A server: the half-open limit, the queue for service, and an acknowledgement for every segment.

use std::collections::BTreeMap;

use super::client::Phase;
use super::event_queue::{Kind, Step};
use super::tally::Hop;
use super::trial::Trial;
use crate::sim::wire::Line;
use crate::units::Time;

/// This is the state of one server during a trial.
#[derive(Clone, Default)]
pub struct ServerState {
    pub up: Line,
    pub worker: Line,
    pub half_open: u32,
    pub refused: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Handshake {
    #[default]
    Unknown,
    HalfOpen,
    Over,
}

/// This is the server's end of one connection.
#[derive(Default)]
pub struct Receiver {
    handshake: Handshake,
    /// The payload that has come in order, and all that has come at least once.
    in_order: u64,
    pub unique: u64,
    /// The lengths of the segments beyond a gap, by position.
    ahead: BTreeMap<u64, u32>,
}

impl Receiver {
    /// Returns the next position that it expects.
    #[inline(always)]
    fn take(&mut self, position: u64, payload: u32) -> u64 {
        if position == self.in_order + 1 {
            self.unique += u64::from(payload);
            self.in_order += u64::from(payload);
            while !self.ahead.is_empty()
                && let Some(more) = self.ahead.remove(&(self.in_order + 1))
            {
                self.in_order += u64::from(more);
            }
        } else if position > self.in_order && self.ahead.insert(position, payload).is_none() {
            self.unique += u64::from(payload);
        }
        self.in_order + 1
    }
}

impl Trial<'_> {
    #[inline(always)]
    pub(super) fn at_server(&mut self, index: u32) {
        let packet = self.event_queue.packets[index as usize];
        let connection = &mut self.connections[packet.client as usize];
        let server = connection.server as usize;
        let settings = &self.service.servers[server];
        let state = &mut self.servers[server];
        if self.pool.members[server].is_removed {
            return self.event_queue.discard(index);
        }
        self.meters.servers[server].received += u64::from(packet.bytes);
        if packet.kind == Kind::Syn {
            if connection.receiver.handshake == Handshake::Unknown && connection.phase == Phase::Connecting {
                if state.half_open >= settings.half_open {
                    state.refused += 1;
                    return self.event_queue.discard(index);
                }
                state.half_open += 1;
                connection.receiver.handshake = Handshake::HalfOpen;
            }
            return self.reply(index, Kind::SynAck, 1);
        }
        self.leave_half_open(packet.client);
        match packet.kind {
            Kind::Data if settings.service == Time::ZERO => self.serve(index),
            Kind::Data => {
                let worker = &mut self.servers[server].worker;
                let done = worker.admit(self.event_queue.now, settings.service, settings.backlog);
                if done.is_some() {
                    worker.counts.packets += 1;
                    worker.counts.bytes += u64::from(packet.bytes);
                }
                self.event_queue.pass(index, done, Step::Served);
            }
            Kind::Fin => self.reply(index, Kind::FinAck, packet.position + 1),
            _ => self.event_queue.discard(index),
        }
    }

    #[inline(always)]
    pub(super) fn leave_half_open(&mut self, client: u32) {
        let connection = &mut self.connections[client as usize];
        if std::mem::replace(&mut connection.receiver.handshake, Handshake::Over) == Handshake::HalfOpen {
            self.servers[connection.server as usize].half_open -= 1;
        }
    }

    #[inline(always)]
    pub(super) fn serve(&mut self, index: u32) {
        let packet = self.event_queue.packets[index as usize];
        let header = self.kind_of(packet.client).header;
        let connection = &mut self.connections[packet.client as usize];
        if self.pool.members[connection.server as usize].is_removed {
            return self.event_queue.discard(index);
        }
        let expected = connection.receiver.take(packet.position, packet.bytes - header);
        self.reply(index, Kind::Ack, expected);
    }

    /// Turns a packet into its reply.
    #[inline(always)]
    fn reply(&mut self, index: u32, kind: Kind, position: u64) {
        let header = self.kind_of(self.event_queue.packets[index as usize].client).header;
        let packet = &mut self.event_queue.packets[index as usize];
        packet.kind = kind;
        packet.position = position;
        packet.bytes = header;
        let connection = &self.connections[packet.client as usize];
        let server = connection.server as usize;
        self.meters.servers[server].sent += u64::from(header);
        let settings = &self.service.servers[server];
        if !settings.is_wired {
            return self.send_over_mesh(index);
        }
        let key = || connection.identity.draw(packet, Hop::FromServers);
        let arrival = self.servers[server].up.carry(&settings.up, self.event_queue.now, header, key);
        self.event_queue.pass(index, arrival, Step::AtIngress);
    }
}
