//! The physical model's receivers for a dense mesh, at a cost that does not grow with the frames on air.
//!
//! With a capture margin above 0 dB, only one frame at a time can exceed all the others together. So a receiver needs
//! no log. It keeps the sum of what is on air, and the one frame that it follows. What is decoded, and why anything
//! else is lost, is as in [`super::physical`]. Eight neighbours are worked on at once, and since nine receptions in ten
//! are lost, those are as a rule only counted.
//!
//! Limit: a loss is blamed on the frame that holds the receiver, or else on the loudest other one that the receiver
//! remembers. It remembers two, so among many frames it sometimes blames one that is not the loudest.

mod group;
mod seating;

use std::collections::VecDeque;

use fearless_simd::{f32x8, mask32x8};
pub use seating::seating;

use self::group::{Arrival, Group, LANES, LONG_AGO, LOSSES, MAX_NODES, Moments, Tick};
use super::physical::{BRIEFLY_BUSY, HEADER_SYMBOLS, LOCK_QUARTER_SYMBOLS, SENSING_SYMBOLS};
use super::receiver::{Micros, micros};
use super::{Channel, Culprits, ReceptionModel, Sensing, TimedFrame, Verdict};
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::sim::adjacency::{Adjacency, Tier};
use crate::sim::{Mechanism, Outcome, Transmission};
use crate::simd::{SimdBase, SimdInt, SimdMask, dispatch};
use crate::units::Time;

/// The epoch moves up after about nine minutes, which leaves 25 for the longest frame.
const EPOCH_LENGTH: Micros = 1 << 29;
/// Later than the end of any frame, with room to add a sensing time.
const FAR_AHEAD: Micros = Tick::MAX as Micros - (1 << 26);

/// A crowd is all the receivers of one trial, and the frames on air between them.
pub struct Crowd<'a> {
    channel: &'a Channel,
    /// The node in each seat. A seat is a lane of a group.
    seated: &'a [NodeIndex],
    listeners: Vec<Listener>,
    groups: Vec<Group>,
    epoch: Micros,
    senders: Vec<Sender>,
    /// The lock windows that have yet to open, the next first, each with its frame's sender.
    windows: VecDeque<(Micros, NodeIndex)>,
    /// Lists that ended frames left. Those that were used last are still in the processor's cache.
    spare: Vec<Vec<Arrival>>,
    /// For each seat, while a frame begins: its faded power, which is otherwise zero, and its draw of the error curve.
    faded: Vec<f32>,
    error_curves: Vec<f32>,
    /// The arrivals of an ending frame that have something to report.
    notable: Vec<Notable>,
}

/// This buffer holds what became of one frame.
#[derive(Default)]
pub struct Receptions {
    listed: Vec<(NodeIndex, Verdict)>,
    culprits: Culprits,
}

/// What is done with the losses of a frame.
#[derive(Clone, Copy, PartialEq)]
pub enum Losses {
    Ignored,
    /// For [`Crowd::take_losses`].
    Counted,
    Listed,
}

#[derive(Clone, Copy, Default)]
struct Listener {
    key: Key,
    seat: usize,
    deaf_until: Micros,
}

/// A node's frame on air, or its last one.
#[derive(Clone, Default)]
struct Sender {
    frame: TimedFrame,
    symbol: Micros,
    /// One for each of `reached`.
    arrivals: Vec<Arrival>,
    reached: Vec<Reached>,
    /// The number of the trial's adjacency that `reached` is for.
    adjacency: Option<u32>,
}

/// A group that a sender reaches, however faintly.
#[derive(Clone, Copy)]
struct Reached {
    group: u32,
    /// A bit for each lane where it is above the decoding floor on average.
    audible: u8,
}

/// The fate of one arrival, with a bit for each lane.
#[derive(Clone, Copy, Default)]
struct Notable {
    arrival: u32,
    listed: u8,
    has_culprit: u8,
    losses: [u8; LOSSES.len()],
}

impl Sender {
    fn window(&self) -> Micros {
        (self.frame.preamble_end - self.symbol * LOCK_QUARTER_SYMBOLS / 4).max(self.frame.start)
    }

    #[inline(always)]
    fn moments(&self, epoch: Micros) -> Moments {
        Moments {
            sender: self.frame.sender,
            start: tick(self.frame.start, epoch),
            window: tick(self.window(), epoch),
            preamble_end: tick(self.frame.preamble_end, epoch),
            header_end: tick(self.frame.preamble_end + self.symbol * HEADER_SYMBOLS, epoch),
            end: tick(self.frame.end, epoch),
            sensing_time: (self.symbol * SENSING_SYMBOLS) as Tick,
        }
    }
}

#[inline(always)]
fn tick(time: Micros, epoch: Micros) -> Tick {
    (time - epoch).clamp(LONG_AGO.into(), FAR_AHEAD) as Tick
}

impl<'a> Crowd<'a> {
    /// Whether a crowd of so many nodes decodes what this channel's own receivers would.
    pub fn suits(channel: &Channel, nodes: usize) -> bool {
        let needed = [Mechanism::ReceiverLock, Mechanism::OverlapTiming, Mechanism::SensingDelay];
        channel.reception_model == ReceptionModel::Physical
            && channel.capture > 1.0
            && nodes <= MAX_NODES
            && needed.into_iter().all(|mechanism| channel.mechanisms.is_enabled(mechanism))
    }

    /// `describe` gives a node's key, and what it checks before it sends.
    pub fn new(channel: &'a Channel, seated: &'a [NodeIndex], describe: impl Fn(NodeIndex) -> (Key, Sensing)) -> Self {
        let mut listeners = vec![Listener::default(); seated.len()];
        let mut scans = vec![[false; LANES]; seated.len().div_ceil(LANES)];
        for (seat, &node) in seated.iter().enumerate() {
            let (key, sensing) = describe(node);
            listeners[node] = Listener { key, seat, deaf_until: 0 };
            scans[seat / LANES][seat % LANES] = sensing.activity_scan;
        }
        Self {
            channel,
            seated,
            listeners,
            epoch: 0,
            senders: vec![Sender::default(); seated.len()],
            windows: VecDeque::new(),
            spare: Vec::new(),
            faded: vec![0.0; scans.len() * LANES],
            error_curves: vec![0.0; scans.len() * LANES],
            notable: vec![Notable::default(); scans.len()],
            groups: scans.into_iter().map(Group::new).collect(),
        }
    }

    pub fn reset(&mut self) {
        self.groups.iter_mut().for_each(Group::reset);
        for (listener, sender) in self.listeners.iter_mut().zip(&mut self.senders) {
            listener.deaf_until = 0;
            sender.adjacency = None;
        }
        self.epoch = 0;
        self.windows.clear();
    }

    #[cold]
    fn move_epoch(&mut self, now: Micros) {
        for group in &mut self.groups {
            group.move_epoch(now - self.epoch);
        }
        self.epoch = now;
        for &Listener { seat, deaf_until, .. } in &self.listeners {
            self.groups[seat / LANES].set_deaf_until(seat % LANES, tick(deaf_until, now));
        }
    }

    /// Finds the groups that `sender` reaches.
    #[inline(never)]
    fn find_reached(&mut self, sender: NodeIndex, adjacency: &Adjacency) {
        const IS_REACHED: u16 = 1 << LANES;
        let audible = adjacency.down_to(sender, Tier::Audible).len();
        let mut marks = vec![0_u16; self.groups.len()];
        for (index, edge) in adjacency.down_to(sender, Tier::Faint).iter().enumerate() {
            let seat = self.listeners[edge.listener].seat;
            marks[seat / LANES] |= IS_REACHED | u16::from(index < audible) << (seat % LANES);
        }
        let marked = (0..).zip(marks).filter(|&(_, mark)| mark != 0);
        let reached = &mut self.senders[sender].reached;
        reached.clear();
        reached.extend(marked.map(|(group, mark)| Reached { group, audible: mark as u8 }));
    }

    /// Draws the frame's fade at each listener.
    #[inline(never)]
    fn fade(&mut self, frame: &TimedFrame, adjacency: &Adjacency) {
        let fades = &*self.channel.fades;
        let key = frame.key;
        let listeners = &self.listeners[..];
        let faded = &mut self.faded[..];
        let error_curves = &mut self.error_curves[..faded.len()];
        let decodable = adjacency.down_to(frame.sender, Tier::BelowFloor);
        for edge in decodable {
            let listener = &listeners[edge.listener];
            let draw = key.and(listener.key).bits();
            faded[listener.seat] = edge.power * fades.fade(draw);
            error_curves[listener.seat] = fades.error_curve(draw);
        }
        // These have a negative mean, which no draw of the error curve can lift.
        for edge in &adjacency.down_to(frame.sender, Tier::Faint)[decodable.len()..] {
            let listener = &listeners[edge.listener];
            faded[listener.seat] = edge.power * fades.fade(key.and(listener.key).bits());
        }
    }

    /// `symbol` is the sender's, and so that of everyone who can decode it. `number` tells the trial's adjacencies apart.
    #[inline(never)]
    pub fn begin(&mut self, frame: &Transmission, symbol: Time, adjacency: &Adjacency, number: u32) {
        let frame = TimedFrame::of(frame);
        self.open_windows(frame.start);
        if frame.start - self.epoch > EPOCH_LENGTH {
            self.move_epoch(frame.start);
        }
        if self.senders[frame.sender].adjacency.replace(number) != Some(number) {
            self.find_reached(frame.sender, adjacency);
        }
        self.fade(&frame, adjacency);

        let sender = &mut self.senders[frame.sender];
        sender.frame = frame;
        sender.symbol = micros(symbol);
        sender.arrivals = self.spare.pop().unwrap_or_default();
        if sender.arrivals.len() < sender.reached.len() {
            sender.arrivals.resize(sender.reached.len(), Arrival::default());
        }
        let moments = sender.moments(self.epoch);
        let groups = &mut self.groups[..];
        let faded = &mut self.faded.as_chunks_mut::<LANES>().0[..groups.len()];
        let error_curves = &self.error_curves.as_chunks::<LANES>().0[..groups.len()];
        let arrivals = sender.reached.iter().zip(&mut sender.arrivals);
        dispatch!(self.channel.level, simd => {
            let moments = { moments };
            for (reached, arrival) in arrivals {
                let group = reached.group as usize;
                let faded = f32x8::load_array(simd, std::mem::take(&mut faded[group]));
                *arrival = groups[group].begin(&moments, faded, f32x8::load_array_ref(simd, &error_curves[group]));
            }
        });

        let window = sender.window();
        if self.windows.back().is_none_or(|&(last, _)| last <= window) {
            self.windows.push_back((window, frame.sender));
        } else {
            let place = self.windows.partition_point(|&(other, _)| other <= window);
            self.windows.insert(place, (window, frame.sender));
        }
    }

    /// Nothing on air has changed since the windows before `now` were due, so they can be opened late.
    #[inline(always)]
    fn open_windows(&mut self, now: Micros) {
        while let Some(&(window, sender)) = self.windows.front()
            && window < now
        {
            self.windows.pop_front();
            self.open_window(sender);
        }
    }

    #[inline(never)]
    fn open_window(&mut self, sender: NodeIndex) {
        let sender = &mut self.senders[sender];
        let moments = sender.moments(self.epoch);
        let tolerance = 1.0 + 1.0 / self.channel.capture;
        let groups = &mut self.groups[..];
        let arrivals = sender.reached.iter().zip(&mut sender.arrivals);
        dispatch!(self.channel.level, simd => {
            let moments = { moments };
            for (reached, arrival) in arrivals {
                groups[reached.group as usize].open_window(simd, &moments, tolerance, arrival);
            }
        });
    }

    /// Takes the frame off the air. Gives its listeners that decoded it, with those that lost it if they are to be
    /// listed, and the culprits of all its losses in the same order.
    #[inline(never)]
    pub fn end<'r>(
        &mut self,
        sender: NodeIndex,
        losses: Losses,
        out: &'r mut Receptions,
    ) -> (&'r [(NodeIndex, Verdict)], &'r [NodeIndex]) {
        self.open_windows(self.senders[sender].frame.end);
        let sender = &mut self.senders[sender];
        let moments = sender.moments(self.epoch);
        let groups = &mut self.groups[..];
        let notable = &mut self.notable[..];
        let culprits = &mut out.culprits;
        culprits.count = 0;
        let arrivals = sender.reached.iter().zip(&sender.arrivals).zip(0..);
        let notable_count = dispatch!(self.channel.level, simd => {
            let moments = { moments };
            let mut count = 0;
            for ((reached, arrival), index) in arrivals {
                let group = &mut groups[reached.group as usize];
                let verdicts = group.end(simd, &moments, arrival, mask32x8::from_bitmask(simd, reached.audible.into()));
                let mut fate = Notable { arrival: index, listed: verdicts.decoded.to_bitmask() as u8, ..Notable::default() };
                if losses != Losses::Ignored {
                    culprits.add_all(verdicts.culprits.cast_unsigned(), verdicts.has_culprit);
                }
                if losses == Losses::Counted {
                    group.count_losses(simd, &verdicts);
                } else if losses == Losses::Listed {
                    fate.has_culprit = verdicts.has_culprit.to_bitmask() as u8;
                    for (bits, is_lost) in fate.losses.iter_mut().zip(&verdicts.losses) {
                        *bits = is_lost.to_bitmask() as u8;
                        fate.listed |= *bits;
                    }
                }
                notable[count] = fate;
                count += usize::from(fate.listed != 0);
            }
            count
        });

        out.listed.clear();
        for fate in &self.notable[..notable_count] {
            let first_seat = sender.reached[fate.arrival as usize].group as usize * LANES;
            let powers = &sender.arrivals[fate.arrival as usize].power;
            let mut lanes = fate.listed;
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize % LANES;
                lanes &= lanes - 1;
                out.listed.push((self.seated[first_seat + lane], fate.verdict(lane, powers[lane].abs())));
            }
        }
        self.spare.push(std::mem::take(&mut sender.arrivals));
        (&out.listed, &out.culprits.senders[..out.culprits.count])
    }

    /// Calls `visit` with how many frames each node lost in each way, of those that were counted since the last call.
    pub fn take_losses(&mut self, mut visit: impl FnMut(NodeIndex, Outcome, u64)) {
        for (group, nodes) in self.groups.iter_mut().zip(self.seated.chunks(LANES)) {
            for (outcome, counts) in LOSSES.into_iter().zip(std::mem::take(&mut group.losses)) {
                for (&node, count) in nodes.iter().zip(counts) {
                    visit(node, outcome, count as u64);
                }
            }
        }
    }

    /// The node's radio cannot listen from `now` to `until`.
    pub fn deafen(&mut self, node: NodeIndex, now: Time, until: Time) {
        self.open_windows(micros(now));
        let listener = &mut self.listeners[node];
        listener.deaf_until = micros(until);
        let group = &mut self.groups[listener.seat / LANES];
        group.release(listener.seat % LANES);
        group.set_deaf_until(listener.seat % LANES, tick(listener.deaf_until, self.epoch));
    }

    /// As [`Channel::busy_until`].
    #[inline(always)]
    pub fn busy_until(&mut self, node: NodeIndex, now: Time, sensing: Sensing) -> Time {
        let now = micros(now);
        self.open_windows(now);
        let seat = self.listeners[node].seat;
        let group = &self.groups[seat / LANES];
        let sensed_until = self.epoch + Micros::from(group.busy_until(seat % LANES, tick(now, self.epoch)));
        let loud_until = if group.total(seat % LANES) > sensing.energy.into() { now + BRIEFLY_BUSY } else { 0 };
        Time::from_micros(sensed_until.max(loud_until) as u64)
    }
}

impl Notable {
    #[inline(always)]
    fn verdict(&self, lane: usize, power: f32) -> Verdict {
        // A table, since a branch here would be mispredicted. At most one of the losses has the lane's bit.
        const BY_PLACE: [Option<Outcome>; 5] =
            [Some(LOSSES[0]), Some(LOSSES[1]), Some(LOSSES[2]), Some(LOSSES[3]), None];
        let place = (u32::from_le_bytes(self.losses) >> lane & 0x0101_0101).trailing_zeros() / u8::BITS;
        Verdict { power, loss: BY_PLACE[place as usize], culprits: (self.has_culprit >> lane & 1).into() }
    }
}
