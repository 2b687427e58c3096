//! Who was told of whom at the last tick. Bands add what plain views held, and who was near.

use super::world::World;
use crate::{
    collections::sorted,
    geometry::Point,
    model::{
        EntityId,
        answers::Answers,
        events::{Lists, Page},
        tick::TickData,
    },
    sight::{Eye, Spot},
    table::{Slot, Tie, When::LastTick},
};

impl World {
    pub fn old_eye(&self, slot: Slot) -> Option<Eye<'_>> {
        let entities = &self.table.entities;
        entities.old(slot).map(|old| Eye::new(&old, &entities.profiles[old.profile]))
    }

    pub fn old_spot(&self, slot: Slot) -> Spot {
        let entities = &self.table.entities;
        entities
            .old(slot)
            .map_or(Spot::ABSENT, |old| Spot::new(&old, &entities.profiles[old.profile]))
    }

    pub fn had_in_plain_view(&self, watcher: Slot, target: Slot) -> bool {
        let entities = &self.table.entities;
        self.old_eye(watcher).zip(entities.old(target)).is_some_and(|(eye, old)| {
            eye.profile.is_plain
                && eye.has_in_view(&Spot::plain(&old, &entities.profiles[old.profile]), false)
        })
    }

    /// Told or not. The watcher had a view.
    #[inline]
    pub fn had_in_sight(&self, watcher: Slot, target: Slot) -> bool {
        let was_shown = |id| self.groups.old_roster(id).is_some_and(|roster| roster.shows(target));
        watcher != target
            && (self.had_in_plain_view(watcher, target)
                || self.old_groups(Tie::Sees, watcher).any(was_shown)
                || self.sights.list(watcher).contains(&target))
    }

    fn was_told(&self, watcher: Slot) -> bool {
        self.old_eye(watcher).is_some_and(|eye| eye.profile.is_told())
    }

    fn old_groups(&self, role: Tie, slot: Slot) -> impl Iterator<Item = u64> {
        let ties = &self.table.ties;
        ties.has_any(slot).then(|| ties[role].keys_of(slot, LastTick)).into_iter().flatten()
    }

    /// Adds to what a watcher's plain view held, which `seen` has.
    pub fn complete_visible_to(&self, watcher: Slot, seen: &mut Vec<Slot>) {
        if !self.was_told(watcher) {
            return;
        }
        seen.extend_from_slice(self.sights.list(watcher));
        let listed = seen.len();
        let rosters =
            self.old_groups(Tie::Sees, watcher).filter_map(|id| self.groups.old_roster(id));
        seen.extend(rosters.flat_map(|roster| roster.shown()).filter(|&target| target != watcher));
        if seen.len() > listed {
            *seen = sorted::set_of(seen.drain(..));
        }
        if let (enters @ [_, ..], _) = self.ledger.slices(watcher) {
            let waiting = sorted::set_of(enters.iter().map(|debt| debt.target));
            seen.retain(|target| waiting.binary_search(target).is_err());
        }
    }

    /// Turns the watchers `near` the root of a target's family into those that were told of it.
    pub fn complete_watchers_of(&self, target: Slot, near: &mut Vec<Slot>) {
        let ties = &self.table.ties;
        let viewers = |groups: Vec<u64>| {
            groups.into_iter().flat_map(|id| ties[Tie::Sees].slots_of(id, LastTick))
        };
        let groups_of = |role, slots: &[Slot]| {
            sorted::set_of(slots.iter().flat_map(|&it| self.old_groups(role, it)))
        };
        near.extend(self.retuned.iter().flat_map(|retuned| retuned.watchers_of(target)));
        if ties.has_any(target) {
            let family = ties.family(target, LastTick);
            near.extend(
                family.iter().flat_map(|&member| ties[Tie::Follows].slots_of(member, LastTick)),
            );
            near.extend(viewers(groups_of(Tie::Seen, &family)).chain(family));
        }
        near.extend(viewers(groups_of(Tie::Scouts, near)));
        near.sort_unstable();
        near.dedup();

        near.retain(|&watcher| {
            self.was_told(watcher)
                && self.had_in_sight(watcher, target)
                && self.ledger.slices(watcher).0.iter().all(|debt| debt.target != target)
        });
    }

    pub fn old_watchers(&self) -> impl Iterator<Item = EntityId> {
        let entities = &self.table.entities;
        entities.slots().filter(|&slot| self.was_told(slot)).map(|slot| entities.id(slot))
    }

    /// A tick in which everything enters, from what each of [`Self::old_watchers`] saw.
    pub fn picture(&self, sights: &Answers) -> TickData {
        let (entities, mut page) = (&self.table.entities, Page::default());
        let mut picture = TickData { number: self.tick, ..TickData::default() };
        for (watcher, seen) in
            self.old_watchers().zip(sights.iter().flatten()).filter(|it| !it.1.is_empty())
        {
            let mut entered: Vec<_> = seen.iter().filter_map(|id| entities.find_old(id)).collect();
            if !self.table.ties[Tie::Parent].is_unused() {
                entered.sort_by_cached_key(|&target| self.table.ties.depth(target, LastTick));
            }
            let watchers = entities.find_old(watcher);
            let lists = Lists {
                reset: false,
                left: &[],
                entered: &entered,
                moved: &[],
                jumped: &[],
                watchers: watchers.as_slice(),
            };
            picture.counts.add(page.write(
                lists,
                self.all_columns(),
                |slot| entities.id(slot),
                |slot| entities.old(slot).map_or(Point::NOWHERE, |old| old.point),
                |slot| entities.old(slot).map_or(0, |old| old.space),
            ));
        }
        let watched = entities.slots().filter(|&slot| self.sights.wakers(slot) > 0);
        TickData {
            pages: vec![page],
            watched: watched.map(|slot| entities.id(slot)).collect(),
            ..picture
        }
    }
}
