//! The real program against the fake radio, on loopback and on a pseudo-terminal.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use ridgehop::plan::Plan;

use super::{chat, plan_of, with};
use crate::support::Folder;
use crate::support::radio::{FAST, FakeMesh, Faults, PIN, Shared};

const UNSTEADY: Faults = Faults { seed: 1, loss: 0.0, repeats: 0.1, air_loss: 0.0, max_delay_ms: 10 };

fn all_files(folder: &std::path::Path) -> String {
    let read = |path: std::path::PathBuf| match std::fs::read(&path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => all_files(&path),
    };
    folder.read_dir().unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn import_takes_the_preset_and_the_contacts_and_transmits_nothing() {
    let mut mesh = FakeMesh::chain(3, "927.875,62.5,7,5");
    mesh.repeaters[2].name = "=R3\u{1b}[2J".into();
    let mesh = Shared::new(mesh);
    let mut served = vec![mesh.on_loopback(UNSTEADY)];
    #[cfg(unix)]
    served.push(mesh.on_pty(None, UNSTEADY));
    for served in served {
        let folder = Folder::new();
        assert_eq!(folder.result(&format!("import {} -o plan.ron", served.address))["nodes_added"], 3);
        let plan = Plan::load(&folder.path("plan.ron")).unwrap();
        assert_eq!((plan.radio.frequency_mhz, plan.radio.sf), (927.875, 7));
        assert_eq!(plan.find("R2").unwrap().position.unwrap().lat, 36.518);
        let shown = folder.run(&format!("radio survey {} plan.ron", served.address)).stdout;
        assert!(
            shown.contains("Nothing was transmitted") && shown.contains("=R3") && !shown.contains('\u{1b}'),
            "{shown}"
        );
    }
    assert!(mesh.lock().requests.iter().all(|request| [22, 1, 4].contains(&request[0])));
}

#[test]
fn a_survey_prints_the_owners_messages_and_writes_no_secret_anywhere() {
    let mesh = Shared::new(FakeMesh::chain(2, FAST));
    mesh.lock().repeaters[0].admin_password = "hunter2".into();
    mesh.lock().queue.push_back(chat("meet at noon"));
    let served = mesh.on_loopback(Faults::default());
    let folder = Folder::new();
    plan_of(&mesh.lock()).save(&folder.path("plan.ron")).unwrap();
    // The budget ends it early, so that its notes stay on disk too.
    let line = format!(
        "radio survey {} plan.ron -o plan.ron --node R1 --admin --ask-password --budget 0.17 --yes --json",
        served.address
    );
    let mut program =
        folder.command(&line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    program.stdin.take().unwrap().write_all(b"hunter2\n").unwrap();
    let output = program.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let (warning, rest) = stderr.split_once("message: from abababababab: meet at noon").expect(&stderr);
    assert!(
        warning.contains("takes your unread messages off the radio") && rest.contains("budget is spent"),
        "{stderr}"
    );
    assert_eq!(Plan::load(&folder.path("plan.ron")).unwrap().observed_links[0].snr_db, Some(1.25));
    let kept = all_files(&folder.path("")) + &stdout;
    assert!(folder.path("home/survey.json").exists() && kept.contains("v1.17.1"));
    for secret in ["hunter2", "noon", &format!("{PIN}\"")] {
        assert!(!kept.contains(secret), "{secret}");
    }
    assert!(!stderr.contains("hunter2"));
    assert!(!folder.refusal("radio listen mqtt://ann:hunter2@127.0.0.1:1 plan.ron").contains("hunter2"));
    assert!(folder.refusal("radio listen mqtt://127.0.0.1:1 plan.ron").contains("offline"));
}

#[test]
fn apply_only_shows_without_yes_and_can_be_undone_after_a_kill() {
    let mesh = Shared::new(FakeMesh::chain(1, FAST));
    mesh.lock().repeaters[0].listed = Some(true);
    let before = mesh.lock().stored();
    let served = mesh.on_loopback(Faults::default());
    let folder = Folder::new();
    let baseline = plan_of(&mesh.lock());
    baseline.save(&folder.path("old.ron")).unwrap();
    with(&baseline, "R1", "tx_delay=1 rx_delay=2 flood_max=30").save(&folder.path("new.ron")).unwrap();
    let apply = format!("radio apply {} old.ron new.ron", served.address);
    assert!(folder.run(&apply).stdout.contains("set txdelay 1"));
    assert!(mesh.lock().transmitted_ms.is_empty());
    assert_eq!(folder.result(&format!("{apply} --read"))["repeaters"][0]["steps"][0]["before"], "set txdelay 0.5");
    assert_eq!(mesh.lock().stored(), before);

    let mut program =
        folder.command(&format!("{apply} --yes")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while mesh.lock().stored() == before {
        assert!(program.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(2));
    }
    program.kill().and_then(|()| program.wait()).unwrap();
    let undo = format!("radio undo {}", served.address);
    assert!(folder.run(&undo).stdout.contains("set txdelay 0.5"));
    assert_ne!(mesh.lock().stored(), before);
    folder.result(&format!("{undo} --yes"));
    assert_eq!(mesh.lock().stored(), before);
}

#[test]
fn a_sample_at_a_pin_enters_the_plan() {
    let mesh = Shared::new(FakeMesh::chain(2, FAST));
    let served = mesh.on_loopback(UNSTEADY);
    let folder = Folder::new();
    plan_of(&mesh.lock()).save(&folder.path("plan.ron")).unwrap();
    folder.result(&format!("radio sample {} plan.ron --at 36.49,-84.25 -o plan.ron", served.address));
    let plan = Plan::load(&folder.path("plan.ron")).unwrap();
    let [sample] = &plan.drive_samples[..] else { panic!("{:?}", plan.drive_samples) };
    assert_eq!((sample.snr_db, sample.rssi_dbm, sample.position.lat), (Some(2.25), Some(-99.0), 36.49));
}

#[cfg(unix)]
#[test]
fn a_console_is_told_from_a_companion_and_a_missing_port_is_explained() {
    let mesh = Shared::new(FakeMesh::chain(2, FAST));
    let served = mesh.on_pty(Some(1), UNSTEADY);
    let folder = Folder::new();
    let info = folder.result(&format!("radio info {}", served.address));
    assert_eq!((&info["board"], &info["radio"]), (&"RAK 4631".into(), &FAST.into()));
    assert!(folder.refusal(&format!("import {} -o plan.ron", served.address)).contains("needs a companion"));
    let missing = folder.run(&format!("radio info serial://{}", folder.path("ttyUSB9").display()));
    assert!(missing.code == 1 && missing.stderr.contains("there is no port"), "{}", missing.stderr);
    assert!(folder.result("radio ports")["ports"].is_array());
}
