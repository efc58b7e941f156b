//! The map that needs no network: coasts and borders from the atlas, and shaded relief wherever
//! the terrain is known.

use image::RgbaImage;
use tiny_skia::{Color, FillRule, Paint, Pixmap, Stroke, Transform};

use super::Rgb;
use crate::geo::atlas::{self, Feature};
use crate::geo::{Area, EARTH_RADIUS, Raster, TileId};
use crate::terrain::{Sampler, Terrain};

const WATER: Rgb = [186, 211, 226];
const LAND: Rgb = [233, 231, 224];
const BORDER: Rgb = [170, 160, 170];
/// Lowland and highland, a little apart so that ridges read under a layer.
const RELIEF: [[f32; 3]; 2] = [[226.0, 231.0, 214.0], [240.0, 230.0, 214.0]];
/// From further out, a pixel spans whole hills.
const MIN_RELIEF_ZOOM: u8 = 6;

pub fn base_tile(tile: TileId, terrain: &Terrain) -> RgbaImage {
    base_map(&tile.raster(), terrain, tile.zoom >= MIN_RELIEF_ZOOM)
}

pub fn base_map(raster: &Raster, terrain: &Terrain, shows_relief: bool) -> RgbaImage {
    let width = raster.width as u32;
    let height = raster.height as u32;
    let mut pixmap = Pixmap::new(width, height).expect("a raster has a size");
    let colour = |[red, green, blue]: Rgb| Color::from_rgba8(red, green, blue, 255);
    pixmap.fill(colour(WATER));
    for (feature, fill) in [(Feature::Land, LAND), (Feature::Lake, WATER), (Feature::Border, BORDER)] {
        let Some(path) = atlas::path(feature, raster) else { continue };
        let mut paint = Paint::default();
        paint.set_color(colour(fill));
        match feature {
            Feature::Border => pixmap.stroke_path(&path, &paint, &Stroke::default(), Transform::identity(), None),
            _ => pixmap.fill_path(&path, &paint, FillRule::EvenOdd, Transform::identity(), None),
        }
    }
    let mut image = RgbaImage::from_raw(width, height, pixmap.take()).expect("both hold four bytes a pixel");
    if shows_relief && terrain.touches(&raster.area) {
        shade(&mut image, raster, terrain);
    }
    image
}

fn shade(image: &mut RgbaImage, raster: &Raster, terrain: &Terrain) {
    // Slopes are taken over at least one sample of the data, or its squares would show.
    let area = raster.area;
    let centre = raster.area.centre();
    let (cell_width, _) = raster.cell_size(raster.height / 2);
    let run = cell_width.0.max(terrain.step_at(centre).0);
    let north = (run / 2.0 / EARTH_RADIUS.0).to_degrees();
    let east = north / centre.lat.to_radians().cos();
    let [here, to_north, to_south, to_east, to_west] =
        [(0.0, 0.0), (north, 0.0), (-north, 0.0), (0.0, east), (0.0, -east)].map(|(up, right)| {
            let moved = Area {
                south: area.south + up,
                west: area.west + right,
                north: area.north + up,
                east: area.east + right,
            };
            Sampler::new(terrain).raster(&Raster::new(moved, raster.projection, raster.width, raster.height))
        });
    // Seen from afar, slopes average out, so they are exaggerated to match.
    let exaggeration = 1.1 * (run / 90.0).max(1.0).powf(0.4);
    let gain = (exaggeration / run) as f32;
    for (cell, pixel) in image.pixels_mut().enumerate().filter(|(cell, _)| !here[*cell].is_nan()) {
        let rise = |high: f32, low: f32| Some((high - low) * gain).filter(|rise| !rise.is_nan()).unwrap_or(0.0);
        let eastward = rise(to_east[cell], to_west[cell]);
        let northward = rise(to_north[cell], to_south[cell]);
        // Lit from the north-west, 45° up; level ground comes out as 1.
        let light = (1.0 + (eastward - northward) * std::f32::consts::FRAC_1_SQRT_2)
            / (1.0 + eastward * eastward + northward * northward).sqrt();
        let brightness = (0.5 + 0.47 * light).clamp(0.45, 1.08);
        let height = (here[cell] / 1200.0).clamp(0.0, 1.0);
        let land = [0, 1, 2]
            .map(|channel| ((RELIEF[0][channel] * (1.0 - height) + RELIEF[1][channel] * height) * brightness) as u8);
        pixel.0[..3].copy_from_slice(if here[cell] == 0.0 { &WATER } else { &land });
    }
}
