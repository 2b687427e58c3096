//! Makes the tick in hand the last tick.

use super::{
    World,
    address::Patch,
    body::{Body, Flags, Slot},
    crew::Crew,
    edits::{Edits, PatchEdit},
    state::ALL_SENT,
};
use crate::{
    collections::{Bits, Multimap, buffers::lengthen, prefetch},
    model::{properties::Beacon, tick::TickData},
};
use std::{cmp::Reverse, mem, sync::Arc};

impl World {
    /// Adds up the changes in who keeps whom awake, and lists those that fall asleep or wake.
    pub fn count_wakers(&mut self, changes: &[(Slot, i32)], tick: &mut TickData) {
        let past = &mut self.past;
        lengthen(&mut past.wakers, self.now.bodies.len(), || 0);
        for (place, &(slot, change)) in changes.iter().enumerate() {
            if let Some(&(later, _)) = changes.get(place + 16) {
                prefetch(&past.wakers[later as usize]);
            }
            past.wakers[slot as usize] = past.wakers[slot as usize].wrapping_add_signed(change);
        }
        for &slot in self.news.changed.iter().filter(|&&slot| !self.now.body(slot).is_present()) {
            past.wakers[slot as usize] = 0;
        }
        for slot in changes.iter().map(|&(slot, _)| slot).chain(self.news.changed.iter().copied()) {
            let is_watched = past.wakers[slot as usize] > 0;
            if is_watched != past.watched.contains(slot) {
                past.watched.set(slot, is_watched);
                if is_watched { &mut tick.watched } else { &mut tick.unwatched }
                    .push(self.now.id(slot));
            }
        }
    }

    /// Gives the edits of the tick before, for their memory.
    pub fn commit(&mut self, mut edits: Vec<Edits>, crew: &mut Crew) -> Vec<Edits> {
        self.past.tick += 1;
        self.past.flips_by_watcher.take();
        self.readdress_sights();
        self.past.sights.edit(&edits, crew);
        for edits in &mut edits {
            self.pairs = self.pairs.saturating_add_signed(edits.growth);
            edits.lingering.drain(..).for_each(|edit| self.past.lingering.edit(edit));
            self.edit_storers(edits);
        }
        self.copy_to_past(crew);
        mem::replace(&mut self.past.edits, edits)
    }

    /// Takes each sight to its watcher's new address, or drops it if the watcher is gone.
    fn readdress_sights(&mut self) {
        let (past, mut moving) = (&mut self.past, Vec::new());
        past.sights.lengthen(self.tiles.bound());
        for Patch { tile, lanes } in self.tiles.reassigned.patches() {
            for address in (Patch { tile, lanes: lanes & past.sights.lanes(tile) }).addresses() {
                moving.push((past.state.member(address), past.sights.take(address)));
            }
        }
        for (watcher, (sight, attention)) in moving {
            let body = self.now.body(watcher);
            if body.is_present() {
                past.sights.change(body.address, |empty| *empty = sight);
                past.sights.attend(body.address, attention);
            } else if let Some(storers) = &mut self.storers {
                past.stored(&sight).for_each(|target| _ = storers.set(target, watcher, false));
            }
        }
    }

    fn edit_storers(&mut self, edits: &Edits) {
        let Some(storers) = &mut self.storers else { return };
        for edit in &edits.sights {
            let watcher = self.now.member(edit.watcher);
            for (state, is_stored) in [(&self.past.state, false), (&self.now, true)] {
                let patch = |&PatchEdit { tile, dropped, added }| Patch {
                    tile,
                    lanes: if is_stored { added } else { dropped },
                };
                for address in
                    edit.patches.of(&edits.patches).iter().map(patch).flat_map(Patch::addresses)
                {
                    storers.set(state.member(address), watcher, is_stored);
                }
            }
        }
    }

    fn copy_the_active(&mut self, crew: &mut Crew) {
        let (now, last) = (&mut self.now, &mut self.past.state);
        let (all, count) = (now.bodies.len(), crew.parts(self.news.active.len()));
        let (len, has_tiers) = (Bits::part_len(all, count), self.past.rings.thin_out());
        self.recent_movers.clear();
        let bodies = now.bodies.chunks_mut(len).zip(last.bodies.chunks_mut(len));
        let unsent = now.unsent.chunks(len).zip(last.unsent.chunks_mut(len));
        let sets = self.news.active.parts(all, len).zip(self.recent_movers.parts(all, len));
        crew.share(count, (0..).step_by(len).zip(bodies).zip(unsent).zip(sets), |part| {
            let (((first, mut bodies), (unsent, last_unsent)), (mut active, mut recent_movers)) =
                part;
            let place = |slot: Slot| slot as usize - first;
            let mut note_unsent = |slot: Slot, body: &Body| {
                last_unsent[place(slot)] = unsent[place(slot)];
                recent_movers
                    .insert_if(slot, (unsent[place(slot)] != ALL_SENT) & body.is_present());
            };
            active.drain_dense(|places| {
                let places = places.start..places.end.min(bodies.0.len());
                for (now, last) in
                    bodies.0[places.clone()].iter_mut().zip(&mut bodies.1[places.clone()])
                {
                    copy_body(now, last);
                }
                if has_tiers {
                    places.for_each(|place| note_unsent((first + place) as Slot, &bodies.0[place]));
                }
            });
            active.for_each(
                &mut bodies,
                |(now, last), slot| {
                    [&now[place(slot)], &last[place(slot)]].into_iter().for_each(prefetch)
                },
                |(now, last), slot| {
                    copy_body(&mut now[place(slot)], &mut last[place(slot)]);
                    note_unsent(slot, &now[place(slot)]);
                },
            );
        });
    }

    /// Brings the last tick's state up to date, at the cost of what has changed.
    pub(super) fn copy_to_past(&mut self, crew: &mut Crew) {
        self.past.widest_cell_view = self.widest_cell_view();
        self.copy_the_active(crew);
        let (now, last) = (&mut self.now, &mut self.past.state);
        for (place, &slot) in self.news.changed.iter().enumerate() {
            if let Some(&later) = self.news.changed.get(place + 8) {
                prefetch(last.properties(later));
                prefetch(&last.kin[later as usize]);
                prefetch(&last.ids[later as usize]);
            }
            let (old, new) = (&mut last.properties[slot as usize], &now.properties[slot as usize]);
            if !Arc::ptr_eq(old, new) {
                for (properties, is_member) in [(&**old, false), (&**new, true)] {
                    if properties.beacon == Some(Beacon::World) {
                        last.links.world_beacons.set(properties.space, slot, is_member);
                    }
                }
                old.clone_from(new);
            }
            last.ids[slot as usize] = now.ids[slot as usize];
            last.kin[slot as usize] = now.kin[slot as usize];
        }
        self.news.toggled.iter().for_each(|&link| last.links.toggle(link));
        (last.loans, last.lists_all) = (mem::take(&mut now.loans), now.lists_all);
        self.free_slots.extend(self.news.removed.values().map(|&slot| Reverse(slot)));
        self.news.clear();
        self.agenda.settling.clear();
        self.tiles.commit(now, last);
    }

    /// Starts to keep track of who stores whom, unless it does already.
    pub fn index_storers(&mut self) {
        self.storers.get_or_insert_with(|| {
            let mut storers = Multimap::default();
            for watcher in self.past.state.slots() {
                for target in self.past.stored(self.past.sight(watcher)) {
                    storers.set(target, watcher, true);
                }
            }
            storers
        });
    }
}

/// Neither keeps the flags that held for one tick.
#[inline(always)]
fn copy_body(now: &mut Body, last: &mut Body) {
    let flags = now.flags - Flags::EVENTFUL;
    *last = *now;
    (now.flags, last.flags) = (flags, flags);
}
