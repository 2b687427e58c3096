//! Prepares a tick: draws up its agenda, which says what has news and which watchers need a look.

use super::{
    World,
    address::{Addresses, TileId},
    body::Slot,
    crew::Crew,
    news::SignalSource,
    settle::Settling,
};
use crate::{
    collections::{Bits, Map, Set},
    geometry::padded,
};

/// Each tick fills this anew.
#[derive(Clone, Default)]
pub(crate) struct Agenda {
    /// The entities with any of the flags `NEWS`, and whether there are any.
    pub newsworthy: Bits,
    pub has_news: bool,
    /// Those that are [refiled](World::refiled), and those that have come to a lane or gone from it.
    pub refiled: Addresses,
    /// The watchers that need a visit for a resend, a link or a lingering target.
    pub called: Addresses,
    /// The entities that may be concerned although nothing has happened near them: the changed, the called,
    /// and the watchers that need attention.
    pub to_check: Addresses,
    /// The watchers whose hides, or whose groups to see in, have changed, or what is attached to one that they hide.
    pub relinked: Set<Slot>,
    /// Each space and room that has gained or lost a link.
    pub relinked_rooms: Set<[u32; 2]>,
    /// For each watcher, the lingering targets that need another look.
    pub lingerers: Map<Slot, Vec<Slot>>,
    /// The signals at places, by the tile that they are in.
    pub signals: Map<TileId, Vec<u32>>,
    pub(super) settling: Settling,
}

impl World {
    /// The number of the tick in hand, or of the next.
    #[inline]
    pub fn tick(&self) -> u64 {
        self.past.tick + 1
    }

    pub fn prepare(&mut self, crew: &mut Crew) {
        self.settle_families();
        self.draw_up_agenda(crew);
    }

    pub(super) fn draw_up_agenda(&mut self, crew: &mut Crew) {
        self.tiles.clock += 1;
        self.tiles.narrow_pads(&self.now, &self.past.rules);
        self.file_signals();
        self.find_news(crew);
        self.choose_watchers();
    }

    fn file_signals(&mut self) {
        self.agenda.signals.clear();
        for (place, signal) in (0..).zip(&self.news.orders.signals) {
            if signal.source == SignalSource::Place
                && let pad = padded(signal.radius.unwrap_or(0.0))
                && let Some(tile) = self.tiles.widen_at(signal.space, signal.point, pad)
            {
                self.agenda.signals.entry(tile).or_default().push(place);
            }
        }
    }

    /// Whether a watcher follows a target, sees in a group or has terrain.
    #[inline]
    pub fn is_related(&self, slot: Slot) -> bool {
        self.related.contains(slot)
    }
}
