//! The default prediction, and calibration, against measured path losses.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use ridgehop::geo::{Area, LatLon, Projection, Raster};
use ridgehop::meshcore::Role;
use ridgehop::plan::{DriveSample, Node, NodeId, NodeKey, Plan, Value};
use ridgehop::progress::Progress;
use ridgehop::study::operator::calibrate::calibrate;
use ridgehop::study::operator::path::{Site, path};
use ridgehop::terrain::{Grid, Posts, Source, Terrain};
use ridgehop::units::Metres;

use super::bay_area::terrain_of;
use super::{rows, shared};
use crate::support::{Folder, context, network};

const SETS: [&str; 4] = ["scar-hill", "karst", "uberlandia", "lebanon"];

/// Between a base station and a mobile. A reading without a loss was not heard.
struct Reading {
    group: String,
    base: LatLon,
    base_height: f64,
    mobile: LatLon,
    mobile_height: f64,
    frequency_mhz: f64,
    loss: Option<f64>,
    /// From the base outwards, where the set has no terrain.
    profile: Vec<f64>,
}

fn profiles_of(set: &str) -> HashMap<String, Vec<f64>> {
    let text = std::fs::read_to_string(shared(&format!("data/measured/{set}/profiles.jsonl"))).unwrap_or_default();
    let profile = |line: &str| {
        let mut case: serde_json::Value = serde_json::from_str(line).unwrap();
        (case["id"].as_str().unwrap().to_owned(), serde_json::from_value(case["elevations_m"].take()).unwrap())
    };
    text.lines().map(profile).collect()
}

fn readings_of(set: &str) -> Vec<Reading> {
    let mut profiles = profiles_of(set);
    let [base, mobile] = if set == "scar-hill" { ["tx", "rx"] } else { ["rx", "tx"] };
    let reading = |(number, row): (usize, HashMap<String, String>)| {
        let figure = |name: &str| row[name].parse::<f64>().ok();
        let of_end = |end: &str, name: &str| figure(&format!("{end}_{name}")).unwrap();
        let [mut base_at, mut mobile_at] =
            [base, mobile].map(|end| LatLon { lat: of_end(end, "lat"), lon: of_end(end, "lon") });
        let mut profile = profiles.remove(&row["id"]).unwrap_or_default();
        profile.reverse();
        if set == "uberlandia" {
            // Its coordinates are not to be trusted, so its paths are laid out round one point.
            base_at = LatLon { lat: -18.47, lon: -49.02 };
            mobile_at = base_at.moved(12.8 * number as f64, Metres::from_km(figure("distance_km").unwrap()));
            profile = profile.iter().map(|height| 500.0 + height - profile[0]).collect();
        }
        Reading {
            group: row["group"].clone(),
            base: base_at,
            base_height: of_end(base, "height_m"),
            mobile: mobile_at,
            mobile_height: of_end(mobile, "height_m"),
            frequency_mhz: figure("freq_mhz").unwrap(),
            loss: figure("loss_db"),
            profile,
        }
    };
    rows(&format!("data/measured/{set}/links.csv")).into_iter().enumerate().map(reading).collect()
}

/// The set's own, or else ground that follows at each bearing from a base the profile that is nearest to it.
fn terrain_for(set: &str, readings: &[Reading]) -> Terrain {
    let round = |readings: &[&Reading]| {
        Area::around(readings.iter().flat_map(|reading| [reading.base, reading.mobile])).unwrap().grown(Metres(300.0))
    };
    let all: Vec<_> = readings.iter().collect();
    if readings[0].profile.is_empty() {
        return terrain_of(&[&format!("data/measured/{set}/terrain.tif")], round(&all));
    }
    let grid = |of_base: &[&Reading]| {
        let raster = Raster::new(round(of_base), Projection::Geographic, 600, 600);
        let base = of_base[0].base;
        let bearings: Vec<f64> = of_base.iter().map(|reading| base.bearing_to(reading.mobile)).collect();
        let height = |point: LatLon| {
            let bearing = base.bearing_to(point);
            let distance = base.distance_to(point).0;
            let off = |index: &usize| ridgehop::geo::wrap_degrees(bearings[*index] - bearing).abs();
            let nearest = of_base[(0..bearings.len()).min_by(|a, b| off(a).total_cmp(&off(b))).unwrap()];
            let last = nearest.profile.len() - 1;
            let steps = (distance / base.distance_to(nearest.mobile).0).min(1.0) * last as f64;
            let [near, far] = [steps.floor(), steps.ceil()].map(|index| nearest.profile[index as usize]);
            (near + (far - near) * steps.fract()) as f32
        };
        let heights = (0..raster.cell_count()).map(|cell| height(raster.centre_of(cell)));
        Arc::new(Grid::new(Source::default(), raster, Posts::Cells, heights))
    };
    let groups: BTreeSet<&str> = readings.iter().map(|reading| reading.group.as_str()).collect();
    Terrain::new(
        groups.into_iter().map(|group| grid(&Vec::from_iter(all.iter().copied().filter(|one| one.group == group)))),
    )
}

/// A plan with the set's bases, whose handheld stops hearing at `deaf_from` dB of loss.
fn plan_for(readings: &[Reading], deaf_from: f64) -> Plan {
    let mut heights: Vec<f64> = readings.iter().map(|reading| reading.mobile_height).collect();
    heights.sort_by(f64::total_cmp);
    let mut plan = Plan::default();
    // The handheld decodes down to -130 dBm, and the antennas gain nothing.
    let settings = [
        ("radio.frequency_mhz", readings[0].frequency_mhz),
        ("companion.height_m", heights[heights.len() / 2]),
        ("repeater.tx_power_dbm", deaf_from - 130.0),
        ("repeater.gain_dbi", 0.0),
        ("repeater.cable_loss_db", 0.0),
    ];
    for (key, value) in settings {
        plan.set(key, &value.to_string()).unwrap();
    }
    for reading in readings {
        if plan.positions().all(|position| position != reading.base) {
            let mut node = Node::new(plan.unused_name("Base"), Role::Repeater, Some(reading.base));
            node.settings.set(NodeKey::Height, Value::Number(reading.base_height)).unwrap();
            plan.add_node(node);
        }
    }
    plan
}

fn base_of(plan: &Plan, reading: &Reading) -> NodeId {
    plan.nodes().iter().find(|node| node.position == Some(reading.base)).unwrap().id
}

/// The loss, and its 80% range.
fn predict(plan: &Plan, terrain: &Terrain, reading: &Reading) -> [f64; 3] {
    let base = Site::of_node(plan, plan.node(base_of(plan, reading)).unwrap()).unwrap();
    let mut mobile = Site::at(plan, "", Role::Companion, reading.mobile);
    mobile.settings.height_m = Metres(reading.mobile_height);
    let report = path(plan, terrain, [&base, &mobile]);
    let [low, high] = report.loss_range_db.unwrap();
    [report.loss_db.unwrap().0, low.0, high.0]
}

/// The bias, the RMS error, and the share that the ranges hold, of the readings that were heard.
fn score(predicted: &[([f64; 3], &Reading)]) -> [f64; 3] {
    let heard: Vec<_> = predicted.iter().filter_map(|(predicted, reading)| Some((predicted, reading.loss?))).collect();
    let mean = |of: fn(&[f64; 3], f64) -> f64| {
        heard.iter().map(|(predicted, loss)| of(predicted, *loss)).sum::<f64>() / heard.len() as f64
    };
    [
        mean(|[predicted, ..], loss| predicted - loss),
        mean(|[predicted, ..], loss| (predicted - loss).powi(2)).sqrt(),
        mean(|[_, low, high], loss| f64::from((*low..=*high).contains(&loss))),
    ]
}

/// The sets that come as profiles go through the command for those.
fn default_predictions(set: &str, readings: &[Reading]) -> Vec<[f64; 3]> {
    if readings[0].profile.is_empty() {
        let plan = plan_for(readings, 160.0);
        let terrain = terrain_for(set, readings);
        return readings.iter().map(|reading| predict(&plan, &terrain, reading)).collect();
    }
    let cases =
        Folder::new().result(&format!("loss {}", shared(&format!("data/measured/{set}/profiles.jsonl")).display()));
    let figures = |case: &serde_json::Value| {
        [&case["loss_db"], &case["loss_range_db"][0], &case["loss_range_db"][1]].map(|figure| figure.as_f64().unwrap())
    };
    cases["cases"].as_array().unwrap().iter().map(figures).collect()
}

#[test]
#[ignore = "needs the reference data"]
fn the_default_agrees_with_measured_losses_and_its_range_holds_four_in_five() {
    let sets = SETS.map(readings_of);
    let mut all = Vec::new();
    let mut mean_error = 0.0;
    for (set, readings) in SETS.into_iter().zip(&sets) {
        let predicted: Vec<_> = default_predictions(set, readings).into_iter().zip(readings).collect();
        let [bias, error, held] = score(&predicted);
        println!("{set}: bias {bias:+.1} dB, RMSE {error:.1} dB, {:.0}% in the range", 100.0 * held);
        assert!(bias.abs() <= 8.0 && error <= 12.0);
        mean_error += error / 4.0;
        all.extend(predicted);
    }
    let unheard = all.iter().filter(|(_, reading)| reading.loss.is_none());
    let past_155 = unheard.filter(|([loss, ..], _)| *loss > 155.0).count();
    let held = score(&all)[2];
    println!("mean RMSE {mean_error:.2} dB; {past_155} unheard past 155 dB; {:.0}% of all in the range", 100.0 * held);
    assert!(mean_error <= 9.5 && past_155 >= 39 && (0.7..=0.9).contains(&held));
}

/// Calibrates on each half in turn, and scores the other.
fn held_out(set: &str, readings: &[Reading], half_of: impl Fn(usize, &Reading) -> usize) -> [f64; 3] {
    let loudest = readings.iter().filter_map(|reading| reading.loss).fold(0.0, f64::max);
    let uncalibrated = plan_for(readings, loudest);
    let terrain = terrain_for(set, readings);
    let height = uncalibrated.default_settings(Role::Companion).height_m.0;
    let mut predicted = Vec::new();
    for half in [0, 1] {
        let (fitted, others): (Vec<_>, Vec<_>) =
            readings.iter().enumerate().partition(|(number, reading)| half_of(*number, reading) % 2 == half);
        let sample = |(_, reading): (usize, &Reading)| DriveSample {
            from: base_of(&uncalibrated, reading),
            position: reading.mobile,
            snr_db: None,
            rssi_dbm: reading.loss.map(|loss| loudest - 130.0 - loss),
        };
        let mut plan = uncalibrated.clone();
        let at_that_height = fitted.into_iter().filter(|(_, reading)| reading.mobile_height == height);
        plan.drive_samples = Arc::new(at_that_height.map(sample).collect());
        let progress = Progress::default();
        let report = calibrate(&network(&plan, &terrain), &Default::default(), &context(1, &progress)).unwrap();
        plan.calibrate(&report.calibration());
        predicted.extend(others.into_iter().map(|(_, reading)| (predict(&plan, &terrain, reading), reading)));
    }
    score(&predicted)
}

#[test]
#[ignore = "needs the reference data"]
fn calibration_on_half_of_a_set_predicts_the_other_half() {
    let mut mean_errors = [0.0; 2];
    for set in SETS {
        let readings = readings_of(set);
        let groups = Vec::from_iter(readings.iter().map(|reading| &reading.group).collect::<BTreeSet<_>>());
        // A chequerboard of squares of about a kilometre. One farm is smaller than that, and has one group.
        let by_place = held_out(set, &readings, |number, Reading { mobile, .. }| {
            if groups.len() == 1 {
                number
            } else {
                ((mobile.lat * 111.0).floor() + (mobile.lon * 75.0).floor()).abs() as usize
            }
        });
        let by_group = match groups.len() {
            1 => by_place,
            _ => held_out(set, &readings, |_, reading| groups.binary_search(&&reading.group).unwrap()),
        };
        println!("{set}: bias, RMSE and share in the range are {by_place:.2?} by place and {by_group:.2?} by group");
        mean_errors[0] += by_place[1] / 4.0;
        mean_errors[1] += by_group[1] / 4.0;
    }
    println!("mean RMSE by place and by group: {mean_errors:.2?}");
    assert!(mean_errors.iter().all(|error| *error <= 8.5));
}
