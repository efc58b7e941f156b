//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::chain::ChainReport;
use super::{MAX_PATH_LENGTH, Site, path};
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::{Key, NodeKey, Plan};
use crate::propagation::{Clutter, ModelKind};
use crate::study::interface::values::{number, one_of};
use crate::study::interface::{CommandInputs, Invocation, LinksNeeded, Study, StudyContext, Tab, WindowInputs};
use crate::terrain::TileSet;
use crate::units::Metres;

/// The loss, link budget and mast heights of a path, or of a chain of them.
#[derive(Clone, PartialEq)]
pub struct PathStudy {
    /// Two or more.
    sites: Vec<Site>,
}

/// What is typed after `path`.
#[derive(Args, Serialize)]
pub struct PathArguments {
    /// Two or more positions, or with --plan the names of nodes
    #[arg(required = true, num_args = 2.., value_name = "LAT,LON")]
    points: Vec<String>,
    /// Antenna heights above the ground, one for each point [default: a repeater's]
    #[arg(long, value_name = "TX,RX", value_delimiter = ',', value_parser = number(NodeKey::Height.spec()))]
    heights: Vec<f64>,
    /// What stands round each point, with commas between [default: from land cover, or else suburban]
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = one_of::<Clutter>())]
    surroundings: Vec<Clutter>,
    /// Take the radio, the model and named nodes from this plan
    #[arg(long)]
    #[serde(skip)]
    plan: Option<PathBuf>,
    /// The propagation model [default: the plan's]
    #[arg(long, value_parser = one_of::<ModelKind>())]
    model: Option<ModelKind>,
}

impl PathArguments {
    /// A node of the plan, or else a repeater at a position, which is then called `letter`.
    fn site(&self, plan: &Plan, point: &str, letter: char) -> Result<Site> {
        let refusal = match (plan.find(point), point.parse::<LatLon>()) {
            (Ok(node), _) => match Site::of_node(plan, node) {
                Some(site) => return Ok(site),
                None => format!("{point} has no position"),
            },
            (_, Ok(position)) => return Ok(Site::at(plan, letter, Role::Repeater, position)),
            (Err(cause), Err(_)) if self.plan.is_some() => cause.to_string(),
            (_, Err(cause)) => cause.to_string(),
        };
        Err(Error::BadInput(refusal))
    }

    fn sites(&self, plan: &Plan) -> Result<Vec<Site>> {
        let lettered = self.points.iter().zip(('A'..='Z').cycle());
        let mut sites: Vec<_> =
            lettered.map(|(point, letter)| self.site(plan, point, letter)).collect::<Result<_>>()?;
        let count = sites.len();
        for (option, given) in [("heights", self.heights.len()), ("surroundings", self.surroundings.len())] {
            if given != 0 && given != count {
                return Err(Error::BadInput(format!(
                    "--{option} needs {count} {option} with commas between, one for each point"
                )));
            }
        }
        for (site, &kind) in sites.iter_mut().zip(&self.surroundings) {
            site.settings.clutter = kind;
        }
        for (site, &height) in sites.iter_mut().zip(&self.heights) {
            site.settings.height_m = Metres(height);
        }
        Ok(sites)
    }
}

impl Study for PathStudy {
    const NAME: &'static str = "path";
    const SUMMARY: Option<&'static str> =
        Some("The loss, link budget and mast heights of a path, or of a chain of them");
    const TABS: &'static [Tab] = &[];

    type Arguments = PathArguments;
    type Choices = ();
    type Report = ChainReport;

    fn from_arguments(arguments: PathArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let mut plan = arguments.plan.as_deref().map(Plan::load).transpose()?.unwrap_or_default();
        plan.links.model = arguments.model.unwrap_or(plan.links.model);
        let plan = inputs.adopt(plan)?;
        let sites = arguments.sites(&plan)?;
        Ok(Invocation::new(plan, Self { sites }))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        None
    }

    fn links_needed(&self) -> LinksNeeded {
        LinksNeeded::None
    }

    fn terrain(&self, _: &Plan) -> Result<TileSet> {
        let mut tiles = TileSet::default();
        for [from, to] in self.sites.array_windows() {
            if from.position.distance_to(to.position) > MAX_PATH_LENGTH {
                return Err(Error::BadInput(format!(
                    "{} and {} are more than {} km apart",
                    from.name,
                    to.name,
                    MAX_PATH_LENGTH.km()
                )));
            }
            tiles.add(&TileSet::between([from.position, to.position], MAX_PATH_LENGTH));
        }
        Ok(tiles)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<ChainReport> {
        let legs = self.sites.array_windows().map(|[from, to]| path(&network.plan, &network.terrain, [from, to]));
        Ok(ChainReport { legs: legs.collect(), units: context.units })
    }
}
