//! AODV, DSR, OLSR, OLSRv2 and ZRP: a [`Router`] at each node, over one link layer.
//!
//! A direct message is one UDP datagram that nobody confirms, and a channel message is a broadcast that goes
//! one hop. Only nodes with `repeat` on pass anything along. `docs/how-it-works/protocols.md` has the whole account.

mod aodv;
mod blacklist;
mod discovery;
mod dsr;
mod link;
mod mac;
mod net;
mod olsr;
mod packet;
mod periodic_timer;
mod seen;
mod source_route;
mod station;
mod timers;
mod zrp;

pub use link::{LinkLayer, REFERENCE_FRAME_BYTES};
pub use timers::Timers;

use self::mac::Failure;
use self::net::{Net, Router, Shared, Task};
use self::packet::{BROADCAST, Data};
use super::hosted::{Port, Stack};
use super::setup::Setup;
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::plan::Protocol;
use crate::sim::{MessageKind, Outcome, Reception, Scenario, Tables};
use crate::units::Time;

pub fn stack<'a>(scenario: &'a Scenario, setup: &'a Setup) -> Box<dyn Stack + 'a> {
    fn of<'a, R: Router + 'a>(scenario: &'a Scenario, setup: &'a Setup) -> Box<dyn Stack + 'a> {
        Box::new(Manet::<R> {
            routers: Vec::new(),
            shared: Shared::new(scenario, setup, Key::default()),
            horizon: setup.horizon(scenario.span),
        })
    }
    match setup.protocol {
        Protocol::Aodv => of::<aodv::Aodv>(scenario, setup),
        Protocol::Dsr => of::<dsr::Dsr>(scenario, setup),
        Protocol::Olsr => of::<olsr::Olsr<false>>(scenario, setup),
        Protocol::OlsrV2 => of::<olsr::Olsr<true>>(scenario, setup),
        _ => of::<zrp::Zrp>(scenario, setup),
    }
}

struct Manet<'a, R: Router> {
    routers: Vec<R>,
    shared: Shared<'a, R>,
    horizon: Time,
}

impl<'a, R: Router> Manet<'a, R> {
    fn at<'n>(&'n mut self, port: &'n mut dyn Port, node: NodeIndex) -> (&'n mut R, Net<'n, 'a, R>) {
        (&mut self.routers[node], Net::new(port, &mut self.shared, node))
    }
}

impl<R: Router> Stack for Manet<'_, R> {
    fn start(&mut self, port: &mut dyn Port, trial: Key) {
        let Shared { scenario, setup, .. } = self.shared;
        self.shared = Shared::new(scenario, setup, trial);
        self.routers = NodeIndex::all(scenario.node_count()).map(|node| R::new(node, setup)).collect();
        for node in NodeIndex::all(scenario.node_count()) {
            let (_, mut net) = self.at(port, node);
            net.schedule(Time::ZERO, Task::Boot);
        }
    }

    fn on_message(&mut self, port: &mut dyn Port, index: u32) {
        let message = port.message(index);
        let data = Data { message: index, bytes: message.payload_bytes, measured: message.measured };
        let (router, mut net) = self.at(port, message.from);
        match message.kind {
            MessageKind::Channel => {
                let packet = net.compose(BROADCAST, data);
                net.send(BROADCAST, packet);
            }
            MessageKind::Direct { to } | MessageKind::Alert { to, .. } | MessageKind::RoomPost { room: to, .. } => {
                let packet = net.compose(to, data);
                router.originate(&mut net, packet);
            }
            _ => {}
        }
    }

    fn on_frame(&mut self, port: &mut dyn Port, sender: NodeIndex, reception: Reception) -> Outcome {
        let packet = match self.shared.mac.on_frame(port, sender, reception.listener) {
            Ok(packet) => packet,
            Err(outcome) => {
                if outcome == Outcome::Addressed {
                    self.routers[reception.listener].link_confirmed(sender, port.now());
                }
                return outcome;
            }
        };
        let (router, mut net) = self.at(port, reception.listener);
        if packet.destination == BROADCAST && packet.data.is_some() {
            net.deliver(&packet);
            return Outcome::ZeroHop;
        }
        router.receive(&mut net, sender, packet)
    }

    fn on_sent(&mut self, port: &mut dyn Port, node: NodeIndex) {
        self.shared.mac.on_sent(port, node);
    }

    fn on_timer(&mut self, port: &mut dyn Port, node: NodeIndex, token: u32) {
        match token {
            _ if port.now() > self.horizon => {}
            mac::SEND_ACK => self.shared.mac.send_ack(port, node),
            station::WAKE => {
                let Some(failure) = self.shared.mac.on_wake(port, node) else { return };
                let (router, mut net) = self.at(port, node);
                match failure {
                    Failure::Unanswered(sent) => router.link_failed(&mut net, sent.next_hop, sent.packet),
                    Failure::Unsent(sent) => net.discard(sent.packet.data),
                }
            }
            _ => {
                let Some(task) = self.shared.take_task(node, token) else { return };
                let (router, mut net) = self.at(port, node);
                match task {
                    Task::Boot => router.start(&mut net),
                    Task::Router(timer) => router.on_timer(&mut net, timer),
                    Task::Send(next_hop, packet) => net.send(next_hop, packet),
                    Task::Originate(packet) => router.originate(&mut net, packet),
                }
            }
        }
    }

    fn on_power_loss(&mut self, port: &mut dyn Port, node: NodeIndex) {
        self.shared.power_losses[node] += 1;
        self.shared.mac.switch_off(node);
        self.routers[node] = R::new(node, self.shared.setup);
        let off_for = port.back_at(node).saturating_sub(port.now());
        let (_, mut net) = self.at(port, node);
        net.schedule(off_for, Task::Boot);
    }

    fn tables(&self, now: Time) -> Vec<Tables> {
        self.routers.iter().map(|router| router.tables(self.shared.setup, now)).collect()
    }
}
