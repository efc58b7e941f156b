//! What has been heard so far, as figures, tables and lines on the map.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Monitor;
use crate::measure::keys::{named, short_key};
use crate::measure::{span_text, time_text};
use crate::plan::{NodeId, Plan};
use crate::study::sheet::{Figure, Lines, Report, Sheet, Table, Tone};
use crate::study::wording::Named;
use crate::study::wording::figures::or_dash;
use crate::text::count_of;

/// A flood's hops stay on the map for this long.
const PASSING_TIME: SignedDuration = SignedDuration::from_secs(5);
/// A shorter time gives no rate worth showing.
const MIN_RATE_S: f64 = 60.0;
const MAX_ROWS: usize = 50;

/// What a radio or a broker has heard since listening began.
#[derive(Clone, Debug, Serialize)]
pub struct ListenReport {
    pub listened_s: f64,
    /// Each once, however many copies were heard.
    pub packets: u64,
    pub floods: u64,
    pub floods_per_hour: Option<f64>,
    /// Frames and messages that could not be read, or that are past a limit.
    pub passed_over: u64,
    pub observers: Vec<Observer>,
    /// The most used first.
    pub links: Vec<Link>,
    pub quiet: Vec<Quiet>,
    /// Why nothing is being heard, while that is so.
    pub outage: Option<String>,
    #[serde(skip)]
    passing: Vec<[NodeId; 2]>,
    #[serde(skip)]
    plan: Arc<Plan>,
}

/// What one observer has heard.
#[derive(Clone, Debug, Serialize)]
pub struct Observer {
    pub name: String,
    pub floods: u64,
    pub flood_copies: u64,
    /// The share of the time that was filled by frames which it decoded.
    pub busy_share: Option<f64>,
}

/// One direction of a link that floods crossed.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    pub from: Named,
    pub to: Named,
    pub copies: u64,
    pub snr_db: Option<f64>,
    pub is_inferred: bool,
}

/// A repeater that no longer relays.
#[derive(Clone, Debug, Serialize)]
pub struct Quiet {
    #[serde(flatten)]
    pub node: Named,
    pub last_relayed: Timestamp,
}

impl Monitor {
    pub fn report(&self, now: Timestamp) -> ListenReport {
        let plan = &self.plan;
        let per_second = |amount: f64| (self.listened_s >= MIN_RATE_S).then(|| amount / self.listened_s);
        let observers = self.observers.iter().map(|(key, counts)| Observer {
            name: self.keys.named(plan, key).map_or_else(|| short_key(key), |node| node.name),
            floods: counts.floods,
            flood_copies: counts.flood_copies,
            busy_share: per_second(counts.airtime_s),
        });
        let mut observers: Vec<_> = observers.collect();
        observers.sort_by_key(|observer| Reverse(observer.flood_copies));
        let links = self.links.iter().filter_map(|(&[from, to], link)| {
            let (from, to) = named(plan, from).zip(named(plan, to))?;
            Some(Link { from, to, copies: link.copies, snr_db: link.snr_db, is_inferred: link.is_inferred })
        });
        let mut links: Vec<_> = links.collect();
        links.sort_by_key(|link| Reverse(link.copies));
        let quiet =
            self.quiet(now).filter_map(|(id, last_relayed)| Some(Quiet { node: named(plan, id)?, last_relayed }));
        let passing = self.passing.iter().filter(|(at, _)| now.duration_since(*at) < PASSING_TIME);
        ListenReport {
            listened_s: self.listened_s,
            packets: self.packets,
            floods: self.floods,
            floods_per_hour: per_second(3600.0 * self.floods as f64),
            passed_over: self.passed_over,
            observers,
            links,
            quiet: quiet.collect(),
            outage: self.outage.clone(),
            passing: passing.map(|(_, ends)| *ends).collect(),
            plan: Arc::clone(plan),
        }
    }
}

impl ListenReport {
    /// Without the floods that were passing.
    pub fn stopped(self) -> Self {
        Self { passing: Vec::new(), ..self }
    }

    fn headline(&self) -> String {
        let rate = self.floods_per_hour.map(|rate| format!(", which is {rate:.0} floods an hour")).unwrap_or_default();
        format!("{} in {}{rate}.", count_of(self.packets as usize, "packet"), span_text(self.listened_s))
    }

    fn figures(&self) -> Vec<Figure> {
        let busiest = self.observers.iter().filter_map(|observer| observer.busy_share).reduce(f64::max);
        let busy =
            Figure::new("Channel in use", or_dash(busiest.map(|share| format!("{:.1}%", 100.0 * share))), "at least");
        vec![
            Figure::new("Floods", or_dash(self.floods_per_hour.map(f64::round)), "an hour"),
            busy.with_help("The time that decoded frames filled, at the busiest observer."),
            Figure::new("Links", self.links.len().to_string(), "seen in use"),
        ]
    }

    fn tables(&self) -> Vec<Table> {
        let quiet =
            self.quiet.iter().map(|each| (vec![each.node.id], [each.node.name.clone(), time_text(each.last_relayed)]));
        let observer = |each: &Observer| {
            let copies = (each.floods > 0).then(|| format!("{:.1}", each.flood_copies as f64 / each.floods as f64));
            let busy = each.busy_share.map(|share| format!("{:.1}", 100.0 * share));
            [each.name.clone(), each.floods.to_string(), or_dash(copies), or_dash(busy)]
        };
        let link = |link: &Link| {
            let basis = if link.is_inferred { "A short id" } else { "Full ids" };
            let cells = [
                link.from.name.clone(),
                link.to.name.clone(),
                basis.into(),
                link.copies.to_string(),
                or_dash(link.snr_db),
            ];
            (vec![link.from.id, link.to.id], cells)
        };
        let observers = self.observers.iter().take(MAX_ROWS).map(observer);
        let links = self.links.iter().take(MAX_ROWS).map(link);
        vec![
            Table::new("Gone quiet", ["Repeater", "Last relayed by"], 2, quiet),
            Table::plain("Observers", ["Observer", "Floods", "Copies of each", "Channel in use, %"], observers),
            Table::new("Busiest links", ["From", "To", "Told by", "Copies", "SNR, dB"], 3, links),
        ]
    }
}

impl Report for ListenReport {
    fn sheet(&self) -> Sheet {
        let quiet: Vec<_> = self.quiet.iter().map(|quiet| quiet.node.clone()).collect();
        let mut cautions = Vec::from_iter(self.outage.as_ref().map(|cause| format!("Nothing is heard: {cause}.")));
        cautions.extend((!quiet.is_empty()).then(|| format!("No longer seen to relay: {}.", Named::list(&quiet))));
        let mut notes = vec![format!(
            "Floods crossed {}. Observers miss some packets, so the real load is no lower.",
            count_of(self.links.len(), "link")
        )];
        if self.passed_over > 0 {
            notes.push(format!("Passed over: {}.", count_of(self.passed_over as usize, "other message")));
        }
        let heard = |is_inferred: bool| {
            self.links.iter().filter(move |link| link.is_inferred == is_inferred).map(|link| [link.from.id, link.to.id])
        };
        let lines = vec![
            Lines { is_dashed: true, ..Lines::between(&self.plan, "Heard, by a short id", Tone::Faint, heard(true)) },
            Lines::between(&self.plan, "Heard", Tone::Faint, heard(false)),
            Lines::between(&self.plan, "Floods just now", Tone::Good, self.passing.iter().copied()),
        ];
        let node_groups = Vec::from_iter(
            (!quiet.is_empty()).then(|| ("Gone quiet".into(), Named::ids(&quiet).into_iter().collect())),
        );
        let headline = self.headline();
        Sheet {
            headline,
            figures: self.figures(),
            cautions,
            notes,
            tables: self.tables(),
            lines,
            node_groups,
            ends_with_sentences: true,
            ..Sheet::default()
        }
    }
}
