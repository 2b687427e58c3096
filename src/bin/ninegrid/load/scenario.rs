//! A user's own world, from TOML: an engine's config with five more tables.

use super::{
    clients::Clients, population::Population, quantity::Rate, questions::TickQueries, rooms::Rooms,
};
use anyhow::{Context, anyhow, ensure};
use ninegrid::{Config, Costs, Grid};
use serde::{Deserialize, de::IgnoredAny};
use std::{collections::BTreeSet, num::NonZero};
use toml::de::{DeTable, Deserializer};

pub const MAX_ENTITIES: u64 = 10_000_000;

const MAX_TICK_QUERIES: u64 = 1_000_000;

/// The name and the text of each scenario that `--scene` offers.
pub const BUILT_IN: [(&str, &str); 2] = [
    ("zone", include_str!("../../../../config/scenarios/zone.toml")),
    ("zone-bare", include_str!("../../../../config/scenarios/zone-bare.toml")),
];

/// The config's tables are named only so that the error for an unknown table lists them.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(rename = "world")]
    _world: IgnoredAny,
    #[serde(rename = "view")]
    _view: Option<IgnoredAny>,
    #[serde(rename = "engine")]
    _engine: Option<IgnoredAny>,
    #[serde(default)]
    pub run: Run,
    pub rooms: Option<Rooms>,
    #[serde(default, rename = "population")]
    pub populations: Vec<Population>,
    #[serde(default)]
    pub queries: Vec<TickQueries>,
    #[serde(default)]
    pub clients: Vec<Clients>,
}

/// The `[run]` table.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Run {
    pub tick_rate: Rate,
    pub ticks: NonZero<u64>,
    /// Another place to give the config's `costs`.
    event_bytes: Option<Costs>,
}

impl Default for Run {
    fn default() -> Self {
        let ticks = const { NonZero::new(100).unwrap() };
        Self { tick_rate: Rate(20.0), ticks, event_bytes: None }
    }
}

impl Scenario {
    pub fn parse(text: &str) -> anyhow::Result<(Self, Config)> {
        let (scenario, config) = read_tables(text).map_err(|error| locate(error, text))?;
        ensure!(
            scenario.run.event_bytes.is_none() || config.costs() == Costs::default(),
            "[run] event_bytes and [view] costs are one setting, so give only one of them"
        );
        let costs = scenario.run.event_bytes.unwrap_or(config.costs());
        let entities = scenario.entities();
        ensure!(
            (1..=MAX_ENTITIES).contains(&entities),
            "the counts of the [[population]] tables total {entities}, but must total from 1 \
             to {MAX_ENTITIES}"
        );
        let queries: u64 = scenario.queries.iter().map(|it| u64::from(it.count)).sum();
        ensure!(
            queries <= MAX_TICK_QUERIES,
            "the counts of the [[queries]] tables total {queries}, but must total at most \
             {MAX_TICK_QUERIES}"
        );
        scenario.check_populations(config.grid())?;
        Ok((scenario, config.with_costs(costs)))
    }

    fn check_populations(&self, grid: &Grid) -> anyhow::Result<()> {
        for (index, population) in self.populations.iter().enumerate() {
            population
                .check(grid, &self.populations[..index])
                .with_context(|| format!("[[population]] number {}", index + 1))?;
        }
        self.check_rooms(grid).context("[rooms]")
    }

    fn check_rooms(&self, grid: &Grid) -> anyhow::Result<()> {
        let Some(rooms) = self.rooms else { return Ok(()) };
        ensure!(
            self.populations.iter().all(|population| population.properties.room == 0),
            "it puts each entity in the room where it stands, so no population can have a room"
        );
        rooms.check(grid, self.spaces().len())
    }

    pub fn spaces(&self) -> BTreeSet<u32> {
        self.populations.iter().flat_map(Population::own_spaces).collect()
    }

    pub fn entities(&self) -> u64 {
        self.populations.iter().map(|it| u64::from(it.count)).sum()
    }

    pub fn fixed_entities(&self) -> u64 {
        self.populations.iter().filter(|it| it.fixed).map(|it| u64::from(it.count)).sum()
    }

    /// Grows or shrinks every population that isn't fixed, in proportion. The map stays the same.
    pub fn scale(&mut self, entities: u64, grid: &Grid) -> anyhow::Result<()> {
        let (fixed, mut before) = (self.fixed_entities(), 0);
        let total = self.entities() - fixed;
        ensure!(total > 0, "every population is fixed, so there is nothing to scale");
        ensure!(
            entities > fixed,
            "{entities} entities leave no room beside the {fixed} fixed ones"
        );
        let wanted = entities - fixed;
        for population in self.populations.iter_mut().filter(|it| !it.fixed) {
            // Rounding the running total keeps the sum exact.
            let after = before + u64::from(population.count);
            population.count = (after * wanted / total - before * wanted / total) as u32;
            before = after;
        }
        self.check_populations(grid).with_context(|| format!("scaled to {entities} entities"))
    }
}

/// `serde(flatten)` would do this in one pass, but lose the line numbers and let unknown keys through.
fn read_tables(text: &str) -> Result<(Scenario, Config), toml::de::Error> {
    let mut document = DeTable::parse(text)?;
    let scenario = Scenario::deserialize(Deserializer::from(document.clone()))?;
    for table in ["run", "rooms", "population", "queries", "clients"] {
        document.get_mut().remove(table);
    }
    Ok((scenario, Config::deserialize(Deserializer::from(document))?))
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
