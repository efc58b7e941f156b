//! Ridgehop plans LoRa meshes: links from terrain, a simulator, and maps of what gets delivered.
//!
//! Data flows one way: file → [`plan::Plan`] → [`network::Network`] → trials in [`sim`] → an answer
//! from [`study`] → window or terminal. Below, a module uses only those in the groups above its own.

pub mod error;
pub mod text;

pub mod choice;

pub mod keyed;
pub mod simd;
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

pub mod observed;

pub mod solar;

pub mod plan;

pub mod network;

pub mod sim;

pub mod import;

pub mod study;

pub mod render;

pub mod export;

pub mod cli;
#[cfg(feature = "gui")]
pub mod ui;
