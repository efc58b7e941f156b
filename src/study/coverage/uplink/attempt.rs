//! One moment in a trial at which a handheld might send, and what the air is like then.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::error::Result;
use crate::keyed::{Key, Purpose};
use crate::meshcore::frame::frame_bytes;
use crate::network::NodeIndex;
use crate::plan::NodeSettings;
use crate::sim::{AirLog, Message, Probe, ProbeSink, Scenario, Simulator, Tally, Transmission, TrialMesh};
use crate::units::Time;

/// A handheld checks the channel again after 240 ms on average, and gives up waiting after four seconds.
const BACKOFF: Time = Time::from_millis(240);
pub const MAX_CHANNEL_CHECKS: usize = 18;
/// Only messages that start this close to an attempt can meet it.
const INTERFERENCE_WINDOW: Time = Time::from_seconds(20.0);
/// Halving 120 dB this often finds a threshold to a quarter of a dB.
const BISECTION_STEPS: usize = 9;
/// An attempt is one moment of a trial at which a handheld wants to send, with the traffic around it.
pub struct Attempt {
    pub trial: Key,
    pub message: Message,
    /// The handheld's frame, if it is sent at the first channel check.
    frame: Transmission,
    /// The frames on air at about that time.
    nearby_frames: Vec<Transmission>,
    /// The nodes that are on air at the first channel check.
    on_air: FixedBitSet,
}

/// The least mean power at which one node decodes the handheld's frame.
#[derive(Clone, Copy)]
pub struct DecodeThreshold {
    threshold: f32,
    /// The strongest sender to start during the frame, and the threshold if it hears the handheld and waits.
    latecomer: Option<(NodeIndex, f32)>,
}

impl DecodeThreshold {
    pub fn is_met(&self, power: f32, uplinks: &[(NodeIndex, f32)]) -> bool {
        let waits = |sender| uplinks.iter().any(|&(node, power)| node == sender && power >= 1.0);
        power >= self.threshold || self.latecomer.is_some_and(|(sender, quiet)| power >= quiet && waits(sender))
    }
}

struct OneFrame {
    serial: u32,
    is_decoded: bool,
}

impl ProbeSink for OneFrame {
    fn wants(&self, frame: &Transmission) -> bool {
        frame.serial == self.serial
    }

    fn decoded(&mut self, _: &Transmission) {
        self.is_decoded = true;
    }
}

impl Attempt {
    pub fn new(
        scenario: &Scenario,
        handheld: &NodeSettings,
        trial: Key,
        simulator: &mut dyn Simulator<AirLog>,
    ) -> Result<Self> {
        let key = trial.to(Purpose::Probe);
        let at = scenario.span.start() + Time(key.to(Purpose::Timing).below(scenario.span.duration.0));
        let message = scenario.typical_message(NodeIndex(0), at, key);
        let modem = handheld.modem();
        let preamble = handheld.firmware.preamble_symbols(handheld.sf);
        let start = message.at;
        let airtime = modem.airtime(preamble, frame_bytes(0, message.payload_bytes.into(), message.region != 0));
        let frame = Transmission {
            serial: u32::MAX,
            sender: NodeIndex(u32::MAX),
            start,
            preamble_end: start + modem.preamble_time(preamble),
            end: start + airtime,
            key,
            measured: true,
        };

        simulator.run_adjusted(trial, &mut |messages| {
            scenario.keep_concurrent_messages(messages, start, INTERFERENCE_WINDOW, false)
        })?;
        let log = simulator.recorder();
        let mut on_air = FixedBitSet::with_capacity(scenario.node_count());
        for (other, _) in log.frames.iter().filter(|(other, _)| (other.start..other.end).contains(&start)) {
            on_air.insert(other.sender.index());
        }
        let is_near = |other: &Transmission| {
            other.end + airtime > start && other.start < frame.end + BACKOFF * MAX_CHANNEL_CHECKS as u64
        };
        let nearby_frames = log.frames.iter().map(|(other, _)| *other).filter(is_near).collect();
        Ok(Self { trial, message, frame, nearby_frames, on_air })
    }

    fn frame_at(&self, check: usize) -> Transmission {
        let wait = BACKOFF * check as u64;
        let sent = self.frame;
        Transmission { start: sent.start + wait, preamble_end: sent.preamble_end + wait, end: sent.end + wait, ..sent }
    }

    /// What reaches `node` from `senders` before `frame` ends, with `frame` among it at the place returned.
    /// `None` if the node is on air as it starts: one that is not senses a frame that it can decode, and waits.
    fn heard_with<'a>(
        &'a self,
        frame: &'a Transmission,
        node: NodeIndex,
        senders: &[(NodeIndex, f32)],
    ) -> Option<(Vec<(&'a Transmission, f32)>, usize)> {
        if self
            .nearby_frames
            .iter()
            .any(|other| other.sender == node && (other.start..other.end).contains(&frame.start))
        {
            return None;
        }
        let power_of = |other: &Transmission| {
            senders.binary_search_by_key(&other.sender, |sender| sender.0).ok().map(|index| senders[index].1)
        };
        let earlier = self.nearby_frames.iter().take_while(|other| other.start < frame.end);
        let mut frames: Vec<_> = earlier.filter_map(|other| Some((other, power_of(other)?))).collect();
        let place = frames.partition_point(|(other, _)| other.start <= frame.start);
        frames.insert(place, (frame, 0.0));
        Some((frames, place))
    }

    pub fn decode_threshold(
        &self,
        probe: &mut Probe<'_>,
        node: NodeIndex,
        senders: &[(NodeIndex, f32)],
        check: usize,
    ) -> DecodeThreshold {
        let frame = self.frame_at(check);
        let key = self.trial.with(node.0.into());
        let Some((mut frames, place)) = self.heard_with(&frame, node, senders) else {
            return DecodeThreshold { threshold: f32::INFINITY, latecomer: None };
        };
        let threshold = min_decodable_power(probe, key, &mut frames, place);
        let strongest = (place + 1..frames.len()).max_by(|&a, &b| frames[a].1.abs().total_cmp(&frames[b].1.abs()));
        let latecomer = strongest.map(|index| {
            let (removed, _) = frames.remove(index);
            (removed.sender, min_decodable_power(probe, key, &mut frames, place))
        });
        DecodeThreshold { threshold, latecomer }
    }

    /// The frame in which `node`, which hears `senders`, would pass the message on. It fades as it does in
    /// [`Self::flood_from`], so a weak link that fails here gets no second chance there.
    pub fn relayed_by(
        &self,
        scenario: &Scenario,
        probe: &mut Probe<'_>,
        node: NodeIndex,
        senders: &[(NodeIndex, f32)],
    ) -> Transmission {
        let delay = self.relay_time() - self.frame.start;
        let due = ((delay.0 / BACKOFF.0) as usize).min(MAX_CHANNEL_CHECKS / 2);
        let frame = self.frame_at(self.first_free(probe, senders, due));
        Transmission { sender: node, key: self.message.key.and(scenario.node_key(node.index())), ..frame }
    }

    /// Whether `node`, which hears `senders`, decodes `frame` at this mean power.
    pub fn decodes(
        &self,
        scenario: &Scenario,
        probe: &mut Probe<'_>,
        (node, power): (NodeIndex, f32),
        senders: &[(NodeIndex, f32)],
        frame: &Transmission,
    ) -> bool {
        self.heard_with(frame, node, senders).is_some_and(|(mut frames, place)| {
            is_decoded(probe, scenario.node_key(node.index()), &mut frames, place, power)
        })
    }

    /// When a relay would send: after about the mean relay delay.
    fn relay_time(&self) -> Time {
        self.frame.end + (self.frame.end - self.frame.start)
    }

    /// The members of `audience` that read the message once `node` has relayed it.
    pub fn flood_from(
        &self,
        scenario: &Scenario,
        mesh: &Arc<TrialMesh>,
        audience: &FixedBitSet,
        node: NodeIndex,
        simulator: &mut dyn Simulator<Tally<'_>>,
    ) -> Result<FixedBitSet> {
        let relay = Message { from: node, at: self.relay_time(), ..self.message };
        let mut index = 0;
        simulator.run_on(mesh, self.trial, &mut |messages| {
            scenario.keep_concurrent_messages(messages, self.message.at, INTERFERENCE_WINDOW, false);
            index = messages.partition_point(|other| (other.at, other.from) < (relay.at, relay.from));
            messages.insert(index, relay);
        })?;
        let tally = simulator.recorder();
        let mut reached = FixedBitSet::with_capacity(audience.len());
        reached.extend(audience.ones().filter(|&other| tally.has_read(index, other)));
        Ok(reached)
    }

    /// The number of the channel check at which a handheld that hears `senders` sends.
    pub fn sending_check(&self, probe: &mut Probe<'_>, senders: &[(NodeIndex, f32)]) -> usize {
        let is_quiet = !senders.iter().any(|&(node, _)| self.on_air.contains(node.index()));
        if is_quiet { 0 } else { self.first_free(probe, senders, 0) }
    }

    /// The first channel check that finds the channel free. It senses as a node does, and so can miss a frame.
    fn first_free(&self, probe: &mut Probe<'_>, senders: &[(NodeIndex, f32)], first_check: usize) -> usize {
        let power_of =
            |frame: &Transmission| senders.iter().find(|sender| sender.0 == frame.sender).map(|sender| sender.1);
        let frames = self.nearby_frames.iter().filter_map(|frame| Some((frame, power_of(frame)?)));
        let checks = (first_check..MAX_CHANNEL_CHECKS).map(|check| self.frame.start + BACKOFF * check as u64);
        probe.first_free(self.frame.key, frames, checks).map_or(MAX_CHANNEL_CHECKS - 1, |check| first_check + check)
    }
}

fn is_decoded(probe: &mut Probe<'_>, key: Key, frames: &mut [(&Transmission, f32)], place: usize, power: f32) -> bool {
    let mut result = OneFrame { serial: frames[place].0.serial, is_decoded: false };
    frames[place].1 = power;
    probe.listen(key, frames.iter().copied(), &mut result);
    result.is_decoded
}

/// The least power at which the frame at `place` decodes, by halving an interval in dB.
fn min_decodable_power(probe: &mut Probe<'_>, key: Key, frames: &mut [(&Transmission, f32)], place: usize) -> f32 {
    let mut fails = 1e-3_f32;
    let mut decodes = 1e9_f32;
    for _ in 0..BISECTION_STEPS {
        let power = (fails * decodes).sqrt();
        if is_decoded(probe, key, frames, place, power) {
            decodes = power;
        } else {
            fails = power;
        }
    }
    decodes
}
