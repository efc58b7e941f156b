//! Can I trust the prediction, and what would bring it closer to what was observed?
//!
//! Adverts carry no mast height, so this fits what is unknown: an excess loss, the height of the surroundings,
//! each node's height, loss, noise floor and position, and the local error along drive tests. Every figure of merit
//! comes from paths that were held out of the fit.

mod baselines;
mod doubt;
mod evidence;
mod fit;
mod floods;
mod report;
mod study;

use rayon::prelude::*;
pub(crate) use report::{CalibrationReport, Errors, FittedNode, Separation, Unexplained};

use self::baselines::{area_under_curve, by_distance_and_degree, single_knife_edge};
use self::doubt::RemainingDoubt;
use self::evidence::{Evidence, Path, Seen};
use self::fit::Fit;
use self::report::Point;
pub(crate) use self::study::CalibrateStudy;
use crate::error::{Error, Result};
use crate::geo::Area;
use crate::keyed::{Key, Purpose};
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::Plan;
use crate::study::interface::StudyContext;
use crate::study::proposal::{Edit, Proposal};
use crate::study::wording::Named;
use crate::study::wording::figures::hundredths;
use crate::terrain::TileSet;
use crate::units::Metres;

const FOLDS: usize = 10;
/// A reading further than this from the calibrated prediction is listed as unexplained.
const UNEXPLAINED_DB: f32 = 12.0;
/// Smaller findings are not worth writing into a plan.
const MIN_OCTAVES: f32 = 0.1;
const MIN_NOISE_DB: f32 = 1.0;
/// The limits of what a plan accepts.
const MAX_SCATTER: f64 = 4.0;
const MIN_HEIGHT_M: f64 = 0.1;
const MAX_HEIGHT_M: f64 = 3000.0;
const MAX_NOISE_FLOOR_DBM: f64 = -40.0;
const MAX_SITE_DOUBT_DB: f64 = 30.0;

/// A path with the margins that a fit without it predicts.
struct HeldOut<'a> {
    index: usize,
    path: &'a Path,
    margins: [f32; 2],
    without_local_errors: [f32; 2],
    by_degree: f32,
}

/// Splits `count` things into folds evenly, in an order drawn from `key`.
fn assign_folds(count: usize, key: Key, kind_of: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    let mut folds = vec![0; count];
    order.sort_by_key(|&index| (kind_of(index), key.with(index as u64)));
    for (place, index) in order.into_iter().enumerate() {
        folds[index] = place % FOLDS;
    }
    folds
}

/// The ground under the plan's evidence, whatever its links are taken from.
pub(crate) fn terrain_needed(plan: &Plan) -> TileSet {
    if !plan.links.model().needs_terrain() || (plan.observed_links.is_empty() && plan.drive_samples.is_empty()) {
        return TileSet::default();
    }
    let range = plan.links.max_range();
    let mut tiles = TileSet::between(plan.positions(), plan.links.max_range());
    let driven = Area::around(plan.drive_samples.iter().map(|sample| sample.position));
    if let Some(more) =
        driven.and_then(|area| TileSet::toward(&area.grown(Metres(100.0)), plan.positions(), range).ok())
    {
        tiles.add(&more);
    }
    tiles
}

/// Real floods among `packets` are replayed before and after. They are not fitted to.
pub fn calibrate(network: &Network, packets: &Survey, context: &StudyContext<'_>) -> Result<CalibrationReport> {
    let mut plan = network.plan.as_observed();
    let progress = context.progress;
    plan.forget_calibration();
    let evidence = Evidence::gather(&plan, &network.terrain, progress)?;
    if !evidence.paths.iter().any(Path::is_heard) {
        let cause = "there is nothing to calibrate against; import observed links or a drive test, for nodes with positions and terrain";
        return Err(Error::BadInput(cause.into()));
    }
    // Strong links show more often, so links without readings cannot tell a loss from that.
    let has_levels = evidence.paths.iter().any(Path::has_level);
    let key = Key::for_trial(context.seed, 0).to(Purpose::Calibration);
    let has_free_excess = plan.links.excess_loss_db.is_none() && has_levels;
    let path_folds = assign_folds(evidence.paths.len(), key, |index| evidence.paths[index].is_heard());
    let site_folds = assign_folds(evidence.sites.len(), key, |index| evidence.sites[index].id.is_some());
    // One for each fold of links, one for each fold of nodes, and one to all the evidence.
    let fits = 2 * FOLDS + 1;
    progress.begin("Fitting", fits * Fit::STEPS);
    let hold_out = |is_held: &(dyn Fn(usize, usize, &Path) -> bool + Sync)| -> Result<Vec<HeldOut<'_>>> {
        let one_fold = |fold| {
            let fit = Fit::to(&evidence, |index, path| !is_held(fold, index, path), has_free_excess, progress)?;
            let (held, rest): (Vec<_>, Vec<_>) =
                evidence.paths.iter().enumerate().partition(|(index, path)| is_held(fold, *index, path));
            let pairs: Vec<_> =
                rest.into_iter().map(|(_, path)| path).filter(|path| evidence.is_between_nodes(path)).collect();
            let by_degree = by_distance_and_degree(&evidence, &pairs);
            Ok(held
                .into_iter()
                .map(|(index, path)| HeldOut {
                    index,
                    path,
                    margins: fit.local_margins(&evidence, path),
                    without_local_errors: fit.margins(path),
                    by_degree: by_degree(path),
                })
                .collect())
        };
        Ok((0..FOLDS).into_par_iter().map(one_fold).collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect())
    };
    let by_link = hold_out(&|fold, index, _| path_folds[index] == fold)?;
    let by_node = hold_out(&|fold, _, path| {
        evidence.is_between_nodes(path) && path.ends.iter().any(|&end| site_folds[end] == fold)
    })?;
    let assumed = Fit::assumed(&evidence);
    let fit = Fit::to(&evidence, |_, _| true, has_free_excess, progress)?;
    let knife_edges: Vec<f32> =
        evidence.paths.par_iter().map(|path| single_knife_edge(&evidence, &network.terrain, path)).collect();
    let separation = |held: &[HeldOut<'_>]| {
        let pairs = held.iter().filter(|held| evidence.is_between_nodes(held.path));
        let area = |score: &dyn Fn(&HeldOut<'_>) -> f32| {
            area_under_curve(pairs.clone().map(|held| (score(held), held.path.is_heard())).collect())
        };
        Some(Separation {
            calibrated: area(&|held| held.margins.iter().sum())?,
            uncalibrated: area(&|held| assumed.margins(held.path).iter().sum())?,
            single_knife_edge: area(&|held| knife_edges[held.index])?,
            distance_and_degree: area(&|held| held.by_degree)?,
            distance: area(&|held| -held.path.distance.0 as f32)?,
        })
    };
    let points: Vec<Point> = (by_link.iter())
        .flat_map(|held| {
            [0, 1].map(|way| Point {
                seen: held.path.seen[way],
                weight: held.path.weight,
                predicted: [assumed.margins(held.path)[way], held.margins[way]],
            })
        })
        .filter(|point| point.seen != Seen::Nothing)
        .collect();
    let pairs = || evidence.paths.iter().filter(|path| evidence.is_between_nodes(path));
    let remaining =
        RemainingDoubt::by(&evidence, &plan.links, by_link.iter().map(|held| (held.path, held.without_local_errors)));
    let mut report = CalibrationReport {
        units: context.units,
        observed_pairs: pairs().filter(|path| path.is_heard()).count(),
        unobserved_pairs: pairs().filter(|path| !path.is_heard()).count(),
        drive_spots: evidence.paths.len() - pairs().count(),
        unusable_links: evidence.unusable_links,
        excess_loss_db: has_free_excess.then(|| hundredths(fit.excess_db)),
        surroundings: hundredths(libm::exp2(fit.surroundings_octaves.into())),
        scatter: hundredths(remaining.scatter).min(MAX_SCATTER),
        shared_doubt_db: hundredths(remaining.shared.0),
        local_errors: fit.local_errors.clone().into(),
        floods: Vec::new(),
        by_link: separation(&by_link),
        by_node: separation(&by_node),
        uncalibrated: Errors::of(&points, 0, plan.links.fade_allowance_db),
        calibrated: Errors::of(&points, 1, plan.links.fade_allowance_db),
        nodes: fitted_nodes(&plan, &evidence, &fit, &remaining),
        unexplained: unexplained(&plan, &evidence, &fit),
        points,
        proposal: None,
    };
    let calibration = report.calibration();
    report.floods = floods::check(network, packets, &calibration, context)?;
    report.proposal = Some(Proposal::new(network, Edit::Calibration(calibration))?);
    Ok(report)
}

fn named(plan: &Plan, evidence: &Evidence, site: usize) -> Option<Named> {
    Some(Named::of(plan, plan.index_of(evidence.sites[site].id?)?))
}

fn fitted_nodes(plan: &Plan, evidence: &Evidence, fit: &Fit, remaining: &RemainingDoubt) -> Vec<FittedNode> {
    let tenths = |value: f64| (value * 10.0).round() / 10.0;
    let has_levels: Vec<bool> = evidence.levels_by_site().into_iter().map(|count| count > 0).collect();
    let node = |(index, (site, site_fit)): (usize, (&evidence::Site, &fit::SiteFit))| {
        let node = FittedNode {
            node: named(plan, evidence, index)?,
            height_m: (site_fit.octaves.abs() >= MIN_OCTAVES)
                .then(|| tenths(site.height(site_fit.octaves).0).clamp(MIN_HEIGHT_M, MAX_HEIGHT_M)),
            noise_floor_dbm: (site_fit.noise_db >= MIN_NOISE_DB)
                .then(|| tenths(site.settings.noise().0 + f64::from(site_fit.noise_db)).min(MAX_NOISE_FLOOR_DBM)),
            site_loss_db: (site.has_free_loss && has_levels[index]).then(|| tenths(site_fit.loss_db.into())),
            site_doubt_db: remaining.sites[index].map(|doubt| tenths(doubt.0).min(MAX_SITE_DOUBT_DB)),
            position: (site_fit.spot > 0).then(|| site.spot(site_fit.spot)),
            moved_m: site.position.distance_to(site.spot(site_fit.spot)).0.round(),
        };
        (node.settings().iter().any(|(_, value)| value.is_some()) || node.position.is_some()).then_some(node)
    };
    evidence.sites.iter().zip(&fit.sites).enumerate().filter_map(node).collect()
}

fn unexplained(plan: &Plan, evidence: &Evidence, fit: &Fit) -> Vec<Unexplained> {
    let link = |(path, way): (&Path, usize)| {
        let predicted = fit.margins(path)[way];
        let (observed, gap) = match path.seen[way] {
            Seen::Heard { .. } if predicted < 0.0 => (None, -predicted),
            Seen::Reading { margin, is_lower_bound }
                if margin - predicted > UNEXPLAINED_DB || (!is_lower_bound && predicted - margin > UNEXPLAINED_DB) =>
            {
                (Some(margin), (margin - predicted).abs())
            }
            _ => return None,
        };
        let [from, to] = [way, 1 - way].map(|end| named(plan, evidence, path.ends[end]));
        Some(Unexplained {
            from: from?,
            to: to?,
            distance_km: hundredths(path.distance.km()),
            predicted_margin_db: hundredths(predicted),
            observed_margin_db: observed.map(hundredths),
            gap_db: hundredths(gap),
            ends: [way, 1 - way].map(|end| evidence.sites[path.ends[end]].position),
        })
    };
    let mut links: Vec<_> = evidence.paths.iter().flat_map(|path| [(path, 0), (path, 1)]).filter_map(link).collect();
    links.sort_by(|a, b| b.gap_db.total_cmp(&a.gap_db));
    links
}
