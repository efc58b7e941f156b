//! Ridgehop plans LoRa meshes: links from terrain, a simulator, and maps of what gets delivered.
//!
//! Data flows one way: file → [`plan::Plan`] → [`network::Network`] → trials in [`sim`] → an answer
//! from [`study`] → window or terminal. Below, a module uses only those in the groups above its own.
//!
//! Only what the program, the tests and the benchmarks use is public, so that the compiler finds dead code.
#![cfg_attr(
    not(feature = "gui"),
    allow(dead_code, unused_imports, reason = "some items serve only the window, and the full build checks them")
)]

pub mod error;
pub mod text;

pub mod choice;

pub mod keyed;
pub(crate) mod simd;
pub mod units;

pub mod files;
pub mod progress;

pub mod geo;
pub mod http;

pub mod radio;
pub mod terrain;

pub mod meshcore;
pub mod preferences;
pub mod propagation;

pub mod device;
pub mod observed;

pub mod solar;

pub mod plan;

pub mod network;

pub mod sim;

pub mod import;

pub mod study;

pub mod measure;

pub mod render;

pub mod export;

pub mod cli;
#[cfg(feature = "gui")]
pub mod ui;
