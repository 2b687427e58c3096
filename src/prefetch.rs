//! A hint to the processor. The tables of a large world are far bigger than its caches, and loops
//! that know their next rows can have those fetched while they work.

/// How many steps ahead such a loop looks.
pub(crate) const AHEAD: usize = 16;

/// Starts loading `item` into the cache, on processors for which stable Rust can ask.
#[inline(always)]
pub(crate) fn prefetch<T>(item: Option<&T>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(item) = item {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: it needs only SSE, which every x86-64 has, and it neither reads nor writes.
        #[allow(unsafe_code)]
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast());
        }
    }
    let _ = item;
}
