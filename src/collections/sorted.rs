//! Sets of numbers, as sorted slices.

/// Makes a set of any numbers. It is quick if they are a few sorted runs.
pub(crate) fn set_of<T: Ord>(numbers: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut set: Vec<_> = numbers.into_iter().collect();
    set.sort();
    set.dedup();
    set
}
