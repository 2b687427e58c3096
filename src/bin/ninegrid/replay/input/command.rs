//! A script's commands, which [`Command`]'s own serde form reads.
//!
//! That form refuses `"gid":-1` and `"gid":"a"` alike, where a script goes on after a bad number and
//! stops at a malformed line. So a refused value is tried again with 0 for its numbers, and if that
//! mends the line, the number was at fault.

use super::{
    number::Decimal,
    object::{Entry, Object},
    quoted,
    step::{OPS, Step},
};
use anyhow::{Result, bail};
use ninegrid::{Command, Properties, Reason};
use serde::{
    Deserialize,
    de::{self, DeserializeSeed, IntoDeserializer, MapAccess, value::MapAccessDeserializer},
};
use serde_json::{Error, Value, value::RawValue};
use std::sync::LazyLock;

/// Reads a line's `entries`, of which the first is its `op`. An error means that it is malformed.
pub fn parse(op: &str, entries: &[Entry]) -> Result<Step> {
    let mut zeroed = Vec::new();
    let mut rejected = None;
    loop {
        let mut reader = Reader { entries, zeroed: &zeroed, next: 0, at: Part::Whole };
        let error = match Command::deserialize(MapAccessDeserializer::new(&mut reader)) {
            Ok(command) => return Ok(rejected.unwrap_or(Step::Command(command))),
            Err(error) => error,
        };
        let place = reader.next;
        match (reader.at, entries.get(place)) {
            (Part::Key, Some(entry)) => bail!("`{op}` takes no key {}", quoted(&entry.key)),
            (Part::Value, _) if place == 0 => bail!("unknown op {}: the ops are {OPS}", quoted(op)),
            (Part::Value, Some(entry)) => {
                let (key, given) = (&entry.key, quoted(entry.json));
                if zeroed.contains(&place) {
                    bail!("`{key}` is {given}, but {}", expectation(&error));
                }
                let reason = if key == "gid" { Reason::UnknownCell } else { Reason::InvalidValue };
                let message = match entry.whole::<u64>() {
                    Ok(Err(fault)) => format!("`{key}` is {given}, which {fault}"),
                    Ok(Ok(_)) => format!("`{key}` is {given}, but {}", expectation(&error)),
                    Err(_) => format!("`{key}` is {given}, whose number it can't take"),
                };
                rejected.get_or_insert(Step::Rejected { reason, message });
                zeroed.push(place);
            }
            _ => return Err(error.into()),
        }
    }
}

/// What a value should have been, in a script's words rather than in Rust's.
fn expectation(error: &Error) -> String {
    let error = error.to_string();
    let expected = error.rsplit_once(", expected ").map(|(_, expected)| expected);
    let expected = match expected {
        Some("u8") => "a whole number from 0 to 255",
        Some("u32") => "a whole number from 0 to 4294967295",
        Some("u64") => "a whole number",
        Some("f32") => "a number",
        Some("a boolean") => "true or false",
        Some("map with a single key") => "an object with one key",
        Some(expected) => expected,
        None => return error,
    };
    format!("must be {expected}")
}

/// Hands serde a line's entries, and remembers what it was reading.
struct Reader<'a> {
    entries: &'a [Entry<'a>],
    /// The places of the entries whose numbers are read as 0.
    zeroed: &'a [usize],
    next: usize,
    at: Part,
}

enum Part {
    Key,
    Value,
    Whole,
}

impl<'de> MapAccess<'de> for Reader<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(entry) = self.entries.get(self.next) else { return Ok(None) };
        self.at = Part::Key;
        seed.deserialize(entry.key.as_ref().into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.at = Part::Value;
        let Entry { key, json } = &self.entries[self.next];
        // JSON writers put `null` for a NaN, which must not pass for a key that was left out.
        if *json == "null" && !is_property(key) {
            return Err(de::Error::custom("only a property can be cleared"));
        }
        let given = value(json, self.zeroed.contains(&self.next))?;
        let read = seed.deserialize(given)?;
        self.at = Part::Whole;
        self.next += 1;
        Ok(read)
    }
}

fn is_property(key: &str) -> bool {
    static DEFAULTS: LazyLock<Value> = LazyLock::new(|| serde_json::json!(Properties::new()));
    DEFAULTS.get(key).is_some()
}

/// No key of a command has numbers that lie deeper than in one list or object.
fn value(json: &str, is_zeroed: bool) -> Result<Value, Error> {
    let member = |json: &str| match Decimal::parse(json).map(Decimal::whole) {
        Some(_) if is_zeroed => Ok(0.into()),
        Some(Ok(whole)) if !json.starts_with('-') => Ok(whole.into()),
        // A `Value` holds no infinity, but the largest `f64` becomes one as an `f32`.
        _ => match json.parse::<f64>() {
            Ok(real) => Ok(real.clamp(f64::MIN, f64::MAX).into()),
            Err(_) => serde_json::from_str::<Value>(json),
        },
    };
    if json.starts_with('[') {
        let members: Vec<&RawValue> = serde_json::from_str(json)?;
        members.iter().map(|raw| member(raw.get())).collect()
    } else if json.starts_with('{') {
        let Object(entries) = serde_json::from_str(json)?;
        entries.iter().map(|entry| Ok((entry.key.to_string(), member(entry.json)?))).collect()
    } else {
        member(json)
    }
}
