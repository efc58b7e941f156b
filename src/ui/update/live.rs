//! Keeps the links, the run, the layer and the handheld's contacts in step with the plan.

use std::sync::Arc;

use egui::TextureOptions;

use super::Controller;
use crate::meshcore::Role;
use crate::study::operator::path::Site;
use crate::study::operator::reach::reach;
use crate::ui::model::results::HandheldReach;
use crate::ui::state::{State, layer_request};
use crate::ui::workers::{LiveRequest, LiveUpdate};

pub fn take_results(controller: &mut Controller) {
    let results = &mut controller.state.results;
    for update in controller.live.updates() {
        match update {
            LiveUpdate::Links(links) => results.links = Some(links),
            LiveUpdate::Run(network, report) => results.run = Some((network, report)),
            LiveUpdate::Layer(layer) => {
                let upload = |image| controller.context.load_texture("layer", image, TextureOptions::LINEAR);
                results.layer = Some(layer.map(|(view, image)| (view, upload(image))));
            }
        }
    }
}

pub fn request(controller: &mut Controller) {
    let state = &mut controller.state;
    let layer = layer_request(state);
    if layer.is_none() {
        state.results.layer = None;
    }
    if state.is_paused {
        controller.live.stop();
        return;
    }
    controller.live.follow(LiveRequest {
        plan: state.plan(),
        terrain: state.terrain.clone(),
        seed: state.launch.seed,
        layer,
        baseline: state.compared_baseline(),
    });
}

/// It costs one path for each node, so it is kept until the handheld or the network changes.
pub fn update_handheld(state: &mut State) {
    let results = &mut state.results;
    let (Some(position), Some(links)) = (state.handheld, &results.links) else {
        results.handheld = None;
        return;
    };
    let network = &links.network;
    let is_current = |known: &HandheldReach| Arc::ptr_eq(&known.network, network) && known.position == position;
    if !results.handheld.as_ref().is_some_and(is_current) {
        let report = reach(network, &Site::at(&network.plan, "", Role::Companion, position));
        results.handheld = Some(HandheldReach { network: Arc::clone(network), position, report });
    }
}
