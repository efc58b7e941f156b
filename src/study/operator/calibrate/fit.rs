//! The fit: each unknown in turn is set to its mean given the evidence and all the others.
//!
//! A reading is the prediction plus heavy-tailed noise. A link without one shows with a chance that
//! rises with its margin, up to a ceiling that depends on how busy its two ends are. That curve is
//! fitted and then thrown away: it keeps a quiet node's missing links from being blamed on its site.
//! The priors are estimates, and hold each unknown near its assumed value unless the evidence insists.
//!
//! A miss says only that the signal was under the floor, and a reading at the radio's ceiling only that it was over
//! that. What the fit leaves unexplained at the spots of a drive test is kept as local errors.

use super::evidence::{Evidence, OCTAVES, Path, SPOTS, SPOTS_PER_RING, Seen};
use crate::error::Result;
use crate::keyed::standard_normal_below;
use crate::plan::{LocalError, LocalErrors};
use crate::progress::Progress;

const SWEEPS: usize = 8;
/// Standard deviations of the priors.
const EXCESS_DB: f32 = 5.0;
const SURROUNDINGS_OCTAVES: f32 = 0.3;
const SITE_LOSS_DB: f32 = 2.0;
const HEIGHT_OCTAVES: f32 = 1.0;
const NOISE_DB: f32 = 4.0;
const ACTIVITY_LOG_ODDS: f32 = 0.5;
/// Minus the log of the prior odds on each spot of the inner ring, and of the outer.
const MOVE_COSTS: [f32; 2] = [3.0, 4.0];
/// The width of the logistic curve on which a link's chance of showing rises with its predicted margin.
const THRESHOLD_WIDTH_DB: f32 = 6.0;
/// How often a link shows that the model rules out: by reflection, or by a hash that was someone else's.
const FALSE_LINK_RATE: f32 = 0.01;
const INFERRED_FALSE_LINK_RATE: f32 = 0.1;
/// How often a drive test hears a signal that is well above the floor.
const DRIVE_DETECTION_RATE: f32 = 0.9;
/// A drive test without misses logs only lucky readings. They are corrected by this chance of being heard, at least.
const MIN_DETECTION_RATE: f32 = 0.25;
/// One wild reading must not move the ground round it by more.
const MAX_LOCAL_ERROR_DB: f64 = 25.0;
/// The scatter of readings is taken to be this until there are enough of them to say.
const DEFAULT_SCATTER_DB: f32 = 6.0;
/// Of the Student's t distribution that the errors of readings follow.
const DEGREES_OF_FREEDOM: f32 = 4.0;
/// The values that are tried in one pass over an unknown's range.
const GRID_POINTS: usize = 9;
/// With more paths than this, one pass is too coarse even without readings.
const MAX_PATHS_FOR_ONE_PASS: usize = 500;

/// The fitted corrections for one site.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SiteFit {
    /// Over the assumed height.
    pub octaves: f32,
    /// Over the assumed noise floor.
    pub noise_db: f32,
    /// On all the site's paths.
    pub loss_db: f32,
    pub spot: usize,
    activity: f32,
}

/// The fitted values of all the unknowns.
#[derive(Clone)]
pub struct Fit {
    pub excess_db: f32,
    /// Over the assumed height of the surroundings.
    pub surroundings_octaves: f32,
    pub local_errors: LocalErrors,
    pub sites: Vec<SiteFit>,
    /// The log-odds that a strong link between two average nodes shows.
    detection_log_odds: f32,
    /// The margin at which a link shows half as often as a strong one.
    threshold_db: f32,
    scatter_db: f32,
}

fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-x))
}

/// The mean over `count` even steps from `low` to `high`, weighted by their probability.
fn mean_over(low: f32, high: f32, count: usize, mut cost: impl FnMut(f32) -> f32) -> f32 {
    let steps = (0..count).map(|step| low + (high - low) * step as f32 / (count - 1) as f32);
    let costs: Vec<(f32, f32)> = steps.map(|value| (value, cost(value))).collect();
    let min_cost = costs.iter().map(|step| step.1).fold(f32::MAX, f32::min);
    let mut sum = 0.0;
    let mut total_weight = 0.0;
    for (value, cost) in costs {
        let weight = libm::expf(min_cost - cost);
        sum += value * weight;
        total_weight += weight;
    }
    sum / total_weight
}

fn prior(value: f32, deviation: f32) -> f32 {
    0.5 * (value / deviation).powi(2)
}

impl Fit {
    pub fn assumed(evidence: &Evidence) -> Self {
        Self {
            excess_db: 0.0,
            surroundings_octaves: 0.0,
            local_errors: LocalErrors::default(),
            sites: vec![SiteFit::default(); evidence.sites.len()],
            detection_log_odds: -2.0,
            threshold_db: 0.0,
            scatter_db: DEFAULT_SCATTER_DB,
        }
    }

    /// Over the decoding floor, each way.
    #[inline]
    pub fn margins(&self, path: &Path) -> [f32; 2] {
        let [first, second] = path.ends.map(|end| &self.sites[end]);
        let [there, back] =
            path.margins(self.surroundings_octaves, [first.octaves, second.octaves], [first.spot, second.spot]);
        let added = self.excess_db + first.loss_db + second.loss_db;
        [there - added - second.noise_db, back - added - first.noise_db]
    }

    /// The same with the local error at the spot of a drive test.
    pub fn local_margins(&self, evidence: &Evidence, path: &Path) -> [f32; 2] {
        let spot = Some(&evidence.sites[path.ends[1]]).filter(|site| site.id.is_none());
        let local = spot.map_or(0.0, |spot| self.local_errors.at(spot.position).loss().0 as f32);
        self.margins(path).map(|margin| margin - local)
    }

    /// The loss that a drive test showed on `path` beyond the fitted one. Where it gave only a bound, the mean beyond that.
    fn local_error(&self, evidence: &Evidence, path: &Path) -> Option<LocalError> {
        let spot = Some(&evidence.sites[path.ends[1]]).filter(|site| site.id.is_none())?;
        let predicted = f64::from(self.margins(path)[0]);
        // The standard deviation of a normal error whose mean size is the scatter.
        let deviation = f64::from(self.scatter_db) * std::f64::consts::FRAC_PI_2.sqrt();
        let mean_beyond = |bound: f64| {
            let deviations = (bound / deviation).min(5.0);
            let density = libm::exp(-deviations * deviations / 2.0) / std::f64::consts::TAU.sqrt();
            deviation * density / standard_normal_below(-deviations)
        };
        let loss_db = match path.seen[0] {
            Seen::Reading { margin, is_lower_bound: false } => predicted - f64::from(margin),
            Seen::Reading { margin, is_lower_bound: true } => -mean_beyond(f64::from(margin) - predicted),
            _ => mean_beyond(predicted),
        };
        let loss_db = loss_db.clamp(-MAX_LOCAL_ERROR_DB, MAX_LOCAL_ERROR_DB);
        Some(LocalError { position: spot.position, loss_db: (loss_db * 10.0).round() / 10.0 })
    }

    /// Minus the log of the chance of what was seen on `path`.
    fn cost(&self, path: &Path) -> f32 {
        let ceiling =
            logistic(self.detection_log_odds + self.sites[path.ends[0]].activity + self.sites[path.ends[1]].activity);
        let chance = |(seen, predicted): (Seen, f32)| {
            let above = |threshold: f32, false_rate: f32| {
                false_rate + (1.0 - false_rate) * logistic((predicted - threshold) / THRESHOLD_WIDTH_DB)
            };
            let exists = |false_rate: f32| above(self.threshold_db, false_rate);
            match seen {
                Seen::Nothing => 1.0,
                Seen::Unobserved => 1.0 - ceiling * exists(FALSE_LINK_RATE),
                Seen::Missed => 1.0 - DRIVE_DETECTION_RATE * above(0.0, FALSE_LINK_RATE),
                Seen::Heard { is_inferred } => {
                    ceiling * exists(if is_inferred { INFERRED_FALSE_LINK_RATE } else { FALSE_LINK_RATE })
                }
                Seen::Reading { margin, is_lower_bound } => {
                    let error_db = if is_lower_bound { (margin - predicted).max(0.0) } else { margin - predicted };
                    let error = error_db / self.scatter_db;
                    let shows = match path.seen[1] {
                        Seen::Nothing if path.hides_misses => above(0.0, MIN_DETECTION_RATE).recip(),
                        Seen::Nothing => 1.0,
                        _ => ceiling,
                    };
                    shows * libm::powf(1.0 + error * error / DEGREES_OF_FREEDOM, -(DEGREES_OF_FREEDOM + 1.0) / 2.0)
                }
            }
        };
        let [there, back] = self.margins(path);
        let both_ways = chance((path.seen[0], there)) * chance((path.seen[1], back));
        -path.weight * libm::logf(both_ways.max(f32::MIN_POSITIVE))
    }

    /// Sets the number that `field` picks to its mean over `range`, and then more finely round that.
    fn fit_parameter(
        &mut self,
        paths: &[&Path],
        field: impl Fn(&mut Self) -> &mut f32,
        [low, high]: [f32; 2],
        (centre, deviation): (f32, f32),
    ) {
        let mut cost = |value: f32| {
            *field(self) = value;
            prior(value - centre, deviation) + paths.iter().map(|path| self.cost(path)).sum::<f32>()
        };
        let rough = mean_over(low, high, GRID_POINTS, &mut cost);
        let reach = (high - low) / (GRID_POINTS - 1) as f32;
        let has_readings = paths.iter().any(|path| path.seen.iter().any(|seen| matches!(seen, Seen::Reading { .. })));
        let is_sharp = has_readings || paths.len() > MAX_PATHS_FOR_ONE_PASS;
        *field(self) = if is_sharp {
            mean_over((rough - reach).max(low), (rough + reach).min(high), GRID_POINTS, &mut cost)
        } else {
            rough
        };
    }

    fn fit_position(&mut self, site: usize, paths: &[&Path]) {
        let costs = (0..SPOTS).map(|spot| {
            self.sites[site].spot = spot;
            let moving = spot.checked_sub(1).map_or(0.0, |index| MOVE_COSTS[index / SPOTS_PER_RING]);
            (spot, moving + paths.iter().map(|path| self.cost(path)).sum::<f32>())
        });
        self.sites[site].spot = costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0);
    }

    /// Moves loss between the excess and the sites that have `shares` of it. Readings see only the sum, so neither
    /// would move alone, and one repeater's readings would pass for the whole mesh's.
    fn fit_loss_split(&mut self, paths: &[&Path], shares: &[(usize, f32)]) {
        let excess_db = self.excess_db;
        let before = self.sites.clone();
        let mut cost = |moved: f32| {
            self.excess_db = excess_db - moved;
            let mut cost = prior(self.excess_db, EXCESS_DB);
            for &(site, share) in shares {
                self.sites[site].loss_db = before[site].loss_db + share * moved;
                cost += prior(self.sites[site].loss_db, SITE_LOSS_DB);
            }
            cost + paths.iter().map(|path| self.cost(path)).sum::<f32>()
        };
        let moved = mean_over(-6.0, 6.0, 13, &mut cost);
        // Evaluating the cost also stores the values.
        cost(moved);
    }

    fn fit_scatter(&mut self, paths: &[&Path]) {
        let errors = paths.iter().flat_map(|path| path.seen.into_iter().zip(self.margins(path))).filter_map(
            |(seen, predicted)| match seen {
                Seen::Reading { margin, is_lower_bound: false } => {
                    Some((margin - predicted).abs().min(3.0 * DEFAULT_SCATTER_DB))
                }
                _ => None,
            },
        );
        const PRIOR_READINGS: f32 = 20.0;
        let mut sum = PRIOR_READINGS * DEFAULT_SCATTER_DB;
        let mut count = PRIOR_READINGS;
        for error in errors {
            sum += error;
            count += 1.0;
        }
        self.scatter_db = (sum / count).max(1.0);
    }

    /// From the paths for which `is_used`.
    pub fn to(
        evidence: &Evidence,
        is_used: impl Fn(usize, &Path) -> bool,
        has_free_excess: bool,
        progress: &Progress,
    ) -> Result<Self> {
        let used: Vec<&Path> = evidence
            .paths
            .iter()
            .enumerate()
            .filter(|(index, path)| is_used(*index, path))
            .map(|(_, path)| path)
            .collect();
        let mut fit = Self::assumed(evidence);
        let mut of_site = vec![Vec::new(); evidence.sites.len()];
        for &path in &used {
            for &end in &path.ends {
                of_site[end].push(path);
            }
        }
        let has_levels = used.iter().any(|path| path.has_level());
        let is_free =
            |site: usize| evidence.sites[site].has_free_loss && of_site[site].iter().any(|path| path.has_level());
        // A link between nodes has two sites to share the excess, and a drive test's has one.
        let share_of =
            |site: usize| if of_site[site].iter().all(|path| evidence.is_between_nodes(path)) { 0.5 } else { 1.0 };
        let shares: Vec<_> =
            (0..of_site.len()).filter(|&site| is_free(site)).map(|site| (site, share_of(site))).collect();
        for _ in 0..SWEEPS {
            fit.fit_parameter(&used, |fit| &mut fit.detection_log_odds, [-6.0, 6.0], (0.0, 3.0));
            fit.fit_parameter(&used, |fit| &mut fit.threshold_db, [0.0, 40.0], (0.0, 20.0));
            if has_free_excess {
                fit.fit_parameter(&used, |fit| &mut fit.excess_db, [-16.0, 32.0], (0.0, EXCESS_DB));
            }
            if has_levels {
                let prior = (0.0, SURROUNDINGS_OCTAVES);
                fit.fit_parameter(&used, |fit| &mut fit.surroundings_octaves, [-OCTAVES, OCTAVES], prior);
            }
            for (index, (site, paths)) in evidence
                .sites
                .iter()
                .zip(&of_site)
                .enumerate()
                .filter(|(_, (site, paths))| site.id.is_some() && !paths.is_empty())
            {
                progress.check()?;
                if site.has_free_height {
                    fit.fit_parameter(
                        paths,
                        |fit| &mut fit.sites[index].octaves,
                        [-OCTAVES, OCTAVES],
                        (0.0, HEIGHT_OCTAVES),
                    );
                }
                if is_free(index) {
                    fit.fit_parameter(paths, |fit| &mut fit.sites[index].loss_db, [-16.0, 16.0], (0.0, SITE_LOSS_DB));
                }
                if site.has_free_position {
                    fit.fit_position(index, paths);
                }
                if site.has_free_noise {
                    fit.fit_parameter(paths, |fit| &mut fit.sites[index].noise_db, [-12.0, 20.0], (0.0, NOISE_DB));
                    // No site is quieter than the receiver itself.
                    fit.sites[index].noise_db = fit.sites[index].noise_db.max(0.0);
                }
                fit.fit_parameter(paths, |fit| &mut fit.sites[index].activity, [-2.0, 2.0], (0.0, ACTIVITY_LOG_ODDS));
            }
            if has_free_excess {
                fit.fit_loss_split(&used, &shares);
            }
            fit.fit_scatter(&used);
            progress.advance(1);
        }
        let spots = used.iter().filter_map(|path| fit.local_error(evidence, path)).collect();
        let measured = used.iter().filter(|path| path.has_level()).flat_map(|path| path.ends);
        fit.local_errors = LocalErrors::new(spots, measured.map(|site| evidence.sites[site].position));
        Ok(fit)
    }

    /// How many steps of progress one fit makes.
    pub const STEPS: usize = SWEEPS;
}
