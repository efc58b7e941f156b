//! One radio link as a row: its far end, its length, a bar for its chance, and its margin.

use egui::{Align2, Rect, Ui, pos2};

use super::colours::Colours;
use super::figures::paint_meter;
use super::text;
use super::theme::{self, GAP};
use crate::network::Verdict;
use crate::study::wording::figures::{chance, short_chance};
use crate::units::{Db, Metres, Units};

/// Where the name, the distance, the bar and the chance end, as shares of a row's width.
const COLUMN_ENDS: [f32; 4] = [0.37, 0.52, 0.70, 0.84];

/// A link, with the figures of its weaker direction.
pub struct LinkRow {
    pub name: String,
    pub distance: Option<Metres>,
    pub chance: f64,
    pub margin: Option<Db>,
    /// In both directions.
    pub is_observed: bool,
}

impl LinkRow {
    fn distance(&self, units: Units) -> String {
        let written = |distance: Metres| units.distance(distance, usize::from(distance.km() < 10.0));
        self.distance.map(written).unwrap_or_default()
    }

    fn margin(&self) -> String {
        let written = |margin: Db| format!("{:+.0} dB", margin.0.floor()).replace('-', "−");
        self.margin.map_or_else(|| "one way".to_owned(), written)
    }

    /// The row in words, for its tooltip and for a screen reader.
    pub fn describe(&self, units: Units) -> String {
        let odds = if self.is_observed { "heard".into() } else { format!("{} chance", chance(self.chance)) };
        format!("{}: {}, {odds} both ways, margin {}", self.name, self.distance(units), self.margin())
    }

    pub fn paint(&self, ui: &Ui, rect: Rect, units: Units) {
        let colours = Colours::of(ui);
        let [name_end, distance_end, bar_end, chance_end] = COLUMN_ENDS.map(|share| rect.left() + share * rect.width());
        let from_right = |right: f32, words: String, colour| {
            let anchor = pos2(right, rect.center().y);
            ui.painter().text(anchor, Align2::RIGHT_CENTER, words, text::regular(text::DETAIL), colour);
        };
        text::paint_line(ui, rect.with_max_x(name_end), &self.name, text::regular(text::BODY), colours.text);
        from_right(distance_end, self.distance(units), colours.weak);
        let colour = match self.margin {
            _ if self.is_observed => theme::GOOD,
            Some(margin) if Verdict::of(self.chance, margin) == Verdict::Good => colours.accent,
            _ => theme::DOUBTFUL,
        };
        paint_meter(ui, Rect::from_x_y_ranges(distance_end + GAP..=bar_end, rect.y_range()), self.chance, colour);
        from_right(chance_end, if self.is_observed { "heard".into() } else { short_chance(self.chance) }, colours.text);
        from_right(rect.right(), self.margin(), colours.weak);
    }
}
