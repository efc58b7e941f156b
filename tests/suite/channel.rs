//! What receivers make of overlapping frames. A 37-byte frame has a preamble of 148 ms and lasts 509 ms.

use ridgehop::sim::Mechanism;
use ridgehop::sim::Outcome::{self, *};

use crate::support::{Mesh, assert_near};

const CLASSIC: &str = "channel.model=classic";

/// A and B cannot hear each other. L hears A at 10 dB from time zero, and B as given.
fn pair(b_snr_db: f64, b_at_ms: u32) -> Mesh {
    Mesh::new().hears("L", "A", 10.0).hears("L", "B", b_snr_db).sends("A", 0).sends("B", b_at_ms)
}

fn at_listener(mesh: Mesh) -> Vec<Outcome> {
    mesh.play().outcomes("L")
}

#[test]
fn both_models_capture_by_the_margin_and_lose_equals() {
    for model in [CLASSIC, "channel.model=physical"] {
        assert_eq!(at_listener(pair(3.9, 20).set(model)), [CannotRelay, NoLock], "{model}");
        assert_eq!(at_listener(pair(4.1, 20).set(model)), [NoLock, NoLock], "{model}");
        assert_eq!(at_listener(pair(4.1, 20).set(model).set("channel.capture_db=3")), [CannotRelay, NoLock], "{model}");
        assert_eq!(at_listener(pair(10.0, 300).set(model)), [Corrupted, NoLock], "{model}");
        assert_eq!(at_listener(pair(16.1, 20).set(model)), [NoLock, CannotRelay], "{model}");
        assert_eq!(at_listener(pair(10.0, 509).set(model)), [CannotRelay, CannotRelay], "{model}");
    }
}

#[test]
fn interferers_add_up_and_the_frame_is_lost_once() {
    for model in [CLASSIC, "channel.model=physical"] {
        let crowd = |count| {
            (0..count).fold(Mesh::new().set(model).hears("L", "A", 10.0).sends("A", 0), |mesh, number| {
                let name = format!("B{number}");
                mesh.hears("L", &name, -8.0).jams(&name, 200 + number, 37)
            })
        };
        // Each is 18 dB down: 15 together are 6.2 dB down, and 17 are 5.7.
        assert_eq!(at_listener(crowd(15)), [CannotRelay], "{model}");
        assert_eq!(at_listener(crowd(17)), [Corrupted], "{model}");
        assert_eq!(crowd(17).report(1).nodes.iter().map(|node| node.collisions_suffered).sum::<f64>(), 1.0);
    }
}

#[test]
fn a_sending_radio_is_deaf() {
    for model in [CLASSIC, "channel.model=physical"] {
        let mesh = Mesh::new().set(model).hears("L", "A", 10.0).sends("A", 0).jams("L", 400, 10);
        assert_eq!(at_listener(mesh.clone()), [TxBusy]);
        assert_eq!(at_listener(mesh.without(Mechanism::HalfDuplex)), [CannotRelay]);
    }
}

#[test]
fn a_locked_receiver_misses_a_later_stronger_frame() {
    assert_eq!(at_listener(pair(30.0, 300)), [Corrupted, NoLock]);
    assert_eq!(at_listener(pair(30.0, 300).without(Mechanism::ReceiverLock)), [Corrupted, CannotRelay]);
    assert_eq!(at_listener(pair(30.0, 300).set(CLASSIC)), [Corrupted, CannotRelay]);
}

#[test]
fn interference_counts_only_while_it_overlaps() {
    // Two 280 ms bursts, each 8 dB down, one after the other within a long frame.
    let long = ridgehop::plan::ListedMessage {
        from: ridgehop::plan::NodeId(1),
        payload_bytes: Some(150),
        ..Default::default()
    };
    let apart = Mesh::new()
        .hears("L", "A", 10.0)
        .hears("L", "B", 2.0)
        .hears("L", "C", 2.0)
        .list(long)
        .jams("B", 300, 10)
        .jams("C", 700, 10);
    assert_eq!(at_listener(apart.clone()), [CannotRelay]);
    assert_eq!(at_listener(apart.clone().without(Mechanism::OverlapTiming)), [Corrupted]);
    assert_eq!(at_listener(apart.set(CLASSIC)), [Corrupted]);
    // A frame that ends in the next one's early preamble leaves it enough to lock on.
    assert_eq!(at_listener(pair(10.0, 450))[1], CannotRelay);
    assert_eq!(at_listener(pair(10.0, 450).set(CLASSIC))[1], NoLock);
}

/// L hears A at -8.2 dB and B at the same level less `weaker_db`, both predicted, so that they need not be links.
fn predicted(weaker_db: f64, b_settings: &str) -> Mesh {
    // Fixed range loses 100 dB, and the noise floor is -120.04 dBm.
    let mesh = Mesh::new()
        .set("links.source=terrain links.model=fixed-range links.fixed_range_km=2 links.fade_allowance_db=0");
    let mesh = mesh.node("A", "at=50,10 tx_power_dbm=-8.24 gain_dbi=-20").node("L", "at=50,10.02");
    mesh.node("B", &format!("at=50,10.04 tx_power_dbm={} gain_dbi=-20 {b_settings}", -8.24 - weaker_db))
        .sends("A", 0)
        .jams("B", 200, 100)
}

#[test]
fn a_signal_below_the_floor_still_interferes() {
    assert_eq!(at_listener(predicted(4.0, "")), [Corrupted]);
    assert_eq!(at_listener(predicted(7.0, "")), [CannotRelay]);
    assert_eq!(at_listener(predicted(4.0, "").without(Mechanism::FaintInterference)), [CannotRelay]);
    assert_eq!(at_listener(predicted(4.0, "").set(CLASSIC)), [CannotRelay]);
}

#[test]
fn other_modems_interfere_by_the_rejection_table_and_their_overlap() {
    // SF8 survives SF7 up to 11 dB stronger.
    assert_eq!(at_listener(predicted(-10.5, "sf=7")), [CannotRelay]);
    assert_eq!(at_listener(predicted(-11.5, "sf=7")), [Corrupted]);
    assert_eq!(at_listener(predicted(-11.5, "sf=7").without(Mechanism::CrossChannel)), [CannotRelay]);
    // Half a channel away, half the power counts against the capture margin.
    assert_eq!(at_listener(predicted(3.5, "frequency_mhz=869.64925")), [CannotRelay]);
    assert_eq!(at_listener(predicted(2.5, "frequency_mhz=869.64925")), [Corrupted]);
    assert_eq!(at_listener(predicted(-40.0, "frequency_mhz=869.432")), [CannotRelay]);
}

#[test]
fn each_node_has_its_own_noise_floor() {
    assert_eq!(at_listener(predicted(10.0, "").node("L", "noise_floor_dbm=-119")), [CannotRelay]);
    assert_eq!(at_listener(predicted(10.0, "").node("L", "noise_floor_dbm=-117")), []);
}

#[test]
fn sensing_takes_five_symbols_unless_the_model_is_classic() {
    let second_start =
        |at_ms, model| Mesh::new().set(model).chain("A B").sends("A", 0).sends("B", at_ms).play().starts_ms("B")[0];
    assert_eq!(second_start(20, ""), 20.0);
    assert!(second_start(21, "") > 508.9);
    assert!(second_start(1, CLASSIC) > 508.9);
}

#[test]
fn a_missed_preamble_goes_unsensed_without_an_activity_scan_or_an_energy_test() {
    // R1 is sending through the preamble of A's long frame, and has a message due while it is still on air.
    let start = |settings| {
        Mesh::new()
            .hears("R1", "A", 10.0)
            .node("R1", settings)
            .jams("R1", 0, 10)
            .jams("A", 50, 200)
            .sends("R1", 600)
            .play()
            .starts_ms("R1")[1]
    };
    assert_eq!(start(""), 600.0);
    assert!(start("cad=on") > 1900.0);
    assert!(start("int_thresh_db=8") > 1900.0);
    assert_eq!(start("int_thresh_db=12"), 600.0);
    assert_eq!(start("cad=on firmware=1.16"), 600.0);
}

#[test]
fn with_one_fade_for_each_signal_a_receiver_never_takes_both_sides_of_an_overlap() {
    let both = |model| {
        let trials =
            pair(10.0, 20).set("channel.fading_db=8").set(model).without(Mechanism::ReceiverLock).play_many(400);
        trials.iter().filter(|trial| trial.outcomes("L") == [CannotRelay, CannotRelay]).count()
    };
    assert_eq!(both(""), 0);
    assert!(both(CLASSIC) > 10);
}

#[test]
fn a_lone_link_follows_the_error_curve_and_the_fading() {
    for model in [CLASSIC, ""] {
        let delivery = |settings| {
            Mesh::new().set(model).set(settings).hears("L", "A", -8.0).sends("A", 0).report(8000).delivery.unwrap().mean
        };
        // The logistic function at 1, and the normal distribution at 1.
        assert_near(delivery("channel.error_curve_db=2"), 0.731, 0.015);
        assert_near(delivery("channel.fading_db=2"), 0.841, 0.015);
    }
}
