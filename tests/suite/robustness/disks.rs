//! Saving loses nothing: not to a kill, a failing disk, another writer or a mistyped name.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::plan;
use crate::support::air::node;
use crate::support::{Folder, Reply, Server, terrarium_tile};

const MESH: &str = "(version: 1, nodes: [(id: 1, name: \"A\", role: \"repeater\", position: (50, 10))])";

fn with_mesh() -> Folder {
    let folder = Folder::new();
    folder.write("p.ron", MESH);
    folder.write("t.csv", "0,A,5,5\n");
    folder
}

fn hidden_files(folder: &Folder) -> Vec<String> {
    let names = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with('.')).collect()
}

/// A limit on the size of files ends a write halfway: by a signal as a kill does, or else by an error as a full disk does.
#[cfg(unix)]
#[test]
fn a_save_that_is_killed_or_fails_halfway_leaves_the_plan_whole_and_no_lasting_litter() {
    let folder = with_mesh();
    let save_after = |preparation: &str| {
        let script = format!("{preparation}; ulimit -c 0; ulimit -f 1; exec \"$0\" variant p.ron keep v --offline");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_ridgehop")]).current_dir(folder.path(""));
        shell.env("RIDGEHOP_HOME", folder.path("home")).output().unwrap()
    };
    assert_eq!(
        (save_after("true").status.code(), hidden_files(&folder).len(), &*folder.read("p.ron")),
        (None, 1, MESH)
    );
    let failed = save_after("trap '' XFSZ");
    assert!(String::from_utf8_lossy(&failed.stderr).contains("could not write p.ron"));
    assert_eq!((failed.status.code(), hidden_files(&folder).len(), &*folder.read("p.ron")), (Some(1), 0, MESH));
}

#[test]
fn a_draft_that_is_being_written_is_not_swept_away() {
    let folder = with_mesh();
    let draft = ridgehop::files::draft(&folder.path(""), b"half").unwrap();
    folder.result("variant p.ron keep v");
    assert!(draft.path().exists());
}

#[test]
fn a_draft_that_was_abandoned_is_swept_away() {
    let folder = with_mesh();
    ridgehop::files::draft(&folder.path(""), b"half").unwrap().keep().unwrap();
    assert_eq!(hidden_files(&folder).len(), 1);
    folder.result("variant p.ron keep v");
    assert_eq!(hidden_files(&folder), [""; 0]);
}

/// As a virus scanner or a backup program does. The reader waits for the draft, so that the save must meet it.
#[test]
fn a_plan_is_saved_although_another_program_is_reading_it() {
    let folder = with_mesh();
    let reader = fs::File::open(folder.path("p.ron")).unwrap();
    let mut save = folder.command("variant p.ron keep v").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let has_draft = || hidden_files(&folder).iter().any(|name| name.contains("draft"));
    while !has_draft() && save.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    std::thread::sleep(std::time::Duration::from_millis(100));
    drop(reader);
    assert!(save.wait().unwrap().success());
    assert_eq!(plan(&folder.read("p.ron")).variants.len(), 1);
}

#[test]
fn a_read_only_plan_is_left_alone() {
    let folder = with_mesh();
    let mut permissions = fs::metadata(folder.path("p.ron")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path("p.ron"), permissions).unwrap();
    assert!(folder.run("variant p.ron keep v").stderr.contains("read-only") && folder.read("p.ron") == MESH);
}

#[test]
fn a_plan_that_is_edited_while_a_command_runs_is_kept_and_so_is_the_result() {
    let folder = with_mesh();
    let edited = MESH.replace("\"A\"", "\"Edited\"");
    let path = folder.path("p.ron");
    let text = edited.clone();
    let server = Server::start(move |_| {
        fs::write(&path, &text).unwrap();
        Reply::new(200, json!({ "nodes": [node("aa", "repeater", 0.0)] }).to_string())
    });
    let ran = folder.run(&format!("import {} -o p.ron", server.url("")));
    assert!(ran.code == 1 && ran.stderr.contains("was changed") && ran.stderr.contains("p-1.ron"), "{}", ran.stderr);
    assert_eq!((folder.read("p.ron"), plan(&folder.read("p-1.ron")).nodes().len()), (edited, 2));
}

#[test]
fn a_result_replaces_an_earlier_one_but_never_an_unrelated_file() {
    let folder = with_mesh();
    for (name, text, cause) in
        [("notes.txt", "Keys".into(), "not a plan"), ("other.ron", MESH.replace("\"A\"", "\"Z\""), "another mesh")]
    {
        folder.write(name, &text);
        let ran = folder.run(&format!("track p.ron t.csv -o {name}"));
        assert!(ran.code == 1 && ran.stderr.contains(cause) && folder.read(name) == text, "{}", ran.stderr);
    }
    assert_eq!(plan(&folder.read("other-1.ron")).tracks.len(), 1);
    folder.result("track p.ron t.csv -o other-1.ron --set radio.sf=9");
    assert_eq!(plan(&folder.read("other-1.ron")).radio.sf, 9);
}

#[test]
fn a_damaged_cache_heals_and_one_that_cannot_be_written_is_reported() {
    let folder = Folder::new();
    let server = Server::start(|url| Reply::new(200, terrarium_tile(url, |_| 5)));
    let download = format!("download --bounds 47.35,8.0,47.6,8.4 --terrain-url {}", server.tile_url());
    let path = format!("path 47.5,8.2 47.5,8.3 --offline --terrain-url {}", server.tile_url());
    folder.result(&download);
    let files = Vec::from_iter(fs::read_dir(folder.path("home/cache/terrain")).unwrap().flatten());
    let damages: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |bytes| bytes.truncate(300), |bytes| *bytes.last_mut().unwrap() ^= 1];
    for (file, damage) in files.iter().zip(damages.iter().cycle()) {
        let mut bytes = fs::read(file.path()).unwrap();
        damage(&mut bytes);
        fs::write(file.path(), bytes).unwrap();
    }
    assert_eq!(folder.result(&path)["terrain_missing"], true);
    folder.result(&download);
    assert_eq!((server.requests().len(), &folder.result(&path)["terrain_missing"]), (18, &false.into()));
    fs::remove_dir_all(folder.path("home/cache")).unwrap();
    folder.write("home/cache", "in the way");
    assert!(folder.run(&download).stderr.contains("could not be kept"));
}

#[test]
fn a_file_that_a_command_writes_over_is_kept() {
    let folder = with_mesh();
    let sheet = "name,lat,lon,notes\nA,50,10,Key under the stone\n";
    folder.write("n.csv", sheet);
    let said = [(); 2].map(|()| folder.run("export p.ron -o n.csv").stderr.contains("is kept as"));
    let kept =
        fs::read_dir(folder.path("home/replaced")).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    assert_eq!((said, Vec::from_iter(kept)), ([true, false], vec![sheet.into()]));
}
