//! Asking for memory before it is needed. A large world doesn't fit in the caches, and one wait for memory
//! takes as long as a whole visit.

const LINE: usize = 64;
/// Of anything longer, the processor fetches the rest by itself once it is read in order.
const MOST_LINES: usize = 64;

/// Starts to bring a value into the caches. This has no other effect, and none at all except on x86-64.
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<i8>();
    let straddles = align_of_val(value) < size_of_val(value).min(LINE);
    for line in 0..size_of_val(value).div_ceil(LINE).min(MOST_LINES) {
        prefetch_line(start.wrapping_add(line * LINE));
    }
    if straddles {
        prefetch_line(start.wrapping_add(size_of_val(value) - 1));
    }
}

#[inline(always)]
fn prefetch_line(_address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code)]
    // SAFETY: it needs only SSE, which every x86-64 has. It reads nothing, and no address makes it fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
    }
}
