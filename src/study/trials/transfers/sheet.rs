//! A run of transfers laid out for people.

use super::ServiceReport;
use crate::choice::Choice;
use crate::sim::service::Sample;
use crate::study::sheet::{Chart, Figure, Report, Series, Shares, Sheet, Table};
use crate::study::stats::Estimate;
use crate::study::wording::figures::{bytes, compact, or_dash, seconds};
use crate::text::count_of;

/// A mean count, with a decimal only if it has one.
fn count(mean: f64) -> String {
    format!("{}", (mean * 10.0).round() / 10.0)
}

impl ServiceReport {
    fn headline(&self) -> String {
        let succeeded = self.succeeded.mean;
        let all = [self.failed, self.in_progress, self.not_started];
        let total = succeeded + all.iter().map(|part| part.mean).sum::<f64>();
        let time = self.completion_s.as_ref().map(|time| format!(", in {} on average", seconds(time.estimate)));
        let rest = all.iter().zip(["failed", "still in progress", "not started"]).filter(|(part, _)| part.mean > 0.0);
        let rest: String = rest.map(|(part, state)| format!("; {} {state}", count(part.mean))).collect();
        format!("{} of {} transfers succeeded{}{rest}.", count(succeeded), count(total), time.unwrap_or_default())
    }

    fn figures(&self) -> Vec<Figure> {
        let transfers = |label: &str, mean: Estimate| {
            Figure::new(label, compact(mean.mean), "transfers").with_help(format!("The mean of a trial: {mean}."))
        };
        let time = self.completion_s.as_ref().map(|time| {
            let help = format!("From the request to the last acknowledgement: {}.", seconds(time.estimate));
            Figure::new("Time taken", seconds(time.estimate.mean), "on average").with_help(help)
        });
        [transfers("Succeeded", self.succeeded), transfers("Failed", self.failed)].into_iter().chain(time).collect()
    }

    fn shares(&self) -> Option<Shares> {
        let states = [
            ("Succeeded", self.succeeded),
            ("Failed", self.failed),
            ("In progress", self.in_progress),
            ("Not started", self.not_started),
        ];
        Shares::of_amounts("The transfers", states.map(|(label, count)| (label, count.mean)))
    }

    fn cautions(&self) -> Vec<String> {
        let stopped = || format!("It was stopped after {} of simulated time.", seconds(self.simulated_s));
        Vec::from_iter((self.simulated_s < self.duration_s).then(stopped))
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = vec![
            format!("{} of {} s, with {} events in all.", count_of(self.trials, "trial"), self.duration_s, self.events),
            format!(
                "The servers received {}, and clients had {} acknowledged.",
                bytes(self.received_bytes),
                bytes(self.acknowledged_bytes)
            ),
        ];
        let retries = [self.syn_retries, self.data_retries, self.fin_retries].map(|retries| retries.mean);
        if retries.iter().any(|&retries| retries > 0.0) {
            let [syn, data, fin] = retries.map(count);
            notes.push(format!("Retries: {syn} of a SYN, {data} of data and {fin} of a FIN."));
        }
        if self.budget_wait_s.mean > 0.0 {
            notes.push(format!("Outputs waited for the forwarding budget for {}.", seconds(self.budget_wait_s)));
        }
        notes
    }

    fn tables(&self) -> Vec<Table> {
        let times =
            [("Handshake", &self.handshake_s), ("Payload", &self.payload_s), ("Completion", &self.completion_s)];
        let times = times.into_iter().filter_map(|(name, spread)| {
            let spread = spread.as_ref()?;
            Some([
                name.into(),
                seconds(spread.estimate),
                seconds(spread.min),
                seconds(spread.max),
                spread.samples.to_string(),
            ])
        });
        let failures = self.failures.iter().filter(|(_, mean)| **mean > 0.0);
        let hops = self.hops.iter().filter(|(_, hop)| hop.packets + hop.dropped > 0.0).map(|(name, hop)| {
            [name.label().into(), count(hop.packets), bytes(hop.bytes), count(hop.dropped), count(hop.lost)]
        });
        let groups = self.groups.iter().map(|group| {
            let [succeeded, failed, in_progress, not_started] =
                [group.succeeded, group.failed, group.in_progress, group.not_started].map(count);
            [group.name.clone(), succeeded, failed, in_progress, not_started, or_dash(group.completion_s.map(seconds))]
        });
        let servers = (self.servers.iter()).map(|server| {
            [server.name.clone(), count(server.assigned), bytes(server.received_bytes), count(server.refused)]
        });
        vec![
            Table::plain("Times", ["Time", "Mean", "Least", "Most", "Samples"], times),
            Table::plain(
                "Failures",
                ["Reason", "Transfers"],
                failures.map(|(why, mean)| [why.label().into(), count(*mean)]),
            ),
            Table::plain("Hops", ["Hop", "Packets", "Bytes", "Dropped", "Lost"], hops),
            Table::plain(
                "Clients",
                ["Group", "Succeeded", "Failed", "In progress", "Not started", "Completion"],
                groups,
            ),
            Table::plain("Servers", ["Server", "Transfers", "Received", "SYNs refused"], servers),
        ]
    }
}

impl Chart {
    fn of_rates(samples: &[Sample]) -> Self {
        let peak = samples.iter().map(|sample| sample.balancer.received.max(sample.acknowledged)).fold(0.0, f64::max);
        let units = [(1e12, "TB/s"), (1e9, "GB/s"), (1e6, "MB/s"), (1e3, "kB/s")];
        let (size, up) = units.into_iter().find(|(size, _)| peak >= *size).unwrap_or((1.0, "B/s"));
        let series = |name, rate: fn(&Sample) -> f64| {
            Series::exact(name, samples.iter().map(|sample| (sample.end_s, rate(sample) / size)))
        };
        let mut series = vec![
            series("Payload acknowledged", |sample| sample.acknowledged),
            series("Into the balancer", |sample| sample.balancer.received),
            series("Out of the balancer", |sample| sample.balancer.sent),
        ];
        series.retain(|series| series.points.iter().any(|(_, rate)| rate.mean > 0.0));
        Self { title: "Rates in the first trial", across: "Time, s", up, series, ..Self::default() }
    }
}

impl Report for ServiceReport {
    fn sheet(&self) -> Sheet {
        let charts = vec![Chart::of_rates(&self.samples)];
        Sheet {
            headline: self.headline(),
            figures: self.figures(),
            shares: self.shares(),
            cautions: self.cautions(),
            notes: self.notes(),
            charts,
            tables: self.tables(),
            ..Sheet::default()
        }
    }
}
