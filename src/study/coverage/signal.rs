//! The layers that follow from signal strength alone.

use rayon::prelude::*;

use super::footprints::{CoverageSweep, Footprint, Loss, OUT_OF_RANGE, STEPS_PER_DB};
use super::scouting::Relevance;
use super::{Layer, Request};
use crate::error::Result;
use crate::network::Budget;
use crate::network::odds::{Doubts, chance};
use crate::units::Db;

/// Margins are compared in the footprints' own steps, as whole numbers.
const NO_SIGNAL: i32 = i32::MIN;
/// So far below the decoding floor, a link has less than one chance in a hundred.
const HOPELESS: Db = Db(-25.0);

/// What `layer` goes by towards a handheld and back, over a path with no loss.
fn lossless_margins(layer: Layer, budgets: [Budget; 2]) -> [Db; 2] {
    match layer {
        // A chance is that of the weaker direction, and takes no fade allowance.
        Layer::Chance => [Budget::weaker(budgets).over_floor(); 2],
        Layer::TwoWay => budgets.map(|budget| budget.margin()),
        _ => [budgets[0].margin(); 2],
    }
}

fn margin(lossless: i32, loss: Loss) -> i32 {
    if loss < OUT_OF_RANGE { lossless - i32::from(loss) } else { NO_SIGNAL }
}

fn keep_best(best: &mut [i32], lossless: i32, footprint: &Footprint) {
    footprint.update(best, |best, loss| *best = margin(lossless, loss).max(*best));
}

/// The values, and which cells owe theirs to a planned site.
pub fn layer(coverage: &mut CoverageSweep<'_>, request: &Request) -> Result<(Vec<f32>, Vec<bool>)> {
    let nodes = &coverage.network.nodes;
    let cells = coverage.raster.cell_count();
    let layer = request.layer;
    let serves = |node: &usize| {
        request.servers.include(&nodes[*node].node, &nodes[*node].settings)
            && coverage.handhelds.station.modem.can_decode(&nodes[*node].station.modem)
    };
    let servers: Vec<usize> = (0..nodes.len()).filter(serves).collect();
    let has_planned = servers.iter().any(|&node| nodes[node].node.planned);

    let mut best = vec![NO_SIGNAL; cells];
    let mut best_existing = vec![NO_SIGNAL; if has_planned { cells } else { 0 }];
    // What else the layer needs: the best server, their number, or the best margin back.
    let extra_cells = if layer == Layer::Margin { 0 } else { cells };
    let initial = if layer == Layer::Servers { 0 } else { NO_SIGNAL };
    let mut extra = vec![initial; extra_cells];
    let are_all_planned = servers.iter().all(|&node| nodes[node].node.planned);
    let relevance = |coverage: &CoverageSweep<'_>, node: usize| {
        let [down, up] = lossless_margins(layer, coverage.budgets(node));
        // A planned site must not hide what the mesh has without it.
        let is_rival = layer != Layer::Servers && (are_all_planned || !nodes[node].node.planned);
        let floor = match layer {
            Layer::Chance => HOPELESS,
            Layer::Margin => Db(f64::NEG_INFINITY),
            _ => Db(0.0),
        };
        Relevance { margin: Db(down.0.max(up.0)), floor, as_rival: is_rival.then_some(Db(down.0.min(up.0))) }
    };
    coverage.each_relevant_footprint(&servers, relevance, |coverage, node, footprint| {
        let in_steps = |db: Db| (db.0 as f32 * STEPS_PER_DB).round() as i32;
        let [down, up] = lossless_margins(layer, coverage.budgets(node)).map(in_steps);
        match layer {
            Layer::Servers => footprint.update(&mut extra, |count, loss| *count += i32::from(margin(down, loss) > 0)),
            Layer::TwoWay => keep_best(&mut extra, up, footprint),
            Layer::BestServer | Layer::Chance => {
                for (cells, losses) in footprint.rows() {
                    for ((server, &best), &loss) in extra[cells.clone()].iter_mut().zip(&best[cells]).zip(losses) {
                        *server = if margin(down, loss) > best { node as i32 } else { *server };
                    }
                }
            }
            _ => {}
        }
        keep_best(&mut best, down, footprint);
        if has_planned && !nodes[node].node.planned {
            keep_best(&mut best_existing, down, footprint);
        }
    })?;

    let doubts = Doubts::of(&coverage.network.plan.links);
    let doubt_at = coverage.handhelds.doubts(coverage.network);
    let value = |cell: usize| match layer {
        Layer::Chance if best[cell] == NO_SIGNAL => 0.0,
        Layer::Chance => {
            let doubt = doubts.between([nodes[extra[cell] as usize].station.doubt, doubt_at(cell)]);
            100.0 * chance(Db((best[cell] as f32 / STEPS_PER_DB).into()), doubt) as f32
        }
        Layer::Servers => extra[cell] as f32,
        Layer::TwoWay => {
            let hears = u8::from(best[cell] > 0);
            let is_heard = u8::from(extra[cell] > 0);
            f32::from(hears + 2 * is_heard)
        }
        Layer::BestServer if best[cell] > 0 => extra[cell] as f32,
        Layer::BestServer => -1.0,
        _ if best[cell] == NO_SIGNAL => f32::NEG_INFINITY,
        _ => best[cell] as f32 / STEPS_PER_DB,
    };
    let planned = best.iter().zip(best_existing).map(|(&best, existing)| best > 0 && existing <= 0).collect();
    Ok(((0..cells).into_par_iter().map(value).collect(), planned))
}
