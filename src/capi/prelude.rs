//! What the exported functions share: the boundary, and the types that many of them take or give.

pub(super) use super::{
    batch::NinegridBatch,
    boundary::*,
    config::NinegridConfig,
    engine::{NinegridEngine, in_turn, on_either},
    lending::{Kept, Lent, start_of},
    place::{NinegridBounds, NinegridPlace, NinegridPosition},
    snapshot::NinegridSnapshot,
    status::*,
    tick::{LentTick, NinegridTick},
};
pub(super) use std::{ffi::c_char, ptr};
