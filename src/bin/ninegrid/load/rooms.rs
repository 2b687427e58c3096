//! A scenario's `[rooms]` table: the map cut into squares, with a door between each two neighbours.

use super::{
    dice::Dice,
    quantity::{Positive, Rate},
    step::{Order, Step},
};
use anyhow::ensure;
use ninegrid::{Bounds, Grid, Position};
use serde::Deserialize;
use std::collections::BTreeSet;

/// Over all spaces.
const MAX_ROOMS: u64 = 1_000_000;

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rooms {
    side: Positive,
    door_every_s: Option<Positive>,
}

impl Rooms {
    pub fn check(self, grid: &Grid, spaces: usize) -> anyhow::Result<()> {
        let FloorPlan { columns, rows, .. } = self.plan(grid);
        ensure!(
            (u64::from(columns) * u64::from(rows)).saturating_mul(spaces as u64) <= MAX_ROOMS,
            "its side of {} makes more than {MAX_ROOMS} rooms, counted over all spaces",
            self.side.0
        );
        Ok(())
    }

    pub fn plan(self, grid: &Grid) -> FloorPlan {
        let (Bounds { x, y, .. }, Positive(side)) = (grid.bounds(), self.side);
        let [columns, rows] = [&x, &y]
            .map(|axis| ((f64::from(axis.end) - f64::from(axis.start)) / side).ceil() as u32);
        FloorPlan { corner: Position::new(x.start, y.start), side, columns, rows }
    }

    pub fn doors(self, grid: &Grid, spaces: &BTreeSet<u32>, tick_rate: Rate) -> Doors {
        let doors = spaces.iter().flat_map(|&space| {
            self.plan(grid).neighbours().map(move |rooms| Door { space, rooms, is_open: None })
        });
        Doors { doors: doors.collect(), swing_chance: tick_rate.chance(self.door_every_s) }
    }
}

/// Rooms are numbered row by row, from 0.
#[derive(Clone, Copy)]
pub struct FloorPlan {
    corner: Position,
    side: f64,
    columns: u32,
    rows: u32,
}

impl FloorPlan {
    pub fn room_at(self, [x, y]: [f64; 2]) -> u32 {
        let along = |at: f64, start: f32| ((at - f64::from(start)) / self.side) as u32;
        along(y, self.corner.y) * self.columns + along(x, self.corner.x)
    }

    /// Each two rooms that share a wall.
    fn neighbours(self) -> impl Iterator<Item = [u32; 2]> {
        let Self { columns, rows, .. } = self;
        (0..columns * rows).flat_map(move |room| {
            let beside = (room % columns + 1 < columns).then_some([room, room + 1]);
            let above = (room / columns + 1 < rows).then_some([room, room + columns]);
            beside.into_iter().chain(above)
        })
    }
}

#[derive(Default)]
pub struct Doors {
    doors: Vec<Door>,
    swing_chance: f64,
}

struct Door {
    space: u32,
    rooms: [u32; 2],
    /// `None` before step 0.
    is_open: Option<bool>,
}

impl Doors {
    /// Doors that swing are open half of the time, and the others always.
    pub fn swing(&mut self, dice: &mut Dice, step: &mut Step) {
        for &mut Door { space, rooms, ref mut is_open } in &mut self.doors {
            let opens = match *is_open {
                None => self.swing_chance == 0.0 || dice.chance(0.5),
                Some(was_open) => was_open != dice.chance(self.swing_chance),
            };
            match (is_open.replace(opens).unwrap_or(false), opens) {
                (false, true) => step.orders.push(Order::Link { space, rooms }),
                (true, false) => step.orders.push(Order::Unlink { space, rooms }),
                _ => {}
            }
        }
    }
}
