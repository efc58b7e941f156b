//! From this spot, whom does a handheld hear, and who hears it?

use serde::Serialize;

use super::path::Site;
use crate::network::{Budget, Network};
use crate::plan::NodeId;
use crate::propagation::{Paths, Surroundings, Terminal};
use crate::study::wording::figures::hundredths;
use crate::text::count_of;
use crate::units::Db;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReachReport {
    /// The nodes with a link in at least one direction, the best two-way link first.
    pub nodes: Vec<Contact>,
    /// Nodes in range whose path lacks terrain.
    pub unknown: usize,
    /// `None` if the model does not count them.
    pub surroundings: Option<Surroundings>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contact {
    pub id: NodeId,
    pub name: String,
    pub distance_km: f64,
    /// From the node to the handheld, and back.
    pub hears_margin_db: f64,
    pub heard_margin_db: f64,
    /// That the link works both ways.
    pub chance: f64,
}

impl Contact {
    pub fn weaker_margin(&self) -> Db {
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
        let Some((position, distance)) = there.position.map(|position| (position, position.distance_to(site.position)))
        else {
            continue;
        };
        if distance > links.max_range() {
            continue;
        }
        let budgets = |loss| [(there, &here), (&here, there)].map(|(from, to)| Budget::new(from, to, loss, links));
        let lossless = budgets(Db(0.0)).map(|budget| budget.margin());
        let bearable = Db(lossless[0].0.max(lossless[1].0));
        match paths.loss(
            here.path_frequency_mhz(there),
            &Terminal::new(terrain, position, there.end()),
            &terminal,
            bearable,
        ) {
            None => report.unknown += 1,
            Some(loss) if loss < bearable => report.nodes.push(Contact {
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
