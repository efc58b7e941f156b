//! The latest results of the workers.

use std::sync::Arc;

use egui::TextureHandle;

use crate::error::Result;
use crate::geo::LatLon;
use crate::network::Network;
use crate::study::operator::reach::ReachReport;
use crate::study::trials::run::RunReport;
use crate::ui::workers::{LayerView, LinksView, Snapshot};

/// The latest results. Each holds the network that it describes, which may no longer be the plan's.
#[derive(Default)]
pub struct Results {
    pub links: Option<Arc<LinksView>>,
    /// A report, or why the plan cannot be simulated.
    pub run: Option<(Arc<Network>, Result<Arc<RunReport>>)>,
    pub layer: Option<Result<(Arc<LayerView>, TextureHandle)>>,
    pub handheld: Option<HandheldReach>,
    /// The counters of the service's trial.
    pub transfers: Option<Result<Snapshot>>,
}

/// The nodes that a handheld hears, with the network and the position that this holds for.
pub struct HandheldReach {
    pub network: Arc<Network>,
    pub position: LatLon,
    pub report: ReachReport,
}
