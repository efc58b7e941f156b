//! Meshes under the routing protocols, and what their nodes did and knew.

use std::collections::VecDeque;

use ridgehop::keyed::Key;
use ridgehop::progress::Progress;
use ridgehop::sim::{RoutingLog, Tables, Trace, simulator};
use ridgehop::units::Time;

use super::Mesh;

pub struct Routed {
    pub trace: Trace,
    pub log: RoutingLog,
}

impl Routed {
    /// The messages that arrived, by their numbers.
    pub fn arrived(&self) -> Vec<u32> {
        let mut messages: Vec<_> = self.trace.deliveries.iter().map(|delivery| delivery.0).collect();
        messages.sort_unstable();
        messages.dedup();
        messages
    }

    pub fn tables(&self) -> &[Tables] {
        self.log.tables.last().unwrap()
    }
}

impl Mesh {
    pub fn on_wifi(protocol: &str) -> Self {
        Self::new().set(&format!("protocol={protocol} radio.phy=802.11b duration_s=60"))
    }

    /// One trial, with a look at the tables at each of these seconds of the measured span.
    pub fn route(&self, looks_s: impl IntoIterator<Item = f64>) -> Routed {
        let scenario = self.scenario();
        let progress = Progress::default();
        let mut log = RoutingLog::capturing();
        log.inspections =
            looks_s.into_iter().map(|seconds| scenario.span.start() + Time::from_seconds(seconds)).collect();
        let mut simulator = simulator(&scenario, Trace::with_routing(log), &progress);
        simulator.run(Key::for_trial(1, 0)).unwrap();
        let mut trace = std::mem::take(simulator.recorder());
        let log = std::mem::take(&mut trace.routing);
        Routed { trace, log }
    }
}

/// Nodes R0, R1 and so on, each linked to those near it in a unit square. It need not be connected.
pub struct Graph(pub Vec<Vec<u32>>);

impl Graph {
    pub fn random(seed: u64, nodes: u32, range: f64) -> Self {
        let at = |node: u32| [0, 1].map(|axis| Key::for_trial(seed, node.into()).with(axis).uniform());
        let is_near = |a: u32, b: u32| a != b && (at(a)[0] - at(b)[0]).hypot(at(a)[1] - at(b)[1]) < range;
        Self((0..nodes).map(|node| (0..nodes).filter(|&other| is_near(node, other)).collect()).collect())
    }

    pub fn onto(&self, mut mesh: Mesh) -> Mesh {
        for node in 0..self.0.len() {
            mesh.id(&format!("R{node}"));
        }
        let links = self.0.iter().enumerate().flat_map(|(node, others)| others.iter().map(move |other| (node, other)));
        links.fold(mesh, |mesh, (node, other)| mesh.hears(&format!("R{node}"), &format!("R{other}"), 10.0))
    }

    pub fn distances(&self, from: u32) -> Vec<Option<u8>> {
        let mut distances = vec![None; self.0.len()];
        let mut waiting = VecDeque::from([(from, 0)]);
        while let Some((node, hops)) = waiting.pop_front() {
            if distances[node as usize].is_none() {
                distances[node as usize] = Some(hops);
                waiting.extend(self.0[node as usize].iter().map(|&other| (other, hops + 1)));
            }
        }
        distances
    }
}
