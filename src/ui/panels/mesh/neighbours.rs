//! Whom a node or a handheld reaches: a row for each, which opens the profile of its path.

use egui::Ui;

use crate::network::Network;
use crate::study::graph::neighbours::Neighbour;
use crate::ui::command::{Command, MapCommand};
use crate::ui::kit::cards;
use crate::ui::kit::link_row::LinkRow;
use crate::ui::kit::text::{heading, hint, paragraph, title};
use crate::ui::model::map::PathPoint;
use crate::ui::panels::page;
use crate::ui::view::View;
use crate::units::{Db, Metres};

const MAX_CONTACTS: usize = 40;

/// Of the node at `index`.
pub fn rows(ui: &mut Ui, view: View<'_>, network: &Network, index: usize, neighbours: &[Neighbour]) {
    let here = &network.nodes[index].node;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for neighbour in neighbours {
            let there = &network.nodes[neighbour.index].node;
            let link = LinkRow {
                name: there.name.clone(),
                distance: here.position.zip(there.position).map(|(here, there)| here.distance_to(there)),
                chance: neighbour.chance,
                margin: neighbour.weaker_margin().map(Db),
                is_observed: neighbour.is_observed,
            };
            row(ui, view, &link, neighbour.margins, [here.id, there.id].map(PathPoint::Node));
        }
    });
}

/// `margins` are from the far end and to it.
fn row(ui: &mut Ui, view: View<'_>, link: &LinkRow, margins: [Option<f64>; 2], path: [PathPoint; 2]) {
    let units = view.preferences.units;
    let response = cards::row(ui, &link.describe(units), view.path == path);
    if ui.is_rect_visible(response.rect) {
        link.paint(ui, response.rect, units);
    }
    let [from, to] = margins.map(|margin| margin.map_or("no signal".into(), |margin| format!("{margin:+.0} dB")));
    let help = format!("The margin from {} is {from}, and to it {to}. Click for the profile.", link.name);
    if response.on_hover_text(help).clicked() {
        view.send(Command::ShowPath(path.into()));
    }
}

pub fn handheld(ui: &mut Ui, view: View<'_>) {
    page::way_back(ui, view, "Mesh", MapCommand::SetHandheld(None).into());
    title(ui, "A handheld here");
    let Some(reach) = &view.results.handheld else { return };
    paragraph(ui, reach.report.summary());
    let contacts = &reach.report.nodes;
    if !contacts.is_empty() {
        heading(ui, "Whom it reaches");
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    for contact in contacts.iter().take(MAX_CONTACTS) {
        let link = LinkRow {
            name: contact.name.clone(),
            distance: Some(Metres::from_km(contact.distance_km)),
            chance: contact.chance,
            margin: Some(Db(contact.hears_margin_db.min(contact.heard_margin_db))),
            is_observed: false,
        };
        let path = [PathPoint::Node(contact.id), PathPoint::Point(reach.position)];
        row(ui, view, &link, [contact.hears_margin_db, contact.heard_margin_db].map(Some), path);
    }
    if contacts.len() > MAX_CONTACTS {
        hint(ui, format!("and {} more", contacts.len() - MAX_CONTACTS));
    }
}
