//! An ordered set of numbers that takes no allocation while it is no larger than a party.

use std::{collections::BTreeSet, iter};

const FEW: usize = 5;

pub(crate) enum SmallSet {
    /// The first `len`, in rising order.
    Few {
        numbers: [u64; FEW],
        len: u8,
    },
    Many(BTreeSet<u64>),
}

impl Default for SmallSet {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl SmallSet {
    pub const EMPTY: Self = Self::Few { numbers: [0; FEW], len: 0 };

    pub fn len(&self) -> usize {
        match self {
            Self::Few { len, .. } => usize::from(*len),
            Self::Many(numbers) => numbers.len(),
        }
    }

    pub fn contains(&self, number: u64) -> bool {
        match self {
            Self::Few { numbers, len } => numbers[..usize::from(*len)].contains(&number),
            Self::Many(numbers) => numbers.contains(&number),
        }
    }

    /// Takes a number out if it is in, and else puts it in.
    pub fn toggle(&mut self, number: u64) {
        let count = self.len();
        match self {
            Self::Many(numbers) => _ = numbers.remove(&number) || numbers.insert(number),
            Self::Few { numbers, len } => match numbers[..count].binary_search(&number) {
                Ok(place) => {
                    numbers.copy_within(place + 1.., place);
                    *len -= 1;
                }
                Err(place) if count < FEW => {
                    numbers.copy_within(place..count, place + 1);
                    (numbers[place], *len) = (number, *len + 1);
                }
                Err(_) => *self = Self::Many(numbers.iter().copied().chain([number]).collect()),
            },
        }
    }

    /// In rising order, as is the next.
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        let (few, many) = match self {
            Self::Few { numbers, len } => (&numbers[..usize::from(*len)], None),
            Self::Many(numbers) => (&[][..], Some(numbers)),
        };
        few.iter().chain(many.into_iter().flatten()).copied()
    }

    /// Those that only one of the two has.
    pub fn symmetric_difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u64> {
        let (mut ours, mut theirs) = (self.iter().peekable(), other.iter().peekable());
        iter::from_fn(move || {
            loop {
                match (ours.peek(), theirs.peek()) {
                    (Some(a), Some(b)) if a == b => _ = (ours.next(), theirs.next()),
                    (Some(a), Some(b)) if a > b => return theirs.next(),
                    (Some(_), _) => return ours.next(),
                    (None, _) => return theirs.next(),
                }
            }
        })
    }
}
