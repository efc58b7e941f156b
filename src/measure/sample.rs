//! One sample of a drive test, taken live: which repeaters does the companion hear from here?

use std::sync::Arc;

use serde::Serialize;

use super::keys::{KeyIndex, short_key};
use crate::device::{Companion, Discovered};
use crate::error::Result;
use crate::geo::LatLon;
use crate::plan::{DriveSample, Plan};
use crate::study::sheet::{Lines, Report, Sheet, Table, Tone};
use crate::study::wording::Named;
use crate::text::count_of;

/// A repeater in earshot, with its name if the plan has it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InEarshot {
    pub node: Option<Named>,
    #[serde(flatten)]
    pub reading: Discovered,
    #[serde(skip)]
    position: Option<LatLon>,
}

/// The repeaters that answered at one spot.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sample {
    pub position: LatLon,
    pub heard: Vec<InEarshot>,
}

impl InEarshot {
    fn name(&self) -> String {
        let stranger = || short_key(&self.reading.key) + " (not in the plan)";
        self.node.as_ref().map_or_else(stranger, |node| node.name.clone())
    }
}

/// Transmits one short packet, which no repeater relays.
pub fn sample(companion: &mut Companion, plan: &Plan, position: LatLon) -> Result<Sample> {
    Ok(Sample { position, heard: in_earshot(plan, &companion.discover()?) })
}

/// The loudest first.
pub(super) fn in_earshot(plan: &Plan, found: &[Discovered]) -> Vec<InEarshot> {
    let keys = KeyIndex::of(plan);
    let describe = |reading: &Discovered| {
        let node = keys.named(plan, &reading.key);
        let position = node.as_ref().and_then(|node| plan.node(node.id)?.position);
        InEarshot { node, reading: reading.clone(), position }
    };
    let mut heard: Vec<_> = found.iter().map(describe).collect();
    heard.sort_by(|a, b| b.reading.snr_here_db.total_cmp(&a.reading.snr_here_db));
    heard
}

pub(super) fn earshot_table(heard: &[InEarshot]) -> Table {
    let row = |heard @ InEarshot { node, reading, .. }: &InEarshot| {
        let [here, there, rssi] =
            [reading.snr_here_db, reading.snr_there_db, reading.rssi_here_dbm].map(|level| level.to_string());
        (Named::ids(node.as_slice()), [heard.name(), here, there, rssi])
    };
    Table::new("In earshot", ["Repeater", "You hear it, dB", "It hears you, dB", "RSSI, dBm"], 1, heard.iter().map(row))
}

impl Sample {
    /// A repeater that kept silent is not entered as a miss, since it may have been busy or have answered others.
    pub fn enter(&self, plan: &mut Plan) {
        for InEarshot { node, reading, .. } in &self.heard {
            let Some(from) = node.as_ref().map(|node| node.id).filter(|&id| plan.node(id).is_some()) else { continue };
            let sample = DriveSample {
                from,
                position: self.position,
                snr_db: Some(reading.snr_here_db),
                rssi_dbm: Some(reading.rssi_here_dbm).filter(|rssi| *rssi < 0.0),
            };
            Arc::make_mut(&mut plan.drive_samples).push(sample);
        }
    }
}

impl Report for Sample {
    fn sheet(&self) -> Sheet {
        let segments = self.heard.iter().filter_map(|heard| Some([heard.position?, self.position])).collect();
        let silence = "A repeater answers four such calls in two minutes, and two answers can collide. So silence does \
            not prove that one is out of reach.";
        let headline = match self.heard.first() {
            None => "No repeater answered, so no sample was added.".into(),
            Some(loudest) => format!(
                "{} answered. You hear {} at {} dB, and it hears you at {} dB.",
                count_of(self.heard.len(), "repeater"),
                loudest.name(),
                loudest.reading.snr_here_db,
                loudest.reading.snr_there_db
            ),
        };
        Sheet {
            headline,
            notes: vec![format!("Taken at {}.", self.position.tidied()), silence.into()],
            tables: vec![earshot_table(&self.heard)],
            lines: vec![Lines { name: "Heard from here".into(), tone: Tone::Good, is_dashed: false, segments }],
            ..Sheet::default()
        }
    }
}
