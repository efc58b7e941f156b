//! What calibration fitted and how well it predicts, as figures and in words.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::evidence::Seen;
use super::floods::FloodCheck;
use crate::geo::LatLon;
use crate::plan::{Calibration, LocalErrors, NodeFit, NodeKey, Overrides, Value};
use crate::study::proposal::Proposal;
use crate::study::sheet::{Chart, Figure, Lines, Report, Series, Sheet, Table, Tone};
use crate::study::wording::Named;
use crate::study::wording::figures::{hundredths, or_dash, percent};
use crate::text::count_of;
use crate::units::{Db, Metres, Units};

const STAGES: [&str; 2] = ["Uncalibrated", "Calibrated"];
const BIN_DB: f32 = 10.0;
const MIN_IN_A_BIN: f64 = 10.0;
/// With fewer readings, the headline goes by how pairs are ranked.
const MIN_READINGS: usize = 10;
/// Smaller gains count as helping "only a little".
const WORTHWHILE_RMS_DB: f64 = 0.5;
const WORTHWHILE_AUC: f64 = 0.01;

/// The answer of `calibrate`: the fitted values, and how much they improve the prediction.
#[derive(Clone, Debug, Serialize)]
pub struct CalibrationReport {
    pub observed_pairs: usize,
    /// Among the same nodes; a sample of them in a large mesh.
    pub unobserved_pairs: usize,
    pub drive_spots: usize,
    pub unusable_links: usize,
    /// `None` if one was entered, or there are no readings to tell it by.
    pub excess_loss_db: Option<f64>,
    /// Factors on the height of the surroundings that nobody entered, and on the doubt about each path and site.
    pub surroundings: f64,
    pub scatter: f64,
    /// What is left of the doubt that all links share.
    pub shared_doubt_db: f64,
    #[serde(skip)]
    pub(super) local_errors: Arc<LocalErrors>,
    pub floods: Vec<FloodCheck>,
    /// With a tenth of the pairs held out at a time, and with all the pairs of a tenth of the nodes.
    pub by_link: Option<Separation>,
    pub by_node: Option<Separation>,
    pub uncalibrated: Errors,
    pub calibrated: Errors,
    pub nodes: Vec<FittedNode>,
    pub unexplained: Vec<Unexplained>,
    #[serde(skip)]
    pub(super) points: Vec<Point>,
    #[serde(skip)]
    pub(super) units: Units,
    #[serde(skip)]
    pub(super) proposal: Option<Proposal>,
}

/// For each way of ranking pairs, the chance that it puts an observed one above an unobserved one (AUC).
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Separation {
    pub calibrated: f64,
    pub uncalibrated: f64,
    pub single_knife_edge: f64,
    pub distance_and_degree: f64,
    pub distance: f64,
}

/// How well a model predicts the paths that were held out of the fit.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Errors {
    /// The share of what was heard that is predicted as a link, and that is predicted to decode on average.
    pub found: f64,
    pub decodable: f64,
    /// Prediction less reading, over the readings below the radio's ceiling.
    pub readings: usize,
    pub bias_db: Option<f64>,
    pub rms_db: Option<f64>,
}

/// The values that were fitted for one node.
#[derive(Clone, Debug, Serialize)]
pub struct FittedNode {
    #[serde(flatten)]
    pub node: Named,
    pub height_m: Option<f64>,
    pub noise_floor_dbm: Option<f64>,
    pub site_loss_db: Option<f64>,
    pub site_doubt_db: Option<f64>,
    pub position: Option<LatLon>,
    pub moved_m: f64,
}

impl FittedNode {
    pub(super) fn settings(&self) -> [(NodeKey, Option<f64>); 4] {
        [
            (NodeKey::Height, self.height_m),
            (NodeKey::NoiseFloor, self.noise_floor_dbm),
            (NodeKey::SiteLoss, self.site_loss_db),
            (NodeKey::SiteDoubt, self.site_doubt_db),
        ]
    }
}

/// An observed link that the calibrated model still gets wrong. Its margins are over the decoding floor.
#[derive(Clone, Debug, Serialize)]
pub struct Unexplained {
    pub from: Named,
    pub to: Named,
    pub distance_km: f64,
    pub predicted_margin_db: f64,
    pub observed_margin_db: Option<f64>,
    pub gap_db: f64,
    #[serde(skip)]
    pub(super) ends: [LatLon; 2],
}

/// One direction of a path, with its margin as predicted at each of the [`STAGES`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub seen: Seen,
    pub weight: f32,
    pub predicted: [f32; 2],
}

impl Point {
    fn reading(&self) -> Option<f32> {
        if let Seen::Reading { margin, is_lower_bound: false } = self.seen { Some(margin) } else { None }
    }
}

impl Errors {
    pub(super) fn of(points: &[Point], stage: usize, fade_allowance: Db) -> Self {
        let heard = points.iter().filter(|point| point.seen.is_heard());
        let share_above = |db: f64| {
            heard.clone().filter(|point| f64::from(point.predicted[stage]) > db).count() as f64
                / heard.clone().count() as f64
        };
        let errors: Vec<f64> =
            points.iter().filter_map(|point| Some((point.predicted[stage] - point.reading()?).into())).collect();
        let mean = |of: fn(f64) -> f64| {
            (!errors.is_empty()).then(|| errors.iter().copied().map(of).sum::<f64>() / errors.len() as f64)
        };
        Self {
            found: share_above(fade_allowance.0),
            decodable: share_above(0.0),
            readings: errors.len(),
            bias_db: mean(|error| error).map(hundredths),
            rms_db: mean(|error| error * error).map(|square| hundredths(square.sqrt())),
        }
    }
}

impl CalibrationReport {
    pub fn calibration(&self) -> Calibration {
        let fit = |fitted: &FittedNode| {
            let mut settings = Overrides::default();
            for (key, number) in fitted.settings() {
                if let Some(number) = number {
                    settings.set(key, Value::Number(number)).expect("it was kept in range");
                }
            }
            NodeFit { id: fitted.node.id, settings, position: fitted.position }
        };
        Calibration {
            excess_loss: Db(self.excess_loss_db.unwrap_or(0.0).clamp(-30.0, 60.0)),
            surroundings: self.surroundings,
            scatter: self.scatter,
            shared_doubt: Db(self.shared_doubt_db),
            local_errors: Arc::clone(&self.local_errors),
            nodes: self.nodes.iter().map(fit).collect(),
        }
    }

    /// Before and after, if there are enough readings to go by.
    fn rms_db(&self) -> Option<(f64, f64)> {
        self.uncalibrated.rms_db.zip(self.calibrated.rms_db).filter(|_| self.calibrated.readings >= MIN_READINGS)
    }

    fn figures(&self) -> Vec<Figure> {
        const METHOD: &str = "Each link is predicted by a fit that did not see it.";
        let tone = |gain: f64, worthwhile: f64| {
            (gain.abs() >= worthwhile).then_some(if gain > 0.0 { Tone::Good } else { Tone::Bad })
        };
        let error = self.rms_db().map(|(before, after)| Figure {
            help: format!("The root mean square of prediction less reading. {METHOD}"),
            tone: tone(before - after, WORTHWHILE_RMS_DB),
            ..Figure::new("Typical error", format!("{after:.1} dB"), format!("was {before:.1} dB"))
        });
        let ranking = self.by_link.map(|Separation { calibrated, uncalibrated, .. }| Figure {
            help: format!(
                "How often an observed link is predicted stronger than a pair that was not observed. {METHOD}"
            ),
            tone: tone(calibrated - uncalibrated, WORTHWHILE_AUC),
            ..Figure::new("Ranked rightly", percent(calibrated), format!("was {}", percent(uncalibrated)))
        });
        let found = self.calibrated.found.is_finite().then(|| {
            let before = format!("was {}", percent(self.uncalibrated.found));
            Figure::new("Links found", percent(self.calibrated.found), before)
                .with_help(format!("The share of what was heard that is predicted as a link. {METHOD}"))
        });
        let unexplained = Figure::of_count("Unexplained", self.unexplained.len(), "observed links", Tone::Doubtful)
            .with_help("Look for a wrong position, a reflection or a clash of ids.");
        [error.or(ranking), found, Some(unexplained)].into_iter().flatten().collect()
    }

    fn headline(&self) -> String {
        let verdict = |gain: f64, worthwhile: f64| match gain {
            _ if gain >= worthwhile => "Calibration helps",
            _ if gain > 0.0 => "Calibration helps only a little",
            _ => "Calibration does not help here",
        };
        match (self.rms_db(), self.by_link) {
            (Some((before, after)), _) => {
                format!(
                    "{}: the typical error of a predicted signal goes from {before:.1} to {after:.1} dB.",
                    verdict(before - after, WORTHWHILE_RMS_DB)
                )
            }
            (None, Some(Separation { calibrated, uncalibrated, .. })) => format!(
                "{}: real links are picked out {:.1}% of the time, against {:.1}% before.",
                verdict(calibrated - uncalibrated, WORTHWHILE_AUC),
                100.0 * calibrated,
                100.0 * uncalibrated
            ),
            (None, None) => "There is too little evidence to tell whether calibration helps.".into(),
        }
    }

    fn charts(&self) -> Vec<Chart> {
        let dots = |stage: usize| {
            Series::dots(
                STAGES[stage],
                self.points.iter().filter_map(|point| Some((point.predicted[stage].into(), point.reading()?.into()))),
            )
        };
        let readings = self.points.iter().filter_map(Point::reading).map(f64::from);
        let span = [readings.clone().fold(0.0, f64::min), readings.fold(0.0, f64::max)];
        let shares = |stage: usize| {
            let mut bins = BTreeMap::<i32, (f64, f64)>::new();
            for point in &self.points {
                let bin = (point.predicted[stage].clamp(-60.0, 60.0) / BIN_DB).round() as i32;
                let (heard, all) = bins.entry(bin).or_default();
                *heard += f64::from(point.seen.is_heard());
                *all += f64::from(point.weight);
            }
            let full = bins.into_iter().filter(|(_, (_, all))| *all >= MIN_IN_A_BIN);
            Series::exact(
                STAGES[stage],
                full.map(|(bin, (heard, all))| (f64::from(bin) * f64::from(BIN_DB), 100.0 * heard / all)),
            )
        };
        let across = "Predicted margin over the floor, dB";
        let scatter = (self.calibrated.readings > 0).then(|| Chart {
            title: "Readings",
            across,
            up: "Observed margin, dB",
            series: vec![dots(0), dots(1), Series::exact("Agreement", span.map(|db| (db, db)))],
            ..Chart::default()
        });
        let seen = Chart {
            title: "Predicted against observed",
            across,
            up: "Observed, %",
            series: vec![shares(0), shares(1)],
            ..Chart::default()
        };
        scatter.into_iter().chain([seen]).collect()
    }

    fn tables(&self) -> Vec<Table> {
        let units = self.units;
        let errors = [(STAGES[0], self.uncalibrated), (STAGES[1], self.calibrated)].map(|(stage, errors)| {
            let [found, decodable] = [errors.found, errors.decodable].map(|share| format!("{:.0}%", 100.0 * share));
            (Vec::new(), [stage.into(), found, decodable, or_dash(errors.bias_db), or_dash(errors.rms_db)])
        });
        type Ranking = (&'static str, fn(Separation) -> f64);
        let rankings: [Ranking; 5] = [
            ("Calibrated margin", |areas| areas.calibrated),
            ("Uncalibrated margin", |areas| areas.uncalibrated),
            ("HopReach's formula", |areas| areas.single_knife_edge),
            ("Distance and number of links", |areas| areas.distance_and_degree),
            ("Distance alone", |areas| areas.distance),
        ];
        let rankings = rankings.into_iter().filter(|_| self.by_link.is_some()).map(|(name, area)| {
            let [by_link, by_node] = [self.by_link, self.by_node]
                .map(|areas| or_dash(areas.map(|areas| format!("{:.1}", 100.0 * area(areas)))));
            (Vec::new(), [name.into(), by_link, by_node])
        });
        let unexplained = self.unexplained.iter().map(|link| {
            let distance = units.km_or_miles(Metres::from_km(link.distance_km));
            let [distance, predicted] = [distance, link.predicted_margin_db].map(|figure| format!("{figure:.1}"));
            (
                vec![link.from.id, link.to.id],
                [link.from.name.clone(), link.to.name.clone(), distance, predicted, or_dash(link.observed_margin_db)],
            )
        });
        let fitted = self.nodes.iter().map(|fitted| {
            let moved = or_dash(fitted.position.map(|_| units.metres_or_feet(Metres(fitted.moved_m)).round()));
            (
                vec![fitted.node.id],
                [
                    fitted.node.name.clone(),
                    or_dash(fitted.height_m.map(|height| units.mast_figure(Metres(height)))),
                    or_dash(fitted.site_loss_db),
                    or_dash(fitted.noise_floor_dbm),
                    moved,
                ],
            )
        });
        let floods = self.floods.iter().flat_map(|flood| {
            let spreads =
                [("Observed", flood.observed), (STAGES[0], flood.uncalibrated), ("Calibrated", flood.calibrated)];
            spreads.map(|(source, spread)| {
                let [hops, observers] = spread.cells();
                (Vec::new(), [flood.hash.clone(), source.into(), hops, observers])
            })
        });
        let [distance, height, moved] =
            units.pick(["Distance, km", "Height, m", "Moved, m"], ["Distance, mi", "Height, ft", "Moved, ft"]);
        vec![
            Table::new(
                "Error on links left out of the fit",
                ["Model", "Found as links", "Found as audible", "Mean error, dB", "Typical error, dB"],
                1,
                errors,
            ),
            Table::new(
                "Picking out real links",
                ["Pairs ranked by", "Right on new links, %", "Right on new nodes, %"],
                1,
                rankings,
            ),
            Table::new("Real floods", ["Packet", "Source", "Median hops", "Observers reached"], 2, floods),
            Table::new(
                "Unexplained links",
                ["From", "To", distance, "Predicted margin, dB", "Observed margin, dB"],
                2,
                unexplained,
            ),
            Table::new("Fitted", ["Node", height, "Loss, dB", "Noise, dBm", moved], 1, fitted),
        ]
    }
}

impl Report for CalibrationReport {
    fn sheet(&self) -> Sheet {
        let notes = [
            Some(format!(
                "From {}, {} and {}.",
                count_of(self.observed_pairs, "observed pair"),
                count_of(self.unobserved_pairs, "unobserved one"),
                count_of(self.drive_spots, "drive-test spot")
            )),
            Some("Errors are measured on links that were left out of the fit.".into()),
            self.excess_loss_db.map(|db| format!("The excess loss comes out at {db:+.1} dB.")),
            (self.surroundings != 1.0).then(|| {
                format!("The trees and buildings come out {:.0}% as tall as assumed.", 100.0 * self.surroundings)
            }),
            (self.calibrated.readings > 0).then(|| {
                let scatter = 100.0 * self.scatter;
let shared = self.shared_doubt_db;
                format!("Readings scatter {scatter:.0}% as widely as usual. All links together may still be {shared:.1} dB off.")
            }),
            (!self.local_errors.is_empty()).then(|| {
                "Predictions follow the nearest readings most. Far from them, little of the excess loss is left.".into()
            }),
            Some(format!("Fitted values for {}. Entered values stay.", count_of(self.nodes.len(), "node"))),
            (!self.unexplained.is_empty()).then(|| {
                let links = count_of(self.unexplained.len(), "observed link");
                format!("{links} unexplained: look for a wrong position, a reflection or a clash of ids.")
            }),
            (self.unusable_links > 0).then(|| format!("{} could not be used, for want of a position or terrain.", count_of(self.unusable_links, "link"))),
            (self.unobserved_pairs > 0).then(|| {
                "A missing link is weak evidence: only the first copy of a packet shows in a path, so many unobserved pairs are real links.".into()
            }),
        ];
        let caution = "Without SNR readings, a fitted height stands for all that makes a site good or poor. It is not a measurement.";
        let segments = self.unexplained.iter().map(|link| link.ends).collect();
        Sheet {
            headline: self.headline(),
            figures: self.figures(),
            cautions: Vec::from_iter((self.calibrated.readings == 0).then(|| caution.into())),
            notes: notes.into_iter().flatten().collect(),
            charts: self.charts(),
            tables: self.tables(),
            lines: vec![Lines { name: "Unexplained".into(), tone: Tone::Bad, is_dashed: false, segments }],
            proposal: self.proposal.clone(),
            ..Sheet::default()
        }
    }
}
