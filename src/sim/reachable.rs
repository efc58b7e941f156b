//! How far a flood could get if nothing stood in its way.

use std::collections::VecDeque;

use super::Scenario;
use super::wiring::Tier;

impl Scenario {
    /// The share of the audience that a flood could reach with the air to itself and no hop limits,
    /// weighted as the traffic is: over any signal that decodes in a good fade, and over links alone.
    /// `None` without channel messages.
    pub fn reachable_shares(&self) -> Option<[f64; 2]> {
        let (widest, over_links) = (self.channel.limit(Tier::Lucky), self.reachable_share(Tier::Link)?);
        Some([if widest == Tier::Link { over_links } else { self.reachable_share(widest)? }, over_links])
    }

    fn reachable_share(&self, tier: Tier) -> Option<f64> {
        let (mut reached, mut audience) = (0.0, 0.0);
        let senders = self.traffic.channel_senders(self.span);
        // Sixty-four floods at once, one to a bit.
        for batch in senders.chunk_by(|a, b| a.region == b.region).flat_map(|same_region| same_region.chunks(64)) {
            let region = batch[0].region;
            let (mut heard, mut passed_on) = (vec![0_u64; self.node_count()], vec![0_u64; self.node_count()]);
            let mut waiting: VecDeque<_> =
                batch.iter().enumerate().map(|(bit, sender)| (sender.node, Some(1 << bit))).collect();
            while let Some((node, own)) = waiting.pop_front() {
                if own.is_none() {
                    passed_on[node as usize] = heard[node as usize];
                }
                let floods = own.unwrap_or(heard[node as usize]);
                let over_air = self.wiring.down_to(node, tier).iter().map(|edge| edge.listener);
                for listener in over_air.chain(self.bridges.far_ends(node)).map(|node| node as usize) {
                    let is_idle = heard[listener] == passed_on[listener];
                    heard[listener] |= floods;
                    if is_idle
                        && heard[listener] != passed_on[listener]
                        && self.meshcore.relays(listener as u32, region)
                    {
                        waiting.push_back((listener as u32, None));
                    }
                }
            }
            for (bit, sender) in batch.iter().enumerate() {
                let members = (0..self.plan_nodes as u32)
                    .filter(|&node| node != sender.node && self.traffic.is_member(node, region));
                reached += sender.messages
                    * members.clone().filter(|&node| heard[node as usize] >> bit & 1 == 1).count() as f64;
                audience += sender.messages * members.count() as f64;
            }
        }
        (audience > 0.0).then(|| reached / audience)
    }
}
