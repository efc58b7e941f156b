//! A whole study in one file, to copy from. It has a parameter, a tab, a section in the HTML report and a proposal.
//!
//! In `src/study/operator/`, with `crate` for `ridgehop` and a line in the registry, it would be part of the program.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use ridgehop::error::Result;
use ridgehop::network::Network;
use ridgehop::plan::{NodeKey, Plan, Value};
use ridgehop::study::interface::values::within;
use ridgehop::study::interface::{
    CommandInputs, Form, Invocation, LinksNeeded, Study, StudyContext, Tab, WindowInputs, Workspace,
};
use ridgehop::study::proposal::{Edit, Proposal};
use ridgehop::study::sheet::{Report, Sheet, Table, command_table};
use ridgehop::study::wording::Named;
use ridgehop::text::count_of;
use serde::{Deserialize, Serialize};

const DEFAULT_MIN_DELAY: f64 = 0.5;
const DELAYS: [f64; 2] = [0.0, 2.0];

/// The repeaters whose flood delay is too short. It is also its own options in the window.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct DelaysStudy {
    min_delay: f64,
}

impl Default for DelaysStudy {
    fn default() -> Self {
        Self { min_delay: DEFAULT_MIN_DELAY }
    }
}

/// What is typed after `delays`. What it serialises goes into the manifest, so paths are skipped.
#[derive(Args, Serialize)]
struct DelaysArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// List the repeaters whose flood delay is under this
    #[arg(long, value_name = "DELAY", default_value_t = DEFAULT_MIN_DELAY, value_parser = within(DELAYS))]
    under: f64,
    /// Write the plan with their delays raised to that
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    output: Option<PathBuf>,
}

/// Its fields are the keys of the JSON result.
#[derive(Serialize)]
struct DelaysReport {
    repeaters: Vec<Named>,
    /// `None` if there is nothing to change.
    #[serde(skip)]
    proposal: Option<Proposal>,
}

impl Report for DelaysReport {
    fn sheet(&self) -> Sheet {
        let rows = self.repeaters.iter().map(|repeater| (vec![repeater.id], [repeater.name.clone()]));
        let scripts = self.proposal.as_ref().map_or(&[][..], Proposal::commands);
        let (commands, warnings) = command_table(scripts);
        Sheet {
            headline: format!("The flood delay is too short at {}.", count_of(self.repeaters.len(), "repeater")),
            notes: warnings,
            tables: vec![Table::new("Repeaters", ["Name"], 1, rows), commands],
            proposal: self.proposal.clone(),
            ..Sheet::default()
        }
    }
}

impl Study for DelaysStudy {
    const NAME: &'static str = "delays";
    const SUMMARY: Option<&'static str> = Some("The repeaters whose flood delay is too short");
    const TABS: &'static [Tab] =
        &[Tab { workspace: Workspace::Improve, title: "Delays", purpose: "Finds repeaters that relay too soon." }];

    type Arguments = DelaysArguments;
    type Choices = Self;
    type Report = DelaysReport;

    fn from_arguments(arguments: DelaysArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self { min_delay: arguments.under }).writing_plan(arguments.output))
    }

    fn from_choices(choices: &Self, _: &WindowInputs<'_>) -> Option<Self> {
        Some(choices.clone())
    }

    fn form(choices: &mut Self, _: &WindowInputs<'_>, form: &mut dyn Form) {
        form.number(
            "Delay under",
            "Lists the repeaters with a shorter flood delay.",
            &mut choices.min_delay,
            DELAYS,
            "",
        );
    }

    fn for_html_report(_: &Plan, _: Option<&Plan>) -> Option<Self> {
        Some(Self::default())
    }

    fn links_needed(&self) -> LinksNeeded {
        LinksNeeded::None
    }

    fn run(&self, network: &Arc<Network>, _: &StudyContext<'_>) -> Result<DelaysReport> {
        let is_too_short = |&index: &usize| {
            let settings = &network.nodes[index].settings;
            settings.repeat && settings.tx_delay < self.min_delay
        };
        let repeaters = Named::all(&network.plan, (0..network.nodes.len()).filter(is_too_short));
        let mut proposal = None;
        if !repeaters.is_empty() {
            let changes =
                repeaters.iter().map(|repeater| (repeater.id, NodeKey::TxDelay, Value::Number(self.min_delay)));
            proposal = Some(Proposal::new(network, Edit::Settings(changes.collect()))?);
        }
        Ok(DelaysReport { repeaters, proposal })
    }
}

mod tests {
    use ridgehop::progress::Progress;
    use ridgehop::study::interface::StudyEntry;
    use ridgehop::terrain::Terrain;

    use super::*;
    use crate::support::{Mesh, context, network};

    static ENTRY: StudyEntry = StudyEntry::of::<DelaysStudy>();

    #[test]
    fn its_entry_gives_a_command_and_a_tab() {
        let typed = (ENTRY.command)().unwrap().try_get_matches_from(["delays", "plan.ron", "--under", "1"]).unwrap();
        assert_eq!((ENTRY.options)(&typed).unwrap(), serde_json::json!({ "under": 1.0 }));
        assert_eq!(Vec::from_iter(ENTRY.topics().map(|topic| topic.page().title)), ["Delays"]);
    }

    #[test]
    fn it_runs_through_its_entry_and_its_proposal_applies() {
        let mut plan = Mesh::new().chain("A R1 R2 B").node("R2", "tx_delay=0.1").plan;
        let request = (ENTRY.for_html_report)(&plan, None).unwrap();
        let report = request.run(&network(&plan, &Terrain::default()), &context(1, &Progress::default())).unwrap();
        let json: serde_json::Value = serde_json::from_str(report.json().unwrap().get()).unwrap();
        assert_eq!(json["repeaters"][0]["name"], "R2");
        let sheet = report.sheet();
        assert_eq!(sheet.headline, "The flood delay is too short at 1 repeater.");
        assert_eq!(sheet.tables[1].rows[0].cells[2], "set txdelay 0.5");
        sheet.proposal.unwrap().apply(&mut plan, &Terrain::default()).unwrap();
        assert_eq!(plan.settings_of(plan.find("R2").unwrap()).tx_delay, 0.5);
    }
}
