//! Runs any study of the registry: its terrain, its network, its answer and its files.

use std::path::Path;
use std::sync::Arc;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use serde_json::{Value, json};

use super::drafts::Drafts;
use super::experiment::{SeriesArguments, series};
use super::output::{Answer, describe_sheet};
use super::session::{Session, replacing};
use crate::error::{Error, Result};
use crate::export::{check_heat_name, write_heat};
use crate::network::Network;
use crate::plan::Plan;
use crate::study::interface::{AnyReport, Invocation, LinksNeeded, StudyContext, StudyEntry, StudyRequest};
use crate::study::operator::run::RunStudy;
use crate::study::operator::site::SiteReport;
use crate::study::proposal::Proposal;
use crate::study::registry::{self, STUDIES};
use crate::study::sheet::Sheet;
use crate::text::count_of;
use crate::units::Db;

/// A subcommand for each study that has one. `run` can also make a whole series of runs.
pub fn commands() -> impl Iterator<Item = Command> {
    STUDIES.iter().filter_map(|study| {
        let command = (study.command)()?;
        if !study.is::<RunStudy>() {
            return Some(command);
        }
        let summary = command.get_about()?.clone();
        Some(SeriesArguments::augment_args(command).about(summary))
    })
}

/// The study that was typed, and what came after its name.
fn typed(matches: &ArgMatches) -> Result<(&'static StudyEntry, &ArgMatches)> {
    let found = matches.subcommand().and_then(|(name, arguments)| Some((registry::find(name)?, arguments)));
    found.ok_or_else(|| Error::BadInput("there is no such command".into()))
}

/// The study's name and arguments, for the manifest.
pub fn options(matches: &ArgMatches) -> Result<Value> {
    let (study, arguments) = typed(matches)?;
    let mut options = serde_json::Map::from_iter([("command".to_owned(), json!(study.name))]);
    if let Value::Object(given) = (study.options)(arguments)? {
        options.extend(given);
    }
    Ok(options.into())
}

pub fn answer(session: &mut Session, matches: &ArgMatches) -> Result<Answer> {
    let drafts = Drafts::from_now();
    let (entry, arguments) = typed(matches)?;
    let Invocation { plan, study, outputs } = (entry.invoke)(arguments, session)?;
    if let Some(run) = study.get::<RunStudy>() {
        let arguments = SeriesArguments::from_arg_matches(arguments).unwrap_or_else(|error| error.exit());
        if let Some(folder) = &arguments.output_dir {
            let options = run.options(&session.context());
            return series(session, &plan, options, &arguments, folder);
        }
    }
    if let Some(path) = &outputs.map {
        check_heat_name(path)?;
    }

    let network = Arc::new(network_for(session, &study, plan)?);
    if study.links_needed() != LinksNeeded::None && !entry.lists_findings {
        session.warn_of_findings(&network);
    }
    let on_draft = |sheet: Sheet| drafts.show(&sheet);
    let report = study.run(&network, &StudyContext { on_draft: &on_draft, ..session.context() })?;
    for warning in report.warnings() {
        session.warn_once(warning);
    }
    session.shortfall = report.stopped_by();

    let heat = report.get::<SiteReport>().and_then(|report| report.heat.as_ref());
    if let Some((heat, path)) = heat.zip(outputs.map.as_deref()) {
        replacing(path, || write_heat(heat, &network.terrain, path))?;
    }
    let mut written = String::new();
    if let Some(path) = &outputs.plan {
        written = write_plan(session, &network, proposal(&report, outputs.proposal)?, path)?;
    }
    if session.common.json {
        return report.json().map(Answer::Json);
    }
    Ok(Answer::Text(describe_sheet(&report.sheet()) + &written))
}

/// Fetches all the ground that `study` needs, and builds the network on it.
fn network_for(session: &mut Session, study: &StudyRequest, plan: Arc<Plan>) -> Result<Network> {
    let mut tiles = study.terrain(&plan)?;
    if study.links_needed() != LinksNeeded::None {
        tiles.add(&Network::tiles_needed(&plan));
    }
    let progress = session.progress.clone();
    let build = |terrain| match study.links_needed() {
        LinksNeeded::None => Ok(Network::without_links(Arc::clone(&plan), &terrain)),
        LinksNeeded::Usual => Network::build(Arc::clone(&plan), &terrain, &progress),
        LinksNeeded::EveryPair => Network::to_depth(None, Arc::clone(&plan), &terrain, Db(f64::INFINITY), &progress),
    };
    let network = build(session.terrain(&tiles)?)?;
    let further = study.terrain_for_links(&network)?;
    if further.is_empty() {
        return Ok(network);
    }
    let wider = session.terrain(&further)?;
    if wider == network.terrain { Ok(network) } else { build(wider) }
}

/// The recommended proposal, or the one that was asked for by its place.
fn proposal(report: &AnyReport, option: Option<usize>) -> Result<Option<Proposal>> {
    let Some(option) = option else { return Ok(report.sheet().proposal) };
    let proposals = report.proposals();
    proposals.get(option).cloned().ok_or_else(|| {
        let found = count_of(proposals.len(), "option");
        Error::Failed(format!("there is no option {}: the search found {found}", option + 1))
    })
}

/// Without a proposal, the plan is written as it is. Gives the lines that end the answer.
fn write_plan(session: &Session, network: &Network, proposal: Option<Proposal>, path: &Path) -> Result<String> {
    let mut plan = Plan::clone(&network.plan);
    let mut lines = String::from("\n\n");
    if let Some(proposal) = proposal {
        proposal.apply(&mut plan, &network.terrain)?;
        lines.extend(proposal.assumptions().map(|sentence| sentence + "\n"));
    }
    session.save(&plan, path)?;
    Ok(format!("{lines}Wrote {}.", path.display()))
}
