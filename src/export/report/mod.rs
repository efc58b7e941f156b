//! One self-contained page to send to the group. It loads nothing and runs nothing.

mod picture;

use std::path::Path;
use std::sync::Arc;

use askama::Template;
use serde_json::json;

use self::picture::Picture;
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::meshcore::Role;
use crate::network::{Evidence, Network};
use crate::plan::{Key, NodeKey, Origin, Plan, Section};
use crate::sim::DisabledMechanisms;
use crate::study::coverage::{Layer, Subject};
use crate::study::interface::StudyContext;
use crate::study::interface::manifest::manifest;
use crate::study::operator::findings::{Finding, findings};
use crate::study::proposal::changes::{Script, changes};
use crate::study::sheet::{Report, Table};
use crate::study::trials::compare::against;
use crate::study::trials::run::{Run, RunReport};
use crate::study::wording::Named;
use crate::study::wording::figures::or_dash;
use crate::terrain::Credit;
use crate::text::count_of;
use crate::units::Metres;

const BUSIEST_LISTED: usize = 12;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    plan: &'a Plan,
    headline: String,
    remarks: Vec<String>,
    figures: Vec<Table>,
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

fn figures(report: &RunReport) -> Vec<Table> {
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let messages = report.message_rows().map(|row| {
        let latency = or_dash(row.latency.map(|latency| format!("{:.*} s", latency.decimals(), latency.median_s)));
        (Vec::new(), [row.label.into(), or_dash(row.share.map(|share| share.as_percent())), latency])
    });
    let causes = report
        .loss_causes()
        .into_iter()
        .take(5)
        .map(|(cause, share)| (Vec::new(), [cause.label().into(), percent(share)]));
    let nodes = report.by_contention().into_iter().take(BUSIEST_LISTED).map(|node| {
        let [caused, suffered] = [node.collisions_caused, node.collisions_suffered].map(|count| format!("{count:.0}"));
        (
            Vec::new(),
            [
                node.name.clone(),
                or_dash(node.delivery.map(percent)),
                percent(node.duty_percent / 100.0),
                caused,
                suffered,
            ],
        )
    });
    vec![
        Table::new("Messages", ["Kind", "Share", "Median delay"], 1, messages),
        Table::new("Why frames are lost", ["Cause", "Of all receptions"], 1, causes),
        Table::new("The most contended nodes", ["Node", "Gets", "On air", "Collisions caused", "Suffered"], 1, nodes),
    ]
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
                "{}, on bare ground, with {} dB of excess loss and {} dB held back for fading.",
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

/// With `baseline`, the page also tells what to change and what that gains. With `blur`, it shows each node in the
/// middle of a square of that size; the figures still come from the true positions.
pub fn write_report(
    network: &Arc<Network>,
    baseline: Option<&Plan>,
    blur: Option<Metres>,
    path: &Path,
    context: &StudyContext<'_>,
) -> Result<()> {
    let plan = &network.plan;
    let progress = context.progress;
    let mut run = Run::new(Arc::clone(network), context.seed, DisabledMechanisms::default(), progress)?;
    run.complete(context.trials, progress)?;
    let report = run.report().ok_or(Error::Cancelled)?;
    let subject = Subject { network: Arc::clone(network), scenario: Some(Arc::clone(&run.scenario)) };
    // The shadows in a coverage map point at the true sites.
    let has_coverage = report.channel.delivery.is_some() && blur.is_none();
    let layers = [None].into_iter().chain(has_coverage.then_some(Some(Layer::Delivery)));
    let frames =
        picture::frame(network, blur).into_iter().flat_map(|raster| layers.clone().map(move |layer| (raster, layer)));
    let pictures = frames
        .map(|(raster, layer)| Picture::draw(&subject, &report, &raster, layer, blur, context))
        .collect::<Result<_>>()?;
    let effect = baseline.map(|baseline| against(baseline, network, context)).transpose()?;
    // Against itself, a plan still has the commands that set up its planned nodes.
    let mut before = baseline.unwrap_or(plan).clone();
    before.number_like(plan);
    let changes = changes(&before, plan, blur);
    let (commands, command_warnings) = Script::tabulate(&changes.scripts);
    let mut manifest = manifest(Some(plan), None, json!({ "trials": report.trials }), &network.terrain, context.seed);
    // The page gets passed on, and the plan holds people's exact positions. Its digest tells which one it was.
    if let Some(fields) = manifest.as_object_mut() {
        fields.retain(|name, _| name != "plan" && name != "baseline");
    }
    let page = Page {
        plan,
        headline: report.headline(),
        remarks: report.remarks(),
        figures: figures(&report),
        pictures,
        findings: findings(network),
        effect: effect.map(|effect| effect.sheet().headline),
        work: changes.work,
        commands,
        command_warnings,
        assumptions: assumptions(network, &report),
        manifest: manifest.to_string(),
        credits: network.terrain.credits(),
    };
    super::write(path, page.render().map(String::into_bytes).map_err(Into::into))
}
