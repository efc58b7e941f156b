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
pub(crate) mod energy;
mod engine;
mod losses;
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

pub(crate) use engine::Simulator;
pub use engine::simulator;
pub use losses::LossCause;
pub(crate) use losses::{Blame, LossLog};
pub use mechanism::{DisabledMechanisms, Mechanism};
pub use outcome::{Outcome, PacketKind};
pub(crate) use participants::ASSUMED_PEOPLE;
pub(crate) use probe::{Probe, ProbeSink};
pub(crate) use reachable::Reach;
pub(crate) use recorders::{
    AirLog, Dispatch, IpPacket, Latencies, NodeTally, Note, Readers, Reception, Recorder, RouteEntry, Totals,
    TrialTally, Usage,
};
pub use recorders::{Counter, NodeSet, RoutingLog, Tables, Tally, Trace, TracedReception};
pub use scenario::Scenario;
pub(crate) use scenario::Span;
pub(crate) use traffic::Message;
pub use traffic::MessageKind;
pub(crate) use transmission::NO_MESSAGE;
pub use transmission::{Content, Transmission};
pub(crate) use trial_mesh::TrialMesh;
