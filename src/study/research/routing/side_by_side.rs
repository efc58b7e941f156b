//! The same map and the same messages under each protocol.

use serde::Serialize;

use super::{figures, trials};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::network::{Network, ResolvedNode};
use crate::plan::Protocol;
use crate::sim::energy::EnergyAccount;
use crate::sim::{DisabledMechanisms, RoutingLog, Scenario, Tally, TrialTally};
use crate::study::interface::StudyContext;
use crate::study::operator::energy::charge;
use crate::study::sheet::{Figure, Report, Sheet, Table};
use crate::study::stats::Estimate;
use crate::study::trials::WORK;
use crate::study::wording::figures::{or_dash, percent};
use crate::units::Time;

/// The answer of `protocols`: the same plan under each protocol.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProtocolsReport {
    /// The plan's own first.
    pub protocols: Vec<ProtocolRow>,
    /// Those that cannot run on this plan, and why.
    pub left_out: Vec<(Protocol, String)>,
}

/// The figures of one protocol. Counts and sums are for one trial.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProtocolRow {
    pub protocol: Protocol,
    pub trials: usize,
    pub time_scale: Option<f64>,
    pub delivery: Option<Estimate>,
    /// From the first protocol's, paired by trial.
    pub delivery_difference: Option<Estimate>,
    pub direct_delivery: Option<Estimate>,
    pub channel_delivery: Option<Estimate>,
    /// The mean of the trials' medians, over the direct messages that arrived, or the channel ones if the plan has no others.
    pub latency_s: Option<Estimate>,
    pub control_frames: Option<Estimate>,
    /// The share of airtime that carries no message and is no link-layer ACK.
    pub overhead: Option<Estimate>,
    pub airtime_s: Option<Estimate>,
    /// What the plan's nodes draw in the measured span, in every power state.
    pub energy_j: Option<Estimate>,
}

struct Sample {
    tally: TrialTally,
    /// Of direct messages, and of channel messages.
    median_latencies: [Option<Time>; 2],
    control_frames: u64,
    control_airtime: Time,
    joules: f64,
}

impl Sample {
    fn new(network: &Network, tally: &Tally<'_>, log: &RoutingLog, accounts: &[EnergyAccount]) -> Self {
        let drawn = |(node, account): (&ResolvedNode, &EnergyAccount)| {
            let seconds = account.readings.last().copied().unwrap_or_default().map(Time::seconds);
            charge(&node.settings, &seconds).iter().sum::<f64>() * node.settings.voltage_v / 1000.0
        };
        Self {
            tally: tally.trial,
            median_latencies: [&tally.totals.arrival_latency, &tally.totals.channel_latency]
                .map(|all| all.quantile(0.5)),
            control_frames: log.control_frames,
            control_airtime: log.control_airtime,
            joules: network.nodes.iter().zip(accounts).map(drawn).sum(),
        }
    }
}

impl ProtocolRow {
    fn new(protocol: Protocol, scenario: &Scenario, samples: &[Sample], first: Option<&[Sample]>) -> Self {
        let ratio = |of: fn(&Sample) -> (f64, f64)| Estimate::of_ratio(samples.iter().map(of));
        let kind = usize::from(samples.iter().all(|sample| sample.tally.addressed_messages == 0));
        let difference = |(ours, theirs): (&Sample, &Sample)| {
            (ours.tally.delivery().0 - theirs.tally.delivery().0, theirs.tally.delivery().1)
        };
        let channel: u64 = samples.iter().map(|sample| sample.tally.channel_messages).sum();
        let addressed: u64 = samples.iter().map(|sample| sample.tally.addressed_messages).sum();
        let as_share = |messages: u64| move |share: Estimate| share.as_share(messages, samples.len(), scenario);
        Self {
            protocol,
            trials: samples.len(),
            time_scale: scenario.time_scale(),
            delivery: ratio(|sample| sample.tally.delivery()).map(as_share(channel + addressed)),
            delivery_difference: first.and_then(|first| Estimate::of_ratio(samples.iter().zip(first).map(difference))),
            direct_delivery: ratio(|sample| {
                (sample.tally.addressed_deliveries as f64, sample.tally.addressed_audience as f64)
            })
            .map(as_share(addressed)),
            channel_delivery: ratio(|sample| {
                (sample.tally.channel_deliveries as f64, sample.tally.channel_audience as f64)
            })
            .map(as_share(channel)),
            latency_s: Estimate::of_ratio(
                samples
                    .iter()
                    .map(|sample| sample.median_latencies[kind].map_or((0.0, 0.0), |median| (median.seconds(), 1.0))),
            ),
            control_frames: ratio(|sample| (sample.control_frames as f64, 1.0)),
            overhead: ratio(|sample| (sample.control_airtime.seconds(), sample.tally.airtime.seconds())),
            airtime_s: ratio(|sample| (sample.tally.airtime.seconds(), 1.0)),
            energy_j: ratio(|sample| (sample.joules, 1.0)),
        }
    }
}

/// The plan's protocol against each of `others`, or against all that run on its radio if none is given.
pub fn protocols(network: &Network, others: &[Protocol], context: &StudyContext<'_>) -> Result<ProtocolsReport> {
    let own = network.plan.trial.protocol;
    let phy = network.plan.radio.phy;
    let is_wanted = |protocol: &Protocol| {
        *protocol != own && if others.is_empty() { protocol.runs_on(phy) } else { others.contains(protocol) }
    };
    let mut report = ProtocolsReport { protocols: Vec::new(), left_out: Vec::new() };
    let mut first = None;
    for protocol in [own].into_iter().chain(Protocol::ALL.iter().copied().filter(is_wanted)) {
        let network = context.edited(network, |plan| plan.trial.protocol = protocol)?;
        let scenario = match Scenario::new(&network, DisabledMechanisms::default(), context.progress) {
            Err(Error::BadInput(cause)) => {
                report.left_out.push((protocol, cause));
                continue;
            }
            other => other?.metered(&network),
        };
        let samples =
            trials(&scenario, context, WORK / 32, |tally, log, accounts| Sample::new(&network, tally, log, accounts))?;
        report.protocols.push(ProtocolRow::new(protocol, &scenario, &samples, first.as_deref()));
        first.get_or_insert(samples);
        (context.on_draft)(report.sheet());
    }
    match report.left_out.first().filter(|_| report.protocols.is_empty()) {
        Some((_, cause)) => Err(Error::BadInput(cause.clone())),
        None => Ok(report),
    }
}

impl ProtocolsReport {
    /// The one that delivers most, with its gain, if that is measurably more than the plan's own does.
    fn best(&self) -> Option<(&ProtocolRow, Estimate)> {
        let gains = self.protocols.iter().filter_map(|row| Some((row, row.delivery_difference?)));
        gains.filter(|(_, gain)| gain.is_clear() && gain.mean > 0.0).max_by(|a, b| a.1.mean.total_cmp(&b.1.mean))
    }

    fn figures(&self) -> Vec<Figure> {
        let Some(own) = self.protocols.first() else { return Vec::new() };
        let under = |row: &ProtocolRow| format!("Under {}", row.protocol.label());
        let others = self.protocols.iter().filter_map(|row| Some((row, row.delivery_difference?)));
        let rival = self.best().or_else(|| others.max_by(|a, b| a.1.mean.total_cmp(&b.1.mean)));
        let overhead = format!("{}, the share of airtime that goes on control frames", under(own));
        let figures = [
            own.delivery.map(|share| Figure::of_sampled_share("Delivered", &under(own), share)),
            rival.map(|(row, gain)| Figure::of_gain("Best other", &under(row), gain, gain.is_clear())),
            own.overhead.map(|share| Figure::of_sampled_share("Overhead", &overhead, share)),
        ];
        figures.into_iter().flatten().collect()
    }

    fn headline(&self) -> String {
        let Some((first, delivery)) =
            self.protocols.first().and_then(|first| Some((first.protocol.label(), first.delivery?)))
        else {
            return "No message has anyone to reach, so only the overhead can be compared.".into();
        };
        let verdict = match self.best() {
            Some((best, gain)) => {
                format!(", and {} does best, by {:.1} points", best.protocol.label(), 100.0 * gain.mean)
            }
            None if self.protocols.len() > 1 => ", and no other protocol here delivers measurably more".into(),
            None => String::new(),
        };
        format!("{first} delivers {}{verdict}.", percent(delivery.mean))
    }
}

impl Report for ProtocolsReport {
    fn sheet(&self) -> Sheet {
        let percent = |share: Option<Estimate>| or_dash(share.map(|share| share.as_percent()));
        let number = |value: Option<Estimate>| or_dash(value.map(figures));
        let row = |row: &ProtocolRow| {
            let cells = [
                row.protocol.label().into(),
                percent(row.delivery),
                or_dash(row.delivery_difference.map(|gain| gain.as_points())),
                percent(row.direct_delivery),
                percent(row.channel_delivery),
                number(row.latency_s),
                number(row.control_frames),
                percent(row.overhead),
                number(row.airtime_s),
                number(row.energy_j),
                row.trials.to_string(),
            ];
            (Vec::new(), cells)
        };
        let headers = [
            "Protocol",
            "Delivery",
            "Change, points",
            "Direct",
            "Channel",
            "Median time, s",
            "Control frames",
            "Overhead",
            "Airtime, s",
            "Energy, J",
            "Trials",
        ];
        let is_one_hop = self.protocols.iter().any(|row| row.protocol.is_manet() && row.channel_delivery.is_some());
        let one_hop = is_one_hop.then(|| {
            "Under AODV, DSR, OLSR and ZRP a channel message goes one hop, so judge those by direct messages.".into()
        });
        let scale = self.protocols.iter().find_map(|row| row.time_scale).filter(|&scale| scale != 1.0);
        let scale = scale.map(|scale| {
            format!("The MANET protocols' automatic timers are {scale} times the specifications', to suit the radio.")
        });
        let kind = if self.protocols.iter().any(|row| row.direct_delivery.is_some()) { "direct" } else { "channel" };
        let latency = format!(
            "Latency is that of the {kind} messages that arrived. Overhead is the share of airtime that goes on control frames."
        );
        let left_out =
            self.left_out.iter().map(|(protocol, cause)| format!("{} is left out: {cause}.", protocol.label()));
        Sheet {
            headline: self.headline(),
            figures: self.figures(),
            cautions: one_hop.into_iter().collect(),
            notes: [latency].into_iter().chain(scale).chain(left_out).collect(),
            tables: vec![Table::new("Protocols", headers, 1, self.protocols.iter().map(row))],
            ..Sheet::default()
        }
    }
}
