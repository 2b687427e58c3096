//! The table of properties.

use crate::with_initial;
use anyhow::{Context, Result, ensure};
use heck::ToUpperCamelCase;
use serde::Deserialize;
use std::fs;

/// One entry of `bindings/properties.toml`, whose opening comment explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Property {
    #[serde(skip)]
    pub name: String,
    pub kind: Kind,
    #[serde(default)]
    pub optional: bool,
    pub default: Option<toml::Value>,
    doc: String,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Bool,
    U8,
    U32,
    U64,
    F32,
    View,
    Beacon,
    /// A count for which `NINEGRID_NO_LIMIT` stands for none.
    Limit,
    /// A number of ticks, or `NINEGRID_LINGER_FOREVER`.
    Linger,
}

pub fn load(path: &str) -> Result<Vec<Property>> {
    let table: toml::Table = fs::read_to_string(path)?.parse()?;
    ensure!(table.len() <= u32::BITS as usize, "`has` has no bit for each property of {path}");
    let read = |(name, entry): (String, toml::Value)| {
        let property = entry.try_into().with_context(|| format!("[{name}] in {path}"))?;
        Ok(Property { name, ..property })
    };
    table.into_iter().map(read).collect()
}

impl Property {
    /// The name of its bit in `has` and `none`.
    pub fn bit(&self) -> String {
        format!("NINEGRID_HAS_{}", self.name.to_uppercase())
    }

    /// Its name in Go and C#.
    pub fn title(&self) -> String {
        self.name.to_upper_camel_case()
    }

    /// What it is and its default, to follow a verb.
    pub fn phrase(&self) -> String {
        match &self.default {
            Some(default) => format!("{} The default is {default}.", self.doc),
            None => self.doc.clone(),
        }
    }

    /// The phrase, to stand alone.
    pub fn sentence(&self) -> String {
        with_initial(&self.phrase(), str::to_uppercase)
    }
}
