//! The questions of the Improve workspace: what is chosen, what that asks, and what came back.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::state::State;
use crate::choice::choice;
use crate::error::Result;
use crate::network::Network;
use crate::plan::{NodeId, Plan};
use crate::radio::Modem;
use crate::study::regions::Regions;
use crate::study::sheet::{Report, Sheet};
use crate::study::{self, Inquiry, tune};

choice! {
    pub enum Topic {
        Tune = ("tune", "Tune settings"),
        Compare = ("compare", "Compare"),
        Worth = ("worth", "Help or harm"),
        Capacity = ("capacity", "Capacity"),
        Resilience = ("resilience", "Resilience"),
        Airtime = ("airtime", "Airtime"),
        Regions = ("regions", "Regions"),
        Preset = ("preset", "Preset change"),
    }
}

#[derive(Clone, PartialEq)]
pub enum Question {
    Tune(tune::Options),
    Compare(Arc<Plan>),
    Worth(Vec<NodeId>),
    Capacity,
    Resilience,
    Airtime,
    Regions(Regions),
    Preset(Modem),
}

/// The last thing asked on a topic.
pub struct Asked {
    pub question: Question,
    pub network: Arc<Network>,
    /// Until the first draft comes, the answer to the question before, if there was one.
    pub answer: Option<Result<Arc<Sheet>, String>>,
    pub is_answered: bool,
    pub is_final: bool,
}

pub struct Improve {
    pub is_open: bool,
    pub topic: Topic,
    pub tuning: tune::Options,
    pub is_selection_only: bool,
    pub region_name: String,
    pub region_count: Option<usize>,
    pub preset: Option<Modem>,
    pub asked: BTreeMap<Topic, Asked>,
}

impl Default for Improve {
    fn default() -> Self {
        Self {
            is_open: false,
            topic: Topic::Tune,
            tuning: tune::Options::default(),
            is_selection_only: false,
            region_name: String::new(),
            region_count: None,
            preset: None,
            asked: BTreeMap::new(),
        }
    }
}

impl Question {
    pub fn answer(&self, network: &Arc<Network>, inquiry: &Inquiry<'_>) -> Result<Sheet> {
        Ok(match self {
            Self::Tune(options) => tune::tune(network, options, inquiry)?.sheet(),
            Self::Compare(baseline) => {
                let mut baseline = Plan::clone(baseline);
                baseline.number_like(&network.plan);
                let baseline = Network::update(Some(network), Arc::new(baseline), &network.terrain, inquiry.progress)?;
                study::compare::compare([Arc::new(baseline), Arc::clone(network)], inquiry)?.sheet()
            }
            Self::Worth(only) => study::worth::worth(network, only, inquiry)?.sheet(),
            Self::Capacity => study::stress::stress(network, inquiry)?.sheet(),
            Self::Resilience => study::resilience::resilience(network, inquiry)?.sheet(),
            Self::Airtime => study::airtime::airtime(network, inquiry)?.sheet(),
            Self::Regions(which) => study::regions::regions(network, *which, inquiry)?.sheet(),
            Self::Preset(modem) => study::preset::preset(network, *modem, inquiry)?.sheet(),
        })
    }
}

impl State {
    /// The topic whose answer is on show. Outside the workspace, a pinned baseline is still compared with.
    pub fn topic(&self) -> Option<Topic> {
        if self.improve.is_open { Some(self.improve.topic) } else { self.baseline.as_ref().map(|_| Topic::Compare) }
    }

    /// `None` while something that it needs has not been chosen.
    pub fn question(&self, topic: Topic) -> Option<Question> {
        let improve = &self.improve;
        let only = || match improve.is_selection_only {
            true => (!self.selection.is_empty()).then(|| self.selection.iter().copied().collect()),
            false => Some(Vec::new()),
        };
        let has_regions = || {
            self.answers
                .links
                .iter()
                .flat_map(|links| &links.network.nodes)
                .any(|node| !node.settings.member_of.is_empty())
        };
        Some(match topic {
            Topic::Tune => Question::Tune(tune::Options { only: only()?, ..improve.tuning.clone() }),
            Topic::Compare => Question::Compare(self.baseline.clone()?),
            Topic::Worth => Question::Worth(only()?),
            Topic::Capacity => Question::Capacity,
            Topic::Resilience => Question::Resilience,
            Topic::Airtime => Question::Airtime,
            Topic::Regions if has_regions() => Question::Regions(Regions::OfThePlan),
            Topic::Regions => Question::Regions(Regions::Proposed(improve.region_count)),
            Topic::Preset => Question::Preset(improve.preset?),
        })
    }

    /// The sheet on show, and whether it answers the question as it stands.
    pub fn sheet(&self) -> Option<(Arc<Sheet>, bool)> {
        let asked = self.improve.asked.get(&self.topic()?)?;
        Some((asked.answer.clone()?.ok()?, asked.is_answered && self.is_current(&asked.network)))
    }
}
