//! Series of runs, through the real binary.

use std::collections::BTreeMap;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Folder, assert_near, example};

const SERIES: &str = "run loss.ron --trials 1 --seeds 1,7..9 --sweep client.retries=1,3,5";

fn with_plans() -> Folder {
    let folder = Folder::new();
    example("service-loss").save(&folder.path("loss.ron")).unwrap();
    example("storm-night").save(&folder.path("mesh.ron")).unwrap();
    folder
}

fn json(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

/// Every file but the hidden ones.
fn contents(folder: &Folder, name: &str) -> BTreeMap<String, String> {
    let names =
        std::fs::read_dir(folder.path(name)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|file| !file.starts_with('.'))
        .map(|file| (file.clone(), folder.read(&format!("{name}/{file}"))))
        .collect()
}

fn start_until(folder: &Folder, arguments: &str, file: &str) -> Child {
    let child = folder.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let appeared = (0..60_000).any(|_| {
        std::thread::sleep(Duration::from_millis(1));
        folder.path(file).exists()
    });
    assert!(appeared, "{file}");
    child
}

#[test]
fn a_series_has_a_report_for_each_run_and_intervals_over_seeds() {
    let folder = with_plans();
    let index = folder.result(&format!("{SERIES} --output-dir out"));
    assert_eq!((&index, contents(&folder, "out").len()), (&json(&folder, "out/index.json"), 13));
    let entry = json!({"id": "run-0006", "seed": "7", "settings": {"client.retries": "3"}, "status": "finished", "report": "run-0006.json"});
    assert_eq!((&index["status"], &index["runs"][5]), (&json!("finished"), &entry));
    assert_eq!(
        json(&folder, "out/run-0006.json")["result"],
        folder.result("run loss.ron --trials 1 --seed 7 --set client.retries=3")
    );
    let failed =
        |run: u32| json(&folder, &format!("out/run-000{run}.json"))["result"]["failed"]["mean"].as_f64().unwrap();
    let counts = [5, 6, 7, 8].map(failed);
    let figure = &index["aggregates"][1]["figures"]["failed"];
    let mean = counts.iter().sum::<f64>() / 4.0;
    let deviation = (counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / 3.0).sqrt();
    assert_near(figure["mean"].as_f64().unwrap(), mean, 1e-9);
    assert_near(figure["ci95"].as_f64().unwrap(), 3.1824 * deviation / 2.0, 1e-6);
}

#[test]
fn a_mesh_runs_as_a_series_too_and_a_repeated_seed_counts_once() {
    let folder = with_plans();
    let index = folder.result("run mesh.ron --trials 2 --seeds 4,5,4 --sweep radio.sf=7..8 --output-dir out");
    assert_eq!(folder.read("out/run-0001.json"), folder.read("out/run-0003.json"));
    let aggregate = &index["aggregates"][1];
    assert!(aggregate["seeds"] == 2 && aggregate["figures"]["channel.delivery"]["ci95"].is_number());
    assert_eq!(folder.result("repeat out/run-0005.json")["same"], true);
}

#[test]
fn nothing_is_overwritten_and_bad_options_leave_no_folder() {
    let folder = with_plans();
    folder.result(&format!("{SERIES} --output-dir out"));
    let before = contents(&folder, "out");
    assert!(folder.refusal(&format!("{SERIES} --set client.bytes=1 --output-dir out")).contains("another plan"));
    assert!(folder.refusal(&format!("{SERIES} --output-dir .")).contains("other files"));
    assert_eq!(contents(&folder, "out"), before);
    for (options, cause) in [
        ("--seeds 5..2", "rising range"),
        ("--seeds 1,,2", "empty place"),
        ("--seeds 18446744073709551616", "whole number"),
        ("--seeds 1..99999999999", "at most 10000"),
        ("--seeds 1..5000 --sweep radio.sf=7..9", "room for 2"),
        ("--sweep radio.sf=7,13", "radio.sf=13"),
        ("--sweep radio.sf=7 --sweep radio.sf=8", "twice"),
        ("--shard 0/4", "from 1 to N"),
    ] {
        assert!(folder.refusal(&format!("run loss.ron --output-dir new {options}")).contains(cause), "{options}");
        assert!(!folder.path("new").exists());
    }
}

#[test]
fn a_killed_series_has_a_valid_index_and_resumes_to_the_same_files() {
    let folder = with_plans();
    let series = "run loss.ron --trials 12 --threads 1 --seeds 1..30 --output-dir";
    let mut child = start_until(&folder, &format!("{series} killed"), "killed/run-0002.json");
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(json(&folder, "killed/index.json")["status"], "unfinished");
    let modified = || folder.path("killed/run-0001.json").metadata().unwrap().modified().unwrap();
    let before = modified();
    for name in ["killed", "whole"] {
        folder.result(&format!("{series} {name}"));
    }
    assert!(contents(&folder, "killed") == contents(&folder, "whole") && modified() == before);
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_keeps_its_partial_report_which_can_be_repeated() {
    let folder = with_plans();
    let series = "run loss.ron --seeds 1,2 --set client.retries=100 --set client.bytes=1e12 --set duration_s=604800 --output-dir out";
    for count in 1..=2 {
        let _ = std::fs::remove_file(folder.path("out/.lock"));
        let mut child = start_until(&folder, series, "out/.lock");
        std::thread::sleep(Duration::from_millis(300));
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), Some(1));
        let runs = json(&folder, "out/index.json")["runs"].take();
        assert_eq!([&runs[0]["status"], &runs[1]["status"]], ["cancelled", "not_started"]);
        assert_eq!(runs[0]["report"], format!("run-0001-cancelled-{count}.json"));
    }
    let report = json(&folder, "out/run-0001-cancelled-1.json");
    assert!(report["status"] == "cancelled" && report["result"]["simulated_s"].as_f64() < Some(604_800.0));
    assert_eq!(folder.result("repeat out/run-0001-cancelled-1.json")["same"], true);
}

#[test]
fn an_event_limit_saves_what_was_done_and_fails() {
    let folder = with_plans();
    let cut = folder.run("run loss.ron --max-events 5000 --json");
    let report = cut.json();
    assert_eq!((cut.code, &report["status"], &report["result"]["events"]), (1, &json!("failed"), &json!(5000)));
    folder.write("cut.json", cut.stdout);
    assert_eq!(folder.result("repeat cut.json")["same"], true);
    let mesh = folder.run("run mesh.ron --trials 1000 --max-events 100000 --json");
    let result = &mesh.json()["result"];
    let [trials, sent, heard] = [&result["trials"], &result["transmissions"]["mean"], &result["receptions"]["mean"]]
        .map(|figure| figure.as_f64().unwrap());
    assert!(mesh.code == 1 && (100_000.0..100_000.0 + 2.0 * (sent + heard)).contains(&(trials * (sent + heard))));
    let series = folder.run("run loss.ron --trials 1 --max-events 5000 --sweep client.count=50,1 --output-dir out");
    let index = json(&folder, "out/index.json");
    assert_eq!(
        [&index["status"], &index["runs"][0]["status"], &index["runs"][1]["status"]],
        ["failed", "failed", "finished"]
    );
    assert_eq!((series.code, &index["aggregates"][0]["seeds"]), (1, &json!(0)));
}

#[test]
fn a_manifest_keeps_sixty_four_bits_and_is_all_that_a_repeat_needs() {
    let folder = with_plans();
    let ran = folder.run("run loss.ron --trials 2 --seed 18446744073709551615 --max-events 9007199254740993 --set client.retries=2 --json");
    let manifest = &ran.json()["manifest"];
    assert_eq!([&manifest["seed"], &manifest["options"]["max_events"]], ["18446744073709551615", "9007199254740993"]);
    std::fs::remove_file(folder.path("loss.ron")).unwrap();
    folder.write("report.json", &ran.stdout);
    assert_eq!(folder.result("repeat report.json --threads 1")["same"], true);
    folder.write("other.json", ran.stdout.replace("18446744073709551615", "18446744073709551614"));
    assert!(folder.run("repeat other.json").stderr.contains("differs"));
    folder.write("empty.json", "{}");
    assert!(folder.refusal("repeat empty.json").contains("not the JSON report"));
}

#[test]
fn shards_merge_to_the_files_of_one_process() {
    let folder = with_plans();
    folder.result(&format!("{SERIES} --output-dir whole"));
    for shard in 1..=3 {
        folder.result(&format!("{SERIES} --shard {shard}/3 --threads {shard} --output-dir part{shard}"));
    }
    assert_eq!(folder.run("merge part1 part3 --output-dir merged").code, 1);
    folder.result("merge part2 --output-dir merged");
    assert!(contents(&folder, "merged") == contents(&folder, "whole"));
    folder.result("run loss.ron --trials 1 --output-dir other");
    assert!(folder.refusal("merge part1 other --output-dir merged").contains("different experiment"));
}

#[test]
#[ignore = "needs GNU parallel"]
fn shards_under_gnu_parallel_can_share_a_folder() {
    let folder = with_plans();
    folder.result(&format!("{SERIES} --output-dir whole"));
    let mut parallel = Command::new("parallel");
    parallel
        .current_dir(folder.path(""))
        .env("RIDGEHOP_HOME", folder.path("home"))
        .env("PARALLEL_HOME", folder.path(""));
    parallel.args(["--jobs", "5", env!("CARGO_BIN_EXE_ridgehop"), "--offline"]).args(SERIES.split(' '));
    assert!(
        parallel.args("--output-dir shared --shard {}/5 ::: 1 2 3 4 5".split(' ')).output().unwrap().status.success()
    );
    assert!(contents(&folder, "shared") == contents(&folder, "whole"));
}

#[test]
fn the_effective_plan_spells_everything_out_and_runs_the_same() {
    let folder = Folder::new();
    for name in ["cumberland-ridges", "bridged-hills", "service-links", "service-gateways"] {
        example(name).save(&folder.path("plan.ron")).unwrap();
        let text = folder.run("check plan.ron --effective --set wire.delay_ms=3").stdout;
        assert!(
            !text.contains("profile:")
                && !text.contains("profiles:")
                && (text.contains("tx_delay: 0.5") || text.contains("timeout_ms: 1000.0")),
            "{text}"
        );
        folder.write("effective.ron", text);
        assert_eq!(
            folder.result("run effective.ron --trials 2"),
            folder.result("run plan.ron --trials 2 --set wire.delay_ms=3")
        );
    }
}
