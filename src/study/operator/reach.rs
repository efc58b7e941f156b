//! From this spot, whom does a handheld hear, and who hears it?

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::path::Site;
use crate::error::Result;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::network::{Budget, Network};
use crate::plan::{NodeId, Plan};
use crate::propagation::{Paths, Surroundings, Terminal};
use crate::study::interface::{CommandInputs, Invocation, LinksNeeded, Study, StudyContext, Tab, WindowInputs};
use crate::study::sheet::{Report, Sheet, Table};
use crate::study::wording::figures::{chance, hundredths};
use crate::terrain::TileSet;
use crate::text::count_of;
use crate::units::Db;

/// The answer of `reach`: the nodes that a handheld at one spot has a link with.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReachReport {
    /// The nodes with a link in at least one direction, the best two-way link first.
    pub nodes: Vec<Contact>,
    /// Nodes in range whose path lacks terrain.
    pub unknown: usize,
    /// `None` if the model does not count them.
    pub surroundings: Option<Surroundings>,
}

/// A node that the handheld hears, or is heard by.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contact {
    pub id: NodeId,
    pub name: String,
    pub distance_km: f64,
    /// From the node to the handheld, and back.
    pub hears_margin_db: f64,
    pub heard_margin_db: f64,
    /// The chance that the link works both ways.
    pub chance: f64,
}

impl Contact {
    pub(crate) fn weaker_margin(&self) -> Db {
        Db(self.hears_margin_db.min(self.heard_margin_db))
    }
}

pub fn reach(network: &Network, site: &Site) -> ReachReport {
    let links = &network.plan.links;
    let terrain = &network.terrain;
    let here = site.station(&network.plan, &network.terrain);
    let mut paths = Paths::new(links.model(), terrain);
    let terminal = Terminal::new(terrain, site.position, here.end());
    let surroundings = Some(here.surroundings).filter(|&surroundings| links.model().counts(surroundings));
    let mut report = ReachReport { nodes: Vec::new(), unknown: 0, surroundings };
    for resolved in network.nodes.iter().filter(|resolved| here.modem.can_decode(&resolved.station.modem)) {
        let there = &resolved.station;
        let Some(position) = there.position else { continue };
        let distance = position.distance_to(site.position);
        if distance > links.max_range() {
            continue;
        }
        let budgets = |loss| [(there, &here), (&here, there)].map(|(from, to)| Budget::new(from, to, loss, links));
        let lossless = budgets(Db(0.0)).map(|budget| budget.margin());
        let max_loss = Db(lossless[0].0.max(lossless[1].0));
        let far_end = Terminal::new(terrain, position, there.end());
        match paths.loss(here.path_frequency_mhz(there), &far_end, &terminal, max_loss) {
            None => report.unknown += 1,
            Some(loss) if loss < max_loss => report.nodes.push(Contact {
                id: resolved.node.id,
                name: resolved.node.name.clone(),
                distance_km: hundredths(distance.km()),
                hears_margin_db: hundredths((lossless[0] - loss).0),
                heard_margin_db: hundredths((lossless[1] - loss).0),
                chance: Budget::weaker(budgets(loss)).chance(),
            }),
            Some(_) => {}
        }
    }
    report.nodes.sort_by(|a, b| b.weaker_margin().0.total_cmp(&a.weaker_margin().0));
    report
}

impl ReachReport {
    pub fn summary(&self) -> String {
        let count = |holds: fn(&Contact) -> bool| self.nodes.iter().filter(|contact| holds(contact)).count();
        let hears = count(|contact| contact.hears_margin_db > 0.0);
        let heard_by = count(|contact| contact.heard_margin_db > 0.0);
        let known = match (self.nodes.is_empty(), self.unknown) {
            (true, 0) => "A handheld here hears nobody, and nobody hears it.".to_owned(),
            (true, _) => "No link is known from here.".to_owned(),
            (false, _) => format!("A handheld here hears {} and is heard by {heard_by}.", count_of(hears, "node")),
        };
        let unknown = (self.unknown > 0)
            .then(|| format!(" Terrain is missing on the way to {}.", count_of(self.unknown, "node")));
        let surroundings = self.surroundings.map(|surroundings| format!(" Its surroundings are {surroundings}."));
        known + &unknown.unwrap_or_default() + &surroundings.unwrap_or_default()
    }
}

impl Report for ReachReport {
    fn sheet(&self) -> Sheet {
        let rows = self.nodes.iter().map(|contact| {
            let cells = [
                contact.name.clone(),
                format!("{:.1}", contact.distance_km),
                chance(contact.chance),
                format!("{:.1}", contact.hears_margin_db),
                format!("{:.1}", contact.heard_margin_db),
            ];
            (vec![contact.id], cells)
        });
        let headers = ["Node", "Distance, km", "Chance", "Margin from it, dB", "Margin to it, dB"];
        Sheet { headline: self.summary(), tables: vec![Table::new("", headers, 1, rows)], ..Sheet::default() }
    }
}

/// Whom a handheld at one spot hears, and who hears it.
#[derive(Clone, PartialEq)]
pub struct ReachStudy {
    position: LatLon,
}

/// What is typed after `reach`.
#[derive(Args, Serialize)]
pub struct ReachArguments {
    #[serde(skip)]
    plan: PathBuf,
    #[arg(value_name = "LAT,LON")]
    position: LatLon,
}

impl Study for ReachStudy {
    const NAME: &'static str = "reach";
    const SUMMARY: Option<&'static str> = Some("Whom a handheld at one spot hears, and who hears it");
    const TABS: &'static [Tab] = &[];

    type Arguments = ReachArguments;
    type Choices = ();
    type Report = ReachReport;

    fn from_arguments(arguments: ReachArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self { position: arguments.position }))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        None
    }

    fn links_needed(&self) -> LinksNeeded {
        LinksNeeded::None
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        Ok(TileSet::between(plan.positions().chain([self.position]), plan.links.max_range()))
    }

    fn run(&self, network: &Arc<Network>, _: &StudyContext<'_>) -> Result<ReachReport> {
        let handheld = Site::at(&network.plan, "Handheld", Role::Companion, self.position);
        Ok(reach(network, &handheld))
    }
}
