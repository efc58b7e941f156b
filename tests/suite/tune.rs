//! The optimizer, on meshes small enough that the right answer is plain.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ridgehop::keyed::Key;
use ridgehop::plan::{NodeKey, Plan};
use ridgehop::progress::Progress;
use ridgehop::sim::{Scenario, Tally, simulator};
use ridgehop::study::interface::StudyContext;
use ridgehop::study::operator::tune::{Aim, Lever, Options, TuneReport, recheck, tune};
use ridgehop::study::proposal::{Edit, ProposalError};
use ridgehop::study::sheet::Report;
use ridgehop::terrain::Terrain;

use crate::support::{Folder, Mesh, assert_near, context, example, example_terrain, network};

/// R1 and R2 cannot hear each other and relay at once, so none of the listeners behind them ever decodes.
pub fn diamond() -> Mesh {
    let mesh = Mesh::new().set("repeater.tx_delay=0 duration_s=600").chain("R1 A R2").sends("A", 0);
    ["M1", "M2", "M3", "M4"].into_iter().fold(mesh, |mesh, room| mesh.chain(&format!("R1 {room} R2")))
}

fn patient() -> Options {
    Options { slower_percent: 5000.0, ..Options::default() }
}

fn tuned(plan: &Plan, options: &Options) -> TuneReport {
    tune(&network(plan, &Terrain::default()), options, &context(12_000, &Progress::default())).unwrap()
}

#[test]
fn it_parts_two_relays_that_always_collide_and_prints_commands_that_undo() {
    let folder = Folder::new();
    diamond().plan.save(&folder.path("plan.ron")).unwrap();
    let command = "tune plan.ron -o tuned.ron --trials 12000 --max-slowdown 5000 --levers tx_delay";
    let result = folder.result(command);
    assert_eq!(result, folder.result(&format!("{command} --threads 1")));
    // Two of six listeners at first. With one relay waiting up to ten airtimes, nine in ten get through.
    assert_near(result["holdout"]["before"]["mean"].as_f64().unwrap(), 1.0 / 3.0, 1e-9);
    let after = folder.result("run tuned.ron --trials 2000 --seed 5")["delivery"]["mean"].as_f64().unwrap();
    assert!(after > 0.88, "{after}");
    assert_near(result["holdout"]["after"]["mean"].as_f64().unwrap(), after, 0.03);
    for repeater in result["repeaters"].as_array().unwrap() {
        let delay: f64 =
            repeater["commands"][0].as_str().unwrap().strip_prefix("set txdelay ").unwrap().parse().unwrap();
        assert!((0.2..=2.0).contains(&delay) && repeater["undo"][0] == "set txdelay 0");
    }
    assert!(result["commands"][0].as_str().unwrap().contains(": set txdelay "));
}

#[test]
fn with_nothing_to_gain_it_says_so_and_changes_nothing() {
    let folder = Folder::new();
    let plan = Mesh::new().chain("A R1 R2 R3 B").sends("A", 0).plan;
    plan.save(&folder.path("plan.ron")).unwrap();
    assert!(folder.run("tune plan.ron -o same.ron --trials 4000").stdout.starts_with("Change nothing"));
    assert_eq!(Plan::load(&folder.path("same.ron")).unwrap(), plan);
    Mesh::new().chain("A R1").plan.save(&folder.path("silent.ron")).unwrap();
    assert!(folder.refusal("tune silent.ron").contains("no message"));
}

#[test]
fn it_keeps_to_my_repeaters_and_to_the_number_of_changes() {
    let mut mesh = diamond();
    let mine = mesh.id("R2");
    let report = tuned(&mesh.plan, &Options { only: vec![mine], ..patient() });
    assert!(!report.changes.is_empty() && report.changes.iter().all(|change| change.node.id == mine));
    assert_eq!(tuned(&mesh.plan, &Options { max_changes: Some(1), ..patient() }).changes.len(), 1);
}

/// So many pairs of relays that always collide, each with its own sender and listeners.
fn diamonds(count: usize) -> Mesh {
    (0..count).fold(Mesh::new().set("repeater.tx_delay=0"), |mesh, number| {
        let between = |middle: &str| format!("R{number}a {middle}{number} R{number}b");
        let mesh = ["A", "Ma", "Mb", "Mc"].into_iter().fold(mesh, |mesh, middle| mesh.chain(&between(middle)));
        mesh.sends(&format!("A{number}"), 0)
    })
}

#[test]
fn a_fault_that_more_than_ten_share_gets_one_rule_unless_a_list_is_asked_for() {
    let network = network(&diamonds(20).plan, &Terrain::default());
    let tuned = |max_changes| {
        let options = Options { levers: vec![Lever::TxDelay], max_changes, ..patient() };
        tune(&network, &options, &context(4000, &Progress::default())).unwrap()
    };
    let by_rule = tuned(None);
    let rule = by_rule.rule.as_ref().unwrap();
    assert!(rule.commands == ["set txdelay 2"] && rule.repeaters == 40 && rule.exceptions.len() <= 5, "{rule:?}");
    let sheet = by_rule.sheet();
    assert!(sheet.headline.contains("with one rule for everybody"), "{}", sheet.headline);
    assert!(sheet.notes[0].starts_with("The rule, for 40 repeaters: set txdelay 2."), "{:?}", sheet.notes);

    // One change mends a pair, so no two should go to the same.
    let list = tuned(Some(10));
    let mut pairs: Vec<_> = list.changes.iter().map(|change| change.node.name.trim_end_matches(['a', 'b'])).collect();
    pairs.sort_unstable();
    pairs.dedup();
    assert!(list.rule.is_none() && list.changes.len() == 10 && pairs.len() >= 9, "{:?}", list.commands);
}

#[test]
fn aiming_at_confirmations_mends_a_way_back_that_delivery_does_not_need() {
    let there = Mesh::new().set("repeater.tx_delay=0 traffic.known_routes_percent=0").hears("B", "A", 10.0);
    let back = ["R1", "R2"].into_iter().fold(there, |mesh, relay| mesh.hears(relay, "B", 10.0).hears("A", relay, 10.0));
    let plan = back.texts("A", "B", 0).plan;
    assert!(tuned(&plan, &patient()).proposal.is_none());
    let report = tuned(&plan, &Options { aim: Aim::Confirmations, ..patient() });
    assert!(report.sheet().headline.starts_with("Confirmations 0.0% to "), "{}", report.sheet().headline);
    assert!(report.holdout.unwrap().detail.confirmed.unwrap().after.mean > 0.8);

    let folder = Folder::new();
    diamond().plan.save(&folder.path("plan.ron")).unwrap();
    assert!(folder.refusal("tune plan.ron --aim confirmations").contains("nobody sends direct messages"));
}

#[test]
fn aiming_at_airtime_saves_only_what_costs_no_delivery() {
    let options = Options { aim: Aim::Airtime, min_hops: 1, max_loss_points: 100.0, ..Options::default() };
    // Every relay of a line is needed, though a hop limit would save most of the airtime.
    let line = Mesh::new().chain("A R1 R2 R3 R4 B").sends("A", 0);
    assert_eq!(tuned(&line.plan, &options).proposal, None);

    // Nobody is behind the last of these two, so a third of the frames are of no use.
    let report = tuned(&Mesh::new().chain("A R1 R2").sends("A", 0).plan, &options);
    assert_eq!(report.commands, ["R2: set flood.max 1"]);
    let effect = report.holdout.unwrap().detail;
    let airtime = effect.airtime_s.unwrap();
    assert_near(airtime.after.mean / airtime.before.mean, 2.0 / 3.0, 0.03);
    assert_eq!(effect.delivery.unwrap().after.mean, 1.0);
}

#[test]
fn it_breaks_no_limit_unless_allowed() {
    // Any message that gets behind the relays is later than all that arrive now.
    assert!(tuned(&diamond().plan, &Options::default()).proposal.is_none());
    // Turning one relay off delivers everything, and leaves the other a single point of failure.
    let off = Options { levers: vec![Lever::Repeat], allows_coverage_loss: true, ..patient() };
    assert!(tuned(&diamond().plan, &off).proposal.is_none());
    let report = tuned(&diamond().plan, &Options { allows_single_points: true, ..off.clone() });
    assert_eq!((report.changes.len(), report.holdout.unwrap().delivery.after.mean), (1, 1.0));
    // Unless each has a listener that only hears it, which would lose everything.
    let with_dependants = diamond().hears("M5", "R1", 10.0).hears("M6", "R2", 10.0).plan;
    let relaxed = Options { allows_single_points: true, ..off };
    assert!(tuned(&with_dependants, &relaxed).proposal.is_none());
    assert_eq!(tuned(&with_dependants, &Options { max_loss_points: 100.0, ..relaxed }).changes.len(), 1);
}

#[test]
fn no_repeater_is_turned_off_where_its_coverage_is_unknown() {
    let off = Options { levers: vec![Lever::Repeat], allows_single_points: true, ..patient() };
    let report = tuned(&diamond().plan, &off);
    assert!(report.proposal.is_none() && report.is_coverage_unknown);
}

#[test]
fn changes_are_judged_again_on_the_plan_as_it_stands() {
    let off =
        Options { levers: vec![Lever::Repeat], allows_single_points: true, allows_coverage_loss: true, ..patient() };
    let proposal = tuned(&diamond().plan, &off).proposal.expect("one is turned off");
    let Edit::Settings(changes) = proposal.edit() else { panic!("tuning changes settings") };
    let rechecked = |plan: &Plan| {
        recheck(&network(plan, &Terrain::default()), &off, changes, &context(4000, &Progress::default())).unwrap()
    };
    assert_eq!(rechecked(&diamond().chain("A C").plan).proposal.unwrap().edit(), proposal.edit());
    let mut mesh = diamond();
    let twins = ["R1", "R2"].map(|name| mesh.id(name));
    for deleted in twins {
        let mut plan = mesh.plan.clone();
        plan.remove_nodes(&[deleted].into());
        assert_eq!(rechecked(&plan).proposal, None);
    }
    mesh.plan.remove_nodes(&twins.into());
    assert_eq!(proposal.edit().apply(&mut mesh.plan), Err(ProposalError::NodeGone));
}

#[test]
fn a_rule_of_thumb_shows_a_gain_only_if_it_is_beyond_the_noise() {
    let shown = |plan: &Plan| {
        let sheet = tuned(plan, &Options { levers: vec![Lever::TxDelay], ..patient() }).sheet();
        if sheet.proposal.is_some() {
            crate::sheets::assert_fits_the_panel(&sheet);
        }
        let rules = sheet.tables.into_iter().find(|table| table.title == "Rules of thumb").unwrap();
        Vec::from_iter(rules.rows.into_iter().map(|row| row.cells[1].clone()))
    };
    // With one relay and one message no delay matters, and the fades are all that varies.
    let lone = Mesh::new().set("channel.fading_db=6").chain("A R1").hears("B", "R1", -9.0).sends("A", 0);
    let idle = shown(&lone.plan);
    assert!(idle.len() > 3 && idle.iter().all(|gain| gain == "within the noise"), "{idle:?}");
    assert!(shown(&diamond().plan)[0].starts_with('+'));
}

#[test]
fn no_hilltop_repeater_may_be_turned_off_since_each_has_ground_of_its_own() {
    let network = network(&example("cumberland-ridges"), &example_terrain());
    let options = Options { levers: vec![Lever::Repeat, Lever::TxPower], allows_single_points: true, ..patient() };
    let objection = |options: &Options| tune(&network, options, &context(400, &Progress::default())).unwrap().objection;
    assert!(objection(&options).unwrap().contains("no setting that could be changed"));
    assert!(!objection(&Options { allows_coverage_loss: true, ..options }).unwrap_or_default().contains("no setting"));
}

#[test]
fn lower_power_lets_one_of_two_equal_relays_capture() {
    let mesh = Mesh::new()
        .set("links.source=terrain links.model=free-space links.max_range_km=3 repeater.tx_delay=0 duration_s=60")
        .node("A", "at=50,10")
        .node("R1", "at=50.02,9.99")
        .node("R2", "at=50.02,10.01")
        .node("M", "at=50.04,10")
        .sends("A", 0);
    let options = Options { levers: vec![Lever::TxPower], allows_coverage_loss: true, ..patient() };
    for partly_known in ["", "repeater.device=heltec-v4", "repeater.tx_power_dbm=22"] {
        let report = tuned(&mesh.clone().set(partly_known).plan, &options);
        assert!(report.commands.is_empty() && report.unknown_power.len() == 2, "{partly_known}");
    }
    let report = tuned(&mesh.set("repeater.device=heltec-v4 repeater.tx_power_dbm=22").plan, &options);
    // Its amplifier adds 12 dB.
    assert_eq!(report.repeaters[0].commands, [format!("set tx {}", report.changes[0].to - 12.0)]);
    assert_eq!(report.repeaters[0].undo, ["set tx 10"]);
    assert!(report.commands.len() == 1 && report.changes[0].to <= 16.0, "{:?}", report.commands);
    assert_eq!(report.holdout.unwrap().delivery.after.mean, 1.0);
}

#[test]
fn adverts_that_drown_messages_are_made_rarer() {
    let busy =
        Mesh::new().set("duration_s=600 traffic.adverts=on repeater.advert_minutes=60 repeater.flood_advert_hours=0");
    let busy = (0..100).fold(busy, |mesh, number| mesh.hears("C", &format!("R{number}"), 10.0));
    let busy =
        busy.set("traffic.local_percent=100").node("A", "member_of=home").node("C", "member_of=home").chain("A C");
    let plan = (0..5).fold(busy, |mesh, number| mesh.sends("A", 1000 * number)).plan;
    let report = tuned(&plan, &Options { levers: vec![Lever::AdvertMinutes], ..patient() });
    assert!(
        !report.commands.is_empty() && report.commands.iter().all(|line| line.ends_with("set advert.interval 240"))
    );
}

#[test]
fn no_gain_pushes_a_repeater_past_the_legal_duty() {
    // R3 is silent while the two before it collide. This band allows it 0.6 s of a trial, or one frame of five.
    let behind = (1..5).fold(diamond().chain("R1 R3 R2"), |mesh, number| mesh.sends("A", 100_000 * number));
    let airtime_after = |frequency_mhz: &str| {
        let mut plan = behind.plan.clone();
        for (key, value) in [("radio.frequency_mhz", frequency_mhz), ("repeater.duty_percent", "50")] {
            plan.set(key, value).unwrap();
        }
        let report = tuned(&plan, &Options { levers: vec![Lever::TxDelay], ..patient() });
        if let Some(proposal) = &report.proposal {
            proposal.apply(&mut plan, &Terrain::default()).unwrap();
        }
        let report = crate::support::report(network(&plan, &Terrain::default()), Default::default(), 400);
        report.node(plan.find("R3").unwrap().id).unwrap().airtime_s
    };
    let [rationed, free] = ["868.9", "869.618"].map(airtime_after);
    assert!(rationed < 0.66 && free > 2.0, "{rationed}, {free}");
}

#[test]
fn a_cancelled_search_keeps_and_checks_its_best() {
    let progress = Progress::default();
    let rounds = AtomicUsize::new(0);
    let stop = |_| {
        if rounds.fetch_add(1, Relaxed) == 10 {
            progress.cancel();
        }
    };
    let context = StudyContext { on_draft: &stop, ..context(20_000, &progress) };
    let report = tune(&network(&diamond().plan, &Terrain::default()), &patient(), &context).unwrap();
    assert!(report.trials < 8000 && report.proposal.is_some() && report.holdout.unwrap().delivery.gain.mean > 0.3);
}

#[test]
fn a_retuned_scenario_runs_as_a_rebuilt_one() {
    let build = |plan: &Plan| {
        Scenario::new(&network(plan, &example_terrain()), Default::default(), &Progress::default()).unwrap()
    };
    let mut plan = example("cumberland-ridges");
    plan.set("traffic.direct_per_hour", "30").unwrap();
    let mut retuned = build(&plan);
    let changes = [
        (Lever::TxDelay, 1.3),
        (Lever::DirectTxDelay, 2.0),
        (Lever::RxDelay, 8.0),
        (Lever::FloodMax, 1.0),
        (Lever::FloodMaxUnscoped, 2.0),
        (Lever::Repeat, 0.0),
    ];
    for (node, (lever, value)) in changes.into_iter().enumerate() {
        assert!(retuned.retune(node, lever.key(), value));
        plan.change_node(plan.nodes()[node].id, |node| node.settings.set(lever.key(), lever.value(value)).unwrap());
    }
    let totals = |scenario: &Scenario| {
        let progress = Progress::default();
        let mut simulator = simulator(scenario, Tally::new(scenario), &progress);
        for trial in 0..20 {
            simulator.run(Key::for_trial(1, trial)).unwrap();
        }
        simulator.recorder().totals.clone()
    };
    assert!(totals(&retuned) == totals(&build(&plan)) && !retuned.retune(0, NodeKey::TxPower, 10.0));
}
