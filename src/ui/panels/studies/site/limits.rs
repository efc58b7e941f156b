//! The limits on new sites: masts, margins, permitted sites and no-go areas.

use egui::{Button, Id, Ui, UiBuilder};

use crate::study::operator::path::MAX_MAST_M;
use crate::study::operator::site::{MAX_MARGIN, Rules};
use crate::text::count_of;
use crate::ui::command::SiteCommand;
use crate::ui::controls::command_button;
use crate::ui::kit::cards::fold;
use crate::ui::kit::widgets::{form, hint, number, optional_number};
use crate::ui::model::map::Tool;
use crate::ui::model::site::SiteFile;
use crate::ui::view::View;
use crate::units::Metres;

/// `first` draws any rows that belong to one page alone.
pub fn show(ui: &mut Ui, view: View<'_>, rules: &mut Rules, first: impl FnOnce(&mut Ui)) {
    // The same fold on every page, so that it stays open.
    ui.scope_builder(UiBuilder::new().scope_id(Id::unique("site limits")), |ui| {
        fold(ui, "Limits", false, |ui| {
            form(ui, "limits", |ui| {
                first(ui);
                let limit = rules.mast_limit.map(|limit| limit.0);
                rules.mast_limit = optional_number(ui, "Mast limit", limit, (MAX_MAST_M / 2).into(), "m").map(Metres);
                let help = "What each new hop needs both ways, on top of the fade allowance.";
                number(ui, ["Least margin", help], &mut rules.margin.0, [0.0, MAX_MARGIN.0], "dB");
            });
            ui.horizontal_wrapped(|ui| {
                draw_button(ui, view, "Draw a no-go area", true);
                for file in [SiteFile::NoGo, SiteFile::Permitted] {
                    command_button(ui, view, SiteCommand::Load(file));
                }
            });
            hint(ui, "Water is avoided, as far as land cover or the terrain shows it.");
        });
        // They come back with a plan, so they show even while the fold is shut.
        if let Some(sites) = &rules.permitted
            && removable(ui, &format!("Only the {}", count_of(sites.len(), "permitted site")))
        {
            rules.permitted = None;
        }
        if !rules.no_go.is_empty() && removable(ui, &count_of(rules.no_go.len(), "no-go area")) {
            rules.no_go.clear();
        }
    });
}

pub fn draw_button(ui: &mut Ui, view: View<'_>, label: &str, is_no_go: bool) {
    let is_drawing = view.tool == Tool::Outline && view.site.draws_no_go == is_no_go;
    if ui.add(Button::new(label).selected(is_drawing)).clicked() {
        view.send(SiteCommand::DrawArea { is_no_go });
    }
}

/// What is in force, with a button that says whether it is to go.
pub fn removable(ui: &mut Ui, what: &str) -> bool {
    let row = ui.horizontal(|ui| {
        ui.label(what);
        let clear = ui.small_button("Clear");
        clear.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Clear: {what}")));
        clear.clicked()
    });
    row.inner
}
