//! A finished layer, and what can be read off it.

use std::sync::Arc;

use serde::Serialize;

use super::Layer;
use crate::geo::{LatLon, Raster};
use crate::meshcore::Role;
use crate::network::Network;
use crate::study::wording::figures;
use crate::units::{Metres, Units};

/// A spot counts as served from this delivery up.
const SERVED_PERCENT: f32 = 50.0;
/// A channel counts as busy if it is in use for more of the time than this.
const BUSY_PERCENT: f32 = 20.0;
/// The value of the two-way layer where a handheld both hears and is heard.
const TWO_WAY: f32 = 3.0;
/// The smallest difference in a percentage that a map shows.
const MIN_VISIBLE_POINTS: f32 = 5.0;
/// Three standard errors of one message's delivery at 50%, in points.
const NOISE_POINTS: f32 = 150.0;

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
    pub is_water: Vec<bool>,
    /// The cells that owe their value to a planned site; empty if none does.
    pub planned: Vec<bool>,
    pub messages: usize,
    pub network: Arc<Network>,
}

/// The areas that sum up a layer, in km². All but the last count land alone.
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
    pub water_km2: f64,
}

/// Whether there is anything at a cell. Where there is not, a gap in the terrain may be the reason.
pub(super) fn is_served(layer: Layer, value: f32) -> bool {
    match layer {
        Layer::BestServer => value >= 0.0,
        Layer::Chance => value >= SERVED_PERCENT,
        _ => value > 0.0,
    }
}

impl LayerMap {
    /// The smallest difference worth showing: above the noise of the trials, where there are any.
    pub(crate) fn noticeable(&self) -> f32 {
        match self.layer {
            Layer::Delivery | Layer::DeliveryFrom => {
                let noise = NOISE_POINTS / (self.messages.max(1) as f32).sqrt();
                noise.max(MIN_VISIBLE_POINTS).ceil()
            }
            Layer::Chance => MIN_VISIBLE_POINTS,
            _ => 1.0,
        }
    }

    /// Why the propagation model is outside its range on this map, if it is for some node at the map's scale.
    pub(crate) fn caution(&self) -> Option<&'static str> {
        let plan = &self.network.plan;
        let area = self.raster.area;
        let model = plan.links.model();
        let handheld = plan.default_settings(Role::Companion).height_m;
        let to_corner = area.centre().distance_to(area.north_west());
        let reach = Metres(to_corner.0.min(plan.links.max_range().0).max(1000.0));
        let mut stations = self.network.nodes.iter().filter(|node| node.settings.repeat).map(|node| &node.station);
        stations.find_map(|station| model.caution(station.modem.frequency_mhz, reach, [station.height, handheld]))
    }

    pub fn areas(&self) -> Areas {
        let land = |counts: &dyn Fn(usize) -> bool| self.raster.square_km(|cell| !self.is_water[cell] && counts(cell));
        let area = |counts: &dyn Fn(f32) -> bool| land(&|cell| counts(self.values[cell]));
        let (criterion, counted_km2) = match self.layer {
            _ if self.is_difference => ("higher", area(&|value| value >= self.noticeable())),
            Layer::Delivery | Layer::DeliveryFrom => ("at 50% or more", area(&|value| value >= SERVED_PERCENT)),
            Layer::Chance => ("more likely than not", area(&|value| value >= SERVED_PERCENT)),
            Layer::Busy => ("busy over 20%", area(&|value| value > BUSY_PERCENT)),
            Layer::TwoWay => ("two-way", area(&|value| value == TWO_WAY)),
            Layer::Servers => ("with two or more", area(&|value| value >= 2.0)),
            Layer::Margin | Layer::BestServer => ("covered", area(&|value| is_served(self.layer, value))),
        };
        Areas {
            criterion,
            counted_km2,
            lower_km2: self.is_difference.then(|| area(&|value| value <= -self.noticeable())),
            planned_only_km2: land(&|cell| self.planned.get(cell) == Some(&true)),
            unknown_km2: area(&f32::is_nan),
            total_km2: area(&|_| true),
            water_km2: self.raster.square_km(|cell| self.is_water[cell]),
        }
    }

    /// The value at `point` in words; `None` off the map.
    pub fn describe(&self, point: LatLon) -> Option<String> {
        let value = self.values[self.raster.cell_at(point)?];
        Some(match self.layer {
            _ if value.is_nan() => "unknown: terrain is missing".into(),
            Layer::Delivery | Layer::DeliveryFrom | Layer::Chance | Layer::Busy if self.is_difference => {
                format!("{value:+.0} points")
            }
            layer if self.is_difference => format!("{value:+.0}{}", layer.unit()),
            Layer::BestServer if value < 0.0 => "no repeater".into(),
            Layer::BestServer => self.network.nodes[value as usize].node.name.clone(),
            Layer::TwoWay => {
                ["no link", "hears, but is not heard", "is heard, but does not hear", "two-way"][value as usize].into()
            }
            Layer::Chance => figures::chance(f64::from(value) / 100.0),
            Layer::Margin if value.is_infinite() => "out of range".into(),
            layer => format!("{value:.0}{}", layer.unit()),
        })
    }
}

impl Areas {
    pub fn summary(&self, units: Units) -> String {
        let mut text = format!("{} of land {}", units.area(self.counted_km2), self.criterion);
        if let Some(lower) = self.lower_km2.filter(|&lower| lower > 0.0) {
            text += &format!(", {} lower", units.area(lower));
        }
        if self.planned_only_km2 > 0.0 {
            text += &format!(", {} from planned sites", units.area(self.planned_only_km2));
        }
        text
    }
}
