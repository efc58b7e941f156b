//! Each node's time in each power state, and the moment when its battery is empty.
//!
//! Batteries are full when the measured span starts, and nothing charges them. A node receives
//! while any frame above its decoding floor is on air, and draws nothing while it is off. Its
//! account is settled only when a frame reaches it, or when it could at the soonest be empty.

use super::adjacency::{Adjacency, Tier};
use super::clock::{Class, Clock, Event};
use super::participants::Participants;
use super::{Scenario, Transmission};
use crate::choice::Choice;
use crate::network::{Network, NodeIndex};
use crate::plan::PowerState;
use crate::units::Time;

/// Marks a power event as a check of the battery, rather than an outage.
pub(super) const BATTERY_CHECK: u32 = u32::MAX;
/// The measured span is read this many times, at even steps.
pub const READINGS: usize = 40;
/// A node stops within this of its battery's end.
const PRECISION: Time = Time::from_millis(1);
const SECONDS_PER_HOUR: f64 = 3600.0;

/// This array has a value for each power state, in the order of [`PowerState`].
pub type ByState<T> = [T; PowerState::ALL.len()];

/// A supply is one node's battery and the current that it draws in each power state.
#[derive(Clone, Copy)]
pub(super) struct PowerSupply {
    currents_ma: ByState<f64>,
    /// In mA s; infinite without a battery.
    charge: f64,
    resting: PowerState,
}

impl PowerSupply {
    /// Empty if no node has a battery, unless they are wanted `always`.
    pub fn of_all(participants: &Participants<'_>, always: bool) -> Vec<Self> {
        let is_wanted = always || participants.members.iter().any(|member| member.settings.battery_mah.is_some());
        let supplies = participants.members.iter().filter(|_| is_wanted).map(|member| Self {
            currents_ma: std::array::from_fn(|state| member.settings.current_ma(PowerState::ALL[state])),
            charge: member.settings.battery_mah.map_or(f64::INFINITY, |mah| mah * SECONDS_PER_HOUR),
            resting: if member.settings.power_saving { PowerState::Sleep } else { PowerState::Idle },
        });
        supplies.collect()
    }
}

impl Scenario {
    /// Keeps the accounts even if no node has a battery.
    pub(crate) fn metered(self, network: &Network) -> Self {
        Self { supplies: PowerSupply::of_all(&Participants::new(network, &self.population), true), ..self }
    }
}

/// An account records one node's use of energy in one trial.
#[derive(Clone, Default)]
pub struct EnergyAccount {
    /// Its time in each state so far, at the end of each step of the measured span.
    pub readings: Vec<ByState<Time>>,
    /// From the start of the measured span.
    pub empty_after: Option<Time>,
    spent: ByState<Time>,
    charge: f64,
    settled: Time,
    sending_until: Time,
    hearing_until: Time,
    outages: Vec<(Time, Time)>,
}

/// The meter keeps every node's energy account during a trial.
pub(super) struct EnergyMeter<'a> {
    scenario: &'a Scenario,
    accounts: Vec<EnergyAccount>,
}

impl<'a> EnergyMeter<'a> {
    /// `None` if there is nothing to account for.
    pub fn new(scenario: &'a Scenario) -> Option<Box<Self>> {
        let mut accounts = vec![EnergyAccount::default(); scenario.supplies.len()];
        for &(node, from, until) in &scenario.outages {
            let span = (scenario.span.start() + from, scenario.span.start() + until);
            accounts.get_mut(node.index())?.outages.push(span);
        }
        (!accounts.is_empty()).then(|| Box::new(Self { scenario, accounts }))
    }

    pub fn begin(&mut self, clock: &mut Clock) {
        for (node, supply) in NodeIndex::enumerate(&self.scenario.supplies) {
            let account = &mut self.accounts[node];
            account.readings.clear();
            account.empty_after = None;
            account.spent = ByState::default();
            account.charge = supply.charge;
            account.settled = self.scenario.span.start();
            account.sending_until = Time::ZERO;
            account.hearing_until = Time::ZERO;
            self.schedule_battery_check(node, clock);
        }
    }

    #[inline(never)]
    pub fn transmitted(&mut self, frame: &Transmission, adjacency: &Adjacency) {
        self.settle(frame.sender, frame.start).sending_until = frame.end;
        let channel = &self.scenario.channel;
        for edge in adjacency.down_to(frame.sender, channel.limit(Tier::Audible)) {
            let account = self.settle(edge.listener, frame.start);
            account.hearing_until = account.hearing_until.max(frame.end);
        }
    }

    /// Answers a [`BATTERY_CHECK`], and schedules the next if the node goes on.
    pub fn is_empty(&mut self, node: NodeIndex, clock: &mut Clock) -> bool {
        let is_empty = self.settle(node, clock.now()).empty_after.is_some();
        if !is_empty {
            self.schedule_battery_check(node, clock);
        }
        is_empty
    }

    /// Once the trial is over.
    pub fn close(&mut self) -> &[EnergyAccount] {
        for node in NodeIndex::all(self.accounts.len()) {
            self.settle(node, self.scenario.span.end());
        }
        &self.accounts
    }

    fn schedule_battery_check(&self, node: NodeIndex, clock: &mut Clock) {
        let account = &self.accounts[node];
        let supply = &self.scenario.supplies[node];
        let soonest = account.charge / supply.currents_ma.into_iter().fold(0.0, f64::max);
        if soonest < self.scenario.span.stop().saturating_sub(account.settled).seconds() {
            let at = account.settled + Time::from_seconds(soonest).max(PRECISION);
            clock.schedule(Event::at_node(at, Class::Power, node, BATTERY_CHECK));
        }
    }

    fn settle(&mut self, node: NodeIndex, now: Time) -> &mut EnergyAccount {
        let account = &mut self.accounts[node];
        let supply = &self.scenario.supplies[node];
        let span = self.scenario.span;
        while account.settled < now {
            let from = account.settled;
            let step = account.readings.len() + 1;
            let reading = if step > READINGS {
                Time::NEVER
            } else {
                span.start() + Time(span.duration.0 * step as u64 / READINGS as u64)
            };
            let (state, state_ends) = match from {
                _ if from < account.sending_until => (PowerState::Transmit, account.sending_until),
                _ if from < account.hearing_until => (PowerState::Receive, account.hearing_until),
                _ => (supply.resting, Time::NEVER),
            };
            let switches = account.outages.iter().flat_map(|&(off, on)| [off, on]).filter(|&at| at > from);
            account.settled = switches.fold(now.min(reading).min(state_ends), Time::min);
            if account.empty_after.is_none() && !account.outages.iter().any(|&(off, on)| (off..on).contains(&from)) {
                let current = supply.currents_ma[state.index()];
                let mut length = account.settled - from;
                if current * length.seconds() >= account.charge {
                    length = Time::from_seconds(account.charge / current).min(length);
                    account.empty_after = Some(from + length - span.start());
                }
                account.charge -= current * length.seconds();
                account.spent[state.index()] += length;
            }
            if account.settled == reading {
                account.readings.push(account.spent);
            }
        }
        account
    }
}
