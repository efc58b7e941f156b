//! Transfers from clients through a balancer to a pool of servers, packet by packet.
//!
//! A [`Service`] holds what is the same in every trial, and a [`Trial`] plays one. It keeps the radio
//! engine's clock and keyed randomness, and runs that engine in step with itself when clients stand on
//! the mesh. [`fluid_wait`] is the same service without packets. `docs/how-it-works/services.md` has the model, what
//! it leaves out, and its checks against closed forms and ns-3.
//!
//! ```text
//! clients ── wires ──> client queue ─┐                         ┌─> output queues ── wires ──> servers
//!                                    ├─> ingress ─> selection ─┤   (one forwarding budget)
//! servers ── wires ──> server queue ─┘                         └─> output queues ── wires ──> clients
//! ```

mod client;
mod event_queue;
mod fluid;
mod mesh;
mod outputs;
mod pool;
mod server;
mod setup;
mod tally;
mod trial;
mod window;

pub use fluid::fluid_wait;
pub use setup::{Omitted, Service};
pub(crate) use tally::{Durations, Flow, GroupTally, Sample, ServerTally, ServiceTally, TransferRow};
pub use tally::{Failure, Hop, Status};
pub(crate) use trial::EVENT_LIMIT;
pub use trial::Trial;

pub(crate) use super::wire::LineCounts;
