//! Configs, from TOML, and the geometry of their worlds.

use super::prelude::*;
use crate::{Config, Gid};

/// A world and how to run it.
pub struct NinegridConfig(pub(super) Config);

pub(super) fn copy_of(config: Option<&NinegridConfig>) -> Result<Config, Failure> {
    Ok(required(config, "config")?.0.clone())
}

/// Reads a config from TOML text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_config_parse(
    toml: *const c_char,
    out: *mut *mut NinegridConfig,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { create(out, error, || Ok(NinegridConfig(Config::from_toml(text(toml, "toml")?)?))) }
}

/// Reads a config from a TOML file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_config_load(
    path: *const c_char,
    out: *mut *mut NinegridConfig,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { create(out, error, || Ok(NinegridConfig(Config::load(text(path, "path")?)?))) }
}

/// Frees a config. An engine that was started from it doesn't need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_config_free(config: *mut NinegridConfig) {
    unsafe { free(config) }
}

/// How a world is cut into cells. A cell's gid is `row * cells_x + column`.
#[repr(C)]
pub struct NinegridGrid {
    pub bounds: NinegridBounds,
    pub cells_x: u32,
    pub cells_y: u32,
    pub cell_width: f32,
    pub cell_height: f32,
}

/// A cell and those of its neighbours that exist, in rising order.
#[repr(C)]
#[derive(Default)]
pub struct NinegridNeighbours {
    pub gids: [u32; 9],
    pub gid_count: u32,
}

/// Gives the geometry of a config's world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_config_grid(
    config: Option<&NinegridConfig>,
    out: *mut NinegridGrid,
    error: *mut NinegridError,
) -> NinegridStatus {
    let describe = || {
        let grid = required(config, "config")?.0.grid();
        Ok(NinegridGrid {
            bounds: grid.bounds().into(),
            cells_x: grid.cells_x(),
            cells_y: grid.cells_y(),
            cell_width: grid.cell_width(),
            cell_height: grid.cell_height(),
        })
    };
    unsafe { fill(out, error, describe) }
}

/// Gives the cell that holds a position, or `NINEGRID_OUT_OF_BOUNDS` if none does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_gid_at(
    config: Option<&NinegridConfig>,
    x: f32,
    y: f32,
    out: *mut u32,
    error: *mut NinegridError,
) -> NinegridStatus {
    let outside =
        || Failure::new(NINEGRID_OUT_OF_BOUNDS, format_args!("({x}, {y}) is outside the world"));
    let find = || Ok(required(config, "config")?.0.grid().gid_at([x, y]).ok_or_else(outside)?.0);
    unsafe { fill(out, error, find) }
}

/// Gives the bounds of a cell.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_cell_bounds(
    config: Option<&NinegridConfig>,
    gid: u32,
    out: *mut NinegridBounds,
    error: *mut NinegridError,
) -> NinegridStatus {
    let find = || {
        let bounds = required(config, "config")?.0.grid().cell_bounds(Gid(gid));
        Ok(bounds.ok_or_else(|| unknown_cell(gid))?.into())
    };
    unsafe { fill(out, error, find) }
}

/// Gives the cells of a cell's nine-grid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_neighbours(
    config: Option<&NinegridConfig>,
    gid: u32,
    out: *mut NinegridNeighbours,
    error: *mut NinegridError,
) -> NinegridStatus {
    let find = || {
        let cells = required(config, "config")?.0.grid().nine_grid(Gid(gid));
        let mut found = NinegridNeighbours::default();
        for Gid(cell) in cells.ok_or_else(|| unknown_cell(gid))? {
            found.gids[found.gid_count as usize] = cell;
            found.gid_count += 1;
        }
        Ok(found)
    };
    unsafe { fill(out, error, find) }
}

fn unknown_cell(gid: u32) -> Failure {
    Failure::new(NINEGRID_UNKNOWN_CELL, format_args!("the world has no cell with gid {gid}"))
}
