//! What receivers make of the frames that reach them.
//!
//! Powers are linear and relative to the listener's decoding floor, so 1 is barely decodable. A
//! frame is begun and judged at all its listeners in one call. Who collides with whom is too random
//! for a processor to predict, so the judging compares several frames at once and seldom branches.

mod classic;
mod crowd;
mod fading;
mod interference;
mod physical;
mod receiver;

use std::sync::Arc;

pub use crowd::{Crowd, Losses, Receptions, seating};
pub use fading::{Fades, normal_gains};
use fearless_simd::u32x8;
pub use receiver::Receiver;

use self::classic::Classic;
use self::interference::Interference;
use self::physical::Physical;
use self::receiver::{Micros, SLOTS, Slots};
use super::adjacency::{Edge, Tier};
use super::{DisabledMechanisms, Outcome, Transmission};
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::plan;
use crate::plan::ChannelModel;
use crate::radio::{FixedRate, Phy};
use crate::simd::{Level, Simd, SimdBase, SimdMask, dispatch};
use crate::units::{Db, Time};

/// The channel decides which frames are decoded, under the plan's reception model.
#[derive(Clone)]
pub struct Channel {
    pub model: ChannelModel,
    pub capture: f32,
    pub fades: Arc<Fades>,
    pub mechanisms: DisabledMechanisms,
    reception_model: ReceptionModel,
    rate: Option<FixedRate>,
    level: Level,
}

/// Which code judges frames, settled once so that each frame takes one branch.
#[derive(Clone, Copy, PartialEq)]
enum ReceptionModel {
    SteadyClassic,
    Classic,
    Physical,
    Interference,
}

/// This says what a node checks before it sends, besides its receiver's own flags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sensing {
    /// Any decodable frame on air counts, whether or not its preamble was heard.
    pub activity_scan: bool,
    /// So does this much power in all; infinite if the test is off.
    pub energy: f32,
}

/// A verdict says whether one listener decoded one frame, and if not, why.
#[derive(Clone, Copy, Default)]
pub struct Verdict {
    /// After fading.
    pub power: f32,
    pub loss: Option<Outcome>,
    /// How many senders are to blame for its loss.
    pub culprits: u16,
}

/// This buffer holds one frame's verdicts, and the interferers of each in turn. It only ever grows.
#[derive(Default)]
pub struct Verdicts {
    verdicts: Vec<Verdict>,
    culprits: Culprits,
}

/// The senders to blame for lost receptions. Only the first `count` entries are in use.
#[derive(Default)]
struct Culprits {
    senders: Vec<NodeIndex>,
    count: usize,
}

impl Culprits {
    #[inline(always)]
    fn room(&mut self) -> &mut [NodeIndex] {
        if self.senders.len() < self.count + SLOTS {
            self.senders.resize(2 * (self.count + SLOTS), NodeIndex::default());
        }
        &mut self.senders[self.count..self.count + SLOTS]
    }

    #[inline(always)]
    fn add_if(&mut self, is_culprit: bool, sender: NodeIndex) {
        self.room()[0] = sender;
        self.count += usize::from(is_culprit);
    }

    #[inline(always)]
    fn add_all<S: Simd>(&mut self, senders: u32x8<S>, blamed: Slots<S>) {
        let packed = senders.compress(blamed).to_array();
        for (place, sender) in self.room().iter_mut().zip(&packed) {
            *place = NodeIndex(*sender);
        }
        self.count += blamed.to_bitmask().count_ones() as usize;
    }
}

/// A frame in the receivers' own time.
#[derive(Clone, Copy, Default)]
struct TimedFrame {
    start: Micros,
    preamble_end: Micros,
    end: Micros,
    sender: NodeIndex,
    key: Key,
}

impl TimedFrame {
    #[inline(always)]
    fn of(frame: &Transmission) -> Self {
        let [start, preamble_end, end] = [frame.start, frame.preamble_end, frame.end].map(receiver::micros);
        Self { start, preamble_end, end, sender: frame.sender, key: frame.key }
    }
}

/// A reception model that judges a page of interferers at a time.
trait Model {
    /// The power and the mark to log for a frame with this mean power.
    fn arrive(&self, receiver: &Receiver, frame: &TimedFrame, mean_power: f32) -> (f32, u32);

    /// The frame's faded power, and what became of it unless it was decoded.
    fn judge<S: Simd>(
        &self,
        simd: S,
        receiver: &mut Receiver,
        frame: &TimedFrame,
        mean_power: f32,
        culprits: &mut Culprits,
    ) -> (f32, Option<Outcome>);
}

macro_rules! with_model {
    ($channel:expr, $model:ident => $body:expr, else $otherwise:expr) => {
        match $channel.reception_model {
            ReceptionModel::SteadyClassic => {
                let $model = Classic::<false>($channel);
                $body
            }
            ReceptionModel::Classic => {
                let $model = Classic::<true>($channel);
                $body
            }
            ReceptionModel::Physical => {
                let $model = Physical($channel);
                $body
            }
            ReceptionModel::Interference => $otherwise,
        }
    };
}

impl Channel {
    pub fn new(settings: &plan::Channel, phy: Phy, mechanisms: DisabledMechanisms) -> Self {
        let rate = phy.fixed_rate().filter(|_| settings.model != ChannelModel::Classic);
        let error_curve_db = rate.map_or(settings.error_curve_db, |_| Db(interference::DETECTION_CURVE_DB));
        let fades = Arc::new(Fades::new(&plan::Channel { error_curve_db, ..settings.clone() }));
        Self {
            model: settings.model,
            capture: settings.capture_db.ratio() as f32,
            reception_model: match settings.model {
                ChannelModel::Classic if fades.is_steady() => ReceptionModel::SteadyClassic,
                ChannelModel::Classic => ReceptionModel::Classic,
                ChannelModel::Physical if rate.is_none() => ReceptionModel::Physical,
                _ => ReceptionModel::Interference,
            },
            rate,
            fades,
            mechanisms,
            level: Level::new(),
        }
    }

    /// Under the classic model, nothing fainter than a link exists.
    #[inline(always)]
    pub fn limit(&self, tier: Tier) -> Tier {
        if self.model == ChannelModel::Classic { Tier::Link } else { tier }
    }

    #[inline(always)]
    pub fn begin(&self, receivers: &mut [Receiver], frame: &Transmission, listeners: &[Edge]) {
        let signal = TimedFrame::of(frame);
        with_model!(self, model => for edge in listeners {
            let receiver = &mut receivers[edge.listener];
            let (power, mark) = model.arrive(receiver, &signal, edge.power);
            receiver.hear(&signal, power, mark);
        }, else Interference(self).begin(receivers, frame, listeners));
    }

    /// Judges `frame` as it ends: a verdict for each of `listeners`, and all their culprits in order.
    #[inline(always)]
    pub fn end<'a>(
        &self,
        receivers: &mut [Receiver],
        frame: &Transmission,
        listeners: &[Edge],
        out: &'a mut Verdicts,
    ) -> (&'a [Verdict], &'a [NodeIndex]) {
        if out.verdicts.len() < listeners.len() {
            out.verdicts.resize(listeners.len(), Verdict::default());
        }
        let frame = TimedFrame::of(frame);
        let verdicts = &mut out.verdicts[..listeners.len()];
        let culprits = &mut out.culprits;
        culprits.count = 0;
        with_model!(self, model => judge_all(self.level, &model, receivers, &frame, listeners, verdicts, culprits),
            else Interference(self).end(receivers, &frame, listeners, verdicts, culprits));
        (verdicts, &culprits.senders[..culprits.count])
    }

    /// A time until which the node is sure to find the channel busy; not after `now` if it is free.
    #[inline(always)]
    pub fn busy_until(&self, receiver: &mut Receiver, now: Time, sensing: Sensing) -> Time {
        let until = match self.reception_model {
            _ if receiver.quiet_at <= receiver::micros(now) => receiver.quiet_at,
            ReceptionModel::Interference => Interference(self).busy_until(receiver, receiver::micros(now)),
            ReceptionModel::Physical => Physical(self).busy_until(receiver, receiver::micros(now), sensing),
            _ => receiver.quiet_at,
        };
        Time::from_micros(until as u64)
    }
}

#[inline(never)]
fn judge_all(
    level: Level,
    model: &impl Model,
    receivers: &mut [Receiver],
    frame: &TimedFrame,
    listeners: &[Edge],
    verdicts: &mut [Verdict],
    culprits: &mut Culprits,
) {
    dispatch!(level, simd => for (edge, verdict) in listeners.iter().zip(verdicts) {
        let before = culprits.count;
        let (power, loss) = model.judge(simd, &mut receivers[edge.listener], frame, edge.power, culprits);
        *verdict = Verdict { power, loss, culprits: (culprits.count - before) as u16 };
    });
}
