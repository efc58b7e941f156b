//! Recorders that keep a trial's events rather than count them.

use super::{Note, Reception, Recorder, RoutingLog};
use crate::network::NodeIndex;
use crate::sim::{Content, Message, Outcome, Transmission};
use crate::units::Time;

/// This recorder keeps the messages and the frames of the last trial.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AirLog {
    pub messages: Vec<Message>,
    /// In order of serial number, which is the order of their starts.
    pub frames: Vec<(Transmission, Content)>,
}

/// This recorder keeps every event of the last trial, up to [`Trace::MAX_RECEPTIONS`] receptions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub air: AirLog,
    pub receptions: Vec<TracedReception>,
    /// Message, node and time.
    pub deliveries: Vec<(u32, NodeIndex, Time)>,
    pub confirmations: Vec<(u32, Time)>,
    /// Node, time and note.
    pub notes: Vec<(NodeIndex, Time, Note)>,
    pub routing: RoutingLog,
    culprits: Vec<NodeIndex>,
}

/// This is a reception with its outcome and the senders that interfered with it.
#[derive(Clone, Debug, PartialEq)]
pub struct TracedReception {
    pub reception: Reception,
    pub outcome: Outcome,
    pub culprits: Vec<NodeIndex>,
}

impl Recorder for AirLog {
    fn begin(&mut self, messages: &[Message]) {
        messages.clone_into(&mut self.messages);
        self.frames.clear();
    }

    fn transmitted(&mut self, frame: &Transmission, content: Content) {
        self.frames.push((*frame, content));
    }
}

impl Trace {
    pub(crate) const MAX_RECEPTIONS: usize = 4_000_000;

    pub fn with_routing(routing: RoutingLog) -> Self {
        Self { routing, ..Self::default() }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.receptions.len() >= Self::MAX_RECEPTIONS
    }
}

impl Recorder for Trace {
    const NEEDS_EXACT_CULPRITS: bool = true;

    fn begin(&mut self, messages: &[Message]) {
        *self = Self { routing: std::mem::take(&mut self.routing), ..Self::default() };
        self.routing.begin(messages);
        self.air.begin(messages);
    }

    fn transmitted(&mut self, frame: &Transmission, content: Content) {
        if !self.is_full() {
            self.air.transmitted(frame, content);
        }
    }

    fn note(&mut self, node: NodeIndex, at: Time, note: &impl Fn() -> Note) {
        if !self.is_full() {
            self.notes.push((node, at, note()));
        }
    }

    fn routing_log(&mut self) -> Option<&mut RoutingLog> {
        (!self.is_full()).then_some(&mut self.routing)
    }

    fn blamed(&mut self, culprits: &[NodeIndex]) {
        culprits.clone_into(&mut self.culprits);
    }

    fn received(&mut self, reception: Reception, outcome: Outcome) {
        if self.is_full() {
            return;
        }
        self.receptions.push(TracedReception {
            reception,
            outcome,
            culprits: self.culprits.drain(..usize::from(reception.culprits)).collect(),
        });
    }

    fn delivered(&mut self, message: u32, node: NodeIndex, at: Time) {
        self.deliveries.push((message, node, at));
    }

    fn confirmed(&mut self, message: u32, at: Time) {
        self.confirmations.push((message, at));
    }
}
