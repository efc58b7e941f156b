//! What it takes to get an answer again.

use serde_json::{Value, json};

use crate::files::digest;
use crate::plan::Plan;
use crate::terrain::Terrain;

pub fn manifest(plan: Option<&Plan>, baseline: Option<&Plan>, options: Value, terrain: &Terrain, seed: u64) -> Value {
    let text = plan.map(Plan::to_ron);
    keep_integers(json!({
        "plan_sha256": text.as_ref().map(digest),
        "plan": text,
        "baseline": baseline.map(Plan::to_ron),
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
