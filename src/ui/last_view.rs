//! The window opens as it was left.

use super::App;
use super::command::Command;
use crate::choice::Choice;
use crate::preferences::LastView;

impl App {
    fn open_file(&self) -> Option<std::path::PathBuf> {
        self.state.document.path.as_deref().and_then(|path| std::path::absolute(path).ok())
    }

    pub fn remember_view(&mut self) {
        let (layers, dock) = (&self.state.layers, self.state.dock);
        let choices = [
            ("layer", layers.layer.map_or("none", Choice::name)),
            ("dock", dock.map_or("none", Choice::name)),
            ("nodes", layers.node_colour.name()),
            ("links", layers.links.name()),
        ];
        let choices = choices.into_iter().map(|(what, name)| (what.to_owned(), name.to_owned())).collect();
        let view = LastView { file: self.open_file(), camera: self.map.camera(), choices };
        if view != self.state.preferences.last_view {
            self.state.preferences.last_view = view;
            self.state.save_preferences();
        }
    }

    pub(super) fn restore_view(&mut self) {
        let LastView { file, camera, choices } = self.state.preferences.last_view.clone();
        if let Some(camera) = camera.filter(|_| file.is_some() && file == self.open_file()) {
            self.state.commands.retain(|command| *command != Command::ZoomToFit);
            self.map.set_camera(camera);
        }
        let (layers, dock) = (&mut self.state.layers, &mut self.state.dock);
        for (what, name) in &choices {
            match what.as_str() {
                "layer" => layers.layer = Choice::parse(name).ok(),
                "dock" => *dock = Choice::parse(name).ok(),
                "nodes" => layers.node_colour = Choice::parse(name).unwrap_or(layers.node_colour),
                "links" => layers.links = Choice::parse(name).unwrap_or(layers.links),
                _ => {}
            }
        }
    }
}
