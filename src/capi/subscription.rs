//! Ticks for those who don't run them.

use super::prelude::*;
use crate::{RecvError, Subscription};
use std::time::Duration;

/// The timeout that never passes.
pub const NINEGRID_FOREVER: u32 = 0xFFFF_FFFF;

/// Every tick since `ninegrid_subscribe`, in order. It may outlive its engine. Only one thread may
/// use it at a time.
pub struct NinegridSubscription(Subscription);

/// Delivers every later tick, whoever runs it. At least `capacity` ticks are buffered, up to 65,536.
/// The engine never waits for a subscriber.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_subscribe(
    engine: Option<&NinegridEngine>,
    capacity: usize,
    out: *mut *mut NinegridSubscription,
    error: *mut NinegridError,
) -> NinegridStatus {
    let subscribe =
        || Ok(NinegridSubscription(required(engine, "engine")?.threaded()?.subscribe(capacity)?));
    unsafe { create(out, error, subscribe) }
}

/// Waits up to `timeout_ms`, which may be 0 or `NINEGRID_FOREVER`, for the next tick, or gives
/// `NINEGRID_TIMED_OUT`. With `NINEGRID_LAGGED` it writes how many ticks were dropped to `missed`,
/// which may be null. After the last tick it gives `NINEGRID_STOPPED` or `NINEGRID_FAILED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_subscription_next(
    subscription: Option<&mut NinegridSubscription>,
    timeout_ms: u32,
    out: *mut *mut NinegridTick,
    missed: *mut u64,
    error: *mut NinegridError,
) -> NinegridStatus {
    let next = || {
        let NinegridSubscription(ticks) = required(subscription, "subscription")?;
        let received = match timeout_ms {
            NINEGRID_FOREVER => ticks.recv_blocking().map(Some),
            _ => ticks.recv_timeout(Duration::from_millis(timeout_ms.into())),
        };
        if let Err(RecvError::Lagged { missed: count }) = received
            && !missed.is_null()
        {
            unsafe { missed.write(count) };
        }
        let late = || Failure::new(NINEGRID_TIMED_OUT, format_args!("no tick in {timeout_ms} ms"));
        received?.ok_or_else(late)
    };
    unsafe { LentTick::create(out, error, next) }
}

/// Ends a subscription and frees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_subscription_free(subscription: *mut NinegridSubscription) {
    unsafe { free(subscription) }
}

/// Who saw whom at the last tick, as one tick of that number in which everything enters. A
/// subscriber that is late or has lagged forgets what it knew, applies this, and skips the ticks up
/// to its number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_picture(
    engine: Option<&NinegridEngine>,
    out: *mut *mut NinegridTick,
    error: *mut NinegridError,
) -> NinegridStatus {
    let picture = || Ok(on_either!(required(engine, "engine")?, picture())?);
    unsafe { LentTick::create(out, error, picture) }
}
