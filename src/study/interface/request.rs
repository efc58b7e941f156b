//! A study's parameters and its report, held without knowing which study they belong to.

use std::any::Any;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::{LinksNeeded, Study, StudyContext};
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::study::proposal::Proposal;
use crate::study::sheet::{Report, Sheet};
use crate::terrain::TileSet;

/// The parameters of any study, ready to run. Two are equal if they ask the same study the same thing.
#[derive(Clone)]
pub struct StudyRequest(Arc<dyn Parameters>);

/// The part of [`Study`] that can be called through a pointer.
trait Parameters: Any + Send + Sync {
    fn equals(&self, other: &StudyRequest) -> bool;
    fn links_needed(&self) -> LinksNeeded;
    fn terrain(&self, plan: &Plan) -> Result<TileSet>;
    fn terrain_for_links(&self, network: &Network) -> Result<TileSet>;
    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<AnyReport>;
}

impl<S: Study> Parameters for S {
    fn equals(&self, other: &StudyRequest) -> bool {
        other.get() == Some(self)
    }

    fn links_needed(&self) -> LinksNeeded {
        Study::links_needed(self)
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        Study::terrain(self, plan)
    }

    fn terrain_for_links(&self, network: &Network) -> Result<TileSet> {
        Study::terrain_for_links(self, network)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<AnyReport> {
        let report = Study::run(self, network, context)?;
        Ok(AnyReport(Box::new(report)))
    }
}

impl StudyRequest {
    pub fn new(study: impl Study) -> Self {
        Self(Arc::new(study))
    }

    /// The parameters, if they are those of the study `S`.
    pub fn get<S: Study>(&self) -> Option<&S> {
        let parameters: &dyn Any = &*self.0;
        parameters.downcast_ref()
    }

    pub fn links_needed(&self) -> LinksNeeded {
        self.0.links_needed()
    }

    pub fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        self.0.terrain(plan)
    }

    pub(crate) fn terrain_for_links(&self, network: &Network) -> Result<TileSet> {
        self.0.terrain_for_links(network)
    }

    /// All the ground that it needs besides that under the links.
    pub(crate) fn all_terrain(&self, network: &Network) -> Result<TileSet> {
        let mut tiles = self.terrain(&network.plan)?;
        tiles.add(&self.terrain_for_links(network)?);
        Ok(tiles)
    }

    pub fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<AnyReport> {
        self.0.run(network, context)
    }
}

impl PartialEq for StudyRequest {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(other)
    }
}

/// The report of any study.
pub struct AnyReport(Box<dyn BoxedReport>);

/// The part of [`Report`] that can be called through a pointer.
trait BoxedReport: Any + Send + Sync {
    fn json(&self) -> serde_json::Result<Box<RawValue>>;
    fn sheet(&self) -> Sheet;
    fn proposals(&self) -> Vec<Option<Proposal>>;
    fn warnings(&self) -> Vec<String>;
    fn stopped_by(&self) -> Option<Error>;
}

impl<R: Report + Send + Sync + 'static> BoxedReport for R {
    fn json(&self) -> serde_json::Result<Box<RawValue>> {
        serde_json::value::to_raw_value(self)
    }

    fn sheet(&self) -> Sheet {
        Report::sheet(self)
    }

    fn proposals(&self) -> Vec<Option<Proposal>> {
        Report::proposals(self)
    }

    fn warnings(&self) -> Vec<String> {
        Report::warnings(self)
    }

    fn stopped_by(&self) -> Option<Error> {
        Report::stopped_by(self)
    }
}

impl AnyReport {
    /// The report, if it is of the type `R`.
    pub fn get<R: Report + 'static>(&self) -> Option<&R> {
        let report: &dyn Any = &*self.0;
        report.downcast_ref()
    }

    pub fn json(&self) -> Result<Box<RawValue>> {
        self.0.json().map_err(|cause| Error::Failed(cause.to_string()))
    }

    pub fn sheet(&self) -> Sheet {
        self.0.sheet()
    }

    pub fn proposals(&self) -> Vec<Option<Proposal>> {
        self.0.proposals()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    pub(crate) fn stopped_by(&self) -> Option<Error> {
        self.0.stopped_by()
    }
}
