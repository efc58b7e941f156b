//! Keeps the terrain loader in step with the state.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Controller, jobs};
use crate::terrain::ElevationFile;
use crate::ui::state::{Prompt, State};
use crate::ui::workers::{TerrainLoader, TerrainRequest, TerrainSources, TerrainUpdate};

pub fn sources(state: &State) -> TerrainSources {
    let launch = &state.launch;
    let preferences = &state.preferences;
    TerrainSources {
        library: preferences.library(
            launch.home.as_ref(),
            launch.offline,
            launch.terrain_url.as_deref(),
            launch.land_cover_url.as_deref(),
        ),
        paths: [&launch.terrain[..], &preferences.terrain_paths].concat(),
    }
}

/// The old loader is left to end by itself, since it may be waiting for a server.
pub fn reload(controller: &mut Controller) {
    let (loader, terrain) = TerrainLoader::start(&controller.context, sources(&controller.state));
    controller.terrain_loader = loader;
    controller.state.terrain = terrain;
    controller.state.terrain_error = None;
}

pub fn add_files(controller: &mut Controller, paths: Vec<PathBuf>) {
    let check = move |_: &_| {
        for path in &paths {
            ElevationFile::find(path)?;
        }
        Ok(paths)
    };
    jobs::start(controller, "Looking for elevation", check, |controller, paths| {
        let known = &mut controller.state.preferences.terrain_paths;
        for path in paths.iter().filter_map(|path| std::path::absolute(path).ok()) {
            if !known.contains(&path) {
                known.push(path);
            }
        }
        reload(controller);
        controller.state.notices.inform("The elevation is used from now on, in every plan. The preferences list it.");
    });
}

pub fn take_results(controller: &mut Controller) {
    let state = &mut controller.state;
    for update in controller.terrain_loader.news() {
        match update {
            TerrainUpdate::Terrain(terrain) => state.terrain = terrain,
            TerrainUpdate::Size(measured) => {
                if let Some(Prompt::Download { size, .. }) = &mut state.prompt {
                    *size = Some(measured);
                }
            }
            TerrainUpdate::Downloaded => state.notices.inform("The terrain for that area is stored for use offline."),
            TerrainUpdate::Unreachable(cause) => state.terrain_error = Some(cause),
            TerrainUpdate::Problem(cause) => state.notices.report_problem(cause),
        }
    }
}

pub fn request(controller: &mut Controller) {
    let state = &controller.state;
    let path = state.path.iter().filter_map(|&point| state.position_of(point));
    controller.terrain_loader.want(TerrainRequest {
        plan: state.plan(),
        view: state.map_view.map(|(area, _)| area),
        probes: path.chain(state.handheld).collect(),
        study: state.study_run().map(|run| (run.request.clone(), Arc::clone(&run.network))),
    });
}
