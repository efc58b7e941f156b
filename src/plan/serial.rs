//! Settings to and from serde. Values are checked as they are read, so that an error has a line.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Key, Kind, Overrides, Radio, Section, Spec, Value};
use crate::meshcore::region::MAX_REGIONS;
use crate::radio::Modem;

/// A value, with the spec that says how it is written.
struct Written<'a> {
    spec: &'a Spec,
    value: &'a Value,
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.value, self.spec.kind) {
            (Value::Unset, _) => serializer.serialize_none(),
            (Value::Flag(flag), _) => flag.serialize(serializer),
            (Value::Number(number), Kind::Number { whole: true, .. }) => (*number as i64).serialize(serializer),
            (Value::Number(number), _) => number.serialize(serializer),
            (Value::Choice(_), _) => self.spec.text(self.value).serialize(serializer),
            (Value::Regions(names), Kind::Regions { max: 1 }) => names.first().serialize(serializer),
            (Value::Regions(names), _) => names.serialize(serializer),
        }
    }
}

fn write<K: Key, S: Serializer>(
    values: impl ExactSizeIterator<Item = (K, Value)>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct("Settings", values.len())?;
    for (key, value) in values {
        fields.serialize_field(key.spec().key, &Written { spec: key.spec(), value: &value })?;
    }
    fields.end()
}

pub fn write_section<T: Section, S: Serializer>(section: &T, serializer: S) -> Result<S::Ok, S::Error> {
    write(T::Key::ALL.iter().map(|&key| (key, section.get(key))), serializer)
}

impl<K: Key> Serialize for Overrides<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(self.iter().map(|(key, value)| (key, value.clone())), serializer)
    }
}

impl<'de, K: Key> Deserialize<'de> for Overrides<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Settings", K::NAMES, Self::default())
    }
}

impl<'de, K: Key> Visitor<'de> for Overrides<K> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("settings in brackets, like (name: value)")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(key) = map.next_key_seed(KeyName::<K>(PhantomData))? {
            if self.get(key).is_some() {
                return Err(M::Error::duplicate_field(key.spec().key));
            }
            self.set(key, map.next_value_seed(key.spec())?).map_err(M::Error::custom)?;
        }
        Ok(self)
    }
}

struct KeyName<K>(PhantomData<K>);

impl<'de, K: Key> DeserializeSeed<'de> for KeyName<K> {
    type Value = K;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<K, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl<K: Key> Visitor<'_> for KeyName<K> {
    type Value = K;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the name of a setting")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<K, E> {
        K::parse(name).map_err(|_| E::unknown_field(name, K::NAMES))
    }
}

impl<'de> DeserializeSeed<'de> for &Spec {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let value = match self.kind {
            Kind::Flag => bool::deserialize(deserializer).map(Value::Flag),
            Kind::Number { .. } | Kind::OneOf { .. } => {
                Option::deserialize(deserializer).map(|number| number.map_or(Value::Unset, Value::Number))
            }
            Kind::Regions { max: 1 } => {
                Option::deserialize(deserializer).map(|name| Value::Regions(Vec::from_iter(name)))
            }
            Kind::Regions { .. } => bounded_list::<_, _, MAX_REGIONS>(deserializer).map(Value::Regions),
            Kind::Choice { .. } => match String::deserialize(deserializer) {
                Ok(name) => return self.parse(&name).map_err(D::Error::custom),
                Err(_) => return Err(D::Error::custom(format!("{} must be {}, in quotes", self.key, self.kind))),
            },
        };
        value.map_err(|_| D::Error::custom(format!("{} must be {}", self.key, self.kind)))
    }
}

/// Gives up on a list as soon as it is too long, before it has filled the memory.
pub fn bounded_list<'de, D: Deserializer<'de>, T: Deserialize<'de>, const MAX: usize>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_seq(BoundedList { entries: Vec::new(), max: MAX })
}

/// Reads a list of up to `max` entries.
struct BoundedList<T> {
    entries: Vec<T>,
    max: usize,
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for BoundedList<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list in square brackets")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<Vec<T>, S::Error> {
        let Self { mut entries, max } = self;
        while let Some(entry) = list.next_element()? {
            if entries.len() == max {
                return Err(S::Error::custom(format!("this list has more than the limit of {max} entries")));
            }
            entries.push(entry);
        }
        Ok(entries)
    }
}

/// As a plan's radio, so that it has the same ranges.
impl Serialize for Modem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Radio::from(*self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Modem {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Radio::deserialize(deserializer).map(|radio| radio.modem())
    }
}
