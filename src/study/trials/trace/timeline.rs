//! What each node was doing, arranged so that any span of time can be drawn at any zoom.

use super::EventLog;
use crate::choice::{Choice, choice};
use crate::network::NodeIndex;
use crate::sim::Note;
use crate::units::Time;

choice! {
    /// What a node is doing. The variants are in the order in which they are drawn over each other.
    pub enum Activity {
        Waiting = ("waiting", "Waiting"),
        Deferred = ("deferred", "Deferred"),
        Lost = ("lost", "Lost"),
        Receiving = ("receiving", "Receiving"),
        Sending = ("sending", "Sending"),
    }
}

/// A span of time that a node spends on one activity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub start: Time,
    pub end: Time,
    /// The reception, if it is one; otherwise the frame that was sent or waited for.
    pub event: Option<u32>,
    /// The latest end of this stretch and all before it.
    latest_end: Time,
}

/// One node's activities, queue depth and duty budget through a trial.
#[derive(Default)]
pub struct NodeTimeline {
    /// For each activity, in order of start.
    tracks: [Vec<Stretch>; Activity::ALL.len()],
    /// The packets that wait, from each time on.
    pub queue_depth: Vec<(Time, usize)>,
    /// The share of the duty budget that is left, at each frame.
    pub budget: Vec<(Time, f32)>,
}

impl NodeTimeline {
    pub(super) fn all(nodes: usize, log: &EventLog, notes: &[(NodeIndex, Time, Note)]) -> Vec<Self> {
        let mut timelines: Vec<Self> = (0..nodes).map(|_| Self::default()).collect();
        for frame in &log.frames {
            let air = frame.air;
            let serial = Some(frame.air.serial);
            timelines[air.sender].add(Activity::Sending, air.start, air.end, serial);
            if let Some([queued, _]) = frame.wait {
                timelines[air.sender].add(Activity::Waiting, queued, air.start, serial);
            }
            for (traced, index) in log.receptions_of(frame).iter().zip(frame.receptions.start as u32..) {
                let activity = if traced.outcome.is_loss() { Activity::Lost } else { Activity::Receiving };
                timelines[traced.reception.listener].add(activity, air.start, air.end, Some(index));
            }
        }
        for (node, at, note) in notes {
            let timeline = &mut timelines[*node];
            match note {
                Note::Queued { depth, .. } => timeline.queue_depth.push((*at, *depth)),
                Note::Deferred { until, .. } => timeline.add(Activity::Deferred, *at, *until, None),
                Note::Dispatched(dispatch) => {
                    timeline.queue_depth.push((*at, dispatch.depth));
                    timeline.budget.extend(dispatch.budget.map(|share| (*at, share)));
                }
            }
        }
        for track in timelines.iter_mut().flat_map(|timeline| &mut timeline.tracks) {
            track.sort_by_key(|stretch| stretch.start);
            let mut latest_end = Time::ZERO;
            for stretch in track {
                latest_end = latest_end.max(stretch.end);
                stretch.latest_end = latest_end;
            }
        }
        timelines
    }

    fn add(&mut self, activity: Activity, start: Time, end: Time, event: Option<u32>) {
        if end > start {
            self.tracks[activity.index()].push(Stretch { start, end, event, latest_end: end });
        }
    }

    pub fn track(&self, activity: Activity) -> &[Stretch] {
        &self.tracks[activity.index()]
    }

    /// The spans to paint between two times. Stretches that start within `grain` of each other are joined,
    /// so the work depends on the width of the picture and not on the number of events.
    pub fn spans(&self, activity: Activity, from: Time, until: Time, grain: Time) -> impl Iterator<Item = [Time; 2]> {
        let track = self.track(activity);
        let mut rest = &track[track.partition_point(|stretch| stretch.latest_end <= from)..];
        std::iter::from_fn(move || {
            let first = rest.first().filter(|stretch| stretch.start < until)?;
            let joined =
                rest.split_off(..rest.partition_point(|stretch| stretch.start <= first.start.max(from) + grain))?;
            Some([first.start, if joined.len() == 1 { first.end } else { joined.last()?.latest_end }])
        })
    }

    /// The stretch of `activity` at `time` that started last, give or take `slack`.
    pub fn at(&self, activity: Activity, time: Time, slack: Time) -> Option<&Stretch> {
        let track = self.track(activity);
        let started = track[..track.partition_point(|stretch| stretch.start <= time + slack)].iter().rev();
        started.take_while(|stretch| stretch.latest_end + slack >= time).find(|stretch| stretch.end + slack >= time)
    }

    /// For each of `bins` even steps from `from` to `until`, the share of it in which the node sent or had a frame at its antenna.
    pub fn channel_use(&self, from: Time, until: Time, bins: usize) -> Vec<f64> {
        let heard = [Activity::Sending, Activity::Receiving, Activity::Lost].into_iter();
        let mut spans: Vec<[Time; 2]> =
            heard.flat_map(|activity| self.spans(activity, from, until, Time::ZERO)).collect();
        spans.sort_unstable();
        let step = ((until - from).0 / bins as u64).max(1);
        let mut shares = vec![0.0; bins];
        let mut covered = from;
        for [start, end] in spans {
            let mut at = start.max(covered);
            while let Some(share) = shares.get_mut(((at - from).0 / step) as usize).filter(|_| at < end) {
                let left_in_bin = Time(step - (at - from).0 % step);
                let next = end.min(at + left_in_bin);
                *share += (next - at).0 as f64 / step as f64;
                at = next;
            }
            covered = covered.max(end);
        }
        shares
    }
}
