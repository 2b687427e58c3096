//! `ninegrid load`, run as a user runs it.
#![cfg(feature = "cli")]

mod browser;
mod budget;
mod capacity;
mod clients;
mod digests;
mod features;
mod flags;
mod games;
#[cfg(unix)]
mod interrupt;
mod pacing;
mod report;
mod run;
mod scenarios;
mod summary;
