//! What is to be covered, as weighted points, and which of them a site serves.
//!
//! A point is served if the plan's default companion would have a link there in both directions.

use fixedbitset::FixedBitSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::land::{grid, ground, inside};
use super::search::{LinkPredictor, Spot};
use crate::error::{Error, Result};
use crate::geo::{Area, MAX_PLACES, Outline, Place, Raster};
use crate::meshcore::Role;
use crate::network::{Budget, Network};
use crate::plan::SavedWork;
use crate::progress::Progress;
use crate::propagation::sweep;
use crate::study::coverage::{Coverage, Handhelds, Layer, Request, Servers, Subject};
use crate::terrain::GroundCells;
use crate::units::{Db, Metres};

const MIN_CELL_SIZE: Metres = Metres(10.0);
const TWO_WAY: f32 = 3.0;

/// The area or the places that are to be covered.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// Its land; water does not count.
    Area(Arc<Outline>),
    Places(Arc<[Place]>),
}

impl Target {
    /// The one that was drawn or loaded in the window.
    pub(super) fn saved_in(work: &SavedWork) -> Option<Self> {
        work.area.clone().map(Self::Area).or_else(|| work.places.clone().map(Self::Places))
    }

    pub fn bounds(&self) -> Result<Area> {
        let refuse = |cause: &str| Error::BadInput(cause.into());
        match self {
            Self::Area(outline) => Some(outline.bounds())
                .filter(|area| area.north > area.south && area.east > area.west)
                .ok_or_else(|| refuse("the outline encloses no ground")),
            Self::Places(places) if places.len() > MAX_PLACES => {
                Err(refuse(&format!("a list holds at most {MAX_PLACES} places")))
            }
            Self::Places(places) => {
                Area::around(places.iter().map(|place| place.position)).ok_or_else(|| refuse("the list has no places"))
            }
        }
    }
}

/// The set of a demand's points that something serves.
pub type Served = FixedBitSet;

pub fn served_where(points: impl ExactSizeIterator<Item = bool>) -> Served {
    let mut served = Served::with_capacity(points.len());
    for (point, is_served) in points.enumerate() {
        served.set(point, is_served);
    }
    served
}

enum Points {
    Cells(Raster, Vec<usize>, Arc<Handhelds>),
    Places(Vec<Spot>),
}

/// A target as weighted points, each of which is served or not.
pub struct Demand {
    points: Points,
    /// In km² for an area.
    pub weights: Vec<f64>,
    /// What was left out for want of terrain.
    pub unknown: f64,
}

impl Demand {
    /// An area is sampled at about `cells` points.
    pub fn new(network: &Network, target: &Target, cells: usize) -> Result<Self> {
        let bounds = target.bounds()?;
        Ok(match target {
            Target::Area(outline) => {
                let rough = inside(outline, &grid(bounds, cells, MIN_CELL_SIZE));
                let filled = rough.iter().filter(|&&is_inside| is_inside).count() as f64 / rough.len() as f64;
                let raster = grid(bounds, (cells as f64 / filled.max(0.25)) as usize, MIN_CELL_SIZE);
                let GroundCells { heights, is_water } = ground(network, &raster);
                let is_inside = inside(outline, &raster);
                let cells: Vec<_> = (0..raster.cell_count())
                    .filter(|&cell| is_inside[cell] && !is_water[cell] && !heights[cell].is_nan())
                    .collect();
                let sizes: Vec<_> = (0..raster.height)
                    .map(|row| raster.cell_size(row))
                    .map(|(across, down)| across.km() * down.km())
                    .collect();
                Self {
                    weights: cells.iter().map(|cell| sizes[cell / raster.width]).collect(),
                    unknown: raster.square_km(|cell| is_inside[cell] && heights[cell].is_nan()),
                    points: Points::Cells(raster, cells, Arc::new(Handhelds::new(network, raster))),
                }
            }
            Target::Places(places) => {
                let is_known = |place: &&Place| {
                    !network.plan.links.needs_terrain() || network.terrain.height_at(place.position).is_some()
                };
                let (known, unknown): (Vec<_>, Vec<_>) = places.iter().partition(is_known);
                let handheld = network.plan.default_settings(Role::Companion);
                Self {
                    weights: known.iter().map(|place| place.weight).collect(),
                    unknown: unknown.iter().map(|place| place.weight).sum(),
                    points: Points::Places(
                        known.iter().map(|place| Spot::new(network, &handheld, place.position)).collect(),
                    ),
                }
            }
        })
    }

    pub fn total(&self) -> f64 {
        self.weights.iter().fold(0.0, |total, weight| total + weight)
    }

    pub fn weight_of(&self, served: &Served) -> f64 {
        served.ones().fold(0.0, |total, point| total + self.weights[point])
    }

    /// The ground under the points that are `served`, in strips. Places have none.
    pub fn ground_of(&self, served: &Served) -> Vec<Area> {
        self.strips(|point, _| served.contains(point))
    }

    /// The ground under its points that are not among those `left`.
    pub fn ground_without(&self, left: &Self) -> Vec<Area> {
        self.strips(|_, cell| matches!(&left.points, Points::Cells(_, cells, _) if cells.binary_search(&cell).is_err()))
    }

    fn strips(&self, is_wanted: impl Fn(usize, usize) -> bool) -> Vec<Area> {
        let Points::Cells(raster, cells, _) = &self.points else { return Vec::new() };
        let cells: Vec<_> = cells
            .iter()
            .copied()
            .enumerate()
            .filter(|&(point, cell)| is_wanted(point, cell))
            .map(|(_, cell)| cell)
            .collect();
        let runs = cells.chunk_by(|&cell, &next| next == cell + 1 && next % raster.width != 0);
        runs.map(|run| raster.area_of(run[0]..run[0] + run.len())).collect()
    }

    /// What a new site at `spot` would serve.
    pub fn served_by(&self, network: &Network, spot: &Spot, progress: &Progress) -> Result<Served> {
        progress.check()?;
        match &self.points {
            Points::Cells(raster, cells, handhelds) => {
                let ways = [(&spot.station, &handhelds.station), (&handhelds.station, &spot.station)];
                let weaker = Budget::weaker(ways.map(|(from, to)| Budget::new(from, to, Db(0.0), &network.plan.links)));
                let job = handhelds.sweep_from(network, &spot.station, *raster).filter(|_| weaker.compatible);
                let Some(job) = job else { return Ok(Served::with_capacity(cells.len())) };
                let losses = sweep(&job, None, &network.terrain, progress)?;
                let spare = weaker.margin().0 as f32;
                Ok(served_where(cells.iter().map(|&cell| losses[cell] + handhelds.local_loss(cell) < spare)))
            }
            Points::Places(places) => {
                let mut link_predictor = LinkPredictor::new(network, Db(0.0));
                Ok(served_where(places.iter().map(|place| link_predictor.link(spot, place).is_some())))
            }
        }
    }

    pub fn served_by_each(&self, network: &Network, spots: &[Spot], progress: &Progress) -> Result<Vec<Served>> {
        progress.begin("Trying sites", spots.len());
        spots.par_iter().map(|spot| self.served_by(network, spot, progress).inspect(|_| progress.advance(1))).collect()
    }

    /// The points that these nodes leave unserved.
    pub fn left_by(&self, network: &Arc<Network>, nodes: &[usize], progress: &Progress) -> Result<Self> {
        let is_served: Vec<bool> = match &self.points {
            Points::Cells(raster, cells, _) => {
                let servers = Servers::Only(nodes.iter().map(|&node| network.nodes[node].node.id).collect());
                let request =
                    Request { layer: Layer::TwoWay, servers, sender: None, raster: *raster, messages: 0, seed: 0 };
                let subject = Subject::new(Arc::clone(network), request.layer, progress)?;
                let map = Coverage::uncached().map(&subject, None, &request, progress)?;
                cells.iter().map(|&cell| map.values[cell] == TWO_WAY).collect()
            }
            Points::Places(places) => {
                let servers: Vec<_> = nodes.iter().filter_map(|&node| Spot::of_node(network, node)).collect();
                places
                    .par_iter()
                    .map_init(
                        || LinkPredictor::new(network, Db(0.0)),
                        |link_predictor, place| link_predictor.joins_any(place, &servers),
                    )
                    .collect()
            }
        };
        let points = match &self.points {
            Points::Cells(raster, cells, handhelds) => {
                Points::Cells(*raster, unserved(cells, &is_served), Arc::clone(handhelds))
            }
            Points::Places(places) => Points::Places(unserved(places, &is_served)),
        };
        Ok(Self { points, weights: unserved(&self.weights, &is_served), unknown: self.unknown })
    }
}

fn unserved<T: Clone>(points: &[T], is_served: &[bool]) -> Vec<T> {
    points.iter().zip(is_served).filter(|(_, is_served)| !**is_served).map(|(point, _)| point.clone()).collect()
}
