//! The four Site pages. "My repeater" opens with its answer; the three searches open with what is wanted.

mod hardware;
mod limits;
mod links;
mod search;
mod spot;
mod surroundings;

use egui::Ui;

use crate::study::operator::site::SiteTab;
use crate::ui::command::SiteCommand;
use crate::ui::kit::cards::primary_button;
use crate::ui::view::View;

pub fn options(ui: &mut Ui, view: View<'_>) {
    match view.site_tab() {
        Some(SiteTab::Spot) => spot::show(ui, view),
        Some(tab) => search::options(ui, view, tab),
        None => {}
    }
}

pub fn alternatives(ui: &mut Ui, view: View<'_>) {
    if view.site_tab() != Some(SiteTab::Spot) {
        search::alternatives(ui, view);
    }
}

/// The button is there from the start, and comes to life with the answer.
pub fn buttons(ui: &mut Ui, view: View<'_>) {
    let is_final = view.study_run().is_some_and(|run| run.is_final);
    let report = view.site_report().filter(|&(_, _, is_current)| is_current && is_final);
    let proposal = report.as_ref().and_then(|(report, picked, _)| report.options.get(*picked)?.proposal.as_ref());
    if ui.add_enabled(proposal.is_some(), primary_button(ui, "Add to plan")).clicked()
        && let Some(proposal) = proposal
    {
        view.send(SiteCommand::Accept(proposal.clone()));
    }
}
