//! What eats the airtime, and what would rarer adverts save?

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::meshcore::{Firmware, console};
use crate::network::Network;
use crate::plan::{NodeKey, Protocol, Section, Value};
use crate::sim::PacketKind;
use crate::study::interface::{
    CommandInputs, Invocation, PlanArgument, Study, StudyContext, Tab, WindowInputs, Workspace,
};
use crate::study::proposal::{Edit, Proposal};
use crate::study::sheet::{Figure, Report, Shares, Sheet, Table};
use crate::study::trials::WORK;
use crate::study::trials::compare::{CompareReport, paired};
use crate::study::trials::run::{NodeReport, Run};
use crate::study::wording::Named;
use crate::study::wording::figures::{compact, percent};

/// The longest intervals that this firmware takes.
pub(super) fn max_advert_intervals(firmware: Firmware) -> [(NodeKey, f64); 2] {
    [
        (NodeKey::FloodAdvertInterval, console::max_flood_advert_hours(firmware)),
        (NodeKey::AdvertInterval, console::MAX_ADVERT_MINUTES),
    ]
}

/// The answer of `usage`: what the airtime goes on, and what rarer adverts would save.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct UsageReport {
    /// Seconds on air in an hour, summed over all nodes.
    pub seconds_per_hour: BTreeMap<PacketKind, f64>,
    /// Those whose messages cost most come first.
    pub talkers: Vec<Talker>,
    /// What the messages of assumed people cost. They are no node's.
    pub assumed_people_s_per_hour: f64,
    /// The plan against itself with the longest advert intervals; `None` if it has them already.
    pub rarer_adverts: Option<CompareReport>,
    #[serde(skip)]
    proposal: Proposal,
}

/// One node, with the airtime that its own messages cost.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Talker {
    #[serde(flatten)]
    pub node: Named,
    /// What its own messages cost the mesh, with every relay and reply.
    pub caused_s_per_hour: f64,
    pub on_air_s_per_hour: f64,
}

pub fn usage(network: &Arc<Network>, context: &StudyContext<'_>) -> Result<UsageReport> {
    let mut run = Run::until_converged(Arc::clone(network), WORK / 4, context)?;
    // Adverts are rare, and delivery is known long before their share is.
    while context.trials.is_none() && !run.is_known_to(0.0, WORK / 8) {
        run.add_batch(context.progress)?;
    }
    let run = run.report().ok_or(Error::Cancelled)?;
    let hourly = |seconds: f64| seconds * 3600.0 / run.duration_s;
    let talker = |node: &NodeReport| Talker {
        node: Named { id: node.id, name: node.name.clone() },
        caused_s_per_hour: hourly(node.originated_airtime_s),
        on_air_s_per_hour: hourly(node.airtime_s),
    };
    let mut talkers: Vec<_> = run.nodes.iter().map(talker).collect();
    talkers.sort_by(|a, b| b.caused_s_per_hour.total_cmp(&a.caused_s_per_hour));
    let mut longer = Vec::new();
    for node in network.nodes.iter().filter(|_| network.plan.traffic.adverts) {
        for (key, max_interval) in max_advert_intervals(node.settings.firmware)
            .into_iter()
            .filter(|(key, _)| node.settings.uses(node.node.role, *key))
        {
            if matches!(node.settings.get(key), Value::Number(interval) if interval > 0.0 && interval < max_interval) {
                longer.push((node.node.id, key, Value::Number(max_interval)));
            }
        }
    }
    let can_save = !longer.is_empty() && network.plan.trial.protocol == Protocol::MeshCore;
    let proposal = Proposal::new(network, Edit::Settings(longer))?;
    let seconds_per_hour = run.airtime_s.iter().map(|(&kind, &seconds)| (kind, hourly(seconds))).collect();
    let assumed_people_s_per_hour = hourly(run.assumed_airtime_s);
    let mut report =
        UsageReport { seconds_per_hour, talkers, assumed_people_s_per_hour, rarer_adverts: None, proposal };
    if can_save {
        (context.on_draft)(report.sheet());
        let quieter = context.with_edit(network, report.proposal.edit())?;
        // As many trials as the shares rest on, for the same reason.
        let context = StudyContext { trials: Some(run.trials), ..*context };
        report.rarer_adverts = Some(paired([Arc::clone(network), quieter], &context, WORK, drop)?);
    }
    Ok(report)
}

/// As a sentence names many of them.
fn plural(kind: PacketKind) -> String {
    match kind {
        PacketKind::Ack | PacketKind::Hello => format!("{}s", kind.label()),
        PacketKind::MultiAck | PacketKind::HopAck | PacketKind::LinkAck => "further ACKs".into(),
        PacketKind::Request => "requests and replies".into(),
        PacketKind::RouteReply => "route replies".into(),
        PacketKind::Background => "background traffic".into(),
        _ => format!("{}s", kind.label().to_lowercase()),
    }
}

impl UsageReport {
    fn figures(&self, total_s: f64) -> Vec<Figure> {
        let on_air = Figure::new("On air", format!("{} s", compact(total_s)), "an hour in all")
            .with_help("The seconds that all nodes together spend sending in an hour.");
        let talker = self.talkers.first().filter(|talker| talker.caused_s_per_hour > 0.0).map(|talker| {
            Figure::new("Top talker", percent(talker.caused_s_per_hour / total_s), "of the airtime")
                .with_help(format!("What the packets of {} cost, with every relay and reply.", talker.node.name))
        });
        let saving = self.rarer_adverts.as_ref().and_then(CompareReport::airtime_share).map(|change| {
            let meaning = "With a flood advert once a week and a local one every four hours, the airtime changes by";
            Figure::of_cost("Rarer adverts", meaning, change)
        });
        [on_air].into_iter().chain(talker).chain(saving).collect()
    }
}

impl Report for UsageReport {
    fn sheet(&self) -> Sheet {
        let total: f64 = self.seconds_per_hour.values().sum();
        let share = |seconds: f64| format!("{:.1}%", 100.0 * seconds / total);
        let mut kinds: Vec<_> = self.seconds_per_hour.iter().filter(|(_, seconds)| **seconds > 0.0).collect();
        kinds.sort_by(|a, b| b.1.total_cmp(a.1));
        let Some((&largest, &seconds)) = kinds.first().copied() else {
            return Sheet { headline: "Nothing is sent in this plan.".into(), ..Sheet::default() };
        };
        let kinds = kinds
            .iter()
            .map(|&(kind, &seconds)| (Vec::new(), [kind.label().into(), format!("{seconds:.0}"), share(seconds)]));
        let talkers = self.talkers.iter().map(|talker| {
            let caused = talker.caused_s_per_hour;
            let own = talker.on_air_s_per_hour;
            (
                vec![talker.node.id],
                [talker.node.name.clone(), format!("{caused:.0}"), share(caused), format!("{own:.0}")],
            )
        });
        let assumed = self.assumed_people_s_per_hour;
        let assumed = (assumed > 0.0).then(|| {
            (Vec::new(), ["Assumed people, together".into(), format!("{assumed:.0}"), share(assumed), "-".into()])
        });
        let talkers = assumed.into_iter().chain(talkers);
        let saving = self.rarer_adverts.as_ref().and_then(|effect| {
            Some(format!(
                "A flood advert once a week, and a local one every four hours at most, would change the airtime by {}%. {}",
                effect.airtime_share()?.as_points(),
                effect.sentence()
            ))
        });
        let saves = self.rarer_adverts.as_ref().filter(|effect| effect.saves_airtime());
        let advice = saves
            .and_then(CompareReport::airtime_share)
            .map(|change| format!("; rarer adverts would save {}%", compact(-100.0 * change.mean)));
        let harm = saves
            .filter(|effect| effect.delivery.is_some_and(|change| change.gain.mean < 0.0 && change.gain.is_clear()));
        let parts = self.seconds_per_hour.iter().map(|(kind, &seconds)| (kind.label(), seconds));
        Sheet {
            headline: format!(
                "The largest share of the airtime, {}, goes on {}{}.",
                percent(seconds / total),
                plural(largest),
                advice.unwrap_or_default()
            ),
            figures: self.figures(total),
            shares: Shares::of_amounts("What the airtime goes on", parts),
            cautions: Vec::from_iter(harm.map(|effect| format!("With rarer adverts, {}.", effect.verdict()))),
            proposal: saves.map(|_| self.proposal.clone()),
            notes: saving
                .into_iter()
                .chain([
                    format!("The mesh is on air for {total:.0} s an hour in all."),
                    "A talker is charged for every relay of its messages and every reply.".into(),
                ])
                .collect(),
            tables: vec![
                Table::new("By packet type", ["Packet", "Seconds an hour", "Share"], 1, kinds),
                Table::new(
                    "Top talkers",
                    ["Node", "Costs the mesh, s an hour", "Share", "Sends itself, s an hour"],
                    1,
                    talkers,
                ),
            ],
            ..Sheet::default()
        }
    }
}

/// What the airtime goes on.
#[derive(Clone, PartialEq)]
pub struct UsageStudy;

impl Study for UsageStudy {
    const NAME: &'static str = "usage";
    const SUMMARY: Option<&'static str> = Some("What the airtime goes on, and what rarer adverts would save");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Diagnose,
        title: "Airtime",
        purpose: "What fills the air, and whose messages cost most?",
    }];

    type Arguments = PlanArgument;
    type Choices = ();
    type Report = UsageReport;

    fn from_arguments(arguments: PlanArgument, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<UsageReport> {
        usage(network, context)
    }
}
