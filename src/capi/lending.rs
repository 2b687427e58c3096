//! Results that C reads in place, and the memory that they point into.

use super::prelude::*;
use smallvec::SmallVec;
use std::{any::Any, ffi::CString, fmt};

/// C is given a pointer to `view`, which is first, so it is also a pointer to the whole.
#[repr(C)]
pub(super) struct Lent<V> {
    view: V,
    kept: Kept,
}

impl<V> Lent<V> {
    /// Like [`create`], for a result that points into what `body` has kept.
    pub unsafe fn create(
        out: *mut *mut V,
        error: *mut NinegridError,
        body: impl FnOnce(&mut Kept) -> Result<V, Failure>,
    ) -> NinegridStatus {
        let mut kept = Kept::default();
        unsafe { create(out.cast(), error, || Ok(Self { view: body(&mut kept)?, kept })) }
    }

    pub unsafe fn free(view: *mut V) {
        unsafe { free(view.cast::<Self>()) }
    }
}

/// The arrays and texts of one result. Pointers to them are valid until this is dropped.
#[derive(Default)]
pub(super) struct Kept(SmallVec<[Box<dyn Any>; 4]>);

impl Kept {
    /// Gives the array's start and its length.
    pub fn array<T: 'static>(&mut self, items: Vec<T>) -> (*const T, usize) {
        let (start, count) = (start_of(&items), items.len());
        if count > 0 {
            self.0.push(Box::new(items));
        }
        (start, count)
    }

    /// Null for `None`.
    pub fn optional<T: 'static>(&mut self, value: Option<T>) -> *const T {
        self.array(Vec::from_iter(value)).0
    }

    pub fn text(&mut self, text: impl fmt::Display) -> *const c_char {
        let text = CString::new(text.to_string()).unwrap_or_default();
        self.array(text.into_bytes_with_nul()).0.cast()
    }
}

/// Null for an empty slice, whose dangling pointer would upset Go's runtime.
pub(super) fn start_of<T>(items: &[T]) -> *const T {
    if items.is_empty() { ptr::null() } else { items.as_ptr() }
}
