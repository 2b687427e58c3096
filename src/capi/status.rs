//! Status codes, and the message that goes with them.

use crate::{Error, Reason, RecordingError, RecvError};
use std::{ffi::c_char, fmt};

/// `NINEGRID_OK`, or why a call, a command or a query failed.
pub type NinegridStatus = i32;

/// Success.
pub const NINEGRID_OK: NinegridStatus = 0;
/// A pointer was null.
pub const NINEGRID_NULL_POINTER: NinegridStatus = 1;
/// An argument was malformed, such as an unknown op, a wrong size or text that is not UTF-8. Or the
/// program was built with another release's header.
pub const NINEGRID_INVALID_ARGUMENT: NinegridStatus = 2;
/// The config can't be read, or is impossible.
pub const NINEGRID_CONFIG_ERROR: NinegridStatus = 3;
/// A snapshot could not be written, read or restored.
pub const NINEGRID_SNAPSHOT_ERROR: NinegridStatus = 4;
/// The address can't be bound, or the process serves metrics already.
pub const NINEGRID_METRICS_ERROR: NinegridStatus = 5;
/// The engine's queue has no room. The batch is untouched.
pub const NINEGRID_FULL: NinegridStatus = 6;
/// There are too many commands or queries for one batch.
pub const NINEGRID_BATCH_TOO_LARGE: NinegridStatus = 7;
/// The tick would pass `max_events_per_tick`. Its batch has applied, and the changes stay pending.
pub const NINEGRID_TOO_MANY_EVENTS: NinegridStatus = 8;
/// The answers would hold more ids than `max_events_per_tick`.
pub const NINEGRID_ANSWER_TOO_LARGE: NinegridStatus = 9;
/// The engine was shut down.
pub const NINEGRID_STOPPED: NinegridStatus = 10;
/// The engine could not start, or has ended on a fault that it could not mend.
pub const NINEGRID_FAILED: NinegridStatus = 11;
/// The call met a bug in the library.
pub const NINEGRID_PANICKED: NinegridStatus = 12;
/// An inline engine has no queue, so it takes no submit and no subscriber.
pub const NINEGRID_UNSUPPORTED: NinegridStatus = 13;
/// No tick came in time.
pub const NINEGRID_TIMED_OUT: NinegridStatus = 14;
/// The subscriber fell behind, and the oldest ticks were dropped. Later ticks still come.
pub const NINEGRID_LAGGED: NinegridStatus = 15;
/// A recording could not be written or read.
pub const NINEGRID_RECORDING_ERROR: NinegridStatus = 16;
/// The tick would pass `max_pairs`. Its batch has applied, and the changes stay pending.
pub const NINEGRID_TOO_MANY_PAIRS: NinegridStatus = 17;

/// Rejected: the position is outside the world.
pub const NINEGRID_OUT_OF_BOUNDS: NinegridStatus = 100;
/// Rejected: a coordinate is NaN or infinite.
pub const NINEGRID_NOT_FINITE: NinegridStatus = 101;
/// Rejected: the world has no cell with this gid.
pub const NINEGRID_UNKNOWN_CELL: NinegridStatus = 102;
/// Rejected: the entity is not in the cell that the remove named.
pub const NINEGRID_WRONG_CELL: NinegridStatus = 103;
/// Rejected: no entity has this id.
pub const NINEGRID_UNKNOWN_ENTITY: NinegridStatus = 104;
/// Rejected: an entity already has this id.
pub const NINEGRID_DUPLICATE_ENTITY: NinegridStatus = 105;
/// Rejected: a distance or view is negative, not finite or too large, or a limit would be passed.
pub const NINEGRID_INVALID_VALUE: NinegridStatus = 106;
/// Rejected: the world already holds `max_entities`.
pub const NINEGRID_TOO_MANY_ENTITIES: NinegridStatus = 107;

/// The size of `NinegridError.message`.
pub const NINEGRID_MESSAGE_SIZE: usize = 1024;

/// Where a call that fails says why. A call that succeeds leaves it alone.
#[repr(C)]
pub struct NinegridError {
    /// UTF-8, ending in a zero byte. A message that is too long loses its middle.
    pub message: [c_char; NINEGRID_MESSAGE_SIZE],
}

impl NinegridError {
    pub(super) fn new(text: &str) -> Self {
        let mut message = [0; NINEGRID_MESSAGE_SIZE];
        for (to, byte) in message.iter_mut().zip(shortened(text).bytes()) {
            *to = byte as c_char;
        }
        Self { message }
    }
}

/// Keeps both ends, as the cause often comes after a long path or a quoted line.
fn shortened(text: &str) -> String {
    const GAP: &str = " ... ";
    const KEPT: usize = (NINEGRID_MESSAGE_SIZE - 1 - GAP.len()) / 2;
    if text.len() < NINEGRID_MESSAGE_SIZE {
        return text.into();
    }
    let is_boundary = |&at: &usize| text.is_char_boundary(at);
    let head = (0..=KEPT).rfind(is_boundary).unwrap_or(0);
    let tail = (text.len() - KEPT..text.len()).find(is_boundary).unwrap_or(text.len());
    [&text[..head], GAP, &text[tail..]].concat()
}

/// A failed call, on its way to becoming a status and a [`NinegridError`].
pub(super) struct Failure {
    pub status: NinegridStatus,
    pub message: String,
}

impl Failure {
    pub fn new(status: NinegridStatus, message: impl fmt::Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn null(argument: &str) -> Self {
        Self::new(NINEGRID_NULL_POINTER, format_args!("`{argument}` is a null pointer"))
    }

    pub fn invalid(problem: impl fmt::Display) -> Self {
        Self::new(NINEGRID_INVALID_ARGUMENT, problem)
    }

    pub fn unknown(member: &str, value: u32) -> Self {
        Self::invalid(format_args!("`{member}` is {value}, which this release doesn't know"))
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let status = match &error {
            Error::Rejected(rejection) => status_of(rejection.reason()),
            Error::Config(_) => NINEGRID_CONFIG_ERROR,
            Error::Snapshot(_) => NINEGRID_SNAPSHOT_ERROR,
            Error::Full => NINEGRID_FULL,
            Error::BatchTooLarge => NINEGRID_BATCH_TOO_LARGE,
            Error::TooManyEvents { .. } => NINEGRID_TOO_MANY_EVENTS,
            Error::TooManyPairs { .. } => NINEGRID_TOO_MANY_PAIRS,
            Error::AnswerTooLarge { .. } => NINEGRID_ANSWER_TOO_LARGE,
            Error::Stopped => NINEGRID_STOPPED,
            Error::Failed { .. } => NINEGRID_FAILED,
        };
        Self::new(status, error)
    }
}

impl From<RecvError> for Failure {
    fn from(error: RecvError) -> Self {
        match error {
            RecvError::Lagged { .. } => Self::new(NINEGRID_LAGGED, error),
            RecvError::Ended(cause) => cause.into(),
        }
    }
}

impl From<RecordingError> for Failure {
    fn from(error: RecordingError) -> Self {
        Self::new(NINEGRID_RECORDING_ERROR, error)
    }
}

pub(super) fn status_of(reason: Reason) -> NinegridStatus {
    match reason {
        Reason::OutOfBounds => NINEGRID_OUT_OF_BOUNDS,
        Reason::NotFinite => NINEGRID_NOT_FINITE,
        Reason::UnknownCell => NINEGRID_UNKNOWN_CELL,
        Reason::WrongCell => NINEGRID_WRONG_CELL,
        Reason::UnknownEntity => NINEGRID_UNKNOWN_ENTITY,
        Reason::DuplicateEntity => NINEGRID_DUPLICATE_ENTITY,
        Reason::InvalidValue => NINEGRID_INVALID_VALUE,
        Reason::TooManyEntities => NINEGRID_TOO_MANY_ENTITIES,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_keeps_both_ends_and_leaves_room_for_its_zero() {
        for filler in ["a", "é", "九", "🦀"] {
            for count in 200..1100 {
                let short = shortened(&format!("file {} cause", filler.repeat(count)));
                assert!(short.len() < NINEGRID_MESSAGE_SIZE);
                assert!(short.starts_with("file ") && short.ends_with(" cause"));
            }
        }
    }
}
