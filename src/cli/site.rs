//! The commands about new sites, and about keeping them running: site, energy and solar.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, Subcommand, value_parser};
use serde::Serialize;

use super::output::{Answer, warn};
use super::session::{Session, replacing, warn_of_findings};
use super::values::{bounds, ids, number, one_of, within};
use crate::error::{Error, Result};
use crate::geo::{Area, LatLon, Outline, Place};
use crate::import::{read_outline, read_places};
use crate::network::Network;
use crate::plan::{Key, NodeKey, Overrides, Plan, Value};
use crate::propagation::Clutter;
use crate::radio::DEVICES;
use crate::study::operator::site::{Goal, LONGEST_WALK, MAX_SITES, Rules, SiteReport, Siting, Target, Wanted};
use crate::study::operator::{energy, site, solar};
use crate::text::count_of;
use crate::units::{Db, Metres};

#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Question {
    /// Where the next repeaters should go
    Site {
        #[command(subcommand)]
        #[serde(flatten)]
        tool: Tool,
        #[command(flatten)]
        #[serde(flatten)]
        terms: Box<Terms>,
    },
    /// What each node draws, and how long the network lasts on its batteries
    Energy {
        #[serde(skip)]
        plan: PathBuf,
    },
    /// Whether solar nodes survive the winter, and the smallest panel and battery
    Solar {
        #[serde(skip)]
        plan: PathBuf,
        /// Only this node (repeatable) [default: those with a panel, or else the repeaters]
        #[arg(long, value_name = "NAME")]
        only: Vec<String>,
        /// The days without any light that the smallest sizes must bridge
        #[arg(long, value_name = "N", default_value_t = solar::USUAL_DARK_DAYS, value_parser = within([0.0, 365.0]))]
        dark_days: f64,
    },
}

#[derive(Subcommand, Serialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum Tool {
    /// What a repeater at one spot would do, its lowest mast, and the best spot near by
    At {
        #[serde(skip)]
        plan: PathBuf,
        #[arg(value_name = "LAT,LON")]
        position: LatLon,
        /// How far to look for a better spot
        #[arg(long, value_name = "METRES", default_value_t = site::USUAL_WALK.0, value_parser = within([0.0, LONGEST_WALK.0]))]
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
    /// Cover an area, or a list of weighted places
    #[command(group = clap::ArgGroup::new("target").required(true).args(["area", "bounds", "places"]))]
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
    /// Map what one more repeater would add, by default round the plan's nodes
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
pub struct AreaArguments {
    /// Polygons in GeoJSON, KML or KMZ
    #[arg(long, value_name = "FILE")]
    area: Option<PathBuf>,
    #[arg(long, value_name = "SOUTH,WEST,NORTH,EAST", value_parser = bounds, conflicts_with = "area")]
    bounds: Option<Area>,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "New sites")]
pub struct Terms {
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
    #[arg(long, global = true, value_name = "DB", default_value_t = 0.0, value_parser = within([0.0, 60.0]))]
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

fn places(path: &Path) -> Result<Arc<[Place]>> {
    let (places, warnings) = read_places(path)?;
    warnings.iter().for_each(warn);
    Ok(places.into())
}

impl AreaArguments {
    fn outline(&self) -> Result<Option<Arc<Outline>>> {
        Ok(self.area.as_deref().map(read_outline).transpose()?.or(self.bounds.map(Outline::of_area)).map(Arc::new))
    }
}

impl Terms {
    fn rules(&self) -> Result<Rules> {
        let device = DEVICES.iter().find(|device| Some(device.name) == self.device.as_deref());
        let mut settings = device.map(Overrides::of_device).unwrap_or_default();
        self.mast
            .iter()
            .try_for_each(|&mast| settings.set(NodeKey::Height, Value::Number(mast)))
            .map_err(Error::BadInput)?;
        if let Some(kind) = self.surroundings {
            settings.set(NodeKey::Clutter, Value::Choice(kind as usize)).map_err(Error::BadInput)?;
        }
        Ok(Rules {
            settings,
            mast_limit: self.mast_limit.map(Metres),
            permitted: self.permitted.as_deref().map(places).transpose()?,
            no_go: self.no_go.iter().map(|path| read_outline(path).map(Arc::new)).collect::<Result<_>>()?,
            margin: Db(self.margin),
        })
    }

    /// Without any option, the plan is written as it is.
    fn write(&self, session: &Session, report: &SiteReport, plan: &Plan) -> Result<()> {
        let Some(path) = &self.output else { return Ok(()) };
        let option = report.options.get(usize::from(self.option) - 1);
        let mut plan = plan.clone();
        if option.is_none() && self.option > 1 {
            return Err(Error::Failed(format!(
                "there is no option {}: the search found {}",
                self.option,
                count_of(report.options.len(), "option")
            )));
        }
        option
            .and_then(|option| option.proposal())
            .iter()
            .try_for_each(|proposal| proposal.apply(&mut plan))
            .map_err(Error::Failed)?;
        session.save(&plan, path)
    }
}

impl Tool {
    fn siting(&self, plan: &Plan) -> Result<Siting> {
        Ok(match self {
            Self::At { position, walk, .. } => Siting::Spot { position: *position, walk: Metres(*walk) },
            Self::Connect { ends, two_routes, .. } => {
                Siting::Connect { ends: ids(plan, ends)?.try_into().ok(), is_doubled: *two_routes }
            }
            Self::Cover { ground, places: list, sites, share, .. } => Siting::Cover {
                target: match ground.outline()? {
                    Some(outline) => Target::Area(outline),
                    None => Target::Places(list.as_deref().map(places).transpose()?.unwrap_or_default()),
                },
                wanted: share.map_or(Wanted::Sites((*sites).into()), |percent| Wanted::Share(percent / 100.0)),
            },
            Self::Best { ground, goal, .. } => Siting::Best { within: ground.outline()?, goal: *goal },
        })
    }
}

fn site(session: &mut Session, tool: &Tool, terms: &Terms) -> Result<Answer> {
    let (Tool::At { plan, .. } | Tool::Connect { plan, .. } | Tool::Cover { plan, .. } | Tool::Best { plan, .. }) =
        tool;
    let map = if let Tool::Best { map, .. } = tool { map.as_deref() } else { None };
    map.into_iter().try_for_each(crate::export::check_heat_name)?;
    let plan = session.open(plan)?;
    let siting = tool.siting(&plan)?;
    let rules = terms.rules()?;
    // Which ground is needed may depend on the islands, and so on the ground under the plan.
    let terrain = session.terrain(&Network::tiles_needed(&plan))?;
    let mut network = Network::build(Arc::clone(&plan), &terrain, &session.progress)?;
    let wider = session.terrain(&siting.needs(&network, &rules)?)?;
    if wider != terrain {
        network = Network::build(Arc::clone(&plan), &wider, &session.progress)?;
    }
    warn_of_findings(&network);
    let study =
        |context: &crate::study::interface::StudyContext<'_>| {
            let network = Arc::new(network);
            let report = siting.answer(&network, &rules, context)?;
            report.heat.iter().zip(map).try_for_each(|(heat, path)| {
                replacing(path, || crate::export::write_heat(heat, &network.terrain, path))
            })?;
            terms.write(session, &report, &plan).map(|()| report)
        };
    session.ask(study, None)
}

pub fn answer(session: &mut Session, question: Question) -> Result<Answer> {
    match question {
        Question::Site { tool, terms } => site(session, &tool, &terms),
        Question::Energy { plan } => {
            let network = session.open_network(&plan, false)?;
            session.ask(|context| energy::energy(&network, context), None)
        }
        Question::Solar { plan, only, dark_days } => {
            let plan = session.open(&plan)?;
            let only = ids(&plan, &only)?;
            session.terrain(&solar::needs(&plan, &only))?;
            let network = session.network(plan)?;
            session.ask(|context| solar::solar(&network, &only, dark_days, context), None)
        }
    }
}
