//! What can be typed.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, value_parser};
use serde::Serialize;

use crate::geo::{Area, LatLon};
use crate::plan::{Key, LinksKey, RadioKey};
use crate::propagation::ModelKind;
use crate::study::coverage::Layer;
use crate::study::interface::values::{assignment, bounds, cover_url, number, one_of, tile_url};
use crate::study::trials::run::MAX_TRIALS;
use crate::units::Metres;

const DEFAULT_RANGE_KM: f64 = 50.0;

/// Plans LoRa meshes. Without a command it opens the window.
#[derive(Parser)]
#[command(name = "ridgehop", version)]
pub struct Arguments {
    /// A plan to open in the window
    pub plan: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: Common,
}

/// The options that every command takes.
#[derive(Args, Serialize)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Print one JSON document instead of tables
    #[arg(long, global = true)]
    #[serde(skip)]
    pub json: bool,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Contact no server; use only files and the cache
    #[arg(long, global = true)]
    pub offline: bool,
    /// A file of elevation or land cover, or a folder of them (repeatable)
    #[arg(long, visible_alias = "land-cover", global = true, value_name = "PATH")]
    #[serde(skip)]
    pub terrain: Vec<PathBuf>,
    /// A Terrarium tile server, with {z}, {x} and {y}
    #[arg(long, global = true, value_name = "URL", env = "RIDGEHOP_TERRAIN_URL", hide_env_values = true, value_parser = tile_url)]
    // An address may hold an access key, and manifests get shared.
    #[serde(skip)]
    pub terrain_url: Option<String>,
    /// A server of ESA WorldCover's files, with {tile}
    #[arg(long, global = true, value_name = "URL", env = "RIDGEHOP_LAND_COVER_URL", hide_env_values = true, value_parser = cover_url)]
    #[serde(skip)]
    pub land_cover_url: Option<String>,
    /// The random seed
    #[arg(long, global = true, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// How many trials to run [default: until delivery is known well enough]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_TRIALS as i64))]
    pub trials: Option<u32>,
    /// Change a plan-wide setting, such as radio.sf=7 (repeatable)
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
}

/// The commands that are not studies. Those come from the registry.
#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// How long a frame lasts
    Airtime(Airtime),
    /// The path loss over ground profiles that you supply
    Loss {
        /// One JSON case on each line
        #[serde(skip)]
        cases: PathBuf,
        /// One published model alone [default: the whole loss as a plan predicts it, surroundings included]
        #[arg(long, value_parser = one_of::<ModelKind>())]
        model: Option<ModelKind>,
    },
    /// Write a map layer as PNG, GeoTIFF, KMZ or GeoJSON contours
    Coverage(Coverage),
    /// Fetch terrain and land cover into the cache, for working offline; run it again to resume
    Download(Download),
    /// Print a shell's completions
    Completions {
        #[serde(skip)]
        shell: clap_complete::Shell,
    },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual {
        #[serde(skip)]
        folder: PathBuf,
    },
    /// Keep, restore or drop a named variant inside a plan
    Variant(super::variant::VariantArguments),
    /// Give nodes tracks from a CSV trace, a $time trace or a GPX file
    Track(super::track::TrackFileArguments),
    /// One trial's messages, and its events as files
    Trace(super::trace::TraceArguments),
    /// Write one page, a few lines or a map to send to the group
    Report(super::report::ReportArguments),
    /// Survey, listen to and change a real mesh through a radio
    Radio(super::measure::RadioArguments),
    #[command(flatten)]
    #[serde(untagged)]
    Exchange(super::exchange::Exchange),
    #[command(flatten)]
    #[serde(untagged)]
    Experiment(super::experiment::ExperimentCommand),
}

/// What is typed after `airtime`.
#[derive(Args, Serialize)]
pub struct Airtime {
    /// Spreading factor [default: 8]
    #[arg(long, value_parser = number(RadioKey::Sf.spec()))]
    pub sf: Option<f64>,
    /// Bandwidth in kHz [default: 62.5]
    #[arg(long, value_parser = number(RadioKey::Bandwidth.spec()))]
    pub bw: Option<f64>,
    /// Coding rate, 5 to 8 for 4/5 to 4/8 [default: 5]
    #[arg(long, value_parser = number(RadioKey::Cr.spec()))]
    pub cr: Option<f64>,
    /// The whole frame's length
    #[arg(long)]
    pub bytes: u8,
    /// Preamble symbols [default: MeshCore's, 32 up to SF8 and 16 above]
    #[arg(long, value_parser = value_parser!(u16).range(1..))]
    pub preamble: Option<u16>,
}

/// The area that a map or a download covers.
#[derive(Args, Serialize)]
pub struct Extent {
    /// How far from the nodes to go. If it is given, a signal layer follows no signal further [default: 50]
    #[arg(long, value_name = "KM", value_parser = number(LinksKey::MaxRange.spec()))]
    pub range_km: Option<f64>,
    /// The area, in place of the one round the nodes
    #[arg(long, value_name = "SOUTH,WEST,NORTH,EAST", value_parser = bounds)]
    pub bounds: Option<Area>,
}

/// What is typed after `coverage`.
#[derive(Args, Serialize)]
pub struct Coverage {
    #[serde(skip)]
    pub plan: PathBuf,
    /// Ending in .png, .tif, .kmz or .geojson
    #[arg(short, long, value_name = "FILE")]
    #[serde(skip)]
    pub output: PathBuf,
    #[arg(long, default_value = "chance", value_parser = one_of::<Layer>())]
    pub layer: Layer,
    /// Cells along each side
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u16).range(2..=4096))]
    pub size: u16,
    #[command(flatten)]
    #[serde(flatten)]
    pub extent: Extent,
    /// Signal layers: only this node (repeatable)
    #[arg(long, value_name = "NAME", group = "servers")]
    pub node: Vec<String>,
    /// Signal layers: only the repeaters that relay this region
    #[arg(long, group = "servers")]
    pub region: Option<String>,
    /// Signal layers: only the repeaters that stand already
    #[arg(long, group = "servers")]
    pub existing: bool,
    /// Signal layers: only the planned repeaters
    #[arg(long, group = "servers")]
    pub planned: bool,
    /// Delivery to a handheld: only this node's messages
    #[arg(long, value_name = "NAME")]
    pub sender: Option<String>,
    /// Layers under load: how many simulated messages to rest on
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = value_parser!(u32).range(1..=100_000))]
    pub messages: u32,
    /// Follow every repeater to every cell, even where it seems unable to matter. This takes several times as long
    #[arg(long)]
    pub exact: bool,
    /// Map the difference from this plan
    #[arg(long, value_name = "PLAN")]
    #[serde(skip)]
    pub baseline: Option<PathBuf>,
}

/// What is typed after `download`.
#[derive(Args, Serialize)]
pub struct Download {
    /// Fetch the ground round this plan's nodes
    #[arg(required_unless_present = "bounds")]
    #[serde(skip)]
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub extent: Extent,
    /// Only say how much there is to fetch
    #[arg(long)]
    pub dry_run: bool,
}

impl Extent {
    pub fn around(&self, positions: impl IntoIterator<Item = LatLon>) -> Option<Area> {
        let range = Metres::from_km(self.range_km.unwrap_or(DEFAULT_RANGE_KM));
        self.bounds.or_else(|| Some(Area::around(positions)?.grown(range)))
    }
}

/// The arguments, with a space before any like `-33.9,151.2` so that it is not taken for options.
pub fn command_line() -> impl Iterator<Item = OsString> {
    let is_file_name =
        |text: &str| text.rsplit_once('.').is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic));
    std::env::args_os().map(move |argument| match argument.to_str() {
        Some(text) if matches!(text.as_bytes(), [b'-', b'0'..=b'9' | b'.', ..]) && !is_file_name(text) => {
            format!(" {text}").into()
        }
        _ => argument,
    })
}
