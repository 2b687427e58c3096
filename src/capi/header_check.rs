//! Keeps a program that was built with another header from reading or writing any struct.
//!
//! Every struct passes through a call that takes a config, a batch, a snapshot, a recording or
//! something made from those. The header wraps the calls that make them from nothing, so that each
//! checks its fingerprint first. A program whose header has no such wrappers never checks, and so
//! nothing is created for it.

use super::{fingerprint::FINGERPRINT, prelude::*};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CHECKED: AtomicBool = AtomicBool::new(false);

/// Gives `NINEGRID_INVALID_ARGUMENT` unless `fingerprint` is the `NINEGRID_FINGERPRINT` of this
/// library's own header. The library creates nothing until this has succeeded once. The header calls
/// it for you, so only a binding that doesn't include the header has to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_check_header(
    fingerprint: u32,
    error: *mut NinegridError,
) -> NinegridStatus {
    let check = || {
        if fingerprint != FINGERPRINT {
            return Err(other_header());
        }
        IS_CHECKED.store(true, Relaxed);
        Ok(())
    };
    unsafe { call(error, check) }
}

pub(super) fn require_checked_header() -> Result<(), Failure> {
    if IS_CHECKED.load(Relaxed) { Ok(()) } else { Err(other_header()) }
}

fn other_header() -> Failure {
    Failure::invalid(concat!(
        "this program was built for another release of ninegrid: rebuild it with the ninegrid.h or \
         the package of the library that it loads, which is ",
        env!("CARGO_PKG_VERSION")
    ))
}
