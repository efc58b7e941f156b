//! The colours of what is drawn on the map, in the light and the dark theme.

use egui::{Color32, Ui};

use crate::render::{Ink, Palette};
use crate::ui::kit::theme;

/// The map's colours in one theme.
#[derive(PartialEq)]
pub struct MapColours {
    pub ground: &'static Palette,
    /// Markers, and the names of nodes.
    pub ink: Color32,
    /// Sets a marker or a name off from the ground.
    pub halo: Color32,
    /// The selection, good links, and what is planned.
    pub accent: Color32,
    pub doubtful: Color32,
    /// A node without a value, or with one that is within its noise.
    pub no_value: Color32,
    /// The names of towns and streets.
    pub place: Color32,
    pub contour: Color32,
    pub road: Color32,
}

const LIGHT: MapColours = MapColours {
    ground: &Palette::LIGHT,
    ink: Color32::from_rgb(35, 43, 58),
    halo: Color32::WHITE,
    accent: Color32::from_rgb(10, 103, 165),
    doubtful: Color32::from_rgb(200, 122, 0),
    no_value: Color32::from_rgb(150, 157, 168),
    place: Color32::from_rgb(88, 96, 110),
    contour: Color32::from_rgb(128, 98, 66),
    road: Color32::from_rgb(132, 132, 140),
};

const DARK: MapColours = MapColours {
    ground: &Palette::DARK,
    ink: Color32::from_rgb(236, 240, 246),
    halo: Color32::from_rgb(20, 24, 31),
    accent: Color32::from_rgb(112, 190, 248),
    doubtful: Color32::from_rgb(244, 184, 76),
    no_value: Color32::from_rgb(122, 131, 146),
    place: Color32::from_rgb(182, 191, 205),
    contour: Color32::from_rgb(206, 190, 164),
    road: Color32::from_rgb(140, 148, 162),
};

impl MapColours {
    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }

    pub fn link(&self, is_good: bool) -> Color32 {
        if is_good { self.accent } else { self.doubtful }
    }

    /// As it looks on level ground.
    pub fn swatch(&self, ink: Ink) -> Color32 {
        theme::colour(ink.over(self.ground.land))
    }
}
