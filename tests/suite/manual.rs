//! The manual's examples work, its links resolve, and it names every setting.

#[cfg(unix)]
mod commands;

use std::fs;
use std::path::{Path, PathBuf};

use ridgehop::plan::{
    BalancerKey, BridgeKey, ChannelKey, ClientKey, Key, LinksKey, MacKey, MobilityKey, NodeKey, RadioKey, RoutingKey,
    ServerKey, TrafficKey, TrialKey, WireKey,
};

use crate::support::{Folder, assert_near};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each page's path and text. They are looked for, so that a new one cannot be missed.
fn pages() -> Vec<(PathBuf, String)> {
    let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let docs = Path::new(ROOT).join("docs");
    let parts = entries(docs.clone()).filter(|path| path.is_dir());
    let files = [PathBuf::from(ROOT), docs].into_iter().chain(parts).flat_map(entries);
    let pages = files.filter(|path| path.extension().is_some_and(|end| end == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// What lies outside the fenced blocks.
fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// As GitHub makes them from headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(|line| anchor(line.trim_start_matches('#'))).collect()
}

#[test]
fn links_resolve() {
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let text = prose(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.to_owned());
            if !target.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_contents_list_every_page() {
    let contents = include_str!("../../docs/README.md");
    for (path, _) in pages() {
        let Ok(name) = path.strip_prefix(Path::new(ROOT).join("docs")) else { continue };
        let name = name.to_string_lossy().replace('\\', "/");
        assert!(name == "README.md" || contents.contains(&format!("]({name})")), "the contents lack {name}");
    }
}

fn example<'a>(page: &'a str, language: &str) -> &'a str {
    page.split_once(&format!("```{language}")).unwrap().1.split_once("```").unwrap().0.trim()
}

#[test]
fn every_setting_has_a_row() {
    let names =
        [RadioKey::NAMES, NodeKey::NAMES, LinksKey::NAMES, ChannelKey::NAMES, TrafficKey::NAMES, TrialKey::NAMES];
    let wired = [WireKey::NAMES, BridgeKey::NAMES, BalancerKey::NAMES, ServerKey::NAMES, ClientKey::NAMES];
    let routed = [RoutingKey::NAMES, MacKey::NAMES, MobilityKey::NAMES];
    for name in [names.concat(), routed.concat(), wired.concat()].concat() {
        assert!(include_str!("../../docs/reference/settings.md").contains(&format!("| `{name}` |")), "{name}");
    }
}

#[test]
fn paths_in_the_architecture_exist() {
    let spans = include_str!("../../docs/how-it-works/architecture.md").split('`').skip(1).step_by(2);
    for path in spans.filter(|span| span.contains('/') && !span.contains(' ')) {
        assert!(["", "src"].iter().any(|folder| Path::new(ROOT).join(folder).join(path).exists()), "{path}");
    }
}

#[test]
fn the_example_files_are_read() {
    let folder = Folder::new();
    folder.write("plan.ron", example(include_str!("../../docs/reference/plan-format.md"), "ron"));
    assert_eq!(folder.result("run plan.ron --trials 2")["nodes"].as_array().unwrap().len(), 3);
    folder.write("nodes.csv", example(include_str!("../../docs/reference/import.md"), "csv"));
    folder.result("import nodes.csv -o new.ron");
    assert_near(folder.result("check new.ron")["nodes"][0]["height_m"].as_f64().unwrap(), 9.144, 1e-9);
    folder.write("cases.jsonl", example(include_str!("../../docs/reference/commands.md"), "json"));
    assert_eq!(folder.result("loss cases.jsonl")["cases"][0]["id"], "ridge");
}

#[test]
fn the_wired_examples_are_read() {
    let folder = Folder::new();
    folder.write("bridge.ron", example(include_str!("../../docs/how-it-works/wires.md"), "ron"));
    assert_eq!(folder.result("check bridge.ron --effective")["bridges"][0]["wire"]["down"]["delay_ms"], 5.0);
    folder.write("service.ron", example(include_str!("../../docs/how-it-works/services.md"), "ron"));
    assert_eq!(
        folder.result("run service.ron --trials 1 --set clients.homes.count=20")["transfers"].as_array().unwrap().len(),
        70
    );
}
