//! Sets of small numbers.

use fixedbitset::FixedBitSet;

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

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The members, rising.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.ones().map(|number| number as u32)
    }

    /// The members that `other` has too.
    pub fn shared_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> {
        self.iter().filter(|&number| other.contains(number))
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
