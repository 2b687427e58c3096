//! Makes the tick in hand the last tick.

use super::{
    World,
    body::{Flags, Slot},
    past::{Attention, Edits, Sight},
    state::ALL_SENT,
};
use crate::{
    collections::{
        Multimap,
        buffers::{lengthen, reserve_gently},
    },
    model::{properties::Beacon, tick::TickData},
};
use std::{cmp::Reverse, mem, sync::Arc};

impl World {
    /// Adds up the changes in who keeps whom awake, and lists those that fall asleep or wake.
    pub fn count_wakers(&mut self, changes: &[(Slot, i32)], tick: &mut TickData) {
        let past = &mut self.past;
        lengthen(&mut past.wakers, self.now.bodies.len(), || 0);
        for &(slot, change) in changes {
            past.wakers[slot as usize] = past.wakers[slot as usize].wrapping_add_signed(change);
        }
        for slot in changes.iter().map(|&(slot, _)| slot).chain(self.news.changed.iter().copied()) {
            if !self.now.body(slot).is_present() {
                past.wakers[slot as usize] = 0;
            }
            let is_watched = past.wakers[slot as usize] > 0;
            if is_watched != past.watched.contains(slot) {
                past.watched.set(slot, is_watched);
                if is_watched { &mut tick.watched } else { &mut tick.unwatched }
                    .push(self.now.id(slot));
            }
        }
    }

    /// Gives the edits of the tick before, for their memory.
    pub fn commit(&mut self, mut edits: Vec<Edits>) -> Vec<Edits> {
        self.past.tick += 1;
        edits.iter_mut().for_each(|edits| self.edit_sights(edits));
        self.copy_to_past();
        mem::replace(&mut self.past.edits, edits)
    }

    fn edit_sights(&mut self, edits: &mut Edits) {
        let past = &mut self.past;
        self.pairs = self.pairs.saturating_add_signed(edits.growth);
        for edit in &edits.sights {
            let (watcher, added) = (edit.watcher, edit.added.of(&edits.numbers));
            lengthen(&mut past.sights, watcher as usize + 1, Sight::default);
            let stored = &mut past.sights[watcher as usize].stored;
            for &place in edit.dropped.of(&edits.numbers).iter().rev() {
                let target = stored.swap_remove(place as usize);
                if let Some(storers) = &mut self.storers {
                    storers.set(target, watcher, false);
                }
            }
            reserve_gently(stored, added.len());
            stored.extend_from_slice(added);
            if stored.is_empty() || stored.capacity() > 2 * stored.len() + 16 {
                stored.shrink_to(stored.len() + stored.len() / 4);
            }
            if let Some(storers) = &mut self.storers {
                added.iter().for_each(|&target| _ = storers.set(target, watcher, true));
            }
            self.far.set(watcher, edit.attention != Attention::None);
            self.restless.set(watcher, edit.attention == Attention::Restless);
        }
        for (watcher, pending) in edits.pending.drain(..) {
            lengthen(&mut past.sights, watcher as usize + 1, Sight::default);
            past.sights[watcher as usize].pending = pending;
        }
        edits.lingering.drain(..).for_each(|edit| past.lingering.edit(edit));
    }

    /// Brings the last tick's state up to date, at the cost of what has changed.
    pub(super) fn copy_to_past(&mut self) {
        self.past.widest_cell_view = self.widest_cell_view();
        let (now, last) = (&mut self.now, &mut self.past.state);
        self.recent_movers.clear();
        for slot in self.news.active.iter() {
            let body = &mut now.bodies[slot as usize];
            body.flags -= Flags::EVENTFUL;
            last.bodies[slot as usize] = *body;
            let unsent = now.unsent[slot as usize];
            last.unsent[slot as usize] = unsent;
            if unsent != ALL_SENT && body.is_present() {
                self.recent_movers.insert(slot);
            }
        }
        for &slot in &self.news.changed {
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
        self.agenda.quiet_version = self.tiles.clock;
        self.tiles.clock += 1;
    }

    /// Starts to keep track of who stores whom, unless it does already.
    pub fn index_storers(&mut self) {
        self.storers.get_or_insert_with(|| {
            let mut storers = Multimap::default();
            for (watcher, sight) in (0..).zip(&self.past.sights) {
                sight.stored.iter().for_each(|&target| _ = storers.set(target, watcher, true));
            }
            storers
        });
    }
}
