//! The containers that the engine is built from.

mod bits;
pub(crate) mod buffers;
mod multimap;
mod prefetch;
mod slab;

pub(crate) use bits::{Bits, BitsPart, ones};
pub(crate) use multimap::{Multimap, Relation, Values};
pub(crate) use prefetch::prefetch;
pub(crate) use slab::Slab;

/// A hash map with a fast hasher, seeded at random.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
pub(crate) type Set<T> = std::collections::HashSet<T, foldhash::fast::RandomState>;
