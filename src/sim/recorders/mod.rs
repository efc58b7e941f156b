//! Listeners to a trial. The engine only reports; what is counted or kept is decided here.

mod latencies;
mod routing;
mod tally;
mod trace;
mod usage;

pub use latencies::Latencies;
pub use routing::{Counter, IpPacket, NodeSet, RouteEntry, RoutingLog, Tables};
pub use tally::{NodeTally, Readers, Tally, Totals, TrialTally};
pub use trace::{AirLog, Trace, TracedReception};
pub use usage::Usage;

use super::{Content, Message, Outcome, Transmission};
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::units::Time;

/// A reception is the arrival of one frame at one listener.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reception {
    /// The frame's serial number.
    pub frame: u32,
    pub listener: NodeIndex,
    /// After fading, relative to the listener's decoding floor.
    pub power: f32,
    /// How many senders are to blame for its loss.
    pub culprits: u16,
    pub measured: bool,
}

/// A note reports something that happens inside a node. Only a trace keeps notes.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// With how many packets wait now.
    Queued { packet: Key, due: Time, depth: usize },
    /// What was due may not be sent before then.
    Deferred { until: Time, is_for_duty: bool },
    /// The node's next frame is this one.
    Dispatched(Dispatch),
}

/// This describes a frame that a node is about to send, and the state of its queue.
#[derive(Clone, Debug, PartialEq)]
pub struct Dispatch {
    /// What all copies share.
    pub packet: Key,
    pub addressee: Option<NodeIndex>,
    /// The relays that a flood has passed, or that a routed packet has still to pass.
    pub path: Vec<NodeIndex>,
    pub hash_size: u8,
    pub region: u8,
    pub payload_bytes: u8,
    pub depth: usize,
    /// The share of its duty budget that the node has left, if it keeps one.
    pub budget: Option<f32>,
}

/// A recorder is told what happens in a trial, and cannot affect it. It is told of every frame, but of other events
/// only for measured traffic.
pub trait Recorder {
    /// Whether each single loss must be blamed on the loudest frame, which is slow in a dense mesh.
    const NEEDS_EXACT_CULPRITS: bool = false;

    fn begin(&mut self, messages: &[Message]);
    fn transmitted(&mut self, frame: &Transmission, content: Content);
    /// The senders that interfered with the receptions of one frame, which are reported next and in this order.
    fn blamed(&mut self, _culprits: &[NodeIndex]) {}
    fn received(&mut self, _reception: Reception, _outcome: Outcome) {}
    /// The same, for a reception that is known not to be the listener's first copy.
    #[inline(always)]
    fn missed(&mut self, reception: Reception, outcome: Outcome) {
        self.received(reception, outcome);
    }
    /// Whether this frame's lost receptions must be reported one by one. If not, they may go to [`Self::lost`] instead.
    #[inline(always)]
    fn needs_each_loss(&self, _frame: &Transmission) -> bool {
        false
    }
    /// As the trial ends: how many more receptions `listener` lost in this way.
    fn lost(&mut self, _listener: NodeIndex, _outcome: Outcome, _count: u64) {}
    /// A node read a user's message. It may do so again, if it has forgotten the first time.
    fn delivered(&mut self, _message: u32, _node: NodeIndex, _at: Time) {}
    /// A message's sender got the ACK for it.
    fn confirmed(&mut self, _message: u32, _at: Time) {}
    /// `note` is called only by a recorder that wants it.
    #[inline(always)]
    fn note(&mut self, _node: NodeIndex, _at: Time, _note: &impl Fn() -> Note) {}

    fn finish(&mut self) {}

    /// Where the protocols other than MeshCore are to report, if anywhere.
    fn routing_log(&mut self) -> Option<&mut RoutingLog> {
        None
    }
}

macro_rules! to_both {
    ($($method:ident($($argument:ident: $type:ty),*);)+) => {$(
        #[inline(always)]
        fn $method(&mut self, $($argument: $type),*) {
            self.0.$method($($argument),*);
            self.1.$method($($argument),*);
        }
    )+};
}

impl<A: Recorder, B: Recorder> Recorder for (A, B) {
    const NEEDS_EXACT_CULPRITS: bool = A::NEEDS_EXACT_CULPRITS || B::NEEDS_EXACT_CULPRITS;

    to_both! {
        begin(messages: &[Message]);
        transmitted(frame: &Transmission, content: Content);
        blamed(culprits: &[NodeIndex]);
        received(reception: Reception, outcome: Outcome);
        lost(listener: NodeIndex, outcome: Outcome, count: u64);
        delivered(message: u32, node: NodeIndex, at: Time);
        confirmed(message: u32, at: Time);
        note(node: NodeIndex, at: Time, note: &impl Fn() -> Note);
        finish();
    }

    #[inline(always)]
    fn needs_each_loss(&self, frame: &Transmission) -> bool {
        self.0.needs_each_loss(frame) || self.1.needs_each_loss(frame)
    }

    fn routing_log(&mut self) -> Option<&mut RoutingLog> {
        self.0.routing_log().or(self.1.routing_log())
    }
}
