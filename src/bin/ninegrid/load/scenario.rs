//! A user's own world, from TOML: an engine's config with five more tables.

use super::{
    clients::Clients, population::Population, quantity::Rate, questions::TickQueries, rooms::Rooms,
    workload::MAX_ENTITIES,
};
use anyhow::{Context, anyhow, ensure};
use ninegrid::{Config, Costs, internals::read_toml};
use serde::{Deserialize, de::IgnoredAny};
use std::{collections::BTreeSet, num::NonZero, path::Path};
use toml::de::{DeTable, Deserializer};

const MAX_TICK_QUERIES: u64 = 1_000_000;

/// The name and the text of each scenario that `--scene` offers.
pub const BUILT_IN: [(&str, &str); 2] = [
    ("zone", include_str!("../../../../config/scenarios/zone.toml")),
    ("zone-bare", include_str!("../../../../config/scenarios/zone-bare.toml")),
];

#[derive(Clone)]
pub struct Scenario {
    pub title: String,
    pub config: Config,
    pub run: Run,
    pub rooms: Option<Rooms>,
    pub populations: Vec<Population>,
    pub queries: Vec<TickQueries>,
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
    rooms: Option<Rooms>,
    #[serde(default)]
    population: Vec<Population>,
    #[serde(default)]
    queries: Vec<TickQueries>,
    #[serde(default)]
    clients: Vec<Clients>,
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
        Self {
            tick_rate: Rate(20.0),
            ticks: const { NonZero::new(100).unwrap() },
            event_bytes: None,
        }
    }
}

impl Scenario {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let text = read_toml(path)?;
            Self::parse(path.file_name().unwrap_or_default().display().to_string(), &text)
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn parse(title: String, text: &str) -> anyhow::Result<Self> {
        let (Tables { run, rooms, population: populations, clients, queries, .. }, config) =
            read_tables(text).map_err(|error| locate(error, text))?;
        ensure!(
            run.event_bytes.is_none() || config.costs() == Costs::default(),
            "[run] event_bytes and [view] costs are one setting, so give only one of them"
        );
        let costs = run.event_bytes.unwrap_or(config.costs());
        let config = config.with_costs(costs);
        let scenario = Self { title, config, run, rooms, populations, clients, queries };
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
        for (index, population) in scenario.populations.iter().enumerate() {
            population
                .check(scenario.config.grid(), &scenario.populations[..index])
                .with_context(|| format!("[[population]] number {}", index + 1))?;
        }
        scenario.check_rooms().context("[rooms]")?;
        Ok(scenario)
    }

    fn check_rooms(&self) -> anyhow::Result<()> {
        let Some(rooms) = self.rooms else { return Ok(()) };
        ensure!(
            self.populations.iter().all(|population| population.properties.room == 0),
            "it puts each entity in the room where it stands, so no population can have a room"
        );
        rooms.check(self.config.grid(), self.spaces().len())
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

    /// The same map, with every population that isn't fixed grown or shrunk in proportion.
    pub fn with_entities(&self, entities: u64) -> anyhow::Result<Self> {
        let (mut scaled, fixed, mut before) = (self.clone(), self.fixed_entities(), 0);
        let total = self.entities() - fixed;
        ensure!(total > 0, "every population is fixed, so there is nothing to scale");
        ensure!(
            entities > fixed,
            "{entities} entities leave no room beside the {fixed} fixed ones"
        );
        let wanted = entities - fixed;
        for population in scaled.populations.iter_mut().filter(|it| !it.fixed) {
            // Rounding the running total keeps the sum exact.
            let after = before + u64::from(population.count);
            population.count = (after * wanted / total - before * wanted / total) as u32;
            before = after;
        }
        scaled.check_rooms().context("[rooms]")?;
        Ok(scaled)
    }
}

/// `serde(flatten)` would do this in one pass, but lose the line numbers and let unknown keys through.
fn read_tables(text: &str) -> Result<(Tables, Config), toml::de::Error> {
    let mut document = DeTable::parse(text)?;
    let tables = Tables::deserialize(Deserializer::from(document.clone()))?;
    for table in ["run", "rooms", "population", "queries", "clients"] {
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
