//! A client's one transfer: handshake, data, close.
//!
//! Sequence numbers count bytes, and SYN and FIN take one each, so the payload runs from position 1.

use super::event_queue::{Kind, NONE, Packet, Step};
use super::server::Receiver;
use super::setup::{ClientKind, Identity};
use super::tally::{Failure, Hop};
use super::trial::Trial;
use super::window::Window;
use crate::keyed::Key;
use crate::sim::wire::Line;
use crate::units::Time;

/// This is the state of a client's connection.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Connecting,
    Pausing,
    Sending,
    /// The transfer has succeeded, whatever becomes of the close.
    Closing,
    Closed,
    Failed(Failure),
}

/// A connection holds the state of one client's transfer, at both of its ends.
pub struct Connection {
    pub identity: Identity,
    pub phase: Phase,
    pub server: u32,
    /// Whether the pool counts it as open.
    pub is_counted: bool,
    /// The first position that is not acknowledged.
    pub acknowledged: u64,
    /// The next position to send.
    next: u64,
    /// The first position that was never sent.
    highest: u64,
    window: Option<Box<Window>>,
    tries: u8,
    pub serial: u32,
    /// When the wait is over, and when the one timer that counts fires.
    deadline: Time,
    timer_at: Time,
    pub up: Line,
    pub receiver: Receiver,
    pub retries: u32,
    pub started: Time,
    pub established: Option<Time>,
    pub first_data: Option<Time>,
    pub completed: Option<Time>,
}

impl Identity {
    /// The key of the random draws for this packet on this hop.
    pub fn draw(&self, packet: &Packet, hop: Hop) -> Key {
        self.key.with(u64::from(packet.serial) << 8 | hop as u64)
    }
}

impl Connection {
    pub fn new(identity: Identity, kind: &ClientKind, now: Time) -> Self {
        Self {
            identity,
            phase: Phase::Connecting,
            server: NONE,
            is_counted: false,
            acknowledged: 0,
            next: 1,
            highest: 1,
            window: kind.window.map(|_| Box::new(Window::new(kind.segment))),
            tries: 0,
            serial: 0,
            deadline: Time::NEVER,
            timer_at: Time::NEVER,
            up: Line::default(),
            receiver: Receiver::default(),
            retries: 0,
            started: now,
            established: None,
            first_data: None,
            completed: None,
        }
    }

    pub fn is_in_progress(&self) -> bool {
        matches!(self.phase, Phase::Connecting | Phase::Pausing | Phase::Sending)
    }
}

impl Trial<'_> {
    pub(super) fn connect(&mut self, client: u32) {
        let connection = &mut self.connections[client as usize];
        if let Some(window) = &mut connection.window {
            window.on_sent(1, self.event_queue.now);
        }
        // A client on the mesh has to know which node to send to, so its server is chosen before it starts.
        if connection.identity.node.is_none() || self.assign(client) {
            self.send(client, Kind::Syn, 0, 0);
            self.await_reply(client);
        }
    }

    #[inline(always)]
    fn send(&mut self, client: u32, kind: Kind, position: u64, payload: u32) {
        let settings = self.kind_of(client);
        let connection = &mut self.connections[client as usize];
        connection.serial = connection.serial.wrapping_add(1);
        let bytes = settings.header + payload;
        let serial = connection.serial;
        let stamp = self.event_queue.now;
        let packet = self.event_queue.create(Packet { position, stamp, client, bytes, serial, next: NONE, kind });
        self.meters.groups[settings.group as usize].sent += u64::from(bytes);
        if settings.is_on_mesh { self.send_over_mesh(packet) } else { self.send_to_balancer(packet) }
    }

    /// Deadlines move with every reply, so a timer is set only if none will fire in time.
    #[inline(always)]
    fn wait(&mut self, client: u32, span: Time) {
        let connection = &mut self.connections[client as usize];
        connection.deadline = self.event_queue.now + span;
        if connection.deadline < connection.timer_at {
            connection.timer_at = connection.deadline;
            self.event_queue.schedule(connection.deadline, Step::Timer, client, 0);
        }
    }

    #[inline(always)]
    fn await_reply(&mut self, client: u32) {
        let min_timeout = self.kind_of(client).timeout;
        let window = &self.connections[client as usize].window;
        self.wait(client, window.as_ref().map_or(min_timeout, |window| window.timeout(min_timeout)));
    }

    /// Sends the segment at `position`, and returns where it ends.
    #[inline(always)]
    fn send_segment(&mut self, client: u32, position: u64) -> u64 {
        let kind = self.kind_of(client);
        let connection = &mut self.connections[client as usize];
        let end = (position + u64::from(kind.segment)).min(kind.bytes + 1);
        if position < connection.highest {
            connection.retries += 1;
            self.retries.data += 1;
        } else {
            connection.highest = end;
            connection.first_data.get_or_insert(self.event_queue.now);
            if let Some(window) = &mut connection.window {
                window.on_sent(end, self.event_queue.now);
            }
        }
        self.send(client, Kind::Data, position, (end - position) as u32);
        end
    }

    /// Sends as much as may await acknowledgement.
    #[inline(always)]
    fn fill(&mut self, client: u32) {
        let kind = self.kind_of(client);
        let connection = &self.connections[client as usize];
        let segment = u64::from(kind.segment);
        let allowed = connection.window.as_ref().zip(kind.window).map(|(window, max)| window.size().min(max.into()));
        let mut next = connection.next;
        let limit = connection.acknowledged + allowed.unwrap_or(segment);
        while next <= kind.bytes && (next + segment).min(kind.bytes + 1) <= limit {
            next = self.send_segment(client, next);
        }
        self.connections[client as usize].next = next;
    }

    #[inline(always)]
    pub(super) fn read_reply(&mut self, Packet { client, kind, position, bytes, .. }: Packet) {
        let group = self.kind_of(client).group;
        self.meters.groups[group as usize].received += u64::from(bytes);
        let connection = &mut self.connections[client as usize];
        match (connection.phase, kind) {
            (Phase::Sending, Kind::Ack) if position > connection.acknowledged => {
                self.meters.acknowledged += position - connection.acknowledged;
                self.progress_to(client, position);
            }
            (Phase::Sending, Kind::Ack) if position == connection.acknowledged => {
                let Some(window) = &mut connection.window else { return };
                if window.on_duplicate(position, connection.highest) {
                    self.send_segment(client, position);
                }
                self.fill(client);
            }
            (Phase::Connecting, Kind::SynAck) => {
                connection.established = Some(self.event_queue.now);
                self.send(client, Kind::Established, 1, 0);
                self.progress_to(client, 1);
            }
            (Phase::Closing, Kind::FinAck) => self.end(client, Phase::Closed),
            _ => {}
        }
    }

    #[inline(always)]
    fn progress_to(&mut self, client: u32, position: u64) {
        let kind = self.kind_of(client);
        let now = self.event_queue.now;
        let connection = &mut self.connections[client as usize];
        let bytes = position - connection.acknowledged.max(1);
        connection.acknowledged = position;
        connection.next = connection.next.max(position);
        connection.tries = 0;
        let is_next_lost = connection.window.as_mut().is_some_and(|window| window.on_progress(position, bytes, now));
        if position > kind.bytes {
            connection.phase = Phase::Closing;
            connection.completed = Some(now);
            self.in_progress -= 1;
            self.send(client, Kind::Fin, position, 0);
        } else if kind.pause > Time::ZERO {
            connection.phase = Phase::Pausing;
            return self.wait(client, kind.pause);
        } else {
            connection.phase = Phase::Sending;
            if is_next_lost {
                self.send_segment(client, position);
            }
            self.fill(client);
        }
        self.await_reply(client);
    }

    pub(super) fn on_timer(&mut self, client: u32) {
        let kind = self.kind_of(client);
        let now = self.event_queue.now;
        let connection = &mut self.connections[client as usize];
        if connection.timer_at != now || matches!(connection.phase, Phase::Closed | Phase::Failed(_)) {
            return;
        }
        connection.timer_at = Time::NEVER;
        if connection.deadline > now {
            let left = connection.deadline - now;
            return self.wait(client, left);
        }
        let phase = connection.phase;
        let position = connection.acknowledged;
        if phase != Phase::Pausing {
            connection.tries += 1;
            if let Some(window) = &mut connection.window {
                window.on_timeout(position, connection.highest);
            }
        }
        match phase {
            Phase::Connecting if connection.tries > kind.retries => {
                return self.end(client, Phase::Failed(Failure::HandshakeTimeout));
            }
            Phase::Sending if connection.tries > kind.retries => {
                return self.end(client, Phase::Failed(Failure::DataTimeout));
            }
            Phase::Closing if connection.tries > kind.retries => return self.end(client, Phase::Closed),
            Phase::Connecting | Phase::Closing => {
                let (packet, count) = match phase {
                    Phase::Connecting => (Kind::Syn, &mut self.retries.syn),
                    _ => (Kind::Fin, &mut self.retries.fin),
                };
                connection.retries += 1;
                *count += 1;
                self.send(client, packet, position, 0);
            }
            _ => {
                connection.phase = Phase::Sending;
                connection.next = position;
                self.fill(client);
            }
        }
        self.await_reply(client);
    }

    /// The balancer and the server forget the client at once, which stands in for their own timers.
    pub(super) fn end(&mut self, client: u32, phase: Phase) {
        let connection = &mut self.connections[client as usize];
        self.in_progress -= u32::from(connection.is_in_progress());
        connection.phase = phase;
        self.release(client);
        self.leave_half_open(client);
    }
}
