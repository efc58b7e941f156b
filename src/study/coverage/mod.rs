//! What would a handheld get at each spot on the map?
//!
//! The handheld is the plan's default companion. Each node's path loss to every cell, its
//! footprint, is swept once and kept, so that after an edit only the changed nodes are swept again.

mod downlink;
mod footprints;
mod handhelds;
mod heard;
mod layer_map;
mod scouting;
mod served;
mod signal;
mod sub_raster;
mod uplink;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::footprints::{CoverageSweep, FootprintCache, Shortcuts};
pub(super) use self::handhelds::Handhelds;
pub(crate) use self::layer_map::Areas;
pub use self::layer_map::LayerMap;
use self::layer_map::is_served;
pub(crate) use self::served::{LandCovered, ServedArea};
use crate::choice::choice;
use crate::error::{Error, Result};
use crate::geo::Raster;
use crate::network::Network;
use crate::plan::{Node, NodeId, NodeSettings};
use crate::progress::Progress;
use crate::sim::{DisabledMechanisms, Scenario};
use crate::terrain::GroundCells;

choice! {
    /// The quantity that a coverage map shows.
    pub enum Layer {
        Chance = ("chance", "Where a handheld works"),
        Delivery = ("delivery", "Delivery to a handheld"),
        DeliveryFrom = ("delivery-from", "Delivery from a handheld"),
        Margin = ("margin", "Signal margin"),
        BestServer = ("best-server", "Best repeater"),
        Servers = ("servers", "Repeaters heard"),
        TwoWay = ("two-way", "Two-way coverage"),
        Busy = ("busy", "Channel busy time"),
    }
}

impl Layer {
    /// Whether it comes from simulated traffic rather than from signal strength alone.
    pub(crate) fn needs_trials(self) -> bool {
        matches!(self, Self::Delivery | Self::DeliveryFrom | Self::Busy)
    }

    /// Whether its values are amounts, which can be subtracted, rather than categories.
    pub(crate) fn is_amount(self) -> bool {
        !matches!(self, Self::BestServer | Self::TwoWay)
    }

    /// What its values are, in a line.
    pub(crate) fn measure(self) -> &'static str {
        match self {
            Self::Chance => "Chance of a two-way link to a repeater",
            Self::Delivery => "Channel messages that it receives",
            Self::DeliveryFrom => "Listeners that its message reaches",
            Self::Margin => "Signal to spare from the best repeater",
            Self::BestServer => "Each area has its repeater's colour",
            Self::Servers => "How many a handheld can hear",
            Self::TwoWay => "Whether a handheld hears and is heard",
            Self::Busy => "Share of the time that the air is in use",
        }
    }

    pub fn unit(self) -> &'static str {
        match self {
            Self::Delivery | Self::DeliveryFrom | Self::Chance | Self::Busy => "%",
            Self::Margin => " dB",
            Self::BestServer | Self::Servers | Self::TwoWay => "",
        }
    }
}

/// The repeaters that a signal layer shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Servers {
    #[default]
    All,
    Existing,
    Planned,
    /// These nodes, whether or not they repeat.
    Only(BTreeSet<NodeId>),
    /// Those that relay this region.
    Region(String),
}

impl Servers {
    pub(crate) fn include(&self, node: &Node, settings: &NodeSettings) -> bool {
        let repeats = settings.repeat;
        match self {
            Self::All => repeats,
            Self::Existing => repeats && !node.planned,
            Self::Planned => repeats && node.planned,
            Self::Only(ids) => ids.contains(&node.id),
            Self::Region(name) => repeats && settings.regions.contains(name),
        }
    }
}

/// A request says which coverage map to compute, and over which raster.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub layer: Layer,
    pub servers: Servers,
    /// For delivery to a handheld: count only this node's messages.
    pub sender: Option<NodeId>,
    pub raster: Raster,
    /// How many simulated messages a layer of delivery rests on.
    pub messages: usize,
    pub seed: u64,
}

/// The network to be mapped, with its scenario if the layer needs trials.
#[derive(Clone)]
pub struct Subject {
    pub network: Arc<Network>,
    pub scenario: Option<Arc<Scenario>>,
}

impl Subject {
    /// With a scenario if `layer` needs one.
    pub fn new(network: Arc<Network>, layer: Layer, progress: &Progress) -> Result<Self> {
        let scenario = layer
            .needs_trials()
            .then(|| Scenario::new(&network, DisabledMechanisms::default(), progress))
            .transpose()?;
        Ok(Self { network, scenario: scenario.map(Arc::new) })
    }
}

/// This computes coverage maps, and caches what the next one can reuse.
#[derive(Default)]
pub struct Coverage {
    footprints: FootprintCache,
    uplink: uplink::AttemptCache,
    is_exact: bool,
}

impl Coverage {
    /// For a single map: it keeps no footprints, so memory does not grow with the number of sites.
    pub fn uncached() -> Self {
        Self { footprints: FootprintCache::uncached(), ..Self::default() }
    }

    /// Sweeps every node to every cell, even where it seems unable to matter.
    pub fn exact(self, is_exact: bool) -> Self {
        Self { is_exact, ..self }
    }

    /// The subject's layer or, given a baseline, how it differs from that one's on the same random draws.
    pub fn map(
        &mut self,
        subject: &Subject,
        baseline: Option<&Subject>,
        request: &Request,
        progress: &Progress,
    ) -> Result<LayerMap> {
        match baseline {
            Some(baseline) => self.difference(baseline, subject, request, progress),
            None => self.single(subject, request, Shortcuts::All, progress),
        }
    }

    fn single(
        &mut self,
        subject: &Subject,
        request: &Request,
        shortcuts: Shortcuts,
        progress: &Progress,
    ) -> Result<LayerMap> {
        let network = &subject.network;
        let mut coverage = CoverageSweep::new(&mut self.footprints, network, request.raster, progress);
        coverage.shortcuts = if self.is_exact { Shortcuts::None } else { shortcuts };
        let GroundCells { heights, is_water } = network.terrain.ground_over(&request.raster);
        let mut map = LayerMap {
            layer: request.layer,
            is_difference: false,
            raster: request.raster,
            values: Vec::new(),
            is_water,
            planned: Vec::new(),
            messages: 0,
            network: Arc::clone(network),
        };
        let scenario = || subject.scenario.as_ref().ok_or_else(|| Error::Failed("this layer needs trials".into()));
        match request.layer {
            Layer::Delivery => (map.values, map.messages) = downlink::delivery(&mut coverage, scenario()?, request)?,
            Layer::DeliveryFrom => {
                (map.values, map.messages) = self.uplink.delivery(&mut coverage, scenario()?, request)?
            }
            Layer::Busy => map.values = downlink::busy_time(&mut coverage, scenario()?, request)?,
            _ => (map.values, map.planned) = signal::layer(&mut coverage, request)?,
        }
        coverage.mark_unknown(&mut map.values, &heights, |value| !is_served(request.layer, value));
        Ok(map)
    }

    fn difference(
        &mut self,
        baseline: &Subject,
        proposal: &Subject,
        request: &Request,
        progress: &Progress,
    ) -> Result<LayerMap> {
        if !request.layer.is_amount() {
            return Err(Error::BadInput(
                "this layer shows categories, which have no difference; use chance, margin, servers, delivery or busy"
                    .into(),
            ));
        }
        let before = self.single(baseline, request, Shortcuts::WhereWeak, progress)?;
        let mut map = self.single(proposal, request, Shortcuts::WhereWeak, progress)?;
        // A change far below any use is no change.
        let floor =
            if request.layer == Layer::Margin { -proposal.network.plan.links.fade_allowance_db.0 as f32 } else { 0.0 };
        let clamped = |value: f32| if value < floor { floor } else { value };
        for (after, before) in map.values.iter_mut().zip(before.values) {
            *after = clamped(*after) - clamped(before);
        }
        Ok(LayerMap { is_difference: true, planned: Vec::new(), ..map })
    }
}
