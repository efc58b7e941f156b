//! What the protocols other than MeshCore need to know of the plan, with every automatic value resolved.

use super::manet::{LinkLayer, REFERENCE_FRAME_BYTES, Timers};
use super::meshcore::{Budget, DutyLimit};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::keyed::{Key, Purpose};
use crate::meshcore::Role;
use crate::meshcore::frame::MAX_FRAME_BYTES;
use crate::network::NodeIndex;
use crate::plan::{MeshtasticRole, Plan, Protocol, Routing};
use crate::sim::participants::{Participant, Participants};
use crate::sim::timing::Radio;
use crate::sim::{DisabledMechanisms, Mechanism, Scenario, Span};
use crate::units::Time;

/// Every node keeps a row for every other, so memory grows with the square.
const MAX_MANET_NODES: usize = 2000;
/// HELLOs and TCs that nodes may originate in a trial.
const MAX_BEACONS: f64 = 2e7;
/// Meshtastic's preamble, which serves for the MANET protocols too.
pub const PREAMBLE_SYMBOLS: u16 = 16;

/// This holds the settings of a protocol other than MeshCore.
pub struct Setup {
    pub protocol: Protocol,
    pub routing: Routing,
    pub timers: Timers,
    pub link: LinkLayer,
    pub sends_adverts: bool,
    pub nodes: Vec<NodeSetup>,
}

/// This holds one node's settings under a protocol other than MeshCore.
pub struct NodeSetup {
    pub relays: bool,
    pub willingness: Option<u8>,
    pub role: MeshtasticRole,
    /// `None` where there is no duty limit.
    pub duty_limit: Option<DutyLimit>,
}

impl Setup {
    /// `None` for MeshCore.
    pub fn new(
        plan: &Plan,
        participants: &Participants<'_>,
        radios: &[Radio],
        mechanisms: DisabledMechanisms,
    ) -> Result<Option<Self>> {
        plan.validate_protocol()?;
        let protocol = plan.trial.protocol;
        if protocol == Protocol::MeshCore {
            return Ok(None);
        }
        if protocol.is_manet() && radios.len() > MAX_MANET_NODES {
            return Err(Error::BadInput(format!(
                "{} runs on at most {MAX_MANET_NODES} nodes, and the plan has {}",
                protocol.label(),
                radios.len()
            )));
        }
        let slowest = radios
            .iter()
            .map(|radio| radio.timing.modem)
            .max_by_key(|modem| modem.airtime(PREAMBLE_SYMBOLS, REFERENCE_FRAME_BYTES));
        let link = LinkLayer::new(&plan.mac, slowest.unwrap_or(plan.radio.modem()), radios.len());
        let timers = Timers::new(protocol, &plan.routing, link.time_scale());
        let margin_s = plan.trial.warm_up_s.max(timers.settling.seconds());
        let whole_trial_s = plan.trial.duration_s + 2.0 * margin_s;
        let beacons = radios.len() as f64 * whole_trial_s / timers.hello.min(timers.tc).seconds();
        if protocol.is_manet() && protocol != Protocol::Dsr && beacons > MAX_BEACONS {
            return Err(Error::BadInput(format!(
                "a trial would have {beacons:.0} HELLOs, and the limit is {MAX_BEACONS}; shorten the duration or lengthen routing.hello_s"
            )));
        }
        let node = |(member, radio): (&Participant<'_>, &Radio)| {
            let settings = &member.settings;
            let has_duty_limit =
                radio.timing.modem.phy.fixed_rate().is_none() && mechanisms.is_enabled(Mechanism::DutyBudget);
            NodeSetup {
                relays: settings.repeat,
                willingness: settings.willingness,
                role: match (settings.meshtastic_role, member.role, settings.repeat) {
                    (MeshtasticRole::Auto, Role::Repeater, true) => MeshtasticRole::Router,
                    (MeshtasticRole::Auto, Role::Repeater, false) => MeshtasticRole::ClientMute,
                    (MeshtasticRole::Auto, ..) => MeshtasticRole::Client,
                    (role, ..) => role,
                },
                duty_limit: has_duty_limit.then(|| {
                    DutyLimit::new(
                        settings.duty_limit_percent() / 100.0,
                        true,
                        radio.timing.airtime_ms[MAX_FRAME_BYTES],
                    )
                }),
            }
        };
        let nodes = participants.members.iter().zip(radios).map(node).collect();
        Ok(Some(Self {
            protocol,
            routing: plan.routing.clone(),
            timers,
            link,
            sends_adverts: plan.traffic.adverts,
            nodes,
        }))
    }

    /// When nodes stop their timers: once measured traffic has had time to arrive.
    pub fn horizon(&self, span: Span) -> Time {
        (span.end() + span.margin.max(self.timers.drain)).min(span.stop())
    }

    /// A node's duty budget at the start of a trial.
    pub fn first_budget(&self, scenario: &Scenario, node: NodeIndex) -> Budget {
        let duty_limit = self.nodes[node].duty_limit.as_ref();
        duty_limit.filter(|_| scenario.duty_bound.binary_search(&node).is_ok()).map_or(Budget::FULL, Budget::empty)
    }
}

/// This is one node's sequence of random numbers. No other node's draws disturb it.
#[derive(Clone, Copy, Default)]
pub struct NodeRandom {
    key: Key,
    draws: u64,
}

impl NodeRandom {
    pub fn new(trial: Key, node: Key, purpose: Purpose) -> Self {
        Self { key: trial.and(node).to(purpose), draws: 0 }
    }

    pub fn draw(&mut self) -> Key {
        self.draws += 1;
        self.key.with(self.draws)
    }

    /// In whole microseconds, as receivers count time.
    pub fn up_to(&mut self, longest: Time) -> Time {
        Time::from_micros(self.draw().below(longest.micros() + 1))
    }
}
