//! Builders, a loopback server and a way to run the real binary.

pub mod air;
mod cover;
mod grid;
mod mesh;
mod program;
pub mod radio;
mod routed;
mod server;

use std::io::Cursor;
use std::sync::Arc;

pub use cover::{land_cover_file, plain, world_cover_tile};
pub use grid::grid;
pub use mesh::Mesh;
pub use program::{Folder, Ran};
use ridgehop::geo::{LatLon, TileId};
use ridgehop::network::Network;
use ridgehop::plan::Plan;
use ridgehop::progress::Progress;
use ridgehop::sim::DisabledMechanisms;
use ridgehop::study::trials::run::{Run, RunReport};
use ridgehop::terrain::{Terrain, bundled_example};
pub use routed::Graph;
pub use server::{Reply, Server};

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

pub fn example(name: &str) -> Plan {
    Plan::load(format!("{}/scenarios/{name}.ron", env!("CARGO_MANIFEST_DIR")).as_ref()).unwrap()
}

pub fn example_terrain() -> Terrain {
    Terrain::new([Arc::new(bundled_example())])
}

pub fn network(plan: &Plan, terrain: &Terrain) -> Arc<Network> {
    Arc::new(Network::build(Arc::new(plan.clone()), terrain, &Progress::default()).unwrap())
}

pub fn report(network: Arc<Network>, without: DisabledMechanisms, trials: usize) -> RunReport {
    let mut run = Run::new(network, 1, without, &Progress::default()).unwrap();
    run.complete(Some(trials), &Progress::default()).unwrap();
    run.report().unwrap()
}

pub fn png(pixel: impl Fn(u32, u32) -> [u8; 3]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbImage::from_fn(256, 256, |x, y| pixel(x, y).into())
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

/// The Terrarium tile that `url` asks for, of ground with these whole metres.
pub fn terrarium_tile(url: &str, height: impl Fn(LatLon) -> i32) -> Vec<u8> {
    let numbers: Vec<u32> = url.split(['/', '.']).filter_map(|part| part.parse().ok()).collect();
    let raster = TileId { zoom: numbers[0] as u8, x: numbers[1], y: numbers[2] }.raster();
    png(|x, y| {
        let [high, low] = ((height(raster.centre_of((256 * y + x) as usize)) + 32_768) as u16).to_be_bytes();
        [high, low, 0]
    })
}

pub fn context(trials: usize, progress: &Progress) -> ridgehop::study::interface::StudyContext<'_> {
    ridgehop::study::interface::StudyContext {
        seed: 1,
        trials: Some(trials),
        units: ridgehop::units::Units::Metric,
        progress,
        on_draft: &drop,
    }
}
