//! `ninegrid world`: prints a world's cells and bands.

use crate::engine::Engine;
use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use ninegrid::{Config, Gid, Grid, limits::MAX_BANDS};
use std::{
    io::{self, BufWriter, Write},
    ops::Range,
    path::PathBuf,
    process::ExitCode,
};

/// A world with more cells lists only the first and last of each band.
const MOST_CELLS_LISTED: u32 = 1000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArgs,
    /// Lists every cell, even in a world of more than 1000
    #[arg(long)]
    all: bool,
}

/// The flags that choose a world.
#[derive(clap::Args)]
pub struct WorldArgs {
    /// The world's config, in TOML
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The number of bands, instead of the config's
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_BANDS as u64))]
    bands: Option<usize>,
}

impl WorldArgs {
    /// The world of `config/small.toml`.
    pub fn default_config() -> Config {
        Config::new(Grid::new(0.0..250.0, 5, 0.0..250.0, 5).expect("these numbers make a grid"))
    }

    pub fn given_config(&self) -> Result<Option<Config>> {
        Ok(self.config.as_ref().map(Config::load).transpose()?)
    }

    pub fn start(&self, config: Config, inline: bool) -> Result<Engine> {
        Ok(Engine::start(self.with_bands(config), inline)?)
    }

    pub fn with_bands(&self, config: Config) -> Config {
        let bands = self.bands.unwrap_or_else(|| config.bands());
        config.with_bands(bands)
    }
}

pub fn run(Args { world, all }: Args) -> Result<ExitCode> {
    let engine =
        world.start(world.given_config()?.unwrap_or_else(WorldArgs::default_config), false)?;
    let (grid, bands) = (engine.grid(), engine.dump()?.bands);
    engine.shutdown()?;

    let lists_all = all || grid.cells_x() * grid.cells_y() <= MOST_CELLS_LISTED;
    let mut out = BufWriter::new(io::stdout().lock());
    writeln!(out, "world: {grid}")?;
    for (band, rows) in bands.into_iter().enumerate() {
        let gids = rows.start * grid.cells_x()..rows.end * grid.cells_x();
        writeln!(out, "band {band}: rows {rows:?}, gids {gids:?}")?;
        if lists_all || gids.len() <= 2 {
            list_cells(&mut out, grid, gids)?;
        } else {
            list_cells(&mut out, grid, gids.start..gids.start + 1)?;
            writeln!(out, "  … {} more, which --all lists", gids.len() - 2)?;
            list_cells(&mut out, grid, gids.end - 1..gids.end)?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn list_cells(out: &mut impl Write, grid: &Grid, gids: Range<u32>) -> io::Result<()> {
    gids.map(Gid).try_for_each(|gid| {
        let bounds = grid.cell_bounds(gid).expect("a band's cells exist");
        writeln!(out, "  cell {gid}: {bounds}")
    })
}
