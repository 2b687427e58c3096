//! `ninegrid load`: drives an engine as a game server would, and times it.

mod scene;

use anyhow::Context;
use ninegrid::{Batch, BlockingEngine, Config, Grid, Properties, View, internals::Fault};
use scene::{CELL, Command, RADIUS, Scene, mix};
use std::{
    hint::black_box,
    net::{AddrParseError, Ipv4Addr, SocketAddr},
    num::NonZero,
    process::ExitCode,
    time::{Duration, Instant},
};

const PERIOD: Duration = Duration::from_millis(50);

#[derive(clap::Args, Default)]
pub struct Args {
    /// A standard scene [default: open]
    #[arg(long)]
    scene: Option<String>,
    /// What watchers see [default: cells]
    #[arg(long, value_parser = ["cells", "radius"])]
    view: Option<String>,
    /// How many ticks to measure [default: 60]
    #[arg(long)]
    ticks: Option<NonZero<u64>>,
    /// Picks other positions, speeds and ids
    #[arg(long, default_value_t)]
    seed: u64,
    /// How many bands share the work [default: one for each core]
    #[arg(long)]
    bands: Option<usize>,
    /// Runs each tick as soon as the last has ended
    #[arg(long)]
    unpaced: bool,
    /// Prints the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Serves /metrics on this address. A bare port means loopback
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    metrics: Option<SocketAddr>,
    /// Makes a band panic in the middle of every Nth tick
    #[arg(long, value_name = "N")]
    kill_band_every: Option<NonZero<u64>>,
}

fn address(text: &str) -> Result<SocketAddr, AddrParseError> {
    text.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse())
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let name = args.scene.as_deref().unwrap_or("open");
    let scene = Scene::named(name, args.seed).with_context(|| format!("no scene is {name:?}"))?;
    let view =
        if args.view.as_deref() == Some("radius") { View::Radius(RADIUS) } else { View::Cells(1) };
    if let Some(address) = args.metrics {
        ninegrid::telemetry::serve(address)?;
    }
    let (side, cells) = (scene.side as f32, (scene.side as f32 / CELL) as u32);
    let mut config = Config::new(Grid::new(0.0..side, cells, 0.0..side, cells)?);
    if let Some(bands) = args.bands {
        config = config.with_bands(bands);
    }
    let engine = BlockingEngine::start(config)?;
    let mut batch = Batch::new();
    let mut tick = |commands: &[Command]| {
        for &command in commands {
            match command {
                Command::Add { id, at, watches } => {
                    let view = if watches { view } else { View::None };
                    batch.add_with(id, at, Properties::new().with_view(view))
                }
                Command::Move { id, to } => batch.move_to(id, to),
                Command::Remove { id } => batch.remove(id),
            };
        }
        engine.tick(&mut batch)
    };
    tick(&scene.commands(0))?;
    let (mut enters, mut leaves, mut digest, mut times) = (0, 0, 0u64, Vec::new());
    let mut due = Instant::now();
    for step in 1..=args.ticks.map_or(60, NonZero::get) {
        let commands = scene.commands(step);
        if let Some(every) = args.kill_band_every.filter(|&every| step % every == 0) {
            engine.inject(Fault::PanicMidTick { band: (step / every) as usize, times: 1 })?;
        }
        if !args.unpaced {
            due += PERIOD;
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        let started = Instant::now();
        let tick = tick(&commands)?;
        for change in tick.changes() {
            let targets = change.left().iter().chain(change.entered());
            black_box(targets.fold(0u64, |sum, id| sum.wrapping_add(change.watcher() ^ id)));
        }
        times.push(started.elapsed().as_secs_f64() * 1e3);
        enters += tick.enters();
        leaves += tick.leaves();
        for change in tick.changes() {
            for (kind, targets) in [(0, change.entered()), (1, change.left())] {
                let pair = mix(mix(2 * step + kind) ^ change.watcher());
                digest = targets.iter().fold(digest, |sum, id| sum.wrapping_add(mix(pair ^ id)));
            }
        }
    }
    times.sort_by(f64::total_cmp);
    let [p50, p99, max] =
        [times.len() / 2, times.len() * 99 / 100, times.len() - 1].map(|rank| times[rank]);
    let result = serde_json::json!({
        "enters": enters,
        "leaves": leaves,
        "digest": format!("{digest:016x}"),
        "tick_ms": { "p50": p50, "p99": p99, "max": max },
        "band_restarts": engine.stats()?.band_restarts,
    });
    if args.json {
        println!("{result}")
    } else {
        println!("{result:#}")
    }
    engine.shutdown()?;
    Ok(ExitCode::SUCCESS)
}
