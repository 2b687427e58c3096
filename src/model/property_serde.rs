//! The two properties that are a number or a word: a beacon's `"world"` and a linger's `"forever"`.
//!
//! Binary formats can't tell a number from a word by looking, so there each is an optional number.

use super::properties::{Beacon, Linger};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, de::IntoDeserializer};
use std::{fmt, marker::PhantomData};

/// Writes `number`, or else `word`.
fn write<S: Serializer>(
    number: Option<impl Serialize>,
    word: &str,
    to: S,
) -> Result<S::Ok, S::Error> {
    match number {
        _ if !to.is_human_readable() => number.serialize(to),
        Some(number) => number.serialize(to),
        None => to.serialize_str(word),
    }
}

/// Reads a number, or `None` for the word.
struct NumberOr<T> {
    number: &'static str,
    word: &'static str,
    of: PhantomData<T>,
}

impl<'de, T: Deserialize<'de>> NumberOr<T> {
    fn read<D: Deserializer<'de>>(self, from: D) -> Result<Option<T>, D::Error> {
        if from.is_human_readable() {
            from.deserialize_any(self)
        } else {
            Option::deserialize(from)
        }
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for NumberOr<T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} or \"{}\"", self.number, self.word)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Option<T>, E> {
        T::deserialize(number.into_deserializer()).map(Some)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Option<T>, E> {
        T::deserialize(number.into_deserializer()).map(Some)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Option<T>, E> {
        T::deserialize(number.into_deserializer()).map(Some)
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Option<T>, E> {
        if word == self.word {
            Ok(None)
        } else {
            Err(E::invalid_value(de::Unexpected::Str(word), &self))
        }
    }
}

impl Serialize for Beacon {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        write(if let Self::Within(distance) = self { Some(distance) } else { None }, "world", to)
    }
}

impl<'de> Deserialize<'de> for Beacon {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let distance =
            NumberOr { number: "a distance", word: "world", of: PhantomData }.read(from)?;
        Ok(distance.map_or(Self::World, Self::Within))
    }
}

impl Serialize for Linger {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        write(if let Self::Ticks(ticks) = self { Some(ticks) } else { None }, "forever", to)
    }
}

impl<'de> Deserialize<'de> for Linger {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let ticks = NumberOr { number: "a number of ticks", word: "forever", of: PhantomData }
            .read(from)?;
        Ok(ticks.map_or(Self::Forever, Self::Ticks))
    }
}
