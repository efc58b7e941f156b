//! The notices, which float over the map or the diagram.

use egui::{Align2, Label, Rect, RichText, Ui, vec2};

use crate::ui::command::NoticeCommand;
use crate::ui::kit::icons;
use crate::ui::kit::widgets::floating;
use crate::ui::view::View;

/// From the top of the map, where the tools and the legend are.
const BELOW_LEGEND: f32 = 110.0;

pub fn notices(ui: &Ui, view: View<'_>, within: Rect) {
    if view.notices.shown().next().is_none() {
        return;
    }
    floating(ui, "notices", within, Align2::CENTER_TOP, vec2(0.0, BELOW_LEGEND), |ui| {
        ui.set_width((within.width() - 40.0).min(400.0));
        for notice in view.notices.shown() {
            ui.horizontal_top(|ui| {
                if icons::button(ui, icons::CLOSE, "Dismiss").clicked() {
                    view.send(NoticeCommand::Dismiss(notice.text.clone()));
                }
                let colour = if notice.is_problem { ui.visuals().error_fg_color } else { ui.visuals().text_color() };
                ui.add(Label::new(RichText::new(&notice.text).color(colour)).wrap().selectable(true));
            });
        }
    });
}
