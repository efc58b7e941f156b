//! A receiver that takes no part in a trial, and hears its frames afterwards.
//!
//! A node that only listens changes nothing, so one logged trial answers for any number of places.
//! The probe is the engine's own receiver: it collides, locks and fades as a node there would.

use super::adjacency::{Edge, Tier, coupled_power};
use super::channel::{Channel, Receiver, Sensing, Verdicts};
use super::{Scenario, Transmission, TrialMesh};
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::radio::Modem;
use crate::units::{Db, Time};

/// The place of the probe's receiver in its list of one.
const ONLY_LISTENER: NodeIndex = NodeIndex(0);

/// A probe is a passive receiver that replays a trial's logged frames at any place.
pub struct Probe<'a> {
    channel: &'a Channel,
    receiver: [Receiver; 1],
    verdicts: Verdicts,
    faintest_decodable: f32,
    /// The frames whose end is awaited, with their mean power, the last to end first.
    awaited: Vec<(Transmission, f32)>,
}

/// The audience of a [`Probe`] chooses the frames to judge, and is told which of them were decoded.
pub trait ProbeSink {
    /// A frame that is too long before or after all that are still wanted need not be played.
    fn is_relevant(&self, _frame: &Transmission) -> bool {
        true
    }
    fn wants(&self, frame: &Transmission) -> bool;
    fn decoded(&mut self, frame: &Transmission);
}

impl Scenario {
    /// How a sender acts on a listener that is not in the scenario, per unit of linear SNR.
    pub(crate) fn coupling(&self, sender: &Modem, listener: &Modem) -> f32 {
        coupled_power(&self.channel, sender, listener, Db(0.0), listener.can_decode(sender))
    }

    /// The mean power, relative to the decoding floor, below which a frame all but never decodes.
    pub(crate) fn faintest_decodable(&self) -> f32 {
        self.channel.fades.faintest_decodable()
    }

    /// The nodes that could decode `sender`, if only in a good fade, and its mean power at each.
    pub(crate) fn listeners_of<'a>(
        &self,
        mesh: &'a TrialMesh,
        sender: NodeIndex,
    ) -> impl Iterator<Item = (NodeIndex, f32)> + use<'a> {
        mesh.adjacency()
            .down_to(sender, self.channel.limit(Tier::BelowFloor))
            .iter()
            .map(|edge| (edge.listener, edge.power))
    }

    /// For each node, the senders that reach it and their mean power there.
    pub(crate) fn senders_by_listener(&self, mesh: &TrialMesh) -> Vec<Vec<(NodeIndex, f32)>> {
        let tier = self.channel.limit(Tier::Faint);
        let mut senders = vec![Vec::new(); self.node_count()];
        for sender in NodeIndex::all(self.node_count()) {
            for edge in mesh.adjacency().down_to(sender, tier) {
                senders[edge.listener].push((sender, edge.power));
            }
        }
        senders
    }
}

impl<'a> Probe<'a> {
    pub fn new(scenario: &'a Scenario, modem: &Modem) -> Self {
        let receiver = [Receiver::new(Key::default(), modem.symbol_time())];
        Self {
            channel: &scenario.channel,
            receiver,
            verdicts: Verdicts::default(),
            faintest_decodable: scenario.faintest_decodable(),
            awaited: Vec::new(),
        }
    }

    /// Plays `frames` as [`Self::listen`] does, and tells which of the times in `attempts` is the first to find the
    /// channel free.
    pub fn first_free<'f>(
        &mut self,
        key: Key,
        frames: impl Iterator<Item = (&'f Transmission, f32)>,
        mut attempts: impl Iterator<Item = Time>,
    ) -> Option<usize> {
        self.receiver[0].reassign(key);
        let mut frames = frames.peekable();
        let sensing = Sensing { activity_scan: false, energy: f32::INFINITY };
        attempts.position(|now| {
            while let Some((frame, power)) = frames.next_if(|(frame, _)| frame.start <= now) {
                self.channel.begin(&mut self.receiver, frame, &[Edge { listener: ONLY_LISTENER, power }]);
            }
            self.channel.busy_until(&mut self.receiver[0], now, sensing) <= now
        })
    }

    /// Plays `frames`, in order of their start and each with its mean power, to a fresh receiver with this key.
    pub fn listen<'f>(
        &mut self,
        key: Key,
        mut frames: impl Iterator<Item = (&'f Transmission, f32)>,
        sink: &mut impl ProbeSink,
    ) {
        self.receiver[0].reassign(key);
        loop {
            let next = frames.find(|(frame, _)| sink.is_relevant(frame));
            while let Some((frame, power)) =
                self.awaited.pop_if(|(frame, _)| next.is_none_or(|(next, _)| frame.end <= next.start))
            {
                if !sink.wants(&frame) {
                    continue;
                }
                let listener = [Edge { listener: ONLY_LISTENER, power }];
                let (verdicts, _) = self.channel.end(&mut self.receiver, &frame, &listener, &mut self.verdicts);
                if verdicts[0].loss.is_none() {
                    sink.decoded(&frame);
                }
            }
            let Some((frame, power)) = next else { return };
            self.channel.begin(&mut self.receiver, frame, &[Edge { listener: ONLY_LISTENER, power }]);
            if power >= self.faintest_decodable && sink.wants(frame) {
                let place = self.awaited.partition_point(|(other, _)| other.end > frame.end);
                self.awaited.insert(place, (*frame, power));
            }
        }
    }
}
