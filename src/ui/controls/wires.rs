//! Editors for wires, their profiles, and the bridges of the selected nodes.

use egui::{CollapsingHeader, RichText, Ui};

use crate::meshcore::Role;
use crate::plan::{Cable, Key, Node, Overrides, Plan, Section};
use crate::ui::controls::section;
use crate::ui::kit::widgets::{form, hint, pick, setting, text_field};
use crate::ui::view::View;

const MAX_BRIDGES: usize = 8;

/// An edit that is refused, with the cause, if it would leave the bridges or the service at odds.
pub fn edit_wired(view: View<'_>, label: &str, change: impl Fn(&mut Plan) + Send + Sync + 'static) {
    view.try_edit(label, move |plan| {
        change(plan);
        plan.validate_wired().map_err(|problem| problem.cause)
    });
}

/// Editors for settings that are `inherited` until they are entered.
pub fn overrides<K: Key>(
    ui: &mut Ui,
    id: &str,
    inherited: &K::Section,
    own: &mut Overrides<K>,
    is_shown: impl Fn(K) -> bool,
) {
    let settings = own.over(inherited);
    form(ui, id, |ui| {
        for &key in K::ALL.iter().filter(|&&key| is_shown(key)) {
            // A field keeps to its setting's range, so there is no refusal to show.
            if let Some(Ok(value)) = setting(ui, key.spec(), &settings.get(key), None) {
                let _ = own.set(key, value);
            }
            if own.get(key).is_some()
                && ui.link(RichText::new("entered").small()).on_hover_text("Click to clear it.").clicked()
            {
                own.clear(key);
            }
            ui.end_row();
        }
    });
}

/// Editors for both directions of `own`, which comes after the cables `beneath` it.
pub fn cable(ui: &mut Ui, plan: &Plan, beneath: &[&Cable], own: &mut Cable, titles: [&str; 2]) {
    if !plan.wire_profiles.is_empty() {
        form(ui, "wire profile", |ui| {
            let label = ui.label("Wire profile");
            let text = |name: &Option<String>| name.clone().unwrap_or_else(|| "None".into());
            let names = [None].into_iter().chain(plan.wire_profiles.keys().cloned().map(Some));
            own.profile = pick(ui, &label, &text(&own.profile), names.map(|name| (name.clone(), text(&name))))
                .unwrap_or(own.profile.take());
        });
    }
    let shared = Cable { profile: own.profile.clone(), both: own.both.clone(), ..Cable::default() };
    let inherited = plan.wires_of(&[beneath, &[&shared]].concat());
    for (side, direction) in [&mut own.up, &mut own.down].into_iter().enumerate() {
        let header = CollapsingHeader::new(titles[side]).id_salt(("wire", side));
        header.show_unindented(ui, |ui| overrides(ui, "wire", &inherited[side], direction, |_| true));
    }
}

/// The plan's default wire and its profiles.
pub fn defaults(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    hint(ui, "For bridges, servers and clients, unless they say otherwise.");
    form(ui, "default wire", |ui| section(ui, view, |plan| &mut plan.wire, &plan.wire, |_| true));
    let mut profiles = plan.wire_profiles.clone();
    profiles.retain(|name, profile| {
        let editor = |ui: &mut Ui| {
            overrides(ui, "profile", &plan.wire, profile, |_| true);
            ui.button("Delete the wire profile").clicked()
        };
        ui.collapsing(name, editor).body_returned != Some(true)
    });
    form(ui, "new wire profile", |ui| {
        let label = ui.label("New wire profile");
        if let Some(name) = text_field(ui, &label, "", "its name").filter(|name| !name.trim().is_empty()) {
            profiles.entry(name.trim().to_owned()).or_default();
        }
    });
    if profiles != plan.wire_profiles {
        edit_wired(view, "Change the wire profiles", move |plan| plan.wire_profiles = profiles.clone());
    }
}

pub fn bridges(ui: &mut Ui, view: View<'_>, nodes: &[&Node]) {
    let plan = view.plan();
    let is_selected = |id| nodes.binary_search_by_key(&id, |node| node.id).is_ok();
    if let [first, second] = nodes
        && nodes.iter().all(|node| node.role == Role::Repeater)
        && !plan.bridges.iter().any(|bridge| bridge.ends().into_iter().all(is_selected))
        && ui
            .button("Join them by cable")
            .on_hover_text("A MeshCore bridge: each passes its frames to the other.")
            .clicked()
    {
        let [from, to] = [first.id, second.id];
        view.try_edit("Add a bridge", move |plan| plan.add_bridge(from, to));
    }
    let shown = plan.bridges.iter().enumerate().filter(|(_, bridge)| bridge.ends().into_iter().any(is_selected));
    for (index, given) in shown.take(MAX_BRIDGES) {
        let [from, to] =
            given.ends().map(|id| plan.node(id).map_or(String::new(), |node| node.name.chars().take(16).collect()));
        let header =
            CollapsingHeader::new(format!("Bridge: {from} and {to}")).id_salt(("bridge", index)).default_open(true);
        header.show_unindented(ui, |ui| {
            let mut bridge = given.clone();
            overrides(ui, "bridge", &plan.bridge, &mut bridge.settings, |_| true);
            cable(ui, &plan, &[], &mut bridge.wire, [&format!("Wire to {to}"), &format!("Wire to {from}")]);
            if ui.button("Remove the bridge").clicked() {
                let ends = given.ends();
                view.edit("Remove a bridge", move |plan| plan.bridges.retain(|other| other.ends() != ends));
            } else if bridge != *given {
                edit_wired(view, "Change a bridge", move |plan| {
                    if let Some(old) = plan.bridges.iter_mut().find(|old| old.ends() == bridge.ends()) {
                        *old = bridge.clone();
                    }
                });
            }
        });
    }
}
