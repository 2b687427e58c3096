//! Sets of small numbers.

use fixedbitset::FixedBitSet;
use std::ops::Range;

/// A set of small numbers, which grows as it needs to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bits(FixedBitSet);

impl Bits {
    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.0.contains(number as usize)
    }

    #[inline]
    pub fn insert(&mut self, number: u32) {
        if number as usize >= self.0.len() {
            self.grow(number);
        }
        self.0.insert(number as usize);
    }

    #[cold]
    fn grow(&mut self, number: u32) {
        self.0.grow((number as usize + 1) * 9 / 8);
    }

    #[inline]
    pub fn set(&mut self, number: u32, is_member: bool) {
        if is_member {
            self.insert(number);
        } else if self.contains(number) {
            self.0.remove(number as usize);
        }
    }

    pub fn insert_all(&mut self, other: &Self) {
        self.0.union_with(&other.0);
    }

    /// How long to make the parts of the numbers below `bound`, so that there are at most `count`.
    pub fn part_len(bound: usize, count: usize) -> usize {
        bound.div_ceil(count).max(1).next_multiple_of(BLOCK)
    }

    /// Makes room for the numbers below `bound`, and cuts it into parts of a [length](Self::part_len).
    pub fn parts(&mut self, bound: usize, len: usize) -> impl Iterator<Item = BitsPart<'_>> + Send {
        if bound > self.0.len() {
            self.grow(bound as u32);
        }
        let chunks = self.0.as_mut_slice().chunks_mut(len / BLOCK);
        (0..).step_by(len / BLOCK).zip(chunks).map(|(first, blocks)| BitsPart { first, blocks })
    }

    pub fn len(&self) -> usize {
        self.0.count_ones(..)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The members, rising.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.ones().map(|number| number as u32)
    }

    /// The members that `other` lacks.
    pub fn without<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> {
        let blocks =
            self.0.as_slice().iter().zip(other.0.as_slice().iter().chain(std::iter::repeat(&0)));
        let own = (0..).step_by(BLOCK).zip(blocks.map(|(own, other)| own & !other));
        own.flat_map(|(first, block)| ones(block as u64).map(move |bit| first + bit as u32))
    }

    /// The members that `other` has too.
    pub fn shared_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> {
        self.iter().filter(|&number| other.contains(number))
    }
}

const BLOCK: usize = usize::BITS as usize;

/// A run of a set's numbers, which one thread can change while another changes the next.
pub(crate) struct BitsPart<'a> {
    /// The place of its first block in the whole.
    first: usize,
    blocks: &'a mut [usize],
}

impl BitsPart<'_> {
    /// The same run, as a value that a loop can keep in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> BitsPart<'_> {
        BitsPart { first: self.first, blocks: self.blocks }
    }

    /// Takes out the members of each block of numbers that it has many of, and hands `take` that block,
    /// counted from the start of the run.
    #[inline(always)]
    pub fn drain_dense(&mut self, mut take: impl FnMut(Range<usize>)) {
        for (place, block) in self.blocks.iter_mut().enumerate() {
            if *block != 0 && block.count_ones() > usize::BITS / 2 {
                *block = 0;
                take(place * BLOCK..(place + 1) * BLOCK);
            }
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, number: u32) {
        self.insert_if(number, true);
    }

    #[inline(always)]
    pub fn insert_if(&mut self, number: u32, is_member: bool) {
        self.blocks[number as usize / BLOCK - self.first] |=
            usize::from(is_member) << (number as usize % BLOCK);
    }

    /// Hands `take` each member, rising, a while after it has handed it to `announce`.
    #[inline(always)]
    pub fn for_each<T>(
        &self,
        context: &mut T,
        announce: impl Fn(&T, u32),
        mut take: impl FnMut(&mut T, u32),
    ) {
        let (mut members, mut count) = ([0; 2 * BLOCK], 0);
        for (place, &block) in (self.first..).zip(&*self.blocks) {
            for number in ones(block as u64).map(|bit| (place * BLOCK + bit) as u32) {
                announce(context, number);
                members[count % members.len()] = number;
                count += 1;
            }
            if count >= BLOCK || place + 1 == self.first + self.blocks.len() {
                members[..std::mem::take(&mut count)]
                    .iter()
                    .for_each(|&number| take(context, number));
            }
        }
    }
}

/// The places of the bits that are set, rising.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
