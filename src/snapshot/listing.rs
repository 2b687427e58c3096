//! What a snapshot holds, for a host to read.

use super::Snapshot;
use crate::{
    model::{
        EntityId, GroupId,
        properties::{Entity, Roles},
    },
    table::Tie,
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
        self.image.entities.iter().filter_map(|entity| {
            let now = entity.new?;
            Some(Entity {
                id: entity.id,
                position: now.point.at,
                z: now.point.z,
                gid: self.rules.grid.gid(now.cell),
                properties: *self.image.properties(now),
            })
        })
    }

    /// Each follower, with a target that it follows.
    pub fn follows(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.pairs(Tie::Follows)
    }

    /// Each watcher, with a target that is hidden from it.
    pub fn hides(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.pairs(Tie::Hides)
    }

    /// Each entity that is attached, with its parent.
    pub fn parents(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.pairs(Tie::Parent)
    }

    /// Each member, with a group in which it has any role.
    pub fn groups(&self) -> impl Iterator<Item = (EntityId, GroupId, Roles)> {
        let mut members = BTreeMap::<_, [bool; 3]>::new();
        for (index, role) in Tie::ROLES.into_iter().enumerate() {
            let pairs = self.image.ties[role as usize].iter();
            pairs.for_each(|pair| members.entry(pair).or_default()[index] = true);
        }
        members.into_iter().map(|(&(member, group), [sees, seen, scouts])| {
            (self.id(member), group, Roles { sees, seen, scouts })
        })
    }

    /// As of the last tick: each watcher, with a target in its sight that its `enter_budget` held back.
    pub fn waiting_enters(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        self.image.debts.iter().flat_map(|(watcher, debts)| {
            debts.enters.iter().map(|debt| (self.id(*watcher), self.id(debt.target)))
        })
    }

    fn pairs(&self, tie: Tie) -> impl Iterator<Item = (EntityId, EntityId)> {
        let pairs = self.image.ties[tie as usize].iter();
        pairs.map(|&(entity, other)| (self.id(entity), self.id(other as u32)))
    }

    fn id(&self, place: u32) -> EntityId {
        self.image.entities[place as usize].id
    }
}
