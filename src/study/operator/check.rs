//! What does the plan really say, once defaults and profiles are applied?

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::findings::{Finding, IdClash, clash_table, findings, id_clashes};
use crate::choice::Choice;
use crate::error::Result;
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::{Key, NodeId, NodeKey, NodeSettings, Origin, Plan};
use crate::propagation::Surroundings;
use crate::study::interface::{CommandInputs, Invocation, LinksNeeded, Study, StudyContext, Tab, WindowInputs};
use crate::study::sheet::{Report, Sheet, Table};
use crate::study::wording::figures::{hundredths, or_dash};
use crate::text::count_of;
use crate::units::Dbm;

/// The answer of `check`: each node's effective settings, and the findings about the plan.
#[derive(Serialize)]
pub struct CheckReport {
    pub nodes: Vec<CheckedNode>,
    pub findings: Vec<Finding>,
    pub id_clashes: Vec<IdClash>,
}

/// One node, with its defaults and its profile applied.
#[derive(Serialize)]
pub struct CheckedNode {
    pub id: NodeId,
    pub name: String,
    pub role: Role,
    pub lat: Option<f64>,
    pub lon: Option<f64>,
    pub ground_m: Option<f64>,
    pub planned: bool,
    /// With the duty limit and the noise floor worked out.
    #[serde(flatten)]
    pub settings: NodeSettings,
    pub eirp_dbm: f64,
    pub surroundings: Surroundings,
    /// The settings that someone entered, and where. All others are assumed.
    pub entered: BTreeMap<&'static str, Origin>,
    pub hears: usize,
    pub heard_by: usize,
}

pub fn check(network: &Network) -> CheckReport {
    let degrees = network.degrees();
    let nodes = network.nodes.iter().zip(degrees).map(|(resolved, degree)| {
        let node = &resolved.node;
        let settings = &resolved.settings;
        let origins = NodeKey::ALL.iter().map(|&key| (key.spec().key, network.plan.origin_of(node, key)));
        CheckedNode {
            id: node.id,
            name: node.name.clone(),
            role: node.role,
            lat: node.position.map(|position| position.lat),
            lon: node.position.map(|position| position.lon),
            ground_m: resolved.ground.map(|ground| hundredths(ground.0)),
            planned: node.planned,
            settings: NodeSettings {
                duty_percent: Some(settings.duty_limit_percent()),
                noise_floor_dbm: Some(Dbm(hundredths(settings.noise().0))),
                ..settings.clone()
            },
            eirp_dbm: hundredths(resolved.settings.eirp().0),
            surroundings: resolved.station.surroundings,
            entered: origins.filter(|(_, origin)| *origin != Origin::Assumed).collect(),
            hears: degree.hears,
            heard_by: degree.heard_by,
        }
    });
    CheckReport { nodes: nodes.collect(), findings: findings(network), id_clashes: id_clashes(network) }
}

impl Report for CheckReport {
    fn sheet(&self) -> Sheet {
        let headers = [
            "Name",
            "Role",
            "Latitude",
            "Longitude",
            "Ground m",
            "Antenna m",
            "EIRP dBm",
            "Surroundings",
            "SF",
            "Duty %",
            "Hears",
            "Heard by",
        ];
        let rows = self.nodes.iter().map(|node| {
            let cells = [
                node.name.clone(),
                node.role.label().into(),
                or_dash(node.lat.map(|lat| format!("{lat:.5}"))),
                or_dash(node.lon.map(|lon| format!("{lon:.5}"))),
                or_dash(node.ground_m.map(f64::round)),
                format!("{:.1}", node.settings.height_m.0),
                format!("{:.1}", node.eirp_dbm),
                node.surroundings.to_string(),
                node.settings.sf.to_string(),
                or_dash(node.settings.duty_percent),
                node.hears.to_string(),
                node.heard_by.to_string(),
            ];
            (vec![node.id], cells)
        });
        Sheet {
            headline: count_of(self.findings.len(), "finding"),
            notes: self
                .findings
                .iter()
                .map(|finding| format!("- {} {}", finding.with_names(), finding.fix_with_key()))
                .collect(),
            ends_with_sentences: true,
            tables: vec![Table::new("", headers, 2, rows), clash_table(&self.id_clashes)],
            ..Sheet::default()
        }
    }
}

/// The answer of `check`, with or without `--effective`.
#[derive(Serialize)]
#[serde(untagged)]
pub enum CheckAnswer {
    Checked(CheckReport),
    /// The plan with nothing left to inherit.
    Effective(Box<Plan>),
}

impl Report for CheckAnswer {
    fn sheet(&self) -> Sheet {
        match self {
            Self::Checked(report) => report.sheet(),
            Self::Effective(plan) => Sheet { headline: plan.to_ron(), ..Sheet::default() },
        }
    }
}

/// Each node's effective settings, and what is wrong with the plan.
#[derive(Clone, PartialEq)]
pub struct CheckStudy {
    is_effective_plan: bool,
}

/// What is typed after `check`.
#[derive(Args, Serialize)]
pub struct CheckArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Print the plan with every default and profile resolved, and nothing else
    #[arg(long)]
    effective: bool,
}

impl Study for CheckStudy {
    const NAME: &'static str = "check";
    const SUMMARY: Option<&'static str> = Some("Show each node's effective settings, and what is wrong with the plan");
    const TABS: &'static [Tab] = &[];
    const LISTS_FINDINGS: bool = true;

    type Arguments = CheckArguments;
    type Choices = ();
    type Report = CheckAnswer;

    fn from_arguments(arguments: CheckArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self { is_effective_plan: arguments.effective }))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        None
    }

    fn links_needed(&self) -> LinksNeeded {
        if self.is_effective_plan { LinksNeeded::None } else { LinksNeeded::Usual }
    }

    fn run(&self, network: &Arc<Network>, _: &StudyContext<'_>) -> Result<CheckAnswer> {
        Ok(if self.is_effective_plan {
            CheckAnswer::Effective(network.plan.effective().into())
        } else {
            CheckAnswer::Checked(check(network))
        })
    }
}
