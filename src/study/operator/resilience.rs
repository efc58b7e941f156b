//! Which failure splits the mesh?

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::study::graph::backbone::Backbone;
use crate::study::interface::{
    CommandInputs, Invocation, PlanArgument, Study, StudyContext, Tab, WindowInputs, Workspace,
};
use crate::study::sheet::{Figure, Pin, Report, Sheet, Table, Tone};
use crate::study::trials::WORK;
use crate::study::trials::compare::{CompareReport, paired};
use crate::study::wording::Named;
use crate::text::count_of;

/// The map cannot tell more colours apart.
const COLOURED_FAILURES: usize = 6;

/// The answer of `resilience`: the failures that would cut nodes off.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ResilienceReport {
    /// Those of whose links nothing is known. They are in none of the other lists.
    pub unknown: Vec<Named>,
    /// Paths with missing terrain, which may hide links.
    pub unknown_paths: usize,
    /// Whether any two nodes are linked both ways.
    pub has_links: bool,
    /// Those that have no two-way path to the largest island as it is.
    pub apart: Vec<Named>,
    /// Only failures that strand someone, the worst first.
    pub nodes: Vec<Failure>,
    pub links: Vec<Failure>,
    /// All mains-powered nodes at once; `None` if there are none.
    pub power_cut: Option<Failure>,
    pub power_cut_effect: Option<CompareReport>,
    #[serde(skip)]
    plan: Arc<Plan>,
}

/// One failure, and the nodes that it cuts off.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    /// The nodes that fail, or the two ends of the link.
    pub failed: Vec<Named>,
    pub stranded: Vec<Named>,
}

pub fn resilience(network: &Arc<Network>, context: &StudyContext<'_>) -> Result<ResilienceReport> {
    let plan = &network.plan;
    let backbone = Backbone::of(network);
    let failure = |failed: &[usize], after: Backbone| {
        context.progress.check()?;
        Ok(Failure {
            failed: Named::all(plan, failed.iter().copied()),
            stranded: Named::all(plan, backbone.stranded_in(&after)),
        })
    };
    let ranked = |failures: Result<Vec<Failure>>| {
        failures.map(|mut failures| {
            failures.retain(|failure| !failure.stranded.is_empty());
            failures.sort_by_key(|failure| Reverse(failure.stranded.len()));
            failures
        })
    };
    let on_mains: Vec<usize> =
        (0..network.nodes.len()).filter(|&node| network.nodes[node].settings.mains_powered).collect();
    let is_unknown = network.unknown_nodes();
    let unknown = Named::all(plan, (0..network.nodes.len()).filter(|&node| is_unknown[node]));
    let known_islands = backbone.islands().into_iter().filter(|island| !is_unknown[island[0]]);
    let mut report = ResilienceReport {
        unknown,
        unknown_paths: network.unknown_pairs().len(),
        has_links: !backbone.links.is_empty(),
        apart: Named::all(plan, known_islands.skip(1).flatten()),
        nodes: ranked(
            backbone
                .single_points()
                .into_par_iter()
                .map(|node| failure(&[node], backbone.without_nodes([node])))
                .collect(),
        )?,
        links: ranked(
            backbone.single_links().into_par_iter().map(|link| failure(&link, backbone.without_link(link))).collect(),
        )?,
        power_cut: (!on_mains.is_empty())
            .then(|| failure(&on_mains, backbone.without_nodes(on_mains.iter().copied())))
            .transpose()?,
        power_cut_effect: None,
        plan: Arc::clone(plan),
    };
    if let Some(cut) = report.power_cut.as_ref().filter(|_| report.has_links) {
        let without_mains =
            context.edited(network, |plan| plan.remove_nodes(&Named::ids(&cut.failed).into_iter().collect()))?;
        let draft =
            |effect| (context.on_draft)(ResilienceReport { power_cut_effect: Some(effect), ..report.clone() }.sheet());
        report.power_cut_effect = Some(paired([Arc::clone(network), without_mains], context, WORK, draft)?);
    }
    Ok(report)
}

fn table<'a>(title: &'static str, failures: impl IntoIterator<Item = &'a Failure>) -> Table {
    let row = |failure: &Failure| {
        let cells = [Named::list(&failure.failed), Named::list(&failure.stranded), failure.stranded.len().to_string()];
        ([Named::ids(&failure.failed), Named::ids(&failure.stranded)].concat(), cells)
    };
    Table::new(title, ["If this fails", "These are cut off", "Nodes cut off"], 2, failures.into_iter().map(row))
}

impl ResilienceReport {
    /// What is not known, if anything.
    fn gaps(&self) -> Option<String> {
        let nodes = (!self.unknown.is_empty()).then(|| {
            format!("the links of {} are not known, for want of a position or terrain", Named::list(&self.unknown))
        });
        let paths = (self.unknown_paths > 0)
            .then(|| format!("terrain is missing along {}", count_of(self.unknown_paths, "path")));
        nodes.into_iter().chain(paths).reduce(|nodes, paths| format!("{nodes}, and {paths}"))
    }

    fn headline(&self) -> String {
        let has_gaps = self.gaps().is_some();
        match &self.nodes[..] {
            [worst, others @ ..] => format!(
                "Losing {} would cut off {}; it is {}.",
                Named::list(&worst.failed),
                count_of(worst.stranded.len(), "node"),
                match others.len() {
                    0 => "the only weak point".into(),
                    _ => format!("the worst of {} weak points", self.nodes.len()),
                }
            ),
            [] if has_gaps && self.has_links => "Unknown in part: the links that are known show no weak point.".into(),
            [] if has_gaps => "Unknown: no link is known, so no failure can be judged.".into(),
            [] if self.has_links => "No single node's failure would cut another off.".into(),
            [] => "There is no mesh to split: no two nodes are linked both ways.".into(),
        }
    }

    fn figures(&self) -> Vec<Figure> {
        let weak_points = Figure::of_count("Weak points", self.nodes.len(), "single nodes", Tone::Doubtful)
            .with_help("Nodes whose failure alone leaves another with no two-way path to the mesh.");
        let worst = self.nodes.first().map(|worst| {
            Figure::of_count("Worst failure", worst.stranded.len(), "cut off", Tone::Bad).with_help(format!(
                "Without {}: {}.",
                Named::list(&worst.failed),
                Named::list(&worst.stranded)
            ))
        });
        let last = match &self.power_cut {
            Some(cut) => Figure::of_count("Power cut", cut.stranded.len(), "more cut off", Tone::Bad)
                .with_help(format!("Besides the {} on mains power.", count_of(cut.failed.len(), "node"))),
            None => Figure::of_count("Sole links", self.links.len(), "with no backup", Tone::Doubtful)
                .with_help("Links whose failure alone cuts a node off."),
        };
        [weak_points].into_iter().chain(worst).chain([last]).collect()
    }
}

impl Report for ResilienceReport {
    fn sheet(&self) -> Sheet {
        let cautions = Vec::from_iter(self.gaps().map(|gaps| format!("This goes by the known links alone: {gaps}.")));
        if !self.has_links {
            return Sheet { headline: self.headline(), cautions, ..Sheet::default() };
        }
        let power_cut = self.power_cut.as_ref().map_or_else(
            || "No node is marked \"On mains power\", so no power cut was tried.".into(),
            |cut| {
                format!(
                    "A power cut takes out {} and cuts off {} more. {}",
                    count_of(cut.failed.len(), "node"),
                    cut.stranded.len(),
                    self.power_cut_effect.as_ref().map(CompareReport::sentence).unwrap_or_default()
                )
            },
        );
        let apart = (!self.apart.is_empty())
            .then(|| format!("Apart from the main mesh already: {}.", Named::list(&self.apart)));
        let method =
            "A node is cut off if no chain of two-way links joins it to the largest part of its island.".into();
        let tables = [table("Nodes", &self.nodes), table("Links", &self.links), table("Power cut", &self.power_cut)];
        let group = |failure: &Failure| {
            let name = format!("Cut off without {}", Named::list(&failure.failed));
            (name, Named::ids(&failure.stranded).into_iter().collect())
        };
        Sheet {
            headline: self.headline(),
            figures: self.figures(),
            cautions,
            pins: Pin::on_nodes(&self.plan, self.nodes.iter().flat_map(|failure| &failure.failed)),
            node_groups: self.nodes.iter().take(COLOURED_FAILURES).map(group).collect(),
            notes: [power_cut].into_iter().chain(apart).chain([method]).collect(),
            tables: tables
                .into_iter()
                .chain(
                    self.power_cut_effect
                        .iter()
                        .flat_map(|effect| [effect.overall_table("In a power cut"), effect.node_table()]),
                )
                .collect(),
            node_points: self.power_cut_effect.as_ref().and_then(CompareReport::node_points),
            ..Sheet::default()
        }
    }
}

/// The failures that strand other nodes.
#[derive(Clone, PartialEq)]
pub struct ResilienceStudy;

impl Study for ResilienceStudy {
    const NAME: &'static str = "resilience";
    const SUMMARY: Option<&'static str> = Some("The failures that strand others");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Resilience",
        purpose: "Which failures would cut other nodes off?",
    }];

    type Arguments = PlanArgument;
    type Choices = ();
    type Report = ResilienceReport;

    fn from_arguments(arguments: PlanArgument, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<ResilienceReport> {
        resilience(network, context)
    }
}
