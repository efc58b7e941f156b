//! How much a survey of ten repeaters tells of a mesh, and how much memory listening takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use ridgehop::geo::{Area, LatLon};
use ridgehop::keyed::Key;
use ridgehop::measure::survey::SurveyRequest;
use ridgehop::network::Network;
use ridgehop::plan::{ListedMessage, Node, NodeKey, Plan, Value};
use ridgehop::progress::Progress;
use ridgehop::sim::{DisabledMechanisms, Outcome, Scenario, Trace, simulator};
use ridgehop::terrain::Terrain;
use ridgehop::units::Db;

use crate::radio::{plan_of, surveyed};
use crate::support::radio::{FakeMesh, RADIO, Shared};
use crate::support::{context, example, example_terrain, network};

const US: &str = "910.525,62.5,7,5";
const FLOOR_DB: f64 = -7.5;
/// No radio reports more, and a stronger link works no better.
const CEILING_DB: f64 = 12.0;
const FADING_DB: f64 = 2.0;
const REPEATERS: usize = 50;

/// Each on the highest of a few random spots of the example's terrain.
fn sited(key: Key, terrain: &Terrain) -> FakeMesh {
    let area = Area::around(example("cumberland-ridges").positions()).unwrap();
    let mut mesh = FakeMesh::new(US);
    for number in 0..REPEATERS {
        let spot = |attempt: u64| {
            let draw = |part| key.with(number as u64).with(attempt).with(part).uniform();
            LatLon {
                lat: area.south + (area.north - area.south) * draw(0),
                lon: area.west + (area.east - area.west) * draw(1),
            }
        };
        let height = |spot: &LatLon| terrain.height_at(*spot).unwrap().0;
        let best = (0..3).map(spot).max_by(|a, b| height(a).total_cmp(&height(b))).unwrap();
        mesh.add(&format!("R{number}"), [best.lat, best.lon], US);
    }
    mesh
}

/// With masts of 5 to 20 m, noise up to 15 dB over thermal, and errors of the sizes that the model gives itself.
fn hidden_truth(plan: &Plan, key: Key, seed: u64) -> Plan {
    let mut truth = plan.clone();
    for node in plan.nodes() {
        let draw = |part| key.with(node.id.0.into()).with(part);
        let planted = [
            (NodeKey::Height, 5.0 * 4_f64.powf(draw(0).uniform())),
            (NodeKey::NoiseFloor, -120.0 + (15.0 * draw(1).uniform()).round()),
            (NodeKey::SiteLoss, 2.0 * draw(2).standard_normal() + 2.0 * key.standard_normal()),
        ];
        for (setting, value) in planted {
            truth.change_node(node.id, |node| node.settings.set(setting, Value::Number(value)).unwrap());
        }
    }
    for (setting, value) in
        [("links.shadowing_db", "6.5"), ("links.shadowing_seed", &seed.to_string()), ("links.plausible_meshes", "off")]
    {
        truth.set(setting, value).unwrap();
    }
    truth
}

/// How often each link brings a flood to a repeater first, when every repeater starts one.
fn traffic(truth: &Plan, terrain: &Terrain) -> BTreeMap<[usize; 2], f64> {
    let mut plan = truth.clone();
    for (setting, value) in [
        ("traffic.channel_per_hour", "0"),
        ("traffic.direct_per_hour", "0"),
        ("traffic.adverts", "off"),
        ("duration_s", "1600"),
    ] {
        plan.set(setting, value).unwrap();
    }
    let message = |(number, node): (u32, &Arc<Node>)| ListedMessage {
        at_ms: 30_000 * number,
        from: node.id,
        payload_bytes: Some(35),
        ..Default::default()
    };
    plan.messages = Arc::new((0..).zip(truth.nodes()).map(message).collect());
    let progress = Progress::default();
    let scenario = Scenario::new(&network(&plan, terrain), DisabledMechanisms::default(), &progress).unwrap();
    let mut simulator = simulator(&scenario, Trace::default(), &progress);
    simulator.run(Key::for_trial(1, 0)).unwrap();
    let trace = simulator.recorder();
    let mut carried = BTreeMap::new();
    for traced in trace.receptions.iter().filter(|traced| traced.outcome == Outcome::Relayed) {
        let sender = trace.air.frames[traced.reception.frame as usize].0.sender;
        *carried.entry([sender.index(), traced.reception.listener.index()]).or_default() += 1.0;
    }
    carried
}

/// A link that carries traffic, with the plan's error before and after a survey of ten.
struct LinkError {
    weight: f64,
    is_at_a_surveyed_repeater: bool,
    is_read: bool,
    errors_db: [f64; 2],
}

fn errors(seed: u64, terrain: &Terrain) -> Vec<LinkError> {
    let key = Key::for_trial(seed, 0);
    let progress = Progress::default();
    let every_pair =
        |plan: &Plan| Network::to_depth(None, Arc::new(plan.clone()), terrain, Db(100.0), &progress).unwrap();
    let mut mesh = sited(key.with(1), terrain);
    let mut plan = plan_of(&mesh);
    plan.links = Plan::default().links;
    let truth = hidden_truth(&plan, key.with(2), seed);
    let real = every_pair(&truth);
    for signal in real.signals() {
        let ends = (signal.from.index(), signal.to.index());
        let reading = f64::from(signal.snr_db)
            + FADING_DB * key.with(3).with(ends.0 as u64).with(ends.1 as u64).standard_normal();
        mesh.snr_db.extend((reading > FLOOR_DB).then_some((ends, reading.min(CEILING_DB))));
    }
    for (repeater, node) in mesh.repeaters.iter_mut().zip(&real.nodes) {
        repeater.noise_dbm = node.settings.noise().0 as i16;
    }
    // The operator lives beside a repeater that is of middling use.
    let mut by_degree: Vec<_> = (0..REPEATERS).collect();
    by_degree.sort_by_key(|&number| mesh.snr_db.keys().filter(|(_, to)| *to == number).count());
    mesh.link(RADIO, by_degree[REPEATERS / 2], [8.0, 8.0]);

    let before = every_pair(&plan);
    let predicted = network(&plan, terrain);
    let mesh = Shared::new(mesh);
    let mut survey = surveyed(&mut mesh.connect(), &predicted, &SurveyRequest::default(), &progress);
    survey.calibrate(&predicted, &context(1, &progress), &drop);
    survey.enter(&mut plan);
    let carried = traffic(&truth, terrain);
    let after = every_pair(&plan);
    let answered = survey.report.repeaters.iter().filter(|repeater| repeater.visit.at.is_some());
    let surveyed: Vec<_> = answered.map(|repeater| plan.index_of(repeater.node.id).unwrap()).collect();
    let snr =
        |network: &Network, [from, to]: [usize; 2]| f64::from(network.signal(from, to).unwrap().snr_db).min(CEILING_DB);
    let read: Vec<_> =
        plan.observed_links.iter().map(|link| [link.from, link.to].map(|id| plan.index_of(id).unwrap())).collect();
    let link = |(ends, weight): ([usize; 2], f64)| LinkError {
        weight,
        is_at_a_surveyed_repeater: ends.iter().any(|end| surveyed.contains(end)),
        is_read: read.contains(&ends),
        errors_db: [&before, &after].map(|believed| snr(believed, ends) - snr(&real, ends)),
    };
    let airtime_s = survey.report.spent.unwrap().airtime_s;
    let mesh = mesh.lock();
    let traces = || mesh.requests.iter().filter(|request| request[0] == 36);
    let stops: usize = traces().map(|request| (request.len() - 10) >> request[9]).sum();
    println!(
        "mesh {seed}: {} readings in {airtime_s:.0} s of airtime, with {} traces of {stops} stops in all",
        survey.report.links.len(),
        traces().count()
    );
    carried.into_iter().map(link).collect()
}

/// It does not halve the error: each path has an error of its own, and the airtime reads only some. The bounds
/// only guard the figures in the manual.
#[test]
#[ignore = "takes a release build"]
fn a_survey_of_ten_repeaters_in_fifty_lessens_the_error_of_the_links_that_carry_traffic() {
    let terrain = example_terrain();
    let links: Vec<_> = (1..=3).flat_map(|seed| errors(seed, &terrain)).collect();
    let total: f64 = links.iter().map(|link| link.weight).sum();
    let rms = |name: &str, is_counted: fn(&&LinkError) -> bool| {
        let counted = || links.iter().filter(is_counted);
        let weight: f64 = counted().map(|link| link.weight).sum();
        let squares = |side: usize| counted().map(|link| link.weight * link.errors_db[side].powi(2)).sum::<f64>();
        let [before, after] = [0, 1].map(|side| (squares(side) / weight).sqrt());
        println!("{name}: {before:.2} to {after:.2} dB, for {:.0}% of the traffic", 100.0 * weight / total);
        after / before
    };
    let all = rms("all links", |_| true);
    let near = rms("at a surveyed repeater", |link| link.is_at_a_surveyed_repeater);
    let far = rms("elsewhere", |link| !link.is_at_a_surveyed_repeater);
    rms("read", |link| link.is_read);
    rms("not read", |link| !link.is_read);
    assert!(all < 0.8 && near < 0.6 && far < 1.0);
}

/// The test runs itself again as a process of its own, so that no other test's memory counts.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "takes a release build"]
fn an_hour_of_500_packets_a_second_runs_in_flat_memory() {
    use jiff::{SignedDuration, Timestamp};
    use ridgehop::device::ObserverPacket;
    use ridgehop::measure::listen::{History, Monitor};

    if std::env::var_os("RIDGEHOP_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        alone.env("RIDGEHOP_ALONE", "1").args(["--ignored", "--nocapture", "runs_in_flat_memory"]);
        return assert!(alone.status().unwrap().success());
    }
    let resident_kib = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap()
    };
    let mesh = FakeMesh::chain(REPEATERS, US);
    let folder = crate::support::Folder::new();
    let history = History::at(folder.path("history.redb"));
    let mut monitor = Monitor::new(Arc::new(plan_of(&mesh)));
    let keys: Vec<_> = mesh.repeaters.iter().map(|repeater| hex::encode(repeater.key)).collect();
    let start: Timestamp = "2027-01-05T12:30:00Z".parse().unwrap();
    let mut resident = Vec::new();
    for minute in 0..60 {
        let now = start + SignedDuration::from_mins(minute.into());
        for number in 30_000 * minute..30_000 * (minute + 1) {
            // Ten copies of each flood, by ways of up to five relays.
            let pick = |part| Key::for_trial(1, 0).with(u64::from(number)).with(part).below(REPEATERS as u64) as usize;
            let relays: Vec<&[u8]> = (0..u64::from(number % 6)).map(|hop| &mesh.repeaters[pick(hop)].key[..]).collect();
            let raw = hex::encode(crate::radio::flood(number / 10, &relays));
            let message = format!(r#"{{"origin_id":"{}","direction":"rx","SNR":"3","raw":"{raw}"}}"#, keys[pick(9)]);
            monitor.hear(ObserverPacket::parse(message.as_bytes()).unwrap(), now);
        }
        monitor.note_listening(60.0, now);
        history.add("broker", &std::mem::take(&mut monitor.unsaved)).unwrap();
        assert_eq!(monitor.report(now).packets, 3000 * u64::from(minute + 1));
        resident.push(resident_kib());
    }
    println!("resident after 10, 30 and 60 minutes: {}, {} and {} KiB", resident[9], resident[29], resident[59]);
    assert!(resident[59] <= resident[9] + 1024 && resident[59] < 100 * 1024);
}
