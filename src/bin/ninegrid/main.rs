//! The `ninegrid` command. It uses the library as any game would.

mod destination;
mod engine;
mod flags;
#[cfg(feature = "nats")]
mod host;
mod load;
#[cfg(feature = "nats")]
mod nats_args;
mod replay;
mod report;
mod world;

use clap::{Parser, Subcommand};
use std::{
    fmt,
    io::{self, Write},
    process::ExitCode,
};
use tracing_subscriber::{EnvFilter, filter::LevelFilter, prelude::*};

/// An area-of-interest engine for large-world game servers.
///
/// With no command, it runs `load --scene zone`, a server's whole frame, for a few seconds. RUST_LOG
/// sets what is logged.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a load test: a standard scene, or a scenario of your own
    Load(Box<load::Args>),
    /// Runs a script, a movement trace or a recording through the engine, and prints the events
    Replay(Box<replay::Args>),
    /// Prints a world's cells and bands
    World(world::Args),
    /// Offers this machine's cores to worlds whose bands run over NATS
    #[cfg(feature = "nats")]
    Host(Box<host::Args>),
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::WARN.into());
    let log = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        // Otherwise a closed standard error makes whichever thread logs panic.
        .log_internal_errors(false)
        .with_filter(filter.from_env_lossy());
    let kills = matches!(&command, Some(Command::Load(args)) if args.kill_band_every.is_some());
    tracing_subscriber::registry().with(log).with(kills.then(load::sabotage::layer)).init();
    let result = match command {
        None => load::run(load::Args::zone()),
        Some(Command::Load(args)) => load::run(*args),
        Some(Command::Replay(args)) => replay::run(*args),
        Some(Command::World(args)) => world::run(args),
        #[cfg(feature = "nats")]
        Some(Command::Host(args)) => host::run(*args),
    };
    result.unwrap_or_else(|error| {
        // A reader such as `head` has all that it wants.
        let is_broken_pipe = |cause: &(dyn std::error::Error + 'static)| {
            cause
                .downcast_ref::<io::Error>()
                .is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe)
        };
        if error.chain().any(is_broken_pipe) {
            return ExitCode::SUCCESS;
        }
        say(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

/// Writes a line to standard error. Unlike `eprintln!`, it doesn't panic once the reader has gone.
fn say(line: impl fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
