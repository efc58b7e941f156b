//! Where should regions go, and who is cut off?

mod propose;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::backbone::Backbone;
use super::changes::region_commands;
use super::compare::{CompareReport, paired};
use super::proposal::Proposal;
use super::sheet::{Named, Report, Script, Sheet, Table};
use super::{Change, Inquiry, WORK, count_of};
use crate::error::{Error, Result};
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::NodeSettings;
use crate::plan::{NodeId, NodeKey, Plan, TrafficKey, Value};

const MOST_PROPOSED: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Regions {
    OfThePlan,
    /// In place of the plan's, and so many if a number is given.
    Proposed(Option<usize>),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RegionsReport {
    pub regions: Vec<Region>,
    pub local_percent: f64,
    /// From no regions to these, for the audience that each message has with them.
    pub effect: Option<CompareReport>,
    /// From these regions to the same with `region denyf *` on every repeater.
    pub denying_unscoped: Option<CompareReport>,
    pub repeaters: Vec<Script>,
    #[serde(skip)]
    pub proposal: Option<Proposal>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Region {
    pub name: String,
    pub members: Vec<Named>,
    pub relays: usize,
    /// Members with no two-way path to the rest over the region's relays.
    pub cut_off: Vec<Named>,
    /// Relays whose failure would cut a member off.
    pub split_by: Vec<Named>,
}

fn describe(network: &Network, whole: &Backbone, name: &String) -> Region {
    let settings = |node: usize| &network.nodes[node].settings;
    let is_member = |node: &usize| settings(*node).member_of.contains(name);
    let relays = |node: usize| {
        let is_gated = settings(node).uses(network.nodes[node].node.role, NodeKey::Regions);
        settings(node).repeat && (!is_gated || settings(node).regions.contains(name))
    };
    let nodes = 0..network.nodes.len();
    let backbone = Backbone {
        links: whole.links.clone(),
        relays: nodes.clone().map(relays).collect(),
        present: nodes.clone().map(|node| relays(node) || is_member(&node)).collect(),
    };
    let mut islands: Vec<Vec<usize>> =
        backbone.islands().into_iter().map(|island| island.into_iter().filter(is_member).collect()).collect();
    islands.sort_by_key(|members| std::cmp::Reverse(members.len()));
    let splits = |&relay: &usize| backbone.stranded_in(&backbone.without_nodes([relay])).iter().any(is_member);
    Region {
        name: name.clone(),
        members: Named::all(&network.plan, nodes.clone().filter(is_member)),
        relays: nodes.filter(|&node| relays(node)).count(),
        cut_off: Named::all(&network.plan, islands.into_iter().skip(1).flatten()),
        split_by: Named::all(&network.plan, backbone.single_points().into_iter().filter(splits)),
    }
}

fn scripts(network: &Network) -> Vec<Script> {
    let repeaters = (0..).zip(&network.nodes).filter(|(_, node)| node.node.role == Role::Repeater);
    let scripts = repeaters.filter(|(_, node)| !node.settings.regions.is_empty() || !node.settings.relay_unscoped).map(
        |(index, node)| {
            let fresh = NodeSettings { regions: Vec::new(), relay_unscoped: true, ..node.settings.clone() };
            let (commands, undo) = (region_commands(&fresh, &node.settings), region_commands(&node.settings, &fresh));
            Script { node: Named::of(&network.plan, index), commands, undo }
        },
    );
    scripts.collect()
}

fn set_everywhere(plan: &mut Plan, key: NodeKey, value: &Value) {
    let ids: Vec<NodeId> = plan.nodes().iter().map(|node| node.id).collect();
    Proposal::Settings(ids.into_iter().map(|id| (id, key, value.clone())).collect())
        .apply(plan)
        .expect("a valid value");
}

fn unscope(plan: &mut Plan) {
    (plan.traffic.local_percent, plan.traffic.region) = (0.0, None);
    for group in &mut plan.groups {
        [TrafficKey::LocalShare, TrafficKey::Region].into_iter().for_each(|key| group.traffic.clear(key));
    }
    Arc::make_mut(&mut plan.messages).iter_mut().for_each(|message| message.region = None);
    set_everywhere(plan, NodeKey::RelayUnscoped, &Value::Flag(true));
}

fn proposal(network: &Network, wanted: Option<usize>) -> Result<Proposal> {
    if network.nodes.iter().any(|node| !node.settings.member_of.is_empty()) {
        return Err(Error::BadInput(
            "the plan has regions already; clear \"Member of\" (member_of) to have new ones proposed".into(),
        ));
    }
    let parts = propose::communities(&Backbone::of(network), wanted).into_iter().take(MOST_PROPOSED).zip(1..);
    let ids =
        |members: Vec<usize>| members.into_iter().map(|node| network.nodes[node].node.id).collect::<BTreeSet<_>>();
    Ok(Proposal::Regions(parts.map(|(members, number)| (format!("area-{number}"), ids(members))).collect()))
}

pub fn regions(network: &Arc<Network>, which: Regions, inquiry: &Inquiry<'_>) -> Result<RegionsReport> {
    network.plan.require_meshcore("the study of regions")?;
    let (network, proposal) = match which {
        Regions::OfThePlan => (Arc::clone(network), None),
        Regions::Proposed(wanted) => {
            let (proposal, mut applied) = (proposal(network, wanted)?, Ok(()));
            let network = inquiry.edited(network, |plan| applied = proposal.apply(plan))?;
            applied.map_err(Error::BadInput)?;
            (network, Some(proposal))
        }
    };
    let names: BTreeSet<&String> = network.nodes.iter().flat_map(|node| &node.settings.member_of).collect();
    if names.is_empty() {
        return Err(Error::BadInput(
            "no node is a member of a region; draw some, or have them proposed from two-way links".into(),
        ));
    }
    let backbone = Backbone::of(&network);
    let mut report = RegionsReport {
        regions: names.into_iter().map(|name| describe(&network, &backbone, name)).collect(),
        local_percent: network.plan.traffic.local_percent,
        effect: None,
        denying_unscoped: None,
        repeaters: scripts(&network),
        proposal,
    };
    (inquiry.on_draft)(report.sheet());
    // The regions are the baseline, since they set the audience; the result is then turned round.
    report.effect =
        Some(reversed(paired([Arc::clone(&network), inquiry.edited(&network, unscope)?], inquiry, WORK / 2, drop)?));
    (inquiry.on_draft)(report.sheet());
    let denying = inquiry.edited(&network, |plan| set_everywhere(plan, NodeKey::RelayUnscoped, &Value::Flag(false)))?;
    report.denying_unscoped = Some(paired([network, denying], inquiry, WORK / 2, drop)?);
    Ok(report)
}

fn reversed(mut report: CompareReport) -> CompareReport {
    let CompareReport { delivery, channel, direct, latency_p95_s, airtime_s, nodes, .. } = &mut report;
    let overall = [delivery, channel, direct, latency_p95_s, airtime_s].into_iter().flatten();
    for change in overall.chain(nodes.iter_mut().map(|node| &mut node.delivery)) {
        *change = Change { before: change.after, after: change.before, gain: change.gain.times(-1.0) };
    }
    CompareReport { delivery_difference: report.delivery.map(|delivery| delivery.gain), ..report }
}

impl Report for RegionsReport {
    fn sheet(&self) -> Sheet {
        let outcome = |effect: &CompareReport| {
            let airtime = effect.airtime_share().map(|share| format!("Airtime {}%. ", share.as_points()));
            airtime.unwrap_or_default() + &effect.sentence()
        };
        let rows = self.regions.iter().map(|region| {
            let (cut_off, split_by) = (Named::list(&region.cut_off), Named::list(&region.split_by));
            (
                Named::ids(&region.members),
                [region.name.clone(), cut_off, split_by, region.members.len().to_string(), region.relays.to_string()],
            )
        });
        let cut_off = self.regions.iter().map(|region| region.cut_off.len()).sum();
        let notes = [
(self.proposal.is_some() && self.regions.len() == 1).then(|| "The links suggest no split, and one region for all saves nothing. Ask for a number of them to try a split anyway.".into()),
            Some(format!(
                "{}% of channel messages are taken to stay in their sender's region (traffic.local_percent), and to be meant for its members alone.",
                self.local_percent
            )),
            self.denying_unscoped
                .as_ref()
                .map(|effect| format!("If repeaters also denied unscoped floods: {}", outcome(effect))),
        ];
        let effects = [(&self.effect, "Without and with regions"), (&self.denying_unscoped, "Denying unscoped floods")];
        let mut tables =
            vec![Table::new("Regions", ["Region", "Cut off", "Split by the loss of", "Members", "Relays"], 3, rows)];
        tables.extend(effects.into_iter().filter_map(|(effect, title)| Some(effect.as_ref()?.overall_table(title))));
        tables.push(Table::of_commands(&self.repeaters));
        Sheet {
            headline: format!(
                "{}, with {} cut off. {}",
                count_of(self.regions.len(), "region"),
                count_of(cut_off, "member"),
                self.effect.as_ref().map(outcome).unwrap_or_default()
            ),
            notes: notes.into_iter().flatten().collect(),
            tables,
            node_groups: self
                .regions
                .iter()
                .map(|region| (region.name.clone(), Named::ids(&region.members).into_iter().collect()))
                .collect(),
            proposal: self.proposal.clone().filter(|_| self.regions.len() > 1),
            ..Sheet::default()
        }
    }
}
