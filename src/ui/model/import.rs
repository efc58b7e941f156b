//! What is chosen for an import, and its preview.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::choice::choice;
use crate::error::Result;
use crate::geo::{Area, Outline};
use crate::import::{Filter, Import, ImportReport, Mapping};
use crate::meshcore::Role;
use crate::observed::FRESH_HOURS;
use crate::plan::{Node, Plan};

const SECONDS_PER_HOUR: f64 = 3600.0;

choice! {
    /// The area from which nodes are imported.
    pub enum Extent {
        Everywhere = ("everywhere", "Everywhere"),
        View = ("view", "In view"),
        Boundary = ("boundary", "Inside a boundary"),
    }
}

/// Which nodes are wanted, as the user last chose.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportChoices {
    pub extent: Extent,
    pub boundary: Option<Outline>,
    pub hours: Option<f64>,
    pub roles: Vec<Role>,
}

impl Default for ImportChoices {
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
    pub into: Arc<Plan>,
    /// Whether it is to be a plan of its own.
    pub is_new: bool,
    pub outcome: Result<(Plan, ImportReport)>,
}

impl Preview {
    pub fn is_current(&self, filter: &Filter, plan: &Arc<Plan>) -> bool {
        self.filter == *filter && Arc::ptr_eq(&self.into, plan) && self.mappings == self.import.mappings()
    }
}

impl ImportChoices {
    pub fn filter(&self, in_view: Option<Area>, selected: Option<&Node>) -> Filter {
        Filter {
            within: match self.extent {
                Extent::Everywhere => None,
                Extent::View => in_view.map(Outline::of_area),
                Extent::Boundary => self.boundary.clone(),
            },
            max_age: self.hours.map(|hours| SignedDuration::from_secs_f64(SECONDS_PER_HOUR * hours)),
            roles: self.roles.clone(),
            asked: selected.map(|node| node.name.clone()),
        }
    }
}
