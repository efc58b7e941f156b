//! Where should regions go, and who is cut off?

mod propose;
mod study;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

pub use self::study::RegionsStudy;
use crate::error::{Error, Result};
use crate::meshcore::Role;
use crate::network::{Network, ResolvedNode};
use crate::plan::{Node, NodeId, NodeKey, Plan, TrafficKey, Value};
use crate::study::graph::backbone::Backbone;
use crate::study::interface::StudyContext;
use crate::study::proposal::changes::{Configuration, Script, script};
use crate::study::proposal::{Edit, Proposal};
use crate::study::sheet::{Figure, Report, Sheet, Table, Tone, command_table};
use crate::study::stats::Change;
use crate::study::trials::WORK;
use crate::study::trials::compare::{CompareReport, paired};
use crate::study::wording::Named;
use crate::study::wording::figures::compact;
use crate::text::count_of;

const MAX_PROPOSED: usize = 100;

/// Which regions the study looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Regions {
    OfThePlan,
    /// In place of the plan's, and so many if a number is given.
    Proposed(Option<usize>),
}

/// The answer of `regions`: what the regions save, and whom they cut off.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RegionsReport {
    pub regions: Vec<Region>,
    pub local_percent: f64,
    /// From no regions to these, for the audience that each message has with them.
    pub effect: Option<CompareReport>,
    /// From these regions to the same with `region denyf *` on every repeater.
    pub denying_unscoped: Option<CompareReport>,
    pub repeaters: Vec<Script>,
    /// Real repeaters that are taken to have their regions already, and so get no commands.
    pub already_set: Vec<Named>,
    #[serde(skip)]
    pub proposal: Option<Proposal>,
}

/// One region, with its members and its weak points.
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

/// The node as it is taken to stand. A repeater that exists has the plan's regions, but for those still to be added.
/// Of any other, nothing is known.
fn without_new_regions(node: &Node, wanted: &Configuration) -> Configuration {
    if node.planned {
        return wanted.fresh_install();
    }
    let mut present = wanted.clone();
    if node.exists() {
        present.settings.regions.retain(|name| !wanted.settings.new_regions.contains(name));
    } else {
        present.settings.regions.clear();
        present.settings.relay_unscoped = true;
        present.known.remove(&NodeKey::RelayUnscoped);
    }
    if present.settings.regions.is_empty() {
        present.known.remove(&NodeKey::Regions);
    }
    present
}

/// `baseline` is the plan before regions were proposed, if they were.
fn scripts(baseline: Option<&Plan>, plan: &Plan) -> Vec<Script> {
    let script_of = |index: usize| {
        let node = &plan.nodes()[index];
        let wanted = Configuration::of(plan, node);
        if node.role != Role::Repeater || (wanted.settings.regions.is_empty() && wanted.settings.relay_unscoped) {
            return None;
        }
        match baseline {
            Some(baseline) => script(baseline, plan, index),
            None => Script::between(Named::of(plan, index), &without_new_regions(node, &wanted), &wanted),
        }
    };
    (0..plan.nodes().len()).filter_map(script_of).collect()
}

fn set_everywhere(plan: &mut Plan, key: NodeKey, value: &Value) {
    let ids: Vec<NodeId> = plan.nodes().iter().map(|node| node.id).collect();
    Edit::Settings(ids.into_iter().map(|id| (id, key, value.clone())).collect()).apply(plan).expect("a valid value");
}

fn unscope(plan: &mut Plan) {
    plan.traffic.local_percent = 0.0;
    plan.traffic.region = None;
    for group in &mut plan.groups {
        for key in [TrafficKey::LocalShare, TrafficKey::Region] {
            group.traffic.clear(key);
        }
    }
    for message in Arc::make_mut(&mut plan.messages).iter_mut() {
        message.region = None;
    }
    set_everywhere(plan, NodeKey::RelayUnscoped, &Value::Flag(true));
}

/// Each region that the links suggest, with a name and its members.
pub(crate) fn proposed(network: &Network, wanted: Option<usize>) -> Vec<(String, BTreeSet<NodeId>)> {
    let parts = propose::communities(&Backbone::of(network), wanted).into_iter().take(MAX_PROPOSED).zip(1..);
    let ids =
        |members: Vec<usize>| members.into_iter().map(|node| network.nodes[node].node.id).collect::<BTreeSet<_>>();
    parts.map(|(members, number)| (format!("area-{number}"), ids(members))).collect()
}

fn proposal(network: &Network, wanted: Option<usize>) -> Result<Proposal> {
    if network.nodes.iter().any(|node| !node.settings.member_of.is_empty()) {
        return Err(Error::BadInput(
            "the plan has regions already; clear \"Member of\" to have new ones proposed".into(),
        ));
    }
    let regions = proposed(network, wanted);
    Proposal::new(network, Edit::Regions(regions)).map_err(|cause| Error::BadInput(cause.to_string()))
}

pub fn regions(network: &Arc<Network>, which: Regions, context: &StudyContext<'_>) -> Result<RegionsReport> {
    network.plan.require_meshcore("the study of regions")?;
    let original = Arc::clone(&network.plan);
    let (network, proposal) = match which {
        Regions::OfThePlan => (Arc::clone(network), None),
        Regions::Proposed(wanted) => {
            let proposal = proposal(network, wanted)?;
            let network = context.with_edit(network, proposal.edit())?;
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
    let is_set = |&index: &usize| {
        let ResolvedNode { node, settings, .. } = &network.nodes[index];
        node.exists() && node.role == Role::Repeater && !settings.regions.is_empty() && settings.new_regions.is_empty()
    };
    let mut report = RegionsReport {
        already_set: Named::all(&network.plan, (0..network.nodes.len()).filter(is_set)),
        regions: names.into_iter().map(|name| describe(&network, &backbone, name)).collect(),
        local_percent: network.plan.traffic.local_percent,
        effect: None,
        denying_unscoped: None,
        repeaters: scripts(proposal.as_ref().map(|_| &*original), &network.plan),
        proposal,
    };
    (context.on_draft)(report.sheet());
    // The regions are the baseline, since they set the audience; the result is then turned round.
    let unscoped = context.edited(&network, unscope)?;
    let removing_regions = paired([Arc::clone(&network), unscoped], context, WORK / 2, drop)?;
    report.effect = Some(reversed(removing_regions));
    (context.on_draft)(report.sheet());
    let denying = context.edited(&network, |plan| set_everywhere(plan, NodeKey::RelayUnscoped, &Value::Flag(false)))?;
    report.denying_unscoped = Some(paired([network, denying], context, WORK / 2, drop)?);
    Ok(report)
}

/// The same comparison with its sides swapped.
pub(crate) fn reversed(mut report: CompareReport) -> CompareReport {
    let CompareReport { delivery, channel, direct, confirmed, latency_p95_s, airtime_s, nodes, .. } = &mut report;
    let overall = [delivery, channel, direct, confirmed, latency_p95_s, airtime_s].into_iter().flatten();
    for change in overall.chain(nodes.iter_mut().map(|node| &mut node.delivery)) {
        *change = Change { before: change.after, after: change.before, gain: change.gain.times(-1.0) };
    }
    CompareReport { delivery_difference: report.delivery.map(|delivery| delivery.gain), ..report }
}

impl RegionsReport {
    fn headline(&self) -> String {
        let regions = count_of(self.regions.len(), "region");
        if self.proposal.is_some() && self.regions.len() == 1 {
            return "The links suggest no split, and one region for all saves nothing.".into();
        }
        let Some(effect) = &self.effect else { return format!("Trying the mesh with {regions}.") };
        let airtime = match effect.airtime_share().filter(|change| change.is_clear()) {
            Some(change) => {
                let way = if change.mean < 0.0 { "falls" } else { "rises" };
                format!("airtime {way} by {}%", compact(100.0 * change.mean.abs()))
            }
            None => "airtime shows no clear change".into(),
        };
        format!("With {regions}, {airtime} and {}.", effect.verdict())
    }
}

impl Report for RegionsReport {
    fn sheet(&self) -> Sheet {
        let outcome = |effect: &CompareReport| {
            let airtime = effect.airtime_share().map(|share| match share.is_clear() {
                true => format!("Airtime {}%. ", share.as_points()),
                false => "No measurable difference in airtime. ".into(),
            });
            airtime.unwrap_or_default() + &effect.sentence()
        };
        let rows = self.regions.iter().map(|region| {
            let cut_off = Named::list(&region.cut_off);
            let split_by = Named::list(&region.split_by);
            (
                Named::ids(&region.members),
                [region.name.clone(), cut_off, split_by, region.members.len().to_string(), region.relays.to_string()],
            )
        });
        let cut_off: Vec<_> = self.regions.iter().flat_map(|region| region.cut_off.iter().cloned()).collect();
        let cut_off_figure = Figure::of_count("Cut off", cut_off.len(), "members", Tone::Bad)
            .with_help("Members that their region's repeaters do not join to the rest of it, both ways.");
        let changes = self.effect.iter().flat_map(|effect| [effect.airtime_figure(), effect.delivery_figure()]);
        let cautions = [
            (!cut_off.is_empty()).then(|| format!("Cut off from their region: {}.", Named::list(&cut_off))),
            Some(format!(
                "This takes {}% of channel messages to be meant for the sender's region alone (\"Kept in region\").",
                self.local_percent
            )),
        ];
        let notes = [
            (self.proposal.is_some() && self.regions.len() == 1)
                .then(|| "Ask for a number of regions to try a split anyway.".into()),
            self.denying_unscoped
                .as_ref()
                .map(|effect| format!("If repeaters also refused floods without a region: {}", outcome(effect))),
            (!self.already_set.is_empty()).then(|| {
                format!(
                    "Taken to have their regions already: {}. To get commands for one, name the regions that it lacks under \"Regions to add\".",
                    Named::list(&self.already_set)
                )
            }),
        ];
        let effects =
            [(&self.effect, "Without and with regions"), (&self.denying_unscoped, "Refusing floods without a region")];
        let mut tables =
            vec![Table::new("Regions", ["Region", "Cut off", "Split by the loss of", "Members", "Relays"], 3, rows)];
        tables.extend(effects.into_iter().filter_map(|(effect, title)| Some(effect.as_ref()?.overall_table(title))));
        let (commands, warnings) = command_table(&self.repeaters);
        tables.push(commands);
        Sheet {
            headline: self.headline(),
            figures: changes.flatten().chain([cut_off_figure]).collect(),
            cautions: cautions.into_iter().flatten().chain(warnings).collect(),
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
