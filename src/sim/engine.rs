//! The event loop.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::adjacency::Tier;
use super::air::{Air, MOVE};
use super::channel::{Losses, Receptions, Verdict, Verdicts};
use super::clock::{Class, Event};
use super::energy::{BATTERY_CHECK, EnergyAccount};
use super::protocols::hosted::Hosted;
use super::protocols::meshcore::MeshCore;
use super::protocols::{Medium, Protocol};
use super::{
    Content, Message, MessageKind, Outcome, PacketKind, Reception, Recorder, Scenario, Transmission, TrialMesh,
};
use crate::error::Result;
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::progress::Progress;
use crate::units::Time;

/// A simulator runs trials of one scenario, reusing its memory.
pub trait Simulator<R> {
    /// Runs the trial with this key on `mesh`, after `adjust` has edited the trial's messages.
    /// After an error, which means cancellation, the simulator is of no further use.
    fn run_on(&mut self, mesh: &Arc<TrialMesh>, trial: Key, adjust: &mut dyn FnMut(&mut Vec<Message>)) -> Result<()>;

    /// The same on the trial's own mesh.
    fn run_adjusted(&mut self, trial: Key, adjust: &mut dyn FnMut(&mut Vec<Message>)) -> Result<()>;

    /// Of the last trial.
    fn mesh(&self) -> &Arc<TrialMesh>;

    fn recorder(&mut self) -> &mut R;

    /// Of the last trial; empty unless a node has a battery or the scenario is metered.
    fn energy(&mut self) -> &[EnergyAccount];

    /// Begins a trial that the caller takes through [`Self::step`], adding messages as it goes.
    fn start(&mut self, trial: Key, adjust: &mut dyn FnMut(&mut Vec<Message>));

    /// Handles the next event if it is due by `limit`, and says whether it was.
    fn step(&mut self, limit: Time) -> Result<bool>;

    /// Returns its index. The trial's own messages must end with one that is never due.
    fn add_message(&mut self, message: Message) -> u32;

    fn run(&mut self, trial: Key) -> Result<()> {
        self.run_adjusted(trial, &mut |_| ())
    }
}

pub fn simulator<'a, R: Recorder + Send + 'a>(
    scenario: &'a Scenario,
    recorder: R,
    progress: &'a Progress,
) -> Box<dyn Simulator<R> + Send + 'a> {
    match Hosted::new(scenario) {
        Some(hosted) => Box::new(Engine::new(scenario, hosted, recorder, progress)),
        None => Box::new(Engine::new(scenario, MeshCore::new(scenario), recorder, progress)),
    }
}

struct Engine<'a, P, R> {
    protocol: P,
    air: Air<'a, R>,
    /// The air's, held apart so that it can be read while the air changes.
    mesh: Arc<TrialMesh>,
    verdicts: Verdicts,
    receptions: Receptions,
    progress: &'a Progress,
}

impl<'a, P, R: Recorder> Engine<'a, P, R> {
    fn new(scenario: &'a Scenario, protocol: P, recorder: R, progress: &'a Progress) -> Self {
        let mesh = Arc::clone(&scenario.best_guess);
        let air = Air::new(scenario, recorder);
        Self { protocol, air, mesh, verdicts: Verdicts::default(), receptions: Receptions::default(), progress }
    }
}

impl<P: Protocol, R: Recorder> Simulator<R> for Engine<'_, P, R> {
    fn start(&mut self, trial: Key, adjust: &mut dyn FnMut(&mut Vec<Message>)) {
        self.start_on(&self.air.scenario.mesh_of(trial), trial, adjust);
    }

    fn step(&mut self, limit: Time) -> Result<bool> {
        let is_due = self.air.clock.next_at().is_some_and(|at| at <= limit);
        if is_due && let Some(event) = self.air.clock.advance() {
            self.handle(event)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn add_message(&mut self, message: Message) -> u32 {
        let index = self.air.messages.len() as u32;
        self.air.messages.push(message);
        self.air.clock.schedule(Event::at_node(message.at, Class::Message, message.from, index | RETRY));
        index
    }

    fn run_adjusted(&mut self, trial: Key, adjust: &mut dyn FnMut(&mut Vec<Message>)) -> Result<()> {
        self.run_on(&self.air.scenario.mesh_of(trial), trial, adjust)
    }

    fn mesh(&self) -> &Arc<TrialMesh> {
        &self.mesh
    }

    fn run_on(&mut self, mesh: &Arc<TrialMesh>, trial: Key, adjust: &mut dyn FnMut(&mut Vec<Message>)) -> Result<()> {
        self.start_on(mesh, trial, adjust);
        while let Some(event) = self.air.clock.advance() {
            self.handle(event)?;
        }
        self.report_counted_losses();
        self.air.recorder.finish();
        self.progress.check()
    }

    fn recorder(&mut self) -> &mut R {
        &mut self.air.recorder
    }

    fn energy(&mut self) -> &[EnergyAccount] {
        self.air.meter.as_mut().map_or(&[], |meter| meter.close())
    }
}

/// Marks a background frame's second try, which must not schedule the next message again.
const RETRY: u32 = 1 << 31;
/// Cancellation is checked once in this many frames.
const FRAMES_PER_CHECK: u32 = 4096;

#[inline(always)]
fn reception(frame: &Transmission, listener: NodeIndex, verdict: &Verdict) -> Reception {
    let Verdict { power, culprits, .. } = *verdict;
    Reception { frame: frame.serial, listener, power, culprits, measured: frame.measured }
}

/// Four receptions in five are lost or duplicates, and the protocol need not see those.
#[inline(always)]
fn miss<P: Protocol>(protocol: &P, sent: &P::Frame, listener: NodeIndex, verdict: &Verdict) -> Option<Outcome> {
    let duplicate = protocol.is_plain_duplicate(sent, listener).then_some(Outcome::AlreadySeen);
    select_unpredictable(verdict.loss.is_some(), verdict.loss, duplicate)
}

impl<P: Protocol, R: Recorder> Engine<'_, P, R> {
    fn start_on(&mut self, mesh: &Arc<TrialMesh>, trial: Key, adjust: &mut dyn FnMut(&mut Vec<Message>)) {
        let scenario = self.air.scenario;
        let messages = &mut self.air.messages;
        scenario.messages_among(&mesh.spots, trial, messages);
        adjust(messages);
        // Those that were added or changed need their audience too.
        for message in messages.iter_mut() {
            scenario.traffic.address(message, &mesh.spots);
        }
        self.mesh = Arc::clone(mesh);
        self.air.mesh = Arc::clone(mesh);
        self.air.begin_trial();
        self.protocol.reset();
        self.protocol.start(&mut self.air, trial);
    }

    #[inline(always)]
    fn handle(&mut self, event: Event) -> Result<()> {
        // Tests resolve sooner than a jump table, and nearly all events are of the first two kinds.
        if event.class() == Class::Timer {
            self.protocol.on_timer(&mut self.air, event.node(), event.token());
        } else if event.class() == Class::FrameEnd {
            self.end_frame(event.node())?;
        } else {
            self.follow_schedule(event);
        }
        Ok(())
    }

    fn report_counted_losses(&mut self) {
        let Air { crowd, recorder, .. } = &mut self.air;
        if let Some(crowd) = crowd {
            crowd.take_losses(|listener, outcome, count| recorder.lost(listener, outcome, count));
        }
    }

    #[inline(always)]
    fn end_frame(&mut self, sender: NodeIndex) -> Result<()> {
        let frame = self.air.frames[sender];
        self.air.states[sender].is_sending = false;
        if self.air.crowd.is_some() {
            self.receive_in_crowd(&frame);
        } else if !self.air.states[sender].is_background {
            self.receive_one_by_one(&frame);
        }
        self.protocol.on_sent(&mut self.air, sender);
        if frame.serial % FRAMES_PER_CHECK == FRAMES_PER_CHECK - 1 { self.progress.check() } else { Ok(()) }
    }

    #[inline(always)]
    fn receive_one_by_one(&mut self, frame: &Transmission) {
        let air = &mut self.air;
        let channel = &air.scenario.channel;
        let adjacency = &self.mesh.adjacencies[air.states[frame.sender].adjacency as usize];
        let listeners = adjacency.down_to(frame.sender, channel.limit(Tier::BelowFloor));
        let counted = adjacency.down_to(frame.sender, channel.limit(Tier::Audible)).len();
        let (verdicts, culprits) = channel.end(&mut air.receivers, frame, listeners, &mut self.verdicts);
        if frame.measured {
            air.recorder.blamed(culprits);
        }
        // The misses of this many listeners can be recorded with no further checks.
        let plain = if frame.measured && air.are_all_on() { counted } else { 0 };
        let sent = self.protocol.frame_of(frame.sender);
        for (index, (edge, verdict)) in listeners.iter().zip(verdicts).enumerate() {
            let reception = reception(frame, edge.listener, verdict);
            match miss(&self.protocol, &sent, edge.listener, verdict) {
                None => self.protocol.on_frame(air, &sent, reception),
                Some(outcome) if index < plain => air.recorder.missed(reception, outcome),
                // Below the floor, only a frame that a fade lifted over it counts as a reception.
                Some(Outcome::WeakSignal) if index >= counted => {}
                Some(outcome) => air.record_miss(frame, reception, outcome),
            }
        }
    }

    #[inline(never)]
    fn receive_in_crowd(&mut self, frame: &Transmission) {
        let air = &mut self.air;
        let is_plain = frame.measured && air.are_all_on();
        let losses = match frame.measured {
            false => Losses::Ignored,
            true if is_plain && !air.recorder.needs_each_loss(frame) => Losses::Counted,
            true => Losses::Listed,
        };
        let Some(crowd) = &mut air.crowd else { return };
        let (listed, culprits) = crowd.end(frame.sender, losses, &mut self.receptions);
        if air.states[frame.sender].is_background {
            return;
        }
        air.recorder.blamed(culprits);
        let sent = self.protocol.frame_of(frame.sender);
        for (listener, verdict) in listed {
            let reception = reception(frame, *listener, verdict);
            match miss(&self.protocol, &sent, *listener, verdict) {
                None => self.protocol.on_frame(air, &sent, reception),
                Some(outcome) if is_plain => air.recorder.missed(reception, outcome),
                Some(outcome) => air.record_miss(frame, reception, outcome),
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn follow_schedule(&mut self, event: Event) {
        if event.class() == Class::Message {
            self.originate(event.token())
        } else if (MOVE..BATTERY_CHECK).contains(&event.token()) {
            self.air.apply_movement_step(event.token() & !MOVE)
        } else {
            self.switch_off(event.node(), event.token())
        }
    }

    fn originate(&mut self, token: u32) {
        let air = &mut self.air;
        let index = token & !RETRY;
        if token == index {
            air.schedule_message(index + 1);
        }
        let message = air.messages[index as usize];
        let now = air.now();
        let state = air.states[message.from];
        if state.back_at > now || now > air.stop {
            return;
        }
        if message.kind != MessageKind::Background {
            self.protocol.on_message(air, index);
        } else if state.is_sending {
            let free_at = air.frames[message.from].end;
            air.clock.schedule(Event::at_node(free_at, Class::Message, message.from, index | RETRY));
        } else {
            let content = Content {
                message: index,
                kind: PacketKind::Background,
                bytes: message.payload_bytes.into(),
                hops: 0,
                is_routed: false,
                is_relay: false,
            };
            air.transmit(message.from, message.key, false, content);
        }
    }

    fn switch_off(&mut self, node: NodeIndex, outage: u32) {
        let air = &mut self.air;
        let until = if outage == BATTERY_CHECK
            && let Some(meter) = &mut air.meter
        {
            if !meter.is_empty(node, &mut air.clock) {
                return;
            }
            Time::NEVER
        } else {
            let (_, _, until) = air.scenario.outages[outage as usize];
            until
        };
        let state = &mut air.states[node];
        state.back_at = state.back_at.max(air.scenario.span.start() + until);
        let deaf_until = state.back_at.max(air.frames[node].end);
        air.deafen(node, deaf_until);
        self.protocol.on_power_loss(air, node);
    }
}
