//! `ninegrid replay` and `ninegrid world`, through the binary.

#![cfg(feature = "cli")]

mod cases;
mod columns;
mod configs;
mod fitted_worlds;
mod outputs;
mod scripts;
mod support;
mod trace_forms;
mod traces;
mod world;
