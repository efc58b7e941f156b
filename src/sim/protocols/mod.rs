//! What nodes do with the air, and the two traits that join that to the engine.

pub mod hosted;
mod manet;
pub mod meshcore;
mod meshtastic;
pub mod setup;

use std::sync::Arc;

use super::adjacency::Edge;
use super::channel::Sensing;
use super::{Content, Message, Outcome, Reception, Recorder, TrialMesh};
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::units::Time;

/// The medium is what the engine offers a protocol: time, timers and the radio channel.
pub trait Medium {
    type Recorder: Recorder;

    fn now(&self) -> Time;
    fn message(&self, index: u32) -> &Message;
    fn recorder(&mut self) -> &mut Self::Recorder;
    /// Timers that are due together fire in order of node, then of token.
    fn set_timer(&mut self, node: NodeIndex, at: Time, token: u32);
    /// False while the node has no power.
    fn is_on(&self, node: NodeIndex) -> bool;

    /// False while the node is sending, and once the trial has stopped.
    fn can_send(&self, node: NodeIndex) -> bool;
    /// A time until which the node is sure to find the channel busy; not after now if it is free.
    fn busy_until(&mut self, node: NodeIndex, sensing: Sensing) -> Time;
    /// Starts a frame of the packet with this key, and returns when it ends.
    fn transmit(&mut self, sender: NodeIndex, packet: Key, measured: bool, content: Content) -> Time;
    /// The same, for a frame whose airtime does not follow from its length alone.
    fn transmit_for(&mut self, sender: NodeIndex, packet: Key, measured: bool, content: Content, airtime: Time)
    -> Time;
    /// Those who can decode the node now, on average.
    fn audible_at(&self, sender: NodeIndex) -> &[Edge];
    fn mesh(&self) -> &Arc<TrialMesh>;
    /// When its last outage ends.
    fn back_at(&self, node: NodeIndex) -> Time;

    #[inline(always)]
    fn record(&mut self, reception: Reception, outcome: Outcome) {
        if reception.measured {
            self.recorder().received(reception, outcome);
        }
    }
}

/// A protocol holds the state and behaviour of every node in a trial.
pub trait Protocol {
    type Frame;

    fn reset(&mut self);
    /// Time zero of the trial with this key.
    fn start(&mut self, _medium: &mut impl Medium, _trial: Key) {}
    /// A message of the trial's traffic is due at its sender.
    fn on_message(&mut self, medium: &mut impl Medium, index: u32);
    /// The frame that `sender` has on air, or has just finished.
    fn frame_of(&self, sender: NodeIndex) -> Self::Frame;
    /// A quick test of whether decoding `frame` would do nothing but count as already seen. "No" is always safe.
    fn is_plain_duplicate(&self, frame: &Self::Frame, listener: NodeIndex) -> bool;
    /// A frame was decoded. The protocol must [`Medium::record`] the reception once, now or later.
    fn on_frame(&mut self, medium: &mut impl Medium, frame: &Self::Frame, reception: Reception);
    /// The node's radio is free again.
    fn on_sent(&mut self, medium: &mut impl Medium, node: NodeIndex);
    fn on_timer(&mut self, medium: &mut impl Medium, node: NodeIndex, token: u32);
    fn on_power_loss(&mut self, medium: &mut impl Medium, node: NodeIndex);
}
