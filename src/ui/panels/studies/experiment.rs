//! The page of an experiment: its seeds, settings and folder, Start and Stop, and how far it has come.

use egui::{Button, RichText, TextEdit, Ui};

use super::answer;
use crate::plan::{BalancerKey, Key, NodeKey, RadioKey, TrialKey};
use crate::study::registry;
use crate::study::research::experiment::{ExperimentChoices, ExperimentReport, ExperimentStudy};
use crate::study::research::fidelity::default_sweeps;
use crate::text::count_of;
use crate::ui::command::Command;
use crate::ui::controls::edit_choices;
use crate::ui::kit::cards::primary_button;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::figures::stacked_bar;
use crate::ui::kit::text::{self, hint};
use crate::ui::kit::widgets::{fixed_height, form, optional_number, pick, row_label};
use crate::ui::view::View;

const DEFAULT_TRIALS: f64 = 20.0;
/// For two lines of a hint.
const STATUS_HEIGHT: f32 = 34.0;
const MAX_LIST_LETTERS: usize = 1000;

fn is_running(view: View<'_>) -> bool {
    view.study_run().is_some_and(|run| !run.is_final)
}

/// How many runs the choices make, or what is wrong with them.
fn count_runs(view: View<'_>) -> crate::error::Result<usize> {
    let series = view.studies.choices_of::<ExperimentStudy>().series(view.launch.seed)?;
    Ok(series.seeds.len() * series.variations()?.len())
}

pub fn options(ui: &mut Ui, view: View<'_>) {
    edit_choices::<ExperimentStudy>(view, |choices| {
        ui.add_enabled_ui(!is_running(view), |ui| form(ui, "experiment", |ui| rows(ui, view, choices)));
    });
    fixed_height(ui, STATUS_HEIGHT, |ui| match count_runs(view) {
        Ok(runs) => {
            hint(ui, format!("{}. The same plan and folder resume them.", count_of(runs, "run")));
        }
        Err(cause) => {
            ui.label(RichText::new(format!("{cause}.")).size(text::DETAIL).color(Colours::of(ui).bad));
        }
    });
}

fn list_row(ui: &mut Ui, [label, help]: [&str; 2], list: &mut String, example: &str) {
    let label = row_label(ui, label).on_hover_text(help);
    let field = TextEdit::singleline(list).hint_text(example).char_limit(MAX_LIST_LETTERS);
    ui.add_sized([ui.available_width(), ui.spacing().interact_size.y], field.align(egui::Align2::LEFT_CENTER))
        .labelled_by(label.id);
    ui.end_row();
}

/// The window's name for a setting that Vary offers. Any other keeps the key that was typed.
fn label_of(key: &str) -> String {
    fn label<K: Key>(name: &str) -> Option<&'static str> {
        K::parse(name).ok().map(|key| key.spec().label)
    }
    let label = match key.split_once('.') {
        Some(("radio", name)) => label::<RadioKey>(name),
        Some(("repeater", name)) => label::<NodeKey>(name),
        Some(("balancer", name)) => label::<BalancerKey>(name),
        Some(_) => None,
        None => label::<TrialKey>(key),
    };
    label.unwrap_or(key).to_owned()
}

fn rows(ui: &mut Ui, view: View<'_>, choices: &mut ExperimentChoices) {
    list_row(ui, ["Seeds", "One run for each. A range includes both its ends."], &mut choices.seeds, "1,2,7..20");

    let label = row_label(ui, "Vary");
    let usual = default_sweeps(&view.plan()).into_iter().map(|sweep| (sweep.to_string(), label_of(&sweep.key)));
    let shown = match choices.sweeps.split_once('=') {
        Some((key, _)) => label_of(key.trim()),
        None => "Nothing".to_owned(),
    };
    if let Some(sweeps) = pick(ui, &label, &shown, [(String::new(), "Nothing".to_owned())].into_iter().chain(usual)) {
        choices.sweeps = sweeps;
    }
    ui.end_row();
    let help = "Vary fills this in. You can also type any setting, such as radio.sf=7,8,9. Put ; between several.";
    list_row(ui, ["Values", help], &mut choices.sweeps, "choose under Vary");

    let trials = optional_number(ui, "Trials in a run", choices.trials.map(|trials| trials as f64), DEFAULT_TRIALS, "");
    choices.trials = trials.map(|trials| trials as usize);

    row_label(ui, "Folder");
    let name = choices.folder.as_ref().map(|folder| folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy());
    let button = ui.add(Button::new(name.as_deref().unwrap_or(Command::ChooseExperimentFolder.label())).truncate());
    let path = choices.folder.as_ref().map(|folder| folder.display().to_string());
    if button.on_hover_text(path.as_deref().unwrap_or("A new or empty one, or one to resume.")).clicked() {
        view.send(Command::ChooseExperimentFolder);
    }
    ui.end_row();
}

pub fn buttons(ui: &mut Ui, view: View<'_>) {
    let topic = registry::topic::<ExperimentStudy>();
    if is_running(view) {
        if ui.button("Stop the runs").clicked() {
            view.send(Command::StopStudy(topic));
        }
        return;
    }
    let is_same = view.study_run().is_some_and(|run| Some(&run.request) == view.study_request(topic).as_ref());
    let is_unfinished = report(view).is_some_and(|report| report.settled < report.runs);
    let start = Command::StartStudy(topic);
    let button = primary_button(ui, if is_same && is_unfinished { "Resume the runs" } else { "Start the runs" });
    let button = ui.add_enabled(view.can_do(&start) && count_runs(view).is_ok(), button);
    if button.on_disabled_hover_text("It needs a folder, and lists that can be read.").clicked() {
        view.send(start);
    }
}

fn report(view: View<'_>) -> Option<std::sync::Arc<ExperimentReport>> {
    view.sheet()?.0.details()
}

pub fn progress(ui: &mut Ui, view: View<'_>) {
    let Some((report, (sheet, _))) = report(view).zip(view.sheet()) else { return answer::show(ui, view) };
    stacked_bar(ui, [(report.settled as f64 / report.runs as f64, Colours::of(ui).accent)]);
    // It is a record of the plan that it started with, so an edit does not dim it.
    answer::picture(ui, &sheet, true);
}
