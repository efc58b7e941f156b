//! The sender and the addressee that are being picked on the map.

use egui::Ui;

use crate::ui::command::StudyCommand;
use crate::ui::kit::icons;
use crate::ui::kit::text::{hint, lead};
use crate::ui::view::View;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let name = |end: usize| Some(&plan.node(*view.studies.pair.ends.get(end)?)?.name);
    match [name(0), name(1)] {
        [None, _] => {
            lead(ui, "Click the sender on the map, or find it by name.");
        }
        [Some(from), None] => {
            lead(ui, &format!("From {from}. Now click the addressee."));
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
