//! Every line of every `sh` block is run by a shell, in its page's order, among small files of the names that it uses.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use rayon::prelude::*;
use serde_json::json;

use super::{ROOT, pages, prose};
use crate::services::corescope;
use crate::support::air::{advert, node};
use crate::support::radio::{FAST, FakeMesh, Faults, Served, Shared};
use crate::support::{Folder, Reply, Server, example};

/// The other programs that the manual calls on, and why they are not run here.
const NOT_RUN: [(&str, &str); 7] = [
    ("cargo", "it is what builds and runs this test"),
    (".ci/run", "it runs this test"),
    ("parallel", "GNU parallel may not be installed; the command after it is run as its first job"),
    ("sbatch", "it needs a Slurm cluster; its script is run as its first task"),
    ("sudo", "it installs a package on the system"),
    ("tar", "it unpacks a release into the user's home"),
    ("dist/package", "it makes a release build"),
];
/// The blocks that hold files or output. A block of any other kind but `sh` fails the test.
const NOT_COMMANDS: [&str; 5] = ["ron", "csv", "json", "text", "rust"];
/// It stands for a mesh's server.
const SERVER: &str = "https://corescope.example.org";
/// It stands for a companion radio.
const RADIO: &str = "tcp://192.168.1.40";

fn commands(page: &str) -> Vec<String> {
    let blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let scripts = blocks.filter(|&(kind, text)| {
        let holds_a_command = || text.lines().any(|line| line.trim_start_matches(['$', ' ']).starts_with("ridgehop "));
        assert!(kind == "sh" || (NOT_COMMANDS.contains(&kind) && !holds_a_command()), "mark it as sh: {text}");
        kind == "sh"
    });
    let script: String = scripts.map(|(_, text)| text.replace("\\\n", "")).collect();
    let lines = script.lines().map(|line| line.split(" # ").next().unwrap().trim());
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}

fn furnished() -> Folder {
    let folder = Folder::new();
    for name in ["scenarios", "tests"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    let samples =
        ["scenarios", "tests/ns3"].into_iter().flat_map(|name| Path::new(ROOT).join(name).read_dir().unwrap());
    for file in samples.map(|file| file.unwrap().path()) {
        let copy = folder.path(file.strip_prefix(ROOT).unwrap().to_str().unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).and_then(|()| std::fs::copy(file, copy)).unwrap();
    }
    for name in ["mesh.ron", "tuned.ron"] {
        example("cumberland-ridges").save(&folder.path(name)).unwrap();
    }
    let places = "name,lat,lon\nFire tower,36.60,-84.33\nChurch,36.52,-84.16\nMill,36.56,-84.20\n";
    for name in ["nodes.csv", "villages.csv", "towers.csv"] {
        folder.write(name, places);
    }
    let corners = [[-84.3, 36.5], [-84.25, 36.5], [-84.25, 36.55], [-84.3, 36.5]];
    folder.write("county.geojson", json!({ "type": "Polygon", "coordinates": [corners] }).to_string());
    folder
        .write("hike.gpx", "<gpx><rte><rtept lat='36.58' lon='-84.15'/><rtept lat='36.57' lon='-84.16'/></rte></gpx>");
    let nodes = ["0110", "0120", "0130"].map(|key| node(key, "repeater", 1.0));
    folder.write("nodes.json", json!({ "nodes": nodes }).to_string());
    folder.write("packets.json", json!({ "packets": [advert("0110", 100, &[("0130", "0120")])] }).to_string());
    let samples = (0..12).map(|step| format!("North knob,36.{},-84.27,{}\n", 600 + 4 * step, step % 5));
    folder.write("drive.csv", "repeater,lat,lon,snr\n".to_owned() + &String::from_iter(samples));
    folder
}

fn fake_radio() -> Served {
    let mut mesh = FakeMesh::chain(1, FAST);
    mesh.repeaters[0].name = "North knob".into();
    mesh.repeaters[0].listed = Some(true);
    Shared::new(mesh).on_loopback(Faults::default())
}

/// The same command with less to do: options that say how long to work get a small value.
fn shortened(command: &str) -> String {
    let mut words: Vec<_> = command.split(' ').collect();
    for (option, value) in [("--trials", "2"), ("--seconds", "1"), ("--size", "40"), ("--seeds", "1..20")] {
        if let Some(place) = words.iter().position(|word| *word == option) {
            words[place + 1] = value;
        }
    }
    let has_own_trials = ["--trials", "repeat", "--reference"].iter().any(|word| words.contains(word));
    words.join(" ") + if has_own_trials { "" } else { " --trials 2" }
}

fn run(folder: &Folder, radio: &LazyLock<Served>, line: &str) -> Result<(), String> {
    let program = line.split(' ').next().unwrap();
    if program != "ridgehop" && NOT_RUN.iter().all(|(name, _)| *name != program) {
        return Err("it is neither run nor listed as not run".into());
    }
    let Some(start) = line.find("ridgehop ").filter(|_| ["ridgehop", "parallel"].contains(&program)) else {
        return Ok(());
    };
    let command = shortened(&line[start..].split(" ::: ").next().unwrap().replace("{}", "1"));
    let command = if command.contains(RADIO) { command.replace(RADIO, &radio.address) } else { command };
    let mesh = corescope();
    let terrain = Server::start(|_| Reply::new(404, ""));
    let reach = if command.contains(SERVER) { "" } else { "--offline" };
    let script =
        format!("ridgehop() {{ \"$PROGRAM\" {reach} \"$@\"; }}; {}", command.replace(SERVER, &mesh.url("/scope")));
    if reach.is_empty() && script.matches("://").count() > command.matches(SERVER).count() {
        return Err("it names a server that the test does not stand in for".into());
    }
    let output = Command::new("sh")
        .args(["-c", &script])
        .current_dir(folder.path(""))
        .env("PROGRAM", env!("CARGO_BIN_EXE_ridgehop"))
        .env("RIDGEHOP_HOME", folder.path("home"))
        .env("RIDGEHOP_TERRAIN_URL", terrain.tile_url())
        .env("SLURM_ARRAY_TASK_ID", "1")
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    output.status.success().then_some(()).ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn every_command_in_a_block_works() {
    let run_page = |(path, page): &(std::path::PathBuf, String)| {
        let lines = commands(page);
        let folder = LazyLock::new(furnished);
        let radio: LazyLock<Served> = LazyLock::new(fake_radio);
        let failure =
            |line: String| Some(format!("{}: {line}\n{}", path.display(), run(&folder, &radio, &line).err()?));
        lines.into_iter().filter_map(failure).collect::<Vec<_>>()
    };
    let pages = pages();
    assert!(pages.iter().flat_map(|(_, page)| commands(page)).count() > 20);
    // A pool of its own, so that waiting for programs does not hold up the other tests' work.
    let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
    let failures: Vec<_> = pool.install(|| pages.par_iter().flat_map(run_page).collect());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// These have placeholders or are mere mentions, so they are held against the help.
#[test]
fn commands_within_sentences_have_the_options_that_they_name() {
    let folder = Folder::new();
    for (path, page) in pages() {
        let text = prose(&page).replace('\n', " ");
        for span in text.split('`').skip(1).step_by(2).filter_map(|span| span.strip_prefix("ridgehop ")) {
            let is_plain = |word: &&str| word.chars().all(|letter| letter.is_ascii_lowercase());
            let command: Vec<_> = span.split(' ').take_while(is_plain).collect();
            let help = folder.run(&format!("{} --help", command.join(" ")));
            let mut options = span.split([' ', '[', ']']).filter(|word| word.starts_with("--"));
            assert!(help.code == 0 && options.all(|option| help.stdout.contains(option)), "{}: {span}", path.display());
        }
    }
}
