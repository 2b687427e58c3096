//! The last tick: its state, and what each watcher saw and was told.

use super::{body::Slot, lingering::Lingering, state::State};
use crate::{
    collections::{Bits, buffers::recycle},
    geometry::{Area, Gid},
    model::{events::Span, rules::Rules, tiers::Rings},
};
use serde::{Deserialize, Serialize};

/// Only a commit changes this, so a tick that is refused, or whose band fails, has nothing to undo.
#[derive(Clone)]
pub(crate) struct Past {
    pub tick: u64,
    pub rules: Rules,
    pub rings: Rings,
    pub state: State,
    /// The widest view among the watchers that read the cells, if there were any.
    pub widest_cell_view: Option<u32>,
    /// By slot, up to the last watcher that has stored anything.
    pub sights: Vec<Sight>,
    pub lingering: Lingering,
    /// With `report_watched`, by slot: how many watchers keep the entity awake.
    pub wakers: Vec<u32>,
    /// Those that the game was last told are watched.
    pub watched: Bits,
    /// The edits that led to this tick, from which `why` learns who had the margins.
    pub edits: Vec<Edits>,
}

/// What a watcher stores. Its whole sight is `stored`, and what it [shares](crate::sight::Shares).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sight {
    pub stored: Vec<Slot>,
    pub pending: Option<Box<Pending>>,
}

/// How what a watcher has been told differs from its sight, and its terrain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pending {
    pub deferred: Vec<Deferred>,
    pub terrain: Option<Terrain>,
    /// What it has been told beyond its bandwidth.
    pub overdraft: u64,
}

/// What a watcher has yet to be told of one target in its sight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Deferred {
    pub target: Slot,
    /// The low bits of the tick in which the oldest part of this was owed.
    pub since: u32,
    /// It has yet to enter, and then the rest is empty.
    pub enters: bool,
    pub moves: bool,
    pub owed_fields: u32,
    /// These are owed on the pair's next turn.
    pub piled_fields: u32,
}

impl Deferred {
    /// Nothing yet, of this target.
    #[inline]
    pub fn of(target: Slot) -> Self {
        Self { target, ..Self::default() }
    }

    /// Owes a move, some fields or both in `tick`. An enter that waits stands for them all.
    #[inline]
    pub fn owe(&mut self, tick: u64, moves: bool, fields: u32) {
        if !self.enters {
            self.since = if self.is_owed() { self.since } else { tick as u32 };
            self.moves |= moves;
            self.owed_fields |= fields;
        }
    }

    /// Whether it is an update that is told as soon as budgets allow.
    #[inline]
    pub fn is_owed(&self) -> bool {
        self.moves || self.owed_fields != 0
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

impl Sight {
    #[inline]
    pub fn deferred(&self) -> &[Deferred] {
        self.pending.as_ref().map_or(&[], |pending| &pending.deferred)
    }

    #[inline]
    pub fn terrain(&self) -> Option<&Terrain> {
        self.pending.as_ref()?.terrain.as_ref()
    }

    pub fn waiting_enters(&self) -> impl Iterator<Item = &Deferred> {
        self.deferred().iter().filter(|deferred| deferred.enters)
    }
}

impl Pending {
    /// How many pairs or cells it holds.
    #[inline]
    pub fn len(&self) -> usize {
        self.deferred.len() + self.terrain.as_ref().map_or(0, |terrain| terrain.waiting.len())
    }
}

/// What makes a tick look at a watcher near which nothing has happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Attention {
    #[default]
    None,
    /// Something has happened to a target that it stores, which may be anywhere.
    Far,
    /// The passing of a tick is enough.
    Restless,
}

/// How one band's tick changes what its watchers store.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Edits {
    pub sights: Vec<SightEdit>,
    /// The column that the spans of `sights` are of.
    pub numbers: Vec<u32>,
    pub pending: Vec<(Slot, Option<Box<Pending>>)>,
    pub lingering: Vec<super::lingering::LingerEdit>,
    /// How many records `pending` and `lingering` hold in all.
    pub deferred: usize,
    /// By how much they change the number of pairs that count towards `max_pairs`.
    pub growth: i64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SightEdit {
    pub watcher: Slot,
    /// Places in its stored list, rising.
    pub dropped: Span,
    pub added: Span,
    /// The targets that came into its sight or went out of it, if it has a margin.
    pub flipped: Span,
    pub attention: Attention,
}

impl Edits {
    pub fn recycle(&mut self) {
        recycle(&mut self.sights);
        recycle(&mut self.numbers);
        recycle(&mut self.pending);
        recycle(&mut self.lingering);
        (self.deferred, self.growth) = (0, 0);
    }
}

impl Past {
    /// A copy with all that says who was told whom.
    pub fn without_edits(&self) -> Self {
        Self {
            rules: self.rules.clone(),
            rings: self.rings.clone(),
            state: self.state.clone(),
            sights: self.sights.clone(),
            lingering: self.lingering.clone(),
            wakers: Vec::new(),
            watched: self.watched.clone(),
            edits: Vec::new(),
            ..*self
        }
    }

    #[inline]
    pub fn sight(&self, watcher: Slot) -> &Sight {
        static NOTHING: Sight = Sight { stored: Vec::new(), pending: None };
        self.sights.get(watcher as usize).unwrap_or(&NOTHING)
    }

    /// Each watcher that has a margin, with the targets that came into its sight or went out of it.
    pub fn flips(&self) -> impl Iterator<Item = (Slot, &[Slot])> {
        let all = self.edits.iter().flat_map(|edits| {
            edits.sights.iter().map(|edit| (edit.watcher, edit.flipped.of(&edits.numbers)))
        });
        all.filter(|(_, targets)| !targets.is_empty())
    }
}
