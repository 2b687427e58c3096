//! An engine's settings.

mod file;

use super::{
    error::ConfigError,
    limits::{MAX_BANDS, MAX_BATCH_LEN, MAX_ENTITIES, MAX_EVENTS_PER_TICK, MAX_PAIRS},
    rules::{Costs, OutOfBounds, Rules, ViewRules, require},
    tables::setters,
    tiers::Tier,
};
use crate::{
    geometry::{Distance, Grid},
    model::nats::Nats,
};
use file::ConfigFile;
use serde::{Deserialize, Serialize};
use std::num::NonZero;

pub(crate) const MAX_NAME_BYTES: usize = 128;

/// A world and how to run it, from code or from TOML. Each `with_` method sets the key of its name.
/// The values are checked when a file is read and when an engine starts.
///
/// ```
/// use ninegrid::{Config, Grid};
///
/// let from_code = Config::new(Grid::new(0.0..250.0, 5, 0.0..250.0, 5)?).with_bands(2);
/// let from_text = Config::from_toml(
///     "world = { min_x = 0, max_x = 250, cells_x = 5, min_y = 0, max_y = 250, cells_y = 5 }
///      engine = { bands = 2 }",
/// )?;
/// assert_eq!(from_code, from_text);
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "ConfigFile", into = "ConfigFile")]
#[must_use]
pub struct Config {
    pub(crate) rules: Rules,
    pub(crate) engine: EngineSettings,
    pub(crate) nats: Option<Nats>,
}

/// The `[engine]` table: what has no effect on the events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EngineSettings {
    pub name: String,
    pub bands: Option<usize>,
    pub balance: bool,
    pub max_entities: usize,
    pub max_events_per_tick: u64,
    pub max_pairs: u64,
    pub queue_capacity: usize,
}

impl Default for EngineSettings {
    fn default() -> Self {
        Self {
            name: "default".into(),
            bands: None,
            balance: true,
            max_entities: 1 << 24,
            max_events_per_tick: 200_000_000,
            max_pairs: 150_000_000,
            queue_capacity: 1 << 18,
        }
    }
}

impl Config {
    /// A world on `grid`, with every other setting at its default.
    pub fn new(grid: Grid) -> Self {
        let rules = Rules { grid, out_of_bounds: OutOfBounds::Reject, view: ViewRules::default() };
        Self { rules, engine: EngineSettings::default(), nats: None }
    }

    /// The world's geometry.
    pub fn grid(&self) -> &Grid {
        &self.rules.grid
    }

    /// What each kind of event takes from a watcher's bandwidth.
    pub fn costs(&self) -> Costs {
        self.rules.view.costs
    }

    /// How many bands an engine with this config has: as set, or else one for each core.
    pub fn bands(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_BANDS);
        self.engine.bands.unwrap_or_else(cores)
    }

    setters! {
        /// What happens to a position outside the world. The default is to reject it.
        with_out_of_bounds(policy: OutOfBounds) => rules.out_of_bounds = policy;
        /// How far an entity may stray from its cell and still belong to it, which stops flicker on a
        /// cell border. Under half of a cell's shorter side. The default is 0.
        with_cell_margin(margin: f32) => rules.view.cell_margin = margin;
        /// How much farther a watcher sees a target that it already saw, which stops flicker at the rim
        /// of a radius, a beacon or a limit. At most a cell's shorter side. The default is 0.
        with_radius_margin(margin: f32) => rules.view.radius_margin = margin;
        /// Whether ticks list the targets that moved, and give positions. Off by default.
        with_report_moves(report: bool) => rules.view.report_moves = report;
        /// Whether ticks list the entities that gained their first watcher or lost their last. Off by
        /// default.
        with_report_watched(report: bool) => rules.view.report_watched = report;
        /// Whether changes list the targets that [jumped](crate::Change::jumped), and give each
        /// target's position and space. By default they do if moves are reported.
        with_report_jumps(report: bool) => rules.view.report_jumps = Some(report);
        /// How much farther above or below a watcher with a `height` sees a target that it saw.
        with_height_margin(margin: f32) => rules.view.height_margin = margin;
        /// Whether heights count in distances.
        with_distance(distance: Distance) => rules.view.distance = distance;
        /// Thins out the moves and touches of far targets. None by default.
        with_tiers(tiers: impl IntoIterator<Item = Tier>) => rules.view.tiers = Vec::from_iter(tiers);
        /// What each event costs a watcher's [`bandwidth`](crate::Properties::bandwidth).
        with_costs(costs: Costs) => rules.view.costs = costs;
        /// The `engine` label of this engine's metrics. The default is `default`. An engine that starts
        /// while its name is in use gets `NAME-2`, `NAME-3` and so on.
        with_name(name: impl Into<String>) => engine.name = name.into();
        /// How many bands share the work. The events are the same for any number.
        with_bands(bands: usize) => engine.bands = Some(bands);
        /// Whether band borders follow the load. On by default. Without it, each band has the same
        /// rows of every space.
        with_balance(balance: bool) => engine.balance = balance;
        /// Adds past this many entities are rejected. The default is 16,777,216.
        with_max_entities(entities: usize) => engine.max_entities = entities;
        /// A tick with more events than this fails, as do queries whose answers hold more ids. Leaves
        /// don't count. The default is 200 million.
        with_max_events_per_tick(events: u64) => engine.max_events_per_tick = events;
        /// A tick that would store more pairs of a watcher and a target than this fails. The default is
        /// 150 million.
        with_max_pairs(pairs: u64) => engine.max_pairs = pairs;
        /// Callers wait while this many commands and queries are in flight. A call counts as at least
        /// 64. The default is 262,144.
        with_queue_capacity(commands: usize) => engine.queue_capacity = commands;
        /// Runs the bands on the hosts that answer on a NATS server. The events stay the same. By
        /// default the bands run in this process.
        #[cfg(feature = "nats")]
        with_nats(nats: Nats) => nats = Some(nats);
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        self.rules.validate()?;
        self.nats.as_ref().map_or(Ok(()), Nats::validate)?;
        let engine = &self.engine;
        for (key, value, most) in [
            ("bands", engine.bands.unwrap_or(1) as u64, MAX_BANDS as u64),
            ("max_entities", engine.max_entities as u64, MAX_ENTITIES as u64),
            ("max_events_per_tick", engine.max_events_per_tick, MAX_EVENTS_PER_TICK),
            ("max_pairs", engine.max_pairs, MAX_PAIRS),
            ("queue_capacity", engine.queue_capacity as u64, MAX_BATCH_LEN as u64),
            ("name's length", engine.name.len() as u64, MAX_NAME_BYTES as u64),
        ] {
            require((1..=most).contains(&value), key, value, format_args!("from 1 to {most}"))
                .map_err(|problem| ConfigError(format!("[engine] {problem}")))?;
        }
        Ok(())
    }
}
