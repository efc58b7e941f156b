//! Glyphs of the Phosphor font, and buttons that keep them out of their accessible names.

use egui::{Button, Response, RichText, Role, Ui, WidgetInfo};

use super::text;

pub const SELECT: &str = "\u{E1DC}";
pub const TOWER: &str = "\u{EBAA}";
pub const HANDHELD: &str = "\u{E1E0}";
pub const PATH: &str = "\u{E6D4}";
pub const PIN: &str = "\u{E316}";
pub const LASSO: &str = "\u{EDC6}";
pub const PLUS: &str = "\u{E3D4}";
pub const MINUS: &str = "\u{E32A}";
pub const FIT: &str = "\u{E1D0}";
pub const PLAY: &str = "\u{E3D0}";
pub const PAUSE: &str = "\u{E39E}";
pub const BACK: &str = "\u{E5A4}";
pub const FORWARD: &str = "\u{E5A6}";
pub const MAP: &str = "\u{E31A}";
pub const STETHOSCOPE: &str = "\u{E7EA}";
pub const TREND: &str = "\u{E4AE}";
pub const BROADCAST: &str = "\u{E0F2}";
pub const FLASK: &str = "\u{E79E}";
pub const RESET: &str = "\u{E038}";
pub const NEXT: &str = "\u{E13A}";
pub const UNFOLDED: &str = "\u{E136}";
pub const CLOSE: &str = "\u{E4F6}";
pub const SWAP: &str = "\u{E0A0}";

fn glyph(icon: &str) -> RichText {
    RichText::new(icon).font(text::icon(16.0))
}

/// `name` is its tooltip, and what a screen reader says.
pub fn button(ui: &mut Ui, icon: &str, name: &str) -> Response {
    let tight = |ui: &mut Ui| {
        ui.spacing_mut().button_padding.x = 5.0;
        ui.add(Button::new(glyph(icon)).frame_when_inactive(false))
    };
    let response = ui.scope(tight).inner;
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), name));
    response.on_hover_text(name)
}

/// One of several, with its name beside the icon if `shows_name`.
pub fn tab(ui: &mut Ui, icon: &str, name: &str, is_chosen: bool, shows_name: bool) -> Response {
    let response = if shows_name {
        ui.add(Button::selectable(is_chosen, (glyph(icon), name)))
    } else {
        ui.add(Button::selectable(is_chosen, glyph(icon)))
    };
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_chosen, name));
    response
}
