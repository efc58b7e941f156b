//! Why each message failed, counted in messages and not in receptions.
//!
//! A message weighs one, shared evenly among its audience. For each reader that it missed, the best way on is found
//! from the nodes that did get it, in this trial's own mesh. What happened at the first hop of that way is the cause.
//! A direct message that arrived and was not confirmed has lost its reply.
//!
//! Limits: all tries of a direct message count as one, as far as any of them got. A bad route is not told from a weak
//! link. Moving nodes are judged where they start. It is for MeshCore alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::adjacency::Tier;
use super::{Content, Message, Outcome, PacketKind, Reception, Recorder, Scenario, Transmission, TrialMesh};
use crate::choice::choice;
use crate::network::NodeIndex;
use crate::units::Time;

/// A signal this far below the floor gets about one frame in ten through. Anything weaker is no path.
const MIN_USABLE_POWER: f32 = 0.48;
/// What any hop costs, so that of two sure ways the shorter is taken.
const HOP_COST: f32 = 0.05;
/// A setting is blamed only where the best open way would lose about half its frames.
const SETTING_COST: f32 = 1.0;

choice! {
    /// Why a message did not reach one of its readers, or was not confirmed.
    pub enum LossCause {
        FirstHop = ("first_hop", "Lost on the first hop"),
        NoPath = ("no_path", "No path"),
        WeakLink = ("weak_link", "A weak link"),
        Collision = ("collision", "A collision further on"),
        Setting = ("setting", "Stopped by a setting"),
        ReplyLost = ("reply_lost", "The reply was lost"),
    }
}

/// Where and why a message stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Blame {
    pub cause: LossCause,
    /// The node that failed to get it, would not pass it on, or is cut off.
    pub at: NodeIndex,
    /// The node that it should have come from, where one hop is to blame.
    pub from: Option<NodeIndex>,
    /// What became of it there, if any copy was tried.
    pub outcome: Option<Outcome>,
    /// The message's region, if that is why it was not relayed.
    pub region: u8,
}

/// What one node did with one message.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// What became of the copy that it took the message from.
    first_copy: Option<Outcome>,
    /// The most telling way in which it lost a copy.
    loss: Option<Outcome>,
    has_sent: bool,
    has_read: bool,
}

/// A recorder of how far each measured message got.
pub struct LossLog<'a> {
    scenario: &'a Scenario,
    /// For each of the plan's nodes, whether it is a repeater, turned on or off.
    is_repeater: &'a [bool],
    messages: Vec<Message>,
    /// For each message, its row in `progress` if it is followed.
    rows: Vec<Option<u32>>,
    /// For each frame, the row of the message that it carries.
    frame_rows: Vec<Option<u32>>,
    /// A row for each followed message, with an entry for each node.
    progress: Vec<Progress>,
    is_confirmed: Vec<bool>,
}

impl<'a> LossLog<'a> {
    pub fn new(scenario: &'a Scenario, is_repeater: &'a [bool]) -> Self {
        Self {
            scenario,
            is_repeater,
            messages: Vec::new(),
            rows: Vec::new(),
            frame_rows: Vec::new(),
            progress: Vec::new(),
            is_confirmed: Vec::new(),
        }
    }

    /// How many messages the last trial had that anyone was meant to read.
    pub fn message_count(&self) -> usize {
        self.rows.iter().flatten().count()
    }

    /// Calls `visit` with each failure of the last trial, which ran on `mesh`, and the share of a message that it is.
    pub fn each_failure(&self, mesh: &TrialMesh, mut visit: impl FnMut(Blame, f64)) {
        let node_count = self.scenario.node_count();
        let mut missed = Vec::new();
        for (index, message) in self.messages.iter().enumerate() {
            let Some(row) = self.rows[index] else { continue };
            let nodes = &self.progress[row as usize * node_count..][..node_count];
            missed.clear();
            self.scenario
                .each_in_audience(message, |reader| missed.extend((!nodes[reader].has_read).then_some(reader)));
            if missed.is_empty() {
                if let Some(addressee) = message.kind.acknowledger().filter(|_| !self.is_confirmed[index]) {
                    visit(Blame { from: Some(addressee), ..Blame::new(LossCause::ReplyLost, message.from) }, 1.0);
                }
                continue;
            }
            let audience = self.scenario.audience(message);
            let blames = self.blames(mesh, message, nodes);
            let is_in_reach = |node: usize| blames[node].is_some() || nodes[node].first_copy.is_some();
            // The smaller side of a gap is the one that is cut off.
            let is_sender_cut_off = 2 * (0..node_count).filter(|&node| is_in_reach(node)).count() < node_count;
            for &reader in &missed {
                let cut_off = if is_sender_cut_off { message.from } else { reader };
                visit(blames[reader].unwrap_or(Blame::new(LossCause::NoPath, cut_off)), 1.0 / f64::from(audience));
            }
        }
    }

    fn could_relay(&self, node: NodeIndex, region: u8) -> bool {
        self.is_repeater.get(node.index()) == Some(&true) || self.scenario.relays(node, region)
    }

    /// For each node that did not get `message` and could have, what stopped it on its best way there.
    fn blames(&self, mesh: &TrialMesh, message: &Message, nodes: &[Progress]) -> Vec<Option<Blame>> {
        let region = message.region;
        let has_message = |node: NodeIndex| {
            node == message.from || nodes[node].has_sent || nodes[node].has_read || nodes[node].first_copy.is_some()
        };
        let was_relayed = NodeIndex::enumerate(nodes).any(|(node, progress)| progress.has_sent && node != message.from);
        let mut costs = vec![f32::INFINITY; nodes.len()];
        let mut blames: Vec<Option<Blame>> = vec![None; nodes.len()];
        // Costs are positive, so their bits are in the same order.
        let mut waiting = BinaryHeap::new();
        for node in NodeIndex::all(nodes.len()).filter(|&node| has_message(node)) {
            costs[node] = 0.0;
            waiting.push(Reverse((0_f32.to_bits(), node)));
        }
        while let Some(Reverse((bits, node))) = waiting.pop() {
            let is_source = node == message.from || nodes[node].has_sent;
            if bits != costs[node].to_bits() || !(is_source || self.could_relay(node, region)) {
                continue;
            }
            let (toll, inherited) = match nodes[node].first_copy {
                _ if nodes[node].has_sent => (0.0, None),
                // It never left the sender, whose queue was full or who was off.
                _ if is_source => (0.0, Some(Blame::new(LossCause::FirstHop, node))),
                Some(outcome) => (SETTING_COST, Some(Blame::for_keeping(node, outcome, region))),
                None if self.scenario.relays(node, region) => (0.0, blames[node]),
                None => (SETTING_COST, Some(Blame { region, ..Blame::new(LossCause::Setting, node) })),
            };
            let edges = mesh.adjacency().down_to(node, self.scenario.channel.limit(Tier::BelowFloor));
            let usable = edges.iter().filter(|edge| edge.power >= MIN_USABLE_POWER);
            let over_air = usable.map(|edge| (edge.listener, hop_cost(edge.power)));
            let over_bridges = self.scenario.bridges.far_ends(node).map(|far_end| (far_end, HOP_COST));
            for (listener, hop_cost) in over_air.chain(over_bridges) {
                let cost = costs[node] + toll + hop_cost;
                if cost < costs[listener] {
                    costs[listener] = cost;
                    let on_this_hop = || Blame::for_hop([node, listener], nodes[listener].loss, !was_relayed);
                    blames[listener] = Some(inherited.unwrap_or_else(on_this_hop));
                    waiting.push(Reverse((cost.to_bits(), listener)));
                }
            }
        }
        blames
    }

    fn entry(&mut self, row: Option<u32>, node: NodeIndex) -> Option<&mut Progress> {
        self.progress.get_mut(row? as usize * self.scenario.node_count() + node.index())
    }

    fn row_of(&self, message: u32) -> Option<u32> {
        self.rows.get(message as usize).copied().flatten()
    }
}

/// About the odds against one frame getting through, from its mean power over the decoding floor.
fn hop_cost(power: f32) -> f32 {
    HOP_COST + 1.0 / (power * power * power)
}

impl Blame {
    fn new(cause: LossCause, at: NodeIndex) -> Self {
        Self { cause, at, from: None, outcome: None, region: 0 }
    }

    /// For a repeater that had the message and did not pass it on.
    fn for_keeping(at: NodeIndex, outcome: Outcome, region: u8) -> Self {
        let is_by_setting = outcome.is_refusal() || outcome == Outcome::CannotRelay;
        // Any other was still in its queue at the end, which only a crowded channel does.
        let cause = if is_by_setting { LossCause::Setting } else { LossCause::Collision };
        let region = if outcome == Outcome::RegionMismatch { region } else { 0 };
        Self { outcome: Some(outcome), region, ..Self::new(cause, at) }
    }

    fn for_hop([from, at]: [NodeIndex; 2], outcome: Option<Outcome>, is_first_hop: bool) -> Self {
        let cause = match outcome {
            Some(Outcome::OldFirmware) => LossCause::Setting,
            Some(Outcome::NodeDown) => LossCause::NoPath,
            _ if is_first_hop => LossCause::FirstHop,
            Some(outcome) if outcome.is_congestion() => LossCause::Collision,
            _ => LossCause::WeakLink,
        };
        Self { from: Some(from), outcome, ..Self::new(cause, at) }
    }
}

impl Recorder for LossLog<'_> {
    fn begin(&mut self, messages: &[Message]) {
        messages.clone_into(&mut self.messages);
        self.rows.clear();
        let mut followed = 0;
        for message in messages {
            let is_followed = message.measured && self.scenario.audience(message) > 0;
            self.rows.push(is_followed.then_some(followed));
            followed += u32::from(is_followed);
        }
        self.frame_rows.clear();
        self.progress.clear();
        self.progress.resize(followed as usize * self.scenario.node_count(), Progress::default());
        self.is_confirmed.clear();
        self.is_confirmed.resize(messages.len(), false);
    }

    fn transmitted(&mut self, frame: &Transmission, content: Content) {
        let carries_text = matches!(content.kind, PacketKind::Channel | PacketKind::Text);
        let row = self.row_of(content.message).filter(|_| carries_text);
        self.frame_rows.push(row);
        if let Some(sender) = self.entry(row, frame.sender) {
            sender.has_sent = true;
        }
    }

    fn needs_each_loss(&self, frame: &Transmission) -> bool {
        self.frame_rows[frame.serial as usize].is_some()
    }

    #[inline]
    fn received(&mut self, reception: Reception, outcome: Outcome) {
        if matches!(outcome, Outcome::AlreadySeen | Outcome::Bystander) {
            return;
        }
        let Some(listener) = self.entry(self.frame_rows[reception.frame as usize], reception.listener) else { return };
        if outcome.is_first_copy() {
            listener.first_copy = Some(outcome);
        } else if outcome != Outcome::WeakSignal || listener.loss.is_none() {
            listener.loss = Some(outcome);
        }
    }

    fn delivered(&mut self, message: u32, node: NodeIndex, _: Time) {
        if let Some(reader) = self.entry(self.row_of(message), node) {
            reader.has_read = true;
        }
    }

    fn confirmed(&mut self, message: u32, _: Time) {
        self.is_confirmed[message as usize] = true;
    }
}
