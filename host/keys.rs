//! Tables of the config whose keys are declared in several places.
//!
//! With serde's `flatten`, a misspelt key would pass unnoticed, and errors would lose their lines.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

pub trait Keys: Default {
    fn names() -> &'static [&'static str];

    /// Reads the value of `key`, if that is one of its names.
    fn read<'de, A: MapAccess<'de>>(&mut self, key: &str, table: &mut A) -> Result<(), A::Error>;
}

/// Declares a struct with a field for each key. A field after `..` adds another such struct's keys.
macro_rules! keys {
    ($(#[$about:meta])* $name:ident {
        $($(#[$doc:meta])* $key:ident: $type:ty,)*
        $(..$part:ident: $part_type:ty,)*
    }) => {
        #[derive(Clone, Default, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        $(#[$about])*
        pub struct $name {
            $($(#[$doc])* pub $key: $type,)*
            $(#[serde(flatten)] pub $part: $part_type,)*
        }

        impl $crate::keys::Keys for $name {
            fn names() -> &'static [&'static str] {
                static NAMES: std::sync::OnceLock<Vec<&str>> = std::sync::OnceLock::new();
                NAMES.get_or_init(|| [&[$(stringify!($key)),*][..], $(<$part_type>::names()),*].concat())
            }

            fn read<'de, A: serde::de::MapAccess<'de>>(&mut self, _key: &str, _table: &mut A) -> Result<(), A::Error> {
                $(if _key == stringify!($key) { self.$key = _table.next_value()? })*
                $(self.$part.read(_key, _table)?;)*
                Ok(())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                from.deserialize_map($crate::keys::Table(Self::default()))
            }
        }
    };
}
pub(crate) use keys;

keys! { NoKeys {} }

pub struct Table<T>(pub T);

impl<'de, T: Keys> Visitor<'de> for Table<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut table: A) -> Result<T, A::Error> {
        while let Some(key) = table.next_key_seed(OneOf(T::names()))? {
            self.0.read(key, &mut table)?;
        }
        Ok(self.0)
    }
}

/// Refuses an unknown key while it is being read, so that the error points at it.
struct OneOf(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for OneOf {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        let key = String::deserialize(from)?;
        self.0.iter().copied().find(|name| *name == key).ok_or(Error::unknown_field(&key, self.0))
    }
}
