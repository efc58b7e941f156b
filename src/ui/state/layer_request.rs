//! The layer that the state asks of the live worker.

use super::State;
use crate::geo::Area;
use crate::study::coverage::Servers;
use crate::ui::model::layers::ServerFilter;
use crate::ui::workers::LayerRequest;

/// `None` if no layer is chosen, or no node is in range of the view.
pub fn layer_request(state: &State) -> Option<LayerRequest> {
    let plan = state.plan();
    let layer = state.layers.layer?;
    let (view, [width, height]) = state.map_view?;
    let sites = plan.positions().chain(state.baseline.iter().flat_map(|baseline| baseline.positions()));
    // The edge follows whole degrees, so that dragging an outer node does not move every cell.
    let reach = Area::around(sites)?.grown(plan.links.max_range());
    let area = view.within(&Area {
        south: reach.south.floor(),
        west: reach.west.floor(),
        north: reach.north.ceil(),
        east: reach.east.ceil(),
    })?;
    let across = (area.east - area.west) / (view.east - view.west);
    let down = (area.north - area.south) / (view.north - view.south);
    let servers = match &state.layers.shown {
        _ if layer.needs_trials() => Servers::All,
        ServerFilter::All => Servers::All,
        ServerFilter::Selection => Servers::Only(state.selection.clone()),
        ServerFilter::Existing => Servers::Existing,
        ServerFilter::Planned => Servers::Planned,
        ServerFilter::Region(name) => Servers::Region(name.clone()),
    };
    let width = width as f64 * across;
    let sender = state.layers.sender_shown();
    Some(LayerRequest {
        layer,
        servers,
        sender,
        area,
        width: width as usize,
        pixels: (width * height as f64 * down) as usize,
    })
}
