//! The right panel of the Site workspace: what is wanted, the alternatives, and the limits on new sites.

use egui::{Button, CollapsingHeader, Id, Ui, UiBuilder};

use super::answer;
use crate::choice::Choice;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::plan::{Key, NodeKey, Overrides, Section, Value};
use crate::radio::DEVICES;
use crate::study::operator::path::MAX_MAST_M;
use crate::study::operator::site::{Goal, MAX_SITES, MAX_WALK, Rules, SiteChoices, SiteStudy, SiteTab, Target, Wanted};
use crate::text::count_of;
use crate::ui::command::{Command, SiteCommand};
use crate::ui::controls::{command_button, edit_choices};
use crate::ui::kit::widgets::{dimmed, form, hint, number, optional_number, pick, setting, text_field};
use crate::ui::model::map::{Tool, area_around};
use crate::ui::model::site::SiteFile;
use crate::ui::panels::search::towns;
use crate::ui::view::View;
use crate::units::{Db, Metres};

pub fn options(ui: &mut Ui, view: View<'_>) {
    let Some(tab) = view.site_tab() else { return };
    edit_choices::<SiteStudy>(view, |choices| {
        match tab {
            SiteTab::Connect => ends(ui, view, choices),
            SiteTab::Cover | SiteTab::Best => target(ui, view, choices, tab),
            SiteTab::Spot => {}
        }
        form(ui, "wanted", |ui| {
            match tab {
                SiteTab::Spot => spot(ui, view, choices),
                SiteTab::Cover => how_many(ui, &mut choices.wanted),
                SiteTab::Best => goal(ui, &mut choices.goal),
                SiteTab::Connect => {}
            }
            hardware(ui, view, choices);
        });
        // The same header on every tab, so that it stays unfolded.
        ui.scope_builder(UiBuilder::new().scope_id(Id::unique("site limits")), |ui| {
            let header = CollapsingHeader::new(limits_title(&choices.rules)).id_salt("limits");
            header.show_unindented(ui, |ui| limits(ui, view, &mut choices.rules));
        });
    });
}

fn limits_title(rules: &Rules) -> String {
    let set = [rules.mast_limit.is_some(), rules.margin.0 > 0.0, rules.permitted.is_some(), !rules.no_go.is_empty()];
    match set.into_iter().filter(|&is_set| is_set).count() {
        0 => "Limits".into(),
        count => format!("Limits ({count} set)"),
    }
}

fn spot(ui: &mut Ui, view: View<'_>, choices: &mut SiteChoices) {
    let label = ui.label("Position");
    let shown = choices.spot.map(|spot| spot.to_string()).unwrap_or_default();
    // A form is first laid out unseen, and cannot hold the keyboard then.
    if ui.is_visible() && view.site.wants_coordinates {
        view.send(SiteCommand::CoordinatesFocused);
        ui.memory_mut(|memory| memory.request_focus(label.id.with("text")));
    }
    if let Some(text) = text_field(ui, &label, &shown, "37.8817, -121.9142").filter(|text| !text.trim().is_empty()) {
        let go_to = |position| {
            if let Some(area) = area_around([position]) {
                view.send(Command::ShowArea(area));
            }
        };
        match (text.parse::<LatLon>(), towns(&text).next()) {
            (Ok(position), _) => {
                go_to(position);
                view.send(Command::Site(SiteCommand::Judge(position.tidied())));
            }
            (Err(_), Some((_, town))) => go_to(town),
            (Err(cause), None) => view.report_problem(cause),
        }
    }
    ui.end_row();
    number(ui, ["Walk up to", "How far to look for a better spot."], &mut choices.walk.0, [0.0, MAX_WALK.0], "m");
}

fn ends(ui: &mut Ui, view: View<'_>, choices: &mut SiteChoices) {
    let plan = view.plan();
    let selected = view.topic().and_then(|topic| view.study_inputs(topic).selected_two());
    match selected.and_then(|[from, to]| plan.node(from).zip(plan.node(to))) {
        Some((from, to)) => ui.label(format!("From {} to {}", from.name, to.name)),
        None => {
            hint(ui, "Between the two largest islands. To choose the ends, click one node and Shift-click another.")
        }
    };
    ui.checkbox(&mut choices.needs_two_routes, "Two routes that share no site");
}

fn draw_button(ui: &mut Ui, view: View<'_>, label: &str, is_no_go: bool) {
    let is_drawing = view.tool == Tool::Outline && view.site.draws_no_go == is_no_go;
    if ui.add(Button::new(label).selected(is_drawing)).clicked() {
        view.send(SiteCommand::DrawArea { is_no_go });
    }
}

/// What is in force, with a button that says whether it is to go.
fn removable(ui: &mut Ui, what: &str) -> bool {
    ui.horizontal(|ui| {
        ui.label(what);
        ui.small_button("Clear").clicked()
    })
    .inner
}

fn target(ui: &mut Ui, view: View<'_>, choices: &mut SiteChoices, tab: SiteTab) {
    ui.horizontal_wrapped(|ui| {
        draw_button(ui, view, "Draw an area", false);
        let files = [SiteFile::Area, SiteFile::Places].into_iter().take(if tab == SiteTab::Cover { 2 } else { 1 });
        for file in files {
            command_button(ui, view, Command::Site(SiteCommand::Load(file)));
        }
    });
    let what = match (&choices.target, tab) {
        (Some(Target::Area(_)), _) => "The area outlined in blue".into(),
        (Some(Target::Places(places)), SiteTab::Cover) => count_of(places.len(), "place"),
        (_, SiteTab::Cover) => {
            hint(
                ui,
                "First draw or load what is to be covered. Places are a table with lat, lon and perhaps a weight.",
            );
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
    let label = ui.label("Aim for");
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
    ui.label("Add most");
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for &other in Goal::ALL {
            ui.selectable_value(goal, other, other.label());
        }
    });
    ui.end_row();
}

fn hardware(ui: &mut Ui, view: View<'_>, chosen: &mut SiteChoices) {
    const DEFAULT_DEVICE: &str = "As the plan's";
    let default = view.plan().default_settings(Role::Repeater);

    let devices = [(None, DEFAULT_DEVICE.to_owned())]
        .into_iter()
        .chain(DEVICES.iter().map(|device| (Some(device), device.label.to_owned())));
    let label = ui.label("Device");
    let before = chosen.rules.settings.clone();
    if let Some(device) = pick(ui, &label, chosen.device.unwrap_or(DEFAULT_DEVICE), devices) {
        chosen.device = device.map(|device| device.label);
        chosen.rules.settings = device.map(Overrides::of_device).unwrap_or_default();
    }
    ui.end_row();
    let default_mast = chosen.rules.mast_limit.map_or(default.height_m.0, |limit| limit.0.min(default.height_m.0));
    for (key, default) in
        [(NodeKey::Height, Value::Number(default_mast)), (NodeKey::Clutter, default.get(NodeKey::Clutter))]
    {
        let entered = before.get(key).cloned();
        let typed = setting(ui, key.spec(), entered.as_ref().unwrap_or(&default), None).and_then(Result::ok);
        if let Some(value) = typed.or(entered) {
            let _ = chosen.rules.settings.set(key, value);
        }
        ui.end_row();
    }
}

fn limits(ui: &mut Ui, view: View<'_>, rules: &mut Rules) {
    form(ui, "site limits", |ui| {
        let limit = rules.mast_limit.map(|limit| limit.0);
        rules.mast_limit = optional_number(ui, "Mast limit", limit, (MAX_MAST_M / 2).into(), "m").map(Metres);
        let Db(margin) = &mut rules.margin;
        number(
            ui,
            ["Least margin", "What each new hop needs both ways, on top of the fade allowance."],
            margin,
            [0.0, 60.0],
            "dB",
        );
    });
    if rules
        .permitted
        .as_ref()
        .is_some_and(|sites| removable(ui, &format!("Only the {}", count_of(sites.len(), "permitted site"))))
    {
        rules.permitted = None;
    }
    if !rules.no_go.is_empty() && removable(ui, &count_of(rules.no_go.len(), "no-go area")) {
        rules.no_go.clear();
    }
    ui.horizontal_wrapped(|ui| {
        for file in [SiteFile::Permitted, SiteFile::NoGo] {
            command_button(ui, view, Command::Site(SiteCommand::Load(file)));
        }
        draw_button(ui, view, "Draw a no-go area", true);
    });
    hint(ui, "Water is avoided, as far as land cover or the terrain shows it.");
}

pub fn alternatives(ui: &mut Ui, view: View<'_>) {
    let Some((report, picked, is_current)) = view.site_report().filter(|(report, ..)| !report.options.is_empty())
    else {
        if view.site_tab() == Some(SiteTab::Spot) && view.studies.choices_of::<SiteStudy>().spot.is_none() {
            hint(ui, "Paste coordinates and press Enter, or click the map. A town's name takes the map there.");
        }
        answer::show(ui, view);
        return;
    };
    let option = &report.options[picked];
    let is_final = view.study_run().is_some_and(|run| run.is_final);
    if report.options.len() > 1 {
        ui.horizontal_wrapped(|ui| {
            for other in 0..report.options.len() {
                if ui
                    .add(Button::selectable(other == picked, format!("Option {}", other + 1)).frame_when_inactive(true))
                    .clicked()
                {
                    view.send(SiteCommand::PickOption(other));
                }
            }
        });
    }
    answer::action_row(ui, |ui| {
        if !is_final {
            hint(ui, if is_current { "Trying it under load…" } else { "Working…" });
        } else if let Some(proposal) = &option.proposal
            && is_current
        {
            command_button(ui, view, SiteCommand::Accept(proposal.clone()));
            let sites = option.sites.iter().filter_map(|site| site.node.position);
            let hop_ends = option.hops.iter().filter_map(|hop| hop.ends).flatten();
            if let Some(area) = area_around(sites.chain(hop_ends)) {
                command_button(ui, view, Command::ShowArea(area));
            }
        }
    });
    dimmed(ui, is_current, |ui| {
        ui.label(egui::RichText::new(&option.verdict).size(15.0));
        for note in &report.notes {
            ui.label(note);
        }
    });
}
