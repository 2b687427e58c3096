//! A user's own world, from TOML: an engine's config with three more tables.

use super::{
    clients::Clients,
    quantity::{Positive, Rate, Share},
    workload::MAX_ENTITIES,
};
use anyhow::{Context, anyhow, ensure};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use ninegrid::{Config, Grid, Properties};
use serde::{Deserialize, de::IgnoredAny};
use std::{fs::File, io::Read, num::NonZero, path::Path};
use toml::de::{DeTable, Deserializer};

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Scenario {
    pub title: String,
    pub config: Config,
    pub run: Run,
    pub groups: Vec<Group>,
    pub clients: Vec<Clients>,
}

/// The config's tables are named only so that the error for an unknown table lists them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tables {
    #[serde(rename = "world")]
    _world: IgnoredAny,
    #[serde(rename = "view")]
    _view: Option<IgnoredAny>,
    #[serde(rename = "engine")]
    _engine: Option<IgnoredAny>,
    #[serde(default)]
    run: Run,
    #[serde(default)]
    population: Vec<Group>,
    #[serde(default)]
    clients: Vec<Clients>,
}

/// The `[run]` table.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Run {
    pub tick_rate: Rate,
    pub ticks: NonZero<u64>,
}

impl Default for Run {
    fn default() -> Self {
        Self { tick_rate: Rate(20.0), ticks: const { NonZero::new(100).unwrap() } }
    }
}

/// One `[[population]]` table: entities that behave alike.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub count: u32,
    #[serde(default)]
    pub properties: Properties,
    #[serde(default = "everyone")]
    pub watchers: Share,
    #[serde(default = "everyone")]
    pub movers: Share,
    #[serde(default = "running_speed")]
    pub speed: Positive,
    pub crowd: Option<Crowd>,
    pub spaces: Option<NonZero<u32>>,
    pub teleport_every_s: Option<Positive>,
    pub session_s: Option<Positive>,
}

fn everyone() -> Share {
    Share(1.0)
}

fn running_speed() -> Positive {
    Positive(5.0)
}

/// A disc that a group stays in.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crowd {
    pub x: f32,
    pub y: f32,
    pub radius: Positive,
}

impl Scenario {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let decoded = DecodeReaderBytesBuilder::new()
                .encoding(Some(UTF_8))
                .bom_override(true)
                .build(File::open(path)?);
            let mut text = String::new();
            let length = decoded.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)? as u64;
            ensure!(length <= MAX_FILE_BYTES, "a scenario may have at most {MAX_FILE_BYTES} bytes");
            Self::parse(path.file_name().unwrap_or_default().display().to_string(), &text)
        };
        read().with_context(|| path.display().to_string())
    }

    fn parse(title: String, text: &str) -> anyhow::Result<Self> {
        let (Tables { run, population: groups, clients, .. }, config) =
            read_tables(text).map_err(|error| locate(error, text))?;
        let scenario = Self { title, config, run, groups, clients };
        let entities = scenario.entities();
        ensure!(
            (1..=MAX_ENTITIES).contains(&entities),
            "the counts of the [[population]] tables total {entities}, but must total from 1 \
             to {MAX_ENTITIES}"
        );
        for (group, number) in scenario.groups.iter().zip(1..) {
            group
                .check(scenario.config.grid())
                .with_context(|| format!("[[population]] number {number}"))?;
        }
        Ok(scenario)
    }

    pub fn entities(&self) -> u64 {
        self.groups.iter().map(|group| u64::from(group.count)).sum()
    }

    /// The same map, with every group grown or shrunk in proportion.
    pub fn with_entities(&self, entities: u64) -> Self {
        let (mut scaled, total, mut before) = (self.clone(), self.entities(), 0);
        for group in &mut scaled.groups {
            // Rounding the running total keeps the sum exact.
            let after = before + u64::from(group.count);
            group.count = (after * entities / total - before * entities / total) as u32;
            before = after;
        }
        scaled
    }
}

/// `serde(flatten)` would do this in one pass, but lose the line numbers and let unknown keys through.
fn read_tables(text: &str) -> Result<(Tables, Config), toml::de::Error> {
    let mut document = DeTable::parse(text)?;
    let tables = Tables::deserialize(Deserializer::from(document.clone()))?;
    for table in ["run", "population", "clients"] {
        document.get_mut().remove(table);
    }
    Ok((tables, Config::deserialize(Deserializer::from(document))?))
}

/// Names the line and the key. It doesn't quote the line, in case a server's config with a password
/// was the starting point.
fn locate(mut error: toml::de::Error, text: &str) -> anyhow::Error {
    error.set_input(None);
    let problem = anyhow!(error.to_string().trim_end().replace('\n', " "));
    // What concerns the whole document has an empty span at its start.
    match error.span().filter(|span| span.end > 0).and_then(|span| text.get(..span.start)) {
        Some(before) => problem.context(format!("line {}", before.split('\n').count())),
        None => problem,
    }
}

impl Group {
    fn check(&self, grid: &Grid) -> anyhow::Result<()> {
        if let Some(Crowd { x, y, .. }) = self.crowd {
            ensure!(
                grid.gid_at([x, y]).is_some(),
                "the crowd's centre ({x}, {y}) is outside the world: {}",
                grid.bounds()
            );
        }
        let more_spaces = self.spaces.map_or(0, |spaces| spaces.get() - 1);
        ensure!(
            self.properties.space.checked_add(more_spaces).is_some(),
            "its spaces run past the last one, {}",
            u32::MAX
        );
        Ok(())
    }
}
