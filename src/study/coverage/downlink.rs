//! What a handheld hears under load: logged trials, played to a receiver in each cell.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::Request;
use super::footprints::CoverageSweep;
use super::heard::{Sensed, Strongest, each_audible_footprint};
use crate::error::{Error, Result};
use crate::keyed::{Key, Purpose};
use crate::network::NodeIndex;
use crate::sim::{AirLog, Message, MessageKind, PacketKind, Probe, ProbeSink, Scenario, Transmission, simulator};
use crate::units::{Db, Time};

/// Where messages are rare, the search for enough of them ends after this many trials for each.
const TRIALS_PER_MESSAGE: usize = 20;
/// A chosen sender takes over one channel message in this many, which keeps the load as it was.
const REASSIGN_ONE_IN: usize = 3;
/// Frames this long before a message can still hold a receiver when it comes.
const LEAD_IN: Time = Time::from_millis(3000);
/// Where each trial has a mesh of its own, the messages are spread over about this many, a few to each.
const MESHES: usize = 40;
const MIN_MESSAGES_PER_MESH: usize = 6;
/// Traffic further in time than this from the scored messages cannot interfere with them.
const INTERFERENCE_WINDOW: Time = Time::from_seconds(30.0);
const CELLS_PER_TASK: usize = 256;
const BUSY_INSTANTS_PER_TRIAL: usize = 256;
const NOT_SCORED: u32 = u32::MAX;
/// The map of busy time runs one trial for this many of the messages that were asked for.
const MESSAGES_PER_BUSY_TRIAL: usize = 10;

/// The part of a trial that bears on the messages being scored.
struct Recording {
    frames: Vec<Transmission>,
    /// For each frame, the number of the scored message that it carries.
    scored: Vec<u32>,
    /// For each frame, the first and the last of the scored messages that it can interfere with.
    concurrent: Vec<[u32; 2]>,
    messages: usize,
    /// The frames' numbers in order of sender, and where each sender's start among them.
    by_sender: Vec<u32>,
    first_of_sender: Vec<u32>,
    /// For each node, how far its link with the handheld is off in this trial's mesh.
    gains: Vec<f32>,
}

impl Recording {
    fn new(log: &AirLog, wanted: &[usize], gains: Vec<f32>) -> Self {
        let plan_nodes = gains.len();
        let number =
            |message: u32| wanted.binary_search(&(message as usize)).map_or(NOT_SCORED, |number| number as u32);
        let mut windows = vec![(Time::NEVER, Time::ZERO); wanted.len()];
        for (frame, content) in &log.frames {
            if let Some((start, end)) = windows.get_mut(number(content.message) as usize) {
                *start = frame.start.saturating_sub(LEAD_IN).min(*start);
                *end = frame.end.max(*end);
            }
        }
        let mut recording = Self {
            frames: Vec::new(),
            scored: Vec::new(),
            concurrent: Vec::new(),
            messages: wanted.len(),
            by_sender: Vec::new(),
            first_of_sender: Vec::new(),
            gains,
        };
        for (frame, content) in log.frames.iter().filter(|(frame, _)| frame.sender.index() < plan_nodes) {
            let overlaps = |&(start, end): &(Time, Time)| frame.end > start && frame.start < end;
            let Some((first, last)) = windows.iter().position(overlaps).zip(windows.iter().rposition(overlaps)) else {
                continue;
            };
            recording.concurrent.push([first as u32, last as u32]);
            recording.frames.push(Transmission { serial: recording.frames.len() as u32, ..*frame });
            let scored = if content.kind == PacketKind::Channel { number(content.message) } else { NOT_SCORED };
            recording.scored.push(scored);
        }
        recording.frames.shrink_to_fit();
        let sender_of = |&serial: &u32| recording.frames[serial as usize].sender;
        let mut by_sender = Vec::from_iter(0..recording.frames.len() as u32);
        by_sender.sort_by_key(sender_of);
        let first_of = |node| by_sender.partition_point(|serial| sender_of(serial) < node) as u32;
        let first_of_sender = NodeIndex::all(plan_nodes + 1).map(first_of).collect();
        Self { by_sender, first_of_sender, ..recording }
    }

    fn frames_of(&self, sender: NodeIndex) -> &[u32] {
        let [first, end] = [0, 1].map(|next| self.first_of_sender[sender.index() + next] as usize);
        &self.by_sender[first..end]
    }
}

/// Counts each scored message once.
struct Inbox<'a> {
    scored: &'a [u32],
    concurrent: &'a [[u32; 2]],
    is_awaited: Vec<bool>,
    received: u32,
}

impl ProbeSink for Inbox<'_> {
    #[inline]
    fn is_relevant(&self, frame: &Transmission) -> bool {
        let [first, last] = self.concurrent[frame.serial as usize];
        self.is_awaited[first as usize..last as usize + 1].iter().any(|&is_awaited| is_awaited)
    }

    #[inline]
    fn wants(&self, frame: &Transmission) -> bool {
        self.is_awaited.get(self.scored[frame.serial as usize] as usize) == Some(&true)
    }

    fn decoded(&mut self, frame: &Transmission) {
        self.is_awaited[self.scored[frame.serial as usize] as usize] = false;
        self.received += 1;
    }
}

fn is_channel_message(message: &Message) -> bool {
    message.measured && message.kind == MessageKind::Channel
}

/// Gives `sender` its share of a trial's channel messages, or one of its own if there are none.
fn reassign_messages(sender: NodeIndex, scenario: &Scenario, trial: Key, messages: &mut Vec<Message>) {
    if !messages.iter().any(is_channel_message) {
        let key = trial.to(Purpose::Probe);
        let at = scenario.span.start() + Time(key.below(scenario.span.duration.0));
        messages.push(scenario.typical_message(sender, at, key));
    }
    for message in messages.iter_mut().filter(|message| is_channel_message(message)).step_by(REASSIGN_ONE_IN) {
        message.from = sender;
    }
    messages.sort_by_key(|message| (message.at, message.from));
}

/// The numbers of up to `count` messages to score. Where meshes vary, those that cannot bear on them are dropped.
fn choose_scored_messages(
    scenario: &Scenario,
    messages: &mut Vec<Message>,
    sender: Option<NodeIndex>,
    count: usize,
) -> Vec<usize> {
    let is_wanted =
        |message: &Message| is_channel_message(message) && sender.is_none_or(|sender| sender == message.from);
    let mut wanted: Vec<usize> = (0..messages.len()).filter(|&index| is_wanted(&messages[index])).collect();
    // Of more than are needed, those in the middle meet the full load.
    let surplus = wanted.len().saturating_sub(count);
    wanted.drain(..surplus / 2);
    wanted.truncate(count);
    if let (Some(&first), Some(&last)) = (wanted.first(), wanted.last())
        && scenario.meshes_vary()
    {
        let key = messages[first].key;
        let start = messages[first].at;
        let half = Time((messages[last].at - start).0 / 2);
        scenario.keep_concurrent_messages(messages, start + half, half + INTERFERENCE_WINDOW, true);
        let dropped = first - messages.iter().position(|message| message.key == key).unwrap_or(first);
        for index in &mut wanted {
            *index -= dropped;
        }
    }
    wanted
}

fn record(coverage: &CoverageSweep<'_>, scenario: &Scenario, request: &Request) -> Result<Vec<Recording>> {
    let missing = || Error::BadInput("the chosen sender is not in the plan".into());
    let sender =
        request.sender.map(|id| coverage.network.index_of(id).ok_or_else(missing)).transpose()?.map(NodeIndex::new);
    let prepare = |trial: Key, count: usize, messages: &mut Vec<Message>| {
        if let Some(sender) = sender {
            reassign_messages(sender, scenario, trial, messages);
        }
        choose_scored_messages(scenario, messages, sender, count)
    };
    let mut trials = Vec::new();
    let mut remaining = request.messages;
    let mut preview = Vec::new();
    let max_per_trial =
        if scenario.meshes_vary() { MIN_MESSAGES_PER_MESH.max(request.messages / MESHES) } else { remaining };
    for trial in (0..(TRIALS_PER_MESSAGE * request.messages) as u64).map(|trial| Key::for_trial(request.seed, trial)) {
        scenario.messages(trial, &mut preview);
        let count = prepare(trial, remaining.min(max_per_trial), &mut preview).len();
        trials.extend((count > 0).then_some((trial, count)));
        remaining -= count;
        if remaining == 0 {
            break;
        }
    }

    let progress = coverage.progress;
    let doubt = coverage.handhelds.station.doubt;
    progress.begin("Simulating floods", trials.len());
    let start = || simulator(scenario, AirLog::default(), progress);
    let recordings = trials.into_par_iter().map_init(start, |simulator, (trial, count)| {
        progress.check()?;
        let mut wanted = Vec::new();
        simulator.run_adjusted(trial, &mut |messages| wanted = prepare(trial, count, messages))?;
        progress.advance(1);
        Ok(Recording::new(simulator.recorder(), &wanted, scenario.visitor_gains(trial, doubt)))
    });
    recordings.collect()
}

/// The percentage of channel messages that a handheld in each cell decodes, and how many were tried.
pub fn delivery(coverage: &mut CoverageSweep<'_>, scenario: &Scenario, request: &Request) -> Result<(Vec<f32>, usize)> {
    let recordings = record(coverage, scenario, request)?;
    let messages: usize = recordings.iter().map(|recording| recording.messages).sum();
    if messages == 0 {
        return Err(Error::BadInput(
            "nobody sends channel messages in this plan, so there is no delivery to map".into(),
        ));
    }
    let mut heard = Strongest::new(coverage.raster.cell_count());
    let modem = coverage.handhelds.station.modem;
    each_audible_footprint(coverage, coverage.network.depth, |coverage, node, footprint| {
        let [downlink, _] = coverage.budgets(node);
        let coupling = scenario.coupling(&coverage.network.nodes[node].station.modem, &modem);
        heard.add(coverage, node, footprint, &downlink, coupling);
    })?;

    let mut percent = vec![0.0; coverage.raster.cell_count()];
    let progress = coverage.progress;
    let faintest = scenario.faintest_decodable();
    progress.begin("Mapping delivery", percent.len());
    percent.par_chunks_mut(CELLS_PER_TASK).enumerate().try_for_each(|(task, percent)| {
        let mut probe = Probe::new(scenario, &modem);
        let mut power_of = vec![0.0; scenario.plan_nodes];
        for recording in &recordings {
            progress.check()?;
            let mut audible = FixedBitSet::with_capacity(recording.frames.len());
            let mut inbox = Inbox {
                scored: &recording.scored,
                concurrent: &recording.concurrent,
                is_awaited: Vec::new(),
                received: 0,
            };
            for (cell, percent) in (task * CELLS_PER_TASK..).zip(percent.iter_mut()) {
                let senders = heard.at(cell);
                for &(node, power) in senders {
                    power_of[node] = power * recording.gains[node];
                }
                if !senders.iter().any(|&(node, _)| power_of[node] >= faintest) {
                    continue;
                }
                audible.clear();
                for &(node, _) in senders {
                    for &serial in recording.frames_of(node) {
                        audible.insert(serial as usize);
                    }
                }
                inbox.is_awaited.clear();
                inbox.is_awaited.resize(recording.messages, true);
                let frames = audible.ones().map(|serial| &recording.frames[serial]);
                // One key for all cells: they share their fades, so the map is smooth.
                probe.listen(
                    Key::fixed(Purpose::Probe),
                    frames.map(|frame| (frame, power_of[frame.sender])),
                    &mut inbox,
                );
                *percent += std::mem::take(&mut inbox.received) as f32;
            }
        }
        for received in percent.iter_mut() {
            *received *= 100.0 / messages as f32;
        }
        progress.advance(percent.len());
        Ok::<_, Error>(())
    })?;
    Ok((percent, messages))
}

/// For each node, which of `instants` (in rising order) find it on air, numbered from `first`.
fn mark_on_air(log: &AirLog, instants: &[Time], first: usize, on_air: &mut [FixedBitSet]) {
    for (frame, _) in &log.frames {
        let during = instants.partition_point(|&instant| instant < frame.start)
            ..instants.partition_point(|&instant| instant < frame.end);
        if let Some(bits) = on_air.get_mut(frame.sender.index()) {
            for instant in during.clone() {
                bits.insert(first + instant);
            }
        }
    }
}

/// The percentage of time that some frame strong enough to sense is on air in each cell.
pub fn busy_time(coverage: &mut CoverageSweep<'_>, scenario: &Scenario, request: &Request) -> Result<Vec<f32>> {
    let trials = request.messages.div_ceil(MESSAGES_PER_BUSY_TRIAL);
    let span = scenario.span;
    let interval = span.duration.0 / BUSY_INSTANTS_PER_TRIAL as u64;
    let instants: Vec<_> =
        (0..BUSY_INSTANTS_PER_TRIAL as u64).map(|index| span.start() + Time(interval * index)).collect();
    let mut on_air = vec![FixedBitSet::with_capacity(trials * instants.len()); scenario.plan_nodes];
    let mut simulator = simulator(scenario, AirLog::default(), coverage.progress);
    for trial in 0..trials {
        simulator.run(Key::for_trial(request.seed, trial as u64))?;
        mark_on_air(simulator.recorder(), &instants, trial * instants.len(), &mut on_air);
    }
    let mut sensed = Sensed::new(coverage.raster.cell_count());
    each_audible_footprint(coverage, Db(0.0), |coverage, node, footprint| sensed.add(coverage, node, footprint))?;
    let share = |busy: &mut FixedBitSet, cell| {
        busy.clear();
        for node in sensed.at(cell) {
            busy.union_with(&on_air[node]);
        }
        100.0 * busy.count_ones(..) as f32 / (trials * instants.len()) as f32
    };
    Ok((0..coverage.raster.cell_count())
        .into_par_iter()
        .map_init(|| FixedBitSet::with_capacity(trials * instants.len()), share)
        .collect())
}
