//! One trial of a mesh, event by event.
//!
//! A [`Scenario`] holds everything that is the same in every trial, in flat arrays. A [`Simulator`]
//! runs trials of it and tells a [`Recorder`] what happens. There is one engine, generic over the
//! protocol and the recorder. Time is integer nanoseconds, ties break by stable
//! ids, and every random draw is keyed, so a trial depends only on the scenario, seed and number.

mod adjacency;
mod air;
mod channel;
mod clock;
pub mod energy;
mod engine;
mod mechanism;
mod movement;
mod outcome;
mod participants;
mod people;
mod probe;
mod protocols;
mod reachable;
mod recorders;
mod scenario;
pub mod service;
mod steady_state;
mod timing;
mod traffic;
mod transmission;
mod trial_mesh;
mod wire;

pub use engine::{Simulator, simulator};
pub use mechanism::{DisabledMechanisms, Mechanism};
pub use outcome::{Outcome, PacketKind};
pub use participants::ASSUMED_PEOPLE;
pub use probe::{Probe, ProbeSink};
pub use reachable::Reach;
pub use recorders::{
    AirLog, Counter, Dispatch, IpPacket, Latencies, NodeSet, NodeTally, Note, Readers, Reception, Recorder, RouteEntry,
    RoutingLog, Tables, Tally, Totals, Trace, TracedReception, TrialTally,
};
pub use scenario::{Scenario, Span};
pub use traffic::{Message, MessageKind};
pub use transmission::{Content, NO_MESSAGE, Transmission};
pub use trial_mesh::TrialMesh;
