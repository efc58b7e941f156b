//! The check-up: causes in meshes where they can be worked out by hand, and actions for planted faults.

mod planted;
mod posting;

use ridgehop::choice::Choice;
use ridgehop::observed::Survey;
use ridgehop::plan::{NodeId, Plan};
use ridgehop::progress::Progress;
use ridgehop::sim::LossCause;
use ridgehop::study::operator::checkup::{CheckupReport, Effort, checkup};
use ridgehop::study::trials::losses::LossRun;
use ridgehop::terrain::Terrain;
use serde_json::json;

use crate::support::air::{advert, node, packet};
use crate::support::{Folder, Mesh, assert_near, context, example, example_terrain, network};

fn losses(plan: &Plan, terrain: &Terrain, trials: usize) -> LossRun {
    let mut run = LossRun::new(network(plan, terrain), 1, &Progress::default()).unwrap();
    run.run_until(trials, &Progress::default()).unwrap();
    run
}

/// The share of messages that fail, and the one cause and node that all of it is blamed on.
#[track_caller]
fn sole_blame(mesh: &Mesh, trials: usize) -> (f64, LossCause, String) {
    let run = losses(&mesh.plan, &Terrain::default(), trials);
    let mut blamed: Vec<_> = run.blames().map(|(blame, _)| (blame.cause, blame.at)).collect();
    blamed.dedup();
    let [(cause, at)] = blamed[..] else { panic!("{blamed:?}") };
    (run.failed().unwrap().mean, cause, mesh.plan.nodes()[at].name.clone())
}

fn check(mesh: &Mesh, only: &[NodeId]) -> CheckupReport {
    let network = network(&mesh.plan, &Terrain::default());
    checkup(&network, only, &Survey::default(), &context(24, &Progress::default())).unwrap()
}

/// One message down a line of five, so that it has an audience of four.
fn line() -> Mesh {
    Mesh::new().chain("A R1 R2 R3 B").sends("A", 0)
}

#[test]
fn a_setting_is_blamed_at_the_repeater_that_has_it() {
    // R2 reads it, and R3 and B do not.
    for setting in ["repeat=off", "flood_max=1", "relay_unscoped=off"] {
        assert_eq!(sole_blame(&line().node("R2", setting), 3), (0.5, LossCause::Setting, "R2".into()), "{setting}");
    }
    // R2 cannot read it either.
    let old = line().set("traffic.hash_size=2").node("R2", "firmware=1.13");
    assert_eq!(sole_blame(&old, 3), (0.75, LossCause::Setting, "R2".into()));
}

#[test]
fn the_smaller_side_of_a_gap_is_the_one_without_a_path() {
    let apart = || Mesh::new().chain("A R1 R2 R3").chain("B");
    assert_eq!(sole_blame(&apart().sends("A", 0), 3), (0.25, LossCause::NoPath, "B".into()));
    assert_eq!(sole_blame(&apart().sends("B", 0), 3), (1.0, LossCause::NoPath, "B".into()));
}

#[test]
fn a_signal_at_the_floor_loses_half_on_whichever_hop_it_is() {
    let fading = || Mesh::new().set("channel.fading_db=3");
    let first = fading().hears("R1", "A", -10.0).hears("B", "R1", 30.0).sends("A", 0);
    let (failed, cause, at) = sole_blame(&first, 2000);
    assert_eq!((cause, at.as_str()), (LossCause::FirstHop, "R1"));
    assert_near(failed, 0.5, 0.04);

    // Only B, of the two readers, depends on the weak hop.
    let later = fading().hears("R1", "A", 30.0).hears("B", "R1", -10.0).sends("A", 0);
    let (failed, cause, at) = sole_blame(&later, 2000);
    assert_eq!((cause, at.as_str()), (LossCause::WeakLink, "B"));
    assert_near(failed, 0.25, 0.02);
}

#[test]
fn two_relays_that_send_together_are_a_collision_and_duplicates_are_not() {
    let twins = Mesh::new().set("repeater.tx_delay=0").chain("A R1 B").chain("A R2 B").sends("A", 0);
    let (failed, cause, at) = sole_blame(&twins, 3);
    assert_eq!((cause, at.as_str()), (LossCause::Collision, "B"));
    assert_near(failed, 1.0 / 3.0, 1e-9);

    // The same collision, where B has the message already.
    let harmless = losses(&twins.chain("A B").plan, &Terrain::default(), 3);
    assert_eq!(harmless.failed().unwrap().mean, 0.0);
}

#[test]
fn a_message_that_arrives_over_a_one_way_link_loses_its_reply() {
    let one_way =
        Mesh::new().set("traffic.known_routes_percent=0").chain("A R1").hears("B", "R1", 10.0).texts("A", "B", 0);
    assert_eq!(sole_blame(&one_way, 3), (1.0, LossCause::ReplyLost, "A".into()));
}

#[test]
fn the_causes_add_up_to_what_a_run_loses() {
    let mut plan = example("cumberland-ridges");
    plan.set("traffic.direct_per_hour", "0").unwrap();
    let run = losses(&plan, &example_terrain(), 12);
    let shares = LossCause::ALL.iter().map(|&cause| run.share_of(cause).unwrap().mean);
    assert_near(shares.sum(), 1.0, 1e-9);
    // Every channel message has the same audience, so messages and readers give the same share.
    let delivery = crate::support::report(run.network.clone(), Default::default(), 12).delivery.unwrap().mean;
    assert_near(run.failed().unwrap().mean, 1.0 - delivery, 1e-9);
}

/// Two faults in a row, of which the second shows only once the first is mended.
pub fn twice_broken() -> Mesh {
    let line = Mesh::new().chain("A R1 R2 R3 R4 B").sends("A", 0);
    line.node("R1", "repeat=off").node("R3", "flood_max=1")
}

#[test]
fn later_gains_assume_the_earlier_actions() {
    let report = check(&twice_broken(), &[]);
    let [first, second] = &report.actions[..] else { panic!("{:?}", report.actions) };
    assert_eq!((first.title.as_str(), second.title.as_str()), ("Turn R1 back on", "Lift the hop limit at R3"));
    assert_eq!(
        (first.effort, &first.commands[0].commands[..]),
        (Effort::RemoteCommand, &["set repeat on".to_owned()][..])
    );
    assert_eq!(second.commands[0].commands, ["set flood.max 64"]);
    // Of five readers, each mends two.
    assert_near(report.delivery.mean, 0.2, 1e-9);
    assert_near(first.gain.mean, 0.4, 1e-9);
    assert_near(second.gain.mean, 0.4, 1e-9);
}

#[test]
fn the_overview_names_the_problem_and_what_each_action_mends() {
    let report = check(&twice_broken(), &[]);
    assert_eq!(report.headline, "Most messages that fail are stopped by a setting");
    assert_eq!(report.actions[0].summary, "Lets stopped messages through. One remote command.");
    assert_eq!(report.measured_share, Some(1.0));
    assert_eq!(check(&line(), &[]).headline, "No message failed");
}

#[test]
fn frames_that_overlap_use_the_air_once() {
    // Each repeater hears A, and then sends while it hears the other.
    let twins = Mesh::new().set("repeater.tx_delay=0").chain("A R1 R2 A").sends("A", 0);
    let run = losses(&twins.plan, &Terrain::default(), 1);
    let [from_a, from_r1] = [0, 1].map(|node| run.totals.nodes[node].airtime.seconds());
    let (_, share) = run.busiest_relay().unwrap();
    assert_near(share.mean * twins.plan.trial.duration_s, from_a + from_r1, 1e-6);
}

/// Two towns 7 km apart, and a repeater between them that alone reaches both.
fn two_towns() -> Mesh {
    let mesh = Mesh::new().set("links.source=terrain links.model=fixed-range links.fixed_range_km=5");
    // Relays then sense each other at once, so that one more causes no collisions.
    let mesh = mesh.set("channel.model=classic");
    let towns = [("West", 9.95), ("East", 10.05)].into_iter().flat_map(|town| [0, 1, 2].map(|number| (town, number)));
    let place = |mesh: Mesh, ((town, lon), number): ((&str, f64), u8)| {
        mesh.node(&format!("R{town}{number}"), &format!("at={},{lon}", 50.0 + 0.005 * f64::from(number)))
    };
    towns.fold(mesh, place).node("RMiddle", "at=50,10").node("A", "at=50,9.93").sends("A", 0)
}

#[test]
fn a_second_route_comes_after_the_gains_in_delivery() {
    let mut mesh = two_towns().node("RMiddle", "flood_max=1");
    let report = check(&mesh, &[]);
    assert_eq!(report.actions[0].title, "Lift the hop limit at RMiddle");
    let route = report.actions.last().unwrap();
    assert!(route.title.ends_with("as a second route round RMiddle"), "{}", route.title);
    assert_eq!((route.effort, route.nodes_safeguarded), (Effort::NewHardware, 3));

    // The east still gets messages once the middle has failed.
    route.proposal.apply(&mut mesh.plan, &Terrain::default()).unwrap();
    let report = mesh.node("RMiddle", "repeat=off").report(50);
    assert!(report.nodes.iter().any(|node| node.name == "REast0" && node.delivery > Some(0.5)));
}

#[test]
fn a_congested_mesh_of_two_parts_gets_regions_last_and_says_what_that_assumes() {
    let star = |mesh: Mesh, hub: &str| {
        let spokes = (0..4).map(|number| format!("{hub}{number}"));
        spokes.fold(mesh, |mesh, spoke| mesh.chain(&format!("{hub} {spoke} {}", spoke.replace('R', "C"))))
    };
    let busy = Mesh::new().set("duration_s=120 traffic.channel_per_hour=100 radio.cr=5 radio.sf=7");
    let mesh = ["RWest", "REast"].into_iter().fold(busy, star).chain("RWest REast");
    let report = check(&mesh, &[]);
    let regions = report.actions.last().unwrap();
    assert_eq!(regions.title, "Keep local chatter in 2 regions");
    assert!(regions.gain.mean > 0.03 && regions.airtime_change.unwrap().mean < -0.1, "{regions:?}");
    assert!(regions.assumptions.as_ref().unwrap().starts_with("It assumes that 80% of channel messages"));
    assert!(regions.commands[0].commands.iter().any(|line| line.starts_with("region put")));

    // With the air to itself, no message gains from them.
    assert!(check(&mesh.set("traffic.channel_per_hour=0").sends("CWest0", 0), &[]).actions.is_empty());
}

#[test]
fn only_the_named_repeaters_are_changed() {
    let mut mesh = twice_broken();
    let own = [mesh.id("R1"), mesh.id("R4")];
    let titles: Vec<_> = check(&mesh, &own).actions.into_iter().map(|action| action.title).collect();
    assert_eq!(titles, ["Turn R1 back on"]);
}

#[test]
fn the_command_writes_the_plan_with_the_first_actions() {
    let folder = Folder::new();
    twice_broken().plan.save(&folder.path("plan.ron")).unwrap();
    let result = folder.result("checkup plan.ron --trials 4 --apply 1 -o one.ron");
    assert_eq!((&result["losses"][0]["cause"], &result["losses"][0]["share"]), (&"setting".into(), &1.0.into()));
    assert_eq!(result["actions"][1]["nodes"][0]["name"], "R3");
    assert_eq!(result["actions"][1]["effort"], "remote_command");
    assert_eq!(folder.result("run one.ron --trials 2")["delivery"]["mean"], 0.6);

    let ran = folder.run("checkup plan.ron --trials 4 -o all.ron");
    assert!(ran.stderr.contains("so far: Delivery is 20"), "{}", ran.stderr);
    let text = ran.stdout;
    assert!(text.contains("1. Turn R1 back on. A remote command: delivery +40.0"), "{text}");
    assert_eq!(folder.result("run all.ron --trials 2")["delivery"]["mean"], 1.0);

    let sound = folder.run("checkup all.ron --trials 4 --apply 3 -o same.ron").stdout;
    assert_eq!(folder.read("same.ron"), folder.read("all.ron"));
    assert!(sound.contains("No message failed.\nNothing that was tried gains enough"), "{sound}");
}

#[test]
fn observed_packets_tell_who_talks_and_who_carries_and_a_quiet_repeater_is_named() {
    let folder = Folder::new();
    let mut nodes =
        [("0110", 0.0), ("0120", 1.0), ("0130", 2.0), ("0140", 3.0)].map(|(key, km)| node(key, "repeater", km));
    nodes[3]["last_seen"] = "2026-03-26T12:00:00Z".into();
    folder.write("nodes.json", json!({ "nodes": nodes }).to_string());
    let by_way_of_0120 = [("0130", "0120")];
    let packets = [
        advert("0110", 100, &by_way_of_0120),
        advert("0110", 200, &by_way_of_0120),
        packet("1500aabbccdd", 300, &[("0130", "")]),
    ];
    folder.write("packets.json", json!({ "packets": packets }).to_string());
    folder.result("import nodes.json -o plan.ron --set links.model=free-space");
    let observed = &folder.result("checkup plan.ron --from packets.json --trials 2")["observed"];
    let counts = |list: &str| {
        Vec::from_iter(
            observed[list].as_array().unwrap().iter().map(|node| format!("{} {}", node["name"], node["packets"])),
        )
    };
    assert_eq!(counts("talkers"), ["\"0110\" 2"]);
    assert_eq!(counts("carriers"), ["\"0120\" 2"]);
    assert_eq!(observed["airtime"][0]["kind"], "advert");
    assert_eq!(Vec::from_iter(observed["quiet"].as_array().unwrap().iter().map(|node| &node["name"])), ["0140"]);

    for (file, expected) in [("chat.txt", "0120 carries the most floods"), ("page.html", "Floods that it relayed")] {
        folder.result(&format!("report plan.ron --from packets.json --trials 2 -o {file}"));
        assert!(folder.read(file).contains(expected), "{file}");
    }
}

#[test]
fn a_comparison_gives_confirmations_and_the_land_covered() {
    let folder = Folder::new();
    let disc = "links.source=terrain links.model=fixed-range links.fixed_range_km=5";
    let one = Mesh::new()
        .set(disc)
        .node("R1", "at=50,10")
        .node("A", "at=50.04,10")
        .node("B", "at=49.96,10")
        .texts("A", "B", 0);
    one.plan.save(&folder.path("before.ron")).unwrap();
    one.node("R1", "repeat=off").plan.save(&folder.path("after.ron")).unwrap();
    let result = folder.result("compare before.ron after.ron --trials 4");
    assert_eq!(
        (&result["confirmed"]["before"]["mean"], &result["confirmed"]["after"]["mean"]),
        (&1.0.into(), &0.0.into())
    );
    assert_near(result["land_covered"]["before_km2"].as_f64().unwrap(), std::f64::consts::PI * 25.0, 2.0);
    assert_eq!(result["land_covered"]["after_km2"], 0.0);
}
