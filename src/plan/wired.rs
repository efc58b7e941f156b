//! The checks and edits of a plan's bridges and service.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::validate::{Problem, RuleError, check_each, check_range, require};
use super::{
    BridgeKind, Cable, ClientGroup, MAX_CLIENTS, MAX_NAME_BYTES, MAX_SECONDS, MAX_SERVERS, NodeId, Order, Plan, Server,
};
use crate::meshcore::Role;
use crate::meshcore::frame::MAX_TEXT_BYTES;

impl Plan {
    /// Drops the bridges, servers and clients that stood on these nodes alone.
    pub(super) fn remove_wired_at(&mut self, ids: &BTreeSet<NodeId>) {
        self.bridges.retain(|bridge| !bridge.ends().iter().any(|id| ids.contains(id)));
        self.servers.retain(|server| server.node.is_none_or(|id| !ids.contains(&id)));
        for server in &mut self.servers {
            server.gateway.take_if(|id| ids.contains(id));
        }
        self.clients.retain_mut(|group| {
            let is_wired = group.nodes.is_empty();
            group.nodes.retain(|id| !ids.contains(id));
            is_wired || !group.nodes.is_empty()
        });
        self.drop_orphaned_commands();
    }

    /// Changes a server, or with `None` removes it. Commands follow a new name, and go with a server that goes.
    pub(crate) fn replace_server(&mut self, index: usize, server: Option<Server>) {
        let new_names = server.iter().flat_map(|server| self.server_names(server));
        let renamed: HashMap<_, _> = self.server_names(&self.servers[index]).into_iter().zip(new_names).collect();
        for command in &mut self.commands {
            if let Order::RemoveServer(name) = &mut command.order
                && let Some(new_name) = renamed.get(name)
            {
                name.clone_from(new_name);
            }
        }
        self.servers.splice(index..=index, server);
        self.drop_orphaned_commands();
    }

    /// Changes a group of clients, or with `None` removes it. Commands follow it as they do a server.
    pub(crate) fn replace_clients(&mut self, index: usize, clients: Option<ClientGroup>) {
        if let Some(clients) = &clients {
            for command in &mut self.commands {
                if let Order::AddClients { group, .. } = &mut command.order
                    && *group == self.clients[index].name
                {
                    group.clone_from(&clients.name);
                }
            }
        }
        self.clients.splice(index..=index, clients);
        self.drop_orphaned_commands();
    }

    /// Drops the commands that name a group or a server which is no longer there.
    fn drop_orphaned_commands(&mut self) {
        let servers: HashSet<_> = self.servers.iter().flat_map(|server| self.server_names(server)).collect();
        self.commands.retain(|command| match &command.order {
            Order::SetAlgorithm(_) => true,
            Order::AddClients { group, .. } => self.clients.iter().any(|other| other.name == *group),
            Order::RemoveServer(name) => servers.contains(name),
        });
    }

    /// Applies `renumber` to every node id in the bridges and the service.
    pub(super) fn renumber_wired(&mut self, renumber: impl Fn(&mut NodeId)) {
        let bridges = self.bridges.iter_mut().flat_map(|bridge| [&mut bridge.from, &mut bridge.to]);
        let servers = self.servers.iter_mut().flat_map(|server| server.node.iter_mut().chain(&mut server.gateway));
        let clients = self.clients.iter_mut().flat_map(|group| &mut group.nodes);
        for id in bridges.chain(servers).chain(clients) {
            renumber(id);
        }
    }

    pub(crate) fn validate_wired(&self) -> Result<(), Problem> {
        // A plan that is being read has its nodes in any order.
        let nodes: HashMap<_, _> = self.nodes.iter().map(|node| (node.id, node)).collect();
        let node = |id: &NodeId| nodes.get(id).ok_or_else(|| format!("no node has the id {}", id.0));
        let mut pairs = HashSet::new();
        let mut kinds = HashMap::new();
        check_each("bridges", &self.bridges, |bridge| {
            require(bridge.from != bridge.to, || "a bridge needs two different nodes".into())?;
            let is_new = pairs.insert([bridge.from.min(bridge.to), bridge.from.max(bridge.to)]);
            require(is_new, || "these two nodes have a bridge already".into())?;
            let kind = bridge.settings.over(&self.bridge).kind;
            for end in bridge.ends() {
                let node = node(&end)?;
                let name = &node.name;
                require(node.role == Role::Repeater, || {
                    format!("only repeaters can be bridged, and {name} is not one")
                })?;
                let may_share = |other| [kind, other] == [BridgeKind::EspNow; 2];
                require(kinds.insert(end, kind).is_none_or(may_share), || {
                    format!("{name} has a bridge already, and only ESP-NOW joins more than two nodes")
                })?;
            }
            self.check_cable(&bridge.wire)
        })?;
        let mut servers = HashSet::new();
        check_each("servers", &self.servers, |server| {
            check_name(&server.name)?;
            self.check_cable(&server.wire)?;
            require(server.node.and(server.gateway).is_none(), || "a server has a node or a gateway, not both".into())?;
            for id in server.node.iter().chain(&server.gateway) {
                node(id)?;
            }
            for name in self.server_names(server) {
                require(servers.insert(name.clone()), || format!("another server is called \"{name}\""))?;
            }
            require(servers.len() <= MAX_SERVERS as usize, || format!("a plan holds at most {MAX_SERVERS} servers"))
        })?;
        let mut groups = HashSet::new();
        let mut clients = 0_u64;
        let mut add_clients = |count: u32| {
            clients += u64::from(count);
            require(clients <= MAX_CLIENTS.into(), || format!("a plan holds at most {MAX_CLIENTS} clients"))
        };
        check_each("clients", &self.clients, |group| {
            require(groups.insert(group.name.clone()), || format!("another group is called \"{}\"", group.name))?;
            for id in &group.nodes {
                node(id)?;
            }
            self.check_group(group)?;
            add_clients(self.client_settings(group, None).count)
        })?;
        check_each("commands", &self.commands, |command| {
            check_range("at_s", command.at_s, 0.0, MAX_SECONDS)?;
            match &command.order {
                Order::SetAlgorithm(_) => Ok(()),
                Order::AddClients { group, count } => {
                    require(groups.contains(group), || format!("there is no group of clients \"{group}\""))?;
                    add_clients(*count)
                }
                Order::RemoveServer(name) => {
                    require(servers.contains(name), || format!("there is no server \"{name}\""))
                }
            }
        })
    }

    fn check_cable(&self, cable: &Cable) -> Result<(), RuleError> {
        cable.profile.iter().try_for_each(|name| {
            require(self.wire_profiles.contains_key(name), || format!("there is no wire profile \"{name}\""))
        })
    }

    fn check_group(&self, group: &ClientGroup) -> Result<(), RuleError> {
        check_name(&group.name)?;
        self.check_cable(&group.wire)?;
        let mut numbers = HashSet::new();
        for exception in &group.except {
            check_range("number", exception.number.into(), 1.0, MAX_CLIENTS.into())?;
            require(numbers.insert(exception.number), || format!("client {} is listed twice", exception.number))?;
            require(exception.settings.iter().all(|(key, _)| !key.is_group_wide()), || {
                "count, start_s, gap_ms and poisson are set for a group, not for one client".into()
            })?;
            self.check_cable(&exception.wire)?;
        }
        if group.nodes.is_empty() {
            return Ok(());
        }
        for exception in group.except.iter().map(Some).chain([None]) {
            let settings = self.client_settings(group, exception);
            let packet: u32 = settings.segment_bytes.iter().chain(&settings.header_bytes).sum();
            require(packet as usize <= MAX_TEXT_BYTES, || {
                format!("on the mesh a segment and its header must fit in {MAX_TEXT_BYTES} bytes, not {packet}")
            })?;
        }
        Ok(())
    }
}

fn check_name(name: &str) -> Result<(), RuleError> {
    require((1..=MAX_NAME_BYTES).contains(&name.len()), || format!("a name has from 1 to {MAX_NAME_BYTES} bytes"))
}
