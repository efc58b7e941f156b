//! Damaged, oversized and hostile input, and disks and servers that misbehave.

mod disks;
mod extremes;
mod formats;
mod limits;
pub mod mutation;
mod names;
mod parsers;
mod servers;
mod strangers;

use ridgehop::import::{Filter, Import};
use ridgehop::plan::Plan;

const EVERY_FIELD: &str = include_str!("../../plans/format-2.ron");

fn plan(text: &str) -> Plan {
    Plan::from_ron(text, "plan.ron".as_ref()).unwrap()
}

/// A refused row is an error here.
fn import(text: &str, into: &Plan) -> Result<Plan, String> {
    let imported = Import::pasted(text).and_then(|import| import.try_on(into, &Filter::default()));
    imported.and_then(|(plan, report)| report.check().map(|()| plan)).map_err(|error| error.to_string())
}
