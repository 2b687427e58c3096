//! The C API. `bindings/generate.sh` turns this folder, doc comments included, into
//! `include/ninegrid.h`.
//!
//! A program must be built with its library's own header, which `header_check` enforces, so any
//! struct may gain members. What comes from C is read as plain integers and floats, never as an
//! enum or a `bool`, for which a stray value would be undefined behaviour.
//!
//! Every `unsafe` function has the same contract, which the header states: a pointer is null, or
//! valid for its type and count.

#![allow(unsafe_code)]

mod answers;
mod batch;
mod boundary;
mod change;
mod command;
mod config;
mod engine;
mod entity;
mod fingerprint;
mod header_check;
mod inspection;
mod lending;
mod listing;
mod place;
mod prelude;
mod process;
mod properties;
mod property_bits;
mod property_values;
mod query;
mod recording;
mod sharing;
mod snapshot;
mod spaces;
mod status;
mod subscription;
mod tick;
