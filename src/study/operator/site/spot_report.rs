//! The figures and tables about one spot.

use serde::Serialize;

use crate::geo::LatLon;
use crate::propagation::Surroundings;
use crate::study::sheet::Table;
use crate::study::wording::{Named, figures};
use crate::units::{Metres, Units};

/// What a repeater at one spot would reach and cover, and on what mast.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SpotReport {
    /// `None` if the model does not count them.
    pub surroundings: Option<Surroundings>,
    /// The chance that it reaches the mesh both ways.
    pub chance: f64,
    /// The strongest first.
    pub two_way: Vec<Reached>,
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
}

/// A node that the spot has a link with, both ways.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reached {
    #[serde(flatten)]
    pub node: Named,
    pub distance_km: f64,
    pub chance: f64,
    pub margin_db: f64,
}

impl SpotReport {
    pub(super) fn tables(&self, units: Units) -> [Table; 2] {
        let kinds =
            [(&self.hears_only, "It hears, but is not heard"), (&self.heard_only_by, "It is heard, but does not hear")];
        let one_way = kinds.into_iter().flat_map(|(nodes, how)| {
            nodes.iter().map(move |node| (vec![node.id], [node.name.as_str(), how, "-", "-", "-"].map(String::from)))
        });
        let both_ways = self.two_way.iter().map(|link| {
            let distance = units.km_or_miles(Metres::from_km(link.distance_km));
            let [distance, margin] = [distance, link.margin_db].map(|figure| format!("{figure:.1}"));
            (
                vec![link.node.id],
                [link.node.name.clone(), "Both ways".into(), distance, figures::chance(link.chance), margin],
            )
        });
        let counts = &self.reached_by_mast;
        let steps = (0..counts.len()).filter(|&index| counts[index] != if index == 0 { 0 } else { counts[index - 1] });
        [
            Table::new(
                "Whom it reaches",
                ["Node", "Link", units.pick("km", "mi"), "Chance", "Margin, dB"],
                2,
                both_ways.chain(one_way),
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
