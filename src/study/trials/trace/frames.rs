//! A trace put in order: each frame with its receptions, its wait, and the copy that it passes on.

use std::collections::HashMap;
use std::ops::Range;

use crate::choice::Choice;
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::sim::{Content, Dispatch, Message, Note, Trace, TracedReception, Transmission};
use crate::units::Time;

/// One transmission in a trace, with its receptions and the copy that it passes on.
pub struct Frame {
    pub air: Transmission,
    pub content: Content,
    pub dispatch: Option<Dispatch>,
    /// When it was queued, and when it was due.
    pub wait: Option<[Time; 2]>,
    /// The frame that its sender took the packet from.
    pub parent: Option<u32>,
    /// A range of [`EventLog::receptions`].
    pub receptions: Range<usize>,
}

/// All the frames, receptions and deliveries of one trial, in order.
pub struct EventLog {
    pub messages: Vec<Message>,
    /// In order of their start.
    pub frames: Vec<Frame>,
    /// In order of their frames.
    pub receptions: Vec<TracedReception>,
    /// Message, node and time.
    pub deliveries: Vec<(u32, NodeIndex, Time)>,
    pub confirmations: Vec<(u32, Time)>,
    /// Whether it had more events than a trace keeps.
    pub is_cut_short: bool,
    /// The numbers of each message's frames.
    by_message: Vec<Vec<u32>>,
    longest_frame: Time,
}

impl Frame {
    /// What its copies share.
    pub fn packet(&self) -> u64 {
        let by_content = || Key::default().with(self.content.message.into()).with(self.content.kind.index() as u64);
        self.dispatch.as_ref().map_or_else(by_content, |dispatch| dispatch.packet).bits()
    }
}

impl EventLog {
    pub fn new(trace: Trace, notes: &[(NodeIndex, Time, Note)]) -> Self {
        let is_cut_short = trace.is_full();
        let Trace { air, mut receptions, deliveries, confirmations, .. } = trace;
        receptions.sort_by_key(|traced| traced.reception.frame);
        let mut waits = HashMap::new();
        let mut dispatches = HashMap::new();
        for (node, at, note) in notes {
            match note {
                Note::Queued { packet, due, .. } => {
                    waits.insert((*node, packet.bits()), [*at, *due]);
                }
                Note::Dispatched(dispatch) => {
                    let wait = waits.remove(&(*node, dispatch.packet.bits()));
                    dispatches.insert((*node, *at), (dispatch, wait));
                }
                Note::Deferred { .. } => {}
            }
        }
        let mut frames = Vec::new();
        let mut first_copies = HashMap::new();
        let mut by_message = vec![Vec::new(); air.messages.len()];
        let mut start = 0;
        let mut sent = HashMap::new();
        for (on_air, content) in air.frames {
            let end =
                start + receptions[start..].iter().take_while(|traced| traced.reception.frame == on_air.serial).count();
            let (dispatch, wait) = dispatches.remove(&(on_air.sender, on_air.start)).unzip();
            let mut frame = Frame {
                air: on_air,
                content,
                dispatch: dispatch.cloned(),
                wait: wait.flatten(),
                parent: None,
                receptions: start..end,
            };
            // A copy that came over a bridge was never received. A flood's path names the near end; else the last sender does.
            let near_end = frame
                .dispatch
                .as_ref()
                .filter(|_| !content.is_routed)
                .and_then(|dispatch| dispatch.path.iter().nth_back(1).copied());
            let heard =
                first_copies.get(&(on_air.sender, frame.packet())).or_else(|| sent.get(&(near_end, frame.packet())));
            frame.parent = heard.copied().filter(|_| content.is_relay);
            sent.extend([Some(on_air.sender), None].map(|sender| ((sender, frame.packet()), on_air.serial)));
            let readers = receptions[start..end].iter().filter(|traced| traced.outcome.is_first_copy());
            first_copies.extend(readers.map(|traced| ((traced.reception.listener, frame.packet()), on_air.serial)));
            if let Some(serials) = by_message.get_mut(content.message as usize) {
                serials.push(on_air.serial);
            }
            frames.push(frame);
            start = end;
        }
        let longest_frame = frames.iter().map(|frame| frame.air.end - frame.air.start).max().unwrap_or_default();
        Self {
            messages: air.messages,
            frames,
            receptions,
            deliveries,
            confirmations,
            is_cut_short,
            by_message,
            longest_frame,
        }
    }

    pub(crate) fn frame_of(&self, traced: &TracedReception) -> &Frame {
        &self.frames[traced.reception.frame as usize]
    }

    pub(crate) fn receptions_of(&self, frame: &Frame) -> &[TracedReception] {
        &self.receptions[frame.receptions.clone()]
    }

    pub fn frames_of(&self, message: u32) -> impl DoubleEndedIterator<Item = &Frame> + Clone {
        self.by_message.get(message as usize).into_iter().flatten().map(|&serial| &self.frames[serial as usize])
    }

    /// Those on air at some time from `from` to `until`.
    pub(crate) fn frames_during(&self, from: Time, until: Time) -> impl Iterator<Item = &Frame> {
        let first = self.frames.partition_point(|frame| frame.air.start + self.longest_frame < from);
        self.frames[first..]
            .iter()
            .take_while(move |frame| frame.air.start <= until)
            .filter(move |frame| frame.air.end > from)
    }

    /// The nodes that this copy came by, from the first sender to its own.
    pub fn way_of(&self, frame: &Frame) -> Vec<NodeIndex> {
        let chain = std::iter::successors(Some(frame), |frame| Some(&self.frames[frame.parent? as usize]));
        let mut mean_signal: Vec<NodeIndex> = chain.map(|frame| frame.air.sender).collect();
        mean_signal.reverse();
        mean_signal
    }

    /// The next start or end of a frame after `time`, or with `is_forward` false the last before it.
    pub fn step(&self, time: Time, message: Option<u32>, is_forward: bool) -> Option<Time> {
        let frames = self.frames.iter().filter(|frame| message.is_none_or(|message| frame.content.message == message));
        let edges = frames.flat_map(|frame| [frame.air.start, frame.air.end]);
        if is_forward { edges.filter(|edge| *edge > time).min() } else { edges.filter(|edge| *edge < time).max() }
    }
}
