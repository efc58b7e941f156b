//! Bringing in a mesh, by way of a preview, and packets and tracks.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Controller, documents, edits, jobs};
use crate::device::Address;
use crate::error::Result;
use crate::import::{Filter, Import, MeshServer, TrackOptions, read_outline, read_radio, read_tracks};
use crate::meshcore::Role;
use crate::observed::Survey;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::study::interface::Workspace;
use crate::study::operator::replay::ReplayStudy;
use crate::study::research::touch::TouchStudy;
use crate::ui::command::Command;
use crate::ui::model::document::Document;
use crate::ui::model::import::{Extent, Preview};
use crate::ui::model::studies::Page;
use crate::ui::state::{Prompt, State};

/// The label of the job that makes a preview.
pub const IMPORTING: &str = "Importing";

/// How to connect to a server, for a job to call.
fn connector(state: &State, address: &str) -> impl FnOnce(&Progress) -> Result<MeshServer> + Send + use<> {
    let address = address.to_owned();
    let client = state.preferences.service_client(state.launch.home.as_ref(), state.launch.offline);
    move |progress| MeshServer::new(&address, client, progress)
}

fn preview(
    controller: &mut Controller,
    is_new: bool,
    read: impl FnOnce(&Filter, &Progress) -> Result<Arc<Import>> + Send + 'static,
) {
    let filter = controller.state.import_filter();
    let into = controller.state.plan();
    // Edits made since the plan was given up must not be dropped, so the import then joins them.
    // An empty plan is filled too, since it has the radio that was chosen for it.
    let is_new = is_new && documents::may_replace(controller) && !into.nodes().is_empty();
    let work = move |progress: &Progress| {
        let import = read(&filter, progress)?;
        let is_new = is_new && import.has_nodes();
        let outcome = if is_new { import.try_on(&Plan::default(), &filter) } else { import.try_on(&into, &filter) };
        Ok(Box::new(Preview { mappings: import.mappings(), import, filter, into, is_new, outcome }))
    };

    jobs::start(controller, IMPORTING, work, |controller, preview| {
        controller.state.prompt = Some(Prompt::Preview(preview))
    });
}

/// Makes the open preview again if a choice or the plan has changed.
pub fn refresh_preview(controller: &mut Controller) {
    let state = &controller.state;
    if let Some(Prompt::Preview(shown)) = &state.prompt
        && !shown.is_current(&state.import_filter(), &state.plan())
    {
        let import = Arc::clone(&shown.import);
        let mappings = shown.mappings.clone();
        let is_new = shown.is_new;
        preview(controller, is_new, move |_, _| Ok(Arc::new(import.mapped(mappings))));
    }
}

pub fn import_files(controller: &mut Controller, paths: Vec<PathBuf>, is_new: bool) {
    preview(controller, is_new, move |_, _| Import::read(&paths).map(Arc::new));
}

pub fn import_from_server(controller: &mut Controller, address: String) {
    let connect = connector(&controller.state, &address);
    controller.state.preferences.mesh_server = address;
    let is_new = controller.state.document.is_untouched();
    preview(controller, is_new, move |filter, progress| {
        let survey = connect(progress)?.survey(filter)?;
        Import::gather(&[], vec![survey]).map(Arc::new)
    });
}

pub fn import_from_radio(controller: &mut Controller, address: Address) {
    let is_new = controller.state.document.is_untouched();
    preview(controller, is_new, move |_, progress| {
        Import::gather(&[], vec![read_radio(&address, progress)?]).map(Arc::new)
    });
}

pub fn import_text(controller: &mut Controller, text: String) {
    preview(controller, false, move |_, _| Import::pasted(&text).map(Arc::new));
}

pub fn accept(controller: &mut Controller, Preview { import, is_new, outcome, .. }: Preview) {
    let Ok((merged, report)) = outcome else { return };
    if is_new {
        documents::replace_document(controller, Document::untitled(Plan::default()));
    }
    let state = &mut controller.state;
    edits::edit(state, "Import", |plan| *plan = merged);
    state.notices.inform(format!("{}.", report.summary()));
    if let Some(radio) = &report.radio {
        state.notices.inform(radio);
    }
    if !import.survey.packets.is_empty() {
        state.packets = Arc::clone(&import.survey);
    }
    if report.nodes_added > 0 {
        controller.send(Command::ZoomToFit);
    }
    if is_new {
        controller.send(Command::Home(Workspace::Mesh));
    }
}

pub fn load_boundary(controller: &mut Controller, path: PathBuf) {
    let read = move |_: &_| read_outline(&path);
    jobs::start(controller, "Reading the boundary", read, |controller, outline| {
        let choices = &mut controller.state.import_choices;
        choices.extent = Extent::Boundary;
        choices.boundary = Some(outline);
    });
}

pub fn load_packets(controller: &mut Controller, paths: Vec<PathBuf>) {
    jobs::start(controller, "Reading packets", move |_| Ok(Import::read(&paths)?.survey), take_packets);
}

pub fn fetch_packet(controller: &mut Controller) {
    let state = &controller.state;
    let connect = connector(state, &state.preferences.mesh_server);
    let hash = state.studies.choices_of::<ReplayStudy>().hash;
    let fetch = move |progress: &Progress| Ok(connect(progress)?.around_packet(&hash)?.into());
    jobs::start(controller, "Fetching the packet", fetch, take_packets);
}

fn take_packets(controller: &mut Controller, survey: Arc<Survey>) {
    if survey.packets.is_empty() {
        controller.state.notices.report_problem("There are no packets in that.");
    } else {
        controller.state.packets = survey;
    }
}

pub fn load_tracks(controller: &mut Controller, path: PathBuf) {
    let before = controller.state.plan();
    let selected = controller.state.selected_one().and_then(|id| before.node(id));
    let options = TrackOptions {
        origin: selected.and_then(|node| node.position),
        node: selected.filter(|node| node.role == Role::Companion).map(|node| node.id),
    };
    let source = Arc::clone(&before);
    let file = path.clone();
    let read = move |_: &_| read_tracks(&source, &file, &options);
    jobs::start(controller, "Reading tracks", read, move |controller, (tracked, report)| {
        if !Arc::ptr_eq(&before, &controller.state.plan()) {
            return load_tracks(controller, path);
        }
        edits::edit(&mut controller.state, "Load tracks", |plan| *plan = tracked);
        controller.state.notices.inform(report.summary());
        controller.send(Command::Select(report.nodes.first().copied().into_iter().collect()));
        controller.send(Command::Ask(Page::of::<TouchStudy>()));
    });
}
