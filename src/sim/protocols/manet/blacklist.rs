//! Neighbours that are heard but seem not to hear, whose route requests are ignored for a while.

use crate::network::NodeIndex;
use crate::units::Time;

/// The blacklist holds each neighbour that a route reply failed to reach, and when that entry expires.
#[derive(Default)]
pub struct Blacklist(Vec<(NodeIndex, Time)>);

impl Blacklist {
    pub fn add(&mut self, neighbour: NodeIndex, now: Time, hold: Time) {
        self.0.retain(|&(_, until)| until > now);
        self.0.push((neighbour, now + hold));
    }

    pub fn remove(&mut self, neighbour: NodeIndex) {
        self.0.retain(|&(listed, _)| listed != neighbour);
    }

    pub fn contains(&self, neighbour: NodeIndex, now: Time) -> bool {
        self.0.iter().any(|&(listed, until)| listed == neighbour && until > now)
    }
}
