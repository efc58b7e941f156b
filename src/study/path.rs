//! Does this path work, both ways, and how high must the masts be?

use serde::Serialize;

use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::network::{Budget, Station, Verdict, shadowing};
use crate::plan::{Node, NodeId, NodeSettings, Plan};
use crate::propagation::{Clearance, ClearancePoint, Paths, Terminal};
use crate::terrain::Terrain;
use crate::units::{Db, Dbm, Metres};

/// Masts are tried in whole metres up to this.
pub const TALLEST_MAST_M: u32 = 60;
pub const LONGEST_PATH: Metres = Metres::from_km(2000.0);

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

    pub fn station(&self) -> Station {
        Station::new(&self.settings, Some(self.position))
    }
}

/// What depends on the ground is `None` where terrain is missing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PathReport {
    pub from: String,
    pub to: String,
    pub distance_km: f64,
    pub bearing_deg: f64,
    pub terrain_missing: bool,
    pub loss_db: Option<Db>,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Direction {
    #[serde(flatten)]
    pub budget: Budget,
    pub received_dbm: Dbm,
    pub snr_db: Db,
    pub margin_db: Db,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mast {
    pub height_m: Metres,
    /// The lowest whole height that gives a link both ways.
    pub lowest_m: Option<u32>,
    /// The weaker direction's margin at 1 m, 2 m and so on.
    pub margins_db: Vec<Db>,
}

impl From<Budget> for Direction {
    fn from(budget: Budget) -> Self {
        Self {
            budget,
            received_dbm: budget.received(),
            snr_db: budget.snr(),
            margin_db: budget.margin(),
            verdict: budget.verdict(),
        }
    }
}

impl Direction {
    /// The budget as it would be added up by hand; totals are marked `true`.
    pub fn lines(&self) -> [(&'static str, f64, &'static str, bool); 15] {
        let budget = &self.budget;
        let minus = |loss: Db| 0.0 - loss.0;
        [
            ("Transmit power", budget.tx_power_dbm.0, "dBm", false),
            ("Sender's cable", minus(budget.tx_cable_db), "dB", false),
            ("Sender's antenna", budget.tx_gain_dbi.0, "dBi", false),
            ("Sender's surroundings", minus(budget.tx_clutter_db), "dB", false),
            ("Path", minus(budget.path_loss_db), "dB", false),
            ("Shadowing", minus(budget.shadowing_db), "dB", false),
            ("Listener's surroundings", minus(budget.rx_clutter_db), "dB", false),
            ("Listener's antenna", budget.rx_gain_dbi.0, "dBi", false),
            ("Listener's cable", minus(budget.rx_cable_db), "dB", false),
            ("Received", self.received_dbm.0, "dBm", true),
            ("Noise floor", budget.noise_dbm.0, "dBm", false),
            ("SNR", self.snr_db.0, "dB", true),
            ("SNR needed", budget.snr_floor_db.0, "dB", false),
            ("Fade allowance", minus(budget.fade_allowance_db), "dB", false),
            ("Margin", self.margin_db.0, "dB", true),
        ]
    }
}

pub fn path(plan: &Plan, terrain: &Terrain, ends: [&Site; 2]) -> PathReport {
    let ([from, to], model) = (ends, plan.links.model());
    let (stations, distance) = (ends.map(Site::station), from.position.distance_to(to.position));
    let (frequency_mhz, heights) =
        (stations[0].path_frequency_mhz(&stations[1]), stations.map(|station| station.height));
    let profile = (distance <= LONGEST_PATH).then(|| terrain.profile(from.position, to.position)).flatten();
    let shadowing_db =
        from.node.zip(to.node).map_or(Db(0.0), |(first, second)| shadowing(&plan.links, [first, second]));

    let budgets = |stations: [Station; 2]| {
        let heights = stations.map(|station| station.height);
        let loss = match &profile {
            Some(profile) => model.loss_over(profile, frequency_mhz, heights),
            None => {
                let [from, to] = [0, 1].map(|end| Terminal::new(terrain, ends[end].position, heights[end]));
                (!model.needs_terrain())
                    .then(|| Paths::new(model, terrain).loss(frequency_mhz, &from, &to, Db(f64::INFINITY)))??
            }
        };
        Some([(0, 1), (1, 0)].map(|(from, to)| Budget {
            shadowing_db,
            ..Budget::new(&stations[from], &stations[to], loss, plan.links.fade_allowance_db)
        }))
    };
    let mast = |end: usize| {
        let margin_at = |height: u32| {
            let mut raised = stations;
            raised[end] = Station::new(
                &NodeSettings { height_m: Metres(height.into()), ..ends[end].settings.clone() },
                stations[end].position,
            );
            budgets(raised).map(|[forward, back]| Db(forward.margin().0.min(back.margin().0)))
        };
        let margins_db: Vec<Db> = (1..=TALLEST_MAST_M).map(margin_at).collect::<Option<_>>()?;
        let lowest_m = margins_db.iter().position(|margin| margin.0 > 0.0).map(|index| index as u32 + 1);
        Some(Mast { height_m: heights[end], lowest_m, margins_db })
    };

    let both_ways = budgets(stations);
    let clearance = profile.as_ref().map(|profile| Clearance::new(profile, heights, frequency_mhz));
    PathReport {
        from: from.name.clone(),
        to: to.name.clone(),
        distance_km: distance.km(),
        bearing_deg: from.position.bearing_to(to.position),
        terrain_missing: profile.is_none(),
        loss_db: both_ways.map(|[forward, _]| forward.path_loss_db),
        line_of_sight: clearance.as_ref().map(Clearance::has_line_of_sight),
        verdict: both_ways.map(|[forward, back]| forward.verdict().min(back.verdict())),
        obstruction: clearance.as_ref().map(Clearance::obstruction),
        forward: both_ways.map(|[forward, _]| forward.into()),
        back: both_ways.map(|[_, back]| back.into()),
        masts: mast(0).zip(mast(1)).map(Into::into),
        caution: model.caution(frequency_mhz, distance, heights),
        clearance,
    }
}

impl PathReport {
    /// What stands in the way, in a sentence.
    pub fn sight(&self) -> Option<String> {
        let worst = self.obstruction?;
        let (km, share) = (worst.distance_m.km(), worst.fresnel_share());
        Some(match share {
            0.6.. => "In sight, with the Fresnel zone clear.".into(),
            0.0.. => format!(
                "In sight, but the ground at {km:.1} km leaves only {:.0}% of the Fresnel radius.",
                100.0 * share
            ),
            _ => format!("Out of sight: the ground at {km:.1} km stands {:.0} m above the line.", -worst.clearance().0),
        })
    }

    /// The verdict in a sentence or two.
    pub fn summary(&self) -> String {
        let (Some(forward), Some(back), Some(masts)) = (self.forward, self.back, &self.masts) else {
            return "Terrain is missing along this path, so nothing can be said about it.".into();
        };
        let weaker = forward.margin_db.0.min(back.margin_db.0);
        let verdict = match (forward.verdict, back.verdict) {
            (Verdict::Incompatible, _) => {
                return "The two radios differ in frequency, bandwidth or spreading factor.".into();
            }
            (Verdict::Good, Verdict::Good) => return format!("A good link both ways, with {weaker:.0} dB to spare."),
            (Verdict::Blocked, Verdict::Blocked) if weaker.is_infinite() => return "Out of range.".into(),
            (Verdict::Blocked, Verdict::Blocked) => format!("No link: {:.0} dB short.", (-weaker).ceil()),
            (Verdict::Blocked, _) => format!("One way only: {} hears {}, but not the reverse.", self.from, self.to),
            (_, Verdict::Blocked) => format!("One way only: {} hears {}, but not the reverse.", self.to, self.from),
            _ => return format!("A marginal link both ways, with {weaker:.1} dB to spare."),
        };
        let cures: Vec<_> = masts
            .iter()
            .zip([&self.from, &self.to])
            .filter_map(|(mast, name)| Some(format!("{} m at {name}", mast.lowest_m?)))
            .collect();
        if cures.is_empty() {
            format!("{verdict} No mast up to {TALLEST_MAST_M} m at one end clears it.")
        } else {
            format!("{verdict} {} clears it.", cures.join(" or "))
        }
    }
}
