//! Remedies whose gain is not plain delivery: regions, and a second route round a single point of failure.

use std::sync::Arc;

use super::site_work::{new_sites, places_of};
use super::{Effort, Remedy};
use crate::error::Result;
use crate::network::Network;
use crate::plan::{LinkSource, NodeId, NodeKey, Plan, Value};
use crate::study::graph::backbone::Backbone;
use crate::study::interface::StudyContext;
use crate::study::operator::checkup::diagnosis::{is_congestion, share};
use crate::study::operator::regions;
use crate::study::operator::site::Siting;
use crate::study::proposal::Edit;
use crate::study::trials::losses::LossRun;

/// Regions are tried only if this share of the failures are from congestion.
const MIN_CONGESTION: f64 = 0.3;
/// A second route is sought only if so many nodes hang on one repeater, and this share of all.
const MIN_DEPENDANTS: usize = 3;
const MIN_DEPENDANT_SHARE: f64 = 0.1;

/// Regions as the links suggest them, for a congested mesh that has none.
pub fn split_into_regions(run: &LossRun) -> Option<Remedy> {
    let network = &run.network;
    let has_regions = network.nodes.iter().any(|node| !node.settings.member_of.is_empty());
    if has_regions || share(run, is_congestion) < MIN_CONGESTION {
        return None;
    }
    let regions = regions::proposed(network, None);
    if regions.len() < 2 {
        return None;
    }
    let title = format!("Keep local chatter in {} regions", regions.len());
    let nodes = regions.iter().flat_map(|(_, members)| members).copied().collect();
    let mut plan = Plan::clone(&network.plan);
    // A repeater's list of regions may be full.
    Edit::Regions(regions).apply(&mut plan).ok()?;
    let plan = Arc::new(plan);
    Some(Remedy { title, nodes, effort: Effort::WholeGroup, mends: "Frees airtime", plan, is_for_airtime: false })
}

/// The repeater that most nodes hang on.
pub struct WeakPoint {
    relay: usize,
    dependants: usize,
    /// The search for a way between its two sides.
    pub siting: Siting,
}

fn dependants_of(backbone: &Backbone, relay: usize) -> Vec<usize> {
    backbone.stranded_in(&backbone.without_nodes([relay]))
}

impl WeakPoint {
    /// `None` if few hang on any one repeater, or the ground is not used.
    pub fn of(network: &Network) -> Option<Self> {
        if network.plan.links.source == LinkSource::Observed {
            return None;
        }
        let backbone = Backbone::of(network);
        let points = backbone.single_points().into_iter().map(|relay| (relay, dependants_of(&backbone, relay)));
        let (relay, dependants) = points.max_by_key(|(_, dependants)| dependants.len())?;
        let enough = MIN_DEPENDANTS.max((MIN_DEPENDANT_SHARE * network.nodes.len() as f64).ceil() as usize);
        if dependants.len() < enough {
            return None;
        }
        // The largest part that would be cut off, and the part that would stay.
        let island = backbone.islands().into_iter().find(|island| island.contains(&relay))?;
        let parts = backbone.without_nodes([relay]).islands();
        let mut parts = parts.iter().filter(|part| island.binary_search(&part[0]).is_ok());
        let placed_relays = |part: &Vec<usize>| {
            let relays = part.iter().filter(|&&node| backbone.relays[node]).map(|&node| &network.nodes[node].node);
            Vec::from_iter(relays.filter_map(|node| Some((node.id, node.position?))))
        };
        let staying = placed_relays(parts.next()?);
        let cut_off = placed_relays(parts.next()?);
        let pairs = staying.iter().flat_map(|a| cut_off.iter().map(|b| ([a.0, b.0], a.1.distance_to(b.1).0)));
        let (ends, _): ([NodeId; 2], f64) = pairs.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let siting = Siting::Connect { ends: Some(ends), needs_two_routes: false };
        Some(Self { relay, dependants: dependants.len(), siting })
    }

    /// One new repeater that joins its two sides without it, if there is a place for one.
    pub fn second_route(&self, network: &Network, context: &StudyContext<'_>) -> Result<Option<Remedy>> {
        let relay = &network.nodes[self.relay].node;
        let failed =
            context.with_edit(network, &Edit::Settings(vec![(relay.id, NodeKey::Repeat, Value::Flag(false))]))?;
        let Some(plan) = new_sites(&self.siting, &failed, &network.plan, context)? else { return Ok(None) };
        let added = &plan.nodes()[network.nodes.len()..];
        let [site] = added else { return Ok(None) };
        Ok(Some(Remedy {
            title: format!("Add a repeater at {}, as a second route round {}", places_of(added), relay.name),
            nodes: vec![site.id],
            effort: Effort::NewHardware,
            mends: "Keeps the mesh together if one repeater fails",
            is_for_airtime: false,
            plan: Arc::new(plan),
        }))
    }

    /// How many of the nodes that hung on it no longer do in `after`, whose new sites come last.
    pub fn freed_in(&self, after: &Network) -> usize {
        self.dependants.saturating_sub(dependants_of(&Backbone::of(after), self.relay).len())
    }

    /// Whether freeing so many is worth a new site.
    pub fn is_mended_by(&self, freed: usize) -> bool {
        freed >= MIN_DEPENDANTS && 2 * freed >= self.dependants
    }
}
