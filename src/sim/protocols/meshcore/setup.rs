//! Each node's settings as its firmware applies them. A gate that a role or release lacks is set
//! so that it never closes.

use std::collections::HashMap;
use std::sync::Arc;

use super::budget::DutyLimit;
use crate::keyed::{Key, Purpose};
use crate::meshcore::frame::MAX_FRAME_BYTES;
use crate::meshcore::{Firmware, Role};
use crate::network::NodeIndex;
use crate::plan::NodeKey;
use crate::sim::channel::Sensing;
use crate::sim::participants::{Participant, Participants};
use crate::sim::timing::{Radio, Timing};
use crate::sim::traffic::Traffic;
use crate::sim::{DisabledMechanisms, Mechanism};
use crate::units::{Db, Dbm};

/// The firmware never takes the noise floor to be lower.
const MIN_MEASURED_NOISE: Dbm = Dbm(-120.0);
/// Large enough to be no limit, and small enough that a runaway queue stays searchable.
const UNLIMITED_POOL: u16 = 4096;
/// The relay delay factors of a role that has no setting for them.
const DEFAULT_TX_DELAY: f32 = 0.5;
const DEFAULT_DIRECT_TX_DELAY: f32 = 0.2;

/// This holds the MeshCore configuration of every node.
#[derive(Clone)]
pub struct Setup {
    pub(super) nodes: Vec<Config>,
}

/// This is one node's configuration, as its firmware applies it.
#[derive(Clone)]
pub(super) struct Config {
    pub key: Key,
    pub relay_key: Key,
    pub backoff_key: Key,
    pub timing: Arc<Timing>,
    /// A bit for each region that it relays; bit 0 is for unscoped floods.
    pub regions: u128,
    pub duty_limit: DutyLimit,
    pub tx_delay: f32,
    pub direct_tx_delay: f32,
    pub rx_delay: f32,
    pub snr_floor_db: f32,
    pub sensing: Sensing,
    /// Its key's first three bytes, the first one highest.
    pub prefix: u32,
    pub pool_slots: u16,
    pub min_airtime_ms: u16,
    pub role: Role,
    pub firmware: Firmware,
    pub repeat: bool,
    pub multi_acks: bool,
    pub scoring_sf: u8,
    pub max_hash_size: u8,
    pub flood_max: u8,
    pub flood_max_unscoped: u8,
    pub flood_max_advert: u8,
    /// By hash size less one: how often its prefix may be in a path before it refuses; zero for no check.
    pub loop_limits: [u8; 3],
    /// By hash size less one: whether another relay has the same prefix.
    pub shares_prefix: [bool; 3],
    /// What it floods its own replies with.
    pub own_hash_size: u8,
    pub own_region: u8,
}

impl Config {
    /// The firmware's own estimate, which all its timers use.
    #[inline(always)]
    pub fn airtime_ms(&self, frame_bytes: usize) -> u32 {
        self.timing.airtime_ms[frame_bytes % (MAX_FRAME_BYTES + 1)].max(self.min_airtime_ms.into())
    }

    #[inline(always)]
    pub fn prefix(&self, hash_size: u8) -> u32 {
        self.prefix >> (8 * (3 - hash_size))
    }

    fn new(
        node: NodeIndex,
        member: &Participant<'_>,
        radio: &Radio,
        traffic: &Traffic,
        mechanisms: DisabledMechanisms,
    ) -> Self {
        let settings = member.settings;
        let role = member.role;
        let uses = |key| settings.uses(role, key);
        let hop_limit = |key, limit| if uses(key) { limit } else { u8::MAX };
        let loop_limit = |size| {
            settings
                .loop_detect
                .limit(size)
                .filter(|_| uses(NodeKey::LoopDetect) && mechanisms.is_enabled(Mechanism::LoopDetect))
        };
        let floor = settings.modem().snr_floor();
        let noise = settings.noise();
        let energy = match settings.int_thresh_db {
            threshold @ 1.. if uses(NodeKey::InterferenceThreshold) => {
                let trigger = Dbm(noise.0.max(MIN_MEASURED_NOISE.0)) + Db(threshold.into());
                (((trigger - noise).ratio() - 1.0) / floor.ratio()) as f32
            }
            _ => f32::INFINITY,
        };
        let duty =
            if mechanisms.is_enabled(Mechanism::DutyBudget) { settings.duty_limit_percent() / 100.0 } else { 1.0 };
        let [first, second, third] = member.prefix;
        let (own_hash_size, own_region) = traffic.flood_style(node);
        Self {
            key: member.key,
            relay_key: member.key.to(Purpose::RelayDelay),
            backoff_key: member.key.to(Purpose::Backoff),
            timing: Arc::clone(&radio.timing),
            regions: if uses(NodeKey::Regions) {
                traffic.region_bits(&settings.regions) | u128::from(settings.relay_unscoped)
            } else {
                u128::MAX
            },
            duty_limit: DutyLimit::new(
                duty,
                settings.firmware.has_duty_bucket(),
                radio.timing.airtime_ms[MAX_FRAME_BYTES].max(settings.chip.min_airtime_ms()),
            ),
            tx_delay: if uses(NodeKey::TxDelay) { settings.tx_delay as f32 } else { DEFAULT_TX_DELAY },
            direct_tx_delay: if uses(NodeKey::DirectTxDelay) {
                settings.direct_tx_delay as f32
            } else {
                DEFAULT_DIRECT_TX_DELAY
            },
            rx_delay: settings.rx_delay as f32,
            snr_floor_db: floor.0 as f32,
            sensing: Sensing { activity_scan: settings.cad && uses(NodeKey::Cad), energy },
            prefix: u32::from_be_bytes([0, first, second, third]),
            pool_slots: if mechanisms.is_enabled(Mechanism::PoolLimit) {
                role.pool_slots() as u16
            } else {
                UNLIMITED_POOL
            },
            min_airtime_ms: settings.chip.min_airtime_ms() as u16,
            role,
            firmware: settings.firmware,
            repeat: settings.repeat,
            multi_acks: settings.multi_acks,
            scoring_sf: settings.chip.scoring_sf(settings.sf),
            max_hash_size: if settings.firmware.has_long_hashes() { 3 } else { 1 },
            flood_max: hop_limit(NodeKey::FloodMax, settings.flood_max),
            flood_max_unscoped: hop_limit(NodeKey::FloodMaxUnscoped, settings.flood_max_unscoped),
            flood_max_advert: hop_limit(NodeKey::FloodMaxAdvert, settings.flood_max_advert),
            loop_limits: [1, 2, 3].map(|size| loop_limit(size).unwrap_or(0) as u8),
            shares_prefix: [false; 3],
            own_hash_size,
            own_region,
        }
    }
}

impl Setup {
    pub(in crate::sim) fn new(
        participants: &Participants<'_>,
        radios: &[Radio],
        traffic: &Traffic,
        mechanisms: DisabledMechanisms,
    ) -> Self {
        let members = NodeIndex::enumerate(participants.members.iter().zip(radios));
        let mut nodes: Vec<_> =
            members.map(|(node, (member, radio))| Config::new(node, member, radio, traffic, mechanisms)).collect();
        for size in 1..=3 {
            let mut holders = HashMap::<u32, usize>::new();
            for node in nodes.iter().filter(|node| node.repeat) {
                *holders.entry(node.prefix(size)).or_default() += 1;
            }
            for node in &mut nodes {
                node.shares_prefix[usize::from(size) - 1] = holders.get(&node.prefix(size)) > Some(&1);
            }
        }
        Self { nodes }
    }

    /// Whether the node passes on floods of `region`, hops and loops aside.
    pub fn relays(&self, node: NodeIndex, region: u8) -> bool {
        let config = &self.nodes[node];
        config.repeat
            && config.regions >> region & 1 == 1
            && config.flood_max > 0
            && (region > 0 || config.flood_max_unscoped > 0)
    }

    pub fn retune(&mut self, node: usize, key: NodeKey, value: f64) -> bool {
        let config = &mut self.nodes[node];
        match key {
            NodeKey::TxDelay => config.tx_delay = value as f32,
            NodeKey::DirectTxDelay => config.direct_tx_delay = value as f32,
            NodeKey::RxDelay => config.rx_delay = value as f32,
            NodeKey::FloodMax => config.flood_max = value as u8,
            NodeKey::FloodMaxUnscoped => config.flood_max_unscoped = value as u8,
            NodeKey::FloodMaxAdvert => config.flood_max_advert = value as u8,
            // One more relay could share a prefix with another, which only a new setup finds.
            NodeKey::Repeat if value == 0.0 => config.repeat = false,
            _ => return false,
        }
        true
    }

    pub fn prefix(&self, node: NodeIndex) -> [u8; 3] {
        let [_, prefix @ ..] = self.nodes[node].prefix.to_be_bytes();
        prefix
    }

    pub(in crate::sim) fn sensing(&self, node: NodeIndex) -> Sensing {
        self.nodes[node].sensing
    }

    pub fn duty(&self, node: usize) -> f64 {
        self.nodes[node].duty_limit.duty()
    }

    pub fn pool_slots(&self, node: usize) -> u16 {
        self.nodes[node].pool_slots
    }
}
