//! Editors for node settings, whether of nodes, of a role's defaults or of a profile.

use egui::{RichText, Sense, Ui};

use crate::measure::time_text;
use crate::meshcore::Role;
use crate::plan::{Key, Node, NodeKey, NodeSettings, Origin, Overrides, Plan, PowerState, Protocol, Section, Value};
use crate::propagation::Clutter;
use crate::study::proposal::changes::script;
use crate::study::sheet::Tone;
use crate::ui::controls::edit_nodes;
use crate::ui::kit::cards::{chip, fold};
use crate::ui::kit::widgets::{form, hint, setting};
use crate::ui::view::View;

/// Mixed values are looked for among this many of the selected nodes.
const MAX_COMPARED_NODES: usize = 500;

/// What most decides a site's links. These are always on show.
const SITE: &[NodeKey] =
    &[NodeKey::Height, NodeKey::Clutter, NodeKey::NoiseFloor, NodeKey::Board, NodeKey::TxPower, NodeKey::Gain];

/// These are for research, unless the node moves already.
const MOVEMENT: &[NodeKey] = {
    use NodeKey::*;
    &[Movement, Speed, MinSpeed, Pause, StopChance, MovingGroup]
};

/// The others, each under its title.
const GROUPS: [(&str, &[NodeKey]); 6] = {
    use NodeKey::*;
    [
        ("Antenna and cable", &[CableLoss, SiteLoss, SiteDoubt, Antenna, Azimuth, Beamwidth, FrontToBack]),
        (
            "Relaying, delays and hop limits",
            &[
                Repeat,
                MeshtasticRole,
                Willingness,
                TxDelay,
                DirectTxDelay,
                RxDelay,
                Duty,
                FloodMax,
                FloodMaxUnscoped,
                FloodMaxAdvert,
                LoopDetect,
            ],
        ),
        ("Regions", &[Regions, NewRegions, RelayUnscoped, MemberOf, DefaultRegion]),
        (
            "Firmware and adverts",
            &[
                Firmware,
                Chip,
                Cad,
                InterferenceThreshold,
                MultiAcks,
                FloodAdvertInterval,
                AdvertInterval,
                AdvertHashSize,
                AlertRate,
                UrgentAlerts,
            ],
        ),
        (
            "Battery and solar",
            &[
                MainsPowered,
                Battery,
                Voltage,
                TxCurrent,
                RxCurrent,
                IdleCurrent,
                SleepCurrent,
                PowerSaving,
                Panel,
                PanelTilt,
                PanelAzimuth,
                Overcast,
            ],
        ),
        ("Modem", &[Phy, Frequency, Bandwidth, Sf, Cr]),
    ]
};

/// Whose settings are being edited.
pub enum Target<'a> {
    Nodes(&'a [&'a Node]),
    Defaults(Role),
    Profile(&'a str),
}

impl Target<'_> {
    /// Nodes whose settings are the target's.
    fn samples(&self) -> Vec<Node> {
        match *self {
            Self::Nodes(nodes) => nodes.iter().take(MAX_COMPARED_NODES).map(|&node| node.clone()).collect(),
            Self::Defaults(role) => vec![Node::new("", role, None)],
            Self::Profile(name) => vec![Node { profile: Some(name.to_owned()), ..Node::new("", Role::Repeater, None) }],
        }
    }

    /// The origin of a value that was entered here.
    fn level(&self) -> Origin {
        match self {
            Self::Nodes(_) => Origin::Node,
            Self::Defaults(_) => Origin::Plan,
            Self::Profile(_) => Origin::Profile,
        }
    }

    /// Sends an edit that makes `change` to the target's own settings.
    fn edit(&self, view: View<'_>, label: &str, change: impl Fn(&mut Overrides<NodeKey>) + Send + Sync + 'static) {
        match *self {
            Self::Nodes(nodes) => edit_nodes(view, label, nodes, move |node| change(&mut node.settings)),
            Self::Defaults(Role::Companion) => view.edit(label, move |plan| change(&mut plan.companion)),
            Self::Defaults(_) => view.edit(label, move |plan| change(&mut plan.repeater)),
            Self::Profile(name) => {
                let name = name.to_owned();
                view.edit(label, move |plan| {
                    if let Some(profile) = plan.profiles.get_mut(&name) {
                        change(profile);
                    }
                });
            }
        }
    }
}

/// The target, with a sample of its nodes and their settings.
struct Editor<'a> {
    view: View<'a>,
    target: &'a Target<'a>,
    samples: Vec<(Node, NodeSettings)>,
}

impl<'a> Editor<'a> {
    fn new(view: View<'a>, target: &'a Target<'a>) -> Self {
        let plan = view.plan();
        let samples = target.samples().into_iter().map(|node| (node.clone(), plan.settings_of(&node))).collect();
        Self { view, target, samples }
    }

    /// Those of `keys` that have any effect.
    fn used(&self, keys: &[NodeKey]) -> Vec<NodeKey> {
        let plan = self.view.plan();
        let is_used = |key| self.samples.iter().any(|(node, settings)| settings.uses(node.role, key));
        keys.iter().copied().filter(|&key| plan.uses_node_key(key) && is_used(key)).collect()
    }

    fn rows(&self, ui: &mut Ui, keys: &[NodeKey]) {
        // A field that is half typed must not carry over to another selection.
        let nodes = self.samples.first().map(|(node, _)| (node.id, self.samples.len()));
        form(ui, (keys.first().map(|key| key.spec().key), nodes), |ui| {
            for key in self.used(keys) {
                row(ui, self.view, self.target, &self.samples, key);
            }
        });
    }

    fn fold(&self, ui: &mut Ui, title: &str, keys: &[NodeKey]) {
        if !self.used(keys).is_empty() {
            fold(ui, title, false, |ui| self.rows(ui, keys));
        }
    }
}

pub fn movement(ui: &mut Ui, view: View<'_>, target: &Target<'_>) {
    Editor::new(view, target).rows(ui, MOVEMENT);
}

pub fn show(ui: &mut Ui, view: View<'_>, target: &Target<'_>) {
    let plan = view.plan();
    let editor = Editor::new(view, target);
    editor.rows(ui, SITE);
    // A role's modem is the plan's radio, which has its own editor.
    for &(title, keys) in &GROUPS[..GROUPS.len() - usize::from(matches!(target, Target::Defaults(_)))] {
        editor.fold(ui, title, keys);
    }
    if !plan.tracks.is_empty() || editor.samples.iter().any(|(node, _)| plan.roams(node)) {
        editor.fold(ui, "Moving", MOVEMENT);
    }
    if let Target::Nodes([node]) = target
        && node.planned
        && plan.trial.protocol == Protocol::MeshCore
    {
        setup_commands(ui, &plan, node);
    }
}

/// The lines for a planned node, once it is built.
fn setup_commands(ui: &mut Ui, plan: &Plan, node: &Node) {
    let Some(script) = plan.index_of(node.id).and_then(|index| script(plan, plan, index)) else { return };
    fold(ui, "Setup commands", false, |ui| {
        for warning in &script.warnings {
            hint(ui, warning);
        }
        let lines = script.commands.join("\n");
        ui.label(RichText::new(&lines).monospace());
        if ui.button("Copy the commands").clicked() {
            ui.ctx().copy_text(lines);
        }
    });
}

fn row(ui: &mut Ui, view: View<'_>, target: &Target<'_>, samples: &[(Node, NodeSettings)], key: NodeKey) {
    let plan = view.plan();
    let spec = key.spec();
    let (first, settings) = &samples[0];
    let value = settings.get(key);
    let label = format!("Change {}", spec.label.to_lowercase());
    let effective = match key {
        NodeKey::Duty => Some(settings.duty_limit_percent()),
        NodeKey::NoiseFloor => Some(settings.noise().0),
        NodeKey::TxCurrent => Some(settings.current_ma(PowerState::Transmit)),
        NodeKey::RxCurrent => Some(settings.current_ma(PowerState::Receive)),
        NodeKey::IdleCurrent => Some(settings.current_ma(PowerState::Idle)),
        NodeKey::SleepCurrent => Some(settings.current_ma(PowerState::Sleep)),
        _ => None,
    };
    let enter = |value: Value| {
        target.edit(view, &label, move |settings| {
            // The editor has checked the value already.
            let _ = settings.set(key, value.clone());
        });
    };
    match setting(ui, spec, &value, effective) {
        Some(Ok(value)) => enter(value),
        Some(Err(cause)) => view.report_problem(cause),
        None => {}
    }
    let is_mixed = samples.iter().any(|(_, other)| other.get(key) != value);
    let origin = plan.origin_of(first, key);
    let is_from_map = key == NodeKey::Clutter && settings.clutter == Clutter::Auto && has_land_cover(view, first);
    let measured_at = plan.measured_at(first, key).filter(|_| matches!(target, Target::Nodes(_)));
    let when_measured = measured_at.map(|at| format!("Read off the radio on {}.", time_text(at)));
    let (mark, tone, meaning) = match origin {
        _ if is_mixed => ("mixed", Tone::Faint, "The selected nodes differ; the first one's value is shown."),
        _ if let Some(meaning) = &when_measured => ("measured", Tone::Good, meaning.as_str()),
        _ if origin == target.level() => ("entered", Tone::Faint, "Entered here."),
        _ if is_from_map => ("from map", Tone::Doubtful, "From the land cover map. Choose them if you know the site."),
        Origin::Assumed => (
            "assumed",
            Tone::Doubtful,
            "Nobody has entered this: it is the default of the firmware, the board or Ridgehop.",
        ),
        Origin::Fitted => ("fitted", Tone::Good, "Found by calibration. A value that you enter comes first."),
        Origin::Profile => ("profile", Tone::Faint, "From the node's profile."),
        _ => ("plan", Tone::Faint, "From the plan's settings."),
    };
    if samples.iter().any(|(node, _)| plan.origin_of(node, key) == target.level()) {
        if chip(ui, mark, tone, Sense::click()).on_hover_text(format!("{meaning} Click to clear it.")).clicked() {
            target.edit(view, &label, move |settings| settings.clear(key));
        }
    } else if mark == "assumed" && matches!(target, Target::Nodes(_)) {
        // Typing the value that is there already would change nothing, and so would not enter it.
        let help = format!("{meaning} Click to enter it, if you know it to be right.");
        if chip(ui, mark, tone, Sense::click()).on_hover_text(help).clicked() {
            enter(value);
        }
    } else {
        chip(ui, mark, tone, Sense::hover()).on_hover_text(meaning);
    }
    ui.end_row();
}

fn has_land_cover(view: View<'_>, node: &Node) -> bool {
    node.position.is_some_and(|position| view.terrain.cover().at(position).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_node_setting_has_one_editor() {
        let mut listed: Vec<_> = GROUPS.iter().flat_map(|group| group.1).chain(SITE).chain(MOVEMENT).copied().collect();
        listed.sort();
        assert_eq!(listed, NodeKey::ALL);
    }
}
