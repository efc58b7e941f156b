//! The Site workspace: what is chosen there, what that asks, and its commands.

use std::path::PathBuf;
use std::sync::Arc;

use super::App;
use super::actions::view_of;
use super::document::Document;
use super::file_dialog::FileDialog;
use super::question::{Question, Topic};
use super::state::{State, Tool};
use crate::geo::{LatLon, Outline, Place};
use crate::import::{read_outline, read_places};
use crate::plan::{NodeId, Plan};
use crate::study::operator::site::{Goal, Rules, SiteReport, Siting, Target, USUAL_WALK, Wanted};
use crate::study::operator::solar::USUAL_DARK_DAYS;
use crate::study::proposal::Proposal;
use crate::units::Metres;

/// They last as long as the plan is open, and are not saved with it.
pub struct SiteChoices {
    pub rules: Rules,
    pub device: Option<&'static str>,
    pub spot: Option<LatLon>,
    pub walk: Metres,
    pub is_doubled: bool,
    pub target: Option<Target>,
    pub wanted: Wanted,
    pub goal: Goal,
    pub dark_days: f64,
    /// The option on show, counted from zero, and the question that it was picked for.
    picked: Option<(Question, usize)>,
    /// Whether the next loop drawn is a no-go area, rather than the area to serve.
    pub draws_no_go: bool,
    /// The field for coordinates is to take the keyboard.
    pub wants_coordinates: bool,
}

impl Default for SiteChoices {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            device: None,
            spot: None,
            walk: USUAL_WALK,
            is_doubled: false,
            target: None,
            wanted: Wanted::Sites(3),
            goal: Goal::Coverage,
            dark_days: USUAL_DARK_DAYS,
            picked: None,
            draws_no_go: false,
            wants_coordinates: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SiteCommand {
    /// From the start panel.
    Begin,
    Judge(LatLon),
    /// A loop that was drawn on the map.
    Enclose(Vec<LatLon>),
    Load(SiteFile),
    Accept(Proposal),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SiteFile {
    Area,
    Places,
    Permitted,
    NoGo,
}

impl SiteCommand {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Begin => "Site my repeater",
            Self::Judge(_) => "Judge a repeater here",
            Self::Enclose(_) => "Draw area",
            Self::Load(SiteFile::Area) => "Load an area…",
            Self::Load(SiteFile::Places) => "Load places…",
            Self::Load(SiteFile::Permitted) => "Load permitted sites…",
            Self::Load(SiteFile::NoGo) => "Load no-go areas…",
            Self::Accept(_) => "Add to plan",
        }
    }
}

impl SiteFile {
    pub fn title(self) -> &'static str {
        match self {
            Self::Area => "Choose an area: GeoJSON or KML",
            Self::Places => "Choose a list of places to cover",
            Self::Permitted => "Choose a list of permitted sites",
            Self::NoGo => "Choose no-go areas: GeoJSON or KML",
        }
    }
}

impl SiteChoices {
    pub fn area(&self) -> Option<&Arc<Outline>> {
        if let Some(Target::Area(outline)) = &self.target { Some(outline) } else { None }
    }
}

impl State {
    /// `None` while the spot or the target has not been chosen.
    pub(super) fn siting(&self, topic: Topic) -> Option<Question> {
        let chosen = &self.questions.site;
        let siting = match topic {
            Topic::Spot => Siting::Spot { position: chosen.spot?, walk: chosen.walk },
            Topic::Connect => Siting::Connect { ends: self.selected_pair(), is_doubled: chosen.is_doubled },
            Topic::Cover => Siting::Cover { target: chosen.target.clone()?, wanted: chosen.wanted },
            _ => Siting::Best { within: chosen.area().cloned(), goal: chosen.goal },
        };
        Some(Question::Site(siting, chosen.rules.clone()))
    }

    pub(super) fn selected_pair(&self) -> Option<[NodeId; 2]> {
        let ends = [*self.selection.first()?, *self.selection.last()?];
        (self.selection.len() == 2).then_some(ends)
    }

    /// The alternatives on show, which of them is picked, and whether they answer the question as it stands.
    pub(super) fn site_report(&self) -> Option<(Arc<SiteReport>, usize, bool)> {
        let (sheet, is_current) = self.sheet().filter(|_| self.questions.is_open)?;
        let questions = &self.questions;
        let report = sheet.siting.clone()?;
        let asked = questions.asked.get(&questions.topic)?;
        let picked = questions
            .site
            .picked
            .as_ref()
            .filter(|(question, option)| *question == asked.question && *option < report.options.len());
        Some((report, picked.map_or(0, |picked| picked.1), is_current))
    }

    pub(super) fn pick_option(&mut self, option: usize) {
        self.questions.site.picked = self.question(self.questions.topic).map(|question| (question, option));
    }

    fn set_target(&mut self, target: Target) {
        if self.questions.topic != Topic::Best {
            self.questions.is_open = true;
            self.questions.topic = Topic::Cover;
        }
        if let Ok(bounds) = target.bounds() {
            self.tune_empty_plan_to(bounds.centre());
        }
        self.questions.site.target = Some(target);
    }

    fn tune_empty_plan_to(&mut self, position: LatLon) {
        let mut tried = Plan::clone(&self.plan());
        if let Some(notice) = tried.nodes().is_empty().then(|| tried.adopt_local_preset(position)).flatten() {
            if tried.radio != self.plan().radio {
                self.edit("Set the radio", |plan| plan.radio = tried.radio);
            }
            self.inform(notice);
        }
    }

    fn take_outline(&mut self, file: SiteFile, outline: Outline) {
        match file {
            SiteFile::NoGo => self.questions.site.rules.no_go.push(outline.into()),
            _ => self.show_target(Target::Area(outline.into())),
        }
    }

    fn take_places(&mut self, file: SiteFile, (places, warnings): (Vec<Place>, Vec<String>)) {
        for warning in warnings {
            self.inform(warning);
        }
        match file {
            SiteFile::Permitted => self.questions.site.rules.permitted = Some(places.into()),
            _ => self.show_target(Target::Places(places.into())),
        }
    }

    fn show_target(&mut self, target: Target) {
        self.destination = target.bounds().ok().and_then(|bounds| view_of([bounds.north_west(), bounds.south_east()]));
        self.set_target(target);
    }
}

impl App {
    pub(super) fn perform_site(&mut self, command: SiteCommand) {
        let state = &mut self.state;
        match command {
            SiteCommand::Begin => {
                // An example makes way; someone's own mesh is what the repeater is to join.
                if state.document.is_untouched() {
                    self.replace_document(Document::untitled(Plan::default()));
                }
                let questions = &mut self.state.questions;
                questions.is_open = true;
                questions.topic = Topic::Spot;
                questions.site.wants_coordinates = true;
            }
            SiteCommand::Judge(position) => {
                state.tune_empty_plan_to(position);
                state.questions.is_open = true;
                state.questions.topic = Topic::Spot;
                state.questions.site.spot = Some(position);
            }
            SiteCommand::Enclose(corners) => {
                state.tool = Tool::Select;
                match (
                    Outline::new(vec![vec![corners]]).map(Arc::new),
                    std::mem::take(&mut state.questions.site.draws_no_go),
                ) {
                    (None, _) => state.inform("That line encloses nothing. Drag a loop."),
                    (Some(outline), true) => state.questions.site.rules.no_go.push(outline),
                    (Some(outline), false) => state.set_target(Target::Area(outline)),
                }
            }
            SiteCommand::Load(file) => self.ask_for_files(FileDialog::Site(file)),
            SiteCommand::Accept(proposal) => {
                let standing = state.plan().nodes().len();
                if !state.apply_proposal("Add new sites", &proposal, "Added to the plan. One undo takes it all back.") {
                    return;
                }
                state.selection = state.plan().nodes()[standing..].iter().map(|node| node.id).collect();
                // Left open, the question would at once propose more of the same.
                state.questions.is_open = false;
                state.questions.site.spot = None;
                state.tool = Tool::Select;
                state.questions.asked.remove(&state.questions.topic);
            }
        }
    }

    pub(super) fn load_site_file(&mut self, file: SiteFile, path: PathBuf) {
        match file {
            SiteFile::Area | SiteFile::NoGo => self.start_job(
                "Reading",
                move |_| read_outline(&path),
                move |app, read| app.state.take_outline(file, read),
            ),
            SiteFile::Places | SiteFile::Permitted => self.start_job(
                "Reading",
                move |_| read_places(&path),
                move |app, read| app.state.take_places(file, read),
            ),
        }
    }
}
