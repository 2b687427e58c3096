//! A value that is made for the first who asks, in the memory of the one before it.

use std::cell::{Cell, OnceCell};

#[derive(Default)]
pub(crate) struct Lazy<T> {
    made: OnceCell<T>,
    spare: Cell<T>,
}

impl<T: Default> Lazy<T> {
    /// `remake` is given the value that has expired, or a default one.
    #[inline]
    pub fn get(&self, remake: impl FnOnce(&mut T)) -> &T {
        self.made.get_or_init(|| {
            let mut value = self.spare.take();
            remake(&mut value);
            value
        })
    }

    #[inline]
    pub fn expire(&mut self) {
        self.made.take().into_iter().for_each(|value| self.spare.set(value));
    }
}
