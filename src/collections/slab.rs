//! A list whose items keep their numbers while others come and go.

use serde::{Deserialize, Serialize};

/// A removed item stays as it was until its number is used again. Unlike the `slab` crate's, a copy
/// that has been through serde hands out the same numbers next.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Slab<T> {
    items: Vec<T>,
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slab<T> {
    /// Every item's number is below this.
    pub fn bound(&self) -> u32 {
        self.items.len() as u32
    }

    pub fn insert(&mut self, item: T) -> u32 {
        let Some(number) = self.free.pop() else {
            super::buffers::reserve_gently(&mut self.items, 1);
            self.items.push(item);
            return self.bound() - 1;
        };
        self[number] = item;
        number
    }

    pub fn remove(&mut self, number: u32) {
        self.free.push(number);
    }
}

impl<T> std::ops::Index<u32> for Slab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}

impl<T> std::ops::IndexMut<u32> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.items[number as usize]
    }
}
