//! Messages that wait for a route, and the searches under way for them.

use std::collections::VecDeque;

use super::net::{Net, Router};
use super::packet::Packet;
use crate::network::NodeIndex;
use crate::units::Time;

const MAX_BUFFERED_PACKETS: usize = 64;

/// A search is a route discovery that is under way for one destination.
#[derive(Clone, Copy, Default)]
pub struct Search {
    pub destination: NodeIndex,
    /// Of the last request, which its timer carries.
    pub id: u16,
    /// How far the last request went; zero before the first.
    pub ttl: u8,
    /// How many requests have gone to the whole network.
    pub floods: u8,
}

/// This holds one node's route discoveries, and the packets that wait for them.
pub struct Discovery<H> {
    waiting: VecDeque<(Time, Packet<H>)>,
    searches: Vec<Search>,
    last_id: u16,
}

impl<H> Default for Discovery<H> {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), searches: Vec::new(), last_id: 0 }
    }
}

impl<H> Discovery<H> {
    /// Keeps `packet` until there is a route. Returns a search to begin, unless one is under way.
    pub fn hold<R: Router<Header = H>>(&mut self, net: &mut Net<'_, '_, R>, packet: Packet<H>) -> Option<Search> {
        let destination = packet.destination;
        self.waiting.push_back((net.now + net.timers.buffer, packet));
        self.expire(net);
        let is_new = self.searches.iter().all(|search| search.destination != destination);
        is_new.then_some(Search { destination, ..Search::default() })
    }

    fn expire<R: Router<Header = H>>(&mut self, net: &mut Net<'_, '_, R>) {
        while self.waiting.len() > MAX_BUFFERED_PACKETS
            || self.waiting.front().is_some_and(|oldest| oldest.0 <= net.now)
        {
            let oldest = self.waiting.pop_front();
            net.discard(oldest.and_then(|(_, packet)| packet.data));
        }
    }

    /// Notes a request that is about to go, and returns its id.
    pub fn record_request(&mut self, search: Search) -> u16 {
        self.last_id = self.last_id.wrapping_add(1);
        self.searches.push(Search { id: self.last_id, ..search });
        self.last_id
    }

    /// The wait for this request is over. Returns its search if that is to go on.
    pub fn timed_out<R: Router<Header = H>>(&mut self, net: &mut Net<'_, '_, R>, id: u16) -> Option<Search> {
        let index = self.searches.iter().position(|search| search.id == id)?;
        let search = self.searches.swap_remove(index);
        self.expire(net);
        if search.floods > net.timers.request_retries {
            for packet in self.release(net, search.destination) {
                net.discard(packet.data);
            }
        }
        self.waiting.iter().any(|held| held.1.destination == search.destination).then_some(search)
    }

    pub fn pending_destinations(&self) -> Vec<NodeIndex> {
        self.searches.iter().map(|search| search.destination).collect()
    }

    /// Ends the search for `destination`, and returns what waited for it.
    pub fn release<R: Router<Header = H>>(
        &mut self,
        net: &mut Net<'_, '_, R>,
        destination: NodeIndex,
    ) -> Vec<Packet<H>> {
        self.expire(net);
        self.searches.retain(|search| search.destination != destination);
        let (released, rest): (VecDeque<_>, _) =
            self.waiting.drain(..).partition(|held| held.1.destination == destination);
        self.waiting = rest;
        released.into_iter().map(|held| held.1).collect()
    }
}

impl Search {
    /// The wait after the last of its floods: `first`, doubled for each one before.
    pub fn backoff(&self, first: Time) -> Time {
        first * (1 << self.floods.saturating_sub(1))
    }
}
