//! Sets of numbers, as sorted slices.

use std::cmp::Ordering;

/// Costs nothing if they are one and the same.
#[inline]
pub(crate) fn are_same(a: &[u32], b: &[u32]) -> bool {
    std::ptr::eq(a, b) || a == b
}

/// Each number that only one of the two has, with whether that is `new`.
pub(crate) fn differences<'a>(
    mut old: &'a [u32],
    mut new: &'a [u32],
) -> impl Iterator<Item = (u32, bool)> + 'a {
    if std::ptr::eq(old, new) {
        (old, new) = (&[], &[]);
    }
    std::iter::from_fn(move || {
        loop {
            let order = match (old.first(), new.first()) {
                (Some(a), Some(b)) => a.cmp(b),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            match order {
                Ordering::Less => return Some((*old.split_off_first()?, false)),
                Ordering::Greater => return Some((*new.split_off_first()?, true)),
                Ordering::Equal => (old, new) = (&old[1..], &new[1..]),
            }
        }
    })
}

/// Makes a set of any numbers. It is quick if they are a few sorted runs.
pub(crate) fn set_of<T: Ord>(numbers: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut set: Vec<_> = numbers.into_iter().collect();
    set.sort();
    set.dedup();
    set
}
