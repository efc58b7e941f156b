//! What no gain may cost.

use std::collections::{BTreeMap, BTreeSet};

use super::Options;
use super::levers::{Knob, Lever};
use crate::error::Result;
use crate::network::{Network, ResolvedNode};
use crate::progress::Progress;
use crate::radio::legal_duty_percent;
use crate::sim::{NodeTally, Totals};
use crate::study::coverage::ServedArea;
use crate::study::graph::backbone::Backbone;
use crate::study::stats::Estimate;
use crate::study::trials::compare::CompareReport;
use crate::units::Db;

/// The limits on connectivity and coverage, which can be checked without a trial.
pub struct StructuralLimits {
    backbone: Backbone,
    /// `None` where the limit is lifted.
    single_points: Option<BTreeSet<usize>>,
    coverage: CoverageGuard,
}

enum CoverageGuard {
    Lifted,
    /// It cannot be checked, so no repeater may be weakened.
    Unknown,
    Known(ServedArea),
}

impl StructuralLimits {
    pub fn new(network: &Network, options: &Options, progress: &Progress) -> Result<Self> {
        let backbone = Backbone::of(network);
        let coverage = match options.guards_coverage() {
            true => ServedArea::without_gaps(network, progress)?.map_or(CoverageGuard::Unknown, CoverageGuard::Known),
            false => CoverageGuard::Lifted,
        };
        Ok(Self {
            single_points: (!options.allows_single_points).then(|| backbone.single_points()),
            coverage,
            backbone,
        })
    }

    /// Whether the ground that this node serves is guarded and cannot be worked out.
    pub fn is_coverage_unknown(&self, network: &Network, node: usize) -> bool {
        match self.coverage {
            CoverageGuard::Lifted => false,
            CoverageGuard::Unknown => true,
            CoverageGuard::Known(_) => network.nodes[node].node.position.is_none() || network.is_off_terrain(node),
        }
    }

    /// Whether the mesh holds together and keeps its ground with these knobs at these levels.
    pub fn allows<'a>(&self, network: &Network, settings: impl Iterator<Item = (&'a Knob, usize)>) -> bool {
        let mut weakened = BTreeMap::<usize, f64>::new();
        for (knob, level) in settings.filter(|(knob, level)| *level != knob.present) {
            let by = match knob.lever {
                Lever::Repeat => f64::INFINITY,
                Lever::TxPower => knob.levels[knob.present] - knob.levels[level],
                _ => continue,
            };
            *weakened.entry(knob.node).or_default() += by;
        }
        if weakened.keys().any(|&node| self.is_coverage_unknown(network, node)) {
            return false;
        }
        let keeps_ground = match &self.coverage {
            CoverageGuard::Known(ground) => ground.km2_lost(weakened.iter().map(|(&node, &by)| (node, Db(by)))) == 0.0,
            CoverageGuard::Lifted | CoverageGuard::Unknown => true,
        };
        // What is local comes first: the last check walks the whole mesh.
        let keeps_links = |(&node, &by): (&usize, &f64)| {
            by.is_finite()
                && network.signals_from(node).iter().all(|signal| !signal.is_link() || f64::from(signal.margin_db) > by)
        };
        keeps_ground && (weakened.iter().all(keeps_links) || self.holds_together(network, &weakened))
    }

    /// With each of these nodes weaker by so many dB, or off if by infinitely many.
    fn holds_together(&self, network: &Network, weakened: &BTreeMap<usize, f64>) -> bool {
        let mut after = self.backbone.clone();
        for (&node, by) in weakened {
            after.relays[node] &= by.is_finite();
        }
        let survives = |from: usize, to: usize| {
            let by = weakened.get(&from).filter(|by| by.is_finite());
            by.is_none_or(|&by| network.signal(from, to).is_some_and(|signal| f64::from(signal.margin_db) > by))
        };
        after.links.retain(|&[first, second]| survives(first, second) && survives(second, first));
        self.backbone.stranded_in(&after).is_empty()
            && self.single_points.as_ref().is_none_or(|before| after.single_points().is_subset(before))
    }
}

/// The limit that trials show to be broken beyond doubt, if any.
pub fn breach(effect: &CompareReport, options: &Options) -> Option<String> {
    let loses_too_much = |gain: Estimate| 100.0 * gain.at_best(effect.nodes.len()) < -options.max_loss_points;
    if let Some(loser) = effect.nodes.iter().find(|node| loses_too_much(node.delivery.gain)) {
        return Some(format!("{} would lose more than {} points", loser.node.name, options.max_loss_points));
    }
    if effect.delivery_difference.is_some_and(|gain| gain.mean < 0.0 && gain.is_clear()) {
        return Some("the changes would cost delivery".into());
    }
    let latency = effect.latency_p95_s?;
    let min_growth = latency.gain.mean - latency.gain.ci95.unwrap_or(0.0);
    let allowed_growth = latency.before.mean * options.slower_percent / 100.0;
    (min_growth > allowed_growth).then(|| "messages would be slower than allowed".into())
}

/// A node's limit on its seconds on air in a trial: the legal share or, if that is more, what it uses already.
#[derive(Clone, Copy)]
pub struct AirtimeLimit {
    pub legal_s: f64,
    pub present_s: f64,
}

/// A node whose own duty limit is legal needs no other.
pub fn airtime_limits(network: &Network, baseline: &Totals, trials: usize) -> Vec<Option<AirtimeLimit>> {
    let limit = |(node, tally): (&ResolvedNode, &NodeTally)| {
        let legal = legal_duty_percent(node.node.position, node.settings.frequency_mhz)
            .filter(|&legal| node.settings.duty_limit_percent() > legal)?;
        Some(AirtimeLimit {
            legal_s: legal / 100.0 * network.plan.trial.duration_s,
            present_s: tally.airtime.seconds() / trials as f64,
        })
    };
    network.nodes.iter().zip(&baseline.nodes).map(limit).collect()
}
