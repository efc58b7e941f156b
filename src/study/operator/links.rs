//! Who hears whom?

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use crate::error::Result;
use crate::network::{Evidence, Network, NodeIndex, Signal};
use crate::study::interface::{CommandInputs, Invocation, LinksNeeded, Study, StudyContext, Tab, WindowInputs};
use crate::study::sheet::{Report, Sheet, Table};
use crate::study::wording::figures::{chance, hundredths, or_dash};
use crate::text::count_of;

/// The answer of `links`: who hears whom, and which links are unknown.
#[derive(Serialize)]
pub struct LinksReport {
    pub links: Vec<LinkRow>,
    /// Nodes with no terrain under them, and pairs with none between them. Their links are unknown.
    pub nodes_without_terrain: Vec<Arc<str>>,
    pub pairs_without_terrain: Vec<[Arc<str>; 2]>,
}

/// One direction of a link between two nodes.
#[derive(Serialize)]
pub struct LinkRow {
    pub from: Arc<str>,
    pub to: Arc<str>,
    pub snr_db: f64,
    pub margin_db: f64,
    /// The chance that most frames get through; 1 if it was observed.
    pub chance: f64,
    pub source: Evidence,
    pub distance_km: Option<f64>,
    pub is_link: bool,
    pub compatible: bool,
    pub two_way: bool,
}

/// With `all`, every signal that the network holds, whether or not it can be decoded.
pub fn links(network: &Network, all: bool) -> LinksReport {
    let names: Vec<Arc<str>> = network.nodes.iter().map(|resolved| resolved.node.name.as_str().into()).collect();
    let name = |index: NodeIndex| Arc::clone(&names[index]);
    let row = |signal: &Signal| LinkRow {
        from: name(signal.from),
        to: name(signal.to),
        snr_db: hundredths(signal.snr_db),
        margin_db: hundredths(signal.margin_db),
        chance: (network.chance(signal) * 1e4).round() / 1e4,
        source: signal.evidence,
        distance_km: network.distance(signal).map(|distance| distance.0.round() / 1000.0),
        is_link: signal.is_link(),
        compatible: signal.compatible,
        two_way: signal.is_link() && network.reverse(signal).is_some(),
    };
    LinksReport {
        links: network.signals().iter().filter(|signal| all || signal.is_link()).map(row).collect(),
        nodes_without_terrain: (0..network.nodes.len())
            .filter(|&index| network.is_off_terrain(index))
            .map(|index| name(NodeIndex::new(index)))
            .collect(),
        pairs_without_terrain: network.unknown_pairs().iter().map(|pair| pair.map(name)).collect(),
    }
}

impl LinkRow {
    fn cells(&self) -> [String; 8] {
        let state = match (self.compatible, self.is_link, self.two_way) {
            (false, ..) => "radios differ",
            (_, false, _) => "no link",
            (.., false) => "one way",
            _ => "two way",
        };
        let is_observed = self.source == Evidence::Observed;
        [
            self.from.to_string(),
            self.to.to_string(),
            if is_observed { "observed" } else { "predicted" }.into(),
            state.into(),
            or_dash(self.distance_km.map(|km| format!("{km:.1}"))),
            or_dash((!is_observed).then(|| chance(self.chance))),
            format!("{:.1}", self.snr_db),
            format!("{:.1}", self.margin_db),
        ]
    }
}

impl Report for LinksReport {
    fn sheet(&self) -> Sheet {
        let headers = ["From", "To", "Source", "State", "km", "Chance", "SNR dB", "Margin dB"];
        let rows = self.links.iter().map(|link| (Vec::new(), link.cells()));
        let count = self.links.iter().filter(|link| link.is_link).count();
        Sheet {
            headline: format!("{}, counting each direction", count_of(count, "link")),
            ends_with_sentences: true,
            tables: vec![Table::new("", headers, 4, rows)],
            ..Sheet::default()
        }
    }
}

/// Who hears whom.
#[derive(Clone, PartialEq)]
pub struct LinksStudy {
    /// Whether it also lists the pairs that cannot decode each other.
    all: bool,
}

/// What is typed after `links`.
#[derive(Args, Serialize)]
pub struct LinksArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Also list the pairs that cannot decode each other
    #[arg(long)]
    all: bool,
}

impl Study for LinksStudy {
    const NAME: &'static str = "links";
    const SUMMARY: Option<&'static str> = Some("List who hears whom");
    const TABS: &'static [Tab] = &[];

    type Arguments = LinksArguments;
    type Choices = ();
    type Report = LinksReport;

    fn from_arguments(arguments: LinksArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self { all: arguments.all }))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        None
    }

    fn links_needed(&self) -> LinksNeeded {
        if self.all { LinksNeeded::EveryPair } else { LinksNeeded::Usual }
    }

    fn run(&self, network: &Arc<Network>, _: &StudyContext<'_>) -> Result<LinksReport> {
        Ok(links(network, self.all))
    }
}
