//! What is typed after `site`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, Subcommand, value_parser};
use serde::Serialize;

use super::{DEFAULT_WALK, Goal, MAX_MARGIN, MAX_SITES, MAX_WALK, Rules, Siting, Target, Wanted};
use crate::error::{Error, Result};
use crate::geo::{Area, LatLon, Outline, Place};
use crate::import::{read_outline, read_places};
use crate::plan::{Key, NodeKey, Overrides, Plan, SavedWork, Value};
use crate::propagation::Clutter;
use crate::radio::DEVICES;
use crate::study::interface::values::{bounds, ids, number, one_of, within};
use crate::study::interface::{CommandInputs, Invocation, Outputs};
use crate::units::{Db, Metres};

/// One of the four siting questions, and the terms that they share.
#[derive(Args, Serialize)]
pub struct SiteArguments {
    #[command(subcommand)]
    #[serde(flatten)]
    tool: Tool,
    #[command(flatten)]
    #[serde(flatten)]
    terms: Terms,
}

#[derive(Subcommand, Serialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
enum Tool {
    /// What a repeater at one spot would do, its lowest mast, and the best spot near by
    At {
        #[serde(skip)]
        plan: PathBuf,
        #[arg(value_name = "LAT,LON")]
        position: LatLon,
        /// How far to look for a better spot
        #[arg(long, value_name = "METRES", default_value_t = DEFAULT_WALK.0, value_parser = within([0.0, MAX_WALK.0]))]
        walk: f64,
    },
    /// Join two nodes, or the two largest islands, with the fewest new sites
    Connect {
        #[serde(skip)]
        plan: PathBuf,
        #[arg(num_args = 2, value_names = ["FROM", "TO"])]
        ends: Vec<String>,
        /// Find two routes that share no site
        #[arg(long)]
        two_routes: bool,
    },
    /// Cover an area, or a list of weighted places; by default, those saved with the plan
    #[command(group = clap::ArgGroup::new("target").args(["area", "bounds", "places"]))]
    Cover {
        #[serde(skip)]
        plan: PathBuf,
        #[command(flatten)]
        #[serde(flatten)]
        ground: AreaArguments,
        /// A table or points of places, each perhaps with a weight
        #[arg(long, value_name = "FILE")]
        places: Option<PathBuf>,
        /// At most this many new sites
        #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=MAX_SITES as i64))]
        sites: u8,
        /// In place of a number, the fewest sites that cover this share
        #[arg(long, value_name = "PERCENT", conflicts_with = "sites", value_parser = within([0.0, 100.0]))]
        share: Option<f64>,
    },
    /// Map what one more repeater would add, by default in the plan's saved area or round its nodes
    Best {
        #[serde(skip)]
        plan: PathBuf,
        #[command(flatten)]
        #[serde(flatten)]
        ground: AreaArguments,
        #[arg(long, default_value = "coverage", value_parser = one_of::<Goal>())]
        goal: Goal,
        /// Write the map, as .png or .tif
        #[arg(long, value_name = "FILE")]
        #[serde(skip)]
        map: Option<PathBuf>,
    },
}

#[derive(Args, Serialize)]
struct AreaArguments {
    /// Polygons in GeoJSON, KML or KMZ
    #[arg(long, value_name = "FILE")]
    area: Option<PathBuf>,
    #[arg(long, value_name = "SOUTH,WEST,NORTH,EAST", value_parser = bounds, conflicts_with = "area")]
    bounds: Option<Area>,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "New sites")]
struct Terms {
    /// The board [default: as the plan's repeaters]
    #[arg(long, global = true, value_parser = PossibleValuesParser::new(DEVICES.map(|device| PossibleValue::new(device.name).help(device.label))))]
    device: Option<String>,
    /// The antenna's height [default: as the plan's repeaters]
    #[arg(long, global = true, value_name = "METRES", value_parser = number(NodeKey::Height.spec()))]
    mast: Option<f64>,
    /// What stands round the antenna [default: from land cover, or else suburban]
    #[arg(long, global = true, value_name = "KIND", value_parser = one_of::<Clutter>())]
    surroundings: Option<Clutter>,
    /// No antenna may be higher, not even a permitted site's own
    #[arg(long, global = true, value_name = "METRES", value_parser = number(NodeKey::Height.spec()))]
    mast_limit: Option<f64>,
    /// What each new hop needs both ways, on top of the fade allowance
    #[arg(long, global = true, value_name = "DB", default_value_t = 0.0, value_parser = within([0.0, MAX_MARGIN.0]))]
    margin: f64,
    /// Choose only among the sites in this table or file of points
    #[arg(long, global = true, value_name = "FILE")]
    permitted: Option<PathBuf>,
    /// Polygons where no site may stand (repeatable)
    #[arg(long, global = true, value_name = "FILE")]
    no_go: Vec<PathBuf>,
    /// Write the plan with the sites of one option
    #[arg(short, long, global = true, value_name = "PLAN")]
    #[serde(skip)]
    output: Option<PathBuf>,
    /// The option to write
    #[arg(long, global = true, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=3))]
    option: u8,
}

impl SiteArguments {
    /// Opens the plan and the files of places and areas.
    pub(super) fn read(self, inputs: &mut dyn CommandInputs) -> Result<Invocation<(Siting, Rules)>> {
        let Self { tool, terms } = self;
        let (Tool::At { plan, .. } | Tool::Connect { plan, .. } | Tool::Cover { plan, .. } | Tool::Best { plan, .. }) =
            &tool;
        let plan = inputs.open(plan)?;
        let siting = tool.siting(&plan, inputs)?;
        let rules = terms.rules(&plan.work, inputs)?;
        let map = if let Tool::Best { map, .. } = tool { map } else { None };
        let outputs =
            Outputs { plan: terms.output, proposal: (terms.option > 1).then(|| usize::from(terms.option) - 1), map };
        Ok(Invocation { plan, study: (siting, rules), outputs })
    }
}

fn places(path: Option<&Path>, inputs: &mut dyn CommandInputs) -> Result<Option<Arc<[Place]>>> {
    let Some(path) = path else { return Ok(None) };
    let (places, warnings) = read_places(path)?;
    for warning in &warnings {
        inputs.warn(warning);
    }
    Ok(Some(places.into()))
}

impl AreaArguments {
    fn outline(&self) -> Result<Option<Arc<Outline>>> {
        let from_file = self.area.as_deref().map(read_outline).transpose()?;
        Ok(from_file.or(self.bounds.map(Outline::of_area)).map(Arc::new))
    }
}

impl Terms {
    fn rules(&self, saved: &SavedWork, inputs: &mut dyn CommandInputs) -> Result<Rules> {
        let device = DEVICES.iter().find(|device| Some(device.name) == self.device.as_deref());
        let mut settings = device.map(Overrides::of_device).unwrap_or_default();
        if let Some(mast) = self.mast {
            settings.set(NodeKey::Height, Value::Number(mast))?;
        }
        if let Some(kind) = self.surroundings {
            settings.set(NodeKey::Clutter, Value::Choice(kind as usize))?;
        }
        let mut permitted = places(self.permitted.as_deref(), inputs)?;
        if permitted.is_none() && saved.permitted.is_some() {
            inputs.warn("only the permitted sites that are saved with the plan are used");
            permitted.clone_from(&saved.permitted);
        }
        if !saved.no_go.is_empty() {
            inputs.warn("the no-go areas that are saved with the plan are kept clear");
        }
        let mut no_go = saved.no_go.clone();
        for path in &self.no_go {
            no_go.push(Arc::new(read_outline(path)?));
        }
        Ok(Rules { settings, mast_limit: self.mast_limit.map(Metres), permitted, no_go, margin: Db(self.margin) })
    }
}

impl Tool {
    fn siting(&self, plan: &Plan, inputs: &mut dyn CommandInputs) -> Result<Siting> {
        Ok(match self {
            Self::At { position, walk, .. } => Siting::Spot { position: *position, walk: Metres(*walk) },
            Self::Connect { ends, two_routes, .. } => {
                Siting::Connect { ends: ids(plan, ends)?.try_into().ok(), needs_two_routes: *two_routes }
            }
            Self::Cover { ground, places: list, sites, share, .. } => Siting::Cover {
                target: match (ground.outline()?, places(list.as_deref(), inputs)?) {
                    (Some(outline), _) => Target::Area(outline),
                    (None, Some(places)) => Target::Places(places),
                    (None, None) => Target::saved_in(&plan.work).ok_or_else(|| {
                        Error::BadInput("the plan has no saved area; give --area, --bounds or --places".into())
                    })?,
                },
                wanted: share.map_or(Wanted::Sites((*sites).into()), |percent| Wanted::Share(percent / 100.0)),
            },
            Self::Best { ground, goal, .. } => {
                Siting::Best { within: ground.outline()?.or_else(|| plan.work.area.clone()), goal: *goal }
            }
        })
    }
}
