//! The commands about routing protocols and moving nodes.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::Serialize;

use super::output::Answer;
use super::session::Session;
use super::values::{one_of, within};
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::import::{TrackOptions, read_tracks};
use crate::plan::{MAX_SECONDS, NodeId, Plan, Protocol};
use crate::study::research::{routing, touch};

#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Routing {
    /// Delivery, latency, overhead, airtime and energy under each protocol
    Protocols {
        #[serde(skip)]
        plan: PathBuf,
        /// Set the plan's protocol against only these [default: all that run on its radio]
        #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = one_of::<Protocol>())]
        against: Vec<Protocol>,
    },
    /// The routing packets that each node sends, forwards and drops
    Packets {
        #[serde(skip)]
        plan: PathBuf,
    },
    /// A node's routing table, MPRs or zone at one moment
    Routes {
        #[serde(skip)]
        plan: PathBuf,
        node: String,
        /// Seconds from the start of the measured span [default: its end]
        #[arg(long, value_name = "S", value_parser = within([-MAX_SECONDS, 2.0 * MAX_SECONDS]))]
        at: Option<f64>,
        /// Which trial, numbered as for `trace`
        #[arg(long, value_name = "N", default_value_t = 0)]
        trial: u64,
    },
    /// Give nodes tracks from a CSV trace, a $time trace or a GPX file
    Track {
        #[serde(skip)]
        plan: PathBuf,
        #[serde(skip)]
        file: PathBuf,
        #[arg(short, long, value_name = "PLAN")]
        #[serde(skip)]
        output: PathBuf,
        #[command(flatten)]
        #[serde(flatten)]
        following: Following,
    },
    /// Where along its route a moving node is in touch with a repeater
    Touch {
        #[serde(skip)]
        plan: PathBuf,
        /// A route that is not in the plan, in any of the formats of `track`
        #[serde(skip)]
        file: Option<PathBuf>,
        #[command(flatten)]
        #[serde(flatten)]
        following: Following,
    },
}

#[derive(Args, Serialize)]
pub struct Following {
    /// The node that moves [default: for GPX, a new companion]
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// Where a trace's x and y are zero [default: the south-west corner of the nodes]
    #[arg(long, value_name = "LAT,LON")]
    origin: Option<LatLon>,
}

fn id_of(plan: &Plan, name: &str) -> Result<NodeId> {
    plan.find(name).map(|node| node.id).map_err(Error::from)
}

impl Following {
    fn options(&self, plan: &Plan) -> Result<TrackOptions> {
        Ok(TrackOptions { origin: self.origin, node: self.node.as_ref().map(|name| id_of(plan, name)).transpose()? })
    }
}

pub fn answer(session: &mut Session, command: Routing) -> Result<Answer> {
    match command {
        Routing::Protocols { plan, against } => {
            let network = session.open_network(&plan, false)?;
            session.ask(|context| routing::protocols(&network, &against, context), None)
        }
        Routing::Packets { plan } => {
            let network = session.open_network(&plan, false)?;
            session.ask(|context| routing::counts(&network, context), None)
        }
        Routing::Routes { plan, node, at, trial } => {
            let network = session.open_network(&plan, false)?;
            let node = id_of(&network.plan, &node)?;
            let at_s = at.unwrap_or(network.plan.trial.measured_s());
            session.ask(|context| routing::tables(&network, node, trial, at_s, context), None)
        }
        Routing::Track { plan, file, output, following } => {
            let plan = session.open(&plan)?;
            let (plan, report) = read_tracks(&plan, &file, &following.options(&plan)?)?;
            let plan = session.adopt(plan)?;
            session.save(&plan, &output)?;
            session.answer(&report, |report| report.summary())
        }
        Routing::Touch { plan, file, following } => {
            let mut plan = session.open(&plan)?;
            let mut options = following.options(&plan)?;
            if let Some(file) = file {
                let (moving, report) = read_tracks(&plan, &file, &options)?;
                plan = session.adopt(moving)?;
                options.node = options.node.or(report.nodes.first().copied());
            }
            let network = session.network(plan)?;
            session.ask(|context| touch::touch(&network, options.node, context), None)
        }
    }
}
