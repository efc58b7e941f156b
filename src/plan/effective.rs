//! A plan with nothing left to inherit.

use std::sync::Arc;

use super::{Cable, ClientKey, NodeKey, Overrides, Plan, Value};
use crate::meshcore::Role;

impl Plan {
    /// The same plan, with every node, wire, server and client holding all its settings, and no profiles, variants
    /// or saved work.
    pub fn effective(&self) -> Self {
        let cable = |cables: &[&Cable]| {
            let [up, down] = self.wires_of(cables).map(|wire| Overrides::of_section(&wire, |_| true));
            Cable { up, down, ..Cable::default() }
        };
        let mut plan = self.bare();
        for node in plan.nodes.iter_mut().map(Arc::make_mut) {
            let settings = self.settings_of(node);
            // A height that nobody entered must stay so, since the odds count on that.
            let is_wanted = |key| key != NodeKey::Height || self.has_entered(node, key);
            node.settings = Overrides::of_section(&settings, is_wanted);
            node.profile = None;
        }
        for (role, defaults) in [(Role::Repeater, &mut plan.repeater), (Role::Companion, &mut plan.companion)] {
            let height = Value::Number(self.default_settings(role).height_m.0);
            defaults.set(NodeKey::Height, height).expect("it is the setting's present value");
        }
        for bridge in &mut plan.bridges {
            bridge.settings = Overrides::of_section(&bridge.settings.over(&self.bridge), |_| true);
            bridge.wire = cable(&[&bridge.wire]);
        }
        for server in &mut plan.servers {
            server.settings = Overrides::of_section(&server.settings.over(&self.server), |_| true);
            server.wire = cable(&[&server.wire]);
        }
        for (group, given) in plan.clients.iter_mut().zip(&self.clients) {
            for exception in &mut group.except {
                let settings = self.client_settings(given, Some(exception));
                exception.settings = Overrides::of_section(&settings, |key: ClientKey| !key.is_group_wide());
                exception.wire = cable(&[&given.wire, &exception.wire]);
            }
            group.settings = Overrides::of_section(&self.client_settings(given, None), |_| true);
            group.wire = cable(&[&given.wire]);
        }
        plan.profiles.clear();
        plan.wire_profiles.clear();
        plan
    }
}
