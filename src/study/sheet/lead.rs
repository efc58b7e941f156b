//! What an answer opens with: a few figures, a bar of shares, and numbered places on the map.

use std::fmt;

use super::Tone;
use crate::geo::LatLon;
use crate::study::stats::Estimate;

/// One of the two or three figures that lead an answer. Each text is short enough for a tile: about 16 letters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    pub label: String,
    /// With its unit.
    pub value: String,
    /// How sure it is, or what it is of.
    pub detail: String,
    /// Its meaning and method, which show under the pointer.
    pub help: String,
    /// Whether it is good or bad news, if it is either.
    pub tone: Option<Tone>,
}

impl Figure {
    pub fn new(label: impl Into<String>, value: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { label: label.into(), value: value.into(), detail: detail.into(), ..Self::default() }
    }

    /// A share, with the range that it probably has on the real mesh, or else its sampling error.
    pub fn of_share(label: &str, share: Estimate) -> Self {
        let detail = match (share.range, share.ci95) {
            (Some([low, high]), _) => format!("likely {:.0}–{:.0}", (100.0 * low).floor(), (100.0 * high).ceil()),
            (None, Some(ci95)) => format!("± {:.1}", 100.0 * ci95.min(1.0)),
            (None, None) => String::new(),
        };
        Self::new(label, format!("{:.0}%", 100.0 * share.mean), detail)
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn with_tone(self, tone: Tone) -> Self {
        Self { tone: Some(tone), ..self }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.label, self.value)?;
        if !self.detail.is_empty() {
            write!(formatter, ", {}", self.detail)?;
        }
        Ok(())
    }
}

/// A whole in its parts, the largest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Shares {
    pub title: String,
    pub parts: Vec<Share>,
}

/// One part of a whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Share {
    pub label: String,
    /// Of the whole, from 0 to 1.
    pub fraction: f64,
    /// As it is written beside the label.
    pub value: String,
}

/// A place that an answer points at.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    /// That of its action or row, counted from one.
    pub number: usize,
    pub position: LatLon,
    pub label: String,
}
