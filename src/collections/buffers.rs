//! How buffers grow and shrink, so that steady ticks allocate little and memory follows the load.

/// A hash map with a fast hasher, seeded at random.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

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
    let needed = needed(buffer);
    buffer.clear();
    if buffer.capacity() > 3 * needed {
        buffer.shrink_to(needed + needed / 4);
    }
}

/// An empty buffer with the memory of another, for items that differ only in what they borrow.
pub(crate) fn reborrowed<T, U>(buffer: Vec<T>) -> Vec<U> {
    // The standard library collects in place.
    buffer.into_iter().filter_map(|_| None).collect()
}

/// Whether a buffer has a good deal more memory than it uses.
pub(crate) fn is_roomy<T>(buffer: &Vec<T>) -> bool {
    buffer.capacity() > needed(buffer) + needed(buffer) / 3
}

/// Gives back most of that.
pub(crate) fn fit<T>(buffer: &mut Vec<T>) {
    buffer.shrink_to(needed(buffer) + needed(buffer) / 8);
}

fn needed<T>(buffer: &[T]) -> usize {
    /// No more, as a process may have thousands of small worlds.
    const ALWAYS_KEPT_BYTES: usize = 8 << 10;
    buffer.len().max(ALWAYS_KEPT_BYTES / size_of::<T>())
}

/// Appends an item or not, without a branch for the processor to guess at.
#[inline(always)]
pub(crate) fn push_if<T: Copy>(list: &mut Vec<T>, item: T, wanted: bool) {
    let len = list.len() + usize::from(wanted);
    list.push(item);
    list.truncate(len);
}

/// `retain`, without such a branch.
#[inline(always)]
pub(crate) fn keep_if<T: Copy>(list: &mut Vec<T>, mut is_wanted: impl FnMut(T) -> bool) {
    let (items, mut len) = (&mut list[..], 0);
    for index in 0..items.len() {
        let item = items[index];
        items[len] = item;
        len += usize::from(is_wanted(item));
    }
    list.truncate(len);
}

/// Appends to one of very many short lists, whose memory stays close to what they hold.
#[inline]
pub(crate) fn extend_snugly<T: Copy>(list: &mut Vec<T>, items: &[T]) {
    reserve_gently(list, items.len(), 4);
    list.extend_from_slice(items);
}

/// Gives back what such a list no longer needs.
#[inline]
pub(crate) fn trim<T>(list: &mut Vec<T>) {
    if list.capacity() > 2 * list.len() + 16 {
        list.shrink_to(list.len() + list.len() / 4);
    }
}

/// Makes room in a long-lived table, growing it by an eighth and `spare` where `Vec` would double it.
#[inline]
pub(crate) fn reserve_gently<T>(table: &mut Vec<T>, additional: usize, spare: usize) {
    if table.capacity() - table.len() < additional {
        table.reserve_exact(additional + table.len() / 8 + spare);
    }
}

/// The entry at `index` of a table that grows on demand.
#[inline]
pub(crate) fn entry<T: Clone>(table: &mut Vec<T>, index: usize, vacant: T) -> &mut T {
    if index >= table.len() {
        grow(table, index + 1, vacant);
    }
    &mut table[index]
}

/// Sets the entry at `index`, which is at most one past the table's last.
#[inline]
pub(crate) fn put<T>(table: &mut Vec<T>, index: usize, value: T) {
    if index == table.len() {
        reserve_gently(table, 1, 16);
        table.push(value);
    } else {
        table[index] = value;
    }
}

#[cold]
fn grow<T: Clone>(table: &mut Vec<T>, len: usize, vacant: T) {
    reserve_gently(table, len - table.len(), 16);
    table.resize(len, vacant);
}
