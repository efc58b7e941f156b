//! Ridgehop plans LoRa meshes: links from terrain, a simulator, and maps of what gets delivered.
//!
//! Data flows one way: file → [`plan::Plan`] → [`network::Network`] → trials in [`sim`] → an answer
//! from [`study`] → window or terminal. Below, a module uses only those in the groups above its own.

pub mod choice;
pub mod error;
pub mod files;
pub mod keyed;
pub mod progress;
pub mod simd;
pub mod text;
pub mod units;

pub mod geo;
pub mod http;

pub mod radio;
pub mod terrain;

pub mod meshcore;
pub mod preferences;
pub mod propagation;

pub mod solar;

pub mod observed;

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
