//! Counting what is heard, the history, and before against after.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use ridgehop::device::ObserverPacket;
use ridgehop::measure::listen::{History, Hour, HourNumber, Hours, Listening, Monitor, ObserverCounts, Source, listen};
use ridgehop::meshcore::wire::WireFrame;
use ridgehop::progress::Progress;
use ridgehop::study::sheet::Report;

use super::{flood, plan_of};
use crate::support::radio::{FAST, FakeMesh, Faults, Shared};
use crate::support::{Folder, assert_near};

const TUESDAY_NOON: &str = "2027-01-05T12:10:00Z";

fn heard(observer: &[u8], frame: &[u8]) -> ObserverPacket {
    ObserverPacket {
        observer: hex::encode(observer).try_into().unwrap(),
        snr_db: Some(-4.5),
        frame: WireFrame::parse(frame).unwrap(),
    }
}

fn after(minutes: u32) -> Timestamp {
    TUESDAY_NOON.parse::<Timestamp>().unwrap() + SignedDuration::from_mins(minutes.into())
}

#[test]
fn copies_count_once_as_a_flood_and_show_the_links_and_the_load() {
    let mesh = FakeMesh::chain(3, "869.618,62.5,8,8");
    let [first, second, third] = [0, 1, 2].map(|number| mesh.repeaters[number].key);
    let plan = plan_of(&mesh);
    let mut monitor = Monitor::new(Arc::new(plan.clone()));
    for minute in 0..60 {
        monitor.note_listening(60.0, after(minute));
        monitor.hear(heard(&second, &flood(minute, &[])), after(minute));
        monitor.hear(heard(&third, &flood(minute, &[&first, &second])), after(minute));
    }
    let report = monitor.report(after(59));
    assert_eq!((report.packets, report.floods_per_hour), (60, Some(60.0)));
    let links: Vec<_> =
        report.links.iter().map(|link| (&*link.from.name, &*link.to.name, link.copies, link.snr_db)).collect();
    assert_eq!(links, [("R1", "R2", 60, None), ("R2", "R3", 60, Some(-4.5))]);
    // A frame of 37 bytes lasts 508.928 ms, and there was one a minute.
    assert_near(report.observers[0].busy_share.unwrap(), 0.508_928 / 60.0, 1e-9);
    assert_eq!(report.sheet().lines[2].segments.len(), 2);
    assert_eq!(monitor.report(after(60)).sheet().lines[2].segments.len(), 0);

    let (entered, _) = monitor.entered_in(&plan).unwrap();
    assert_eq!((entered.observed_links.len(), entered.nodes().len()), (2, 3));
    assert_near(entered.traffic.channel_per_hour * f64::from(entered.traffic.people.unwrap()), 61.0, 0.5);
}

#[test]
fn a_repeater_is_quiet_only_once_floods_go_on_without_it() {
    let mesh = FakeMesh::chain(3, FAST);
    let [first, second, third] = [0, 1, 2].map(|number| mesh.repeaters[number].key);
    let plan = Arc::new(plan_of(&mesh));
    let quiet = |monitor: &Monitor, minute| {
        Vec::from_iter(monitor.report(after(minute)).quiet.into_iter().map(|each| each.node.name))
    };
    let mut monitor = Monitor::new(Arc::clone(&plan));
    for minute in 0..40 {
        monitor.hear(heard(&third, &flood(minute, &[&first, &second])), after(minute));
    }
    assert_eq!(quiet(&monitor, 600), [""; 0]);

    // The next day, with what is usual taken from the history.
    let mut later = Monitor::new(plan);
    later.recall(&monitor.unsaved);
    for minute in 1440..1465 {
        assert_eq!(quiet(&later, minute).is_empty(), minute < 1460, "{minute}");
        later.hear(heard(&third, &flood(minute, &[&second])), after(minute));
    }
    assert_eq!(quiet(&later, 1465), ["R1"]);
}

/// Two observers, which each hear so many of the floods, at half a second a copy.
pub fn hour(floods: u64, heard_floods: u64) -> Hour {
    let counts =
        ObserverCounts { floods: heard_floods, flood_copies: 2 * heard_floods, airtime_s: heard_floods as f64 };
    let observers = ["aa", "bb"].map(|name| (name.to_owned(), counts)).into();
    Hour { listened_s: 3600.0, packets: floods, floods, observers, ..Hour::default() }
}

#[test]
fn a_planted_change_is_measured_and_a_daily_rhythm_or_a_new_observer_is_no_change() {
    let folder = Folder::new();
    let history = History::at(folder.path("history.redb"));
    let changed = HourNumber::of(after(0));
    let record = |source, gain: i64| {
        let one = |since: i64| {
            // Days are twice as busy as nights, and the share that is heard wanders by two points from day to day.
            let floods = if since.rem_euclid(24) < 12 { 200 } else { 100 };
            let percent = 70 + (since.div_euclid(24) * 7).rem_euclid(5) - 2 + if since > 0 { gain } else { 0 };
            let mut hour = hour(floods, floods * percent as u64 / 100);
            hour.observers.extend((since > 0).then(|| ("new".into(), ObserverCounts::default())));
            (changed.plus(since), hour)
        };
        history.add(source, &(-7 * 24..5 * 24 + 6).map(one).collect()).unwrap();
    };
    record("changed", 10);
    record("steady", 0);
    let measured = history.before_and_after(Some("changed"), after(0), 7, None).unwrap();
    assert_eq!((measured.days, measured.paired_hours), (6, 125));
    assert_near(measured.figures[0].before, 70.0, 1.0);
    assert_near(measured.figures[0].change.mean, 10.0, 1.0);
    assert!(measured.sheet().headline.contains("the share of floods that an observer hears went from"));
    let steady = history.before_and_after(Some("steady"), after(0), 7, None).unwrap();
    assert!(steady.sheet().headline.starts_with("No measurable difference"), "{}", steady.sheet().headline);
    assert!(
        history.before_and_after(Some("steady"), after(0), 1, None).unwrap().sheet().headline.contains("too little")
    );
    assert!(history.before_and_after(None, after(1_000_000), 7, None).is_err());
}

#[test]
fn the_history_adds_up_and_forgets_its_oldest_hours() {
    let folder = Folder::new();
    let mut history = History::at(folder.path("history.redb"));
    let all = [HourNumber(0), HourNumber(10_000)];
    let span = |first, last| Hours::from_iter((first..=last).map(|number| (HourNumber(number), hour(10, 5))));
    history.add("radio", &span(1, 100)).unwrap();
    history.add("radio", &span(100, 100)).unwrap();
    assert_eq!(history.hours("radio", all).unwrap()[&HourNumber(100)].observers["aa"].floods, 10);
    // Ninety days are 2,160 hours.
    history.add("broker", &span(2210, 2210)).unwrap();
    assert_eq!(history.hours("radio", all).unwrap().keys().next(), Some(&HourNumber(51)));
    history.max_stored_bytes = 2000;
    history.add("broker", &span(2211, 2211)).unwrap();
    let kept: usize = history.sources(all).unwrap().values().sum();
    assert!((5..15).contains(&kept) && history.hours("broker", all).unwrap().len() == 2, "{kept}");
    assert!(History::at(folder.write("other.redb", "not a database")).sources(all).is_err());
}

#[test]
fn listening_survives_an_unplug_and_keeps_no_payload() {
    let mesh = Shared::new(FakeMesh::chain(2, FAST));
    let relay = mesh.lock().repeaters[0].key;
    let served = mesh.on_loopback(Faults::default());
    let folder = Folder::new();
    let history = History::at(folder.path("history.redb"));
    let progress = Progress::default();
    let connections = std::cell::Cell::new(0);
    let say = |step: String| {
        if step.starts_with("Listening") {
            connections.set(connections.get() + 1);
            mesh.lock().pushes.push([&[0x88, 22, 0x9d][..], &flood(connections.get(), &[&relay])].concat());
        }
    };
    let outage = std::cell::RefCell::new(Vec::new());
    let on_update = |monitor: &Monitor| match monitor.report(Timestamp::now()).packets {
        _ if monitor.report(Timestamp::now()).outage.is_some() => {
            outage.replace(monitor.report(Timestamp::now()).sheet().cautions);
        }
        1 if connections.get() == 1 => served.unplug(),
        2 => progress.cancel(),
        _ => {}
    };
    let duration = Some(std::time::Duration::from_secs(120));
    let listening =
        Listening { duration, history: Some(&history), progress: &progress, say: &say, on_update: &on_update };
    let mut monitor = Monitor::new(Arc::new(plan_of(&mesh.lock())));
    listen(&Source::parse(&served.address, None, None, true).unwrap(), &mut monitor, &listening).unwrap();
    assert!(outage.borrow()[0].contains("unplugged") && monitor.report(Timestamp::now()).outage.is_none());
    let now = HourNumber::of(Timestamp::now());
    let hours = history.hours("radio 727272", [now.plus(-1), now]).unwrap();
    assert_eq!(hours.values().map(|hour| hour.floods).sum::<u64>(), 2);
    assert!(!std::fs::read(&history.file).unwrap().windows(9).any(|bytes| bytes == b"hush-hush"));
    assert!(mesh.lock().requests.iter().all(|request| [22, 1].contains(&request[0])));
}

#[test]
fn a_brokers_rows_for_transmissions_are_dropped_and_its_numbers_may_be_text() {
    let parse = |direction, snr| {
        let raw = hex::encode(flood(1, &[]));
        let message =
            format!(r#"{{"origin_id":"AABBCC","direction":"{direction}","SNR":{snr},"raw":"{raw}","len":"x"}}"#);
        ObserverPacket::parse(message.as_bytes()).map(|packet| packet.snr_db)
    };
    assert_eq!([parse("rx", "\"-7\""), parse("rx", "2.5")], [Some(Some(-7.0)), Some(Some(2.5))]);
    assert_eq!([parse("rx", "\"Unknown\""), parse("rx", "\"NaN\""), parse("tx", "1")], [Some(None), Some(None), None]);
}
