//! Will a solar node survive the winter, and on how small a panel and battery?
//!
//! Its load is its mean draw under the plan's traffic. For the bare minimum, every day has the mean of the stated
//! cloud, and bad weather is met by a reserve: so many days with no light at all, at the year's lowest. The size to
//! buy also survives a dull fortnight, on an aged battery.

mod purchase;
mod report;
mod study;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

pub use self::purchase::Purchase;
use self::purchase::Supply;
pub use self::report::{Outlook, SolarNode, SolarReport};
pub use self::study::SolarStudy;
use super::energy::energy;
use crate::error::{Error, Result};
use crate::geo::{Area, LatLon};
use crate::network::Network;
use crate::plan::{Node, NodeId, Plan};
use crate::solar::{Horizon, Panel, Year};
use crate::study::interface::StudyContext;
use crate::study::wording::Named;
use crate::study::wording::figures::hundredths;
use crate::terrain::TileSet;

pub const DEFAULT_DARK_DAYS: f64 = 5.0;
/// Of a panel's rated yield, what reaches the load: the rest goes to dirt, heat, the charger and the battery.
const EFFICIENCY: f64 = 0.7;
const MAX_PANEL_W: f64 = 10_000.0;
const MAX_NODES: usize = 10_000;
const MONTH_DAYS: usize = 30;
/// For winter, a panel is tilted this much more than the latitude.
const WINTER_TILT_DEG: f64 = 15.0;

/// These nodes; or if none is named, those with a panel; or if none has one, the repeaters.
fn nodes_to_judge(plan: &Plan, only: &[NodeId]) -> Vec<(usize, LatLon)> {
    let those = |is_asked: &dyn Fn(&Node) -> bool| -> Vec<_> {
        plan.nodes()
            .iter()
            .enumerate()
            .filter(|(_, node)| is_asked(node))
            .filter_map(|(index, node)| Some((index, node.position?)))
            .collect()
    };
    if !only.is_empty() {
        return those(&|node| only.contains(&node.id));
    }
    Some(those(&|node| plan.settings_of(node).panel_w.is_some()))
        .filter(|nodes| !nodes.is_empty())
        .unwrap_or_else(|| those(&|node| plan.settings_of(node).repeat))
}

/// The ground that makes those nodes' horizons.
pub fn terrain_needed(plan: &Plan, only: &[NodeId]) -> TileSet {
    let mut tiles = TileSet::default();
    let round = nodes_to_judge(plan, only)
        .into_iter()
        .take(MAX_NODES)
        .map(|(_, position)| Area::at(position).grown(Horizon::RANGE));
    for more in round.filter_map(|area| TileSet::area(&area).ok()) {
        tiles.add(&more);
    }
    tiles
}

/// "21 December", for a day counted from zero.
fn date(day: usize) -> String {
    (jiff::civil::date(2027, 1, 1) + jiff::Span::new().days(day as i64)).strftime("%-d %B").to_string()
}

fn darkest_month(year: &Year) -> f64 {
    let days: Vec<f64> = year.sun_hours().collect();
    // A month may run over the end of the year.
    let wrapped = [&days[..], &days[..MONTH_DAYS - 1]].concat();
    wrapped.windows(MONTH_DAYS).map(|month| month.iter().sum()).fold(f64::MAX, f64::min)
}

fn judge(network: &Network, (index, position): (usize, LatLon), load_wh_per_day: f64, dark_days: f64) -> SolarNode {
    let resolved = &network.nodes[index];
    let settings = &network.nodes[index].settings;
    let tilt_deg = settings.panel_tilt_deg.unwrap_or((position.lat.abs() + WINTER_TILT_DEG).min(90.0).round());
    let azimuth_deg = settings.panel_azimuth_deg.unwrap_or(if position.lat < 0.0 { 0.0 } else { 180.0 });
    let horizon = Horizon::seen_from(&network.terrain, position, settings.height_m);
    let panels = [Horizon::LEVEL, horizon.clone().unwrap_or(Horizon::LEVEL)]
        .map(|horizon| Panel::new(tilt_deg, azimuth_deg, horizon));
    let [open, year] =
        Year::on_each(position, resolved.ground.unwrap_or_default(), &panels, settings.overcast_percent / 100.0);
    let [_, shaded_panel] = panels;
    let [overcast] = Year::on_each(position, resolved.ground.unwrap_or_default(), &[shaded_panel], 1.0);
    let supply = Supply { mean: &year, overcast: &overcast, load_wh_per_day };
    let load_w = load_wh_per_day / 24.0;
    let wh_per_mah = settings.voltage_v / 1000.0;
    let capacity_wh = settings.battery_mah.map(|mah| mah * wh_per_mah);
    let reserve_wh = dark_days * load_wh_per_day;

    let outlook = settings.panel_w.zip(capacity_wh).map(|(panel_w, capacity_wh)| {
        let depths = year.depths(panel_w * EFFICIENCY, load_w, capacity_wh);
        let (day, deepest) = depths.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        Outlook {
            days_empty: depths.iter().filter(|&&depth| depth >= capacity_wh).count(),
            dark_days: hundredths(((capacity_wh - deepest) / load_wh_per_day).min(9999.0)),
            lowest_on: date(day),
            survives_dull_fortnight: capacity_wh >= supply.battery_for_dull_fortnight(panel_w),
            charge: depths.iter().map(|depth| hundredths(100.0 * (1.0 - depth / capacity_wh))).collect(),
        }
    });
    let smallest_panel_w = match capacity_wh {
        Some(capacity_wh) => year.min_panel_w(capacity_wh - reserve_wh, load_w, MAX_PANEL_W),
        None => Some(load_wh_per_day / year.sun_hours().fold(f64::MAX, f64::min)).filter(|&watts| watts <= MAX_PANEL_W),
    };
    let up_to_a_tenth = |watts: f64| (watts * 10.0).ceil() / 10.0;
    let smallest_panel_w = smallest_panel_w.map(|watts| up_to_a_tenth(watts / EFFICIENCY));
    let min_battery_wh = settings
        .panel_w
        .or(smallest_panel_w)
        .map(|panel_w| year.min_battery_wh(panel_w * EFFICIENCY, load_w) + reserve_wh);
    SolarNode {
        node: Named::of(&network.plan, index),
        load_wh_per_day,
        panel_w: settings.panel_w,
        battery_mah: settings.battery_mah,
        tilt_deg,
        azimuth_deg,
        overcast_percent: settings.overcast_percent,
        outlook,
        to_buy: supply.purchase(reserve_wh, wh_per_mah),
        smallest_panel_w,
        smallest_battery_mah: min_battery_wh
            .filter(|wh| wh.is_finite())
            .map(|wh| (wh / wh_per_mah / 10.0).ceil() * 10.0),
        shaded: horizon.map(|_| (1.0 - darkest_month(&year) / darkest_month(&open)).max(0.0)),
        sun_hours: year.sun_hours().map(hundredths).collect(),
    }
}

pub fn solar(
    network: &Arc<Network>,
    only: &[NodeId],
    dark_days: f64,
    context: &StudyContext<'_>,
) -> Result<SolarReport> {
    let nodes_to_judge = nodes_to_judge(&network.plan, only);
    match nodes_to_judge.len() {
        0 => return Err(Error::BadInput("there is no placed node to judge".into())),
        1..=MAX_NODES => {}
        _ => return Err(Error::BadInput(format!("at most {MAX_NODES} nodes are judged at once; name some of them"))),
    }
    let loads: BTreeMap<_, _> =
        energy(network, context)?.nodes.iter().map(|drawn| (drawn.node.id, drawn.wh_per_day)).collect();
    context.progress.begin("Following the sun", nodes_to_judge.len());
    let judge = |&(index, position): &(usize, LatLon)| {
        context.progress.advance(1);
        let load = loads.get(&network.nodes[index].node.id).copied().unwrap_or(0.0);
        context.progress.check().map(|()| judge(network, (index, position), load, dark_days))
    };
    let mut nodes = nodes_to_judge.par_iter().map(judge).collect::<Result<Vec<_>>>()?;
    let safety = |node: &SolarNode| {
        node.outlook.as_ref().map_or(f64::MAX, |outlook| outlook.dark_days - outlook.days_empty as f64)
    };
    let need = |node: &SolarNode| node.smallest_panel_w.unwrap_or(f64::MAX);
    nodes.sort_by(|a, b| safety(a).total_cmp(&safety(b)).then(need(b).total_cmp(&need(a))));
    Ok(SolarReport { dark_days_wanted: dark_days, nodes })
}
