//! What a survey would ask and what that would cost, worked out before anything is transmitted.

use std::collections::BTreeSet;

use serde::Serialize;

use super::notebook::{Notebook, Visit};
use super::order::best_first;
use super::visit::setting_queries;
use super::{SurveyRequest, loops, traces, unanswered};
use crate::device::{Companion, Contact, Exchange, FullKey, Radio, Rights, UsbConsole};
use crate::error::{Error, Result};
use crate::measure::keys::{KeyIndex, named, short_key};
use crate::measure::{MESSAGES_WARNING, span_text};
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::{Node, NodeId, Plan};
use crate::study::sheet::{Figure, Report, Sheet, Table};
use crate::study::wording::Named;
use crate::text::count_of;

/// What fits one reply, and what most tables hold at most.
const NEIGHBOURS_PER_PAGE: usize = 11;
const MAX_NEIGHBOURS: usize = 50;

/// The repeaters that a survey would ask, in order, and the airtime that it would take if nothing were lost.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SurveyPreview {
    pub repeaters: Vec<PlannedVisit>,
    pub is_by_air: bool,
    /// Whether it goes on with a survey that was stopped.
    pub is_resumed: bool,
    /// Of the requests and their replies, each counted once.
    pub airtime_s: f64,
    pub budget_s: f64,
    pub duration_s: f64,
    /// A login without a route is flooded, and so is its reply.
    pub floods: usize,
    /// Of those floods, at all the plan's repeaters together.
    pub flood_airtime_s: f64,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) notebook: Notebook,
}

/// One repeater that is still to be asked.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlannedVisit {
    #[serde(flatten)]
    pub node: Named,
    /// `None` without a known route.
    pub hops: Option<usize>,
    pub airtime_s: f64,
}

/// Transmits nothing.
pub fn preview(radio: &mut Radio, network: &Network, request: &SurveyRequest) -> Result<SurveyPreview> {
    match radio {
        Radio::Companion(companion) => by_air(companion, network, request),
        Radio::Console(console) => by_cable(console, &network.plan, request),
    }
}

impl SurveyPreview {
    fn free(notebook: Notebook, request: &SurveyRequest) -> Self {
        Self {
            repeaters: Vec::new(),
            is_by_air: false,
            is_resumed: false,
            airtime_s: 0.0,
            budget_s: request.budget.as_secs_f64(),
            duration_s: 0.0,
            floods: 0,
            flood_airtime_s: 0.0,
            warnings: Vec::new(),
            notebook,
        }
    }
}

fn by_cable(console: &mut UsbConsole, plan: &Plan, request: &SurveyRequest) -> Result<SurveyPreview> {
    let key = console.key()?;
    let node = KeyIndex::of(plan).named(plan, &key).ok_or_else(|| {
        Error::BadInput(format!("no node of the plan has this repeater's key, which starts with {}", short_key(&key)))
    })?;
    let repeaters = vec![PlannedVisit { node, hops: None, airtime_s: 0.0 }];
    Ok(SurveyPreview { repeaters, ..SurveyPreview::free(Notebook::new([key], true), request) })
}

fn contact_of<'a>(contacts: &'a [Contact], node: &Node) -> Option<&'a Contact> {
    contacts.iter().find(|contact| node.public_key.as_ref().is_some_and(|key| key.matches(&contact.key.0)))
}

/// Those that were named, or else those that the companion has heard of, or else any that can be addressed.
fn candidates(plan: &Plan, contacts: &[Contact], request: &SurveyRequest) -> Result<Vec<NodeId>> {
    let can_be_asked = |node: &Node| node.role == Role::Repeater && !node.planned && node.public_key.is_some();
    if let Some(node) = request.nodes.iter().filter_map(|&id| plan.node(id)).find(|node| !can_be_asked(node)) {
        return Err(Error::BadInput(format!("{} is not a standing repeater with a public key", node.name)));
    } else if !request.nodes.is_empty() {
        return Ok(Vec::from_iter(BTreeSet::from_iter(request.nodes.iter().copied())));
    }
    let those = |fits: &dyn Fn(&Node) -> bool| -> Vec<NodeId> {
        plan.nodes().iter().filter(|node| can_be_asked(node) && fits(node)).map(|node| node.id).collect()
    };
    let mut found = those(&|node| contact_of(contacts, node).is_some());
    if found.is_empty() {
        found = those(&|node| node.public_key.as_ref().and_then(FullKey::of).is_some());
    }
    if found.is_empty() {
        let cause = "the plan has no repeater that this radio can address. Import the radio's contacts first";
        return Err(Error::BadInput(cause.into()));
    }
    let silent = request.notebook_file.as_deref().filter(|_| !request.is_afresh).map(unanswered::lately);
    let is_silent = |id: &NodeId| {
        let key = plan.node(*id).and_then(|node| node.public_key.as_ref());
        key.zip(silent.as_ref()).is_some_and(|(key, silent)| silent.contains_key(key))
    };
    if !found.iter().all(is_silent) {
        found.retain(|id| !is_silent(id));
    }
    Ok(found)
}

/// The stopped survey, if it is the one that is being asked for.
fn resumable(keys: &KeyIndex, request: &SurveyRequest) -> Option<Notebook> {
    let notebook = Notebook::stopped(request.notebook_file.as_deref().filter(|_| !request.is_afresh)?)?;
    let ids: BTreeSet<_> = notebook.visits.iter().map(|visit| keys.find(visit.key.bytes())).collect::<Option<_>>()?;
    let has_same_nodes = request.nodes.is_empty() || ids == request.nodes.iter().copied().collect();
    (has_same_nodes && notebook.wants_settings == (request.rights == Rights::Admin)).then_some(notebook)
}

fn exchanges(visit: &Visit, neighbours: usize, request: &SurveyRequest) -> Vec<Exchange> {
    let pages = neighbours.clamp(1, MAX_NEIGHBOURS).div_ceil(NEIGHBOURS_PER_PAGE);
    let mut exchanges = vec![Exchange::LOGIN; 1 + usize::from(request.password.is_some())];
    exchanges.push(Exchange::STATUS);
    exchanges.extend(vec![Exchange::NEIGHBOURS; pages]);
    exchanges.extend(match request.rights {
        // With the version, the board and the regions.
        Rights::Admin => vec![Exchange::COMMAND; (setting_queries().count() + 3).saturating_sub(visit.settings.len())],
        Rights::Guest => vec![Exchange::OWNER, Exchange::REGIONS],
    });
    exchanges
}

fn by_air(companion: &mut Companion, network: &Network, request: &SurveyRequest) -> Result<SurveyPreview> {
    let plan = &*network.plan;
    if request.password.is_some() && request.nodes.is_empty() {
        return Err(Error::BadInput("a password is sent only to repeaters that you name".into()));
    }
    let contacts = companion.contacts()?;
    let keys = KeyIndex::of(plan);
    let stopped = resumable(&keys, request);
    let is_resumed = stopped.is_some();
    let notebook = match stopped {
        Some(notebook) => notebook,
        None => {
            let count = if request.nodes.is_empty() { request.count } else { request.nodes.len() };
            let chosen = best_first(network, candidates(plan, &contacts, request)?, count);
            let chosen_keys = chosen.iter().filter_map(|&id| plan.node(id)?.public_key.clone());
            Notebook::new(chosen_keys, request.rights == Rights::Admin)
        }
    };
    let modem = companion.own.tuning.modem();
    let airtime_s = |exchanges: &[Exchange]| exchanges.iter().map(|each| each.airtime(&modem).as_secs_f64()).sum();
    let degrees = network.degrees();
    let relays = network.nodes.iter().filter(|node| node.settings.repeat && !node.node.planned).count();
    let possible_links = relays * relays.saturating_sub(1);
    let mut all = vec![loops::longest(); traces::left(&notebook).min(possible_links)];
    all.extend(notebook.earshot.is_none().then_some(Exchange::DISCOVERY));
    let mut repeaters = Vec::new();
    for visit in notebook.visits.iter().filter(|visit| !visit.is_finished) {
        let Some(id) = keys.find(visit.key.bytes()) else { continue };
        let Some((index, node)) = network.index_of(id).zip(named(plan, id)) else { continue };
        let route = contact_of(&contacts, &network.nodes[index].node).and_then(|contact| contact.route.as_ref());
        let exchanges = exchanges(visit, degrees[index].hears, request);
        repeaters.push(PlannedVisit {
            node,
            hops: route.map(|route| route.hashes.len()),
            airtime_s: airtime_s(&exchanges),
        });
        all.extend(exchanges);
    }
    let unrouted = repeaters.iter().filter(|visit| visit.hops.is_none()).count();
    let mut warnings = Vec::from_iter((request.rights == Rights::Admin).then(|| MESSAGES_WARNING.to_owned()));
    if !modem.can_decode(&plan.radio.modem()) {
        warnings.push(format!("This radio is on {}, which is not the plan's channel.", companion.own.tuning));
    }
    Ok(SurveyPreview {
        repeaters,
        is_by_air: true,
        is_resumed,
        airtime_s: airtime_s(&all),
        duration_s: all.iter().map(|each| each.interval(&modem, companion.own.position).as_secs_f64()).sum(),
        floods: 2 * unrouted,
        flood_airtime_s: (unrouted * relays) as f64 * Exchange::LOGIN.airtime(&modem).as_secs_f64(),
        warnings,
        ..SurveyPreview::free(notebook, request)
    })
}

impl Report for SurveyPreview {
    fn sheet(&self) -> Sheet {
        let names: Vec<_> = self.repeaters.iter().map(|visit| visit.node.clone()).collect();
        if !self.is_by_air {
            let headline = format!("{} is read over the cable. Nothing goes on air.", Named::list(&names));
            return Sheet { headline, ..Sheet::default() };
        }
        let headline = format!(
            "Asking {} takes about {} of airtime, spread over {}.",
            count_of(names.len(), "repeater"),
            span_text(self.airtime_s),
            span_text(self.duration_s)
        );
        let mut notes =
            Vec::from_iter(self.is_resumed.then(|| "It goes on with the survey that was stopped.".to_owned()));
        notes.push(format!(
            "Lost packets are sent again, but it stops at {} of airtime. The next survey goes on from there.",
            span_text(self.budget_s)
        ));
        let mut cautions = self.warnings.clone();
        if self.floods > 0 {
            cautions.push(format!(
                "Finding routes takes {}. The whole mesh relays those, for about {} at all its repeaters together.",
                count_of(self.floods, "flood"),
                span_text(self.flood_airtime_s)
            ));
        }
        let row = |visit: &PlannedVisit| {
            let route = match visit.hops {
                None => "To be found".into(),
                Some(0) => "Direct".into(),
                Some(hops) => count_of(hops, "relay"),
            };
            (vec![visit.node.id], [visit.node.name.clone(), route, format!("{:.1}", visit.airtime_s)])
        };
        let table = Table::new("In this order", ["Repeater", "Route", "Airtime, s"], 2, self.repeaters.iter().map(row));
        let node_groups = vec![("To be asked".into(), names.iter().map(|node| node.id).collect())];
        let figures = vec![
            Figure::new("Airtime", span_text(self.airtime_s), format!("{} at most", span_text(self.budget_s))),
            Figure::new("Takes", span_text(self.duration_s), "with pauses"),
            Figure::new("Floods", self.floods.to_string(), "to find routes"),
        ];
        Sheet {
            headline,
            figures,
            cautions,
            notes,
            tables: vec![table],
            node_groups,
            ends_with_sentences: true,
            ..Sheet::default()
        }
    }
}
