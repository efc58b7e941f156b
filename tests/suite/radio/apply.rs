//! Changing fake repeaters, refusing what could strand them, and undoing.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ridgehop::device::Radio;
use ridgehop::measure::apply::{ChangeSet, Journal, JournalReport, undo};
use ridgehop::meshcore::Role;
use ridgehop::plan::{Node, Plan};
use ridgehop::progress::Progress;
use ridgehop::study::sheet::Report;

use super::{flat, id, plan_of, with};
use crate::support::Folder;
use crate::support::radio::{FAST, FakeMesh, Faults, RADIO, Shared, tuning_of};

/// R1, R2 and R3 in a line, with R4 beside R1 and in earshot too. The companion is an admin of all.
fn administered() -> Shared {
    let mut mesh = FakeMesh::chain(3, FAST);
    mesh.add("R4", [36.482, -84.25], FAST);
    mesh.link(RADIO, 3, [4.0, 4.0]);
    mesh.link(0, 3, [4.0, 4.0]);
    mesh.repeaters[2].configure(&["region put #valleyside", "region default #old", "region denyf #old", "region save"]);
    for repeater in &mut mesh.repeaters {
        repeater.listed = Some(true);
    }
    Shared::new(mesh)
}

fn read(radio: &mut Radio, baseline: &Plan, plan: &Plan) -> ChangeSet {
    let mut changes = ChangeSet::between(baseline, plan, &[], matches!(radio, Radio::Companion(_))).unwrap();
    changes.read(radio, &flat(baseline), None, &Progress::default(), &drop).unwrap();
    changes
}

fn apply(radio: &mut Radio, baseline: &Plan, plan: &Plan, folder: &Folder) -> JournalReport {
    let changes = read(radio, baseline, plan);
    assert_eq!(changes.refused().map(|repeater| repeater.refusal.clone()).collect::<Vec<_>>(), []);
    changes.send(radio, &folder.path(""), &Progress::default(), &drop).unwrap()
}

fn undo_latest(radio: &mut Radio, folder: &Folder) -> Option<JournalReport> {
    Some(undo(radio, Journal::latest(&folder.path("")).unwrap()?, &Progress::default(), &drop))
}

/// Delays, a duty limit, regions with a new default, and a new channel.
fn proposal(baseline: &Plan) -> Plan {
    let plan = with(baseline, "R1", "tx_delay=1.2 duty_percent=10");
    let plan = with(&plan, "R2", "loop_detect=strict power_saving=on");
    let plan = with(&plan, "R3", "rx_delay=3 regions=valley default_region=valley relay_unscoped=off");
    with(&plan, "R4", "advert_minutes=120 frequency_mhz=915.5")
}

#[test]
fn the_farthest_is_changed_first_with_the_lines_that_were_shown_and_undo_restores_all() {
    let mesh = administered();
    let before = mesh.lock().stored();
    let baseline = plan_of(&mesh.lock());
    let changes = read(&mut mesh.connect(), &baseline, &proposal(&baseline));
    assert_eq!(mesh.lock().stored(), before);
    assert_eq!(changes.ready().map(|repeater| &*repeater.node.name).collect::<Vec<_>>(), ["R3", "R2", "R1", "R4"]);

    let folder = Folder::new();
    let report = changes.send(&mut mesh.connect(), &folder.path(""), &Progress::default(), &drop).unwrap();
    assert_eq!(report.stopped_by(), None);
    let after = mesh.lock().clone();
    let is_reading =
        |line: &&String| line.contains("get ") || ["ver", "powersaving", "region default"].contains(&line.as_str());
    let sent =
        [2, 1, 0, 3].iter().flat_map(|&number| after.repeaters[number].lines.iter().filter(|line| !is_reading(line)));
    let shown = changes.sheet().tables[0].rows.iter().map(|row| row.cells[3].clone()).collect::<Vec<_>>();
    assert_eq!(sent.cloned().collect::<Vec<_>>().join("\n"), shown.join("\n"));
    let [first, second, third, fourth] = &after.repeaters[..] else { unreachable!() };
    assert_eq!(
        [first.setting("txdelay"), first.setting("af"), second.setting("loop.detect")],
        ["1.2", "9.0", "strict"]
    );
    assert_eq!(
        (third.allowed_regions(), third.stored.default_region.as_deref()),
        ("valleyside,valley".into(), Some("#valley"))
    );
    assert_eq!(third.stored.saved_regions, third.stored.regions);
    // Long after the trial, it is still on the new channel, and the companion on its own.
    assert_eq!((fourth.tuning(u64::MAX), after.tuning), (tuning_of("915.5,500,5,5"), tuning_of(FAST)));

    assert_eq!(undo_latest(&mut mesh.connect(), &folder).unwrap().stopped_by(), None);
    assert_eq!(mesh.lock().stored(), before);
    assert!(undo_latest(&mut mesh.connect(), &folder).is_none());
}

/// The journal on disk and the mesh, as a kill would leave them.
type Moments = Arc<Mutex<Vec<(String, FakeMesh)>>>;

/// A radio that notes every distinct moment, before and after each frame that it is sent.
fn recording(mesh: &Shared, folder: &Folder) -> (Radio, Moments) {
    let moments = Moments::default();
    let noted = Arc::clone(&moments);
    let path = folder.path("");
    let radio = mesh.connect_watched(&Progress::default(), move |mesh| {
        let Some(file) = path.read_dir().unwrap().next() else { return };
        let journal = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let state =
            |mesh: &FakeMesh| (mesh.stored(), mesh.tuning, mesh.queue.len(), mesh.repeaters[3].tuning(mesh.now_ms));
        let mut noted = noted.lock().unwrap();
        if noted.last().is_none_or(|(last, earlier)| *last != journal || state(earlier) != state(mesh)) {
            noted.push((journal, mesh.clone()));
        }
    });
    (radio, moments)
}

#[test]
fn a_kill_at_any_step_of_applying_or_undoing_leaves_a_journal_that_restores_everything() {
    let mesh = administered();
    let before = mesh.lock().stored();
    let baseline = plan_of(&mesh.lock());
    let folder = Folder::new();
    let (mut radio, moments) = recording(&mesh, &folder);
    assert_eq!(apply(&mut radio, &baseline, &proposal(&baseline), &folder).stopped_by(), None);
    undo_latest(&mut radio, &folder).unwrap();
    let moments = moments.lock().unwrap();
    println!("{} moments", moments.len());
    assert!(moments.len() > 100);
    for (number, (journal, killed)) in moments.iter().enumerate() {
        let folder = Folder::new();
        folder.write("journal.json", journal);
        let mesh = Shared::new(killed.clone());
        // At once, or after any trial of radio settings has run out.
        mesh.lock().now_ms += 3_600_000 * (number as u64 % 2);
        let stop = undo_latest(&mut mesh.connect(), &folder).and_then(|report| report.stopped_by());
        let mesh = mesh.lock();
        assert_eq!((stop, mesh.stored()), (None, before.clone()), "{number}: {journal}");
        let channels = [mesh.tuning, mesh.repeaters[3].tuning(mesh.now_ms), mesh.repeaters[3].tuning(u64::MAX)];
        assert_eq!(channels, [tuning_of(FAST); 3], "{number}");
    }
}

#[test]
fn on_a_bad_connection_it_is_done_or_can_be_undone() {
    let mut finished = 0;
    for seed in 0..8 {
        let mesh = administered();
        let before = mesh.lock().stored();
        let baseline = plan_of(&mesh.lock());
        let changes = read(&mut mesh.connect(), &baseline, &proposal(&baseline));
        let faults = Faults { seed, loss: 0.04, repeats: 0.1, air_loss: 0.05, max_delay_ms: 400 };
        let folder = Folder::new();
        let mut radio = mesh.connect_with(faults, Box::new(drop));
        let report = changes.send(&mut radio, &folder.path(""), &Progress::default(), &drop).unwrap();
        finished += usize::from(report.stopped_by().is_none());
        undo_latest(&mut mesh.connect(), &folder);
        let mesh = mesh.lock();
        assert_eq!((mesh.stored(), mesh.tuning), (before, tuning_of(FAST)), "{seed}");
    }
    assert!(finished >= 5, "{finished}");
}

#[test]
fn it_stops_at_the_first_surprise() {
    let mesh = administered();
    let baseline = plan_of(&mesh.lock());
    let plan = ["R1", "R2", "R3"].iter().fold(baseline.clone(), |plan, name| with(&plan, name, "tx_delay=1"));
    let delays = || [0, 1, 2].map(|number| mesh.lock().repeaters[number].setting("txdelay").to_owned());
    mesh.lock().repeaters[1].forgets = Some("txdelay");
    let stop = apply(&mut mesh.connect(), &baseline, &plan, &Folder::new()).stopped_by().unwrap().to_string();
    assert!(stop.starts_with("R2: \"Flood delay\" reads 0.5 after \"set txdelay 1\""), "{stop}");
    assert_eq!(delays(), ["0.5", "0.5", "1.0"]);

    // Someone else changes a value between the question and the answer.
    mesh.lock().repeaters[1].forgets = None;
    let changes = read(&mut mesh.connect(), &baseline, &plan);
    mesh.lock().repeaters[1].configure(&["set txdelay 0.7"]);
    let report = changes.send(&mut mesh.connect(), &Folder::new().path(""), &Progress::default(), &drop).unwrap();
    assert!(report.stopped_by().is_some() && !report.journal.needs_undoing());
    assert_eq!(delays(), ["0.5", "0.7", "1.0"]);
}

#[test]
fn what_could_strand_a_site_is_refused_by_air() {
    let mesh = administered();
    mesh.lock().repeaters[3].version = "v1.13.0".into();
    let baseline = with(&plan_of(&mesh.lock()), "R3", "board=rak4631 direct_tx_delay=0.9");
    let refusal = |name, settings| {
        let changes = read(&mut mesh.connect(), &baseline, &with(&baseline, name, settings));
        changes.repeaters[0].refusal.clone().unwrap_or_default()
    };
    for (name, settings, words) in [
        ("R3", "tx_power_dbm=10", "power acts at once"),
        ("R3", "repeat=off", "cuts off whoever"),
        ("R3", "sf=7", "only within earshot"),
        ("R1", "sf=7", "only route to R2"),
        ("R2", "relay_unscoped=off", "only route to R3"),
        ("R2", "flood_max=1", "only route to R3"),
        ("R3", "direct_tx_delay=0.4", "is 0.3, where the plan has 0.9"),
        ("R4", "loop_detect=strict", "needs firmware 1.14"),
    ] {
        assert!(refusal(name, settings).contains(words), "{name} {settings}: {}", refusal(name, settings));
    }
    assert_eq!([refusal("R2", "flood_max=10"), refusal("R3", "relay_unscoped=off")], ["", ""]);
    mesh.lock().repeaters[1].listed = Some(false);
    assert!(refusal("R2", "tx_delay=1").contains("only a guest"));
    assert!(mesh.lock().repeaters.iter().flat_map(|repeater| &repeater.lines).all(|line| !line.starts_with("set")));
}

#[test]
fn a_repeater_that_is_deaf_on_its_new_channel_comes_back_by_itself() {
    let mesh = administered();
    let baseline = plan_of(&mesh.lock());
    // With a route to R1 known, nothing depends on R4.
    mesh.lock().contacts.insert(0, Some(Vec::new()));
    let changes = read(&mut mesh.connect(), &baseline, &with(&baseline, "R4", "frequency_mhz=915.5"));
    mesh.lock().repeaters[3].deaf_on_khz = Some(915_500);
    let report = changes.send(&mut mesh.connect(), &Folder::new().path(""), &Progress::default(), &drop).unwrap();
    let mesh = mesh.lock();
    assert!(report.stopped_by().is_some());
    assert_eq!([mesh.tuning, mesh.repeaters[3].tuning(mesh.now_ms + 302_000)], [tuning_of(FAST); 2]);
}

#[test]
fn a_console_takes_any_change_but_a_power_for_another_board() {
    let mesh = administered();
    let before = mesh.lock().stored();
    let baseline = with(&plan_of(&mesh.lock()), "R2", "board=heltec-v4");
    let plan = with(&with(&baseline, "R2", "tx_power_dbm=20 repeat=off sf=7"), "R1", "tx_delay=1");
    assert!(
        read(&mut mesh.connect_console(1), &baseline, &plan).repeaters[0]
            .refusal
            .as_ref()
            .unwrap()
            .contains("RAK 4631")
    );
    mesh.lock().repeaters[1].board = "Heltec V4 OLED".into();
    let folder = Folder::new();
    assert_eq!(apply(&mut mesh.connect_console(1), &baseline, &plan, &folder).stopped_by(), None);
    // Its amplifier adds 12 dB.
    let changed = mesh.lock().repeaters[1].clone();
    assert_eq!(["tx", "repeat", "radio"].map(|name| changed.setting(name)), ["8", "off", "910.525,500,7,5"]);
    assert!(undo_latest(&mut mesh.connect_console(0), &folder).unwrap().stopped_by().is_some());
    assert!(undo_latest(&mut mesh.connect(), &folder).unwrap().stopped_by().is_some());
    assert_eq!(undo_latest(&mut mesh.connect_console(1), &folder).unwrap().stopped_by(), None);
    assert_eq!(mesh.lock().stored(), before);
    assert!(ChangeSet::between(&baseline, &plan, &[id(&plan, "R1")], false).unwrap().repeaters.len() == 1);
}

#[test]
fn a_journal_that_was_edited_to_hold_another_line_is_refused() {
    let mesh = administered();
    let baseline = plan_of(&mesh.lock());
    let folder = Folder::new();
    let file = apply(&mut mesh.connect(), &baseline, &with(&baseline, "R1", "tx_delay=1"), &folder).file;
    let text = std::fs::read_to_string(&file).unwrap();
    for line in ["erase", "set tx 22"] {
        assert!(Journal::load(&folder.write("edited.json", text.replace("set txdelay 0.5", line))).is_err(), "{line}");
    }
}

fn refusal(mesh: &Shared, baseline: &Plan, name: &str, settings: &str) -> String {
    let changes = read(&mut mesh.connect(), baseline, &with(baseline, name, settings));
    changes.repeaters[0].refusal.clone().unwrap_or_default()
}

#[test]
fn a_route_that_works_is_not_given_up_for_a_predicted_one_or_for_a_node_that_the_plan_lacks() {
    let mesh = administered();
    let without_far_ones = {
        let mut near = mesh.lock().clone();
        near.repeaters.drain(1..3);
        plan_of(&near)
    };
    // The plan predicts a way round R2 through this one, which in truth hears nobody.
    mesh.lock().add("Beside", [36.518, -84.251], FAST);
    mesh.lock().contacts.insert(2, Some(vec![0, 1]));
    let baseline = plan_of(&mesh.lock());
    assert!(refusal(&mesh, &baseline, "R2", "relay_unscoped=off").contains("only route to R3"));

    mesh.lock().contacts.insert(3, Some(Vec::new()));
    assert!(refusal(&mesh, &without_far_ones, "R1", "sf=7").contains("reaches R2 through it"));
}

#[test]
fn no_trial_of_a_channel_begins_if_the_companion_cannot_follow() {
    let mesh = administered();
    mesh.lock().contacts.insert(0, Some(Vec::new()));
    mesh.lock().is_repeating = true;
    let baseline = plan_of(&mesh.lock());
    assert!(refusal(&mesh, &baseline, "R4", "frequency_mhz=915.5").contains("set to repeat"));
    assert_eq!(refusal(&mesh, &baseline, "R4", "tx_delay=1"), "");
}

#[test]
fn undo_finds_a_new_route_and_a_repeater_that_is_gone_holds_up_no_other() {
    let mesh = administered();
    let before = mesh.lock().stored();
    let baseline = plan_of(&mesh.lock());
    let folder = Folder::new();
    assert_eq!(apply(&mut mesh.connect(), &baseline, &proposal(&baseline), &folder).stopped_by(), None);
    // R4, which is undone first and on two channels, is out of reach. R3 is now reached through R1 alone.
    let moved = |&(from, to): &(usize, usize)| [from, to].iter().any(|end| [2, 3].contains(end));
    mesh.lock().snr_db.retain(|ends, _| !moved(ends));
    mesh.lock().link(0, 2, [1.0, 1.0]);
    let stop = undo_latest(&mut mesh.connect(), &folder).unwrap().stopped_by().unwrap().to_string();
    assert!(stop.starts_with("R4: "), "{stop}");
    let mesh = mesh.lock();
    assert_eq!((&mesh.stored()[..3], mesh.tuning), (&before[..3], tuning_of(FAST)));
}

#[test]
fn the_airtime_is_told_first_and_reading_keeps_to_its_budget() {
    let mesh = administered();
    let baseline = plan_of(&mesh.lock());
    let plan = ["R1", "R2", "R3", "R4"].iter().fold(baseline.clone(), |plan, name| with(&plan, name, "tx_delay=1"));
    let mut radio = mesh.connect();
    let mut changes = ChangeSet::between(&baseline, &plan, &[], true).unwrap();
    changes.estimate_reading(&mut radio).unwrap();
    let cost = changes.cost.unwrap();
    assert_eq!((cost.floods, mesh.lock().transmitted_ms.len()), (8, 0));
    assert!(changes.sheet().notes[0].starts_with("Reading takes about"));

    // Enough for two of the four, each of which takes a login and two commands.
    changes.budget = Duration::from_secs_f64(0.55 * cost.airtime_s);
    changes.read(&mut radio, &flat(&baseline), None, &Progress::default(), &drop).unwrap();
    assert_eq!((changes.ready().count(), changes.refused().count(), mesh.lock().transmitted_ms.len()), (2, 2, 6));
    let report = changes.send(&mut radio, &Folder::new().path(""), &Progress::default(), &drop).unwrap();
    assert_eq!(report.stopped_by(), None);
}

#[test]
fn a_repeater_that_the_plan_knows_is_not_taken_for_a_new_one() {
    let mesh = administered();
    let mut baseline = plan_of(&mesh.lock());
    baseline.add_node(Node::new("New", Role::Repeater, None));
    let plan = with(&baseline, "New", "tx_delay=1");
    let mut changes = ChangeSet::between(&baseline, &plan, &[id(&plan, "New")], false).unwrap();
    let outcome = changes.read(&mut mesh.connect_console(1), &flat(&baseline), None, &Progress::default(), &drop);
    assert!(outcome.unwrap_err().to_string().ends_with("which is R2"));
}
