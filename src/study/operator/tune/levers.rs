//! What may be changed, in which steps, and the console command for each.

use crate::choice::{Choice, choice};
use crate::meshcore::{Firmware, Role};
use crate::network::{Evidence, Network, ResolvedNode};
use crate::plan::{NodeId, NodeKey, NodeSettings, Origin, Plan, Section, Value};
use crate::sim::{PacketKind, Totals};
use crate::study::operator::usage::max_advert_intervals;
use crate::study::proposal::changes::line_for;

/// Below this the model's sensing time decides the outcome, and that is only an estimate.
const MIN_DELAY: f64 = 0.2;
const DELAYS: [f64; 9] = [MIN_DELAY, 0.3, 0.4, 0.5, 0.7, 1.0, 1.3, 1.6, 2.0];
/// Between 0 and 1 the firmware would hold strong signals back instead.
const RECEIVE_DELAYS: [f64; 7] = [0.0, 2.0, 3.0, 5.0, 8.0, 13.0, 20.0];
const HOPS: [f64; 13] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0, 12.0, 16.0, 20.0, 28.0, 64.0];
/// Adverts count for nothing in delivery, so without a floor they would always be cut short.
const ADVERT_HOPS: [f64; 3] = [4.0, 6.0, 8.0];
const POWER_CUTS_DB: [f64; 3] = [3.0, 6.0, 9.0];

choice! {
    /// A kind of setting that the search may change.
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

    /// The console line that puts a node with these settings at `level`, if its firmware and board have one.
    pub fn command(self, settings: &NodeSettings, level: f64) -> Option<String> {
        let mut changed = settings.clone();
        changed.set(self.key(), &self.value(level));
        line_for(self.key(), &changed).ok().filter(|line| line.since <= settings.firmware).map(|line| line.text)
    }

    /// Whether a change leaves who hears whom, and what is sent, as they are.
    pub(crate) fn is_retunable(self) -> bool {
        !matches!(self, Self::TxPower | Self::FloodAdvertHours | Self::AdvertMinutes)
    }
}

/// One setting of one repeater, with the values that the search may give it.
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

/// Whether its board and its present power are known, without which "lower" may be higher.
pub fn is_power_known(plan: &Plan, resolved: &ResolvedNode) -> bool {
    let is_entered = plan.origin_of(&resolved.node, NodeKey::TxPower) != Origin::Assumed;
    resolved.settings.board.device().is_some() && (is_entered || resolved.node.planned)
}

/// The repeaters that may be changed.
pub fn tunable<'a>(network: &'a Network, only: &'a [NodeId]) -> impl Iterator<Item = (usize, &'a ResolvedNode)> {
    network.nodes.iter().enumerate().filter(|(_, ResolvedNode { node, settings, .. })| {
        node.role == Role::Repeater && settings.repeat && (only.is_empty() || only.contains(&node.id))
    })
}

/// The settings that are allowed to change and that can matter to the traffic seen in `baseline`.
pub fn knobs(network: &Network, levers: &[Lever], only: &[NodeId], min_hops: u8, baseline: &Totals) -> Vec<Knob> {
    let is_sent = |kind: PacketKind| baseline.airtime_by_kind[kind.index()].0 > 0;
    let plan = &network.plan;
    let mut knobs = Vec::new();
    let has_scopes = network.nodes.iter().any(|node| !node.settings.regions.is_empty());
    for (node, resolved) in tunable(network, only) {
        let settings = &resolved.settings;
        for &lever in
            Lever::ALL.iter().filter(|lever| levers.contains(lever) && settings.uses(Role::Repeater, lever.key()))
        {
            let present = if let Value::Number(number) = settings.get(lever.key()) { number } else { 1.0 };
            let hops = || HOPS.into_iter().filter(|&hops| hops >= min_hops.into()).chain([min_hops.into()]).collect();
            let max_interval = max_advert_intervals(settings.firmware)
                .into_iter()
                .filter(|&(key, max_interval)| key == lever.key() && present > 0.0 && present < max_interval);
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
                    if is_power_known(plan, resolved)
                        && network.signals_from(node).iter().all(|signal| signal.evidence == Evidence::Terrain) =>
                {
                    // The lowest powers are not safe on old firmware, which it may have unless the plan says otherwise.
                    let is_assumed = plan.origin_of(&resolved.node, NodeKey::Firmware) == Origin::Assumed;
                    let firmware = if is_assumed { Firmware::V1_13 } else { settings.firmware };
                    let at_worst = NodeSettings { firmware, ..settings.clone() };
                    let lower = POWER_CUTS_DB.into_iter().map(|cut| present.round() - cut);
                    lower.filter(|&power| lever.command(&at_worst, power).is_some()).collect()
                }
                Lever::FloodAdvertHours | Lever::AdvertMinutes if is_sent(PacketKind::Advert) => {
                    max_interval.map(|(_, max_interval)| max_interval).collect()
                }
                _ => Vec::new(),
            };
            levels.retain(|&level| lever.command(settings, level).is_some());
            levels.push(present);
            levels.sort_by(f64::total_cmp);
            levels.dedup();
            let present = levels.partition_point(|&level| level < present);
            if levels.len() > 1 {
                knobs.push(Knob { node, lever, levels, present });
            }
        }
    }
    knobs
}
