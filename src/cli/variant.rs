//! `variant`: the named states that are saved inside a plan.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;
use serde_json::json;

use super::output::Answer;
use super::session::Session;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::study::interface::CommandInputs;

/// What is typed after `variant`.
#[derive(Args, Serialize)]
pub struct VariantArguments {
    #[serde(skip)]
    plan: PathBuf,
    action: Action,
    name: String,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Keep,
    Restore,
    Drop,
}

pub fn variant(session: &mut Session, arguments: &VariantArguments) -> Result<Answer> {
    let VariantArguments { plan: path, action, name } = arguments;
    let mut plan = session.load(path)?;
    // What is given with --set goes into the variant alone.
    let mut kept = Plan::clone(&*session.adopt(plan.clone())?);
    let outcome = match action {
        Action::Keep => kept.keep_variant(name).map(|()| plan.variants = kept.variants),
        Action::Restore => plan.restore_variant(name),
        Action::Drop => plan.drop_variant(name),
    };
    outcome.map_err(|cause| Error::in_file(path, cause))?;
    session.save(&plan, path)?;
    let names: Vec<_> = plan.variants.iter().map(|variant| variant.name.as_str()).collect();
    let listed = if names.is_empty() { "none".into() } else { names.join(", ") };
    session.answer(&json!({ "variants": names }), |_| format!("Variants: {listed}."))
}
