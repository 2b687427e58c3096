//! What each of a band's own watchers saw at the last tick, and whom it follows.

use super::{bodies::Local, renumbering::Renumbering};
use crate::collections::{
    bits::Bits,
    buffers,
    prefetch::{prefetch, prefetch_lines},
};

#[derive(Clone, Default)]
pub(super) struct List {
    /// Its sight, less what a plain view holds.
    pub seen: Vec<Local>,
    pub follows: Vec<Local>,
}

/// Only a watcher that has anything in its list has one.
#[derive(Default)]
pub(super) struct Lists {
    by_watcher: Vec<Option<Box<List>>>,
    holders: Bits,
}

impl Lists {
    #[inline(always)]
    pub fn holders(&self) -> &Bits {
        &self.holders
    }

    #[inline(always)]
    pub fn take(&mut self, watcher: Local) -> Option<Box<List>> {
        self.holders.remove(watcher).then(|| self.by_watcher[watcher as usize].take())?
    }

    /// Gives the list back if it is empty.
    #[inline(always)]
    pub fn put(&mut self, watcher: Local, list: Box<List>) -> Option<Box<List>> {
        if list.seen.is_empty() && list.follows.is_empty() {
            return Some(list);
        }
        self.holders.insert(watcher);
        buffers::entry(&mut self.by_watcher, watcher as usize, None).replace(list)
    }

    pub fn edit(&mut self, watcher: Local, edit: impl FnOnce(&mut List)) {
        let mut list = self.take(watcher).unwrap_or_default();
        edit(&mut list);
        self.put(watcher, list);
    }

    /// The copies are made in the watchers' order, so most of them lie in that order too.
    pub fn renumbered(&self, numbers: &Renumbering) -> Self {
        let mut lists = Self::default();
        for (new, &old) in (0..).zip(&numbers.olds) {
            if let Some(Some(list)) = self.by_watcher.get(old as usize) {
                let [seen, follows] = [&list.seen, &list.follows].map(|it| numbers.apply_to(it));
                lists.put(new, Box::new(List { seen, follows }));
            }
        }
        lists
    }

    /// A list is three loads away, so each is started for a different one of the watchers to come.
    #[inline(always)]
    pub fn prefetch(&self, [next, soon, later]: [Local; 3]) {
        let of = |watcher: Local| self.by_watcher.get(watcher as usize)?.as_deref();
        prefetch(&self.by_watcher, later as usize);
        of(soon).inspect(|list| prefetch(std::slice::from_ref(*list), 0));
        if let Some(List { seen, follows }) = of(next) {
            prefetch_lines(seen, 0, seen.len().div_ceil(16).min(8));
            prefetch(follows, 0);
        }
    }
}
