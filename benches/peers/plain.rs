//! A tuned single-threaded nine-grid: a vector per cell, and work only when a cell changes.
//! It reports after each command, so its counts include pairs that a net tick cancels.

use crate::harness::scene::{CELL, Command};
use crate::peer::{Events, Peer};
use foldhash::HashMap;

type Cell = [i32; 2];
const NOWHERE: Cell = [-9, -9];

#[derive(Clone, Copy)]
struct Entity {
    id: u64,
    at: [f32; 2],
    cell: Cell,
    watches: bool,
}

pub struct Plain {
    side: i32,
    cells: Vec<Vec<(u64, bool)>>,
    entities: Vec<Entity>,
    slots: HashMap<u64, u32>,
    /// For each slot, the slot whose move came next last time. Hosts tend to repeat their order.
    next: Vec<u32>,
    last: usize,
}

fn cell_at(at: [f32; 2]) -> Cell {
    at.map(|v| (v / CELL) as i32)
}

impl Plain {
    pub fn new(side: u64) -> Self {
        let side = (side as f32 / CELL) as i32;
        Self {
            side,
            cells: vec![Vec::new(); (side * side) as usize],
            entities: Vec::new(),
            slots: HashMap::default(),
            next: vec![0],
            last: 0,
        }
    }

    fn slot(&mut self, id: u64) -> usize {
        let guess = &mut self.next[self.last];
        if self.entities.get(*guess as usize).is_none_or(|entity| entity.id != id) {
            *guess = self.slots[&id];
        }
        self.last = *guess as usize;
        self.last
    }

    fn relocate(&mut self, id: u64, watches: bool, from: Cell, to: Cell, events: &mut Events) {
        let side = self.side;
        let gid = |[x, y]: Cell| (y * side + x) as usize;
        if from != NOWHERE {
            let members = &mut self.cells[gid(from)];
            let index = members.iter().position(|member| member.0 == id).unwrap();
            members.swap_remove(index);
        }
        for (near, other, out) in [(from, to, &mut events.leaves), (to, from, &mut events.enters)] {
            for y in (near[1] - 1).max(0)..=(near[1] + 1).min(side - 1) {
                for x in (near[0] - 1).max(0)..=(near[0] + 1).min(side - 1) {
                    if (x - other[0]).abs() <= 1 && (y - other[1]).abs() <= 1 {
                        continue;
                    }
                    let members = &self.cells[gid([x, y])];
                    if watches {
                        out.extend(members.iter().map(|member| (id, member.0)));
                    }
                    out.extend(
                        members.iter().filter(|member| member.1).map(|member| (member.0, id)),
                    );
                }
            }
        }
        if to != NOWHERE {
            self.cells[gid(to)].push((id, watches));
        }
    }
}

impl Peer for Plain {
    fn tick(&mut self, commands: &[Command], events: &mut [Events]) {
        let events = &mut events[0];
        for &command in commands {
            match command {
                Command::Add { id, at, watches } => {
                    let cell = cell_at(at);
                    self.slots.insert(id, self.entities.len() as u32);
                    self.entities.push(Entity { id, at, cell, watches });
                    self.next.resize(self.next.len().max(self.entities.len()), 0);
                    self.relocate(id, watches, NOWHERE, cell, events);
                }
                Command::Move { id, to } => {
                    let slot = self.slot(id);
                    let entity = &mut self.entities[slot];
                    let (before, cell) = (*entity, cell_at(to));
                    (entity.at, entity.cell) = (to, cell);
                    if cell != before.cell {
                        self.relocate(id, before.watches, before.cell, cell, events);
                    }
                }
                Command::Remove { id } => {
                    let slot = self.slots.remove(&id).unwrap();
                    let entity = self.entities.swap_remove(slot as usize);
                    if let Some(shifted) = self.entities.get(slot as usize) {
                        self.slots.insert(shifted.id, slot);
                    }
                    self.relocate(id, entity.watches, entity.cell, NOWHERE, events);
                }
            }
        }
    }
}
