//! Small containers, and the ways in which the engine's buffers grow, shrink and are fetched.

pub(crate) mod bits;
pub(crate) mod buffers;
pub(crate) mod key_index;
pub(crate) mod lazy;
pub(crate) mod prefetch;
pub(crate) mod shared_set;
pub(crate) mod small_set;
pub(crate) mod sorted;
pub(crate) mod sparse_lists;
