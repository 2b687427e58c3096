//! The paths for a cell's ghosts and arrivals.

use super::Sweep;
use crate::{
    EntityId, Position,
    band::{
        circle_views::Rover,
        ledger::Ledger,
        passers::Passer,
        profile::{Body, Profile, Shortcut},
        protocol::{Half, Halves, Side, Slot},
        watcher::Watcher,
    },
    model::events::{Draft, Lists},
};

impl<'a> Sweep<'a> {
    #[inline(never)]
    pub(super) fn visit_passer(&mut self, place: usize) {
        let (index, passer) = (self.index, &self.passers.all()[place]);
        let plain = passer.plain.map(|profile| &index.profiles[profile as usize]);
        let plain =
            plain.filter(|_| !self.follows(passer.slot) && !self.beacons.concern(passer.spot()));
        match plain.map(|profile| (profile, profile.shortcut)) {
            _ if self.recorder.is_full() || self.is_visitor(passer.slot) => {}
            Some((_, Shortcut::Skip)) => {}
            Some((profile, Shortcut::Cells)) => self.write_half(place, passer, profile),
            Some((profile, Shortcut::Circle)) => {
                self.rovers.push(Rover::passer(passer, place, profile))
            }
            _ => self.visit_odd_passer(place, passer),
        }
    }

    #[inline(always)]
    fn write_half(&mut self, place: usize, passer: &Passer, profile: &Profile) {
        let there = Body { at: Position::NOWHERE, cell: passer.there.site.cell, profile };
        let events = &mut self.recorder.report.events;
        events.prefetch_room();
        let start = events.ids.len();
        self.cell_views.list_half(
            place,
            profile,
            passer.is_there().then_some(there),
            &mut events.ids,
        );
        let (end, Passer { number, side, .. }) = (events.ids.len(), *passer);
        let lists = Lists::new(start, if side == Side::Old { end } else { start }, end);
        self.recorder.work += 24 + lists.len() as u64 / 4;
        self.note_visited(passer.slot);
        if end > start {
            self.recorder.add_half(Half { number, side, lists }, Halves::Net);
        }
    }

    #[inline(never)]
    fn visit_odd_passer(&mut self, place: usize, passer: &Passer) {
        let index = self.index;
        let Some(watcher) = Watcher::jumper(index, index.jump_at(passer.jump), passer.side) else {
            return;
        };
        if !self.needs_only_cells(&watcher) {
            return self.watchers.push(watcher);
        }
        let books = &mut self.scratch.books;
        books.draft.clear();
        let list = news_on(passer.side, &mut books.draft);
        self.cell_views.list_half(place, watcher.here.profile, watcher.there, list);
        if !self.beacons.seen.is_empty() {
            let mut ledger = Ledger::open(index, self.order, &watcher, books);
            self.beacons.seen.iter().for_each(|beacon| ledger.note_beacon(beacon));
            ledger.close();
        }
        self.recorder.work += 32;
        self.record(&watcher);
    }

    /// Beacons aside.
    pub(super) fn needs_only_cells(&self, jumper: &Watcher) -> bool {
        let sees_cells = |body: Body| body.profile.shortcut == Shortcut::Cells;
        sees_cells(jumper.here)
            && jumper.there.is_none_or(sees_cells)
            && jumper.halves == Halves::Net
            && !self.follows(jumper.slot)
    }

    #[inline]
    fn follows(&self, watcher: Slot) -> bool {
        !self.index.followed_by(watcher).is_empty() || self.order.refollows.contains_key(&watcher)
    }
}

/// The leaves, or the enters.
pub(super) fn news_on(side: Side, draft: &mut Draft) -> &mut Vec<EntityId> {
    if side == Side::Old { &mut draft.left } else { &mut draft.entered.ids }
}
