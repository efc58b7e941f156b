//! One self-contained page to send to the group. It loads nothing and runs nothing.

mod advice;
mod picture;
mod post;

use std::path::Path;
use std::sync::Arc;

use askama::Template;
use serde_json::json;

use self::advice::{Advice, key_figures};
use self::picture::Picture;
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::meshcore::Role;
use crate::network::{Evidence, Network};
use crate::observed::Survey;
use crate::plan::{Key, NodeKey, Origin, Plan, Section};
use crate::study::coverage::{ServedArea, Subject};
use crate::study::interface::manifest::manifest;
use crate::study::interface::{AnyReport, Packets, StudyContext, StudyEntry, StudyRequest};
use crate::study::operator::checkup::{CheckupReport, CheckupStudy};
use crate::study::operator::compare::{CompareAnswer, CompareStudy};
use crate::study::operator::findings::{Finding, clash_table, findings, id_clashes};
use crate::study::operator::run::RunStudy;
use crate::study::proposal::changes::changes;
use crate::study::registry::STUDIES;
use crate::study::sheet::{Report, Sheet, Table, command_table};
use crate::study::trials::any_run::{RunAnswer, RunKind};
use crate::study::trials::run::RunReport;
use crate::study::wording::Named;
use crate::terrain::{Credit, TileSet};
use crate::text::count_of;
use crate::units::Metres;

/// A table is cut after this many rows.
const MAX_ROWS: usize = 16;
/// The check-up of a larger mesh takes many minutes, so the page leaves it out.
const MAX_CHECKED_NODES: usize = 3000;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    plan: &'a Plan,
    headline: String,
    /// Each with its name.
    key_figures: Vec<(String, &'static str)>,
    advice: Option<Advice>,
    id_clashes: Table,
    remarks: Vec<String>,
    sections: Vec<StudySection>,
    pictures: Vec<Picture>,
    findings: Vec<Finding>,
    /// What the changes do to delivery, if there is a baseline.
    effect: Option<String>,
    work: Vec<(Named, String)>,
    commands: Table,
    command_warnings: Vec<String>,
    assumptions: Vec<(&'static str, String)>,
    manifest: String,
    credits: Vec<Credit>,
}

/// One study's part of the page.
struct StudySection {
    title: &'static str,
    sentences: Vec<String>,
    /// Each with the number of rows that were left out.
    tables: Vec<(Table, usize)>,
}

/// The answers of the studies that the registry puts into the report.
fn answers(
    network: &Arc<Network>,
    baseline: Option<&Plan>,
    packets: &Arc<Survey>,
    context: &StudyContext<'_>,
) -> Result<Vec<(&'static StudyEntry, AnyReport)>> {
    let mut answers = Vec::new();
    for (study, mut request) in requests(&network.plan, baseline) {
        if study.is::<CheckupStudy>() {
            if network.nodes.len() > MAX_CHECKED_NODES {
                continue;
            }
            request = StudyRequest::new(CheckupStudy::of_whole_mesh(Packets(Arc::clone(packets))));
        }
        let report = match request.run(network, context) {
            // A plan with nothing to check still gets its maps and findings.
            Err(Error::BadInput(_)) if study.is::<CheckupStudy>() => continue,
            report => report?,
        };
        if let Some(error) = report.stopped_by() {
            return Err(error);
        }
        answers.push((study, report));
    }
    Ok(answers)
}

fn requests(plan: &Plan, baseline: Option<&Plan>) -> impl Iterator<Item = (&'static StudyEntry, StudyRequest)> {
    let applicable = STUDIES.iter().filter(move |study| (study.applies_to)(plan));
    applicable.filter_map(move |study| Some((study, (study.for_html_report)(plan, baseline)?)))
}

/// The ground that the report needs besides that under the plan's links.
pub fn report_terrain(plan: &Plan, baseline: Option<&Plan>) -> Result<TileSet> {
    let mut tiles = ServedArea::terrain_needed(plan);
    for (_, request) in requests(plan, baseline) {
        tiles.add(&request.terrain(plan)?);
    }
    Ok(tiles)
}

impl StudySection {
    fn new(title: &'static str, sentences: Vec<String>, mut tables: Vec<Table>) -> Self {
        tables.retain(|table| !table.rows.is_empty());
        let shortened = |mut table: Table| {
            let rows_left_out = table.rows.len().saturating_sub(MAX_ROWS);
            table.rows.truncate(MAX_ROWS);
            (table, rows_left_out)
        };
        Self { title, sentences, tables: tables.into_iter().map(shortened).collect() }
    }

    fn of(study: &StudyEntry, sheet: Sheet) -> Self {
        let title = study.tabs.first().map_or(study.name, |tab| tab.title);
        Self::new(title, sheet.sentences().map(str::to_owned).collect(), sheet.tables)
    }
}

fn assumptions(network: &Network, report: &RunReport) -> Vec<(&'static str, String)> {
    let plan = &network.plan;
    let traffic = &network.plan.traffic;
    let origins = |key: NodeKey| {
        let count =
            |is_one: fn(Origin) -> bool| plan.nodes().iter().filter(|node| is_one(plan.origin_of(node, key))).count();
        let assumed = count(|origin| origin == Origin::Assumed);
        let fitted = count(|origin| origin == Origin::Fitted);
        let usual = key.spec().text(&plan.default_settings(Role::Repeater).get(key));
        let usual = if usual == "none" { "thermal" } else { &usual };
        format!(
            "Entered for {}, fitted for {fitted} and assumed for {assumed}. A repeater's default is {usual}.",
            plan.nodes().len() - assumed - fitted
        )
    };
    let observed = network.links().filter(|link| link.evidence == Evidence::Observed).count();
    let load = format!(
        "{:.0} channel and {:.0} direct messages an hour, {}.",
        3600.0 * report.channel.messages / report.duration_s,
        3600.0 * report.direct.messages / report.duration_s,
        if plan.observed_traffic.as_ref() == Some(traffic) { "as in observed packets" } else { "as the plan has it" }
    );
    let radio = &plan.radio;
    vec![
        (
            "Radio",
            format!("{} MHz, {} kHz, SF{}, CR 4/{}.", radio.frequency_mhz, radio.bandwidth_khz, radio.sf, radio.cr),
        ),
        (
            "Links",
            format!(
                "{observed} observed and {} predicted, counting each direction.",
                network.links().count() - observed
            ),
        ),
        (
            "Propagation",
            format!(
                "{}, with {} dB of excess loss and {} dB held back for fading.",
                plan.links.model.label(),
                plan.links.model().excess.0,
                plan.links.fade_allowance_db.0
            ),
        ),
        ("Antenna height, m", origins(NodeKey::Height)),
        ("Transmit power, dBm", origins(NodeKey::TxPower)),
        ("Noise floor", origins(NodeKey::NoiseFloor)),
        ("Traffic", load),
        (
            "Simulation",
            format!(
                "{} of {} s; {} on the {} channel. ± is the 95% interval over trials.",
                count_of(report.trials, "trial"),
                report.duration_s,
                plan.trial.protocol.label(),
                plan.channel.model.name()
            ),
        ),
    ]
}

choice! {
    /// A form in which a report is passed on, named by its file ending.
    pub enum ReportFormat {
        Html = ("html", "HTML page"),
        Text = ("txt", "Plain text"),
        Kmz = ("kmz", "KMZ for Google Earth"),
    }
}

/// Refuses a name or options that no report can be written with, before any work is done.
pub fn check_report(path: &Path, has_baseline: bool, is_blurred: bool) -> Result<ReportFormat> {
    let format = super::format_of(path)?;
    if format != ReportFormat::Html && (has_baseline || is_blurred) {
        return Err(Error::in_file(path, "only an .html report can have a baseline, or blurred locations"));
    }
    Ok(format)
}

/// In the format that the file's ending names. With `baseline`, the page also tells what to change and what that
/// gains. With `blur`, it shows each node in the middle of a square of that size; the figures still come from the true
/// positions. `packets` are those that were observed, if any.
pub fn write_report(
    network: &Arc<Network>,
    baseline: Option<&Plan>,
    blur: Option<Metres>,
    packets: &Arc<Survey>,
    path: &Path,
    context: &StudyContext<'_>,
) -> Result<()> {
    let encoded = match check_report(path, baseline.is_some(), blur.is_some())? {
        ReportFormat::Html => page(network, baseline, blur, packets, context)?,
        ReportFormat::Text => post::text(network, packets, context)?,
        ReportFormat::Kmz => post::kmz(network, context)?,
    };
    super::write(path, encoded)
}

fn page(
    network: &Arc<Network>,
    baseline: Option<&Plan>,
    blur: Option<Metres>,
    packets: &Arc<Survey>,
    context: &StudyContext<'_>,
) -> Result<super::Encoded> {
    let plan = &network.plan;
    let answers = answers(network, baseline, packets, context)?;
    let run = answers.iter().find_map(|(_, report)| report.get::<RunAnswer>());
    let Some(RunAnswer { report: RunKind::Messages(report), scenario, .. }) = run else {
        return Err(Error::Failed("the report has no run to rest on".into()));
    };
    let mut sections = vec![StudySection::new("Figures", Vec::new(), report.sheet().tables)];
    let mut effect = None;
    for (study, answer) in &answers {
        if study.is::<CompareStudy>() {
            effect = answer.get().map(CompareAnswer::sentence);
        } else if !study.is::<RunStudy>() && !study.is::<CheckupStudy>() && blur.is_none() {
            // Any other study's words might give a position away, so a blurred page leaves them out.
            sections.push(StudySection::of(study, answer.sheet()));
        }
    }
    let checkup = answers.iter().find_map(|(_, report)| report.get::<CheckupReport>());
    if let Some(observed) = checkup.map(|checkup| &checkup.observed).filter(|observed| observed.packets > 0) {
        let caveat = format!(
            "From {}. Observers miss many copies, so each count is the least that it can be.",
            count_of(observed.packets, "packet")
        );
        sections.insert(0, StudySection::new("What was observed", vec![caveat], observed.tables().into()));
    }
    let subject = Subject { network: Arc::clone(network), scenario: scenario.clone() };
    // The shadows in a coverage map point at the true sites.
    let has_coverage = report.channel.delivery.is_some() && blur.is_none();
    let mut pictures = Vec::new();
    if let Some(raster) = picture::frame(network, blur) {
        pictures.push(Picture::draw(&subject, report, &raster, false, blur, context)?);
        if has_coverage {
            pictures.push(Picture::draw(&subject, report, &raster, true, blur, context)?);
        }
    }
    // Against itself, a plan still has the commands that set up its planned nodes.
    let mut before = baseline.unwrap_or(plan).clone();
    before.renumber_to_match(plan);
    let changes = changes(&before, plan, blur);
    let (commands, command_warnings) = command_table(&changes.scripts);
    let mut manifest = manifest(Some(plan), None, json!({ "trials": report.trials }), &network.terrain, context.seed);
    // The page gets passed on, and the plan holds people's exact positions. Its digest tells which one it was.
    if let Some(fields) = manifest.as_object_mut() {
        fields.retain(|name, _| name != "plan" && name != "baseline");
    }
    let mut remarks = report.remarks();
    if baseline.is_none() && network.nodes.len() > MAX_CHECKED_NODES {
        remarks.push(format!(
            "This page has no check-up, since the mesh has over {MAX_CHECKED_NODES} nodes. Run that on its own."
        ));
    }
    let page = Page {
        plan,
        headline: report.headline(),
        key_figures: key_figures(report, checkup),
        advice: checkup.map(|checkup| Advice::of(checkup, blur.is_some())),
        id_clashes: clash_table(&id_clashes(network)),
        remarks,
        sections,
        pictures,
        findings: findings(network),
        effect,
        work: changes.work,
        commands,
        command_warnings,
        assumptions: assumptions(network, report),
        manifest: manifest.to_string(),
        credits: network.terrain.credits(),
    };
    Ok(page.render().map(String::into_bytes).map_err(Into::into))
}
