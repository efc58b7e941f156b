//! The questions of the workspaces: what is chosen, what that asks, and what came back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::state::State;
use super::transfers::TransfersView;
use crate::choice::{Choice, choice};
use crate::error::Result;
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::{NodeId, NodeKey, Plan, Protocol, Value};
use crate::radio::Modem;
use crate::study;
use crate::study::coverage::ServedGround;
use crate::study::interface::StudyContext;
use crate::study::operator::regions::Regions;
use crate::study::operator::replay::Topology;
use crate::study::operator::tune;
use crate::study::research::fidelity::{candidates, fidelity};
use crate::study::research::sweep::Sweep;
use crate::study::sheet::{Report, Sheet};
use crate::terrain::TileSet;
use crate::units::Units;

choice! {
    pub enum Workspace {
        Plan = ("plan", "Plan"),
        Site = ("site", "Site"),
        Diagnose = ("diagnose", "Diagnose"),
        Improve = ("improve", "Improve"),
        Verify = ("verify", "Verify"),
    }
}

choice! {
    pub enum Topic {
        Why = ("why", "Why is it lost?"),
        Trial = ("trial", "Play a trial"),
        Tune = ("tune", "Tune settings"),
        Compare = ("compare", "Compare"),
        Worth = ("worth", "Help or harm"),
        Capacity = ("capacity", "Capacity"),
        Resilience = ("resilience", "Resilience"),
        Airtime = ("airtime", "Airtime"),
        Regions = ("regions", "Regions"),
        Preset = ("preset", "Preset change"),
        Spot = ("spot", "My repeater"),
        Connect = ("connect", "Connect"),
        Cover = ("cover", "Cover an area"),
        Best = ("best", "Best next site"),
        Energy = ("energy", "Batteries"),
        Solar = ("solar", "Solar year"),
        Protocols = ("protocols", "Protocols"),
        Packets = ("packets", "Packets"),
        Routes = ("routes", "Routes"),
        Touch = ("touch", "In touch?"),
        Calibrate = ("calibrate", "Calibrate"),
        Replay = ("replay", "Replay a packet"),
        Transfers = ("transfers", "Transfers"),
        Fidelity = ("fidelity", "Fidelity"),
    }
}

impl Topic {
    /// Whether its workspace offers it for this plan.
    pub fn applies_to(self, plan: &Plan) -> bool {
        let is_meshcore = plan.trial.protocol == Protocol::MeshCore;
        match self {
            Self::Packets | Self::Routes => !is_meshcore,
            Self::Touch => plan.has_motion(),
            _ => true,
        }
    }

    pub fn workspace(self) -> Workspace {
        match self {
            Self::Why | Self::Trial | Self::Airtime | Self::Packets | Self::Routes | Self::Touch => Workspace::Diagnose,
            Self::Spot | Self::Connect | Self::Cover | Self::Best | Self::Energy | Self::Solar => Workspace::Site,
            Self::Transfers => Workspace::Diagnose,
            Self::Calibrate | Self::Replay | Self::Fidelity => Workspace::Verify,
            _ => Workspace::Improve,
        }
    }
}

impl Workspace {
    pub fn topics(self) -> impl Iterator<Item = Topic> {
        Topic::ALL.iter().copied().filter(move |topic| topic.workspace() == self)
    }
}

impl Questions {
    pub fn workspace(&self) -> Workspace {
        if self.is_open { self.topic.workspace() } else { Workspace::Plan }
    }

    /// At the topic that was open there last.
    pub fn open(&mut self, workspace: Workspace) {
        self.last_topics.insert(self.topic.workspace(), self.topic);
        let topic = self.last_topics.get(&workspace).copied().or_else(|| workspace.topics().next());
        self.is_open = topic.is_some();
        self.topic = topic.unwrap_or(self.topic);
    }
}

#[derive(Clone, PartialEq)]
pub enum Question {
    Tune(tune::Options),
    /// With the changes that an earlier tuning found.
    Recheck(tune::Options, Vec<(NodeId, NodeKey, Value)>),
    Compare(Arc<Plan>),
    Worth(Vec<NodeId>),
    Capacity,
    Resilience,
    Airtime,
    Regions(Regions),
    Preset(Modem),
    Protocols,
    Packets,
    /// The node, the trial and the time.
    Routes(NodeId, u64, f64),
    Touch(Option<NodeId>),
    Why([NodeId; 2]),
    Site(study::operator::site::Siting, study::operator::site::Rules),
    Energy,
    Solar(Vec<NodeId>, f64),
    Calibrate(Sightings),
    Replay(Sightings, String, Topology),
    Transfers,
    Fidelity(Vec<Sweep>),
}

/// Equal only to itself, which is quick to tell.
#[derive(Clone)]
pub struct Sightings(Arc<Survey>);

impl PartialEq for Sightings {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The last thing asked on a topic.
pub struct Asked {
    pub question: Question,
    pub units: Units,
    pub network: Arc<Network>,
    /// Until the first draft comes, the answer to the question before, if there was one.
    pub answer: Option<Result<Arc<Sheet>, String>>,
    pub is_answered: bool,
    pub is_final: bool,
}

pub struct Questions {
    /// False in the Plan workspace.
    pub is_open: bool,
    pub topic: Topic,
    pub tuning: tune::Options,
    pub is_selection_only: bool,
    pub region_name: String,
    pub region_count: Option<usize>,
    pub preset: Option<Modem>,
    /// The sender and the addressee, as far as they are picked, and the selection that they were last taken from.
    pub pair: Vec<NodeId>,
    pub paired_selection: BTreeSet<NodeId>,
    pub packet_hash: String,
    pub topology: Topology,
    pub site: super::site::SiteChoices,
    pub transfers: TransfersView,
    /// The candidates for fidelity; the usual ones if there are none.
    pub sweeps: Vec<Sweep>,
    /// The time cursor, until a trial has been played.
    pub cursor_s: Option<f64>,
    pub asked: BTreeMap<Topic, Asked>,
    last_topics: BTreeMap<Workspace, Topic>,
}

impl Default for Questions {
    fn default() -> Self {
        Self {
            is_open: false,
            topic: Topic::Tune,
            tuning: tune::Options::default(),
            is_selection_only: false,
            region_name: String::new(),
            region_count: None,
            preset: None,
            pair: Vec::new(),
            paired_selection: BTreeSet::new(),
            packet_hash: String::new(),
            topology: Topology::Both,
            site: Default::default(),
            transfers: TransfersView::default(),
            sweeps: Vec::new(),
            cursor_s: None,
            asked: BTreeMap::new(),
            last_topics: BTreeMap::new(),
        }
    }
}

impl Question {
    /// The ground that it needs besides the plan's own.
    pub fn needs(&self, network: &Network) -> Option<TileSet> {
        match self {
            Self::Site(siting, rules) => siting.needs(network, rules).ok(),
            Self::Solar(only, _) => Some(study::operator::solar::needs(&network.plan, only)),
            Self::Tune(options) | Self::Recheck(options, _) if !options.guards_coverage() => None,
            Self::Tune(_) | Self::Recheck(..) | Self::Worth(_) => Some(ServedGround::needs(&network.plan)),
            _ => None,
        }
    }

    pub fn answer(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<Sheet> {
        Ok(match self {
            Self::Tune(options) => tune::tune(network, options, context)?.sheet(),
            Self::Recheck(options, changes) => tune::recheck(network, options, changes, context)?.sheet(),
            Self::Compare(baseline) => study::trials::compare::against(baseline, network, context)?.sheet(),
            Self::Worth(only) => study::operator::worth::worth(network, only, context)?.sheet(),
            Self::Capacity => study::operator::stress::stress(network, context)?.sheet(),
            Self::Resilience => study::operator::resilience::resilience(network, context)?.sheet(),
            Self::Airtime => study::operator::usage::airtime(network, context)?.sheet(),
            Self::Regions(which) => study::operator::regions::regions(network, *which, context)?.sheet(),
            Self::Why(ends) => study::operator::why::pair(network, *ends, context)?.sheet(),
            Self::Site(siting, rules) => siting.answer(network, rules, context)?.sheet(),
            Self::Energy => study::operator::energy::energy(network, context)?.sheet(),
            Self::Solar(only, dark_days) => study::operator::solar::solar(network, only, *dark_days, context)?.sheet(),
            Self::Calibrate(packets) => study::operator::calibrate::calibrate(network, &packets.0, context)?.sheet(),
            Self::Replay(packets, hash, topology) => {
                study::operator::replay::replay(network, &packets.0, hash, *topology, context)?.sheet()
            }
            Self::Transfers => study::trials::transfers::transfers(network, context)?.sheet(),
            Self::Fidelity(sweeps) => fidelity(network, &candidates(sweeps)?, None, context)?.sheet(),
            Self::Protocols => study::research::routing::protocols(network, &[], context)?.sheet(),
            Self::Packets => study::research::routing::counts(network, context)?.sheet(),
            Self::Routes(node, trial, at_s) => {
                study::research::routing::tables(network, *node, *trial, *at_s, context)?.sheet()
            }
            Self::Touch(node) => study::research::touch::touch(
                network,
                node.filter(|&id| network.index_of(id).is_some_and(|index| network.moves(index))),
                context,
            )?
            .sheet(),
            Self::Preset(modem) => study::operator::preset::preset(network, *modem, context)?.sheet(),
        })
    }
}

impl State {
    /// The topic whose answer is on show. Outside the workspace, a pinned baseline is still compared with.
    pub fn topic(&self) -> Option<Topic> {
        if self.questions.is_open { Some(self.questions.topic) } else { self.baseline.as_ref().map(|_| Topic::Compare) }
    }

    /// `None` while something that it needs has not been chosen.
    pub fn question(&self, topic: Topic) -> Option<Question> {
        let chosen = &self.questions;
        let only = || match chosen.is_selection_only {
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
            Topic::Tune => Question::Tune(tune::Options { only: only()?, ..chosen.tuning.clone() }),
            Topic::Compare => Question::Compare(self.baseline.clone()?),
            Topic::Worth => Question::Worth(only()?),
            Topic::Capacity => Question::Capacity,
            Topic::Resilience => Question::Resilience,
            Topic::Airtime => Question::Airtime,
            Topic::Regions if has_regions() => Question::Regions(Regions::OfThePlan),
            Topic::Regions => Question::Regions(Regions::Proposed(chosen.region_count)),
            Topic::Why => Question::Why(chosen.pair[..].try_into().ok()?),
            Topic::Trial => return None,
            Topic::Spot | Topic::Connect | Topic::Cover | Topic::Best => self.siting(topic)?,
            Topic::Energy => Question::Energy,
            Topic::Solar => Question::Solar(only()?, chosen.site.dark_days),
            Topic::Calibrate => Question::Calibrate(Sightings(Arc::clone(&self.packets))),
            Topic::Replay if chosen.packet_hash.is_empty() => return None,
            Topic::Replay => {
                Question::Replay(Sightings(Arc::clone(&self.packets)), chosen.packet_hash.clone(), chosen.topology)
            }
            Topic::Transfers => self.plan().has_service().then_some(Question::Transfers)?,
            Topic::Fidelity => Question::Fidelity(chosen.sweeps.clone()),
            Topic::Protocols => Question::Protocols,
            Topic::Packets => Question::Packets,
            Topic::Routes => Question::Routes(self.selected_one()?, self.trial.number, self.cursor_s()),
            Topic::Touch => Question::Touch(self.selected_one()),
            Topic::Preset => Question::Preset(chosen.preset?),
        })
    }

    /// The sheet on show, and whether it answers the question as it stands.
    pub fn sheet(&self) -> Option<(Arc<Sheet>, bool)> {
        let asked = self.questions.asked.get(&self.topic()?)?;
        Some((asked.answer.clone()?.ok()?, asked.is_answered && self.is_current(&asked.network)))
    }
}
