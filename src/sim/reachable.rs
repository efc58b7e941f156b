//! How far a flood could get if nothing stood in its way.

use std::collections::VecDeque;

use super::adjacency::{Edge, Tier};
use super::traffic::Flood;
use super::{Message, MessageKind, Scenario, TrialMesh};
use crate::keyed::{Key, Purpose};
use crate::network::NodeIndex;

/// Where meshes vary, a share that is asked for apart from any trial is the mean over this many.
const MESHES: u64 = 64;

/// This counts how much of an audience floods could reach with no other traffic and no hop limits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reach {
    /// Over any signal that decodes in a good fade.
    any: f64,
    over_links: f64,
    audience: f64,
}

impl Reach {
    /// Over any signal, and over links alone; `None` without channel messages.
    pub fn shares(all: impl IntoIterator<Item = Self>) -> Option<[f64; 2]> {
        let add = |sum: Self, more: Self| Self {
            any: sum.any + more.any,
            over_links: sum.over_links + more.over_links,
            audience: sum.audience + more.audience,
        };
        let total = all.into_iter().fold(Self::default(), add);
        (total.audience > 0.0).then(|| [total.any / total.audience, total.over_links / total.audience])
    }
}

fn floods_among(messages: &[Message]) -> Vec<Flood> {
    let counted = messages.iter().filter(|message| message.measured && message.kind == MessageKind::Channel);
    counted.map(|&message| Flood { message, count: 1.0 }).collect()
}

impl Scenario {
    /// See [`Reach::shares`]. They are weighted as the traffic is.
    pub(crate) fn reachable_shares(&self) -> Option<[f64; 2]> {
        if !self.meshes_vary() {
            let floods = self.traffic.expected_floods(self.span, &self.best_guess.spots);
            return Reach::shares([self.reach(&self.best_guess, &floods)]);
        }
        let mut messages = Vec::new();
        Reach::shares((0..MESHES).map(|trial| Key::for_trial(0, trial)).map(|trial| {
            self.messages(trial, &mut messages);
            self.reach_of(&self.mesh_of(trial), &messages)
        }))
    }

    /// For the measured channel messages of one trial.
    pub(crate) fn reach_of(&self, mesh: &TrialMesh, messages: &[Message]) -> Reach {
        self.reach(mesh, &Flood::merged(floods_among(messages)))
    }

    /// How many deliveries of one trial's channel messages would fail from fading and missing links alone.
    pub(crate) fn lost_on_quiet_air(&self, mesh: &TrialMesh, messages: &[Message], trial: Key) -> u64 {
        let floods = Flood::merged(floods_among(messages));
        let fades = &self.channel.fades;
        let decodes = |sender: NodeIndex, edge: &Edge| {
            let draw = trial.to(Purpose::Probe).with(sender.0.into()).with(edge.listener.0.into()).bits();
            edge.power * fades.fade(draw) * fades.error_curve(draw) >= 1.0
        };
        let reached = self.reached(mesh, &floods, self.channel.limit(Tier::BelowFloor), decodes);
        (self.audience_of(&floods) - reached).round() as u64
    }

    fn audience_of(&self, floods: &[Flood]) -> f64 {
        floods.iter().map(|flood| flood.count * f64::from(self.audience(&flood.message))).sum()
    }

    fn reach(&self, mesh: &TrialMesh, floods: &[Flood]) -> Reach {
        let down_to = |tier| self.reached(mesh, floods, tier, |_, _| true);
        let widest = self.channel.limit(Tier::BelowFloor);
        let over_links = down_to(Tier::Link);
        Reach {
            any: if widest == Tier::Link { over_links } else { down_to(widest) },
            over_links,
            audience: self.audience_of(floods),
        }
    }

    fn reached(
        &self,
        mesh: &TrialMesh,
        floods: &[Flood],
        tier: Tier,
        decodes: impl Fn(NodeIndex, &Edge) -> bool,
    ) -> f64 {
        let mut reached = 0.0;
        let mut listeners = Vec::new();
        let by_region = floods.chunk_by(|a, b| a.message.region == b.message.region);
        // Sixty-four floods at once, one to a bit.
        for batch in by_region.flat_map(|same_region| same_region.chunks(64)) {
            let region = batch[0].message.region;
            let mut heard = vec![0_u64; self.node_count()];
            let mut passed_on = vec![0_u64; self.node_count()];
            let mut waiting: VecDeque<_> =
                batch.iter().enumerate().map(|(bit, flood)| (flood.message.from, Some(1 << bit))).collect();
            while let Some((node, own)) = waiting.pop_front() {
                if own.is_none() {
                    passed_on[node] = heard[node];
                }
                let floods = own.unwrap_or(heard[node]);
                let edges = mesh.adjacency().down_to(node, tier).iter();
                let is_news = |edge: &&Edge| floods & !heard[edge.listener] != 0;
                listeners.clear();
                listeners.extend(edges.filter(is_news).filter(|edge| decodes(node, edge)).map(|edge| edge.listener));
                let over_air = listeners.iter().copied();
                for listener in over_air.chain(self.bridges.far_ends(node)) {
                    let is_idle = heard[listener] == passed_on[listener];
                    heard[listener] |= floods;
                    if is_idle && heard[listener] != passed_on[listener] && self.meshcore.relays(listener, region) {
                        waiting.push_back((listener, None));
                    }
                }
            }
            for (bit, flood) in batch.iter().enumerate() {
                let mut readers = 0;
                self.each_in_audience(&flood.message, |node| readers += heard[node] >> bit & 1);
                reached += flood.count * readers as f64;
            }
        }
        reached
    }
}
