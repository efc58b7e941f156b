//! A run laid out for people.

use super::RunReport;
use crate::choice::Choice;
use crate::meshcore::Role;
use crate::study::sheet::{Figure, Report, Sheet, Table, Tone};
use crate::study::wording::figures::{or_dash, percent};
use crate::text::count_of;

impl Report for RunReport {
    fn sheet(&self) -> Sheet {
        let extent = format!(
            "{} of {} s, each with {} frames sent and {} receptions.",
            count_of(self.trials, "trial"),
            self.duration_s,
            self.transmissions,
            self.receptions
        );
        let mut notes = vec![extent];
        notes.extend(self.chief_loss());
        notes.extend(self.remarks());
        let tables = vec![self.message_table(), self.outcome_table(), self.node_table()];
        Sheet { headline: self.headline(), figures: self.figures(), notes, tables, ..Sheet::default() }
    }
}

impl RunReport {
    /// Delivered, confirmed and time on air. One that the run did not measure is left out.
    pub fn figures(&self) -> Vec<Figure> {
        let share = Figure::of_sampled_share;
        let delivered = self
            .delivery
            .map(|delivery| share("Delivered", "How often a message reaches someone whom it is meant for", delivery));
        let confirmed = self.direct.confirmed.map(|confirmed| {
            share("Confirmed", "How often the sender of a direct message learns that it arrived", confirmed)
        });
        [delivered, confirmed, self.transmitting()].into_iter().flatten().collect()
    }

    /// By the busiest repeater, or by the busiest node where there is no repeater.
    fn transmitting(&self) -> Option<Figure> {
        let repeaters = self.nodes.iter().filter(|node| node.role == Role::Repeater);
        let busiest = repeaters.max_by(|a, b| a.duty_percent.total_cmp(&b.duty_percent)).or(self.busiest_node())?;
        let help = format!(
            "The share of the time that {} sends. Its limit is {:.0}%. What it hears from others comes on top.",
            busiest.name, busiest.duty_limit_percent
        );
        let figure = Figure::new("Transmitting", format!("{:.1}%", busiest.duty_percent), "the busiest node");
        Some(Figure { help, tone: busiest.duty_bound.then_some(Tone::Bad), ..figure })
    }

    fn message_table(&self) -> Table {
        let rows = self.message_rows().map(|row| {
            let latency = row
                .latency
                .map(|latency| format!("{0:.2$} / {1:.2$}", latency.median_s, latency.p95_s, latency.decimals()));
            [
                row.label.into(),
                format!("{:.1}", row.per_trial),
                or_dash(row.share.map(|share| share.as_percent())),
                or_dash(row.share.and_then(|share| share.range_as_percent())),
                or_dash(latency),
            ]
        });
        Table::plain(
            "Delivery by kind",
            ["Messages", "Number in a trial", "Share", "80% range", "Seconds, median / 95%"],
            rows,
        )
    }

    fn outcome_table(&self) -> Table {
        let occurred = self.outcomes.iter().filter(|(_, count)| **count > 0.0);
        let rows = occurred.map(|(outcome, count)| {
            let percent = 100.0 * count / self.receptions.mean;
            [outcome.label().into(), format!("{count:.1}"), format!("{percent:.1}%")]
        });
        Table::plain("What becomes of receptions", ["Outcome", "Number in a trial", "Share"], rows)
    }

    fn node_table(&self) -> Table {
        let tenths = |figure: f64| format!("{figure:.1}");
        let rows = self.by_contention().into_iter().map(|node| {
            let cells = [
                node.name.clone(),
                or_dash(node.delivery.map(percent)),
                tenths(node.airtime_s),
                tenths(node.duty_percent),
                tenths(node.collisions_caused),
                tenths(node.collisions_suffered),
                tenths(node.unique_relays),
                tenths(node.redundant_relays),
                tenths(node.contention),
            ];
            (vec![node.id], cells)
        });
        let headers = [
            "Node",
            "Messages it gets",
            "On air, s",
            "On air, %",
            "Collisions caused",
            "Collisions suffered",
            "Useful relays",
            "Needless relays",
            "Contention score",
        ];
        Table::new("Nodes in one trial, the most contended first", headers, 1, rows)
    }
}
