//! The card that floats over the foot of the map when a table, a chart, the profile or the timeline is asked for.

mod charts;
mod events;
mod profile;
mod sheet;
mod table;
mod timeline;
mod trial;

use egui::{Area, CursorIcon, Id, Order, Rect, Sense, Ui, UiBuilder, Vec2, pos2, vec2};

use self::profile::ProfileTab;
use self::table::NodeTable;
use crate::choice::Choice;
use crate::ui::command::MapCommand;
use crate::ui::kit::theme::{self, GAP, MAP_MARGIN};
use crate::ui::kit::{icons, widgets};
use crate::ui::model::map::DockTab;
use crate::ui::model::studies::Page;
use crate::ui::view::View;

const DEFAULT_HEIGHT: f32 = 270.0;
const MIN_HEIGHT: f32 = 120.0;
/// Of the map's height.
const MAX_SHARE: f32 = 0.75;
const DEFAULT_MAX_SHARE: f32 = 0.5;
const MAX_WIDTH: f32 = 1100.0;
/// The map's scale and credits stay in view below it.
const FOOT_ROOM: f32 = 26.0;
const PADDING: f32 = 10.0;
const GRIP_HEIGHT: f32 = 7.0;

/// What the card keeps between frames.
#[derive(Default)]
pub struct Dock {
    /// Once its top edge has been dragged.
    height: Option<f32>,
    table: NodeTable,
    profile: ProfileTab,
    trial: trial::TrialDock,
}

impl Dock {
    /// The part of `map` that it covers, if it is open.
    pub fn place(&self, view: View<'_>, map: Rect) -> Option<Rect> {
        if view.dock.is_none() && view.studies.page() != Some(Page::Trial) {
            return None;
        }
        let height = self.height.unwrap_or(DEFAULT_HEIGHT.min(DEFAULT_MAX_SHARE * map.height()));
        let size = vec2((map.width() - 2.0 * MAP_MARGIN).min(MAX_WIDTH), height.min(MAX_SHARE * map.height()));
        Some(Rect::from_min_size(pos2(map.left() + MAP_MARGIN, map.bottom() - FOOT_ROOM - size.y), size))
    }

    pub fn show(&mut self, ui: &Ui, view: View<'_>, map: Rect, path_cursor: &mut Option<f64>) {
        let Some(place) = self.place(view, map) else { return };
        let area = Area::new(Id::unique("dock")).fixed_pos(place.min).order(Order::Middle).constrain(false);
        area.default_size(place.size()).show(ui.ctx(), |ui| {
            ui.allocate_rect(place, Sense::hover());
            ui.painter().add(theme::card(ui).inner_margin(0).paint(place));
            let inside = place.shrink(PADDING);
            let mut contents = ui.new_child(UiBuilder::new().id_salt("contents").max_rect(inside));
            contents.set_clip_rect(inside.expand(GAP / 2.0));
            contents.spacing_mut().item_spacing.y = 4.0;
            self.contents(&mut contents, view, path_cursor);
            self.grip(ui, place);
        });
    }

    fn contents(&mut self, ui: &mut Ui, view: View<'_>, path_cursor: &mut Option<f64>) {
        let Some(tab) = view.dock else { return self.trial.show(ui, view) };
        let button = Vec2::splat(widgets::ROW_HEIGHT + GAP);
        let corner = Rect::from_min_size(ui.max_rect().right_top() - vec2(button.x, 0.0), button);
        widgets::steady(ui, tab.name(), |ui| {
            ui.horizontal(|ui| {
                ui.set_max_width(ui.available_width() - button.x);
                match tab {
                    DockTab::Answer => sheet::tabs(ui, view),
                    DockTab::Profile => self.profile.header(ui, view),
                    _ => tabs(ui, view),
                }
            });
            match tab {
                DockTab::Nodes => self.table.show(ui, view),
                DockTab::Losses => charts::show(ui, view),
                DockTab::Profile => self.profile.show(ui, view, path_cursor),
                DockTab::Traffic => events::show(ui, view),
                DockTab::Answer => sheet::show(ui, view),
            }
        });
        if icons::button(&mut ui.new_child(UiBuilder::new().max_rect(corner)), icons::CLOSE, "Close").clicked() {
            view.send(MapCommand::SetDock(None));
        }
    }

    fn grip(&mut self, ui: &Ui, place: Rect) {
        let edge = place.with_max_y(place.top() + GRIP_HEIGHT);
        let grip = ui.interact(edge, Id::unique("dock grip"), Sense::DRAG).on_hover_cursor(CursorIcon::ResizeVertical);
        grip.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Splitter, true, "Height of the card"));
        if let Some(pointer) = grip.interact_pointer_pos().filter(|_| grip.dragged()) {
            self.height = Some((place.bottom() - pointer.y).max(MIN_HEIGHT));
        }
    }
}

fn tabs(ui: &mut Ui, view: View<'_>) {
    for tab in [DockTab::Nodes, DockTab::Losses, DockTab::Traffic] {
        if ui.selectable_label(view.dock == Some(tab), tab.label()).clicked() {
            view.send(MapCommand::SetDock(Some(tab)));
        }
    }
}
