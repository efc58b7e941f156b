//! What must hold for any mesh, tried on seeded random ones with every feature in play.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use ridgehop::keyed::Key;
use ridgehop::network::NodeIndex;
use ridgehop::plan::{Outage, Plan};
use ridgehop::progress::Progress;
use ridgehop::sim::{Outcome, PacketKind, Tally, Trace, simulator};

use crate::support::Mesh;

const NAMES: [&str; 12] = ["R1", "R2", "R3", "R4", "R5", "R6", "M", "S", "A", "B", "C", "D"];
const QUIRKS: [&str; 9] = [
    "",
    "",
    "rx_delay=8",
    "tx_delay=0",
    "multi_acks=on repeat=on",
    "firmware=1.13",
    "key=7a0000",
    "cad=on int_thresh_db=6",
    "duty_percent=0.1",
];

fn config() -> Config {
    Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

prop_compose! {
    /// With listed traffic only.
    fn any_mesh()(
        snrs in prop::collection::vec(prop::option::weighted(0.4, -12.0..20.0), 144),
        quirks in prop::array::uniform12(prop::sample::select(&QUIRKS[..])),
        sends in prop::collection::vec((0..12_usize, 0..24_usize, 0..20_000_u32), 1..25),
        channel in prop::sample::select(vec!["", "channel.model=classic", "channel.fading_db=3 channel.error_curve_db=1", "channel.fading=rayleigh"]),
        outage in prop::option::of((0..12_usize, 0.0..15.0)),
    ) -> Plan {
        let mut mesh = NAMES.iter().zip(quirks).fold(Mesh::new().set(channel).set("duration_s=60"), |mesh, (name, quirk)| mesh.node(name, quirk));
        for (pair, snr) in snrs.into_iter().enumerate().filter(|(pair, _)| pair / 12 != pair % 12) {
            mesh = snr.into_iter().fold(mesh, |mesh, snr| mesh.hears(NAMES[pair / 12], NAMES[pair % 12], snr));
        }
        for (from, to, at_ms) in sends {
            mesh = match NAMES.get(to) {
                Some(_) if to == from => mesh.jams(NAMES[from], at_ms, 80),
                Some(to) => mesh.texts(NAMES[from], to, at_ms),
                None => mesh.sends(NAMES[from], at_ms),
            };
        }
        let outage = outage.map(|(node, from_s)| Outage { node: mesh.id(NAMES[node]), from_s, until_s: Some(from_s + 3.0) });
        mesh.plan.outages.extend(outage);
        mesh.plan
    }
}

fn mesh_of(plan: Plan) -> Mesh {
    Mesh { plan, ..Mesh::new() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn one_radio_never_sends_two_frames_at_once_nor_decodes_two_or_while_sending(plan in any_mesh()) {
        let trace = mesh_of(plan).play().trace;
        for node in NodeIndex::all(12) {
            let sent = trace.air.frames.iter().map(|(frame, _)| frame).filter(|frame| frame.sender == node).map(|frame| (frame.start, frame.end));
            let decoded = trace.receptions.iter().filter(|traced| traced.reception.listener == node && !traced.outcome.is_loss());
            // The early part of a preamble is not needed, so a frame's claim on the radio starts with its lock.
            let decoded = decoded.map(|traced| trace.air.frames[traced.reception.frame as usize].0).map(|frame| (frame.preamble_end, frame.end));
            let mut spans: Vec<_> = sent.chain(decoded).collect();
            spans.sort();
            prop_assert!(spans.array_windows().all(|[earlier, later]| earlier.1 <= later.0), "{node:?}: {spans:?}");
        }
    }

    #[test]
    fn each_frame_has_one_outcome_on_each_link_and_the_report_adds_up(plan in any_mesh()) {
        let mesh = mesh_of(plan);
        let (trace, report) = (mesh.play().trace, mesh.report(1));
        let links_from = |node: NodeIndex| mesh.plan.observed_links.iter().filter(|link| link.from.0 == node.0 + 1).count();
        let expected: usize = trace.air.frames.iter().filter(|(_, content)| content.kind != PacketKind::Background).map(|(frame, _)| links_from(frame.sender)).sum();
        let distinct: HashSet<_> = trace.receptions.iter().map(|traced| (traced.reception.frame, traced.reception.listener)).collect();
        prop_assert_eq!((trace.receptions.len(), distinct.len()), (expected, expected));
        prop_assert_eq!((report.receptions.mean, report.outcomes.values().sum::<f64>()), (expected as f64, expected as f64));
        prop_assert!(trace.receptions.iter().all(|traced| traced.outcome.is_collision() != traced.culprits.is_empty() || traced.outcome == Outcome::NodeDown));
        prop_assert!(report.nodes.iter().filter_map(|node| node.delivery).all(|share| share <= 1.0));
    }

    #[test]
    fn an_isolated_node_changes_nobody_elses_outcomes(plan in any_mesh(), talks in any::<bool>()) {
        let before = mesh_of(plan.clone()).play().trace;
        // It takes the lowest id, so that every other node's index moves.
        let text = plan.to_ron().replace("  nodes: [\n", "  nodes: [\n(id: 0, name: \"R0\", role: \"repeater\"),\n");
        let grown = mesh_of(Plan::from_ron(&text, "plan".as_ref()).unwrap());
        let after = if talks { grown.sends("R0", 500) } else { grown }.play().trace;
        let seen = |trace: &Trace, shift: u32| -> Vec<_> {
            let describe = |traced: &ridgehop::sim::TracedReception| {
                let frame = trace.air.frames[traced.reception.frame as usize].0;
                (frame.start, frame.sender.0 - shift, traced.reception.listener.0 - shift, traced.outcome, traced.reception.power)
            };
            trace.receptions.iter().map(describe).collect()
        };
        prop_assert_eq!(seen(&before, 0), seen(&after, 1));
    }

    #[test]
    fn tracing_and_earlier_trials_change_nothing(plan in any_mesh()) {
        let (scenario, progress) = (mesh_of(plan).set("traffic.direct_per_hour=60 traffic.room_posts_per_hour=30 traffic.adverts=on").scenario(), Progress::default());
        let (mut plain, mut traced) = (simulator(&scenario, Tally::new(&scenario), &progress), simulator(&scenario, (Tally::new(&scenario), Trace::default()), &progress));
        plain.run(Key::for_trial(9, 0)).unwrap();
        plain.recorder().totals = Tally::new(&scenario).totals;
        plain.run(Key::for_trial(9, 1)).unwrap();
        traced.run(Key::for_trial(9, 1)).unwrap();
        prop_assert_eq!(plain.recorder().trial, traced.recorder().0.trial);
        prop_assert!(plain.recorder().totals == traced.recorder().0.totals);
    }

    #[test]
    fn a_plan_reads_back_as_it_was_written(mut plan in any_mesh(), name in "\\PC{0,40}", notes in any::<String>()) {
        plan.change_node(plan.nodes()[0].id, |node| node.name = name);
        plan.notes = notes;
        prop_assert_eq!(Plan::from_ron(&plan.to_ron(), "plan".as_ref()).unwrap(), plan);
    }
}
