//! What every call does at the boundary: check pointers, hand over ownership and stop panics.

use super::{header_check::require_checked_header, status::*};
use crate::{Error, limits::MAX_BATCH_LEN};
use std::{
    any::Any,
    ffi::{CStr, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
    ptr, slice,
};

/// Runs the body of a call, and turns its failure or panic into a status and a message.
pub(super) unsafe fn call(
    error: *mut NinegridError,
    body: impl FnOnce() -> Result<(), Failure>,
) -> NinegridStatus {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return NINEGRID_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => panicked(&*panic),
    };
    if !error.is_null() {
        unsafe { error.write(NinegridError::new(&failure.message)) };
    }
    failure.status
}

fn panicked(panic: &dyn Any) -> Failure {
    let cause = panic.downcast_ref::<String>().map(String::as_str);
    let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause given");
    Failure::new(NINEGRID_PANICKED, format_args!("a bug in ninegrid: {cause}"))
}

/// A [`call`] that gives the caller something to free, or null if it fails. `out` is checked first,
/// so that a call whose result would be lost has no effect.
pub(super) unsafe fn create<T>(
    out: *mut *mut T,
    error: *mut NinegridError,
    body: impl FnOnce() -> Result<T, Failure>,
) -> NinegridStatus {
    let create = || {
        let out = required(ptr::NonNull::new(out), "out")?;
        unsafe { out.write(ptr::null_mut()) };
        require_checked_header()?;
        let created = Box::into_raw(Box::new(body()?));
        unsafe { out.write(created) };
        Ok(())
    };
    unsafe { call(error, create) }
}

/// Drops what [`create`] made.
pub(super) unsafe fn free<T>(created: *mut T) {
    if !created.is_null() {
        // There is no status to return, and the panic hook has already reported it.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(unsafe { Box::from_raw(created) })));
    }
}

pub(super) fn required<T>(argument: Option<T>, name: &str) -> Result<T, Failure> {
    argument.ok_or_else(|| Failure::null(name))
}

/// A [`call`] whose result goes into the caller's own memory, which may be uninitialised.
pub(super) unsafe fn fill<T>(
    out: *mut T,
    error: *mut NinegridError,
    body: impl FnOnce() -> Result<T, Failure>,
) -> NinegridStatus {
    unsafe {
        call(error, || {
            required(ptr::NonNull::new(out), "out")?.write(body()?);
            Ok(())
        })
    }
}

pub(super) unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a str, Failure> {
    if start.is_null() {
        return Err(Failure::null(name));
    }
    let text = unsafe { CStr::from_ptr(start) }.to_str();
    text.map_err(|error| Failure::invalid(format_args!("`{name}` is not UTF-8: {error}")))
}

/// An empty array may be null, as an empty C++ vector or Go slice is.
pub(super) unsafe fn array<'a, T>(
    start: *const T,
    count: usize,
    name: &str,
) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(start, count, name)?;
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// Converts an array of structs, each of which the caller says is `size` bytes long.
pub(super) unsafe fn convert_each<C: Copy, T>(
    start: *const C,
    count: usize,
    size: usize,
    name: &str,
    convert: impl Fn(C) -> Result<T, Failure>,
) -> Result<Vec<T>, Failure> {
    check_size::<C>(size)?;
    let convert_one = |(index, &item)| {
        convert(item).map_err(|Failure { status, message }| {
            Failure::new(status, format_args!("{name}[{index}]: {message}"))
        })
    };
    unsafe { array(start, count, name) }?.iter().enumerate().map(convert_one).collect()
}

pub(super) fn check_array<T>(start: *const T, count: usize, name: &str) -> Result<(), Failure> {
    let size = size_of::<T>();
    if count == 0 {
        Ok(())
    } else if start.is_null() {
        Err(Failure::null(name))
    } else if !start.is_aligned() {
        Err(Failure::invalid(format_args!("`{name}` is not aligned to {} bytes", align_of::<T>())))
    } else if count.saturating_mul(size) > isize::MAX as usize {
        Err(Failure::invalid(format_args!("`{name}` can't be {count} times {size} bytes long")))
    } else {
        Ok(())
    }
}

pub(super) fn check_size<T>(size: usize) -> Result<(), Failure> {
    if size == size_of::<T>() {
        return Ok(());
    }
    Err(Failure::invalid(format_args!(
        "`size` is {size}, but must be the size of one struct, which is {} in this release",
        size_of::<T>()
    )))
}

/// A member that counts only if its bit is set. A value without the bit is refused, as it is a slip
/// that would otherwise go unnoticed.
pub(super) fn given<T: Default + PartialEq>(
    has_bit: bool,
    value: T,
    problem: impl FnOnce() -> String,
) -> Result<Option<T>, Failure> {
    if !has_bit && value != T::default() {
        return Err(Failure::invalid(problem()));
    }
    Ok(has_bit.then_some(value))
}

/// Refuses an oversized array before any of it is read.
pub(super) fn check_room(held: usize, more: usize) -> Result<(), Error> {
    if held.saturating_add(more) > MAX_BATCH_LEN { Err(Error::BatchTooLarge) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capi::{fingerprint::FINGERPRINT, header_check::ninegrid_check_header};

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        let (mut out, mut error) = (ptr::dangling_mut::<u8>(), NinegridError::new(""));
        assert_eq!(unsafe { ninegrid_check_header(FINGERPRINT, &mut error) }, NINEGRID_OK);
        let status = unsafe { create(&mut out, &mut error, || panic!("slot {} is lost", 3)) };
        assert_eq!((status, out), (NINEGRID_PANICKED, ptr::null_mut()));
        let message = unsafe { CStr::from_ptr(error.message.as_ptr()) };
        assert_eq!(message, c"a bug in ninegrid: slot 3 is lost");
    }
}
