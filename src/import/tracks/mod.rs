//! Movement from files: `time,device,x,y,z` tables, the older `$time` lines, and GPX tracks and routes.

mod gpx;
mod planar;

use std::path::Path;

use serde::Serialize;

use super::{MAX_FILE_BYTES, formats};
use crate::error::{Error, Result, message_error};
use crate::files;
use crate::geo::{Area, LatLon, PositionError};
use crate::plan::{NodeId, NodeLookupError, Plan, RuleError};
use crate::text::count_of;
use crate::units::TimeError;

message_error! {
    /// Why one point of a track file cannot be used.
    struct PointError from NodeLookupError, PositionError, RuleError, TimeError;
}

/// The user's choices for reading a file of tracks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrackOptions {
    /// Where x and y are zero. Without it, the south-west corner of the box round the plan's nodes.
    pub origin: Option<LatLon>,
    /// Who follows a GPX track. Without it, a new companion does.
    pub node: Option<NodeId>,
}

/// A summary of the tracks that were read from a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TrackReport {
    pub nodes: Vec<NodeId>,
    pub points: usize,
    pub until_s: f64,
    pub notes: Vec<String>,
}

impl TrackReport {
    pub fn summary(&self) -> String {
        let read = format!(
            "Read {} for {}, over {:.0} s.",
            count_of(self.points, "point"),
            count_of(self.nodes.len(), "node"),
            self.until_s
        );
        [read].iter().chain(&self.notes).cloned().collect::<Vec<_>>().join(" ")
    }
}

/// The plan with the file's tracks, in place of any that their nodes had.
pub fn read_tracks(plan: &Plan, path: &Path, options: &TrackOptions) -> Result<(Plan, TrackReport)> {
    let bytes = files::read(path, MAX_FILE_BYTES)?;
    let text = formats::lines_of(&bytes, path)?;
    let mut plan = plan.clone();
    let mut report = TrackReport::default();
    let tracks = if text.trim_start().starts_with('<') {
        vec![gpx::read(&mut plan, text.trim_start(), path, options, &mut report.notes)?]
    } else {
        let corner = Area::around(plan.positions()).map(|area| LatLon { lat: area.south, lon: area.west });
        let origin = options
            .origin
            .or(corner)
            .ok_or_else(|| Error::in_file(path, "no node has a position, so give the origin of x and y"))?;
        report.notes.push(format!("x runs east and y north from {:.5}, {:.5}.", origin.lat, origin.lon));
        planar::read(&plan, &text, path, origin)?
    };
    for track in tracks {
        track.check().map_err(|cause| Error::in_file(path, cause))?;
        report.nodes.push(track.node);
        report.points += track.points.len();
        report.until_s = track.points.iter().map(|point| point.0).fold(report.until_s, f64::max);
        plan.set_track(track);
    }
    if report.until_s > plan.trial.duration_s {
        report.notes.push(format!("Trials cover only the first {} s; \"Duration\" sets that.", plan.trial.duration_s));
    }
    Ok((plan, report))
}
