//! Maps from a key to a set of values.

use super::Map;
use smallvec::SmallVec;
use std::{collections::BTreeSet, hash::Hash};

/// A set that is quick to go through while it is small, and quick to change however large it is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values<V> {
    /// Sorted, and never longer than [`Self::MOST_IN_A_ROW`].
    few: SmallVec<[V; 4]>,
    /// Those that came since `few` was full.
    #[expect(clippy::box_collection, reason = "few sets have any, and the rest stay small")]
    overflow: Option<Box<BTreeSet<V>>>,
}

impl<V: Copy + Ord> Values<V> {
    const MOST_IN_A_ROW: usize = 4096;

    #[inline]
    pub fn len(&self) -> usize {
        self.few.len() + self.overflow.as_ref().map_or(0, |overflow| overflow.len())
    }

    #[inline]
    pub fn contains(&self, value: V) -> bool {
        self.few.binary_search(&value).is_ok()
            || self.overflow.as_ref().is_some_and(|overflow| overflow.contains(&value))
    }

    /// All the values, unless there have been too many for one slice.
    #[inline]
    pub fn as_slice(&self) -> Option<&[V]> {
        self.overflow.is_none().then_some(&self.few)
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = V> {
        let (mut few, mut overflow) =
            (self.few.iter(), self.overflow.as_ref().map(|overflow| Box::new(overflow.iter())));
        std::iter::from_fn(
            #[inline(always)]
            move || few.next().or_else(|| overflow.as_mut()?.next()).copied(),
        )
    }

    fn insert(&mut self, value: V) -> bool {
        let Err(place) = self.few.binary_search(&value) else { return false };
        if self.few.len() == Self::MOST_IN_A_ROW || self.overflow.is_some() {
            return self.overflow.get_or_insert_default().insert(value);
        }
        self.few.insert(place, value);
        true
    }

    fn remove(&mut self, value: V) -> bool {
        match self.few.binary_search(&value) {
            Ok(place) => self.few.remove(place) == value,
            Err(_) => self.overflow.as_mut().is_some_and(|overflow| overflow.remove(&value)),
        }
    }
}

/// A key without values takes no memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Multimap<K, V>(Map<K, Values<V>>);

impl<K: Copy + Eq + Hash, V: Copy + Ord + Default> Multimap<K, V> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.0.keys().copied()
    }

    #[inline]
    pub fn get(&self, key: K) -> Option<&Values<V>> {
        self.0.get(&key)
    }

    /// The values of a key.
    #[inline]
    pub fn of(&self, key: K) -> impl Iterator<Item = V> {
        self.get(key).into_iter().flat_map(Values::iter)
    }

    #[inline]
    pub fn count(&self, key: K) -> usize {
        self.get(key).map_or(0, Values::len)
    }

    #[inline]
    pub fn contains(&self, key: K, value: V) -> bool {
        self.get(key).is_some_and(|values| values.contains(value))
    }

    pub fn pairs(&self) -> impl Iterator<Item = (K, V)> {
        self.0.iter().flat_map(|(&key, values)| values.iter().map(move |value| (key, value)))
    }

    /// Adds or removes a pair, and gives whether that changed anything.
    pub fn set(&mut self, key: K, value: V, is_member: bool) -> bool {
        if is_member {
            return self.0.entry(key).or_default().insert(value);
        }
        let Some(values) = self.0.get_mut(&key) else { return false };
        let was_member = values.remove(value);
        if values.len() == 0 {
            self.0.remove(&key);
        }
        was_member
    }
}

/// A set of pairs that can be looked up from either side.
#[derive(Clone, Debug, Default)]
pub(crate) struct Relation<A, B> {
    pub forward: Multimap<A, B>,
    pub backward: Multimap<B, A>,
}

impl<A: Copy + Ord + Hash + Default, B: Copy + Ord + Hash + Default> Relation<A, B> {
    /// Adds or removes a pair, and gives whether that changed anything.
    pub fn set(&mut self, a: A, b: B, is_member: bool) -> bool {
        self.forward.set(a, b, is_member) && self.backward.set(b, a, is_member)
    }
}
