//! What has changed since the baseline? The paired trials themselves are in [`crate::study::trials::compare`].

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::findings::warnings;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::study::coverage::{LandCovered, ServedArea};
use crate::study::interface::{CommandInputs, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::study::sheet::{Figure, Report, Sheet};
use crate::study::trials::compare::{CompareReport, baseline_network, compare};
use crate::study::wording::figures::compact;
use crate::terrain::TileSet;
use crate::units::Units;

/// The paired difference between a baseline and the plan.
#[derive(Clone, PartialEq)]
pub struct CompareStudy {
    baseline: Arc<Plan>,
}

/// What is typed after `compare`.
#[derive(Args, Serialize)]
pub struct CompareArguments {
    #[serde(skip)]
    baseline: PathBuf,
    /// Without it, the first plan is compared with the baseline that was pinned in the window
    #[serde(skip)]
    proposal: Option<PathBuf>,
    /// Take the baseline from this variant of the first plan, which is then the proposal unless a second is given
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
}

/// A comparison, with the land covered and the doubts about its baseline.
#[derive(Serialize)]
pub struct CompareAnswer {
    #[serde(flatten)]
    report: CompareReport,
    land_covered: Option<LandCovered>,
    #[serde(skip)]
    units: Units,
    #[serde(skip)]
    baseline_warnings: Vec<String>,
}

impl CompareAnswer {
    /// The change in delivery with its interval, for where the tables are not shown.
    pub(crate) fn sentence(&self) -> String {
        self.report.sentence()
    }
}

impl Report for CompareAnswer {
    fn sheet(&self) -> Sheet {
        let mut sheet = self.report.sheet();
        if let Some(land) = self.land_covered {
            let [before, after] = [land.before_km2, land.after_km2].map(|km2| self.units.area(km2));
            let change =
                if before == after { format!("stays at {before}") } else { format!("goes from {before} to {after}") };
            let caveat = if land.has_gaps { ", as far as the terrain is known" } else { "" };
            let sentence = format!("The land where a handheld hears a repeater {change}{caveat}.");
            if before != after {
                let [was, is] =
                    [land.before_km2, land.after_km2].map(|km2| compact(self.units.square_km_or_miles(km2)));
                let detail = format!("{}, was {was}", self.units.pick("km²", "mi²"));
                sheet.figures.truncate(2);
                sheet.figures.push(Figure::new("Land covered", is, detail).with_help(&sentence));
            }
            sheet.notes.insert(0, sentence);
        }
        sheet
    }

    fn warnings(&self) -> Vec<String> {
        self.baseline_warnings.clone()
    }
}

impl Study for CompareStudy {
    const NAME: &'static str = "compare";
    const SUMMARY: Option<&'static str> = Some("The paired difference between two plans");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Compare",
        purpose: "What have my edits changed since the baseline?",
    }];

    type Arguments = CompareArguments;
    type Choices = ();
    type Report = CompareAnswer;

    fn from_arguments(arguments: CompareArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let first = Plan::load(&arguments.baseline)?;
        let baseline = match &arguments.variant {
            Some(name) => Plan::clone(first.variant(name).map_err(|cause| Error::in_file(&arguments.baseline, cause))?),
            None if arguments.proposal.is_some() => first.clone(),
            None => first.work.baseline.as_deref().cloned().ok_or_else(|| {
                Error::in_file(&arguments.baseline, "it has no pinned baseline; give a second plan, or --variant")
            })?,
        };
        let plan = match &arguments.proposal {
            Some(path) => Plan::load(path)?,
            None => first,
        };
        let [baseline, plan] = inputs.adopt_pair(baseline, plan)?;
        Ok(Invocation::new(plan, Self { baseline }))
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { baseline: Arc::clone(window.baseline?) })
    }

    fn for_html_report(_: &Plan, baseline: Option<&Plan>) -> Option<Self> {
        Some(Self { baseline: Arc::new(baseline?.clone()) })
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        let mut tiles = ServedArea::terrain_needed(&self.baseline);
        tiles.add(&ServedArea::terrain_needed(plan));
        Ok(tiles)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<CompareAnswer> {
        let before = baseline_network(&self.baseline, network, context)?;
        let baseline_warnings = warnings(&before);
        let report = compare([Arc::clone(&before), Arc::clone(network)], context)?;
        (context.on_draft)(report.sheet());
        let land_covered = ServedArea::land_covered([&before, network], context.progress)?;
        Ok(CompareAnswer { report, land_covered, units: context.units, baseline_warnings })
    }
}
