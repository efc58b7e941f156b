//! Bridges: repeaters that pass frames to each other over a wire.
//!
//! The far end handles a frame as if it had come over the air, but with no receive delay. A node has
//! one ring of bridged packets for both directions, so nothing goes back or on to a third node.
//! Nothing is retried. A crossing is no reception, so it is not among a trial's outcomes.

use super::packet::Frame;
use super::seen::SeenRing;
use super::{FROM_BRIDGE, MeshCore};
use crate::network::{Network, NodeIndex};
use crate::plan::{BridgeKind, BridgeSource};
use crate::sim::Reception;
use crate::sim::protocols::Medium;
use crate::sim::wire::{Line, Wire};
use crate::units::Time;

const RING: usize = 160;
const RS232_FRAMING_BYTES: usize = 6;
const MAX_ESP_NOW_FRAME_BYTES: usize = 246;

/// One direction of a bridge.
#[derive(Clone)]
struct BridgeDirection {
    from: NodeIndex,
    to: NodeIndex,
    wire: Wire,
    kind: BridgeKind,
    source: BridgeSource,
    hold: Time,
}

/// This lists each direction of every bridge, in order of the node that it starts from.
#[derive(Clone, Default)]
pub struct Bridges(Vec<BridgeDirection>);

/// This holds the state of the bridges during a trial.
pub struct Crossings {
    lines: Vec<Line>,
    /// A node's ring is at the place of its first direction.
    rings: Vec<SeenRing>,
    under_way: Vec<Crossing>,
}

struct Crossing {
    to: NodeIndex,
    arrives: Time,
    /// Whether it has come off the wire and taken a slot of the pool.
    is_held: bool,
    hold: Time,
    frame: Frame,
}

impl Bridges {
    pub fn new(network: &Network) -> Self {
        let plan = &network.plan;
        let mut directions = Vec::new();
        for bridge in &plan.bridges {
            let [Some(first), Some(second)] = bridge.ends().map(|id| network.index_of(id)) else { continue };
            let settings = bridge.settings.over(&plan.bridge);
            for (wire, (from, to)) in plan.wires_of(&[&bridge.wire]).iter().zip([(first, second), (second, first)]) {
                let kind = settings.kind;
                let source = settings.source;
                let hold = Time::from_millis(settings.hold_ms.into());
                directions.push(BridgeDirection {
                    from: NodeIndex::new(from),
                    to: NodeIndex::new(to),
                    wire: wire.into(),
                    kind,
                    source,
                    hold,
                });
            }
        }
        directions.sort_by_key(|direction| (direction.from, direction.to));
        Self(directions)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn places(&self, node: NodeIndex) -> std::ops::Range<usize> {
        self.0.partition_point(|direction| direction.from < node)
            ..self.0.partition_point(|direction| direction.from <= node)
    }

    /// The nodes that `node` can pass frames to.
    pub fn far_ends(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        self.0[self.places(node)].iter().filter(|direction| direction.wire.loss < 1.0).map(|direction| direction.to)
    }
}

impl Crossings {
    pub fn new(bridges: &Bridges) -> Self {
        let count = bridges.0.len();
        Self { lines: vec![Line::default(); count], rings: vec![SeenRing::new(RING); count], under_way: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.lines.fill(Line::default());
        self.rings.iter_mut().for_each(SeenRing::clear);
        self.under_way.clear();
    }

    pub fn reboot(&mut self, bridges: &Bridges, node: NodeIndex) {
        self.rings[bridges.places(node)].iter_mut().for_each(SeenRing::clear);
        self.under_way.retain(|crossing| !(crossing.to == node && crossing.is_held));
    }
}

impl MeshCore<'_> {
    /// Passes on a frame that `node` has just sent or received, if its bridge takes those.
    #[cold]
    pub(super) fn export(&mut self, medium: &mut impl Medium, node: NodeIndex, frame: Frame, source: BridgeSource) {
        let bridges = &self.scenario.bridges;
        let crossings = &mut self.crossings;
        let places = bridges.places(node);
        let mut taking = places.clone().filter(|&place| bridges.0[place].source == source).peekable();
        if taking.peek().is_none() || !crossings.rings[places.start].enter(frame.packet) {
            return;
        }
        for place in taking {
            let direction = &bridges.0[place];
            let bytes = match direction.kind {
                BridgeKind::Rs232 => frame.bytes() + RS232_FRAMING_BYTES,
                BridgeKind::EspNow if frame.bytes() <= MAX_ESP_NOW_FRAME_BYTES => frame.bytes(),
                BridgeKind::EspNow => continue,
            };
            let [near, far] = [node, direction.to].map(|end| self.setup.nodes[end].key);
            let key = || self.packets[frame.packet as usize].key.and(near).with(far.bits());
            if let Some(arrives) = crossings.lines[place].carry(&direction.wire, medium.now(), bytes as u32, key) {
                crossings.under_way.push(Crossing {
                    to: direction.to,
                    arrives,
                    is_held: false,
                    hold: direction.hold,
                    frame,
                });
                medium.set_timer(direction.to, arrives, FROM_BRIDGE);
            }
        }
    }

    /// A frame comes off the wire, or has been held for long enough.
    #[cold]
    pub(super) fn import(&mut self, medium: &mut impl Medium, node: NodeIndex) {
        let now = medium.now();
        let crossings = &mut self.crossings;
        let state = &mut self.nodes[node];
        let is_due = |crossing: &Crossing| crossing.to == node && crossing.arrives <= now;
        let Some(index) = crossings.under_way.iter().position(is_due) else { return };
        let crossing = crossings.under_way.remove(index);
        let frame = crossing.frame;
        if crossing.is_held {
            state.free_slots += 1;
            let measured = self.packets[frame.packet as usize].measured;
            if frame.is_routed {
                self.handle_routed(medium, &frame, node);
            } else {
                let reception = Reception { frame: 0, listener: node, power: 1.0, culprits: 0, measured };
                self.handle_flood(medium, &frame, reception);
            }
        } else if medium.is_on(node)
            && state.free_slots > 0
            && frame.hash_size <= self.setup.nodes[node].max_hash_size
            && crossings.rings[self.scenario.bridges.places(node).start].enter(frame.packet)
        {
            state.free_slots -= 1;
            medium.set_timer(node, now + crossing.hold, FROM_BRIDGE);
            crossings.under_way.push(Crossing { arrives: now + crossing.hold, is_held: true, ..crossing });
        }
    }
}
