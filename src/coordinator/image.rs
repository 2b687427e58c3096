//! A whole world as plain data, with no trace of its bands.

use super::{backlog::Backlog, retuned::Retuned, router::Router, world::World};
use crate::{
    band::protocol::{Arrears, Debts, Roster},
    collections::{buffers::Map, shared_set::SharedSet, sorted},
    geometry::{Cell, Point},
    model::{EntityId, GroupId, properties::Properties, rules::Rules},
    partition::Layout,
    sight::State,
    table::{Slot, Tie, When},
};

/// Entities go by their places in `entities`. Every list of them, or of pairs, is sorted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Image {
    pub tick: u64,
    /// With it, what plain views held may be left out of `seen`.
    pub has_short_cut: bool,
    /// Whether the last tick was under other rules. There is then no short cut.
    pub is_retuned: bool,
    pub profiles: Vec<Properties>,
    /// Those that were there at the last tick come first.
    pub entities: Vec<EntityImage>,
    /// By [`Tie`].
    pub old_ties: [Vec<Pair<u64>>; Tie::ALL.len()],
    pub ties: [Vec<Pair<u64>>; Tie::ALL.len()],
    /// Who had whom in sight at the last tick, but for what `rosters` showed.
    pub seen: Vec<Pair>,
    pub rosters: Vec<(GroupId, Roster)>,
    pub debts: Vec<(u32, Debts)>,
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
    pub was_told_to_jump: bool,
    pub last_move: u64,
    /// How many watchers and rosters kept it awake at the last tick.
    pub wakers: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub point: Point,
    pub cell: Cell,
    /// A place in [`Image::profiles`].
    pub profile: u32,
}

/// An entity, and another or a group.
pub(crate) type Pair<T = u32> = (u32, T);

impl Image {
    pub fn empty(rules: &Rules) -> Self {
        Self { has_short_cut: rules.allows_plain_views(), ..Self::default() }
    }

    /// With no backlog.
    pub(super) fn of(World { tick, table, groups, sights, ledger, retuned }: &World) -> Self {
        let entities = &table.entities;
        let mut image =
            Self { tick: *tick, has_short_cut: entities.profiles.has_short_cut, ..Self::default() };
        image.is_retuned = retuned.is_some();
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
                Placed { point: state.point, cell: state.cell, profile }
            };
            image.entities.push(EntityImage {
                id: entities.id(slot),
                old: entities.old(slot).map(&mut placed),
                new: entities.now(slot).map(&mut placed),
                is_refreshed: entities.is_refreshed(slot),
                was_told_to_jump: entities.was_told_to_jump(slot),
                last_move: entities.last_move(slot),
                wakers: sights.wakers(slot),
            });
            places[slot as usize] = place;
        }

        let place = |slot: Slot| places[slot as usize];
        for &slot in &slots {
            image.seen.extend(sights.list(slot).iter().map(|&target| (place(slot), place(target))));
            let debts = Some(ledger.debts(slot)).filter(|debts| !debts.is_empty());
            image.debts.extend(debts.map(|debts| (place(slot), debts.map(place))));
        }
        image.seen.sort_unstable();
        for (ties, when) in [(&mut image.old_ties, When::LastTick), (&mut image.ties, When::Now)] {
            *ties = Tie::ALL.map(|tie| {
                let pairs =
                    slots.iter().filter(|&&slot| table.ties.has_any(slot)).flat_map(|&slot| {
                        table.ties[tie].keys_of(slot, when).filter_map(move |key| {
                            match tie.has_target() {
                                true if when == When::Now
                                    && entities.now(key as Slot).is_none() =>
                                {
                                    None
                                }
                                true => Some((place(slot), place(key as Slot).into())),
                                false => Some((place(slot), key)),
                            }
                        })
                    });
                sorted::set_of(pairs)
            });
        }
        for id in sorted::set_of(groups.all.keys().copied()) {
            let places = |slots: &SharedSet| slots.iter().map(place).collect();
            let roster = |it: &Roster| Roster {
                members: places(&it.members),
                lent: places(&it.lent),
                ..Roster::default()
            };
            image.rosters.extend(groups.old_roster(id).map(|it| (id, roster(it))));
        }
        image
    }

    /// Fills an empty world from a sound image: first the last tick, then what came after it. Each
    /// entity's place in the image becomes its slot. `lay_out` is asked between the two.
    pub(super) fn fill(
        &self,
        world: &mut World,
        router: &mut Router,
        lay_out: impl FnOnce(&Router) -> Option<Layout>,
    ) {
        self.fill_last_tick(world);
        router.commit(self.tick, &mut world.table);
        router.lay_out(lay_out(router).unwrap_or_else(|| router.layout.clone()), &mut world.table);
        for &(watcher, target) in &self.seen {
            if !(self.has_short_cut && world.had_in_plain_view(watcher, target)) {
                world.sights.restore(watcher, target);
            }
        }

        let table = &mut world.table;
        for (slot, entity) in (0..).zip(&self.entities) {
            match (entity.old, entity.new) {
                (Some(_), Some(new)) => {
                    table.change(slot, new.point, new.cell, self.properties(new))
                }
                (None, Some(new)) => {
                    _ = table.insert(entity.id, new.point, new.cell, self.properties(new))
                }
                (_, None) => table.remove(slot),
            }
            if entity.is_refreshed && entity.new.is_some() {
                table.entities.refresh(slot);
            }
            if entity.was_told_to_jump && entity.new.is_some() {
                table.entities.jump(slot);
            }
        }
        for (tie, (old, now)) in Tie::ALL.into_iter().zip(self.old_ties.iter().zip(&self.ties)) {
            let ended = old.iter().filter(|pair| now.binary_search(pair).is_err());
            ended.for_each(|&(slot, key)| table.set_tie(tie, slot, key, false));
            now.iter().for_each(|&(slot, key)| table.set_tie(tie, slot, key, true));
        }
    }

    fn fill_last_tick(&self, World { tick, table, groups, sights, ledger, retuned }: &mut World) {
        *tick = self.tick;
        for entity in &self.entities {
            if let Some(old) = entity.old {
                let slot = table.insert(entity.id, old.point, old.cell, self.properties(old));
                table.entities.set_last_move(slot, entity.last_move);
                sights.count_wakers(&[(slot, entity.wakers as i32)]);
            }
        }
        sights.settle_wakers(|_, _| {});
        for (tie, pairs) in Tie::ALL.into_iter().zip(&self.old_ties) {
            pairs.iter().for_each(|&(slot, key)| table.set_tie(tie, slot, key, true));
        }
        for (id, roster) in &self.rosters {
            groups.restore(table, *id, roster.clone());
            table.ties.unsent_groups.insert(*id);
        }
        let mut arrears = Arrears::default();
        self.debts
            .iter()
            .for_each(|(watcher, debts)| arrears.open_account(*watcher, debts, |slot| slot));
        ledger.replace([&mut arrears].into_iter());

        *retuned = self.is_retuned.then(|| {
            let is_counted = self.entities.iter().any(|entity| entity.wakers > 0);
            let mut woken = Vec::new();
            if table.rules.view.report_watched && !is_counted {
                let seen = self.seen.iter().filter(|it| table.entities.profile_of(it.0).wakes());
                woken.extend(seen.map(|it| it.1).chain(groups.woken()));
            }
            Retuned::new(&self.seen, woken)
        });
    }

    /// Whether it could do with the short cut.
    pub fn suits_the_short_cut(&self, rules: &Rules) -> bool {
        rules.allows_plain_views()
            && self.profiles.iter().all(|properties| properties.suit_the_short_cut())
            && self.old_ties[1..].iter().chain(&self.ties[1..]).all(Vec::is_empty)
            && self.rosters.is_empty()
            && self.debts.is_empty()
    }

    pub fn properties(&self, placed: Placed) -> &Properties {
        &self.profiles[placed.profile as usize]
    }
}
