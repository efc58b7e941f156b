//! Why a message is lost, a trial's story, and what is written for others to read.

use ridgehop::meshcore::wire::{PayloadType, Route, WireFrame};
use ridgehop::network::NodeIndex;
use ridgehop::plan::{Node, NodeKey, Value};
use ridgehop::progress::Progress;
use ridgehop::sim::Outcome;
use ridgehop::study::operator::why::{WhyReport, why};
use ridgehop::study::proposal::changes::changes;
use ridgehop::study::sheet::TrialChoice;
use ridgehop::study::trials::trace::{Activity, Trial};
use ridgehop::terrain::Terrain;
use ridgehop::units::Time;

use crate::support::{Folder, Mesh, assert_near, context, example, network};

fn ask_why(mut mesh: Mesh, trials: usize) -> WhyReport {
    let ends = [mesh.id("A"), mesh.id("B")];
    why(&network(&mesh.plan, &Terrain::default()), ends, &context(trials, &Progress::default())).unwrap()
}

fn play(mesh: &Mesh, choice: TrialChoice) -> Trial {
    Trial::play(network(&mesh.plan, &Terrain::default()), 1, choice, &Progress::default()).unwrap()
}

fn worst(report: &WhyReport) -> (&str, &str, Outcome) {
    (&report.hops[0].from.name, &report.hops[0].to.name, report.hops[0].cause)
}

#[test]
fn a_hop_that_works_half_the_time_gives_the_closed_form_and_takes_the_blame() {
    // At the floor, the error curve passes half. Four tries then arrive with 1 - 1/16.
    let mut mesh = Mesh::new()
        .set("channel.error_curve_db=1")
        .chain("A R1")
        .chain("R2 B")
        .hears("R2", "R1", -10.0)
        .hears("R1", "R2", 10.0);
    let report = ask_why(mesh.clone(), 2000);
    assert_near(report.arrives.mean, 0.9375, 0.02);
    assert_eq!((worst(&report), report.hops[0].share), (("R1", "R2", Outcome::WeakSignal), 1.0));
    assert_eq!(report.routes[0].nodes.iter().map(|node| &*node.name).collect::<Vec<_>>(), ["A", "R1", "R2", "B"]);
    let choice =
        TrialChoice { number: report.failed_trial.unwrap(), between: Some([mesh.id("A"), mesh.id("B")]), hop: None };
    let failed = play(&mesh, choice);
    assert!(failed.log.deliveries.is_empty() && failed.log.frames_of(failed.probe.unwrap()).count() == 8);
}

#[test]
fn each_kind_of_loss_is_named_where_it_happens() {
    let chain = || Mesh::new().set("traffic.known_routes_percent=0").chain("A R1 R2 B");
    assert_eq!(worst(&ask_why(chain().node("R2", "flood_max=1"), 5)), ("R1", "R2", Outcome::HopLimit));
    let mut jammed = chain().hears("R2", "J", 20.0).jams("J", 0, 200);
    jammed.plan.background[0].every_s = Some(2.0);
    let report = ask_why(jammed.set("warm_up_s=100"), 20);
    assert!(
        worst(&report).2.is_collision()
            && worst(&report).1 == "R2"
            && report.hops[0].culprit.as_ref().unwrap().name == "J"
    );
    let one_way = ask_why(Mesh::new().chain("A R1").hears("B", "R1", 5.0), 5);
    assert_eq!(
        (one_way.arrives.mean, one_way.confirmed.mean, one_way.has_way, one_way.causes[0].is_reply),
        (1.0, 0.0, [true, false], true)
    );
}

/// A and B cannot hear each other and collide at R1. Later, A's message goes through while R1 waits for C to finish.
fn hidden_pair() -> Mesh {
    let mesh = Mesh::new().chain("A R1 B").node("R1", "tx_delay=0").hears("R1", "C", -5.0);
    mesh.sends("A", 1000).sends("B", 1100).sends("A", 10_000).jams("C", 10_400, 37)
}

#[test]
fn a_trials_story_names_interferers_and_tells_due_from_aired() {
    let mut mesh = hidden_pair();
    let trial = play(&mesh, TrialChoice::default());
    let relay = mesh.id("R1").0 - 1;
    let log = &trial.log;
    let lane = &trial.timeline[relay as usize];
    let lost =
        &log.receptions[lane.at(Activity::Lost, Time::from_millis(1050), Time::ZERO).unwrap().event.unwrap() as usize];
    let facts: std::collections::HashMap<_, _> = trial.describe_reception(lost).into_iter().collect();
    assert_eq!(facts["Interferers"], "B (+0 dB against it, to blame)");
    // An SNR of 10 dB, and as much again of interference: 10 / 11.
    assert_near(trial.measure(lost).sinr.0, -0.414, 0.01);
    let passed_on = log.frames.iter().find(|frame| frame.air.sender == NodeIndex(relay)).unwrap();
    assert_eq!(
        (passed_on.wait.unwrap()[1].micros(), log.way_of(passed_on)),
        (10_508_928, vec![NodeIndex(0), NodeIndex(relay)])
    );
    assert_eq!(lane.track(Activity::Deferred).last().unwrap().end, passed_on.air.start);
    assert_eq!(lane.queue_depth.iter().map(|change| change.1).collect::<Vec<_>>(), [1, 0]);
    // From 1 s to 1.609 s of the first two seconds.
    assert_near(lane.channel_use(Time::ZERO, Time::from_millis(2000), 2)[1], 0.608_928, 1e-6);
    let coarse: Vec<_> =
        lane.spans(Activity::Lost, Time::ZERO, Time::from_millis(5000), Time::from_millis(200)).collect();
    assert_eq!(coarse, [[Time::from_millis(1000), Time::from_micros(1_608_928)]]);
}

#[test]
fn a_trial_is_written_as_logs_and_as_frames_that_decode() {
    let folder = Folder::new();
    let mut mesh = hidden_pair()
        .set("traffic.region=alps traffic.hash_size=2")
        .node("R1", "regions=alps key=7a01ff")
        .texts("A", "B", 20_000);
    let renamed = mesh.id("B");
    mesh.plan.change_node(renamed, |node| node.name = "=cmd".into());
    mesh.plan.save(&folder.path("p.ron")).unwrap();
    let counts = folder.result("trace p.ron --events e.csv --measurements m.csv --capture c.pcapng");
    let lines = |name| folder.read(name).lines().map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(lines("m.csv").len() - 1, counts["receptions"]);
    assert!(
        lines("e.csv").iter().any(|line| line.contains(",R1,lost,A,0,0,41,channel,flood,,,no_lock,'=cmd")),
        "{:?}",
        lines("e.csv")
    );
    let mut reader =
        pcap_file::pcapng::PcapNgReader::new(std::fs::File::open(folder.path("c.pcapng")).unwrap()).unwrap();
    let mut frames = Vec::new();
    while let Some(block) = reader.next_block() {
        frames.extend(
            block.unwrap().0.into_enhanced_packet().map(|packet| WireFrame::parse(&packet.data[15..]).unwrap()),
        );
    }
    let relayed: Vec<_> =
        frames.iter().filter(|frame| frame.route == Route::ScopedFlood && frame.path == [0x7a, 0x01]).collect();
    assert_eq!(
        relayed.iter().map(|frame| frame.payload_type).collect::<Vec<_>>(),
        [PayloadType::ChannelText, PayloadType::Text, PayloadType::Path]
    );
    assert!(relayed.iter().all(|frame| frame.region(&["alps".to_owned()]).is_some()
        && frames.iter().filter(|other| other.hash() == frame.hash()).count() == 2));
    assert!(folder.refusal("trace p.ron --events other.ron").contains("must end in .csv"));
}

#[test]
fn changes_are_the_firmwares_commands_and_the_work_on_site() {
    let before = Mesh::new().chain("R1 R2 R3").node("R1", "regions=old");
    let mut after = before
        .clone()
        .node("R1", "tx_delay=1.2 regions=new duty_percent=5 advert_hash_size=2 loop_detect=strict")
        .node("R2", "height_m=15 sf=9");
    let gone = after.id("R3");
    after.id("R4");
    after.plan.remove_nodes(&[gone].into());
    let found = changes(&before.plan, &after.plan, None);
    assert_eq!(
        found.scripts[0].commands,
        [
            "set txdelay 1.2",
            "set loop.detect strict",
            "set path.hash.mode 1",
            "set af 19",
            "region put #new",
            "region allowf #new",
            "region denyf #old",
            "region save"
        ]
    );
    assert_eq!(
        [&found.scripts[1].commands[..], &found.scripts[1].undo],
        [["set radio 869.618,62.5,9,8", "reboot"], ["set radio 869.618,62.5,8,8", "reboot"]]
    );
    let work: Vec<_> = found.work.iter().map(|(node, work)| format!("{}: {work}", node.name)).collect();
    assert_eq!(
        work,
        ["R2: Antenna height: 10 to 15 m", "R4: Install a repeater, with the antenna 10 m up", "R3: Take it down"]
    );
}

#[test]
fn a_report_stands_alone_and_names_stay_text() {
    let folder = Folder::new();
    let mut plan = example("hidden-terminals");
    let summit = plan.nodes()[0].id;
    plan.change_node(summit, |node: &mut Node| node.name = "<script>alert(1)</script>".into());
    plan.set("duration_s", "30").unwrap();
    plan.save(&folder.path("before.ron")).unwrap();
    plan.change_node(summit, |node| node.settings.set(NodeKey::TxDelay, Value::Number(1.5)).unwrap());
    plan.save(&folder.path("after.ron")).unwrap();
    folder.result("report after.ron --baseline before.ron -o page.html --trials 8");
    let page = folder.read("page.html");
    let headline = folder.run("run after.ron --trials 8").stdout.lines().next().unwrap().to_owned();
    assert!(
        [&*headline, "set txdelay 1.5", "get txdelay", "alert(1)", "plan_sha256", "Assumptions"]
            .iter()
            .all(|text| page.contains(text))
    );
    assert!(
        !page.contains("<script")
            && !page.contains("http://")
            && !page.contains("https://")
            && !page.contains("36.6330")
    );
    assert_eq!(page.matches("data:image/jpeg").count(), 2);
}

#[test]
fn a_blurred_report_is_the_same_wherever_in_its_square_a_node_stands() {
    let folder = Folder::new();
    let empty = Mesh::new().set("links.source=terrain links.model=free-space duration_s=10");
    empty.plan.save(&folder.path("before.ron")).unwrap();
    let page = |place: &str, options: &str| {
        let mesh = empty.clone().node("A", "at=50.55,10.3").node("R", &format!("at={place}")).sends("A", 0);
        mesh.plan.save(&folder.path("after.ron")).unwrap();
        folder.result(&format!("report after.ron --baseline before.ron -o page.html --trials 2 {options}"));
        folder.read("page.html").split_once("<summary>Manifest").unwrap().0.to_owned()
    };
    let places = ["50.50001,10.25001", "50.5004,10.2504"];
    let [one, other] = places.map(|place| page(place, "--blur 2"));
    assert!(one == other && one.contains("Install a repeater near") && !one.contains("50.50001"));
    assert!(page(places[0], "").contains("50.50001"));
}

#[test]
fn a_setting_that_breaks_the_chain_is_named_and_no_antenna_is_blamed() {
    let folder = Folder::new();
    let printed = |mesh: Mesh| {
        mesh.plan.save(&folder.path("plan.ron")).unwrap();
        let text = folder.run("why plan.ron A B --trials 4").stdout;
        assert!(!text.contains("antenna") && !text.contains("weak"), "{text}");
        text
    };
    let near = Mesh::new().set("links.source=terrain links.model=free-space").node("A", "at=50,10");
    assert!(printed(near.clone().node("B", "at=50,10.01 sf=10")).contains("A and B differ (SF8 against SF10)"));
    assert!(printed(near.node("B", "at=50,10.01 frequency_mhz=869.525")).contains("869.618 MHz against 869.525 MHz"));
    let through_two = Mesh::new().chain("A R1 R2 B").node("R2", "repeat=off");
    assert!(printed(through_two).contains("R2 could pass it on, but has \"Repeat\" turned off"));
}

#[test]
fn the_examples_teach_what_they_say() {
    let folder = Folder::new();
    let figure = |name: &str, pointer: &str, options: &str| {
        example(name).save(&folder.path("p.ron")).unwrap();
        folder.result(&format!("run p.ron --trials 40 {options}")).pointer(pointer).unwrap().as_f64().unwrap()
    };
    assert!(
        figure("id-clashes", "/transmissions/mean", "")
            > 1.3 * figure("id-clashes", "/transmissions/mean", "--set traffic.hash_size=2")
    );
    assert!(
        figure("regions", "/transmissions/mean", "")
            < 0.8 * figure("regions", "/transmissions/mean", "--set traffic.local_percent=0")
    );
    assert!(
        figure("congested-town", "/delivery/mean", "")
            < figure("congested-town", "/delivery/mean", "--set traffic.people=5") - 0.05
    );
    assert!(
        figure("valley-chain", "/delivery/mean", "")
            < figure("valley-chain", "/delivery/mean", "--set repeater.height_m=12") - 0.1
    );
}

#[test]
fn a_grid_locator_is_the_middle_of_its_square() {
    // The ARRL's station, and the usual example for Munich.
    for (locator, lat, lon) in [("FN31pr", 41.729_167, -72.708_333), ("jn58", 48.5, 11.0)] {
        assert_eq!(locator.parse(), Ok(ridgehop::geo::LatLon { lat, lon }));
    }
    assert!("ZZ99".parse::<ridgehop::geo::LatLon>().is_err());
}

#[test]
fn a_route_is_followed_across_a_bridge() {
    let folder = Folder::new();
    let mut mesh = Mesh::new().chain("A R1").chain("R2 B");
    let [from, to] = ["R1", "R2"].map(|name| mesh.id(name).0);
    folder.write(
        "p.ron",
        mesh.plan.to_ron().replace("version: 2,", &format!("version: 2, bridges: [(from: {from}, to: {to})],")),
    );
    mesh.plan = ridgehop::plan::Plan::load(&folder.path("p.ron")).unwrap();
    let report = ask_why(mesh, 5);
    assert_eq!(report.routes[0].nodes.iter().map(|node| &*node.name).collect::<Vec<_>>(), ["A", "R1", "R2", "B"]);
    assert_eq!((report.has_way, report.confirmed.mean), ([true; 2], 1.0));
}
