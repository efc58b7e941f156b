//! Does this path work, both ways, and how high must the masts be?

mod chain;
mod study;

use serde::Serialize;

pub(crate) use self::study::PathStudy;
use crate::geo::{LatLon, Ray};
use crate::meshcore::Role;
use crate::network::odds::loss_range;
use crate::network::{Budget, Station, Verdict, shadowing};
use crate::plan::{LinkSource, Node, NodeId, NodeSettings, Plan};
use crate::propagation::{BareLoss, Clearance, ClearancePoint, Paths, Surroundings, Terminal};
use crate::study::wording::figures::chance;
use crate::terrain::{Cover, Terrain};
use crate::units::{Db, Dbm, Metres, Units};

/// Masts are tried in whole metres up to this.
pub(crate) const MAX_MAST_M: u32 = 60;
pub(crate) const MAX_PATH_LENGTH: Metres = Metres::from_km(2000.0);

/// One end of a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub name: String,
    pub position: LatLon,
    pub settings: NodeSettings,
    pub node: Option<NodeId>,
}

impl Site {
    /// `None` if the node is unplaced.
    pub fn of_node(plan: &Plan, node: &Node) -> Option<Self> {
        Some(Self {
            name: node.name.clone(),
            position: node.position?,
            settings: plan.settings_of(node),
            node: Some(node.id),
        })
    }

    /// What a new node of this role would be at `position`.
    pub fn at(plan: &Plan, name: impl Into<String>, role: Role, position: LatLon) -> Self {
        Self { name: name.into(), position, settings: plan.default_settings(role), node: None }
    }

    pub fn station(&self, plan: &Plan, terrain: &Terrain) -> Station {
        let node = self.node.and_then(|id| plan.node(id));
        match node.filter(|node| plan.settings_of(node).height_m == self.settings.height_m) {
            Some(node) => Station::of_node(plan, terrain, node, &self.settings),
            None => Station::new(plan, terrain, &self.settings, Some(self.position)),
        }
    }
}

/// The prediction for one path in both directions. What depends on the ground is `None` where terrain is missing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PathReport {
    pub from: String,
    pub to: String,
    pub distance_km: f64,
    pub bearing_deg: f64,
    pub terrain_missing: bool,
    /// With the surroundings, and whatever calibration adds.
    pub loss_db: Option<Db>,
    /// Holds the real loss four times in five.
    pub loss_range_db: Option<[Db; 2]>,
    /// The part of the loss that the surroundings of both ends add.
    pub surroundings_db: Option<Db>,
    /// `None` for an end whose surroundings the model does not count.
    pub surroundings: [Option<Surroundings>; 2],
    /// The chance that the link works both ways, by the prediction alone.
    pub chance: Option<f64>,
    /// Whether the plan lists it as observed: there, and back.
    pub observed: [bool; 2],
    pub line_of_sight: Option<bool>,
    /// The weaker direction's.
    pub verdict: Option<Verdict>,
    pub obstruction: Option<ClearancePoint>,
    pub forward: Option<Direction>,
    pub back: Option<Direction>,
    /// For each end, with the other as it is.
    pub masts: Option<[Mast; 2]>,
    pub caution: Option<&'static str>,
    #[serde(skip)]
    pub clearance: Option<Clearance>,
    /// At each point of the clearance.
    #[serde(skip)]
    pub cover: Vec<Option<Cover>>,
}

/// The link budget of one direction of a path, with its totals.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Direction {
    #[serde(flatten)]
    pub budget: Budget,
    pub received_dbm: Dbm,
    pub snr_db: Db,
    pub margin_db: Db,
    pub chance: f64,
    pub verdict: Verdict,
}

/// How the link changes with the height of the mast at one end.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mast {
    pub height_m: Metres,
    /// The lowest whole height that gives a good link both ways.
    pub lowest_m: Option<u32>,
    /// The weaker direction's margin at 1 m, 2 m and so on.
    pub margins_db: Vec<Db>,
    pub chances: Vec<f64>,
}

impl From<Budget> for Direction {
    fn from(budget: Budget) -> Self {
        Self {
            budget,
            received_dbm: budget.received(),
            snr_db: budget.snr(),
            margin_db: budget.margin(),
            chance: budget.chance(),
            verdict: budget.verdict(),
        }
    }
}

impl Direction {
    /// The budget as it would be added up by hand; totals are marked `true`.
    pub fn lines(&self) -> [(&'static str, f64, &'static str, bool); 14] {
        let budget = &self.budget;
        let minus = |loss: Db| 0.0 - loss.0;
        [
            ("Transmit power", budget.tx_power_dbm.0, "dBm", false),
            ("Sender's cable", minus(budget.tx_cable_db), "dB", false),
            ("Sender's antenna", budget.tx_gain_dbi.0, "dBi", false),
            ("Path and surroundings", minus(budget.path_loss_db), "dB", false),
            ("Shadowing", minus(budget.shadowing_db), "dB", false),
            ("Listener's antenna", budget.rx_gain_dbi.0, "dBi", false),
            ("Listener's cable", minus(budget.rx_cable_db), "dB", false),
            ("Received", self.received_dbm.0, "dBm", true),
            ("Noise floor", budget.noise_dbm.0, "dBm", false),
            ("SNR", self.snr_db.0, "dB", true),
            ("SNR needed", budget.snr_floor_db.0, "dB", false),
            ("Fade allowance", minus(budget.fade_allowance_db), "dB", false),
            ("Margin", self.margin_db.0, "dB", true),
            ("Chance", 100.0 * self.chance, "%", true),
        ]
    }
}

pub fn path(plan: &Plan, terrain: &Terrain, ends: [&Site; 2]) -> PathReport {
    let [from, to] = ends;
    let model = plan.links.model();
    let stations = ends.map(|site| site.station(plan, terrain));
    let distance = from.position.distance_to(to.position);
    let frequency_mhz = stations[0].path_frequency_mhz(&stations[1]);
    let heights = stations.map(|station| station.height);
    let profile = (distance <= MAX_PATH_LENGTH).then(|| terrain.profile(from.position, to.position)).flatten();
    let ids = from.node.zip(to.node);
    let shadowing_db = ids.map_or(Db(0.0), |ids| shadowing(&plan.links, ids.into()));

    let bare_loss = |stations: &[Station; 2]| -> Option<BareLoss> {
        match &profile {
            Some(profile) => Some(model.bare_loss_over(profile, frequency_mhz, stations.map(|station| station.height))),
            None if model.needs_terrain() => None,
            None => {
                let [from, to] = [0, 1].map(|end| Terminal::new(terrain, ends[end].position, stations[end].end()));
                Paths::new(model, terrain).bare_loss(frequency_mhz, &from, &to, Db(f64::INFINITY))
            }
        }
    };
    let budgets = |stations: [Station; 2]| {
        let loss = model.whole_loss(&bare_loss(&stations)?, frequency_mhz, stations.map(|station| station.end()));
        let budget = |(from, to): (usize, usize)| Budget::new(&stations[from], &stations[to], loss, &plan.links);
        Some([(0, 1), (1, 0)].map(budget).map(|budget| Budget { shadowing_db, ..budget }))
    };
    let mast = |end: usize| {
        let weaker_at = |height: u32| {
            let settings = NodeSettings { height_m: Metres(height.into()), ..ends[end].settings.clone() };
            let mut raised = stations;
            raised[end] = Station::new(plan, terrain, &settings, stations[end].position);
            budgets(raised).map(Budget::weaker)
        };
        let weaker: Vec<Budget> = (1..=MAX_MAST_M).map(weaker_at).collect::<Option<_>>()?;
        Some(Mast {
            height_m: heights[end],
            lowest_m: (1..)
                .zip(&weaker)
                .find(|(_, budget)| budget.verdict() == Verdict::Good)
                .map(|(metres, _)| metres),
            margins_db: weaker.iter().map(Budget::margin).collect(),
            chances: weaker.iter().map(Budget::chance).collect(),
        })
    };
    let is_observed = |(from, to): (NodeId, NodeId)| {
        plan.links.source != LinkSource::Terrain
            && plan.observed_links.iter().any(|link| link.from == from && link.to == to)
    };

    let both_ways = budgets(stations);
    let weaker = both_ways.map(Budget::weaker);
    let clearance = profile.as_ref().map(|profile| Clearance::new(profile, heights, frequency_mhz));
    let (ray, _) = Ray::between(from.position.unit_vector(), to.position.unit_vector());
    let points = clearance.iter().flat_map(|clearance| &clearance.points);
    let surroundings_loss = |bare| model.surroundings_loss(&bare, frequency_mhz, stations.map(|station| station.end()));
    PathReport {
        from: from.name.clone(),
        to: to.name.clone(),
        distance_km: distance.km(),
        bearing_deg: from.position.bearing_to(to.position),
        terrain_missing: profile.is_none(),
        loss_db: weaker.map(|budget| budget.path_loss_db),
        loss_range_db: weaker.map(|budget| loss_range(budget.path_loss_db, budget.doubt_db)),
        surroundings_db: bare_loss(&stations).map(surroundings_loss),
        surroundings: stations.map(|station| model.counts(station.surroundings).then_some(station.surroundings)),
        chance: weaker.as_ref().map(Budget::chance),
        observed: [ids, to.node.zip(from.node)].map(|ids| ids.is_some_and(is_observed)),
        line_of_sight: clearance.as_ref().map(Clearance::has_line_of_sight),
        verdict: weaker.as_ref().map(Budget::verdict),
        obstruction: clearance.as_ref().map(Clearance::obstruction),
        forward: both_ways.map(|[forward, _]| forward.into()),
        back: both_ways.map(|[_, back]| back.into()),
        masts: mast(0).zip(mast(1)).map(Into::into),
        caution: model.caution(frequency_mhz, distance, heights),
        cover: points.map(|point| terrain.cover().at(ray.at(point.distance_m))).collect(),
        clearance,
    }
}

impl PathReport {
    /// What stands in the way, in a sentence.
    pub(crate) fn sight(&self, units: Units) -> Option<String> {
        let worst = self.obstruction?;
        let along = units.distance(worst.distance_m, 1);
        let share = worst.fresnel_share();
        Some(match share {
            0.6.. => "In sight, with the Fresnel zone clear.".into(),
            0.0.. => {
                format!("In sight, but the ground at {along} leaves only {:.0}% of the Fresnel radius.", 100.0 * share)
            }
            _ => {
                let above = units.length(Metres(-worst.clearance().0));
                format!("Out of sight: the ground at {along} stands {above} above the line.")
            }
        })
    }

    /// What stands round the two ends, and what that costs, in a sentence or two.
    pub(crate) fn describe_surroundings(&self) -> Option<String> {
        let at_ends = self.surroundings.iter().zip([&self.from, &self.to]);
        let at_ends: Vec<_> =
            at_ends.filter_map(|(surroundings, name)| Some(format!("at {name} {}", surroundings.as_ref()?))).collect();
        let loss = self.surroundings_db.filter(|_| !at_ends.is_empty())?;
        Some(format!("Surroundings add {:.0} dB: {}.", loss.0, at_ends.join("; ")))
    }

    /// The verdict in a sentence or two. What was observed comes before what is predicted.
    pub fn summary(&self, units: Units) -> String {
        let predicted = self.chance.map(|odds| format!(" The prediction alone gives it a chance of {}.", chance(odds)));
        let heard = |listener: &str, sender: &str| format!("{listener} has been observed to hear {sender}.");
        match self.observed {
            [true, true] => format!("This link has been observed both ways.{}", predicted.unwrap_or_default()),
            [true, false] => {
                format!("{} By the prediction alone: {}", heard(&self.to, &self.from), self.prediction(units))
            }
            [false, true] => {
                format!("{} By the prediction alone: {}", heard(&self.from, &self.to), self.prediction(units))
            }
            [false, false] => self.prediction(units),
        }
    }

    fn prediction(&self, units: Units) -> String {
        let (Some(forward), Some(back), Some(masts)) = (self.forward, self.back, &self.masts) else {
            return "Terrain is missing along this path, so nothing can be said about it.".into();
        };
        let weaker = Budget::weaker([forward.budget, back.budget]);
        let odds =
            if weaker.doubt_db.0 > 0.0 { format!(" (chance {})", chance(weaker.chance())) } else { String::new() };
        let one_way = |listener: &str, sender: &str| {
            format!("Probably one way only: {listener} hears {sender}, but the reverse is unlikely{odds}.")
        };
        let verdict = match (forward.verdict, back.verdict) {
            (Verdict::Incompatible, _) => {
                return "The two radios differ in frequency, bandwidth or spreading factor.".into();
            }
            (Verdict::Good, Verdict::Good) => {
                return format!("A good link both ways{odds}, with {:.0} dB to spare.", weaker.margin().0);
            }
            (Verdict::Blocked, Verdict::Blocked) if weaker.margin().0.is_infinite() => return "Out of range.".into(),
            (Verdict::Blocked, Verdict::Blocked) => {
                format!("A link is unlikely{odds}: the signal is {:.0} dB too weak.", (-weaker.over_floor().0).ceil())
            }
            (Verdict::Blocked, _) => one_way(&self.from, &self.to),
            (_, Verdict::Blocked) => one_way(&self.to, &self.from),
            _ => format!("An uncertain link both ways{odds}."),
        };
        let fixes: Vec<_> = masts
            .iter()
            .zip([&self.from, &self.to])
            .filter_map(|(mast, name)| Some(format!("{} at {name}", units.length(Metres(mast.lowest_m?.into())))))
            .collect();
        if fixes.is_empty() {
            let tallest = units.length(Metres(MAX_MAST_M.into()));
            format!("{verdict} No mast up to {tallest} at one end makes it good.")
        } else {
            format!("{verdict} {} makes it good.", fixes.join(" or "))
        }
    }
}
