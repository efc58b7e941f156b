//! How the study is asked.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::{TouchReport, touch};
use crate::error::Result;
use crate::geo::LatLon;
use crate::import::{TrackOptions, read_tracks};
use crate::network::Network;
use crate::plan::{NodeId, Plan};
use crate::study::interface::values::id_of;
use crate::study::interface::{CommandInputs, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};

/// Where along its route a moving node is in touch with a repeater.
#[derive(Clone, PartialEq)]
pub struct TouchStudy {
    /// Without one, the first node that moves.
    node: Option<NodeId>,
}

/// What is typed after `touch`.
#[derive(Args, Serialize)]
pub struct TouchArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// A route that is not in the plan, in any of the formats of `track`
    #[serde(skip)]
    file: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    track: TrackArguments,
}

/// Whose track a file holds, and where it lies.
#[derive(Args, Serialize)]
pub struct TrackArguments {
    /// The node that moves [default: for GPX, a new companion]
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// Where a trace's x and y are zero [default: the south-west corner of the nodes]
    #[arg(long, value_name = "LAT,LON")]
    origin: Option<LatLon>,
}

impl TrackArguments {
    pub fn options(&self, plan: &Plan) -> Result<TrackOptions> {
        let node = self.node.as_ref().map(|name| id_of(plan, name)).transpose()?;
        Ok(TrackOptions { origin: self.origin, node })
    }
}

impl Study for TouchStudy {
    const NAME: &'static str = "touch";
    const SUMMARY: Option<&'static str> = Some("Where along its route a moving node is in touch with a repeater");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Research,
        title: "In touch?",
        purpose: "Where along its route does a moving node reach the mesh?",
    }];

    type Arguments = TouchArguments;
    type Choices = ();
    type Report = TouchReport;

    fn from_arguments(arguments: TouchArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let options = arguments.track.options(&plan)?;
        let Some(file) = arguments.file else { return Ok(Invocation::new(plan, Self { node: options.node })) };
        let (moving, report) = read_tracks(&plan, &file, &options)?;
        let node = options.node.or(report.nodes.first().copied());
        Ok(Invocation::new(inputs.adopt(moving)?, Self { node }))
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        let network = window.network?;
        let moves = |&id: &NodeId| network.index_of(id).is_some_and(|index| network.moves(index));
        Some(Self { node: window.selected_one().filter(moves) })
    }

    fn applies_to(plan: &Plan) -> bool {
        plan.has_motion()
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<TouchReport> {
        touch(network, self.node, context)
    }
}
