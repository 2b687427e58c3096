//! Who follows whom, now and at the last tick.

use super::table::Table;
use crate::{
    band::protocol::{FollowList, Followed, Slot},
    buffers::Map,
};
use std::collections::BTreeSet;

type Pairs = BTreeSet<(Slot, Slot)>;

#[derive(Default)]
pub(crate) struct Follows {
    /// `(watcher, target)`
    targets: Pairs,
    /// `(target, watcher)`
    followers: Pairs,
    /// `(target, watcher)`: the follows of the last tick that have ended since.
    ended: Pairs,
    changed: BTreeSet<Slot>,
    /// As of the last tick.
    lists: Map<Slot, FollowList>,
}

fn partners(pairs: &Pairs, of: Slot) -> impl Iterator<Item = Slot> {
    pairs.range((of, 0)..=(of, Slot::MAX)).map(|&(_, partner)| partner)
}

impl Follows {
    /// Whether the follow is new.
    pub(super) fn begin(&mut self, watcher: Slot, target: Slot) -> bool {
        let is_new = self.targets.insert((watcher, target));
        if is_new {
            self.followers.insert((target, watcher));
            self.changed.insert(watcher);
        }
        is_new
    }

    /// Whether there was such a follow.
    pub(super) fn end(&mut self, watcher: Slot, target: Slot) -> bool {
        let existed = self.targets.remove(&(watcher, target));
        if existed {
            self.followers.remove(&(target, watcher));
            self.changed.insert(watcher);
            if self.followed_before(watcher, target) {
                self.ended.insert((target, watcher));
            }
        }
        existed
    }

    /// Ends every follow that `entity` is part of, and returns its followers.
    pub(super) fn end_all(&mut self, entity: Slot) -> Vec<Slot> {
        for target in partners(&self.targets, entity).collect::<Vec<_>>() {
            self.end(entity, target);
        }
        let followers: Vec<_> = partners(&self.followers, entity).collect();
        for &follower in &followers {
            self.end(follower, entity);
        }
        followers
    }

    pub fn have_changed(&self, watcher: Slot) -> bool {
        self.changed.contains(&watcher)
    }

    fn followed_before(&self, watcher: Slot, target: Slot) -> bool {
        let list = self.lists.get(&watcher);
        list.is_some_and(|list| {
            list.binary_search_by_key(&target, |followed| followed.slot).is_ok()
        })
    }

    /// Who followed `target` at the last tick. One may come twice.
    pub fn old_followers(&self, target: Slot) -> impl Iterator<Item = Slot> {
        let candidates = partners(&self.followers, target).chain(partners(&self.ended, target));
        candidates.filter(move |&watcher| self.followed_before(watcher, target))
    }

    /// Every followed target, once for each follower.
    pub fn followed(&self) -> impl Iterator<Item = Slot> {
        self.followers.iter().map(|&(target, _)| target)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (Slot, Slot)> {
        self.targets.iter().copied()
    }

    /// As of the last tick.
    pub fn lists(&self) -> &Map<Slot, FollowList> {
        &self.lists
    }

    /// The lists that differ from [`Self::lists`].
    pub fn changed_lists(&self, table: &Table) -> Map<Slot, FollowList> {
        let list = |watcher| {
            partners(&self.targets, watcher)
                .map(|slot| Followed { slot, id: table[slot].id })
                .collect()
        };
        self.changed.iter().map(|&watcher| (watcher, list(watcher))).collect()
    }

    pub(super) fn commit(&mut self, changed_lists: &Map<Slot, FollowList>) {
        for (&watcher, list) in changed_lists {
            match list.is_empty() {
                true => self.lists.remove(&watcher),
                false => self.lists.insert(watcher, list.clone()),
            };
        }
        self.changed.clear();
        self.ended.clear();
    }
}
