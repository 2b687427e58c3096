//! The watchers that read the cells and need no visit. Those that stay in one cell and are alike form
//! a *cohort*, for which one change is worked out and written.

use super::{output::Output, round::Round};
use crate::{
    geometry::Cell,
    index::{CellChanges, Crossing, Filing, Member, Strip, StripKey},
    model::events::{Entry, Span},
    sight::Source,
    world::{Flags, Slot},
};
use std::mem;

#[derive(Default)]
pub(super) struct Workspace {
    readers: Vec<Member>,
    sharers: Vec<Member>,
    changes: CellChanges,
    keys: Vec<Slot>,
    own_moves: crate::collections::Bits,
}

impl Round<'_> {
    pub fn tell_cohorts(&mut self, out: &mut Output) {
        let Some(own) = self.scene.cells.parts.get(self.scene.band) else { return };
        let has_traffic = self.scene.cells.parts.iter().any(|part| part.has_traffic());
        if !has_traffic && !self.world.agenda.has_news && self.world.news.changed.is_empty() {
            return;
        }
        let mut strips: Vec<_> = own.strips().collect();
        // Neighbouring strips read the same cells, which are then still in the caches.
        strips.sort_unstable_by_key(|&(key, _)| key);
        let mut readers = mem::take(&mut self.work.cohort.readers);
        for (key, strip) in strips {
            if self.may_have_changes(key, strip) {
                for (column, members) in strip.cells() {
                    let cell = Cell { row: key.row, column: key.first_column + column };
                    let filed = |reader| Filing { space: key.space, cell, layers: 0, reader };
                    let (first, visited) = (members[0].reader, &self.work.visited);
                    let is_wanted = |member: &&Member| {
                        member.reader.is_some() && !visited.contains(member.slot)
                    };
                    if members.iter().all(|member| member.reader == first && is_wanted(&member)) {
                        self.tell(members, &filed(first), &filed(first), out);
                        continue;
                    }
                    readers.clear();
                    readers.extend(members.iter().filter(is_wanted));
                    readers.sort_unstable_by_key(|member| member.reader);
                    for cohort in readers.chunk_by(|a, b| a.reader == b.reader) {
                        self.tell(cohort, &filed(cohort[0].reader), &filed(cohort[0].reader), out);
                    }
                }
            }
            self.tell_crossers(strip, out);
        }
        self.work.cohort.readers = readers;
    }

    fn may_have_changes(&mut self, key: &StripKey, strip: &Strip) -> bool {
        let Some(cells) = strip.widest_view.map(u32::from) else { return false };
        let is_busy = !strip.arrivals().is_empty() || self.world.agenda.has_news;
        is_busy
            || self.has_beacon_news(key.space)
            || self
                .scene
                .cells
                .has_traffic(key.space, &key.surroundings(cells, self.scene.cells.grid))
    }

    /// Tells each watcher that has come to a strip, or has gone from it and from the world.
    fn tell_crossers(&mut self, strip: &Strip, out: &mut Output) {
        let world = self.world;
        let arrivals = strip.arrivals().iter().filter(|crossing| crossing.after.reader.is_some());
        let is_gone = |crossing: &&Crossing| {
            crossing.before.reader.is_some()
                && crossing.after.reader.is_none()
                && !world.now.body(crossing.slot).is_present()
                && !world.has_successor(crossing.slot)
        };
        for crossing in arrivals.chain(strip.departures().iter().filter(is_gone)) {
            if !self.work.visited.contains(crossing.slot) {
                self.tell(&[crossing.member()], &crossing.before, &crossing.after, out);
            }
        }
    }

    /// Tells watchers that were all filed as `before`, and are now filed as `after`.
    fn tell(&mut self, cohort: &[Member], before: &Filing, after: &Filing, out: &mut Output) {
        if out.is_hopeless() {
            return;
        }
        let can_share = self.find_changes(cohort, before, after);
        let CellChanges { left, entered, news } = &self.work.cohort.changes;
        if can_share && left.len() + entered.len() + news.len() == 0 {
            return;
        }
        let world = self.world;
        let shares = |member: &&Member| can_share && !world.personal.contains(member.slot);
        if news.is_empty() && cohort.iter().all(|member| shares(&member)) {
            return self.write(cohort, before, after, out);
        }
        let mut sharers = mem::take(&mut self.work.cohort.sharers);
        sharers.clear();
        sharers.extend(cohort.iter().filter(shares));
        // The watchers that are in the list of moves themselves come first.
        sharers.sort_by_key(|member| {
            !world.agenda.newsworthy.contains(member.slot)
                || member.layers & after.reader.map_or(0, |it| it.sees) == 0
        });
        if !sharers.is_empty() {
            self.write(&sharers, before, after, out);
        }
        self.work.cohort.sharers = sharers;
        for member in cohort.iter().filter(|member| !shares(member)) {
            if !out.is_hopeless() {
                self.visit_alone(member.slot, out);
            }
        }
    }

    /// Fills the workspace's changes, and gives whether they are all that the cohort has to be told.
    fn find_changes(&mut self, cohort: &[Member], before: &Filing, after: &Filing) -> bool {
        let (world, cells, changes) = (self.world, self.scene.cells, &mut self.work.cohort.changes);
        let (old, new) = (before.view(cells.grid), after.view(cells.grid));
        cells.compare(old.as_ref(), new.as_ref(), changes);
        let hears = after.reader.is_some_and(|reader| reader.moves) && world.agenda.has_news;
        if let (Some(old), Some(new), true) = (&old, &new, hears) {
            cells.find_news(world, old, new, &mut changes.news);
        }
        if let [alone] = cohort {
            changes.left.retain(|member| member.slot != alone.slot);
            changes.entered.retain(|member| member.slot != alone.slot);
            changes.news.retain(|&slot| slot != alone.slot);
        }

        let beacons = [(before, world.last()), (after, &world.now)].map(|(filing, state)| {
            let reader = filing.reader.filter(|reader| reader.beacons)?;
            state.links.world_beacons.get(filing.space).map(|_| (filing.space, reader.sees))
        });
        if beacons[0] != beacons[1]
            || before.reader.zip(after.reader).is_some_and(|(old, new)| old.wakes != new.wakes)
        {
            return false;
        }
        if let Some((space, sees)) = beacons[1] {
            let roster = self.work.visit.rosters.get(world, Source::Beacons(space), sees);
            if roster.has_changes {
                return false;
            }
            changes.news.extend(roster.news.iter().filter(|_| hears));
        }
        // A target that has become special as it left may linger.
        let is_special =
            |member: &Member| member.layers == 0 && world.now.body(member.slot).has(Flags::SPECIAL);
        if changes.left.iter().any(is_special) {
            return false;
        }
        // A tier goes by each watcher's own distance, and only moves have a list that can be shared.
        let own_news =
            if world.past.rings.thin_out() { Flags::NEWS } else { Flags::NEWS - Flags::DUE };
        let has_any = |slot, flags| world.now.body(slot).has(flags);
        let mut crossers = changes.left.iter().chain(&changes.entered);
        !(changes.news.iter().any(|&slot| has_any(slot, own_news))
            || hears
                && !world.news.signals_of.is_empty()
                && crossers.any(|member| has_any(member.slot, Flags::SIGNALLED)))
    }

    fn write(&mut self, cohort: &[Member], before: &Filing, after: &Filing, out: &mut Output) {
        let (world, Workspace { changes, keys, own_moves, .. }) =
            (self.world, &mut self.work.cohort);
        let (page, space) = (&mut out.page, after.space);
        let mut entry = Entry { space, reset: after.reader.is_none(), ..Entry::default() };
        entry.left = Span::append(&mut page.left, changes.left.iter().map(|member| member.id));
        entry.entered = Span::append(&mut page.ids, changes.entered.iter().map(|member| member.id));
        keys.clear();
        keys.extend(changes.entered.iter().map(|member| member.slot));
        page.describe(keys, space, &world.now);
        if !changes.news.is_empty() {
            // The watchers that are in the list come first in it too.
            changes.news.iter().for_each(|&slot| own_moves.insert(slot));
            keys.clear();
            keys.extend(
                cohort
                    .iter()
                    .map(|member| member.slot)
                    .take_while(|&slot| own_moves.contains(slot)),
            );
            let movers = keys.len();
            keys.iter().for_each(|&slot| own_moves.set(slot, false));
            keys.extend(changes.news.iter().filter(|&&slot| own_moves.contains(slot)));
            keys.iter().for_each(|&slot| own_moves.set(slot, false));
            entry.moved = page.append(keys, space, &world.now);
            entry.moving_watchers = page.append(&keys[..movers], space, &world.now).len();
            // A watcher whose own move is all that there is to tell has no change.
            if movers == 1 && keys.len() + changes.left.len() + changes.entered.len() == 1 {
                entry.moving_watchers = 0;
                return self.close(&cohort[1..], entry, before, after, out);
            }
        }
        self.close(cohort, entry, before, after, out);
    }

    fn close(
        &mut self,
        cohort: &[Member],
        mut entry: Entry,
        before: &Filing,
        after: &Filing,
        out: &mut Output,
    ) {
        let CellChanges { left, entered, news } = &self.work.cohort.changes;
        if cohort.is_empty() {
            return;
        }
        entry.watchers =
            Span::append(&mut out.page.watchers, cohort.iter().map(|member| member.id));
        out.page.close(entry, &mut out.summary.counts);
        let latest = if after.reader.is_some() { after } else { before };
        if self.world.rules().view.report_watched
            && latest.reader.is_some_and(|reader| reader.wakes)
        {
            out.count_wakers(left.iter().map(|member| member.slot), -(cohort.len() as i32));
            out.count_wakers(entered.iter().map(|member| member.slot), cohort.len() as i32);
        }
        let (grid, layout) = (self.scene.cells.grid, self.scene.cells.layout);
        let work = 32 + (cohort.len() + left.len() + entered.len()) / 2 + news.len();
        out.end_change(layout.strip_key(latest.space, grid.gid(latest.cell), grid), work);
    }
}
