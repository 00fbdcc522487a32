//! What the typed options are built on: values become libtg's "key=value" text here.

use std::collections::BTreeMap;
use std::ffi::CString;

use crate::{ffi, DType, Result};

/// A value as libtg reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Value(String);

impl Value {
    /// Writes as %XX what libtg would take for the end of an option or of an item.
    pub fn of(value: &impl ToString) -> Self {
        let escape = |letter| match letter {
            ..=' ' | ',' | '%' => format!("%{:02X}", u32::from(letter)),
            _ => letter.to_string(),
        };
        Self(value.to_string().chars().map(escape).collect())
    }
}

/// The options that were set. The others keep libtg's defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct OptionList(BTreeMap<&'static str, Value>);

impl OptionList {
    pub fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.0.insert(key, value.into());
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.0.get(key) == Some(&true.into())
    }

    /// For a switch whose default in C is not safe in Rust.
    pub fn off_unless_set(&self, key: &'static str) -> Self {
        let mut options = self.clone();
        options.0.entry(key).or_insert(false.into());
        options
    }

    pub fn to_c_text(&self) -> Result<CString> {
        let words: Vec<_> =
            self.0.iter().map(|(key, value)| format!("{key}={}", value.0)).collect();
        ffi::c_text(words.join(" "))
    }
}

impl From<bool> for Value {
    fn from(on: bool) -> Self {
        Self::from(if on { "on" } else { "off" })
    }
}

impl<T: ToString> From<&[T]> for Value {
    fn from(items: &[T]) -> Self {
        Self(items.iter().map(|item| Self::of(item).0).collect::<Vec<_>>().join(","))
    }
}

macro_rules! displayed {
    ($($value:ty),*) => {$(
        impl From<$value> for Value {
            fn from(value: $value) -> Self {
                Self::of(&value)
            }
        }
    )*};
}

displayed!(i64, u64, f64, &str, DType);

/// Declares a builder, with a method for each option.
macro_rules! options {
    (
        $(#[$attribute:meta])*
        $name:ident { $($(#[$doc:meta])* $method:ident($value:ty) = $key:literal,)* }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[must_use]
        pub struct $name(pub(crate) $crate::option_list::OptionList);

        impl $name {
            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[$doc])*
                pub fn $method(mut self, value: $value) -> Self {
                    self.0.set($key, value);
                    self
                }
            )*
        }
    };
}

/// Declares the words that an option chooses from. The first is the default.
macro_rules! choice {
    (
        $(#[$attribute:meta])*
        $name:ident { $first:ident = $first_word:literal, $($variant:ident = $word:literal,)* }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            #[doc = concat!("`", $first_word, "`, the default.")]
            #[default]
            $first,
            $(
                #[doc = concat!("`", $word, "`.")]
                $variant,
            )*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self {
                    Self::$first => $first_word,
                    $(Self::$variant => $word,)*
                })
            }
        }

        impl From<$name> for $crate::option_list::Value {
            fn from(value: $name) -> Self {
                Self::of(&value)
            }
        }
    };
}

pub(crate) use {choice, options};
