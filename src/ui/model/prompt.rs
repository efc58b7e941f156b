//! What the user can enter in a prompt.

use crate::export::MeshFormat;

/// The button that closed a prompt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    Accept,
    Discard,
    ChooseBoundary,
    ChooseStreets,
    Cancel,
}

/// The options for exporting the nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeshExport {
    pub format: MeshFormat,
    pub links_only: bool,
    pub blur_km: Option<f64>,
}
