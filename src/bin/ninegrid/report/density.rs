//! A map of where the entities are, with the band borders.

use super::plot::{self, Short};
use ninegrid::{Bounds, WorldDump};
use std::fmt::{self, Formatter};

/// A larger grid is drawn with several cells to a tile.
const MAX_TILES_PER_AXIS: u32 = 130;
const SHADES: [&str; 8] =
    ["#d9ecf2", "#b0d9e6", "#82c0d9", "#56a2ca", "#3a80b8", "#2f5ca1", "#2b3a80", "#1d1a4f"];
const LONGER_SIDE: f64 = 436.0;
const SHORTEST_SIDE: f64 = 120.0;
const LEFT: f64 = 56.0;
const TOP: f64 = 8.0;

/// How one axis of the grid is cut into tiles.
#[derive(Clone, Copy)]
struct Axis {
    cells: u32,
    cells_per_tile: u32,
}

impl Axis {
    fn new(cells: u32) -> Self {
        Self { cells, cells_per_tile: cells.div_ceil(MAX_TILES_PER_AXIS) }
    }

    fn tiles(self) -> u32 {
        self.cells.div_ceil(self.cells_per_tile)
    }

    /// The last tile may be narrower than the rest.
    fn cells_of(self, tile: u32) -> u32 {
        self.cells_per_tile.min(self.cells - tile * self.cells_per_tile)
    }
}

/// A block of cells that holds someone.
struct Tile {
    column: u32,
    row: u32,
    columns: u32,
    rows: u32,
    entities_per_cell: f64,
}

fn tiles(world: &WorldDump) -> Vec<Tile> {
    let (x, y) = (Axis::new(world.grid.cells_x()), Axis::new(world.grid.cells_y()));
    let mut counts = vec![0; (x.tiles() * y.tiles()) as usize];
    for cell in &world.cells {
        let (column, row) = (cell.gid.0 % x.cells, cell.gid.0 / x.cells);
        let tile = row / y.cells_per_tile * x.tiles() + column / x.cells_per_tile;
        counts[tile as usize] += cell.members.len();
    }
    let occupied = counts.into_iter().zip(0..).filter(|&(count, _)| count > 0);
    let tiles = occupied.map(|(count, tile): (usize, u32)| {
        let (across, up) = (tile % x.tiles(), tile / x.tiles());
        let (columns, rows) = (x.cells_of(across), y.cells_of(up));
        Tile {
            column: across * x.cells_per_tile,
            row: up * y.cells_per_tile,
            columns,
            rows,
            entities_per_cell: count as f64 / f64::from(columns * rows),
        }
    });
    tiles.collect()
}

pub fn draw(f: &mut Formatter<'_>, world: &WorldDump) -> fmt::Result {
    let Bounds { x, y, .. } = world.grid.bounds();
    let extents = [&x, &y].map(|axis| f64::from(axis.end) - f64::from(axis.start));
    let [width, height] = extents.map(|extent| {
        (LONGER_SIDE * extent / extents[0].max(extents[1])).max(SHORTEST_SIDE).round()
    });
    let [columns, rows] = [world.grid.cells_x(), world.grid.cells_y()].map(f64::from);
    let (right, bottom) = (LEFT + width, TOP + height);
    let tiles = tiles(world);
    let densest = tiles.iter().map(|tile| tile.entities_per_cell).fold(0.0, f64::max);

    writeln!(f, "<svg viewBox='0 0 500 {}' role='img' aria-label='Density map'>", bottom + 22.0)?;
    // Inside the group, lengths are in cells and rows count upwards.
    let (across, up) = (width / columns, height / rows);
    writeln!(f, "<g class='tiles' transform='translate({LEFT} {bottom}) scale({across} -{up})'>")?;
    draw_tiles(f, &tiles, densest)?;
    writeln!(f, "</g>\n<path class='frame' d='M{LEFT} {TOP}H{right}V{bottom}H{LEFT}z'/>")?;

    for (number, band) in world.bands.iter().enumerate() {
        let [low, high] = [band.start, band.end].map(|row| bottom - f64::from(row) * up);
        if number > 0 {
            writeln!(f, "<path class='border' d='M{LEFT} {low:.1}H{right}'/>")?;
        }
        if low - high >= 16.0 {
            let (x, y) = (LEFT + 6.0, high + 14.0);
            writeln!(f, "<text class='band' x='{x}' y='{y:.1}'>band {number}</text>")?;
        }
    }
    for (value, x, y, anchor) in [
        (x.start, LEFT, bottom + 16.0, "start"),
        (x.end, right, bottom + 16.0, "end"),
        (y.start, LEFT - 6.0, bottom, "end"),
        (y.end, LEFT - 6.0, TOP + 9.0, "end"),
    ] {
        writeln!(f, "<text x='{x}' y='{y}' text-anchor='{anchor}'>{}</text>", Short(value.into()))?;
    }
    writeln!(f, "</svg>")?;
    draw_legend(f, densest)?;
    plot::key(f, "border", "band border")
}

/// The scale is by square root, so that one crowd doesn't wash out the rest of the map.
fn draw_tiles(f: &mut Formatter<'_>, tiles: &[Tile], densest: f64) -> fmt::Result {
    let shade_of = |tile: &Tile| {
        ((tile.entities_per_cell / densest).sqrt() * SHADES.len() as f64).ceil() as usize
    };
    for (colour, shade) in SHADES.iter().zip(1..) {
        write!(f, "<path fill='{colour}' d='")?;
        for tile in tiles.iter().filter(|tile| shade_of(tile) == shade) {
            let Tile { column, row, columns, rows, .. } = tile;
            write!(f, "M{column} {row}h{columns}v{rows}h-{columns}z")?;
        }
        writeln!(f, "'/>")?;
    }
    Ok(())
}

fn draw_legend(f: &mut Formatter<'_>, densest: f64) -> fmt::Result {
    if densest == 0.0 {
        return writeln!(f, "<p class='note'>The world is empty.</p>");
    }
    writeln!(f, "<div class='scale'>")?;
    for (colour, shade) in SHADES.iter().zip(1..) {
        let most = densest * (f64::from(shade) / SHADES.len() as f64).powi(2);
        writeln!(f, "<span style='border-color:{colour}'>{}</span>", Short(most))?;
    }
    writeln!(f, "</div>\n<span class='key'>entities a cell at the end, over all spaces</span>")
}
