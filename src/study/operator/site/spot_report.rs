//! The figures and tables about one spot.

use serde::Serialize;

use super::advice::{DeviceAdvice, MastAdvice};
use crate::geo::LatLon;
use crate::network::GOOD_CHANCE;
use crate::propagation::Surroundings;
use crate::study::sheet::Table;
use crate::study::wording::{Named, figures};
use crate::units::{Metres, Units};

/// From this chance on, a spot probably joins the mesh.
const PROBABLE: f64 = 0.7;
/// Under this one it is unlikely to.
const POSSIBLE: f64 = 0.3;

/// What a repeater at one spot would reach and cover, and on what mast.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SpotReport {
    /// `None` if the model does not count them.
    pub surroundings: Option<Surroundings>,
    /// The chance that it reaches the mesh both ways.
    pub chance: f64,
    /// The strongest first.
    pub two_way: Vec<Reached>,
    /// Those that it may reach, with too little margin to count on.
    pub weak: Vec<Reached>,
    /// It hears them, and they do not hear it.
    pub hears_only: Vec<Named>,
    pub heard_only_by: Vec<Named>,
    pub covers_km2: f64,
    /// Of that, what no other repeater covers.
    pub adds_km2: f64,
    /// The lowest whole height that links both ways to the mesh, with a good chance.
    pub lowest_mast_m: Option<u32>,
    /// How many nodes it reaches both ways at 1 m, 2 m and so on.
    pub reached_by_mast: Vec<usize>,
    pub chance_by_mast: Vec<f64>,
    pub better_spot: Option<LatLon>,
    /// Whether the spot itself seems to be on water.
    pub is_on_water: bool,
    pub mast: MastAdvice,
    /// `None` if there is nobody to link with.
    pub device: Option<DeviceAdvice>,
    /// What it is to join, in words; `None` if the plan has no nodes.
    #[serde(skip)]
    pub(super) aim: Option<&'static str>,
}

/// A node in reach of the spot. The figures are those of the weaker direction.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reached {
    #[serde(flatten)]
    pub node: Named,
    pub distance_km: f64,
    pub chance: f64,
    pub margin_db: f64,
}

impl SpotReport {
    pub(crate) const NEIGHBOURS_TABLE: &str = "Whom it reaches";

    /// The answer in one sentence.
    pub(super) fn sentence(&self, harms: bool, units: Units) -> String {
        if self.is_on_water {
            return "This spot seems to be on water.".into();
        }
        let Some(aim) = self.aim else {
            return format!("A repeater here would serve about {}.", units.area(self.covers_km2));
        };
        let joins = match self.chance {
            GOOD_CHANCE.. if !self.two_way.is_empty() => format!("Very likely reaches {aim} both ways"),
            PROBABLE.. if self.two_way.is_empty() => format!("Probably reaches {aim}, by weak links only"),
            PROBABLE.. => format!("Probably reaches {aim} both ways"),
            POSSIBLE.. => format!("May or may not reach {aim}, so test it first"),
            _ => format!("Unlikely to reach {aim} from here"),
        };
        if harms { format!("{joins}. It would lower delivery.") } else { format!("{joins}.") }
    }

    /// On the mast and the device.
    pub(super) fn advice(&self, units: Units) -> impl Iterator<Item = String> {
        let mast = format!("{}. {}", self.mast.title(units), self.mast.reason(units));
        let device = self.device.map(|device| format!("{}. {}", device.title(), device.reason()));
        [mast].into_iter().chain(device)
    }

    fn way_with(&self, node: &Named) -> &'static str {
        if self.hears_only.contains(node) {
            "It hears, but is not heard"
        } else if self.heard_only_by.contains(node) {
            "It is heard, but does not hear"
        } else {
            "Weak"
        }
    }

    pub(super) fn tables(&self, units: Units) -> [Table; 2] {
        let row = |link: &Reached, way: &str| {
            let distance = units.km_or_miles(Metres::from_km(link.distance_km));
            let [distance, margin] = [distance, link.margin_db].map(|figure| format!("{figure:.1}"));
            (vec![link.node.id], [link.node.name.clone(), way.into(), distance, figures::chance(link.chance), margin])
        };
        let both_ways = self.two_way.iter().map(|link| row(link, "Both ways"));
        let weak = self.weak.iter().map(|link| row(link, self.way_with(&link.node)));
        // The other direction of these is too faint to have been worked out.
        let unmeasured = (self.hears_only.iter().chain(&self.heard_only_by))
            .filter(|node| self.weak.iter().chain(&self.two_way).all(|link| link.node != **node))
            .map(|node| (vec![node.id], [node.name.as_str(), self.way_with(node), "-", "-", "-"].map(String::from)));
        let counts = &self.reached_by_mast;
        let steps = (0..counts.len()).filter(|&index| counts[index] != if index == 0 { 0 } else { counts[index - 1] });
        [
            Table::new(
                Self::NEIGHBOURS_TABLE,
                ["Node", "Link", units.pick("km", "mi"), "Chance", "Margin, dB"],
                2,
                both_ways.chain(weak).chain(unmeasured),
            ),
            Table::new(
                "Masts",
                [units.pick("From, m", "From, ft"), "Nodes reached both ways", "Chance of the mesh"],
                0,
                steps.map(|index| {
                    (
                        Vec::new(),
                        [
                            format!("{:.0}", units.metres_or_feet(Metres(index as f64 + 1.0))),
                            counts[index].to_string(),
                            figures::chance(self.chance_by_mast[index]),
                        ],
                    )
                }),
            ),
        ]
    }
}
