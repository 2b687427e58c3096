//! `ninegrid replay` and `ninegrid world`, through the binary.

#![cfg(feature = "cli")]

mod browser;
mod cases;
#[cfg(unix)]
#[path = "../load/chromium.rs"]
mod chromium;
mod columns;
mod configs;
mod fitted_worlds;
mod names;
mod outputs;
mod recordings;
mod scripts;
mod support;
mod trace_forms;
mod traces;
mod viewer;
mod why;
mod world;
