//! The top line: the menus and the plan's name, the search field, the workers' progress, Compare and Share.

mod menus;
mod status;

use egui::containers::menu::MenuButton;
use egui::{Align, Button, Frame, Label, Layout, Margin, MenuBar, Panel, Rect, Ui, UiBuilder, vec2};

pub use self::status::Status;
use super::{is_narrow, search};
use crate::study::operator::compare::CompareStudy;
use crate::ui::command::Command;
use crate::ui::kit::cards::primary_button;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::text::strong;
use crate::ui::kit::theme::GAP;
use crate::ui::model::studies::Page;
use crate::ui::view::View;

const HEIGHT: f32 = 44.0;
const CONTROL_HEIGHT: f32 = 28.0;
const MAX_SEARCH_WIDTH: f32 = 400.0;
/// The room on either side of the search field.
const SIDE_WIDTH: f32 = 430.0;
const NARROW_SIDE_WIDTH: f32 = 235.0;
const COMPARE_WIDTH: f32 = 92.0;

pub fn top_bar(ui: &mut Ui, view: View<'_>, status: &Status) {
    let frame = Frame::new().fill(Colours::of(ui).panel).inner_margin(Margin::symmetric(10, 0));
    Panel::top("bar").frame(frame).resizable(false).exact_size(HEIGHT).show(ui, |ui| {
        let line = Rect::from_center_size(ui.max_rect().center(), vec2(ui.available_width(), CONTROL_HEIGHT));
        let side = if is_narrow(ui) { NARROW_SIDE_WIDTH } else { SIDE_WIDTH };
        let search_width = (line.width() - 2.0 * side).min(MAX_SEARCH_WIDTH);
        let middle = Rect::from_center_size(line.center(), vec2(search_width, CONTROL_HEIGHT));
        let part =
            |name: &str, rect: Rect, layout: Layout| UiBuilder::new().id_salt(name).max_rect(rect).layout(layout);
        let rightwards = Layout::left_to_right(Align::Center);
        ui.spacing_mut().interact_size.y = CONTROL_HEIGHT;

        ui.scope_builder(part("menus", line.with_max_x(middle.left() - GAP), rightwards), |ui| {
            MenuBar::new().ui(ui, |ui| {
                ui.spacing_mut().button_padding.x = 7.0;
                ui.spacing_mut().item_spacing.x = 2.0;
                menus::show(ui, view);
                ui.add_space(GAP);
                ui.add(Label::new(strong(view.document.title())).truncate());
            });
        });
        ui.scope_builder(part("search", middle, rightwards), |ui| search::field(ui, view));
        let right = line.with_min_x(middle.right() + GAP);
        ui.scope_builder(part("actions", right, Layout::right_to_left(Align::Center)), |ui| {
            MenuButton::from_button(primary_button(ui, "Share")).ui(ui, |ui| menus::share(ui, view));
            if !is_narrow(ui) {
                compare(ui, view);
            }
            status::show(ui, view, status);
        });
    });
}

fn compare(ui: &mut Ui, view: View<'_>) {
    let is_pinned = view.baseline.is_some();
    let label = if is_pinned { "Comparing" } else { "Compare" };
    let help = if is_pinned {
        "Show what your edits have changed since the baseline."
    } else {
        "Pin the plan as it is, and see what your next edits change."
    };
    let button = Button::selectable(is_pinned, label).frame_when_inactive(true);
    if !ui.add_sized([COMPARE_WIDTH, CONTROL_HEIGHT], button).on_hover_text(help).clicked() {
        return;
    }
    if is_pinned {
        view.send(Command::Ask(Page::of::<CompareStudy>()));
    } else {
        view.send(Command::PinBaseline);
        view.inform("The plan is pinned as the baseline. Edit it, and the map shows what changes.");
    }
}
