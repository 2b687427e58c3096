//! A set of small numbers, one bit each.

use super::buffers;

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

    /// Whether the number was in the set.
    #[inline]
    pub fn remove(&mut self, number: u32) -> bool {
        self.words.get_mut(number as usize / 64).is_some_and(|word| {
            let before = *word;
            *word &= !(1 << (number % 64));
            *word != before
        })
    }

    /// Quick if the numbers come in about their order.
    pub fn extend(&mut self, numbers: impl Iterator<Item = u32>) {
        let (mut index, mut word) = (0, 0);
        for number in numbers {
            if number as usize / 64 != index {
                *buffers::entry(&mut self.words, index, 0) |= word;
                (index, word) = (number as usize / 64, 0);
            }
            word |= 1 << (number % 64);
        }
        *buffers::entry(&mut self.words, index, 0) |= word;
    }

    pub fn insert_all(&mut self, other: &Self) {
        self.words.resize(self.words.len().max(other.words.len()), 0);
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(u32) -> bool) {
        for (index, word) in (0..).zip(&mut self.words) {
            for bit in ones(*word) {
                *word &= !(u64::from(!keeps(64 * index + bit)) << bit);
            }
        }
    }

    /// For a set that is empty, before and after. Many numbers take only linear time.
    pub fn sort_and_dedup(&mut self, numbers: &mut Vec<u32>) {
        let words = numbers.iter().max().map_or(0, |highest| highest / 64) as usize;
        if numbers.len() < words / 8 {
            numbers.sort_unstable();
            return numbers.dedup();
        }
        self.words.resize(words + 1, 0);
        numbers.drain(..).for_each(|it| self.words[it as usize / 64] |= 1 << (it % 64));
        self.iter().for_each(|number| numbers.push(number));
        self.clear();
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
