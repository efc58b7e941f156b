//! The command line's contract: documents, exit codes and files.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Folder, assert_near, example};

fn with_example(name: &str) -> Folder {
    let folder = Folder::new();
    example(name).save(&folder.path("plan.ron")).unwrap();
    folder
}

#[test]
fn tables_import_link_and_run() {
    let folder = Folder::new();
    folder.write("nodes.csv", "name,lat,lon,role\nA,50,10,companion\nR,50.1,10,repeater\nB,,,companion\n");
    folder.write("links.csv", "from,to,snr_db\nA,R,5\nR,B,-4\n");
    folder.write("messages.csv", "at_ms,from,payload_bytes\n0,A,35\n");
    let imported = folder.result(
        "import messages.csv links.csv nodes.csv -o plan.ron --set links.source=observed --set repeater.height_m=25",
    );
    assert_eq!([&imported["nodes_added"], &imported["links"], &imported["messages"]], [3, 2, 1]);

    let checked = folder.result("check plan.ron");
    let repeater = &checked["nodes"][1];
    let unplaced = &checked["nodes"][2];
    assert_eq!(
        json!([
            repeater["name"],
            repeater["height_m"],
            repeater["duty_percent"],
            repeater["loop_detect"],
            unplaced["lat"]
        ]),
        json!(["R", 25.0, 10.0, "minimal", null])
    );
    assert_eq!(checked["findings"][0]["kind"], "unplaced");

    let link = &folder.result("links plan.ron")["links"][1];
    assert_eq!(
        json!([link["from"], link["to"], link["snr_db"], link["margin_db"], link["source"]]),
        json!(["R", "B", -4.0, 6.0, "observed"])
    );
    let run = folder.result("run plan.ron --trials 10 --set channel.fading_db=0 --set channel.error_curve_db=0");
    assert_eq!(
        json!([run["delivery"]["mean"], run["transmissions"]["mean"], run["outcomes"]["relayed"]]),
        json!([1.0, 2.0, 1.0])
    );
}

#[test]
fn the_result_depends_on_the_seed_and_not_on_the_threads() {
    let folder = with_example("storm-night");
    let run = |options| folder.result(&format!("run plan.ron --trials 12 {options}"));
    assert_eq!(run("--threads 1"), run("--threads 2"));
    assert_eq!(run("--threads 1"), run("--threads 5"));
    assert_ne!(run("--seed 1"), run("--seed 2"));
    assert_ne!(run(""), run("--without half_duplex"));
    let folder = with_example("hidden-terminals");
    assert_eq!(folder.result("run plan.ron --threads 1"), folder.result("run plan.ron --threads 2"));
}

#[test]
fn the_manifest_is_enough_to_repeat_a_run() {
    let folder = with_example("cumberland-ridges");
    let document = folder.run("run plan.ron --json --trials 5 --seed 18446744073709551615 --set radio.sf=9").json();
    let manifest = &document["manifest"];
    let plan = document["manifest"]["plan"].as_str().unwrap();
    assert_eq!(
        json!([document["version"], document["status"], manifest["seed"], manifest["model"]["channel"]]),
        json!([1, "finished", u64::MAX.to_string(), "physical"])
    );
    assert_eq!(manifest["plan_sha256"], hex::encode(Sha256::digest(plan)));
    assert_eq!(
        manifest["terrain"][0]["sha256"],
        hex::encode(Sha256::digest(include_bytes!("../../assets/jacksboro.png")))
    );
    folder.write("again.ron", plan);
    assert_eq!(
        folder.result(&format!(
            "run again.ron --trials {} --seed {}",
            manifest["options"]["trials"],
            manifest["seed"].as_str().unwrap()
        )),
        document["result"]
    );
}

#[test]
fn every_example_runs_and_every_command_prints_tables() {
    for name in ["cumberland-ridges", "first-repeater", "hidden-terminals", "storm-night"] {
        let folder = with_example(name);
        let commands = [
            ("check plan.ron", "Heard by"),
            ("links plan.ron", "predicted"),
            ("run plan.ron --trials 4", "Contention"),
            ("reach plan.ron 36.6,-84.2", "handheld"),
        ];
        for (command, expected) in commands {
            let ran = folder.run(command);
            assert!(
                ran.code == 0 && ran.stdout.contains(expected) && !ran.stderr.contains("terrain"),
                "{name}: {command}: {}{}",
                ran.stdout,
                ran.stderr
            );
        }
    }
}

#[test]
fn all_lists_every_pair_in_range() {
    let folder = with_example("cumberland-ridges");
    let count = |command| folder.result(command)["links"].as_array().unwrap().len();
    assert!(count("links plan.ron") < 200);
    assert_eq!(count("links plan.ron --all"), 16 * 15);
}

#[test]
fn airtime_path_and_loss_answer_without_a_plan() {
    let folder = Folder::new();
    assert_eq!(folder.result("airtime --sf 8 --bw 62.5 --cr 8 --bytes 100")["airtime_us"], 1_033_216);
    assert_eq!(
        folder.result("airtime --sf 8 --bw 62.5 --cr 8 --bytes 10 --preamble 16")["airtime_us"],
        279_552 - 16 * 4096
    );

    // Between two summits, high enough for free space: 9.74 km.
    let clear = folder.result("path 36.485,-84.23083 36.56583,-84.2725 --heights 200,200");
    assert_eq!(json!([clear["line_of_sight"], clear["verdict"]]), json!([true, "good"]));
    assert_near(
        clear["loss_db"].as_f64().unwrap(),
        32.45 + 20.0 * f64::log10(869.618 * clear["distance_km"].as_f64().unwrap()),
        0.01,
    );
    let unknown = folder.result("path 51.5,-0.05 51.5,0.05");
    assert_near(unknown["distance_km"].as_f64().unwrap(), 6.92, 0.005);
    assert!(unknown["loss_db"].is_null() && unknown["line_of_sight"].is_null());
    assert_eq!(folder.result("path 36.5,-84.3 36.6,-84.2 36.7,-84.3")["legs"].as_array().unwrap().len(), 2);

    // A knife edge that just grazes the ray: 6.03 dB, and the Bullington correction of (1 - exp(-1.005)) x 10.04.
    folder.write("cases.jsonl", r#"{"id": "edge", "step_m": 1000, "elevations_m": [0, 99.941, 0], "tx_height_m": 100, "rx_height_m": 100, "freq_mhz": 868}"#);
    assert_near(
        folder.result("loss cases.jsonl --model delta-bullington")["cases"][0]["loss_db"].as_f64().unwrap(),
        12.40,
        0.02,
    );
}

#[test]
fn bad_input_exits_with_2_and_says_what_is_wrong() {
    let folder = with_example("first-repeater");
    folder.write("typo.ron", "(\n  version: 1,\n  radio: (sf: 13),\n)");
    folder.write("cases.jsonl", "\n{\"id\": 1}\n");
    let cases = [
        ("run missing.ron", "missing.ron"),
        ("run typo.ron", "typo.ron, line 3: sf must be a whole number from 5 to 12"),
        ("run cases.jsonl", "cases.jsonl"),
        ("run plan.ron --set radio.sff=7", "--set radio.sff"),
        ("run plan.ron --set repeater.tx_delay=-1", "tx_delay must be from 0 to 2"),
        ("run plan.ron --trials 0", "--trials"),
        ("airtime --sf 4 --bytes 10", "from 5 to 12"),
        ("path 95,0 0,0", "latitude 95"),
        ("path 1,1 2,2 --heights 10", "2 heights"),
        ("loss cases.jsonl", "cases.jsonl, line 2: missing field `step_m`"),
    ];
    for (command, expected) in cases {
        let message = folder.refusal(command);
        assert!(message.contains(expected), "{command}: {message}");
    }
    let document = folder.run("run typo.ron --json").json();
    assert_eq!(json!([document["status"], document["result"]]), json!(["failed", null]));
}

#[test]
fn an_import_never_harms_the_file_that_is_there() {
    let folder = with_example("first-repeater");
    folder.write("good.csv", "name,lat,lon\nExtra,36.6,-84.2\n");
    folder.write("bad.csv", "name,lat,lon\nExtra,north,-84.2\n");
    folder.write("newer.ron", "(version: 2, wings: 4)");
    for (command, file) in [
        ("import good.csv bad.csv -o", "plan.ron"),
        ("import good.csv -o", "newer.ron"),
        ("import good.csv -o", "good.csv"),
    ] {
        let before = folder.read(file);
        folder.refusal(&format!("{command} {file}"));
        assert_eq!(folder.read(file), before);
    }
    let nodes = |command| {
        folder.result(command).is_object().then(|| folder.result("check plan.ron")["nodes"].as_array().unwrap().len())
    };
    assert_eq!(
        [nodes("import good.csv -o plan.ron"), nodes("import good.csv -o plan.ron --replace")],
        [Some(4), Some(1)]
    );
    assert_eq!(folder.run("import good.csv -o no/such/folder.ron").code, 1);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let folder = Folder::new();
    folder.write("nodes.csv", "name,lat,lon\nA\u{1b}[2Jb,50,10\n");
    folder.result("import nodes.csv -o plan.ron");
    let ran = folder.run("run plan.ron --trials 1");
    assert!(ran.stdout.contains("[2Jb") && !(ran.stdout + &ran.stderr).contains('\u{1b}'));
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_says_so_and_exits_with_1() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let folder = with_example("storm-night");
    let mut command = folder.command("run plan.ron --trials 1000000 --json --set radio.preset=eu");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The warning about the band shows that it is under way.
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    let document: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), document["status"].as_str()), (Some(1), Some("cancelled")));
}
