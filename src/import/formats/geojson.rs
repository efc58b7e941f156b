//! GeoJSON features, read as points, lines and polygons.

use std::path::Path;

use ::geojson::{GeoJson, Geometry, GeometryValue, Position};

use super::features::{Features, GeometryError, Properties, column_of, has_column, position_of};
use super::json_lists::flatten;
use crate::error::{Error, Result};
use crate::files::{self, MAX_JSON_VALUES};
use crate::geo::LatLon;
use crate::import::columns::Column;
use crate::import::{MAX_FILE_BYTES, spellings};
use crate::text::count_of;

/// For a feature without a geometry, which with no more than a name is a folder or a note.
fn describes_a_node(properties: &Properties) -> bool {
    properties.iter().any(|(name, text)| match column_of(name) {
        Some(Column::Role) => spellings::role(text).is_ok(),
        column => matches!(column, Some(Column::PublicKey | Column::Lat | Column::Setting(_))),
    })
}

impl Features {
    pub fn of_geojson(text: &str, path: &Path) -> Result<Self> {
        files::limit_json(text, MAX_JSON_VALUES).map_err(|cause| Error::in_file(path, cause))?;
        let parsed = text
            .parse::<GeoJson>()
            .map_err(|cause| Error::in_file(path, format_args!("this is not valid GeoJSON: {cause}")))?;
        let list = match parsed {
            GeoJson::FeatureCollection(collection) => collection.features,
            GeoJson::Feature(feature) => vec![feature],
            GeoJson::Geometry(geometry) => vec![geometry.into()],
        };
        let mut features = Self::default();
        let mut bytes_left = MAX_FILE_BYTES as usize;
        let mut skipped = 0;
        for (feature, number) in list.into_iter().zip(1..) {
            let properties = feature.properties.as_ref().map(flatten).unwrap_or_default();
            match &feature.geometry {
                Some(geometry) => features.add_geometry(geometry, number, &properties, &mut bytes_left),
                None if has_column(&properties, Column::From) => {
                    features.lines.push((number, properties));
                    Ok(())
                }
                None if describes_a_node(&properties) => {
                    features.add_point(number, Default::default(), properties);
                    Ok(())
                }
                None => {
                    skipped += 1;
                    Ok(())
                }
            }
            .map_err(|cause| Error::in_file(path, format_args!("feature {number}: {cause}")))?;
        }
        if skipped > 0 {
            features
                .warnings
                .push(format!("skipped {} with no geometry, such as folders", count_of(skipped, "feature")));
        }
        Ok(features)
    }

    /// Each part gets a copy of the properties, whose size is taken from `bytes_left`.
    fn add_geometry(
        &mut self,
        geometry: &Geometry,
        number: usize,
        properties: &Properties,
        bytes_left: &mut usize,
    ) -> Result<(), GeometryError> {
        let mut copy = || {
            const BYTES_PER_PROPERTY: usize = 8;
            const BYTES_PER_POINT: usize = 64;
            let sizes = properties.iter().map(|(name, text)| name.len() + text.len() + BYTES_PER_PROPERTY);
            let size = sizes.sum::<usize>() + BYTES_PER_POINT;
            *bytes_left =
                bytes_left.checked_sub(size).ok_or("the points and their properties are more than a table can hold")?;
            Ok::<_, GeometryError>(properties.clone())
        };
        let polygon = |rings: &Vec<Vec<Position>>| -> Result<Vec<Vec<LatLon>>, GeometryError> {
            rings.iter().map(|ring| ring.iter().map(|corner| position_of(corner.as_slice())).collect()).collect()
        };
        let axes = |point: &Position| {
            [1, 0].map(|axis| point.as_slice().get(axis).map_or_else(|| "missing".into(), f64::to_string))
        };
        match &geometry.value {
            GeometryValue::Point { coordinates } => self.add_point(number, axes(coordinates), copy()?),
            GeometryValue::MultiPoint { coordinates } => {
                for point in coordinates {
                    self.add_point(number, axes(point), copy()?);
                }
            }
            GeometryValue::LineString { .. } | GeometryValue::MultiLineString { .. } => {
                self.lines.push((number, copy()?))
            }
            GeometryValue::Polygon { coordinates } => self.polygons.push(polygon(coordinates)?),
            GeometryValue::MultiPolygon { coordinates } => {
                self.polygons.extend(coordinates.iter().map(polygon).collect::<Result<Vec<_>, _>>()?)
            }
            GeometryValue::GeometryCollection { geometries } => {
                geometries.iter().try_for_each(|part| self.add_geometry(part, number, properties, bytes_left))?
            }
        }
        Ok(())
    }
}
