//! How the values of options are read.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::choice::Choice;
use crate::error::{Result, message_error};
use crate::geo::PositionError;
use crate::geo::{Area, LatLon, TileId, TileUrlError};
use crate::plan::{NodeId, Plan, Spec, Value, ValueError};
use crate::terrain::CoverUrlError;
use crate::units::parse_number;

message_error! {
    /// Why the value of an option cannot be read. clap prints it after the option's name.
    pub struct ArgumentError from PositionError;
}

pub(crate) fn one_of<C: Choice + Send + Sync>() -> impl TypedValueParser<Value = C> {
    PossibleValuesParser::new(C::ALL.iter().map(|choice| PossibleValue::new(choice.name()).help(choice.label())))
        .try_map(|name| C::parse(&name))
}

pub fn number(spec: &'static Spec) -> impl Fn(&str) -> Result<f64, ValueError> + Clone {
    move |text| match spec.parse(text)? {
        Value::Number(number) => Ok(number),
        _ => Err(spec.refuse(text)),
    }
}

pub(crate) fn assignment(text: &str) -> Result<(String, String), ArgumentError> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or_else(|| "write KEY=VALUE, like radio.sf=7".into())
}

pub fn tile_url(text: &str) -> Result<String, TileUrlError> {
    TileId::check_template(text).map(|()| text.to_owned())
}

pub(crate) fn cover_url(text: &str) -> Result<String, CoverUrlError> {
    crate::terrain::check_cover_url(text).map(|()| text.to_owned())
}

pub fn bounds(text: &str) -> Result<Area, ArgumentError> {
    let numbers: Vec<f64> =
        text.split(',').map(|part| part.trim().parse()).collect::<Result<_, _>>().unwrap_or_default();
    let [south, west, north, east] = numbers[..] else {
        return Err("write four numbers: SOUTH,WEST,NORTH,EAST".into());
    };
    LatLon::new(south, west).and(LatLon::new(north, east))?;
    // West of east means across the date line.
    let area = Area { south, west, north, east: if east < west { east + 360.0 } else { east } };
    if south < north && area.west < area.east && area.east - area.west <= 90.0 {
        Ok(area)
    } else {
        Err("south must be below north, and west up to 90° left of east".into())
    }
}

pub fn within([min, max]: [f64; 2]) -> impl Fn(&str) -> Result<f64, ArgumentError> + Clone {
    move |text| {
        parse_number(text)
            .filter(|number| (min..=max).contains(number))
            .ok_or_else(|| format!("give a number from {min} to {max}").into())
    }
}

/// The node with this name.
pub(crate) fn id_of(plan: &Plan, name: &str) -> Result<NodeId> {
    Ok(plan.find(name)?.id)
}

pub fn ids(plan: &Plan, names: &[String]) -> Result<Vec<NodeId>> {
    names.iter().map(|name| id_of(plan, name)).collect()
}
