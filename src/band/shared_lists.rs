//! What each large group, and each space's beacons for the whole world, have to say in this tick. A band
//! works that out once, for all the watchers that share it.

use crate::{
    collections::Map,
    sight::Source,
    world::{Flags, Lanes, Slot, State, TileId, World},
};
use std::sync::{Arc, OnceLock};

/// With more than this, a visit costs less than asking whether one of them concerns a watcher.
const FEW_CROSSERS: usize = 64;

/// One source, for the watchers that see the same layers.
pub(super) struct SharedList {
    pub source: Source,
    /// Where its own members are. Only a limit that is full asks.
    own_lanes: OnceLock<Map<TileId, Lanes>>,
    /// The entities that it may have begun or ceased to show.
    pub changed: Vec<Slot>,
    /// Those that it still shows, and that have news.
    pub news: Vec<Slot>,
    /// Those of a group that have changed their cells.
    pub crossers: Vec<Slot>,
    /// The members, and those on loan, whose families aren't open. Each watcher judges and stores these.
    pub closed: Vec<Slot>,
    pub closed_loans: Vec<Slot>,
    /// Whether any member that has changed, come or gone has or had a family or the flag `RULED`.
    pub has_ruled_changes: bool,
    /// Whether anything has happened that could concern all its watchers.
    pub is_eventful: bool,
}

#[derive(Default)]
pub(super) struct SharedLists(Map<(Source, u32), Arc<SharedList>>);

impl SharedLists {
    pub fn get(&mut self, world: &World, source: Source, sees: u32) -> &Arc<SharedList> {
        self.0
            .entry((source, sees))
            .or_insert_with(|| Arc::new(SharedList::new(world, source, sees)))
    }

    pub fn clear(&mut self) {
        crate::collections::buffers::recycle_map(&mut self.0);
    }
}

impl SharedList {
    fn new(world: &World, source: Source, sees: u32) -> Self {
        let mut shared_list = Self {
            source,
            own_lanes: OnceLock::new(),
            changed: Vec::new(),
            news: Vec::new(),
            crossers: Vec::new(),
            closed: Vec::new(),
            closed_loans: Vec::new(),
            has_ruled_changes: false,
            is_eventful: false,
        };
        let (now, last) = (&world.now, world.last());
        let is_changed = |slot| source.may_show_differently(world, slot);
        for member in source.own_members(now) {
            if !shared_list.note(world, member, sees, is_changed(member)) {
                shared_list.closed.push(member);
            }
            if matches!(source, Source::Group(_)) && now.body(member).has(Flags::CHANGED_CELL) {
                shared_list.crossers.push(member);
            }
        }
        for member in source.lent(now) {
            if !shared_list.note(
                world,
                member,
                sees,
                is_changed(member) || !source.lends(last, member),
            ) {
                shared_list.closed_loans.push(member);
            }
            shared_list.is_eventful |= now.body(member).has(Flags::CHANGED_CELL);
        }
        let former = source.own_members(last);
        let former_loans =
            source.lent(last).filter(|&member| is_changed(member) || !source.lends(now, member));
        for member in former.filter(|&member| is_changed(member)).chain(former_loans) {
            shared_list.note_change(world, member);
            if last.is_open(member, sees) {
                shared_list.changed.extend(last.family(member));
            }
        }
        for list in [&mut shared_list.changed, &mut shared_list.news] {
            list.sort_unstable();
            list.dedup();
        }
        shared_list.is_eventful |=
            shared_list.crossers.len() > FEW_CROSSERS || !shared_list.news.is_empty();
        shared_list
    }

    /// The members of a tile that the source has by their own role or beacon.
    pub fn own_lanes(&self, world: &World, tile: TileId) -> Lanes {
        let by_tile = self.own_lanes.get_or_init(|| {
            let mut by_tile = Map::default();
            for member in self.source.own_members(&world.now) {
                let address = world.now.body(member).address;
                *by_tile.entry(address.tile()).or_default() |= address.bit();
            }
            by_tile
        });
        by_tile.get(&tile).copied().unwrap_or(0)
    }

    fn note_change(&mut self, world: &World, member: Slot) {
        let is_ruled = |state: &State| state.body(member).has(Flags::FAMILY | Flags::RULED);
        self.is_eventful = true;
        self.has_ruled_changes |= is_ruled(&world.now) || is_ruled(world.last());
    }

    /// Takes in a present member, and gives whether its family is open.
    fn note(&mut self, world: &World, member: Slot, sees: u32, is_changed: bool) -> bool {
        let (now, is_open) = (&world.now, world.now.is_open(member, sees));
        if is_changed {
            self.note_change(world, member);
        }
        if is_open && is_changed {
            self.changed.extend(now.family(member));
        } else if is_open && world.agenda.has_news {
            self.news
                .extend(now.family(member).filter(|&slot| world.agenda.newsworthy.contains(slot)));
        }
        is_open
    }
}
