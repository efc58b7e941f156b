//! What would a handheld get at each spot on the map?
//!
//! The handheld is the plan's default companion. Each node's path loss to every cell, its
//! footprint, is swept once and kept, so that after an edit only the changed nodes are swept again.

mod downlink;
mod footprints;
mod heard;
mod service;
mod signal;
mod uplink;
mod window;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use self::footprints::{Footprints, Survey};
pub use self::service::Service;
use crate::choice::choice;
use crate::error::{Error, Result};
use crate::geo::{LatLon, Raster};
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::{Node, NodeId, NodeSettings};
use crate::progress::Progress;
use crate::sim::{Scenario, Without};
use crate::units::Metres;

/// A spot counts as served from this delivery up.
pub const SERVED_PERCENT: f32 = 50.0;

choice! {
    pub enum Layer {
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
    pub fn needs_trials(self) -> bool {
        matches!(self, Self::Delivery | Self::DeliveryFrom | Self::Busy)
    }

    /// Whether its values are amounts, which can be subtracted, rather than categories.
    pub fn is_amount(self) -> bool {
        !matches!(self, Self::BestServer | Self::TwoWay)
    }

    pub fn unit(self) -> &'static str {
        match self {
            Self::Delivery | Self::DeliveryFrom | Self::Busy => "%",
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
    pub fn include(&self, node: &Node, settings: &NodeSettings) -> bool {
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

/// A plan as the layers see it. Those that need trials need the scenario.
#[derive(Clone)]
pub struct Subject {
    pub network: Arc<Network>,
    pub scenario: Option<Arc<Scenario>>,
}

impl Subject {
    /// With a scenario if `layer` needs one.
    pub fn new(network: Arc<Network>, layer: Layer, progress: &Progress) -> Result<Self> {
        let scenario =
            layer.needs_trials().then(|| Scenario::new(&network, Without::default(), progress)).transpose()?;
        Ok(Self { network, scenario: scenario.map(Arc::new) })
    }
}

/// A layer's value for each cell; NaN where it is unknown.
///
/// Margin is in dB, and minus infinity out of range. The best server is an index into the network's
/// nodes, or -1. Two-way is 1 for "hears" plus 2 for "is heard". The others are counts or percent.
pub struct LayerMap {
    pub layer: Layer,
    /// Whether the values are a proposal's less a baseline's.
    pub is_difference: bool,
    pub raster: Raster,
    pub values: Vec<f32>,
    /// The cells that owe their value to a planned site; empty if none does.
    pub planned: Vec<bool>,
    pub messages: usize,
    pub network: Arc<Network>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Areas {
    /// What `counted_km2` is the area of.
    pub criterion: &'static str,
    pub counted_km2: f64,
    /// For a difference: where it is lower.
    pub lower_km2: Option<f64>,
    pub planned_only_km2: f64,
    pub unknown_km2: f64,
    pub total_km2: f64,
}

/// Draws layers, keeping what the next one can reuse.
#[derive(Default)]
pub struct Coverage {
    footprints: Footprints,
    uplink: uplink::Memory,
}

impl Coverage {
    /// For a single map: it keeps no footprints, so memory does not grow with the number of sites.
    pub fn forgetful() -> Self {
        Self { footprints: Footprints::forgetful(), ..Self::default() }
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
            None => self.single(subject, request, progress),
        }
    }

    fn single(&mut self, subject: &Subject, request: &Request, progress: &Progress) -> Result<LayerMap> {
        let network = &subject.network;
        let mut survey = Survey::new(&mut self.footprints, network, request.raster, progress);
        let mut map = LayerMap {
            layer: request.layer,
            is_difference: false,
            raster: request.raster,
            values: Vec::new(),
            planned: Vec::new(),
            messages: 0,
            network: Arc::clone(network),
        };
        let scenario = || subject.scenario.as_ref().ok_or_else(|| Error::Failed("this layer needs trials".into()));
        match request.layer {
            Layer::Delivery => (map.values, map.messages) = downlink::delivery(&mut survey, scenario()?, request)?,
            Layer::DeliveryFrom => {
                (map.values, map.messages) = self.uplink.delivery(&mut survey, scenario()?, request)?
            }
            Layer::Busy => map.values = downlink::busy_time(&mut survey, scenario()?, request)?,
            _ => (map.values, map.planned) = signal::layer(&mut survey, request)?,
        }
        survey.mark_unknown(&mut map.values, |value| !is_served(request.layer, value));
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
                "this layer shows categories, which have no difference; use margin, servers, delivery or busy".into(),
            ));
        }
        let before = self.single(baseline, request, progress)?;
        let mut map = self.single(proposal, request, progress)?;
        // A change far below any use is no change.
        let least =
            if request.layer == Layer::Margin { -proposal.network.plan.links.fade_allowance_db.0 as f32 } else { 0.0 };
        let useful = |value: f32| if value < least { least } else { value };
        map.values.iter_mut().zip(before.values).for_each(|(after, before)| *after = useful(*after) - useful(before));
        Ok(LayerMap { is_difference: true, planned: Vec::new(), ..map })
    }
}

/// Whether there is anything at a cell. Where there is not, a gap in the terrain may be the reason.
fn is_served(layer: Layer, value: f32) -> bool {
    if layer == Layer::BestServer { value >= 0.0 } else { value > 0.0 }
}

impl LayerMap {
    /// The smallest difference worth showing: above the noise of the trials, where there are any.
    pub fn noticeable(&self) -> f32 {
        match self.layer {
            Layer::Delivery | Layer::DeliveryFrom => (150.0 / (self.messages.max(1) as f32).sqrt()).max(5.0),
            _ => 1.0,
        }
    }

    /// Why the propagation model is outside its range on this map, if it is for some node at the map's scale.
    pub fn caution(&self) -> Option<&'static str> {
        let (plan, area) = (&self.network.plan, self.raster.area);
        let (model, handheld) = (plan.links.model(), plan.default_settings(Role::Companion).height_m);
        let reach = Metres(area.centre().distance_to(area.north_west()).0.min(plan.links.max_range().0).max(1000.0));
        let mut stations = self.network.nodes.iter().filter(|node| node.settings.repeat).map(|node| &node.station);
        stations.find_map(|station| model.caution(station.modem.frequency_mhz, reach, [station.height, handheld]))
    }

    pub fn areas(&self) -> Areas {
        let area = |counts: &dyn Fn(f32) -> bool| self.raster.square_km(|cell| counts(self.values[cell]));
        let (criterion, counted_km2) = match self.layer {
            _ if self.is_difference => ("higher", area(&|value| value >= self.noticeable())),
            Layer::Delivery | Layer::DeliveryFrom => ("at 50% or more", area(&|value| value >= SERVED_PERCENT)),
            Layer::Busy => ("busy over 20%", area(&|value| value > 20.0)),
            Layer::TwoWay => ("two-way", area(&|value| value == 3.0)),
            Layer::Servers => ("with two or more", area(&|value| value >= 2.0)),
            Layer::Margin | Layer::BestServer => ("covered", area(&|value| is_served(self.layer, value))),
        };
        Areas {
            criterion,
            counted_km2,
            lower_km2: self.is_difference.then(|| area(&|value| value <= -self.noticeable())),
            planned_only_km2: self.raster.square_km(|cell| self.planned.get(cell) == Some(&true)),
            unknown_km2: area(&f32::is_nan),
            total_km2: area(&|_| true),
        }
    }

    /// The value at `point` in words; `None` off the map.
    pub fn describe(&self, point: LatLon) -> Option<String> {
        let value = self.values[self.raster.cell_at(point)?];
        Some(match self.layer {
            _ if value.is_nan() => "unknown: terrain is missing".into(),
            Layer::Delivery | Layer::DeliveryFrom | Layer::Busy if self.is_difference => format!("{value:+.0} points"),
            layer if self.is_difference => format!("{value:+.0}{}", layer.unit()),
            Layer::BestServer if value < 0.0 => "no repeater".into(),
            Layer::BestServer => self.network.nodes[value as usize].node.name.clone(),
            Layer::TwoWay => {
                ["no link", "hears, but is not heard", "is heard, but does not hear", "two-way"][value as usize].into()
            }
            Layer::Margin if value.is_infinite() => "out of range".into(),
            layer => format!("{value:.0}{}", layer.unit()),
        })
    }
}

impl Areas {
    pub fn summary(&self) -> String {
        let km2 = |area: f64| format!("{area:.*} km²", usize::from(area < 100.0));
        let mut text = format!("{} {}", km2(self.counted_km2), self.criterion);
        text.extend(self.lower_km2.filter(|&lower| lower > 0.0).map(|lower| format!(", {} lower", km2(lower))));
        text.extend(
            (self.planned_only_km2 > 0.0).then(|| format!(", {} from planned sites", km2(self.planned_only_km2))),
        );
        text
    }
}
