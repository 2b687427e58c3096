//! An immutable set of numbers that is cheap to share, and to compare 64 numbers at a time.

use super::{bits::ones, buffers};
use serde::{Deserialize, Serialize};
use std::{mem, sync::Arc};

/// In rising order, and none of them empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SharedSet(Arc<[Word]>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Word {
    /// A multiple of 64.
    first: u32,
    bits: u64,
}

impl Word {
    #[inline(always)]
    fn numbers(self) -> impl Iterator<Item = u32> {
        ones(self.bits).map(move |bit| self.first | bit)
    }
}

impl SharedSet {
    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        let place = self.0.binary_search_by_key(&(number & !63), |word| word.first);
        place.is_ok_and(|place| self.0[place].bits >> (number % 64) & 1 == 1)
    }

    /// In rising order, as are the next two.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|word| word.numbers())
    }

    /// Each multiple of 64 from which on it has any, with a bit for each of those 64.
    #[inline]
    pub fn words(&self) -> impl Iterator<Item = (u32, u64)> {
        self.0.iter().map(|word| (word.first, word.bits))
    }

    #[inline]
    pub fn without(&self, other: &Self) -> impl Iterator<Item = u32> {
        self.words_without(other).flat_map(Word::numbers)
    }

    pub fn less(&self, other: &Self) -> Self {
        Self(self.words_without(other).filter(|word| word.bits != 0).collect())
    }

    pub fn with(&self, other: &Self) -> Self {
        let mut maker = SetMaker::default();
        [self, other].into_iter().for_each(|set| maker.add_set(set));
        maker.finish()
    }

    /// Each number that only one of the two has, with whether that is `new`.
    pub fn differences<'a>(&'a self, new: &'a Self) -> impl Iterator<Item = (u32, bool)> {
        self.without(new).map(|it| (it, false)).chain(new.without(self).map(|it| (it, true)))
    }

    fn words_without(&self, other: &Self) -> impl Iterator<Item = Word> {
        let words = if Arc::ptr_eq(&self.0, &other.0) { &[] } else { &*self.0 };
        let mut others = other.0.iter().peekable();
        words.iter().map(move |&Word { first, bits }| {
            while others.next_if(|other| other.first < first).is_some() {}
            let other = others.next_if(|other| other.first == first);
            Word { first, bits: bits & !other.map_or(0, |other| other.bits) }
        })
    }
}

impl PartialEq for SharedSet {
    /// Costs nothing if they are one and the same.
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl FromIterator<u32> for SharedSet {
    fn from_iter<I: IntoIterator<Item = u32>>(numbers: I) -> Self {
        let mut numbers: Vec<_> = numbers.into_iter().collect();
        numbers.sort_unstable();
        let word = |numbers: &[u32]| Word {
            first: numbers[0] & !63,
            bits: numbers.iter().fold(0, |bits, number| bits | 1 << (number % 64)),
        };
        Self(numbers.chunk_by(|a, b| a / 64 == b / 64).map(word).collect())
    }
}

/// Makes one set after another, each at the cost of what is put into it. Its memory is a bit for each
/// number up to the highest.
#[derive(Default)]
pub(crate) struct SetMaker {
    words: Vec<u64>,
    /// The places of those that aren't empty.
    filled: Vec<u32>,
}

impl SetMaker {
    #[inline(always)]
    fn add_word(&mut self, place: u32, bits: u64) {
        let word = buffers::entry(&mut self.words, place as usize, 0);
        if mem::replace(word, *word | bits) == 0 {
            self.filled.push(place);
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, number: u32) {
        self.add_word(number / 64, 1 << (number % 64));
    }

    pub fn add(&mut self, numbers: &[u32]) {
        let highest = numbers.iter().copied().fold(0, u32::max) as usize / 64;
        if numbers.len() < highest {
            return numbers.iter().for_each(|&number| self.insert(number));
        }
        // So many that it is quicker to look afterwards which words are filled.
        buffers::entry(&mut self.words, highest, 0);
        let words = &mut self.words[..];
        numbers.iter().for_each(|&number| words[number as usize / 64] |= 1 << (number % 64));
        self.filled.retain(|&place| place as usize > highest);
        self.filled.extend((0..).zip(&words[..=highest]).filter(|it| *it.1 != 0).map(|it| it.0));
    }

    pub fn add_set(&mut self, set: &SharedSet) {
        for word in set.0.iter().filter(|word| word.bits != 0) {
            self.add_word(word.first / 64, word.bits);
        }
    }

    pub fn finish(&mut self) -> SharedSet {
        // They are mostly a few sorted runs.
        self.filled.sort();
        let word =
            |place| Word { first: 64 * place, bits: mem::take(&mut self.words[place as usize]) };
        SharedSet(self.filled.drain(..).map(word).collect())
    }
}
