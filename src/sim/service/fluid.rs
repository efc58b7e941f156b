//! A service without packets: transfers are flows that share each wire max-min fairly.
//!
//! A flow's own limit is its window over its round trip. The handshake and slow start are a fixed delay before
//! it begins. Nothing is lost or retried, and the mesh is not modelled. Work is done only when a flow starts or
//! ends, and flows of one kind to one server move as one, so the cost does not depend on the bytes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use super::pool::Pool;
use super::setup::{ClientKind, Command, Server, Service};
use super::window::INITIAL_SEGMENTS;
use crate::error::Result;
use crate::keyed::Key;
use crate::progress::Progress;
use crate::sim::clock::{Class, Clock, Event};
use crate::sim::wire::Wire;
use crate::units::Time;

/// The ingress and the forwarding budget come first, then three for each server: down, up and its worker.
const SHARED: usize = 2;
const RESOURCES_PER_SERVER: usize = 3;

/// The flows of one kind of client to one server.
struct FlowClass {
    server: u32,
    /// The resources that it uses, with the seconds of each that a byte takes.
    costs: [(usize, f64); 5],
    /// One flow's greatest rate, its present one, and what a flow there from the start would have sent.
    max_rate: f64,
    rate: f64,
    sent: f64,
    /// What `sent` will be when each flow ends. All are of one size, so they end in order.
    flows: VecDeque<f64>,
    bytes: f64,
    lead: Time,
    /// What a flow has awaiting acknowledgement, and the round trip with no queue from the client and from the
    /// balancer.
    in_flight: f64,
    round_trips: [f64; 2],
}

impl FlowClass {
    fn new(service: &Service, kind: &ClientKind, index: u32) -> Self {
        let Server { up, down, service: work, .. } = &service.servers[index as usize];
        let segment = f64::from(kind.segment);
        let header = f64::from(kind.header);
        let bytes = kind.bytes as f64;
        let data = 1.0 + header / segment;
        let ack = header / segment;
        let cross = |wire: &Wire, size: f64| {
            wire.delay.seconds() + wire.jitter.seconds() / 2.0 + size * wire.rate.seconds_a_byte()
        };
        let beyond = |size: f64| cross(down, size) + cross(up, header) + cross(&service.ingress, header);
        let whole = |size: f64| {
            cross(&kind.up, size) + cross(&service.ingress, size) + beyond(size) + cross(&kind.down, header)
        };
        let packet = segment.min(bytes) + header;
        let round_trip = whole(packet) + work.seconds() + kind.pause.seconds();
        let window = kind.window.map_or(segment, f64::from);
        let own = (data * kind.up.rate.seconds_a_byte()).max(ack * kind.down.rate.seconds_a_byte());
        let first = SHARED + RESOURCES_PER_SERVER * index as usize;
        let costs = [
            (0, (data + ack) * service.ingress.rate.seconds_a_byte()),
            (1, (data + ack) * service.forwarding.map_or(0.0, |rate| rate.seconds_a_byte())),
            (first, data * down.rate.seconds_a_byte()),
            (first + 1, ack * up.rate.seconds_a_byte()),
            (first + 2, work.seconds() / segment),
        ];
        let max_rate = (window / round_trip).min(1.0 / own);
        // Alone, a flow doubles its window each round trip until the narrowest wire is full.
        let alone = costs.iter().fold(max_rate, |rate, (_, cost)| rate.min(1.0 / cost));
        let mut lead = whole(header);
        let mut left = bytes;
        let mut burst = INITIAL_SEGMENTS as f64 * segment;
        while kind.window.is_some() && burst < left && burst < alone * round_trip {
            lead = lead + round_trip - burst / alone;
            left -= burst;
            burst *= 2.0;
        }
        // The last segment still has its round trip to make once it has left.
        lead += if bytes > 0.0 { (round_trip - segment.min(bytes) / alone).max(0.0) } else { 0.0 };
        Self {
            server: index,
            costs,
            max_rate,
            rate: 0.0,
            sent: 0.0,
            flows: VecDeque::new(),
            bytes,
            lead: Time::from_seconds(lead).min(Time::NEVER),
            in_flight: window.min(bytes),
            round_trips: [round_trip, beyond(packet) + work.seconds()],
        }
    }

    fn seconds_to_next_end(&self) -> Option<f64> {
        self.flows.front().map(|end| ((end - self.sent) / self.rate).max(0.0))
    }
}

/// Raises every flow's rate together, and fixes each as it meets its own limit or a resource fills.
fn share(classes: &mut [FlowClass], pool: &mut Pool) {
    let mut rising: Vec<&mut FlowClass> = classes.iter_mut().filter(|class| !class.flows.is_empty()).collect();
    let mut left = vec![1.0; SHARED + RESOURCES_PER_SERVER * pool.members.len()];
    while !rising.is_empty() {
        let mut demand = vec![0.0; left.len()];
        for class in &rising {
            for &(resource, cost) in &class.costs {
                demand[resource] += cost * class.flows.len() as f64;
            }
        }
        let fair: Vec<f64> =
            left.iter().zip(demand).map(|(left, demand): (&f64, f64)| left.max(1e-12) / demand).collect();
        let limit = |class: &FlowClass| {
            let used = class.costs.iter().filter(|(_, cost)| *cost > 0.0);
            used.fold(class.max_rate, |rate, &(resource, _)| rate.min(fair[resource]))
        };
        let level = rising.iter().map(|class| limit(class)).fold(f64::INFINITY, f64::min);
        for class in rising.extract_if(.., |class| limit(class) <= level * (1.0 + 1e-9)) {
            class.rate = level;
            for &(resource, cost) in &class.costs {
                left[resource] -= cost * level * class.flows.len() as f64;
            }
            // By Little's law, whatever a window holds beyond the wires' worth stands in a queue.
            let queueing = (class.in_flight / level - class.round_trips[0]).max(0.0);
            let latency = Time::from_seconds(class.round_trips[1] + queueing).min(Time::NEVER);
            pool.members[class.server as usize].latency = Some(latency);
        }
    }
}

/// The mean wait of the transfers that start, in seconds, as [`super::GroupTally::wait`] counts it; and the
/// number of events that it took. `None` if none starts.
pub fn fluid_wait(service: &Service, trial: Key, progress: &Progress) -> Result<(Option<f64>, u64)> {
    let mut clock = Clock::default();
    let mut pool = Pool::new(service);
    let end = service.duration;
    let mut arrivals = Vec::new();
    for stream in &service.streams {
        let mut at = Time::ZERO;
        for number in stream.numbers.clone() {
            let Some(next) = service.arrival(trial, stream, number, at).filter(|&next| next <= end) else { break };
            at = next;
            clock.schedule(Event::new(at, Class::Message, 0, arrivals.len() as u32));
            arrivals.push((at, service.identity(trial, stream, number)));
        }
    }
    for (index, (at, _)) in (0..).zip(&service.commands) {
        clock.schedule(Event::new(*at, Class::Power, 0, index));
    }
    let mut classes = Vec::<FlowClass>::new();
    let mut places = BTreeMap::new();
    // The flows that are in their handshake: when each begins, and its bundle.
    let mut leading = BinaryHeap::<Reverse<(Time, usize)>>::new();
    let mut waited: f64 = arrivals.iter().map(|(at, _)| (end - *at).seconds()).sum();
    let mut now = 0.0;
    let mut events = 0;
    let mut is_shared = true;
    let mut scheduled = clock.advance();
    loop {
        let event_at = scheduled.map_or(Time::NEVER, |event| event.at);
        let lead_at = leading.peek().map_or(Time::NEVER, |flow| flow.0.0);
        let next = event_at.min(lead_at).min(end).seconds();
        if next > now {
            progress.check()?;
            if !is_shared {
                share(&mut classes, &mut pool);
                is_shared = true;
            }
            let ending = classes.iter().filter_map(FlowClass::seconds_to_next_end).fold(f64::INFINITY, f64::min);
            let step = ending.min(next - now);
            now = if ending < next - now { now + step } else { next };
            for class in &mut classes {
                let reached = class.flows.front().filter(|_| class.seconds_to_next_end() <= Some(step)).copied();
                class.sent = reached.unwrap_or(class.sent + class.rate * step);
                while class.flows.pop_front_if(|flow| Some(*flow) <= reached).is_some() {
                    pool.release(class.server);
                    waited -= end.seconds() - now;
                    events += 1;
                    is_shared = false;
                }
            }
            continue;
        }
        if event_at.min(lead_at) > end {
            let mean_wait = (!arrivals.is_empty()).then(|| waited.max(0.0) / arrivals.len() as f64);
            return Ok((mean_wait, events));
        }
        events += 1;
        if let Some(event) = scheduled.filter(|_| event_at <= lead_at) {
            scheduled = clock.advance();
            if event.class() == Class::Power {
                let command = service.commands[event.token() as usize].1;
                pool.apply_command(command);
                if let Command::RemoveServer(server) = command {
                    for class in classes.iter_mut().filter(|class| class.server == server) {
                        class.flows.clear();
                    }
                    is_shared = false;
                }
                continue;
            }
            let (at, client) = &arrivals[event.token() as usize];
            let Some(server) = pool.assign(service, client) else { continue };
            let place = *places.entry((client.kind, server)).or_insert_with(|| {
                classes.push(FlowClass::new(service, &service.kinds[client.kind as usize], server));
                classes.len() - 1
            });
            leading.push(Reverse((*at + classes[place].lead, place)));
        } else if let Some(Reverse((_, place))) = leading.pop() {
            let class = &mut classes[place];
            if !pool.members[class.server as usize].is_removed {
                class.flows.push_back(class.sent + class.bytes);
                is_shared = false;
            }
        }
    }
}
