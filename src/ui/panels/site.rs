//! The right panel of the Site workspace: what is wanted, the alternatives, and the limits on new sites.

use egui::{Button, CollapsingHeader, Id, Ui, UiBuilder};

use super::questions::{answer, selection_only};
use super::search::towns;
use crate::choice::Choice;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::plan::{Key, NodeKey, Overrides, Section, Value};
use crate::radio::DEVICES;
use crate::study::operator::path::TALLEST_MAST_M;
use crate::study::operator::site::{Goal, LONGEST_WALK, MAX_SITES, Target, Wanted};
use crate::text::count_of;
use crate::ui::actions::view_of;
use crate::ui::command::Command;
use crate::ui::question::Topic;
use crate::ui::site::{SiteCommand, SiteFile};
use crate::ui::state::{State, Tool};
use crate::ui::widgets::{command_button, dimmed, form, hint, number, optional_number, pick, setting, text_field};
use crate::units::{Db, Metres};

pub fn show(ui: &mut Ui, state: &mut State) {
    let topic = state.questions.topic;
    if matches!(topic, Topic::Energy | Topic::Solar) {
        return power(ui, state, topic);
    }
    match topic {
        Topic::Connect => ends(ui, state),
        Topic::Cover | Topic::Best => target(ui, state, topic),
        _ => {}
    }
    form(ui, ("wanted", topic.name()), |ui| {
        match topic {
            Topic::Spot => spot(ui, state),
            Topic::Cover => how_many(ui, &mut state.questions.site.wanted),
            Topic::Best => goal(ui, &mut state.questions.site.goal),
            _ => {}
        }
        hardware(ui, state);
    });
    ui.scope_builder(UiBuilder::new().scope_id(Id::unique("site limits")), |ui| {
        let rules = &state.questions.site.rules;
        let set =
            [rules.mast_limit.is_some(), rules.margin.0 > 0.0, rules.permitted.is_some(), !rules.no_go.is_empty()];
        let title = match set.into_iter().filter(|&is_set| is_set).count() {
            0 => "Limits".into(),
            count => format!("Limits ({count} set)"),
        };
        CollapsingHeader::new(title).id_salt("limits").show_unindented(ui, |ui| limits(ui, state));
    });
    ui.separator();
    alternatives(ui, state);
}

fn power(ui: &mut Ui, state: &mut State, topic: Topic) {
    if topic == Topic::Solar {
        selection_only(ui, state);
        let label = ["Dark days to bridge", "The days without any light that the smallest sizes keep in hand."];
        form(ui, "solar", |ui| _ = number(ui, label, &mut state.questions.site.dark_days, [0.0, 365.0], ""));
        ui.separator();
    }
    answer(ui, state);
    hint(ui, "Batteries, currents and panels are set in the Plan workspace: select nodes and open Battery and solar.");
}

fn spot(ui: &mut Ui, state: &mut State) {
    let label = ui.label("Position");
    let shown = state.questions.site.spot.map(|spot| spot.to_string()).unwrap_or_default();
    // A form is first laid out unseen, and cannot hold the keyboard then.
    if ui.is_visible() && std::mem::take(&mut state.questions.site.wants_coordinates) {
        ui.memory_mut(|memory| memory.request_focus(label.id.with("text")));
    }
    if let Some(text) = text_field(ui, &label, &shown, "37.8817, -121.9142").filter(|text| !text.trim().is_empty()) {
        match (text.parse::<LatLon>(), towns(&text).next()) {
            (Ok(position), _) => {
                state.destination = view_of([position]);
                state.send(Command::Site(SiteCommand::Judge(position.tidied())));
            }
            (Err(_), Some((_, town))) => state.destination = view_of([town]),
            (Err(cause), None) => state.complain(cause),
        }
    }
    ui.end_row();
    number(
        ui,
        ["Walk up to", "How far to look for a better spot."],
        &mut state.questions.site.walk.0,
        [0.0, LONGEST_WALK.0],
        "m",
    );
}

fn ends(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    match state.selected_pair().and_then(|[from, to]| plan.node(from).zip(plan.node(to))) {
        Some((from, to)) => ui.label(format!("From {} to {}", from.name, to.name)),
        None => {
            hint(ui, "Between the two largest islands. To choose the ends, click one node and Shift-click another.")
        }
    };
    ui.checkbox(&mut state.questions.site.is_doubled, "Two routes that share no site");
}

fn draw_button(ui: &mut Ui, state: &mut State, label: &str, is_no_go: bool) {
    let is_drawing = state.tool == Tool::Outline && state.questions.site.draws_no_go == is_no_go;
    if ui.add(Button::new(label).selected(is_drawing)).clicked() {
        state.tool = Tool::Outline;
        state.questions.site.draws_no_go = is_no_go;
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

fn target(ui: &mut Ui, state: &mut State, topic: Topic) {
    ui.horizontal_wrapped(|ui| {
        draw_button(ui, state, "Draw an area", false);
        let files = [SiteFile::Area, SiteFile::Places].into_iter().take(if topic == Topic::Cover { 2 } else { 1 });
        for file in files {
            command_button(ui, state, Command::Site(SiteCommand::Load(file)));
        }
    });
    let what = match (&state.questions.site.target, topic) {
        (Some(Target::Area(_)), _) => "The area outlined in blue".into(),
        (Some(Target::Places(places)), Topic::Cover) => count_of(places.len(), "place"),
        (_, Topic::Cover) => {
            return drop(hint(
                ui,
                "First draw or load what is to be covered. Places are a table with lat, lon and perhaps a weight.",
            ));
        }
        _ => return drop(hint(ui, "Without an area, it looks round all the nodes.")),
    };
    if removable(ui, &what) {
        state.questions.site.target = None;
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

fn hardware(ui: &mut Ui, state: &mut State) {
    const USUAL: &str = "As the plan's";
    let usual = state.plan().default_settings(Role::Repeater);
    let chosen = &mut state.questions.site;
    let devices = [(None, USUAL.to_owned())]
        .into_iter()
        .chain(DEVICES.iter().map(|device| (Some(device), device.label.to_owned())));
    let label = ui.label("Device");
    let before = chosen.rules.settings.clone();
    if let Some(device) = pick(ui, &label, chosen.device.unwrap_or(USUAL), devices) {
        chosen.device = device.map(|device| device.label);
        chosen.rules.settings = device.map(Overrides::of_device).unwrap_or_default();
    }
    ui.end_row();
    let usual_mast = chosen.rules.mast_limit.map_or(usual.height_m.0, |limit| limit.0.min(usual.height_m.0));
    for (key, usual) in [(NodeKey::Height, Value::Number(usual_mast)), (NodeKey::Clutter, usual.get(NodeKey::Clutter))]
    {
        let entered = before.get(key).cloned();
        let typed = setting(ui, key.spec(), entered.as_ref().unwrap_or(&usual), None).and_then(Result::ok);
        if let Some(value) = typed.or(entered) {
            let _ = chosen.rules.settings.set(key, value);
        }
        ui.end_row();
    }
}

fn limits(ui: &mut Ui, state: &mut State) {
    let rules = &mut state.questions.site.rules;
    form(ui, "site limits", |ui| {
        let limit = rules.mast_limit.map(|limit| limit.0);
        rules.mast_limit = optional_number(ui, "Mast limit", limit, (TALLEST_MAST_M / 2).into(), "m").map(Metres);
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
            command_button(ui, state, Command::Site(SiteCommand::Load(file)));
        }
        draw_button(ui, state, "Draw a no-go area", true);
    });
    hint(ui, "Water is avoided, as far as land cover or the terrain shows it.");
}

fn alternatives(ui: &mut Ui, state: &mut State) {
    let Some((report, picked, is_current)) = state.site_report().filter(|(report, ..)| !report.options.is_empty())
    else {
        if state.questions.topic == Topic::Spot && state.questions.site.spot.is_none() {
            hint(ui, "Paste coordinates and press Enter, or click the map. A town's name takes the map there.");
        }
        return answer(ui, state);
    };
    let option = &report.options[picked];
    let is_final = state.questions.asked.get(&state.questions.topic).is_some_and(|asked| asked.is_final);
    if report.options.len() > 1 {
        ui.horizontal_wrapped(|ui| {
            for other in 0..report.options.len() {
                if ui
                    .add(Button::selectable(other == picked, format!("Option {}", other + 1)).frame_when_inactive(true))
                    .clicked()
                {
                    state.pick_option(other);
                }
            }
        });
    }
    dimmed(ui, is_current, |ui| ui.label(egui::RichText::new(&option.verdict).size(15.0)));
    if !is_final {
        hint(ui, if is_current { "Trying it under load…" } else { "Working…" });
    } else if let Some(proposal) = option.proposal().filter(|_| is_current) {
        ui.horizontal(|ui| {
            command_button(ui, state, Command::Site(SiteCommand::Accept(proposal)));
            let shown = option
                .sites
                .iter()
                .filter_map(|site| site.node.position)
                .chain(option.hops.iter().filter_map(|hop| hop.ends).flatten());
            if let Some(area) = view_of(shown) {
                command_button(ui, state, Command::ShowArea(area));
            }
        });
    }
    dimmed(ui, is_current, |ui| report.notes.iter().for_each(|note| drop(ui.label(note))));
}
