//! Whom a node or a handheld reaches: a row for each, with a bar for its chance.

use egui::{Align2, Rect, Ui};

use crate::network::Network;
use crate::study::graph::neighbours::{neighbours, two_way_chance};
use crate::study::sheet::Tone;
use crate::study::wording::figures::chance;
use crate::ui::command::{Command, MapCommand};
use crate::ui::kit::cards;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::figures::paint_meter;
use crate::ui::kit::text::{self, heading, hint, paragraph, title};
use crate::ui::kit::theme::{self, GAP};
use crate::ui::model::map::PathPoint;
use crate::ui::panels::page;
use crate::ui::view::View;
use crate::units::Metres;

const MAX_CONTACTS: usize = 40;
/// A link with less of a chance is doubtful.
const GOOD_CHANCE: f64 = 0.7;
/// Where the name, the distance and the bar end, as shares of a row's width.
const COLUMN_ENDS: [f32; 3] = [0.36, 0.52, 0.72];

/// The far end of a link.
pub struct Neighbour<'a> {
    pub name: &'a str,
    pub distance: Option<Metres>,
    /// That it works both ways.
    pub chance: f64,
    /// In dB, from it and to it.
    pub margins: [Option<f64>; 2],
    pub is_observed: bool,
    pub path: [PathPoint; 2],
}

impl Neighbour<'_> {
    pub fn is_two_way(&self) -> bool {
        self.margins.iter().all(Option::is_some)
    }

    fn verdict(&self) -> String {
        match self.margins {
            [Some(from), Some(to)] if self.is_observed => format!("heard, {:+.0} dB", from.min(to)),
            [Some(from), Some(to)] if self.chance == 1.0 => format!("{:+.0} dB", from.min(to)),
            [Some(_), Some(_)] => format!("{} chance", chance(self.chance)),
            _ => "one way".into(),
        }
    }

    fn help(&self) -> String {
        let spare = |margin: Option<f64>| margin.map_or("no link".into(), |margin| format!("{margin:+.0} dB to spare"));
        let [from, to] = self.margins.map(spare);
        let source = if self.is_observed { "Observed" } else { "Predicted" };
        format!("{source}. From {0}: {from}. To {0}: {to}. Click for the profile.", self.name)
    }
}

/// The best first.
pub fn of_node(network: &Network, index: usize) -> Vec<Neighbour<'_>> {
    let here = &network.nodes[index].node;
    let neighbour = |(other, margins, is_observed): (usize, _, _)| {
        let there = &network.nodes[other].node;
        Neighbour {
            name: &there.name,
            distance: here.position.zip(there.position).map(|(here, there)| here.distance_to(there)),
            chance: two_way_chance(network, [index, other]),
            margins,
            is_observed,
            path: [here.id, there.id].map(PathPoint::Node),
        }
    };
    neighbours(network, index).into_iter().map(neighbour).collect()
}

pub fn rows(ui: &mut Ui, view: View<'_>, neighbours: &[Neighbour<'_>]) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for neighbour in neighbours {
            row(ui, view, neighbour);
        }
    });
}

fn row(ui: &mut Ui, view: View<'_>, neighbour: &Neighbour<'_>) {
    let verdict = neighbour.verdict();
    let response = cards::row(ui, &format!("{}: {verdict}", neighbour.name), view.path == neighbour.path);
    let rect = response.rect;
    if !ui.is_rect_visible(rect) {
        return;
    }
    let colours = Colours::of(ui);
    let [name_end, distance_end, bar_end] = COLUMN_ENDS.map(|share| rect.left() + share * rect.width());
    text::paint_line(ui, rect.with_max_x(name_end), neighbour.name, text::regular(text::BODY), colours.text);
    let from_right = |right: f32, words: String, colour| {
        let anchor = egui::pos2(right, rect.center().y);
        ui.painter().text(anchor, Align2::RIGHT_CENTER, words, text::regular(text::DETAIL), colour);
    };
    if let Some(distance) = neighbour.distance {
        let decimals = usize::from(distance.km() < 10.0);
        from_right(distance_end, view.preferences.units.distance(distance, decimals), colours.weak);
    }
    let colour = match neighbour {
        _ if !neighbour.is_two_way() || neighbour.chance < GOOD_CHANCE => theme::tone(Tone::Doubtful),
        Neighbour { is_observed: true, .. } => theme::tone(Tone::Good),
        _ => colours.accent,
    };
    paint_meter(ui, Rect::from_x_y_ranges(distance_end + GAP..=bar_end, rect.y_range()), neighbour.chance, colour);
    from_right(rect.right(), verdict, colours.text);
    if response.on_hover_ui(|ui| drop(ui.label(neighbour.help()))).clicked() {
        view.send(Command::ShowPath(neighbour.path.into()));
    }
}

pub fn handheld(ui: &mut Ui, view: View<'_>) {
    page::way_back(ui, view, "Mesh", MapCommand::SetHandheld(None).into());
    title(ui, "A handheld here");
    let Some(reach) = &view.results.handheld else { return };
    paragraph(ui, reach.report.summary());
    let contacts = reach.report.nodes.iter().take(MAX_CONTACTS).map(|contact| Neighbour {
        name: &contact.name,
        distance: Some(Metres::from_km(contact.distance_km)),
        chance: contact.chance,
        margins: [contact.hears_margin_db, contact.heard_margin_db].map(Some),
        is_observed: false,
        path: [PathPoint::Node(contact.id), PathPoint::Point(reach.position)],
    });
    let contacts: Vec<_> = contacts.collect();
    if !contacts.is_empty() {
        heading(ui, "Whom it reaches");
        rows(ui, view, &contacts);
    }
    if reach.report.nodes.len() > MAX_CONTACTS {
        hint(ui, format!("and {} more", reach.report.nodes.len() - MAX_CONTACTS));
    }
}
