//! The colours of the panels, in the light and the dark theme.

use egui::{Color32, Ui};

use crate::study::sheet::Tone;

/// The named colours of one theme. Each text colour has a contrast of at least 4.5 to 1 on `panel` and on `tile`.
pub struct Colours {
    pub panel: Color32,
    /// The rail, and anything else that lies behind the panel.
    pub backdrop: Color32,
    /// A figure's tile, a field, or a row under the pointer.
    pub tile: Color32,
    /// Borders, dividers and the empty part of a bar.
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    /// Text on a fill of `accent`.
    pub on_accent: Color32,
    pub good: Color32,
    pub doubtful: Color32,
    pub bad: Color32,
}

const fn hex(rgb: u32) -> Color32 {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

const LIGHT: Colours = Colours {
    panel: hex(0xFFFFFF),
    backdrop: hex(0xF5F6F8),
    tile: hex(0xF2F4F7),
    line: hex(0xDFE3E9),
    text: hex(0x1B2230),
    weak: hex(0x5F6A7D),
    accent: hex(0x0A67A5),
    on_accent: hex(0xFFFFFF),
    good: hex(0x087553),
    doubtful: hex(0x935A00),
    bad: hex(0xB93C14),
};

const DARK: Colours = Colours {
    panel: hex(0x1A1E25),
    backdrop: hex(0x14171D),
    tile: hex(0x252B35),
    line: hex(0x343C49),
    text: hex(0xE7EAF0),
    weak: hex(0x9BA6B8),
    accent: hex(0x62B4F0),
    on_accent: hex(0x0B1824),
    good: hex(0x4FD1A1),
    doubtful: hex(0xF0B54D),
    bad: hex(0xFF8F6B),
};

/// How much of a colour goes into a fill that has text of that colour on it.
const TINT: f32 = 0.16;

impl Colours {
    pub fn of(ui: &Ui) -> &'static Self {
        Self::of_theme(ui.visuals().dark_mode)
    }

    pub fn of_theme(is_dark: bool) -> &'static Self {
        if is_dark { &DARK } else { &LIGHT }
    }

    /// For text.
    pub fn tone(&self, tone: Tone) -> Color32 {
        match tone {
            Tone::Faint => self.weak,
            Tone::Good => self.good,
            Tone::Doubtful => self.doubtful,
            Tone::Bad => self.bad,
        }
    }

    /// A soft fill for text of this colour.
    pub fn tint(&self, colour: Color32) -> Color32 {
        self.panel.lerp_to_gamma(colour, TINT)
    }
}
