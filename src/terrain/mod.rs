//! The ground: its elevation, and what covers it.
//!
//! A [`Library`] knows where elevation can come from (files, the bundled example, a tile server)
//! and loads a job's [`TileSet`]. It hands out a [`Terrain`], an unchanging snapshot that is cheap
//! to clone and that answers with heights and [`Profile`]s, or with "missing": never with a guess.

mod cover;
mod fetching;
mod formats;
mod grid;
mod library;
mod repair;
mod sampler;
mod summit;
mod surface;
mod tile_set;
mod unit_check;
mod water;

pub use cover::{Cover, LandCover, Patch};
pub(crate) use cover::{CoverUrlError, DEFAULT_COVER_URL, check_cover_url};
pub use formats::{ElevationFile, bundled_example, terrarium_height};
pub use grid::{Grid, Posts, Source};
pub(crate) use library::DownloadSize;
pub use library::{DEFAULT_TILE_URL, Library};
pub use sampler::Sampler;
pub use summit::HighGround;
pub(crate) use surface::Credit;
pub use surface::{Profile, Terrain};
pub use tile_set::TileSet;
pub(crate) use water::{GroundCells, LEVEL_M};
