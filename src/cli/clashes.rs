//! Refuses a command that would write over one of its own inputs, or write two outputs to one file.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Command};

use crate::error::{Error, Result};
use crate::files;
use crate::preferences::{Home, Preferences};
use crate::terrain::ElevationFile;

/// The arguments that name a file to write. Every other path is read.
const OUTPUTS: [&str; 5] = ["output", "events", "measurements", "capture", "map"];

/// A path on the command line.
struct PathArgument {
    /// Its argument's name.
    id: String,
    path: PathBuf,
    /// Whether the help calls it a PLAN.
    is_plan: bool,
}

/// Those of the command and its subcommands.
fn paths_given(command: &Command, matches: &ArgMatches) -> Vec<PathArgument> {
    let mut given = Vec::new();
    for argument in command.get_arguments() {
        let id = argument.get_id().as_str();
        let is_plan =
            id == "plan" || argument.get_value_names().is_some_and(|names| names.iter().any(|name| name == "PLAN"));
        let paths = matches.try_get_many::<PathBuf>(id).ok().flatten().into_iter().flatten();
        given.extend(paths.map(|path| PathArgument { id: id.to_owned(), path: path.clone(), is_plan }));
    }
    if let Some((name, inner)) = matches.subcommand() {
        given.extend(command.find_subcommand(name).into_iter().flat_map(|command| paths_given(command, inner)));
    }
    given
}

pub fn check(command: &Command, matches: &ArgMatches) -> Result<()> {
    let (outputs, inputs): (Vec<_>, Vec<_>) =
        paths_given(command, matches).into_iter().partition(|given| OUTPUTS.contains(&&*given.id));
    for (index, output) in outputs.iter().enumerate() {
        let is_same = |other: &&PathArgument| files::is_same_file(&other.path, &output.path);
        if outputs[..index].iter().any(|other| is_same(&other)) {
            return Err(Error::in_file(&output.path, "it is given for two outputs; each needs a file of its own"));
        }
        // A plan may be saved back to its own file, which has guards of its own.
        let is_replaced = inputs.iter().filter(is_same).any(|input| !(input.is_plan && output.is_plan));
        if is_replaced || is_terrain(&output.path, &inputs)? {
            return Err(Error::in_file(&output.path, "it is one of this command's inputs; write to another file"));
        }
    }
    Ok(())
}

fn is_terrain(path: &Path, inputs: &[PathArgument]) -> Result<bool> {
    if !path.is_file() {
        return Ok(false);
    }
    let mut sources = Preferences::load(Home::find().as_ref())?.terrain_paths;
    sources.extend(inputs.iter().filter(|input| input.id == "terrain").map(|input| input.path.clone()));
    Ok(ElevationFile::is_among(path, &sources))
}
