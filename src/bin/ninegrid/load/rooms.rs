//! A scenario's `[rooms]` table: the map cut into squares, with a door between each two neighbours.

use super::{
    dice::Dice,
    quantity::Positive,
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

    /// The doors of these spaces, all closed.
    pub fn doors(self, grid: &Grid, spaces: &BTreeSet<u32>) -> Vec<Door> {
        let door = |space, rooms| Door { space, rooms, every_s: self.door_every_s, is_open: false };
        let neighbours = || self.plan(grid).neighbours();
        spaces.iter().flat_map(|&space| neighbours().map(move |rooms| door(space, rooms))).collect()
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

pub struct Door {
    space: u32,
    rooms: [u32; 2],
    every_s: Option<Positive>,
    is_open: bool,
}

impl Door {
    /// Doors that swing are open half of the time, and the others always.
    pub fn swing(&mut self, is_first_step: bool, dice: &mut Dice, step: &mut Step) {
        let Self { space, rooms, every_s, is_open } = *self;
        let swings = match is_first_step {
            true => every_s.is_none() || dice.chance(0.5),
            false => dice.once_in(every_s),
        };
        if swings {
            self.is_open = !is_open;
            step.orders.push(match is_open {
                true => Order::Unlink { space, rooms },
                false => Order::Link { space, rooms },
            });
        }
    }
}
