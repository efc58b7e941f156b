//! The rail of workspaces, down the left edge.

use egui::{Align2, Frame, Panel, Role, Sense, StrokeKind, Ui, WidgetInfo, vec2};

use crate::choice::Choice;
use crate::study::interface::Workspace;
use crate::ui::command::Command;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::theme::CARD_RADIUS;
use crate::ui::kit::{icons, text};
use crate::ui::view::View;

const WIDTH: f32 = 72.0;
const MARGIN: i8 = 6;
const MAX_BUTTON_HEIGHT: f32 = 56.0;
const BUTTON_GAP: f32 = 3.0;
const ICON_SIZE: f32 = 20.0;

pub fn rail(ui: &mut Ui, view: View<'_>) {
    let frame = Frame::new().fill(Colours::of(ui).backdrop).inner_margin(MARGIN);
    Panel::left("rail").frame(frame).resizable(false).exact_size(WIDTH).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = BUTTON_GAP;
        let height = (ui.available_height() / Workspace::ALL.len() as f32 - BUTTON_GAP).min(MAX_BUTTON_HEIGHT);
        for &workspace in Workspace::ALL {
            button(ui, view, workspace, height);
        }
    });
}

fn icon(workspace: Workspace) -> &'static str {
    match workspace {
        Workspace::Mesh => icons::MAP,
        Workspace::Site => icons::TOWER,
        Workspace::Diagnose => icons::STETHOSCOPE,
        Workspace::Improve => icons::TREND,
        Workspace::Measure => icons::BROADCAST,
        Workspace::Research => icons::FLASK,
    }
}

fn button(ui: &mut Ui, view: View<'_>, workspace: Workspace, height: f32) {
    let is_open = view.studies.workspace() == workspace;
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_open, workspace.label()));
    let colours = Colours::of(ui);
    let painter = ui.painter();
    if is_open {
        painter.rect_filled(rect, CARD_RADIUS, colours.tint(colours.accent));
    } else if response.hovered() {
        painter.rect_filled(rect, CARD_RADIUS, colours.line);
    }
    if response.has_focus() {
        painter.rect_stroke(rect, CARD_RADIUS, (1.0, colours.accent), StrokeKind::Inside);
    }
    let ink = if is_open { colours.accent } else { colours.weak };
    let font = if is_open { text::bold(text::SMALL) } else { text::medium(text::SMALL) };
    painter.text(rect.center() - vec2(0.0, 8.0), Align2::CENTER_CENTER, icon(workspace), text::icon(ICON_SIZE), ink);
    painter.text(rect.center() + vec2(0.0, 13.0), Align2::CENTER_CENTER, workspace.label(), font, ink);

    let shortcut = Command::Enter(workspace).shortcut().map(|shortcut| ui.ctx().format_shortcut(&shortcut));
    if response.on_hover_text(shortcut.unwrap_or_default()).clicked() {
        view.send(if is_open { Command::Home(workspace) } else { Command::Enter(workspace) });
    }
}
