//! What every siting question works with: the spots where a repeater could stand, and their links.

use std::sync::Arc;

use super::Rules;
use super::land::Land;
use crate::error::{Error, Result};
use crate::geo::{Area, EARTH_RADIUS, LatLon, MAX_PLACES};
use crate::meshcore::Role;
use crate::network::{Budget, Network, Station};
use crate::plan::{AntennaKind, LinkSource, Node, NodeKey, NodeSettings, Value};
use crate::propagation::{Paths, Terminal};
use crate::study::graph::backbone::Backbone;
use crate::study::interface::StudyContext;
use crate::units::{Db, Metres};

/// A path worked out from its other end differs in the last digits, and must still be a link.
const ROUNDING: Db = Db(0.02);
/// An island counts as near an area if it has a relay this close to it.
const NEAR: Metres = Metres::from_km(30.0);

/// An antenna at a position: an existing node's, or a possible new site's.
#[derive(Clone, Debug)]
pub struct Spot {
    /// From the list of permitted sites.
    pub name: Option<String>,
    pub station: Station,
    pub terminal: Terminal,
}

impl Spot {
    pub fn new(network: &Network, settings: &NodeSettings, position: LatLon) -> Self {
        let station = network.station(settings, Some(position));
        Self { name: None, station, terminal: Terminal::new(&network.terrain, position, station.end()) }
    }

    /// `None` if the node is unplaced or off the terrain.
    pub fn of_node(network: &Network, index: usize) -> Option<Self> {
        let station = network.nodes[index].station;
        let terminal = station.terminal(&network.terrain).filter(|_| !network.is_off_terrain(index))?;
        Some(Self { name: None, station, terminal })
    }

    pub fn position(&self) -> LatLon {
        self.terminal.position
    }

    /// In a straight line, which is quick and within 0.1% over the ranges that matter.
    pub fn distance_to(&self, other: &Self) -> Metres {
        Metres(self.terminal.squared_chord_to(&other.terminal).sqrt() * EARTH_RADIUS.0)
    }
}

/// This predicts two-way links between spots, and reuses its buffers from one to the next.
pub struct LinkPredictor<'a> {
    network: &'a Network,
    paths: Paths<'a>,
    min_margin: Db,
}

impl<'a> LinkPredictor<'a> {
    pub fn new(network: &'a Network, min_margin: Db) -> Self {
        Self {
            network,
            paths: Paths::new(network.plan.links.model(), &network.terrain),
            min_margin: min_margin + ROUNDING,
        }
    }

    /// The weaker direction's margin, if it is enough.
    pub fn link(&mut self, from: &Spot, to: &Spot) -> Option<Db> {
        self.budget(from, to).map(|budget| budget.margin())
    }

    /// The weaker direction's, if its margin is enough.
    pub fn budget(&mut self, from: &Spot, to: &Spot) -> Option<Budget> {
        let links = &self.network.plan.links;
        if from.distance_to(to).0 * 1.001 > links.max_range().0 {
            return None;
        }
        let lossless = |from: &Spot, to: &Spot| {
            Some(Budget::new(&from.station, &to.station, Db(0.0), links)).filter(|budget| budget.compatible)
        };
        let weaker = Budget::weaker([lossless(from, to)?, lossless(to, from)?]);
        let frequency_mhz = from.station.path_frequency_mhz(&to.station);
        let loss = self.paths.loss(frequency_mhz, &from.terminal, &to.terminal, weaker.margin() - self.min_margin)?;
        Some(Budget { path_loss_db: weaker.path_loss_db + loss, ..weaker })
            .filter(|budget| budget.margin() >= self.min_margin)
    }

    pub fn joins_any(&mut self, spot: &Spot, others: &[Spot]) -> bool {
        others.iter().any(|other| self.link(other, spot).is_some())
    }
}

/// The network, the rules and the settings of a new site, which every siting question starts from.
pub struct SiteSearch<'a> {
    pub network: &'a Arc<Network>,
    pub rules: &'a Rules,
    pub context: &'a StudyContext<'a>,
    /// Of a new site.
    pub settings: NodeSettings,
    template: Node,
}

impl<'a> SiteSearch<'a> {
    pub fn new(network: &'a Arc<Network>, rules: &'a Rules, context: &'a StudyContext<'a>) -> Result<Self> {
        let plan = &network.plan;
        let refuse = |cause: String| Err(Error::BadInput(cause));
        if plan.links.source == LinkSource::Observed {
            return refuse("this plan takes its links from observations alone, so a new site would have none; set links.source to blend".into());
        }
        if rules.permitted.as_ref().is_some_and(|sites| sites.len() > MAX_PLACES) {
            return refuse(format!("a list holds at most {MAX_PLACES} permitted sites"));
        }
        let mut template =
            Node { planned: true, settings: rules.settings.clone(), ..Node::new("", Role::Repeater, None) };
        let usual = plan.settings_of(&template);
        if let Some(limit) =
            rules.mast_limit.filter(|&limit| usual.height_m > limit && rules.settings.get(NodeKey::Height).is_some())
        {
            return refuse(format!("the mast of {} m is above the limit of {} m", usual.height_m.0, limit.0));
        }
        // The search knows no azimuths, and a site that does not relay would be of no use.
        let needed = [
            (usual.antenna != AntennaKind::Omni, NodeKey::Antenna, Value::Choice(AntennaKind::Omni as usize)),
            (!usual.repeat, NodeKey::Repeat, Value::Flag(true)),
        ];
        for (_, key, value) in needed.into_iter().filter(|(differs, ..)| *differs) {
            template.settings.set(key, value).map_err(|cause| Error::Failed(cause.to_string()))?;
        }
        Ok(Self { network, rules, context, settings: plan.settings_of(&template), template })
    }

    pub fn link_predictor(&self) -> LinkPredictor<'a> {
        LinkPredictor::new(self.network, self.rules.margin)
    }

    /// A new site, on the usual mast unless it is given another, and never above the limit.
    pub fn spot(&self, position: LatLon, height: Option<Metres>) -> Spot {
        let limit = self.rules.mast_limit.map_or(f64::MAX, |limit| limit.0);
        let height = height.unwrap_or(self.settings.height_m).0.min(limit);
        Spot::new(self.network, &NodeSettings { height_m: Metres(height), ..self.settings.clone() }, position)
    }

    /// The permitted sites that are on known ground and in no barred area; `None` if there is no list.
    pub fn permitted(&self) -> Option<Vec<Spot>> {
        let is_known =
            |position| !self.network.plan.links.needs_terrain() || self.network.terrain.height_at(position).is_some();
        let usable = self
            .rules
            .permitted
            .as_ref()?
            .iter()
            .filter(|site| !self.rules.bars(site.position) && is_known(site.position));
        let name = |name: &String| Some(name.clone()).filter(|name| !name.is_empty());
        Some(usable.map(|site| Spot { name: name(&site.name), ..self.spot(site.position, site.height) }).collect())
    }

    /// About `count` spots of `area`, the most commanding first, whether or not there is a list of permitted sites.
    pub fn summits(&self, area: Area, count: usize) -> Vec<Spot> {
        Land::new(self.network, self.rules, area)
            .summits(count)
            .into_iter()
            .map(|position| self.spot(position, None))
            .collect()
    }

    /// The permitted sites, or else the summits of `area`.
    pub fn candidates(&self, area: Area, count: usize) -> Result<Vec<Spot>> {
        self.context.progress.begin("Looking over the ground", 0);
        let spots = self.permitted().unwrap_or_else(|| self.summits(area, count));
        if spots.is_empty() { Err(no_ground()) } else { Ok(spots) }
    }

    /// The relays of the largest island near `area`, or else of the largest of all.
    pub fn mesh(&self, area: &Area) -> Vec<usize> {
        let nodes = &self.network.nodes;
        let near = area.grown(NEAR);
        let mut islands = Backbone::of(self.network).islands();
        for island in &mut islands {
            island.retain(|&node| nodes[node].settings.repeat && nodes[node].node.position.is_some())
        }
        let is_near = |island: &[usize]| {
            island.iter().filter_map(|&node| nodes[node].node.position).any(|position| near.contains(position))
        };
        islands.into_iter().rev().max_by_key(|island| (is_near(island), island.len())).unwrap_or_default()
    }

    /// The highest first, since they are the likeliest to link.
    pub fn spots_of(&self, nodes: &[usize]) -> Vec<Spot> {
        let mut nodes = nodes.to_vec();
        nodes.sort_by_key(|&node| self.network.nodes[node].ground.map(|ground| -ground.0 as i32));
        nodes.into_iter().filter_map(|node| Spot::of_node(self.network, node)).collect()
    }

    /// The node that `spot` would be. It is named when it goes into a plan, unless the site has a name.
    pub fn node(&self, spot: &Spot) -> Result<Node> {
        let mut node = Node {
            name: spot.name.clone().unwrap_or_default(),
            position: Some(spot.position()),
            ..self.template.clone()
        };
        if spot.station.height != self.settings.height_m {
            node.settings.set(NodeKey::Height, Value::Number(spot.station.height.0))?;
        }
        Ok(node)
    }
}

pub fn no_ground() -> Error {
    Error::Failed("there is nowhere to put a site: the ground is water, barred, or missing from the terrain".into())
}
