//! The candidates of the fidelity study.

use egui::{TextEdit, Ui};

use crate::study::research::fidelity::{FidelityStudy, default_sweeps};
use crate::study::research::sweep::{Sweep, parse_sweeps};
use crate::ui::controls::edit_choices;
use crate::ui::kit::widgets::{heading, hint};
use crate::ui::view::View;

pub fn candidates(ui: &mut Ui, view: View<'_>) {
    let defaults = default_sweeps(&view.plan());
    heading(ui, "Candidates");
    let chosen = view.studies.choices_of::<FidelityStudy>();
    let choose = |sweeps| edit_choices::<FidelityStudy>(view, |chosen| *chosen = sweeps);
    let current = if chosen.is_empty() { &defaults[..1] } else { &chosen[..] };
    let current = current.iter().map(Sweep::to_string).collect::<Vec<_>>().join("; ");
    let label = hint(ui, "Any plan-wide setting, as KEY=A,B,C. Join several with ; for every combination.");
    let id = egui::Id::unique("sweeps");
    let mut text = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| current.clone());
    let field = ui.add(TextEdit::singleline(&mut text).id(id).desired_width(f32::INFINITY)).labelled_by(label.id);
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
    } else if field.lost_focus() && text != current {
        match parse_sweeps(&text) {
            Ok(sweeps) => choose(sweeps),
            Err(cause) => view.report_problem(cause),
        }
    }
    for sweep in defaults {
        if ui.link(format!("Vary {}", sweep.key)).clicked() {
            choose(vec![sweep]);
        }
    }
}
