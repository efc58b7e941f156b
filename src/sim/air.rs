//! The air that joins a protocol's nodes: the clock, the receivers and who is sending.

use std::sync::Arc;

use super::adjacency::{Edge, Tier};
use super::channel::{Crowd, Receiver, Sensing};
use super::clock::{Class, Clock, Event};
use super::energy::EnergyMeter;
use super::protocols::Medium;
use super::{Content, Mechanism, Message, Outcome, PacketKind, Reception, Recorder, Scenario, Transmission, TrialMesh};
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::units::Time;

/// The air is the shared medium of one trial: the clock, every node's receiver, and the frames being sent.
pub struct Air<'a, R> {
    pub scenario: &'a Scenario,
    pub recorder: R,
    pub clock: Clock,
    pub stop: Time,
    pub messages: Vec<Message>,
    pub receivers: Vec<Receiver>,
    /// In a dense mesh, it does the receivers' work.
    pub crowd: Option<Crowd<'a>>,
    /// Each node's frame on air, or its last one.
    pub frames: Vec<Transmission>,
    pub states: Vec<RadioState>,
    frames_sent: u32,
    pub meter: Option<Box<EnergyMeter<'a>>>,
    pub mesh: Arc<TrialMesh>,
    /// Which of the mesh's adjacencies holds now.
    adjacency: u32,
}

/// This says whether one node's radio is sending or switched off.
#[derive(Clone, Copy)]
pub struct RadioState {
    /// The adjacency that held when its last frame began.
    pub adjacency: u32,
    pub is_sending: bool,
    pub is_background: bool,
    /// It is off until then.
    pub back_at: Time,
}

/// Marks a step of the nodes' movement among the outages.
pub const MOVE: u32 = 1 << 31;

fn crowd(scenario: &Scenario) -> Option<Crowd<'_>> {
    let describe = |node: NodeIndex| (scenario.radios[node].key, scenario.meshcore.sensing(node));
    Some(Crowd::new(&scenario.channel, scenario.seating.as_ref()?, describe))
}

impl<'a, R: Recorder> Air<'a, R> {
    pub fn new(scenario: &'a Scenario, recorder: R) -> Self {
        Self {
            scenario,
            recorder,
            clock: Clock::default(),
            stop: scenario.span.stop(),
            messages: Vec::new(),
            receivers: scenario.radios.iter().map(|radio| Receiver::new(radio.key, radio.timing.symbol)).collect(),
            crowd: if R::NEEDS_EXACT_CULPRITS { None } else { crowd(scenario) },
            frames: vec![Transmission::default(); scenario.node_count()],
            states: Vec::new(),
            frames_sent: 0,
            meter: EnergyMeter::new(scenario),
            mesh: Arc::clone(&scenario.best_guess),
            adjacency: 0,
        }
    }

    pub fn begin_trial(&mut self) {
        self.clock.rewind();
        self.frames_sent = 0;
        self.receivers.iter_mut().for_each(Receiver::reset);
        self.crowd.iter_mut().for_each(Crowd::reset);
        self.states.clear();
        self.states.resize(
            self.receivers.len(),
            RadioState { adjacency: self.adjacency, is_sending: false, is_background: false, back_at: Time::ZERO },
        );
        self.recorder.begin(&self.messages);
        self.schedule_message(0);
        if let Some(meter) = &mut self.meter {
            meter.begin(&mut self.clock);
        }
        self.apply_movement_step(0);
        for (index, &(node, from, _)) in self.scenario.outages.iter().enumerate() {
            self.frames[node].end = Time::ZERO;
            // A node that is off from the start is off through the warm-up too.
            let at = if from == Time::ZERO { from } else { self.scenario.span.start() + from };
            self.clock.schedule(Event::at_node(at, Class::Power, node, index as u32));
        }
    }

    /// Switches to the links of this step of the nodes' movement, and schedules the next step.
    pub fn apply_movement_step(&mut self, step: u32) {
        let times = &self.scenario.meshes.step_times[step as usize..];
        self.adjacency = if times.is_empty() { 0 } else { step + 1 };
        if let Some(at) = times.get(1) {
            self.clock.schedule(Event::new(self.scenario.span.start() + *at, Class::Power, 0, (step + 1) | MOVE));
        }
    }

    /// The node's radio cannot listen from now to `until`.
    #[inline(always)]
    pub fn deafen(&mut self, node: NodeIndex, until: Time) {
        let now = self.clock.now();
        match &mut self.crowd {
            Some(crowd) => crowd.deafen(node, now, until),
            None => self.receivers[node].deafen(now, until),
        }
    }

    /// Whether no node can be off in this trial.
    #[inline(always)]
    pub fn are_all_on(&self) -> bool {
        self.scenario.outages.is_empty() && self.meter.is_none()
    }

    /// Records a lost or duplicate reception, at a listener that may have been off.
    #[inline(always)]
    pub fn record_miss(&mut self, frame: &Transmission, reception: Reception, outcome: Outcome) {
        let was_off = outcome == Outcome::TxBusy && self.states[reception.listener].back_at > frame.start;
        self.record(reception, if was_off { Outcome::NodeDown } else { outcome });
    }

    pub fn schedule_message(&mut self, index: u32) {
        if let Some(message) = self.messages.get(index as usize) {
            self.clock.schedule(Event::at_node(message.at, Class::Message, message.from, index));
        }
    }
}

impl<R: Recorder> Medium for Air<'_, R> {
    type Recorder = R;

    #[inline(always)]
    fn now(&self) -> Time {
        self.clock.now()
    }

    #[inline(always)]
    fn message(&self, index: u32) -> &Message {
        &self.messages[index as usize]
    }

    #[inline(always)]
    fn recorder(&mut self) -> &mut R {
        &mut self.recorder
    }

    #[inline(always)]
    fn set_timer(&mut self, node: NodeIndex, at: Time, token: u32) {
        self.clock.schedule(Event::at_node(at, Class::Timer, node, token));
    }

    fn is_on(&self, node: NodeIndex) -> bool {
        self.states[node].back_at <= self.now()
    }

    #[inline(always)]
    fn can_send(&self, node: NodeIndex) -> bool {
        !self.states[node].is_sending & (self.now() <= self.stop)
    }

    #[inline(always)]
    fn busy_until(&mut self, node: NodeIndex, sensing: Sensing) -> Time {
        let channel = &self.scenario.channel;
        let now = self.now();
        match &mut self.crowd {
            _ if !channel.mechanisms.is_enabled(Mechanism::ListenBeforeTalk) => now,
            Some(crowd) => crowd.busy_until(node, now, sensing),
            None => channel.busy_until(&mut self.receivers[node], now, sensing),
        }
    }

    #[inline(always)]
    fn transmit(&mut self, sender: NodeIndex, packet: Key, measured: bool, content: Content) -> Time {
        let airtime = self.scenario.radios[sender].timing.airtime[usize::from(content.bytes as u8)];
        self.transmit_for(sender, packet, measured, content, airtime)
    }

    fn audible_at(&self, sender: NodeIndex) -> &[Edge] {
        self.mesh.adjacencies[self.adjacency as usize].down_to(sender, self.scenario.channel.limit(Tier::Audible))
    }

    fn mesh(&self) -> &Arc<TrialMesh> {
        &self.mesh
    }

    fn back_at(&self, node: NodeIndex) -> Time {
        self.states[node].back_at
    }

    #[inline(always)]
    fn transmit_for(
        &mut self,
        sender: NodeIndex,
        packet: Key,
        measured: bool,
        content: Content,
        airtime: Time,
    ) -> Time {
        let start = self.now();
        let radio = &self.scenario.radios[sender];
        let preamble_end = start + radio.timing.preamble;
        let end = start + airtime;
        let frame = Transmission {
            serial: self.frames_sent,
            sender,
            start,
            preamble_end,
            end,
            key: packet.and(radio.key),
            measured,
        };
        self.frames_sent += 1;
        self.frames[sender] = frame;
        self.states[sender].is_sending = true;
        self.states[sender].adjacency = self.adjacency;
        self.states[sender].is_background = content.kind == PacketKind::Background;
        if self.scenario.channel.mechanisms.is_enabled(Mechanism::HalfDuplex) {
            self.deafen(sender, end);
        }
        let adjacency = &self.mesh.adjacencies[self.adjacency as usize];
        let channel = &self.scenario.channel;
        match &mut self.crowd {
            Some(crowd) => crowd.begin(&frame, radio.timing.symbol, adjacency, self.adjacency),
            None => channel.begin(&mut self.receivers, &frame, adjacency.down_to(sender, channel.limit(Tier::Faint))),
        }
        self.clock.schedule(Event::at_node(end, Class::FrameEnd, sender, 0));
        if let Some(meter) = &mut self.meter {
            meter.transmitted(&frame, adjacency);
        }
        self.recorder.transmitted(&frame, content);
        end
    }
}
