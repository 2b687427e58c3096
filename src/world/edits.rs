//! How one band's tick changes what its watchers store.

use super::{
    address::{Address, Lanes, TileId},
    body::Slot,
    lingering::LingerEdit,
    pending::{Deferred, Terrain},
};
use crate::{collections::buffers::recycle, model::events::Span};
use serde::{Deserialize, Serialize};

/// Each watcher is named by its address in the tick in hand. One that is gone needs no edit of its sight.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Edits {
    pub sights: Vec<SightEdit>,
    /// The columns that the spans of `sights` are of.
    pub patches: Vec<PatchEdit>,
    pub flipped: Vec<Slot>,
    pub attentions: Vec<(Address, Attention)>,
    pub pending: Vec<PendingEdit>,
    /// The column that the spans of `pending` are of.
    pub deferred: Vec<Deferred>,
    pub lingering: Vec<LingerEdit>,
    /// By how much they change the number of pairs that count towards `max_pairs`.
    pub growth: i64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SightEdit {
    pub watcher: Address,
    pub patches: Span,
    /// The targets that came into its sight or went out of it, if it has a margin.
    pub flipped: Span,
}

/// A target that has a new address is dropped at the old one and added at the new.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct PatchEdit {
    pub tile: TileId,
    pub dropped: Lanes,
    pub added: Lanes,
}

/// All that a watcher has [pending](super::Pending) from now on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct PendingEdit {
    pub watcher: Address,
    pub deferred: Span,
    pub terrain: Option<Terrain>,
    pub overdraft: u64,
}

/// What makes a tick look at a watcher near which nothing has happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Attention {
    #[default]
    None,
    /// Something has happened to a target that it stores, which may be anywhere.
    Far,
    /// Or to a member of a group that it shares.
    Sharing,
    /// The passing of a tick is enough.
    Restless,
}

impl PendingEdit {
    /// How many pairs or cells wait to be told.
    #[inline]
    pub fn waiting(&self) -> usize {
        self.deferred.len() as usize
            + self.terrain.as_ref().map_or(0, |terrain| terrain.waiting.len())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.deferred.len() == 0 && self.terrain.is_none() && self.overdraft == 0
    }
}

impl Edits {
    /// How many items it holds, as a measure of its memory.
    #[inline]
    pub fn len(&self) -> usize {
        self.patches.len() + self.flipped.len() + self.deferred.len() + self.lingering.len()
    }

    pub fn recycle(&mut self) {
        recycle(&mut self.sights);
        recycle(&mut self.patches);
        recycle(&mut self.flipped);
        recycle(&mut self.attentions);
        recycle(&mut self.pending);
        recycle(&mut self.lingering);
        recycle(&mut self.deferred);
        self.growth = 0;
    }
}
