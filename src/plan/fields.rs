//! Settings that describe themselves.
//!
//! Each setting is declared once, as one row of a `section!` table. The file reader and writer, `--set`, table import
//! and the window's editors all work from that row. The table of node settings is in `node.rs`.
//!
//! A row looks like this:
//!
//! ```text
//! CableLoss cable_loss_db: Db = Db(0.5), Kind::number(0.0, 30.0, "dB"), "Cable loss", "Cable and connectors.";
//! ```
//!
//! | Column | In the example | Meaning |
//! |---|---|---|
//! | Key | `CableLoss` | The variant of the key enum, as in `NodeKey::CableLoss`. |
//! | Field | `cable_loss_db` | The struct's field. Also the name in plan files, `--set` and table headers. |
//! | Type | `Db` | The field's Rust type. |
//! | Default | `Db(0.5)` | The value when nobody gives one. |
//! | Kind | `Kind::number(0.0, 30.0, "dB")` | The accepted values: here the minimum, the maximum and the unit. |
//! | Label | `"Cable loss"` | The name that the window shows. |
//! | Help | `"Cable and connectors."` | The explanation that the window shows, and the field's doc comment. |
//!
//! The type and the kind must go together:
//!
//! | Type | Kind |
//! |---|---|
//! | `bool` | `Kind::Flag` |
//! | `f64`, `Db`, `Dbm` or `Metres` | `Kind::number(min, max, unit)`, or `Kind::OneOf` for a list of numbers |
//! | `u8` or `u32` | `Kind::whole(min, max, unit)` |
//! | `Option` of a number type | The same, with `.or_unset("what no value means")` |
//! | An enum declared with `choice!` | `Kind::choice::<TheEnum>()` |
//! | `Vec<String>` or `Option<String>` | `Kind::Regions`, for region names |
//!
//! Settings are written to files in the order of their rows.
//!
//! A new node setting applies to every node. To limit it to some roles or firmware, add its key to
//! `NodeSettings::uses`. To limit it to some protocols, add it to `Plan::uses_node_key`.
//!
//! Tests ask for three more things: the key in one of the groups of the window's node editor, a line in
//! `docs/reference/settings.md`, and a value in the newest plan in `tests/plans/`.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display};

use super::SetError;
use crate::choice::{Choice, UnknownChoice, find_name};
use crate::error::bad_input;
use crate::meshcore::region::{self, RegionNameError};
use crate::units::{Db, Dbm, Metres, parse_quantity, without_lone_comma};

/// The value of any one setting, whatever its Rust type.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Unset,
    Flag(bool),
    Number(f64),
    /// An index into the kind's names.
    Choice(usize),
    Regions(Vec<String>),
}

/// The values that a setting accepts: their type, range and unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flag,
    /// `unset` says what having no value means, where that is allowed.
    Number {
        min: f64,
        max: f64,
        whole: bool,
        unit: &'static str,
        unset: Option<&'static str>,
    },
    OneOf {
        values: &'static [f64],
        unit: &'static str,
    },
    Choice {
        names: &'static [&'static str],
        labels: &'static [&'static str],
    },
    Regions {
        max: usize,
    },
}

/// The description of one setting: its key in files, its label and help in the window, and the values it accepts.
#[derive(Debug)]
pub struct Spec {
    pub key: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub kind: Kind,
}

/// Why a setting cannot take a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ValueError {
    /// It is out of range, or of the wrong kind.
    #[error("{key} must be {allowed}, not {found}")]
    NotAllowed { key: &'static str, allowed: Kind, found: String },
    #[error("{key} \"{text}\" could be thousands or a decimal; write it without the comma, or with a point")]
    AmbiguousComma { key: &'static str, text: String },
    #[error(transparent)]
    Region(#[from] RegionNameError),
}

bad_input!(ValueError);

/// An enum with one variant for each setting of a [`Section`].
pub trait Key: Copy + Ord + Debug + 'static {
    type Section: Section<Key = Self>;
    const ALL: &'static [Self];
    const NAMES: &'static [&'static str];

    fn spec(self) -> &'static Spec;

    fn parse(text: &str) -> Result<Self, UnknownChoice> {
        find_name(Self::NAMES, text).map(|index| Self::ALL[index])
    }
}

/// A struct of settings whose fields can be read and written by key. It is declared with `section!`.
pub trait Section: Clone + Default {
    type Key: Key<Section = Self>;

    fn get(&self, key: Self::Key) -> Value;
    /// `value` must have passed the key's [`Spec::check`].
    fn set(&mut self, key: Self::Key, value: &Value);
}

impl Kind {
    pub(super) const fn number(min: f64, max: f64, unit: &'static str) -> Self {
        Self::Number { min, max, whole: false, unit, unset: None }
    }

    pub(super) const fn whole(min: u32, max: u32, unit: &'static str) -> Self {
        Self::Number { min: min as f64, max: max as f64, whole: true, unit, unset: None }
    }

    pub(super) const fn choice<C: Choice>() -> Self {
        Self::Choice { names: C::NAMES, labels: C::LABELS }
    }

    pub(super) const fn or_unset(self, meaning: &'static str) -> Self {
        match self {
            Self::Number { min, max, whole, unit, .. } => Self::Number { min, max, whole, unit, unset: Some(meaning) },
            other => other,
        }
    }
}

impl Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spaced = |unit: &str| if unit.is_empty() { String::new() } else { format!(" {unit}") };
        match *self {
            Self::Flag => write!(formatter, "true or false"),
            Self::Number { min, max, whole, unit, unset } => {
                let sort = if whole { "a whole number " } else { "" };
                let none = unset.map(|meaning| format!(", or none for {meaning}"));
                write!(formatter, "{sort}from {min} to {max}{}{}", spaced(unit), none.unwrap_or_default())
            }
            Self::OneOf { values, unit } => {
                write!(
                    formatter,
                    "one of {}{}",
                    values.iter().map(f64::to_string).collect::<Vec<_>>().join(", "),
                    spaced(unit)
                )
            }
            Self::Choice { names, .. } => write!(formatter, "one of {}", names.join(", ")),
            Self::Regions { max: 1 } => write!(formatter, "one region name, or none"),
            Self::Regions { max } => write!(formatter, "up to {max} region names"),
        }
    }
}

impl Spec {
    pub fn refuse(&self, found: impl Display) -> ValueError {
        ValueError::NotAllowed { key: self.key, allowed: self.kind, found: found.to_string() }
    }

    /// The value in its canonical form, if the setting can take it.
    pub fn check(&self, value: Value) -> Result<Value, ValueError> {
        let fits = match (self.kind, &value) {
            (Kind::Flag, Value::Flag(_)) | (Kind::Number { unset: Some(_), .. }, Value::Unset) => true,
            (Kind::Number { min, max, whole, .. }, Value::Number(number)) => {
                (min..=max).contains(number) && (!whole || number.fract() == 0.0)
            }
            (Kind::OneOf { values, .. }, Value::Number(number)) => values.contains(number),
            (Kind::Choice { names, .. }, Value::Choice(index)) => *index < names.len(),
            (Kind::Regions { max }, Value::Regions(names)) if names.len() <= max => {
                let names: Result<_, _> = names.iter().map(|name| region::canonical_name(name)).collect();
                return Ok(Value::Regions(names?));
            }
            _ => false,
        };
        if fits { Ok(value) } else { Err(self.refuse(self.text(&value))) }
    }

    /// Reads a value as a person types it.
    pub fn parse(&self, text: &str) -> Result<Value, ValueError> {
        let word = text.trim().to_lowercase();
        let value = match self.kind {
            Kind::Flag => match word.as_str() {
                "true" | "on" | "yes" | "y" | "1" => Some(Value::Flag(true)),
                "false" | "off" | "no" | "n" | "0" => Some(Value::Flag(false)),
                _ => None,
            },
            Kind::Number { .. } if ["none", "auto"].contains(&word.as_str()) => Some(Value::Unset),
            Kind::Number { unit, .. } | Kind::OneOf { unit, .. } => {
                let read = |text: &str| parse_quantity(text, unit).map(Value::Number);
                let fits = |text: &str| read(text).is_some_and(|value| self.check(value).is_ok());
                if without_lone_comma(text).is_some_and(|thousands| fits(&thousands)) {
                    return Err(ValueError::AmbiguousComma { key: self.key, text: text.to_owned() });
                }
                read(text)
            }
            Kind::Choice { names, .. } => find_name(names, text).ok().map(Value::Choice),
            Kind::Regions { .. } if word == "none" => Some(Value::Regions(Vec::new())),
            Kind::Regions { .. } => Some(Value::Regions(
                text.split([',', ';', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect(),
            )),
        };
        self.check(value.ok_or_else(|| self.refuse(format_args!("\"{text}\"")))?)
    }

    /// The value as [`Self::parse`] reads it.
    pub fn text(&self, value: &Value) -> String {
        match (value, self.kind) {
            (Value::Flag(flag), _) => flag.to_string(),
            (Value::Number(number), _) => number.to_string(),
            (Value::Choice(index), Kind::Choice { names, .. }) => {
                names.get(*index).copied().unwrap_or("none").to_owned()
            }
            (Value::Regions(names), _) if !names.is_empty() => names.join(", "),
            _ => "none".to_owned(),
        }
    }
}

/// The settings that someone has given a value. An explicit zero is one; an omitted setting is not.
#[derive(Clone, Debug, PartialEq)]
pub struct Overrides<K: Key>(BTreeMap<K, Value>);

impl<K: Key> Default for Overrides<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Key> Overrides<K> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: K) -> Option<&Value> {
        self.0.get(&key)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, &Value)> {
        self.0.iter().map(|(key, value)| (*key, value))
    }

    pub fn set(&mut self, key: K, value: Value) -> Result<(), ValueError> {
        self.0.insert(key, key.spec().check(value)?);
        Ok(())
    }

    pub fn clear(&mut self, key: K) {
        self.0.remove(&key);
    }

    pub fn apply(&self, section: &mut K::Section) {
        for (key, value) in self.iter() {
            section.set(key, value);
        }
    }

    /// `defaults` with these values in place of theirs.
    pub fn over(&self, defaults: &K::Section) -> K::Section {
        let mut section = defaults.clone();
        self.apply(&mut section);
        section
    }

    /// The values of `section` under the keys that are `wanted`.
    pub(crate) fn of_section(section: &K::Section, wanted: impl Fn(K) -> bool) -> Self {
        let mut all = Self::default();
        for &key in K::ALL.iter().filter(|key| wanted(**key)) {
            all.set(key, section.get(key)).expect("a section holds only checked values");
        }
        all
    }

    pub(super) fn set_text(&mut self, key: &str, text: &str) -> Result<(), SetError> {
        let key = K::parse(key)?;
        Ok(self.set(key, key.spec().parse(text)?)?)
    }
}

/// A type that a setting can have. `From` is a marker that keeps the blanket cases apart.
pub(super) trait Stored<From = ()>: Sized {
    fn to_value(&self) -> Value;
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! stored {
    ($($kind:ty: $variant:ident, $out:expr, $back:expr;)+) => {$(
        impl Stored for $kind {
            fn to_value(&self) -> Value {
                Value::$variant($out(self.clone()))
            }

            fn from_value(value: &Value) -> Option<Self> {
                if let Value::$variant(inner) = value { Some($back(inner.clone())) } else { None }
            }
        }
    )+};
}

stored! {
    bool: Flag, bool::from, bool::from;
    f64: Number, f64::from, f64::from;
    u8: Number, f64::from, |number| number as u8;
    u32: Number, f64::from, |number| number as u32;
    Db: Number, |db: Db| db.0, Db;
    Dbm: Number, |dbm: Dbm| dbm.0, Dbm;
    Metres: Number, |metres: Metres| metres.0, Metres;
    Vec<String>: Regions, Vec::from, Vec::from;
    Option<String>: Regions, Vec::from_iter, |names: Vec<String>| names.into_iter().next();
}

impl<T: Stored + Copy> Stored<Option<()>> for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Unset, T::to_value)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(T::from_value(value))
    }
}

impl<C: Choice> Stored<usize> for C {
    fn to_value(&self) -> Value {
        Value::Choice(self.index())
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Choice(index) = value { C::ALL.get(*index).copied() } else { None }
    }
}

/// Declares a struct of settings and the enum of its keys. The module's documentation explains the rows.
macro_rules! section {
    ($(#[$meta:meta])* $name:ident by $key:ident {
        $($variant:ident $field:ident: $type:ty = $default:expr, $kind:expr, $label:literal, $help:literal;)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $(#[doc = $help] pub $field: $type,)+ }

        #[doc = concat!("The key of one setting of [`", stringify!($name), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $key { $($variant,)+ }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl $crate::plan::Key for $key {
            type Section = $name;
            const ALL: &'static [Self] = &[$(Self::$variant),+];
            const NAMES: &'static [&'static str] = &[$(stringify!($field)),+];

            fn spec(self) -> &'static $crate::plan::Spec {
                const SPECS: &[$crate::plan::Spec] =
                    &[$($crate::plan::Spec { key: stringify!($field), label: $label, help: $help, kind: $kind }),+];
                &SPECS[self as usize]
            }
        }

        impl $crate::plan::Section for $name {
            type Key = $key;

            fn get(&self, key: $key) -> $crate::plan::Value {
                match key { $($key::$variant => $crate::plan::fields::Stored::to_value(&self.$field),)+ }
            }

            fn set(&mut self, key: $key, value: &$crate::plan::Value) {
                match key {$(
                    $key::$variant => self.$field = $crate::plan::fields::Stored::from_value(value).expect("the value was checked"),
                )+}
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $crate::plan::serial::write_section(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let mut section = Self::default();
                $crate::plan::Overrides::<$key>::deserialize(deserializer)?.apply(&mut section);
                Ok(section)
            }
        }
    };
}
pub(super) use section;
