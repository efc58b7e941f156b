//! Named colours and the spacing of the window. The map is light under both themes.

use egui::{Color32, Context, CornerRadius, Frame, Margin, Stroke, Ui, vec2};

use crate::render::Rgb;
use crate::study::sheet::Tone;

pub const ACCENT: Color32 = Color32::from_rgb(0, 114, 178);
pub const INK: Color32 = Color32::from_rgb(28, 32, 40);
pub const HALO: Color32 = Color32::WHITE;
pub const LABEL_BACKING: Color32 = Color32::from_rgba_premultiplied(215, 215, 215, 215);
pub const PLACE_NAME: Color32 = Color32::from_rgb(80, 76, 84);
pub const SELECTED: Color32 = Color32::from_rgb(230, 0, 126);
pub const NO_VALUE: Color32 = Color32::from_rgb(200, 200, 200);
pub const GOOD_LINK: Color32 = INK;
pub const MARGINAL_LINK: Color32 = Color32::from_rgb(213, 94, 0);
pub const UNKNOWN: Color32 = Color32::from_rgb(120, 120, 120);
pub const GROUND: Color32 = Color32::from_rgb(150, 138, 110);
pub const TREES: Color32 = Color32::from_rgb(46, 125, 70);
pub const ROOFS: Color32 = Color32::from_rgb(190, 95, 75);
pub const WATER: Color32 = Color32::from_rgb(30, 90, 170);
pub const RAY: Color32 = Color32::from_rgb(60, 150, 220);
pub const GOOD: Color32 = Color32::from_rgb(0, 158, 115);
pub const DOUBTFUL: Color32 = Color32::from_rgb(230, 159, 0);
pub const BAD: Color32 = Color32::from_rgb(204, 30, 30);
/// Okabe and Ito's colours, which stay apart under colour blindness.
pub const SERIES: [Color32; 7] =
    [RAY, DOUBTFUL, GOOD, Color32::from_rgb(204, 121, 167), MARGINAL_LINK, UNKNOWN, Color32::from_rgb(190, 178, 30)];

pub fn tone(tone: Tone) -> Color32 {
    match tone {
        Tone::Faint => UNKNOWN,
        Tone::Good => GOOD,
        Tone::Doubtful => DOUBTFUL,
        Tone::Bad => BAD,
    }
}

pub fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn install(context: &Context) {
    super::icons::install(context);
    context.all_styles_mut(|style| {
        style.spacing.item_spacing = vec2(8.0, 5.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.slider_width = 110.0;
        // Shows that there is more to scroll to, without taking room that would move the controls.
        style.spacing.scroll.dormant_handle_opacity = 0.6;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        let (panel, chosen, ink) = if visuals.dark_mode {
            ([24, 27, 32], [18, 78, 120], HALO)
        } else {
            ([246, 247, 249], [196, 224, 244], INK)
        };
        visuals.panel_fill = colour(panel);
        visuals.window_fill = colour(panel);
        visuals.selection.bg_fill = colour(chosen);
        visuals.selection.stroke.color = ink;
        visuals.hyperlink_color = if visuals.dark_mode { Color32::from_rgb(110, 185, 240) } else { ACCENT };
        visuals.warn_fg_color = if visuals.dark_mode { DOUBTFUL } else { Color32::from_rgb(165, 80, 0) };
        visuals.error_fg_color = if visuals.dark_mode { Color32::from_rgb(255, 120, 110) } else { BAD };
        visuals.weak_text_alpha = 0.72;
        for widget in [
            &mut visuals.widgets.inactive,
            &mut visuals.widgets.hovered,
            &mut visuals.widgets.active,
            &mut visuals.widgets.open,
        ] {
            widget.corner_radius = CornerRadius::same(3);
        }
        if !visuals.dark_mode {
            // Without an edge, a white field or an empty check box is lost on the panel.
            visuals.widgets.inactive.bg_stroke = Stroke::new(1.0, Color32::from_gray(190));
        }
        style.visuals.widgets.noninteractive.fg_stroke.color =
            Color32::from_gray(if style.visuals.dark_mode { 205 } else { 45 });
    });
}

/// For what floats over the map.
pub fn card(ui: &Ui) -> Frame {
    let visuals = ui.visuals();
    Frame::new()
        .fill(visuals.panel_fill.gamma_multiply(0.96))
        .stroke(visuals.window_stroke)
        .corner_radius(CornerRadius::same(6))
        .inner_margin(Margin::symmetric(8, 6))
}
