//! Medium access: a queue at each node, CSMA/CA or TDMA, ACKs and retries.
//!
//! Every frame waits out a backoff, even on a channel that has long been idle. There is no RTS/CTS and no ARP.
//! TDMA clocks are perfect, slots are never reused at a distance, and asking for one costs nothing.

use super::link::Contention;
use super::packet::{BROADCAST, Header, INITIAL_TTL, Packet};
use super::station::{OnAir, Outgoing, OwedAck, Phase, Station};
use crate::keyed::{Key, Purpose};
use crate::network::NodeIndex;
use crate::plan::Access;
use crate::sim::protocols::hosted::{INSPECT, Port, dispatched};
use crate::sim::protocols::meshcore::Budget;
use crate::sim::protocols::setup::{NodeRandom, Setup};
use crate::sim::{Content, Counter, IpPacket, NO_MESSAGE, Note, Outcome, PacketKind, Scenario};
use crate::units::Time;

pub const SEND_ACK: u32 = INSPECT - 2;
/// macMaxCSMABackoffs of 802.15.4.
const MAX_CSMA_BACKOFFS: u8 = 4;

/// A failure says why the link layer gave up on a packet.
pub enum Failure<H> {
    /// The neighbour never acknowledged it.
    Unanswered(Outgoing<H>),
    /// The channel was never free.
    Unsent(Outgoing<H>),
}

/// This is the medium access control of every node in a trial.
pub struct Mac<'a, H> {
    scenario: &'a Scenario,
    setup: &'a Setup,
    stations: Vec<Station<H>>,
    /// The first TDMA slot that nobody has asked for.
    free_slot: u64,
    scratch: Vec<u8>,
}

impl<'a, H: Header> Mac<'a, H> {
    pub fn new(scenario: &'a Scenario, setup: &'a Setup, trial: Key) -> Self {
        let station = |node: NodeIndex| {
            let random = NodeRandom::new(trial, scenario.node_key(node.index()), Purpose::Backoff);
            Station::new(random, setup.first_budget(scenario, node))
        };
        Self {
            scenario,
            setup,
            stations: NodeIndex::all(scenario.node_count()).map(station).collect(),
            free_slot: 0,
            scratch: Vec::new(),
        }
    }

    /// A frame that is on air still ends as it would have.
    pub fn switch_off(&mut self, node: NodeIndex) {
        let station = &mut self.stations[node];
        let current = station.current.take().filter(|_| station.on_air == OnAir::Packet);
        *station = Station { current, on_air: station.on_air, ..Station::new(station.random, Budget::FULL) };
    }

    /// Says whether it was taken: the queue may be full, or the packet too long for a slot.
    pub fn enqueue(&mut self, port: &mut dyn Port, node: NodeIndex, next_hop: NodeIndex, packet: Packet<H>) -> bool {
        let link = &self.setup.link;
        let station = &mut self.stations[node];
        let bytes = usize::from(self.setup.routing.ip_header_bytes) + packet.payload_bytes(&mut self.scratch);
        let airtime = link.airtime(&self.scenario.radios[node].timing.modem, bytes);
        if station.queue.len() >= link.queue
            || (link.access != Access::Csma && airtime + link.ack_wait() > link.tdma_slot)
        {
            return false;
        }
        let due = port.now();
        port.note(node, &|| Note::Queued { packet: packet.identity(), due, depth: station.queue.len() + 1 });
        station.queue.push_back(Outgoing { next_hop, packet, bytes, airtime });
        if station.phase == Phase::Idle && station.on_air != OnAir::Packet {
            self.take_next(port, node);
        }
        true
    }

    /// Ends the work on the current packet, which it returns, and starts on the next.
    fn take_next(&mut self, port: &mut dyn Port, node: NodeIndex) -> Option<Outgoing<H>> {
        let station = &mut self.stations[node];
        let done = std::mem::replace(&mut station.current, station.queue.pop_front());
        station.phase = Phase::Idle;
        station.wake_at = Time::NEVER;
        station.tries = 0;
        station.busy_assessments = 0;
        station.is_taken = false;
        self.contend(port, node);
        done
    }

    fn contend(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let link = &self.setup.link;
        let station = &mut self.stations[node];
        let Some(current) = &station.current else { return };
        let allowed = self.setup.nodes[node]
            .duty_limit
            .as_ref()
            .map_or(Time::ZERO, |duty_limit| station.budget.ready_at(duty_limit));
        let allowed_in_whole_micros = Time::from_micros(allowed.0.div_ceil(1000));
        let earliest = port.now().max(allowed_in_whole_micros).max(station.idle_from);
        let at = if link.access == Access::Csma {
            let doublings = if link.contention == Contention::Widen { station.busy_assessments } else { station.tries };
            let window = (link.window[0] << doublings).min(link.window[1]);
            station.counting_from = if link.contention == Contention::Freeze {
                earliest.max(station.idle_from + link.idle_gap)
            } else {
                earliest + link.idle_gap
            };
            station.counting_from + link.backoff_slot * station.random.draw().below(window)
        } else if earliest + current.airtime + link.ack_wait() <= station.slot_end {
            earliest
        } else {
            let next = earliest.0.div_ceil(link.tdma_slot.0);
            let slot = match link.access {
                Access::Tdma => {
                    let slots_until_own = (u64::from(node.0) + link.nodes - next % link.nodes) % link.nodes;
                    next + slots_until_own
                }
                // It asks only once its budget allows, so as to hold nobody up.
                _ if allowed > port.now() => {
                    station.phase = Phase::Contending;
                    return station.wake(port, node, earliest);
                }
                _ => next.max(self.free_slot),
            };
            self.free_slot = slot + 1;
            station.slot_end = link.tdma_slot * (slot + 1);
            link.tdma_slot * slot
        };
        station.phase = Phase::Contending;
        station.wake(port, node, at);
    }

    pub fn on_wake(&mut self, port: &mut dyn Port, node: NodeIndex) -> Option<Failure<H>> {
        let link = &self.setup.link;
        let station = &mut self.stations[node];
        let now = port.now();
        if station.armed_at != now {
            return None;
        }
        station.armed_at = Time::NEVER;
        match station.phase {
            _ if station.wake_at > now => station.wake(port, node, station.wake_at),
            Phase::AwaitingAck if station.tries > link.retries => {
                return self.take_next(port, node).map(Failure::Unanswered);
            }
            Phase::AwaitingAck => self.contend(port, node),
            Phase::Contending => return self.assess_channel(port, node),
            Phase::Idle | Phase::Sending => {}
        }
        None
    }

    /// The backoff has run out, or the slot has come.
    fn assess_channel(&mut self, port: &mut dyn Port, node: NodeIndex) -> Option<Failure<H>> {
        let link = &self.setup.link;
        let station = &mut self.stations[node];
        let now = port.now();
        let is_csma = link.access == Access::Csma;
        let sensed = match link.contention {
            _ if !port.can_send(node) || station.owed_ack.is_some() => now + link.backoff_slot,
            _ if !is_csma => now,
            Contention::Freeze => port.busy_until(node),
            _ => port.busy_until(node).max(station.idle_from),
        };
        if sensed <= now && (is_csma || now < station.slot_end) {
            self.send(port, node);
            return None;
        }
        if is_csma && link.contention == Contention::Widen {
            station.busy_assessments += 1;
            if station.busy_assessments > MAX_CSMA_BACKOFFS {
                return self.take_next(port, node).map(Failure::Unsent);
            }
        } else {
            station.idle_from = station.idle_from.max(sensed);
        }
        self.contend(port, node);
        None
    }

    fn send(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let link = &self.setup.link;
        let station = &mut self.stations[node];
        let now = port.now();
        let Some(Outgoing { next_hop, packet, bytes, airtime }) = &station.current else { return };
        station.measured = packet.data.map_or_else(|| port.measures(self.scenario.span), |data| data.measured);
        let budget = || station.budget.share_left(self.setup.nodes[node].duty_limit.as_ref()?, now);
        let addressee = Some(packet.destination).filter(|&to| to != BROADCAST);
        port.note(node, &|| dispatched(packet.identity(), addressee, station.queue.len(), budget()));
        let content = Content {
            message: packet.data.map_or(NO_MESSAGE, |data| data.message),
            kind: packet.kind(),
            bytes: link.framed(*bytes) as u16,
            hops: packet.data.filter(|_| packet.destination != BROADCAST).map_or(0, |_| INITIAL_TTL - packet.ttl),
            is_routed: *next_hop != BROADCAST,
            is_relay: packet.source != node,
        };
        port.count_if(station.measured && station.tries == 0 && packet.data.is_some(), node, Counter::Transmitted);
        if let Some(packets) = port.log().and_then(|log| log.packets.as_mut()) {
            packets.push(IpPacket {
                at: now,
                sender: node,
                next_hop: content.is_routed.then_some(*next_hop),
                bytes: packet.to_bytes(),
            });
        }
        let airtime = *airtime;
        let measured = station.measured;
        station.phase = Phase::Sending;
        station.on_air = OnAir::Packet;
        station.wake_at = Time::NEVER;
        station.tries += 1;
        station.busy_assessments = 0;
        self.transmit(port, node, measured, content, airtime);
    }

    fn transmit(&mut self, port: &mut dyn Port, node: NodeIndex, measured: bool, content: Content, airtime: Time) {
        let link = &self.setup.link;
        let station = &mut self.stations[node];
        let now = port.now();
        let end = port.transmit(node, station.random.draw(), measured, content, airtime);
        if let Some(duty_limit) = &self.setup.nodes[node].duty_limit {
            station.budget.pay(duty_limit, now, end);
        }
        station.defer(link, now, end);
        if link.contention == Contention::Freeze && link.access == Access::Csma {
            let awaits_ack = link.acks && content.is_routed && content.kind != PacketKind::LinkAck;
            let until = if awaits_ack { end + link.turnaround + link.ack_time } else { end };
            for edge in port.audible_at(node) {
                self.stations[edge.listener].defer(link, now, until);
            }
        }
    }

    pub fn send_ack(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let link = &self.setup.link;
        let station = &mut self.stations[node];
        let Some(OwedAck { to, message, measured }) = station.owed_ack.take().filter(|_| port.can_send(node)) else {
            return;
        };
        station.on_air = OnAir::Ack { to };
        let content = Content {
            message,
            kind: PacketKind::LinkAck,
            bytes: link.ack_bytes as u16,
            hops: 0,
            is_routed: true,
            is_relay: false,
        };
        self.transmit(port, node, measured, content, link.ack_time);
    }

    pub fn on_sent(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let link = &self.setup.link;
        let station = &mut self.stations[node];
        if std::mem::replace(&mut station.on_air, OnAir::Nothing) != OnAir::Packet {
            return;
        }
        if link.acks
            && station.phase == Phase::Sending
            && station.current.as_ref().is_some_and(|sent| sent.next_hop != BROADCAST)
        {
            station.phase = Phase::AwaitingAck;
            let deadline = port.now() + link.ack_wait();
            station.wake(port, node, deadline);
        } else {
            self.take_next(port, node);
        }
    }

    /// The packet for the listener's network layer, or else what became of the frame: `Addressed` for an awaited ACK.
    pub fn on_frame(
        &mut self,
        port: &mut dyn Port,
        sender: NodeIndex,
        listener: NodeIndex,
    ) -> Result<Packet<H>, Outcome> {
        let link = &self.setup.link;
        let now = port.now();
        let [from, to] =
            self.stations.get_disjoint_mut([sender.index(), listener.index()]).expect("no node hears itself");
        let sent = match (from.on_air, &from.current) {
            (OnAir::Packet, Some(sent)) => sent,
            (on_air, _) if on_air == (OnAir::Ack { to: listener }) && to.phase == Phase::AwaitingAck => {
                self.take_next(port, listener);
                return Err(Outcome::Addressed);
            }
            _ => return Err(Outcome::Bystander),
        };
        if sent.next_hop == BROADCAST {
            return Ok(sent.packet.clone());
        }
        if link.acks && (sent.next_hop == listener || link.contention == Contention::Redraw) {
            to.idle_from = to.idle_from.max(now + link.turnaround + link.ack_time);
        }
        if sent.next_hop != listener {
            return Err(Outcome::Bystander);
        }
        if link.acks {
            let message = sent.packet.data.map_or(NO_MESSAGE, |data| data.message);
            to.owed_ack = Some(OwedAck { to: sender, message, measured: from.measured });
            port.set_timer(listener, now + link.turnaround, SEND_ACK);
        }
        let is_duplicate = std::mem::replace(&mut from.is_taken, true);
        if is_duplicate { Err(Outcome::AlreadySeen) } else { Ok(sent.packet.clone()) }
    }
}
