//! What happened in one trial, event by event.

mod frames;
mod moving;
mod reception;
mod timeline;

use std::sync::Arc;

pub(crate) use frames::{EventLog, Frame};
pub use timeline::Activity;
pub(crate) use timeline::NodeTimeline;

use crate::error::{Error, Result};
use crate::keyed::{Key, Purpose};
use crate::network::{Network, NodeIndex, Spot, Station};
use crate::plan::NodeId;
use crate::progress::Progress;
use crate::sim::{DisabledMechanisms, IpPacket, Message, RoutingLog, Scenario, Simulator, Trace, TrialMesh, simulator};
use crate::study::sheet::TrialChoice;
use crate::units::Time;

/// A direct message is tried four times within this, and earlier traffic than this has died away.
const PROBE_WINDOW: Time = Time::from_seconds(120.0);

/// One trial that was run with a full trace, so that it can be played back.
pub struct Trial {
    pub network: Arc<Network>,
    pub scenario: Scenario,
    pub choice: TrialChoice,
    pub log: EventLog,
    /// For each node of the scenario.
    pub timeline: Vec<NodeTimeline>,
    /// The message of [`TrialChoice::between`].
    pub probe: Option<u32>,
    pub end: Time,
    /// Under the MANET protocols, what the frames carried.
    pub ip_packets: Vec<IpPacket>,
    mesh: Arc<TrialMesh>,
}

/// Runs a trial with a direct message between `ends` added, and returns that message's number.
/// It alone is measured, unless `traces_all`.
pub(crate) fn run_with_probe(
    engine: &mut dyn Simulator<Trace>,
    scenario: &Scenario,
    key: Key,
    ends: [NodeIndex; 2],
    traces_all: bool,
) -> Result<u32> {
    let own = key.to(Purpose::Pair);
    let span = scenario.span;
    let mut index = 0;
    let at = span.start() + Time::from_micros(own.to(Purpose::Timing).below(span.duration.micros()));
    engine.run_adjusted(key, &mut |messages: &mut Vec<Message>| {
        scenario.keep_concurrent_messages(messages, at, PROBE_WINDOW, traces_all);
        index = messages.partition_point(|message| (message.at, message.from) < (at, ends[0]));
        messages.insert(index, scenario.typical_direct_message(ends, at, own));
    })?;
    Ok(index as u32)
}

pub(crate) fn ends_of(network: &Network, [from, to]: [NodeId; 2]) -> Result<[NodeIndex; 2]> {
    match (network.index_of(from), network.index_of(to)) {
        (Some(from), Some(to)) if from != to => Ok([NodeIndex::new(from), NodeIndex::new(to)]),
        _ => Err(Error::BadInput("a message needs two different nodes of the plan".into())),
    }
}

impl Trial {
    /// The same trial as the one with this number among a run's.
    pub fn play(network: Arc<Network>, seed: u64, choice: TrialChoice, progress: &Progress) -> Result<Self> {
        let scenario = Scenario::new(&network, DisabledMechanisms::default(), progress)?;
        let key = Key::for_trial(seed, choice.number);
        let mut routing = RoutingLog::capturing();
        routing.measures_all = true;
        let mut engine = simulator(&scenario, Trace::with_routing(routing), progress);
        let probe = match choice.between {
            Some(ends) => Some(run_with_probe(&mut *engine, &scenario, key, ends_of(&network, ends)?, true)?),
            None => {
                engine.run_adjusted(key, &mut |messages| {
                    for message in messages {
                        message.measured = true;
                    }
                })?;
                None
            }
        };
        let mut trace = std::mem::take(engine.recorder());
        let mesh = Arc::clone(engine.mesh());
        drop(engine);
        let notes = std::mem::take(&mut trace.notes);
        let ip_packets = trace.routing.packets.take().unwrap_or_default();
        let log = EventLog::new(trace, &notes);
        let end = log.frames.iter().map(|frame| frame.air.end).max().unwrap_or(scenario.span.end());
        Ok(Self {
            timeline: NodeTimeline::all(scenario.node_count(), &log, &notes),
            network,
            scenario,
            choice,
            log,
            probe,
            end,
            ip_packets,
            mesh,
        })
    }

    /// Where an assumed handheld is in this trial; `None` for one of the plan's nodes.
    fn spot_of(&self, node: NodeIndex) -> Option<&Spot> {
        let handheld = node.index().checked_sub(self.scenario.plan_nodes)?;
        Some(&self.scenario.population.spots[self.mesh.spots[handheld]])
    }

    /// As the plan has it, before any movement.
    pub(crate) fn station_of(&self, node: NodeIndex) -> &Station {
        self.spot_of(node).map_or_else(|| &self.network.nodes[node].station, |spot| &spot.station)
    }

    pub(crate) fn is_assumed(&self, node: NodeIndex) -> bool {
        node.index() >= self.scenario.plan_nodes
    }

    /// `None` for an assumed handheld.
    pub(crate) fn id_of(&self, node: NodeIndex) -> Option<NodeId> {
        Some(self.network.nodes.get(node.index())?.node.id)
    }

    pub(crate) fn name_of(&self, node: NodeIndex) -> String {
        name_of(&self.network, node)
    }

    /// In seconds from the start of the measured span, as the plan's own times are.
    pub fn clock(&self, time: Time) -> f64 {
        time.seconds() - self.scenario.span.start().seconds()
    }

    /// "Farm to Library, direct message".
    pub(crate) fn describe_message(&self, index: u32) -> String {
        use crate::sim::MessageKind::*;
        let message = &self.log.messages[index as usize];
        let from = self.name_of(message.from);
        match message.kind {
            Direct { to } | Alert { to, .. } | RoomPost { room: to, .. } => format!("{from} to {}", self.name_of(to)),
            Channel => format!("{from} to the channel"),
            FloodAdvert | LocalAdvert => format!("{from}, advert"),
            _ => format!("{from}, other traffic"),
        }
    }
}

/// An assumed handheld is only numbered, so that no real node is blamed for what it sends.
pub(crate) fn name_of(network: &Network, node: NodeIndex) -> String {
    match node.index().checked_sub(network.nodes.len()) {
        Some(handheld) => format!("Assumed person {}", handheld + 1),
        None => network.nodes[node].node.name.clone(),
    }
}
