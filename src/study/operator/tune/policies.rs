//! Rules of thumb for whole meshes, raced against each other.
//!
//! The communities' methods are as they were published in July 2026. The altitude bounds given to WNY
//! and W6HS are guesses, since those methods speak of kinds of site.

use serde::Serialize;

use super::evaluator::{Evaluator, Levels, merged};
use super::levers::Lever;
use super::levers::Lever::{DirectTxDelay, FloodMax, RxDelay, TxDelay};
use super::objective::{Objective, deliveries, expected_deliveries};
use crate::error::Result;
use crate::study::graph::backbone::Backbone;
use crate::study::stats::{Change, Estimate};

const FAST: f64 = 0.25;
const SLOW: f64 = 1.0;
/// The trials for each policy.
const MIN_TRIALS: usize = 8;
const MAX_TRIALS: usize = 250;
/// On a mesh so large that even the fewest trials take this share of the budget, the race ends early.
const MAX_BUDGET_SHARE: f64 = 0.3;

/// What one rule of thumb does to this mesh.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PolicyResult {
    pub name: &'static str,
    pub gain: Estimate,
    /// Whether the gain, or the loss, is more than chance explains among so many rules.
    pub is_measurable: bool,
    pub latency_p95_s: Option<f64>,
}

#[derive(Clone, Copy)]
struct Site {
    neighbours: f64,
    altitude_m: Option<f64>,
    /// From 0 for the mesh's least to 1 for its most.
    neighbour_rank: f64,
    altitude_rank: f64,
    is_single_point: bool,
}

/// `None` if the site lacks what the rule goes by.
type Rule = fn(Site) -> Option<Vec<(Lever, f64)>>;

/// The value of the last step that `amount` has reached.
fn stepped(amount: f64, first: f64, steps: &[(f64, f64)]) -> f64 {
    steps.iter().rfind(|(from, _)| amount >= *from).map_or(first, |(_, value)| *value)
}

fn ramp(rank: f64) -> Vec<(Lever, f64)> {
    vec![(TxDelay, FAST + (SLOW - FAST) * rank)]
}

const POLICIES: [(&str, Rule); 20] = [
    ("txdelay 0.25 everywhere", |_| Some(vec![(TxDelay, FAST)])),
    ("txdelay 1 everywhere", |_| Some(vec![(TxDelay, SLOW)])),
    ("txdelay 2 everywhere", |_| Some(vec![(TxDelay, 2.0)])),
    ("rxdelay 5 everywhere", |_| Some(vec![(RxDelay, 5.0)])),
    ("rxdelay 13 everywhere", |_| Some(vec![(RxDelay, 13.0)])),
    ("txdelay 0.2 and rxdelay 8 everywhere", |_| Some(vec![(TxDelay, 0.2), (RxDelay, 8.0)])),
    ("flood.max 8 everywhere", |_| Some(vec![(FloodMax, 8.0)])),
    ("flood.max 16 everywhere", |_| Some(vec![(FloodMax, 16.0)])),
    ("Hubs wait", |site| Some(ramp(site.neighbour_rank))),
    ("Hubs go first", |site| Some(ramp(1.0 - site.neighbour_rank))),
    ("High sites wait", |site| site.altitude_m.map(|_| ramp(site.altitude_rank))),
    ("High sites go first", |site| site.altitude_m.map(|_| ramp(1.0 - site.altitude_rank))),
    ("Single points of failure go first", |site| Some(Vec::from_iter(site.is_single_point.then_some((TxDelay, FAST))))),
    ("Single points go first, the rest wait", |site| Some(ramp(f64::from(!site.is_single_point)))),
    ("Hubs go first, rxdelay 5 for the rest", |site| {
        Some(
            [ramp(1.0 - site.neighbour_rank), Vec::from_iter((site.neighbour_rank < 0.7).then_some((RxDelay, 5.0)))]
                .concat(),
        )
    }),
    ("MeshSydney", |site| {
        Some(vec![(TxDelay, stepped(site.neighbours, 1.4, &[(5.0, 1.0), (15.0, 0.6), (20.0, 0.3)]))])
    }),
    ("WNY MeshCore", |site| {
        Some(vec![
            (TxDelay, stepped(site.altitude_m?, 0.3, &[(150.0, 0.8), (400.0, 1.5), (700.0, 2.0)])),
            (RxDelay, 3.0),
        ])
    }),
    ("TennMesh", |site| {
        let flood = stepped(site.neighbours, 0.3, &[(2.0, 0.5), (5.0, 1.0), (10.0, 1.5), (15.0, 2.0)]);
        let direct = stepped(site.neighbours, 0.1, &[(2.0, 0.3), (5.0, 0.5), (10.0, 1.0), (15.0, 2.0)]);
        Some(vec![(TxDelay, flood), (DirectTxDelay, direct), (RxDelay, 3.0)])
    }),
    ("W6HS", |site| Some(vec![(TxDelay, stepped(site.altitude_m?, 0.5, &[(400.0, 1.0), (700.0, 2.0)]))])),
    ("Proposed firmware defaults", |_| Some(vec![(TxDelay, 1.6), (DirectTxDelay, 1.0), (RxDelay, 3.0)])),
];

fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank =
        |value: &f64| sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value);
    values.iter().map(|value| rank(value) as f64 / (2 * values.len()) as f64).collect()
}

pub fn neighbour_ranks(evaluator: &Evaluator<'_>) -> Vec<f64> {
    sites(evaluator).iter().map(|site| site.neighbour_rank).collect()
}

fn sites(evaluator: &Evaluator<'_>) -> Vec<Site> {
    let network = &evaluator.network;
    let single_points = Backbone::of(&evaluator.network).single_points();
    let mut neighbours = vec![0.0; network.nodes.len()];
    for link in network.links().filter(|link| link.from < link.to || network.reverse(link).is_none()) {
        for node in [link.from, link.to] {
            neighbours[node] += 1.0;
        }
    }
    let altitudes: Vec<_> = network.nodes.iter().map(|node| node.ground.map(|ground| ground.0)).collect();
    let by_neighbours = ranks(&neighbours);
    let by_altitude = ranks(&Vec::from_iter(altitudes.iter().map(|metres| metres.unwrap_or(0.0))));
    let site = |node: usize| Site {
        neighbours: neighbours[node],
        altitude_m: altitudes[node],
        neighbour_rank: by_neighbours[node],
        altitude_rank: by_altitude[node],
        is_single_point: single_points.contains(&node),
    };
    (0..network.nodes.len()).map(site).collect()
}

/// Runs each policy on the same trials. Returns those that help, then those that make no measurable
/// difference, then those that harm; and the best start for a search.
pub fn race(evaluator: &Evaluator<'_>, objective: &Objective, share: f64) -> Result<(Vec<PolicyResult>, Levels)> {
    let sites = sites(evaluator);
    let share_per_policy = share / (POLICIES.len() + 1) as f64;
    let trials = evaluator.unused_trials(evaluator.trials_in(share_per_policy).clamp(MIN_TRIALS, MAX_TRIALS));
    let before = evaluator.run_parts(&evaluator.scenario, &trials)?;
    let mut raced = Vec::new();
    let mut best = (0.0, evaluator.present());
    for (name, rule) in POLICIES.into_iter().take_while(|_| evaluator.spent() < MAX_BUDGET_SHARE) {
        let mut scenario = evaluator.scenario.clone();
        let mut levels = evaluator.present();
        let mut changes_something = false;
        for (knob, level) in evaluator.knobs.iter().zip(&mut levels) {
            let given = rule(sites[knob.node]).into_iter().flatten().filter(|(lever, _)| *lever == knob.lever);
            for (lever, value) in given.filter(|&(lever, value)| lever != FloodMax || value >= knob.levels[0]) {
                changes_something |=
                    scenario.retune(knob.node, lever.key(), value) && value != knob.levels[knob.present];
                *level = knob.nearest(value);
            }
        }
        if !changes_something {
            continue;
        }
        let after = evaluator.run_parts(&scenario, &trials)?;
        let samples = before
            .iter()
            .zip(&after)
            .map(|((before, _), (after, _))| ([deliveries(before), deliveries(after)], expected_deliveries(before)));
        let Some(Change { gain, .. }) = Change::of_ratios(samples) else { continue };
        let totals = merged(&after);
        let is_measurable = gain.is_clear_among(POLICIES.len());
        if is_measurable && gain.mean > best.0 && !objective.is_too_slow(&totals) {
            best = (gain.mean, levels);
        }
        raced.push(PolicyResult {
            name,
            gain,
            is_measurable,
            latency_p95_s: totals.latency().quantile(0.95).map(|p95| p95.seconds()),
        });
    }
    // So few trials cannot rank the rules within each group.
    raced.sort_by_key(|rule| if rule.is_measurable { -rule.gain.mean.signum() as i8 } else { 0 });
    Ok((raced, best.1))
}
