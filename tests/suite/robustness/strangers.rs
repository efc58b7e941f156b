//! A plan, a report or an experiment from someone else writes no file and contacts no host of its choosing.

use std::fs;

use serde_json::json;

use crate::support::{Folder, Reply, Server, terrarium_tile};

const MESH: &str = "(version: 1, nodes: [(id: 1, name: \"../A\", role: \"repeater\", position: (47.5, 8.2)),
    (id: 2, name: \"B\", role: \"repeater\", position: (47.5, 8.3))])";

#[test]
fn a_plan_has_no_place_for_an_address_or_a_path() {
    let folder = Folder::new();
    for field in ["terrain_url: \"x\"", "terrain: [\"x\"]", "links: (terrain_url: \"x\")"] {
        folder.write("p.ron", format!("(version: 1, {field})"));
        assert!(folder.refusal("check p.ron").contains("Unexpected field"));
    }
}

#[test]
fn a_repeat_obeys_no_path_or_address_in_the_report_and_downloads_only_when_asked() {
    let [ours, theirs] = [(); 2].map(|()| Server::start(|url| Reply::new(200, terrarium_tile(url, |_| 5))));
    let sender = Folder::new();
    let folder = Folder::new();
    sender.write("p.ron", MESH);
    let mut report = sender.run(&format!("run p.ron --trials 2 --json --terrain-url {}", theirs.tile_url())).json();
    let planted = json!({ "output_dir": "out", "terrain_url": theirs.tile_url(), "terrain": ["/"], "offline": false, "download": true });
    report["manifest"]["options"].as_object_mut().unwrap().extend(planted.as_object().unwrap().clone());
    folder.write("r.json", report.to_string());
    let asked = theirs.requests().len();
    let repeat = format!("repeat r.json --terrain-url {}", ours.tile_url());
    assert!(folder.run(&repeat).stderr.contains("--download") && ours.requests().is_empty());
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
    assert_eq!(
        (&folder.result(&format!("{repeat} --download"))["same"], theirs.requests().len()),
        (&true.into(), asked)
    );
}

fn experiment() -> Folder {
    let folder = Folder::new();
    folder.write("p.ron", MESH);
    folder.result("run p.ron --trials 1 --seeds 1,2 --output-dir theirs");
    folder
}

#[test]
fn a_merge_names_its_own_files_and_lets_no_broken_report_in() {
    let folder = experiment();
    folder.write("theirs/index.json", folder.read("theirs/index.json").replace("run-0001", "../escaped"));
    let second = folder.read("theirs/run-0002.json");
    folder.write("theirs/run-0002.json", &second[..100]);
    assert!(folder.refusal("merge theirs --output-dir ours").contains("run-0002.json"));
    assert!(folder.path("ours/run-0001.json").exists() && !folder.path("escaped.json").exists());
    folder.write("theirs/run-0002.json", second);
    assert_eq!(folder.result("merge theirs --output-dir ours")["status"], "finished");
    for design in [
        json!({ "seeds": vec!["1"; 10_001], "sweeps": [] }),
        json!({ "seeds": ["1"], "sweeps": [{ "key": "a", "values": [] }] }),
    ] {
        let design = json!({ "manifest": {}, "seeds": design["seeds"], "sweeps": design["sweeps"] });
        folder.write("theirs/index.json", json!({ "experiment": design }).to_string());
        assert!(folder.refusal("merge theirs --output-dir new").contains("index.json") && !folder.path("new").exists());
    }
}

#[cfg(unix)]
#[test]
fn a_link_in_an_experiment_is_neither_written_nor_read_through() {
    for name in [".lock", "index.json", "run-0001.json"] {
        let folder = experiment();
        let inside = folder.path(&format!("theirs/{name}"));
        fs::rename(&inside, folder.path("outside")).unwrap();
        std::os::unix::fs::symlink("../outside", inside).unwrap();
        for command in ["merge theirs --output-dir theirs", "run p.ron --trials 1 --seeds 1,2 --output-dir theirs"] {
            assert!(folder.refusal(command).contains("not links"), "{name}: {command}");
        }
    }
}
