//! The nodes round one spot: which of them a repeater there would reach, and how surely.

use std::collections::BTreeSet;

use super::reach_chance::chance_of_any;
use super::search::{LinkPredictor, SiteSearch, Spot};
use crate::geo::Area;
use crate::network::{Budget, EVEN_CHANCE, GOOD_CHANCE};
use crate::study::graph::backbone::Backbone;
use crate::study::sheet::{Figure, Tone};
use crate::study::wording::{Named, figures};
use crate::text::count_of;
use crate::units::Db;

/// A link with less chance than this is not worth naming.
pub const MIN_NAMED_CHANCE: f64 = 0.1;

/// The nodes round about, and the islands that they belong to.
pub struct Neighbours<'a> {
    pub search: &'a SiteSearch<'a>,
    /// The relays that a new site is to join. Any node will do if there are none.
    mesh: Vec<usize>,
    spots: Vec<(usize, Spot)>,
    island_of: Vec<usize>,
    islands: Vec<Vec<usize>>,
}

impl<'a> Neighbours<'a> {
    pub fn new(search: &'a SiteSearch<'a>, area: &Area) -> Self {
        let network = search.network;
        let islands = Backbone::of(search.network).islands();
        let mut island_of = vec![0; network.nodes.len()];
        for (island, nodes) in islands.iter().enumerate() {
            for &node in nodes {
                island_of[node] = island;
            }
        }
        let spots = (0..network.nodes.len()).filter_map(|node| Some((node, Spot::of_node(network, node)?))).collect();
        Self { search, mesh: search.mesh(area), spots, island_of, islands }
    }

    pub fn is_empty(&self) -> bool {
        self.spots.is_empty()
    }

    /// What a new site is to join, in words.
    pub fn aim(&self) -> &'static str {
        if self.mesh.is_empty() { "a node" } else { "the mesh" }
    }

    pub fn is_aim(&self, node: usize) -> bool {
        self.mesh.is_empty() || self.mesh.contains(&node)
    }

    /// Those with at least this margin, the strongest first.
    pub fn links_from(&self, spot: &Spot, min_margin: Db) -> Vec<(usize, Budget)> {
        let mut link_predictor = LinkPredictor::new(self.search.network, min_margin);
        let mut links: Vec<_> =
            self.spots.iter().filter_map(|(node, other)| Some((*node, link_predictor.budget(other, spot)?))).collect();
        links.sort_by(|a, b| b.1.margin().0.total_cmp(&a.1.margin().0));
        links
    }

    /// With those that would need luck.
    pub fn possible_from(&self, spot: &Spot) -> Vec<(usize, Budget)> {
        let network = self.search.network;
        self.links_from(spot, -network.depth - network.plan.links.fade_allowance_db)
    }

    pub fn reached_from(&self, spot: &Spot) -> Vec<usize> {
        self.links_from(spot, self.search.rules.margin).into_iter().map(|(node, _)| node).collect()
    }

    /// The chance that a site here reaches the mesh both ways.
    pub fn chance_from(&self, spot: &Spot) -> f64 {
        let to_the_mesh = self.possible_from(spot).into_iter().filter(|&(node, _)| self.is_aim(node));
        chance_of_any(&self.search.network.plan.links, spot.station.doubt, to_the_mesh.map(|(_, budget)| budget))
    }

    /// That chance as a tile.
    pub fn joining(&self, spot: &Spot) -> Figure {
        let label = if self.mesh.is_empty() && !self.is_empty() { "Finds a node" } else { "Joins the mesh" };
        if self.is_empty() {
            return Figure::new(label, "–", "no nodes yet");
        }
        let chance = self.chance_from(spot);
        let tone = match chance {
            GOOD_CHANCE.. => Tone::Good,
            EVEN_CHANCE.. => Tone::Doubtful,
            _ => Tone::Bad,
        };
        let value = figures::short_chance(chance);
        let help = "The chance that at least one of its three best links works both ways.";
        Figure::new(label, value, "chance").with_tone(tone).with_help(help)
    }

    /// How many nodes a site that reaches these would be joined to, and how many of those are not of the largest island among them.
    pub fn joined(&self, reached: &[usize]) -> (usize, usize) {
        let leads_on = |&&node: &&usize| {
            self.search.network.nodes[node].settings.repeat || self.islands[self.island_of[node]].len() == 1
        };
        let islands: BTreeSet<usize> = reached.iter().filter(leads_on).map(|&node| self.island_of[node]).collect();
        let sizes = || islands.iter().map(|&island| self.islands[island].len());
        (sizes().sum(), sizes().skip(1).sum())
    }

    /// "adds 12 km² of coverage and links both ways with A, B".
    pub fn describe(&self, spot: &Spot, adds_km2: f64) -> String {
        let plan = &self.search.network.plan;
        let area = self.search.context.units.area(adds_km2);
        if self.is_empty() {
            return format!("covers {area}");
        }
        let adds = if adds_km2 > 0.0 { format!("adds {area} of coverage") } else { "adds no coverage".into() };
        let reached = self.reached_from(spot);
        let names = Named::list(&Named::all(plan, reached.iter().copied()));
        match (reached.len(), self.joined(&reached).1) {
            (0, _) => match self.possible_from(spot).first().filter(|(_, best)| best.chance() >= MIN_NAMED_CHANCE) {
                Some((node, best)) => format!(
                    "{adds}, and its best link, with {}, has a chance of {} but too little margin to count on",
                    Named::of(plan, *node).name,
                    figures::chance(best.chance())
                ),
                None => format!("{adds}, and no node is likely to be in reach"),
            },
            (_, 0) => format!("{adds} and links both ways with {names}"),
            (_, apart) => {
                format!("{adds}, brings in {} now cut off, and links both ways with {names}", count_of(apart, "node"))
            }
        }
    }
}
