//! The what-if answers, on meshes where they can be worked out by hand.

use ridgehop::plan::Plan;
use ridgehop::progress::Progress;
use ridgehop::study::operator::worth::worth;
use ridgehop::study::sheet::Report;
use ridgehop::terrain::Terrain;
use serde_json::{Value, json};

use crate::support::{Folder, Mesh, assert_near, context, network};

/// The result of `command`, in which `PLAN` stands for the mesh.
fn ask(mesh: &Mesh, command: &str) -> Value {
    let folder = Folder::new();
    mesh.plan.save(&folder.path("PLAN")).unwrap();
    let words = command.split(' ').next().unwrap();
    assert!(folder.run(command).stdout.lines().count() > 1, "{words} prints for people too");
    folder.result(command)
}

fn mean(estimate: &Value) -> f64 {
    estimate["mean"].as_f64().unwrap()
}

fn names(nodes: &Value) -> Vec<&str> {
    nodes.as_array().unwrap().iter().map(|node| node["name"].as_str().unwrap()).collect()
}

fn named<'a>(nodes: &'a Value, name: &str) -> &'a Value {
    nodes.as_array().unwrap().iter().find(|node| node["name"] == name).unwrap()
}

fn line() -> Mesh {
    Mesh::new().chain("A R1 R2 R3 B").sends("A", 0)
}

#[test]
fn a_comparison_scores_the_baselines_audience_among_common_nodes() {
    let folder = Folder::new();
    line().plan.save(&folder.path("a.ron")).unwrap();
    let against = |plan: Plan| {
        plan.save(&folder.path("b.ron")).unwrap();
        folder.result("compare a.ron b.ron --trials 8")
    };
    assert_eq!(against(line().plan)["delivery_difference"], json!({ "mean": 0.0, "ci95": 0.0 }));
    let cut = against(line().node("R2", "repeat=off").plan);
    assert_eq!([&cut["delivery_difference"], &named(&cut["nodes"], "B")["delivery"]["gain"]].map(mean), [-0.5, -1.0]);
    // A new node that hears nothing is no part of it, and neither is the order of the nodes.
    assert_eq!(
        mean(
            &against(Mesh::new().node("C", "repeat=off").chain("B R3 R2 R1 A").sends("A", 0).plan)["delivery_difference"]
        ),
        0.0
    );
    // Scoping the message to R1 would deliver to all of its new audience, and to a quarter of the old.
    let scoped = line().set("traffic.local_percent=100").node("A", "member_of=west").node("R1", "member_of=west");
    assert_eq!(mean(&against(scoped.plan)["delivery_difference"]), -0.75);
}

#[test]
fn variants_are_kept_compared_and_restored_without_loss() {
    let folder = Folder::new();
    line().plan.save(&folder.path("plan.ron")).unwrap();
    folder.result("variant plan.ron keep faster --set radio.sf=7");
    let kept = Plan::load(&folder.path("plan.ron")).unwrap();
    assert_eq!((kept.radio.sf, kept.variants[0].plan.radio.sf), (8, 7));
    folder.result("variant plan.ron drop faster");
    folder.result("variant plan.ron keep today");
    assert!(folder.refusal("variant plan.ron keep today").contains("already"));
    let mut edited = line().node("R3", "repeat=off").plan;
    edited.variants = Plan::load(&folder.path("plan.ron")).unwrap().variants;
    edited.save(&folder.path("plan.ron")).unwrap();
    assert_eq!(mean(&folder.result("compare plan.ron --variant today --trials 4")["delivery_difference"]), -0.25);
    assert_eq!(folder.result("variant plan.ron restore today")["variants"], json!(["today", "Set aside 1"]));
    folder.result("variant plan.ron drop today");
    let restored = Plan::load(&folder.path("plan.ron")).unwrap();
    assert!(restored.nodes() == line().plan.nodes() && restored.variants[0].plan.nodes() == edited.nodes());
}

#[test]
fn a_repeater_is_needed_harmful_or_idle() {
    let result = ask(&line().chain("R1 R4"), "worth PLAN --trials 16");
    let [middle, spur] = ["R2", "R4"].map(|name| named(&result["repeaters"], name));
    assert_eq!(
        (&middle["verdict"], &middle["connects"], mean(&middle["delivery"])),
        (&json!("needed"), &json!(2), 0.5)
    );
    assert_eq!(spur["verdict"], "unclear");
    // Without R1, all five others get the message; with it, only R2 does.
    let twin = &ask(&crate::tune::diamond(), "worth PLAN --trials 16 --only R1")["repeaters"][0];
    assert_eq!(twin["verdict"], "harms");
    assert_near(mean(&twin["delivery"]), -0.8, 1e-9);
}

#[test]
fn among_many_repeaters_the_two_that_collide_are_still_found() {
    let crowded = (3..60).fold(crate::tune::diamond(), |mesh, number| mesh.node(&format!("R{number}"), "repeat=on"));
    let result = ask(&crowded, "worth PLAN --trials 32");
    let harmful: Vec<_> =
        result["repeaters"].as_array().unwrap().iter().filter(|node| node["verdict"] == "harms").collect();
    assert_eq!((&result["group_size"], harmful.len()), (&json!(2), 2));
    // Four rooms, of 62 other nodes.
    for node in &harmful {
        assert_near(mean(&node["delivery"]), -4.0 / 62.0, 0.01);
    }
}

#[test]
fn the_knee_of_hidden_senders_is_alohas() {
    // Each frame of 0.509 s is lost if one of the other 19 senders starts within its length either way.
    let mesh = (0..20).fold(Mesh::new().set("channel.model=classic duration_s=1000"), |mesh, number| {
        mesh.hears("M", &format!("C{number}"), 10.0).sends(&format!("C{number}"), 1000 * number)
    });
    let result = ask(&mesh, "stress PLAN --trials 300");
    let rate_per_hour = -(0.95_f64.ln()) / (2.0 * 0.509 * 0.95) * 3600.0 + 72.0 / 16.0;
    assert_near(result["messages_per_hour"].as_f64().unwrap(), 72.0, 1e-6);
    assert_near(72.0 * result["knee"].as_f64().unwrap(), rate_per_hour, 25.0);

    // A relay of 0.54 s frames with 1% to spend is full at 66 messages an hour: between 8 and 16 times these 6.
    let rationed = Mesh::new().set("duration_s=600").chain("A R1 R2 B").node("R2", "duty_percent=1").sends("A", 0);
    let first = &ask(&rationed, "stress PLAN --trials 40")["first_to_saturate"];
    assert_eq!((&first["name"], &first["factor"], &first["is_at_limit"]), (&json!("R2"), &json!(16.0), &json!(true)));
}

#[test]
fn failures_are_ranked_by_whom_they_strand() {
    // A ring of four, with a tail of two repeaters and a companion.
    let mesh = Mesh::new().chain("A R1 R2 R3 R4 R1").chain("A R2").chain("R3 R5 R6 B").sends("A", 0);
    let result = ask(&mesh.node("R2", "mains_powered=on").node("R5", "mains_powered=on"), "resilience PLAN --trials 8");
    let failures = |list: &str| {
        Vec::from_iter(
            result[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|failure| (names(&failure["failed"]).join("-"), names(&failure["stranded"]).join(" "))),
        )
    };
    let expected = |rows: [(&str, &str); 3]| rows.map(|(failed, stranded)| (failed.to_owned(), stranded.to_owned()));
    assert_eq!(failures("nodes"), expected([("R3", "R5 R6 B"), ("R5", "R6 B"), ("R6", "B")]));
    assert_eq!(failures("links"), expected([("R3-R5", "R5 R6 B"), ("R5-R6", "R6 B"), ("R6-B", "B")]));
    assert_eq!(names(&result["power_cut"]["stranded"]), ["R6", "B"]);
    assert_eq!(mean(&result["power_cut_effect"]["delivery"]["after"]), 0.6);
}

#[test]
fn airtime_is_charged_to_whoever_caused_it_and_rarer_adverts_save_their_share() {
    let result = ask(&Mesh::new().set("duration_s=3600").chain("A R1 B").sends("A", 0), "usage PLAN --trials 4");
    let talker = &result["talkers"][0];
    assert_eq!((&talker["name"], &talker["caused_s_per_hour"]), (&json!("A"), &result["seconds_per_hour"]["channel"]));
    assert_near(talker["on_air_s_per_hour"].as_f64().unwrap(), 0.508_928, 1e-6);

    let advertising = Mesh::new()
        .chain("R1 R2")
        .set("duration_s=86400 traffic.adverts=on repeater.advert_minutes=60 repeater.flood_advert_hours=0");
    let airtime = &ask(&advertising, "usage PLAN --trials 8")["rarer_adverts"]["airtime_s"];
    assert_near(mean(&airtime["after"]) / mean(&airtime["before"]), 0.25, 1e-6);
}

#[test]
fn regions_are_proposed_judged_and_written_with_their_commands() {
    let towns = || {
        Mesh::new()
            .chain("A R1 R2 R3 R1")
            .chain("R3 R4 R5 R6 R4")
            .chain("R6 B")
            .sends("A", 0)
            .set("traffic.local_percent=100")
    };
    let folder = Folder::new();
    towns().plan.save(&folder.path("plan.ron")).unwrap();
    let proposed = folder.result("regions plan.ron --propose -o split.ron --trials 16");
    assert_eq!(names(&proposed["regions"][0]["members"]), ["A", "R1", "R2", "R3"]);
    assert_eq!(
        proposed["repeaters"][0]["commands"],
        json!(["region put #area-1", "region allowf #area-1", "region save"])
    );
    // The sender and three relays, in place of six.
    assert_eq!(mean(&folder.result("run split.ron --trials 4")["transmissions"]), 4.0);
    // A scoped frame is four bytes longer.
    let airtime = &proposed["effect"]["airtime_s"];
    assert_near(mean(&airtime["after"]) / mean(&airtime["before"]), 4.0 / 7.0, 0.06);
    assert_eq!(mean(&proposed["effect"]["delivery"]["after"]), 1.0);

    let drawn = ["A", "R1", "R3", "R4", "B"]
        .into_iter()
        .fold(towns(), |mesh, name| mesh.node(name, "member_of=long regions=long"));
    let result = ask(&drawn.set("traffic.local_percent=0"), "regions PLAN --trials 8");
    assert_eq!(
        [names(&result["regions"][0]["cut_off"]), names(&result["regions"][0]["split_by"])],
        [vec!["B"], vec!["R1", "R3"]]
    );
    // With nothing scoped, denying the unscoped leaves only the sender's one neighbour of seven.
    assert_near(mean(&result["denying_unscoped"]["delivery"]["after"]), 1.0 / 7.0, 1e-9);
    assert!(folder.refusal("regions plan.ron").contains("no node is a member"));
}

#[test]
fn a_faster_preset_loses_the_weak_link_and_gains_capacity() {
    // Twice the bandwidth and one SF less cost 3 + 2.5 dB, which -6 dB over a floor of -10 cannot spare.
    let mesh = Mesh::new()
        .set("duration_s=60")
        .chain("A R1 C")
        .hears("B", "R1", -6.0)
        .hears("R1", "B", -6.0)
        .sends("A", 0)
        .sends("C", 9000);
    let result = ask(&mesh, "preset PLAN sf=7 bandwidth_khz=125 --trials 300");
    assert_eq!(
        (result["links_lost"].as_array().unwrap().len(), &result["islands"], names(&result["stranded"])),
        (2, &json!([1, 2]), vec!["B"])
    );
    let [before, after] = [0, 1].map(|side| result["knee_per_hour"][side].as_f64().unwrap());
    assert!((2.0..6.0).contains(&(after / before)), "frames last about a quarter as long: {before} to {after}");
}

#[test]
fn a_link_that_was_only_seen_keeps_its_predicted_strength_on_any_preset() {
    let mut mesh = Mesh::new()
        .set("links.source=blend links.model=free-space channel.fading_db=4 duration_s=60")
        .node("A", "at=48,11")
        .node("B", "at=48.005,11")
        .chain("A B")
        .sends("A", 0);
    for link in std::sync::Arc::make_mut(&mut mesh.plan.observed_links).iter_mut() {
        link.snr_db = None;
    }
    // Half a kilometre of free space leaves 60 dB to spare.
    for radio in ["sf=8", "sf=7", "bandwidth_khz=250"] {
        let result = ask(&mesh, &format!("preset PLAN {radio} --trials 100"));
        assert_eq!((mean(&result["effect"]["delivery"]["after"]), &result["links_lost"]), (1.0, &json!([])), "{radio}");
    }
}

#[test]
fn without_terrain_resilience_and_worth_are_unknown() {
    let folder = Folder::new();
    let mesh = Mesh::new().set("links.source=terrain").node("R1", "at=-20,30").node("R2", "at=-20,30.05");
    mesh.node("A", "at=-20.02,30").sends("A", 0).plan.save(&folder.path("plan.ron")).unwrap();
    assert!(folder.run("resilience plan.ron").stdout.starts_with("Unknown"));
    let resilience = folder.result("resilience plan.ron");
    assert_eq!((names(&resilience["unknown"]), &resilience["apart"]), (vec!["R1", "R2", "A"], &json!([])));
    let worth = folder.result("worth plan.ron --trials 8");
    let first = named(&worth["repeaters"], "R1");
    assert!(first["verdict"] == "unknown" && first["connects"].is_null() && first["delivery"].is_null());
}

#[test]
fn a_needed_repeater_is_not_coloured_by_a_difference_within_its_noise() {
    // B hangs on R1, which hears A's messages about half the time. Four trials cannot tell that from never.
    let mesh = Mesh::new().set("channel.fading_db=6").chain("R1 B").hears("R1", "A", -10.0).sends("A", 0);
    let judged = |trials| {
        let report = worth(&network(&mesh.plan, &Terrain::default()), &[], &context(trials, &Progress::default()));
        let report = report.unwrap();
        (report.repeaters[0].delivery.unwrap(), report.sheet().node_points.unwrap().1[0].1)
    };
    let (rough, colour) = judged(4);
    assert!(rough.mean > 0.0 && !rough.is_clear() && colour == 0.0, "{rough:?}");
    assert_near(judged(640).1, 50.0, 8.0);
}

#[test]
fn redrawn_messages_keep_their_number_and_change_times_and_senders() {
    let scenario = Mesh::new().set("redraw_listed=on duration_s=100").chain("A R1 B").sends("A", 99_000).scenario();
    let drawn: Vec<_> = (0..400)
        .map(|trial| {
            let mut messages = Vec::new();
            scenario.messages(ridgehop::keyed::Key::for_trial(1, trial), &mut messages);
            assert!(messages.len() == 1 && messages[0].measured);
            ((messages[0].at - scenario.span.start()).seconds(), f64::from(messages[0].from.0))
        })
        .collect();
    assert_near(drawn.iter().map(|draw| draw.0).sum::<f64>() / 400.0, 50.0, 5.0);
    assert!(drawn.iter().all(|draw| draw.1 != 1.0));
    assert_near(drawn.iter().map(|draw| draw.1).sum::<f64>() / 400.0, 1.0, 0.2);
}
