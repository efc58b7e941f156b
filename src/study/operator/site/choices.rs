//! What is chosen on the four Site pages, and how it is saved with a plan.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{DEFAULT_WALK, Goal, MAX_MARGIN, MAX_WALK, Rules, Target, Wanted};
use crate::geo::{LatLon, Outline};
use crate::plan::{Key, NodeKey, Overrides, SavedWork, Value, ValueError};
use crate::units::{Db, Metres};

/// What the four pages share. Its areas and lists are saved apart from the rest, where the command line finds them.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "Written", try_from = "Written")]
pub struct SiteChoices {
    pub rules: Rules,
    pub spot: Option<LatLon>,
    pub walk: Metres,
    pub needs_two_routes: bool,
    pub target: Option<Target>,
    pub wanted: Wanted,
    pub goal: Goal,
}

impl Default for SiteChoices {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            spot: None,
            walk: DEFAULT_WALK,
            needs_two_routes: false,
            target: None,
            wanted: Wanted::Sites(3),
            goal: Goal::Coverage,
        }
    }
}

impl SiteChoices {
    /// The target, if it is an area and not a list of places.
    pub fn area(&self) -> Option<&Arc<Outline>> {
        if let Some(Target::Area(outline)) = &self.target { Some(outline) } else { None }
    }

    /// Its areas and lists.
    pub fn ground(&self) -> SavedWork {
        SavedWork {
            area: self.area().cloned(),
            places: if let Some(Target::Places(places)) = &self.target { Some(Arc::clone(places)) } else { None },
            permitted: self.rules.permitted.clone(),
            no_go: self.rules.no_go.clone(),
            ..SavedWork::default()
        }
    }

    pub fn take_ground_from(&mut self, work: &SavedWork) {
        self.target = Target::saved_in(work);
        self.rules.permitted.clone_from(&work.permitted);
        self.rules.no_go.clone_from(&work.no_go);
    }
}

#[derive(Serialize, Deserialize)]
struct Written {
    settings: Overrides<NodeKey>,
    mast_limit_m: Option<Metres>,
    margin_db: f64,
    spot: Option<LatLon>,
    walk_m: Metres,
    two_routes: bool,
    wanted: Wanted,
    goal: Goal,
}

impl From<SiteChoices> for Written {
    fn from(choices: SiteChoices) -> Self {
        Self {
            settings: choices.rules.settings,
            mast_limit_m: choices.rules.mast_limit,
            margin_db: choices.rules.margin.0,
            spot: choices.spot,
            walk_m: choices.walk,
            two_routes: choices.needs_two_routes,
            wanted: choices.wanted,
            goal: choices.goal,
        }
    }
}

impl TryFrom<Written> for SiteChoices {
    type Error = ValueError;

    fn try_from(written: Written) -> Result<Self, ValueError> {
        if let Some(limit) = written.mast_limit_m {
            NodeKey::Height.spec().check(Value::Number(limit.0))?;
        }
        Ok(Self {
            rules: Rules {
                settings: written.settings,
                mast_limit: written.mast_limit_m,
                margin: Db(written.margin_db.clamp(0.0, MAX_MARGIN.0)),
                ..Rules::default()
            },
            spot: written.spot,
            walk: Metres(written.walk_m.0.clamp(0.0, MAX_WALK.0)),
            needs_two_routes: written.two_routes,
            target: None,
            wanted: written.wanted,
            goal: written.goal,
        })
    }
}
