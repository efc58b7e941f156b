//! Surveys of meshes whose links and settings are planted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ridgehop::device::{Message, Rights, Secret};
use ridgehop::measure::survey::{SurveyRequest, preview};
use ridgehop::plan::{Key, NodeKey, Plan, Section};
use ridgehop::progress::Progress;
use ridgehop::study::sheet::Report;

use super::{chat, flat, id, plan_of, surveyed, with};
use crate::support::radio::{FAST, FakeMesh, Faults, RADIO, Shared};
use crate::support::{Folder, assert_near};

const EUROPE: &str = "869.618,62.5,8,8";
const PLANTED: [&str; 14] = [
    "set tx 17",
    "set af 9",
    "set txdelay 1.1",
    "set direct.txdelay 0.35",
    "set rxdelay 2.7",
    "set flood.max 21",
    "set flood.max.advert 5",
    "set loop.detect moderate",
    "set multi.acks 1",
    "set path.hash.mode 2",
    "powersaving on",
    "region put #hills",
    "region default #valley",
    "region save",
];
const AS_A_PLAN_HAS_THEM: &str = "tx_power_dbm=17 duty_percent=10 tx_delay=1.1 direct_tx_delay=0.35 rx_delay=2.7 \
    flood_max=21 flood_max_advert=5 loop_detect=moderate multi_acks=true advert_hash_size=3 power_saving=true \
    regions=hills,valley default_region=valley board=rak4631 firmware=1.17 noise_floor_dbm=-108 frequency_mhz=869.618";

/// Three in a line, and fourteen more round the second, which fill two pages of its table.
fn planted() -> FakeMesh {
    let mut mesh = FakeMesh::chain(3, EUROPE);
    for number in 3..17 {
        mesh.add(&format!("R{}", number + 1), [36.518, -84.25 + 0.001 * number as f64], EUROPE);
        mesh.link(1, number, [9.5 - 1.25 * number as f64 / 2.5, 0.25 * number as f64 - 9.0]);
    }
    mesh.repeaters[1].configure(&PLANTED);
    mesh.repeaters[1].noise_dbm = -108;
    mesh
}

fn as_admin_of_r2(plan: &Plan) -> SurveyRequest {
    let password = Some(Secret::new("password".into()));
    SurveyRequest { nodes: vec![id(plan, "R2")], rights: Rights::Admin, password, ..SurveyRequest::default() }
}

/// The plan's readings, by the mesh's numbers.
fn readings(plan: &Plan) -> BTreeMap<(usize, usize), f64> {
    let number = |id| plan.index_of(id).unwrap();
    plan.observed_links.iter().map(|link| ((number(link.from), number(link.to)), link.snr_db.unwrap())).collect()
}

/// Of the planted settings, those that `plan` has as measured. Each of them must be right.
fn measured_settings(plan: &Plan) -> usize {
    let node = plan.find("R2").unwrap();
    let planted = AS_A_PLAN_HAS_THEM.split_whitespace().filter_map(|setting| setting.split_once('='));
    let is_measured = |(key, text): &(&str, &str)| {
        let key = NodeKey::parse(key).unwrap();
        let is_read = node.measured.iter().any(|measurement| measurement.settings.get(key).is_some());
        assert!(!is_read || plan.settings_of(node).get(key) == key.spec().parse(text).unwrap(), "{key:?}");
        plan.measured_at(node, key).is_some()
    };
    planted.filter(is_measured).count()
}

#[test]
fn planted_readings_and_settings_come_back_exactly() {
    let mesh = Shared::new(planted());
    let mut plan = plan_of(&mesh.lock());
    let surveyed = surveyed(&mut mesh.connect(), &flat(&plan), &as_admin_of_r2(&plan), &Progress::default());
    surveyed.enter(&mut plan);
    assert_eq!(surveyed.report.stopped_by(), None);
    assert_eq!(measured_settings(&plan), 17);
    let read = readings(&plan);
    let planted = &mesh.lock().snr_db;
    assert!(read.iter().all(|(ends, snr_db)| planted[ends] == *snr_db), "{read:?}");
    // Its whole table, and twelve traces for the other direction.
    assert_eq!(read.keys().filter(|(_, to)| *to == 1).count(), 16);
    assert_eq!(read.keys().filter(|(from, _)| *from == 1).count(), 12);
    assert!(plan.observed_links.iter().all(|link| link.measured.is_some()));
    assert_eq!(Plan::from_ron(&plan.to_ron(), "plan.ron".as_ref()).unwrap(), plan);
}

#[test]
fn lost_late_repeated_and_split_frames_never_give_a_wrong_value() {
    let mut settings = 0;
    let mut links = 0;
    for seed in 0..10 {
        let mesh = Shared::new(planted());
        let mut plan = plan_of(&mesh.lock());
        let faults = Faults { seed, loss: 0.04, repeats: 0.1, air_loss: 0.05, max_delay_ms: 400 };
        let mut radio = mesh.connect_with(faults, Box::new(|message| panic!("{message:?} is no chat")));
        let surveyed = surveyed(&mut radio, &flat(&plan), &as_admin_of_r2(&plan), &Progress::default());
        surveyed.enter_readings(&mut plan);
        let is_table_whole = readings(&plan).keys().filter(|(_, to)| *to == 1).count() == 16;
        assert!(is_table_whole || surveyed.report.sheet().cautions == ["Not fully read: R2."], "{seed}");
        assert!(readings(&plan).iter().all(|(ends, snr_db)| mesh.lock().snr_db[ends] == *snr_db));
        settings += measured_settings(&plan);
        links += plan.observed_links.len();
    }
    assert!(settings >= 160 && links >= 240, "{settings} of 170 settings and {links} of 280 links");
}

#[test]
fn a_guest_takes_no_message_off_the_radio_and_an_admin_hands_every_one_over() {
    let mesh = Shared::new(planted());
    mesh.lock().queue.extend(["meet at noon", "ab|not a reply"].map(chat));
    let mut plan = plan_of(&mesh.lock());
    let handed = Arc::new(Mutex::new(Vec::new()));
    let mailbox = Arc::clone(&handed);
    let keep = move |message: Message| mailbox.lock().unwrap().push(message.text.reveal().to_owned());
    let mut radio = mesh.connect_with(Faults::default(), Box::new(keep));
    let guest = SurveyRequest { nodes: vec![id(&plan, "R2")], ..SurveyRequest::default() };
    surveyed(&mut radio, &flat(&plan), &guest, &Progress::default()).enter(&mut plan);
    assert_eq!(mesh.lock().queue.len(), 2);
    // Its firmware, its noise floor and its regions.
    assert_eq!(measured_settings(&plan), 3);

    let as_admin = surveyed(&mut radio, &flat(&plan), &as_admin_of_r2(&plan), &Progress::default());
    assert_eq!(*handed.lock().unwrap(), ["meet at noon", "ab|not a reply"]);
    assert!(!serde_json::to_string(&as_admin.report).unwrap().contains("noon"));
}

#[test]
fn a_password_goes_only_where_it_is_needed_and_named() {
    let mesh = Shared::new(planted());
    let plan = plan_of(&mesh.lock());
    let times_sent = || mesh.lock().requests.iter().filter(|request| request.ends_with(b"password")).count();
    for _ in 0..2 {
        surveyed(&mut mesh.connect(), &flat(&plan), &as_admin_of_r2(&plan), &Progress::default());
        assert_eq!(times_sent(), 1);
    }
    let anywhere = SurveyRequest { nodes: Vec::new(), ..as_admin_of_r2(&plan) };
    assert!(preview(&mut mesh.connect(), &flat(&plan), &anywhere).is_err());
}

#[test]
fn the_preview_transmits_nothing_and_the_survey_keeps_to_it_and_to_the_duty_limit() {
    // One per cent of the time is all that this band allows.
    let mesh = Shared::new(FakeMesh::chain(4, "868.3,62.5,8,8"));
    let network = flat(&plan_of(&mesh.lock()));
    let request = SurveyRequest::default();
    let mut radio = mesh.connect();
    let preview = preview(&mut radio, &network, &request).unwrap();
    assert_eq!((mesh.lock().transmitted_ms.len(), preview.floods), (0, 8));
    let spent = surveyed(&mut radio, &network, &request, &Progress::default()).report.spent.unwrap();
    assert!(spent.airtime_s <= preview.airtime_s && spent.airtime_s > preview.airtime_s / 3.0);
    let times = mesh.lock().transmitted_ms.clone();
    assert_eq!((times.len(), spent.floods), (spent.requests, 4));
    // The shortest frame, of 8 bytes, lasts 279 ms.
    assert!(times.array_windows().all(|[earlier, later]| later - earlier >= 27_900), "{times:?}");
}

#[test]
fn a_survey_goes_on_after_a_spent_budget_or_a_cancellation_without_asking_twice() {
    let whole = Shared::new(FakeMesh::chain(4, EUROPE));
    let plan = plan_of(&whole.lock());
    let mut expected = plan.clone();
    surveyed(&mut whole.connect(), &flat(&plan), &SurveyRequest::default(), &Progress::default()).enter(&mut expected);

    let folder = Folder::new();
    let mesh = Shared::new(FakeMesh::chain(4, EUROPE));
    let request = SurveyRequest { notebook_file: Some(folder.path("survey.json")), ..SurveyRequest::default() };
    let short = SurveyRequest { budget: Duration::from_secs(5), ..request.clone() };
    let first = surveyed(&mut mesh.connect(), &flat(&plan), &short, &Progress::default());
    assert!(first.report.stopped_by().is_some() && first.report.spent.unwrap().airtime_s <= 5.0);
    first.discard_notes();

    let progress = Progress::default();
    let cancel = progress.clone();
    let mut radio = mesh.connect_watched(&progress, move |mesh| {
        if mesh.transmitted_ms.len() >= 12 {
            cancel.cancel();
        }
    });
    let second = surveyed(&mut radio, &flat(&plan), &request, &progress);
    assert_eq!(second.report.stopped_by(), Some(ridgehop::error::Error::Cancelled));

    let mut resumed = plan.clone();
    let third = surveyed(&mut mesh.connect(), &flat(&plan), &request, &Progress::default());
    third.enter(&mut resumed);
    third.discard_notes();
    assert_eq!(readings(&resumed), readings(&expected));
    assert!(!folder.path("survey.json").exists());
    // Each stop costs a login, and at most the request that was under way.
    assert!(mesh.lock().transmitted_ms.len() <= whole.lock().transmitted_ms.len() + 3);
}

#[test]
fn the_repeater_that_most_floods_cross_is_asked_first() {
    let mesh = Shared::new(FakeMesh::chain(7, FAST));
    let request = SurveyRequest { count: 1, ..SurveyRequest::default() };
    let network = flat(&plan_of(&mesh.lock()));
    let preview = preview(&mut mesh.connect(), &network, &request).unwrap();
    assert_eq!(preview.repeaters[0].node.name, "R4");
}

#[test]
fn a_stale_route_a_missing_contact_and_a_locked_repeater_do_not_stop_the_others() {
    let mut mesh = FakeMesh::chain(4, FAST);
    mesh.contacts.insert(1, Some(vec![3]));
    mesh.contacts.remove(&2);
    mesh.repeaters[3].guest_password = "members".into();
    let plan = plan_of(&mesh);
    let mesh = Shared::new(mesh);
    let request =
        SurveyRequest { nodes: plan.nodes().iter().map(|node| node.id).collect(), ..SurveyRequest::default() };
    let report = surveyed(&mut mesh.connect(), &flat(&plan), &request, &Progress::default()).report;
    assert!(report.sheet().headline.starts_with("3 of 4 repeaters answered"), "{}", report.sheet().headline);

    mesh.lock().contacts.remove(&2);
    mesh.lock().contacts.remove(&3);
    mesh.lock().max_contacts = 2;
    surveyed(&mut mesh.connect(), &flat(&plan), &request, &Progress::default());
    assert_eq!(mesh.lock().contacts.len(), 2);
}

#[test]
fn old_firmware_is_not_asked_for_settings_that_it_would_mistake_for_others() {
    let mut mesh = planted();
    mesh.repeaters[1].version = "v1.13.0".into();
    mesh.repeaters[1].stored.settings.remove("flood.max.advert");
    let mut plan = plan_of(&mesh);
    surveyed(&mut Shared::new(mesh).connect(), &flat(&plan), &as_admin_of_r2(&plan), &Progress::default())
        .enter(&mut plan);
    let node = plan.find("R2").unwrap();
    assert!(
        plan.measured_at(node, NodeKey::FloodMax).is_some()
            && plan.measured_at(node, NodeKey::FloodMaxAdvert).is_none()
    );
}

#[test]
fn a_console_is_read_with_nothing_on_air_and_differences_name_the_plan_and_the_profile() {
    let mesh = Shared::new(planted());
    let mut plan = with(&plan_of(&mesh.lock()), "R2", "tx_delay=0.8");
    let profile = with(&plan, "R1", "tx_delay=1 flood_max=21").find("R1").unwrap().settings.clone();
    plan.profiles.insert("group".into(), profile);
    plan.change_node(id(&plan, "R2"), |node| node.profile = Some("group".into()));
    let surveyed =
        surveyed(&mut mesh.connect_console(1), &flat(&plan), &SurveyRequest::default(), &Progress::default());
    let differences = |setting| {
        let rows = surveyed.report.differences.iter().filter(|row| row.setting == setting);
        rows.map(|row| format!("{} for {} {:?}", row.measured, row.expected, row.origin)).collect::<Vec<_>>()
    };
    assert_eq!(differences("Flood delay"), ["1.1 for 0.8 Node", "1.1 for 1 Profile"]);
    assert_eq!(differences("Hop limit"), [""; 0]);
    surveyed.enter(&mut plan);
    assert_eq!((measured_settings(&plan), plan.observed_links.len(), mesh.lock().requests.len()), (17, 8, 0));
    // What only repeats the profile goes on following it.
    assert_eq!(plan.find("R2").unwrap().settings.get(NodeKey::FloodMax), None);
    let status = surveyed.report.repeaters[0].visit.status.clone().unwrap();
    assert_near(f64::from(status.transmit_s) / f64::from(status.uptime_s), 0.0125, 1e-9);
}

#[test]
fn a_repeater_that_refuses_guests_keeps_its_route_and_is_not_chosen_again() {
    let mut mesh = FakeMesh::chain(5, FAST);
    mesh.repeaters[2].guest_password = "members".into();
    mesh.contacts.insert(2, Some(vec![0, 1]));
    let mut plan = plan_of(&mesh);
    let mesh = Shared::new(mesh);
    let folder = Folder::new();
    let notebook_file = Some(folder.path("survey.json"));
    let request = SurveyRequest { count: 3, notebook_file, ..SurveyRequest::default() };
    let first = surveyed(&mut mesh.connect(), &flat(&plan), &request, &Progress::default());
    assert_eq!(first.report.sheet().cautions, ["Not fully read: R3."]);
    assert_eq!(mesh.lock().contacts[&2], Some(vec![0, 1]));
    first.enter(&mut plan);
    first.discard_notes();
    let next = preview(&mut mesh.connect(), &flat(&plan), &SurveyRequest { count: 2, ..request }).unwrap();
    let names = BTreeSet::from_iter(next.repeaters.iter().map(|visit| &*visit.node.name));
    assert_eq!(names, ["R1", "R5"].into());
}

#[test]
fn loops_read_the_links_of_repeaters_that_are_not_asked_and_go_round_one_that_is_only_predicted() {
    let mut mesh = FakeMesh::chain(4, FAST);
    mesh.add("Deaf", [36.518, -84.251], FAST);
    let mut plan = plan_of(&mesh);
    let mesh = Shared::new(mesh);
    let request = SurveyRequest { count: 1, ..SurveyRequest::default() };
    surveyed(&mut mesh.connect(), &flat(&plan), &request, &Progress::default()).enter_readings(&mut plan);
    let mut mesh = mesh.lock();
    mesh.snr_db.retain(|&(from, to), _| from != RADIO && to != RADIO);
    assert_eq!(readings(&plan), mesh.snr_db);
    let count = |code| mesh.requests.iter().filter(|request| request[0] == code).count();
    assert!(count(26) == 1 && count(36) <= 12, "{} logins and {} traces", count(26), count(36));
}
