//! What a watcher has yet to be told.

use super::address::Address;
use crate::geometry::{Area, Gid};
use serde::{Deserialize, Serialize};

/// How what a watcher has been told differs from its sight, and its terrain. A world names its targets by
/// their addresses, and a saved world by their slots.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pending<Target = Address> {
    pub deferred: Vec<Deferred<Target>>,
    pub terrain: Option<Terrain>,
    /// What it has been told beyond its bandwidth.
    pub overdraft: u64,
}

/// What a watcher has yet to be told of one target in its sight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Deferred<Target = Address> {
    pub target: Target,
    /// The low bits of the tick in which the oldest part of this was owed.
    pub since: u32,
    /// It has yet to enter, and then the rest is empty.
    pub enters: bool,
    pub moves: bool,
    pub owed_fields: u32,
    /// These are owed on the pair's next turn.
    pub piled_fields: u32,
}

impl<Target: Default> Deferred<Target> {
    /// Nothing yet, of this target.
    #[inline]
    pub fn of(target: Target) -> Self {
        Self { target, ..Self::default() }
    }

    /// Owes a move, some fields or both in `tick`. An enter that waits stands for them all.
    #[inline]
    pub fn owe(&mut self, tick: u64, moves: bool, fields: u32) {
        self.since =
            std::hint::select_unpredictable(self.is_owed() | self.enters, self.since, tick as u32);
        self.moves |= moves & !self.enters;
        self.owed_fields |= if self.enters { 0 } else { fields };
    }

    #[inline]
    pub fn renamed<Other>(self, target: Other) -> Deferred<Other> {
        let Self { since, enters, moves, owed_fields, piled_fields, .. } = self;
        Deferred { target, since, enters, moves, owed_fields, piled_fields }
    }

    /// Whether it is an update that is told as soon as budgets allow.
    #[inline]
    pub fn is_owed(&self) -> bool {
        self.moves | (self.owed_fields != 0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Terrain {
    pub space: u32,
    pub area: Area,
    /// The cells of the area that it has yet to be told of, by rising gid.
    pub waiting: Vec<WaitingCell>,
    /// If the area is of a grid that the world no longer has, the number of that grid's columns.
    pub former_columns: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WaitingCell {
    pub gid: Gid,
    pub since: u32,
}

impl Terrain {
    /// The cells that the watcher has been told of, in a grid with this many columns.
    pub fn told(&self, columns: u32) -> impl Iterator<Item = Gid> {
        let columns = self.former_columns.unwrap_or(columns);
        let gids = self.area.cells().map(move |cell| Gid(cell.row * columns + cell.column));
        gids.filter(|&gid| self.waiting_place(gid).is_none())
    }

    pub fn waiting_place(&self, gid: Gid) -> Option<usize> {
        self.waiting.binary_search_by_key(&gid, |cell| cell.gid).ok()
    }
}

impl<Target: Copy + Default> Pending<Target> {
    pub fn renamed<Other>(&self, rename: impl Fn(Target) -> Other) -> Box<Pending<Other>> {
        let deferred = self.deferred.iter().map(|it| it.renamed(rename(it.target))).collect();
        Box::new(Pending { deferred, terrain: self.terrain.clone(), overdraft: self.overdraft })
    }

    /// How many pairs or cells it holds.
    #[inline]
    pub fn len(&self) -> usize {
        self.deferred.len() + self.terrain.as_ref().map_or(0, |terrain| terrain.waiting.len())
    }
}
