//! A comparison as figures and in words.

use serde::Serialize;

use crate::plan::NodeId;
use crate::study::sheet::{Figure, Report, Sheet, Table};
use crate::study::stats::{Change, Estimate};
use crate::study::wording::Named;
use crate::text::count_of;

/// The paired difference between a baseline and a proposal.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CompareReport {
    pub trials: usize,
    /// The proposal's delivery less the baseline's.
    pub delivery_difference: Option<Estimate>,
    pub delivery: Option<Change>,
    pub channel: Option<Change>,
    pub direct: Option<Change>,
    /// The share of direct messages whose sender got an ACK.
    pub confirmed: Option<Change>,
    pub latency_p95_s: Option<Change>,
    /// Of all nodes together, in one trial.
    pub airtime_s: Option<Change>,
    pub nodes: Vec<NodeChange>,
}

/// The change in the delivery to one node.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeChange {
    #[serde(flatten)]
    pub node: Named,
    pub delivery: Change,
}

impl CompareReport {
    pub(crate) fn sentence(&self) -> String {
        self.delivery.map_or_else(
            || "No message has anyone to reach in both plans.".into(),
            |delivery| format!("Delivery {}.", delivery.as_percent()),
        )
    }

    /// What happens to delivery, as a clause of a headline.
    pub(crate) fn verdict(&self) -> String {
        let Some(Change { before, after, gain }) = self.delivery else {
            return "no message has anyone to reach".into();
        };
        if !gain.is_clear() {
            return "delivery does not change measurably".into();
        }
        let [before, after] = [before, after].map(|share| 100.0 * share.mean);
        let way = if gain.mean > 0.0 { "rises" } else { "falls" };
        let decimals = usize::from(gain.mean.abs() < 0.02);
        format!("delivery {way} from {before:.decimals$}% to {after:.decimals$}%")
    }

    pub(crate) fn delivery_figure(&self) -> Option<Figure> {
        let gain = self.delivery?.gain;
        Some(Figure::of_gain("Delivery", "The change in the share of messages that arrive", gain, gain.is_clear()))
    }

    pub(crate) fn airtime_figure(&self) -> Option<Figure> {
        Some(Figure::of_cost("Airtime", "The change in the time that all nodes spend sending", self.airtime_share()?))
    }

    /// The changes in delivery, confirmation and airtime.
    pub(crate) fn figures(&self) -> Vec<Figure> {
        let confirmed = self.confirmed.map(|Change { gain, .. }| {
            let meaning = "The change in the share of direct messages that are confirmed";
            Figure::of_gain("Confirmed", meaning, gain, gain.is_clear())
        });
        [self.delivery_figure(), confirmed, self.airtime_figure()].into_iter().flatten().collect()
    }

    pub(crate) fn saves_airtime(&self) -> bool {
        self.airtime_s.is_some_and(|airtime| airtime.gain.mean < 0.0 && airtime.gain.is_clear())
    }

    /// The change in airtime as a share of the baseline's.
    pub(crate) fn airtime_share(&self) -> Option<Estimate> {
        self.airtime_s
            .filter(|airtime| airtime.before.mean > 0.0)
            .map(|airtime| airtime.gain.times(1.0 / airtime.before.mean))
    }

    pub(crate) fn overall_table(&self, title: &'static str) -> Table {
        let figures = [
            ("Delivery, %", self.delivery, 100.0),
            ("Channel messages, %", self.channel, 100.0),
            ("Direct messages, %", self.direct, 100.0),
            ("Direct messages confirmed, %", self.confirmed, 100.0),
            ("95% arrive within, s", self.latency_p95_s, 1.0),
            ("Airtime in a trial, s", self.airtime_s, 1.0),
        ];
        let rows =
            figures.into_iter().filter_map(|(label, change, scale)| Some((Vec::new(), cells(label, change?, scale))));
        Table::new(title, ["Figure", "Before", "After", "Change"], 1, rows)
    }

    /// Those who lose most come first.
    pub(crate) fn node_table(&self) -> Table {
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort_by(|a, b| a.delivery.gain.mean.total_cmp(&b.delivery.gain.mean));
        let rows = nodes.into_iter().map(|node| (vec![node.node.id], cells(&node.node.name, node.delivery, 100.0)));
        Table::new("What each node gets", ["Node", "Before, %", "After, %", "Change, points"], 1, rows)
    }

    /// A change that is within its own noise shows as none.
    pub fn node_points(&self) -> Option<(&'static str, Vec<(NodeId, f64)>)> {
        let points = |gain: Estimate| if gain.is_clear() { 100.0 * gain.mean } else { 0.0 };
        Some(("change in delivery", self.nodes.iter().map(|node| (node.node.id, points(node.delivery.gain))).collect()))
    }
}

pub fn cells(label: &str, change: Change, scale: f64) -> [String; 4] {
    let [before, after, gain] = [change.before, change.after, change.gain].map(|figure| figure.times(scale));
    [label.to_owned(), before.to_string(), after.to_string(), gain.signed()]
}

impl Report for CompareReport {
    fn sheet(&self) -> Sheet {
        let trials = count_of(self.trials, "paired trial");
        let method = format!("From {trials}, scored on the baseline's messages and the nodes that both plans have.");
        let range = self.delivery_difference.and_then(|gain| gain.times(100.0).range).map(|[low, high]| {
            format!("Both plans met the same plausible meshes. On four in five, the change is {low:+.1} to {high:+.1} points.")
        });
        Sheet {
            headline: match self.delivery {
                None => self.sentence(),
                Some(delivery) if delivery.gain.is_clear() => format!("With these changes, {}.", self.verdict()),
                Some(_) => "There is no measurable difference in delivery.".into(),
            },
            figures: self.figures(),
            notes: range.into_iter().chain([method]).collect(),
            tables: vec![self.overall_table("Overall"), self.node_table()],
            node_points: self.node_points(),
            ..Sheet::default()
        }
    }
}
