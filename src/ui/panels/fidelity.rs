//! The candidates of the fidelity study, and the level that the optimizer screens on.

use egui::{TextEdit, Ui};

use crate::choice::Choice;
use crate::study::research::fidelity::usual_sweeps;
use crate::study::research::sweep::Sweep;
use crate::study::trials::levels::Level;
use crate::ui::state::State;
use crate::ui::widgets::{form, heading, hint, pick};

pub fn candidates(ui: &mut Ui, state: &mut State) {
    let usual = usual_sweeps(&state.plan());
    heading(ui, "Candidates");
    let current = if state.questions.sweeps.is_empty() { &usual[..1] } else { &state.questions.sweeps[..] };
    let current = current.iter().map(Sweep::to_string).collect::<Vec<_>>().join("; ");
    let label = hint(ui, "Any plan-wide setting, as KEY=A,B,C. Join several with ; for every combination.");
    let id = egui::Id::unique("sweeps");
    let mut text = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| current.clone());
    let field = ui.add(TextEdit::singleline(&mut text).id(id).desired_width(f32::INFINITY)).labelled_by(label.id);
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
    } else if field.lost_focus() && text != current {
        match text.split(';').filter(|part| !part.trim().is_empty()).map(str::parse::<Sweep>).collect() {
            Ok(sweeps) => state.questions.sweeps = sweeps,
            Err(cause) => state.complain(cause),
        }
    }
    for sweep in usual {
        if ui.link(format!("Vary {}", sweep.key)).clicked() {
            state.questions.sweeps = vec![sweep];
        }
    }
}

pub fn screen(ui: &mut Ui, screen: &mut Option<Level>) {
    form(ui, "screen", |ui| {
        let label = ui
            .label("Screen on")
            .on_hover_text("A cheaper model for the search. Fidelity, under Verify, tells whether one pays.");
        let text = |level: Option<Level>| level.map_or("The plan's model", Level::label);
        let levels = [None].into_iter().chain(Level::ALL.iter().copied().filter(|level| level.has_frames()).map(Some));
        *screen =
            pick(ui, &label, text(*screen), levels.map(|level| (level, text(level).to_owned()))).unwrap_or(*screen);
    });
}
