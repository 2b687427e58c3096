//! A band's copies of the [`Roster`]s that its watchers are shown.

use super::{
    bodies::Bodies,
    protocol::{Roster, RosterUpdate},
    renumbering::Local,
};
use crate::{
    collections::{
        bits::Bits,
        buffers::{Map, push_if},
        sorted,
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
    /// Worked out for the first watcher that asks, and so once for the group.
    news: OnceCell<News>,
}

pub(super) struct News {
    /// Those that may have come into the roster or gone out of it.
    pub changed: Vec<Local>,
    /// Those in it that have jumped, or whose move is due to anyone.
    pub movers: Vec<Local>,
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
        let differs =
            |it: &Showing| it.has_other_members() || !sorted::are_same(&it.old.lent, &it.now.lent);
        self.0.values().any(differs)
    }

    pub fn commit(&mut self) {
        for Showing { old, now, news } in self.0.values_mut() {
            (*old, *news) = (now.clone(), OnceCell::new());
        }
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
        !sorted::are_same(&self.old.members, &self.now.members)
    }

    /// `is_mover` is by slot.
    pub fn news(&self, bodies: &Bodies, is_mover: &Bits) -> &News {
        self.news.get_or_init(|| {
            let Self { old, now, .. } = self;
            let changed = sorted::differences(&old.members, &now.members)
                .chain(sorted::differences(&old.lent, &now.lent));
            let mut movers = Vec::new();
            now.shown().for_each(|slot| push_if(&mut movers, slot, is_mover.contains(slot)));
            movers.retain_mut(|mover| bodies.find(*mover).map(|local| *mover = local).is_some());
            Bits::default().sort_and_dedup(&mut movers);
            News { changed: changed.filter_map(|(slot, _)| bodies.find(slot)).collect(), movers }
        })
    }
}
