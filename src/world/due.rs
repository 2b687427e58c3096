//! Works out, once for each target, whether its move is due at each distance and whether it has jumped.

use super::{
    World,
    body::{Body, Flags, Slot},
    crew::Crew,
    kin::Kin,
    news::Orders,
    past::Past,
    state::ALL_SENT,
};
use crate::{
    collections::{Bits, BitsPart, prefetch},
    model::{EntityId, tiers::Period},
};
use std::iter::successors;

/// What says whose turn it is.
#[derive(Clone, Copy)]
struct Turns<'a> {
    past: &'a Past,
    ids: &'a [EntityId],
    kin: &'a [Kin],
}

impl Turns<'_> {
    #[inline(always)]
    fn of(&self, slot: Slot, flags: Flags) -> Period {
        let mut root = slot;
        if flags.intersects(Flags::CHILD) {
            root =
                successors(Some(slot), |&it| self.kin[it as usize].parent()).last().unwrap_or(slot);
        }
        if flags.intersects(Flags::CHANGED) && self.past.state.root(slot) != root {
            return self.past.rings.longest;
        }
        self.past.rings.turn(self.past.tick + 1, self.ids[root as usize])
    }
}

/// A run of slots, and what it reads.
struct Part<'a> {
    first: Slot,
    bodies: &'a mut [Body],
    unsent: &'a mut [Period],
    newsworthy: BitsPart<'a>,
    turns: Turns<'a>,
    orders: &'a Orders,
    /// The carried children that were stopped at the world's edge.
    clamped: &'a Bits,
}

impl World {
    /// The longest period for which this tick is a target's turn.
    #[inline]
    pub fn turn(&self, slot: Slot) -> Period {
        Turns { past: &self.past, ids: &self.now.ids, kin: &self.now.kin }
            .of(slot, self.now.body(slot).flags)
    }

    /// Sets the flags for the moves that are due and for jumps, and lists the entities with news.
    pub(super) fn find_news(&mut self, crew: &mut Crew) {
        self.agenda.newsworthy.clear();
        if self.rules().gives_positions() {
            self.dirty_recent_movers();
            self.flag_the_active(crew);
        } else {
            let told = self.news.touched.iter().chain(self.news.signals_of.keys());
            told.for_each(|&slot| self.agenda.newsworthy.insert(slot));
        }
        self.agenda.has_news = !self.agenda.newsworthy.is_empty();
    }

    /// Some tier has yet to tell their moves, so something happens to them even if they stand still.
    fn dirty_recent_movers(&mut self) {
        for body in self.recent_movers.without(&self.news.active).map(|slot| self.now.body(slot)) {
            self.tiles.dirty.insert(body.address);
        }
        self.news.active.insert_all(&self.recent_movers);
    }

    fn flag_the_active(&mut self, crew: &mut Crew) {
        let (now, count) = (&mut self.now, crew.parts(self.news.active.len()));
        let (all, len) = (now.bodies.len(), Bits::part_len(now.bodies.len(), count));
        let turns = Turns { past: &self.past, ids: &now.ids, kin: &now.kin };
        let (orders, clamped) = (&self.news.orders, &self.agenda.settling.clamped);
        let columns = now.bodies.chunks_mut(len).zip(now.unsent.chunks_mut(len));
        let parts = (0..).step_by(len).zip(columns).zip(self.agenda.newsworthy.parts(all, len));
        let parts = parts.map(|((first, (bodies, unsent)), newsworthy)| Part {
            first,
            bodies,
            unsent,
            newsworthy,
            turns,
            orders,
            clamped,
        });
        crew.share(count, parts.zip(self.news.active.parts(all, len)), |(mut part, active)| {
            active.for_each(&mut part, Part::prefetch, Part::flag);
        });
    }
}

impl Part<'_> {
    #[inline(always)]
    fn prefetch(&self, slot: Slot) {
        prefetch(&self.bodies[(slot - self.first) as usize]);
        prefetch(self.turns.past.state.body(slot));
    }

    #[inline(always)]
    fn flag(&mut self, slot: Slot) {
        let (past, place) = (self.turns.past, (slot - self.first) as usize);
        let (body, last, view) = (&self.bodies[place], past.state.body(slot), &past.rules.view);
        let mut flags = body.flags - (Flags::DUE | Flags::JUMPED);
        if body.is_present() && last.is_present() {
            let jumps = body.space != last.space || body.has(Flags::TOLD_TO_JUMP);
            flags.set(Flags::JUMPED, jumps && view.reports_jumps());
            if view.report_moves {
                let (has_moved, turn) =
                    (self.has_moved(slot, body, last), self.turns.of(slot, flags));
                let unsent = if has_moved { 0 } else { past.state.unsent[slot as usize] };
                let still_unsent = unsent.max(turn + 1);
                let is_all_sent = still_unsent > past.rings.longest;
                self.unsent[place] =
                    std::hint::select_unpredictable(is_all_sent, ALL_SENT, still_unsent);
                flags |= Flags::from_bits_retain(past.rings.due(unsent, turn));
            }
        }
        self.bodies[place].flags = flags;
        self.newsworthy.insert_if(slot, flags.intersects(Flags::NEWS));
    }

    /// Whether an entity counts as moved since the last tick. Being carried is no move.
    #[inline(always)]
    fn has_moved(&self, slot: Slot, body: &Body, last: &Body) -> bool {
        if !body.has(Flags::CARRIED) {
            return body.point != last.point || last.has(Flags::CARRIED);
        }
        let carry = self.orders.carries.get(&slot);
        carry.is_some_and(|carry| carry.has_place || carry.has_z || carry.had_moved)
            || self.clamped.contains(slot)
    }
}
