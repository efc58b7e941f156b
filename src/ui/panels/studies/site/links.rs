//! The links of a proposed site, a row for each.

use egui::{Role, Sense, Ui, WidgetInfo, vec2};

use crate::ui::kit::colours::Colours;
use crate::ui::kit::link_row::LinkRow;
use crate::units::Units;

pub const ROW_HEIGHT: f32 = 24.0;

pub fn rows(ui: &mut Ui, units: Units, links: impl IntoIterator<Item = LinkRow>) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for link in links {
            let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
            let spoken = link.describe(units);
            response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &spoken));
            response.on_hover_text(&spoken);
            link.paint(ui, rect, units);
            ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, Colours::of(ui).tile));
        }
    });
}
