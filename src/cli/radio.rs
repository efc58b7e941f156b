//! The commands about single frames and paths: airtime, path, reach and loss.

use serde_json::json;

use super::args::{Airtime, Path};
use super::output::{Answer, table, warn};
use super::session::Session;
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::meshcore::{Firmware, Role};
use crate::network::Network;
use crate::plan::Plan;
use crate::propagation::ModelKind;
use crate::radio::Modem;
use crate::study;
use crate::study::operator::path::{LONGEST_PATH, PathReport, Site};
use crate::terrain::TileSet;
use crate::units::{Metres, Units};

pub fn airtime(session: &mut Session, arguments: &Airtime) -> Result<Answer> {
    let usual = session.adopt(Plan::default())?.radio.modem();
    let sf = arguments.sf.map_or(usual.sf, |sf| sf as u8);
    let cr = arguments.cr.map_or(usual.cr, |cr| cr as u8);
    let modem = Modem { bandwidth_khz: arguments.bw.unwrap_or(usual.bandwidth_khz), sf, cr, ..usual };
    let preamble = arguments.preamble.unwrap_or(Firmware::V1_17.preamble_symbols(sf));
    let airtime = modem.airtime(preamble, arguments.bytes.into());
    session.answer(
        &json!({ "airtime_us": airtime.micros(), "airtime_ms": airtime.millis(), "preamble": preamble }),
        |_| {
            let millis = airtime.micros() as f64 / 1000.0;
            let bandwidth = modem.bandwidth_khz;
            format!(
                "{millis} ms for {} bytes at SF{sf}, {bandwidth} kHz, CR 4/{cr}, with {preamble} preamble symbols",
                arguments.bytes
            )
        },
    )
}

pub fn path(session: &mut Session, arguments: &Path) -> Result<Answer> {
    let mut plan = arguments.plan.as_deref().map(Plan::load).transpose()?.unwrap_or_default();
    plan.links.model = arguments.model.unwrap_or(plan.links.model);
    let plan = session.adopt(plan)?;
    let site = |(point, letter): (&String, char)| match (plan.find(point), point.parse::<LatLon>()) {
        (Ok(node), _) => Site::of_node(&plan, node).ok_or(format!("{point} has no position")),
        (_, Ok(position)) => Ok(Site::at(&plan, letter, Role::Repeater, position)),
        (Err(cause), Err(_)) if arguments.plan.is_some() => Err(cause.to_string()),
        (_, Err(cause)) => Err(cause.to_string()),
    };
    let mut sites: Vec<_> = arguments
        .points
        .iter()
        .zip(('A'..='Z').cycle())
        .map(site)
        .collect::<Result<_, _>>()
        .map_err(Error::BadInput)?;
    for (option, given) in [("heights", arguments.heights.len()), ("surroundings", arguments.surroundings.len())] {
        if ![0, sites.len()].contains(&given) {
            return Err(Error::BadInput(format!(
                "--{option} needs {} {option} with commas between, one for each point",
                sites.len()
            )));
        }
    }
    for (site, &kind) in sites.iter_mut().zip(&arguments.surroundings) {
        site.settings.clutter = kind;
    }
    for (site, &height) in sites.iter_mut().zip(&arguments.heights) {
        site.settings.height_m = Metres(height);
    }

    let mut needs = TileSet::default();
    for [from, to] in sites.array_windows() {
        if from.position.distance_to(to.position) > LONGEST_PATH {
            return Err(Error::BadInput(format!(
                "{} and {} are more than {} km apart",
                from.name,
                to.name,
                LONGEST_PATH.km()
            )));
        }
        needs.add(&TileSet::between([from.position, to.position], LONGEST_PATH));
    }
    let terrain = session.terrain(&needs)?;
    let legs: Vec<_> =
        sites.array_windows().map(|[from, to]| study::operator::path::path(&plan, &terrain, [from, to])).collect();
    for leg in &legs {
        leg.terrain_missing
            .then(|| format!("terrain missing between {} and {}", leg.from, leg.to))
            .into_iter()
            .chain(leg.caution.map(str::to_owned))
            .for_each(warn);
    }
    match &legs[..] {
        [only] => session.answer(only, describe_path),
        _ => {
            let chain = json!({ "distance_km": legs.iter().map(|leg| leg.distance_km).sum::<f64>(), "legs": legs });
            session.answer(&chain, |_| legs.iter().map(describe_path).collect::<Vec<_>>().join("\n\n"))
        }
    }
}

fn describe_path(path: &PathReport) -> String {
    let mut text = format!(
        "{} to {}: {:.2} km, bearing {:.0}°.\n{}",
        path.from,
        path.to,
        path.distance_km,
        path.bearing_deg,
        path.summary(Units::Metric)
    );
    let range = path.loss_db.zip(path.loss_range_db).filter(|(_, [low, high])| low < high);
    let range = range.map(|(loss, [low, high])| {
        format!("The loss is about {:.0} dB, and probably {:.0} to {:.0}.", loss.0, low.0, high.0)
    });
    text.extend(
        [path.sight(Units::Metric), range, path.describe_surroundings()]
            .into_iter()
            .flatten()
            .map(|line| format!("\n{line}")),
    );
    if let (Some(forward), Some(back)) = (path.forward, path.back) {
        let rows = forward.lines().into_iter().zip(back.lines()).map(|(there, back)| {
            [format!("{}, {}", there.0, there.2), format!("{:.1}", there.1), format!("{:.1}", back.1)]
        });
        text += &format!(
            "\n\n{}",
            table(["", &format!("{} to {}", path.from, path.to), &format!("{} to {}", path.to, path.from)], 1, rows)
        );
    }
    text
}

pub fn reach(session: &mut Session, plan: &std::path::Path, position: LatLon) -> Result<Answer> {
    let plan = session.open(plan)?;
    let terrain = session.terrain(&TileSet::between(plan.positions().chain([position]), plan.links.max_range()))?;
    let site = Site::at(&plan, "Handheld", Role::Companion, position);
    session.answer(
        &study::operator::reach::reach(&Network::build(plan, &terrain, &session.progress)?, &site),
        |report| {
            let rows = report.nodes.iter().map(|contact| {
                let [km, hears, heard] = [contact.distance_km, contact.hears_margin_db, contact.heard_margin_db]
                    .map(|figure| format!("{figure:.1}"));
                [contact.name.clone(), km, study::wording::figures::chance(contact.chance), hears, heard]
            });
            format!(
                "{}\n\n{}",
                report.summary(),
                table(["Node", "km", "Chance", "Margin from it, dB", "Margin to it, dB"], 1, rows)
            )
        },
    )
}

pub fn loss(session: &mut Session, cases: &std::path::Path, model: Option<ModelKind>) -> Result<Answer> {
    let cases = study::research::loss::losses(cases, &*session.adopt(Plan::default())?, model)?;
    session.answer(&json!({ "cases": cases }), |_| {
        let rows = cases.iter().map(|case| {
            [case.id.as_str().map_or_else(|| case.id.to_string(), str::to_owned), format!("{:.2}", case.loss_db.0)]
        });
        table(["Case", if model == Some(ModelKind::DeltaBullington) { "Diffraction dB" } else { "Loss dB" }], 1, rows)
    })
}
