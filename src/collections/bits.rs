//! A set of small numbers, one bit each.

use super::{buffers, prefetch::AHEAD};

#[derive(Clone, Debug, Default)]
pub(crate) struct Bits {
    /// Only as many as the highest number since it was last cleared needs.
    words: Vec<u64>,
}

impl Bits {
    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.words.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Whether the number is new to the set.
    #[inline]
    pub fn insert(&mut self, number: u32) -> bool {
        let word = buffers::entry(&mut self.words, number as usize / 64, 0);
        let before = *word;
        *word |= 1 << (number % 64);
        *word != before
    }

    /// [`Self::insert`] for a loop over numbers below `end`.
    #[inline(always)]
    pub fn inserter(&mut self, end: usize) -> impl FnMut(u32) {
        self.words.resize(self.words.len().max(end.div_ceil(64)), 0);
        let words = &mut self.words[..];
        move |number| words[number as usize / 64] |= 1 << (number % 64)
    }

    /// Whether the number was in the set.
    #[inline]
    pub fn remove(&mut self, number: u32) -> bool {
        self.words.get_mut(number as usize / 64).is_some_and(|word| {
            let before = *word;
            *word &= !(1 << (number % 64));
            *word != before
        })
    }

    pub fn insert_all(&mut self, other: &Self) {
        self.words.resize(self.words.len().max(other.words.len()), 0);
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    /// A bit for each of the 64 numbers from a multiple of 64 on.
    #[inline(always)]
    pub fn word_at(&self, first: u32) -> u64 {
        self.words.get(first as usize / 64).copied().unwrap_or(0)
    }

    pub fn clear(&mut self) {
        self.words.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    /// In rising order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        (0..)
            .zip(&self.words)
            .flat_map(|(index, &word)| ones(word).map(move |bit| 64 * index + bit))
    }

    /// Shows `visit` each in rising order, with a number for it to prefetch: mostly one a little later.
    #[inline(always)]
    pub fn for_each_with_later(&self, mut visit: impl FnMut(u32, u32)) {
        const CHUNK: usize = 256;
        let (mut numbers, mut len) = ([0; CHUNK + 64 + AHEAD], 0);
        for (index, &word) in (0..).zip(&self.words) {
            for bit in ones(word) {
                numbers[len] = 64 * index + bit;
                len += 1;
            }
            let is_last = index as usize + 1 == self.words.len();
            if len >= CHUNK || is_last {
                let end = if is_last { len } else { len - AHEAD };
                for (&number, &later) in numbers[..end].iter().zip(&numbers[AHEAD..]) {
                    visit(number, later);
                }
                numbers.copy_within(end..len, 0);
                len -= end;
            }
        }
    }
}

/// The places of a word's set bits, lowest first.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        (word != 0).then(|| {
            let lowest = word.trailing_zeros();
            word &= word - 1;
            lowest
        })
    })
}
