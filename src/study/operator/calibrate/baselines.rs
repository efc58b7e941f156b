//! Simpler ways to rank pairs, which a calibrated model has to beat, and the score that ranks them.

use super::evidence::{Evidence, Path};
use crate::propagation::{EFFECTIVE_EARTH_RADIUS, wavelength};
use crate::terrain::Terrain;

const NEWTON_STEPS: usize = 60;

/// The chance that an observed pair scores above an unobserved one. `None` without both.
pub fn area_under_curve(mut scored: Vec<(f32, bool)>) -> Option<f64> {
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut wins = 0.0;
    let mut observed = 0.0;
    let mut unobserved = 0.0;
    for tied in scored.chunk_by(|a, b| a.0 == b.0) {
        let hits = tied.iter().filter(|pair| pair.1).count() as f64;
        let misses = tied.len() as f64 - hits;
        wins += hits * (unobserved + misses / 2.0);
        observed += hits;
        unobserved += misses;
    }
    (observed * unobserved > 0.0).then(|| wins / (observed * unobserved))
}

/// Minus the loss by HopReach's formula as it is described: free space and the worst single knife edge
/// between 1 m masts, with the earth's bulge taken off the ground rather than added to it.
pub fn single_knife_edge(evidence: &Evidence, terrain: &Terrain, path: &Path) -> f32 {
    let [from, to] = path.ends.map(|end| &evidence.sites[end]);
    let length = path.distance.0.max(1.0);
    let wavelength_m = wavelength(from.settings.frequency_mhz).0;
    let worst = terrain.profile(from.position, to.position).and_then(|profile| {
        let ground = &profile.heights;
        let last = profile.heights.len().checked_sub(1)?;
        let obstruction = |index: usize| {
            let share = index as f64 / last as f64;
            let near = share * length;
            let far = (1.0 - share) * length;
            let sight = 1.0 + f64::from(ground[0]) * (1.0 - share) + f64::from(ground[last]) * share;
            let bulge = near * far / (2.0 * EFFECTIVE_EARTH_RADIUS.0);
            let above = f64::from(ground[index]) - bulge - sight;
            above * (2.0 * length / (wavelength_m * near * far)).sqrt()
        };
        (1..last).map(obstruction).reduce(f64::max)
    });
    let diffraction_db = worst.map_or(0.0, knife_edge_loss_db);
    let free_space_db = 20.0 * libm::log10(4.0 * std::f64::consts::PI * length / wavelength_m);
    -(free_space_db + diffraction_db) as f32
}

/// The loss over one knife edge with the diffraction parameter `v`, by the approximation of ITU-R P.526.
fn knife_edge_loss_db(v: f64) -> f64 {
    if v > -0.78 { 6.9 + 20.0 * libm::log10(libm::hypot(v - 0.1, 1.0) + v - 0.1) } else { 0.0 }
}

/// A logistic regression on distance and on how many links each end has among `training`.
pub fn by_distance_and_degree<'a>(evidence: &Evidence, training: &[&'a Path]) -> impl Fn(&Path) -> f32 + use<> {
    let mut degrees = vec![0.0_f32; evidence.sites.len()];
    for end in training.iter().filter(|path| path.is_heard()).flat_map(|path| path.ends) {
        degrees[end] += 1.0;
    }
    // A training pair must not count itself, since a held-out one cannot. The offsets centre the terms.
    let features = move |path: &Path, own: f32| {
        let degree: f32 = path.ends.iter().map(|&end| libm::logf(1.0 + degrees[end] - own)).sum();
        [1.0, libm::logf(path.distance.km().max(0.1) as f32 / 30.0), degree - 2.0]
    };
    let rows: Vec<_> =
        training.iter().map(|path| (features(path, f32::from(path.is_heard())), f32::from(path.is_heard()))).collect();
    let score = |weights: [f32; 3], row: [f32; 3]| (0..3).map(|term| weights[term] * row[term]).sum::<f32>();
    let mut weights = [0.0; 3];
    // Newton's method, one weight at a time.
    for term in (0..3).cycle().take(NEWTON_STEPS) {
        let mut slope = weights[term];
        let mut curvature = 1.0;
        for &(row, label) in &rows {
            let chance = 1.0 / (1.0 + libm::expf(-score(weights, row)));
            slope += (chance - label) * row[term];
            curvature += chance * (1.0 - chance) * row[term] * row[term];
        }
        weights[term] -= (slope / curvature).clamp(-1.0, 1.0);
    }
    move |path| score(weights, features(path, 0.0))
}
