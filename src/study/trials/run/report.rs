//! A run's answer. Counts are means for one trial, and `None` stands for "no samples".

use std::collections::BTreeMap;

use serde::Serialize;

use super::Run;
use crate::choice::Choice;
use crate::meshcore::Role;
use crate::network::NodeIndex;
use crate::plan::NodeId;
use crate::sim::{Latencies, NodeTally, Outcome, PacketKind, TrialTally};
use crate::study::stats::Estimate;
use crate::text::count_of;

/// The answer of `run` for messages: delivery, latency, airtime and losses.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunReport {
    pub trials: usize,
    pub duration_s: f64,
    /// First clean decodes by the audience over the audience's size, for all users' messages.
    pub delivery: Option<Estimate>,
    /// The share of the channel audience that has any path from the sender.
    pub reachable_share: Option<f64>,
    /// The same over links alone, which have the fade allowance to spare.
    pub linked_share: Option<f64>,
    /// Of the channel deliveries that fail, the share that would fail with nothing else on air too.
    pub weak_link_share: Option<f64>,
    pub transmissions: Estimate,
    pub receptions: Estimate,
    pub outcomes: BTreeMap<Outcome, f64>,
    pub airtime_s: BTreeMap<PacketKind, f64>,
    pub channel: ChannelReport,
    pub direct: AddressedReport,
    pub adverts: AdvertReport,
    pub assumed_handhelds: usize,
    /// Whether they are on the ground and are the audience. If not, each is beside a repeater.
    pub people_are_audience: bool,
    /// Of their messages, with every relay and reply.
    pub assumed_airtime_s: f64,
    /// Those whose surroundings are assumed.
    pub nodes_without_land_cover: usize,
    /// Left out of the figures, for want of terrain or a position.
    pub unknown_nodes: usize,
    pub nodes: Vec<NodeReport>,
}

/// The figures for channel messages.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChannelReport {
    pub messages: f64,
    pub delivery: Option<Estimate>,
    pub latency: Option<Latency>,
}

/// The figures for direct messages, sensors' alerts and room posts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AddressedReport {
    pub messages: f64,
    pub arrived: Option<Estimate>,
    pub confirmed: Option<Estimate>,
    pub latency: Option<Latency>,
    pub confirmation_latency: Option<Latency>,
}

/// The figures for adverts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AdvertReport {
    pub sent: f64,
    /// By one advert.
    pub nodes_reached: Option<Estimate>,
}

/// How long the messages that arrived took.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Latency {
    pub median_s: f64,
    pub p95_s: f64,
    /// The 1st to the 99th.
    #[serde(skip)]
    pub percentiles_s: Vec<f64>,
}

/// One node's figures, as means for one trial.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeReport {
    pub id: NodeId,
    pub name: String,
    pub role: Role,
    /// Of the messages that were meant for it.
    pub delivery: Option<f64>,
    pub transmissions: f64,
    pub airtime_s: f64,
    /// Of its own messages, with every relay and reply.
    pub originated_airtime_s: f64,
    pub duty_percent: f64,
    pub duty_limit_percent: f64,
    /// Whether the load asks more of it than its duty limit allows.
    pub duty_bound: bool,
    pub collisions_caused: f64,
    pub collisions_suffered: f64,
    pub missed_while_sending: f64,
    pub unique_relays: f64,
    pub redundant_relays: f64,
    pub unique_deliveries: f64,
    /// Collisions caused and suffered, plus redundant relays, plus duty in percent.
    pub contention: f64,
}

impl Latency {
    /// Of a second, enough for a fast radio.
    pub(crate) fn decimals(&self) -> usize {
        if self.median_s < 0.05 { 3 } else { 1 }
    }

    fn of(latencies: &Latencies) -> Option<Self> {
        let percentiles_s: Vec<f64> = (1..100)
            .map(|percent| Some(latencies.quantile(f64::from(percent) / 100.0)?.seconds()))
            .collect::<Option<_>>()?;
        Some(Self { median_s: percentiles_s[49], p95_s: percentiles_s[94], percentiles_s })
    }
}

/// One line of a summary by kind of message.
pub struct MessageRow<'a> {
    pub label: &'static str,
    pub per_trial: f64,
    pub share: Option<Estimate>,
    pub latency: Option<&'a Latency>,
}

impl RunReport {
    /// For the kinds that were sent.
    pub(crate) fn message_rows(&self) -> impl Iterator<Item = MessageRow<'_>> {
        let channel = &self.channel;
        let direct = &self.direct;
        let rows = [
            ("Channel, delivered", channel.messages, channel.delivery, &channel.latency),
            ("Direct, arrived", direct.messages, direct.arrived, &direct.latency),
            ("Direct, confirmed", direct.messages, direct.confirmed, &direct.confirmation_latency),
        ];
        rows.into_iter()
            .filter(|row| row.1 > 0.0 && row.2.is_some())
            .map(|(label, per_trial, share, latency)| MessageRow { label, per_trial, share, latency: latency.as_ref() })
    }

    pub fn headline(&self) -> String {
        let Some(delivery) = self.delivery else {
            return match self.unknown_nodes {
                0 => "No message has anyone to reach, so there is no delivery to measure.".into(),
                count => {
                    format!("Delivery is unknown, for want of terrain or a position at {}.", count_of(count, "node"))
                }
            };
        };
        let reachable = self
            .reachable_share
            .map(|share| format!("; {:.0}% of recipients are within reach", (100.0 * share + 1e-9).floor()));
        let range = delivery.range_as_percent().map(|range| format!(", and probably {range} on the real mesh"));
        format!("Delivery {}{}{}.", delivery.as_percent(), range.unwrap_or_default(), reachable.unwrap_or_default())
    }

    /// What a reader needs to know in order to weigh the figures.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let bound = self.nodes.iter().filter(|node| node.duty_bound).count();
        let doubtful = self.reachable_share.zip(self.linked_share).map_or(0.0, |(any, linked)| 100.0 * (any - linked));
        let whereabouts = if self.people_are_audience {
            " on the ground near the repeaters, placed afresh in each trial. Delivery counts what they get"
        } else {
            ", each beside a repeater"
        };
        let remarks = [
            (
                doubtful >= 2.0,
                format!(
                    "{doubtful:.0}% of recipients are reached only over signals too weak to count as links, which may not work on air."
                ),
            ),
            (
                self.assumed_handhelds > 0,
                format!(
                    "The traffic comes from {}{whereabouts}.",
                    count_of(self.assumed_handhelds, "assumed handheld")
                ),
            ),
            (
                self.nodes_without_land_cover > 0,
                format!(
                    "Suburban surroundings are assumed at {}, for want of land cover.",
                    count_of(self.nodes_without_land_cover, "node")
                ),
            ),
            (
                self.unknown_nodes > 0 && self.delivery.is_some(),
                format!(
                    "The figures leave out {} without terrain or a position.",
                    count_of(self.unknown_nodes, "node")
                ),
            ),
            (bound > 0, format!("Kept up, this load holds {} at the duty limit.", count_of(bound, "node"))),
        ];
        remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, remark)| remark).collect()
    }

    /// A signal too weak to be tried is no reception, so [`Self::loss_causes`] alone would miss the want of links.
    pub fn chief_loss(&self) -> Option<String> {
        let lost = 1.0 - self.delivery?.mean;
        if self.weak_link_share.is_some_and(|share| share > 0.5) {
            return Some("Most losses are to weak or missing links.".into());
        }
        // Weak signals at nodes that hear a better copy are harmless, however many there are.
        let is_ruled_out = |cause: Outcome| cause == Outcome::WeakSignal && self.weak_link_share.is_some();
        let (cause, share) = self.loss_causes().into_iter().find(|&(cause, _)| !is_ruled_out(cause))?;
        let commonest = format!("The commonest loss is \"{}\", in {:.0}% of receptions.", cause.label(), 100.0 * share);
        let is_congestion = cause.is_congestion();
        let is_congested = lost > 0.0 && is_congestion && self.weak_link_share.is_some();
        Some(if is_congested { format!("Most losses are to congestion. {commonest}") } else { commonest })
    }

    /// The most contended first.
    pub(crate) fn by_contention(&self) -> Vec<&NodeReport> {
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort_by(|a, b| b.contention.total_cmp(&a.contention));
        nodes
    }

    pub(crate) fn busiest_node(&self) -> Option<&NodeReport> {
        self.nodes.iter().filter(|node| node.airtime_s > 0.0).max_by(|a, b| a.duty_percent.total_cmp(&b.duty_percent))
    }

    pub fn node(&self, id: NodeId) -> Option<&NodeReport> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok().map(|index| &self.nodes[index])
    }

    /// Each way of losing a frame or refusing to relay it that occurred, as a share of all receptions, largest first.
    pub(crate) fn loss_causes(&self) -> Vec<(Outcome, f64)> {
        let counted = self
            .outcomes
            .iter()
            .filter(|(outcome, count)| (outcome.is_loss() || outcome.is_refusal()) && **count > 0.0);
        let mut causes: Vec<_> = counted.map(|(outcome, count)| (*outcome, count / self.receptions.mean)).collect();
        causes.sort_by(|a, b| b.1.total_cmp(&a.1));
        causes
    }
}

impl Run {
    /// `None` before the first trial.
    pub fn report(&self) -> Option<RunReport> {
        let per_trial = |total: u64| total as f64 / self.trials() as f64;
        let mean = |count: fn(&TrialTally) -> u64| self.ratio(|trial| (count(trial), 1));
        let transmissions = mean(|trial| trial.transmissions)?;
        let receptions = mean(|trial| trial.receptions)?;
        let outcome_total =
            |outcome: Outcome| self.totals.nodes.iter().map(|node| node.outcomes[outcome.index()]).sum();
        let airtime = |kind: PacketKind| self.totals.airtime_by_kind[kind.index()].seconds() / self.trials() as f64;
        let channel_messages = self.sum(|trial| trial.channel_messages);
        let addressed_messages = self.sum(|trial| trial.addressed_messages);
        Some(RunReport {
            weak_link_share: self.weak_link_share(),
            trials: self.trials(),
            duration_s: self.scenario.span.duration.seconds(),
            delivery: self.delivery(),
            reachable_share: self.reachable_shares().map(|[any, _]| any),
            linked_share: self.reachable_shares().map(|[_, linked]| linked),
            transmissions,
            receptions,
            outcomes: Outcome::ALL.iter().map(|&outcome| (outcome, per_trial(outcome_total(outcome)))).collect(),
            airtime_s: PacketKind::ALL
                .iter()
                .filter(|&&kind| {
                    kind < PacketKind::Background || (kind > PacketKind::Background && airtime(kind) > 0.0)
                })
                .map(|&kind| (kind, airtime(kind)))
                .collect(),
            channel: ChannelReport {
                messages: per_trial(channel_messages),
                delivery: self.share(channel_messages, |trial| (trial.channel_deliveries, trial.channel_audience)),
                latency: Latency::of(&self.totals.channel_latency),
            },
            direct: AddressedReport {
                messages: per_trial(addressed_messages),
                arrived: self.share(addressed_messages, |trial| (trial.addressed_deliveries, trial.addressed_audience)),
                confirmed: self
                    .share(addressed_messages, |trial| (trial.confirmed, trial.addressed_messages))
                    .filter(|_| !self.network.plan.trial.protocol.is_manet()),
                latency: Latency::of(&self.totals.arrival_latency),
                confirmation_latency: Latency::of(&self.totals.confirmation_latency),
            },
            adverts: AdvertReport {
                sent: per_trial(self.sum(|trial| trial.adverts)),
                nodes_reached: self.ratio(|trial| (trial.advert_deliveries, trial.adverts)),
            },
            assumed_handhelds: self.scenario.node_count() - self.scenario.plan_nodes,
            people_are_audience: self.scenario.people_are_audience(),
            assumed_airtime_s: (self.totals.nodes[self.scenario.plan_nodes..].iter())
                .fold(0.0, |sum, handheld| sum + handheld.originated_airtime.seconds() / self.trials() as f64),
            nodes_without_land_cover: self.network.nodes_without_land_cover().count(),
            unknown_nodes: self.network.unknown_nodes().into_iter().filter(|&is_unknown| is_unknown).count(),
            nodes: self.totals.nodes[..self.scenario.plan_nodes]
                .iter()
                .enumerate()
                .map(|(index, tally)| self.node_report(index, tally))
                .collect(),
        })
    }

    fn node_report(&self, index: usize, tally: &NodeTally) -> NodeReport {
        let resolved = &self.network.nodes[index];
        let trials = self.trials() as f64;
        let per_trial = |total: u64| total as f64 / trials;
        let airtime_s = tally.airtime.seconds() / trials;
        let duty_percent = 100.0 * airtime_s / self.scenario.span.duration.seconds();
        NodeReport {
            id: resolved.node.id,
            name: resolved.node.name.clone(),
            role: resolved.node.role,
            delivery: (tally.expected > 0).then(|| tally.deliveries as f64 / tally.expected as f64),
            transmissions: per_trial(tally.transmissions),
            airtime_s,
            originated_airtime_s: tally.originated_airtime.seconds() / trials,
            duty_percent,
            duty_limit_percent: resolved.settings.duty_limit_percent(),
            duty_bound: self.scenario.duty_bound.binary_search(&NodeIndex::new(index)).is_ok(),
            collisions_caused: per_trial(tally.collisions_caused),
            collisions_suffered: per_trial(tally.collisions_suffered()),
            missed_while_sending: per_trial(tally.outcomes[Outcome::TxBusy.index()]),
            unique_relays: per_trial(tally.unique_relays),
            redundant_relays: per_trial(tally.redundant_relays),
            unique_deliveries: per_trial(tally.first_copies),
            contention: per_trial(tally.conflicts()) + duty_percent,
        }
    }
}

impl NodeReport {
    pub fn verdict(&self) -> String {
        let relays = self.unique_relays + self.redundant_relays;
        let sentences = [
            self.delivery.map(|share| format!("Gets {:.0}% of its messages.", 100.0 * share)),
            Some(format!(
                "On air {:.1}% of the time{}.",
                self.duty_percent,
                if self.duty_bound { ", held back by its duty limit" } else { "" }
            )),
            (relays > 0.0).then(|| {
                format!("{:.0}% of its relays bring someone a first copy.", 100.0 * self.unique_relays / relays)
            }),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
