//! Who follows whom, now and at the last tick.

use super::rows::Slot;
use std::collections::BTreeSet;

type Pairs = BTreeSet<(Slot, Slot)>;

/// A follow of a removed target stays listed until the tick that reports the removal, so that
/// however many follow it, they don't hold that tick up.
#[derive(Default)]
pub(crate) struct Follows {
    /// `(watcher, target)`
    targets: Pairs,
    /// `(target, watcher)`
    followers: Pairs,
    /// `(target, watcher)`: the follows that have begun or ended since the last tick.
    toggled: Pairs,
}

fn partners(pairs: &Pairs, of: Slot) -> impl Iterator<Item = Slot> {
    pairs.range((of, 0)..=(of, Slot::MAX)).map(|&(_, partner)| partner)
}

impl Follows {
    /// Whether that is a change.
    pub(super) fn set(&mut self, watcher: Slot, target: Slot, follows: bool) -> bool {
        let has_changed = match follows {
            true => {
                self.targets.insert((watcher, target)) && self.followers.insert((target, watcher))
            }
            false => {
                self.targets.remove(&(watcher, target)) && self.followers.remove(&(target, watcher))
            }
        };
        if has_changed && !self.toggled.insert((target, watcher)) {
            self.toggled.remove(&(target, watcher));
        }
        has_changed
    }

    pub fn targets_of(&self, watcher: Slot) -> impl Iterator<Item = Slot> {
        partners(&self.targets, watcher)
    }

    pub fn followers_of(&self, target: Slot) -> impl Iterator<Item = Slot> {
        partners(&self.followers, target)
    }

    /// Who followed `target` at the last tick.
    pub fn old_followers_of(&self, target: Slot) -> impl Iterator<Item = Slot> {
        let is_in = move |pairs: &Pairs, watcher: &Slot| pairs.contains(&(target, *watcher));
        let kept = self.followers_of(target).filter(move |it| !is_in(&self.toggled, it));
        kept.chain(partners(&self.toggled, target).filter(move |it| !is_in(&self.followers, it)))
    }

    /// Ends the follows of a target that is gone.
    pub(super) fn forget(&mut self, target: Slot) {
        for watcher in self.followers_of(target).collect::<Vec<_>>() {
            self.targets.remove(&(watcher, target));
            self.followers.remove(&(target, watcher));
        }
    }

    pub(super) fn commit(&mut self) {
        self.toggled.clear();
    }
}
