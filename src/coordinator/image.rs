//! A whole world as plain data, with no trace of its bands.

use super::{backlog::Backlog, router::Router, world::World};
use crate::{
    collections::buffers::Map,
    geometry::{Cell, Position},
    model::{EntityId, properties::Properties},
    partition::Layout,
    sight::{Eye, Spot, State},
    table::Slot,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Image {
    pub tick: u64,
    pub profiles: Vec<Properties>,
    /// Those that were there at the last tick come first.
    pub entities: Vec<EntityImage>,
    pub old_follows: Vec<Pair>,
    pub follows: Vec<Pair>,
    /// Who saw whom at the last tick. What plain views held may be left out.
    pub seen: Vec<Pair>,
    pub backlog: Backlog,
}

/// An id that was removed and added again since the last tick is two of these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntityImage {
    pub id: EntityId,
    /// At the last tick.
    pub old: Option<Placed>,
    pub new: Option<Placed>,
    pub is_refreshed: bool,
    pub last_move: u64,
    /// How many watchers kept it awake at the last tick.
    pub wakers: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub at: Position,
    pub cell: Cell,
    /// A place in [`Image::profiles`].
    pub profile: u32,
}

/// Two places in [`Image::entities`]. Lists of pairs are sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    pub watcher: u32,
    pub target: u32,
}

impl Image {
    /// With no backlog.
    pub(super) fn of(World { tick, table, sights }: &World) -> Self {
        let (entities, mut image) = (&table.entities, Self { tick: *tick, ..Self::default() });
        let existed = entities.slots().filter(|&slot| entities.old(slot).is_some());
        let added =
            entities.slots().filter(|&it| entities.old(it).is_none() && entities.now(it).is_some());
        let slots: Vec<_> = existed.chain(added).collect();
        let (mut profile_places, mut places) = (Map::default(), vec![0; entities.slots().len()]);
        for (place, &slot) in (0..).zip(&slots) {
            let mut placed = |state: State| {
                let profile =
                    *profile_places.entry((state.profile, state.space)).or_insert_with(|| {
                        image.profiles.push(table.properties(&state));
                        image.profiles.len() as u32 - 1
                    });
                Placed { at: state.at, cell: state.cell, profile }
            };
            let (old, new) =
                (entities.old(slot).map(&mut placed), entities.now(slot).map(&mut placed));
            let (id, is_refreshed) = (entities.id(slot), entities.is_refreshed(slot));
            let (last_move, wakers) = (entities.last_move(slot), sights.wakers(slot));
            image.entities.push(EntityImage { id, old, new, is_refreshed, last_move, wakers });
            places[slot as usize] = place;
        }
        let pair = |watcher: Slot, target: Slot| Pair {
            watcher: places[watcher as usize],
            target: places[target as usize],
        };
        for slot in slots {
            image.seen.extend(sights.list(slot).iter().map(|&target| pair(slot, target)));
            image.old_follows.extend(table.follows.old_followers_of(slot).map(|it| pair(it, slot)));
            if entities.now(slot).is_some() {
                image.follows.extend(table.follows.followers_of(slot).map(|it| pair(it, slot)));
            }
        }
        for pairs in [&mut image.old_follows, &mut image.follows, &mut image.seen] {
            pairs.sort_unstable();
        }
        image
    }

    /// Fills an empty world from a sound image: first the last tick, then what came after it. Each
    /// entity's place in the image becomes its slot. `lay_out` is asked between the two.
    pub(super) fn fill(
        &self,
        world: &mut World,
        router: &mut Router,
        lay_out: impl FnOnce(&Router) -> Layout,
    ) {
        let World { tick, table, sights } = world;
        let properties = |placed: Placed| &self.profiles[placed.profile as usize];
        for entity in &self.entities {
            if let Some(old) = entity.old {
                let slot = table.insert(entity.id, old.at, old.cell, properties(old));
                table.entities.set_last_move(slot, entity.last_move);
                sights.count_wakers(&[(slot, entity.wakers as i32)]);
            }
        }
        sights.settle_wakers(|_, _| {});
        self.old_follows.iter().for_each(|pair| table.set_follow(pair.watcher, pair.target, true));
        *tick = self.tick;
        router.commit(*tick, table);
        router.lay_out(lay_out(router), table);

        let entities = &table.entities;
        let old = |slot| entities.old(slot).map(|old| (old, &entities.profiles[old.profile]));
        for &Pair { watcher, target } in &self.seen {
            let is_in_plain_view =
                old(watcher).zip(old(target)).is_some_and(|(watcher, target)| {
                    let (eye, spot) =
                        (Eye::new(&watcher.0, watcher.1), Spot::new(&target.0, target.1));
                    watcher.1.is_plain && eye.has_in_view(&spot, false)
                });
            sights.list_mut(watcher).extend((!is_in_plain_view).then_some(target));
        }

        for (slot, entity) in (0..).zip(&self.entities) {
            match (entity.old, entity.new) {
                (Some(_), Some(new)) => table.change(slot, new.at, new.cell, properties(new)),
                (None, Some(new)) => _ = table.insert(entity.id, new.at, new.cell, properties(new)),
                (_, None) => table.remove(slot),
            }
            if entity.is_refreshed && entity.new.is_some() {
                table.entities.refresh(slot);
            }
        }
        for (pairs, follows) in [(&self.old_follows, false), (&self.follows, true)] {
            pairs.iter().for_each(|pair| table.set_follow(pair.watcher, pair.target, follows));
        }
    }
}
