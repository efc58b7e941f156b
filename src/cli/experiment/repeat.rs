//! Makes a run again. Of the report's options only the seed, the trials and the mechanisms are read: never a path or an address.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::output::{Answer, describe_sheet, warn};
use crate::cli::session::Session;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::sim::Mechanism;
use crate::study::interface::CommandInputs;
use crate::study::research::experiment::read_report;
use crate::study::sheet::Report;
use crate::study::trials::any_run;
use crate::study::trials::options::RunOptions;
use crate::study::trials::run::MAX_TRIALS;

fn integer(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

pub fn repeat(session: &mut Session, path: &Path) -> Result<Answer> {
    let stored = read_report(path)?;
    let manifest = &stored["manifest"];
    let before = &stored["result"];
    let given = &manifest["options"];
    let (Some("run"), Some(text), Some(seed), Some(trials), Ok(without)) = (
        given["command"].as_str(),
        manifest["plan"].as_str(),
        integer(&manifest["seed"]),
        before["trials"].as_u64().filter(|trials| (1..=MAX_TRIALS as u64).contains(trials)),
        Vec::<Mechanism>::deserialize(&given["without"]),
    ) else {
        return Err(Error::in_file(path, "this is not the JSON report of one run that has a result"));
    };
    if !session.common.set.is_empty() {
        return Err(Error::BadInput("a repeat takes its settings from the report, so it has no use for --set".into()));
    }
    // A run that was stopped is repeated as far as it got.
    let is_cut = before["simulated_s"].as_f64() < before["duration_s"].as_f64() && before["simulated_s"].is_number();
    let max_events = integer(&before["events"]).filter(|_| is_cut);
    let options =
        RunOptions { seed, trials: Some(trials as usize), max_events, without: without.into_iter().collect() };
    session.common.seed = seed;
    let plan = session.adopt(Plan::from_ron(text, path)?)?;
    let report = any_run::run(session.network(plan)?, &options, &session.progress)?;
    session.progress.check()?;
    // Both go through text, so that both are read with the same rounding.
    let again = serde_json::to_string(&report).and_then(|text| serde_json::from_str::<Value>(&text));
    let is_same = again.is_ok_and(|again| again == *before);
    if !is_same {
        let now = session.manifest();
        if now["terrain"] != manifest["terrain"] {
            let names =
                manifest["terrain"].as_array().into_iter().flatten().filter_map(|source| source["name"].as_str());
            let names = names.take(5).collect::<Vec<_>>().join(", ");
            warn(format!(
                "the terrain is not the report's, which starts with {names}; give its files with --terrain, or --download its tiles"
            ));
        }
        if now["build"] != manifest["build"] {
            warn(format!("the build is not the report's, which was {}", manifest["build"]));
        }
        session.shortfall = Some(Error::Failed("the result differs from the report's".into()));
    }
    let verdict = if is_same { "The result is the same as the report's." } else { "The result is not the report's." };
    session.answer(&json!({ "same": is_same, "run": report }), |_| {
        format!("{verdict}\n{}", describe_sheet(&report.sheet()))
    })
}
