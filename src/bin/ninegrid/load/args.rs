//! The flags of `ninegrid load`.

use super::{
    clients::Clients,
    features::Features,
    game::{GAMES, Game},
    quantity::{Positive, Rate},
    questions::Question,
    scenario::BUILT_IN,
    scenario::MAX_ENTITIES,
    scene::{RADIUS, Scene},
    workload::{Source, Workload},
};
use crate::flags::{WithGiven, address};
use anyhow::{Context, ensure};
use clap::{builder::PossibleValuesParser, value_parser};
use ninegrid::{Config, Costs, View};
use std::{net::SocketAddr, path::PathBuf};

const SCENES: [&str; 7] = ["small", "open", "siege", "churn", "coast", "million", "realm"];

#[derive(clap::Args, Default)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A standard scene: a bare one, or from `arena` on a whole game [default: open]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(SCENES.into_iter().chain(GAMES).chain(BUILT_IN.map(|(name, _)| name))))]
    scene: Option<String>,
    /// What a bare scene's watchers see: the nine-grid, or a radius of 100 [default: cells]
    #[arg(long)]
    view: Option<SceneView>,
    /// A world of your own, in place of a scene
    #[arg(long, value_name = "FILE.toml", conflicts_with_all = ["scene", "view"])]
    pub(super) scenario: Option<PathBuf>,
    /// Scales the population. A scene keeps its density, and a scenario its map
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_ENTITIES))]
    entities: Option<u64>,
    /// Picks other ids, positions and movements
    #[arg(long, default_value_t)]
    pub(super) seed: u64,

    /// Ends after this many measured ticks [default: 100, unless --seconds is given]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub(super) ticks: Option<u64>,
    /// Ends after this long
    #[arg(long)]
    pub(super) seconds: Option<Positive>,
    /// Runs this many ticks before the measured ones
    #[arg(long, value_name = "TICKS", default_value_t)]
    pub(super) warm_up: u64,
    /// Ticks a second [default: 20]
    #[arg(long, value_name = "RATE")]
    pub(super) tick_rate: Option<Rate>,
    /// Starts each tick as soon as its commands are ready
    #[arg(long)]
    pub(super) unpaced: bool,

    /// Exits with status 3 if the p99 tick takes longer than this, or the clients fall behind
    #[arg(long, value_name = "MS")]
    pub(super) budget_ms: Option<Positive>,
    /// Searches for the most entities whose p99 tick fits the tick rate, or --budget-ms
    #[arg(long)]
    pub(super) capacity: bool,
    /// The most entities that the search tries [default: 10000000]
    #[arg(long, value_name = "N", requires = "capacity")]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_ENTITIES))]
    pub(super) up_to: Option<u64>,

    /// Prints the result as one JSON object
    #[arg(long, help_heading = "Output")]
    pub(super) json: bool,
    /// Writes a self-contained page about the run
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    pub(super) report: Option<PathBuf>,
    /// The size of each kind of event, for bandwidths and the network figures, in place of the
    /// config's costs [default: enter=64,leave=8,move=20,touch=16,jump=24,signal=16,cell=256]
    #[arg(long, value_name = "KIND=BYTES,...", value_parser = costs, help_heading = "Output")]
    event_bytes: Option<Costs>,
    /// Serves /metrics on this address during the run. A bare port means loopback
    #[arg(long, value_name = "ADDRESS", value_parser = address, help_heading = "Output")]
    pub(super) metrics: Option<SocketAddr>,

    /// How many bands share the work [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Engine")]
    bands: Option<usize>,
    /// Runs the engine on the test's own thread, with no actors
    #[arg(long, help_heading = "Engine", conflicts_with = "kill_band_every")]
    pub(super) inline: bool,
    /// Keeps the band borders where they start, and cuts every space at them
    #[arg(long, help_heading = "Engine")]
    no_balance: bool,
    /// Makes a band panic in the middle of every Nth tick, each band in turn
    #[arg(long, value_name = "N", help_heading = "Engine")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    pub kill_band_every: Option<u64>,

    /// Threads that ask queries while the ticks run
    #[arg(long, value_name = "N", help_heading = "Queries")]
    clients: Option<u32>,
    /// Queries a second from each client [default: 100]
    #[arg(long, value_name = "RATE", requires = "clients", help_heading = "Queries")]
    query_rate: Option<Rate>,
    /// cell, nine_grid, circle:RADIUS, rect:SIDE, cone:RADIUS:HALF_ANGLE, capsule:LENGTH:RADIUS,
    /// nearest:COUNT, visible_to or watchers_of [default: nine_grid]
    #[arg(long, value_name = "KIND", requires = "clients", help_heading = "Queries")]
    query: Option<Question>,

    #[command(flatten, next_help_heading = "View features")]
    pub(super) features: Features,

    #[cfg(feature = "nats")]
    #[command(flatten)]
    nats: crate::nats_args::NatsArgs,
    /// Puts the bands on other machines. Needs a build with `--features nats`
    #[cfg(not(feature = "nats"))]
    #[arg(long, value_name = "URL", help_heading = "Engine")]
    nats: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SceneView {
    Cells,
    Radius,
}

fn costs(text: &str) -> Result<Costs, String> {
    toml::from_str(&text.replace(',', "\n")).map_err(|error| {
        format!("{}. Give sizes such as enter=100,move=12", error.message().trim_end())
    })
}

impl Args {
    /// What `ninegrid` runs when it is given no command.
    pub fn zone() -> Self {
        Self { scene: Some("zone".into()), ..Self::default() }
    }

    pub(super) fn workload(&self) -> anyhow::Result<Workload> {
        let workload = match &self.scenario {
            Some(path) => Workload::load(path)?,
            None => self.scene()?,
        };
        ensure!(
            self.features.spaces.is_none() || workload.scenario.rooms.is_none(),
            "--spaces cannot be used with [rooms], whose doors are in the scenario's own spaces. \
             Give its populations `spaces` instead"
        );
        Ok(match self.entities {
            Some(entities) => workload.with_entities(entities)?,
            None => workload,
        })
    }

    fn scene(&self) -> anyhow::Result<Workload> {
        let name = self.scene.as_deref().unwrap_or("open");
        if let Some(scene) = Scene::named(name, self.seed) {
            let (view, views) = match self.view {
                None | Some(SceneView::Cells) => (View::Cells(1), "nine-grid"),
                Some(SceneView::Radius) => (View::Radius(RADIUS), "radius"),
            };
            let title = format!("{name} with {views} views");
            return Ok(Workload::new(title, Source::Scene(scene, view)));
        }
        ensure!(
            self.view.is_none(),
            "--view cannot be used with {name}, a whole game that sets its own views. It is for \
             the bare scenes: {}",
            SCENES.join(", ")
        );
        let title = format!("{name}, a whole game");
        if let Some((_, text)) = BUILT_IN.into_iter().find(|&(built_in, _)| built_in == name) {
            return Workload::parse(title, text);
        }
        let game = Game::named(name, self.seed).context("there is no such scene")?;
        Ok(Workload::new(title, Source::Game(game)))
    }

    /// The workload's config, with what the flags change.
    pub(super) fn config(&self, workload: &Workload) -> anyhow::Result<Config> {
        let config = self.features.configure(workload.config()?);
        // Left to itself, an engine gives a light world to its first band, and the rest can't be killed.
        let bands = self.bands.or(self.kill_band_every.map(|_| config.bands()));
        let config = config
            .with_given(bands, Config::with_bands)
            .with_given(self.event_bytes, Config::with_costs)
            .with_given(self.no_balance.then_some(false), Config::with_balance);
        #[cfg(feature = "nats")]
        let config = config.with_given(self.nats.settings()?, Config::with_nats);
        #[cfg(not(feature = "nats"))]
        ensure!(
            self.nats.is_none(),
            "this build has no NATS support: build it with `cargo build --release --features nats`"
        );
        Ok(config)
    }

    /// `--clients` takes the place of a scenario's clients.
    pub(super) fn clients(&self, workload: &Workload) -> Vec<Clients> {
        match self.clients {
            Some(count) => vec![Clients {
                count,
                rate: self.query_rate.unwrap_or_else(Clients::default_rate),
                query: self.query.unwrap_or_default(),
            }],
            None => workload.scenario.clients.clone(),
        }
    }
}
