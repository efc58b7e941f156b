//! Imports point one way: in the crate, inside `study` and inside `ui`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

fn source_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| source_files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// `study/sheet/mod.rs` is `["study", "sheet"]`.
fn module_of(file: &Path) -> Vec<String> {
    let relative = file.strip_prefix(SOURCE).unwrap().with_extension("");
    let names = relative.iter().map(|name| name.to_str().unwrap().to_owned());
    names.filter(|name| !["mod", "lib", "main"].contains(&name.as_str())).collect()
}

/// The paths at the start of `text`, with braces multiplied out, and the text after them.
fn read_paths(text: &str) -> (Vec<Vec<String>>, &str) {
    if let Some(mut rest) = text.strip_prefix('{') {
        let mut paths = Vec::new();
        while !rest.starts_with('}') {
            let (inner, after) = read_paths(rest.trim_start_matches([',', ' ', '\n']));
            paths.extend(inner);
            rest = &after[after.find([',', '}']).unwrap()..];
        }
        return (paths, &rest[1..]);
    }
    let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    if name.is_empty() {
        return (Vec::new(), rest);
    }
    let (tails, rest) = rest.strip_prefix("::").map_or((Vec::new(), rest), read_paths);
    if tails.is_empty() {
        return (vec![vec![name.to_owned()]], rest);
    }
    (tails.into_iter().map(|tail| [vec![name.to_owned()], tail].concat()).collect(), rest)
}

/// Every path in `code` that starts with `crate` or `super`, from the root of the crate.
fn paths_used(code: &str, module: &[String]) -> Vec<Vec<String>> {
    let mut used = Vec::new();
    let mut rest = code;
    while let Some(start) = ["crate::", "super::"].iter().filter_map(|prefix| rest.find(prefix)).min() {
        let (paths, after) = read_paths(&rest[start..]);
        rest = after;
        for path in paths {
            let mut absolute = module.to_vec();
            for name in path {
                match name.as_str() {
                    "crate" => absolute.clear(),
                    "super" => absolute.truncate(absolute.len() - 1),
                    _ => absolute.push(name),
                }
            }
            used.push(absolute);
        }
    }
    used
}

/// For each child of `folder`, the names inside `folder` that it uses. Comments and unit tests do not count.
fn imports_within(folder: &[&str]) -> BTreeMap<String, BTreeSet<String>> {
    let child = |path: &[String]| path.get(folder.len()).filter(|_| path[..folder.len()] == *folder).cloned();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in source_files(Path::new(SOURCE).join(folder.join("/"))) {
        let module = module_of(&file);
        let Some(user) = child(&module) else { continue };
        let text = fs::read_to_string(&file).unwrap();
        let lines = text.lines().take_while(|line| !line.starts_with("mod tests {"));
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        let used = paths_used(&code.join("\n"), &module).into_iter().filter_map(|path| child(&path));
        imports.entry(user.clone()).or_default().extend(used.filter(|name| *name != user));
    }
    imports
}

/// The groups of `mod` lines in a file, which blank lines part.
fn groups_in(file: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(Path::new(SOURCE).join(file)).unwrap().replace('\r', "");
    let declared = |line: &str| Some(line.strip_suffix(';')?.split_once("mod ")?.1.to_owned());
    let groups = text.split("\n\n").map(|group| Vec::from_iter(group.lines().filter_map(declared)));
    groups.filter(|group| !group.is_empty()).collect()
}

fn assert_layered(folder: &[&str], layers: &[Vec<String>]) {
    let layer_of = |name: &String| layers.iter().position(|layer| layer.contains(name));
    let imports = imports_within(folder);
    assert_eq!(imports.len(), layers.concat().len(), "every module has one layer");
    for (user, used) in &imports {
        for name in used {
            let is_lower = layer_of(name).is_some() && layer_of(name) < layer_of(user);
            assert!(is_lower, "in {folder:?}, {user} uses {name}, which is not in an earlier layer");
        }
    }
}

#[test]
fn paths_are_read_through_braces_and_super() {
    let module = ["ui".to_owned(), "map".to_owned(), "lines".to_owned()];
    let code = "use super::super::{app::App, state::{self, State as Other}};\nlet x = crate::geo::wrap(1);";
    let paths: Vec<_> = paths_used(code, &module).iter().map(|path| path.join("::")).collect();
    assert_eq!(paths, ["ui::app::App", "ui::state::self", "ui::state::State", "geo::wrap"]);
}

#[test]
fn modules_use_only_those_in_the_rows_above_their_own() {
    let table = include_str!("../../docs/how-it-works/architecture.md").split_once("| Module |").unwrap().1;
    let first_cells = table.lines().skip(2).map_while(|row| row.split('|').nth(1));
    let names = |cell: &str| cell.split('`').skip(1).step_by(2).map(str::to_owned).collect();
    assert_layered(&[], &Vec::from_iter(first_cells.map(names)));
}

#[test]
fn no_import_inside_the_studies_points_upward() {
    assert_layered(&["study"], &groups_in("study/mod.rs"));
}

#[test]
fn no_import_inside_the_window_points_upward() {
    assert_layered(&["ui"], &groups_in("ui/mod.rs"));
}

#[test]
fn no_two_studies_import_each_other() {
    for folder in ["trials", "operator", "research"] {
        let mut imports = imports_within(&["study", folder]);
        assert!(imports.len() > 3, "{folder} was read");
        // Whatever uses no module that is left cannot be on a cycle.
        while let Some((leaf, _)) = imports.iter().find(|(_, used)| !used.iter().any(|name| imports.contains_key(name)))
        {
            imports.remove(&leaf.clone());
        }
        assert_eq!(imports, BTreeMap::new(), "these lead into a cycle in {folder}");
    }
}

#[test]
fn what_draws_cannot_change_the_state() {
    let files = source_files(Path::new(SOURCE).join("ui"));
    let changes_state = |file: &&PathBuf| fs::read_to_string(file).unwrap().contains("&mut State");
    let changers: BTreeSet<_> = files.iter().filter(changes_state).map(|file| module_of(file)[1].clone()).collect();
    assert_eq!(changers, BTreeSet::from(["update".to_owned()]));
}
