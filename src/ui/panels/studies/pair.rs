//! The sender and the addressee that are being picked on the map.

use egui::Ui;

use crate::ui::command::StudyCommand;
use crate::ui::kit::icons;
use crate::ui::kit::widgets::hint;
use crate::ui::view::View;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let name = |end: usize| Some(&plan.node(*view.studies.pair.ends.get(end)?)?.name);
    match [name(0), name(1)] {
        [None, _] => {
            ui.strong("Click the sender, on the map or in the list.");
        }
        [Some(from), None] => {
            ui.strong(format!("From {from}. Now click the addressee."));
        }
        _ => {
            ui.horizontal(|ui| {
                if icons::tab(ui, icons::SWAP, "The other way", false, true).clicked() {
                    view.send(StudyCommand::SwapPair);
                }
                hint(ui, "Or click another sender.");
            });
        }
    }
}
