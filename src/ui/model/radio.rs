//! The pages that talk to a radio: what is chosen there, what came back, and what waits for a yes.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::choice::{Choice, choice};
use crate::device::{Address, Message, Port, Secret};
use crate::error::Result;
use crate::measure::DEFAULT_BUDGET_S;
use crate::measure::apply::{ChangeSet, Journal};
use crate::measure::listen::{DEFAULT_DAYS, Monitor};
use crate::measure::survey::{DEFAULT_COUNT, SurveyPreview, SurveyRequest};
use crate::network::Network;
use crate::plan::Plan;
use crate::study::interface::{Tab, Workspace};
use crate::study::sheet::Sheet;

choice! {
    /// A page of the Measure workspace that works on the real mesh.
    pub enum RadioPage {
        Connect = ("connect", "Your radio"),
        Survey = ("survey", "Survey"),
        Listen = ("listen", "Listen"),
        Sample = ("sample", "Drive test"),
        Apply = ("apply", "Change repeaters"),
        History = ("history", "Before and after"),
    }
}

const fn tab(page: RadioPage, purpose: &'static str) -> Tab {
    Tab { workspace: Workspace::Measure, title: RadioPage::LABELS[page as usize], purpose }
}

static TABS: [Tab; 6] = [
    tab(RadioPage::Connect, "A companion, or a repeater on USB. Connecting transmits nothing."),
    tab(RadioPage::Survey, "Ask repeaters what they hear and how they are set."),
    tab(RadioPage::Listen, "Floods as they pass, the real load, and repeaters gone quiet."),
    tab(RadioPage::Sample, "Who can be heard from where you stand?"),
    tab(RadioPage::Apply, "Send the plan's changes to the real repeaters, with a way back."),
    tab(RadioPage::History, "What a change really did, from what you have listened to."),
];

impl RadioPage {
    pub fn tab(self) -> &'static Tab {
        &TABS[self.index()]
    }
}

/// What is typed and ticked on the pages. None of it is saved.
#[derive(Clone, Debug, PartialEq)]
pub struct RadioChoices {
    pub count: f64,
    pub budget_s: f64,
    pub reads_settings: bool,
    pub is_afresh: bool,
    pub is_selection_only: bool,
    /// It is forgotten once it has been handed to a job.
    pub repeater_password: Secret,
    pub uses_broker: bool,
    pub broker: String,
    pub topic: String,
    pub broker_password: Secret,
    /// Empty for the time of the last apply.
    pub changed: String,
    pub days: f64,
    /// A part of the name of a radio or a broker in the history. Empty for the one with the most hours.
    pub source: String,
}

impl Default for RadioChoices {
    fn default() -> Self {
        Self {
            count: DEFAULT_COUNT as f64,
            budget_s: DEFAULT_BUDGET_S,
            reads_settings: false,
            is_afresh: false,
            is_selection_only: false,
            repeater_password: Secret::default(),
            uses_broker: false,
            broker: String::new(),
            topic: String::new(),
            broker_password: Secret::default(),
            changed: String::new(),
            days: DEFAULT_DAYS.into(),
            source: String::new(),
        }
    }
}

/// What the answer on show has described, and a button would now do.
pub enum Offer {
    Survey(Box<SurveyRequest>, Box<SurveyPreview>, Arc<Network>),
    /// With the network of the mesh as it is. They are read first, and then sent.
    Changes(ChangeSet, Arc<Network>),
    Undo(Journal),
}

/// An offer holds for one radio and one state of the plan.
pub struct Offered {
    pub offer: Offer,
    pub address: Address,
    pub plan: Arc<Plan>,
}

/// All that the radio's pages show.
#[derive(Default)]
pub struct RadioState {
    pub choices: RadioChoices,
    /// `None` until they have been looked for.
    pub ports: Option<Vec<Port>>,
    pub answers: BTreeMap<RadioPage, Result<Arc<Sheet>>>,
    pub offered: Option<Offered>,
    /// The page whose job has the radio, and what that is doing.
    pub running: Option<(RadioPage, String)>,
    /// What the last listening heard, until it is put into the plan.
    pub heard: Option<Arc<Monitor>>,
    /// Taken off the radio, and held only here until the user dismisses them.
    pub messages: Vec<Message>,
}

impl RadioState {
    /// The offer, unless the plan has changed since.
    pub fn offer(&self, plan: &Arc<Plan>) -> Option<&Offer> {
        self.offered.as_ref().filter(|offered| Arc::ptr_eq(&offered.plan, plan)).map(|offered| &offered.offer)
    }

    /// The owner's messages and the choices stay.
    pub fn forget_plan(&mut self) {
        self.answers.retain(|page, _| *page == RadioPage::Connect);
        self.offered = None;
        self.heard = None;
    }
}
