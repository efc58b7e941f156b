//! Every command, found by typing.

use egui::{Button, Key, Modifiers, ScrollArea, TextEdit, Ui, vec2};

use crate::ui::command::Command;
use crate::ui::view::View;

/// What is typed in the command palette, and the row that is marked.
#[derive(Default)]
pub struct Palette {
    query: String,
    row: usize,
}

/// The commands that can be used now and have every word of `query`, those that start with it first.
pub fn matching(view: View<'_>, query: &str) -> Vec<Command> {
    let query = query.to_lowercase();
    let fits = |command: &Command| {
        let label = command.full_label().to_lowercase();
        query.split_whitespace().all(|word| label.contains(word))
    };
    let offered = view.open_sheet().and_then(|(sheet, _)| sheet.trial).map(Command::OpenTrial);
    let all = offered.into_iter().chain(Command::listed());
    let mut found: Vec<_> =
        all.filter(|command| *command != Command::Palette && fits(command) && view.can_do(command)).collect();
    found.sort_by_key(|command| !command.label().to_lowercase().starts_with(&query));
    found
}

impl Palette {
    /// Returns the command that was chosen.
    pub fn show(&mut self, ui: &mut Ui, view: View<'_>) -> Option<Command> {
        let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let up = pressed(Key::ArrowUp);
        let down = pressed(Key::ArrowDown);
        let is_entered = pressed(Key::Enter);
        // Before the field is drawn, so that it gets what was typed in this frame.
        let id = egui::Id::unique("palette field");
        ui.memory_mut(|memory| memory.request_focus(id));
        let field = TextEdit::singleline(&mut self.query).id(id).hint_text("Type a command");
        let field = ui.add(field.margin(8).desired_width(f32::INFINITY));
        ui.ctx().accesskit_node_builder(field.id, |node| node.set_label("Command"));
        let found = matching(view, &self.query);
        self.row = if field.changed() {
            0
        } else {
            (self.row + usize::from(down)).saturating_sub(up.into()).min(found.len().saturating_sub(1))
        };
        let mut chosen = found.get(self.row).filter(|_| is_entered).cloned();
        if found.is_empty() {
            ui.weak("No command that can be used now has those words.");
        }
        let height = (ui.ctx().content_rect().height() - 140.0).min(300.0);
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink(false).show(ui, |ui| {
            for (row, command) in found.into_iter().enumerate() {
                let shortcut =
                    command.shortcut().map(|shortcut| ui.ctx().format_shortcut(&shortcut)).unwrap_or_default();
                let button = ui.add(
                    Button::selectable(row == self.row, command.full_label())
                        .shortcut_text(shortcut)
                        .min_size(vec2(ui.available_width(), 0.0)),
                );
                if row == self.row && (up || down) {
                    button.scroll_to_me(None);
                }
                if button.clicked() {
                    chosen = Some(command);
                }
            }
        });
        chosen
    }
}
