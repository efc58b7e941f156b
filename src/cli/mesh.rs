//! The commands about a whole mesh: check and links, and how a run is told.

use std::path::Path;

use super::output::{Answer, table};
use super::session::{Session, warn_of_findings};
use crate::choice::Choice;
use crate::error::Result;
use crate::network::{Evidence, Network};
use crate::study;
use crate::study::trials::run::RunReport;
use crate::study::wording::figures::or_dash;
use crate::text::count_of;
use crate::units::Db;

pub fn check(session: &mut Session, plan: &Path) -> Result<Answer> {
    let plan = session.open(plan)?;
    let terrain = session.terrain(&Network::tiles_needed(&plan))?;
    session.answer(&study::operator::check::check(&Network::build(plan, &terrain, &session.progress)?), |report| {
        let headers = [
            "Name",
            "Role",
            "Latitude",
            "Longitude",
            "Ground m",
            "Antenna m",
            "EIRP dBm",
            "Surroundings",
            "SF",
            "Duty %",
            "Hears",
            "Heard by",
        ];
        let rows = report.nodes.iter().map(|node| {
            [
                node.name.clone(),
                node.role.label().into(),
                or_dash(node.lat.map(|lat| format!("{lat:.5}"))),
                or_dash(node.lon.map(|lon| format!("{lon:.5}"))),
                or_dash(node.ground_m.map(f64::round)),
                format!("{:.1}", node.settings.height_m.0),
                format!("{:.1}", node.eirp_dbm),
                node.surroundings.to_string(),
                node.settings.sf.to_string(),
                or_dash(node.settings.duty_percent),
                node.hears.to_string(),
                node.heard_by.to_string(),
            ]
        });
        let findings: String =
            report.findings.iter().map(|finding| format!("\n- {} {}", finding.text, finding.fix)).collect();
        format!("{}\n\n{}{findings}", table(headers, 2, rows), count_of(report.findings.len(), "finding"))
    })
}

pub fn links(session: &mut Session, plan: &Path, all: bool) -> Result<Answer> {
    let plan = session.open(plan)?;
    let terrain = session.terrain(&Network::tiles_needed(&plan))?;
    let network = if all {
        Network::to_depth(None, plan, &terrain, Db(f64::INFINITY), &session.progress)
    } else {
        Network::build(plan, &terrain, &session.progress)
    }?;
    warn_of_findings(&network);
    session.answer(&study::operator::links::links(&network, all), |report| {
        let rows = report.links.iter().map(|link| {
            let state = match (link.compatible, link.is_link, link.two_way) {
                (false, ..) => "radios differ",
                (_, false, _) => "no link",
                (.., false) => "one way",
                _ => "two way",
            };
            let source = if link.source == Evidence::Observed { "observed" } else { "predicted" };
            let [snr, margin] = [link.snr_db, link.margin_db].map(|db| format!("{db:.1}"));
            [
                link.from.into(),
                link.to.into(),
                source.into(),
                state.into(),
                or_dash(link.distance_km.map(|km| format!("{km:.1}"))),
                if link.source == Evidence::Observed {
                    "-".into()
                } else {
                    study::wording::figures::chance(link.chance)
                },
                snr,
                margin,
            ]
        });
        let links = report.links.iter().filter(|link| link.is_link).count();
        format!(
            "{}\n\n{}, counting each direction",
            table(["From", "To", "Source", "State", "km", "Chance", "SNR dB", "Margin dB"], 4, rows),
            count_of(links, "link")
        )
    })
}

pub fn describe_run(report: &RunReport) -> String {
    let kinds = report.message_rows().map(|row| {
        let latency = row
            .latency
            .map(|latency| format!("{0:.2$} / {1:.2$}", latency.median_s, latency.p95_s, latency.decimals()));
        [
            row.label.into(),
            format!("{:.1}", row.per_trial),
            or_dash(row.share.map(|share| share.as_percent())),
            or_dash(row.share.and_then(|share| share.range_as_percent())),
            or_dash(latency),
        ]
    });
    let outcomes = (report.outcomes.iter().filter(|(_, count)| **count > 0.0)).map(|(outcome, count)| {
        [outcome.label().into(), format!("{count:.1}"), format!("{:.1}%", 100.0 * count / report.receptions.mean)]
    });
    let nodes = report.by_contention().into_iter().map(|node| {
        let [airtime, duty, caused, suffered, unique, redundant, score] = [
            node.airtime_s,
            node.duty_percent,
            node.collisions_caused,
            node.collisions_suffered,
            node.unique_relays,
            node.redundant_relays,
            node.contention,
        ]
        .map(|figure| format!("{figure:.1}"));
        [
            node.name.clone(),
            or_dash(node.delivery.map(|share| format!("{:.0}%", 100.0 * share))),
            airtime,
            duty,
            caused,
            suffered,
            unique,
            redundant,
            score,
        ]
    });
    let trials = count_of(report.trials, "trial");
    let duration = report.duration_s;
    let frames = report.transmissions;
    let receptions = report.receptions;
    let mut headline = vec![
        report.headline(),
        format!("{trials} of {duration} s, each with {frames} frames sent and {receptions} receptions."),
    ];
    headline.extend(report.chief_loss().into_iter().chain(report.remarks()));
    [
        headline.join("\n"),
        table(["Messages", "Per trial", "Share", "80% range", "Seconds, median / 95%"], 1, kinds),
        table(["Outcome", "Per trial", "Share"], 1, outcomes),
        table(
            [
                "Node",
                "Gets",
                "Airtime s",
                "Duty %",
                "Collisions caused",
                "Suffered",
                "Unique relays",
                "Redundant",
                "Contention",
            ],
            1,
            nodes,
        ),
    ]
    .join("\n\n")
}
