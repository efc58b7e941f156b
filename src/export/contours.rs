//! GeoJSON lines round the places where a layer reaches each of its bands.

use contour::ContourBuilder;
use geojson::{Feature, FeatureCollection, Geometry};
use serde_json::json;

use super::Encoded;
use crate::choice::Choice;
use crate::geo::LatLon;
use crate::render::{Band, Legend};
use crate::study::coverage::{Layer, LayerMap};

/// Below every level, and near enough that a line beside it stays within its cell.
const NO_DATA: f64 = -1000.0;

pub fn encode(map: &LayerMap) -> Encoded {
    // Each band is outlined at its edge that is nearer to zero.
    let edge = |band: &Band| if band.values.start < 0.0 { band.values.end.round() } else { band.values.start.round() };
    let levels: Vec<f32> = match Legend::of(map).bands {
        _ if map.layer == Layer::TwoWay => vec![1.0, 3.0],
        bands => bands.iter().flat_map(|bands| &bands.0).map(edge).collect(),
    };
    let mut features = Vec::new();
    for level in levels {
        // A loss is outlined as a gain of the opposite sign, and whole numbers halfway to the next.
        let sign = if map.is_difference && level < 0.0 { -1.0 } else { 1.0 };
        let offset = if matches!(map.layer, Layer::Servers | Layer::TwoWay) { 0.5 } else { 0.0 };
        let threshold = sign * level - offset;
        let properties = json!({ "layer": map.layer.name(), "level": level, "unit": map.layer.unit().trim() });
        features.push(outline(map, |value| f64::from(sign * value - threshold), properties)?);
    }
    if map.layer == Layer::BestServer {
        let servers: std::collections::BTreeSet<usize> =
            map.values.iter().filter(|value| **value >= 0.0).map(|&value| value as usize).collect();
        for server in servers {
            let properties = json!({ "layer": map.layer.name(), "name": map.network.nodes[server].node.name });
            features.push(outline(map, |value| if value == server as f32 { 1.0 } else { -1.0 }, properties)?);
        }
    }
    let credit = json!({ "attribution": map.network.terrain.attribution() });
    let foreign_members = credit.as_object().cloned();
    Ok(serde_json::to_vec(&FeatureCollection { foreign_members, ..FeatureCollection::from_iter(features) })?)
}

/// Closed lines round the cells where `excess` is not negative.
fn outline(
    map: &LayerMap,
    excess: impl Fn(f32) -> f64,
    properties: serde_json::Value,
) -> Result<Feature, contour::Error> {
    let raster = &map.raster;
    let values: Vec<f64> =
        map.values.iter().map(|&value| if value.is_finite() { excess(value) } else { NO_DATA }).collect();
    let traced = ContourBuilder::new(raster.width, raster.height, true).lines(&values, &[0.0])?;
    // The library puts a cell's centre at half past its index.
    let place = |x: f64, y: f64| {
        let position = LatLon { lat: raster.latitude(y - 0.5), lon: raster.longitude(x - 0.5) }.tidied();
        [position.lon, position.lat]
    };
    let lines =
        traced.iter().flat_map(|level| level.geometry()).map(|line| line.coords().map(|point| place(point.x, point.y)));
    Ok(Feature { properties: properties.as_object().cloned(), ..Geometry::new_multi_line_string(lines).into() })
}
