//! Which few sites cover an area, or a list of places?
//!
//! Summits in and round the target are each swept over a sample of it, the best set is chosen, and
//! the ground round the chosen sites is then searched ever more closely. The figures come from a
//! finer sample that the search never saw, so they are not flattered by its luck.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::choose::SetSearch;
use super::demand::{Demand, Served, Target};
use super::draft::{Draft, new_sites};
use super::report::{MAX_OPTIONS, MIN_SEPARATION, SiteReport, percent};
use super::search::{SiteSearch, Spot};
use super::{diagonal, within_limit};
use crate::error::{Error, Result};
use crate::geo::Area;
use crate::propagation::ModelKind;
use crate::study::sheet::Figure;
use crate::text::count_of;
use crate::units::Metres;

pub const MAX_SITES: usize = 20;
const SEARCH_CELLS: usize = 8000;
const REPORT_CELLS: usize = 40_000;
const MAX_CANDIDATES: usize = 1000;
/// Round each chosen site: how far to look, as a share of the area's diagonal; at how many spots; and round how many
/// of its runners-up as well.
const REFINEMENTS: [(f64, usize, usize); 3] = [(0.02, 25, 3), (0.006, 25, 1), (0.0015, 25, 0)];
const PERTURBATIONS: u64 = 40;
/// A search aims this far past a share of an area, since its sample is a little off.
const SAMPLING_SLACK: f64 = 0.005;
/// Shares that differ by less are equal but for rounding.
const EPSILON: f64 = 1e-9;

/// How much a search for cover is asked to achieve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    /// At most this many.
    Sites(usize),
    /// The fewest that bring the covered share, from 0 to 1, up to this.
    Share(f64),
}

/// A hill outside the target may well be the best place to serve it from.
pub fn area(target: &Target) -> Result<Area> {
    let bounds = within_limit(target.bounds()?)?;
    let min_margin_m = if matches!(target, Target::Places(_)) { 8000.0 } else { 2000.0 };
    let margin_m = (diagonal(&bounds).0 * 0.1).clamp(min_margin_m, 15_000.0);
    Ok(bounds.grown(Metres(margin_m)))
}

/// The sites under consideration.
struct Pool<'a> {
    search: &'a SiteSearch<'a>,
    /// What the mesh does not serve yet.
    demand: Demand,
    is_weighted: bool,
    mesh: Vec<Spot>,
    spots: Vec<Spot>,
    served: Vec<Served>,
    joins_mesh: Vec<bool>,
    /// Sites that earlier options rest on, and that the next must keep away from.
    avoided: Vec<Spot>,
}

impl Pool<'_> {
    fn add(&mut self, spots: Vec<Spot>) -> Result<()> {
        let search = self.search;
        self.served.extend(self.demand.served_by_each(search.network, &spots, search.context.progress)?);
        self.joins_mesh.par_extend(
            spots.par_iter().map_init(
                || search.link_predictor(),
                |link_predictor, spot| link_predictor.joins_any(spot, &self.mesh),
            ),
        );
        self.spots.extend(spots);
        Ok(())
    }

    fn with_set_search<T>(&self, work: impl FnOnce(&SetSearch<'_>) -> T) -> T {
        let find_link =
            |a: usize, b: usize| self.search.link_predictor().link(&self.spots[a], &self.spots[b]).is_some();
        let weights = self.is_weighted.then_some(&self.demand.weights[..]);
        let joins_mesh = (!self.mesh.is_empty()).then_some(&self.joins_mesh[..]);
        let mut set_search = SetSearch::new(&self.served, weights, joins_mesh, &find_link);
        let apart = if self.search.rules.permitted.is_some() { Metres(0.0) } else { MIN_SEPARATION };
        set_search.exclude(|site| self.avoided.iter().any(|avoided| avoided.distance_to(&self.spots[site]) <= apart));
        work(&set_search)
    }

    fn weight_of(&self, sites: &[usize]) -> f64 {
        let mut served = Served::with_capacity(self.served[0].len());
        for &site in sites {
            served.union_with(&self.served[site]);
        }
        self.demand.weight_of(&served)
    }

    /// The best `count` sites, or the fewest that serve `enough`.
    fn choose(&self, start: &[usize], count: usize, enough: Option<f64>, perturbations: u64) -> Result<Vec<usize>> {
        let progress = self.search.context.progress;
        self.with_set_search(|set_search| {
            let Some(enough) = enough else { return set_search.choose(start, count, perturbations, progress) };
            let mut sites = if start.is_empty() {
                Vec::new()
            } else {
                set_search.choose(start, start.len(), perturbations, progress)?
            };
            for more in sites.len() + 1..=count {
                if self.weight_of(&sites) < enough {
                    sites = set_search.choose(&sites, more, 0, progress)?;
                }
            }
            while sites.len() > 1 {
                match set_search.choose(&sites, sites.len() - 1, perturbations, progress)? {
                    fewer if self.weight_of(&fewer) >= enough => sites = fewer,
                    _ => break,
                }
            }
            Ok(sites)
        })
    }
}

pub fn cover(search: &SiteSearch<'_>, target: &Target, wanted: Wanted) -> Result<SiteReport> {
    let network = search.network;
    let progress = search.context.progress;
    let area = area(target)?;
    let count = match wanted {
        Wanted::Sites(count @ 1..=MAX_SITES) => count,
        Wanted::Share(0.0..=1.0) => MAX_SITES,
        _ => return Err(Error::BadInput(format!("ask for 1 to {MAX_SITES} sites, or a share up to 100%"))),
    };
    // Longley-Rice costs some thirty times as much for each cell.
    let cost_factor = if network.plan.links.model == ModelKind::Itm { 3 } else { 1 };
    let mesh = search.mesh(&area);
    let is_weighted = matches!(target, Target::Places(_));
    let sample = Demand::new(network, target, SEARCH_CELLS / cost_factor)?;
    let whole = Demand::new(network, target, REPORT_CELLS)?;
    if whole.total() == 0.0 || sample.total() == 0.0 {
        return Err(Error::Failed(
            "there is nothing to cover: it is water, has no weight, or is missing from the terrain".into(),
        ));
    }
    let demand = sample.left_by(network, &mesh, progress)?;
    let left = whole.left_by(network, &mesh, progress)?;
    let before = 1.0 - left.total() / whole.total();
    let what = if is_weighted {
        "of the places by weight".into()
    } else {
        format!("of the {} of land", search.context.units.area(whole.total()))
    };
    let covered = |share: f64, detail: String| {
        Figure::new("Covered", percent(share), detail)
            .with_help(format!("The share {what} where a handheld has a link both ways."))
    };
    let mut report = SiteReport::new(search, format!("The mesh already covers {} {what}.", percent(before)));
    report.covered_before = Some(before);
    report.figures = vec![covered(before, "as it is".into())];
    report.covered_ground = whole.ground_without(&left);
    report.notes.push(match mesh.len() {
        0 => "Covered means that a handheld has a link both ways. The plan has no repeater yet, so the sites are joined to each other.".into(),
        relays => format!("Covered means that a handheld has a link both ways with the mesh of {}, which every new site joins.", count_of(relays, "repeater")),
    });
    if whole.unknown > 0.0 {
        report.notes.push(format!(
            "Terrain is missing for {} of the target, which is left out.",
            percent(whole.unknown / (whole.unknown + whole.total()))
        ));
    }
    let share = if let Wanted::Share(share) = wanted { Some(share) } else { None };
    if demand.total() == 0.0 || share.is_some_and(|share| before >= share) {
        return Ok(report);
    }
    let slack = if is_weighted { -EPSILON } else { SAMPLING_SLACK };
    let enough = share.map(|share| {
        let may_stay_uncovered = (1.0 - share - slack) * sample.total();
        (demand.total() - may_stay_uncovered).clamp(f64::MIN_POSITIVE, demand.total() * (1.0 - EPSILON))
    });

    let mut pool = Pool {
        search,
        demand,
        is_weighted,
        mesh: search.spots_of(&mesh),
        spots: Vec::new(),
        served: Vec::new(),
        joins_mesh: Vec::new(),
        avoided: Vec::new(),
    };
    let mut spots = search.candidates(area, 4 * MAX_CANDIDATES)?;
    let is_free = search.rules.permitted.is_none();
    spots.truncate(if is_free { MAX_CANDIDATES / cost_factor } else { usize::MAX });
    pool.add(spots)?;
    let mut sites = pool.choose(&[], count, enough, PERTURBATIONS)?;
    for (reach, spots, runners_up) in REFINEMENTS.into_iter().filter(|_| is_free) {
        let round = |&site: &usize| {
            search.summits(Area::at(pool.spots[site].position()).grown(Metres(diagonal(&area).0 * reach)), spots)
        };
        let centres = pool.with_set_search(|set_search| set_search.with_runners_up(&sites, runners_up));
        let nearby = centres.par_iter().flat_map(round).collect();
        pool.add(nearby)?;
        sites = pool.choose(&sites, count, enough, PERTURBATIONS / 4)?;
    }
    if sites.is_empty() {
        return Err(Error::Failed(format!(
            "no site that joins the mesh both ways adds to the {} that is covered; try a taller mast, or connect a site near it first",
            percent(before)
        )));
    }

    let mut drafts = Vec::new();
    while !sites.is_empty() {
        let spots: Vec<_> = sites.iter().map(|&site| pool.spots[site].clone()).collect();
        let mut served = Served::with_capacity(left.weights.len());
        let mut gains = Vec::new();
        for more in left.served_by_each(network, &spots, progress)? {
            let so_far = left.weight_of(&served);
            served.union_with(&more);
            gains.push((left.weight_of(&served) - so_far) / whole.total());
        }
        let after = before + gains.iter().sum::<f64>();
        let short = share
            .filter(|&share| after < share - EPSILON)
            .map(|share| format!(", short of the {} asked for", percent(share)));
        let verb = if spots.len() == 1 { "takes" } else { "take" };
        let summary = format!(
            "{} {verb} coverage {what} from {} to {}{}",
            count_of(spots.len(), "new site"),
            percent(before),
            percent(after),
            short.unwrap_or_default()
        );
        pool.avoided.push(spots[0].clone());
        drafts.push(Draft {
            figures: vec![covered(after, format!("from {}", percent(before))), new_sites(spots.len())],
            gains,
            gained: left.ground_of(&served),
            covered: Some(after),
            ..Draft::new(summary, spots)
        });
        sites = if drafts.len() < MAX_OPTIONS {
            pool.choose(&sites, count, enough, PERTURBATIONS / 2)?
        } else {
            Vec::new()
        };
    }
    // Fewer sites count only among the options that reach the share.
    let rank = |draft: &Draft| {
        (
            share.map(|share| if draft.covered >= Some(share - EPSILON) { draft.spots.len() } else { usize::MAX }),
            draft.covered.map(|covered| -covered),
        )
    };
    drafts.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
    if drafts.len() > 1 {
        report
            .notes
            .push("Each further option does without the first site of another, in case that one cannot be had.".into());
    }
    report.confirm(search, drafts)
}
