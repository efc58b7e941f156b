//! All that lies under the nodes, in order: the base map, the coverage layer, contour lines and streets.

use egui::{Color32, Context, Painter, Pos2, Rect, pos2};
use walkers::{Canvas, Layer, Projector};

use super::base::{BaseTiles, Credit};
use super::colours::MapColours;
use super::labels::Labels;
use super::sites;
use super::streets::Streets;
use super::viewport::Viewport;
use crate::error::Result;
use crate::import::StreetFile;
use crate::preferences::BaseMap;
use crate::ui::state::State;
use crate::ui::view::View;
use crate::ui::workers::Job;

/// The sources of the ground, for one theme and one choice of preferences.
pub struct Ground {
    pub colours: &'static MapColours,
    /// That of the state, when the sources were chosen.
    pub generation: u32,
    tiles: BaseTiles,
    opening: Option<Job<StreetFile>>,
    streets: Option<Streets>,
}

impl Ground {
    pub fn new(context: &Context, state: &State, colours: &'static MapColours) -> Self {
        let preferences = &state.preferences;
        let file = preferences.street_file.clone().filter(|_| preferences.base_map == BaseMap::File);
        Self {
            colours,
            generation: state.map_generation,
            tiles: BaseTiles::new(context, state, colours.ground),
            opening: file.map(|path| Job::start(context, "", move |_| StreetFile::open(&path))),
            streets: None,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.opening.is_some() || self.tiles.is_busy()
    }

    pub fn last_error(&self) -> Option<String> {
        self.tiles.last_error()
    }

    pub fn credits(&self, state: &State) -> Vec<Credit> {
        let streets = self.streets.iter().map(|streets| (streets.file.credit.clone(), None));
        streets.filter(|credit| !credit.0.is_empty()).chain(self.tiles.credits(state)).collect()
    }

    fn draw(&mut self, canvas: &mut Canvas, projector: &Projector<'_>, frame: &GroundFrame<'_>) -> Result<()> {
        let GroundFrame { painter, view, labels } = *frame;
        let viewport = Viewport::of(projector);
        self.tiles.paint(painter, viewport, labels, self.streets.as_ref().is_none_or(|streets| streets.file.is_vector));
        if let Some(streets) = self.streets.as_mut().filter(|streets| !streets.file.is_vector) {
            streets.paint_pictures(painter, viewport)?;
        }
        if sites::mapped(view).is_none() {
            paint_layer(painter, viewport, view);
        }
        if view.layers.shows_contours {
            self.tiles.paint_contours(painter, viewport, labels, self.colours);
        }
        if let Some(streets) = self.streets.as_mut().filter(|streets| streets.file.is_vector) {
            streets.draw_lines(canvas, projector, labels)?;
        }
        if let Some(opened) = self.opening.as_ref().and_then(Job::poll) {
            self.opening = None;
            self.streets = Some(Streets::new(painter.ctx(), opened?, self.colours));
            painter.ctx().request_repaint();
        }
        Ok(())
    }
}

/// What the ground is drawn with in one frame.
#[derive(Clone, Copy)]
pub struct GroundFrame<'a> {
    pub painter: &'a Painter,
    pub view: View<'a>,
    pub labels: &'a Labels,
}

/// The ground as a layer of the map widget. What it paints itself goes under the streets that the widget draws.
pub struct GroundLayer<'a>(pub &'a mut Ground, pub GroundFrame<'a>);

impl Layer for GroundLayer<'_> {
    fn draw(&mut self, canvas: &mut Canvas, projector: &Projector<'_>) {
        let Self(ground, frame) = self;
        ground.tiles.begin_frame(&frame.view, frame.painter.ctx().input(|input| input.time));
        if let Err(error) = ground.draw(canvas, projector, frame) {
            ground.streets = None;
            frame.view.report_problem(format!("The streets cannot be shown. {error}"));
        }
        ground.tiles.end_frame();
    }
}

fn paint_layer(painter: &Painter, viewport: Viewport, view: View<'_>) {
    let Some(Ok((layer, texture))) = &view.results.layer else { return };
    // Dimmed only a little when stale, since during a drag it is always a step behind.
    let opacity = view.layers.opacity
        * if view.shows_own_lines() { 0.4 } else { 1.0 }
        * if view.is_current(&layer.map.network) { 1.0 } else { 0.8 };
    let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
    painter.image(
        texture.id(),
        viewport.rect_of(&layer.map.raster.area),
        whole,
        Color32::WHITE.gamma_multiply(opacity),
    );
}
