//! Where each node is on the screen, with those that crowd together gathered into clusters.
//!
//! Clusters depend on the zoom, in steps, but not on where the map looks, so they hold still during a pan.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use egui::{Pos2, Vec2};

use super::colouring::NodeColours;
use super::viewport::{Viewport, WorldPoint, world_size};
use crate::geo::LatLon;
use crate::plan::{NodeId, Plan};
use crate::study::sheet::Sheet;
use crate::ui::model::map::{PathPoint, Tool};
use crate::ui::view::View;

/// From here in every node has its own marker, since those that share a site would never come apart.
pub const UNCLUSTERED_ZOOM: f64 = 15.0;
const STEPS_PER_ZOOM: f64 = 2.0;
const MIN_MEMBERS: usize = 3;
/// A cluster makes way for a marker or a pin that stands alone this close to it, as long as those are few.
const CLEARANCE: f32 = 21.0;
const MAX_AVOIDED: usize = 40;

/// Where a node is on the screen.
#[derive(Clone, Copy)]
pub struct Marker {
    pub id: NodeId,
    /// That of its cluster, if it is in one.
    pub point: Pos2,
    pub is_selected: bool,
    pub is_clustered: bool,
}

/// Nodes that share one disc.
pub struct Cluster {
    pub point: Pos2,
    /// Indices into the plan's nodes. The disc stands on the first.
    pub members: Arc<[usize]>,
}

/// What the markers' places were last worked out for.
#[derive(Default)]
pub struct Layout {
    plan: Arc<Plan>,
    places: Vec<Option<WorldPoint>>,
    sheet: Option<Arc<Sheet>>,
    /// For each node, whether the sheet has a pin or a line on it.
    is_in_answer: Vec<bool>,
    /// The step of zoom, and which nodes had to stand alone.
    grouped_for: Option<(f64, Vec<bool>)>,
    groups: Vec<Arc<[usize]>>,
}

impl Layout {
    /// The markers are in the order of the plan's nodes, with `None` for the unplaced. The clusters are those in view.
    pub fn locate(
        &mut self,
        viewport: Viewport,
        view: View<'_>,
        colours: Option<&NodeColours>,
    ) -> (Vec<Option<Marker>>, Vec<Cluster>) {
        self.follow(view);
        let mut stands_alone = self.is_in_answer.clone();
        let mut markers = Vec::with_capacity(self.places.len());
        for ((node, place), stands_alone) in self.plan.nodes().iter().zip(&self.places).zip(&mut stands_alone) {
            let moved = view.position_at_cursor(node.id).map(WorldPoint::of);
            let is_selected = view.selection.contains(&node.id);
            *stands_alone |= is_selected
                || node.planned
                || moved.is_some()
                || view.path.contains(&PathPoint::Node(node.id))
                || colours.is_some_and(|colours| colours.marks(node.id));
            let marker = |place| Marker { id: node.id, point: viewport.point(place), is_selected, is_clustered: false };
            markers.push(moved.or(*place).map(marker));
        }
        // A trial and a region's loop are about each node where it really is.
        if viewport.zoom >= UNCLUSTERED_ZOOM || view.shown_playback().is_some() || view.tool == Tool::Region {
            return (markers, Vec::new());
        }

        let pins = self.sheet.iter().flat_map(|sheet| &sheet.pins).map(|pin| viewport.screen(pin.position));
        let alone = markers.iter().zip(&stands_alone).filter_map(|(marker, alone)| marker.filter(|_| *alone));
        let mut avoided: Vec<Pos2> = pins.chain(alone.map(|marker| marker.point)).collect();
        if avoided.len() > MAX_AVOIDED {
            avoided.clear();
        }
        let key = ((viewport.zoom * STEPS_PER_ZOOM).floor() / STEPS_PER_ZOOM, stands_alone);
        if self.grouped_for.as_ref() != Some(&key) {
            self.groups = group(&self.places, &key.1, reach(self.places.len()) / world_size(key.0));
            self.grouped_for = Some(key);
        }
        let mut clusters = Vec::new();
        for members in &self.groups {
            let Some(first) = markers[members[0]] else { continue };
            let point = avoided.iter().fold(first.point, |point, &other| away_from(point, other));
            for &member in members.iter() {
                markers[member] = markers[member].map(|marker| Marker { point, is_clustered: true, ..marker });
            }
            if viewport.rect.expand(CLEARANCE).contains(point) {
                clusters.push(Cluster { point, members: Arc::clone(members) });
            }
        }
        (markers, clusters)
    }

    fn follow(&mut self, view: View<'_>) {
        let plan = view.plan();
        let sheet = view.sheet().map(|(sheet, _)| sheet);
        let is_same_plan = Arc::ptr_eq(&plan, &self.plan);
        if is_same_plan && sheet.as_ref().map(Arc::as_ptr) == self.sheet.as_ref().map(Arc::as_ptr) {
            return;
        }
        if !is_same_plan {
            self.places = plan.nodes().iter().map(|node| node.position.map(WorldPoint::of)).collect();
            self.grouped_for = None;
        }
        let key = |position: LatLon| [position.lat, position.lon].map(f64::to_bits);
        let pins = sheet.iter().flat_map(|sheet| &sheet.pins).map(|pin| pin.position);
        let ends = sheet.iter().flat_map(|sheet| &sheet.lines).flat_map(|lines| lines.segments.as_flattened());
        let marked: HashSet<_> = pins.chain(ends.copied()).map(key).collect();
        let is_marked = |position| marked.contains(&key(position));
        self.is_in_answer = plan.nodes().iter().map(|node| node.position.is_some_and(is_marked)).collect();
        self.plan = plan;
        self.sheet = sheet;
    }
}

/// How far on the screen a cluster gathers nodes from. In a small plan, only markers that would overlap are gathered.
fn reach(nodes: usize) -> f64 {
    match nodes {
        ..=50 => 9.0,
        51..=1000 => 22.0,
        _ => 38.0,
    }
}

fn away_from(point: Pos2, other: Pos2) -> Pos2 {
    let offset = point - other;
    match offset.length() {
        CLEARANCE.. => point,
        0.0 => other - Vec2::X * CLEARANCE,
        _ => other + offset.normalized() * CLEARANCE,
    }
}

/// Each node in turn gathers the free ones within `reach` of it, if they are enough. So no other marker is left within
/// reach of a cluster.
fn group(places: &[Option<WorldPoint>], stands_alone: &[bool], reach: f64) -> Vec<Arc<[usize]>> {
    let square_of = |place: WorldPoint| [place.x, place.y].map(|along| (along / reach) as i64);
    let free = || {
        let placed = places.iter().enumerate().filter_map(|(index, place)| Some((index, (*place)?)));
        placed.filter(|(index, _)| !stands_alone[*index])
    };
    let mut squares: HashMap<[i64; 2], Vec<(usize, WorldPoint)>> = HashMap::new();
    for (index, place) in free() {
        squares.entry(square_of(place)).or_default().push((index, place));
    }
    let mut is_taken = vec![false; places.len()];
    let mut groups = Vec::new();
    let mut members = Vec::new();
    for (first, centre) in free() {
        if is_taken[first] {
            continue;
        }
        let [column, row] = square_of(centre);
        let around = (0..9).filter_map(|step| squares.get(&[column + step % 3 - 1, row + step / 3 - 1])).flatten();
        let is_near = |place: &WorldPoint| (place.x - centre.x).powi(2) + (place.y - centre.y).powi(2) < reach * reach;
        let others = around.filter(|(index, place)| *index != first && !is_taken[*index] && is_near(place));
        members.clear();
        members.push(first);
        members.extend(others.map(|(index, _)| *index));
        if members.len() >= MIN_MEMBERS {
            for &member in &members {
                is_taken[member] = true;
            }
            groups.push(members.as_slice().into());
        }
    }
    groups
}
