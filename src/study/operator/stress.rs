//! How much room is left?
//!
//! People's traffic is halved and doubled, and kept up: bursts, outages and a hard stop are left out.

use std::sync::Arc;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::{DutyAtStart, MAX_SECONDS, Plan, TrafficKey, Value};
use crate::study::interface::{
    CommandInputs, Invocation, PlanArgument, Study, StudyContext, Tab, WindowInputs, Workspace,
};
use crate::study::sheet::{Chart, Figure, Report, Series, Sheet, Table, Tone};
use crate::study::stats::Estimate;
use crate::study::trials::WORK;
use crate::study::trials::run::{NodeReport, Run, RunReport};
use crate::study::wording::Named;

/// The knee is where delivery has fallen to this share of what the lightest load gets.
const KNEE_SHARE: f64 = 0.95;
const KNEE_MEANING: &str = "Delivery starts to fall where it is 95% of what a sixteenth of the load gets.";
/// Room for less than this many times the load is not called good.
const AMPLE_ROOM: f64 = 2.0;
/// Loads double until delivery is below this share of it.
const COLLAPSED_SHARE: f64 = 0.7;
/// Loads are the plan's times two to the power of these.
const MIN_LOAD_EXPONENT: i32 = -4;
const MAX_LOAD_EXPONENT: i32 = 10;
/// Loads up to this one are tried even if delivery has collapsed.
const ALWAYS_TRIED_EXPONENT: i32 = 2;
/// The highest rate that a plan accepts.
const MAX_RATE_PER_HOUR: f64 = 3600.0;
/// The lightest load stretches a trial sixteen times.
const MAX_STRETCHED_SECONDS: f64 = 16.0 * MAX_SECONDS;

/// The answer of `stress`: delivery at each load, and the load at which it starts to fall.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StressReport {
    pub messages_per_hour: f64,
    /// As a multiple of the plan's load; `None` if no load that was tried reaches it.
    pub knee: Option<f64>,
    pub first_to_saturate: Option<Saturation>,
    pub loads: Vec<Load>,
}

/// The result at one multiple of the plan's traffic.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Load {
    pub factor: f64,
    pub trials: usize,
    pub delivery: Estimate,
    /// The node that is nearest its duty limit.
    pub busiest: Saturation,
}

/// How near one node is to its duty limit at one load.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Saturation {
    #[serde(flatten)]
    pub node: Named,
    pub factor: f64,
    pub duty_percent: f64,
    pub duty_limit_percent: f64,
    pub is_at_limit: bool,
}

/// Multiplies each person's rates. A group's own rates follow.
fn scale_rates(plan: &mut Plan, factor: f64) {
    let traffic = &mut plan.traffic;
    for rate in [
        &mut traffic.channel_per_hour,
        &mut traffic.direct_per_hour,
        &mut traffic.room_posts_per_hour,
        &mut traffic.requests_per_hour,
    ] {
        *rate *= factor;
    }
    for group in &mut plan.groups {
        for key in [TrafficKey::ChannelRate, TrafficKey::DirectRate, TrafficKey::RoomRate, TrafficKey::RequestRate] {
            if let Some(&Value::Number(rate)) = group.traffic.get(key) {
                group
                    .traffic
                    .set(key, Value::Number((rate * factor).min(MAX_RATE_PER_HOUR)))
                    .expect("a rate within its range");
            }
        }
    }
}

fn set_load(plan: &mut Plan, factor: f64) {
    plan.bursts = Vec::new();
    plan.outages = Vec::new();
    plan.trial.hard_stop_s = None;
    plan.trial.redraw_listed = true;
    plan.trial.duty_at_start = DutyAtStart::Steady;
    scale_rates(plan, factor);
    let listed = plan.messages.iter().filter(|message| f64::from(message.at_ms) < 1000.0 * plan.trial.duration_s);
    plan.messages = Arc::new(listed.flat_map(|message| vec![message.clone(); factor.max(1.0) as usize]).collect());
    // A lighter load is the same messages over a longer time.
    plan.trial.duration_s = (plan.trial.duration_s / factor.min(1.0)).min(MAX_STRETCHED_SECONDS);
}

fn load(factor: f64, report: &RunReport) -> Option<Load> {
    let utilisation = |node: &&NodeReport| node.duty_percent / node.duty_limit_percent + f64::from(node.duty_bound);
    let node = report.nodes.iter().max_by(|a, b| utilisation(a).total_cmp(&utilisation(b)))?;
    let busiest = Saturation {
        node: Named { id: node.id, name: node.name.clone() },
        factor,
        duty_percent: node.duty_percent,
        duty_limit_percent: node.duty_limit_percent,
        is_at_limit: node.duty_bound,
    };
    Some(Load { factor, trials: report.trials, delivery: report.delivery?, busiest })
}

fn summarise(runs: &[(f64, Run)]) -> StressReport {
    let reports: Vec<_> = runs.iter().filter_map(|(factor, run)| Some((*factor, run.report()?))).collect();
    let loads: Vec<_> = reports.iter().filter_map(|(factor, report)| load(*factor, report)).collect();
    // Every load is a multiple of the plan's, so all of them together measure it.
    let mut messages = 0.0;
    let mut hours = 0.0;
    for (factor, report) in &reports {
        let trials = report.trials as f64;
        messages += trials * (report.channel.messages + report.direct.messages);
        hours += trials * factor * report.duration_s / 3600.0;
    }
    // The last crossing, so that a dip of noise is not taken for the knee.
    let knee = loads.first().and_then(|lightest| {
        let level = KNEE_SHARE * lightest.delivery.mean;
        let last_good = loads.iter().rposition(|load| load.delivery.mean >= level)?;
        let good = &loads[last_good];
        let bad = loads.get(last_good + 1)?;
        let share = (good.delivery.mean - level) / (good.delivery.mean - bad.delivery.mean);
        Some(good.factor + share * (bad.factor - good.factor))
    });
    let first = loads.iter().find(|load| load.busiest.is_at_limit).or(loads.last());
    StressReport {
        messages_per_hour: messages / hours,
        knee,
        first_to_saturate: first.map(|load| load.busiest.clone()),
        loads,
    }
}

pub fn stress(network: &Network, context: &StudyContext<'_>) -> Result<StressReport> {
    stress_within(network, context, WORK)
}

pub fn stress_within(network: &Network, context: &StudyContext<'_>, work: u64) -> Result<StressReport> {
    // A rough run at each load finds the range. Half of the work then goes on refining those runs.
    let scouting_work = work / 200;
    let refining_work = work / 2;
    let mut runs: Vec<(f64, Run)> = Vec::new();
    for exponent in MIN_LOAD_EXPONENT..=MAX_LOAD_EXPONENT {
        let factor = 2_f64.powi(exponent);
        let loaded = context.edited(network, |plan| set_load(plan, factor))?;
        let run = match Run::until_converged(loaded, scouting_work, context) {
            // The load has passed the limit on a trial's size.
            Err(Error::BadInput(_)) if exponent > 0 => break,
            run => run?,
        };
        let delivery = run
            .delivery()
            .ok_or_else(|| Error::BadInput("no message has anyone to reach, so there is no load to vary".into()))?;
        let lightest = runs.first().and_then(|(_, run)| run.delivery()).unwrap_or(delivery);
        runs.push((factor, run));
        if exponent >= ALWAYS_TRIED_EXPONENT && delivery.mean <= COLLAPSED_SHARE * lightest.mean {
            break;
        }
    }
    let work_per_load = refining_work / runs.len() as u64;
    for index in 0..runs.len() {
        (context.on_draft)(summarise(&runs).draft());
        runs[index].1.continue_until_converged(work_per_load, context)?;
    }
    Ok(summarise(&runs))
}

/// To two figures, which is as well as a knee is known.
pub fn roughly(value: f64) -> String {
    let step = 10_f64.powf(value.max(1e-3).log10().floor() - 1.0);
    let decimals = (-step.log10()).max(0.0).round() as usize;
    let rounded = (value / step).round() * step;
    format!("{rounded:.decimals$}")
}

impl StressReport {
    /// While some loads have only a few trials, the knee jumps about, so only the curve is shown.
    fn draft(&self) -> Sheet {
        let today = self.loads.iter().find(|load| load.factor == 1.0);
        let delivery = today.map(|load| format!("Delivery is {} at today's load. ", load.delivery.as_percent()));
        let headline = format!("{}The limit is not known yet.", delivery.unwrap_or_default());
        Sheet { headline, figures: Vec::new(), notes: Vec::new(), ..Self { knee: None, ..self.clone() }.sheet() }
    }

    fn figures(&self) -> Vec<Figure> {
        let now = self.messages_per_hour;
        let load = |label: &str, factor: f64| Figure::new(label, roughly(factor * now), "messages an hour");
        let today = load("Today", 1.0).with_help("The channel and direct messages that people send in this plan.");
        let Some(knee) = self.knee else {
            let heaviest = self.loads.last().map_or(1.0, |load| load.factor);
            return vec![today, load("Tried up to", heaviest).with_help("Delivery still holds at this load.")];
        };
        let limit = load("Limit", knee).with_help(format!("{KNEE_MEANING} It is known only roughly."));
        let room = Figure::new("Room for", format!("{}×", roughly(knee)), "today's load")
            .with_help("The limit, divided by today's load.")
            .with_tone(match knee {
                AMPLE_ROOM.. => Tone::Good,
                1.0.. => Tone::Doubtful,
                _ => Tone::Bad,
            });
        vec![today, limit, room]
    }
}

impl Report for StressReport {
    fn sheet(&self) -> Sheet {
        let now = self.messages_per_hour;
        let headline = match self.knee {
            Some(knee) if knee >= 1.0 => format!(
                "There is room for {} times today's load: delivery starts to fall at {} messages an hour, and you are at {}.",
                roughly(knee),
                roughly(knee * now),
                roughly(now)
            ),
            Some(knee) => format!(
                "The mesh is past its limit: delivery starts to fall at {} messages an hour, and you are at {}.",
                roughly(knee * now),
                roughly(now)
            ),
            None => "Delivery does not fall at any load that was tried.".into(),
        };
        let saturation = self.first_to_saturate.iter().map(|first| match first.is_at_limit {
            true => format!(
                "{} is the first to reach its duty limit of {}%, by {} messages an hour.",
                first.node.name,
                first.duty_limit_percent,
                roughly(first.factor * now)
            ),
            false => format!(
                "No node reaches its duty limit before collisions take over; {} comes nearest.",
                first.node.name
            ),
        });
        let rows = self.loads.iter().map(|load| {
            let multiple =
                if load.factor < 1.0 { format!("1/{}", 1.0 / load.factor) } else { format!("{}×", load.factor) };
            let cells = [
                if load.factor == 1.0 { "You are here".into() } else { multiple },
                load.busiest.node.name.clone(),
                format!("{:.1}", load.busiest.duty_percent),
                roughly(load.factor * now),
                load.delivery.as_percent(),
            ];
            (vec![load.busiest.node.id], cells)
        });
        Sheet {
            headline,
            figures: self.figures(),
            notes: saturation.chain([KNEE_MEANING.into()]).collect(),
            charts: vec![Chart {
                title: "Delivery against load",
                across: "Messages an hour",
                up: "Delivery, %",
                is_logarithmic: true,
                series: vec![Series::line(
                    "Delivery",
                    self.loads.iter().map(|load| (load.factor * now, load.delivery.times(100.0))),
                )],
                marks: [("You are here", now)].into_iter().chain(self.knee.map(|knee| ("Limit", knee * now))).collect(),
                ..Chart::default()
            }],
            tables: vec![Table::new(
                "Each load",
                ["Load", "Busiest node", "On air, %", "Messages an hour", "Delivery"],
                2,
                rows,
            )],
            ..Sheet::default()
        }
    }
}

/// Delivery against load.
#[derive(Clone, PartialEq)]
pub struct StressStudy;

impl Study for StressStudy {
    const NAME: &'static str = "stress";
    const SUMMARY: Option<&'static str> = Some("Delivery against load, and the room that is left");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Capacity",
        purpose: "How much more traffic can the mesh carry?",
    }];

    type Arguments = PlanArgument;
    type Choices = ();
    type Report = StressReport;

    fn from_arguments(arguments: PlanArgument, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<StressReport> {
        stress(network, context)
    }
}
