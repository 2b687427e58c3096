//! The design of the Zinx tutorial, in Rust: a locked hash set for each cell, and a new list for
//! each question. It gets a fast hasher, and leaves the cells alone for a move within one.

use crate::{
    harness::scene::{CELL, Command},
    peer::{Events, Peer},
};
use foldhash::{HashMap, HashSet};
use std::sync::RwLock;

pub struct Zinx {
    side: usize,
    cells: Vec<RwLock<HashSet<u64>>>,
    /// Each player's gid, and whether it watches.
    players: HashMap<u64, (usize, bool)>,
}

impl Zinx {
    pub fn new(side: u64) -> Self {
        let side = (side as f32 / CELL) as usize;
        Self {
            side,
            cells: (0..side * side).map(|_| RwLock::default()).collect(),
            players: HashMap::default(),
        }
    }

    fn gid_at(&self, [x, y]: [f32; 2]) -> usize {
        (y / CELL) as usize * self.side + (x / CELL) as usize
    }

    fn surrounding(&self, gid: usize) -> impl Iterator<Item = usize> + use<> {
        let side = self.side;
        let around = move |at: usize| at.saturating_sub(1)..(at + 2).min(side);
        around(gid / side)
            .flat_map(move |row| around(gid % side).map(move |column| row * side + column))
    }

    pub fn ids_around(&self, at: [f32; 2]) -> Vec<u64> {
        let mut ids = Vec::with_capacity(256);
        for gid in self.surrounding(self.gid_at(at)) {
            ids.extend(self.cells[gid].read().unwrap().iter());
        }
        ids
    }

    /// Without `events`, only the cells are kept up.
    pub fn apply(&mut self, command: Command, events: Option<&mut Events>) {
        let (id, watches, from, to) = match command {
            Command::Add { id, at, watches } => {
                let gid = self.gid_at(at);
                self.players.insert(id, (gid, watches));
                (id, watches, None, Some(gid))
            }
            Command::Move { id, to } => {
                let (gid, player) = (self.gid_at(to), self.players.get_mut(&id).unwrap());
                (id, player.1, Some(std::mem::replace(&mut player.0, gid)), Some(gid))
            }
            Command::Remove { id } => {
                let (gid, watches) = self.players.remove(&id).unwrap();
                (id, watches, Some(gid), None)
            }
        };
        if from == to {
            return;
        }
        from.map(|gid| self.cells[gid].write().unwrap().remove(&id));
        if let Some(events) = events {
            self.announce(id, watches, from, to, &mut events.leaves);
            self.announce(id, watches, to, from, &mut events.enters);
        }
        to.map(|gid| self.cells[gid].write().unwrap().insert(id));
    }

    /// Pairs `id` with everyone around `here` who is not also around `there`.
    fn announce(
        &self,
        id: u64,
        watches: bool,
        here: Option<usize>,
        there: Option<usize>,
        pairs: &mut Vec<(u64, u64)>,
    ) {
        let around = |gid: Option<usize>| gid.into_iter().flat_map(|gid| self.surrounding(gid));
        for gid in around(here).filter(|&gid| around(there).all(|other| other != gid)) {
            for &other in self.cells[gid].read().unwrap().iter() {
                pairs.extend(watches.then_some((id, other)));
                pairs.extend(self.players[&other].1.then_some((other, id)));
            }
        }
    }
}

impl Peer for Zinx {
    fn tick(&mut self, commands: &[Command], events: &mut [Events]) {
        commands.iter().for_each(|&command| self.apply(command, Some(&mut events[0])));
    }
}
