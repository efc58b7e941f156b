//! From values to colours: a few named bands for each layer, which the window, the exports and the report share.
//!
//! Bands run from sand to deep teal, or through warm colours for a burden. Their order rests on lightness and on yellow
//! against blue, which the common kinds of colour blindness keep. None is the blue of water.

use std::ops::Range;

use super::Palette;
use crate::choice::Choice;
use crate::plan::NodeId;
use crate::study::coverage::{Layer, LayerMap};

/// A colour as red, green and blue.
pub type Rgb = [u8; 3];

/// From the palettes of Tol, and of Okabe and Ito, without their light blues.
const CATEGORIES: [Rgb; 10] = [
    [230, 159, 0],
    [0, 158, 115],
    [170, 68, 153],
    [213, 94, 0],
    [92, 70, 180],
    [153, 153, 51],
    [204, 102, 119],
    [17, 119, 51],
    [136, 34, 85],
    [221, 204, 60],
];

/// A strong colour that is laid on thinly, so that the relief and the names under it still show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ink {
    pub colour: Rgb,
    /// How much of the ground it hides, from 0 to 1.
    pub strength: f32,
}

const ROSE: Ink = Ink::new([214, 72, 52], 0.34);
const SAND: Ink = Ink::new([246, 186, 56], 0.3);
const MINT: Ink = Ink::new([56, 180, 130], 0.31);
const TEAL: Ink = Ink::new([8, 152, 142], 0.57);
const ORANGE: Ink = Ink::new([226, 116, 24], 0.44);
const RUST: Ink = Ink::new([200, 58, 28], 0.56);
const WINE: Ink = Ink::new([150, 24, 84], 0.66);
const PLUM: Ink = Ink::new([160, 70, 170], 0.4);

/// For the markers of nodes.
const POOR: Ink = Ink::new([200, 56, 30], 1.0);
const DOUBTFUL: Ink = Ink::new([240, 170, 40], 1.0);
const FAIR: Ink = Ink::new([104, 200, 170], 1.0);
const GOOD: Ink = Ink::new([0, 122, 116], 1.0);
const PALE: Ink = Ink::new([244, 218, 150], 1.0);
const WORST: Ink = Ink::new([126, 18, 70], 1.0);

impl Ink {
    pub const fn new(colour: Rgb, strength: f32) -> Self {
        Self { colour, strength }
    }

    /// How it looks on level ground of this colour.
    pub fn over(self, ground: Rgb) -> Rgb {
        let mix = |channel: usize| {
            f32::from(ground[channel]) * (1.0 - self.strength) + f32::from(self.colour[channel]) * self.strength
        };
        [0, 1, 2].map(|channel| mix(channel).round() as u8)
    }

    /// How it looks on the light map, for a file or a key that needs a solid colour.
    pub fn solid(self) -> Rgb {
        self.over(Palette::LIGHT.land)
    }
}

/// A range of values that share a name and a colour.
#[derive(Clone, Debug)]
pub struct Band {
    pub name: &'static str,
    /// Its values in figures, such as "50–75%". It is empty where the name says it all.
    pub figures: String,
    pub values: Range<f32>,
    pub ink: Ink,
}

impl Band {
    /// Its name with its figures.
    pub fn meaning(&self) -> String {
        if self.figures.is_empty() { self.name.to_owned() } else { format!("{} ({})", self.name, self.figures) }
    }
}

/// Bands in rising order. A value that is in none of them is left clear.
#[derive(Clone, Debug)]
pub struct Bands(pub Vec<Band>);

impl Bands {
    /// Each step is the value that it starts at, its name and its ink. The last has no end.
    pub(super) fn rising(unit: &str, steps: &[(f32, &'static str, Ink)]) -> Self {
        let band = |(index, &(start, name, ink)): (usize, &(f32, &'static str, Ink))| {
            let end = steps.get(index + 1).map(|next| next.0);
            let low = rounded(start);
            let figures = match end {
                Some(end) => format!("{low}–{}{unit}", rounded(end)),
                None => format!("{low}+{unit}").replace("+%", "%+"),
            };
            Band { name, figures, values: start..end.unwrap_or(f32::INFINITY), ink }
        };
        Self(steps.iter().enumerate().map(band).collect())
    }

    /// For the values 1, 2 and 3, of which the last stands for any more too.
    fn counted([one, two, three]: [(&'static str, Ink); 3]) -> Self {
        let mut bands = Self::rising("", &[(1.0, one.0, one.1), (2.0, two.0, two.1), (3.0, three.0, three.1)]);
        for band in &mut bands.0 {
            band.figures.clear();
        }
        bands
    }

    /// For a difference. One of less than `small` either way is in no band.
    fn change(small: f32, large: f32, names: [&'static str; 4], inks: [Ink; 4]) -> Self {
        let ranges = [
            f32::NEG_INFINITY..(-large).next_up(),
            (-large).next_up()..(-small).next_up(),
            small..large,
            large..f32::INFINITY,
        ];
        let [small, large] = [small, large].map(rounded);
        let least = |sign: char| if small == 0.0 { String::new() } else { format!("{sign}{small}") };
        let figures = [format!("−{large}"), least('−'), least('+'), format!("+{large}")];
        let band = |index: usize| Band {
            name: names[index],
            figures: figures[index].clone(),
            values: ranges[index].clone(),
            ink: inks[index],
        };
        Self((0..4).map(band).collect())
    }

    /// For the share of its messages that a node gets, in percent.
    pub fn node_delivery() -> Self {
        Self::rising(
            "%",
            &[(0.0, "Few", POOR), (50.0, "Some", DOUBTFUL), (75.0, "Most", FAIR), (90.0, "Nearly all", GOOD)],
        )
    }

    /// For what is worse when higher, with bands that start at zero and at these values.
    pub fn node_burden([medium, high, highest]: [f32; 3], unit: &str) -> Self {
        let steps =
            [(0.0, "Low", PALE), (medium, "Medium", DOUBTFUL), (high, "High", POOR), (highest, "Very high", WORST)];
        Self::rising(unit, &steps)
    }

    /// For a gain or a loss at a node. Zero is in no band.
    pub fn node_change(large: f32) -> Self {
        Self::change(f32::MIN_POSITIVE, large, ["Big loss", "Loss", "Gain", "Big gain"], [POOR, DOUBTFUL, FAIR, GOOD])
    }

    pub fn ink(&self, value: f32) -> Option<Ink> {
        self.0.iter().find(|band| band.values.contains(&value)).map(|band| band.ink)
    }
}

/// To two decimals, for a key.
fn rounded(value: f32) -> f32 {
    (value * 100.0).round() / 100.0
}

/// The title and the colours of a map layer.
#[derive(Clone)]
pub struct Legend {
    pub title: String,
    /// What the figures of the bands measure.
    pub measure: String,
    /// `None` where each repeater has a colour of its own.
    pub bands: Option<Bands>,
}

pub fn server_colour(id: NodeId) -> Rgb {
    category_colour(id.0 as usize)
}

pub fn category_colour(number: usize) -> Rgb {
    CATEGORIES[number % CATEGORIES.len()]
}

impl Legend {
    pub fn of(map: &LayerMap) -> Self {
        if map.is_difference { Self::of_change(map) } else { Self::of_layer(map.layer) }
    }

    pub fn of_layer(layer: Layer) -> Self {
        let rising = |steps: &[_]| Some(Bands::rising(layer.unit(), steps));
        let bands = match layer {
            Layer::Chance => rising(&[(50.0, "Maybe", SAND), (75.0, "Likely", MINT), (90.0, "Very likely", TEAL)]),
            Layer::Delivery | Layer::DeliveryFrom => {
                rising(&[(25.0, "Few", ROSE), (50.0, "Some", SAND), (75.0, "Most", MINT), (90.0, "Nearly all", TEAL)])
            }
            Layer::Margin => rising(&[(f32::MIN_POSITIVE, "Thin", SAND), (10.0, "Fair", MINT), (20.0, "Strong", TEAL)]),
            Layer::Busy => {
                rising(&[(5.0, "Light", SAND), (10.0, "Medium", ORANGE), (20.0, "Busy", RUST), (40.0, "Crowded", WINE)])
            }
            Layer::Servers => Some(Bands::counted([("One", SAND), ("Two", MINT), ("Three or more", TEAL)])),
            Layer::TwoWay => Some(Bands::counted([("Hears only", SAND), ("Heard only", PLUM), ("Two-way", TEAL)])),
            Layer::BestServer => None,
        };
        Self { title: layer.label().to_owned(), measure: layer.measure().to_owned(), bands }
    }

    fn of_change(map: &LayerMap) -> Self {
        let small = map.noticeable();
        let inks = if map.layer == Layer::Busy { [TEAL, MINT, SAND, RUST] } else { [RUST, SAND, MINT, TEAL] };
        let unit = match map.layer.unit() {
            "%" => ", in points",
            "" => "",
            _ => ", in dB",
        };
        Self {
            title: format!("{}: change", map.layer.label()),
            measure: format!("Change from the baseline{unit}"),
            bands: Some(Bands::change(small, 3.0 * small, ["Far less", "Less", "More", "Far more"], inks)),
        }
    }
}
