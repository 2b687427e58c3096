//! A band's copies of the [`Roster`]s that its watchers are shown.

use super::{
    bodies::Bodies,
    movers::{Movers, MoversAmong},
    protocol::{Roster, RosterUpdate},
    renumbering::Local,
};
use crate::{
    collections::{
        buffers::Map,
        shared_set::{SetMaker, SharedSet},
    },
    model::GroupId,
};
use std::{cell::OnceCell, ops::Index};

#[derive(Default)]
pub(super) struct Rosters(Map<GroupId, Showing>);

#[derive(Default)]
pub(super) struct Showing {
    pub old: Roster,
    pub now: Roster,
    /// Those that `old` shows, if the last tick has worked them out.
    old_locals: Option<SharedSet>,
    /// Worked out for the first watcher that asks, and so once for the group.
    news: OnceCell<News>,
}

pub(super) struct News {
    /// Those that have come into the roster, with true, or gone out of it.
    pub changed: Vec<(Local, bool)>,
    /// Of those that stay in it.
    pub movers: MoversAmong,
    /// Those that it shows now.
    locals: SharedSet,
}

impl Rosters {
    pub fn update(&mut self, bodies: &mut Bodies, group: GroupId, update: &RosterUpdate) {
        match update {
            RosterUpdate::Start(old, known) => {
                known.iter().for_each(|&known| _ = bodies.find_or_add(known));
                self.0.insert(group, Showing { old: old.clone(), ..Showing::default() });
            }
            RosterUpdate::Now(now) => self.0.entry(group).or_default().now = now.clone(),
            RosterUpdate::End => _ = self.0.remove(&group),
        }
    }

    pub fn have_changed(&self) -> bool {
        let differs = |it: &Showing| it.has_other_members() || it.old.lent != it.now.lent;
        self.0.values().any(differs)
    }

    pub fn commit(&mut self) {
        for Showing { old, now, old_locals, news } in self.0.values_mut() {
            (*old, *old_locals) = (now.clone(), news.take().map(|news| news.locals));
        }
    }

    pub fn forget_locals(&mut self) {
        self.0.values_mut().for_each(|showing| showing.old_locals = None);
    }
}

impl Index<&GroupId> for Rosters {
    type Output = Showing;

    fn index(&self, group: &GroupId) -> &Showing {
        self.0.get(group).expect("a watcher's rosters come before its tick")
    }
}

impl Showing {
    pub fn has_other_members(&self) -> bool {
        self.old.members != self.now.members
    }

    pub fn news(&self, bodies: &Bodies, movers: &Movers) -> &News {
        self.news.get_or_init(|| {
            let Self { old, now, .. } = self;
            let (members, lent) = ([&old.members, &now.members], [&old.lent, &now.lent]);
            // One that goes from one list to the other stays.
            let changed =
                [(members, lent), (lent, members)].into_iter().flat_map(|([old, now], other)| {
                    old.differences(now)
                        .filter(move |&(slot, is_new)| !other[usize::from(!is_new)].contains(slot))
                });
            let changed: Vec<_> =
                changed.filter_map(|(slot, is_new)| Some((bodies.find(slot)?, is_new))).collect();

            let locals_of = |roster: &Roster| -> SharedSet {
                roster.shown().filter_map(|slot| bodies.find(slot)).collect()
            };
            let mut maker = SetMaker::default();
            let mut those = |have_come: bool| {
                let those = changed.iter().filter(|it| it.1 == have_come);
                those.for_each(|&(local, _)| maker.insert(local));
                maker.finish()
            };
            let (gone, come) = (those(false), those(true));
            let stayers = self.old_locals.clone().unwrap_or_else(|| locals_of(old)).less(&gone);
            let locals = stayers.with(&come);
            debug_assert_eq!(locals, locals_of(now));
            News { changed, movers: movers.among(&stayers), locals }
        })
    }
}
