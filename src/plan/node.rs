//! Nodes and their settings, which resolve as built-in default, plan default, fitted value, profile, node.
//!
//! To add a node setting, add one row to the `section!` table below. The `fields` module explains the columns.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::board::GIVEN_BY_BOARD;
use super::fields::{Kind, section};
use super::sections::{BANDWIDTH, CODING_RATE, FREQUENCY, HASH_SIZE, RATE, SPREADING_FACTOR};
use super::{Measurement, MeshtasticRole, Movement, Overrides, Plan};
use crate::choice::choice;
use crate::geo::LatLon;
use crate::meshcore::console::STOCK_DUTY_PERCENT;
use crate::meshcore::region::MAX_REGIONS;
use crate::meshcore::{Chip, Firmware, LoopDetect, PublicKey, Role};
use crate::propagation::Clutter;
use crate::radio::{Antenna, Board, Modem, Phy, legal_duty_percent};
use crate::units::{Db, Dbm, Metres};

/// The lasting identifier of a node. A deleted node's id is never given to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct NodeId(pub u32);

/// One radio of a plan, with its name, its position and the settings that are given for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub id: NodeId,
    pub name: String,
    pub role: Role,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<LatLon>,
    /// Proposed, as opposed to standing already.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub planned: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(default, skip_serializing_if = "Overrides::is_empty")]
    pub settings: Overrides<NodeKey>,
    /// Its id in the table that it was imported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public_key: Option<PublicKey>,
    /// When a source last heard of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heard: Option<Timestamp>,
    /// The position that it advertises.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advertised: Option<LatLon>,
    /// The real node that this one is a moved or raised copy of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy_of: Option<NodeId>,
    /// What calibration found. Its own settings and its profile's come before these.
    #[serde(default, skip_serializing_if = "Overrides::is_empty")]
    pub fitted: Overrides<NodeKey>,
    /// The values that its antenna had when its links were observed, where they have changed since.
    #[serde(default, skip_serializing_if = "Overrides::is_empty")]
    pub as_observed: Overrides<NodeKey>,
    /// The settings that were read off its radio, each with its time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measured: Vec<Measurement>,
    /// Where calibration put it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fitted_position: Option<LatLon>,
    /// A digest of each value as it was last imported, which tells a changed table from a local edit.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub imported: String,
}

impl Node {
    /// Whether it is known to be on the air: it has a key, or was heard.
    pub fn exists(&self) -> bool {
        !self.planned && (self.public_key.is_some() || self.heard.is_some())
    }

    /// The position that it advertises, unless someone has moved it since.
    pub(crate) fn unconfirmed_position(&self) -> Option<LatLon> {
        self.advertised
            .filter(|_| self.position.is_some() && [self.advertised, self.fitted_position].contains(&self.position))
    }

    /// It gets its id when it is added to a plan.
    pub fn new(name: impl Into<String>, role: Role, position: Option<LatLon>) -> Self {
        Self {
            id: NodeId::default(),
            name: name.into(),
            role,
            position,
            planned: false,
            profile: None,
            settings: Overrides::default(),
            source_id: None,
            public_key: None,
            heard: None,
            advertised: None,
            copy_of: None,
            fitted: Overrides::default(),
            as_observed: Overrides::default(),
            measured: Vec::new(),
            fitted_position: None,
            imported: String::new(),
        }
    }
}

choice! {
    /// The shape of an antenna's pattern.
    pub enum AntennaKind {
        Omni = ("omni", "Omnidirectional"),
        Sector = ("sector", "Sector"),
    }
}

const HOPS: Kind = Kind::whole(0, 64, "hops");
const CURRENT: Kind = Kind::number(0.0, 100_000.0, "mA");
const REGIONS: Kind = Kind::Regions { max: MAX_REGIONS };

section! {
    /// All the settings of one node, each with its value. The defaults here are a repeater's.
    NodeSettings by NodeKey {
        Height height_m: Metres = Metres(10.0), Kind::number(0.1, 3000.0, "m"), "Antenna height", "Above the ground, not the sea.";
        TxPower tx_power_dbm: Dbm = Dbm(22.0), Kind::number(-20.0, 40.0, "dBm"), "Transmit power", "At the radio's socket, after any amplifier.";
        Gain gain_dbi: Db = Db(3.0), Kind::number(-20.0, 30.0, "dBi"), "Antenna gain", "In the best direction. dBd is 2.15 less than dBi.";
        CableLoss cable_loss_db: Db = Db(0.5), Kind::number(0.0, 30.0, "dB"), "Cable loss", "Cable, connectors and filter. It counts in both directions.";
        Clutter clutter: Clutter = Clutter::Auto, Kind::choice::<Clutter>(), "Surroundings", "The trees and buildings round the antenna. Without land cover, suburban ones are assumed.";
        SiteLoss site_loss_db: Option<Db> = None, Kind::number(-30.0, 60.0, "dB").or_unset("as calibrated"), "Site loss",
            "Added to all its predicted paths, as for an antenna indoors. Calibration fits it from readings.";
        SiteDoubt site_doubt_db: Option<Db> = None, Kind::number(0.0, 30.0, "dB").or_unset("an estimate"), "Site doubt",
            "How far all its predicted paths may be off together, as a standard deviation. Calibration narrows it.";
        Antenna antenna: AntennaKind = AntennaKind::Omni, Kind::choice::<AntennaKind>(), "Antenna", "A sector favours one direction.";
        Azimuth azimuth_deg: f64 = 0.0, Kind::number(0.0, 360.0, "°"), "Azimuth", "Where a sector points, clockwise from true north.";
        Beamwidth beamwidth_deg: f64 = 70.0, Kind::number(1.0, 360.0, "°"), "Beamwidth", "The angle between a sector's half-power directions.";
        FrontToBack front_to_back_db: Db = Db(30.0), Kind::number(0.0, 60.0, "dB"), "Front to back", "How much weaker a sector is behind.";
        NoiseFloor noise_floor_dbm: Option<Dbm> = None, Kind::number(-140.0, -40.0, "dBm").or_unset("thermal"), "Noise floor",
            "As the radio reports it. Thermal is a quiet site with a 6 dB noise figure; real ones are often much noisier.";
        MainsPowered mains_powered: bool = false, Kind::Flag, "On mains power", "It goes off in a power cut. Only the study of failures uses this.";
        Battery battery_mah: Option<f64> = None, Kind::number(0.001, 1e7, "mAh").or_unset("unlimited"), "Battery", "What can be drawn from it. In a trial the node stops when that is gone.";
        Voltage voltage_v: f64 = 3.7, Kind::number(1.0, 60.0, "V"), "Voltage", "The battery's, at which the currents are measured.";
        TxCurrent tx_current_ma: Option<f64> = None, CURRENT.or_unset("an estimate"), "Transmit current", "The estimate is idle plus an SX1262 at this power, and an amplifier above 22 dBm.";
        RxCurrent rx_current_ma: Option<f64> = None, CURRENT.or_unset("as idle"), "Receive current", "While a frame is coming in.";
        IdleCurrent idle_current_ma: Option<f64> = None, CURRENT.or_unset("a RAK4631's"), "Idle current", "Listening, with the processor awake.";
        SleepCurrent sleep_current_ma: Option<f64> = None, CURRENT.or_unset("the board's"), "Sleep current", "Listening, with the processor asleep. If only an idle current is given, the same.";
        PowerSaving power_saving: bool = false, Kind::Flag, "Power saving", "powersaving: the processor sleeps between frames.";
        Panel panel_w: Option<f64> = None, Kind::number(0.01, 10_000.0, "W").or_unset("no panel"), "Solar panel", "Its rated power. Only the study of the solar year uses this.";
        PanelTilt panel_tilt_deg: Option<f64> = None, Kind::number(0.0, 90.0, "°").or_unset("winter's best"), "Panel tilt", "From level. The usual choice for winter is 15° more than the latitude.";
        PanelAzimuth panel_azimuth_deg: Option<f64> = None, Kind::number(0.0, 360.0, "°").or_unset("the equator"), "Panel faces", "Clockwise from true north.";
        Overcast overcast_percent: f64 = 60.0, Kind::number(0.0, 100.0, "%"), "Overcast", "The share of daylight under full cloud. Give winter's figure.";
        Board board: Board = Board::Unknown, Kind::choice::<Board>(), "Board", "Gives the assumed power, chip and currents. Without it there is no set tx command.";
        Chip chip: Chip = Chip::Sx126x, Kind::choice::<Chip>(), "Radio chip", "The firmware times its delays differently on an LR1110.";

        Phy phy: Phy = Phy::Lora, Kind::choice::<Phy>(), "Kind of radio", "Always the plan's.";
        Frequency frequency_mhz: f64 = 0.0, FREQUENCY, "Frequency", "Where it differs from the plan's.";
        Bandwidth bandwidth_khz: f64 = 0.0, BANDWIDTH, "Bandwidth", "Where it differs from the plan's.";
        Sf sf: u8 = 0, SPREADING_FACTOR, "Spreading factor", "Where it differs from the plan's.";
        Cr cr: u8 = 0, CODING_RATE, "Coding rate", "5 to 8 stand for 4/5 to 4/8. Nodes need not agree on it.";

        Repeat repeat: bool = true, Kind::Flag, "Repeat", "Whether it relays other nodes' packets.";
        TxDelay tx_delay: f64 = 0.5, Kind::number(0.0, 2.0, ""), "Flood delay", "txdelay: a flood is relayed after up to five times this share of its airtime.";
        DirectTxDelay direct_tx_delay: f64 = 0.3, Kind::number(0.0, 2.0, ""), "Direct delay", "direct.txdelay: the same for routed packets.";
        RxDelay rx_delay: f64 = 0.0, Kind::number(0.0, 20.0, ""), "Receive delay", "rxdelay: holds weak floods back so that a stronger copy can overtake. 0 is off.";
        Duty duty_percent: Option<f64> = None, Kind::number(0.1, 100.0, "%").or_unset("the legal limit"), "Duty limit",
            "dutycycle: the share of time it may transmit. A repeater that exists is assumed to have the firmware's 50%.";
        FloodMax flood_max: u8 = 64, HOPS, "Hop limit", "flood.max: floods that have come this many hops stop here. 0 relays none.";
        FloodMaxUnscoped flood_max_unscoped: u8 = 64, HOPS, "Hop limit, unscoped", "flood.max.unscoped: the same, for floods with no region.";
        FloodMaxAdvert flood_max_advert: u8 = 8, HOPS, "Hop limit, adverts", "flood.max.advert: the same, for adverts.";
        LoopDetect loop_detect: LoopDetect = LoopDetect::Minimal, Kind::choice::<LoopDetect>(), "Loop detection",
            "loop.detect: refuses a flood whose path already shows this repeater's prefix.";
        Regions regions: Vec<String> = Vec::new(), REGIONS, "Relays regions", "The regions whose floods it relays. It drops every other scoped flood.";
        NewRegions new_regions: Vec<String> = Vec::new(), REGIONS, "Regions to add", "Those of its regions that a real repeater does not have yet. Clear it once you have typed their commands.";
        RelayUnscoped relay_unscoped: bool = true, Kind::Flag, "Relays unscoped", "Off is region denyf *.";
        MemberOf member_of: Vec<String> = Vec::new(), REGIONS, "Member of", "The regions whose messages are meant for it, whether or not it relays them.";
        Firmware firmware: Firmware = Firmware::V1_17, Kind::choice::<Firmware>(), "Firmware", "Older releases differ in preamble, hashes, hop limits and duty budget.";
        Cad cad: bool = false, Kind::Flag, "Activity scan", "cad: also waits for frames whose preamble it missed.";
        InterferenceThreshold int_thresh_db: u8 = 0, Kind::whole(0, 255, "dB"), "Busy threshold", "int.thresh: also waits while the channel is this far above the noise. 0 is off.";
        MultiAcks multi_acks: bool = false, Kind::Flag, "Double ACKs", "multi.acks: sends each routed ACK twice.";
        FloodAdvertInterval flood_advert_hours: f64 = 47.0, Kind::whole(0, 168, "h"), "Flood advert every", "flood.advert.interval. The firmware takes 3 or more, or 0 for never.";
        AdvertInterval advert_minutes: f64 = 0.0, Kind::whole(0, 240, "min"), "Local advert every", "advert.interval: zero-hop adverts. The firmware takes 60 or more, or 0 for never.";
        AdvertHashSize advert_hash_size: u8 = 1, HASH_SIZE, "Advert hash size", "One more than path.hash.mode.";
        DefaultRegion default_region: Option<String> = None, Kind::Regions { max: 1 }, "Advert region", "region default: the scope of its own flood adverts.";
        AlertRate alerts_per_hour: f64 = 1.0, RATE, "Alerts", "A sensor's messages, each to one of the people.";
        UrgentAlerts urgent_alerts: bool = false, Kind::Flag, "Urgent alerts", "Tries four times, 8 s apart, instead of once.";
        MeshtasticRole meshtastic_role: MeshtasticRole = MeshtasticRole::Auto, Kind::choice::<MeshtasticRole>(), "Meshtastic role", "A client relays unless it hears another node do so first. Routers always relay.";
        Willingness willingness: Option<u8> = None, Kind::whole(0, 15, "").or_unset("the usual"), "Willingness", "How readily it is chosen as an MPR. 0 is never; always is 7 under OLSR and 15 under OLSRv2.";
        Movement movement: Movement = Movement::Still, Kind::choice::<Movement>(), "Movement", "How it moves during a trial, unless it has a track.";
        Speed speed_mps: f64 = 1.4, Kind::number(0.01, 300.0, "m/s"), "Speed", "For a pedestrian, the fastest.";
        MinSpeed min_speed_mps: f64 = 1.0, Kind::number(0.0, 300.0, "m/s"), "Slowest", "A pedestrian draws a new speed after each stop.";
        Pause pause_s: f64 = 10.0, Kind::number(0.0, 10_000.0, "s"), "Pause", "At each waypoint, or at a pedestrian's stop.";
        StopChance stop_chance: f64 = 0.02, Kind::number(0.0, 1.0, ""), "Chance of a stop", "At each decision, up to ten stops.";
        MovingGroup moving_group: u32 = 1, Kind::whole(1, 1000, ""), "Moves with group", "Nodes with the same number go from waypoint to waypoint together, at the pace of the first.";
    }
}

/// Where a node's setting gets its value from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Assumed,
    Plan,
    Fitted,
    Profile,
    Node,
}

/// Semtech's figure for its receivers.
const NOISE_FIGURE: Db = Db(6.0);

impl NodeSettings {
    fn built_in(role: Role, firmware: Firmware, modem: Modem) -> Self {
        let super::Radio { phy, frequency_mhz, bandwidth_khz, sf, cr } = modem.into();
        let mut settings =
            Self { phy, frequency_mhz, bandwidth_khz, sf, cr, repeat: role == Role::Repeater, ..Self::default() };
        if role != Role::Repeater || firmware < Firmware::V1_14 {
            settings.direct_tx_delay = 0.2;
        }
        settings.flood_advert_hours = match role {
            Role::Companion | Role::Sensor => 0.0,
            _ if firmware < Firmware::V1_16 => 12.0,
            _ => settings.flood_advert_hours,
        };
        if role == Role::Companion {
            settings.height_m = Metres(1.5);
            settings.gain_dbi = Db(0.0);
            settings.cable_loss_db = Db(0.0);
        }
        settings
    }

    /// As the firmware comes, which is not what a careful owner would choose.
    pub(crate) fn stock(role: Role, firmware: Firmware, modem: Modem) -> Self {
        let careful = Self::built_in(role, firmware, modem);
        Self { duty_percent: Some(STOCK_DUTY_PERCENT), loop_detect: LoopDetect::Off, ..careful }
    }

    pub fn modem(&self) -> Modem {
        let &Self { phy, frequency_mhz, bandwidth_khz, sf, cr, .. } = self;
        super::Radio { phy, frequency_mhz, bandwidth_khz, sf, cr }.modem()
    }

    pub(crate) fn pattern(&self) -> Antenna {
        match self.antenna {
            AntennaKind::Omni => Antenna::Omni { gain: self.gain_dbi },
            AntennaKind::Sector => Antenna::Sector {
                gain: self.gain_dbi,
                azimuth: self.azimuth_deg,
                beamwidth: self.beamwidth_deg,
                front_to_back: self.front_to_back_db,
            },
        }
    }

    pub(crate) fn eirp(&self) -> Dbm {
        self.tx_power_dbm - self.cable_loss_db + self.pattern().peak_gain()
    }

    pub fn noise(&self) -> Dbm {
        self.noise_floor_dbm.unwrap_or_else(|| self.modem().noise_floor(NOISE_FIGURE))
    }

    pub fn duty_limit_percent(&self) -> f64 {
        if self.phy != Phy::Lora {
            return 100.0;
        }
        self.duty_percent.or(legal_duty_percent(None, self.frequency_mhz)).unwrap_or(STOCK_DUTY_PERCENT)
    }

    /// Whether the setting has any effect on a node of this role and firmware.
    pub fn uses(&self, role: Role, key: NodeKey) -> bool {
        let is_repeater = role == Role::Repeater;
        let is_companion = role == Role::Companion;
        match key {
            NodeKey::Azimuth | NodeKey::Beamwidth | NodeKey::FrontToBack => self.antenna == AntennaKind::Sector,
            NodeKey::TxDelay | NodeKey::DirectTxDelay | NodeKey::FloodMax | NodeKey::InterferenceThreshold => {
                !is_companion
            }
            NodeKey::FloodAdvertInterval | NodeKey::AdvertInterval | NodeKey::DefaultRegion => !is_companion,
            NodeKey::AdvertHashSize => !is_companion && self.firmware.has_long_hashes(),
            NodeKey::Cad => !is_companion && self.firmware.has_cad(),
            NodeKey::FloodMaxUnscoped | NodeKey::FloodMaxAdvert => {
                (is_repeater || role == Role::Room) && self.firmware.has_separate_hop_limits()
            }
            NodeKey::LoopDetect => is_repeater && self.firmware.has_long_hashes(),
            NodeKey::Regions | NodeKey::NewRegions | NodeKey::RelayUnscoped => is_repeater,
            NodeKey::PanelTilt | NodeKey::PanelAzimuth | NodeKey::Overcast => self.panel_w.is_some(),
            NodeKey::AlertRate | NodeKey::UrgentAlerts => role == Role::Sensor,
            NodeKey::Phy => false,
            _ => self.movement.uses(key),
        }
    }
}

impl Plan {
    /// The values given for `node`, weakest first.
    pub(super) fn layers<'a>(
        &'a self,
        node: &'a Node,
    ) -> impl DoubleEndedIterator<Item = (Origin, &'a Overrides<NodeKey>)> + Clone {
        let defaults = if node.role == Role::Companion { &self.companion } else { &self.repeater };
        let profile = node.profile.as_ref().and_then(|name| self.profiles.get(name));
        [
            Some((Origin::Plan, defaults)),
            Some((Origin::Fitted, &node.fitted)),
            profile.map(|profile| (Origin::Profile, profile)),
            Some((Origin::Node, &node.settings)),
        ]
        .into_iter()
        .flatten()
    }

    pub fn settings_of(&self, node: &Node) -> NodeSettings {
        let is_stock = node.exists() && node.role != Role::Companion;
        let defaults = if is_stock { NodeSettings::stock } else { NodeSettings::built_in };
        let resolve = |firmware| {
            let mut settings = defaults(node.role, firmware, self.radio.modem());
            for (_, layer) in self.layers(node) {
                if let Some(device) = layer.device() {
                    // A moved or raised copy is no louder than its original.
                    let original = node.copy_of.and_then(|id| self.node(id)).unwrap_or(node);
                    settings.take_from(device, original.exists());
                }
                layer.apply(&mut settings);
            }
            // Settings know no place, and would take Europe's limit.
            let legal = |position| legal_duty_percent(position, settings.frequency_mhz);
            if settings.duty_percent.is_none() && legal(None).is_some() && legal(node.position).is_none() {
                settings.duty_percent = Some(STOCK_DUTY_PERCENT);
            }
            NodeSettings { phy: self.radio.phy, ..settings }
        };
        // Some built-in defaults depend on the firmware, which is itself a setting.
        let latest = resolve(Firmware::V1_17);
        if latest.firmware == Firmware::V1_17 { latest } else { resolve(latest.firmware) }
    }

    /// What a new node of this role would get.
    pub fn default_settings(&self, role: Role) -> NodeSettings {
        self.settings_of(&Node::new("", role, None))
    }

    /// For this node or its profile, as opposed to assumed, fitted or set for the whole plan.
    pub(crate) fn has_entered(&self, node: &Node, key: NodeKey) -> bool {
        matches!(self.origin_of(node, key), Origin::Node | Origin::Profile)
    }

    pub fn origin_of(&self, node: &Node, key: NodeKey) -> Origin {
        let is_modem =
            matches!(key, NodeKey::Phy | NodeKey::Frequency | NodeKey::Bandwidth | NodeKey::Sf | NodeKey::Cr);
        for (origin, layer) in self.layers(node).rev() {
            if layer.get(key).is_some() {
                return origin;
            }
            if GIVEN_BY_BOARD.contains(&key) && layer.device().is_some() {
                break;
            }
        }
        if is_modem { Origin::Plan } else { Origin::Assumed }
    }
}
