//! The typeface, its weights, and the sizes of text.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Color32, Context, FontData, FontDefinitions, FontFamily, FontId, Label, Rect, Response, RichText,
    TextStyle, Ui,
};

use super::theme::{GAP, SECTION_GAP};

/// Chips, axes and the rail.
pub const SMALL: f32 = 11.0;
/// Hints and second lines.
pub const DETAIL: f32 = 12.0;
pub const BODY: f32 = 13.0;
/// An answer's one sentence.
pub const LEAD: f32 = 15.0;
pub const TITLE: f32 = 18.0;
pub const FIGURE: f32 = 22.0;

const MEDIUM: &str = "medium";
const BOLD: &str = "bold";
/// A family of its own, since Inter has other glyphs at some of the same codes.
const ICONS: &str = "icons";

pub fn install(context: &Context) {
    let mut fonts = FontDefinitions::default();
    let mut add = |name: &str, bytes: &'static [u8]| {
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
    };
    add("regular", include_bytes!("../../../assets/fonts/Inter-Regular.ttf"));
    add(MEDIUM, include_bytes!("../../../assets/fonts/Inter-Medium.ttf"));
    add(BOLD, include_bytes!("../../../assets/fonts/Inter-Bold.ttf"));
    add("emoji", include_bytes!("../../../assets/fonts/NotoEmoji-Medium.ttf"));
    add(ICONS, include_bytes!("../../../assets/fonts/Phosphor.ttf"));
    let built_in = fonts.families[&FontFamily::Proportional].clone();
    let families =
        [(FontFamily::Proportional, "regular"), (named(MEDIUM), MEDIUM), (named(BOLD), BOLD), (named(ICONS), ICONS)];
    for (family, font) in families {
        let own = [font, "emoji"].map(str::to_owned);
        fonts.families.insert(family, own.into_iter().chain(built_in.iter().cloned()).collect());
    }
    fonts.families.entry(FontFamily::Monospace).or_default().extend(["regular", "emoji"].map(str::to_owned));
    context.set_fonts(fonts);
    context.all_styles_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Small, regular(SMALL)),
            (TextStyle::Body, regular(BODY)),
            (TextStyle::Button, regular(BODY)),
            (TextStyle::Heading, bold(TITLE)),
            (TextStyle::Monospace, FontId::monospace(DETAIL)),
        ]);
    });
}

fn named(family: &str) -> FontFamily {
    FontFamily::Name(family.into())
}

pub fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn medium(size: f32) -> FontId {
    FontId::new(size, named(MEDIUM))
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, named(BOLD))
}

/// For the glyphs of [`super::icons`].
pub fn icon(size: f32) -> FontId {
    FontId::new(size, named(ICONS))
}

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).font(bold(BODY))
}

pub fn column_header(text: impl Into<String>) -> RichText {
    RichText::new(text).font(medium(DETAIL)).weak()
}

/// The first line of a page.
pub fn title(ui: &mut Ui, text: &str) -> Response {
    ui.add(Label::new(RichText::new(text).font(bold(TITLE)).line_height(Some(1.25 * TITLE))).wrap())
}

/// The sentence that an answer opens with.
pub fn lead(ui: &mut Ui, text: &str) -> Response {
    ui.add(Label::new(RichText::new(text).font(medium(LEAD)).line_height(Some(1.35 * LEAD))).wrap())
}

pub fn paragraph(ui: &mut Ui, text: impl Into<RichText>) -> Response {
    ui.add(Label::new(text.into().line_height(Some(1.4 * BODY))).wrap())
}

/// Starts a section.
pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(SECTION_GAP - GAP);
    ui.label(strong(text));
}

pub fn hint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(Label::new(RichText::new(text).size(DETAIL).line_height(Some(1.35 * DETAIL)).weak()).wrap())
}

/// Paints one line at the left of `rect`, ending in an ellipsis if it is too long.
pub fn paint_line(ui: &Ui, rect: Rect, text: &str, font: FontId, colour: Color32) -> Rect {
    let mut job = LayoutJob::simple_singleline(text.to_owned(), font, colour);
    job.wrap = TextWrapping::truncate_at_width(rect.width());
    let galley = ui.painter().layout_job(job);
    let place = Align2::LEFT_CENTER.anchor_size(rect.left_center(), galley.size());
    ui.painter().galley(place.min, galley, colour);
    place
}
