//! Why didn't it arrive? One direct message between two nodes, amid the plan's traffic, many times over.

mod blame;
mod obstacles;
mod report;
mod study;

use crate::study::wording::figures::hundredths;
use std::collections::BTreeMap;

pub(crate) use obstacles::Obstacle;
use rayon::prelude::*;
pub use report::WhyReport;
pub(crate) use report::{Cause, CommonRoute, HopLosses};

use self::blame::{Distances, Failure, Traversal};
use self::obstacles::obstacles;
pub(crate) use self::study::WhyStudy;
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::network::{Network, NodeIndex};
use crate::plan::NodeId;
use crate::sim::{DisabledMechanisms, Outcome, PacketKind, Scenario, Trace, simulator};
use crate::study::interface::StudyContext;
use crate::study::sheet::{Report, TrialChoice};
use crate::study::stats::Estimate;
use crate::study::trials::trace::{EventLog, Frame, ends_of, run_with_probe};
use crate::study::wording::Named;

/// Rough answers come after these many trials. Even the largest mesh gets the last of them.
const DRAFT_TRIALS: [usize; 2] = [16, 100];
/// So many are good to about three points.
const DEFAULT_TRIALS: usize = 1000;
/// Unless a number of trials is given, it stops after about this many frames, or this many arrivals of one.
const MAX_FRAMES: usize = 1_500_000;
const MAX_ARRIVALS: usize = 80_000_000;
const ROUTES_LISTED: usize = 5;

#[derive(Default)]
struct Sample {
    /// The way of the first try that arrived.
    route: Option<Vec<NodeIndex>>,
    is_confirmed: bool,
    tries: usize,
    failures: Vec<Failure>,
    frames: usize,
}

fn sample(log: &EventLog, probe: u32, ends: [NodeIndex; 2], distances: &[Distances; 2]) -> Sample {
    let texts = || log.frames_of(probe).filter(|frame| frame.content.kind == PacketKind::Text);
    let arrives = |frame: &&Frame| {
        log.receptions_of(frame)
            .iter()
            .any(|traced| (traced.reception.listener, traced.outcome) == (ends[1], Outcome::Addressed))
    };
    let has_arrived = log.deliveries.iter().any(|delivery| delivery.0 == probe);
    let way = || texts().find(arrives).map_or(vec![ends[0]], |frame| log.way_of(frame));
    Sample {
        route: has_arrived.then(|| way().into_iter().chain([ends[1]]).collect()),
        is_confirmed: log.confirmations.iter().any(|confirmation| confirmation.0 == probe),
        tries: texts().filter(|frame| !frame.content.is_relay).count(),
        failures: blame::failures(log, probe, ends, distances),
        frames: log.frames.len(),
    }
}

pub fn why(network: &Network, between: [NodeId; 2], context: &StudyContext<'_>) -> Result<WhyReport> {
    if network.plan.trial.protocol.is_manet() {
        return Err(Error::BadInput(
            "losses are traced only under MeshCore and Meshtastic; see this protocol's packets and routes instead"
                .into(),
        ));
    }
    let ends = ends_of(network, between)?;
    let progress = context.progress;
    let unknown = network.unknown_nodes();
    if let Some(end) = ends.into_iter().find(|&end| unknown[end]) {
        let name = &network.nodes[end].node.name;
        return Err(Error::BadInput(format!(
            "{name} has no position, or no terrain under it, so its links are unknown"
        )));
    }
    let scenario = Scenario::new(network, DisabledMechanisms::default(), progress)?;
    let distances = [ends[1], ends[0]].map(|end| Distances::to(network, end, Traversal::AsSet));
    let has_way = [distances[0].reaches_from(ends[0]), distances[1].reaches_from(ends[1])];
    let obstacles = match has_way {
        [false, _] => obstacles(network, ends, context)?,
        [true, false] => obstacles(network, [ends[1], ends[0]], context)?,
        [true, true] => Vec::new(),
    };
    let mut samples = Vec::<Sample>::new();
    let mut wanted = context.trials.unwrap_or(DRAFT_TRIALS[0]);
    let listeners = (network.signals().len() / network.nodes.len()).max(1);
    let max_frames = MAX_FRAMES.min(MAX_ARRIVALS / listeners);
    progress.begin("Simulating", context.trials.unwrap_or(DEFAULT_TRIALS));
    loop {
        let more = (samples.len()..wanted).into_par_iter().map_init(
            || simulator(&scenario, Trace::default(), progress),
            |engine, trial| {
                progress.check()?;
                let probe =
                    run_with_probe(&mut **engine, &scenario, Key::for_trial(context.seed, trial as u64), ends, false)?;
                let mut trace = std::mem::take(engine.recorder());
                let notes = std::mem::take(&mut trace.notes);
                progress.advance(1);
                Ok(sample(&EventLog::new(trace, &notes), probe, ends, &distances))
            },
        );
        samples.extend(more.collect::<Result<Vec<_>>>()?);
        let report = summarise(network, between, ends, has_way, &obstacles, &samples).ok_or(Error::Cancelled)?;
        let frames: usize = samples.iter().map(|sample| sample.frames + 1).sum();
        let affordable = max_frames * samples.len() / frames;
        let next = if samples.len() < DRAFT_TRIALS[1] { DRAFT_TRIALS[1] } else { DEFAULT_TRIALS.min(affordable) };
        wanted = context.trials.unwrap_or(next);
        if wanted <= samples.len() || samples.len() > DRAFT_TRIALS[1] {
            return Ok(report);
        }
        (context.on_draft)(report.sheet());
    }
}

/// The distinct items, each with its share of `whole`, the commonest first.
fn ranked<T: Ord>(items: impl Iterator<Item = T>, whole: usize) -> Vec<(T, f64)> {
    let mut counts = BTreeMap::<T, usize>::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().map(|(item, count)| (item, count as f64 / whole as f64)).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

fn summarise(
    network: &Network,
    between: [NodeId; 2],
    ends: [NodeIndex; 2],
    has_way: [bool; 2],
    obstacles: &[Obstacle],
    samples: &[Sample],
) -> Option<WhyReport> {
    let plan = &network.plan;
    // An assumed handheld neither relays nor is an end, so none is on a way.
    let named = |node: NodeIndex| Named::of(plan, node.index());
    let share = |holds: fn(&Sample) -> bool| {
        let share = Estimate::of_mean(samples.iter().map(|sample| f64::from(holds(sample))));
        share.map(|share| share.as_share_of(samples.len() as f64))
    };
    // A packet with no hop to try was stopped by those settings, and not by a weak signal.
    let is_traced = |failure: &&Failure| failure.hop.is_some() || obstacles.is_empty();
    let failures = || samples.iter().flat_map(|sample| &sample.failures).filter(is_traced);
    let routes = || samples.iter().filter_map(|sample| sample.route.as_ref());
    let hops =
        ranked(failures().filter_map(|failure| failure.hop), failures().count()).into_iter().map(|(hop, share)| {
            let there = || failures().filter(|failure| failure.hop == Some(hop));
            let cause = ranked(there().map(|failure| failure.outcome), 1)[0].0;
            let culprits =
                there().filter_map(|failure| failure.culprit).filter(|&node| node.index() < network.nodes.len());
            let culprit = ranked(culprits, 1).first().map(|&(node, _)| node);
            HopLosses {
                from: named(hop[0]),
                to: named(hop[1]),
                share,
                cause,
                culprit: culprit.filter(|_| cause.is_collision()).map(named),
                snr_db: network.signal(hop[0].index(), hop[1].index()).map(|signal| hundredths(signal.snr_db)),
            }
        });
    let hops: Vec<_> = hops.collect();
    // A trial that shows the worst hop, and best of all one where the message never came.
    let worst = hops
        .first()
        .map(|hop| [&hop.from, &hop.to].map(|end| NodeIndex::new(plan.index_of(end.id).unwrap_or_default())));
    let failed = samples.iter().zip(0..).filter(|(sample, _)| !sample.is_confirmed);
    let failed = failed
        .min_by_key(|(sample, _)| (sample.failures.iter().all(|failure| failure.hop != worst), sample.route.is_some()));
    Some(WhyReport {
        from: named(ends[0]),
        to: named(ends[1]),
        trials: samples.len(),
        arrives: share(|sample| sample.route.is_some())?,
        confirmed: share(|sample| sample.is_confirmed)?,
        tries: samples.iter().map(|sample| sample.tries).sum::<usize>() as f64 / samples.len() as f64,
        has_way,
        routes: (ranked(routes(), routes().count()).into_iter().take(ROUTES_LISTED))
            .map(|(way, share)| CommonRoute { nodes: way.iter().copied().map(named).collect(), share })
            .collect(),
        causes: (ranked(failures().map(|failure| (failure.outcome, failure.is_reply)), failures().count()).into_iter())
            .map(|((cause, is_reply), share)| Cause { cause, is_reply, share })
            .collect(),
        failed_trial: failed.map(|(_, number)| number),
        choice: TrialChoice {
            number: 0,
            between: Some(between),
            hop: hops.first().map(|hop| [hop.from.id, hop.to.id]),
        },
        hops,
        obstacles: obstacles.to_vec(),
        plan: std::sync::Arc::clone(plan),
    })
}
