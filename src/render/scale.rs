//! From values to colours. Every ramp keeps its order for colour-blind readers and in grey.

use colorous::Gradient;

use crate::choice::Choice;
use crate::plan::NodeId;
use crate::study::coverage::{Layer, LayerMap};

/// A colour as red, green and blue.
pub type Rgb = [u8; 3];

/// Okabe and Ito's palette, and Tol's for three more.
const CATEGORIES: [Rgb; 10] = [
    [230, 159, 0],
    [86, 180, 233],
    [0, 158, 115],
    [240, 228, 66],
    [0, 114, 178],
    [213, 94, 0],
    [204, 121, 167],
    [51, 34, 136],
    [136, 34, 85],
    [153, 153, 51],
];
const TWO_WAY: [(&str, Rgb); 3] =
    [("Hears only", CATEGORIES[0]), ("Is heard only", CATEGORIES[6]), ("Two-way", CATEGORIES[4])];

/// A colour gradient over a range of values.
#[derive(Clone, Copy)]
pub struct Ramp {
    gradient: Gradient,
    is_reversed: bool,
    pub low: f32,
    pub high: f32,
    pub unit: &'static str,
}

impl Ramp {
    /// For what is better when higher.
    pub(crate) fn benefit(low: f32, high: f32, unit: &'static str) -> Self {
        Self { gradient: colorous::VIRIDIS, is_reversed: false, low, high, unit }
    }

    /// For what is worse when higher.
    pub(crate) fn burden(high: f32, unit: &'static str) -> Self {
        Self { gradient: colorous::YELLOW_ORANGE_RED, is_reversed: false, low: 0.0, high, unit }
    }

    /// Blue for better, red for worse.
    pub fn change(reach: f32, unit: &'static str, is_higher_better: bool) -> Self {
        Self { gradient: colorous::RED_BLUE, is_reversed: !is_higher_better, low: -reach, high: reach, unit }
    }

    pub fn share(&self, value: f32) -> f32 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    pub(crate) fn at_share(&self, share: f32) -> Rgb {
        self.gradient.eval_continuous(if self.is_reversed { 1.0 - share } else { share }.into()).into_array()
    }

    pub fn colour(&self, value: f32) -> Rgb {
        self.at_share(self.share(value))
    }
}

/// How the values of a layer are turned into colours.
#[derive(Clone)]
pub enum Scale {
    Ramp(Ramp),
    /// For the values 1, 2 and so on.
    Classes(&'static [(&'static str, Rgb)]),
    /// Each repeater has a colour of its own.
    Servers,
}

/// The title and the colour scale of a map layer.
#[derive(Clone)]
pub struct Legend {
    pub title: String,
    pub scale: Scale,
    /// Values up to this, or as near zero for a difference, are left clear.
    pub clear_below: f32,
}

pub fn server_colour(id: NodeId) -> Rgb {
    category_colour(id.0 as usize)
}

pub fn category_colour(number: usize) -> Rgb {
    CATEGORIES[number % CATEGORIES.len()]
}

impl Legend {
    pub fn of(map: &LayerMap) -> Self {
        let layer = map.layer;
        let unit = map.layer.unit();
        if map.is_difference {
            let ramp = match layer {
                Layer::Margin => Ramp::change(20.0, unit, true),
                Layer::Servers => Ramp::change(3.0, unit, true),
                Layer::Busy => Ramp::change(10.0, " points", false),
                _ => Ramp::change(50.0, " points", true),
            };
            return Self {
                title: format!("{}: change", layer.label()),
                scale: Scale::Ramp(ramp),
                clear_below: map.noticeable() * 0.999,
            };
        }
        let (scale, clear_below) = match layer {
            Layer::Delivery | Layer::DeliveryFrom => (Scale::Ramp(Ramp::benefit(0.0, 100.0, unit)), 5.0),
            Layer::Chance => (Scale::Ramp(Ramp::benefit(0.0, 100.0, unit)), 20.0),
            Layer::Margin => (Scale::Ramp(Ramp::benefit(0.0, 40.0, unit)), 0.0),
            Layer::Servers => (Scale::Ramp(Ramp::benefit(1.0, 9.0, unit)), 0.0),
            Layer::Busy => (Scale::Ramp(Ramp::burden(50.0, unit)), 0.0),
            Layer::TwoWay => (Scale::Classes(&TWO_WAY), 0.0),
            Layer::BestServer => (Scale::Servers, -1.0),
        };
        Self { title: layer.label().to_owned(), scale, clear_below }
    }
}
