//! A config as TOML, or any other serde format.

use super::{Config, EngineSettings};
use crate::{
    files::{check_decoded, read_toml},
    geometry::{Bounds, Grid},
    model::{
        error::ConfigError,
        nats::Nats,
        rules::{OutOfBounds, Rules, ViewRules},
    },
};
use serde::{Deserialize, Serialize};
use std::path::Path;
use toml::de::{DeTable, Deserializer};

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
        check_decoded(text).map_err(ConfigError)?;
        let document = DeTable::parse(text).map_err(|error| describe(error, text))?;
        // Serde would quote the string, which is likely a URL with its password.
        if let Some(nats) = document.get_ref().get("nats").filter(|nats| nats.get_ref().is_str()) {
            return Err(at_line(text, nats.span().start, "`nats` must be a table, with a `url`"));
        }
        let file = ConfigFile::deserialize(Deserializer::from(document))
            .map_err(|error| describe(error, text))?;
        file.try_into()
    }

    /// Reads a config from a TOML file, in UTF-8 or in UTF-16 with a byte-order mark.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let in_file =
            |problem: &dyn std::fmt::Display| ConfigError(format!("{}: {problem}", path.display()));
        let text = read_toml(path).map_err(|error| in_file(&error))?;
        Self::from_toml(&text).map_err(|error| in_file(&error))
    }
}

/// A TOML error quotes the line at fault. Where that could hold a credential, this gives only its
/// number.
fn describe(mut error: toml::de::Error, text: &str) -> ConfigError {
    let lower_case = text.to_lowercase();
    if !["nats", "password", "token", "@"].iter().any(|sign| lower_case.contains(sign)) {
        error.set_input(Some(text));
        return ConfigError(error.to_string().trim_end().into());
    }
    error.set_input(None);
    let problem = error.to_string().trim_end().replace('\n', " ");
    at_line(text, error.span().map_or(0, |span| span.start), &problem)
}

fn at_line(text: &str, offset: usize, problem: &str) -> ConfigError {
    let line = text.get(..offset).unwrap_or_default().split('\n').count();
    ConfigError(format!("TOML parse error at line {line}: {problem}"))
}

impl TryFrom<ConfigFile> for Config {
    type Error = ConfigError;

    fn try_from(ConfigFile { world, view, engine, nats }: ConfigFile) -> Result<Self, ConfigError> {
        let World { min_x, max_x, cells_x, min_y, max_y, cells_y, out_of_bounds } = world;
        let grid = Grid::new(min_x..max_x, cells_x, min_y..max_y, cells_y)?;
        let config = Self { rules: Rules { grid, out_of_bounds, view }, engine, nats };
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
