//! Times one trial of each MANET protocol on the grid that `docs/how-it-works/protocols.md` sets against ns-3, links
//! included.
#![allow(clippy::unwrap_used, reason = "in a benchmark, a panic is the failure report")]

#[path = "../tests/suite/support/grid.rs"]
mod grid;

use std::sync::Arc;

use cpu_time::ProcessTime;
use ridgehop::network::Network;
use ridgehop::progress::Progress;
use ridgehop::sim::DisabledMechanisms;
use ridgehop::study::trials::run::Run;
use ridgehop::terrain::Terrain;

fn main() {
    let progress = Progress::default();
    for protocol in ["aodv", "dsr", "olsr", "olsrv2", "zrp"] {
        let plan = Arc::new(grid::grid(protocol));
        let trial = |seed| {
            let start = ProcessTime::now();
            let network = Network::build(Arc::clone(&plan), &Terrain::default(), &progress).unwrap();
            let mut run = Run::new(Arc::new(network), seed, DisabledMechanisms::default(), &progress).unwrap();
            run.complete(Some(1), &progress).unwrap();
            (start.elapsed(), run.delivery().unwrap().as_percent())
        };
        let mut trials: Vec<_> = (0..21).map(trial).collect();
        trials.sort();
        println!("{protocol:7} {:6.1} ms, delivering {}", 1000.0 * trials[10].0.as_secs_f64(), trials[10].1);
    }
}
