//! Sets of numbers, as sorted slices.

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
        // Most are in both.
        while let (Some(a), Some(b)) = (old.first_chunk::<8>(), new.first_chunk())
            && a == b
        {
            (old, new) = (&old[8..], &new[8..]);
        }
        let same = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        (old, new) = (&old[same..], &new[same..]);
        let is_new = old.first().is_none_or(|a| new.first().is_some_and(|b| b < a));
        Some((*if is_new { &mut new } else { &mut old }.split_off_first()?, is_new))
    })
}

/// Makes a set of any numbers. It is quick if they are a few sorted runs.
pub(crate) fn set_of<T: Ord>(numbers: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut set: Vec<_> = numbers.into_iter().collect();
    set.sort();
    set.dedup();
    set
}
