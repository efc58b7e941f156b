//! The controls that every study's form is drawn with.

use egui::{Checkbox, Grid, Response, Ui};

use crate::study::interface::Form;
use crate::ui::command::StudyCommand;
use crate::ui::kit::widgets::{heading, hint, number_field, pick, steady};
use crate::ui::view::View;

/// So that the fields of a form line up.
const LABEL_WIDTH: f32 = 125.0;
const FLAG_COLUMNS: usize = 2;
const COUNTS: [f64; 2] = [1.0, 1000.0];

/// Draws a study's form into a panel.
pub struct PanelForm<'a> {
    pub ui: &'a mut Ui,
    pub view: View<'a>,
}

impl PanelForm<'_> {
    /// A label in its column, and then a field that is named by it.
    fn row<T>(
        &mut self,
        id: &str,
        label: impl FnOnce(&mut Ui) -> Response,
        field: impl FnOnce(&mut Ui, &Response) -> T,
    ) -> T {
        let contents = |ui: &mut Ui| {
            let label = label(ui);
            ui.add_space((LABEL_WIDTH - label.rect.width()).max(0.0));
            field(ui, &label)
        };
        steady(self.ui, id, |ui| ui.horizontal(contents).inner)
    }
}

fn label_with_help(ui: &mut Ui, label: &str, help: &str) -> Response {
    let label = ui.label(label);
    if help.is_empty() { label } else { label.on_hover_text(help) }
}

impl Form for PanelForm<'_> {
    fn heading(&mut self, text: &str) {
        heading(self.ui, text);
    }

    fn hint(&mut self, text: &str) {
        hint(self.ui, text);
    }

    fn flag(&mut self, label: &str, value: &mut bool) {
        self.ui.checkbox(value, label);
    }

    fn flags(&mut self, flags: &mut [(&str, bool)]) {
        Grid::new(flags.first().map(|flag| flag.0)).spacing([8.0, 4.0]).show(self.ui, |ui| {
            for row in flags.chunks_mut(FLAG_COLUMNS) {
                for (label, value) in row {
                    ui.checkbox(value, *label);
                }
                ui.end_row();
            }
        });
    }

    fn number(&mut self, label: &str, help: &str, value: &mut f64, range: [f64; 2], unit: &'static str) {
        let field = |ui: &mut Ui, label: &Response| number_field(ui, label, *value, range, true, unit);
        if let Some(typed) = self.row(label, |ui| label_with_help(ui, label, help), field) {
            *value = typed;
        }
    }

    fn optional_count(&mut self, label: &str, count: &mut Option<usize>, default: usize) {
        let mut is_on = count.is_some();
        let field = |ui: &mut Ui, label: &Response| number_field(ui, label, (*count)? as f64, COUNTS, true, "");
        let typed = self.row(label, |ui| ui.add(Checkbox::new(&mut is_on, label)), field);
        let number = typed.map(|typed| typed as usize).or(*count).unwrap_or(default);
        *count = is_on.then_some(number);
    }

    fn pick(&mut self, label: &str, help: &str, shown: &str, options: &[&str]) -> Option<usize> {
        let options = options.iter().map(|&option| option.to_owned()).enumerate();
        self.row(label, |ui| label_with_help(ui, label, help), |ui, label| pick(ui, label, shown, options))
    }

    fn selection_only(&mut self) {
        let mut is_selection_only = self.view.studies.is_selection_only;
        if self.ui.checkbox(&mut is_selection_only, "Only the selected repeaters").changed() {
            self.view.send(StudyCommand::SetSelectionOnly(is_selection_only));
        }
        if is_selection_only && self.view.selection.is_empty() {
            self.hint("Select some on the map, with Shift-click or Shift-drag.");
        }
    }
}
