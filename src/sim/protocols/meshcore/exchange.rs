//! Messages for one addressee: the tries, the returned paths and the ACKs.

use super::MeshCore;
use super::direct::ACK_SPACING;
use super::packet::{Frame, Packet, Priority, path_of};
use super::routes::Route;
use crate::keyed::{Key, Purpose};
use crate::meshcore::frame::{path_payload, room_post_payload};
use crate::meshcore::{Role, delays};
use crate::network::NodeIndex;
use crate::sim::protocols::Medium;
use crate::sim::{MessageKind, Outcome, PacketKind, Recorder};
use crate::units::Time;

const REPLY_DELAY: Time = Time::from_millis(200);
const PATH_BACK_DELAY: Time = Time::from_millis(500);
const PATH_RESEND_DELAY: Time = Time::from_millis(3000);
const FILLER_BYTES: usize = 4;
/// A companion remembers this many tries that await an ACK.
const MAX_AWAITED_ACKS: u32 = 8;
const MAX_ROOM_POSTS: u32 = 32;
const FIRST_PUSH_DELAY: Time = Time::from_millis(6000);
const PUSH_SPACING: Time = Time::from_millis(1200);
const APP_TRIES: u8 = 4;
const ROOM_TRIES: u8 = 3;
const URGENT_ALERT_TRIES: u8 = 4;
/// What the firmware allows for a frame's header when it sizes the wait for an ACK.
const ASSUMED_HEADER_BYTES: usize = 6;
const ROOM_FLOOD_TIMEOUT_MS: u32 = 12_000;
const ROOM_BASE_TIMEOUT_MS: u32 = 4000;
const ROOM_HOP_TIMEOUT_MS: u32 = 2000;
const SENSOR_TIMEOUT_MS: u32 = 8000;
const SERVER_ACK_BYTES: usize = 4;

/// An exchange follows one addressed message through its tries, until it is confirmed or given up.
pub struct Exchange {
    pub from: NodeIndex,
    to: NodeIndex,
    key: Key,
    message: u32,
    payload_bytes: usize,
    sender: Sender,
    tries: u8,
    pub is_open: bool,
    has_arrived: bool,
}

/// Whose rules the tries follow.
#[derive(Clone, Copy, PartialEq)]
enum Sender {
    /// Four tries, the last one flooded.
    App,
    /// A room server passing on its post with this number.
    Room {
        post: u32,
    },
    Sensor {
        tries: u8,
    },
}

impl MeshCore<'_> {
    pub(super) fn open_exchange(&mut self, medium: &mut impl Medium, index: u32) {
        let message = *medium.message(index);
        let (to, sender) = match message.kind {
            MessageKind::Direct { to } | MessageKind::RoomPost { room: to, .. } => (to, Sender::App),
            MessageKind::Alert { to, urgent } => {
                (to, Sender::Sensor { tries: if urgent { URGENT_ALERT_TRIES } else { 1 } })
            }
            _ => return,
        };
        let payload_bytes = message.payload_bytes.into();
        let exchange = Exchange {
            from: message.from,
            to,
            key: message.key,
            message: index,
            payload_bytes,
            sender,
            tries: 0,
            is_open: true,
            has_arrived: false,
        };
        let index = self.add_exchange(exchange, message.is_route_known);
        self.attempt(medium, index);
    }

    fn add_exchange(&mut self, exchange: Exchange, is_route_known: bool) -> u32 {
        if is_route_known {
            self.routes.assume_learnt(self.scenario, exchange.from, exchange.to);
            self.routes.assume_learnt(self.scenario, exchange.to, exchange.from);
        }
        self.exchanges.push(exchange);
        self.exchanges.len() as u32 - 1
    }

    /// Makes the next try, unless the exchange is confirmed or given up.
    #[inline(never)]
    pub(super) fn attempt(&mut self, medium: &mut impl Medium, index: u32) {
        let exchange = &mut self.exchanges[index as usize];
        let Exchange { from, to, sender, payload_bytes, .. } = *exchange;
        let state = &mut self.nodes[from];
        let config = &self.setup.nodes[from];
        let message = *medium.message(exchange.message);
        let allowed = match sender {
            Sender::App => APP_TRIES,
            Sender::Room { post } if state.posts.saturating_sub(post) < MAX_ROOM_POSTS => ROOM_TRIES,
            Sender::Room { .. } => 0,
            Sender::Sensor { tries } => tries,
        };
        if !exchange.is_open || exchange.tries >= allowed {
            return;
        }
        exchange.tries += 1;
        state.tries += 1;
        if sender == Sender::App && exchange.tries == allowed {
            self.routes.set(from, to, None);
        }
        let route = self.routes.get(from, to);
        let hops = route.map(|route| route.hops);
        let timeout_ms = match sender {
            // The firmware sizes this before the route is set.
            Sender::App => delays::ack_timeout_ms(config.airtime_ms(payload_bytes + ASSUMED_HEADER_BYTES), hops),
            Sender::Room { .. } => hops.map_or(ROOM_FLOOD_TIMEOUT_MS, |hops| {
                ROOM_BASE_TIMEOUT_MS + ROOM_HOP_TIMEOUT_MS * (u32::from(hops) + 1)
            }),
            Sender::Sensor { .. } => SENSOR_TIMEOUT_MS,
        };
        medium.set_timer(from, medium.now() + Time::from_millis(timeout_ms.into()), index + 1);

        let key = exchange.key.with(exchange.tries.into());
        let awaited = Some(state.tries);
        let packet = Packet {
            key,
            message: exchange.message,
            measured: message.measured,
            from,
            to,
            exchange: index,
            awaited,
            ..Packet::default()
        };
        let text = self.create(packet, PacketKind::Text, payload_bytes);
        let (hash_size, region) = if from == message.from {
            (message.hash_size, message.region)
        } else {
            (config.own_hash_size, config.own_region)
        };
        match route {
            Some(route) => self.send_own(medium, from, text.along(route), Priority::DIRECT, Time::ZERO),
            None => self.send_own(medium, from, text.flooded(hash_size, region), Priority::OWN_FLOOD, Time::ZERO),
        }
    }

    /// Acts on a packet that is for `node`, which then does not relay it. `None` if it is not.
    #[inline(always)]
    pub(super) fn read_if_addressed(
        &mut self,
        medium: &mut impl Medium,
        frame: &Frame,
        node: NodeIndex,
    ) -> Option<Outcome> {
        if self.packets[frame.packet as usize].to == node { self.read(medium, frame, node) } else { None }
    }

    #[inline(never)]
    fn read(&mut self, medium: &mut impl Medium, frame: &Frame, node: NodeIndex) -> Option<Outcome> {
        let packet = self.packets[frame.packet as usize];
        let is_companion = self.setup.nodes[node].role == Role::Companion;
        match frame.kind {
            PacketKind::Text => self.read_text(medium, frame, &packet),
            PacketKind::Path => {
                self.routes.set(node, packet.from, Some(packet.returned));
                self.confirm(medium, &packet);
                if !frame.is_routed && is_companion {
                    self.send_path_back(medium, frame, &packet, PATH_BACK_DELAY);
                }
            }
            _ if !self.confirm(medium, &packet) => return None,
            // The other end flooded its ACK, so it has no route here.
            _ if !frame.is_routed && is_companion => self.send_path_back(medium, frame, &packet, PATH_RESEND_DELAY),
            _ => {}
        }
        Some(Outcome::Addressed)
    }

    /// Says whether `reply` held an ACK that its addressee was still waiting for.
    fn confirm(&mut self, medium: &mut impl Medium, reply: &Packet) -> bool {
        let exchange = &mut self.exchanges[reply.exchange as usize];
        let tries = self.nodes[reply.to].tries;
        let is_remembered =
            |awaited: u32| exchange.sender != Sender::App || tries.wrapping_sub(awaited) < MAX_AWAITED_ACKS;
        if !(exchange.is_open && reply.awaited.is_some_and(is_remembered)) {
            return false;
        }
        exchange.is_open = false;
        if reply.measured && !matches!(exchange.sender, Sender::Room { .. }) {
            let now = medium.now();
            medium.recorder().confirmed(reply.message, now);
        }
        true
    }

    fn read_text(&mut self, medium: &mut impl Medium, frame: &Frame, text: &Packet) {
        let node = text.to;
        let config = &self.setup.nodes[text.to];
        let exchange = &mut self.exchanges[text.exchange as usize];
        if !exchange.has_arrived {
            exchange.has_arrived = true;
            if text.measured {
                let now = medium.now();
                medium.recorder().delivered(text.message, node, now);
            }
            self.pass_on_post(medium, text);
        }
        // A companion floods in its own scope and hash size; a server answers in the request's.
        let (hash_size, region) = if config.role == Role::Companion {
            (config.own_hash_size, config.own_region)
        } else {
            (frame.hash_size, frame.region)
        };
        let ack_bytes =
            if config.role == Role::Companion { config.firmware.chat_ack_bytes().into() } else { SERVER_ACK_BYTES };
        let reply = reply_to(text);
        // A room server returns a path only at login. A post gets a plain ACK, however it came.
        if !frame.is_routed && config.role != Role::Room {
            let returned = self.route_taken(frame);
            let path = self.create(
                Packet { returned, ..reply },
                PacketKind::Path,
                path_payload(frame.path_bytes(), ack_bytes),
            );
            return self.send_own(medium, node, path.flooded(hash_size, region), Priority::OWN_FLOOD_PATH, REPLY_DELAY);
        }
        self.create(Packet { key: reply.key.to(Purpose::Reply), ..reply }, PacketKind::MultiAck, ack_bytes + 1);
        let ack = self.create(reply, PacketKind::Ack, ack_bytes);
        match self.routes.get(node, text.from) {
            None => self.send_own(medium, node, ack.flooded(hash_size, region), Priority::OWN_FLOOD, REPLY_DELAY),
            Some(route) if config.multi_acks => {
                self.send_own(medium, node, ack.along(route).as_extra_ack(), Priority::DIRECT, REPLY_DELAY);
                self.send_own(medium, node, ack.along(route), Priority::DIRECT, REPLY_DELAY + ACK_SPACING);
            }
            Some(route) => self.send_own(medium, node, ack.along(route), Priority::DIRECT, REPLY_DELAY),
        }
    }

    /// Tells the other end, along the route to it, which way its flood came.
    fn send_path_back(&mut self, medium: &mut impl Medium, flood: &Frame, packet: &Packet, delay: Time) {
        if let Some(route) = self.routes.get(packet.to, packet.from) {
            let reply = Packet { returned: self.route_taken(flood), awaited: None, ..reply_to(packet) };
            let path = self.create(reply, PacketKind::Path, path_payload(flood.path_bytes(), FILLER_BYTES));
            self.send_own(medium, packet.to, path.along(route), Priority::OWN_DIRECT_PATH, delay);
        }
    }

    fn route_taken(&mut self, flood: &Frame) -> Route {
        self.routes.record(path_of(&self.hops, flood), flood.hash_size)
    }

    /// A room server sends a new post to each of its other clients in turn.
    fn pass_on_post(&mut self, medium: &mut impl Medium, text: &Packet) {
        let message = *medium.message(text.message);
        let MessageKind::RoomPost { room, text_bytes } = message.kind else { return };
        if room != text.to {
            return;
        }
        self.nodes[room].posts += 1;
        for client in self.scenario.traffic.clients(room).filter(|&client| client != message.from) {
            let state = &mut self.nodes[room];
            let at = state.next_push.max(medium.now() + FIRST_PUSH_DELAY);
            state.next_push = at + PUSH_SPACING;
            let push = Exchange {
                from: room,
                to: client,
                key: message.key.with(self.setup.nodes[client].key.bits()),
                message: text.message,
                payload_bytes: room_post_payload(text_bytes.into()),
                sender: Sender::Room { post: state.posts },
                tries: 0,
                is_open: true,
                has_arrived: false,
            };
            let index = self.add_exchange(push, message.is_route_known);
            medium.set_timer(room, at, index + 1);
        }
    }
}

fn reply_to(packet: &Packet) -> Packet {
    Packet { key: packet.key.to(Purpose::Reply), from: packet.to, to: packet.from, ..*packet }
}
