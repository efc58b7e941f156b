//! Where along this route am I in touch?
//!
//! In touch means a link both ways, with the fade allowance to spare, to a repeater that stays put and
//! belongs to the mesh: the largest island of repeaters.

mod study;

use serde::Serialize;

pub(crate) use self::study::{TouchStudy, TrackArguments};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::network::{Itinerary, Network};
use crate::plan::{NodeId, NodeSettings};
use crate::study::graph::backbone::Backbone;
use crate::study::interface::StudyContext;
use crate::study::operator::path::Site;
use crate::study::operator::reach::reach;
use crate::study::sheet::{Chart, Figure, Lines, Report, Series, Shares, Sheet, Table, Tone};
use crate::study::wording::Named;
use crate::study::wording::figures::{compact, hundredths, or_dash};
use crate::text::count_of;
use crate::units::{Metres, Units};
use rayon::prelude::*;

/// The route is looked at in steps of this length, or in this many if it is long.
const STEP_M: f64 = 25.0;
const MAX_STEPS: f64 = 1000.0;

choice! {
    /// Whether a moving node has a link to the mesh at one point of its route.
    pub enum Touch {
        Both = ("in_touch", "In touch"),
        OneWay = ("one_way", "One way only"),
        None = ("out_of_touch", "Out of touch"),
        Unknown = ("unknown", "Terrain missing"),
    }
}

/// The answer of `touch`: where along its route a node has a link to the mesh.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TouchReport {
    pub node: Named,
    pub length_km: f64,
    /// Of the length.
    pub share_in_touch: f64,
    pub stretches: Vec<Stretch>,
    pub steps: Vec<Step>,
    /// They do not reach the mesh, and so do not count.
    pub repeaters_apart: Vec<Named>,
    #[serde(skip)]
    units: Units,
}

/// A part of the route along which the state of the link stays the same.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stretch {
    pub touch: Touch,
    pub from_km: f64,
    pub to_km: f64,
    pub from_s: f64,
    pub start: LatLon,
    /// The best repeater of each step, each named once.
    pub through: Vec<Named>,
}

/// A short piece of the route, judged at its middle.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Step {
    pub km: f64,
    pub position: LatLon,
    pub touch: Touch,
    /// The best repeater, and the weaker direction's margin.
    pub repeater: Option<NodeId>,
    pub margin_db: Option<f64>,
    #[serde(skip)]
    ends: [LatLon; 2],
}

/// A route by distance: the metres to each of its points.
struct Route {
    itinerary: Itinerary,
    metres: Vec<f64>,
}

impl Route {
    fn new(itinerary: &Itinerary) -> Self {
        let legs = itinerary.points.array_windows().scan(0.0, |sum, [from, to]| {
            *sum += from.position().distance_to(to.position()).0;
            Some(*sum)
        });
        Self {
            metres: std::iter::once(0.0).chain(legs).collect(),
            itinerary: Itinerary { is_smooth: true, ..itinerary.clone() },
        }
    }

    fn seconds_at(&self, metres: f64) -> f64 {
        let next = self.metres.partition_point(|&passed| passed <= metres).min(self.metres.len() - 1);
        let [from, to] = [next - 1, next].map(|index| self.metres[index]);
        let [start, end] = [next - 1, next].map(|index| self.itinerary.points[index].0);
        if to > from { start + (end - start) * (metres - from) / (to - from) } else { start }
    }
}

/// Those of the mesh and the others, each in order. Islands that tie for the largest all count as the mesh.
fn fixed_repeaters(network: &Network) -> [Vec<usize>; 2] {
    let is_fixed = |node: &usize| network.nodes[*node].settings.repeat && !network.moves(*node);
    let backbone = Backbone::of(network).without_nodes((0..network.nodes.len()).filter(|node| !is_fixed(node)));
    let islands = backbone.islands();
    let largest = islands.iter().map(Vec::len).max().unwrap_or(0);
    let (mesh, apart): (Vec<_>, Vec<_>) = islands.into_iter().partition(|island| island.len() == largest);
    [mesh, apart].map(|islands| {
        let mut nodes: Vec<usize> = islands.concat().into_iter().filter(is_fixed).collect();
        nodes.sort_unstable();
        nodes
    })
}

/// For `node`, or else for the first that moves.
pub fn touch(network: &Network, node: Option<NodeId>, context: &StudyContext<'_>) -> Result<TouchReport> {
    let plan = &network.plan;
    let motion = network.motion()?;
    let found = motion.itineraries.iter().find(|(index, _)| node.is_none_or(|node| plan.nodes()[**index].id == node));
    let moved = found
        .map(|(&index, itinerary)| (index, Route::new(itinerary)))
        .filter(|(_, route)| route.metres.last() > Some(&0.0));
    let (index, route) = moved
        .ok_or_else(|| Error::BadInput("there is no route to follow: give the node a track, or a movement".into()))?;
    let length = route.metres[route.metres.len() - 1];
    let count = (length / STEP_M).ceil().min(MAX_STEPS) as usize;
    let stride = length / count as f64;
    let own = &network.nodes[index].settings;
    let place = |steps: f64| route.itinerary.at(route.seconds_at(steps * stride));
    let [mesh, apart] = fixed_repeaters(network);
    let serves = |id| network.index_of(id).is_some_and(|other| mesh.binary_search(&other).is_ok());
    context.progress.begin("Following the route", count);
    let step = |step: usize| {
        context.progress.check()?;
        context.progress.advance(1);
        let [start, middle, end] = [0.0, 0.5, 1.0].map(|part| place(step as f64 + part));
        let settings = NodeSettings { height_m: own.height_m + middle.raised, ..own.clone() };
        let found = reach(network, &Site { name: String::new(), position: middle.position, settings, node: None });
        let best = found.nodes.iter().find(|contact| serves(contact.id));
        let touch = match best {
            Some(contact) if contact.weaker_margin().0 > 0.0 => Touch::Both,
            _ if found.unknown > 0 => Touch::Unknown,
            Some(_) => Touch::OneWay,
            None => Touch::None,
        };
        let (repeater, margin_db) = best.map(|contact| (contact.id, contact.weaker_margin().0)).unzip();
        Ok(Step {
            km: (step as f64 + 0.5) * stride / 1000.0,
            position: middle.position,
            touch,
            repeater,
            margin_db,
            ends: [start.position, end.position],
        })
    };
    let steps = (0..count).into_par_iter().map(step).collect::<Result<Vec<_>>>()?;
    let stretch = |run: &[Step]| {
        let mut through: Vec<_> = run.iter().filter_map(|step| network.index_of(step.repeater?)).collect();
        through.sort_unstable();
        through.dedup();
        let from_m = (1000.0 * run[0].km - stride / 2.0).max(0.0);
        let [from_km, to_km] = [from_m, from_m + stride * run.len() as f64].map(|metres| hundredths(metres / 1000.0));
        Stretch {
            touch: run[0].touch,
            from_km,
            to_km,
            from_s: route.seconds_at(from_m).round(),
            start: run[0].ends[0].tidied(),
            through: Named::all(plan, through),
        }
    };
    Ok(TouchReport {
        node: Named::of(plan, index),
        length_km: hundredths(length / 1000.0),
        share_in_touch: steps.iter().filter(|step| step.touch == Touch::Both).count() as f64 / count as f64,
        stretches: steps.chunk_by(|a, b| a.touch == b.touch).map(stretch).collect(),
        steps,
        repeaters_apart: Named::all(plan, apart),
        units: context.units,
    })
}

impl Report for TouchReport {
    fn sheet(&self) -> Sheet {
        let units = self.units;
        let along = |km: f64| units.km_or_miles(Metres::from_km(km));
        let of_kind = |wanted: fn(Touch) -> bool| self.stretches.iter().filter(move |stretch| wanted(stretch.touch));
        let gaps = of_kind(|touch| matches!(touch, Touch::OneWay | Touch::None));
        let longest = gaps.clone().max_by(|a, b| (a.to_km - a.from_km).total_cmp(&(b.to_km - b.from_km)));
        let gap_count = gaps.count();
        let in_touch = format!("{:.0}%", (100.0 * self.share_in_touch).floor());
        let meaning =
            "In touch is a predicted link both ways to a repeater of the mesh, with the fade allowance to spare.";
        let mut figures = vec![
            Figure::new("In touch", &in_touch, "of the route").with_help(meaning),
            Figure::of_count("Gaps", gap_count, "on the route", Tone::Doubtful)
                .with_help("Stretches with a link one way only, or with none."),
        ];
        let length = |gap: &Stretch| compact(along(gap.to_km - gap.from_km));
        figures.extend(longest.map(|gap| {
            Figure::new("Longest gap", length(gap), units.pick("km", "mi")).with_help("Measured along the route.")
        }));
        let steps =
            |&touch: &Touch| (touch.label(), self.steps.iter().filter(|step| step.touch == touch).count() as f64);
        let longest = longest.map(|gap| {
            format!(
                "The longest gap is from {} {:.2} to {:.2}.",
                units.pick("km", "mile"),
                along(gap.from_km),
                along(gap.to_km)
            )
        });
        let unknown: f64 =
            of_kind(|touch| touch == Touch::Unknown).map(|stretch| stretch.to_km - stretch.from_km).sum();
        let unknown =
            (unknown > 0.0).then(|| format!("Terrain is missing for {}.", units.distance(Metres::from_km(unknown), 2)));
        let lines =
            Touch::ALL.iter().zip([Tone::Good, Tone::Doubtful, Tone::Bad, Tone::Faint]).map(|(&touch, tone)| Lines {
                name: touch.label().into(),
                tone,
                is_dashed: touch != Touch::Both,
                segments: self.steps.iter().filter(|step| step.touch == touch).map(|step| step.ends).collect(),
            });
        let row = |stretch: &Stretch| {
            let through =
                or_dash(Some(&stretch.through).filter(|nodes| !nodes.is_empty()).map(|nodes| Named::list(nodes)));
            let start = format!("{:.5}, {:.5}", stretch.start.lat, stretch.start.lon);
            (
                Named::ids(&stretch.through),
                [
                    stretch.touch.label().into(),
                    through,
                    start,
                    format!("{:.2}", along(stretch.from_km)),
                    format!("{:.2}", along(stretch.to_km)),
                    format!("{:.1}", stretch.from_s / 60.0),
                ],
            )
        };
        let margins = self.steps.iter().filter_map(|step| Some((along(step.km), step.margin_db?)));
        let [from, to] = units.pick(["From km", "To km"], ["From mile", "To mile"]);
        let apart = (!self.repeaters_apart.is_empty())
            .then(|| format!("Left out, for want of a link to the mesh: {}.", Named::list(&self.repeaters_apart)));
        Sheet {
            headline: format!(
                "{} is in touch for {in_touch} of {}{}.",
                self.node.name,
                units.distance(Metres::from_km(self.length_km), 1),
                if gap_count > 0 { format!(", with {}", count_of(gap_count, "gap")) } else { String::new() }
            ),
            figures,
            shares: Shares::of_amounts("The route", Touch::ALL.iter().map(steps)),
            cautions: unknown.into_iter().collect(),
            notes: longest.into_iter().chain([meaning.into()]).chain(apart).collect(),
            charts: vec![Chart {
                title: "Along the route",
                across: units.pick("km", "mi"),
                up: "Margin, dB",
                series: vec![Series::dots("Best repeater", margins)],
                ..Chart::default()
            }],
            tables: vec![Table::new(
                "Stretches",
                ["State", "Through", "Starts at", from, to, "Minute"],
                3,
                self.stretches.iter().map(row),
            )],
            lines: lines.filter(|lines| !lines.segments.is_empty()).collect(),
            ..Sheet::default()
        }
    }
}
