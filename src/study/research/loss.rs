//! What does a propagation model give for profiles that someone else prepared?

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, message_error};
use crate::files::{self, MAX_JSON_VALUES, MIB};
use crate::meshcore::Role;
use crate::network::odds::loss_range;
use crate::network::{Budget, Station};
use crate::plan::{Links, NodeSettings, Plan};
use crate::propagation::delta_bullington::DeltaBullington;
use crate::propagation::itm::{Conditions, Itm};
use crate::propagation::{Clutter, EFFECTIVE_EARTH_RADIUS, ModelKind};
use crate::terrain::Profile;
use crate::units::{Db, Metres};

message_error! {
    /// Why a line holds no case that can be solved.
    struct CaseError;
}

#[derive(Deserialize)]
struct Case {
    id: serde_json::Value,
    step_m: f64,
    elevations_m: Vec<f32>,
    tx_height_m: f64,
    rx_height_m: f64,
    freq_mhz: f64,
    tx_clutter: Option<Clutter>,
    rx_clutter: Option<Clutter>,
    effective_earth_radius_km: Option<f64>,
    #[serde(default)]
    sea_fraction: f64,
    #[serde(flatten)]
    conditions: Conditions,
}

/// The loss over one prepared profile.
#[derive(Serialize)]
pub struct CaseLoss {
    pub id: serde_json::Value,
    pub loss_db: Db,
    /// For a prediction: it holds the real loss four times in five.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss_range_db: Option<[Db; 2]>,
}

/// One case on each line of JSON. Without a model, the loss is the whole that `plan` predicts. With one it is that
/// model's alone, which for delta-Bullington is the diffraction.
pub fn losses(file: &Path, plan: &Plan, model: Option<ModelKind>) -> Result<Vec<CaseLoss>> {
    let text = files::read_text(file, 64 * MIB)?;
    if text.trim().is_empty() {
        return Err(Error::in_file(file, "it holds no cases"));
    }
    let solve = |line: &str| -> Result<CaseLoss, CaseError> {
        files::limit_json(line, MAX_JSON_VALUES).map_err(|cause| cause.to_string())?;
        let explain = |cause: serde_json::Error| {
            let field = files::field_at(&line[..line.floor_char_boundary(cause.column())])
                .filter(|_| cause.column() < line.trim_end().len());
            // The parser sees one line at a time, so its own line number would mislead.
            field.map(|field| format!("{field}: ")).unwrap_or_default()
                + &cause.to_string().replace("at line 1 column", "at column")
        };
        serde_json::from_str::<Case>(line).map_err(explain)?.solve(plan, model)
    };
    (text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()))
        .map(|(line, number)| solve(line).map_err(|cause| Error::at_line(file, number, cause)))
        .collect()
}

impl Case {
    fn solve(self, plan: &Plan, model: Option<ModelKind>) -> Result<CaseLoss, CaseError> {
        let conditions = Conditions { freq_mhz: self.freq_mhz, ..self.conditions };
        conditions.check()?;
        let radius = self.effective_earth_radius_km.map_or(EFFECTIVE_EARTH_RADIUS, Metres::from_km);
        let heights = [Metres(self.tx_height_m), Metres(self.rx_height_m)];
        let rules = [
            (self.elevations_m.len() >= 3, "elevations_m needs at least three points"),
            (
                self.elevations_m.iter().all(|height| (-500.0..=9000.0).contains(height)),
                "elevations_m must be from -500 to 9000",
            ),
            (
                self.step_m >= 0.01 && self.step_m * self.elevations_m.len() as f64 <= 3e6,
                "step_m must be at least 0.01, and the path at most 3000 km",
            ),
            (
                heights.iter().all(|height| (0.1..=3000.0).contains(&height.0)),
                "antenna heights must be from 0.1 to 3000 m",
            ),
            ((1000.0..=1e6).contains(&radius.km()), "effective_earth_radius_km must be from 1000 to 1000000"),
            ((0.0..=1.0).contains(&self.sea_fraction), "sea_fraction must be from 0 to 1"),
        ];
        if let Some((_, broken)) = rules.into_iter().find(|(holds, _)| !holds) {
            return Err(broken.into());
        }
        let profile = Profile { step: Metres(self.step_m), heights: self.elevations_m };
        let Some(kind) = model else {
            let usual = plan.default_settings(Role::Repeater);
            let [from, to] =
                [(heights[0], self.tx_clutter), (heights[1], self.rx_clutter)].map(|(height_m, clutter)| {
                    let clutter = clutter.unwrap_or(usual.clutter);
                    let settings = NodeSettings { height_m, clutter, frequency_mhz: self.freq_mhz, ..usual.clone() };
                    Station::in_cover(plan, &settings, None, true)
                });
            let loss = plan.links.model().loss_over(&profile, self.freq_mhz, [from.end(), to.end()]);
            let Budget { path_loss_db: loss_db, doubt_db, .. } = Budget::new(&from, &to, loss, &plan.links);
            return Ok(CaseLoss { id: self.id, loss_db, loss_range_db: Some(loss_range(loss_db, doubt_db)) });
        };
        let model = Links { model: kind, ..plan.links.clone() }.model();
        let loss_db = match kind {
            ModelKind::DeltaBullington => {
                DeltaBullington::new(self.freq_mhz, radius, conditions.polarization, self.sea_fraction)
                    .diffraction(&profile, heights)
            }
            ModelKind::Itm => Itm::new(&conditions).loss(&profile, heights),
            _ => model.bare_loss_over(&profile, self.freq_mhz, heights).loss + model.excess,
        };
        Ok(CaseLoss { id: self.id, loss_db, loss_range_db: None })
    }
}
