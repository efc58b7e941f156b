//! The commands about areas: coverage and download.

use std::sync::Arc;

use serde_json::json;

use super::args::{Coverage as Arguments, Download};
use super::output::{Answer, warn};
use super::session::{Session, replacing};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::export;
use crate::export::Format;
use crate::geo::{Projection, Raster};
use crate::meshcore::region;
use crate::network::Network;
use crate::plan::{LinkSource, Node, Plan};
use crate::study::coverage::{Coverage, Layer, Request, Servers, Subject};
use crate::study::interface::CommandInputs;
use crate::study::interface::values::ids;
use crate::study::wording::figures::download_size;
use crate::terrain::{Terrain, TileSet};
use crate::units::Units;

fn servers(plan: &Plan, arguments: &Arguments) -> Result<Servers> {
    Ok(match &arguments.region {
        Some(name) => Servers::Region(region::canonical_name(name)?),
        None if arguments.existing => Servers::Existing,
        None if arguments.planned => Servers::Planned,
        None if arguments.node.is_empty() => Servers::All,
        None => Servers::Only(ids(plan, &arguments.node)?.into_iter().collect()),
    })
}

fn subject(session: &Session, mut plan: Arc<Plan>, terrain: &Terrain, arguments: &Arguments) -> Result<Subject> {
    if !arguments.layer.needs_trials() {
        // Signal layers use no links between nodes, so none are predicted.
        let links = &mut Arc::make_mut(&mut plan).links;
        links.source = LinkSource::Observed;
        links.max_range_km = arguments.extent.range_km.unwrap_or(links.max_range_km);
    }
    Subject::new(Arc::new(Network::build(plan, terrain, &session.progress)?), arguments.layer, &session.progress)
}

pub fn coverage(session: &mut Session, arguments: &Arguments) -> Result<Answer> {
    let layer = arguments.layer;
    let format = export::format_of::<Format>(&arguments.output)?;
    let baseline = arguments.baseline.as_deref().map(Plan::load).transpose()?;
    let (baseline, plan) = session.adopt_with_baseline(baseline, Plan::load(&arguments.plan)?)?;
    let servers = servers(&plan, arguments)?;
    let sender = ids(&plan, arguments.sender.as_slice())?.pop();
    if (layer.needs_trials() && servers != Servers::All) || (sender.is_some() && layer != Layer::Delivery) {
        return Err(Error::BadInput(
            "--node, --region, --existing and --planned are for signal layers, and --sender is for --layer delivery"
                .into(),
        ));
    }

    let plans = || baseline.iter().chain([&plan]);
    let is_shown = |plan: &Plan, node: &Node| layer.needs_trials() || servers.include(node, &plan.settings_of(node));
    let sites: Vec<_> = plans()
        .flat_map(|plan| plan.nodes().iter().filter(|node| is_shown(plan, node)).filter_map(|node| node.position))
        .collect();
    let area = arguments.extent.around(sites.iter().copied()).filter(|_| !sites.is_empty());
    let area = area.ok_or_else(|| Error::in_file(&arguments.plan, "no placed repeater fits what was asked for"))?;
    let mut tiles = TileSet::default();
    if plan.links.model().needs_terrain() {
        tiles = TileSet::toward(&area, sites, plan.links.max_range())?;
        for plan in plans().filter(|_| layer.needs_trials()) {
            tiles.add(&Network::tiles_needed(plan));
        }
    }
    let terrain = session.terrain(&tiles)?;

    let raster = Raster::new(area, Projection::Geographic, arguments.size.into(), arguments.size.into());
    let request =
        Request { layer, servers, sender, raster, messages: arguments.messages as usize, seed: session.common.seed };
    let subject = |plan| subject(session, plan, &terrain, arguments);
    let proposal = subject(plan)?;
    let baseline = baseline.map(subject).transpose()?;
    let map =
        Coverage::uncached().exact(arguments.exact).map(&proposal, baseline.as_ref(), &request, &session.progress)?;
    replacing(&arguments.output, || export::write_layer(&map, &arguments.output))?;

    let areas = map.areas();
    if areas.unknown_km2 > 0.0 {
        warn(format!(
            "terrain is missing for {:.0} of {:.0} km², which are marked as unknown",
            areas.unknown_km2, areas.total_km2
        ));
    }
    if let Some(caution) = map.caution() {
        warn(caution);
    }
    let result = json!({ "layer": layer, "format": format, "size": arguments.size, "bounds": area, "messages": map.messages, "areas": areas });
    session.answer(&result, |_| {
        format!("{}: {}. Wrote {}.", layer.label(), areas.summary(Units::Metric), arguments.output.display())
    })
}

pub fn download(session: &mut Session, arguments: &Download) -> Result<Answer> {
    let plan = arguments.plan.as_deref().map(|path| session.open(path)).transpose()?.unwrap_or_default();
    let area = arguments
        .extent
        .around(plan.positions())
        .ok_or_else(|| Error::BadInput("the plan has no placed nodes; give --bounds".into()))?;
    let tiles = TileSet::area(&area)?;
    let progress = session.progress.clone();
    let library = session.library()?;
    let size = library.download_size(&tiles);
    if !arguments.dry_run {
        library.download(&tiles, &progress)?;
    }
    let result = json!({
        "bounds": area,
        "fetched": !arguments.dry_run,
        "tiles": size.tiles,
        "land_cover_blocks": size.land_cover_blocks,
        "estimated_bytes": size.estimated_bytes,
    });
    session.answer(&result, |_| match size.parts() {
        0 => "All the terrain for this area is here already.".into(),
        _ => format!("{} {}.", if arguments.dry_run { "To fetch:" } else { "Fetched" }, download_size(&size)),
    })
}
