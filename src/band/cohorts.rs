//! The watchers that read the cells and need no visit. Those that stay in one cell and are alike form
//! a *cohort*, for which one change is worked out and written.

use super::{offer::Offer, output::Output, rosters::Rosters, round::Round};
use crate::{
    collections::{Bits, ones},
    geometry::Cell,
    index::{
        CellChanges, CellMap, Crossing, Filing, Members, Passers, STRIP_WIDTH, Stayers, Strip,
        StripKey,
    },
    model::{
        EntityId,
        events::{Entry, Span},
    },
    sight::{CellView, Source},
    world::{Flags, Slot, State, World},
};
use std::mem;

/// If more beacons than this change at once, each watcher gets a visit.
const FEW_BEACONS: usize = 64;

/// What the balancer is told that a cohort costs, besides its watchers and events.
const WORK_OF_A_COHORT: usize = 32;

#[derive(Default)]
pub(super) struct Workspace {
    passers: Passers,
    changes: CellChanges,
    /// Whether any watcher has had a visit, or can't share a change.
    has_exceptions: bool,
    /// Those of a cohort that do share its change, and the same with those that have moved first.
    unsorted: Members,
    sharers: Members,
    /// The others, which need a visit.
    exceptions: Vec<Slot>,
    /// The places among the orders of the signals at its targets.
    signals: Vec<u32>,
    moved_slots: Vec<Slot>,
    moved: Bits,
}

/// Watchers that were all filed as `before`, and are now filed as `after`.
#[derive(Clone, Copy)]
struct Cohort<'a> {
    ids: &'a [EntityId],
    slots: &'a [Slot],
    before: &'a Filing,
    after: &'a Filing,
}

impl Round<'_> {
    pub fn tell_cohorts(&mut self, out: &mut Output) {
        let Some(own) = self.scene.cells.parts.get(self.scene.band) else { return };
        let (world, map) = (self.world, self.scene.cells);
        let mut spaces =
            [&world.now, world.last()].into_iter().flat_map(|it| it.links.world_beacons.keys());
        let is_quiet = !world.agenda.has_news && world.news.changed.is_empty();
        let stirred = match !is_quiet && spaces.any(|space| self.has_beacon_news(space)) {
            true => None,
            false => map.stirred_strips(world, self.scene.band),
        };
        self.work.cohort.has_exceptions =
            !(self.work.visited.is_empty() && self.world.personal.is_empty());
        let mut strips = stirred.unwrap_or_else(|| own.strips().collect());
        // Neighbouring strips read the same cells, which are then still in the caches.
        strips.sort_unstable_by_key(|&(key, _)| {
            (u64::from(key.space) << 32 | u64::from(key.row), key.first_column)
        });
        strips.dedup_by_key(|&mut (key, _)| key);
        for (&key, strip) in strips {
            ones(strip.views).for_each(|cells| self.tell_stayers(key, strip, cells as u8, out));
            self.tell_crossers(strip, out);
        }
    }

    /// Tells the stayers of a strip whose views reach so many cells.
    fn tell_stayers(&mut self, key: StripKey, strip: &Strip, cells: u8, out: &mut Output) {
        self.work.cohort.passers.find(self.scene.cells, key, cells.into());
        let has_news = self.world.agenda.has_news || self.has_beacon_news(key.space);
        let columns =
            if has_news { (1 << STRIP_WIDTH) - 1 } else { self.work.cohort.passers.columns };
        for column in ones(columns.into()).map(|column| column as u32) {
            for &Stayers { kind, ref members, .. } in strip.stayers_within(&(column..column + 1)) {
                let Some(reader) = kind.reader.filter(|reader| reader.cells == cells) else {
                    continue;
                };
                let Workspace { passers, changes, .. } = &mut self.work.cohort;
                passers.pick(column, reader.sees, changes);
                let cell = Cell { row: key.row, column: key.first_column + column };
                let filed = &Filing { space: key.space, cell, kind };
                self.tell(
                    Cohort {
                        ids: &members.ids,
                        slots: &members.slots,
                        before: filed,
                        after: filed,
                    },
                    out,
                );
            }
        }
    }

    /// Tells each watcher that has come to a strip, or has gone from it and from the world.
    fn tell_crossers(&mut self, strip: &Strip, out: &mut Output) {
        let (world, map) = (self.world, self.scene.cells);
        let arrivals =
            strip.arrivals().iter().filter(|crossing| crossing.after.kind.reader.is_some());
        let is_gone = |crossing: &&Crossing| {
            crossing.before.kind.reader.is_some()
                && crossing.after.kind.reader.is_none()
                && !world.now.body(crossing.slot).is_present()
                && !world.has_successor(crossing.slot)
        };
        for Crossing { id, slot, before, after, .. } in
            arrivals.chain(strip.departures().iter().filter(is_gone))
        {
            if !(self.work.visited.contains(*slot) || out.is_hopeless()) {
                let (old, new) = (before.view(map.grid), after.view(map.grid));
                map.compare(old.as_ref(), new.as_ref(), *slot, &mut self.work.cohort.changes);
                self.tell(Cohort { ids: &[*id], slots: &[*slot], before, after }, out);
            }
        }
    }

    /// The workspace's changes have what the cohort has lost and gained.
    #[inline(always)]
    fn tell(&mut self, cohort: Cohort, out: &mut Output) {
        if out.is_hopeless() {
            return;
        }
        let can_share = self.add_news(cohort);
        let Workspace {
            changes: CellChanges { left, entered, news, .. },
            has_exceptions,
            signals,
            ..
        } = &self.work.cohort;
        if can_share && left.len() + entered.len() + news.len() + signals.len() == 0 {
            return;
        }
        let (visited, personal) = (&self.work.visited, &self.world.personal);
        let is_exception = |&slot: &Slot| visited.contains(slot) | personal.contains(slot);
        match can_share
            && news.len() + signals.len() == 0
            && !(*has_exceptions && cohort.slots.iter().any(is_exception))
        {
            true => self.write(cohort, Span::default(), 0, out),
            false => self.sort_out(cohort, can_share, out),
        }
    }

    /// Lists the targets with news, and gives whether the changes are then all that the cohort has to be told.
    #[inline(always)]
    fn add_news(&mut self, cohort: Cohort) -> bool {
        let Cohort { slots, before, after, .. } = cohort;
        let (world, map, Workspace { changes, signals, .. }) =
            (self.world, self.scene.cells, &mut self.work.cohort);
        signals.clear();
        let (was, is) = (before.kind.reader, after.kind.reader);
        // A target that has become special as it left may linger.
        if changes.has_lost_specials
            || was
                .zip(is)
                .is_some_and(|(was, is)| world.rules().heeds_change_of_wakes(was.wakes, is.wakes))
        {
            return false;
        }
        let hears = world.agenda.has_news && is.is_some_and(|reader| reader.moves);
        if world.has_world_beacons()
            && !add_beacons(map, world, &mut self.work.visit.rosters, cohort, changes)
        {
            return false;
        }
        if !hears {
            return true;
        }
        if let (Some(old), Some(new)) = (before.view(map.grid), after.view(map.grid)) {
            map.find_news(world, &old, &new, &mut changes.news);
        }
        if let [alone] = slots {
            changes.news.retain(|slot| slot != alone);
        }
        let has_any = |&slot: &Slot, flags| world.now.body(slot).has(flags);
        if !world.news.signals_of.is_empty() {
            let targets =
                changes.news.iter().chain(&changes.left.slots).chain(&changes.entered.slots);
            let sources = targets.filter(|slot| has_any(slot, Flags::SIGNALLED));
            signals.extend(sources.filter_map(|slot| world.news.signals_of.get(slot)).flatten());
            changes.news.retain(|slot| has_any(slot, Flags::NEWS - Flags::SIGNALLED));
        }
        // A tier goes by each watcher's own distance, and only moves have a list that can be shared.
        let own_news = Flags::JUMPED
            | Flags::TOUCHED
            | if world.past.rings.thin_out() { Flags::DUE } else { Flags::empty() };
        !changes.news.iter().any(|slot| has_any(slot, own_news))
    }

    /// Writes a change with any moves for those of a cohort that can share it, and visits the others.
    #[inline(never)]
    fn sort_out(&mut self, cohort: Cohort, can_share: bool, out: &mut Output) {
        let (world, Workspace { changes, signals, unsorted, exceptions, .. }) =
            (self.world, &mut self.work.cohort);
        let offer = can_share.then(|| Offer::new(world, changes, signals));
        unsorted.clear();
        for (&id, &slot) in
            cohort.ids.iter().zip(cohort.slots).filter(|it| !self.work.visited.contains(*it.1))
        {
            match offer.as_ref().is_some_and(|offer| offer.suits(slot)) {
                true => unsorted.push(id, slot),
                false => exceptions.push(slot),
            }
        }
        if unsorted.len() > 0 && changes.left.len() + changes.entered.len() + changes.news.len() > 0
        {
            self.write_with_moves(cohort, out);
        }
        let mut exceptions = mem::take(&mut self.work.cohort.exceptions);
        self.visit_alone(&exceptions, out);
        exceptions.clear();
        self.work.cohort.exceptions = exceptions;
    }

    /// The sharers that have moved come first among the watchers, and among the moves too.
    fn write_with_moves(&mut self, cohort: Cohort, out: &mut Output) {
        let (now, mut sharers) = (&self.world.now, mem::take(&mut self.work.cohort.sharers));
        let Workspace { changes, unsorted, moved_slots, moved, .. } = &mut self.work.cohort;
        changes.news.iter().for_each(|&slot| moved.insert(slot));
        sharers.clear();
        let mut add = |have_moved: bool| {
            for (&id, &slot) in unsorted.ids.iter().zip(&unsorted.slots) {
                sharers.push_if(moved.contains(slot) == have_moved, id, slot);
            }
            sharers.len()
        };
        let movers = add(true);
        add(false);
        moved_slots.clear();
        moved_slots.extend(&sharers.slots[..movers]);
        moved_slots.iter().for_each(|&slot| moved.set(slot, false));
        moved_slots.extend(changes.news.iter().filter(|&&slot| moved.contains(slot)));
        moved_slots.iter().for_each(|&slot| moved.set(slot, false));

        // A watcher whose own move is all that there is to tell has no change.
        let is_alone =
            movers == 1 && moved_slots.len() + changes.left.len() + changes.entered.len() == 1;
        let (skipped, movers) = if is_alone { (1, 0) } else { (0, movers) };
        if sharers.len() > skipped {
            let moved = out.page.append(moved_slots, cohort.after.space, now);
            // With the movers repeated after the list, each finds all the others in one run that begins after itself.
            out.page.append(&moved_slots[..movers], cohort.after.space, now);
            let (ids, slots) = (&sharers.ids[skipped..], &sharers.slots[skipped..]);
            self.write(Cohort { ids, slots, ..cohort }, moved, movers as u32, out);
        }
        self.work.cohort.sharers = sharers;
    }

    /// `moved` is in the page already.
    #[inline(always)]
    fn write(&mut self, cohort: Cohort, moved: Span, moving_watchers: u32, out: &mut Output) {
        let (world, Cohort { ids, before, after, .. }) = (self.world, cohort);
        let (page, CellChanges { left, entered, .. }) = (&mut out.page, &self.work.cohort.changes);
        let entry = Entry {
            watchers: Span::copy(&mut page.watchers, ids),
            left: Span::copy(&mut page.left, &left.ids),
            entered: page.append_known(&entered.ids, &entered.slots, &world.now),
            moved,
            moving_watchers,
            extras: 0,
            space: after.space,
            reset: after.kind.reader.is_none(),
        };
        page.close(entry, &mut out.summary.counts);
        let latest = if after.kind.reader.is_some() { after } else { before };
        if world.rules().view.report_watched
            && latest.kind.reader.is_some_and(|reader| reader.wakes)
        {
            out.count_wakers(left.slots.iter().copied(), -(ids.len() as i32));
            out.count_wakers(entered.slots.iter().copied(), ids.len() as i32);
        }
        let (grid, layout) = (self.scene.cells.grid, self.scene.cells.layout);
        let work =
            WORK_OF_A_COHORT + (ids.len() + left.len() + entered.len()) / 2 + moved.len() as usize;
        out.end_change(|| layout.strip_key(latest.space, grid.gid(latest.cell), grid), work);
    }
}

/// Adds what the beacons for the whole world have to say to a cohort's changes, and gives whether it could.
#[inline(never)]
fn add_beacons(
    map: CellMap,
    world: &World,
    rosters: &mut Rosters,
    cohort: Cohort,
    changes: &mut CellChanges,
) -> bool {
    let ends = [(cohort.before, world.last()), (cohort.after, &world.now)];
    // The space and layers of the beacons that it saw, and of those that it sees.
    let [wanted_before, wanted] =
        ends.map(|(end, _)| end.kind.reader.filter(|it| it.beacons).map(|it| (end.space, it.sees)));
    let has_any =
        |(end, state): &(&Filing, &State)| state.links.world_beacons.get(end.space).is_some();
    let Some((space, sees)) =
        wanted.filter(|_| wanted_before == wanted && ends.iter().any(has_any))
    else {
        return wanted_before.or(wanted).is_none() || !ends.iter().any(has_any);
    };
    let (roster, hears) = (
        rosters.get(world, Source::Beacons(space), sees),
        cohort.after.kind.reader.is_some_and(|it| it.moves),
    );
    if roster.has_ruled_changes
        || roster.changed.len() > FEW_BEACONS
        || roster.changed.iter().any(|it| cohort.slots.contains(it))
    {
        return false;
    }
    changes.news.extend(roster.news.iter().filter(|_| hears));
    for &target in &roster.changed {
        let [was_in_sight, is_in_sight] = ends.map(|(end, state)| {
            let body = state.body(target);
            let is_in =
                |view: CellView| view.holds(body.space, map.grid.cell_of(body.gid), body.layers);
            state.links.world_beacons.contains(space, target) && body.layers & sees != 0
                || !body.has(Flags::SPECIAL) && end.view(map.grid).is_some_and(is_in)
        });
        changes.left.set(world.now.id(target), target, was_in_sight && !is_in_sight);
        changes.entered.set(world.now.id(target), target, is_in_sight && !was_in_sight);
        changes.news.extend(
            (was_in_sight && is_in_sight && hears && world.agenda.newsworthy.contains(target))
                .then_some(target),
        );
    }
    true
}
