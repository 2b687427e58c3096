//! How buffers grow and shrink, so that steady ticks allocate little and memory follows the load.

/// A hash map with a fast hasher, seeded at random.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, hashbrown::DefaultHashBuilder>;

/// [`recycle`], for a map.
pub(crate) fn recycle_map<K: Eq + std::hash::Hash, V>(map: &mut Map<K, V>) {
    let needed = map.len().max(256);
    map.clear();
    if map.capacity() > 4 * needed {
        map.shrink_to(needed);
    }
}

/// Empties a buffer for reuse. It keeps its memory unless a burst left it far more than it just used.
pub(crate) fn recycle<T>(buffer: &mut Vec<T>) {
    const ALWAYS_KEPT_BYTES: usize = 64 << 10;
    let needed = buffer.len().max(ALWAYS_KEPT_BYTES / size_of::<T>());
    buffer.clear();
    if buffer.capacity() > 3 * needed {
        buffer.shrink_to(needed + needed / 4);
    }
}

/// Appends an item or not, without a branch for the processor to guess at.
#[inline(always)]
pub(crate) fn push_if<T: Copy>(list: &mut Vec<T>, item: T, wanted: bool) {
    let len = list.len() + usize::from(wanted);
    list.push(item);
    list.truncate(len);
}

/// Appends `from[range]`. Most ranges are short, and copying a fixed number, past the range's end,
/// is faster than stopping there.
#[inline(always)]
pub(crate) fn append_range<T: Copy>(list: &mut Vec<T>, from: &[T], range: std::ops::Range<usize>) {
    const SHORT: usize = 24;
    let len = list.len() + range.len();
    match from[range.start..].first_chunk::<SHORT>() {
        Some(padded) if range.len() <= SHORT => list.extend_from_slice(padded),
        _ => list.extend_from_slice(&from[range]),
    }
    list.truncate(len);
}

/// Makes room in a long-lived table, growing it by an eighth where `Vec` would double it.
#[inline]
pub(crate) fn reserve_gently<T>(table: &mut Vec<T>, additional: usize) {
    if table.capacity() - table.len() < additional {
        table.reserve_exact(additional + table.len() / 8 + 16);
    }
}

/// Gives a long-lived table `len` entries. Its memory follows it up and down.
pub(crate) fn fit<T: Clone + Default>(table: &mut Vec<T>, len: usize) {
    reserve_gently(table, len.saturating_sub(table.len()));
    table.resize(len, T::default());
    table.shrink_to(2 * len + 1024);
}

/// The entry at `index` of a table that grows on demand.
#[inline]
pub(crate) fn entry<T: Clone>(table: &mut Vec<T>, index: usize, vacant: T) -> &mut T {
    if index >= table.len() {
        grow(table, index + 1, vacant);
    }
    &mut table[index]
}

#[cold]
fn grow<T: Clone>(table: &mut Vec<T>, len: usize, vacant: T) {
    reserve_gently(table, len - table.len());
    table.resize(len, vacant);
}
