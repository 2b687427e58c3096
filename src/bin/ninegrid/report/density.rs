//! A map of where the entities are, with the band borders.

use super::plot::{self, short};
use ninegrid::{Bounds, WorldDump};
use std::collections::BTreeMap;

/// A larger grid is drawn with several cells to a tile.
const MAX_TILES_PER_AXIS: u32 = 130;
const SHADES: [&str; 8] =
    ["#d9ecf2", "#b0d9e6", "#82c0d9", "#56a2ca", "#3a80b8", "#2f5ca1", "#2b3a80", "#1d1a4f"];
const LONGER_SIDE: f64 = 436.0;
const SHORTEST_SIDE: f64 = 120.0;
const LEFT: f64 = 56.0;
const TOP: f64 = 8.0;

/// A block of cells that holds someone.
struct Tile {
    /// An SVG path, with its lengths in cells.
    outline: String,
    entities_per_cell: f64,
}

fn tiles(world: &WorldDump) -> Vec<Tile> {
    let (cells_x, cells_y) = (world.grid.cells_x(), world.grid.cells_y());
    let [width, height] = [cells_x, cells_y].map(|cells| cells.div_ceil(MAX_TILES_PER_AXIS));
    let mut counts = BTreeMap::new();
    for cell in &world.cells {
        let (row, column) = (cell.gid.0 / cells_x, cell.gid.0 % cells_x);
        let corner = (row - row % height, column - column % width);
        *counts.entry(corner).or_insert(0) += cell.members.len();
    }
    let tiles = counts.into_iter().map(|((row, column), count)| {
        // The last tile along an axis may be narrower than the rest.
        let (columns, rows) = (width.min(cells_x - column), height.min(cells_y - row));
        let outline = format!("M{column} {row}h{columns}v{rows}h-{columns}z");
        Tile { outline, entities_per_cell: count as f64 / f64::from(columns * rows) }
    });
    tiles.collect()
}

pub fn draw(world: &WorldDump) -> String {
    let Bounds { x, y, .. } = world.grid.bounds();
    let extents = [&x, &y].map(|axis| f64::from(axis.end) - f64::from(axis.start));
    let [width, height] = extents.map(|extent| {
        (LONGER_SIDE * extent / extents[0].max(extents[1])).max(SHORTEST_SIDE).round()
    });
    let [columns, rows] = [world.grid.cells_x(), world.grid.cells_y()].map(f64::from);
    let (right, bottom) = (LEFT + width, TOP + height);
    let tiles = tiles(world);
    let densest = tiles.iter().map(|tile| tile.entities_per_cell).fold(0.0, f64::max);

    // Inside the group, lengths are in cells and rows count upwards.
    let (across, up) = (width / columns, height / rows);
    let mut svg = format!(
        "<svg viewBox='0 0 500 {}' role='img' aria-label='Density map'>\n\
         <g class='tiles' transform='translate({LEFT} {bottom}) scale({across} -{up})'>\n{}</g>\n\
         <path class='frame' d='M{LEFT} {TOP}H{right}V{bottom}H{LEFT}z'/>\n",
        bottom + 22.0,
        draw_tiles(&tiles, densest)
    );
    for (number, band) in world.bands.iter().enumerate() {
        let [low, high] = [band.start, band.end].map(|row| bottom - f64::from(row) * up);
        if number > 0 {
            svg += &format!("<path class='border' d='M{LEFT} {low:.1}H{right}'/>\n");
        }
        if low - high >= 16.0 {
            let (x, y) = (LEFT + 6.0, high + 14.0);
            svg += &format!("<text class='band' x='{x}' y='{y:.1}'>band {number}</text>\n");
        }
    }
    for (value, x, y, anchor) in [
        (x.start, LEFT, bottom + 16.0, "start"),
        (x.end, right, bottom + 16.0, "end"),
        (y.start, LEFT - 6.0, bottom, "end"),
        (y.end, LEFT - 6.0, TOP + 9.0, "end"),
    ] {
        let value = short(value.into());
        svg += &format!("<text x='{x}' y='{y}' text-anchor='{anchor}'>{value}</text>\n");
    }
    svg + "</svg>\n" + &draw_legend(densest) + &plot::key("border", "band border")
}

/// The scale is by square root, so that one crowd doesn't wash out the rest of the map.
fn draw_tiles(tiles: &[Tile], densest: f64) -> String {
    let mut paths = SHADES.map(|colour| format!("<path fill='{colour}' d='"));
    for tile in tiles {
        let shade = ((tile.entities_per_cell / densest).sqrt() * SHADES.len() as f64).ceil();
        paths[(shade as usize).saturating_sub(1)] += &tile.outline;
    }
    paths.map(|path| path + "'/>\n").concat()
}

fn draw_legend(densest: f64) -> String {
    if densest == 0.0 {
        return "<p class='note'>The world is empty.</p>\n".into();
    }
    let mut scale = String::from("<div class='scale'>\n");
    for (colour, shade) in SHADES.iter().zip(1..) {
        let most = densest * (f64::from(shade) / SHADES.len() as f64).powi(2);
        scale += &format!("<span style='border-color:{colour}'>{}</span>\n", short(most));
    }
    scale + "</div>\n<span class='key'>entities a cell at the end, over all spaces</span>\n"
}
