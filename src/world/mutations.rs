//! The few ways in which the present state changes. Each keeps the flags, tiles and news in step.

use super::{
    World,
    body::{Body, Flags, Slot},
    kin::Heritage,
    links::{Link, Role},
    state::{ALL_SENT, vacant},
};
use crate::{
    geometry::{Gid, Point},
    model::{
        EntityId,
        properties::{Beacon, Properties, View},
    },
};
use std::{cmp::Reverse, sync::Arc};

/// How many different sets of properties can be given in turn and still be shared.
const RECENT_PROPERTIES: usize = 8;

impl World {
    /// Puts an entity in a slot that holds none.
    pub(super) fn insert(
        &mut self,
        slot: Slot,
        id: EntityId,
        point: Point,
        gid: Gid,
        properties: Arc<Properties>,
    ) {
        self.now.lengthen(slot as usize + 1);
        self.past.state.lengthen(slot as usize + 1);
        self.slots.insert(id, slot);
        self.present.insert(slot);
        self.has_heights |= point.z != 0.0;
        self.now.ids[slot as usize] = id;
        self.now.unsent[slot as usize] = ALL_SENT;
        self.now.properties[slot as usize] = properties;
        let body = self.now.body_mut(slot);
        *body = Body { point, gid, flags: body.flags & Flags::EVENTFUL, ..Body::ABSENT };
        self.derive_flags(slot);
        self.register(slot, true);
        self.tiles.insert(slot, &mut self.now, &self.past.rules);
        self.fence(slot);
        self.mark_changed(slot);
    }

    pub(super) fn next_slot(&mut self) -> Slot {
        self.free_slots.pop().map_or(self.now.slots().end, |Reverse(slot)| slot)
    }

    pub(super) fn share(&mut self, properties: &Properties) -> Arc<Properties> {
        let recent = &mut self.recent_properties;
        if let Some(shared) = recent.iter().find(|shared| ***shared == *properties) {
            return shared.clone();
        }
        recent.truncate(RECENT_PROPERTIES - 1);
        recent.push_front(Arc::new(*properties));
        recent[0].clone()
    }

    /// Takes an entity out of the world, with its links and attachments.
    pub(super) fn delete(&mut self, slot: Slot) {
        for link in self.now.links.of(slot) {
            self.toggle(link, false);
            if let Link::Follow { watcher, .. } = link {
                self.mark_changed(watcher);
            }
        }
        if self.now.body(slot).has(Flags::FAMILY) {
            for member in self.now.children(slot).chain([slot]).collect::<Vec<_>>() {
                self.set_parent(member, None, false);
            }
        }
        self.mark_changed(slot);
        self.register(slot, false);
        self.tiles.remove(slot, &mut self.now, &self.past.rules);
        let body = self.now.body_mut(slot);
        (body.point, body.layers) = (Point::NOWHERE, 0);
        body.flags &= Flags::CHANGED | Flags::CHANGED_CELL | Flags::SIGNALLED | Flags::TOUCHED;
        self.now.properties[slot as usize] = vacant();
        self.now.kin[slot as usize].heritage = Heritage::NONE;
        for set in [&mut self.present, &mut self.related, &mut self.personal, &mut self.carriers] {
            set.set(slot, false);
        }
        let id = self.now.id(slot);
        self.slots.remove(&id);
        if self.last().body(slot).is_present() {
            self.news.removed.insert(id, slot);
            self.tiles.keep_removed(slot, &mut self.now);
        } else {
            self.free_slots.push(Reverse(slot));
        }
    }

    /// Moves an entity to a point in the world. It keeps its cell if the cell margin allows.
    #[inline(always)]
    pub(super) fn place(&mut self, slot: Slot, point: Point) {
        let (grid, gid) = (&self.past.rules.grid, self.now.body(slot).gid);
        let is_in_its_cell = self.margins.keeps(grid.cell_of(gid), point.at);
        self.place_in(
            slot,
            point,
            if is_in_its_cell { gid } else { grid.gid(grid.cell_at(point.at)) },
        );
    }

    #[inline(always)]
    pub(super) fn place_in(&mut self, slot: Slot, point: Point, gid: Gid) {
        self.news.active.insert(slot);
        self.has_heights |= point.z != 0.0;
        let body = self.now.body_mut(slot);
        body.point = point;
        if body.enter_cell(gid) {
            self.news.changed_cell.push(slot);
        }
        self.tiles.dirty.insert(body.address);
        if !self.tiles[body.address.tile()].region.holds_below_max(point) {
            self.tiles.relocate(slot, &mut self.now, &self.past.rules);
        }
        self.fence(slot);
    }

    pub(super) fn set_properties(&mut self, slot: Slot, properties: Arc<Properties>) {
        let has_changed_space = properties.space != self.now.body(slot).space;
        self.redefine(slot, |world| world.now.properties[slot as usize] = properties);
        if has_changed_space {
            self.tiles.relocate(slot, &mut self.now, &self.past.rules);
            self.fence(slot);
        }
    }

    pub(super) fn set_parent(&mut self, child: Slot, parent: Option<Slot>, is_carried: bool) {
        for relative in self.now.set_parent(child, parent).chain([child]) {
            self.redefine(relative, |_| {});
        }
        self.now.body_mut(child).flags.set(Flags::CARRIED, is_carried);
        self.fence(child);
        if let Some(parent) = parent.filter(|_| is_carried) {
            self.carriers.insert(parent);
        }
    }

    /// Sets or clears a link, as a command does.
    pub(super) fn set_link(&mut self, link: Link, holds: bool) {
        if !self.toggle(link, holds) {
            return;
        }
        let (Link::Follow { watcher: slot, .. }
        | Link::Hide { watcher: slot, .. }
        | Link::Member { member: slot, .. }) = link
        else {
            return;
        };
        let is_grouped = self.now.links.groups(Role::Seen).count(slot) > 0;
        self.now.body_mut(slot).flags.set(Flags::GROUPED, is_grouped);
        self.classify(slot);
        self.mark_changed(slot);
    }

    fn toggle(&mut self, link: Link, holds: bool) -> bool {
        let has_changed = self.now.links.set(link, holds);
        if has_changed && !self.news.toggled.remove(&link) {
            self.news.toggled.insert(link);
        }
        has_changed
    }

    /// Makes a change from which an entity's flags may follow.
    pub(super) fn redefine(&mut self, slot: Slot, change: impl FnOnce(&mut Self)) {
        self.tiles.count(slot, &self.now, &self.past.rules, false);
        self.register(slot, false);
        change(self);
        self.derive_flags(slot);
        self.register(slot, true);
        self.tiles.count(slot, &self.now, &self.past.rules, true);
        self.mark_changed(slot);
    }

    fn derive_flags(&mut self, slot: Slot) {
        let now = &mut self.now;
        let (properties, kin) = (&now.properties[slot as usize], &mut now.kin[slot as usize]);
        if !kin.flags().intersects(Flags::FAMILY) {
            kin.heritage = Heritage { priority: properties.priority, ..Heritage::NONE };
        }
        let body = &mut now.bodies[slot as usize];
        body.flags &= Flags::EVENTFUL | Flags::CARRIED | Flags::GROUPED;
        body.flags |= Flags::of(properties, now.lists_all) | kin.flags();
        (body.layers, body.space) = (properties.layers, properties.space);
        self.classify(slot);
    }

    fn classify(&mut self, slot: Slot) {
        let (properties, links) = (self.now.properties(slot), &self.now.links);
        let watches = properties.watches();
        let is_personal = watches
            && (properties.silent
                || properties.has_budget()
                || links.hides.forward.count(slot) > 0);
        let has_links =
            || links.follows.forward.count(slot) + links.groups(Role::Sees).count(slot) > 0;
        self.related.set(slot, watches && (properties.terrain.is_some() || has_links()));
        self.personal.set(slot, is_personal);
    }

    /// Enters an entity in the lists that go by its properties, or takes it out.
    fn register(&mut self, slot: Slot, is_member: bool) {
        let Properties { view, beacon, space, .. } = *self.now.properties(slot);
        if beacon == Some(Beacon::World) {
            self.now.links.world_beacons.set(space, slot, is_member);
        }
        let count = match view {
            View::None => return,
            View::Cells(cells) if self.now.body(slot).has(Flags::READS_CELLS) => {
                &mut self.cell_readers[cells as usize]
            }
            _ => &mut self.listers,
        };
        *count = if is_member { *count + 1 } else { *count - 1 };
    }

    pub(super) fn mark_changed(&mut self, slot: Slot) {
        if !self.now.body(slot).has(Flags::CHANGED) {
            self.news.changed.push(slot);
        }
        self.mark(slot, Flags::CHANGED);
    }

    /// Gives an entity flags for this tick, and has the watchers around it look again.
    #[inline]
    pub(super) fn mark(&mut self, slot: Slot, flags: Flags) {
        let body = self.now.body_mut(slot);
        body.flags |= flags;
        if body.is_present() {
            self.tiles.dirty.insert(body.address);
        }
        self.news.active.insert(slot);
    }
}
