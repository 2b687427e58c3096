//! A config as TOML, or any other serde format.

use super::{
    config::{Config, EngineSettings},
    error::ConfigError,
    rules::{OutOfBounds, Rules, ViewRules},
};
use crate::{
    grid::{Bounds, Grid},
    nats::Nats,
};
use serde::{Deserialize, Serialize};
use std::{fs::File, io::Read, path::Path};

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ConfigFile {
    world: World,
    #[serde(default)]
    view: ViewRules,
    #[serde(default)]
    engine: EngineSettings,
    nats: Option<Nats>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct World {
    min_x: f32,
    max_x: f32,
    cells_x: u32,
    min_y: f32,
    max_y: f32,
    cells_y: u32,
    #[serde(default)]
    out_of_bounds: OutOfBounds,
}

impl Config {
    /// Reads a config from TOML text.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        let file: ConfigFile =
            toml::from_str(text).map_err(|error| in_plain_words(describe(error, text)))?;
        file.try_into()
    }

    /// Reads a config from a TOML file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let in_file =
            |problem: &dyn std::fmt::Display| ConfigError(format!("{}: {problem}", path.display()));
        let mut text = String::new();
        let length = File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text))
            .map_err(|error| in_file(&error))?;
        if length as u64 > MAX_FILE_BYTES {
            return Err(in_file(&format_args!("a config may have at most {MAX_FILE_BYTES} bytes")));
        }
        Self::from_toml(&text).map_err(|error| in_file(&error))
    }
}

/// A TOML error quotes the line at fault, and often the value. Where either could be a credential,
/// this gives only their place.
fn describe(mut error: toml::de::Error, text: &str) -> ConfigError {
    let lower_case = text.to_lowercase();
    if !["nats", "password", "token", "@"].iter().any(|sign| lower_case.contains(sign)) {
        return ConfigError(error.to_string().trim_end().into());
    }
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = before.split('\n').count();
    error.set_input(None);
    let message = error.to_string();
    let problem = match message.rsplit_once(", expected ") {
        Some((found, expected)) if found.starts_with("invalid ") => format!("expected {expected}"),
        _ => message,
    };
    ConfigError(format!(
        "TOML parse error at line {line}: {}",
        problem.trim_end().replace('\n', " ")
    ))
}

/// Says what is allowed where serde names a Rust type.
fn in_plain_words(ConfigError(message): ConfigError) -> ConfigError {
    const WHOLE: &str = "a whole number in the key's range, and not negative";
    let words = [("usize", WHOLE), ("u32", WHOLE), ("u64", WHOLE), ("f32", "a number")];
    let plain = words.iter().find_map(|(name, words)| {
        Some(format!("{}expected {words}", message.strip_suffix(&format!("expected {name}"))?))
    });
    ConfigError(plain.unwrap_or(message))
}

impl TryFrom<ConfigFile> for Config {
    type Error = ConfigError;

    fn try_from(ConfigFile { world, view, engine, nats }: ConfigFile) -> Result<Self, ConfigError> {
        let grid = Grid::new(
            world.min_x..world.max_x,
            world.cells_x,
            world.min_y..world.max_y,
            world.cells_y,
        )?;
        let config =
            Self { rules: Rules { grid, out_of_bounds: world.out_of_bounds, view }, engine, nats };
        config.validate()?;
        Ok(config)
    }
}

impl From<Config> for ConfigFile {
    fn from(Config { rules, engine, nats }: Config) -> Self {
        let Bounds { x, y } = rules.grid.bounds();
        let world = World {
            min_x: x.start,
            max_x: x.end,
            cells_x: rules.grid.cells_x(),
            min_y: y.start,
            max_y: y.end,
            cells_y: rules.grid.cells_y(),
            out_of_bounds: rules.out_of_bounds,
        };
        Self { world, view: rules.view, engine, nats }
    }
}
