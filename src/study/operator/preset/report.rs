//! What one choice of radio settings does, as figures and in words.

use serde::Serialize;

use crate::plan::Radio;
use crate::study::operator::stress::roughly;
use crate::study::sheet::{Figure, Report, Sheet, Table, Tone};
use crate::study::trials::compare::CompareReport;
use crate::study::wording::Named;
use crate::text::count_of;

/// The answer of `preset`: what the mesh gains and loses on other radio settings.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PresetReport {
    pub radio: Radio,
    /// Each direction counts.
    pub links_lost: Vec<[Named; 2]>,
    pub links_gained: usize,
    /// Before and after.
    pub islands: [usize; 2],
    pub stranded: Vec<Named>,
    pub effect: Option<CompareReport>,
    /// The messages an hour at which delivery starts to fall, before and after.
    pub knee_per_hour: Option<[Option<f64>; 2]>,
    /// That it is another band, and the rules that it breaks and the plan does not.
    pub cautions: Vec<String>,
    /// What differs from the plan's settings.
    #[serde(skip)]
    pub(super) change: String,
    /// Whether a node on the old settings could no longer decode the others.
    #[serde(skip)]
    pub(super) changes_channel: bool,
}

impl PresetReport {
    fn links(&self) -> String {
        format!("the mesh loses {} and gains {}", count_of(self.links_lost.len(), "link"), self.links_gained)
    }

    pub(super) fn figures(&self) -> Vec<Figure> {
        let delivery = self.effect.as_ref().and_then(|effect| effect.delivery_figure());
        let links =
            Figure::new("Links lost", self.links_lost.len().to_string(), format!("{} gained", self.links_gained))
                .with_help("Each direction counts.");
        let last = match self.knee_per_hour {
            Some([Some(before), Some(after)]) => {
                Figure::new("Capacity", roughly(after), format!("was {}", roughly(before)))
                    .with_help("Roughly the messages an hour at which delivery starts to fall.")
            }
            _ => Figure::of_count("Cut off", self.stranded.len(), "nodes", Tone::Bad)
                .with_help("Nodes that would lose every two-way path to the mesh."),
        };
        delivery.into_iter().chain([links, last]).collect()
    }
}

impl Report for PresetReport {
    fn sheet(&self) -> Sheet {
        let Radio { frequency_mhz, bandwidth_khz, sf, cr, .. } = self.radio;
        let [islands_before, islands_after] = self.islands;
        let capacity = self.knee_per_hour.map(|knees| {
            let [before, after] = knees.map(|knee| knee.map_or_else(|| "no load that was tried".into(), roughly));
            format!("Capacity, as the messages an hour at which delivery starts to fall: {before} now, {after} then.")
        });
        let notes = [
            format!("On {frequency_mhz} MHz, {bandwidth_khz} kHz, SF{sf}, CR 4/{cr} {}.", self.links()),
            format!("Islands: {islands_before} now, {islands_after} then."),
            "Observed links and noise floors are carried over by the change in bandwidth.".into(),
        ];
        let cut_off = (!self.stranded.is_empty()).then(|| format!("It cuts off {}.", Named::list(&self.stranded)));
        let lost = self.links_lost.iter().map(|ends| (Named::ids(ends), ends.clone().map(|end| end.name)));
        let effect = self.effect.iter().flat_map(|effect| [effect.overall_table("Overall"), effect.node_table()]);
        let measured = self.effect.as_ref().filter(|effect| effect.delivery.is_some());
        Sheet {
            headline: format!("On {}, {}.", self.change, measured.map_or_else(|| self.links(), CompareReport::verdict)),
            figures: self.figures(),
            cautions: self.cautions.iter().cloned().chain(cut_off).collect(),
            notes: capacity.into_iter().chain(notes).collect(),
            tables: effect.chain([Table::new("Links lost", ["From", "To"], 2, lost)]).collect(),
            node_points: self.effect.as_ref().and_then(CompareReport::node_points),
            ..Sheet::default()
        }
    }
}
