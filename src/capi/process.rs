//! What belongs to the whole process: the version, the log and the Prometheus endpoint.

use super::prelude::*;
use std::{
    ffi::{CString, c_void},
    fmt::{Debug, Write},
    sync::{OnceLock, PoisonError, RwLock},
};
use tracing::{Event, Level, Metadata, Subscriber, field::Field, span, subscriber::Interest};

/// The library's version, such as "1.2.3". Don't free it.
#[unsafe(no_mangle)]
pub extern "C" fn ninegrid_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Serves every engine's metrics at `http://ADDRESS/metrics` until the process ends. `address` is an
/// IP address and a port, such as "127.0.0.1:9464". Call it once, at any time.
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

/// The levels of the log, from the gravest to the most detailed.
pub const NINEGRID_LOG_ERROR: u32 = 1;
pub const NINEGRID_LOG_WARN: u32 = 2;
pub const NINEGRID_LOG_INFO: u32 = 3;
pub const NINEGRID_LOG_DEBUG: u32 = 4;
pub const NINEGRID_LOG_TRACE: u32 = 5;

/// Takes one line of the log, which is valid until it returns. Any thread may call it, and several
/// at once. It must not call the library, nor throw.
pub type NinegridLogCallback =
    Option<unsafe extern "C" fn(context: *mut c_void, level: u32, message: *const c_char)>;

struct Sink {
    callback: NinegridLogCallback,
    context: *mut c_void,
    level: u32,
}

// The header asks this of the callback and its context.
unsafe impl Send for Sink {}
unsafe impl Sync for Sink {}

static SINK: RwLock<Sink> =
    RwLock::new(Sink { callback: None, context: ptr::null_mut(), level: 0 });

/// Hands every engine's log, up to the `NINEGRID_LOG_` constant `level`, to `callback`, or to nobody
/// if that is null. `context` is kept and passed along. Once this returns, the callback that it
/// replaced is no longer running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_set_log(
    level: u32,
    callback: NinegridLogCallback,
    context: *mut c_void,
    error: *mut NinegridError,
) -> NinegridStatus {
    static IS_INSTALLED: OnceLock<bool> = OnceLock::new();
    let set = || {
        if callback.is_some() && !(NINEGRID_LOG_ERROR..=NINEGRID_LOG_TRACE).contains(&level) {
            return Err(Failure::unknown("level", level));
        }
        if !IS_INSTALLED.get_or_init(|| tracing::subscriber::set_global_default(Relay).is_ok()) {
            return Err(Failure::invalid("Rust code in this process has taken the log already"));
        }
        let level = if callback.is_some() { level } else { 0 };
        *SINK.write().unwrap_or_else(PoisonError::into_inner) = Sink { callback, context, level };
        Ok(())
    };
    unsafe { call(error, set) }
}

fn level_of(metadata: &Metadata) -> u32 {
    match *metadata.level() {
        Level::ERROR => NINEGRID_LOG_ERROR,
        Level::WARN => NINEGRID_LOG_WARN,
        Level::INFO => NINEGRID_LOG_INFO,
        Level::DEBUG => NINEGRID_LOG_DEBUG,
        Level::TRACE => NINEGRID_LOG_TRACE,
    }
}

/// Passes events on to the [`SINK`], and turns spans off.
struct Relay;

impl Subscriber for Relay {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if metadata.is_event() { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event() && SINK.read().is_ok_and(|sink| level_of(metadata) <= sink.level)
    }

    fn event(&self, event: &Event) {
        let (mut line, mut fields) = (String::new(), String::new());
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(line, "{value:?}"),
                name => write!(fields, " {name}={value:?}"),
            };
        });
        let line = CString::new((line + &fields).replace('\0', " ")).unwrap_or_default();
        let level = level_of(event.metadata());
        if let Ok(sink) = SINK.read()
            && let Some(callback) = sink.callback
            && level <= sink.level
        {
            unsafe { callback(sink.context, level, line.as_ptr()) }
        }
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
