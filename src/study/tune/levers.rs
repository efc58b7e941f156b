//! What may be changed, in which steps, and the console command for each.

use crate::choice::Choice;
use crate::choice::choice;
use crate::meshcore::Role;
use crate::network::{Evidence, Network};
use crate::plan::{NodeId, NodeKey, Section, Value};
use crate::radio::currents::UNAMPLIFIED;
use crate::sim::{PacketKind, Totals};
use crate::study::airtime::RAREST_ADVERTS;

/// Below this the model's sensing time decides the outcome, and that is only an estimate.
pub const LEAST_DELAY: f64 = 0.2;
const DELAYS: [f64; 9] = [LEAST_DELAY, 0.3, 0.4, 0.5, 0.7, 1.0, 1.3, 1.6, 2.0];
/// Between 0 and 1 the firmware would hold strong signals back instead.
const RECEIVE_DELAYS: [f64; 7] = [0.0, 2.0, 3.0, 5.0, 8.0, 13.0, 20.0];
const HOPS: [f64; 13] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0, 12.0, 16.0, 20.0, 28.0, 64.0];
/// Adverts count for nothing in delivery, so without a floor they would always be cut short.
const ADVERT_HOPS: [f64; 3] = [4.0, 6.0, 8.0];
/// A radio chip's own range. More than this comes from an amplifier, whose gain is not known.
const CHIP_DBM: [f64; 2] = [-9.0, UNAMPLIFIED.0];

choice! {
    pub enum Lever {
        TxDelay = ("tx_delay", "Flood delay"),
        DirectTxDelay = ("direct_tx_delay", "Direct delay"),
        RxDelay = ("rx_delay", "Receive delay"),
        FloodMax = ("flood_max", "Hop limit"),
        FloodMaxUnscoped = ("flood_max_unscoped", "Hop limit, unscoped"),
        FloodMaxAdvert = ("flood_max_advert", "Hop limit, adverts"),
        Repeat = ("repeat", "Repeat off"),
        TxPower = ("tx_power", "Lower power"),
        FloodAdvertHours = ("flood_advert_hours", "Rarer flood adverts"),
        AdvertMinutes = ("advert_minutes", "Rarer local adverts"),
    }
}

impl Lever {
    pub fn key(self) -> NodeKey {
        match self {
            Self::TxDelay => NodeKey::TxDelay,
            Self::DirectTxDelay => NodeKey::DirectTxDelay,
            Self::RxDelay => NodeKey::RxDelay,
            Self::FloodMax => NodeKey::FloodMax,
            Self::FloodMaxUnscoped => NodeKey::FloodMaxUnscoped,
            Self::FloodMaxAdvert => NodeKey::FloodMaxAdvert,
            Self::Repeat => NodeKey::Repeat,
            Self::TxPower => NodeKey::TxPower,
            Self::FloodAdvertHours => NodeKey::FloodAdvertInterval,
            Self::AdvertMinutes => NodeKey::AdvertInterval,
        }
    }

    pub fn value(self, level: f64) -> Value {
        if self == Self::Repeat { Value::Flag(level > 0.0) } else { Value::Number(level) }
    }

    pub fn command(self, level: f64) -> String {
        crate::study::changes::command(self.key(), &self.value(level)).expect("every lever has a command")
    }

    /// Whether a change leaves who hears whom, and what is sent, as they are.
    pub fn is_quick(self) -> bool {
        !matches!(self, Self::TxPower | Self::FloodAdvertHours | Self::AdvertMinutes)
    }
}

/// One setting of one repeater.
#[derive(Clone, Debug)]
pub struct Knob {
    pub node: usize,
    pub lever: Lever,
    /// In rising order.
    pub levels: Vec<f64>,
    /// Which of them it is at in the plan.
    pub present: usize,
}

impl Knob {
    pub fn top(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn nearest(&self, value: f64) -> usize {
        let distance = |level: usize| (self.levels[level] - value).abs();
        (0..self.levels.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(self.present)
    }
}

/// The settings that are allowed to change and that can matter to the traffic seen in `baseline`.
pub fn knobs(network: &Network, levers: &[Lever], only: &[NodeId], least_hops: u8, baseline: &Totals) -> Vec<Knob> {
    let is_sent = |kind: PacketKind| baseline.airtime_by_kind[kind.index()].0 > 0;
    let (plan, mut knobs) = (&network.plan, Vec::new());
    let has_scopes = network.nodes.iter().any(|node| !node.settings.regions.is_empty());
    for (node, resolved) in network.nodes.iter().enumerate() {
        let (settings, id) = (&resolved.settings, plan.nodes()[node].id);
        if resolved.node.role != Role::Repeater || !settings.repeat || !(only.is_empty() || only.contains(&id)) {
            continue;
        }
        for &lever in
            Lever::ALL.iter().filter(|lever| levers.contains(lever) && settings.uses(Role::Repeater, lever.key()))
        {
            let present = if let Value::Number(number) = settings.get(lever.key()) { number } else { 1.0 };
            let hops =
                || HOPS.into_iter().filter(|&hops| hops >= least_hops.into()).chain([least_hops.into()]).collect();
            let rarest = RAREST_ADVERTS
                .into_iter()
                .filter(|&(key, rarest)| key == lever.key() && present > 0.0 && present < rarest);
            let mut levels: Vec<f64> = match lever {
                Lever::TxDelay => DELAYS.into(),
                Lever::DirectTxDelay if is_sent(PacketKind::Text) => DELAYS.into(),
                Lever::RxDelay => RECEIVE_DELAYS.into(),
                Lever::FloodMax => hops(),
                // With nothing scoped, it only repeats what flood.max does.
                Lever::FloodMaxUnscoped if has_scopes || !levers.contains(&Lever::FloodMax) => hops(),
                Lever::FloodMaxAdvert if is_sent(PacketKind::Advert) => ADVERT_HOPS.into(),
                Lever::Repeat => vec![0.0],
                // A measured link keeps its measured strength, whatever the plan says of power.
                Lever::TxPower
                    if present <= CHIP_DBM[1]
                        && network.signals_from(node).iter().all(|signal| signal.evidence == Evidence::Terrain) =>
                {
                    [3.0, 6.0, 9.0]
                        .into_iter()
                        .map(|less| present.round() - less)
                        .filter(|&dbm| dbm >= CHIP_DBM[0])
                        .collect()
                }
                Lever::FloodAdvertHours | Lever::AdvertMinutes if is_sent(PacketKind::Advert) => {
                    rarest.map(|(_, rarest)| rarest).collect()
                }
                _ => Vec::new(),
            };
            levels.push(present);
            levels.sort_by(f64::total_cmp);
            levels.dedup();
            let present = levels.partition_point(|&level| level < present);
            knobs.extend((levels.len() > 1).then_some(Knob { node, lever, levels, present }));
        }
    }
    knobs
}
