//! Writing a plan without losing what its file holds, or the command's own work.

use std::collections::HashSet;
use std::fs::{self};
use std::path::Path;
use std::time::SystemTime;

use super::{Session, replacing};
use crate::error::{Error, Result};
use crate::files;
use crate::plan::Plan;

impl Session {
    /// The plan as its file has it, which [`Self::save`] may then replace.
    pub fn load(&mut self, path: &Path) -> Result<Plan> {
        let plan = Plan::load(path)?;
        self.read.extend(fs::canonicalize(path).map(|real| (real, plan.clone())));
        Ok(plan)
    }

    /// If the file holds something that would be lost, the plan goes beside it under a new name, and that is an error.
    pub fn save(&self, plan: &Plan, path: &Path) -> Result<()> {
        let text = plan.to_saved()?;
        let _turn = files::lock_for_saving(path);
        let Some(objection) = self.objection(plan, path) else {
            return replacing(path, || files::write_atomically(path, text.as_bytes()));
        };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut number = 1;
        loop {
            let beside = path.with_file_name(format!("{stem}-{number}.ron"));
            if files::write_new(&beside, text.as_bytes())? {
                let path = path.display();
                let beside = beside.display();
                return Err(Error::Failed(format!(
                    "{path} {objection}, so it was left as it is; the new plan is in {beside}"
                )));
            }
            number += 1;
        }
    }

    fn objection(&self, plan: &Plan, path: &Path) -> Option<&'static str> {
        const CHANGED: &str = "was changed while this command ran";
        let about = path.metadata().ok().filter(|about| about.is_file() && about.len() > 0)?;
        let real = fs::canonicalize(path).ok();
        let present = Plan::load(path).ok();
        if let Some((_, read)) = self.read.iter().find(|(file, _)| Some(file) == real.as_ref()) {
            return (present.as_ref() != Some(read)).then_some(CHANGED);
        }
        match present {
            None => Some("is not a plan"),
            Some(present) if present == *plan => None,
            Some(_) if about.modified().is_ok_and(|time| (self.started..SystemTime::now()).contains(&time)) => {
                Some(CHANGED)
            }
            Some(present) => (!is_same_mesh(&present, plan)).then_some("is the plan of another mesh"),
        }
    }
}

/// As an earlier result of the same command is: at least half of its nodes are in the new plan.
fn is_same_mesh(old: &Plan, new: &Plan) -> bool {
    let names: HashSet<_> = new.nodes().iter().map(|node| &node.name).collect();
    let shared = old.nodes().iter().filter(|node| names.contains(&node.name)).count();
    2 * shared >= old.nodes().len() && old.name == new.name && old.has_service() == new.has_service()
}
