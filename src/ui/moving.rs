//! Moving nodes in the window: loading their tracks, and where they are at the time cursor.

use std::path::PathBuf;
use std::sync::Arc;

use super::App;
use super::command::Command;

use super::question::Topic;
use super::state::State;
use crate::geo::LatLon;
use crate::import::{TrackOptions, read_tracks};
use crate::meshcore::Role;
use crate::plan::NodeId;
use crate::units::Time;

impl State {
    pub fn selected_one(&self) -> Option<NodeId> {
        self.selection.first().copied().filter(|_| self.selection.len() == 1)
    }

    /// The time cursor, in seconds of the measured span.
    pub fn cursor_s(&self) -> f64 {
        let played = self.playback.as_ref().map(|playback| playback.trial.clock(playback.cursor));
        played.or(self.questions.cursor_s).unwrap_or(f64::INFINITY).clamp(0.0, self.plan().trial.measured_s())
    }

    pub fn move_cursor(&mut self, seconds: f64) {
        self.questions.cursor_s = Some(seconds);
        if let Some(playback) = &mut self.playback {
            playback.seek(playback.trial.scenario.span.start() + Time::from_seconds(seconds));
        }
    }

    /// Where a moving node is, while the view is of one moment of a trial.
    pub fn position_at_cursor(&self, node: NodeId) -> Option<LatLon> {
        let (network, seconds) = match self.shown_playback() {
            Some(playback) => (&playback.trial.network, playback.trial.clock(playback.cursor)),
            None if self.topic() == Some(Topic::Routes) => (&self.answers.links.as_ref()?.network, self.cursor_s()),
            None => return None,
        };
        network.station_at(network.index_of(node).filter(|&index| network.moves(index))?, seconds).position
    }
}

impl App {
    pub(super) fn load_tracks(&mut self, path: PathBuf) {
        let before = self.state.plan();
        let selected = self.state.selected_one().and_then(|id| before.node(id));
        let options = TrackOptions {
            origin: selected.and_then(|node| node.position),
            node: selected.filter(|node| node.role == Role::Companion).map(|node| node.id),
        };
        let source = Arc::clone(&before);
        let file = path.clone();
        let read = move |_: &_| read_tracks(&source, &file, &options);
        self.start_job("Reading tracks", read, move |app, (tracked, report)| {
            if !Arc::ptr_eq(&before, &app.state.plan()) {
                return app.load_tracks(path);
            }
            app.state.edit("Load tracks", |plan| *plan = tracked);
            app.state.inform(report.summary());
            app.state.send(Command::Select(report.nodes.first().copied().into_iter().collect()));
            app.state.send(Command::Ask(Topic::Touch));
        });
    }
}
