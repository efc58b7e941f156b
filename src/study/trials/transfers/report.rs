//! The answer about a service. Counts are means for one trial, and `None` stands for "no samples".

use std::collections::BTreeMap;

use serde::Serialize;

use crate::choice::Choice;
use crate::sim::service::{
    Durations, Failure, GroupTally, Hop, LineCounts, Sample, ServerTally, Service, ServiceTally, TransferRow,
};
use crate::study::stats::Estimate;

/// The answer of `run` for transfers: how many succeeded, how long they took, and where packets were lost.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ServiceReport {
    pub trials: usize,
    pub duration_s: f64,
    /// Less than the duration if the only trial was stopped.
    pub simulated_s: f64,
    /// In all the trials together.
    pub events: u64,
    pub succeeded: Estimate,
    pub failed: Estimate,
    pub in_progress: Estimate,
    pub not_started: Estimate,
    pub failures: BTreeMap<Failure, f64>,
    /// From the request to the SYN-ACK, of every handshake that was completed.
    pub handshake_s: Option<Spread>,
    /// From the first data, and from the request, to the last acknowledgement; of successes only.
    pub payload_s: Option<Spread>,
    pub completion_s: Option<Spread>,
    /// The same as completion, but a transfer that did not succeed counts as lasting to the end.
    pub wait_s: Option<Spread>,
    pub received_bytes: Estimate,
    pub acknowledged_bytes: Estimate,
    pub completed_bytes: Estimate,
    pub syn_retries: Estimate,
    pub data_retries: Estimate,
    pub fin_retries: Estimate,
    pub budget_wait_s: Estimate,
    pub hops: BTreeMap<Hop, HopReport>,
    pub groups: Vec<GroupReport>,
    pub servers: Vec<ServerReport>,
    /// The first trial's sampling windows, and its first transfers.
    pub samples: Vec<Sample>,
    pub transfers: Vec<TransferRow>,
}

/// The mean of a duration, with its extremes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Spread {
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Over all the trials.
    pub samples: u64,
    pub min: f64,
    pub max: f64,
}

/// The packets on one kind of hop, as means for one trial.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HopReport {
    pub packets: f64,
    pub bytes: f64,
    pub dropped: f64,
    pub lost: f64,
}

/// The transfers of one group of clients, as means for one trial.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GroupReport {
    pub name: String,
    pub succeeded: f64,
    pub failed: f64,
    pub in_progress: f64,
    pub not_started: f64,
    pub completion_s: Option<f64>,
}

/// What one server received, as means for one trial.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ServerReport {
    pub name: String,
    pub assigned: f64,
    pub received_bytes: f64,
    /// SYNs that it ignored at its half-open limit.
    pub refused: f64,
}

/// Trials so far. What grows with the number of groups and servers is summed, and the rest is kept for intervals.
pub(super) struct Sums {
    pub events: u64,
    trials: Vec<ServiceTally>,
    groups: Vec<[f64; 5]>,
    servers: Vec<[f64; 3]>,
}

fn add_up<T, const N: usize>(sums: &mut [[f64; N]], parts: Vec<T>, figures: impl Fn(T) -> [f64; N]) {
    for (sums, part) in sums.iter_mut().zip(parts) {
        for (sum, figure) in sums.iter_mut().zip(figures(part)) {
            *sum += figure;
        }
    }
}

impl Sums {
    pub fn new(first: ServiceTally) -> Self {
        let groups = vec![[0.0; 5]; first.groups.len()];
        let servers = vec![[0.0; 3]; first.servers.len()];
        let mut sums = Self { events: 0, trials: Vec::new(), groups, servers };
        sums.add(first);
        sums
    }

    pub fn trials(&self) -> usize {
        self.trials.len()
    }

    pub fn add(&mut self, mut tally: ServiceTally) {
        add_up(&mut self.groups, std::mem::take(&mut tally.groups), |group: GroupTally| {
            let counts = [group.succeeded, group.failures(), group.in_progress, group.not_started];
            let [succeeded, failed, in_progress, not_started] = counts.map(|count| count as f64);
            [succeeded, failed, in_progress, not_started, group.completion.sum_s]
        });
        add_up(&mut self.servers, std::mem::take(&mut tally.servers), |server: ServerTally| {
            [server.assigned.into(), server.received_bytes as f64, server.refused as f64]
        });
        self.events += tally.events;
        self.trials.push(tally);
    }

    fn mean(&self, figure: impl Fn(&ServiceTally) -> f64) -> Estimate {
        Estimate::of_mean(self.trials.iter().map(&figure)).expect("there is always a first trial")
    }

    fn count(&self, count: impl Fn(&ServiceTally) -> u64) -> Estimate {
        self.mean(|trial| count(trial) as f64)
    }

    fn spread(&self, durations: fn(&GroupTally) -> &Durations) -> Option<Spread> {
        let all = self.trials.iter().map(|trial| durations(&trial.total));
        let ranges = all.clone().filter_map(|durations| durations.range);
        Some(Spread {
            estimate: Estimate::of_ratio(all.clone().map(|durations| (durations.sum_s, durations.count as f64)))?,
            samples: all.map(|durations| durations.count).sum(),
            min: ranges.clone().map(|range| range.0).min()?.seconds(),
            max: ranges.map(|range| range.1).max()?.seconds(),
        })
    }

    pub fn report(&self, service: &Service) -> ServiceReport {
        let per_trial = |sum: f64| sum / self.trials() as f64;
        let hop = |hop: Hop| {
            let mean = |count: fn(&LineCounts) -> u64| self.count(|trial| count(&trial.hops[hop.index()])).mean;
            HopReport {
                packets: mean(|counts| counts.packets),
                bytes: mean(|counts| counts.bytes),
                dropped: mean(|counts| counts.dropped),
                lost: mean(|counts| counts.lost),
            }
        };
        let failures = |failure: Failure| self.count(|trial| trial.total.failed[failure.index()]).mean;
        let groups = service.group_names.iter().zip(&self.groups).map(|(name, sums)| {
            let [succeeded, failed, in_progress, not_started, seconds] = sums.map(per_trial);
            let completion_s = (succeeded > 0.0).then(|| seconds / succeeded);
            GroupReport { name: name.clone(), succeeded, failed, in_progress, not_started, completion_s }
        });
        let servers = service.server_names.iter().zip(&self.servers).map(|(name, sums)| {
            let [assigned, received_bytes, refused] = sums.map(per_trial);
            ServerReport { name: name.clone(), assigned, received_bytes, refused }
        });
        ServiceReport {
            trials: self.trials(),
            duration_s: service.duration.seconds(),
            simulated_s: self.trials[0].time.seconds(),
            events: self.events,
            succeeded: self.count(|trial| trial.total.succeeded),
            failed: self.count(|trial| trial.total.failures()),
            in_progress: self.count(|trial| trial.total.in_progress),
            not_started: self.count(|trial| trial.total.not_started),
            failures: Failure::ALL.iter().map(|&failure| (failure, failures(failure))).collect(),
            handshake_s: self.spread(|total| &total.handshake),
            payload_s: self.spread(|total| &total.payload),
            completion_s: self.spread(|total| &total.completion),
            wait_s: self.spread(|total| &total.wait),
            received_bytes: self.count(|trial| trial.total.received_bytes),
            acknowledged_bytes: self.count(|trial| trial.total.acknowledged_bytes),
            completed_bytes: self.count(|trial| trial.total.completed_bytes),
            syn_retries: self.count(|trial| trial.retries.syn),
            data_retries: self.count(|trial| trial.retries.data),
            fin_retries: self.count(|trial| trial.retries.fin),
            budget_wait_s: self.mean(|trial| trial.budget_wait.seconds()),
            hops: Hop::ALL.iter().map(|&each| (each, hop(each))).collect(),
            groups: groups.collect(),
            servers: servers.collect(),
            samples: Vec::new(),
            transfers: Vec::new(),
        }
    }
}
