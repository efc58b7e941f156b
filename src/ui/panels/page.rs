//! What every page of the panel is made of: a way back, a title, a body that scrolls, and a foot that does not.

use egui::{Button, Frame, Margin, Panel, RichText, Role, ScrollArea, Ui, WidgetInfo};

use crate::choice::Choice;
use crate::study::interface::Workspace;
use crate::ui::command::Command;
use crate::ui::kit::cards::link_card;
use crate::ui::kit::text::{self, hint, title};
use crate::ui::kit::theme::{GAP, SECTION_GAP};
use crate::ui::kit::widgets::steady;
use crate::ui::model::studies::Page;
use crate::ui::view::View;

const MARGIN: i8 = SECTION_GAP as i8;
const FOOT_HEIGHT: f32 = 46.0;

/// Buttons that stay where they are whatever the body holds. Draw it before the body.
pub fn foot(ui: &mut Ui, buttons: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().inner_margin(Margin::symmetric(MARGIN, 0));
    let panel = Panel::bottom("page foot").frame(frame).resizable(false).exact_size(FOOT_HEIGHT);
    panel.show(ui, |ui| ui.horizontal_centered(buttons));
}

pub fn body(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    // The margin is inside, so that the scroll bar covers no text.
    let padded = |ui: &mut Ui| Frame::new().inner_margin(MARGIN).show(ui, contents);
    steady(ui, "body", |ui| ScrollArea::vertical().auto_shrink(false).show(ui, padded));
}

/// A link to the page above this one, which is called `name`.
pub fn way_back(ui: &mut Ui, view: View<'_>, name: &str, command: Command) {
    ui.add_space(-GAP);
    let link = ui.add(Button::new(RichText::new(format!("‹ {name}")).size(text::DETAIL).weak()).frame(false));
    link.widget_info(|| WidgetInfo::labeled(Role::Link, true, format!("Back to {name}")));
    if link.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
        view.send(command);
    }
    ui.add_space(-GAP);
}

pub fn header(ui: &mut Ui, view: View<'_>, page: Page) {
    let tab = page.tab();
    way_back(ui, view, tab.workspace.label(), Command::Home(tab.workspace));
    title(ui, tab.title);
    hint(ui, tab.purpose);
    ui.add_space(GAP / 2.0);
}

/// A page with its header and no foot.
pub fn titled(ui: &mut Ui, view: View<'_>, page: Page, contents: fn(&mut Ui, View<'_>)) {
    body(ui, |ui| {
        header(ui, view, page);
        contents(ui, view);
    });
}

/// The first page of a workspace, with a card for each of the others.
pub fn questions(ui: &mut Ui, view: View<'_>, workspace: Workspace) {
    let plan = view.plan();
    let tab = Page::Questions(workspace).tab();
    body(ui, |ui| {
        title(ui, tab.title);
        hint(ui, tab.purpose);
        ui.add_space(GAP / 2.0);
        for page in Page::all_in(workspace).filter(|page| page.applies_to(&plan)) {
            if link_card(ui, page.tab().title, page.tab().purpose).clicked() {
                view.send(Command::Ask(page));
            }
        }
    });
}
