//! The settings that hold for a whole plan.

use super::fields::{Kind, section};
use super::validate::MAX_SECONDS;
use crate::choice::choice;
use crate::propagation::itm::Climate;
use crate::propagation::{Model, ModelKind};
use crate::radio::{BANDWIDTHS_KHZ, Modem, Phy};
use crate::units::{Db, Metres};

pub(super) const FREQUENCY: Kind = Kind::number(150.0, 2500.0, "MHz");
pub(super) const BANDWIDTH: Kind = Kind::OneOf { values: &BANDWIDTHS_KHZ, unit: "kHz" };
pub(super) const SPREADING_FACTOR: Kind = Kind::whole(5, 12, "");
pub(super) const CODING_RATE: Kind = Kind::whole(5, 8, "");
pub(super) const HASH_SIZE: Kind = Kind::whole(1, 3, "bytes");
/// How far the model is off over a whole set of measurements, as a root mean square over four sets.
pub(crate) const DEFAULT_SHARED_DOUBT: Db = Db(4.0);
const EXCESS: Kind = Kind::number(-30.0, 60.0, "dB");
pub(super) const RATE: Kind = Kind::number(0.0, 3600.0, "an hour");

section! {
    /// The modem that every node uses unless it is given its own. The defaults are the firmware's.
    Radio by RadioKey {
        Phy phy: Phy = Phy::Lora, Kind::choice::<Phy>(), "Kind", "LoRa, or a fixed-rate radio for AODV, DSR, OLSR and ZRP.";
        Frequency frequency_mhz: f64 = 869.618, FREQUENCY, "Frequency", "The centre of the channel.";
        Bandwidth bandwidth_khz: f64 = 62.5, BANDWIDTH, "Bandwidth", "Narrower reaches further and takes longer.";
        Sf sf: u8 = 8, SPREADING_FACTOR, "Spreading factor", "Each step up gains 2.5 dB and nearly doubles the airtime.";
        Cr cr: u8 = 5, CODING_RATE, "Coding rate", "5 to 8 stand for 4/5 to 4/8. Nodes need not agree on it.";
    }
}

impl Radio {
    pub fn modem(&self) -> Modem {
        Modem {
            phy: Phy::Lora,
            frequency_mhz: self.frequency_mhz,
            bandwidth_khz: self.bandwidth_khz,
            sf: self.sf,
            cr: self.cr,
        }
        .on(self.phy)
    }
}

impl From<Modem> for Radio {
    fn from(Modem { phy, frequency_mhz, bandwidth_khz, sf, cr }: Modem) -> Self {
        let bandwidth_khz = if phy == Phy::Lora { bandwidth_khz } else { Self::default().bandwidth_khz };
        Self { phy, frequency_mhz, bandwidth_khz, sf, cr }
    }
}

choice! {
    /// Whether links are predicted from terrain, taken from observations, or both.
    pub enum LinkSource {
        Terrain = ("terrain", "Predicted only"),
        Observed = ("observed", "Observed only"),
        Blend = ("blend", "Observed, else predicted"),
    }
}

section! {
    /// How links are found.
    Links by LinksKey {
        Source source: LinkSource = LinkSource::Blend, Kind::choice::<LinkSource>(), "Links from",
            "Predicted from terrain, observed on air, or for each direction the observation if there is one.";
        FadeAllowance fade_allowance_db: Db = Db(10.0), Kind::number(0.0, 60.0, "dB"), "Fade allowance",
            "Held back from a predicted signal before it counts as a link, for fading and for what the model cannot see.";
        Model model: ModelKind = ModelKind::DeltaBullington, Kind::choice::<ModelKind>(), "Propagation",
            "The path loss model for links and coverage alike.";
        ExcessLoss excess_loss_db: Option<Db> = None, EXCESS.or_unset("as calibrated"), "Excess loss",
            "Added to every predicted path, on top of the loss from the ground and the surroundings.";
        FittedExcessLoss fitted_excess_db: Db = Db(0.0), EXCESS, "Calibrated excess",
            "The excess loss that calibration found. One that you enter is used instead.";
        FittedSurroundings fitted_surroundings: f64 = 1.0, Kind::number(0.0, 4.0, ""), "Calibrated surroundings",
            "Calibration multiplies the height of the trees and buildings by this, where nobody has entered them.";
        FittedScatter fitted_scatter: f64 = 1.0, Kind::number(0.0, 4.0, ""), "Calibrated scatter",
            "Calibration multiplies the doubt about each path and site by this.";
        FittedSharedDoubt fitted_shared_doubt_db: Db = DEFAULT_SHARED_DOUBT, Kind::number(0.0, 30.0, "dB"), "Calibrated doubt",
            "How far all predicted paths may be off together, as a standard deviation. Calibration narrows it.";
        PlausibleMeshes plausible_meshes: bool = true, Kind::Flag, "Plausible meshes",
            "Each trial draws the errors of the predicted links afresh. Without it, every link is just as predicted.";
        MaxRange max_range_km: f64 = 200.0, Kind::number(0.001, 1000.0, "km"), "Longest path", "Nothing is predicted beyond this distance.";
        Shadowing shadowing_db: Db = Db(0.0), Kind::number(0.0, 20.0, "dB"), "Shadowing",
            "The standard deviation of a fixed random loss on each predicted pair, the same both ways.";
        ShadowingSeed shadowing_seed: u32 = 1, Kind::whole(0, u32::MAX, ""), "Shadowing seed", "Another number gives another draw of shadowing.";
        Exponent exponent: f64 = 2.7, Kind::number(2.0, 6.0, ""), "Exponent", "For log-distance: 2 is free space, 3 to 4 a town.";
        FixedRange fixed_range_km: f64 = 5.0, Kind::number(0.001, 1000.0, "km"), "Fixed range", "For fixed range: every pair within it is linked, and no other.";
        Climate climate: Climate = Climate::ContinentalTemperate, Kind::choice::<Climate>(), "Climate", "For Longley-Rice: the radio climate.";
    }
}

impl Links {
    pub fn model(&self) -> Model {
        Model {
            kind: self.model,
            exponent: self.exponent,
            fixed_range: Metres::from_km(self.fixed_range_km),
            climate: self.climate,
            excess: self.excess_loss_db.unwrap_or(self.fitted_excess_db),
            surroundings_scale: self.fitted_surroundings,
        }
    }

    pub(crate) fn max_range(&self) -> Metres {
        Metres::from_km(self.max_range_km)
    }

    /// No signal goes farther, under this model.
    pub(crate) fn signal_range(&self) -> Metres {
        // A metre more, so that rounding loses no pair at exactly the fixed range.
        let of_model = if self.model == ModelKind::FixedRange { self.fixed_range_km + 0.001 } else { f64::INFINITY };
        Metres::from_km(self.max_range_km.min(of_model))
    }

    pub(crate) fn needs_terrain(&self) -> bool {
        self.source != LinkSource::Observed && self.model().needs_terrain()
    }

    /// Whether the setting has any effect with the others as they are.
    pub fn uses(&self, key: LinksKey) -> bool {
        match key {
            LinksKey::Exponent => self.model == ModelKind::LogDistance,
            LinksKey::FixedRange => self.model == ModelKind::FixedRange,
            LinksKey::Climate => self.model == ModelKind::Itm,
            LinksKey::FittedExcessLoss => self.excess_loss_db.is_none() && self.fitted_excess_db != Db(0.0),
            LinksKey::FittedSurroundings => self.fitted_surroundings != 1.0,
            LinksKey::FittedScatter => self.fitted_scatter != 1.0,
            LinksKey::FittedSharedDoubt => self.fitted_shared_doubt_db != DEFAULT_SHARED_DOUBT,
            LinksKey::PlausibleMeshes => self.needs_terrain(),
            LinksKey::ShadowingSeed => self.shadowing_db.0 > 0.0,
            _ => true,
        }
    }
}

choice! {
    /// The rule that decides whether a frame survives noise and collisions.
    pub enum ChannelModel {
        Physical = ("physical", "Physical"),
        Classic = ("classic", "Classic"),
        Sum = ("sum", "Sum above sensitivity"),
    }
}

choice! {
    /// The distribution of a signal's strength from frame to frame.
    pub enum Fading {
        Gaussian = ("gaussian", "Gaussian, in dB"),
        Rayleigh = ("rayleigh", "Rayleigh"),
        Rician = ("rician", "Rician"),
    }
}

section! {
    /// How frames fade and collide.
    Channel by ChannelKey {
        Model model: ChannelModel = ChannelModel::Physical, Kind::choice::<ChannelModel>(), "Channel model",
            "Physical is the truer one. Classic keeps the simplifications of earlier simulators, for comparison with them. Sum loses a frame whenever the others add up to more than the sensitivity.";
        Fading fading: Fading = Fading::Gaussian, Kind::choice::<Fading>(), "Fading", "How a signal's strength varies from frame to frame.";
        FadingSpread fading_db: Db = Db(2.0), Kind::number(0.0, 20.0, "dB"), "Fading spread", "For Gaussian fading: the standard deviation. 0 turns it off.";
        RicianK rician_k_db: Db = Db(10.0), Kind::number(-10.0, 25.0, "dB"), "Rician K", "For Rician fading: the steady part of the signal over the scattered part.";
        ErrorCurve error_curve_db: Db = Db(1.0), Kind::number(0.0, 10.0, "dB"), "Error curve",
            "The width of the logistic curve from failure to success round the decoding floor. 0 is a hard threshold.";
        Capture capture_db: Db = Db(6.0), Kind::number(0.0, 30.0, "dB"), "Capture margin", "How far a frame must exceed what overlaps it in order to survive.";
    }
}

impl Channel {
    pub fn uses(&self, key: ChannelKey) -> bool {
        match key {
            ChannelKey::FadingSpread => self.fading == Fading::Gaussian,
            ChannelKey::RicianK => self.fading == Fading::Rician,
            _ => true,
        }
    }
}

section! {
    /// What people send. A group can override any of it for its members.
    Traffic by TrafficKey {
        People people: Option<u32> = None, Kind::whole(0, 100_000, "").or_unset("automatic"), "People",
            "Shared among the companions. Automatic is one each, or 20 assumed people if the plan has no companions.";
        ChannelRate channel_per_hour: f64 = 4.0, RATE, "Channel messages", "For each person.";
        DirectRate direct_per_hour: f64 = 1.0, RATE, "Direct messages", "For each person, to another one.";
        RoomRate room_posts_per_hour: f64 = 0.0, RATE, "Room posts", "For each person, to a room server, which passes it on to its other clients.";
        RequestRate requests_per_hour: f64 = 0.0, RATE, "Other floods",
            "For each person: logins, status requests and their replies. They take airtime and do not count as messages.";
        RequestBytes request_bytes: u8 = 20, Kind::whole(1, 184, "bytes"), "Their payload",
            "The mean payload of those other floods.";
        TextBytes text_bytes: u8 = 40, Kind::whole(1, 160, "bytes"), "Text length", "The mean. Lengths are even from half of it to one and a half times.";
        HashSize hash_size: u8 = 1, HASH_SIZE, "Path hash size", "How many bytes each relay adds to a message's path.";
        Region region: Option<String> = None, Kind::Regions { max: 1 }, "Region", "The region that floods are scoped to; none leaves them unscoped.";
        LocalShare local_percent: f64 = 0.0, Kind::number(0.0, 100.0, "%"), "Kept in region",
            "The share of channel messages that a member of a region scopes to it; to the first, if it has several.";
        KnownRoutes known_routes_percent: f64 = 50.0, Kind::number(0.0, 100.0, "%"), "Routes known",
            "The share of conversations whose two ends learnt a route before the trial.";
        Adverts adverts: bool = true, Kind::Flag, "Adverts", "Whether nodes advertise themselves on their timers.";
    }
}

impl Traffic {
    /// All that one person sends.
    pub fn per_hour(&self) -> f64 {
        self.channel_per_hour + self.direct_per_hour + self.room_posts_per_hour + self.requests_per_hour
    }
}

choice! {
    /// The mesh protocol that the nodes run.
    pub enum Protocol {
        MeshCore = ("meshcore", "MeshCore"),
        Meshtastic = ("meshtastic", "Meshtastic"),
        Aodv = ("aodv", "AODV"),
        Dsr = ("dsr", "DSR"),
        Olsr = ("olsr", "OLSR"),
        OlsrV2 = ("olsrv2", "OLSRv2"),
        Zrp = ("zrp", "ZRP"),
    }
}

choice! {
    /// How much of its duty cycle budget a node has when a trial starts.
    pub enum DutyAtStart {
        Steady = ("steady", "As after hours of this load"),
        Full = ("full", "Full, as after a reboot"),
    }
}

section! {
    /// How one trial runs.
    Trial by TrialKey {
        Protocol protocol: Protocol = Protocol::MeshCore, Kind::choice::<Protocol>(), "Protocol", "What the nodes run.";
        Duration duration_s: f64 = 600.0, Kind::number(0.001, MAX_SECONDS, "s"), "Duration", "The span in which measured traffic starts.";
        WarmUp warm_up_s: f64 = 30.0, Kind::number(0.0, MAX_SECONDS, "s"), "Warm-up",
            "Unmeasured traffic runs for this long before and after the span, so that its edges meet the same load.";
        HardStop hard_stop_s: Option<f64> = None, Kind::number(0.0, MAX_SECONDS, "s").or_unset("no stop"), "Hard stop",
            "Nothing more is sent after this time. Without it, traffic runs until it has settled.";
        RedrawListed redraw_listed: bool = false, Kind::Flag, "Redraw listed",
            "Gives listed messages new times, and the channel ones new senders, in every trial.";
        DutyAtStart duty_at_start: DutyAtStart = DutyAtStart::Steady, Kind::choice::<DutyAtStart>(), "Duty budget",
            "Steady takes the traffic for a lasting load, so that duty limits bind. Full suits a one-off burst.";
    }
}

impl Trial {
    /// The measured span, less what a hard stop cuts off.
    pub(crate) fn measured_s(&self) -> f64 {
        self.duration_s.min(self.hard_stop_s.unwrap_or(f64::INFINITY))
    }
}
