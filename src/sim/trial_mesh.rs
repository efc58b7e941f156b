//! The mesh that a trial runs on: one of those that are plausible, given what is not known.
//!
//! Each trial draws the errors of the predicted links, as [`crate::network::odds`] describes them, and the spots of
//! the assumed people. A node's draws are addressed by its name. They therefore depend on no order, and two plans
//! that are compared meet the same errors wherever they have the same nodes.

use std::collections::HashMap;
use std::sync::Arc;

use super::adjacency::{Adjacency, AdjacencyBuilder, Edge, Prediction, Predictions, Tier, TierThresholds};
use super::channel::{Channel, normal_gains};
use super::movement;
use super::participants::Participants;
use super::people::PeopleSampler;
use crate::error::Result;
use crate::keyed::{Key, Purpose};
use crate::network::odds::Doubts;
use crate::network::{Network, NodeIndex, Population};
use crate::progress::Progress;
use crate::units::{Db, Time};

/// A trial's mesh says who hears whom in that trial.
pub struct TrialMesh {
    /// With the nodes where the plan has them, and then at each step of their movement.
    pub(super) adjacencies: Vec<Adjacency>,
    /// For each assumed handheld, its place among the population's spots.
    pub spots: Vec<usize>,
}

/// This draws each trial's mesh from the predicted links and their errors.
pub struct MeshSampler {
    tier_thresholds: TierThresholds,
    /// One for each of a mesh's adjacencies.
    predictions: Vec<Predictions>,
    /// When each step of movement starts, from the start of the measured span. The first holds through the warm-up.
    pub step_times: Vec<Time>,
    errors: Option<PredictionErrors>,
    people: PeopleSampler,
}

/// The sizes of the errors in the predictions.
struct PredictionErrors {
    shared: Db,
    /// For each of the plan's nodes, its key and its doubt.
    sites: Vec<(Key, Db)>,
    /// Evenly likely.
    path_gains: Vec<f32>,
}

/// One site's error in one mesh.
#[derive(Clone, Copy)]
struct SiteError {
    key: Key,
    gain: f32,
}

impl PredictionErrors {
    fn new(network: &Network) -> Self {
        let doubts = Doubts::of(&network.plan.links);
        let mut name_counts = HashMap::<&str, u64>::new();
        let mut sites = Vec::new();
        for resolved in &network.nodes {
            let number = name_counts.entry(&resolved.node.name).or_default();
            *number += 1;
            let key = Key::fixed(Purpose::Mesh).with_text(&resolved.node.name).with(*number);
            sites.push((key, resolved.station.doubt));
        }
        Self { shared: doubts.shared, sites, path_gains: normal_gains(doubts.path) }
    }

    /// Each site carries half of the shared error, so that a link carries it once.
    fn draw(&self, mesh: Key, others: impl Iterator<Item = (Key, Db)>) -> Vec<SiteError> {
        let half_shared = self.shared.0 * mesh.standard_normal() / 2.0;
        let of_site = |(site, doubt): (Key, Db)| {
            let key = mesh.and(site);
            SiteError { key, gain: Db(half_shared + doubt.0 * key.standard_normal()).ratio() as f32 }
        };
        self.sites.iter().copied().chain(others).map(of_site).collect()
    }

    /// The same in both directions.
    #[inline]
    fn gain(&self, first: SiteError, second: SiteError) -> f32 {
        let path = Key::default().with(first.key.bits().wrapping_add(second.key.bits()));
        first.gain * second.gain * self.path_gains[path.below(self.path_gains.len() as u64) as usize]
    }
}

impl MeshSampler {
    pub fn new(
        network: &Network,
        population: &Population,
        participants: &Participants<'_>,
        channel: &Channel,
        progress: &Progress,
    ) -> Result<Self> {
        let (step_times, moved): (Vec<_>, Vec<_>) = movement::steps(network, channel, progress)?.into_iter().unzip();
        let predictions: Vec<_> = std::iter::once(Predictions::new(network, channel)).chain(moved).collect();
        let links = &network.plan.links;
        let is_any_predicted = population.is_on_ground || predictions.iter().any(Predictions::has_uncertain);
        Ok(Self {
            tier_thresholds: TierThresholds::new(network, channel),
            errors: (links.plausible_meshes && links.needs_terrain() && is_any_predicted)
                .then(|| PredictionErrors::new(network)),
            people: PeopleSampler::new(network, population, participants, channel),
            predictions,
            step_times,
        })
    }

    /// Whether trials differ in their meshes.
    pub fn vary(&self) -> bool {
        self.errors.is_some() || self.people.are_drawn()
    }

    pub fn spots(&self, trial: Key) -> Vec<usize> {
        self.people.spots(trial.to(Purpose::Mesh))
    }

    /// Every link just as predicted, with the people of one trial.
    pub fn best_guess(&self) -> TrialMesh {
        self.build_mesh(self.spots(Key::default()), |_, _| None)
    }

    pub fn draw(&self, trial: Key) -> TrialMesh {
        let spots = self.spots(trial);
        let Some(errors) = &self.errors else { return self.build_mesh(spots, |_, _| None) };
        let sites = errors.draw(trial.to(Purpose::Mesh), self.people.doubts(&spots));
        self.build_mesh(spots, |from, to| Some(errors.gain(sites[from], sites[to])))
    }

    /// For a handheld that takes no part in the trial: the error of its link with each of the plan's nodes, as a gain.
    pub fn visitor_gains(&self, trial: Key, doubt: Db) -> Vec<f32> {
        let Some(errors) = &self.errors else { return vec![1.0; self.predictions[0].senders()] };
        let sites = errors.draw(trial.to(Purpose::Mesh), [(Key::fixed(Purpose::Probe), doubt)].into_iter());
        let (nodes, visitor) = sites.split_at(errors.sites.len());
        nodes.iter().map(|&node| errors.gain(node, visitor[0])).collect()
    }

    fn build_mesh(&self, spots: Vec<usize>, gain: impl Fn(NodeIndex, NodeIndex) -> Option<f32>) -> TrialMesh {
        let of_people = self.people.predictions(&spots);
        let adjacency = |predictions: &Predictions| {
            let mut adjacency = AdjacencyBuilder::new(predictions.len() + of_people.len());
            let mut of_people = &of_people[..];
            for sender in NodeIndex::all(predictions.senders() + spots.len()) {
                let own_count = of_people.iter().take_while(|(from, _)| *from == sender).count();
                let (own, later) = of_people.split_at(own_count);
                of_people = later;
                let mut add = |prediction: &Prediction| {
                    let gain = gain(sender, prediction.listener);
                    adjacency.add(self.tier_thresholds.edge(prediction, gain));
                };
                for prediction in predictions.of(sender) {
                    add(prediction);
                }
                for (_, prediction) in own {
                    add(prediction);
                }
                adjacency.end_sender();
            }
            adjacency.finish()
        };
        TrialMesh { adjacencies: self.predictions.iter().map(adjacency).collect(), spots }
    }
}

impl TrialMesh {
    /// With the nodes where the plan has them.
    pub(super) fn adjacency(&self) -> &Adjacency {
        &self.adjacencies[0]
    }
}

impl super::Scenario {
    /// Whether each trial has a mesh of its own.
    pub(crate) fn meshes_vary(&self) -> bool {
        self.meshes.vary()
    }

    pub fn mesh_of(&self, trial: Key) -> Arc<TrialMesh> {
        if self.meshes_vary() { Arc::new(self.meshes.draw(trial)) } else { Arc::clone(&self.best_guess) }
    }

    /// See [`MeshSampler::visitor_gains`].
    pub(crate) fn visitor_gains(&self, trial: Key, doubt: Db) -> Vec<f32> {
        self.meshes.visitor_gains(trial, doubt)
    }

    /// The time in the measured span at which the links in force at `at` were worked out, and the mean power of this
    /// link relative to the decoding floor.
    pub(crate) fn signal_at(
        &self,
        mesh: &TrialMesh,
        sender: NodeIndex,
        listener: NodeIndex,
        at: Time,
    ) -> Option<(Time, f32)> {
        let times = &self.meshes.step_times;
        let step = times.partition_point(|&time| self.span.start() + time <= at).saturating_sub(1);
        let (since, adjacency) =
            times.get(step).map_or((Time::ZERO, mesh.adjacency()), |&time| (time, &mesh.adjacencies[step + 1]));
        let edge: &Edge = adjacency.down_to(sender, Tier::Faint).iter().find(|edge| edge.listener == listener)?;
        Some((since, edge.power.abs()))
    }
}
