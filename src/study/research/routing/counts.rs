//! What each node sent, passed on and dropped.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{figures, routed_scenario, trials};
use crate::choice::Choice;
use crate::error::Result;
use crate::network::{Network, NodeIndex};
use crate::plan::{NodeId, Protocol};
use crate::sim::Counter;
use crate::study::interface::StudyContext;
use crate::study::sheet::{Figure, Report, Row, Sheet, Table};
use crate::study::stats::Estimate;
use crate::study::trials::WORK;
use crate::study::trials::trace::name_of;
use crate::study::wording::figures::compact;
use crate::text::count_of;

/// The answer of `packets`: the routing packets that each node sent, forwarded and dropped.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CountsReport {
    pub protocol: Protocol,
    pub trials: usize,
    /// What the automatic timers are multiplied by, and how long the protocol runs before the measured span.
    pub time_scale: Option<f64>,
    pub warm_up_s: f64,
    pub delivery: Option<Estimate>,
    /// On air, retries included and link-layer ACKs not.
    pub control_frames: Option<Estimate>,
    pub totals: BTreeMap<Counter, Estimate>,
    pub nodes: Vec<NodeCounts>,
}

/// One node's counters, as means for one trial.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeCounts {
    /// `None` for an assumed handheld.
    pub id: Option<NodeId>,
    pub name: String,
    #[serde(flatten)]
    pub counts: BTreeMap<Counter, f64>,
}

fn counters_of(protocol: Protocol) -> impl Iterator<Item = Counter> {
    let is_olsr = matches!(protocol, Protocol::Olsr | Protocol::OlsrV2);
    Counter::ALL.iter().copied().filter(move |counter| match counter {
        Counter::HelloSent => protocol != Protocol::Dsr,
        Counter::TcSent | Counter::TcForwarded => is_olsr || protocol == Protocol::Zrp,
        Counter::AckSent => matches!(protocol, Protocol::Dsr | Protocol::Meshtastic),
        Counter::Originated | Counter::Transmitted | Counter::Dropped => true,
        _ => protocol.is_manet() && !is_olsr,
    })
}

pub fn counts(network: &Network, context: &StudyContext<'_>) -> Result<CountsReport> {
    let scenario = routed_scenario(network, context)?;
    let protocol = network.plan.trial.protocol;
    let trials = trials(&scenario, context, WORK / 128, |tally, log, _| (tally.trial, log.clone()))?;
    let node = |node: usize| {
        let mean = |counter| {
            trials.iter().map(|(_, log)| f64::from(log.count(node, counter))).sum::<f64>() / trials.len() as f64
        };
        let id = network.nodes.get(node).map(|resolved| resolved.node.id);
        NodeCounts {
            id,
            name: name_of(network, NodeIndex::new(node)),
            counts: counters_of(protocol).map(|counter| (counter, mean(counter))).collect(),
        }
    };
    let total = |counter| Some((counter, Estimate::of_mean(trials.iter().map(|(_, log)| log.total(counter).into()))?));
    let delivered = trials.iter().map(|(tally, _)| tally.delivery());
    let messages = trials.iter().map(|(tally, _)| tally.channel_messages + tally.addressed_messages).sum();
    Ok(CountsReport {
        protocol,
        trials: trials.len(),
        time_scale: scenario.time_scale(),
        warm_up_s: scenario.span.start().seconds(),
        delivery: Estimate::of_ratio(delivered).map(|share| share.as_share(messages, trials.len(), &scenario)),
        control_frames: Estimate::of_mean(trials.iter().map(|(_, log)| log.control_frames as f64)),
        totals: counters_of(protocol).filter_map(total).collect(),
        nodes: (0..scenario.node_count()).map(node).collect(),
    })
}

impl CountsReport {
    fn figures(&self) -> Vec<Figure> {
        let count = |label: &str, meaning: &str, mean: Estimate| {
            Figure::new(label, compact(mean.mean), "in a trial").with_help(format!("{meaning}: {}.", figures(mean)))
        };
        let figures = [
            self.delivery.map(|share| Figure::of_sampled_share("Delivered", "Of all messages", share)),
            self.control_frames.map(|mean| count("Control frames", "With retries, and without link-layer ACKs", mean)),
            self.totals.get(&Counter::Dropped).map(|&mean| count("Dropped", "Packets, at all nodes together", mean)),
        ];
        figures.into_iter().flatten().collect()
    }
}

impl Report for CountsReport {
    fn sheet(&self) -> Sheet {
        let row = |node: &NodeCounts| Row {
            nodes: node.id.into_iter().collect(),
            cells: [node.name.clone()]
                .into_iter()
                .chain(node.counts.values().map(|count| format!("{count:.1}")))
                .collect(),
        };
        let all = Row {
            nodes: Vec::new(),
            cells: ["All".into()].into_iter().chain(self.totals.values().copied().map(figures)).collect(),
        };
        let scale = self
            .time_scale
            .filter(|&scale| scale != 1.0)
            .map(|scale| format!("Automatic timers are {scale} times the specification's, to suit the radio."));
        let delivery = self.delivery.map(|delivery| format!(" and delivers {}", delivery.as_percent()));
        Sheet {
            headline: format!(
                "{} sends {} control frames in a trial{}.",
                self.protocol.label(),
                self.control_frames.map(figures).unwrap_or_default(),
                delivery.unwrap_or_default()
            ),
            figures: self.figures(),
            notes: [format!(
                "Means of {}, each after a warm-up of {:.0} s.",
                count_of(self.trials, "trial"),
                self.warm_up_s
            )]
            .into_iter()
            .chain(scale)
            .collect(),
            tables: vec![Table {
                headers: ["Node"]
                    .into_iter()
                    .chain(self.totals.keys().map(|counter| counter.label()))
                    .map(str::to_owned)
                    .collect(),
                rows: [all].into_iter().chain(self.nodes.iter().map(row)).collect(),
                ..Table::new("Packets in one trial", [], 1, [])
            }],
            ..Sheet::default()
        }
    }
}
