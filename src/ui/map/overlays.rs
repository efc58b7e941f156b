//! What floats over the map: tools, scale and credits.

use egui::{Align2, Rect, RichText, Stroke, Ui, Vec2, vec2};
use walkers::MapMemory;

use crate::choice::Choice;
use crate::geo::LatLon;
use crate::study::operator::regions::RegionsStudy;
use crate::study::operator::site::SiteTab;
use crate::ui::command::Command;
use crate::ui::kit::units::{DisplayUnits, round_numbers_beside};
use crate::ui::kit::widgets::floating;
use crate::ui::kit::{icons, theme};
use crate::ui::model::map::Tool;
use crate::ui::view::View;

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

pub fn toolbar(ui: &Ui, map: Rect, view: View<'_>, memory: &mut MapMemory) {
    floating(ui, "tools", map, Align2::LEFT_TOP, vec2(8.0, 8.0), |ui| {
        ui.set_max_width(map.width() - 32.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            let is_offered = |tool: &&Tool| match tool {
                Tool::Region => view.studies.shows::<RegionsStudy>(),
                Tool::Outline => matches!(view.site_tab(), Some(SiteTab::Cover | SiteTab::Best)),
                Tool::Path | Tool::Handheld => !view.studies.is_open(),
                _ => true,
            };
            for &tool in Tool::ALL.iter().filter(is_offered) {
                let shortcut = Command::UseTool(tool)
                    .shortcut()
                    .map(|shortcut| ui.ctx().format_shortcut(&shortcut))
                    .unwrap_or_default();
                if icons::tab(ui, icon(tool), tool.label(), view.tool == tool, map.width() > 700.0)
                    .on_hover_text(format!("{} ({shortcut}). {}", tool.label(), advice(tool)))
                    .clicked()
                {
                    view.send(Command::UseTool(tool));
                }
            }
            ui.separator();
            // At either end of the range there is nothing more to do.
            if icons::button(ui, icons::PLUS, "Zoom in").clicked() {
                let _ = memory.zoom_in();
            }
            if icons::button(ui, icons::MINUS, "Zoom out").clicked() {
                let _ = memory.zoom_out();
            }
            if icons::button(ui, icons::FIT, Command::ZoomToFit.label()).clicked() {
                view.send(Command::ZoomToFit);
            }
        });
        if view.tool != Tool::Select {
            ui.label(RichText::new(advice(view.tool)).weak());
        }
    });
}

pub fn footer(
    ui: &mut Ui,
    map: Rect,
    view: View<'_>,
    pointer: Option<LatLon>,
    pixels_per_metre: f32,
    credits: &[(String, Option<&str>)],
) {
    let painter = ui.painter_at(map);
    let font = egui::FontId::proportional(11.0);
    let label = |text: String, align: Align2, at: egui::Pos2| {
        let text = painter.layout_no_wrap(text, font.clone(), theme::INK);
        let place = align.anchor_size(at, text.size());
        painter.rect_filled(place.expand2(vec2(3.0, 1.0)), 2.0, theme::LABEL_BACKING);
        painter.galley(place.min, text, theme::INK);
        place
    };
    let measures = DisplayUnits::of(ui.ctx());
    let [small, large] = [("m", 1.0), ("km", 1000.0)]
        .map(|(unit, metres)| (measures.shown(unit).0, (metres / measures.shown(unit).1) as f32));
    let (unit, unit_metres) = if 110.0 / pixels_per_metre >= large.1 { large } else { small };
    let longest = 110.0 / pixels_per_metre / unit_metres;
    let length = round_numbers_beside(longest.into())[0] as f32;
    let metres = length * unit_metres;
    let start = map.left_bottom() + vec2(10.0, -10.0);
    let end = map.left_bottom() + vec2(10.0 + metres * pixels_per_metre, -10.0);
    let bar = vec![start - Vec2::Y * 5.0, start, end, end - Vec2::Y * 5.0];
    painter.extend(
        [Stroke::new(4.0, theme::HALO), Stroke::new(1.5, theme::INK)]
            .map(|stroke| egui::Shape::line(bar.clone(), stroke)),
    );
    let scale = label(format!("{length:.0} {unit}"), Align2::LEFT_CENTER, end + vec2(8.0, -2.0));
    if let Some(pointer) = pointer {
        let ground = view
            .terrain
            .height_at(pointer)
            .map_or_else(|| "no terrain".to_owned(), |height| view.preferences.units.length(height));
        label(
            format!("{:.5}, {:.5}   {ground}", pointer.lat, pointer.lon),
            Align2::LEFT_CENTER,
            scale.right_center() + vec2(14.0, 0.0),
        );
    }
    let mut corner = map.right_bottom() + vec2(-5.0, -3.0);
    for (text, address) in credits {
        let place = label(text.clone(), Align2::RIGHT_BOTTOM, corner);
        corner.y -= place.height() + 2.0;
        let (sense, role) = if address.is_some() {
            (egui::Sense::CLICK, egui::Role::Link)
        } else {
            (egui::Sense::hover(), egui::Role::Label)
        };
        let credit = ui.interact(place, egui::Id::unique(("credit", text)), sense);
        credit.widget_info(|| egui::WidgetInfo::labeled(role, true, text));
        if let Some(address) = address.filter(|_| credit.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()) {
            ui.ctx().open_url(egui::OpenUrl::new_tab(address));
        }
    }
}
