//! Asking repeaters what they hear and how they are set, and putting the answers into the plan.
//!
//! [`preview`] chooses the repeaters and gives the cost, [`run`] asks them, [`Surveyed::calibrate`] fits the model to
//! the readings, and [`Surveyed::enter`] makes one edit of both.

mod enter;
mod loops;
mod notebook;
mod order;
mod preview;
mod report;
mod traces;
mod unanswered;
mod visit;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use self::preview::{SurveyPreview, preview};
pub use self::report::SurveyReport;

use self::loops::LoopPlanner;
use self::notebook::Notebook;
use super::keys::{KeyIndex, short_key};
use super::{DEFAULT_BUDGET_S, Say};
use crate::device::{Companion, DeviceError, Radio, Rights, Secret};
use crate::error::{Error, Result};
use crate::meshcore::PublicKey;
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::{NodeId, Plan};
use crate::study::interface::StudyContext;
use crate::study::operator::calibrate::calibrate;
use crate::study::proposal::Edit;
use crate::study::sheet::Report;

pub const DEFAULT_COUNT: usize = 10;

/// Whom a survey is to ask, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct SurveyRequest {
    /// Without any, the `count` most useful repeaters are chosen.
    pub nodes: Vec<NodeId>,
    pub count: usize,
    /// An admin also reads the settings.
    pub rights: Rights,
    pub password: Option<Secret>,
    pub budget: Duration,
    /// Where the readings are kept until they are in a plan. Without it, a stopped survey cannot go on.
    pub notebook_file: Option<PathBuf>,
    /// Whether to pass over a stopped survey.
    pub is_afresh: bool,
}

/// What a survey read, whole or not.
pub struct Surveyed {
    pub report: SurveyReport,
    notebook: Notebook,
    calibration: Option<Edit>,
    /// Set once the survey is complete.
    finished_file: Option<PathBuf>,
}

impl Default for SurveyRequest {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            count: DEFAULT_COUNT,
            rights: Rights::Guest,
            password: None,
            budget: Duration::from_secs_f64(DEFAULT_BUDGET_S),
            notebook_file: None,
            is_afresh: false,
        }
    }
}

/// A survey that is under way.
struct Surveyor<'a> {
    network: &'a Network,
    request: &'a SurveyRequest,
    context: &'a StudyContext<'a>,
    say: Say<'a>,
    keys: KeyIndex,
    notebook: Notebook,
}

/// Carries out `preview`. After a stop of any kind, the result has what was read until then, and says why it stopped.
pub fn run(
    radio: &mut Radio,
    network: &Network,
    request: &SurveyRequest,
    preview: &SurveyPreview,
    context: &StudyContext<'_>,
    say: Say<'_>,
) -> Result<Surveyed> {
    let keys = KeyIndex::of(&network.plan);
    let mut surveyor = Surveyor { network, request, context, say, keys, notebook: preview.notebook.clone() };
    let (outcome, spent) = match radio {
        Radio::Companion(companion) if preview.is_by_air => (surveyor.by_air(companion), Some(companion.spent())),
        Radio::Console(console) if !preview.is_by_air => {
            let key = console.key()?;
            let visit = surveyor.notebook.visits.iter_mut().find(|visit| visit.key == key).ok_or_else(other_radio)?;
            (visit::by_cable(console, visit).map_err(Error::from), None)
        }
        _ => return Err(other_radio()),
    };
    let notebook = surveyor.notebook;
    let report = SurveyReport::of(network, &notebook, spent, outcome.err())?;
    let finished_file = request.notebook_file.clone().filter(|_| preview.is_by_air && report.stopped_by().is_none());
    Ok(Surveyed { report, notebook, calibration: None, finished_file })
}

fn other_radio() -> Error {
    Error::Failed("this is not the radio that the survey was planned for".into())
}

impl Surveyor<'_> {
    fn save(&self) -> Result<()> {
        self.request.notebook_file.as_deref().map_or(Ok(()), |file| self.notebook.save(file))
    }

    fn name_of(&self, key: &PublicKey) -> String {
        self.keys.named(&self.network.plan, key).map_or_else(|| short_key(key), |node| node.name)
    }

    fn by_air(&mut self, companion: &mut Companion) -> Result<()> {
        let progress = self.context.progress;
        companion.limit_airtime(Some(self.request.budget));
        self.save()?;
        progress.begin("Asking repeaters", self.notebook.visits.len());
        if self.notebook.earshot.is_none() {
            (self.say)("Calling for the repeaters in earshot.".into());
            let repeaters = match companion.discover() {
                Err(DeviceError::Refused(_)) => Vec::new(),
                found => found?,
            };
            let companion = companion.own.key.public();
            self.notebook.earshot = Some(notebook::Earshot { companion, at: jiff::Timestamp::now(), repeaters });
        }
        for place in 0..self.notebook.visits.len() {
            if !self.notebook.visits[place].is_finished {
                let outcome = self.visit(companion, place);
                self.save()?;
                outcome?;
            }
            progress.advance(1);
        }
        if self.request.nodes.is_empty() {
            self.trace_loops(companion)?;
        }
        self.trace_neighbours(companion)
    }

    fn with_readings(&self) -> Result<Arc<Network>> {
        self.context.edited(self.network, |plan| self.notebook.enter(plan))
    }

    /// Whoever names no repeater wants to know the mesh, so these go wherever most is unread.
    fn trace_loops(&mut self, companion: &mut Companion) -> Result<()> {
        let read = self.with_readings()?;
        let mut planner = LoopPlanner::new(&read, &self.notebook, &companion.contacts()?);
        self.context.progress.begin("Tracing links", traces::left(&self.notebook));
        while traces::left(&self.notebook) > 0
            && let Some(stops) = planner.next_loop()
        {
            let names: Vec<_> = stops.iter().map(|key| self.name_of(key)).collect();
            (self.say)(format!("Tracing through {}.", names.join(", ")));
            let traced = loops::trace(companion, stops)?;
            planner.learn(&traced);
            self.notebook.loops.push(traced);
            self.save()?;
            self.context.progress.advance(1);
        }
        Ok(())
    }

    fn trace_neighbours(&mut self, companion: &mut Companion) -> Result<()> {
        let progress = self.context.progress;
        let links = traces::wanted(&*self.with_readings()?, &self.notebook);
        progress.begin("Tracing links", links.len());
        for link in &links {
            (self.say)(format!("Tracing {} to {}.", self.name_of(&link.repeater), self.name_of(&link.neighbour)));
            let trace = traces::trace(companion, &self.notebook, link)?;
            self.notebook.traces.extend(trace);
            self.save()?;
            progress.advance(1);
        }
        Ok(())
    }

    fn visit(&mut self, companion: &mut Companion, place: usize) -> Result<(), DeviceError> {
        let name = self.name_of(&self.notebook.visits[place].key);
        (self.say)(format!("Asking {name}."));
        let visit = &mut self.notebook.visits[place];
        visit.problems.clear();
        match companion.remote(&visit.key, &name) {
            Ok(mut remote) => visit::by_air(&mut remote, self.request.rights, self.request.password.as_ref(), visit)?,
            Err(cause) if cause.is_of_one_repeater() => visit.problems.push(format!("Not asked: {cause}")),
            Err(cause) => return Err(cause),
        }
        visit.is_finished = true;
        Ok(())
    }
}

impl Surveyed {
    /// Fits the model of `network` to the readings. If that fails or is cancelled, the report says so.
    pub fn calibrate(&mut self, network: &Network, context: &StudyContext<'_>, say: Say<'_>) {
        if self.report.links.is_empty() {
            return;
        }
        say("Calibrating the model to the readings.".into());
        let read = context.edited(network, |plan| self.notebook.enter(plan));
        let fitted = read.and_then(|read| calibrate(&read, &Survey::default(), context));
        self.report.calibration = Some(match fitted.map(|fitted| fitted.sheet()) {
            Ok(sheet) => {
                self.calibration = sheet.proposal.map(|proposal| proposal.edit().clone());
                sheet.headline
            }
            Err(cause) => format!("The model was not calibrated: {cause}."),
        });
    }

    /// The readings alone, for a plan that has been edited since the survey began.
    pub fn enter_readings(&self, plan: &mut Plan) {
        self.notebook.enter(plan);
    }

    /// The readings and the calibration, for the plan that was surveyed.
    pub fn enter(&self, plan: &mut Plan) {
        self.enter_readings(plan);
        if let Some(Edit::Calibration(calibration)) = &self.calibration {
            plan.calibrate(calibration);
        }
    }

    /// To be called once the readings are safe in a plan. The notes of a stopped survey stay, so that it can go on.
    pub fn discard_notes(&self) {
        if let Some(file) = &self.finished_file {
            unanswered::note(file, &self.notebook);
            // If they stay, the next survey only enters them again.
            let _ = std::fs::remove_file(file);
        }
    }
}
