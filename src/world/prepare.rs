//! Works out, once for each target, what a tick has to say of it, and which watchers need a look.

use super::{
    World,
    body::{Flags, Slot},
    links::Link,
    news::SignalSource,
    settle::Settling,
    state::ALL_SENT,
    tiles::TileId,
};
use crate::{
    collections::{Bits, Map, Set},
    geometry::padded,
    model::tiers::Period,
};

/// Each tick fills this anew.
#[derive(Clone, Default)]
pub(crate) struct Agenda {
    /// The tiles' clock at the last commit. A tile with a later version has been touched since.
    pub quiet_version: u64,
    /// The entities with any of the flags `NEWS`, and whether there are any.
    pub newsworthy: Bits,
    pub has_news: bool,
    /// The watchers that may be concerned although nothing has happened near them.
    pub to_check: Bits,
    /// The watchers whose hides, or whose groups to see in, have changed.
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

    pub fn prepare(&mut self) {
        self.settle_families();
        self.tiles.narrow_pads(&self.now, &self.past.rules);
        self.tiles.address_the_removed(self.news.removed.values().copied());
        self.file_signals();
        self.find_news();
        self.note_links();
        self.note_lingerers();
        self.choose_watchers_to_check();
    }

    /// The longest period for which this tick is a target's turn.
    #[inline]
    pub fn turn(&self, slot: Slot) -> Period {
        let root = self.now.root(slot);
        if self.now.body(slot).has(Flags::CHANGED) && self.last().root(slot) != root {
            return self.past.rings.longest;
        }
        self.past.rings.turn(self.tick(), self.now.id(root))
    }

    fn file_signals(&mut self) {
        self.agenda.signals.clear();
        for (place, signal) in (0..).zip(&self.news.orders.signals) {
            if signal.source == SignalSource::Place
                && let Some(tile) = self.tiles.leaf_at(signal.space, signal.point, 0)
            {
                self.tiles.widen_for_a_tick(tile, padded(signal.radius.unwrap_or(0.0)));
                self.agenda.signals.entry(tile).or_default().push(place);
            }
        }
    }

    /// Sets the flags for the moves that are due and for jumps.
    fn find_news(&mut self) {
        self.agenda.newsworthy.clear();
        self.agenda.has_news = false;
        if !self.rules().gives_positions() {
            let told = self.news.touched.iter().chain(self.news.signals_of.keys());
            for &slot in told {
                self.agenda.newsworthy.insert(slot);
                self.agenda.has_news = true;
            }
            return;
        }
        self.news.active.insert_all(&self.recent_movers);
        let (reports_moves, reports_jumps) =
            (self.rules().view.report_moves, self.rules().view.reports_jumps());
        let active = std::mem::take(&mut self.news.active);
        for slot in active.iter() {
            let (body, last) = (self.now.body(slot), self.last().body(slot));
            let mut flags = body.flags - (Flags::DUE | Flags::JUMPED);
            if body.is_present() && last.is_present() {
                let jumps = body.space != last.space || self.news.orders.jumped.contains(&slot);
                flags.set(Flags::JUMPED, jumps && reports_jumps);
                self.tiles.touch(body.tile);
                if reports_moves {
                    flags |= self.schedule_move(slot);
                }
            }
            self.now.body_mut(slot).flags = flags;
            let has_news = flags.intersects(Flags::NEWS);
            self.agenda.newsworthy.set(slot, has_news);
            self.agenda.has_news |= has_news;
        }
        self.news.active = active;
    }

    /// Gives the rings in which an entity's move is due, and notes which periods have yet to tell it.
    #[inline]
    fn schedule_move(&mut self, slot: Slot) -> Flags {
        let unsent = if self.has_moved(slot) { 0 } else { self.last().unsent[slot as usize] };
        let (turn, rings) = (self.turn(slot), &self.past.rings);
        let still_unsent = unsent.max(turn + 1);
        self.now.unsent[slot as usize] =
            if still_unsent > rings.longest { ALL_SENT } else { still_unsent };
        Flags::from_bits_retain(rings.due(unsent, turn))
    }

    /// Whether an entity counts as moved since the last tick. Being carried is no move.
    #[inline]
    fn has_moved(&self, slot: Slot) -> bool {
        let (body, last) = (self.now.body(slot), self.last().body(slot));
        if !body.has(Flags::CARRIED) {
            return body.point != last.point || last.has(Flags::CARRIED);
        }
        let carry = self.news.orders.carries.get(&slot);
        carry.is_some_and(|carry| carry.has_place || carry.has_z || carry.had_moved)
            || self.agenda.settling.clamped.contains(slot)
    }

    fn note_links(&mut self) {
        let Agenda { relinked, relinked_rooms, .. } = &mut self.agenda;
        (*relinked, *relinked_rooms) = Default::default();
        for link in &self.news.toggled {
            match *link {
                Link::Hide { watcher, .. } => _ = relinked.insert(watcher),
                Link::Member { member, role: super::Role::Sees, .. } => _ = relinked.insert(member),
                Link::Rooms(link) => {
                    relinked_rooms.extend(link.rooms.map(|room| [link.space, room]))
                }
                Link::Follow { .. } | Link::Member { .. } => {}
            }
        }
    }

    fn note_lingerers(&mut self) {
        let (lingering, lingerers) = (&self.past.lingering, &mut self.agenda.lingerers);
        *lingerers = Map::default();
        if lingering.keepers.is_empty() {
            return;
        }
        for &target in self.news.changed.iter().chain(self.news.touched.iter()) {
            for watcher in lingering.keepers.of(target) {
                lingerers.entry(watcher).or_default().push(target);
            }
        }
        for (watcher, root) in lingering.due(self.past.tick + 1) {
            lingerers.entry(watcher).or_default().extend(self.now.subtree(root));
        }
    }

    fn choose_watchers_to_check(&mut self) {
        let Agenda { to_check, lingerers, .. } = &mut self.agenda;
        to_check.clone_from(&self.related);
        to_check.insert_all(&self.far);
        let named =
            self.news.changed.iter().chain(lingerers.keys()).chain(self.news.orders.resends.keys());
        named.for_each(|&slot| to_check.insert(slot));
    }

    /// Whether a watcher has a resend, or a lingering target that needs another look.
    #[inline]
    pub fn is_named(&self, slot: Slot) -> bool {
        self.news.orders.resends.contains_key(&slot) || self.agenda.lingerers.contains_key(&slot)
    }

    /// Whether a watcher has follows, groups or terrain.
    #[inline]
    pub fn is_related(&self, slot: Slot) -> bool {
        self.related.contains(slot)
    }
}
