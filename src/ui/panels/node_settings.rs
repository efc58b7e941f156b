//! Editors for node settings, whether of nodes, of a role's defaults or of a profile.

use egui::{CollapsingHeader, Label, RichText, Sense, Ui};

use crate::meshcore::Role;
use crate::plan::{Key, Node, NodeKey, NodeSettings, Origin, Overrides, Plan, PowerState, Protocol, Section, Value};
use crate::study::proposal::changes::script;
use crate::ui::controls::edit_nodes;
use crate::ui::kit::widgets::{form, hint, setting};
use crate::ui::view::View;

/// Mixed values are looked for among this many of the selected nodes.
const MAX_COMPARED_NODES: usize = 500;

/// A title, whether it starts open, and its settings.
const GROUPS: [(&str, bool, &[NodeKey]); 7] = {
    use NodeKey::*;
    [
        (
            "Site and antenna",
            true,
            &[
                Board,
                Height,
                TxPower,
                Gain,
                CableLoss,
                Clutter,
                SiteLoss,
                SiteDoubt,
                NoiseFloor,
                MainsPowered,
                Antenna,
                Azimuth,
                Beamwidth,
                FrontToBack,
            ],
        ),
        (
            "Relaying",
            false,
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
        ("Regions", false, &[Regions, NewRegions, RelayUnscoped, MemberOf, DefaultRegion]),
        (
            "Firmware and adverts",
            false,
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
            false,
            &[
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
        ("Moving", false, &[Movement, Speed, MinSpeed, Pause, StopChance, MovingGroup]),
        ("Modem", false, &[Phy, Frequency, Bandwidth, Sf, Cr]),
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

pub fn show(ui: &mut Ui, view: View<'_>, target: &Target<'_>) {
    let plan = view.plan();
    let samples: Vec<(Node, NodeSettings)> =
        target.samples().into_iter().map(|node| (node.clone(), plan.settings_of(&node))).collect();
    // A role's modem is the plan's radio, which has its own editor.
    let groups = &GROUPS[..GROUPS.len() - usize::from(matches!(target, Target::Defaults(_)))];
    for &(title, is_open, keys) in groups {
        let keys: Vec<_> = keys
            .iter()
            .copied()
            .filter(|&key| {
                plan.uses_node_key(key) && samples.iter().any(|(node, settings)| settings.uses(node.role, key))
            })
            .collect();
        if keys.is_empty() {
            continue;
        }
        // The same header for every selection, so that what was unfolded stays so.
        let header = CollapsingHeader::new(title).id_salt(title).default_open(is_open);
        let is_for_nodes = matches!(target, Target::Nodes(_));
        let scope = if is_for_nodes {
            egui::UiBuilder::new().scope_id(egui::Id::unique(("node settings", title)))
        } else {
            egui::UiBuilder::new()
        };
        ui.scope_builder(scope, |ui| {
            header.show_unindented(ui, |ui| {
                ui.push_id(samples.first().map(|(node, _)| (node.id, samples.len())), |ui| {
                    form(ui, title, |ui| {
                        for &key in &keys {
                            row(ui, view, target, &samples, key);
                        }
                    });
                });
            });
        });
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
    CollapsingHeader::new("Setup commands").show_unindented(ui, |ui| {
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
    let (mark, meaning) = match plan.origin_of(first, key) {
        _ if is_mixed => ("mixed", "The selected nodes differ; the first one's value is shown."),
        origin if origin == target.level() => ("entered", "Entered here."),
        Origin::Assumed => {
            ("assumed", "Nobody has entered this: it is the default of the firmware, the board or Ridgehop.")
        }
        Origin::Fitted => ("fitted", "Found by calibration. A value that you enter comes first."),
        Origin::Profile => ("profile", "From the node's profile."),
        _ => ("plan", "From the plan's settings."),
    };
    if samples.iter().any(|(node, _)| plan.origin_of(node, key) == target.level()) {
        if ui.link(RichText::new(mark).small()).on_hover_text(format!("{meaning} Click to clear it.")).clicked() {
            target.edit(view, &label, move |settings| settings.clear(key));
        }
    } else if mark == "assumed" && matches!(target, Target::Nodes(_)) {
        // Typing the value that is there already would change nothing, and so would not enter it.
        let mark = ui.add(Label::new(RichText::new(mark).small().weak()).sense(Sense::click()));
        if mark.on_hover_text(format!("{meaning} Click to enter it, if you know it to be right.")).clicked() {
            enter(value);
        }
    } else {
        ui.label(RichText::new(mark).small().weak()).on_hover_text(meaning);
    }
    ui.end_row();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_node_setting_has_one_editor() {
        let mut listed: Vec<_> = GROUPS.iter().flat_map(|group| group.2).copied().collect();
        listed.sort();
        assert_eq!(listed, NodeKey::ALL);
    }
}
