//! What is picked in the diagram of a service, and how far its trial has been played.

use std::ops::Range;

use crate::plan::Plan;

/// Until a pace is chosen, a trial plays in this many seconds.
const DEFAULT_PLAYING_SECONDS: f64 = 30.0;
/// An opened group shows this many of its members.
pub const MAX_LISTED_MEMBERS: u32 = 6;

/// A part of a service. Groups and servers go by their index in the plan, and their members by their number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Balancer,
    Mesh,
    Clients(usize, Option<u32>),
    Servers(usize, Option<u32>),
}

impl Part {
    fn group(self) -> Self {
        match self {
            Self::Clients(index, _) => Self::Clients(index, None),
            Self::Servers(index, _) => Self::Servers(index, None),
            other => other,
        }
    }

    pub(crate) fn is_in(self, plan: &Plan) -> bool {
        match self {
            Self::Clients(index, _) => index < plan.clients.len(),
            Self::Servers(index, _) => index < plan.servers.len(),
            Self::Balancer | Self::Mesh => true,
        }
    }
}

/// The picked part of a service, and the time cursor of its trial.
pub struct Transfers {
    pub shows_map: bool,
    pub picked: Part,
    /// Whether the picked group is opened, and from which number.
    pub first_member: Option<u32>,
    pub cursor_s: f64,
    pub is_playing: bool,
    /// Simulated seconds in a real one.
    pub chosen_pace: Option<f64>,
}

impl Default for Transfers {
    fn default() -> Self {
        Self {
            shows_map: false,
            picked: Part::Balancer,
            first_member: None,
            cursor_s: 0.0,
            is_playing: true,
            chosen_pace: None,
        }
    }
}

impl Transfers {
    pub fn pick(&mut self, part: Part) {
        if part.group() != self.picked.group() {
            self.first_member = None;
        }
        self.picked = part;
    }

    pub fn pace(&self, duration_s: f64) -> f64 {
        self.chosen_pace.unwrap_or(duration_s / DEFAULT_PLAYING_SECONDS)
    }

    /// Moves the cursor on by some real seconds, and stops at the end.
    pub fn advance(&mut self, real_s: f64, duration_s: f64) {
        if self.is_playing {
            self.cursor_s += self.pace(duration_s) * real_s;
        }
        self.cursor_s = self.cursor_s.min(duration_s);
        self.is_playing &= self.cursor_s < duration_s;
    }

    /// The group of clients that is opened, and the numbers that are listed.
    pub fn listed_clients(&self) -> Option<(usize, Range<u32>)> {
        let Part::Clients(group, _) = self.picked else { return None };
        self.first_member.map(|first| (group, first..first + MAX_LISTED_MEMBERS))
    }
}
