//! What a snapshot holds, for a host to read.

use super::Snapshot;
use crate::{
    geometry::Gid,
    model::{
        EntityId, GroupId,
        properties::{Entity, Roles},
    },
    world::{Deferred, Link, Pending, Slot, saved::Placed},
};
use std::collections::BTreeMap;

/// The lists include every command that came before the snapshot, and are in no particular order.
///
/// ```
/// use ninegrid::{Batch, Config, Grid, InlineEngine, Roles};
///
/// let mut engine = InlineEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// engine.apply(Batch::new().add(1, [5.0, 5.0]).add(2, [6.0, 5.0]).attach(1, 2).join(1, 70, Roles::new()))?;
///
/// let snapshot = engine.snapshot();
/// assert_eq!(snapshot.entities().count(), 2);
/// assert!(snapshot.parents().eq([(1, 2)]));
/// assert!(snapshot.groups().eq([(1, 70, Roles::new())]));
/// # Ok::<(), ninegrid::Error>(())
/// ```
impl Snapshot {
    /// Each entity, as [`Engine::get`](crate::Engine::get) would have given it.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.present().map(|(id, now)| {
            let properties = **self.saved.properties(now);
            Entity { id, position: now.point.at, z: now.point.z, gid: now.gid, properties }
        })
    }

    /// Each follower, with a target that it follows.
    pub fn follows(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.saved.present_links().filter_map(|link| match link {
            Link::Follow { watcher, target } => Some((self.id(watcher), self.id(target))),
            _ => None,
        })
    }

    /// Each watcher, with a target that is hidden from it.
    pub fn hides(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.saved.present_links().filter_map(|link| match link {
            Link::Hide { watcher, target } => Some((self.id(watcher), self.id(target))),
            _ => None,
        })
    }

    /// Each entity that is attached, with its parent.
    pub fn parents(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.present().filter_map(|(id, now)| Some((id, self.id(now.parent?))))
    }

    /// Each entity that its parent carries.
    pub fn carried(&self) -> impl Iterator<Item = EntityId> {
        self.present().filter_map(|(id, now)| now.is_carried.then_some(id))
    }

    /// Each member, with a group in which it has any role.
    pub fn groups(&self) -> impl Iterator<Item = (EntityId, GroupId, Roles)> {
        let mut members = BTreeMap::<_, [bool; 3]>::new();
        for link in self.saved.present_links() {
            if let Link::Member { member, group, role } = link {
                members.entry((member, group)).or_default()[role as usize] = true;
            }
        }
        members.into_iter().map(|((member, group), [sees, seen, scouts])| {
            (self.id(member), group, Roles { sees, seen, scouts })
        })
    }

    /// Each link between rooms, as its space and the two rooms, the lower first.
    pub fn room_links(&self) -> impl Iterator<Item = (u32, [u32; 2])> {
        self.saved.present_links().filter_map(|link| match link {
            Link::Rooms(link) => Some((link.space, link.rooms)),
            _ => None,
        })
    }

    /// As of the last tick: each watcher, with a target in its sight that its `enter_budget` or
    /// `bandwidth` held back.
    pub fn waiting_enters(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.deferred(|deferred| deferred.enters)
    }

    /// As of the last tick: each watcher, with a target whose move or touch its `move_budget` or
    /// `bandwidth` held back.
    pub fn waiting_updates(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.deferred(Deferred::is_owed)
    }

    /// As of the last tick: each watcher, with a cell of its terrain that its `bandwidth` held back.
    pub fn waiting_cells(&self) -> impl Iterator<Item = (EntityId, Gid)> {
        self.pending().flat_map(|(watcher, pending)| {
            let cells = pending.terrain.iter().flat_map(|terrain| &terrain.waiting);
            cells.map(move |cell| (watcher, cell.gid))
        })
    }

    fn present(&self) -> impl Iterator<Item = (EntityId, Placed)> {
        self.saved.entities.iter().filter_map(|entity| Some((entity.id, entity.now?)))
    }

    fn deferred(
        &self,
        is_wanted: fn(&Deferred<Slot>) -> bool,
    ) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.pending().flat_map(move |(watcher, pending)| {
            let wanted = pending.deferred.iter().filter(move |deferred| is_wanted(deferred));
            wanted.map(move |deferred| (watcher, self.id(deferred.target)))
        })
    }

    fn pending(&self) -> impl Iterator<Item = (EntityId, &Pending<Slot>)> {
        let sights = self.saved.sights.iter();
        sights.filter_map(|(watcher, sight)| Some((self.id(*watcher), sight.pending.as_deref()?)))
    }

    fn id(&self, slot: Slot) -> EntityId {
        self.saved.entities[slot as usize].id
    }
}
