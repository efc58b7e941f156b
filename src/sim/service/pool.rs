//! Which server gets a new transfer. Ties go to each in turn.

use super::setup::{Command, Identity, Service};
use crate::keyed::Purpose;
use crate::plan::Algorithm;
use crate::units::Time;

/// Each new round trip makes up this part of a server's latency, as in TCP's estimate.
const SMOOTHING: u64 = 8;

/// The pool is the balancer's list of servers, from which it picks one for each transfer.
pub struct Pool {
    pub algorithm: Algorithm,
    pub members: Vec<Member>,
    /// The servers that clients on wires can use, and those that clients on the mesh can.
    usable: [Vec<u32>; 2],
    turns: [usize; 2],
}

/// This is what the balancer knows of one server.
#[derive(Clone, Copy, Default)]
pub struct Member {
    pub assigned: u32,
    pub open: u32,
    pub latency: Option<Time>,
    pub is_removed: bool,
}

impl Pool {
    pub fn new(service: &Service) -> Self {
        let servers = || (0..).zip(&service.servers);
        let wired = servers().filter(|(_, server)| server.is_wired).map(|(index, _)| index);
        let on_mesh = servers().filter(|(_, server)| server.access.is_some()).map(|(index, _)| index);
        Self {
            algorithm: service.algorithm,
            members: vec![Member::default(); service.servers.len()],
            usable: [wired.collect(), on_mesh.collect()],
            turns: [0; 2],
        }
    }

    pub fn apply_command(&mut self, command: Command) {
        match command {
            Command::SetAlgorithm(algorithm) => self.algorithm = algorithm,
            Command::RemoveServer(server) => {
                self.members[server as usize].is_removed = true;
                for usable in &mut self.usable {
                    usable.retain(|&other| other != server);
                }
            }
        }
    }

    /// Counts the transfer as open at the server, until [`Self::release`].
    pub fn assign(&mut self, service: &Service, client: &Identity) -> Option<u32> {
        let side = usize::from(client.node.is_some());
        let usable = &self.usable[side];
        let members = &self.members;
        let key = client.key.to(Purpose::Addressee);
        let count = usable.len();
        let turn = self.turns[side].checked_rem(usable.len())?;
        let member = |place: usize| &members[usable[place] as usize];
        let cheapest = |cost: &dyn Fn(usize) -> u64| (turn..count).chain(0..turn).min_by_key(|&place| cost(place));
        let drawn = key.below(count as u64) as usize;
        let place = match self.algorithm {
            Algorithm::RoundRobin => turn,
            Algorithm::Random => drawn,
            Algorithm::LeastConnections => cheapest(&|place| member(place).open.into())?,
            Algorithm::TwoChoices => {
                let other = (drawn + 1 + key.with(0).below(count as u64 - 1) as usize) % count;
                if member(other).open < member(drawn).open { other } else { drawn }
            }
            // An untried server goes first, and one that has yet to answer goes last.
            Algorithm::LowestLatency => cheapest(&|place| {
                let unknown = if member(place).assigned == 0 { Time::ZERO } else { Time::NEVER };
                member(place).latency.unwrap_or(unknown).0
            })?,
            Algorithm::Nearest => cheapest(&|place| service.distance(client, usable[place]))?,
        };
        self.turns[side] = place + 1;
        let member = &mut self.members[usable[place] as usize];
        member.assigned += 1;
        member.open += 1;
        Some(usable[place])
    }

    pub fn release(&mut self, server: u32) {
        self.members[server as usize].open -= 1;
    }

    #[inline(always)]
    pub fn observe(&mut self, server: u32, round_trip: Time) {
        let latency = &mut self.members[server as usize].latency;
        *latency = Some(latency.map_or(round_trip, |old| Time((old.0 * (SMOOTHING - 1) + round_trip.0) / SMOOTHING)));
    }
}
