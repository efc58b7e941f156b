//! How the study is asked: its arguments, and its options in the window.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::nearby::{Candidate, NearbyReport, candidates, change, nearby};
use super::{PresetReport, preset};
use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::radio::{Modem, PRESETS};
use crate::study::interface::{CommandInputs, Form, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::study::sheet::{Report, Sheet};

const ALL_NEARBY: &str = "All nearby settings";

/// What moving the whole mesh to other radio settings would do.
#[derive(Clone, PartialEq)]
pub struct PresetStudy {
    /// Without it, each of the nearby settings is tried.
    modem: Option<Modem>,
}

/// What is typed after `preset`.
#[derive(Args, Serialize)]
pub struct PresetArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// A preset's name, or radio settings such as sf=7 bandwidth_khz=125 [default: each nearby setting in the plan's band]
    #[arg(value_name = "PRESET")]
    radio: Vec<String>,
}

/// The options of the preset study in the window.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PresetChoices {
    modem: Option<Modem>,
    lists_every_preset: bool,
}

/// The answer of `preset`, with or without settings to try.
#[derive(Serialize)]
#[serde(untagged)]
pub enum PresetAnswer {
    One(Box<PresetReport>),
    Nearby(NearbyReport),
}

impl Report for PresetAnswer {
    fn sheet(&self) -> Sheet {
        match self {
            Self::One(report) => report.sheet(),
            Self::Nearby(report) => report.sheet(),
        }
    }
}

impl Study for PresetStudy {
    const NAME: &'static str = "preset";
    const SUMMARY: Option<&'static str> = Some("What other radio settings, or another preset, would do");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Preset change",
        purpose: "Would other radio settings suit the mesh better?",
    }];

    type Arguments = PresetArguments;
    type Choices = PresetChoices;
    type Report = PresetAnswer;

    fn from_arguments(arguments: PresetArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let mut wanted = Plan::default();
        wanted.radio = plan.radio.clone();
        for word in &arguments.radio {
            let (key, value) = word.split_once('=').unwrap_or(("preset", word));
            let key = format!("radio.{}", key.trim_start_matches("radio."));
            wanted.set(&key, value)?;
        }
        let modem = (!arguments.radio.is_empty()).then(|| wanted.radio.modem());
        Ok(Invocation::new(plan, Self { modem }))
    }

    fn from_choices(choices: &PresetChoices, _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { modem: choices.modem })
    }

    fn form(choices: &mut PresetChoices, window: &WindowInputs<'_>, form: &mut dyn Form) {
        let mut offered = candidates(window.plan);
        if choices.lists_every_preset {
            let is_listed = |label: &str| offered.iter().any(|candidate| candidate.label == label);
            let others: Vec<_> =
                PRESETS.iter().filter(|preset| !is_listed(preset.label)).map(Candidate::from).collect();
            offered.extend(others);
        }
        let shown = choices.modem.map_or(ALL_NEARBY.into(), |modem| {
            let chosen = offered.iter().find(|candidate| candidate.modem == modem);
            chosen.map_or_else(|| change(&window.plan.radio.modem(), &modem), |candidate| candidate.label.clone())
        });
        let labels: Vec<_> = [ALL_NEARBY].into_iter().chain(offered.iter().map(|offer| offer.label.as_str())).collect();
        if let Some(place) = form.pick("Change to", "What is not named stays as it is.", &shown, &labels) {
            choices.modem = place.checked_sub(1).map(|place| offered[place].modem);
        }
        form.flag("List other bands and countries", &mut choices.lists_every_preset);
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<PresetAnswer> {
        Ok(match self.modem {
            Some(modem) => PresetAnswer::One(Box::new(preset(network, modem, context)?)),
            None => PresetAnswer::Nearby(nearby(network, context)?),
        })
    }
}
