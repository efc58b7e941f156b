//! What a new repeater is: its surroundings, its antenna's height and its device.

use egui::Ui;

use super::surroundings;
use crate::choice::Choice;
use crate::meshcore::Role;
use crate::plan::{Key, NodeKey, Value};
use crate::propagation::{Basis, Clutter, Surroundings};
use crate::radio::Board;
use crate::study::operator::site::Rules;
use crate::ui::kit::widgets::{form, pick, row_label, setting};
use crate::ui::view::View;
use crate::units::Metres;

/// `found` is what the answer took the surroundings to be.
pub fn show(ui: &mut Ui, view: View<'_>, rules: &mut Rules, found: Option<Surroundings>) {
    let usual = view.plan().default_settings(Role::Repeater);
    let entered = match rules.settings.get(NodeKey::Clutter) {
        Some(&Value::Choice(kind)) => Some(Clutter::ALL[kind]).filter(|&kind| kind != Clutter::Auto),
        _ => None,
    };
    let found = found.map(|found| (found.kind, found.basis));
    if let Some(kind) = surroundings::pick(ui, entered.map(|kind| (kind, Basis::Entered)).or(found)) {
        rules.use_surroundings(kind);
    }
    form(ui, "hardware", |ui| {
        let usual_mast = rules.mast_limit.map_or(usual.height_m.0, |limit| limit.0.min(usual.height_m.0));
        let height = rules.settings.get(NodeKey::Height).cloned().unwrap_or(Value::Number(usual_mast));
        match setting(ui, NodeKey::Height.spec(), &height, None) {
            Some(Ok(Value::Number(metres))) => rules.use_mast(Metres(metres)),
            Some(Err(cause)) => view.report_problem(cause),
            _ => {}
        }
        ui.end_row();

        let label = row_label(ui, "Device");
        let name = |board: Board| match board {
            Board::Unknown => format!("Usual, {} dBm", usual.tx_power_dbm.0),
            _ => board.label().to_owned(),
        };
        let boards = Board::ALL.iter().map(|&board| (board, name(board)));
        if let Some(board) = pick(ui, &label, &name(rules.board()), boards) {
            rules.use_board(board);
        }
        ui.end_row();
    });
}
