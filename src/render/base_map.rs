//! The map that needs no network: coasts and borders from the atlas, and shaded relief wherever
//! the terrain is known.

use image::RgbaImage;
use tiny_skia::{Color, FillRule, Paint, Pixmap, Stroke, Transform};

use super::{Ink, Rgb};
use crate::geo::atlas::{self, Feature};
use crate::geo::{Area, EARTH_RADIUS, Raster, TileId};
use crate::terrain::{GroundCells, Sampler, Terrain};

/// From further out, a pixel spans whole hills.
const MIN_RELIEF_ZOOM: u8 = 6;

/// The colours of the base map. They are nearly grey, so that colour is left for answers.
#[derive(Debug, PartialEq)]
pub struct Palette {
    pub water: Rgb,
    /// Level ground.
    pub land: Rgb,
    /// The slopes that face the light, and those that face away.
    lit: Rgb,
    shaded: Rgb,
    border: Rgb,
}

impl Palette {
    pub const LIGHT: Self = Self {
        water: [203, 220, 234],
        land: [246, 245, 240],
        lit: [255, 255, 253],
        shaded: [150, 152, 156],
        border: [186, 182, 190],
    };
    pub const DARK: Self = Self {
        water: [17, 27, 42],
        land: [45, 50, 58],
        lit: [76, 82, 92],
        shaded: [16, 18, 23],
        border: [92, 98, 112],
    };

    /// Brings a street map's tile close to these colours. On a dark palette, its dark print becomes light.
    pub fn mute(&self, tile: &mut RgbaImage) {
        /// The brightness of open land on OpenStreetMap.
        const PAPER: f32 = 239.0;
        const SATURATION: f32 = 0.45;
        let contrast = if *self == Self::DARK { -0.6 } else { 0.8 };
        for pixel in tile.pixels_mut() {
            let [red, green, blue, _] = pixel.0.map(f32::from);
            let brightness = 0.3 * red + 0.59 * green + 0.11 * blue;
            for (channel, land) in pixel.0.iter_mut().zip(self.land) {
                let tint = SATURATION * (f32::from(*channel) - brightness);
                *channel = (f32::from(land) + contrast * (brightness - PAPER) + tint) as u8;
            }
        }
    }

    /// `light` is 1 on level ground, and 0 on a slope that the light only grazes.
    fn slope(&self, light: f32) -> Rgb {
        const FULLY_LIT: f32 = 0.35;
        const FULLY_SHADED: f32 = 1.25;
        let (towards, share) = if light > 1.0 {
            (self.lit, (light - 1.0) / FULLY_LIT)
        } else {
            (self.shaded, (1.0 - light) / FULLY_SHADED)
        };
        Ink::new(towards, share.min(1.0)).over(self.land)
    }
}

pub fn base_tile(tile: TileId, terrain: &Terrain, palette: &Palette) -> RgbaImage {
    base_map(&tile.raster(), terrain, palette, tile.zoom >= MIN_RELIEF_ZOOM)
}

pub fn base_map(raster: &Raster, terrain: &Terrain, palette: &Palette, shows_relief: bool) -> RgbaImage {
    let width = raster.width as u32;
    let height = raster.height as u32;
    let mut pixmap = Pixmap::new(width, height).expect("a raster has a size");
    let colour = |[red, green, blue]: Rgb| Color::from_rgba8(red, green, blue, 255);
    pixmap.fill(colour(palette.water));
    for (feature, fill) in
        [(Feature::Land, palette.land), (Feature::Lake, palette.water), (Feature::Border, palette.border)]
    {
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
        shade(&mut image, raster, terrain, palette);
    }
    image
}

fn shade(image: &mut RgbaImage, raster: &Raster, terrain: &Terrain, palette: &Palette) {
    let GroundCells { heights, is_water } = terrain.ground_over(raster);
    // Slopes are taken over at least one sample of the data, or its squares would show.
    let area = raster.area;
    let centre = raster.area.centre();
    let (cell_width, _) = raster.cell_size(raster.height / 2);
    let run = cell_width.0.max(terrain.step_at(centre).0);
    let north = (run / 2.0 / EARTH_RADIUS.0).to_degrees();
    let east = north / centre.lat.to_radians().cos();
    let [to_north, to_south, to_east, to_west] =
        [(north, 0.0), (-north, 0.0), (0.0, east), (0.0, -east)].map(|(up, right)| {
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
    for (cell, pixel) in image.pixels_mut().enumerate().filter(|(cell, _)| !heights[*cell].is_nan()) {
        let rise = |high: f32, low: f32| Some((high - low) * gain).filter(|rise| !rise.is_nan()).unwrap_or(0.0);
        let eastward = rise(to_east[cell], to_west[cell]);
        let northward = rise(to_north[cell], to_south[cell]);
        // Lit from the north-west, 45° up; level ground comes out as 1.
        let light = (1.0 + (eastward - northward) * std::f32::consts::FRAC_1_SQRT_2)
            / (1.0 + eastward * eastward + northward * northward).sqrt();
        pixel.0[..3].copy_from_slice(&if is_water[cell] { palette.water } else { palette.slope(light) });
    }
}
