//! Options that users type: named choices, lengths and shares.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Declares an enum whose variants have one name in JSON, on the command line and in messages.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] #[cfg_attr(feature = "cli", value(name = $text))] $variant,)+
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name used in reports and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}
pub(crate) use named_enum;

/// A distance, typed as `0.005` or `2%`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Typed", into = "Typed")]
pub enum Length {
    /// In the file's units.
    Units(f64),
    /// In hundredths of the longest side of the part's axis-aligned bounds.
    Percent(f64),
}

impl Length {
    /// The length in the file's units, for a part whose longest side is `size`.
    pub fn on(self, size: f64) -> f64 {
        match self {
            Self::Units(length) => length,
            Self::Percent(percent) => percent / 100.0 * size,
        }
    }

    /// Refuses a negative or huge length, and zero unless it is allowed.
    pub(crate) fn check(self, name: &'static str, allow_zero: bool) -> Result<()> {
        let value = self.on(100.0);
        let in_range = (0.0..=crate::limits::COORDINATE).contains(&value) && (allow_zero || value > 0.0);
        let expected = if allow_zero { "a length of zero or more" } else { "a length above zero" };
        crate::error::require(in_range, name, self, expected)
    }

    /// Refuses a huge length of either sign.
    pub(crate) fn check_signed(self, name: &'static str) -> Result<()> {
        crate::error::require(self.on(100.0).abs() <= crate::limits::COORDINATE, name, self, "a finite length")
    }
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(Self::Percent),
            None => text.trim().parse().map(Self::Units),
        };
        parsed.map_err(|_| Error::Invalid(format!("`{text}` is neither a number, as in 0.005, nor a share, as in 2%")))
    }
}

impl fmt::Display for Length {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Units(length) => write!(formatter, "{length}"),
            Self::Percent(percent) => write!(formatter, "{percent}%"),
        }
    }
}

/// A number, or text such as "2%".
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Typed {
    Number(f64),
    Text(String),
}

impl TryFrom<Typed> for Length {
    type Error = Error;

    fn try_from(typed: Typed) -> Result<Self> {
        match typed {
            Typed::Number(length) => Ok(Self::Units(length)),
            Typed::Text(text) => text.parse(),
        }
    }
}

impl From<Length> for Typed {
    fn from(length: Length) -> Self {
        match length {
            Length::Units(length) => Self::Number(length),
            Length::Percent(_) => Self::Text(length.to_string()),
        }
    }
}

/// Hands out names that are all different, by numbering repeats.
#[derive(Default)]
pub(crate) struct UniqueNames(std::collections::HashMap<String, usize>);

impl UniqueNames {
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let uses = self.0.entry(wanted.to_owned()).and_modify(|uses| *uses += 1).or_insert(1);
            name = format!("{wanted}_{uses}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
