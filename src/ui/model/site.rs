//! What the Site workspace keeps besides the study's own choices.

use super::studies::Page;
use crate::study::interface::{StudyRequest, Topic};
use crate::study::operator::site::{SiteStudy, SiteTab};
use crate::study::registry;

/// The option that is picked in the Site workspace, and what the next input is for.
#[derive(Default)]
pub struct SiteState {
    /// The option on show, counted from zero, and the request that it was picked for.
    pub picked: Option<(StudyRequest, usize)>,
    /// Whether the next loop drawn is a no-go area, rather than the area to serve.
    pub draws_no_go: bool,
    /// The field for coordinates is to take the keyboard.
    pub wants_coordinates: bool,
}

/// What a file loaded in the Site workspace holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SiteFile {
    Area,
    Places,
    Permitted,
    NoGo,
}

impl SiteFile {
    pub fn title(self) -> &'static str {
        match self {
            Self::Area => "Choose an area: GeoJSON or KML",
            Self::Places => "Choose a list of places to cover",
            Self::Permitted => "Choose a list of permitted sites",
            Self::NoGo => "Choose no-go areas: GeoJSON or KML",
        }
    }
}

pub fn site_page(tab: SiteTab) -> Page {
    Page::Study(Topic { tab: tab as usize, ..registry::topic::<SiteStudy>() })
}
