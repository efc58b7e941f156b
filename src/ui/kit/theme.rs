//! The spacing and style of the window, and the colours of data, which are the same in both themes.

use egui::{Color32, Context, CornerRadius, Frame, Margin, Shadow, Stroke, Style, Ui, vec2};

use super::colours::Colours;
use crate::render::Rgb;
use crate::study::sheet::Tone;

/// Between two things that belong together.
pub const GAP: f32 = 8.0;
/// Between two sections, and round a panel.
pub const SECTION_GAP: f32 = 16.0;
/// Between the map's edge and what floats on it.
pub const MAP_MARGIN: f32 = 12.0;
pub const CONTROL_RADIUS: u8 = 6;
pub const CARD_RADIUS: u8 = 9;

/// Of an action's number, in its card and on the map.
pub const ADVICE: Color32 = Color32::from_rgb(200, 78, 38);
/// For the parts of a bar, the largest first.
pub const SHARES: [Color32; 6] = [
    Color32::from_rgb(209, 84, 44),
    Color32::from_rgb(232, 163, 61),
    Color32::from_rgb(74, 144, 196),
    Color32::from_rgb(164, 122, 184),
    Color32::from_rgb(98, 160, 140),
    Color32::from_rgb(134, 146, 164),
];
pub const ACCENT: Color32 = Color32::from_rgb(0, 114, 178);
pub const SELECTED: Color32 = Color32::from_rgb(230, 0, 126);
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
    super::text::install(context);
    context.options_mut(|options| options.fallback_theme = egui::Theme::Light);
    context.all_styles_mut(|style| {
        space(style);
        paint(style);
    });
}

fn space(style: &mut Style) {
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, 6.0);
    spacing.button_padding = vec2(10.0, 4.0);
    spacing.interact_size.y = 24.0;
    spacing.slider_width = 110.0;
    spacing.icon_width = 15.0;
    spacing.icon_spacing = 6.0;
    spacing.menu_margin = Margin::same(6);
    spacing.window_margin = Margin::same(SECTION_GAP as i8);
    // Shows that there is more to scroll to, without taking room that would move the controls.
    spacing.scroll.dormant_handle_opacity = 0.6;
    spacing.scroll.bar_width = 7.0;
    style.interaction.selectable_labels = false;
}

fn paint(style: &mut Style) {
    let visuals = &mut style.visuals;
    let colours = Colours::of_theme(visuals.dark_mode);
    visuals.panel_fill = colours.panel;
    visuals.window_fill = colours.panel;
    visuals.window_stroke = Stroke::new(1.0, colours.line);
    visuals.window_corner_radius = CornerRadius::same(CARD_RADIUS);
    visuals.menu_corner_radius = CornerRadius::same(CARD_RADIUS);
    let shade = Color32::from_black_alpha(if visuals.dark_mode { 90 } else { 36 });
    visuals.popup_shadow = Shadow { offset: [0, 2], blur: 10, spread: 0, color: shade };
    visuals.window_shadow = Shadow { offset: [0, 6], blur: 24, spread: 0, color: shade };
    visuals.extreme_bg_color = colours.panel;
    visuals.faint_bg_color = colours.panel.lerp_to_gamma(colours.tile, 0.6);
    visuals.code_bg_color = colours.tile;
    visuals.selection.bg_fill = colours.panel.lerp_to_gamma(colours.accent, 0.2);
    visuals.selection.stroke = Stroke::new(1.0, colours.accent);
    visuals.hyperlink_color = colours.accent;
    visuals.warn_fg_color = colours.doubtful;
    visuals.error_fg_color = colours.bad;
    visuals.weak_text_color = Some(colours.weak);
    let edge = colours.line.lerp_to_gamma(colours.weak, 0.2);
    let widgets = &mut visuals.widgets;
    let looks = [
        (&mut widgets.noninteractive, colours.panel, colours.line),
        (&mut widgets.inactive, colours.panel, edge),
        (&mut widgets.hovered, colours.tile, colours.weak),
        (&mut widgets.active, colours.line, colours.accent),
        (&mut widgets.open, colours.tile, edge),
    ];
    for (widget, fill, edge) in looks {
        widget.corner_radius = CornerRadius::same(CONTROL_RADIUS);
        widget.weak_bg_fill = fill;
        widget.bg_fill = fill.lerp_to_gamma(colours.line, 0.7);
        widget.bg_stroke = Stroke::new(1.0, edge);
        widget.fg_stroke.color = colours.text;
        widget.expansion = 0.0;
    }
}

/// For what floats over the map.
pub fn card(ui: &Ui) -> Frame {
    let visuals = ui.visuals();
    Frame::new()
        .fill(visuals.panel_fill)
        .stroke(visuals.window_stroke)
        .shadow(visuals.popup_shadow)
        .corner_radius(CARD_RADIUS)
        .inner_margin(Margin::symmetric(11, 9))
}
