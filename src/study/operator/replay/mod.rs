//! Where did this real packet go, and does the model agree?

mod ensemble;
mod reconstruction;
mod report;
mod study;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::SignedDuration;
pub use report::{HopClass, HopRow, ObserverClass, ObserverRow, ReplayReport, Spread};

use self::ensemble::{Counts, Observation};
use self::reconstruction::Reconstruction;
pub use self::study::{ReplayChoices, ReplayStudy};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::network::{Network, NodeIndex};
use crate::observed::{Resolver, SeenPacket, Survey};
use crate::plan::{LinkSource, NodeId, ObservedLink, Plan};
use crate::sim::{DisabledMechanisms, Scenario};
use crate::study::interface::StudyContext;
use crate::study::proposal::{Edit, Proposal};
use crate::study::stats::Estimate;
use crate::study::wording::Named;

const DEFAULT_TRIALS: usize = 1000;
/// An observer that reported anything this near in time was working.
const ACTIVE_WITHIN: SignedDuration = SignedDuration::from_mins(5);
/// For clocks that differ.
const BUSY_SLACK: SignedDuration = SignedDuration::from_secs(2);
/// A hop is predicted if it is the commonest way to a node that this share of trials reach.
const PREDICTED_SHARE: f64 = 0.5;

choice! {
    /// The links that the ensemble runs on.
    pub enum Topology {
        Both = ("both", "Plan and proven hops"),
        Plan = ("plan", "The plan's alone"),
        Proven = ("proven", "Proven hops alone"),
    }
}

fn classify(id: &str, plan: &Plan, survey: &Survey, resolver: &Resolver, packet: &SeenPacket) -> ObserverClass {
    if packet.sightings.iter().any(|sighting| sighting.observer == id) {
        return ObserverClass::Heard;
    }
    let at = packet.first_heard;
    let own = survey.observer_key(id).and_then(|key| resolver.find(key.bytes()));
    let mut class = ObserverClass::Unknown;
    for other in survey
        .packets
        .iter()
        .filter(|other| other.hash != packet.hash && other.first_heard.duration_since(at).abs() <= 2 * ACTIVE_WITHIN)
    {
        let relayed =
            survey.ways(other, resolver).filter(|(_, way)| own.is_some() && way.iter().any(|hop| hop.node() == own));
        for sighting in other
            .sightings
            .iter()
            .filter(|sighting| sighting.observer == id)
            .chain(relayed.map(|(sighting, _)| sighting))
        {
            if sighting.at >= at - BUSY_SLACK
                && sighting.at - reconstruction::airtime(plan, other)
                    <= at + reconstruction::airtime(plan, packet) + BUSY_SLACK
            {
                return ObserverClass::Busy;
            } else if sighting.at.duration_since(at).abs() <= ACTIVE_WITHIN {
                class = ObserverClass::Silent;
            }
        }
    }
    class
}

fn median(mut counts: Vec<u32>) -> Option<f64> {
    counts.sort_unstable();
    let lower = counts.get(counts.len().checked_sub(1)? / 2)?;
    let upper = counts[counts.len() / 2];
    Some(f64::from(lower + upper) / 2.0)
}

/// The reconstructed plan, with the links of `topology`.
fn with_links(reconstruction: &Reconstruction, topology: Topology, is_modelled: impl Fn([NodeId; 2]) -> bool) -> Plan {
    let Reconstruction { plan: reconstructed, proven, .. } = reconstruction;
    let mut plan = reconstructed.clone();
    let link = |(&[from, to], &copies): (&[NodeId; 2], &u32)| ObservedLink {
        from,
        to,
        snr_db: None,
        count: Some(copies),
        inferred: false,
        measured: None,
    };
    // Nothing can be predicted from a sender with no position, so its first hops are always given.
    let is_given = |hop: &[NodeId; 2]| {
        topology == Topology::Both
            || (hop[0] == reconstruction.sender
                && reconstructed.node(hop[0]).is_some_and(|node| node.position.is_none()))
    };
    let added = proven
        .iter()
        .filter(|(hop, _)| topology == Topology::Proven || (is_given(hop) && !is_modelled(**hop)))
        .map(link);
    match (topology, plan.links.source) {
        (Topology::Proven, _) => {
            plan.links.source = LinkSource::Observed;
            plan.observed_links = Arc::new(added.collect());
        }
        (_, LinkSource::Terrain) => {
            plan.links.source = LinkSource::Blend;
            plan.observed_links = Arc::new(added.collect());
        }
        _ => Arc::make_mut(&mut plan.observed_links).extend(added),
    }
    plan
}

pub fn replay(
    network: &Network,
    survey: &Survey,
    hash: &str,
    topology: Topology,
    context: &StudyContext<'_>,
) -> Result<ReplayReport> {
    network.plan.require_meshcore("replay")?;
    let packet = survey.packet(hash)?;
    if !packet.route.is_flood() {
        return Err(Error::BadInput(
            "that packet followed a route, and its path lists where it was going; only floods can be replayed".into(),
        ));
    }
    let resolver = network.plan.resolver(survey);
    let reconstruction = Reconstruction::new(&network.plan.as_observed(), survey, &resolver, packet);
    let model = context.edited(network, |plan| plan.clone_from(&reconstruction.plan))?;
    let is_modelled = |hop: [NodeId; 2]| {
        model
            .index_of(hop[0])
            .zip(model.index_of(hop[1]))
            .and_then(|(from, to)| model.signal(from, to))
            .is_some_and(|signal| signal.is_link())
    };
    let replayed = context.edited(&model, |plan| *plan = with_links(&reconstruction, topology, is_modelled))?;
    let plan = &replayed.plan;
    let index_of = |id: NodeId| replayed.index_of(id).expect("the reconstruction keeps the nodes that it names");

    let on_a_path: BTreeSet<NodeId> =
        reconstruction.proven.keys().flatten().copied().chain([reconstruction.sender]).collect();
    let classes: BTreeMap<NodeId, ObserverClass> = reconstruction
        .observers
        .iter()
        .map(|(id, &node)| (node, classify(id, plan, survey, &resolver, packet)))
        .collect();
    let mut observations = vec![Observation::default(); replayed.nodes.len()];
    // The model has no opinion on an observer with neither a position nor a link.
    let degrees = replayed.degrees();
    let is_judged = |node: NodeId| {
        node != reconstruction.sender
            && (replayed.nodes[index_of(node)].node.position.is_some() || degrees[index_of(node)].hears > 0)
    };
    for (&node, &class) in classes.iter().filter(|(node, _)| is_judged(**node)) {
        let is_silent = class != ObserverClass::Heard && !on_a_path.contains(&node);
        observations[index_of(node)] = Observation {
            heard: class == ObserverClass::Heard,
            is_silent,
            contradicts: is_silent && class == ObserverClass::Silent,
            tells_depth: class == ObserverClass::Heard && replayed.nodes[index_of(node)].node.position.is_some(),
        };
    }
    let scenario = Scenario::new(&replayed, DisabledMechanisms::default(), context.progress)?;
    let trials = context.trials.unwrap_or(DEFAULT_TRIALS);
    let ensemble =
        ensemble::run(&scenario, NodeIndex::new(index_of(reconstruction.sender)), &observations, trials, context)?;

    let mut reached = vec![0; observations.len()];
    let mut commonest_sender = vec![(0, 0); observations.len()];
    for (&[from, to], &count) in &ensemble.edges {
        reached[to] += count;
        commonest_sender[to] = commonest_sender[to].max((count, from.index()));
    }
    let share = |count: u32| f64::from(count) / trials as f64;
    let hop = |[from, to]: [usize; 2], class| HopRow {
        from: Named::of(plan, from),
        to: Named::of(plan, to),
        class,
        first_copy_share: share(ensemble.edges.get(&[from, to].map(NodeIndex::new)).copied().unwrap_or(0)),
    };
    let proven = reconstruction
        .proven
        .keys()
        .map(|&ends| hop(ends.map(index_of), if is_modelled(ends) { HopClass::Proven } else { HopClass::Unmodelled }));
    let predicted = (0..observations.len())
        .filter(|&to| share(reached[to]) >= PREDICTED_SHARE)
        .map(|to| [commonest_sender[to].1, to]);
    let predicted = predicted
        .filter(|ends| !reconstruction.proven.contains_key(&ends.map(|end| plan.nodes()[end].id)))
        .map(|ends| match ends[1] {
            to if observations[to].contradicts => hop(ends, HopClass::Refuted),
            to if on_a_path.contains(&plan.nodes()[to].id) => hop(ends, HopClass::Unconfirmed),
            _ => hop(ends, HopClass::Unconfirmable),
        });
    let mut hops: Vec<HopRow> = proven.chain(predicted).collect();
    hops.sort_by_key(|hop| hop.class.index());

    let count_where =
        |is_one: fn(&Observation) -> bool| observations.iter().filter(|observation| is_one(observation)).count() as f64;
    let mean = |count: fn(&Counts) -> u32, whole: f64| {
        Estimate::of_ratio(ensemble.trials.iter().map(|counts| (count(counts).into(), whole)))
    };
    let ever_reached =
        observations.iter().zip(&reached).filter(|(observation, count)| observation.heard && **count > 0).count()
            as f64;
    let transmitters = reconstruction.proven.keys().map(|hop| index_of(hop[0]));
    let frontier: BTreeSet<usize> = transmitters
        .flat_map(|node| replayed.signals_from(node))
        .filter(|signal| signal.is_link())
        .map(|link| link.to.index())
        .collect();
    let observer = |(&node, &class): (&NodeId, &ObserverClass)| ObserverRow {
        node: Named::of(plan, index_of(node)),
        class,
        reached_share: share(reached[index_of(node)]),
    };
    let first_copy = |id: &String| {
        let copies = packet.sightings.iter().filter(|sighting| sighting.observer == *id);
        copies.min_by_key(|sighting| (sighting.at, sighting.path.len())).map(|sighting| sighting.path.len() as u32)
    };
    let with_depth = reconstruction.observers.iter().filter(|(_, node)| observations[index_of(**node)].tells_depth);
    let heard = count_where(|observation| observation.heard);
    let silent = count_where(|observation| observation.is_silent);
    let contradicting = count_where(|observation| observation.contradicts);
    let judged = count_where(|observation| observation.heard || observation.is_silent);
    Ok(ReplayReport {
        observed: Spread {
            median_hops: median(with_depth.filter_map(|(id, _)| first_copy(id)).collect()),
            observers_reached: (judged > 0.0).then(|| heard / judged),
        },
        simulated: Spread {
            median_hops: median(ensemble.hops.clone()),
            observers_reached: mean(|counts| counts.heard + counts.silent, judged).map(|share| share.mean),
        },
        hash: packet.hash.clone(),
        kind: packet.payload_type,
        heard_at: packet.first_heard,
        sender: Named::of(plan, index_of(reconstruction.sender)),
        topology,
        trials,
        nodes: plan.nodes().len(),
        nodes_dropped: reconstruction.nodes_dropped,
        nodes_inferred: reconstruction.inferred.len(),
        stand_ins: reconstruction.stand_ins.len(),
        unlisted_share: survey.distrust(&resolver),
        surrounding_packets: plan.messages.len() - 1 + plan.background.len(),
        proven_reach: on_a_path.len() - 1,
        raw_reach: mean(|counts| counts.reached, 1.0).ok_or(Error::Cancelled)?,
        constrained_reach: mean(|counts| counts.constrained, 1.0).ok_or(Error::Cancelled)?,
        recall: mean(|counts| counts.heard, heard),
        union_recall: (heard > 0.0).then(|| ever_reached / heard),
        over_prediction: mean(|counts| counts.silent, silent),
        silence_share: mean(|counts| u32::from(counts.contradicting == 0), 1.0).filter(|_| contradicting > 0.0),
        frontier: Named::all(plan, frontier.into_iter().filter(|&node| observations[node].contradicts)),
        observers: classes.iter().map(observer).collect(),
        hops,
        plan: Arc::clone(plan),
        proposal: Proposal::new(network, Edit::Plan(Arc::clone(plan)))?,
    })
}
