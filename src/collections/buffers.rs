//! How buffers grow and shrink, so that steady ticks allocate little and memory follows the load.

use super::Map;
use std::hash::Hash;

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
