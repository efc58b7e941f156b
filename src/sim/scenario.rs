//! Everything that is the same in every trial.

use std::sync::Arc;

use super::channel::{Channel, Crowd, seating};
use super::energy::PowerSupply;
use super::participants::Participants;
use super::protocols::{meshcore, setup};
use super::timing::{Radio, radios};
use super::traffic::{Message, MessageKind, Traffic};
use super::trial_mesh::{MeshSampler, TrialMesh};
use super::{DisabledMechanisms, steady_state};
use crate::error::Result;
use crate::keyed::Key;
use crate::network::{Network, NodeIndex, Population};
use crate::plan::{DutyAtStart, NodeKey};
use crate::progress::Progress;
use crate::radio::Phy;
use crate::units::Time;

/// Whatever is still queued this long after the last message is never sent.
const MAX_DRAIN_TIME: Time = Time::from_seconds(3600.0);

/// A mesh is dense if a frame reaches this many listeners on average.
const MIN_CROWD: usize = 24;

/// A scenario holds everything that is the same in every trial of one network.
#[derive(Clone)]
pub struct Scenario {
    /// The network's nodes come first, in its order; any assumed handhelds follow.
    pub plan_nodes: usize,
    pub span: Span,
    /// The nodes whose load is above their duty limit, and whose budget therefore starts empty.
    pub duty_bound: Vec<NodeIndex>,
    /// Where the assumed handhelds may be.
    pub population: Arc<Population>,
    /// Every link just as predicted. Unless meshes vary, every trial runs on it.
    pub best_guess: Arc<TrialMesh>,
    pub(super) meshes: Arc<MeshSampler>,
    pub(super) channel: Channel,
    pub(super) radios: Vec<Radio>,
    /// The order of the receivers in a [`Crowd`], if the mesh is dense enough for one.
    pub(super) seating: Option<Vec<NodeIndex>>,
    pub(super) traffic: Traffic,
    pub(super) meshcore: meshcore::Setup,
    pub(super) bridges: meshcore::Bridges,
    /// `None` under MeshCore.
    pub(super) hosted: Option<Arc<setup::Setup>>,
    /// Node, and when it goes off and comes back, from the start of the measured span.
    pub(super) outages: Vec<(NodeIndex, Time, Time)>,
    /// For each node; empty if energy is not accounted for.
    pub(super) supplies: Vec<PowerSupply>,
}

/// A span gives the times of a trial's phases. Unmeasured traffic runs for `margin` before and after the measured part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub margin: Time,
    pub duration: Time,
    hard_stop: Option<Time>,
}

impl Span {
    pub fn start(&self) -> Time {
        self.margin
    }

    pub fn end(&self) -> Time {
        self.margin + self.duration
    }

    pub(crate) fn measures(&self, at: Time) -> bool {
        (self.start()..self.end()).contains(&at)
    }

    /// No frame starts after this.
    pub fn stop(&self) -> Time {
        self.hard_stop.map_or(self.end() + self.margin + MAX_DRAIN_TIME, |stop| self.start() + stop)
    }
}

impl Scenario {
    pub fn new(network: &Network, mechanisms: DisabledMechanisms, progress: &Progress) -> Result<Self> {
        let plan = &network.plan;
        let population = network.population(progress)?;
        let participants = Participants::new(network, population);
        let channel = Channel::new(&plan.channel, plan.radio.phy, mechanisms);
        let radios = radios(&participants, plan.trial.protocol);
        let traffic = Traffic::new(network, population, &participants)?;
        let hosted = setup::Setup::new(plan, &participants, &radios, mechanisms)?.map(Arc::new);
        let outages = plan.outages.iter().filter_map(|outage| {
            let until = outage.until_s.map_or(Time::NEVER, Time::from_seconds);
            Some((NodeIndex::new(network.index_of(outage.node)?), Time::from_seconds(outage.from_s), until))
        });
        let meshes = MeshSampler::new(network, population, &participants, &channel, progress)?;
        let best_guess = meshes.best_guess();
        let is_crowd = best_guess.adjacency().mean_listeners() >= MIN_CROWD
            && hosted.is_none()
            && Crowd::suits(&channel, radios.len());
        let mut scenario = Self {
            plan_nodes: network.nodes.len(),
            span: Span {
                margin: Time::from_seconds(plan.trial.warm_up_s)
                    .max(hosted.as_ref().map_or(Time::ZERO, |setup| setup.timers.settling)),
                duration: Time::from_seconds(plan.trial.duration_s),
                hard_stop: plan.trial.hard_stop_s.map(Time::from_seconds),
            },
            duty_bound: Vec::new(),
            population: Arc::clone(population),
            best_guess: Arc::new(best_guess),
            seating: is_crowd.then(|| seating(network, radios.len())),
            meshes: Arc::new(meshes),
            meshcore: meshcore::Setup::new(&participants, &radios, &traffic, mechanisms),
            bridges: meshcore::Bridges::new(network),
            outages: outages.collect(),
            supplies: PowerSupply::of_all(&participants, false),
            hosted,
            channel,
            radios,
            traffic,
        };
        scenario.traffic.check_size(scenario.span, scenario.node_count())?;
        if plan.trial.duty_at_start == DutyAtStart::Steady && plan.radio.phy == Phy::Lora {
            steady_state::bind_duty_limits(&mut scenario, progress)?;
        }
        Ok(scenario)
    }

    pub fn node_count(&self) -> usize {
        self.radios.len()
    }

    /// By how much the MANET protocols' automatic timers are stretched.
    pub fn time_scale(&self) -> Option<f64> {
        self.hosted.as_ref().filter(|setup| setup.protocol.is_manet()).map(|setup| setup.timers.scale)
    }

    /// When the nodes' routing protocol stops.
    pub(crate) fn tables_kept_until(&self) -> Time {
        self.hosted.as_ref().map_or(Time::ZERO, |setup| setup.horizon(self.span))
    }

    /// One trial's messages, in order of time.
    pub fn messages(&self, trial: Key, messages: &mut Vec<Message>) {
        self.messages_among(&self.meshes.spots(trial), trial, messages);
    }

    /// The same with the assumed handhelds on these spots.
    pub(super) fn messages_among(&self, spots: &[usize], trial: Key, messages: &mut Vec<Message>) {
        self.traffic.generate(trial, spots, self.span, !self.duty_bound.is_empty(), messages);
        if self.hosted.is_some() {
            messages.retain(|message| !matches!(message.kind, MessageKind::FloodAdvert | MessageKind::LocalAdvert));
        }
    }

    /// A channel message like those that people send, from any node.
    pub fn typical_message(&self, from: NodeIndex, at: Time, key: Key) -> Message {
        self.traffic.typical_message(from, at, key)
    }

    /// A direct message like those that people send, between any two nodes.
    pub(crate) fn typical_direct_message(&self, ends: [NodeIndex; 2], at: Time, key: Key) -> Message {
        self.traffic.typical_direct_message(ends, at, key)
    }

    /// `None` for unscoped traffic.
    pub(crate) fn region_name(&self, region: u8) -> Option<&str> {
        self.traffic.region_name(region)
    }

    /// The start of the node's key, or what stands for it.
    pub fn prefix(&self, node: NodeIndex) -> [u8; 3] {
        self.meshcore.prefix(node)
    }

    /// How many nodes `message` is meant for.
    pub fn audience(&self, message: &Message) -> u32 {
        self.traffic.audience(message)
    }

    pub(crate) fn each_in_audience(&self, message: &Message, visit: impl FnMut(NodeIndex)) {
        self.traffic.each_in_audience(message, visit);
    }

    /// Those who are meant to get `message`, and whether each counts as its audience.
    pub(crate) fn each_addressee(&self, message: &Message, visit: impl FnMut(NodeIndex, bool)) {
        self.traffic.each_addressee(message, visit);
    }

    /// The audience of a channel message to `region` from someone who takes no part in the trial.
    pub(crate) fn audience_in(&self, mesh: &TrialMesh, region: u8) -> Vec<NodeIndex> {
        self.traffic.audience_in(region, &mesh.spots)
    }

    /// Whether the assumed people are the audience of channel messages, in place of the plan's nodes.
    pub fn people_are_audience(&self) -> bool {
        self.population.is_on_ground
    }

    /// Keeps the messages that could bear on one sent `at`: those within `span`, and all earlier ones if duty limits
    /// bind.
    pub(crate) fn keep_concurrent_messages(
        &self,
        messages: &mut Vec<Message>,
        at: Time,
        span: Time,
        are_measured: bool,
    ) {
        let from = if self.duty_bound.is_empty() { at.saturating_sub(span) } else { Time::ZERO };
        messages.retain(|message| (from..at + span).contains(&message.at));
        for message in messages.iter_mut() {
            message.measured = are_measured;
        }
    }

    /// Stands for the same node in the scenarios of two related plans.
    pub(crate) fn node_key(&self, node: usize) -> Key {
        self.radios[node].key
    }

    /// Changes how a repeater relays, far faster than a new scenario would. Says whether `key` can be changed so.
    /// The duty budgets start as they did.
    pub fn retune(&mut self, node: usize, key: NodeKey, value: f64) -> bool {
        self.meshcore.retune(node, key, value)
    }

    /// Whether the node passes on a flood of `region` that comes straight from its sender.
    pub fn relays(&self, node: NodeIndex, region: u8) -> bool {
        self.meshcore.relays(node, region)
    }
}
