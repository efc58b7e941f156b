//! What it takes to get an answer again.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::error::Error;
use crate::files::digest;
use crate::plan::Plan;
use crate::terrain::Terrain;

/// The version of the JSON document.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    manifest: Value,
    result: Option<&'a RawValue>,
}

/// An answer with its manifest, as `--json` prints it and an experiment stores it.
pub fn document(manifest: Value, result: Option<&RawValue>, error: Option<&Error>) -> Option<String> {
    let status = error.map_or("finished", |error| if *error == Error::Cancelled { "cancelled" } else { "failed" });
    serde_json::to_string(&Document { version: VERSION, status, error: error.map(Error::to_string), manifest, result })
        .ok()
}

pub fn manifest(plan: Option<&Plan>, baseline: Option<&Plan>, options: Value, terrain: &Terrain, seed: u64) -> Value {
    // Reports get shared, and the saved work says where someone means to build.
    let text_of = |plan: &Plan| plan.without_work().to_ron();
    let text = plan.map(text_of);
    keep_integers(json!({
        "plan_sha256": text.as_ref().map(digest),
        "plan": text,
        "baseline": baseline.map(text_of),
        "options": options,
        "terrain": terrain.sources().collect::<Vec<_>>(),
        "seed": seed,
        "model": plan.map(|plan| json!({ "protocol": plan.trial.protocol, "channel": plan.channel.model, "propagation": plan.links.model })),
        "build": { "version": env!("CARGO_PKG_VERSION"), "os": std::env::consts::OS, "arch": std::env::consts::ARCH },
    }))
}

/// Turns the integers that a reader with only 53 bits would round into decimal strings.
fn keep_integers(mut value: Value) -> Value {
    match &mut value {
        Value::Number(number) if number.as_u64().is_some_and(|number| number >> 53 > 0) => {
            return number.to_string().into();
        }
        Value::Array(items) => {
            for item in items.iter_mut() {
                *item = keep_integers(item.take());
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                *field = keep_integers(field.take());
            }
        }
        _ => {}
    }
    value
}
