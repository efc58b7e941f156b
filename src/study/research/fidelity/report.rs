//! How each level of detail ranks the candidates, as figures and in words.

use serde::Serialize;

use crate::choice::Choice;
use crate::study::research::sweep::Variation;
use crate::study::sheet::{Chart, Figure, Report, Row, Series, Sheet, Table};
use crate::study::stats::Estimate;
use crate::study::trials::levels::Level;
use crate::study::wording::figures::{compact, or_dash, seconds};
use crate::text::count_of;

/// The climb is only part of a search, so a level that is merely twice as cheap saves too little to make up for its error.
const MIN_SCREENING_SPEEDUP: f64 = 2.5;

/// The answer of `fidelity`: what each level of detail costs, and whether it keeps the ranking.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FidelityReport {
    /// What candidates are ranked by: `delivery` or `wait_s`.
    pub score: &'static str,
    pub trials: usize,
    pub candidates: Vec<Variation>,
    pub reference: String,
    pub reference_scores: Vec<Estimate>,
    pub pairs_told_apart: usize,
    pub levels: Vec<LevelReport>,
    /// Of those that keep the ranking.
    pub cheapest: Option<Level>,
    #[serde(skip)]
    pub(super) is_complete: bool,
}

/// The cost and the accuracy of one level of detail.
#[derive(Clone, Debug, Serialize)]
pub struct LevelReport {
    pub level: Level,
    /// For one trial of one candidate. The time is measured, so it alone differs from run to run.
    pub cpu_s: Estimate,
    pub events: f64,
    /// The mean over candidates of the absolute error, as a share of the reference's score.
    pub error: Option<Estimate>,
    /// The share of the pairs told apart that it puts in the reference's order.
    pub rank_agreement: Option<Estimate>,
    pub keeps_ranking: bool,
    pub scores: Vec<Option<Estimate>>,
}

impl FidelityReport {
    /// The cheapest level that keeps the ranking among those that `fit`, and how many times as cheap it is as the first.
    pub(super) fn best(&self, fits: impl Fn(Level) -> bool) -> Option<(&LevelReport, f64)> {
        let keeping = self.levels.iter().filter(|level| level.keeps_ranking && fits(level.level));
        let best = keeping.min_by(|a, b| a.cpu_s.mean.total_cmp(&b.cpu_s.mean))?;
        Some((best, self.levels[0].cpu_s.mean / best.cpu_s.mean.max(1e-9)))
    }

    /// The level that the optimizer would gain by searching on.
    fn worth_screening(&self) -> Option<Level> {
        let best = self.best(|level| level.has_frames() && !self.follows_a_failure(level));
        best.filter(|(_, saving)| *saving >= MIN_SCREENING_SPEEDUP).map(|(best, _)| best.level)
    }

    /// Whether a level with all its detail and more loses the ranking.
    fn follows_a_failure(&self, level: Level) -> bool {
        let is_finer = |other: Level| other < level && (level != Level::Fluid || other == Level::Windowed);
        self.levels.iter().any(|other| is_finer(other.level) && !other.keeps_ranking)
    }

    fn headline(&self) -> String {
        match self.best(|_| true) {
            _ if !self.is_complete => format!("{} measured so far.", count_of(self.levels.len(), "level")),
            _ if self.pairs_told_apart == 0 => {
                format!("{} tells no two of these candidates apart, so there is no ranking to keep.", self.reference)
            }
            None => format!("No level keeps the ranking of {}.", self.reference),
            Some((best, _)) if best.level == self.levels[0].level => {
                format!(
                    "{} is the cheapest model that keeps the ranking: less detail loses it or saves nothing.",
                    best.level.label()
                )
            }
            Some((best, saving)) => format!(
                "{} is the cheapest model that keeps the ranking, and is {} times as fast.",
                best.level.label(),
                compact(saving)
            ),
        }
    }

    fn figures(&self) -> Vec<Figure> {
        let count = self.candidates.len();
        let pairs = format!("of {} pairs", count * (count - 1) / 2);
        let told_apart = Figure::new("Told apart", self.pairs_told_apart.to_string(), pairs)
            .with_help("The pairs of candidates that the reference ranks beyond doubt. Only those are judged.");
        let Some((best, saving)) = self.best(|_| true).filter(|_| self.is_complete && self.pairs_told_apart > 0) else {
            let levels = Figure::new("Levels", self.levels.len().to_string(), "measured")
                .with_help("Each drops some detail from the model.");
            return vec![told_apart, levels];
        };
        let label = best.level.label();
        let speed = Figure::new("Speed", format!("{}×", compact(saving)), "the full model's")
            .with_help(format!("{label} against {}, in processor time.", self.levels[0].level.label().to_lowercase()));
        let error = best.error.map(|error| Figure::of_sampled_share("Scores off by", label, error));
        [speed].into_iter().chain(error).chain([told_apart]).collect()
    }

    fn chart(&self, title: &'static str, up: &'static str, figure: fn(&LevelReport) -> Option<Estimate>) -> Chart {
        let series = self.levels.iter().filter_map(|level| {
            let point = ((1000.0 * level.cpu_s.mean).max(1e-6), figure(level)?.times(100.0));
            Some(Series { name: level.level.label().into(), points: vec![point], is_joined: false })
        });
        Chart {
            title,
            across: "Processor time for a trial, ms",
            up,
            is_logarithmic: true,
            series: series.collect(),
            ..Chart::default()
        }
    }

    /// The candidates, best first by the reference, with a column for each level.
    fn scores(&self) -> Table {
        let is_delivery = self.score == "delivery";
        let text = |score: Estimate| if is_delivery { score.as_percent() } else { seconds(score) };
        let mut order = Vec::from_iter(0..self.reference_scores.len());
        let badness = |candidate: usize| self.reference_scores[candidate].mean * if is_delivery { -1.0 } else { 1.0 };
        order.sort_by(|&a, &b| badness(a).total_cmp(&badness(b)));
        let levels = self.levels.iter().filter(|level| level.level.label() != self.reference);
        let row = |candidate: usize| {
            let first = [self.candidates[candidate].to_string(), text(self.reference_scores[candidate])];
            let rest =
                levels.clone().map(|level| or_dash(level.scores[candidate].map(|score| text(score.mean.into()))));
            Row { nodes: Vec::new(), cells: first.into_iter().chain(rest).collect() }
        };
        Table {
            headers: ["Candidate", "Reference"]
                .into_iter()
                .chain(levels.clone().map(|level| level.level.label()))
                .map(str::to_owned)
                .collect(),
            rows: order.into_iter().map(row).collect(),
            ..Table::plain(if is_delivery { "Delivery" } else { "Mean wait for a transfer" }, [], [])
        }
    }
}

impl Report for FidelityReport {
    fn sheet(&self) -> Sheet {
        let count = self.candidates.len();
        let mut notes = vec![format!(
            "The reference is {}. In {} it tells apart {} of the {} pairs of candidates, and only those are judged.",
            self.reference,
            count_of(self.trials, "trial"),
            self.pairs_told_apart,
            count * (count - 1) / 2
        )];
        let cautions = Vec::from_iter(self.cheapest.filter(|&level| self.follows_a_failure(level)).map(|_| {
            "A finer level loses the ranking, so this one may keep it only because its errors cancel.".to_owned()
        }));
        notes.extend(self.worth_screening().filter(|_| self.is_complete).map(|level| {
            format!(
                "For settings like these, the optimizer can screen on this level: {} (tune --screen {}).",
                level.label(),
                level.name()
            )
        }));
        let levels = self.levels.iter().map(|level| {
            let [error, rank] =
                [level.error, level.rank_agreement].map(|share| or_dash(share.map(|share| share.as_percent())));
            let keeps = level.rank_agreement.map(|rank| match level.keeps_ranking {
                true => "yes",
                false if rank.mean == 1.0 => "not surely",
                false => "no",
            });
            [
                level.level.label().into(),
                seconds(level.cpu_s),
                format!("{:.0}", level.events),
                error,
                rank,
                or_dash(keeps),
            ]
        });
        let headers = ["Level", "Time for a trial", "Events", "Error", "Rank agreement", "Keeps the ranking"];
        let mut charts = vec![
            self.chart("Rank agreement against cost", "Pairs in order, %", |level| level.rank_agreement),
            self.chart("Error against cost", "Error, % of the score", |level| level.error),
        ];
        charts.retain(|chart| !chart.series.is_empty());
        let tables = vec![Table::plain("Levels", headers, levels), self.scores()];
        Sheet {
            headline: self.headline(),
            figures: self.figures(),
            cautions,
            notes,
            charts,
            tables,
            ..Sheet::default()
        }
    }
}
