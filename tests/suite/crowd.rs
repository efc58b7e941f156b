//! A dense mesh has receivers of its own, which must decode what those of a trace do.

use ridgehop::geo::LatLon;
use ridgehop::keyed::Key;
use ridgehop::plan::Outage;
use ridgehop::progress::Progress;
use ridgehop::sim::{Tally, Trace, simulator};

use crate::support::{Mesh, assert_near};

/// Forty repeaters that hear each other at all strengths, with every way of sensing and both lengths of preamble.
fn dense() -> Mesh {
    let traffic = "duration_s=60 traffic.people=8 traffic.channel_per_hour=60 traffic.direct_per_hour=30";
    let mut mesh = Mesh::new().set(traffic).set("channel.fading_db=3 channel.error_curve_db=1 radio.cr=5");
    let name = |number: u64| format!("R{number}");
    for (listener, sender) in (0..40).flat_map(|listener| (0..40).map(move |sender| (listener, sender))) {
        if listener != sender {
            let snr_db = 35.0 * Key::for_trial(listener, sender).uniform() - 25.0;
            mesh = mesh.hears(&name(listener), &name(sender), snr_db);
        }
    }
    for (number, settings) in (0..20).zip(["cad=on", "firmware=1.15", "int_thresh_db=10", "rx_delay=5"].repeat(5)) {
        mesh = mesh.node(&name(number), settings);
    }
    let outage = Outage { node: mesh.id("R30"), from_s: 20.0, until_s: Some(35.0) };
    mesh.plan.outages.push(outage);
    mesh.jams("R31", 10_000, 200)
}

fn assert_same_as_traced(mesh: &Mesh, trials: u64) {
    let scenario = mesh.scenario();
    let progress = Progress::default();
    let mut fast = simulator(&scenario, Tally::new(&scenario), &progress);
    let mut traced = simulator(&scenario, (Tally::new(&scenario), Trace::default()), &progress);
    for trial in 0..trials {
        fast.run(Key::for_trial(1, trial)).unwrap();
        traced.run(Key::for_trial(1, trial)).unwrap();
        assert_eq!(fast.recorder().trial, traced.recorder().0.trial, "trial {trial}");
    }
    let fast = &fast.recorder().totals.nodes;
    let traced = &traced.recorder().0.totals.nodes;
    // Otherwise both had the same receivers.
    assert_ne!(fast, traced);
    for (fast, traced) in fast.iter().zip(traced).take(40) {
        assert_eq!(fast.outcomes, traced.outcomes);
        assert_near(fast.collisions_caused as f64 / traced.collisions_caused as f64, 1.0, 0.15);
    }
}

#[test]
fn every_reception_ends_as_in_a_trace_and_the_blame_is_near() {
    assert_same_as_traced(&dense(), 10);
}

/// With nobody off, losses are counted in bulk. The trial is long enough for the receivers' clocks to be set back
/// twice, and places put the nodes in another order than their numbers.
#[test]
fn losses_that_are_only_counted_add_up_as_in_a_trace() {
    let mut mesh = dense().set("duration_s=1200 traffic.channel_per_hour=6 traffic.direct_per_hour=3");
    mesh.plan.outages.clear();
    for number in 0..30 {
        let id = mesh.id(&format!("R{number}"));
        let key = Key::for_trial(2, number);
        mesh.plan
            .change_node(id, |node| node.position = Some(LatLon { lat: key.uniform(), lon: key.with(1).uniform() }));
    }
    assert_same_as_traced(&mesh, 3);
}
