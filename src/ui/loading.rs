//! Bringing a mesh in: from files, a server or pasted text, by way of a preview.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::SignedDuration;

use super::App;
use super::command::Command;
use super::document::Document;
use super::prompt::Prompt;
use super::state::State;
use crate::choice::choice;
use crate::error::Result;
use crate::geo::Outline;
use crate::import::{Filter, Import, ImportReport, Mapping, MeshServer, read_outline};
use crate::meshcore::Role;
use crate::observed::{FRESH_HOURS, Survey};
use crate::plan::Plan;
use crate::progress::Progress;

pub const IMPORTING: &str = "Importing";

choice! {
    pub enum Extent {
        Everywhere = ("everywhere", "Everywhere"),
        View = ("view", "In view"),
        Boundary = ("boundary", "Inside a boundary"),
    }
}

/// Which nodes are wanted, as the user last chose.
#[derive(Clone, PartialEq)]
pub struct Wanted {
    pub extent: Extent,
    pub boundary: Option<Outline>,
    pub hours: Option<f64>,
    pub roles: Vec<Role>,
}

impl Default for Wanted {
    fn default() -> Self {
        Self { extent: Extent::Everywhere, boundary: None, hours: Some(FRESH_HOURS), roles: Filter::default().roles }
    }
}

/// What an import would do to the plan that was open, under one filter.
pub struct Preview {
    pub import: Arc<Import>,
    pub filter: Filter,
    /// What the user now says of each table, which `import` may not have caught up with.
    pub mappings: Vec<Mapping>,
    into: Arc<Plan>,
    /// Whether it is to be a plan of its own.
    pub is_new: bool,
    pub outcome: Result<(Plan, ImportReport)>,
}

impl Preview {
    pub fn is_current(&self, state: &State) -> bool {
        self.filter == state.filter()
            && Arc::ptr_eq(&self.into, &state.plan())
            && self.mappings == self.import.mappings()
    }
}

impl State {
    fn filter(&self) -> Filter {
        let Wanted { extent, boundary, hours, roles } = &self.wanted;
        let plan = self.plan();
        let selected = self.selected_one().and_then(|id| plan.node(id));
        Filter {
            within: match extent {
                Extent::Everywhere => None,
                Extent::View => self.view.map(|(area, _)| Outline::of_area(area)),
                Extent::Boundary => boundary.clone(),
            },
            max_age: hours.map(|hours| SignedDuration::from_secs_f64(3600.0 * hours)),
            roles: roles.clone(),
            asked: selected.map(|node| node.name.clone()),
        }
    }

    fn service(&self, address: &str) -> impl FnOnce(&Progress) -> Result<MeshServer> + Send + use<> {
        let address = address.to_owned();
        let client = self.preferences.service_client(self.launch.home.as_ref(), self.launch.offline);
        move |progress| MeshServer::new(&address, client, progress)
    }
}

impl App {
    fn preview(&mut self, is_new: bool, read: impl FnOnce(&Filter, &Progress) -> Result<Arc<Import>> + Send + 'static) {
        // Edits made since the plan was given up must not be dropped, so the import then joins them.
        let filter = self.state.filter();
        let into = self.state.plan();
        let is_new = is_new && self.may_replace();
        let work = move |progress: &Progress| {
            let import = read(&filter, progress)?;
            let is_new = is_new && import.has_nodes();
            let outcome = if is_new { import.try_on(&Plan::default(), &filter) } else { import.try_on(&into, &filter) };
            Ok(Box::new(Preview { mappings: import.mappings(), import, filter, into, is_new, outcome }))
        };
        self.start_job(IMPORTING, work, |app, preview| app.state.prompt = Some(Prompt::Preview(preview)));
    }

    pub(super) fn import_files(&mut self, paths: Vec<PathBuf>, is_new: bool) {
        self.preview(is_new, move |_, _| Import::read(&paths).map(Arc::new));
    }

    pub(super) fn import_from_server(&mut self, address: String) {
        let service = self.state.service(&address);
        self.state.preferences.mesh_server = address;

        self.preview(self.state.document.is_untouched(), move |filter, progress| {
            Import::gather(&[], vec![service(progress)?.survey(filter)?]).map(Arc::new)
        });
    }

    pub(super) fn import_text(&mut self, text: String) {
        self.preview(false, move |_, _| Import::pasted(&text).map(Arc::new));
    }

    pub(super) fn load_boundary(&mut self, path: PathBuf) {
        self.start_job(
            "Reading the boundary",
            move |_| read_outline(&path),
            |app, outline| {
                app.state.wanted.extent = Extent::Boundary;
                app.state.wanted.boundary = Some(outline);
            },
        );
    }

    pub(super) fn load_packets(&mut self, paths: Vec<PathBuf>) {
        self.start_job("Reading packets", move |_| Ok(Import::read(&paths)?.survey), Self::take_packets);
    }

    pub(super) fn fetch_packet(&mut self) {
        let state = &self.state;
        let service = state.service(&state.preferences.mesh_server);
        let hash = state.questions.packet_hash.clone();
        let fetch = move |progress: &Progress| Ok(service(progress)?.around_packet(&hash)?.into());
        self.start_job("Fetching the packet", fetch, Self::take_packets);
    }

    fn take_packets(&mut self, survey: Arc<Survey>) {
        match survey.packets.is_empty() {
            true => self.state.complain("There are no packets in that."),
            false => self.state.packets = survey,
        }
    }

    pub(super) fn accept(&mut self, Preview { import, is_new, outcome, .. }: Preview) {
        let Ok((merged, report)) = outcome else { return };
        if is_new {
            self.replace_document(Document::untitled(Plan::default()));
        }
        self.state.edit("Import", |plan| *plan = merged);
        [format!("{}.", report.summary())]
            .into_iter()
            .chain(report.radio.clone())
            .for_each(|text| self.state.inform(text));
        if !import.survey.packets.is_empty() {
            self.state.packets = Arc::clone(&import.survey);
        }
        if report.nodes_added > 0 {
            self.state.send(Command::ZoomToFit);
        }
    }

    /// Brings back a question that made way for a file dialog, and previews again if a choice or the plan has changed.
    pub(super) fn follow_prompt(&mut self) {
        if self.has_jobs() || self.context.input(|input| input.pointer.any_down()) {
            return;
        } else if self.state.prompt.is_none() {
            self.state.prompt = self.state.set_aside.take();
        }
        if let Some(Prompt::Preview(preview)) = &self.state.prompt
            && !preview.is_current(&self.state)
        {
            let import = Arc::clone(&preview.import);
            let mappings = preview.mappings.clone();
            self.preview(preview.is_new, move |_, _| Ok(Arc::new(import.mapped(mappings))));
        }
    }
}
