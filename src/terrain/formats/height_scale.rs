//! What a GeoTIFF's samples are in metres: their scale, their offset and their unit.

use std::io::{Read, Seek};

use tiff::decoder::Decoder;
use tiff::tags::Tag;

use super::DecodeError;
use super::geo_keys::GeoKeys;
use crate::terrain::unit_check::UnitCheck;
use crate::units::Metres;

const GDAL_METADATA: Tag = Tag::Unknown(42112);
const METRE: Metres = Metres(1.0);

/// The conversion from a GeoTIFF's samples to metres: (sample × scale + offset) × unit.
pub struct HeightScale {
    scale: f32,
    offset: f32,
    unit: f32,
    pub unit_check: UnitCheck,
}

/// The unit that GDAL's metadata names.
#[derive(Clone, Copy)]
enum Label {
    Stated(Metres),
    /// One of the names that GDAL copies from a coordinate system, and keeps when it converts the heights.
    InheritedFeet,
}

impl Label {
    fn parse(text: &str) -> Result<Self, DecodeError> {
        Ok(match text.to_lowercase().replace([' ', '_', '-', '.'], "").as_str() {
            "m" | "metre" | "metres" | "meter" | "meters" => Self::Stated(METRE),
            "dm" | "decimetre" | "decimetres" | "decimeter" | "decimeters" => Self::Stated(Metres(0.1)),
            "cm" | "centimetre" | "centimetres" | "centimeter" | "centimeters" => Self::Stated(Metres(0.01)),
            "mm" | "millimetre" | "millimetres" | "millimeter" | "millimeters" => Self::Stated(Metres(0.001)),
            "ft" | "feet" | "ftus" | "usft" | "ussurveyfeet" | "internationalfeet" => Self::Stated(Metres::FOOT),
            "foot" | "ussurveyfoot" | "footus" | "internationalfoot" => Self::InheritedFeet,
            _ => {
                return Err(format!(
                    "its values are in \"{text:.40}\", which is no known unit of height; if they are metres, say so \
                     with gdal_edit.py -units m"
                )
                .into());
            }
        })
    }
}

fn is_feet(unit: Metres) -> bool {
    (unit.0 - Metres::FOOT.0).abs() < 1e-3
}

fn unit_of(label: Option<Label>, keys: &GeoKeys) -> (Metres, UnitCheck) {
    match (label, keys.vertical_unit()) {
        (Some(Label::Stated(unit)), _) | (None, Some(unit)) => (unit, UnitCheck::NotNeeded),
        (Some(Label::InheritedFeet), Some(unit)) if is_feet(unit) => (unit, UnitCheck::NotNeeded),
        // Surveys are delivered projected, so one in degrees has probably been through gdalwarp.
        (Some(Label::InheritedFeet), None) if !keys.is_geographic() => (Metres::FOOT, UnitCheck::IfPossible),
        (Some(Label::InheritedFeet), _) => (Metres::FOOT, UnitCheck::Required),
        (None, None) if !keys.is_geographic() && keys.linear_unit().is_some_and(is_feet) => {
            (Metres::FOOT, UnitCheck::Required)
        }
        (None, None) => (METRE, UnitCheck::NotNeeded),
    }
}

/// The scale and offset that the tie point gives to heights, where the coordinate system includes them.
fn of_tie_point(decoder: &mut Decoder<impl Read + Seek>, keys: &GeoKeys) -> Option<[f64; 2]> {
    keys.vertical_unit()?;
    let scale = *decoder.get_tag_f64_vec(Tag::ModelPixelScaleTag).ok()?.get(2).filter(|scale| **scale != 0.0)?;
    let [_, _, sample, _, _, height, ..] = decoder.get_tag_f64_vec(Tag::ModelTiepointTag).ok()?[..] else {
        return None;
    };
    Some([scale, height - sample * scale])
}

impl HeightScale {
    pub fn read(decoder: &mut Decoder<impl Read + Seek>) -> Result<Self, DecodeError> {
        let keys = GeoKeys::read(decoder).ok_or("this TIFF has no GeoTIFF keys")?;
        let metadata = decoder.get_tag_ascii_string(GDAL_METADATA).unwrap_or_else(|_| "<GDALMetadata/>".into());
        let metadata =
            roxmltree::Document::parse(&metadata).map_err(|cause| format!("its metadata is damaged: {cause}"))?;
        let item = |role: &str| {
            let item = metadata.descendants().find(|item| item.attribute("role") == Some(role))?;
            item.text().map(str::trim).filter(|text| !text.is_empty())
        };
        let number = |role: &str, otherwise: f64| match item(role) {
            Some(text) => text.parse().map_err(|_| format!("its {role} \"{text:.40}\" is not a number")),
            None => Ok(otherwise as f32),
        };
        let [scale, offset] = of_tie_point(decoder, &keys).unwrap_or([1.0, 0.0]);
        let (unit, unit_check) = unit_of(item("unittype").map(Label::parse).transpose()?, &keys);
        Ok(Self { scale: number("scale", scale)?, offset: number("offset", offset)?, unit: unit.0 as f32, unit_check })
    }

    pub fn metres(&self, sample: f32) -> f32 {
        (sample * self.scale + self.offset) * self.unit
    }
}
