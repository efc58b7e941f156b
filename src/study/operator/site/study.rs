//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::sync::Arc;

use super::arguments::SiteArguments;
use super::{Rules, SiteChoices, SiteReport, Siting};
use crate::choice::{Choice, choice};
use crate::error::Result;
use crate::network::Network;
use crate::study::interface::{CommandInputs, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::terrain::TileSet;

/// Where new repeaters should go.
#[derive(Clone, PartialEq)]
pub struct SiteStudy {
    siting: Siting,
    rules: Rules,
}

choice! {
    /// The four siting questions, in the order of their tabs.
    pub enum SiteTab {
        Spot = ("spot", "My repeater"),
        Connect = ("connect", "Connect"),
        Cover = ("cover", "Cover an area"),
        Best = ("best", "Best next site"),
    }
}

impl Study for SiteStudy {
    const NAME: &'static str = "site";
    const SUMMARY: Option<&'static str> = Some("Where the next repeaters should go");
    const TABS: &'static [Tab] = &[
        Tab {
            workspace: Workspace::Site,
            title: SiteTab::LABELS[SiteTab::Spot as usize],
            purpose: "What a repeater at one spot would reach and add, and whether it helps.",
        },
        Tab {
            workspace: Workspace::Site,
            title: SiteTab::LABELS[SiteTab::Connect as usize],
            purpose: "Joins two nodes or islands with the fewest new sites.",
        },
        Tab {
            workspace: Workspace::Site,
            title: SiteTab::LABELS[SiteTab::Cover as usize],
            purpose: "Finds the few sites that cover most, and all join the mesh.",
        },
        Tab {
            workspace: Workspace::Site,
            title: SiteTab::LABELS[SiteTab::Best as usize],
            purpose: "Maps what one more repeater would add.",
        },
    ];

    type Arguments = SiteArguments;
    type Choices = SiteChoices;
    type Report = SiteReport;

    fn from_arguments(arguments: SiteArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let Invocation { plan, study: (siting, rules), outputs } = arguments.read(inputs)?;
        Ok(Invocation { plan, study: Self { siting, rules }, outputs })
    }

    fn from_choices(choices: &SiteChoices, window: &WindowInputs<'_>) -> Option<Self> {
        let siting = match SiteTab::ALL[window.tab] {
            SiteTab::Spot => Siting::Spot { position: choices.spot?, walk: choices.walk },
            SiteTab::Connect => {
                Siting::Connect { ends: window.selected_two(), needs_two_routes: choices.needs_two_routes }
            }
            SiteTab::Cover => Siting::Cover { target: choices.target.clone()?, wanted: choices.wanted },
            SiteTab::Best => Siting::Best { within: choices.area().cloned(), goal: choices.goal },
        };
        Some(Self { siting, rules: choices.rules.clone() })
    }

    fn terrain_for_links(&self, network: &Network) -> Result<TileSet> {
        self.siting.terrain_needed(network, &self.rules)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<SiteReport> {
        self.siting.answer(network, &self.rules, context)
    }
}
