//! The C API. cbindgen turns this folder, doc comments included, into `include/ninegrid.h`.
//!
//! Every name, number and layout here is a promise for good, and `docs/c-api.md` says how each
//! struct may grow. What comes from C is read as plain integers and floats, never as an enum or a
//! `bool`, for which a stray value would be undefined behaviour.
//!
//! Every `unsafe` function has the same contract, which the header states: a pointer is null, or
//! valid for its type and count.

#![allow(unsafe_code)]

mod answers;
mod batch;
mod boundary;
mod command;
mod config;
mod engine;
mod entity;
mod inspection;
mod listing;
mod more_properties;
mod place;
mod process;
mod properties;
mod query;
mod recording;
mod snapshot;
mod status;
mod subscription;
mod tick;
