//! The links of a proposed site: a row for each, with its length, a bar for its chance, and its margin.

use egui::{Align2, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::network::GOOD_CHANCE;
use crate::study::wording::figures::{chance, short_chance};
use crate::ui::kit::colours::Colours;
use crate::ui::kit::figures::paint_meter;
use crate::ui::kit::text;
use crate::ui::kit::theme::{self, GAP};
use crate::units::{Db, Metres, Units};

pub const ROW_HEIGHT: f32 = 24.0;
/// Where the name, the distance, the bar and the chance end, as shares of a row's width.
const COLUMN_ENDS: [f32; 4] = [0.38, 0.53, 0.71, 0.84];

/// A link that does not exist yet. The figures are those of its weaker direction.
pub struct Link {
    pub name: String,
    pub distance: Option<Metres>,
    pub chance: f64,
    pub margin: Option<Db>,
}

pub fn rows(ui: &mut Ui, units: Units, links: impl IntoIterator<Item = Link>) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for link in links {
            row(ui, units, &link);
        }
    });
}

fn row(ui: &mut Ui, units: Units, link: &Link) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    let distance = link.distance.map(|distance| units.distance(distance, usize::from(distance.km() < 10.0)));
    let distance = distance.unwrap_or_default();
    let margin = link.margin.map(|margin| format!("{:+.0} dB", margin.0.floor()).replace('-', "−")).unwrap_or_default();
    let spoken = format!("{}: {distance}, {} chance both ways, margin {margin}", link.name, chance(link.chance));
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &spoken));
    response.on_hover_text(&spoken);

    let colours = Colours::of(ui);
    let [name_end, distance_end, bar_end, chance_end] = COLUMN_ENDS.map(|share| rect.left() + share * rect.width());
    let from_right = |right: f32, words: String, colour| {
        ui.painter().text(
            pos2(right, rect.center().y),
            Align2::RIGHT_CENTER,
            words,
            text::regular(text::DETAIL),
            colour,
        );
    };
    text::paint_line(ui, rect.with_max_x(name_end), &link.name, text::regular(text::BODY), colours.text);
    from_right(distance_end, distance, colours.weak);
    let is_good = link.chance >= GOOD_CHANCE && link.margin > Some(Db(0.0));
    let meter = Rect::from_x_y_ranges(distance_end + GAP..=bar_end, rect.y_range());
    paint_meter(ui, meter, link.chance, if is_good { colours.accent } else { theme::DOUBTFUL });
    from_right(chance_end, short_chance(link.chance), colours.text);
    from_right(rect.right(), margin, colours.weak);
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, colours.tile));
}
