//! Enums whose variants have a name in files and on the command line.

use crate::error::bad_input;

/// A name is not among those that are allowed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("\"{text}\" is not one of {}", .names.join(", "))]
pub struct UnknownChoice {
    text: String,
    names: Vec<&'static str>,
}

bad_input!(UnknownChoice);

/// A choice is one of a fixed list of named alternatives. It is declared with [`choice!`].
pub trait Choice: Copy + PartialEq + 'static {
    const ALL: &'static [Self];
    /// As written in files, in the order of `ALL`.
    const NAMES: &'static [&'static str];
    /// As shown to people, in the order of `ALL`.
    const LABELS: &'static [&'static str];

    fn index(self) -> usize;

    fn name(self) -> &'static str {
        Self::NAMES[self.index()]
    }

    fn label(self) -> &'static str {
        Self::LABELS[self.index()]
    }

    fn parse(text: &str) -> Result<Self, UnknownChoice> {
        find_name(Self::NAMES, text).map(|index| Self::ALL[index])
    }
}

/// Finds `text` among `names`, whatever its case and word separator.
pub(crate) fn find_name(names: &[&'static str], text: &str) -> Result<usize, UnknownChoice> {
    let plain = |name: &str| name.trim().to_lowercase().replace(['-', ' '], "_");
    let wanted = plain(text);
    let index = names.iter().position(|name| plain(name) == wanted);
    index.ok_or_else(|| UnknownChoice { text: text.to_owned(), names: names.to_vec() })
}

/// Declares a [`Choice`]: each variant is `Variant = ("name", "Label")`.
macro_rules! choice {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = ($text:literal, $label:literal),)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility enum $name { $($(#[$variant_meta])* $variant,)+ }

        impl $crate::choice::Choice for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];
            const NAMES: &'static [&'static str] = &[$($text),+];
            const LABELS: &'static [&'static str] = &[$($label),+];

            #[inline]
            fn index(self) -> usize {
                self as usize
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str($crate::choice::Choice::name(*self))
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = String::deserialize(deserializer)?;
                $crate::choice::Choice::parse(&text).map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use choice;
