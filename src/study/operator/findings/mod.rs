//! What is wrong with a plan, or makes its answers less than they seem, and what to do about it.

mod clashes;
mod legal;
mod mesh;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub(crate) use self::clashes::{IdClash, clash_table, id_clashes, namesakes};
use crate::meshcore::{Role, region};
use crate::network::{Evidence, Network};
use crate::observed::Liveness;
use crate::plan::{NodeId, Plan, Protocol};
use crate::radio::{Preset, legal_duty_percent};
use crate::study::wording::Named;
use crate::text::count_of;

/// One problem with a plan, with the nodes that have it and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub kind: Kind,
    /// For a row of one line: at most 45 letters.
    pub title: String,
    pub text: String,
    /// It names settings by their labels.
    pub fix: String,
    /// The setting that the fix speaks of, as the command line takes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub nodes: Vec<NodeId>,
    /// "A, B, C and 4 more", where it is about several.
    pub names: Option<String>,
}

impl Finding {
    /// Whether it may break the law, cuts nodes off from the mesh, or leaves links unknown.
    pub fn is_serious(&self) -> bool {
        self.kind.is_legal()
            || matches!(
                self.kind,
                Kind::ForeignBand
                    | Kind::TerrainMissing
                    | Kind::Isolated
                    | Kind::Islands
                    | Kind::RadiosDiffer
                    | Kind::OldFirmware
            )
    }

    /// Its fix, for the command line.
    pub fn fix_with_key(&self) -> String {
        match &self.key {
            Some(key) => format!("{} ({key}).", self.fix.trim_end_matches('.')),
            None => self.fix.clone(),
        }
    }

    /// Its text, and then the nodes that it is about.
    pub fn with_names(&self) -> String {
        match &self.names {
            Some(names) => format!("{} ({names}.)", self.text),
            None => self.text.clone(),
        }
    }
}

/// The kinds of problem that a plan is checked for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    ForeignBand,
    TerrainMissing,
    LandCoverMissing,
    Unplaced,
    Silent,
    Isolated,
    ModelRange,
    EmptyRegion,
    LateMessages,
    AssumedHandhelds,
    OverPower,
    OverDuty,
    BandEdge,
    Islands,
    OneWay,
    RadiosDiffer,
    IdClash,
    OldFirmware,
    AdvertInterval,
}

impl Kind {
    /// Whether it calls the plan's figures into doubt, so that every answer should mention it.
    pub(crate) fn is_warning(self) -> bool {
        matches!(
            self,
            Self::ForeignBand
                | Self::TerrainMissing
                | Self::LandCoverMissing
                | Self::Unplaced
                | Self::ModelRange
                | Self::EmptyRegion
                | Self::LateMessages
        )
    }

    pub(crate) fn is_legal(self) -> bool {
        matches!(self, Self::OverPower | Self::OverDuty | Self::BandEdge)
    }
}

/// Each finding that casts doubt on the plan's figures, with its fix.
pub fn warnings(network: &Network) -> Vec<String> {
    let doubts = findings(network).into_iter().filter(|finding| finding.kind.is_warning());
    doubts.map(|finding| format!("{} {}", finding.text, finding.fix_with_key())).collect()
}

pub fn findings(network: &Network) -> Vec<Finding> {
    let mut found = Findings { network, list: foreign_band(&network.plan).into_iter().collect() };
    found.terrain();
    found.legal();
    found.placement();
    found.links();
    if network.plan.trial.protocol == Protocol::MeshCore {
        found.id_clashes();
        found.firmware();
    }
    found.model_range();
    found.traffic();
    found.list
}

/// Whether the plan is on the European band outside Europe, or the reverse.
pub(crate) fn foreign_band(plan: &Plan) -> Option<Finding> {
    let usual = Preset::default_at(plan.positions().next()?)?;
    let frequency = plan.radio.frequency_mhz;
    let is_european = |mhz| legal_duty_percent(None, mhz).is_some();
    let is_foreign =
        (860.0..930.0).contains(&frequency) && is_european(frequency) != is_european(usual.modem.frequency_mhz);
    is_foreign.then(|| Finding {
        names: None,
        kind: Kind::ForeignBand,
        title: "The frequency is not the local band".into(),
        text: format!("The plan uses {frequency} MHz, which is not the band of this part of the world."),
        fix: format!("Choose the local radio preset, such as \"{}\".", usual.label),
        key: Some(format!("radio.preset={}", usual.name)),
        nodes: Vec::new(),
    })
}

struct Findings<'a> {
    network: &'a Network,
    list: Vec<Finding>,
}

impl Findings<'_> {
    fn add(
        &mut self,
        kind: Kind,
        title: impl Into<String>,
        nodes: impl IntoIterator<Item = usize>,
        text: String,
        fix: impl Into<String>,
    ) {
        let named = Named::all(&self.network.plan, nodes);
        // The text names a lone node itself.
        let names = (named.len() > 1).then(|| Named::list(&named));
        let key = match kind {
            Kind::EmptyRegion => Some("member_of".into()),
            Kind::LateMessages => Some("duration_s".into()),
            _ => None,
        };
        self.list.push(Finding {
            kind,
            key,
            title: title.into(),
            text,
            fix: fix.into(),
            nodes: Named::ids(&named),
            names,
        });
    }

    /// Adds "Name … " or "3 nodes …" if any node has the fault. Its title is their number, and then `short`.
    fn add_for_nodes(
        &mut self,
        kind: Kind,
        short: &str,
        has_fault: impl Fn(usize) -> bool,
        [singular, plural]: [&str; 2],
        fix: &str,
    ) {
        let nodes: Vec<_> = (0..self.network.nodes.len()).filter(|&index| has_fault(index)).collect();
        let text = match nodes[..] {
            [] => return,
            [only] => format!("{} {singular}.", self.network.nodes[only].node.name),
            _ => format!("{} nodes {plural}.", nodes.len()),
        };
        let title = format!("{} {short}", count_of(nodes.len(), "node"));
        self.add(kind, title, nodes, text, fix);
    }

    fn terrain(&mut self) {
        let network = self.network;
        let fix = "Add elevation files, or go online so that tiles can be fetched.";
        let state = [
            "has no terrain under it, so its links are unknown",
            "have no terrain under them, so their links are unknown",
        ];
        self.add_for_nodes(Kind::TerrainMissing, "without terrain", |index| network.is_off_terrain(index), state, fix);
        if let pairs @ [_, ..] = network.unknown_pairs() {
            let nodes: BTreeSet<_> = pairs.iter().flatten().map(|&index| index.index()).collect();
            self.add(
                Kind::TerrainMissing,
                format!("{} without terrain", count_of(pairs.len(), "path")),
                nodes,
                format!("Terrain is missing along {}, which may hide links.", count_of(pairs.len(), "path")),
                fix,
            );
        }
        let assumed: Vec<usize> = network.nodes_without_land_cover().collect();
        self.add_for_nodes(
            Kind::LandCoverMissing,
            "with assumed surroundings",
            |index| assumed.binary_search(&index).is_ok(),
            [
                "has no land cover, so suburban surroundings are assumed",
                "have no land cover, so suburban surroundings are assumed",
            ],
            "Enter the surroundings, add a land cover file, or go online.",
        );
    }

    fn placement(&mut self) {
        let network = self.network;
        let degrees = self.network.degrees();
        let is_unplaced = |index: usize| network.nodes[index].node.position.is_none();
        let state = [
            "has no position, so only observed links can reach it",
            "have no position, so only observed links can reach them",
        ];
        self.add_for_nodes(Kind::Unplaced, "without a position", is_unplaced, state, "Type or import the coordinates.");
        let newest = network.plan.last_heard();
        let is_silent = |index: usize| {
            network.nodes[index]
                .node
                .heard
                .zip(newest)
                .is_some_and(|(heard, newest)| Liveness::of(heard, newest) == Liveness::Silent)
        };
        self.add_for_nodes(
            Kind::Silent,
            "silent for over 5 days",
            is_silent,
            [
                "has been silent for over 5 days, and is simulated as working",
                "have been silent for over 5 days, and are simulated as working",
            ],
            "Delete those that are gone.",
        );
        let is_isolated = |index: usize| {
            let is_explained = is_unplaced(index) || network.is_off_terrain(index);
            degrees[index].hears + degrees[index].heard_by == 0 && network.nodes.len() > 1 && !is_explained
        };
        self.add_for_nodes(
            Kind::Isolated,
            "without a dependable link",
            is_isolated,
            ["has no link with the fade allowance to spare", "have no link with the fade allowance to spare"],
            "Try a higher antenna or a repeater in between.",
        );
    }

    fn model_range(&mut self) {
        let network = self.network;
        let model = self.network.plan.links.model();
        let mut by_caution = BTreeMap::<&str, (usize, BTreeSet<usize>)>::new();
        for link in network.links().filter(|link| link.evidence == Evidence::Terrain) {
            let ends = [link.from.index(), link.to.index()];
            let [from, to] = ends.map(|index| &network.nodes[index].station);
            if let Some(caution) = network
                .distance(link)
                .and_then(|distance| model.caution(from.modem.frequency_mhz, distance, [from.height, to.height]))
            {
                let (links, nodes) = by_caution.entry(caution).or_default();
                *links += 1;
                nodes.extend(ends);
            }
        }
        for (caution, (links, nodes)) in by_caution {
            let text = format!("The model is outside its range on {}: {caution}.", count_of(links, "link"));
            let title = format!("{} with only a rough prediction", count_of(links, "link"));
            self.add(Kind::ModelRange, title, nodes, text, "Treat those margins as rough, or choose another model.");
        }
    }

    fn traffic(&mut self) {
        let network = self.network;
        let plan = &self.network.plan;
        let listed = plan.messages.iter().filter_map(|message| message.region.as_deref());
        let scopes: BTreeSet<&str> = listed.chain(plan.traffic.region.as_deref()).map(region::bare).collect();
        for region in scopes.into_iter().filter(|region| {
            !network.nodes.iter().any(|node| node.settings.member_of.iter().any(|name| name == region))
        }) {
            let text = format!("Messages are scoped to \"{region}\", which has no members, so they count for nothing.");
            self.add(
                Kind::EmptyRegion,
                "Messages go to a region with no members",
                [],
                text,
                "Give its nodes the setting \"Member of\".",
            );
        }
        let late =
            plan.messages.iter().filter(|message| f64::from(message.at_ms) >= plan.trial.duration_s * 1000.0).count();
        if late > 0 {
            self.add(
                Kind::LateMessages,
                format!("{} after the trial ends", count_of(late, "message")),
                [],
                format!("The trial ends before {}.", count_of(late, "listed message")),
                "Lengthen the setting \"Duration\".",
            );
        }
        if plan.assumes_handhelds() && plan.nodes().iter().any(|node| node.role == Role::Repeater) {
            let text = "There are no companions, so messages come from assumed people near the repeaters.".to_owned();
            self.add(
                Kind::AssumedHandhelds,
                "People's places are assumed",
                [],
                text,
                "Place companions where people really are.",
            );
        }
    }
}
