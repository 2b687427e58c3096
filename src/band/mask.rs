//! Some of the gathered targets: a bit for each lane, in words of 64.

use crate::bits::ones;
use std::ops::Index;

#[derive(Default)]
pub(super) struct Mask(Vec<u64>);

impl Mask {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, word: u64) {
        self.0.push(word);
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    /// Starts over, with those of `lanes` that pass `test`.
    #[inline(always)]
    pub fn fill<T>(&mut self, lanes: &[T], test: impl Fn(&T) -> bool) {
        let word =
            |lanes: &[T]| lanes.iter().rfold(0, |word, lane| 2 * word + u64::from(test(lane)));
        self.0.clear();
        self.0.extend(lanes.chunks(64).map(word));
    }

    /// Replaces each word with what `change` makes of its place and its bits.
    #[inline(always)]
    pub fn update(&mut self, mut change: impl FnMut(usize, u64) -> u64) {
        for (word, bits) in self.0.iter_mut().enumerate() {
            *bits = change(word, *bits);
        }
    }

    #[inline(always)]
    pub fn retain(&mut self, mut test: impl FnMut(usize) -> bool) {
        self.update(|word, bits| {
            ones(bits).map(|bit| u64::from(test(64 * word + bit as usize)) << bit).sum()
        });
    }

    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (word, &bits) in self.0.iter().enumerate() {
            for bit in ones(bits) {
                visit(64 * word + bit as usize);
            }
        }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.0.iter().map(|bits| bits.count_ones() as usize).sum()
    }
}

impl Index<usize> for Mask {
    type Output = u64;

    #[inline(always)]
    fn index(&self, word: usize) -> &u64 {
        &self.0[word]
    }
}
