//! The report's maps: a picture of the ground and a layer, with nodes, links and names over it as shapes and text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{self, FilterType};
use image::{DynamicImage, RgbaImage};

use crate::error::{Error, Result};
use crate::geo::{Area, LatLon, Projection, Raster};
use crate::meshcore::Role;
use crate::network::Network;
use crate::render;
use crate::render::{Bands, Ink, LabelSpace, Legend, Palette, Rgb, USUAL_OPACITY};
use crate::study::coverage::{Coverage, Layer, LayerMap, Request, Servers, Subject};
use crate::study::graph::neighbours::link_lines;
use crate::study::interface::StudyContext;
use crate::study::trials::run::{NodeReport, RunReport};
use crate::units::Metres;

const PIXELS: usize = 900 * 640;
/// This limits the time that a large mesh takes.
const MAX_CELLS_TIMES_NODES: usize = 8_000_000;
const MAX_CELLS: usize = 60_000;
const MESSAGES: usize = 150;
const MAX_LABELS: usize = 60;
const JPEG_QUALITY: u8 = 88;
/// In pixels.
const MARKER_RADIUS: f32 = 6.0;
const CHARACTER_WIDTH: f32 = 6.6;
const LINE_HEIGHT: f32 = 14.0;

/// One map of the HTML report.
pub struct Picture {
    pub title: String,
    pub caption: String,
    pub size: [usize; 2],
    pub jpeg: String,
    /// Both ends, and whether it was observed.
    pub links: Vec<([[f32; 2]; 2], bool)>,
    pub nodes: Vec<Mark>,
    pub labels: Vec<([f32; 2], String)>,
    /// A colour and what it stands for.
    pub key: Vec<(String, String)>,
}

/// The marker of one node on a map.
pub struct Mark {
    pub at: [f32; 2],
    pub name: String,
    pub is_companion: bool,
    pub fill: String,
}

fn css([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn steps(bands: &Bands) -> Vec<(String, String)> {
    bands.0.iter().map(|band| (css(band.ink.solid()), band.meaning())).collect()
}

/// A colour for each band of the legend, and what it stands for.
pub fn key_of(legend: &Legend) -> Vec<(String, String)> {
    legend.bands.as_ref().map(steps).unwrap_or_default()
}

/// Delivery to a handheld, in as many cells as the size of the mesh allows.
pub fn delivery_map(
    subject: &Subject,
    area: Area,
    projection: Projection,
    context: &StudyContext<'_>,
) -> Result<LayerMap> {
    let cells = MAX_CELLS.min(MAX_CELLS_TIMES_NODES / subject.network.nodes.len().max(1));
    let shape = Raster::with_cells(area, cells);
    let raster = Raster::new(area, projection, shape.width, shape.height);
    let request = Request {
        layer: Layer::Delivery,
        servers: Servers::All,
        sender: None,
        raster,
        messages: MESSAGES,
        seed: context.seed,
    };
    Coverage::uncached().map(subject, None, &request, context.progress)
}

fn shown(position: LatLon, blur: Option<Metres>) -> LatLon {
    blur.map_or(position, |cell| position.blurred(cell))
}

/// The ground round the nodes, widened to the shape of a page's picture.
pub fn frame(network: &Network, blur: Option<Metres>) -> Option<Raster> {
    let area = Area::around(network.plan.positions().map(|position| shown(position, blur)))?;
    let area = area.grown(Metres((0.08 * area.north_west().distance_to(area.south_east()).0).max(1500.0)));
    let height = area.north - area.south;
    let width = (area.east - area.west) * libm::cos(area.centre().lat.to_radians());
    let wider = (1.3 * height / width - 1.0).max(0.0) * (area.east - area.west) / 2.0;
    let taller = (width / 2.0 - height).max(0.0) / 2.0;
    let [south, north] = [area.south - taller, area.north + taller].map(|lat| lat.clamp(-85.0, 85.0));
    (south < north)
        .then(|| Raster::with_cells(Area { south, north, west: area.west - wider, east: area.east + wider }, PIXELS))
}

impl Picture {
    /// With `shows_delivery`, the delivery layer over the ground; without, the links.
    pub fn draw(
        subject: &Subject,
        report: &RunReport,
        raster: &Raster,
        shows_delivery: bool,
        blur: Option<Metres>,
        context: &StudyContext<'_>,
    ) -> Result<Self> {
        let network = &subject.network;
        let bands = Bands::node_delivery();
        let mut ground = render::base_map(raster, &network.terrain, &Palette::LIGHT, true);
        let point = |node: usize| {
            let (column, row) = raster.locate(shown(network.nodes[node].node.position?, blur));
            Some([column, row].map(|along| (along * 10.0).round() as f32 / 10.0))
        };
        let mark = |(index, node): (usize, &NodeReport)| {
            let ink = node.delivery.filter(|_| !shows_delivery).and_then(|share| bands.ink(100.0 * share as f32));
            let fill = ink.map_or([255; 3], Ink::solid);
            Some(Mark {
                at: point(index)?,
                name: node.name.clone(),
                is_companion: node.role == Role::Companion,
                fill: css(fill),
            })
        };
        let nodes: Vec<Mark> = report.nodes.iter().enumerate().filter_map(mark).collect();
        let mut space = LabelSpace::new([0.0, 0.0, raster.width as f32, raster.height as f32]);
        for node in &nodes {
            space.block_marker(node.at, MARKER_RADIUS);
        }
        let label = |node: &Mark| {
            let size = [CHARACTER_WIDTH * node.name.chars().count() as f32, LINE_HEIGHT];
            Some((space.place_beside(node.at, MARKER_RADIUS, size)?, node.name.clone()))
        };
        let labels = nodes.iter().take(MAX_LABELS).filter_map(label).collect();
        let mut title = "Links, and delivery at each node".to_owned();
        let mut key = steps(&bands);
        let mut caption =
            "Each node's strongest links. Solid lines were observed, and dashed ones are predicted.".to_owned();
        if let Some(cell) = blur {
            caption += &format!(" Each node is drawn in the middle of a square {} km wide.", cell.0 / 1000.0);
        }
        let mut links = Vec::new();
        if shows_delivery {
            let map = delivery_map(subject, raster.area, raster.projection, context)?;
            let mut tint =
                imageops::resize(&render::overlay(&map, 4), ground.width(), ground.height(), FilterType::Nearest);
            for pixel in tint.pixels_mut() {
                pixel[3] = (f32::from(pixel[3]) * USUAL_OPACITY) as u8;
            }
            imageops::overlay(&mut ground, &tint, 0, 0);
            let legend = Legend::of(&map);
            key = key_of(&legend);
            title = legend.title;
            caption = format!("In the picture: {}. Hatched ground is unknown.", map.areas().summary(context.units));
        } else {
            let prominent = link_lines(network).into_iter().filter(|line| line.is_prominent);
            links.extend(
                prominent.filter_map(|line| Some(([point(line.ends[0])?, point(line.ends[1])?], line.is_observed))),
            );
        }
        Ok(Self { title, caption, size: [raster.width, raster.height], jpeg: jpeg(ground)?, links, nodes, labels, key })
    }
}

fn jpeg(picture: RgbaImage) -> Result<String> {
    let mut bytes = Vec::new();
    let encoder = JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY);
    DynamicImage::from(picture)
        .into_rgb8()
        .write_with_encoder(encoder)
        .map_err(|cause| Error::Failed(cause.to_string()))?;
    Ok(BASE64_STANDARD.encode(bytes))
}
