//! Quantities as text, in the unit that suits their size.

use crate::study::stats::Estimate;
use crate::terrain::DownloadSize;
use crate::text::count_of;

/// To three figures, in the first of `units` that it is not below.
fn scaled(value: Estimate, units: &[(f64, &str)]) -> String {
    let (size, unit) = units.iter().find(|(size, _)| value.mean >= *size).unwrap_or(&units[units.len() - 1]);
    let Estimate { mean, ci95, .. } = value.times(1.0 / size);
    let decimals = [100.0, 10.0].iter().filter(|&&edge| mean > 0.0 && mean < edge).count();
    let half =
        ci95.filter(|half| *half >= 0.5 / 10_f64.powi(decimals as i32)).map(|half| format!(" ± {half:.decimals$}"));
    format!("{mean:.decimals$}{} {unit}", half.unwrap_or_default())
}

pub fn seconds(value: impl Into<Estimate>) -> String {
    scaled(value.into(), &[(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")])
}

pub fn bytes(value: impl Into<Estimate>) -> String {
    scaled(value.into(), &[(1e15, "PB"), (1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1.0, "B")])
}

/// Of bytes a second.
pub fn rate(value: f64) -> String {
    bytes(value) + "/s"
}

pub fn bit_rate(mbps: f64) -> String {
    let units = [(1e6, "Tbit/s"), (1e3, "Gbit/s"), (1.0, "Mbit/s"), (1e-3, "kbit/s"), (1e-6, "bit/s")];
    scaled(mbps.into(), &units).replace(".00 ", " ").replace(".0 ", " ")
}

/// "12 tiles and 2 blocks of land cover, about 2 MB".
pub fn download_size(size: &DownloadSize) -> String {
    let tiles = (size.tiles > 0).then(|| count_of(size.tiles, "tile"));
    let blocks = (size.land_cover_blocks > 0).then(|| count_of(size.land_cover_blocks, "block") + " of land cover");
    let parts: Vec<_> = tiles.into_iter().chain(blocks).collect();
    format!("{}, about {:.0} MB", parts.join(" and "), (size.estimated_bytes as f64 / 1e6).ceil())
}

/// A chance from 0 to 1. No prediction is certain, so the ends are given as bounds.
pub fn chance(chance: f64) -> String {
    match chance {
        ..0.01 => "under 1%".into(),
        0.99.. => "over 99%".into(),
        _ => percent(chance),
    }
}

/// The same where there is little room.
pub fn short_chance(share: f64) -> String {
    chance(share).replace("over ", ">").replace("under ", "<")
}

/// Of a share from 0 to 1.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// In few letters, for a tile: "0.42", "3.5", "1234", "12k".
pub fn compact(value: f64) -> String {
    match value {
        1e7.. => format!("{:.0}M", value / 1e6),
        1e4.. => format!("{:.0}k", value / 1e3),
        10.0.. => format!("{value:.0}"),
        1.0.. => ((value * 10.0).round() / 10.0).to_string(),
        _ => hundredths(value).to_string(),
    }
}

/// A cell for a figure that may be unknown.
pub fn or_dash(value: Option<impl std::fmt::Display>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

/// To two decimals, which is finer than any signal is known.
pub fn hundredths(value: impl Into<f64>) -> f64 {
    (value.into() * 100.0).round() / 100.0
}
