//! A run's interval holds the long-run value, and its chief loss is the real one.

use std::sync::Arc;

use ridgehop::progress::Progress;
use ridgehop::sim::DisabledMechanisms;
use ridgehop::study::trials::run::Run;
use ridgehop::terrain::Terrain;

use crate::support::{Mesh, network};

#[test]
fn intervals_hold_the_long_run_value_near_both_ends_too() {
    // With 3 dB of fading and no error curve, a link so far over the floor of -10 dB has the normal law's odds.
    for (snr_db, expected) in [(-3.0, 0.990_185), (-4.6, 0.964_070), (-10.0, 0.5), (-17.0, 0.009_815)] {
        let mesh = Mesh::new().hears("B", "A", snr_db).sends("A", 1000).set("channel.fading_db=3 duration_s=5");
        let network = network(&mesh.plan, &Terrain::default());
        let progress = Progress::default();
        let holds = |&seed: &u64| {
            let mut run = Run::new(Arc::clone(&network), seed, DisabledMechanisms::default(), &progress).unwrap();
            run.complete(Some(30), &progress).unwrap();
            let delivery = run.delivery().unwrap();
            assert!(delivery.as_percent().contains('±') && delivery.ci95.unwrap() < 0.25);
            (delivery.mean - expected).abs() <= delivery.ci95.unwrap()
        };
        let held = (0..100).filter(holds).count();
        assert!(held >= 92, "{held} of 100 at {snr_db} dB");
    }
}

#[test]
fn losses_are_blamed_on_congestion_if_they_would_not_happen_on_quiet_air() {
    // C is reached by a faint signal that works, and D loses a hidden pair's messages.
    let hidden_pair = Mesh::new().chain("A D B").hears("C", "A", -8.0).hears("C", "B", -8.0);
    let hidden_pair = hidden_pair.node("D", "repeat=on").sends("A", 1000).sends("B", 1100).sends("A", 9000);
    let report = hidden_pair.report(20);
    assert_eq!(report.weak_link_share, Some(0.0));
    assert!(report.chief_loss().unwrap().starts_with("Most losses are to congestion"));

    let fading_link = Mesh::new().hears("B", "A", -9.0).sends("A", 1000).set("channel.fading_db=3");
    assert!(fading_link.report(120).chief_loss().unwrap().contains("weak or missing links"));
}
