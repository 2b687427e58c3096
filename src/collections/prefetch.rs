//! A hint to the processor. The tables of a large world are far bigger than its caches, and loops
//! that know their next rows can have those fetched while they work.

/// How many steps ahead such a loop looks.
pub(crate) const AHEAD: usize = 16;
/// The bytes of a cache line.
pub(crate) const LINE: usize = 64;
/// Past this many lines of a table, the processor fetches the rest by itself.
const SHORT_TABLE_LINES: usize = 8;

/// Starts loading `table[index]` into the cache. The index may be out of range.
#[inline(always)]
pub(crate) fn prefetch<T>(table: &[T], index: usize) {
    prefetch_lines(table, index, 1);
}

/// [`prefetch`] for `lines` cache lines from `table[index]` on, on processors for which stable Rust
/// can ask.
#[inline(always)]
pub(crate) fn prefetch_lines<T>(table: &[T], index: usize, lines: usize) {
    for line in 0..lines {
        let address = table.as_ptr().wrapping_add(index).wrapping_byte_add(LINE * line);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: it needs only SSE, which every x86-64 has. It neither reads nor writes, and no
        // address makes it fault.
        #[allow(unsafe_code)]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
        }
        let _ = address;
    }
}

/// [`prefetch`] for a short table, or the start of a long one.
#[inline(always)]
pub(crate) fn prefetch_all<T>(table: &[T]) {
    prefetch_lines(table, 0, (size_of_val(table) / LINE + 1).min(SHORT_TABLE_LINES));
}
