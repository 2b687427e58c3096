//! A short list for each of some numbers. A number without one costs a sixth of an empty `Vec`.

use super::{buffers, key_index::NO_ROW, prefetch::prefetch};

#[derive(Default)]
pub(crate) struct SparseLists {
    /// By number.
    places: Vec<u32>,
    lists: Vec<Vec<u32>>,
    vacant: Vec<u32>,
}

impl SparseLists {
    #[inline]
    fn place(&self, number: u32) -> usize {
        self.places.get(number as usize).copied().unwrap_or(NO_ROW) as usize
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u32] {
        self.lists.get(self.place(number)).map_or(&[], |list| list)
    }

    #[inline]
    pub fn edit(&mut self, number: u32, edit: impl FnOnce(&mut Vec<u32>)) {
        let place = buffers::entry(&mut self.places, number as usize, NO_ROW);
        if *place == NO_ROW {
            *place = self.vacant.pop().unwrap_or(self.lists.len() as u32);
        }
        let list = buffers::entry(&mut self.lists, *place as usize, Vec::new());
        edit(list);
        buffers::trim(list);
        if list.is_empty() {
            self.vacant.push(std::mem::replace(place, NO_ROW));
        }
    }

    /// Fetches what [`Self::get`] reads, for all these numbers together.
    #[inline]
    pub fn prefetch(&self, numbers: impl Iterator<Item = u32> + Clone) {
        numbers.clone().for_each(|number| prefetch(&self.places, number as usize));
        numbers.for_each(|number| prefetch(&self.lists, self.place(number)));
    }
}
