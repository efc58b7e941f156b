//! Whom a message is meant for. That does not depend on whom it can reach.
//!
//! A channel message is meant for the members of its region. Where people are assumed on the ground, they alone count
//! as its audience. Each node's own share is still kept.

use super::{Message, MessageKind, Regions, Traffic};
use crate::network::NodeIndex;

impl Regions {
    #[inline(always)]
    fn include(&self, region: u8) -> bool {
        self.membership >> (region % 128) & 1 == 1
    }
}

impl Traffic {
    /// False for an assumed handheld, whose regions change from trial to trial.
    #[inline(always)]
    pub fn is_member(&self, node: NodeIndex, region: u8) -> bool {
        self.nodes[node].regions.include(region)
    }

    /// Whether a channel message is meant for `node`.
    #[inline(always)]
    pub fn is_meant_for(&self, message: &Message, node: NodeIndex) -> bool {
        match node.after_plan_nodes(self.plan_nodes) {
            Some(handheld) => message.people.unbounded_shr(handheld as u32) & 1 == 1,
            None => node != message.from && self.is_member(node, message.region),
        }
    }

    /// Whether `node` counts in the audience of the channel messages that are meant for it.
    #[inline(always)]
    pub fn is_audience(&self, node: NodeIndex) -> bool {
        (node.index() >= self.plan_nodes) == self.people_are_audience
    }

    fn people_in(&self, region: u8, spots: &[usize]) -> impl Iterator<Item = NodeIndex> {
        let handhelds = spots.iter().zip((self.plan_nodes..).map(NodeIndex::new)).filter(|_| self.people_are_audience);
        handhelds.filter(move |&(&spot, _)| self.spots[spot].include(region)).map(|(_, node)| node)
    }

    /// Notes in a channel message which of the assumed handhelds on these spots it is meant for.
    pub fn address(&self, message: &mut Message, spots: &[usize]) {
        if self.people_are_audience && message.kind == MessageKind::Channel {
            let others = self.people_in(message.region, spots).filter(|&node| node != message.from);
            message.people = others.map(|node| 1 << (node.index() - self.plan_nodes)).sum();
        }
    }

    pub fn audience_in(&self, region: u8, spots: &[usize]) -> Vec<NodeIndex> {
        let nodes =
            NodeIndex::all(self.plan_nodes).filter(|&node| self.is_audience(node) && self.is_member(node, region));
        nodes.chain(self.people_in(region, spots)).collect()
    }

    /// The sender's home region, and the share of messages like this one that it keeps there.
    pub(super) fn kept_at_home(&self, message: &Message, spots: &[usize]) -> (u8, f64) {
        let node = &self.nodes[message.from];
        let spot = message.from.after_plan_nodes(self.plan_nodes).map(|handheld| spots[handheld]);
        let home = spot.map_or(node.regions.home, |spot| self.spots[spot].home);
        let has_usual_scope = message.kind == MessageKind::Channel && message.region == node.region;
        (home, if has_usual_scope && home > 0 { node.local_share.into() } else { 0.0 })
    }

    /// The size of a message's audience.
    pub fn audience(&self, message: &Message) -> u32 {
        match message.kind {
            MessageKind::Channel if self.people_are_audience => message.people.count_ones(),
            MessageKind::Channel => {
                self.region_sizes[usize::from(message.region)] - u32::from(self.is_member(message.from, message.region))
            }
            MessageKind::Direct { .. } | MessageKind::Alert { .. } => 1,
            // The room and its other clients.
            MessageKind::RoomPost { room, .. } => self.clients(room).count() as u32,
            MessageKind::FloodAdvert | MessageKind::LocalAdvert | MessageKind::Request | MessageKind::Background => 0,
        }
    }

    /// Calls `visit` with each node that the message is meant for, and whether [`Self::audience`] counts it.
    pub fn each_addressee(&self, message: &Message, mut visit: impl FnMut(NodeIndex, bool)) {
        match message.kind {
            MessageKind::Channel => {
                for node in NodeIndex::all(self.nodes.len()).filter(|&node| self.is_meant_for(message, node)) {
                    visit(node, self.is_audience(node));
                }
            }
            MessageKind::Direct { to } | MessageKind::Alert { to, .. } => visit(to, true),
            MessageKind::RoomPost { room, .. } => {
                let others = self.clients(room).filter(|&client| client != message.from);
                for node in others.chain([room]) {
                    visit(node, true);
                }
            }
            MessageKind::FloodAdvert | MessageKind::LocalAdvert | MessageKind::Request | MessageKind::Background => {}
        }
    }

    pub fn each_in_audience(&self, message: &Message, mut visit: impl FnMut(NodeIndex)) {
        self.each_addressee(message, |node, counts| {
            if counts {
                visit(node);
            }
        });
    }
}
