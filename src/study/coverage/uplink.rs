//! How far a handheld's message gets under load, from each cell.
//!
//! A sender changes a trial, so one log cannot serve every cell. Instead each attempt picks a moment
//! in a trial and works out, with the real traffic of that moment, when a handheld would find the
//! channel free, how strong it must be for each node to decode it, and whom a flood from each node
//! then reaches. A cell's message goes as far as the flood from the nodes that decode it.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::Request;
use super::footprints::Survey;
use super::heard::{Bits, Strongest};
use crate::error::{Error, Result};
use crate::keyed::{Key, Purpose};
use crate::meshcore::Role;
use crate::meshcore::frame::frame_bytes;
use crate::plan::NodeSettings;
use crate::sim::{AirLog, Audience, Message, Probe, Scenario, Simulator, Tally, Transmission, simulator};
use crate::units::Time;

/// A handheld looks again after 240 ms on average, and gives up waiting after four seconds.
const BACKOFF: Time = Time::from_millis(240);
const LOOKS: usize = 18;
/// Only messages that start this close to an attempt can meet it.
const COMPANY: Time = Time::from_seconds(20.0);
/// Attempts cost a flood from every node each, so fewer are made than a layer asks messages.
const MESSAGES_PER_ATTEMPT: usize = 3;

/// The attempts made on the last two scenarios: a baseline and a proposal.
#[derive(Default)]
pub struct Memory(Vec<(Arc<Scenario>, u64, Vec<Attempt>)>);

struct Attempt {
    trial: Key,
    message: Message,
    /// The handheld's frame, if it is sent at the first look.
    frame: Transmission,
    /// The frames on air at about that time.
    company: Vec<Transmission>,
    /// The nodes that are on air at the first look.
    on_air: Bits,
    first_hops: Vec<OnceLock<FirstHop>>,
}

struct FirstHop {
    chances: [Chance; LOOKS],
    /// Whom the message reaches through this node, itself included.
    reached: Bits,
}

/// The least mean power at which one node decodes a frame sent at one look.
#[derive(Clone, Copy)]
struct Chance {
    threshold: f32,
    /// The strongest sender to start during the frame, and the threshold if it hears the handheld and waits.
    latecomer: Option<(u32, f32)>,
}

impl Chance {
    fn is_met(&self, power: f32, uplinks: &[(u32, f32)]) -> bool {
        let waits = |sender| uplinks.iter().any(|&(node, power)| node == sender && power >= 1.0);
        power >= self.threshold || self.latecomer.is_some_and(|(sender, quiet)| power >= quiet && waits(sender))
    }
}

struct OneFrame {
    serial: u32,
    is_decoded: bool,
}

impl Audience for OneFrame {
    fn wants(&self, frame: &Transmission) -> bool {
        frame.serial == self.serial
    }

    fn decoded(&mut self, _: &Transmission) {
        self.is_decoded = true;
    }
}

impl Attempt {
    fn new(
        scenario: &Scenario,
        handheld: &NodeSettings,
        trial: Key,
        simulator: &mut dyn Simulator<AirLog>,
    ) -> Result<Self> {
        let key = trial.to(Purpose::Probe);
        let message = scenario.typical_message(
            0,
            scenario.span.start() + Time(key.to(Purpose::Timing).below(scenario.span.duration.0)),
            key,
        );
        let (modem, preamble, start) = (handheld.modem(), handheld.firmware.preamble_symbols(handheld.sf), message.at);
        let airtime = modem.airtime(preamble, frame_bytes(0, message.payload_bytes.into(), message.region != 0));
        let frame = Transmission {
            serial: u32::MAX,
            sender: u32::MAX,
            start,
            preamble_end: start + modem.preamble_time(preamble),
            end: start + airtime,
            key,
            measured: true,
        };

        simulator.run_adjusted(trial, &mut |messages| keep_company(scenario, start, messages))?;
        let log = simulator.recorder();
        let mut on_air = Bits::new(scenario.node_count());
        (log.frames.iter().filter(|(other, _)| (other.start..other.end).contains(&start)))
            .for_each(|(other, _)| on_air.insert(other.sender as usize));
        let is_near =
            |other: &Transmission| other.end + airtime > start && other.start < frame.end + BACKOFF * LOOKS as u64;
        let company = log.frames.iter().map(|(other, _)| *other).filter(is_near).collect();
        Ok(Self {
            trial,
            message,
            frame,
            company,
            on_air,
            first_hops: (0..scenario.plan_nodes).map(|_| OnceLock::new()).collect(),
        })
    }

    fn chance(&self, probe: &mut Probe<'_>, node: u32, senders: &[(u32, f32)], look: usize) -> Chance {
        let (wait, sent) = (BACKOFF * look as u64, self.frame);
        let frame = Transmission {
            start: sent.start + wait,
            preamble_end: sent.preamble_end + wait,
            end: sent.end + wait,
            ..sent
        };
        // A node that is not yet on air senses a frame that it can decode, and waits.
        if self.company.iter().any(|other| other.sender == node && (other.start..other.end).contains(&frame.start)) {
            return Chance { threshold: f32::INFINITY, latecomer: None };
        }
        let power_of = |other: &Transmission| {
            senders.binary_search_by_key(&other.sender, |sender| sender.0).ok().map(|index| senders[index].1)
        };
        let mut frames: Vec<_> = self
            .company
            .iter()
            .filter(|other| other.start < frame.end)
            .filter_map(|other| Some((other, power_of(other)?)))
            .collect();
        let place = frames.partition_point(|(other, _)| other.start <= frame.start);
        frames.insert(place, (&frame, 0.0));
        let key = self.trial.with(node.into());
        let threshold = least_decoded(probe, key, &mut frames, place);
        let strongest = (place + 1..frames.len()).max_by(|&a, &b| frames[a].1.abs().total_cmp(&frames[b].1.abs()));
        let latecomer =
            strongest.map(|index| (frames.remove(index).0.sender, least_decoded(probe, key, &mut frames, place)));
        Chance { threshold, latecomer }
    }

    fn flood_from(&self, scenario: &Scenario, node: u32, simulator: &mut dyn Simulator<Tally<'_>>) -> Result<Bits> {
        let mut reached = Bits::new(scenario.plan_nodes);
        if scenario.is_member(node, self.message.region) {
            reached.insert(node as usize);
        }
        if scenario.relays(node, self.message.region) {
            // After about the mean relay delay.
            let relay =
                Message { from: node, at: self.frame.end + (self.frame.end - self.frame.start), ..self.message };
            simulator.run_adjusted(self.trial, &mut |messages| {
                keep_company(scenario, self.message.at, messages);
                messages
                    .insert(messages.partition_point(|other| (other.at, other.from) < (relay.at, relay.from)), relay);
            })?;
            let tally = simulator.recorder();
            let index = tally.messages().iter().position(|message| *message == relay).unwrap_or_default();
            (0..scenario.plan_nodes)
                .filter(|&other| tally.has_read(index, other))
                .for_each(|other| reached.insert(other));
        }
        Ok(reached)
    }

    /// The look at which a handheld that hears `senders` sends. It senses as a node does, and so can miss a frame.
    fn look(&self, probe: &mut Probe<'_>, senders: &[(u32, f32)]) -> usize {
        if !senders.iter().any(|&(node, _)| self.on_air.contains(node as usize)) {
            return 0;
        }
        let power_of =
            |frame: &Transmission| senders.iter().find(|sender| sender.0 == frame.sender).map(|sender| sender.1);
        let frames = self.company.iter().filter_map(|frame| Some((frame, power_of(frame)?)));
        let looks = (0..LOOKS as u64).map(|look| self.frame.start + BACKOFF * look);
        probe.first_free(self.frame.key, frames, looks).unwrap_or(LOOKS - 1)
    }

    /// How many nodes read a message sent at this look from a cell with these uplinks.
    fn readers(&self, uplinks: &[(u32, f32)], look: usize, reached: &mut Bits) -> u32 {
        reached.0.fill(0);
        for &(node, power) in uplinks {
            let Some(hop) = self.first_hops[node as usize].get().filter(|hop| hop.chances[look].is_met(power, uplinks))
            else {
                continue;
            };
            // Floods from two nodes into the same part of the mesh are one flood, not two chances.
            if 2 * hop.reached.shared(reached) < hop.reached.len() {
                reached.add(&hop.reached);
            } else if hop.reached.contains(node as usize) {
                reached.insert(node as usize);
            }
        }
        reached.len()
    }
}

/// The least power at which the frame at `place` decodes, by halving an interval in dB.
fn least_decoded(probe: &mut Probe<'_>, key: Key, frames: &mut [(&Transmission, f32)], place: usize) -> f32 {
    let (mut fails, mut decodes) = (1e-3_f32, 1e9_f32);
    for _ in 0..9 {
        let mut result = OneFrame { serial: frames[place].0.serial, is_decoded: false };
        frames[place].1 = (fails * decodes).sqrt();
        probe.listen(key, frames.iter().copied(), &mut result);
        *if result.is_decoded { &mut decodes } else { &mut fails } = frames[place].1;
    }
    decodes
}

fn keep_company(scenario: &Scenario, at: Time, messages: &mut Vec<Message>) {
    // Where duty limits bind, all that came before matters.
    let from = if scenario.duty_bound.is_empty() { at.saturating_sub(COMPANY) } else { Time::ZERO };
    messages.retain(|message| (from..at + COMPANY).contains(&message.at));
    messages.iter_mut().for_each(|message| message.measured = false);
}

impl Memory {
    /// The percentage of its audience that a message from each cell reaches, and how many were tried.
    pub fn delivery(
        &mut self,
        survey: &mut Survey<'_>,
        scenario: &Arc<Scenario>,
        request: &Request,
    ) -> Result<(Vec<f32>, usize)> {
        let (network, cells, progress) = (survey.network, survey.raster.cell_count(), survey.progress);
        let (mut uplinks, mut heard, modem) = (Strongest::new(cells), Strongest::new(cells), survey.handheld.modem);
        survey.each_footprint(0..scenario.plan_nodes, |survey, node, losses| {
            let [down, budget] = survey.budgets(node);
            heard.add(survey, node, losses, &down, scenario.coupling(&network.nodes[node].station.modem, &modem));
            if budget.compatible {
                uplinks.add(
                    survey,
                    node,
                    losses,
                    &budget,
                    scenario.coupling(&modem, &network.nodes[node].station.modem),
                );
            }
        })?;
        let mut needed = Bits::new(scenario.plan_nodes);
        let faintest = scenario.faintest_decodable();
        (0..cells)
            .flat_map(|cell| uplinks.at(cell))
            .filter(|(_, power)| *power >= faintest)
            .for_each(|(node, _)| needed.insert(*node as usize));

        let count = request.messages.div_ceil(MESSAGES_PER_ATTEMPT);
        let attempts = &self.prepare(survey, scenario, request.seed, count)?[..count];
        let region = attempts.first().map_or(0, |attempt| attempt.message.region);
        let audience = (0..scenario.plan_nodes as u32).filter(|&node| scenario.is_member(node, region)).count();
        if audience == 0 {
            return Err(Error::BadInput("a handheld's messages have no audience in this plan".into()));
        }
        let senders = scenario.senders_by_listener();
        progress.begin("Simulating floods", count);
        attempts.par_iter().try_for_each(|attempt| {
            let mut simulator = simulator(scenario, Tally::new(scenario), progress);
            for node in (0..scenario.plan_nodes)
                .filter(|&node| needed.contains(node) && attempt.first_hops[node].get().is_none())
            {
                let mut probe = Probe::new(scenario, &network.nodes[node].station.modem);
                let chances = std::array::from_fn(|look| attempt.chance(&mut probe, node as u32, &senders[node], look));
                let reached = attempt.flood_from(scenario, node as u32, &mut *simulator)?;
                attempt.first_hops[node].get_or_init(|| FirstHop { chances, reached });
            }
            progress.advance(1);
            progress.check()
        })?;

        let scratch = || (Probe::new(scenario, &modem), Bits::new(scenario.plan_nodes));
        let percent = (0..cells).into_par_iter().map_init(scratch, |(probe, reached), cell| {
            progress.check()?;
            let is_heard = uplinks.at(cell).first().is_some_and(|(_, power)| *power >= faintest);
            let readers = (attempts.iter().filter(|_| is_heard))
                .map(|attempt| attempt.readers(uplinks.at(cell), attempt.look(probe, heard.at(cell)), reached));
            Ok(100.0 * readers.sum::<u32>() as f32 / (count * audience) as f32)
        });
        Ok((percent.collect::<Result<_>>()?, count))
    }

    fn prepare(
        &mut self,
        survey: &Survey<'_>,
        scenario: &Arc<Scenario>,
        seed: u64,
        count: usize,
    ) -> Result<&[Attempt]> {
        let known = self.0.iter().position(|entry| Arc::ptr_eq(&entry.0, scenario) && entry.1 == seed);
        let entry = known.map_or_else(|| (Arc::clone(scenario), seed, Vec::new()), |index| self.0.remove(index));
        self.0.truncate(1);
        self.0.insert(0, entry);
        let (attempts, handheld) = (&mut self.0[0].2, survey.network.plan.default_settings(Role::Companion));
        let mut simulator = simulator(scenario, AirLog::default(), survey.progress);
        while attempts.len() < count && scenario.plan_nodes > 0 {
            attempts.push(Attempt::new(
                scenario,
                &handheld,
                Key::for_trial(seed, attempts.len() as u64),
                &mut *simulator,
            )?);
        }
        if attempts.len() < count { Err(Error::BadInput("the plan has no nodes".into())) } else { Ok(attempts) }
    }
}
