//! The bar of tools at the map's top left, and the advice of the tool in use.

use egui::{Align2, Rect, Response, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo, vec2};
use walkers::MapMemory;

use crate::choice::Choice;
use crate::study::operator::regions::RegionsStudy;
use crate::study::operator::site::SiteTab;
use crate::ui::command::Command;
use crate::ui::controls::edit_layers;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::theme::{self, CONTROL_RADIUS, GAP, MAP_MARGIN};
use crate::ui::kit::widgets::floating;
use crate::ui::kit::{icons, text};
use crate::ui::model::layers::HIGH_GROUND_RADIUS;
use crate::ui::model::map::Tool;
use crate::ui::view::View;

const BUTTON_SIZE: f32 = 30.0;
const ICON_SIZE: f32 = 18.0;
const ADVICE_WIDTH: f32 = 216.0;

fn advice(tool: Tool) -> &'static str {
    match tool {
        Tool::Select => "Click a node or a link. Drag a node to move it; Shift-drag for a box.",
        Tool::Repeater => "Click the map to place a repeater. Esc ends.",
        Tool::Companion => "Click the map to place a companion. Esc ends.",
        Tool::Path => "Click nodes or ground, one after another, for their profile. Esc ends.",
        Tool::Region => "Drag a loop round the nodes of a region. Esc ends.",
        Tool::Outline => "Drag a loop round the ground. Esc ends.",
        Tool::Handheld => "Click the map to see whom a handheld there hears. Esc ends.",
    }
}

fn icon(tool: Tool) -> &'static str {
    match tool {
        Tool::Select => icons::SELECT,
        Tool::Repeater => icons::TOWER,
        Tool::Companion => icons::HANDHELD,
        Tool::Path => icons::PATH,
        Tool::Handheld => icons::PIN,
        Tool::Region | Tool::Outline => icons::LASSO,
    }
}

fn is_offered(tool: Tool, view: View<'_>) -> bool {
    match tool {
        _ if tool == view.tool => true,
        Tool::Region => view.studies.shows::<RegionsStudy>(),
        Tool::Outline => matches!(view.site_tab(), Some(SiteTab::Cover | SiteTab::Best)),
        Tool::Path | Tool::Handheld => !view.studies.is_open(),
        Tool::Select | Tool::Repeater | Tool::Companion => true,
    }
}

fn button(ui: &mut Ui, icon: &str, name: &str, is_chosen: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(BUTTON_SIZE), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_chosen, name));
    let colours = Colours::of(ui);
    if is_chosen || response.hovered() {
        let fill = if is_chosen { colours.tint(colours.accent) } else { colours.tile };
        ui.painter().rect_filled(rect, CONTROL_RADIUS, fill);
    }
    if response.has_focus() {
        ui.painter().rect_stroke(rect, CONTROL_RADIUS, (1.0, colours.accent), StrokeKind::Inside);
    }
    let ink = if is_chosen { colours.accent } else { colours.text };
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, icon, text::icon(ICON_SIZE), ink);
    response
}

/// Its tooltip gives the command's shortcut.
fn command_button(ui: &mut Ui, view: View<'_>, icon: &str, command: Command, is_chosen: bool) -> Response {
    let name = command.label();
    let shortcut = command.shortcut().map(|shortcut| ui.ctx().format_shortcut(&shortcut)).unwrap_or_default();
    let response = button(ui, icon, name, is_chosen).on_hover_text(format!("{name} ({shortcut})"));
    if response.clicked() {
        view.send(command);
    }
    response
}

pub fn show(ui: &Ui, map: Rect, view: View<'_>, memory: &mut MapMemory) {
    let mut chosen_top = map.top();
    let bar = egui::Area::new(egui::Id::unique("tools")).fixed_pos(map.min + Vec2::splat(MAP_MARGIN));
    let bar = bar.order(egui::Order::Middle).show(ui.ctx(), |ui| {
        ui.spacing_mut().item_spacing.y = GAP;
        let card = theme::card(ui).inner_margin(3);
        card.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            for &tool in Tool::ALL.iter().filter(|&&tool| is_offered(tool, view)) {
                let response = command_button(ui, view, icon(tool), Command::UseTool(tool), view.tool == tool);
                if view.tool == tool {
                    chosen_top = response.rect.top();
                }
                response.on_hover_text(advice(tool));
            }
        });
        card.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            // At either end of the range there is nothing more to do.
            if button(ui, icons::PLUS, "Zoom in", false).on_hover_text("Zoom in").clicked() {
                let _ = memory.zoom_in();
                ui.request_repaint();
            }
            if button(ui, icons::MINUS, "Zoom out", false).on_hover_text("Zoom out").clicked() {
                let _ = memory.zoom_out();
                ui.request_repaint();
            }
            command_button(ui, view, icons::FIT, Command::ZoomToFit, false);
        });
    });
    if view.tool != Tool::Select {
        let offset = vec2(bar.response.rect.right() + GAP, chosen_top - 4.0) - map.min.to_vec2();
        floating(ui, "tool advice", map, Align2::LEFT_TOP, offset, |ui| show_advice(ui, view));
    }
}

fn show_advice(ui: &mut Ui, view: View<'_>) {
    ui.set_width(ADVICE_WIDTH);
    text::hint(ui, advice(view.tool));
    if view.tool == Tool::Repeater {
        let radius = view.preferences.units.length(HIGH_GROUND_RADIUS);
        edit_layers(view, |layers| {
            ui.checkbox(&mut layers.seeks_high_ground, "Snap to the highest ground")
                .on_hover_text(format!("Puts it on the highest known land within {radius} of your click."));
        });
    }
}
