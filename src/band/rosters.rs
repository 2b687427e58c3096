//! What each large group, and each space's beacons for the whole world, have to say in this tick. A band
//! works that out once, for all the watchers that share it.

use crate::{
    collections::Map,
    sight::Source,
    world::{Flags, Slot, World},
};
use std::sync::Arc;

/// One source, for the watchers that see the same layers.
#[derive(Default)]
pub(super) struct Roster {
    /// The entities that it may have begun or ceased to show.
    pub changed: Vec<Slot>,
    /// Those that it still shows, and that have news.
    pub news: Vec<Slot>,
    /// The members, and those on loan, whose families aren't open. Each watcher judges and stores these.
    pub closed: Vec<Slot>,
    pub closed_loans: Vec<Slot>,
    /// Whether any member has changed, come or gone.
    pub has_changes: bool,
    /// Whether anything at all has happened that could concern its watchers.
    pub is_eventful: bool,
}

#[derive(Default)]
pub(super) struct Rosters(Map<(Source, u32), Arc<Roster>>);

impl Rosters {
    pub fn get(&mut self, world: &World, source: Source, sees: u32) -> &Arc<Roster> {
        self.0.entry((source, sees)).or_insert_with(|| Arc::new(Roster::new(world, source, sees)))
    }

    pub fn clear(&mut self) {
        crate::collections::buffers::recycle_map(&mut self.0);
    }
}

impl Roster {
    fn new(world: &World, source: Source, sees: u32) -> Self {
        let (now, last, mut roster) = (&world.now, world.last(), Self::default());
        let is_changed = |slot| now.body(slot).has(Flags::CHANGED);
        for member in source.own_members(now).into_iter().flat_map(|members| members.iter()) {
            if !roster.note(world, member, sees, is_changed(member)) {
                roster.closed.push(member);
            }
            // A member that crosses the edge of a view of cells is no news to those that share it.
            roster.is_eventful |=
                matches!(source, Source::Group(_)) && now.body(member).has(Flags::CHANGED_CELL);
        }
        for member in source.lent(now) {
            if !roster.note(world, member, sees, is_changed(member) || !source.lends(last, member))
            {
                roster.closed_loans.push(member);
            }
            roster.is_eventful |= now.body(member).has(Flags::CHANGED_CELL);
        }
        let former = source.own_members(last).into_iter().flat_map(|members| members.iter());
        let former_loans =
            source.lent(last).filter(|&member| is_changed(member) || !source.lends(now, member));
        for member in former.filter(|&member| is_changed(member)).chain(former_loans) {
            roster.has_changes = true;
            if last.is_open(member, sees) {
                roster.changed.extend(last.family(member));
            }
        }
        for list in [&mut roster.changed, &mut roster.news] {
            list.sort_unstable();
            list.dedup();
        }
        roster.is_eventful |= roster.has_changes || !roster.news.is_empty();
        roster
    }

    /// Takes in a present member, and gives whether its family is open.
    fn note(&mut self, world: &World, member: Slot, sees: u32, is_changed: bool) -> bool {
        let (now, is_open) = (&world.now, world.now.is_open(member, sees));
        self.has_changes |= is_changed;
        if is_open && is_changed {
            self.changed.extend(now.family(member));
        } else if is_open && world.agenda.has_news {
            self.news
                .extend(now.family(member).filter(|&slot| world.agenda.newsworthy.contains(slot)));
        }
        is_open
    }
}
