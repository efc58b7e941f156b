//! What a study is, and how the command line, the window and the HTML report take one.
//!
//! A study is a type that holds the parameters of one question and implements [`Study`]. Its parameters come from one
//! of three places:
//!
//! - the command line types [`Study::Arguments`], and [`Study::from_arguments`] turns them into parameters;
//! - the window keeps [`Study::Choices`], lets the user edit them with [`Study::form`], and
//!   [`Study::from_choices`] joins them with what is selected;
//! - the HTML report asks [`Study::for_html_report`].
//!
//! All three then fetch [`Study::terrain`] and call [`Study::run`]. They know no study by its type: they hold a
//! [`StudyEntry`] from the registry, its [`StudyChoices`], a [`StudyRequest`] and the [`AnyReport`] that comes back.
//! A hand-made panel gets the typed values back with `get`.

mod arguments;
mod context;
mod entry;
pub(crate) mod manifest;
mod request;
pub mod values;
mod window;

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::arguments::{CommandInputs, Invocation};
pub(crate) use self::arguments::{Outputs, PlanArgument};
pub use self::context::StudyContext;
pub use self::entry::StudyEntry;
pub(crate) use self::entry::{StudyChoices, Topic};
pub(crate) use self::request::{AnyReport, StudyRequest};
pub(crate) use self::window::Packets;
pub use self::window::{Form, Tab, WindowInputs, Workspace};
use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::study::sheet::Report;
use crate::terrain::TileSet;

/// The parameters of one question about a network, and how it is answered.
pub trait Study: Clone + PartialEq + Send + Sync + 'static {
    /// Its subcommand, and its name in the manual.
    const NAME: &'static str;
    /// Its line in `ridgehop --help`. A study without one has no subcommand.
    const SUMMARY: Option<&'static str>;
    /// Where the window offers it. Most studies have one tab.
    const TABS: &'static [Tab];
    /// Whether the window runs it again after every edit. If not, the user starts it, and it keeps its snapshot.
    const IS_LIVE: bool = true;
    /// Whether its report lists the plan's findings, so that the command line need not warn of them.
    const LISTS_FINDINGS: bool = false;

    /// What is typed after its name. Whatever it serialises goes into the manifest, so paths are skipped.
    type Arguments: clap::Args + Serialize;
    /// What the window keeps for it between frames, and saves with the plan; `()` if it has no options. Those that
    /// come from a file are held to the ranges of [`Study::form`]. Any others must be checked as they are read or used.
    type Choices: Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static;
    /// Its answer, which is also the `result` of its JSON document.
    type Report: Report + Send + Sync + 'static;

    /// Opens the plan and any other file that the arguments name.
    fn from_arguments(arguments: Self::Arguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>>;

    /// `None` while something that it needs has not been chosen.
    fn from_choices(choices: &Self::Choices, window: &WindowInputs<'_>) -> Option<Self>;

    /// Lays out its options in the window.
    fn form(_choices: &mut Self::Choices, _window: &WindowInputs<'_>, _form: &mut dyn Form) {}

    /// Whether the window offers it for this plan.
    fn applies_to(_plan: &Plan) -> bool {
        true
    }

    /// Its parameters, if the HTML report is to have a section with its answer.
    fn for_html_report(_plan: &Plan, _baseline: Option<&Plan>) -> Option<Self> {
        None
    }

    /// The links that its network must have.
    fn links_needed(&self) -> LinksNeeded {
        LinksNeeded::Usual
    }

    /// The ground that it needs besides that under the plan's links.
    fn terrain(&self, _plan: &Plan) -> Result<TileSet> {
        Ok(TileSet::default())
    }

    /// Further ground, which can be told only once the links are known.
    fn terrain_for_links(&self, _network: &Network) -> Result<TileSet> {
        Ok(TileSet::default())
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<Self::Report>;
}

/// Which of a plan's signals are worked out before a study runs on the command line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinksNeeded {
    /// The study reads only the nodes and the terrain.
    None,
    /// Those strong enough to matter in a trial.
    Usual,
    /// Every pair in range, however faint.
    EveryPair,
}
