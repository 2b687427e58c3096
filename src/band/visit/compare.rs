//! Compares the new sight with the old, and writes the edits to what the watcher stores.
//!
//! Most events need no more thought, and stay as lanes until they are written. The targets that a rule or
//! a budget may concern are listed for the steps that follow.

use super::{
    Visit, Workspace,
    looks::Look,
    marks::{Single, TileMarks, all_if, lanes_that},
};
use crate::{
    band::output::Output,
    collections::buffers::push_if,
    index::TileIndex,
    model::events::Span,
    world::{Address, Flags, Lanes, Patch, PatchEdit, SightEdit, Slot, TileId},
};

/// A target in sight that needs a closer look.
#[derive(Clone, Copy)]
pub(super) struct Eventful {
    pub target: Address,
    pub slot: Slot,
    /// It has any of `DUE` only if its move is due for this watcher.
    pub flags: Flags,
    pub saw: bool,
}

impl Visit<'_> {
    #[inline(always)]
    pub(super) fn compare(&mut self, out: &mut Output) {
        let (patches, flipped) = (out.edits.patches.len() as u32, out.edits.flipped.len() as u32);
        if !self.is_steady || self.has_shares {
            self.doubt_measures();
        }
        self.measure_singles();
        for place in 0..self.work.marks.len() {
            let marks = &self.work.marks[place];
            let TileMarks { recalled, saw, seen, shared, eventful, .. } = *marks;
            let strays =
                if self.has_strays { self.world.tiles.reassigned.of(marks.tile) } else { 0 };
            let moved = seen & saw & !eventful & marks.due & all_if(marks.is_measured);
            self.work.plain.moved.push(marks.patch(moved));
            if (recalled ^ seen) | (saw ^ seen) | seen & (eventful | shared | strays) != 0 {
                self.note_differences(place, out);
            }
        }
        if self.hears && self.near.has_jumps_or_touches {
            self.list_jumps_and_touches();
        }
        let patches = Span { start: patches, end: out.edits.patches.len() as u32 };
        let flipped = Span { start: flipped, end: out.edits.flipped.len() as u32 };
        if patches.len() + flipped.len() > 0 && self.is_present() {
            out.edits.sights.push(SightEdit { watcher: self.address, patches, flipped });
        }
    }

    /// Takes back what the vector code has found, as far as it doesn't hold for this watcher.
    #[inline(never)]
    fn doubt_measures(&mut self) {
        let Workspace { marks, singles, .. } = self.work;
        if !self.is_steady {
            marks.iter_mut().for_each(|marks| marks.eventful = Lanes::MAX);
        }
        // A scout may be nearer to a target than the watcher is.
        if self.shares.has_loans() && self.world.past.rings.thin_out() {
            for (marked, marks) in
                (0..).zip(marks.iter_mut()).filter(|(_, marks)| marks.is_measured)
            {
                (marks.is_measured, marks.due) = (false, 0);
                let dirty = marks.patch(marks.seen & self.world.tiles.dirty.of(marks.tile));
                singles
                    .extend(self.world.now.members(dirty).map(|target| Single { target, marked }));
            }
        }
    }

    /// Of the targets that stay in sight and need no closer look.
    #[inline(never)]
    fn list_jumps_and_touches(&mut self) {
        let may_wait = !self.tells_at_once || self.has_budget || self.world.past.rings.thin_out();
        let Workspace { marks, draft, touched, .. } = self.work;
        for marks in marks.iter().filter(|marks| marks.is_measured) {
            let (index, stayers) =
                (self.indexes.get(marks.tile), marks.seen & marks.saw & !marks.eventful);
            draft.jumped.extend(marks.patch(stayers & index.events.jumped).addresses());
            let patch = marks.patch(stayers & index.events.touched);
            if may_wait {
                push_if(touched, patch.lanes != 0, patch);
            } else {
                draft.touched.extend(patch.addresses());
                draft.fields.extend(patch.addresses().map(|target| index.fields(target.lane())));
            }
        }
    }

    /// Does what the vector code would have for the targets in the tiles that it hasn't measured, and drafts
    /// their plain moves.
    #[inline(always)]
    fn measure_singles(&mut self) {
        let (now, rings) = (&self.world.now, &self.world.past.rings);
        let Workspace { marks, singles, draft, .. } = self.work;
        let (due, mut notable) =
            if self.hears { (Flags::DUE, Flags::NEWS - Flags::DUE) } else { Default::default() };
        notable.set(Flags::CHANGED, self.has_budget);
        for &Single { target, marked } in &*singles {
            let (body, marks) = (now.body(target), &mut marks[marked as usize]);
            let mut distance =
                self.watcher.point.distance_squared(body.point, self.watcher.measure());
            if self.has_shares {
                distance = now.nearest_eye(&self.shares.sources, target, distance);
            }
            let bit = body.address.bit() & marks.seen & !marks.due & all_if(!marks.is_measured);
            let due = bit & all_if((body.flags & due).bits() >> rings.ring_at(distance) & 1 != 0);
            marks.due |= due;
            marks.eventful |= bit & all_if(body.has(notable));
            push_if(&mut draft.moved, due & marks.saw & !marks.eventful != 0, body.address);
        }
    }

    #[inline(always)]
    fn note_differences(&mut self, place: usize, out: &mut Output) {
        let marks = &self.work.marks[place];
        let TileMarks { tile, is_measured, recalled, saw, seen, shared, eventful, .. } = *marks;
        let (stored, patch) = (seen & !shared, |lanes| Patch { tile, lanes });
        let unmoved = recalled & !self.world.tiles.reassigned.of(tile);
        let (dropped, added) = (recalled & !(unmoved & stored), stored & !unmoved);
        if dropped | added != 0 {
            out.edits.patches.push(PatchEdit { tile, dropped, added });
            self.growth += i64::from(added.count_ones()) - i64::from(dropped.count_ones());
        }
        let [mut gained, mut lost, mut listed] = [seen & !saw, saw & !seen, seen & eventful];
        if self.has_shares {
            let were_shared;
            [were_shared, lost] = self.allow_for_shares(place, stored & !saw, lost);
            (gained, listed) = (gained & !were_shared, listed | were_shared);
        }
        self.gained += gained.count_ones() as usize;
        self.note_flips(tile, [gained, lost, seen & !gained], out);
        if self.tells_at_once && is_measured {
            let TileIndex { kinds, events, .. } = self.indexes.get(tile);
            let entered = gained & !(eventful | kinds.children | all_if(self.has_budget));
            let left = lost & !(events.changed | kinds.children | kinds.parents | kinds.lingering);
            self.work.plain.entered.push(patch(entered));
            self.work.plain.left.push(patch(left));
            (gained, lost) = (gained ^ entered, lost ^ left);
        }
        if listed | gained | lost != 0 {
            self.list(place, listed | gained, lost);
        }
    }

    /// Gives those of some `strangers` that were shared, and those of the `missing` that aren't now.
    #[inline(never)]
    fn allow_for_shares(&mut self, place: usize, strangers: Lanes, missing: Lanes) -> [Lanes; 2] {
        let marks = &mut self.work.marks[place];
        let occupants = &self.world.now.occupants[marks.tile as usize];
        let were_shared = lanes_that(strangers, |lane| self.old_shares.holds(occupants[lane]));
        marks.saw |= were_shared;
        marks.eventful |= were_shared;
        [were_shared, lanes_that(missing, |lane| !self.shares.holds(occupants[lane]))]
    }

    /// Notes the targets that have come and gone for `why`, and for those that they keep awake.
    #[inline(always)]
    fn note_flips(&self, tile: TileId, [gained, lost, kept]: [Lanes; 3], out: &mut Output) {
        let (rules, members) =
            (self.watcher.rules, |lanes| self.world.now.members(Patch { tile, lanes }));
        if self.watcher.margin > 0.0 || rules.view.height_margin > 0.0 {
            out.edits.flipped.extend(members(gained | lost));
        }
        let (woke, wakes) = (i32::from(self.was.wakes), i32::from(self.watcher.properties.wakes));
        if rules.view.report_watched && woke + wakes > 0 {
            out.count_wakers(members(lost), -woke);
            out.count_wakers(members(gained), wakes);
            if woke != wakes {
                out.count_wakers(members(kept), wakes - woke);
            }
        }
    }

    #[inline(never)]
    fn list(&mut self, place: usize, eventful: Lanes, lost: Lanes) {
        let (looks, marks) = (self.looks(), &self.work.marks[place]);
        self.work.lost.extend(marks.patch(lost).addresses());
        for target in marks.patch(eventful).addresses() {
            let Look { slot, mut flags, .. } = looks.at(target);
            flags.set(Flags::DUE, marks.due & target.bit() != 0);
            self.eventful_flags |= flags;
            self.work.eventful.push(Eventful {
                target,
                slot,
                flags,
                saw: marks.saw & target.bit() != 0,
            });
        }
    }
}
