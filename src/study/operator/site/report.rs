//! The answer to any siting question, as figures and in words.

use std::sync::Arc;

use serde::Serialize;

use super::search::SiteSearch;
use super::spot_report::SpotReport;
use crate::error::Result;
use crate::geo::{Area, LatLon, Raster};
use crate::plan::{Node, NodeId};
use crate::study::proposal::Proposal;
use crate::study::sheet::{Figure, Report, Sheet, Table, Tone};
use crate::study::stats::Change;
use crate::study::wording::figures::{chance, or_dash};
use crate::text::count_of;
use crate::units::{Db, Metres, Units};

/// How many alternatives are offered.
pub const MAX_OPTIONS: usize = 3;
/// Spots nearer each other than this are the same site.
pub const MIN_SEPARATION: Metres = Metres(1000.0);
/// An alternative that clearly costs this share of delivery goes behind those that do not.
const MAX_DELIVERY_LOSS: f64 = 0.01;

const DELIVERY: &str = "Delivery";

/// The answer to a siting question, with its alternatives in order of merit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SiteReport {
    pub verdict: String,
    pub notes: Vec<String>,
    /// The best first.
    pub options: Vec<Alternative>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covered_before: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spot: Option<SpotReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heat: Option<Heat>,
    /// Where the mesh reaches already, for the map.
    #[serde(skip)]
    pub covered_ground: Vec<Area>,
    #[serde(skip)]
    pub(super) units: Units,
    /// They stand while there are no alternatives.
    #[serde(skip)]
    pub(super) figures: Vec<Figure>,
}

/// One set of new sites that answers the question, with its effect under load.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Alternative {
    /// What it does, in a sentence that ends with what the simulation found.
    pub verdict: String,
    /// The same without that ending.
    #[serde(skip)]
    pub summary: String,
    #[serde(skip)]
    pub(super) figures: Vec<Figure>,
    /// Whether its simulation has ended.
    #[serde(skip)]
    pub(super) is_tried: bool,
    pub sites: Vec<NewSite>,
    pub hops: Vec<Hop>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covered: Option<f64>,
    /// For the nodes that stand already; `None` if they send nothing.
    pub delivery: Option<Change>,
    pub airtime_s: Option<Change>,
    pub trials: usize,
    /// The ground that it newly covers, for the map.
    #[serde(skip)]
    pub gained: Vec<Area>,
    /// `None` if it needs no new site.
    #[serde(skip)]
    pub proposal: Option<Proposal>,
}

/// One proposed repeater.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NewSite {
    pub name: String,
    pub lat: f64,
    pub lon: f64,
    pub ground_m: Option<Metres>,
    pub height_m: Metres,
    /// The share of the target that it adds to the sites before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    #[serde(skip)]
    pub node: Node,
}

/// One link of a proposed site or route.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hop {
    pub from: String,
    pub to: String,
    pub distance_km: Option<f64>,
    /// The weaker direction's; `None` if the plan's random shadowing leaves nothing of it.
    pub margin_db: Option<Db>,
    /// The chance that it works both ways.
    pub chance: f64,
    #[serde(skip)]
    pub nodes: [NodeId; 2],
    #[serde(skip)]
    pub ends: Option<[LatLon; 2]>,
}

/// A map of what one more repeater would add, cell by cell.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Heat {
    pub title: &'static str,
    pub unit: &'static str,
    /// Whether the values are square kilometres.
    #[serde(skip)]
    pub(super) is_area: bool,
    #[serde(flatten, serialize_with = "raster_fields")]
    pub raster: Raster,
    /// In rows from the north; NaN where no site may stand.
    pub values: Vec<f32>,
}

fn raster_fields<S: serde::Serializer>(raster: &Raster, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::json!({ "bounds": raster.area, "width": raster.width, "height": raster.height }).serialize(serializer)
}

impl Alternative {
    pub fn harms(&self) -> bool {
        self.delivery.is_some_and(|delivery| delivery.gain.is_clear() && delivery.gain.mean < -MAX_DELIVERY_LOSS)
    }

    /// A change within its noise is grey.
    fn delivery_figure(&self) -> Figure {
        let Some(Change { gain, .. }) = self.delivery else {
            return match (self.is_tried, self.sites.is_empty()) {
                (false, _) => untried_delivery(),
                (true, true) => Figure::new(DELIVERY, "–", "nothing changes"),
                (true, false) => Figure::new(DELIVERY, "–", "no messages"),
            };
        };
        let (meaning, tone) = match (gain.is_clear(), gain.mean > 0.0) {
            (true, true) => ("helps", Tone::Good),
            (true, false) => ("harms", Tone::Bad),
            (false, _) => ("unclear", Tone::Faint),
        };
        let points = gain.times(100.0);
        let detail = points.ci95.map_or_else(|| meaning.to_owned(), |noise| format!("± {noise:.1}, {meaning}"));
        let help = format!(
            "The change in delivery for those who use the mesh now, in points, with its 95% interval from {}.",
            count_of(self.trials, "trial")
        );
        Figure::new(DELIVERY, format!("{:+.1}", points.mean).replace('-', "−"), detail).with_tone(tone).with_help(help)
    }
}

pub(super) fn untried_delivery() -> Figure {
    Figure::new(DELIVERY, "…", "being tried")
}

impl Heat {
    pub fn describe(&self, value: f32, units: Units) -> String {
        if self.is_area { units.area(value.into()) } else { format!("{}{}", (value * 10.0).round() / 10.0, self.unit) }
    }
}

impl SiteReport {
    /// `verdict` stands if there turn out to be no alternatives.
    pub(super) fn new(search: &SiteSearch<'_>, verdict: String) -> Self {
        Self {
            units: search.context.units,
            verdict,
            figures: Vec::new(),
            notes: Vec::new(),
            options: Vec::new(),
            covered_before: None,
            spot: None,
            heat: None,
            covered_ground: Vec::new(),
        }
    }

    /// The tiles for one of its options, counted from zero.
    pub(crate) fn figures(&self, option: usize) -> Vec<Figure> {
        match self.options.get(option) {
            Some(option) => option.figures.iter().cloned().chain([option.delivery_figure()]).collect(),
            None => self.figures.clone(),
        }
    }

    /// The one sentence that goes with those.
    pub(crate) fn sentence(&self, option: usize) -> String {
        let option = self.options.get(option);
        match &self.spot {
            Some(spot) => spot.sentence(option.is_some_and(Alternative::harms), self.units),
            None => option.map_or(&self.verdict, |option| &option.summary).clone(),
        }
    }

    /// Whether it has anything to show on the ground.
    pub(crate) fn has_map(&self) -> bool {
        self.heat.is_some()
            || !self.covered_ground.is_empty()
            || self.options.iter().any(|option| !option.gained.is_empty())
    }
}

/// A covered share, which is never rounded up to 100%.
pub fn percent(share: f64) -> String {
    let percent = if share < 1.0 - 1e-9 { (100.0 * share).min(99.9) } else { 100.0 };
    format!("{percent:.1}%")
}

/// The four questions share their tables, and each leaves some columns without a figure.
fn drop_empty_figures(table: &mut Table) {
    for column in (table.text_columns..table.headers.len()).rev() {
        if table.rows.iter().all(|row| row.cells[column] == "-") {
            table.headers.remove(column);
            for row in &mut table.rows {
                row.cells.remove(column);
            }
        }
    }
}

impl Report for SiteReport {
    fn proposals(&self) -> Vec<Option<Proposal>> {
        self.options.iter().map(|option| option.proposal.clone()).collect()
    }

    fn sheet(&self) -> Sheet {
        let units = self.units;
        let numbered = || self.options.iter().zip(1..).map(|(option, number): (_, usize)| (option, number.to_string()));
        let options = numbered().map(|(option, number)| {
            let weakest = option.hops.iter().filter_map(|hop| hop.margin_db).map(|margin| margin.0).reduce(f64::min);
            let cells = [
                number,
                option.sites.len().to_string(),
                or_dash(option.covered.map(percent)),
                or_dash(weakest.map(|margin| format!("{margin:.1}"))),
                or_dash(option.delivery.map(|delivery| delivery.gain.as_points())),
                or_dash(option.airtime_s.filter(|_| option.delivery.is_some()).map(|airtime| airtime.gain.signed())),
            ];
            (Vec::new(), cells)
        });
        let sites = numbered().flat_map(|(option, number)| {
            option.sites.iter().map(move |site| {
                let position = format!("{:.5}, {:.5}", site.lat, site.lon);
                let ground = site.ground_m.map(|ground| format!("{:.0}", units.metres_or_feet(ground)));
                let gain = site.gain.map(|gain| format!("+{:.1}", 100.0 * gain));
                (
                    Vec::new(),
                    [
                        number.clone(),
                        site.name.clone(),
                        position,
                        or_dash(ground),
                        units.mast_figure(site.height_m).to_string(),
                        or_dash(gain),
                    ],
                )
            })
        });
        let hops = numbered().flat_map(|(option, number)| {
            option.hops.iter().map(move |hop| {
                let distance = hop.distance_km.map(|km| units.km_or_miles(Metres::from_km(km)));
                let [distance, margin] = [distance, hop.margin_db.map(|margin| margin.0)]
                    .map(|figure| or_dash(figure.map(|figure| format!("{figure:.1}"))));
                (Vec::new(), [number.clone(), hop.from.clone(), hop.to.clone(), distance, chance(hop.chance), margin])
            })
        });
        let [ground, mast] = units.pick(["Ground, m", "Mast, m"], ["Ground, ft", "Mast, ft"]);
        let mut tables = vec![
            Table::new("Sites", ["Option", "Site", "Position", ground, mast, "Adds, points"], 3, sites),
            Table::new("Hops", ["Option", "From", "To", units.pick("km", "mi"), "Chance", "Margin, dB"], 3, hops),
            Table::new(
                "Options",
                ["Option", "New sites", "Covered", "Weakest hop, dB", "Delivery, points", "Airtime, s"],
                1,
                options,
            ),
        ];
        for table in &mut tables {
            drop_empty_figures(table);
        }
        tables.extend(self.spot.iter().flat_map(|spot| spot.tables(units)));
        let mut sentences = Vec::new();
        if let Some(spot) = &self.spot {
            sentences.push(self.sentence(0));
            sentences.extend(spot.advice(units));
        }
        sentences.push(self.verdict.clone());
        sentences.extend(self.notes.iter().cloned());
        Sheet {
            headline: sentences.remove(0),
            figures: self.figures(0),
            notes: sentences,
            tables,
            proposal: self.options.first().and_then(|option| option.proposal.clone()),
            details: Some(Arc::new(self.clone())),
            ..Sheet::default()
        }
    }
}
