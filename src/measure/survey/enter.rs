//! A survey's readings, into a plan.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::notebook::{Notebook, Visit};
use crate::choice::Choice;
use crate::device::Neighbour;
use crate::import::merge_links;
use crate::measure::keys::KeyIndex;
use crate::measure::settings::{board_of, firmware_of, plan_values};
use crate::meshcore::PublicKey;
use crate::observed::FRESH;
use crate::plan::{Measurement, NodeKey, ObservedLink, Overrides, Plan, Value};
use crate::radio::Board;
use crate::study::wording::figures::hundredths;

impl Visit {
    /// A table keeps a neighbour until the next restart, however long ago it was heard.
    pub(super) fn current_neighbours(&self) -> impl Iterator<Item = &Neighbour> {
        self.neighbours.iter().flatten().filter(|neighbour| i64::from(neighbour.seconds_ago) <= FRESH.as_secs())
    }

    /// As a plan holds them. A value that no plan can hold is left out. `planned_board` serves if none was read.
    pub(super) fn values(&self, planned_board: Board) -> Overrides<NodeKey> {
        let board = self.board.as_deref().and_then(board_of);
        let mut values = Vec::new();
        values.extend(board.map(|board| (NodeKey::Board, Value::Choice(board.index()))));
        let firmware = self.version.as_deref().and_then(firmware_of);
        values.extend(firmware.map(|firmware| (NodeKey::Firmware, Value::Choice(firmware.index()))));
        let noise = self.status.as_ref().map(|status| Value::Number(status.noise_floor_dbm.into()));
        values.extend(noise.map(|noise| (NodeKey::NoiseFloor, noise)));
        if let Some(list) = &self.regions {
            values.push((NodeKey::RelayUnscoped, Value::Flag(list.relays_unscoped)));
            values.extend(list.is_complete.then(|| (NodeKey::Regions, Value::Regions(list.regions.clone()))));
        }
        let board = board.unwrap_or(if self.board.is_some() { Board::Unknown } else { planned_board });
        values.extend(self.settings.iter().flat_map(|reading| plan_values(reading, board)));
        let mut settings = Overrides::default();
        for (key, value) in values {
            let _ = settings.set(key, value);
        }
        settings
    }
}

impl Notebook {
    /// For each link between two nodes of the plan, the mean of its readings, with the time of the latest.
    pub(super) fn links(&self, keys: &KeyIndex) -> Vec<ObservedLink> {
        let mut links = BTreeMap::<_, Vec<ObservedLink>>::new();
        let mut add = |from: &PublicKey, to: &PublicKey, snr_db: f64, at: Timestamp| {
            let Some((from, to)) = keys.find(from.bytes()).zip(keys.find(to.bytes())) else { return };
            let link =
                ObservedLink { from, to, snr_db: Some(snr_db), count: None, inferred: false, measured: Some(at) };
            if link.check().is_ok() {
                links.entry((from, to)).or_default().push(link);
            }
        };
        for visit in &self.visits {
            for neighbour in visit.current_neighbours() {
                let age = SignedDuration::from_secs(neighbour.seconds_ago.into());
                let at = whole_second(visit.at.unwrap_or(self.started));
                add(&neighbour.key, &visit.key, neighbour.snr_db, at.checked_sub(age).unwrap_or(at));
            }
        }
        for trace in &self.traces {
            let Some([there, back]) = trace.snrs_db else { continue };
            add(&trace.repeater, &trace.neighbour, there, whole_second(trace.at));
            add(&trace.neighbour, &trace.repeater, back, whole_second(trace.at));
        }
        if let Some(earshot) = &self.earshot {
            for repeater in &earshot.repeaters {
                add(&repeater.key, &earshot.companion, repeater.snr_here_db, whole_second(earshot.at));
                add(&earshot.companion, &repeater.key, repeater.snr_there_db, whole_second(earshot.at));
            }
            for traced in &self.loops {
                let way = [&earshot.companion].into_iter().chain(&traced.stops).chain([&earshot.companion]);
                for ([from, to], &snr_db) in Vec::from_iter(way).array_windows().zip(traced.snrs_db.iter().flatten()) {
                    add(from, to, snr_db, whole_second(traced.at));
                }
            }
        }
        links.values().map(|readings| pooled(readings)).collect()
    }

    /// Entering the same readings again changes nothing.
    pub fn enter(&self, plan: &mut Plan) {
        let before = plan.clone();
        let keys = KeyIndex::of(plan);
        for visit in &self.visits {
            let Some((node, at)) = keys.find(visit.key.bytes()).and_then(|id| before.node(id)).zip(visit.at) else {
                continue;
            };
            let at = whole_second(at);
            let settings = visit.values(before.settings_of(node).board);
            plan.enter_measurement(node.id, Measurement { at, settings });
        }
        let counts: BTreeMap<_, _> =
            before.observed_links.iter().map(|link| ((link.from, link.to), link.count)).collect();
        let with_count =
            |link: ObservedLink| ObservedLink { count: counts.get(&(link.from, link.to)).copied().flatten(), ..link };
        merge_links(self.links(&keys).into_iter().map(with_count), plan);
        plan.note_new_readings(&before);
    }
}

fn pooled(readings: &[ObservedLink]) -> ObservedLink {
    let sum_db: f64 = readings.iter().filter_map(|reading| reading.snr_db).sum();
    ObservedLink {
        snr_db: Some(hundredths(sum_db / readings.len() as f64)),
        measured: readings.iter().filter_map(|reading| reading.measured).max(),
        ..readings[0]
    }
}

fn whole_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
