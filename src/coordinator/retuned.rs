//! What a world needs until its first tick, if its last was under other rules.

use crate::{collections::sorted, table::Slot};

pub(super) struct Retuned {
    /// Each target, with a watcher that had it in its list. Under these rules that may not be near.
    watchers: Vec<(Slot, Slot)>,
    /// The last tick's wakers, if those rules didn't count them. Counted with the first tick's, they
    /// make it report all that is watched.
    pub uncounted_wakers: Vec<(Slot, i32)>,
}

impl Retuned {
    /// `seen` has pairs of a watcher and a target, and `woken` a target for each of its wakers.
    pub fn new(seen: &[(Slot, Slot)], woken: Vec<Slot>) -> Self {
        Self {
            watchers: sorted::set_of(seen.iter().map(|&(watcher, target)| (target, watcher))),
            uncounted_wakers: woken.into_iter().map(|target| (target, 1)).collect(),
        }
    }

    pub fn watchers_of(&self, target: Slot) -> impl Iterator<Item = Slot> {
        let from = self.watchers.partition_point(|pair| pair.0 < target);
        self.watchers[from..].iter().take_while(move |pair| pair.0 == target).map(|pair| pair.1)
    }
}
