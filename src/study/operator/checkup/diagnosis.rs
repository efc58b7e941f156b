//! From the blame for single messages to the nodes and links that are behind most of them.

use std::collections::BTreeMap;

use crate::network::{Evidence, NodeIndex};
use crate::sim::{Blame, LossCause, Outcome};
use crate::study::trials::losses::LossRun;

/// A predicted link is worth measuring while its chance is in this range.
const DOUBTFUL: std::ops::Range<f64> = 0.15..0.85;

/// The items with the sum of their shares, the largest first.
fn ranked<T: Ord>(shares: impl Iterator<Item = (T, f64)>) -> Vec<(T, f64)> {
    let mut sums = BTreeMap::<T, f64>::new();
    for (item, share) in shares {
        *sums.entry(item).or_default() += share;
    }
    let mut ranked = Vec::from_iter(sums);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

/// The ends of the blamed hop that are nodes of the plan, and not assumed people. The listener is first.
fn ends(run: &LossRun, blame: Blame) -> impl Iterator<Item = NodeIndex> {
    [blame.at].into_iter().chain(blame.from).filter(|node| node.index() < run.scenario.plan_nodes)
}

/// Where the failures that are `wanted` happen, each at one node, with their shares of all failures.
pub fn places(run: &LossRun, wanted: impl Fn(Blame) -> bool) -> Vec<(NodeIndex, f64)> {
    let blames = run.blames().filter(|&(blame, _)| wanted(blame));
    ranked(blames.filter_map(|(blame, share)| Some((ends(run, blame).next()?, share))))
}

/// The same with each failure at both ends of its hop, since work at either could mend it.
pub fn suspects(run: &LossRun, wanted: impl Fn(Blame) -> bool) -> Vec<(NodeIndex, f64)> {
    let blames = run.blames().filter(|&(blame, _)| wanted(blame));
    ranked(blames.flat_map(|(blame, share)| ends(run, blame).map(move |node| (node, share))))
}

/// The share of all failures that are `wanted`.
pub fn share(run: &LossRun, wanted: impl Fn(Blame) -> bool) -> f64 {
    run.blames().filter(|&(blame, _)| wanted(blame)).fold(0.0, |sum, (_, share)| sum + share)
}

/// Whether a quieter channel would have saved the message.
pub fn is_congestion(blame: Blame) -> bool {
    match blame.cause {
        LossCause::Collision => true,
        LossCause::FirstHop => blame.outcome.is_some_and(Outcome::is_congestion),
        _ => false,
    }
}

/// Whether a stronger signal would have.
pub fn is_weakness(blame: Blame) -> bool {
    matches!(blame.cause, LossCause::FirstHop | LossCause::WeakLink | LossCause::NoPath) && !is_congestion(blame)
}

/// The predicted links that may or may not work, with the share of failures on each, the largest first.
pub fn doubtful_links(run: &LossRun) -> Vec<([NodeIndex; 2], f64)> {
    let network = &run.network;
    let link_of = |blame: Blame| {
        let [at, from] = Vec::from_iter(ends(run, blame)).try_into().ok()?;
        let signal = network.signal(from.index(), at.index())?;
        let is_doubtful = signal.evidence != Evidence::Observed && DOUBTFUL.contains(&network.chance(signal));
        is_doubtful.then_some([from.min(at), from.max(at)])
    };
    let weak = run.blames().filter(|&(blame, _)| is_weakness(blame));
    ranked(weak.filter_map(|(blame, share)| Some((link_of(blame)?, share))))
}
