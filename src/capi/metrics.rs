//! The Prometheus endpoint.

use super::{
    boundary::{call, text},
    status::{Failure, NINEGRID_METRICS_ERROR, NinegridError, NinegridStatus},
};
use std::ffi::c_char;

/// Serves every engine's metrics at `http://ADDRESS/metrics` until the process ends. `address` is an
/// IP address and a port, such as "127.0.0.1:9464". Call it once, before starting an engine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_serve_metrics(
    address: *const c_char,
    error: *mut NinegridError,
) -> NinegridStatus {
    let serve = || {
        let address = unsafe { text(address, "address") }?;
        let address = address.parse().map_err(|_| {
            Failure::invalid(format_args!(
                "`address` is {address:?}, but must be an IP address and a port, such as \
                 127.0.0.1:9464"
            ))
        })?;
        crate::telemetry::serve(address)
            .map_err(|cause| Failure::new(NINEGRID_METRICS_ERROR, cause))
    };
    unsafe { call(error, serve) }
}
