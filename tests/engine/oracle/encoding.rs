//! The forms of a tick that let a game encode once must agree with its changes.

use ninegrid::{Broadcast, Change, Target, Tick};
use std::collections::BTreeSet;

/// A tick's targets, by key.
pub struct Keys(Vec<Option<Target>>);

impl Keys {
    /// Checks the broadcasts, the keys and the targets on the way.
    pub fn of(tick: &Tick) -> Self {
        let mut keys = Self(vec![None; tick.key_count()]);
        let mut ids = BTreeSet::new();
        for &target in tick.targets() {
            let twin = keys.0[target.key as usize].replace(target);
            assert!(twin.is_none() && ids.insert(target.id), "{target:?} is listed twice");
        }
        keys.assert_flags(tick);
        tick.broadcasts().for_each(assert_shared);
        let watchers = tick.broadcasts().flat_map(|broadcast| broadcast.watchers()).copied();
        assert!(watchers.eq(tick.changes().map(|change| change.watcher())));
        keys
    }

    /// The target of each id of a list, found by its key.
    pub fn targets(&self, ids: &[u64], keys: &[u32]) -> impl Iterator<Item = &Target> {
        assert_eq!(ids.len(), keys.len(), "{keys:?} are not the keys of {ids:?}");
        ids.iter().zip(keys).map(|(&id, &key)| {
            let target = self.0[key as usize].as_ref().filter(|target| target.id == id);
            target.unwrap_or_else(|| panic!("key {key} doesn't lead to {id}"))
        })
    }

    /// Each target says just which lists it is in, and is in some.
    fn assert_flags(&self, tick: &Tick) {
        let mut found = vec![([false; 3], 0); self.0.len()];
        for change in tick.changes() {
            let lists = [change.entered_keys(), change.moved_keys(), change.jumped_keys()];
            for (list, keys) in lists.into_iter().enumerate() {
                for &key in keys {
                    found[key as usize].0[list] = true;
                }
            }
            for (&key, fields) in change.touched_keys().iter().zip(change.touched_fields()) {
                found[key as usize].1 |= fields;
            }
        }
        for target in tick.targets() {
            let lists = [target.has_entered, target.has_moved, target.has_jumped];
            assert_eq!((lists, target.touched_fields), found[target.key as usize], "{target:?}");
            assert!(lists.contains(&true) || target.touched_fields != 0, "{target:?} has no event");
        }
    }
}

/// Each watcher is told the shared change, less its own move.
fn assert_shared(broadcast: Broadcast) {
    fn rest(change: Change<'_>) -> impl PartialEq {
        let ids = [change.left(), change.entered(), change.jumped(), change.touched()];
        let cells = [change.cells_left(), change.cells_entered()];
        (change.is_reset(), ids, change.touched_fields(), change.signals(), cells)
    }
    let shared = broadcast.shared();
    assert_eq!(broadcast.watchers().first(), Some(&shared.watcher()));
    for change in broadcast.changes() {
        let others = shared.moved_sightings().filter(|target| target.id != change.watcher());
        let others: Vec<_> = others.map(|target| (target.id, target.position)).collect();
        let own = change.moved_sightings().map(|target| (target.id, target.position));
        let mut lists = [others, own.collect()];
        for list in &mut lists {
            list.sort_by_key(|&(id, _)| id);
        }
        let is_same = lists[0] == lists[1] && rest(change) == rest(shared);
        assert!(is_same, "{change:?} is no part of {broadcast:?}");
    }
}
