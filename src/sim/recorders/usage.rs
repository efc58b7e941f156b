//! How much of the time the air is in use at each node, and which links carry the traffic.

use super::{Reception, Recorder};
use crate::network::NodeIndex;
use crate::sim::adjacency::Tier;
use crate::sim::{Content, Message, Outcome, Scenario, Transmission, TrialMesh};
use crate::units::Time;

/// This recorder keeps the last trial's frames, and the hop by which each first copy came.
#[derive(Default)]
pub struct Usage {
    /// In order of serial number, which is the order of their starts.
    frames: Vec<Transmission>,
    /// Sender and listener.
    pub first_copies: Vec<[NodeIndex; 2]>,
}

impl Usage {
    /// For each node, how long in the measured span it was sending, or a frame that it can decode was on air.
    /// Moving nodes are taken where they start.
    pub fn busy_times(&self, scenario: &Scenario, mesh: &TrialMesh) -> Vec<Time> {
        let span = scenario.span;
        let mut busy = vec![Time::ZERO; scenario.node_count()];
        let mut quiet_at = vec![span.start(); scenario.node_count()];
        for frame in self.frames.iter().take_while(|frame| frame.start < span.end()) {
            let end = frame.end.min(span.end());
            let listeners = mesh.adjacency().down_to(frame.sender, scenario.channel.limit(Tier::Audible));
            for node in listeners.iter().map(|edge| edge.listener).chain([frame.sender]) {
                busy[node] += end.saturating_sub(frame.start.max(quiet_at[node]));
                quiet_at[node] = quiet_at[node].max(end);
            }
        }
        busy
    }
}

impl Recorder for Usage {
    fn begin(&mut self, _: &[Message]) {
        self.frames.clear();
        self.first_copies.clear();
    }

    fn transmitted(&mut self, frame: &Transmission, _: Content) {
        self.frames.push(*frame);
    }

    #[inline]
    fn received(&mut self, reception: Reception, outcome: Outcome) {
        if outcome.is_first_copy() {
            self.first_copies.push([self.frames[reception.frame as usize].sender, reception.listener]);
        }
    }
}
