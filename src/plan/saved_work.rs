//! What is saved with a plan without being part of the mesh: the baseline, the ground that is wanted or barred, and
//! the open question.
//!
//! None of it changes what the plan simulates, so it is in no manifest, digest or variant.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::validate::{RuleError, check_range, require};
use super::{Key, NodeId, NodeKey, Plan, Value};
use crate::geo::{MAX_PLACES, MAX_WEIGHT, Outline, Place};

/// The baseline, the areas and lists for siting, and the question that was open when the plan was saved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SavedWork {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Arc<Plan>>,
    /// The land to cover.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<Arc<Outline>>,
    /// The places to cover, which count only if there is no area.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub places: Option<Arc<[Place]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permitted: Option<Arc<[Place]>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub no_go: Vec<Arc<Outline>>,
    #[serde(skip_serializing_if = "super::is_default")]
    pub question: Question,
}

/// The page that is open in the window, and what has been chosen on the pages. Names that a release does not know are
/// passed over.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub page: String,
    /// A sender and an addressee.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub between: Option<[NodeId; 2]>,
    /// By the study's name, where they are not the defaults.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub choices: BTreeMap<String, serde_json::Value>,
}

fn check_places(places: &[Place]) -> Result<(), RuleError> {
    require((1..=MAX_PLACES).contains(&places.len()), || format!("a list holds from 1 to {MAX_PLACES} places"))?;
    for place in places {
        check_range("weight", place.weight, 0.0, MAX_WEIGHT)?;
        if let Some(height) = place.height {
            NodeKey::Height.spec().check(Value::Number(height.0)).map_err(|cause| cause.to_string())?;
        }
    }
    Ok(())
}

impl SavedWork {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn check(&self) -> Result<(), RuleError> {
        for places in self.places.iter().chain(&self.permitted) {
            check_places(places)?;
        }
        let Some(baseline) = &self.baseline else { return Ok(()) };
        require(baseline.variants.is_empty() && baseline.work.is_empty(), || {
            "a baseline cannot have variants or saved work of its own".into()
        })?;
        baseline.validate().map_err(|problem| format!("in the baseline: {problem}").into())
    }
}

impl Plan {
    /// The mesh alone, as it is recorded and compared.
    pub(crate) fn without_work(&self) -> Self {
        Self { work: Arc::default(), ..self.clone() }
    }

    /// As a variant or a saved baseline holds it.
    pub(crate) fn bare(&self) -> Self {
        Self { variants: Vec::new(), ..self.without_work() }
    }
}
