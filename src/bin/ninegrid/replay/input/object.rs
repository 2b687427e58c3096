//! A script's line as a JSON object whose values are still as they were written.

use super::{
    lines::Line,
    number::{self, Decimal, NotWhole},
    quoted,
};
use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;
use std::{
    borrow::Cow,
    fmt,
    io::{self, Read},
};

/// No op has as many, and the search for a repeated key is quadratic.
const MAX_KEYS: usize = 64;

/// A key with its value as written, so that no number is rounded before its type is known.
pub struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub json: &'a str,
}

impl<'a> Entry<'a> {
    pub fn text(&self) -> Option<Cow<'a, str>> {
        serde_json::from_str(self.json).ok().map(|Text(text)| text)
    }

    pub fn real(&self) -> Result<f32> {
        number::real(self.json).ok_or_else(|| self.is_not("a number"))
    }

    /// The outer error is for what is no number at all.
    pub fn whole<T: TryFrom<u64>>(&self) -> Result<Result<T, NotWhole>> {
        let number = Decimal::parse(self.json).ok_or_else(|| self.is_not("a whole number"))?;
        Ok(number.whole().and_then(|whole| whole.try_into().map_err(|_| NotWhole::TooLarge)))
    }

    pub fn is_not(&self, expected: &str) -> anyhow::Error {
        anyhow!("`{}` is {}, but must be {expected}", self.key, quoted(self.json))
    }
}

/// A JSON string, borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// A JSON object's entries, cut off at one more than [`MAX_KEYS`].
#[derive(Default)]
pub struct Object<'a>(pub Vec<Entry<'a>>);

impl<'a> Object<'a> {
    /// No key may come twice.
    pub fn parse(Line { number, text: json }: &'a Line) -> Result<Self> {
        ensure!(
            json.trim_start().starts_with('{'),
            "each line of a script must be one JSON object, but this is {}",
            quoted(json)
        );
        let Self(entries) = serde_json::from_str(json).map_err(|error| {
            // The parser's message has a line number, so it is asked again with the line in place.
            let in_place = io::repeat(b'\n').take(number - 1).chain(json.as_bytes());
            let located = serde_json::from_reader::<_, de::IgnoredAny>(in_place).err();
            anyhow!("bad JSON: {}", located.unwrap_or(error))
        })?;
        ensure!(entries.len() <= MAX_KEYS, "the object has too many keys");
        for (index, Entry { key, .. }) in entries.iter().enumerate() {
            let is_new = entries[..index].iter().all(|earlier| earlier.key != *key);
            ensure!(is_new, "the key {} comes twice", quoted(key));
        }
        Ok(Self(entries))
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self::default())
    }
}

impl<'a> de::Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: de::MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((Text(key), value)) = map.next_entry::<_, &RawValue>()? {
            if self.0.len() <= MAX_KEYS {
                self.0.push(Entry { key, json: value.get() });
            }
        }
        Ok(self)
    }
}
