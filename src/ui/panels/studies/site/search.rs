//! Connect, Cover an area and Best next site: what is wanted, and the alternatives that were found.

use egui::{Button, Ui};

use super::hardware;
use super::limits::{self, draw_button, removable};
use super::links;
use crate::choice::Choice;
use crate::study::operator::site::{Alternative, Goal, MAX_SITES, SiteChoices, SiteStudy, SiteTab, Target, Wanted};
use crate::text::count_of;
use crate::ui::command::{MapCommand, SiteCommand};
use crate::ui::controls::{command_button, edit_choices};
use crate::ui::kit::cards::{fold, link_row};
use crate::ui::kit::figures::tiles;
use crate::ui::kit::link_row::LinkRow;
use crate::ui::kit::text::{heading, hint, lead, paragraph};
use crate::ui::kit::widgets::{dimmed, form, number, pick, row_label};
use crate::ui::model::map::area_around;
use crate::ui::model::site::SiteFile;
use crate::ui::panels::studies::answer;
use crate::ui::view::View;
use crate::units::Metres;

pub fn options(ui: &mut Ui, view: View<'_>, tab: SiteTab) {
    edit_choices::<SiteStudy>(view, |choices| {
        match tab {
            SiteTab::Connect => ends(ui, view, choices),
            _ => target(ui, view, choices, tab),
        }
        match tab {
            SiteTab::Cover => form(ui, "wanted", |ui| how_many(ui, &mut choices.wanted)),
            SiteTab::Best => goal(ui, &mut choices.goal),
            _ => {}
        }
        ui.scope(|ui| {
            fold(ui, "Mast and device", false, |ui| hardware::show(ui, view, &mut choices.rules, None));
            limits::show(ui, view, &mut choices.rules, |_| {});
        });
    });
}

fn ends(ui: &mut Ui, view: View<'_>, choices: &mut SiteChoices) {
    let plan = view.plan();
    let selected = view.topic().and_then(|topic| view.study_inputs(topic).selected_two());
    match selected.and_then(|[from, to]| plan.node(from).zip(plan.node(to))) {
        Some((from, to)) => ui.label(format!("From {} to {}", from.name, to.name)),
        None => hint(ui, "Between the two largest islands. For other ends, click one node and Shift-click another."),
    };
    ui.checkbox(&mut choices.needs_two_routes, "Two routes that share no site");
}

fn target(ui: &mut Ui, view: View<'_>, choices: &mut SiteChoices, tab: SiteTab) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.spacing_mut().button_padding.x = 7.0;
        draw_button(ui, view, "Draw an area", false);
        let files = [SiteFile::Area, SiteFile::Places].into_iter().take(if tab == SiteTab::Cover { 2 } else { 1 });
        for file in files {
            command_button(ui, view, SiteCommand::Load(file));
        }
    });
    let what = match (&choices.target, tab) {
        (Some(Target::Area(_)), _) => "The area outlined in blue".into(),
        (Some(Target::Places(places)), SiteTab::Cover) => count_of(places.len(), "place"),
        (_, SiteTab::Cover) => {
            hint(ui, "Draw a loop on the map, or load an area or a table of places.");
            return;
        }
        _ => {
            hint(ui, "Without an area, it looks round all the nodes.");
            return;
        }
    };
    if removable(ui, &what) {
        choices.target = None;
    }
}

fn how_many(ui: &mut Ui, wanted: &mut Wanted) {
    let kinds = [(Wanted::Sites(3), "A number of sites"), (Wanted::Share(0.9), "A share covered")];
    let label = row_label(ui, "Aim for");
    let shown = kinds[usize::from(matches!(wanted, Wanted::Share(_)))].1;
    *wanted = pick(ui, &label, shown, kinds.map(|(kind, text)| (kind, text.to_owned()))).unwrap_or(*wanted);
    ui.end_row();
    match wanted {
        Wanted::Sites(count) => {
            let mut typed = *count as f64;
            number(ui, ["New sites", "At most."], &mut typed, [1.0, MAX_SITES as f64], "");
            *count = typed as usize;
        }
        Wanted::Share(share) => {
            let mut percent = (100.0 * *share).round();
            number(ui, ["Share", "Of the land, or of the places' weight."], &mut percent, [1.0, 100.0], "%");
            *share = percent / 100.0;
        }
    }
}

fn goal(ui: &mut Ui, goal: &mut Goal) {
    ui.horizontal(|ui| {
        ui.label("Add most");
        ui.spacing_mut().item_spacing.x = 2.0;
        for &other in Goal::ALL {
            ui.selectable_value(goal, other, other.label());
        }
    });
}

pub fn alternatives(ui: &mut Ui, view: View<'_>) {
    let Some((report, picked, is_current)) = view.site_report().filter(|(report, ..)| !report.options.is_empty())
    else {
        return answer::show(ui, view);
    };
    if report.options.len() > 1 {
        ui.columns(report.options.len(), |columns| {
            for (other, ui) in columns.iter_mut().enumerate() {
                let button = Button::selectable(other == picked, format!("Option {}", other + 1));
                let size = [ui.available_width(), ui.spacing().interact_size.y];
                if ui.add_sized(size, button.frame_when_inactive(true)).clicked() {
                    view.send(SiteCommand::PickOption(other));
                }
            }
        });
    }
    dimmed(ui, is_current, |ui| {
        lead(ui, &report.sentence(picked));
        tiles(ui, &report.figures(picked));
        if answer::shows_details(ui) {
            for note in &report.notes {
                paragraph(ui, note);
            }
        }
        sites_and_hops(ui, view, &report.options[picked]);
    });
}

fn sites_and_hops(ui: &mut Ui, view: View<'_>, option: &Alternative) {
    let units = view.preferences.units;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for site in &option.sites {
            let ground = site.ground_m.map(|ground| format!("{} up", units.length(ground)));
            let gain = site.gain.map(|gain| format!("adds {:.1}%", 100.0 * gain));
            let detail: Vec<_> = gain.into_iter().chain(ground).collect();
            let row = link_row(ui, &site.name, &detail.join(", "));
            if row.on_hover_text(format!("{:.5}, {:.5}", site.lat, site.lon)).clicked() {
                view.send(MapCommand::GoTo(area_around(site.node.position)));
            }
        }
    });
    if option.hops.is_empty() {
        return;
    }
    heading(ui, "Links");
    let is_one_site = |name: &str| matches!(&option.sites[..], [only] if only.name == name);
    let links = option.hops.iter().map(|hop| LinkRow {
        is_observed: false,
        name: match (is_one_site(&hop.from), is_one_site(&hop.to)) {
            (true, _) => hop.to.clone(),
            (_, true) => hop.from.clone(),
            _ => format!("{} – {}", hop.from, hop.to),
        },
        distance: hop.distance_km.map(Metres::from_km),
        chance: hop.chance,
        margin: hop.margin_db,
    });
    links::rows(ui, units, links);
}
