//! How buffers grow and shrink, so that steady ticks allocate little and memory follows the load.

use super::Map;
use std::{hash::Hash, ops::Range};

/// Empties a buffer for reuse. It keeps its memory unless a burst left it far more than it just used.
pub(crate) fn recycle<T>(buffer: &mut Vec<T>) {
    /// This is small, as a process may have thousands of small worlds.
    const ALWAYS_KEPT_BYTES: usize = 8 << 10;
    let needed = buffer.len().max(ALWAYS_KEPT_BYTES / size_of::<T>());
    buffer.clear();
    if buffer.capacity() > 4 * needed {
        buffer.shrink_to(2 * needed);
    }
}

/// [`recycle`], for a map.
pub(crate) fn recycle_map<K: Eq + Hash, V>(map: &mut Map<K, V>) {
    let needed = map.len().max(256);
    map.clear();
    if map.capacity() > 4 * needed {
        map.shrink_to(needed);
    }
}

/// Makes room in a long-lived list, which grows by an eighth where `Vec` would double.
#[inline]
pub(crate) fn reserve_gently<T>(list: &mut Vec<T>, additional: usize) {
    if list.capacity() - list.len() < additional {
        list.reserve_exact(additional + list.len() / 8 + 4);
    }
}

/// Makes a long-lived table at least `len` long.
#[inline(always)]
pub(crate) fn lengthen<T: Clone>(table: &mut Vec<T>, len: usize, vacant: impl FnOnce() -> T) {
    #[cold]
    fn grow<T: Clone>(table: &mut Vec<T>, len: usize, vacant: impl FnOnce() -> T) {
        reserve_gently(table, len - table.len());
        table.resize(len, vacant());
    }
    if table.len() < len {
        grow(table, len, vacant);
    }
}

/// For where no processor could guess whether an item is wanted, so there is no branch on that.
#[inline(always)]
pub(crate) fn push_if<T: Copy>(list: &mut Vec<T>, is_wanted: bool, item: T) {
    let len = list.len() + usize::from(is_wanted);
    list.push(item);
    list.truncate(len);
}

/// Appends a stretch of `from`. No processor could guess how long a short one is, so of those it copies
/// `FEW` items, and takes the surplus back.
#[inline(always)]
pub(crate) fn append_short<const FEW: usize, T: Copy>(
    list: &mut Vec<T>,
    from: &[T],
    places: Range<usize>,
) {
    let len = list.len() + places.len();
    match from[places.start..].first_chunk::<FEW>().filter(|_| places.len() <= FEW) {
        // The compiler would make a call of one long copy.
        Some(few) => few.chunks(8).for_each(|piece| list.extend_from_slice(piece)),
        None => list.extend_from_slice(&from[places]),
    }
    list.truncate(len);
}

/// Appends the items that are wanted, with no branch on which are.
#[inline(always)]
pub(crate) fn append_those<T: Copy>(
    list: &mut Vec<T>,
    items: &[T],
    is_wanted: impl Fn(&T) -> bool,
) {
    let mut len = list.len();
    list.extend_from_slice(items);
    let places = &mut list[..];
    for item in items {
        places[len] = *item;
        len += usize::from(is_wanted(item));
    }
    list.truncate(len);
}
