//! The one integration-test binary. The tests in `shared` need reference data and are ignored unless asked for.
#![allow(clippy::unwrap_used, reason = "in a test, a panic is the failure report")]

mod antenna_changes;
mod bridges;
mod channel;
mod cli;
mod closed_forms;
mod commands;
mod coverage;
mod diagnose;
mod direct_messages;
mod elevation;
mod energy;
mod exchange;
mod experiments;
mod fidelity;
mod findings;
mod floods;
mod import;
mod intervals;
mod land_cover;
mod manual;
mod medium_access;
mod meshtastic;
mod mobility;
mod network;
mod observed;
mod odds;
mod people;
mod properties;
mod robustness;
mod routing;
mod routing_properties;
mod services;
mod shared;
mod siting;
mod solar;
mod support;
mod table_kinds;
mod terrain;
mod traffic;
mod transfers;
mod tune;
mod verify;
mod what_if;
#[cfg(feature = "gui")]
mod window;
