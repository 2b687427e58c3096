//! The last tick: its state, and what each watcher saw and was told.

use super::{
    address::Address,
    body::Slot,
    edits::{Attention, Edits},
    lingering::Lingering,
    sights::{Sight, Sights},
    state::State,
};
use crate::{
    collections::{Bits, Map},
    model::{rules::Rules, tiers::Rings},
};
use std::sync::OnceLock;

/// Only a commit changes this, so a tick that is refused, or whose band fails, has nothing to undo.
#[derive(Clone)]
pub(crate) struct Past {
    pub tick: u64,
    pub rules: Rules,
    pub rings: Rings,
    pub state: State,
    /// The widest view among the watchers that read the cells, if there were any.
    pub widest_cell_view: Option<u32>,
    pub sights: Sights,
    pub lingering: Lingering,
    /// With `report_watched`, by slot: how many watchers keep the entity awake.
    pub wakers: Vec<u32>,
    /// Those that the game was last told are watched.
    pub watched: Bits,
    /// The edits that led to this tick, from which `why` learns who had the margins.
    pub edits: Vec<Edits>,
    /// The [flips](Self::flips) of each watcher, once one has been asked for.
    pub(super) flips_by_watcher: OnceLock<Map<Address, Box<[Slot]>>>,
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
            flips_by_watcher: OnceLock::new(),
            ..*self
        }
    }

    /// The address that an entity had, if it was there.
    #[inline]
    pub fn address(&self, slot: Slot) -> Option<Address> {
        Some(self.state.body(slot)).filter(|body| body.is_present()).map(|body| body.address)
    }

    #[inline]
    pub fn sight(&self, watcher: Slot) -> &Sight {
        self.sights.at(self.address(watcher))
    }

    #[inline]
    pub fn attention(&self, watcher: Slot) -> Attention {
        self.sights.attention(self.address(watcher))
    }

    /// The targets that a sight stores.
    pub fn stored(&self, sight: &Sight) -> impl Iterator<Item = Slot> {
        sight.stored.iter().flat_map(|&patch| self.state.members(patch))
    }

    pub fn flips_of(&self, watcher: Slot) -> &[Slot] {
        let all = self
            .flips_by_watcher
            .get_or_init(|| self.flips().map(|(at, targets)| (at, targets.into())).collect());
        self.address(watcher).and_then(|address| all.get(&address)).map_or(&[], |targets| targets)
    }

    /// Each watcher that has a margin, with the targets that came into its sight or went out of it.
    pub fn flips(&self) -> impl Iterator<Item = (Address, &[Slot])> {
        let all = self.edits.iter().flat_map(|edits| {
            edits.sights.iter().map(|edit| (edit.watcher, edit.flipped.of(&edits.flipped)))
        });
        all.filter(|(_, targets)| !targets.is_empty())
    }
}
