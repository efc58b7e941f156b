//! The timer of a periodic message, which a change can trigger early.

use super::net::{Net, Router};
use crate::units::Time;

/// This timer fires at a regular interval, or sooner when a change triggers it.
#[derive(Default)]
pub struct PeriodicTimer {
    last: Time,
    due: Time,
}

impl PeriodicTimer {
    fn set<R: Router>(&mut self, net: &mut Net<'_, '_, R>, due: Time, timer: R::Timer) {
        self.due = due;
        net.after(due - net.now, timer);
    }

    /// At a random phase, as for a node whose boot time is unknown.
    pub fn start<R: Router>(&mut self, net: &mut Net<'_, '_, R>, interval: Time, timer: R::Timer) {
        let due = net.now + net.up_to(interval);
        self.set(net, due, timer);
    }

    /// For when the timer fires, which may be one that was overtaken. If not, sets it again.
    pub fn is_due<R: Router>(&mut self, net: &mut Net<'_, '_, R>, interval: Time, timer: R::Timer) -> bool {
        let is_due = self.due == net.now;
        if is_due {
            self.last = net.now;
            self.set(net, net.now + interval, timer);
        }
        is_due
    }

    /// As soon as `min_gap` has passed since the last.
    pub fn trigger<R: Router>(&mut self, net: &mut Net<'_, '_, R>, min_gap: Time, timer: R::Timer) {
        let soonest = net.now.max(self.last + min_gap);
        if soonest < self.due {
            self.set(net, soonest, timer);
        }
    }
}
