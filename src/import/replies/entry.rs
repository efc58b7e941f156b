//! One JSON object of a reply, read field by field.

use jiff::Timestamp;
use serde_json::Value;

use crate::meshcore::{PublicKey, region};
use crate::units::{parse_number, parse_time, time_of_epoch};

/// A JSON object whose fields are asked for by each of the names that sources give them.
#[derive(Clone, Copy)]
pub struct Entry<'a>(pub &'a Value);

impl<'a> Entry<'a> {
    fn values(self, names: &[&str]) -> impl Iterator<Item = &'a Value> {
        names.iter().filter_map(move |name| self.0.get(name)).filter(|value| !value.is_null())
    }

    pub fn has(self, names: &[&str]) -> bool {
        self.values(names).next().is_some()
    }

    pub fn inner(self, name: &str) -> Option<Self> {
        self.0.get(name).filter(|value| value.is_object()).map(Self)
    }

    pub fn list(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.0.get(name).and_then(Value::as_array).into_iter().flatten().map(Self)
    }

    pub fn text(self, names: &[&str]) -> Option<&'a str> {
        self.values(names).filter_map(Value::as_str).map(str::trim).find(|text| !text.is_empty())
    }

    /// Also from a string.
    pub fn number(self, names: &[&str]) -> Option<f64> {
        self.values(names).find_map(|value| value.as_f64().or_else(|| parse_number(value.as_str()?)))
    }

    pub fn count(self, names: &[&str]) -> Option<u32> {
        self.number(names).filter(|number| *number >= 0.0).map(|number| number as u32)
    }

    pub fn is(self, name: &str) -> bool {
        self.0.get(name).and_then(Value::as_bool) == Some(true)
    }

    pub fn bytes(self, names: &[&str]) -> Option<Vec<u8>> {
        hex::decode(self.text(names)?).ok()
    }

    pub fn key(self, names: &[&str]) -> Option<PublicKey> {
        PublicKey::of_bytes(&self.bytes(names)?)
    }

    pub fn region(self, names: &[&str]) -> Option<String> {
        region::canonical_name(self.text(names)?).ok()
    }

    /// ISO text, or seconds or milliseconds since 1970. Zero means never.
    pub fn time(self, names: &[&str]) -> Option<Timestamp> {
        self.values(names).find_map(|value| match value {
            Value::String(text) => parse_time(text).ok(),
            number => time_of_epoch(number.as_f64().filter(|number| *number > 0.0)? as i64),
        })
    }
}
