//! Tools for comparing protocols and models.

pub mod decode;
pub mod experiment;
pub mod fidelity;
pub mod loss;
pub(crate) mod routing;
pub mod sweep;
pub mod touch;
pub(crate) mod transfers;
