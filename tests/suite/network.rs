//! From a plan and terrain to links.

use std::sync::Arc;

use ridgehop::geo::LatLon;
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::{Evidence, Network};
use ridgehop::plan::{Node, NodeKey, ObservedLink, Value};
use ridgehop::progress::Progress;
use ridgehop::study::operator::findings::{Kind, findings};
use ridgehop::terrain::Terrain;
use ridgehop::units::Db;

use crate::support::{Mesh, assert_near, example, example_terrain, network};

/// Two repeaters 10.0 km apart, east and west, in free space.
fn open_pair() -> Mesh {
    Mesh::new().set("links.source=blend links.model=free-space").node("R1", "at=50,10").node("R2", "at=50,10.13991")
}

fn snrs(mesh: &Mesh) -> [Option<f64>; 2] {
    let network = network(&mesh.plan, &Terrain::default());
    [(0, 1), (1, 0)]
        .map(|(from, to)| network.signal(from, to).filter(|signal| signal.is_link()).map(|signal| signal.snr_db.into()))
}

#[test]
fn a_link_adds_up_power_gains_cables_loss_and_noise() {
    // 22 + 2 x (3 - 0.5) dBm, less 111.24 dB of free space, over -120.04 dBm of noise.
    let [there, back] = snrs(&open_pair().node("R2", "tx_power_dbm=14 cable_loss_db=1.5"));
    assert_near(there.unwrap(), 35.8 - 1.0, 0.02);
    assert_near(back.unwrap(), 35.8 - 1.0 - 8.0, 0.02);
    assert_eq!(snrs(&open_pair().set("links.fade_allowance_db=46")), [None; 2]);
    assert_eq!(snrs(&open_pair().set("links.max_range_km=9.9")), [None; 2]);
}

#[test]
fn a_sector_and_clutter_count_in_both_directions() {
    let aimed = |azimuth| {
        snrs(&open_pair().node("R1", &format!("antenna=sector gain_dbi=13 beamwidth_deg=60 azimuth_deg={azimuth}")))
    };
    for (azimuth, gain) in [(90, 13.0), (120, 10.0), (270, -17.0)] {
        for snr in aimed(azimuth) {
            assert_near(snr.unwrap(), 35.8 - 3.0 + gain, 0.05);
        }
    }
    // 5 m below the treetops: ν = 2.31 and J(ν) = 20.2 dB, less 6.03.
    for snr in snrs(&open_pair().node("R2", "clutter=forest")) {
        assert_near(snr.unwrap(), 35.8 - 14.2, 0.1);
    }
}

#[test]
fn predicted_links_need_matching_modems_but_an_observed_one_is_proof() {
    assert!(snrs(&open_pair().node("R2", "cr=5")).iter().all(Option::is_some));
    for setting in ["sf=9", "bandwidth_khz=125", "frequency_mhz=869.62"] {
        assert_eq!(snrs(&open_pair().node("R2", setting)), [None; 2], "{setting}");
    }
    assert_eq!(snrs(&open_pair().node("R2", "sf=9").hears("R2", "R1", 4.0)), [Some(4.0), None]);
}

#[test]
fn the_link_source_picks_for_each_direction() {
    let evidence = |source| {
        let network = network(&open_pair().hears("R2", "R1", 4.0).set(source).plan, &Terrain::default());
        network.links().map(|link| (link.from.index(), link.evidence)).collect::<Vec<_>>()
    };
    assert_eq!(evidence("links.source=terrain"), [(0, Evidence::Terrain), (1, Evidence::Terrain)]);
    assert_eq!(evidence("links.source=observed"), [(0, Evidence::Observed)]);
    assert_eq!(evidence("links.source=blend"), [(0, Evidence::Observed), (1, Evidence::Terrain)]);
}

#[test]
fn a_link_seen_without_an_snr_gets_one_from_how_often_it_was_seen() {
    let snr = |count| {
        ObservedLink {
            from: Default::default(),
            to: Default::default(),
            snr_db: None,
            count,
            inferred: false,
            measured: None,
        }
        .snr(Db(-10.0))
        .0
    };
    assert_eq!([snr(None), snr(Some(7)), snr(Some(1000))], [-7.0, -1.0, 5.0]);
}

#[test]
fn shadowing_is_the_same_both_ways_with_the_set_spread() {
    let mesh = (0..60)
        .fold(open_pair(), |mesh, number| mesh.node(&format!("R9{number}"), "at=50,10"))
        .set("links.model=fixed-range links.shadowing_db=6");
    let network = network(&mesh.plan, &Terrain::default());
    assert!(
        network
            .signals()
            .iter()
            .all(|signal| network.signal(signal.to.index(), signal.from.index()).unwrap().snr_db == signal.snr_db)
    );
    let offsets: Vec<f64> = network.signals().iter().map(|signal| f64::from(signal.snr_db) - 47.04).collect();
    assert_near(offsets.iter().sum::<f64>() / offsets.len() as f64, 0.0, 0.4);
    assert_near((offsets.iter().map(|offset| offset * offset).sum::<f64>() / offsets.len() as f64).sqrt(), 6.0, 0.3);
}

#[test]
fn missing_terrain_and_a_model_out_of_range_are_findings() {
    let kinds = |mesh: Mesh| {
        let mesh = mesh.set("repeater.duty_percent=10");
        findings(&network(&mesh.plan, &Terrain::default())).iter().map(|finding| finding.kind).collect::<Vec<_>>()
    };
    assert_eq!(kinds(open_pair()), []);
    assert_eq!(snrs(&open_pair().set("links.model=delta-bullington")), [None; 2]);
    assert_eq!(kinds(open_pair().set("links.model=itm")), [Kind::TerrainMissing]);
    assert_eq!(kinds(open_pair().set("links.model=hata-suburban")), [Kind::ModelRange]);
    assert_eq!(kinds(open_pair().set("radio.preset=us").node("R3", "")), [Kind::ForeignBand, Kind::Unplaced]);
}

#[test]
fn an_update_gives_the_same_signals_as_a_full_rebuild() {
    let terrain = example_terrain();
    let mut plan = example("cumberland-ridges");
    let mut current = Network::build(Arc::new(plan.clone()), &terrain, &Progress::default()).unwrap();
    for step in 0..120 {
        let key = Key::for_trial(4, step);
        // Some positions fall off the terrain.
        let position = LatLon { lat: 36.43 + 0.32 * key.with(1).uniform(), lon: -84.42 + 0.35 * key.with(2).uniform() };
        let id = plan.nodes()[key.with(3).below(plan.nodes().len() as u64) as usize].id;
        let (setting, value) =
            [(NodeKey::Height, 25.0), (NodeKey::TxPower, 30.0), (NodeKey::Sf, 8.0), (NodeKey::TxDelay, 1.0)]
                [key.with(4).below(4) as usize];
        match key.below(7) {
            0 => _ = plan.add_node(Node::new("New", Role::Repeater, Some(position))),
            1 => plan.remove_nodes(&[id].into()),
            2 => plan.change_node(id, |node| node.settings.set(setting, Value::Number(value)).unwrap()),
            3 => plan
                .set(
                    ["repeater.gain_dbi", "links.shadowing_db", "channel.capture_db"][step as usize % 3],
                    &(step % 9).to_string(),
                )
                .unwrap(),
            _ => plan.change_node(id, |node| node.position = Some(position)),
        }
        current = Network::update(Some(&current), Arc::new(plan.clone()), &terrain, &Progress::default()).unwrap();
        let fresh = network(&plan, &terrain);
        assert!(current.signals() == fresh.signals() && !fresh.signals().is_empty(), "step {step}");
        assert_eq!(current.unknown_pairs(), fresh.unknown_pairs());
    }
}

#[test]
fn skimming_long_paths_loses_no_signal() {
    let terrain = example_terrain();
    let mut plan = example("cumberland-ridges");
    for key in (0..80).map(|number| Key::for_trial(6, number)) {
        plan.add_node(Node::new(
            "Spot",
            Role::Companion,
            Some(LatLon { lat: 36.45 + 0.28 * key.uniform(), lon: -84.41 + 0.33 * key.with(1).uniform() }),
        ));
    }
    let skimmed = network(&plan, &terrain);
    let whole = Network::to_depth(None, Arc::new(plan), &terrain, Db(f64::INFINITY), &Progress::default()).unwrap();
    let audible: Vec<_> =
        whole.signals().iter().filter(|signal| f64::from(signal.snr_db) > -7.5 - skimmed.depth.0).copied().collect();
    assert!(audible.len() < whole.signals().len() / 2 && skimmed.signals() == audible);
}

#[test]
fn a_link_that_was_seen_without_a_reading_is_no_weaker_than_predicted() {
    let mut mesh = open_pair();
    let predicted = snrs(&mesh);
    let [from, to] = ["R1", "R2"].map(|name| mesh.id(name));
    mesh.plan.observed_links = Arc::new(vec![
        ObservedLink { from, to, snr_db: None, count: Some(1), inferred: false, measured: None },
        ObservedLink { from: to, to: from, snr_db: Some(-3.0), count: Some(1), inferred: false, measured: None },
    ]);
    assert_eq!(snrs(&mesh), [predicted[0], Some(-3.0)]);
}

#[test]
fn a_node_without_terrain_is_left_out_of_delivery_rather_than_counted_as_lost() {
    let run = |plan: &_, terrain: &Terrain| crate::support::report(network(plan, terrain), Default::default(), 20);
    let mut plan = example("cumberland-ridges");
    plan.set("traffic.people", "none").unwrap();
    let known = run(&plan, &example_terrain());
    plan.add_node(Node::new("Far", Role::Companion, Some(LatLon { lat: 37.5, lon: -84.2 })));
    let with_unknown = run(&plan, &example_terrain());
    assert_eq!((with_unknown.delivery, with_unknown.unknown_nodes), (known.delivery, 1));
    assert!(run(&plan, &Terrain::default()).headline().starts_with("Delivery is unknown"));
}

#[test]
fn a_mesh_that_hangs_on_a_faint_signal_delivers_no_more_than_it_reaches_and_blames_the_link() {
    let network = network(&example("first-repeater"), &example_terrain());
    let report = crate::support::report(network, Default::default(), 200);
    assert!(report.channel.delivery.unwrap().mean <= report.reachable_share.unwrap());
    assert!(report.chief_loss().unwrap().contains("weak or missing links"));
}
