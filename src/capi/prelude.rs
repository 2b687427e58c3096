//! What nearly every exported function needs.

pub(super) use super::{
    boundary::*,
    engine::{NinegridEngine, in_turn, on_either},
    lending::{Kept, Lent, start_of},
    status::*,
};
pub(super) use std::{ffi::c_char, ptr};
