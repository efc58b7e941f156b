//! One path or a chain of them, as data and laid out for people.

use serde::{Serialize, Serializer};
use serde_json::json;

use super::PathReport;
use crate::study::sheet::{Report, Sheet, Table};
use crate::units::{Metres, Units};

/// The legs of a path through two or more points.
pub struct ChainReport {
    pub legs: Vec<PathReport>,
    pub units: Units,
}

/// A lone leg is written as itself.
impl Serialize for ChainReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let [only] = &self.legs[..] {
            return only.serialize(serializer);
        }
        let distance_km: f64 = self.legs.iter().map(|leg| leg.distance_km).sum();
        json!({ "distance_km": distance_km, "legs": self.legs }).serialize(serializer)
    }
}

impl Report for ChainReport {
    fn sheet(&self) -> Sheet {
        let mut sentences = self.legs.iter().flat_map(|leg| leg.sentences(self.units));
        Sheet {
            headline: sentences.next().unwrap_or_default(),
            notes: sentences.collect(),
            tables: self.legs.iter().filter_map(PathReport::budget_table).collect(),
            ..Sheet::default()
        }
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for leg in &self.legs {
            if leg.terrain_missing {
                warnings.push(format!("terrain missing between {} and {}", leg.from, leg.to));
            }
            warnings.extend(leg.caution.map(str::to_owned));
        }
        warnings
    }
}

impl PathReport {
    /// Its ends, its verdict, and what stands in its way.
    pub(crate) fn sentences(&self, units: Units) -> Vec<String> {
        let distance = units.distance(Metres::from_km(self.distance_km), 2);
        let ends = format!("{} to {}: {distance}, bearing {:.0}°.", self.from, self.to, self.bearing_deg);
        let mut sentences = vec![ends, self.summary(units)];
        sentences.extend(self.sight(units));
        sentences.extend(self.describe_loss());
        sentences.extend(self.describe_surroundings());
        sentences
    }

    /// `None` where the loss is unknown, or has no range.
    fn describe_loss(&self) -> Option<String> {
        let loss = self.loss_db?;
        let [low, high] = self.loss_range_db.filter(|[low, high]| low < high)?;
        Some(format!("The loss is about {:.0} dB, and probably {:.0} to {:.0}.", loss.0, low.0, high.0))
    }

    /// The link budget in both directions. `None` where terrain is missing.
    fn budget_table(&self) -> Option<Table> {
        let lines = self.forward?.lines().into_iter().zip(self.back?.lines());
        let rows = lines.map(|((label, forward, unit, _), (_, back, ..))| {
            [format!("{label}, {unit}"), format!("{forward:.1}"), format!("{back:.1}")]
        });
        let forward = format!("{} to {}", self.from, self.to);
        let back = format!("{} to {}", self.to, self.from);
        Some(Table::plain("", ["", &forward, &back], rows))
    }
}
