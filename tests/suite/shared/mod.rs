//! Checks against reference data that is not part of the project. `RIDGEHOP_SHARED` names its folder.

mod bay_area;
mod cases;
mod measured;
mod observed;
mod peers;
mod radio;
mod radio_targets;
mod siting;
mod vectors;
mod wireshark;

use std::collections::HashMap;
use std::path::PathBuf;

fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("RIDGEHOP_SHARED").expect("RIDGEHOP_SHARED names the reference data")).join(path)
}

fn rows(path: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(shared(path)).unwrap().deserialize().collect::<Result<_, _>>().unwrap()
}
